# Optional, beside check.yml: posts its report as a comment. A fork's workflow may not write, so this
# one runs afterwards, from the default branch. It runs none of the pull request's code, and takes
# the pull request's number from GitHub, not from the report.
name: steady comment
on:
  workflow_run:
    workflows: [steady]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: steady-report
          path: ${{ runner.temp }}/steady
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        run: |
          number=$(gh pr list --limit 1000 --json number,headRefOid \
            --jq 'map(select(.headRefOid == env.HEAD_SHA))[0].number // empty')
          if [ -n "$number" ]; then
            gh pr comment "$number" --edit-last --create-if-none \
              --body-file "$RUNNER_TEMP/steady/report.md"
          fi
