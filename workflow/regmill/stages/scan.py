"""The numbers, tables and figures that a document uses, and where."""

from regmill.config.text import decode
from regmill.files import Json, read_unchanged
from regmill.present.documents.markup import SYNTAXES, scan_markup
from regmill.present.documents.sources import included_results, scan_source
from regmill.present.formats.office_zip import unzip
from regmill.problems import Problem
from regmill.stages.product import Product


def run(spec: Json, inputs: Json) -> Product:
    content, suffix, path = read_unchanged(inputs["path"], spec["file"]), spec["suffix"], inputs["path"]
    if suffix in (".docx", ".pptx"):
        from regmill.present.documents.office import scan_office

        found, included = scan_office(unzip(content)), []
    else:
        included = included_results(text := decode(content))
        if suffix not in SYNTAXES:
            return Product({"uses": scan_source(text, suffix), "includes": included})
        found = scan_markup(text, SYNTAXES[suffix])
    if cramped := [f"{path}{place}: write {{{{ {one.content} }}}}" for one, place in found if not one.well_spaced]:
        raise Problem("\n".join(["a placeholder needs a space inside each pair of braces.", *cramped]))
    return Product({"uses": [one.use(place) for one, place in found], "includes": included})
