"""Which numbers are a row's name or one of its cells. They stay out of the lock file, and CI does not print them."""

from collections.abc import Sequence
from typing import Any

from regmill.config.expression import parse_expression
from regmill.config.names import slug
from regmill.files import Json
from regmill.present.keys import resolve
from regmill.problems import Problem
from regmill.stages.fit import fit_of
from regmill.stages.numbers import Numbers

# Any other text counts as a name, so that a key which a later release adds is safe until it is listed here.
_OWN_WORDS = {"alarms", "selected", "term", "outside", "best", "best_aic", "best_aicc", "best_bic"}
_ORDER_STATISTICS = {"min", "p25", "median", "p75", "max"}
_MOST_LEVELS = 20  # a factor with more is taken to name people, firms or places


class PrivateKeys:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers, self.view, self.config = numbers, numbers.view, numbers.config
        self._naming: dict[str, set[str]] = {}

    def holds(self, key: str) -> bool:
        """Whether the key is private. One that names nothing any more is."""
        name = key.removeprefix("numbers.")
        if number := self.config.numbers.get(name):
            keys = parse_expression(number.value).names() if number.value else [str(number.key)]
            return name not in self.numbers.tree["numbers"] or any(map(self.holds, keys))
        try:
            *path, last = resolve(self.numbers.tree, key)
        except Problem:
            return True
        group = self.numbers.tree
        for depth, part in enumerate(path):
            if self._is_private(path[:depth], part, group):
                return True
            group = group[part]
        return self._is_private(path, last, group)

    def public_tree(self) -> Json:
        tree = self.numbers.tree
        short_names = {name: value for name, value in tree["numbers"].items() if not self.holds(f"numbers.{name}")}
        entries = {section: self._public(group, [section]) for section, group in tree.items() if section != "numbers"}
        return entries | {"numbers": short_names}

    def _public(self, group: Json, path: list[str]) -> Json:
        return {
            name: self._public(value, [*path, name]) if isinstance(value, dict) else value
            for name, value in group.items()
            if not self._is_private(path, name, group)
        }

    def _is_private(self, path: Sequence[str], name: str, group: Json) -> bool:
        if len(path) < 2:
            return False
        section, value = path[0], group[name]
        if isinstance(value, str | list) and name not in _OWN_WORDS and path[-1] != "verdicts":
            return True
        if section in ("datasets", "summaries"):
            is_cell = name in _ORDER_STATISTICS or (name == "mean" and group.get("n") == 1)
            return self._are_names(path, name, value) if isinstance(value, dict) else is_cell
        if section == "models" and isinstance(value, dict) and (name == "rows" or path[-1] == "influence"):
            return True
        model = path[1] if section == "models" else path[3] if section == "comparisons" and len(path) > 3 else None
        naming = self._naming_terms(model) if model else ()
        return bool(naming) and (name in naming or (isinstance(value, str) and value in naming))

    def _are_names(self, path: Sequence[str], name: str, levels: Any) -> bool:
        """Of the groups of a summary, or the levels of one of its columns."""
        if path[0] != "summaries":
            return False
        if path[-1] in ("groups", "levels"):  # a level that one row has is that row's cell
            return all(one.get("n") in (0, 1) for one in levels.get("columns", {"": levels}).values())
        if name not in ("groups", "levels"):
            return False
        summary = getattr(self.config, path[0])[path[1]]
        column = summary.by if name == "groups" else path[-1]
        return len(levels) > _MOST_LEVELS or _folded(str(column)) in self._naming_columns(summary.dataset)

    def _naming_terms(self, name: str) -> set[str]:
        """The keys of the coefficients, and of the levels, of a factor that names rows or groups."""
        if name not in self._naming:
            model, fit = self.view.project.model(name), fit_of(name)
            columns = self._naming_columns(model.dataset) | ({_folded(model.groups)} if model.groups else set())
            coefficients = self.view.record(fit).coefficients if self.view.is_done(fit) else []
            parts = [(one.key, part) for one in coefficients for part in one.parts if part.level is not None]
            levels: dict[str, set[str | None]] = {}
            for _, part in parts:
                levels.setdefault(part.factor, {part.reference}).add(part.level)
            self._naming[name] = {
                text
                for key, part in parts
                if len(levels[part.factor]) > _MOST_LEVELS or not columns.isdisjoint(map(_folded, part.columns))
                for level in (str(part.level), str(part.reference))
                for text in (key, level, slug(level))
            }
        return self._naming[name]

    def _naming_columns(self, name: str | None) -> set[str]:
        dataset = self.config.datasets[str(name)]
        return set(map(_folded, [*dataset.id, *([dataset.panel.unit] if dataset.panel else [])]))


def _folded(column: str) -> str:
    return slug(column).casefold()
