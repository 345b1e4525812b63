rule select:
    """The search for a formula, and its stability over resamples."""
    input:
        data=needs("select", DATA),
        validation=needs("select", VALIDATION),
    output:
        FORMULA,
    log:
        f"{LOGS}/select/{{selection}}.log",
    group:
        on_cluster("models")
    resources:
        mem_mb=memory("select"),
    run:
        pipeline.make(output, log)


rule fit:
    """A model on the rows that it can use. Under a regmill command, its job does the diagnosis too."""
    input:
        data=needs("fit", DATA),
        validation=needs("fit", VALIDATION),
        formula=needs("fit", FORMULA),
    output:
        report(COEFFICIENTS, category="Models", subcategory="{model}"),
    log:
        f"{LOGS}/fit/{{model}}.log",
    group:
        on_cluster("models")
    resources:
        mem_mb=memory("fit"),
    run:
        pipeline.make(output, log)


rule diagnose:
    """Influence per row, residual tests and predictions, and the verdicts in words."""
    input:
        fit=needs("diagnose"),
    output:
        observations=f"{RESULTS}/models/{{model}}/observations.parquet",
        summary=report(
            f"{RESULTS}/models/{{model}}/summary.txt",
            category="Models",
            subcategory="{model}",
        ),
    log:
        f"{LOGS}/diagnose/{{model}}.log",
    group:
        on_cluster("models")
    resources:
        mem_mb=memory("diagnose"),
    run:
        pipeline.make(output, log)


rule evaluate:
    """Prediction on held-out rows, beside an intercept-only baseline."""
    input:
        data=needs("evaluate", DATA),
        validation=needs("evaluate", VALIDATION),
    output:
        f"{RESULTS}/evaluations/{{evaluation}}/predictions.parquet",
    log:
        f"{LOGS}/evaluate/{{evaluation}}.log",
    group:
        on_cluster("models")
    resources:
        mem_mb=memory("evaluate"),
    run:
        pipeline.make(output, log)


rule compare:
    """AIC, BIC and nested tests, after refitting the models on the rows that all can use."""
    input:
        fits=needs("compare", COEFFICIENTS),
    output:
        f"{RESULTS}/comparisons/{{comparison}}/ranking.json",
    log:
        f"{LOGS}/compare/{{comparison}}.log",
    group:
        on_cluster("lineups")
    resources:
        mem_mb=memory("compare"),
    run:
        pipeline.make(output, log)
