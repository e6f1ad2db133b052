name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: rust:1.95-bookworm
      # The tests make network and mount namespaces, and trace processes.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/armbench-scripts
          key: scripts-${{ hashFiles('scripts/**', 'tests/board/rig/**', 'Cargo.lock') }}
      - run: .ci/run
