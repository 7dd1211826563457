# A workflow for .github/workflows. docs/reference/teams.md says what it expects.
name: fewest
on:
  pull_request:
  workflow_dispatch:
    inputs:
      accept:
        description: Make the results the new baseline
        type: boolean
permissions:
  contents: read
env:
  BASELINE: https://baselines.example.com/synth
jobs:
  build:
    runs-on: ubuntu-latest
    outputs:
      pinned: ${{ steps.pin.outputs.PINNED }}
    steps:
      - uses: actions/checkout@v5
      - run: make && cargo install --locked --git "$REPOSITORY" --root build fewest && tar cf build.tar build
        env:
          REPOSITORY: ${{ vars.FEWEST_REPOSITORY }}
      - run: echo "PINNED=$BASELINE@$(build/bin/fewest versions "$BASELINE" -n 1 | cut -f 1)" >> "$GITHUB_OUTPUT"
        id: pin
        env:
          FEWEST_TOKEN: ${{ secrets.FEWEST_READ_TOKEN }}
      - uses: actions/upload-artifact@v5
        with: { name: build, path: build.tar }
  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with: { name: build }
      - run: tar xf build.tar
      - run: build/bin/fewest run fewest.toml --baseline "$PINNED" --shard "$INDEX/$COUNT" -o "shard-$INDEX" || [ $? = 1 ]
        env:
          FEWEST_TOKEN: ${{ secrets.FEWEST_READ_TOKEN }}
          PINNED: ${{ needs.build.outputs.pinned }}
          INDEX: ${{ matrix.shard }}
          COUNT: ${{ strategy.job-total }}
      - uses: actions/upload-artifact@v5
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}
  causes:
    needs: [build, shard]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with: { name: build }
      - uses: actions/download-artifact@v6
        with: { pattern: shard-* }
      - run: tar xf build.tar
      - run: build/bin/fewest merge shard-* -o merged || [ $? = 1 ]
      - run: build/bin/fewest shrink merged --model fewest.toml --baseline "$PINNED" -o results --report report.html
        if: ${{ !inputs.accept }}
        env:
          FEWEST_TOKEN: ${{ secrets.FEWEST_READ_TOKEN }}
          PINNED: ${{ needs.build.outputs.pinned }}
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && !inputs.accept }}
        with: { name: report, path: report.html }
      - run: build/bin/fewest push merged "$BASELINE" -m "$GITHUB_SHA"
        if: ${{ inputs.accept }}
        env:
          FEWEST_TOKEN: ${{ secrets.FEWEST_TOKEN }}
