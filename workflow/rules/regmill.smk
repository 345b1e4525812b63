# The regmill pipeline.
#
# A job is a chunk of one stage's tasks. It writes each task's files to .regmill/store/KEY, and its Snakemake
# output is a receipt that lists them. Tasks that are already in the store make no work.

from regmill.engine.snakemake_link import attach, begin, finish

BUILD = attach(workflow)


rule publish:
    """Copy current results to results/ and withdraw stale ones. Your own rules can take this output as input."""
    input:
        BUILD.all_receipts(),
    output:
        BUILD.published,
    localrule: True
    run:
        finish(BUILD)


include: "ingest.smk"
include: "validate.smk"
include: "select.smk"
include: "fit.smk"
include: "diagnose.smk"
include: "compare.smk"
include: "evaluate.smk"
include: "draw.smk"
include: "table.smk"
include: "documents.smk"
include: "report.smk"


onstart:
    begin(workflow)


onerror:
    BUILD.conclude()
