"""Every number, formatted once, for decks that are not filled in by regmill."""

from regmill.present.keys import flatten
from regmill.present.number_files import latex_file, quarto_file, typst_file
from regmill.present.number_text import format_value
from regmill.stages.product import Json, Product


def run(spec: Json, inputs: Json) -> Product:
    defined = (
        (key, value) for key, value in flatten(inputs["tree"]) if value is not None and not key.startswith("numbers.")
    )
    texts = spec["shown"] | {key: format_value(value, None, spec["decimal"]) for key, value in defined}
    files = {"numbers.tex": latex_file(texts).encode(), "numbers.typ": typst_file(texts).encode()}
    return Product({"published_as": {"variables.yml": "_variables.yml"}}, files | {"variables.yml": quarto_file(texts)})
