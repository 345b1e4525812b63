rule table:
    """A table of a dataset, comparison, line-up, selection or evaluation, in every format."""
    input:
        ancient(BUILD.upstream("table")),
    output:
        BUILD.receipt("table/{chunk}"),
    localrule: True
    run:
        BUILD.run("table", wildcards.chunk)
