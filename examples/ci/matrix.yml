# A GitHub workflow with a job for each test of a model.
on: pull_request
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.gen.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      # Install fewest here.
      - id: gen
        run: |
          matrix=$(fewest gen model.pict --format github)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"
  test:
    needs: plan
    strategy:
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ubuntu-latest
    steps:
      - run: echo "testing $BROWSER"
        env:
          BROWSER: ${{ matrix.Browser }}
