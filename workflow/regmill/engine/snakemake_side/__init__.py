"""Where regmill and Snakemake meet, whichever of the two was started."""
