name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: write

jobs:
  archives:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/release.sh dist
      - run: gh release create "$GITHUB_REF_NAME" --draft dist/*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
