rule scan:
    """The placeholders and keys that a document uses."""
    input:
        ancient(BUILD.upstream("scan")),
    output:
        BUILD.receipt("scan/{chunk}"),
    localrule: True
    run:
        BUILD.run("scan", wildcards.chunk)


rule render:
    """A document with its numbers, tables and figures filled in."""
    input:
        ancient(BUILD.upstream("render")),
    output:
        BUILD.receipt("render/{chunk}"),
    localrule: True
    run:
        BUILD.run("render", wildcards.chunk)


rule export:
    """The numbers for Quarto, LaTeX and Typst."""
    input:
        ancient(BUILD.upstream("export")),
    output:
        BUILD.receipt("export/{chunk}"),
    localrule: True
    run:
        BUILD.run("export", wildcards.chunk)
