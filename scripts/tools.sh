# shellcheck shell=bash
# Finds or installs what ./dev needs: from PATH, else conda-forge, else rustup and cargo install.

TOOLS=$PWD/.tools
PATH=$TOOLS/bin:$PATH
BINDGEN=$(sed -n 's/^wasm-bindgen = "=\(.*\)"/\1/p' web/Cargo.toml)
MATURIN=1.17.3
# Trunk accepts only true or false here.
if [[ -n ${NO_COLOR:-} ]]; then export NO_COLOR=true; fi

has() { command -v "$1" >/dev/null; }

# at_least PROGRAM VERSION
at_least() {
  has "$1" || return 1
  local found
  found=$("$1" --version 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)*' | head -n 1)
  [[ $(printf '%s\n' "$2" "$found" | sort -V | head -n 1) == "$2" ]]
}

has_wasm_rust() {
  at_least rustc 1.95 && [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]]
}

# Older versions of wasm-opt write a broken module without complaint.
has_page_tools() { has_wasm_rust && at_least trunk 0.21 && at_least wasm-opt 116 && at_least mdbook 0.5; }

use_conda() {
  local conda env=$TOOLS/env
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  if ! cmp -s environment.yml "$env/environment.yml"; then
    [[ -n $conda ]] || return 1
    rm -rf "$env"
    "$conda" env create --yes --quiet --prefix "$env" --file environment.yml || return 1
    cp environment.yml "$env/"
  fi
  PATH=$env/bin:$PATH
  # The system's linker comes first: the environment's leaves a path into it in every program.
  if ! has cc; then
    mkdir -p "$TOOLS/bin"
    ln -s "$env"/bin/*-conda-*-cc "$TOOLS/bin/cc"
    ln -sf "$env"/bin/*-conda-*-gnu-ar "$TOOLS/bin/ar"
  fi
}

use_rustup() {
  if ! has rustup; then
    export RUSTUP_HOME=$TOOLS/rustup CARGO_HOME=$TOOLS
    curl --proto =https -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path
  elif [[ -d $TOOLS/rustup ]]; then
    export RUSTUP_HOME=$TOOLS/rustup CARGO_HOME=$TOOLS
  fi
  if ! has_wasm_rust; then
    export RUSTUP_TOOLCHAIN=1.96.0
    rustup toolchain install "$RUSTUP_TOOLCHAIN" --target wasm32-unknown-unknown --component clippy,rustfmt
  fi
  has cc || apt_install build-essential
  at_least trunk 0.21 || cargo_install trunk@0.21.14
  at_least wasm-opt 116 || cargo_install wasm-opt@0.116.1
  at_least mdbook 0.5 || cargo_install mdbook@0.5.2
}

# Unoptimised, these build three times as fast and write the same files.
cargo_install() { cargo install --locked --debug --root "$TOOLS" "$1"; }

apt_install() {
  if [[ $EUID -ne 0 ]] || ! has apt-get; then
    echo "Missing: $*. On Debian, run: sudo apt-get install $*" >&2
    exit 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

need_page_tools() {
  has_page_tools || use_conda || use_rustup
  [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $BINDGEN" ]] ||
    cargo_install "wasm-bindgen-cli@$BINDGEN"
}

need_package_tools() {
  local missing=()
  need_page_tools
  python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
  has npm || missing+=(npm)
  [[ ${#missing[@]} -eq 0 ]] || apt_install "${missing[@]}"
  if [[ $("$TOOLS/python/bin/maturin" --version 2>/dev/null) != "maturin $MATURIN" ]]; then
    python3 -m venv --clear "$TOOLS/python"
    "$TOOLS/python/bin/pip" install --quiet --disable-pip-version-check "maturin==$MATURIN"
  fi
}

need_test_tools() {
  local missing=()
  need_package_tools
  has chromium && has chromedriver || missing+=(chromium chromium-driver fonts-dejavu-core)
  has firefox || has firefox-esr || missing+=(firefox-esr)
  has WebKitWebDriver || missing+=(webkit2gtk-driver)
  has xvfb-run && has xauth || missing+=(xvfb xauth)
  has redis-server || has valkey-server || missing+=(redis-server)
  has shellcheck || missing+=(shellcheck)
  has git || missing+=(git)
  [[ ${#missing[@]} -eq 0 ]] || apt_install "${missing[@]}"
  has geckodriver || use_conda || cargo_install geckodriver@0.37.1
  at_least node 20.11 || { echo "The browser tests need Node.js 20.11 or later." >&2 && exit 1; }
  at_least python3 3.11 || { echo "The SDK tests need Python 3.11 or later." >&2 && exit 1; }
  [[ tests/browser/node_modules -nt tests/browser/package-lock.json ]] ||
    (cd tests/browser && npm ci --no-audit --no-fund)
}

need_bench_tools() {
  PATH=$PATH:/usr/sbin
  has nginx || apt_install nginx-light
  has haproxy || apt_install haproxy
  (cd tests/sdk && npm ci --no-audit --no-fund)
}
