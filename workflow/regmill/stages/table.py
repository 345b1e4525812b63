"""The tables of a dataset, a line-up, a comparison, a selection or an evaluation, in every format."""

from regmill.files import Json
from regmill.present.formats.registry import TEXT_FORMATS, table_file
from regmill.present.tables.criteria import common_rows_note, criteria_table
from regmill.present.tables.descriptive import descriptive_table
from regmill.present.tables.evaluation import evaluation_table
from regmill.present.tables.lineup import lineup_table
from regmill.present.tables.neutral import Table
from regmill.present.tables.selection import selection_tables
from regmill.problems import blame
from regmill.stages.product import Product


def run(spec: Json, inputs: Json) -> Product:
    tables, suffixes = _tables(spec, inputs), [*TEXT_FORMATS, *spec.get("options", {}).get("formats", [])]
    files = {f"{name}.{suffix}": table_file(table, suffix) for name, table in tables.items() for suffix in suffixes}
    return Product({"tables": {name: table.to_record() for name, table in tables.items()}}, files)


def _tables(spec: Json, inputs: Json) -> dict[str, Table]:
    match spec["section"]:
        case "datasets":
            return {"table": descriptive_table(spec)}
        case "selections":
            return selection_tables(inputs["selection"], spec["decimal"])
        case "evaluations":
            return {"table": evaluation_table(spec, inputs["evaluation"])}
        case "tables":
            return {"table": lineup_table(spec, inputs["fits"])}
    with blame("table"):
        table = lineup_table(spec, inputs["fits"], [common_rows_note(spec, inputs["comparison"])])
        return {"table": table, "criteria": criteria_table(spec, inputs["fits"], inputs["comparison"])}
