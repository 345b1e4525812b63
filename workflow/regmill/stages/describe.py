"""A model in words: its summary, its verdicts and its slopes."""

from regmill.files import Json
from regmill.present.words.summary import as_html, as_text, summarise_model
from regmill.present.words.verdicts import Evidence, judge_model
from regmill.stages.product import Product


def run(spec: Json, inputs: Json) -> Product:
    fit, diagnosis, model = inputs["fit"], inputs["diagnosis"], spec["model"]
    evidence = Evidence(fit, fit["numbers"] | diagnosis["numbers"], spec["labels"], spec["order"], spec["groups"])
    verdicts = judge_model(evidence)
    sections = summarise_model(evidence, verdicts, model, diagnosis.get("flagged", {}), inputs.get("full fit"))
    title = model["name"] + (f" ({model['label']})" if model["label"] != model["name"] else "")
    numbers = {
        "verdicts": {verdict.question: verdict.status for verdict in verdicts},
        "alarms": [alarm for verdict in verdicts for alarm in verdict.alarms],
    }
    record = {"numbers": numbers, "title": title, "formula": fit["formula"], "html": as_html(sections)}
    return Product(record, {"summary.txt": as_text(f"{title}, on dataset {spec['dataset']}", sections).encode()})
