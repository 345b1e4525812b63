ENTRY = f"{RESULTS}/{{section,(?!documents)[a-z]+}}/{{name,[^/]+}}"
OF_ONE_CHAIN = ("models", "selections", "evaluations")


rule table:
    """The table of a dataset, a comparison, a line-up, a selection, an evaluation or an import."""
    input:
        needs("table"),
    output:
        text=f"{ENTRY}/table.txt",
        html=report(f"{ENTRY}/table.html", category="Tables", subcategory="{name}"),
        others=[f"{ENTRY}/table.{format}" for format in ("tex", "md", "typ", "csv")],
    log:
        f"{LOGS}/table/{{section}}/{{name}}.log",
    localrule: True
    resources:
        mem_mb=memory("table"),
    run:
        pipeline.make(output, log)


rule draw:
    """One figure."""
    input:
        needs("draw"),
    output:
        report(
            f"{ENTRY}/figures/{{figure}}.{{format,png|svg|pdf}}",
            category="Figures",
            subcategory="{name}",
        ),
    log:
        f"{LOGS}/draw/{{section}}/{{name}}/{{figure}}.{{format}}.log",
    group:
        lambda wildcards: on_cluster(
            "models" if wildcards.section in OF_ONE_CHAIN else "lineups"
        )
    resources:
        mem_mb=memory("draw"),
    run:
        pipeline.make(output, log)


rule draw_entry:
    """An entry of figures:, which plots data or several fits."""
    input:
        needs("draw_entry"),
    output:
        report(
            f"{RESULTS}/figures/{{figure,[^/]+}}.{{format,png|svg|pdf}}",
            category="Figures",
        ),
    log:
        f"{LOGS}/draw_entry/{{figure}}.{{format}}.log",
    group:
        on_cluster("lineups")
    resources:
        mem_mb=memory("draw_entry"),
    run:
        pipeline.make(output, log)


rule further_file:
    """A file that a job above writes beside its outputs, such as criteria.tex, for when a rule of yours asks for it."""
    input:
        needs("further_file"),
    output:
        f"{ENTRY}/{{file}}",
    log:
        f"{LOGS}/further_file/{{section}}/{{name}}/{{file}}.log",
    wildcard_constraints:
        file=(
            r"(?!table\.(txt|html|tex|md|typ|csv)$|coefficients\.csv$|observations\.parquet$|summary\.txt$"
            r"|(reading|validation|ranking|numbers)\.json$|formula\.txt$|predictions\.parquet$)[^/]+"
        ),
    localrule: True
    run:
        pipeline.make(output, log)
