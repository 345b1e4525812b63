rule describe:
    """A model's verdicts and sentences."""
    input:
        ancient(BUILD.upstream("describe")),
    output:
        BUILD.receipt("describe/{chunk}"),
    localrule: True
    run:
        BUILD.run("describe", wildcards.chunk)


rule report:
    """The HTML report of everything that was built."""
    input:
        ancient(BUILD.upstream("report")),
    output:
        BUILD.receipt("report/{chunk}"),
    localrule: True
    run:
        BUILD.run("report", wildcards.chunk)
