"""What the listed documents show, through a placeholder or by including a result's file."""

import posixpath
import re
from collections.abc import Container, Iterator
from functools import cached_property
from typing import NamedTuple

from regmill.present.keys import resolve
from regmill.present.tables.neutral import Table
from regmill.problems import Problem
from regmill.records.documents import Figure, Use
from regmill.records.lock import Content, Copied, Drawn, Grid, Printed
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import AnyTask, NotReady, View
from regmill.stages.render import ShownEquation, ShownNumber, ShownTable, shown_by
from regmill.stages.scan import scan_of
from regmill.stages.showable import find_equation, find_figure, find_table
from regmill.stages.since_accept.origins import entry_of
from regmill.stages.tables import Tables

_UNROUNDED = (".csv", ".json", ".parquet", ".xlsx", ".dta")


class Showing(NamedTuple):
    document: str
    place: str
    title: str
    name: str  # the placeholder, or the included file's path under the results
    entry: str
    content: Content | None  # None for a file that no result has
    key: str = ""  # of a number, as the tree spells it
    format: str | None = None

    def as_missing(self, results: str) -> str:
        place = self.document + self.place
        return f"{place}: it includes {results}/{self.name}, which the config does not make. Correct one of them."


class Showings:
    def __init__(self, view: View, accepted: Container[str] = ()) -> None:
        """`accepted` has the names of what was shown before, which tell that a path is one of the results."""
        self.view, self.numbers, self.accepted = view, Numbers.of(view), accepted

    def of(self, document: str) -> list[Showing]:
        """In the document's order, and without what failed to build, which the build has reported."""
        if not self.view.is_done(scan := scan_of(document)):
            return []
        scanned = self.view.record(scan)
        outline, found = scanned.outline, []
        for use in scanned.uses:
            try:
                found.append(self._filled(use, Showing(document, use.place, outline.title_at(use.place), "", "", None)))
            except (NotReady, Problem):
                continue
        for path, place in outline.includes:
            found += self._included(path, Showing(document, place, outline.title_at(place), "", "", None))
        if outline.includes:
            found.sort(key=lambda one: int(one.place[1:]))
        return list({(one.place, one.name): one for one in found}.values())

    def _filled(self, use: Use, where: Showing) -> Showing:
        shown, where = shown_by(use, self.numbers, {}), where._replace(name=f"{{{{ {use.text} }}}}")
        if isinstance(shown, ShownNumber):
            short = use.key in self.numbers.config.numbers
            path = resolve(self.numbers.tree, f"numbers.{use.key}" if short else use.key)
            key, format = ".".join(path), use.format or self.numbers.format_of(use.key)
            return where._replace(entry=".".join(path[:2]), content=Printed(shown.text), key=key, format=format)
        if isinstance(shown, ShownEquation):
            task = find_equation(self.view, use.key)[0]
            return where._replace(entry=entry_of(task), content=Printed(shown.equation.as_text()))
        if isinstance(shown, ShownTable):
            return where._replace(entry=entry_of(find_table(self.view, use.key)[0]), content=_grid(shown.table))
        task = find_figure(self.view, use.key)
        return where._replace(entry=entry_of(task), content=self._picture(task))

    def _included(self, path: str, where: Showing) -> Iterator[Showing]:
        results = posixpath.basename(self.numbers.config.results)
        _, is_certain, inside = f"/{path}".partition(f"/{results}/")
        # A macro or a search path may stand for the folder of the results.
        tails = [inside] if is_certain else [path[found.end() :] for found in re.finditer("^|/", path)]
        for tail in tails:
            folder, file = posixpath.split(tail)
            tasks = self._by_folder.get(folder, [])
            for task in filter(self.view.is_done, tasks):
                # LaTeX supplies the extension.
                for name in (name for name in self.view.files(task) if file in (name, posixpath.splitext(name)[0])):
                    if content := self._content(task, name):
                        yield where._replace(name=tail, entry=entry_of(task), content=content)
                    return
            if ((is_certain and folder) or tail in self.accepted) and all(map(self.view.is_done, tasks)):
                yield where._replace(name=tail)
                return

    def _content(self, task: AnyTask, file: str) -> Content | None:
        """None for a file of unrounded numbers, whose bytes differ between machines."""
        record = self.view.record(task)
        stem, suffix = posixpath.splitext(file)
        if isinstance(record, Tables) and stem in record.tables:
            return _grid(record.tables[stem])
        if isinstance(record, Figure):
            return self._picture(task)
        return None if suffix in _UNROUNDED else Copied(self.view.files(task)[file])

    def _picture(self, task: AnyTask) -> Content:
        figure: Figure = self.view.record(task)
        return Drawn(figure.plotted) if figure.plotted else Copied(self.view.files(task)[figure.file])

    @cached_property
    def _by_folder(self) -> dict[str, list[AnyTask]]:
        found: dict[str, list[AnyTask]] = {}
        for task, step in self.view.steps.items():
            if step.folder and task.section not in ("documents", ""):
                found.setdefault(step.folder, []).append(task)
        return found


def _grid(table: Table) -> Grid:
    rows = [list(table.header), *([cell.plain for cell in row] for row in table.rows)]
    return Grid(rows, table.text_columns, table.title or "", list(table.notes))
