rule fit:
    """A model on the rows that it can use, keyed by the columns that it reads."""
    input:
        ancient(BUILD.upstream("fit")),
    output:
        BUILD.receipt("fit/{chunk}"),
    resources:
        mem_mb=BUILD.memory("fit"),
    run:
        BUILD.run("fit", wildcards.chunk)
