# Builds the conda package for both processors, and attaches the channel to a tag's release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: package
          create-args: rattler-build
      - shell: bash -el {0}
        run: packaging/conda/build "$RUNNER_TEMP/channel"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: ${{ runner.temp }}/channel

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: channel
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          tar -cf gpulab-channel.tar channel
          gh release create "$GITHUB_REF_NAME" gpulab-channel.tar --generate-notes
