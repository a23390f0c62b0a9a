# Copy to .github/workflows/, and name the repository and commit that you take steady from.
# It builds the pull request and its target, and needs no secret, so it works from a fork.
name: steady
on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: OWNER/steady@COMMIT
        with:
          arguments: -j 4
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: steady-report
          path: ${{ runner.temp }}/steady
