"""The report of everything that was built."""

from regmill.files import Json
from regmill.present.report import report_page
from regmill.stages.product import Product


def run(spec: Json, inputs: Json) -> Product:
    return Product({}, {"index.html": report_page(spec["results"], inputs, spec["versions"]).encode()})
