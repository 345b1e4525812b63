rule select:
    """The search for a formula, and its stability over resamples."""
    input:
        ancient(BUILD.upstream("select")),
    output:
        BUILD.receipt("select/{chunk}"),
    resources:
        mem_mb=BUILD.memory("select"),
    run:
        BUILD.run("select", wildcards.chunk)
