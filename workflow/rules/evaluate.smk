rule evaluate:
    """Prediction on held-out rows, beside an intercept-only baseline."""
    input:
        ancient(BUILD.upstream("evaluate")),
    output:
        BUILD.receipt("evaluate/{chunk}"),
    resources:
        mem_mb=BUILD.memory("evaluate"),
    run:
        BUILD.run("evaluate", wildcards.chunk)
