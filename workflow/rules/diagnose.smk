rule diagnose:
    """Influence per row, residual tests, VIFs, predictions and leave-one-out coefficients."""
    input:
        ancient(BUILD.upstream("diagnose")),
    output:
        BUILD.receipt("diagnose/{chunk}"),
    resources:
        mem_mb=BUILD.memory("diagnose"),
    run:
        BUILD.run("diagnose", wildcards.chunk)
