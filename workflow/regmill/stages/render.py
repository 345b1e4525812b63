"""A document with its placeholders filled in. A source that looks all its numbers up has only its keys checked."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from msgspec import Struct

from regmill.config.load import Project
from regmill.config.references import FILLED_DOCUMENTS
from regmill.config.text import decode
from regmill.config.yaml_tree import YamlError, read_yaml
from regmill.files import UserFile
from regmill.present.documents.document import fill_document, syntax_of
from regmill.present.documents.fills import Fill, Picture
from regmill.present.documents.links import Move
from regmill.present.documents.look_ups import misreading
from regmill.present.documents.templates import with_values
from regmill.present.equation import Equation
from regmill.present.keys import SECTIONS, UnknownKey
from regmill.present.number_text import format_value
from regmill.present.tables.neutral import Table
from regmill.problems import Problem
from regmill.records.documents import Nothing, Use
from regmill.stages.chapters import copied_chapters, unlisted_chapters
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import OFFICE, AnyTask, NotReady, Product, Remark, Request, Stage, Step, Steps, Task, View
from regmill.stages.scan import compiled_sources, how_to_write, scan_of, suffix_of
from regmill.stages.showable import find_equation, find_figure, find_table


class ShownNumber(Struct, frozen=True, tag="number"):
    text: str


class ShownTable(Struct, frozen=True, tag="table"):
    table: Table


class ShownFigure(Struct, frozen=True, tag="figure"):
    checksum: str
    file: str  # under the results
    alt: str


class ShownEquation(Struct, frozen=True, tag="equation"):
    equation: Equation


Shown = ShownNumber | ShownTable | ShownFigure | ShownEquation


class Spec(Struct, frozen=True):
    """It holds each number as it is printed, so a document is redone only when a reader would see a change."""

    file: str
    path: str
    shown: dict[str, Shown]  # by the placeholder's text
    results: str
    documents: list[str]
    copied: bool
    beyond_quarto: list[str]  # the places of variables that only the copy can show
    values: dict[str, str]  # of a template's variables
    decimal: str


class Files(Struct, frozen=True):
    document: UserFile
    figures: dict[str, str]  # where the store has each


def rendering_of(path: str) -> Task[Spec, Nothing]:
    return STAGE.task("documents", path)


def _steps(project: Project, earlier: Steps) -> Iterator[Step]:
    results = frozenset(task for task in earlier if task.section != "documents")
    with_chapters = results | frozenset(map(scan_of, compiled_sources(project)))
    for path in project.config.documents:
        scan, folder = earlier[scan_of(path)], posixpath.dirname(f"documents/{path}")
        after = results if suffix_of(path) in FILLED_DOCUMENTS else with_chapters
        yield Step(rendering_of(path), scan.at, scan.target, folder, frozenset({scan.task}), after, scan.sources)


def _request(view: View, task: AnyTask) -> Request[Spec, Files]:
    config, shown, figures = view.project.config, dict[str, Shown](), dict[str, str]()
    template = view.project.template(task.name)
    numbers, mistakes, waiting, filled = Numbers.of(view), [], False, []
    for use in view.record(scan_of(task.name)).uses:
        try:
            found = shown_by(use, numbers, figures)
        except NotReady:
            waiting = True
        except Problem as problem:
            if not (isinstance(problem, UnknownKey) and _is_the_documents_own(view, task.name, use)):
                mistakes.append(f"{template.path}{use.place}: {problem.message}")
        else:
            shown[use.text] = found
            filled += [use] if use.needs_copy else []
            mistakes += [] if use.well_formed else [how_to_write(template.path, use)]
            if isinstance(found, ShownNumber) and (
                wrong := misreading(use.hazard, use.key, found.text, config.decimal)
            ):
                mistakes.append(f"{template.path}{use.place}: {wrong}")
    mistakes += unlisted_chapters(view, task.name)
    if mistakes:
        raise Problem("\n".join(["the document cannot be filled in.", *dict.fromkeys(mistakes)]))
    if waiting:
        raise NotReady
    file = view.source(template.path)
    always = [path for path in config.documents if suffix_of(path) in FILLED_DOCUMENTS]
    beyond = [use.place for use in filled if use.looked_up] if all(use.looked_up for use in filled) else []
    chapters = copied_chapters(view, task.name, partial(_is_filled, numbers))
    copied, moving = task.name in always or bool(filled or template.values or chapters), [*always, *chapters]
    spec = Spec(file.sha256, task.name, shown, config.results, moving, copied, beyond, template.values, config.decimal)
    return Request(spec, lambda: Files(file, figures))


def _is_filled(numbers: Numbers, use: Use) -> bool:
    try:
        shown_by(use, numbers, {})
    except (NotReady, Problem) as trouble:
        return not (isinstance(trouble, UnknownKey) and (use.optional or use.looked_up))
    return True


def _is_the_documents_own(view: View, path: str, use: Use) -> bool:
    """Code samples have braces of their own, such as ${{ secrets.TOKEN }}, and a Quarto project has variables."""
    if (first := use.key.split(".")[0]) in SECTIONS and "." in use.key:
        return False
    return use.optional or (use.looked_up and suffix_of(path) == ".qmd" and first in _quarto_variables(view, path))


def _quarto_variables(view: View, path: str) -> list[str]:
    exported = f"/{view.project.config.results}/_variables.yml"
    for folder in PurePosixPath(path).parents:
        with suppress(Problem, YamlError):  # there is none here, or Quarto will say what is wrong with it
            own = view.source(str(folder / "_variables.yml"))
            variables = read_yaml(decode(own.read())).value
            is_exported = os.path.realpath(own.location).endswith(os.path.normpath(exported))  # a link to regmill's
            return list(variables) if isinstance(variables, dict) and not is_exported else []
    return []


def shown_by(use: Use, numbers: Numbers, figures: dict[str, str]) -> Shown:
    view = numbers.view
    if use.kind == "number":
        format = use.format or numbers.format_of(use.key)
        return ShownNumber(format_value(numbers.value(use.key), format, numbers.config.decimal))
    if use.kind == "equation":
        return ShownEquation(find_equation(view, use.key, use.format)[1])
    if use.kind == "table":
        return ShownTable(find_table(view, use.key, use.format)[1])
    figure = find_figure(view, use.key)
    file = view.record(figure).file
    figures[use.text] = f"{view.folder(figure)}/{file}"
    return ShownFigure(view.files(figure)[file], f"{view.steps[figure].folder}/{file}", use.key.replace(" ", ": ", 1))


def _run(spec: Spec, files: Files) -> Product[Nothing]:
    if not spec.copied:
        return Product(Nothing())
    fills = {text: _fill(shown, files.figures.get(text, "")) for text, shown in spec.shown.items()}
    content = with_values(files.document.read(), syntax_of(spec.path), spec.values)
    filled = fill_document(content, fills, Move(spec.path, spec.results, spec.documents), spec.decimal)
    warnings = [
        Remark(
            f"{spec.path}{place}: Quarto fills no variable inside maths, or past a name that is all digits. "
            f"Render the filled copy, {spec.results}/documents/{spec.path}."
        )
        for place in spec.beyond_quarto[:1]
    ]
    return Product(Nothing(), {posixpath.basename(spec.path): filled}, warnings=warnings)


def _fill(shown: Shown, stored: str) -> Fill:
    if isinstance(shown, ShownFigure):
        return Picture(shown.file, shown.alt, stored)
    if isinstance(shown, ShownEquation):
        return shown.equation
    return shown.table if isinstance(shown, ShownTable) else shown.text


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
