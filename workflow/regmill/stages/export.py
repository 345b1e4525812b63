"""Every number, formatted once, for decks that are not filled in by regmill."""

from regmill.files import Json, to_json
from regmill.present.keys import flatten
from regmill.present.number_files import latex_file, quarto_variables, typst_file
from regmill.present.number_text import format_value
from regmill.stages.product import Product


def run(spec: Json, inputs: Json) -> Product:
    defined = (
        (key, value) for key, value in flatten(inputs["tree"]) if value is not None and not key.startswith("numbers.")
    )
    texts = spec["shown"] | {key: format_value(value, None, spec["decimal"]) for key, value in defined}
    variables = quarto_variables(texts)
    files = {
        "numbers.tex": latex_file(texts).encode(),
        "numbers.typ": typst_file(texts).encode(),
        # JSON is YAML, and leaves no doubt about quoting.
        "variables.yml": to_json(variables, pretty=True),
        # Quarto reads _variables.yml only beside _quarto.yml, but takes this form from anywhere as a metadata file.
        "quarto.yml": to_json({"_quarto-vars": variables}, pretty=True),
    }
    return Product({"published_as": {"variables.yml": "_variables.yml"}}, files)
