# The regmill pipeline.
#
# A job is a chunk of one stage's tasks. It writes each task's files to .regmill/store/KEY, and its Snakemake
# output is a receipt that lists them. Tasks that are already in the store make no work.

from regmill.engine.jobs import RULES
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


for stage in RULES:

    rule:
        name:
            stage
        input:
            ancient(BUILD.upstream(stage)),
        output:
            BUILD.receipt(stage + "/{chunk}"),
        run:
            BUILD.run(rule, wildcards.chunk)


onstart:
    begin(workflow)


onerror:
    BUILD.conclude()
