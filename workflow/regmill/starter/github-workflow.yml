name: regmill
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt
      - uses: actions/cache@v4
        with:
          path: .regmill/
          key: regmill-${{ github.sha }}
          restore-keys: regmill-
      - run: regmill check --junit junit.xml
      - run: regmill clean
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: |
            results/
            junit.xml
