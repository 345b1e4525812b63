"""Every number, formatted once, for decks that are not filled in by regmill."""

from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.files import Json, to_json
from regmill.present.keys import flatten
from regmill.present.number_files import latex_file, quarto_variables, typst_file
from regmill.present.number_text import format_value
from regmill.problems import Problem
from regmill.records.documents import Nothing
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import AnyTask, NotReady, Product, Request, Stage, Step, Steps, View
from regmill.stages.render import rendering_of
from regmill.stages.scan import compiled_sources, scan_of

# Past this many models, the exported files hold only short names and the keys that listed documents use:
# TeX cannot hold the rest.
MODELS_EXPORTED_WHOLE = 100


class Spec(Struct, frozen=True):
    results: list[tuple[str, str]]
    shown: dict[str, str]
    decimal: str


def _steps(project: Project, earlier: Steps) -> Iterator[Step]:
    unread = (task for task, step in earlier.items() if task.section == "documents" or "/figures/" in f"/{step.target}")
    results = frozenset(earlier).difference(unread)
    documents = {task for path in compiled_sources(project) for task in (scan_of(path), rendering_of(path))}
    yield Step(STAGE.task("", "numbers"), ("numbers",), "numbers.tex", "", after=results | documents)


def _request(view: View, _: AnyTask) -> Request[Spec, Json]:
    numbers = Numbers.of(view)
    if numbers.problems:
        first, *others = numbers.problems.values()
        lines = [f"{view.project.place(('numbers', *other.at))}: {other.message}" for other in others]
        raise Problem("\n".join([first.message, *lines]), *first.at)
    whole = len(view.project.model_names) <= MODELS_EXPORTED_WHOLE
    results = [(source.name, view.key(source)) for source in numbers.sources] if whole else []
    spec = Spec(results, dict(_named_numbers(view, numbers)), numbers.config.decimal)
    return Request(spec, lambda: numbers.tree if whole else {})


def _named_numbers(view: View, numbers: Numbers) -> Iterator[tuple[str, str]]:
    config, scans = numbers.config, map(scan_of, compiled_sources(view.project))
    used = [use.key for scan in scans if view.is_done(scan) for use in view.record(scan).uses if use.looked_up]
    for key in [*config.numbers, *used]:
        try:
            yield key, format_value(numbers.value(key), numbers.format_of(key), config.decimal)
        except NotReady:
            continue
        except Problem as problem:
            if key in config.numbers:  # a document's own mistakes are reported with the document
                raise Problem(problem.message, key) from None


def _run(spec: Spec, tree: Json) -> Product[Nothing]:
    defined = ((key, value) for key, value in flatten(tree) if value is not None and not key.startswith("numbers."))
    texts = spec.shown | {key: format_value(value, None, spec.decimal) for key, value in defined}
    variables = quarto_variables(texts)
    files = {
        "numbers.tex": latex_file(texts).encode(),
        "numbers.typ": typst_file(texts).encode(),
        # JSON is YAML, and leaves no doubt about quoting.
        "_variables.yml": to_json(variables, pretty=True),
        # Quarto reads _variables.yml only beside _quarto.yml, but takes this form from anywhere as a metadata file.
        "quarto.yml": to_json({"_quarto-vars": variables}, pretty=True),
    }
    return Product(Nothing(), files)


STAGE = Stage(name="export", reported_as="render", spec=Spec, record=Nothing, steps=_steps, request=_request, run=_run)
