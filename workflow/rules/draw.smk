rule draw:
    """One figure, in each format that was asked for."""
    input:
        ancient(BUILD.upstream("draw")),
    output:
        BUILD.receipt("draw/{chunk}"),
    resources:
        mem_mb=BUILD.memory("draw"),
    run:
        BUILD.run("draw", wildcards.chunk)
