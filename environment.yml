channels: [conda-forge]
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - trunk=0.21.14
  - binaryen=121
  - mdbook=0.5.2
  - valkey-server=9
  - shellcheck
  - geckodriver
