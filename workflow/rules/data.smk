rule ingest:
    """A data file, or other datasets, to typed Parquet."""
    input:
        file=sources("ingest"),
        datasets=needs("ingest", DATA),
        validations=needs("ingest", VALIDATION),
    output:
        reading=f"{RESULTS}/datasets/{{dataset}}/reading.json",
        data=DATA,
    log:
        f"{LOGS}/ingest/{{dataset}}.log",
    group:
        on_cluster("data")
    resources:
        mem_mb=memory("ingest"),
    run:
        pipeline.make(output, log)


rule validate:
    """A dataset's expectations, through Great Expectations. A failure stops all that reads the dataset."""
    input:
        data=needs("validate", DATA),
    output:
        report(VALIDATION, category="Data", subcategory="{dataset}"),
    log:
        f"{LOGS}/validate/{{dataset}}.log",
    group:
        on_cluster("data")
    resources:
        mem_mb=memory("validate"),
    run:
        pipeline.make(output, log)


rule import_numbers:
    """Numbers that a script of yours wrote. Its tables and figures go through the rules table and draw."""
    input:
        file=sources("import_numbers"),
    output:
        f"{RESULTS}/imports/{{name}}/numbers.json",
    log:
        f"{LOGS}/import_numbers/{{name}}.log",
    localrule: True
    run:
        pipeline.make(output, log)
