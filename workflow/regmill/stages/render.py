"""A document with its placeholders filled in. A Quarto, LaTeX or Typst source only has its keys checked."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.config.references import FILLED_DOCUMENTS, SCANNED_DOCUMENTS
from regmill.config.text import decode
from regmill.files import Json, UserFile
from regmill.present.documents.links import Move
from regmill.present.documents.markup import SYNTAXES, fill_markup
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.keys import SECTIONS, UnknownKey
from regmill.present.number_text import format_value
from regmill.present.tables.neutral import Table
from regmill.problems import Problem
from regmill.records.documents import Nothing, Use
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import OFFICE, AnyTask, NotReady, Product, Request, Stage, Step, Steps, Task, View
from regmill.stages.scan import scan_of, suffix_of
from regmill.stages.showable import find_figure, find_table


class ShownNumber(Struct, frozen=True, tag="number"):
    text: str


class ShownTable(Struct, frozen=True, tag="table"):
    table: Table


class ShownFigure(Struct, frozen=True, tag="figure"):
    checksum: str
    file: str  # under the results
    alt: str


Shown = ShownNumber | ShownTable | ShownFigure


class Spec(Struct, frozen=True):
    """It holds each number as it is printed, so a document is redone only when a reader would see a change."""

    file: str
    path: str
    shown: dict[str, Shown]  # by the placeholder's text
    results: str
    documents: list[str]


class Files(Struct, frozen=True):
    document: UserFile
    figures: dict[str, str]  # where the store has each


def rendering_of(path: str) -> Task[Spec, Nothing]:
    return STAGE.task("documents", path)


def _steps(project: Project, earlier: Steps) -> Iterator[Step]:
    results = frozenset(task for task in earlier if task.section != "documents")
    for path in project.config.documents:
        scan, folder = earlier[scan_of(path)], posixpath.dirname(f"documents/{path}")
        yield Step(rendering_of(path), scan.at, scan.target, folder, frozenset({scan.task}), results, scan.sources)


def _request(view: View, task: AnyTask) -> Request[Spec, Files]:
    config, shown, figures = view.project.config, dict[str, Shown](), dict[str, str]()
    numbers, mistakes, waiting = Numbers.of(view), [], False
    for use in view.record(scan_of(task.name)).uses:
        try:
            shown[use.text] = _shown_by(use, numbers, figures)
        except NotReady:
            waiting = True
        except Problem as problem:
            # Code samples have braces of their own, such as ${{ secrets.TOKEN }}.
            if not (use.optional and isinstance(problem, UnknownKey) and use.key.split(".")[0] not in SECTIONS):
                mistakes.append(f"{task.name}{use.place}: {problem.message}")
    if mistakes:
        raise Problem("\n".join(["the document cannot be filled in.", *dict.fromkeys(mistakes)]))
    if waiting:
        raise NotReady
    file, filled = view.source(task.name), [path for path in config.documents if suffix_of(path) in FILLED_DOCUMENTS]
    return Request(Spec(file.sha256, task.name, shown, config.results, filled), lambda: Files(file, figures))


def _shown_by(use: Use, numbers: Numbers, figures: dict[str, str]) -> Shown:
    view = numbers.view
    if use.kind == "number":
        format = use.format or numbers.format_of(use.key)
        return ShownNumber(format_value(numbers.value(use.key), format, numbers.config.decimal))
    if use.kind == "table":
        table, part = find_table(view, use.key)
        return ShownTable(view.record(table).tables[part])
    figure = find_figure(view, use.key)
    file = view.record(figure).file
    figures[use.text] = f"{view.folder(figure)}/{file}"
    return ShownFigure(view.files(figure)[file], f"{view.steps[figure].folder}/{file}", use.key.replace(" ", ": ", 1))


def _run(spec: Spec, files: Files) -> Product[Nothing]:
    if (suffix := suffix_of(spec.path)) in SCANNED_DOCUMENTS:
        return Product(Nothing())
    content, move = files.document.read(), Move(spec.path, spec.results, spec.documents)
    fills = {text: _fill(shown, files.figures.get(text)) for text, shown in spec.shown.items()}
    if suffix in SYNTAXES:
        text = fill_markup(decode(content), SYNTAXES[suffix], fills, move)
        # The mark overrules a page's own charset, which may name the encoding of its source.
        filled = text.encode("utf-8-sig" if SYNTAXES[suffix] == "html" and not text.isascii() else "utf-8")
    else:
        filled = _fill_office(content, suffix, fills, move)
    return Product(Nothing(), {posixpath.basename(spec.path): filled})


def _fill(shown: Shown, stored: str | None) -> Json:
    if isinstance(shown, ShownFigure):
        return {"figure": shown.checksum, "file": shown.file, "alt": shown.alt, "stored": stored}
    return {"table": shown.table} if isinstance(shown, ShownTable) else {"number": shown.text}


def _fill_office(content: bytes, suffix: str, fills: Json, move: Move) -> bytes:
    from regmill.present.documents.office import fill_numbers, scan_office
    from regmill.present.documents.office_blocks import fill_slides, fill_word

    # Tables go in last, so that a label in one is never taken for a placeholder.
    parts = fill_numbers(unzip(content), fills, move)
    if blocks := {text: fill for text, fill in fills.items() if "number" not in fill}:
        parts = unzip((fill_word if suffix == ".docx" else fill_slides)(zip_parts(parts), blocks))
        if left := [
            f"{move.source}{place}: {one.content}" for one, place in scan_office(parts) if one.content in blocks
        ]:
            home = "a paragraph of the main text" if suffix == ".docx" else "an ungrouped text box"
            raise Problem("\n".join([f"a table or a figure needs {home} to itself.", *left]))
    return zip_parts(parts)


STAGE = Stage(
    name="render",
    reported_as="render",
    spec=Spec,
    record=Nothing,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=(*OFFICE, "charset_normalizer"),
)
