name: steady check
description: Fails a change that makes the code slower, by exact counts. It needs no token.
inputs:
  against:
    description: >-
      The revision to compare with. By default it is the target of the pull request, or the commit
      before the push. The word "baseline" takes the committed baseline.
    default: ""
  arguments:
    description: More arguments for steady check, split at spaces, such as "--allow added".
    default: ""
  working-directory:
    description: Where the suite is.
    default: .
runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AGAINST: ${{ inputs.against }}
        ARGUMENTS: ${{ inputs.arguments }}
        EVENT_BASE: >-
          ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha ||
          github.event.before }}
      run: '"$GITHUB_ACTION_PATH/action/check"'
