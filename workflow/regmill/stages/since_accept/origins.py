"""What each entry is made from, in the config's own terms, so that a later release can still compare it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from regmill.config.expression import parse_expression
from regmill.config.formula import parse_formula
from regmill.files import Json, checksum
from regmill.problems import Problem
from regmill.records.codec import as_plain, encode
from regmill.records.datasets import Ingested
from regmill.records.lock import Origin
from regmill.stages.fit import is_refit
from regmill.stages.protocol import AnyTask, View

FILE = "file"  # the setting that stands for the content of an entry's files
PROJECT = "project"  # the entry with the top-level settings
_WHEREABOUTS = {"path", "url", "sha256", "results", "defaults"}


def digest_of(setting: str, value: Any) -> str:
    """Formulas and expressions count as they are parsed, and not as they are spaced."""
    with suppress(Problem):
        if isinstance(value, str) and setting in ("formula", "filter", "definition"):
            value = parse_formula(value).text if setting == "formula" else str(parse_expression(value))
    if setting == "derive" and isinstance(value, dict):
        value = list(value.items())
    return checksum(encode(value, sort_keys=True))[:10]


def entry_of(task: AnyTask) -> str:
    return f"{'models' if is_refit(task) else task.section}.{task.name}"


class Origins:
    def __init__(self, view: View) -> None:
        self.view, self.config = view, view.project.config
        self._known: dict[str, Origin] = {}

    @cached_property
    def tasks(self) -> dict[str, list[AnyTask]]:
        found: dict[str, list[AnyTask]] = {PROJECT: []} | {f"numbers.{name}": [] for name in self.config.numbers}
        for task in self.view.steps:
            if task.section not in ("documents", "") and not is_refit(task):
                found.setdefault(entry_of(task), []).append(task)
        return found

    def of(self, entry: str) -> Origin:
        if entry not in self._known:
            settings = {key: digest_of(key, value) for key, value in self._settings(entry).items()}
            self._known[entry] = Origin(settings, dict(sorted(self._columns(entry))))
        return self._known[entry]

    def behind(self, entry: str) -> list[str]:
        """The entry, and all that it is computed from."""
        found = {entry: None}
        waiting = [entry]
        while waiting:
            for other in self._read_by(waiting.pop()):
                if other not in found and other in self.tasks:
                    found[other] = None
                    waiting.append(other)
        return list(found)

    def _read_by(self, entry: str) -> list[str]:
        section, _, name = entry.partition(".")
        if section == "numbers" and (number := self.config.numbers.get(name)):
            keys = parse_expression(number.value).names() if number.value else [str(number.key)]
            return [".".join(key.replace("`", "").split(".")[:2]) if "." in key else f"numbers.{key}" for key in keys]
        return sorted({entry_of(other) for task in self.tasks.get(entry, []) for other in self.view.steps[task].needs})

    def _settings(self, entry: str) -> Json:
        section, _, name = entry.partition(".")
        if entry == PROJECT:
            whole = [key for key, value in self.config if key == "words" or not isinstance(value, dict | list)]
            return self.config.model_dump(include=set(whole) - _WHEREABOUTS, exclude_defaults=True, warnings=False)
        given: Any = (
            self.view.project.model(name) if section == "models" else getattr(self.config, section, {}).get(name)
        )
        dumped = hasattr(given, "model_dump")
        settings: Json = given.model_dump(exclude_defaults=True, by_alias=True, warnings=False) if dumped else {}
        if section == "numbers":
            settings["definition"] = settings.pop("key", None) or settings.pop("value")
        if section == "datasets":
            settings |= {f"columns.{column}": rules for column, rules in settings.pop("columns", {}).items()}
        with suppress(Problem):  # the build has named a file that cannot be read
            paths = dict.fromkeys(path for task in self.tasks[entry] for path in self.view.steps[task].sources)
            if files := "".join(self.view.source(path).sha256 for path in paths) or settings.get("sha256"):
                settings[FILE] = files
        return {key: value for key, value in settings.items() if key not in _WHEREABOUTS}

    def _columns(self, entry: str) -> Iterator[tuple[str, str]]:
        for task in filter(self.view.is_done, self.tasks[entry]):
            if self.view.stage(task).record is Ingested:
                yield from ((name, column.digest[:10]) for name, column in self.view.record(task).columns.items())
            elif task.section != "datasets":
                yield from _columns_in(as_plain(self.view.spec(task)))


def _columns_in(spec: Any) -> Iterator[tuple[str, str]]:
    for key, value in spec.items():
        if isinstance(value, dict) and key.endswith("columns"):
            yield from ((name, digest[:10]) for name, digest in value.items() if isinstance(digest, str))
        elif isinstance(value, dict):
            yield from _columns_in(value)
