rule ingest:
    """A data file, to typed Parquet with a digest and a summary of each column."""
    input:
        ancient(BUILD.upstream("ingest")),
    output:
        BUILD.receipt("ingest/{chunk}"),
    resources:
        mem_mb=BUILD.memory("ingest"),
    run:
        BUILD.run("ingest", wildcards.chunk)
