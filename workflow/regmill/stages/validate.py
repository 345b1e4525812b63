"""A dataset's expectations. A failure is stored like a success, so that validation.json can show it."""

import os

from regmill.data.expectations import check_expectations
from regmill.files import Json, to_json
from regmill.stages.parquet import DATA, UNFILTERED, read_dataset
from regmill.stages.product import Product


def run(spec: Json, inputs: Json) -> Product:
    outcomes = []
    if spec["expect"]:
        file = UNFILTERED if os.path.exists(f"{inputs['data']}/{UNFILTERED}") else DATA
        frame = read_dataset(inputs["data"], spec.get("column order") or spec["columns"], file)
        outcomes = check_expectations(frame, spec["expect"])
    unmet: dict[str, list[list[str | int]]] = {"critical": [], "warning": []}
    for index, outcome in enumerate(outcomes):
        if not outcome["success"]:
            unmet[outcome["severity"]].append([outcome["message"], "expect", index])
    record = {"outcomes": outcomes, "warnings": unmet["warning"]}
    record |= {"failure": unmet["critical"]} if unmet["critical"] else {}
    report = {"success": not unmet["critical"], "expectations": outcomes}
    return Product(record, {"validation.json": to_json(report, pretty=True)})
