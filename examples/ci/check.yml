# Copy to .github/workflows/. It checks the committed baseline.
name: steady
on: pull_request

jobs:
  check:
    runs-on: ubuntu-latest
    # Counts follow the compiler and libraries. Use one image, with steady installed in it, both
    # here and wherever `steady check --update` runs.
    container: ${{ vars.BUILD_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: make
      - run: steady check -j 4 --export-markdown "$GITHUB_STEP_SUMMARY" --html steady.html
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: steady-report
          path: steady.html
