"""Sizes past which regmill refuses rather than exhaust the machine. docs/config.md states them."""

CONFIG_BYTES = 10_000_000
CONFIG_VALUES = 500_000  # after YAML aliases are expanded
NESTING = 60
MODELS = 20_000
FORMULA_TERMS = 2_000
FILE_BYTES = 4_000_000_000  # after decompression
GZIP_RATIO = 200  # past the first 256 MB
SHEET_CELLS = 100_000_000
COLUMNS = 20_000
COEFFICIENTS = 3_000
DESIGN_CELLS = 300_000_000
BEST_SUBSET_TERMS = 25
BEST_SUBSET_BINARY_TERMS = 12
REFITTED_FOLDS = 2_000
IMPORT_BYTES = 50_000_000
DOCUMENT_BYTES = 1_000_000_000  # after decompression
