"""Documents that include one another. A deck needs a filled copy as soon as one of its chapters has one."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress

from regmill.config.references import FILLED_DOCUMENTS
from regmill.present.documents.document import SYNTAXES, find_uses
from regmill.problems import Problem
from regmill.records.documents import Use
from regmill.stages.protocol import View
from regmill.stages.scan import scan_of, suffix_of


def copied_chapters(view: View, document: str, is_filled: Callable[[Use], bool]) -> list[str]:
    def has_copy(path: str, above: frozenset[str]) -> bool:
        if suffix_of(path) in FILLED_DOCUMENTS or view.project.template(path).values:
            return True
        if not view.is_done(scan_of(path)):  # so that the deck cannot be rendered with the chapter's source
            return True
        if any(use.needs_copy and is_filled(use) for use in view.record(scan_of(path)).uses):
            return True
        return any(has_copy(one, above | {path}) for one in _listed(view, path) if one not in above)

    return [path for path in _listed(view, document) if has_copy(path, frozenset({document}))]


def _candidates(document: str, written: str) -> list[str]:
    """From the document's folder, or from the project's."""
    written += ".tex" if suffix_of(document) == ".tex" and not written.endswith(".tex") else ""
    paths = (posixpath.join(posixpath.dirname(document), written), written)
    return list(dict.fromkeys(posixpath.normpath(path).lstrip("/") for path in paths))


def _listed(view: View, document: str) -> list[str]:
    """LaTeX starts from the folder of the main file, which may be any above this one."""
    endings = tuple(
        f"/{path}" for written, _ in view.record(scan_of(document)).chapters for path in _candidates(document, written)
    )
    others = (path for path in view.project.config.documents if path != document) if endings else ()
    return [path for path in others if f"/{path}".endswith(endings)]


def unlisted_chapters(view: View, document: str) -> Iterator[str]:
    """A message for each that has placeholders, which nothing would fill."""
    config = view.project.config
    for written, place in view.record(scan_of(document)).chapters:
        for path in _candidates(document, written):
            is_source = not path.startswith(("../", f"{config.results}/")) and f"/{config.results}/" not in path
            if is_source and path not in config.documents and (syntax := SYNTAXES.get(suffix_of(path))):
                with suppress(Problem):  # it is elsewhere, or the compiler will say what is wrong with it
                    uses = find_uses(view.source(path).read(), syntax)
                    if any(use.well_formed and not (use.optional or use.looked_up) for use in uses):
                        yield f"{document}{place}: {path} has placeholders. List it under documents: too."
