"""What readers of the documents would see changed, and which numbers moved beside that."""

from functools import cached_property
from typing import Any

from regmill.files import checksum, to_json
from regmill.present.differences import difference, only_last_digits
from regmill.present.keys import look_up
from regmill.present.number_text import format_value
from regmill.problems import Problem
from regmill.records.lock import Cause, Change, Content, Difference, Grid, Lock, Printed
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import View
from regmill.stages.since_accept.causes import Causes
from regmill.stages.since_accept.lock_file import FirstLock
from regmill.stages.since_accept.moves import Move, moves
from regmill.stages.since_accept.origins import Origins
from regmill.stages.since_accept.renames import former_names
from regmill.stages.since_accept.showings import Showing, Showings
from regmill.stages.tables import Tables


class SinceAccept:
    def __init__(self, view: View, lock: Lock) -> None:
        self.view, self.lock, self.numbers, self.origins = view, lock, Numbers.of(view), Origins(view)
        self.causes = Causes(self.origins, lock)
        showings = Showings(view, lock.shown)
        self.shown = {path: showings.of(path) for path in view.project.config.documents}
        self._moves: dict[str, list[Move]] = {}
        self._causes: dict[tuple[str, bool], list[Cause]] = {}

    @cached_property
    def changes(self) -> list[Change]:
        found = []
        for showings in self.shown.values():
            former = former_names(showings, self.lock, list(self.shown), self._is_new)
            for one in showings:
                if differs := self._difference(one, former.get(one.name)):
                    causes = self.causes_of(one.entry, looks_too=True)
                    renamed = [Cause("what stands for", former[one.name])] if one.name in former else []
                    causes = [*renamed, *causes] or [self.causes.otherwise]
                    found.append(Change(one.document, one.place, one.title, one.name, differs, causes, one.entry))
        return found

    def causes_of(self, entry: str, looks_too: bool = False) -> list[Cause]:
        if (entry, looks_too) not in self._causes:
            self._causes[entry, looks_too] = self.causes.of(entry, looks_too)
        return self._causes[entry, looks_too]

    def moves_of(self, entry: str) -> list[Move]:
        """An entry that was added, removed or not built has none."""
        if entry not in self._moves:
            section, _, name = entry.partition(".")
            before, now = self.lock.numbers.get(section, {}), self.numbers.tree.get(section, {})
            known = name in before and name in now and (section, name) not in self.numbers.unfinished
            self._moves[entry] = list(moves({name: before[name]}, {name: now[name]}, f"{section}.")) if known else []
        return self._moves[entry]

    def _difference(self, now: Showing, former: str | None) -> Difference | None:
        if now.content is None:
            return None
        before = self.lock.shown.get(former or now.name) or self._printed_before(now)
        if before is None:
            return self._by_digest(now)
        found = difference(before, now.content)
        return None if found is None or (only_last_digits(before, now.content) and self._is_still(now.entry)) else found

    def _is_still(self, entry: str) -> bool:
        """Nothing behind it changed or moved, so that a digit can differ only where a value lies on a half."""
        behind = self.origins.behind(entry)
        known = all(one in self.lock.made_from for one in behind)
        return known and not self.causes_of(entry, looks_too=True) and not any(map(self.moves_of, behind))

    def _printed_before(self, now: Showing) -> Content | None:
        """What a placeholder that the lock file does not list would have printed."""
        try:
            before = self._recorded(now.key)
            return Printed(format_value(before, now.format, self.numbers.config.decimal))
        except (Problem, TypeError):
            return None

    def _by_digest(self, now: Showing) -> Difference | None:
        """Format 1 has one digest for the numbers in all the tables of an entry."""
        if not (isinstance(self.lock, FirstLock) and isinstance(now.content, Grid) and now.entry in self.lock.tables):
            return None
        tasks = [task for task in self.origins.tasks[now.entry] if self.view.stage(task).record is Tables]
        tables = [table for task in tasks for table in self.view.record(task).tables.values()]
        printed = sorted(cell.plain for table in tables for row in table.rows for cell in row if cell.is_number)
        same = checksum(to_json(printed)) == self.lock.tables[now.entry]
        return None if same else Difference(["it prints other numbers"])

    def _recorded(self, key: str) -> Any:
        return look_up(self.lock.numbers, key)

    def _is_new(self, key_or_entry: str) -> bool:
        try:
            self._recorded(key_or_entry)
        except Problem:
            return key_or_entry not in self.lock.made_from
        return False
