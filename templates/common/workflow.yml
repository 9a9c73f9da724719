name: cmc

on: [push, pull_request]

permissions:
  contents: read

env:
  # The pinned checker. Change it together with the crates in cmc-crates.
  CMC_INSTALL: "{{install}}"

jobs:
  gates:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - id: tool
        uses: actions/cache/restore@v5
        with:
          path: ~/.cargo/bin/cargo-cmc
          key: cargo-cmc-${{ runner.os }}-${{ runner.arch }}-${{ env.CMC_INSTALL }}
      - if: steps.tool.outputs.cache-hit != 'true'
        run: |
          read -ra source <<< "$CMC_INSTALL"
          cargo install --locked "${source[@]}" cargo-cmc
      # Saved at once, so that a failing check does not lose it.
      - if: steps.tool.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ~/.cargo/bin/cargo-cmc
          key: ${{ steps.tool.outputs.cache-primary-key }}
      - run: cargo cmc --workspace
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: counterexamples
          path: |
            target/cmc/**/*.replay
            target/cmc/**/*.html
