# The regmill pipeline, from data files to slides:
#
#   ingest -> validate -> (select) -> fit -> diagnose -> draw
#                      -> evaluate        -> compare  -> table -> render, export, report -> publish
#
# needs(RULE, PATTERN) gives the files of that pattern which the config has a job of the rule read.
# A job finds its key when it runs, then takes its files from .regmill/store or computes them.
# What is due is judged by content, so inputs that cannot have changed are marked ancient.

import regmill

pipeline = regmill.pipeline(workflow)
needs, sources = pipeline.needs, pipeline.sources
memory, on_cluster = pipeline.memory, pipeline.group
RESULTS, LOGS = pipeline.results, pipeline.logs

DATA = pipeline.data_file("{dataset}")
VALIDATION = f"{RESULTS}/datasets/{{dataset}}/validation.json"
FORMULA = f"{RESULTS}/selections/{{selection}}/formula.txt"
COEFFICIENTS = f"{RESULTS}/models/{{model}}/coefficients.csv"


rule publish:
    """Every number in one file. Stale results are withdrawn. Your own rules can take this output as input."""
    input:
        needs("publish"),
    output:
        report(f"{RESULTS}/numbers.json", category="Numbers"),
    log:
        f"{LOGS}/publish.log",
    localrule: True
    run:
        pipeline.finish(log)


include: "data.smk"
include: "models.smk"
include: "present.smk"
include: "documents.smk"


pipeline.prepare()
