name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --component clippy,rustfmt && rustup default stable
      # With conda on PATH, the tests run on the current lavapipe too.
      - run: echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - run: cargo xtask test
