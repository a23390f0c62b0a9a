# Copy to .github/workflows/. It spreads the suite over three machines.
name: steady
on: pull_request

jobs:
  shard:
    runs-on: ubuntu-latest
    container: ${{ vars.BUILD_IMAGE }}
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - run: make
      # The merge gives the verdict, and refuses to if a shard's file is missing.
      - run: steady check --shard ${{ matrix.shard }}/3 --save shard-${{ matrix.shard }}.yaml || true
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.yaml

  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    container: ${{ vars.BUILD_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: steady check --merge shard-*.yaml --export-markdown "$GITHUB_STEP_SUMMARY"
