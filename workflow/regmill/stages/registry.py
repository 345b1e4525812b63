"""Every stage. The order here is that of numbers.json and the report; the order of running comes from the graph."""

from regmill.config.load import Project
from regmill.stages import (
    compare,
    describe,
    diagnose,
    evaluate,
    export,
    figures,
    fit,
    hand_out,
    imports,
    ingest,
    model_tables,
    render,
    report,
    scan,
    select,
    summaries,
    tables,
    validate,
)
from regmill.stages.protocol import AnyStage, AnyTask, Step

_ALL: list[AnyStage] = [
    ingest.STAGE,
    validate.STAGE,
    hand_out.STAGE,
    select.STAGE,
    fit.STAGE,
    diagnose.STAGE,
    describe.STAGE,
    compare.STAGE,
    evaluate.STAGE,
    tables.OF_DATASET,
    tables.OF_LINEUP,
    tables.OF_SELECTION,
    tables.OF_EVALUATION,
    model_tables.STAGE,
    summaries.NUMBERS,
    summaries.TABLES,
    figures.OF_DATA,
    figures.OF_MODELS,
    figures.OF_SELECTION,
    figures.OF_EVALUATION,
    imports.NUMBERS,
    imports.TABLE,
    imports.FIGURE,
    scan.STAGE,
    render.STAGE,
    export.STAGE,
    report.STAGE,
]
STAGES = {stage.name: stage for stage in _ALL}


def lay_out(project: Project) -> dict[AnyTask, Step]:
    steps: dict[AnyTask, Step] = {}
    for stage in STAGES.values():
        steps |= {step.task: step for step in stage.steps(project, steps)}
    return steps
