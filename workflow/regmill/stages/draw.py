"""One figure, in each of its formats."""

from typing import Any

from regmill.files import Json
from regmill.present.figures import lineups
from regmill.present.figures.registry import MODEL_FIGURES
from regmill.present.figures.sheet import Sheet, blank_sheet
from regmill.present.figures.subject import NothingToDraw, Subject
from regmill.present.tables.lineup import columns_of
from regmill.stages.diagnose import OBSERVATIONS
from regmill.stages.parquet import read_parquet
from regmill.stages.product import Product
from regmill.stages.stored_fit import load_fit


def run(spec: Json, inputs: Json) -> Product:
    warnings = []
    try:
        sheet = _of_lineup(spec, inputs) if "section" in spec else _of_model(spec, inputs)
    except NothingToDraw:  # no failure, since one list under defaults has to serve every model
        sheet = blank_sheet(1, spec["decimal"])
        sheet.panels[0].frame("This model has no predictor to show here", "", "", [0, 1], [0, 1])
        warnings.append([f"the figure {spec['figure']} is empty, as the model has no predictor for it", "figures"])
    return Product(
        {"warnings": warnings}, {f"{spec['figure']}.{format}": sheet.save(format) for format in spec["formats"]}
    )


def _of_model(spec: Json, inputs: Json) -> Sheet:
    def observed(name: str) -> Any:
        values = read_parquet(f"{inputs['diagnosis']}/{OBSERVATIONS}", [name])[name]
        return values.array if name == "row" else values.to_numpy()

    stored = inputs["fit"]
    subject = Subject(
        stored["record"],
        spec["labels"],
        spec["order"],
        spec["decimal"],
        observed,
        lambda: load_fit(stored, spec["columns"]),
    )
    return MODEL_FIGURES[spec["figure"]](subject)


def _of_lineup(spec: Json, inputs: Json) -> Sheet:
    match spec["figure"]:
        case "errors":
            return lineups.errors(spec, inputs["evaluation"])
        case "stability":
            return lineups.stability(inputs["selection"], spec["decimal"])
        case "models":
            return lineups.chosen_models(inputs["selection"], spec["decimal"])
    return lineups.coefficients(columns_of(spec, inputs["fits"]), spec["options"], spec["decimal"])
