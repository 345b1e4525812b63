rule validate:
    """A dataset's expectations, through Great Expectations. A failure stops all that reads the dataset."""
    input:
        ancient(BUILD.upstream("validate")),
    output:
        BUILD.receipt("validate/{chunk}"),
    resources:
        mem_mb=BUILD.memory("validate"),
    run:
        BUILD.run("validate", wildcards.chunk)
