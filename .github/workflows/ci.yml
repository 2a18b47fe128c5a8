name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last one is the default; the newest releases of xgboost need 3.12.
          python-version: |
            3.12
            ${{ matrix.python }}
      - run: pip install nox uv
      - run: nox -s tests
      - if: matrix.python == '3.12'
        run: nox -s lint types install

  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Every line of releases
        if: github.event_name != 'schedule'
        run: |
          pip install nox uv
          nox -s matrix
      - name: A deep look at the newest xgboost on PyPI
        if: github.event_name == 'schedule'
        run: |
          pip install ".[xgboost]"
          xgbconform check --profile deep
      - if: ${{ !cancelled() }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: reports/
