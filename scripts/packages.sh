# shellcheck shell=bash
# Builds the wheel and the npm tarball. Each function takes a Cargo profile and an absolute folder.

package_python() {
  rm -f "$2"/quotapace-*.whl
  "$TOOLS/python/bin/maturin" build --quiet --manifest-path crates/python/Cargo.toml --profile "$1" --out "$2"
}

package_js() {
  local profile=${1/release/npm} out=crates/js/wasm stage version
  cargo build --locked -p quotapace-js --target "$WASM" --profile "$profile"
  rm -rf $out "$2"/quotapace-*.tgz
  wasm-bindgen "target/$WASM/${profile/dev/debug}/quotapace_js.wasm" --target web --omit-default-module-path \
    --remove-name-section --out-dir $out --out-name core
  [[ $1 == dev ]] || wasm-opt -Os $out/core_bg.wasm --output $out/core_bg.wasm
  echo "export default \"$(od -An -v -tx1 $out/core_bg.wasm | tr -d ' \n')\";" >$out/hex.js
  rm $out/core_bg.wasm*

  # The version stands only in Cargo.toml.
  stage=$(mktemp -d)
  version=$(cargo pkgid -p quotapace-js)
  cp -R crates/js/{package.json,LICENSE,lib,wasm} "$stage"
  (cd "$stage" && npm pkg set version="${version##*[@#]}" && npm pack --silent --pack-destination "$2")
  rm -r "$stage"
}

# package PROFILE FOLDER
package() {
  mkdir -p "$2"
  package_python "$1" "$PWD/$2"
  package_js "$1" "$PWD/$2"
}
