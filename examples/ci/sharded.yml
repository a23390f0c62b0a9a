# As check.yml, but over three machines. Each builds both sides and judges its third of the suite.
name: steady
on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: OWNER/steady@COMMIT
        with:
          arguments: -j 4 --shard ${{ matrix.shard }}/3
