"""Keys, the store, workers, the Snakemake run and publishing."""
