"""The numbers, tables and figures that a document uses, and where."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.config.references import FILLED_DOCUMENTS
from regmill.config.text import decode
from regmill.files import UserFile
from regmill.present.documents.markup import SYNTAXES, scan_markup
from regmill.present.documents.sources import included_results, scan_source
from regmill.present.formats.office_zip import unzip
from regmill.problems import Problem
from regmill.records.documents import Scanned, Use
from regmill.stages.protocol import OFFICE, AnyTask, Product, Request, Stage, Step, Steps, Task, View


class Spec(Struct, frozen=True):
    file: str
    suffix: str


def scan_of(path: str) -> Task[Spec, Scanned]:
    return STAGE.task("documents", path)


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _steps(project: Project, _: Steps) -> Iterator[Step]:
    for index, path in enumerate(project.config.documents):
        # A document that is not filled in makes no file, so it goes with the numbers that it reads.
        target = f"documents/{path}" if suffix_of(path) in FILLED_DOCUMENTS else "numbers.tex"
        yield Step(scan_of(path), ("documents", index), target, sources=(path,))


def _request(view: View, task: AnyTask) -> Request[Spec, UserFile]:
    file = view.source(task.name)
    return Request(Spec(file.sha256, suffix_of(task.name)), lambda: file)


def _run(spec: Spec, file: UserFile) -> Product[Scanned]:
    included: list[tuple[str, str, str]] = []
    if spec.suffix in (".docx", ".pptx"):
        from regmill.present.documents.office import scan_office

        found = scan_office(unzip(file.read()))
    else:
        text = decode(file.read())
        included = [(section, name, place) for section, name, place in included_results(text)]
        if spec.suffix not in SYNTAXES:
            return Product(Scanned([Use(**use) for use in scan_source(text, spec.suffix)], included))
        found = scan_markup(text, SYNTAXES[spec.suffix])
    if cramped := [f"{file.path}{at}: write {{{{ {one.content} }}}}" for one, at in found if not one.well_spaced]:
        raise Problem("\n".join(["a placeholder needs a space inside each pair of braces.", *cramped]))
    return Product(Scanned([Use(**one.use(place)) for one, place in found], included))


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
