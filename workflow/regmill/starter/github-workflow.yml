name: regmill
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt
      - uses: actions/cache/restore@v5
        with:
          path: .regmill/
          key: regmill-${{ github.sha }}
          restore-keys: regmill-
      - run: regmill check --junit junit.xml
      - run: regmill clean
        if: ${{ !cancelled() }}
      # The cache holds the data's rows. Delete this step if they must not be stored at GitHub.
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: .regmill/
          key: regmill-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
      # Only what the documents show. The other results name rows and hold their values.
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: documents
          path: |
            results/documents/
            junit.xml
