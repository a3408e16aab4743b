name: Packages

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  # The oldest that the crates declare.
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  # The tarball holds WebAssembly, so one serves every system.
  tarball:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - run: ./dev package
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: target/packages/*.tgz

  system:
    needs: tarball
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          name: npm
          path: ${{ runner.temp }}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - name: Build the crates, each from its own archive
        run: cargo package --locked --all-features -p quotapace --package=quotapace-{charts,cli,core,http,planner,redis,sim}
      - name: Build the program
        run: cargo install --locked --path crates/cli --root "$RUNNER_TEMP"
      - name: Build the wheel
        run: pipx run maturin build --release --manifest-path crates/python/Cargo.toml --out "$RUNNER_TEMP"

      - name: Run each outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          bin/quotapace race
          pip install quotapace-*.whl
          python -c 'import quotapace; print(quotapace.Limiter("api").status())'
          npm install --prefix . ./quotapace-*.tgz
          node --input-type=module -e 'import { Limiter } from "quotapace"; console.log(new Limiter("api").status().text)'

      - uses: actions/upload-artifact@v4
        with:
          name: program-and-wheel-${{ runner.os }}-${{ runner.arch }}
          path: |
            ${{ runner.temp }}/bin/quotapace*
            ${{ runner.temp }}/quotapace-*.whl
      - if: runner.os == 'Linux'
        uses: actions/upload-artifact@v4
        with:
          name: crates
          path: target/package/*.crate
