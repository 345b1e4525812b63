rule refit:
    """A model on the rows common to a comparison, unless those are its own rows already."""
    input:
        ancient(BUILD.upstream("refit")),
    output:
        BUILD.receipt("refit/{chunk}"),
    resources:
        mem_mb=BUILD.memory("refit"),
    run:
        BUILD.run("refit", wildcards.chunk)


rule compare:
    """AIC, BIC, their differences and nested tests, on the common rows."""
    input:
        ancient(BUILD.upstream("compare")),
    output:
        BUILD.receipt("compare/{chunk}"),
    resources:
        mem_mb=BUILD.memory("compare"),
    run:
        BUILD.run("compare", wildcards.chunk)
