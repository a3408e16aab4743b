# shellcheck shell=bash
# Finds or installs what ./dev needs: from PATH, else conda-forge, else rustup, cargo install or apt.

TOOLS=$PWD/.tools
PATH=$TOOLS/bin:$PATH
RUST=1.96.0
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

missing() {
  echo "Missing: $*" >&2
  exit 1
}

# Puts those packages on PATH. Each call has an environment of its own, named after the first.
from_conda() {
  local conda env=$TOOLS/conda/${1/=/-}
  if [[ ! -e $env/complete ]]; then
    conda=$(command -v micromamba mamba conda | head -n 1) || true
    [[ -n $conda ]] || return 1
    echo "Installing $* into .tools" >&2
    rm -rf "$env"
    "$conda" create --yes --quiet --prefix "$env" --override-channels --channel conda-forge "$@" || return 1
    touch "$env/complete"
  fi
  PATH=$env/bin:$PATH
}

# Unoptimised, these build three times as fast and write the same files.
from_cargo() { cargo install --locked --debug --root "$TOOLS" "$1"; }

from_apt() {
  if [[ $EUID -ne 0 ]] || ! has apt-get; then missing "$*. On Debian, run: sudo apt-get install $*"; fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

from_rustup() {
  if [[ -d $TOOLS/rustup ]] || ! has rustup; then export RUSTUP_HOME=$TOOLS/rustup CARGO_HOME=$TOOLS; fi
  if ! has rustup; then
    has curl || from_apt curl ca-certificates
    curl --proto =https -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
  fi
  export RUSTUP_TOOLCHAIN=$RUST
  has_wasm_rust ||
    rustup toolchain install $RUST --profile minimal --target "$WASM" --component clippy,rustfmt
}

has_wasm_rust() { at_least rustc 1.95 && [[ -d $(rustc --print target-libdir --target "$WASM") ]]; }

need_rust() {
  has_wasm_rust || from_conda rust=$RUST "rust-std-$WASM=$RUST" || from_rustup
  has cc && return
  # conda-forge's compiler is the second choice: it leaves a path into .tools in every program.
  local compiler=("$TOOLS/conda/rust-$RUST"/bin/*-conda-*-cc)
  if [[ -e ${compiler[0]} ]]; then
    mkdir -p "$TOOLS/bin"
    ln -sf "${compiler[0]}" "$TOOLS/bin/cc"
    ln -sf "${compiler[0]%cc}ar" "$TOOLS/bin/ar"
  else
    from_apt build-essential
  fi
}

need_wasm_tools() {
  need_rust
  # Older versions of wasm-opt write a broken module without complaint.
  at_least wasm-opt 116 || from_conda binaryen=121 || from_cargo wasm-opt@0.116.1
  [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $BINDGEN" ]] ||
    from_cargo "wasm-bindgen-cli@$BINDGEN"
}

need_page_tools() {
  need_wasm_tools
  at_least trunk 0.21 || from_conda trunk=0.21.14 || from_cargo trunk@0.21.14
  at_least mdbook 0.5 || from_conda mdbook=0.5.2 || from_cargo mdbook@0.5.2
}

need_package_tools() {
  need_wasm_tools
  has npm || from_conda nodejs=20 || from_apt npm
  python3 -c 'import ensurepip' 2>/dev/null || from_conda python=3.11 || from_apt python3-venv
  if [[ $("$TOOLS/python/bin/maturin" --version 2>/dev/null) != "maturin $MATURIN" ]]; then
    python3 -m venv --clear "$TOOLS/python"
    "$TOOLS/python/bin/pip" install --quiet --disable-pip-version-check "maturin==$MATURIN"
  fi
}

need_test_tools() {
  local debs=()
  has chromium && has chromedriver || debs+=(chromium chromium-driver fonts-dejavu-core)
  has firefox || has firefox-esr || debs+=(firefox-esr)
  has WebKitWebDriver || debs+=(webkit2gtk-driver)
  has xvfb-run && has xauth || debs+=(xvfb xauth)
  for program in curl git; do has $program || debs+=("$program"); done
  has valkey-server || from_conda valkey-server=9 || has redis-server || debs+=(redis-server)
  has shellcheck || from_conda shellcheck || debs+=(shellcheck)
  # Before anything is compiled, since a user who is not root has to come back from here.
  [[ ${#debs[@]} -eq 0 ]] || from_apt "${debs[@]}"

  need_page_tools
  need_package_tools
  has geckodriver || from_conda geckodriver || from_cargo geckodriver@0.37.1
  at_least node 20.11 || from_conda nodejs=20 || missing "Node.js 20.11 or later"
  at_least python3 3.11 || from_conda python=3.11 || missing "Python 3.11 or later"
  [[ tests/browser/node_modules -nt tests/browser/package-lock.json ]] ||
    (cd tests/browser && npm ci --no-audit --no-fund)
}

need_bench_tools() {
  need_test_tools
  PATH=$PATH:/usr/sbin
  has nginx || from_apt nginx-light
  has haproxy || from_apt haproxy
}
