"""The findings about documents: one for each slide that looks different, or that includes a file which is gone."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from regmill.present.formats import plain
from regmill.problems import Problem
from regmill.records.lock import Change
from regmill.review.finding import Finding
from regmill.stages.protocol import View
from regmill.stages.since_accept.changes import SinceAccept
from regmill.stages.since_accept.lock_file import accepted
from regmill.stages.since_accept.showings import Showings

_MOST_ROWS = 24


def check_slides(since: SinceAccept) -> Iterator[Finding]:
    changed = {change.document for change in since.changes}
    yield from (Finding("documents", path) for path in since.shown if path not in changed)
    for (document, title), group in groupby(since.changes, lambda change: (change.document, change.title)):
        changes = list(group)
        slide = f"{document}: {title}" if title else document
        lines = [slide, *(line for change in changes for line in _lines(change))]
        yield Finding("documents", slide, "\n".join(map(plain.escape, lines)))


def check_includes(view: View, results: Path) -> Iterator[Finding]:
    showings, folder = Showings(view), view.project.config.results
    with suppress(Problem):  # a damaged lock file is reported by itself
        showings.accepted = lock.shown if (lock := accepted(view)) else ()
    for path in view.project.config.documents:
        for one in showings.of(path):
            file = results / one.name
            # A file of the user's own may lie among the results.
            if one.content is None and not file.exists() and not any(file.parent.glob(f"{file.name}.*")):
                yield Finding("documents", f"{path}{one.place}", one.as_missing(folder))


def _lines(change: Change) -> Iterator[str]:
    remarks, rows = change.difference.remarks, change.difference.rows
    start = f"  {change.document}{change.place}  {change.name}"
    if len(remarks) == 1 and not rows:
        yield f"{start}  {remarks[0]}"
        return
    yield start
    shown = rows[: _MOST_ROWS + 1]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    yield from ("      " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in shown)
    if len(rows) > len(shown):
        yield f"      and {len(rows) - len(shown):,} more, which the report lists"
    yield from (f"      {remark}" for remark in remarks)
