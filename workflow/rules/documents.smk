rule render:
    """A document with its numbers, tables and figures filled in."""
    input:
        needs("render"),
    output:
        f"{RESULTS}/documents/{{document}}",
    log:
        f"{LOGS}/render/{{document}}.log",
    localrule: True
    run:
        pipeline.make(output, log)


rule export:
    """The numbers for LaTeX, Typst and Quarto."""
    input:
        needs("export"),
    output:
        [
            f"{RESULTS}/{name}"
            for name in ("numbers.tex", "numbers.typ", "_variables.yml", "quarto.yml")
        ],
    log:
        f"{LOGS}/export.log",
    localrule: True
    run:
        pipeline.make(output, log)


rule report:
    """The HTML report of everything that was built."""
    input:
        needs("report"),
    output:
        f"{RESULTS}/report/index.html",
    log:
        f"{LOGS}/report.log",
    localrule: True
    run:
        pipeline.make_report(output, log)
