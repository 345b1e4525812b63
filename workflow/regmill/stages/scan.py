"""The numbers, tables and figures that a document uses, and where."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.config.references import FILLED_DOCUMENTS
from regmill.config.text import decode
from regmill.files import UserFile
from regmill.present.documents.document import find_uses, syntax_of
from regmill.present.documents.links import chapters_in
from regmill.present.documents.templates import with_values
from regmill.present.reading.outline import outline_of
from regmill.problems import Problem
from regmill.records.documents import Scanned, Use
from regmill.stages.protocol import OFFICE, AnyTask, Product, Request, Stage, Step, Steps, Task, View


class Spec(Struct, frozen=True):
    file: str
    suffix: str
    values: dict[str, str]  # of a template's variables


def scan_of(path: str) -> Task[Spec, Scanned]:
    return STAGE.task("documents", path)


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def compiled_sources(project: Project) -> list[str]:
    """The documents that may be compiled as they are, and so do not always get a filled copy."""
    return [path for path in project.config.documents if suffix_of(path) not in FILLED_DOCUMENTS]


def _steps(project: Project, _: Steps) -> Iterator[Step]:
    for index, path in enumerate(project.config.documents):
        # A source without placeholders gets no filled copy, so it goes with the numbers that it reads.
        target = f"documents/{path}" if suffix_of(path) in FILLED_DOCUMENTS else "numbers.tex"
        yield Step(scan_of(path), ("documents", index), target, sources=(project.template(path).path,))


def _request(view: View, task: AnyTask) -> Request[Spec, UserFile]:
    path, values = view.project.template(task.name)
    file = view.source(path)
    return Request(Spec(file.sha256, suffix_of(path), values), lambda: file)


def how_to_write(path: str, use: Use) -> str:
    return f"{path}{use.place}: write {{{{ {use.text} }}}}"


def _run(spec: Spec, file: UserFile) -> Product[Scanned]:
    content = with_values(file.read(), syntax := syntax_of(file.path), spec.values)
    uses = find_uses(content, syntax)
    if slips := [how_to_write(file.path, use) for use in uses if not (use.well_formed or use.optional)]:
        raise Problem("\n".join(["a placeholder needs two braces on each side, with a space inside them.", *slips]))
    chapters = [] if syntax == "office" else chapters_in(decode(content), syntax)
    return Product(Scanned(uses, outline_of(content, file.path), chapters))


STAGE = Stage(
    name="scan",
    reported_as="render",
    spec=Spec,
    record=Scanned,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=(*OFFICE, "charset_normalizer"),
)
