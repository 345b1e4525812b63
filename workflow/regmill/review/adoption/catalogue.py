"""Every number of a project, taken apart into what a slide can say of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from regmill.config.formula import parse_formula
from regmill.config.names import slug
from regmill.files import Json
from regmill.problems import Problem
from regmill.review.adoption import vocabulary
from regmill.review.adoption.words import Lexicon, words_of
from regmill.stages.columns import labels
from regmill.stages.ingest import ingest_of
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import NotReady

# What follows one of these parts of a key is a name of the user's: a term, a column, a level, a row or a point.
_BEFORE_A_NAME = {
    "terms", "columns", "vif", "anova", "marginal_effects", "simple_slopes", "at", "rows", "predictions", "hypotheses",
    "first_stage", "variance", "random", "groups", "levels", "difference", "correlations", "drift", "within_share",
    "absorbed", "unit_root", "se_if_clustered",
}  # fmt: skip
_UNSPOKEN = {
    "terms",
    "columns",
    "tests",
    "at",
    "influence",
    "levels",
    "sums_of_squares",
    "predictions",
    "rows",
    "groups",
}
_COMMON_WORDS = {"with", "from", "rate", "mean", "model", "without", "only", "both", "number", "total", "year", "full"}


class Key(NamedTuple):
    value: float
    name: str
    owner: str  # the model that it is about, or else its entry
    measure: str
    analysis: tuple[str, ...]  # empty for the fit itself
    subjects: tuple[tuple[str, tuple[str, ...]], ...]  # each name in it, with the names that could stand there


class Piece(NamedTuple):
    """One factor of a term."""

    column: str
    level: str
    squared: bool


class Catalogue:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers, self.lexicon = numbers, Lexicon()
        self.pieces: dict[str, list[Piece]] = {}  # of each name
        self._columns = self._add_columns()
        self.keys = sorted(self._keys())
        self._values = [key.value for key in self.keys]
        self.by_measure: dict[tuple[str, str], list[Key]] = {}
        self.analyses: dict[str, set[tuple[str, ...]]] = {}  # that have each measure
        for key in self.keys:
            self.by_measure.setdefault((key.owner, key.measure), []).append(key)
            self.analyses.setdefault(key.measure, set()).add(key.analysis)
        self.owners = sorted({key.owner for key in self.keys})
        project = numbers.view.project
        self.outcomes = {
            f"models.{name}": slug(parse_formula(project.model(name).formula).columns[0]).casefold()
            for name in project.model_names
        }
        self._add_words()

    def between(self, low: float, high: float) -> list[Key]:
        return self.keys[bisect_left(self._values, low) : bisect_right(self._values, high)]

    def _keys(self) -> Iterator[Key]:
        tree, config = self.numbers.tree, self.numbers.config
        for section, entries in tree.items():
            for name, entry in entries.items():
                path = f"{section}.{name}"
                if section == "numbers":  # one that only renames a key is found as that key
                    if config.numbers[name].value and _is_number(entry):
                        yield Key(entry, path, "numbers", name, (), ())
                    continue
                is_lineup = section in ("comparisons", "evaluations")
                analysis = (section,) if is_lineup else ()
                own = {part: value for part, value in entry.items() if not (is_lineup and part == "models")}
                yield from self._walk(own, Key(0, path, path, "", analysis, ()))
                for model, numbers in entry.get("models", {}).items() if is_lineup else ():
                    alone = tree["models"].get(model, {}) if section == "comparisons" else {}
                    new = {part: value for part, value in numbers.items() if value != alone.get(part)}
                    yield from self._walk(new, Key(0, f"{path}.models.{model}", f"models.{model}", "", analysis, ()))

    def _walk(self, group: Json, above: Key, named: bool = False) -> Iterator[Key]:
        siblings = tuple(group) if named else ()
        for part, value in group.items():
            _, name, owner, measure, analysis, subjects = above
            if named:
                subjects = (*subjects, (part, siblings))
                if part not in self.pieces:
                    self._add_name(part)
            if isinstance(value, dict):
                if not named:
                    measure, analysis = part, analysis if part in _UNSPOKEN else (*analysis, part)
                names_follow = measure == "correlations" or (not named and part in _BEFORE_A_NAME)
                yield from self._walk(value, Key(0, f"{name}.{part}", owner, measure, analysis, subjects), names_follow)
            elif _is_number(value) and not re.search(r"[.|{}]", part):
                yield Key(value, f"{name}.{part}", owner, measure if named else part, analysis, subjects)

    def _add_columns(self) -> list[str]:
        found = set()
        for dataset in self.numbers.tree["datasets"]:
            with suppress(NotReady, Problem):
                names = list(self.numbers.view.record(ingest_of(dataset)).columns)
                known = labels(self.numbers.view, dataset, names)
                for name in names:
                    found.add(column := slug(name).casefold())
                    for text in filter(None, (name, known[name].label if name in known else None)):
                        self._add_subject(text, column)
        return sorted(found, key=len, reverse=True)

    def _add_subject(self, text: str, meaning: str) -> None:
        self.lexicon.add("subject", text.replace(",", " "), meaning)
        for word in words_of(text):
            if len(word) > 3 and word not in _COMMON_WORDS:
                self.lexicon.add("subject", word, meaning, 0.7)

    def _add_name(self, name: str) -> None:
        """log_income, age_2 and type_prof are about a column, and the last about one of its levels."""
        self.pieces[name] = []
        for factor in slug(name).casefold().split("_by_"):
            column = next((one for one in self._columns if f"_{one}_" in f"_{factor}_"), "")
            rest = f"_{factor}_".replace(f"_{column}_", "_", 1).strip("_")
            level = "" if column and rest in ("", "2", "log", "sqrt", "true", "yes", "1") else rest
            self.pieces[name].append(Piece(column, level, bool(column) and rest == "2"))
            if level and (not level.isdigit() or len(level) > 3):
                self._add_subject(level, level)

    def _add_words(self) -> None:
        add = self.lexicon.add
        for name in self.analyses:
            measure = vocabulary.MEASURES.get(name, vocabulary.RARE._replace(names=name))
            add("measure", measure.names, name)
            add("measure", measure.hints, name, 0.3)
        for name in {part for analyses in self.analyses.values() for analysis in analyses for part in analysis}:
            add("analysis", vocabulary.ANALYSES.get(name, name), name)
        add("subject", vocabulary.INTERCEPT, "intercept")
        for manner in ("INTERVAL", "NEW_ROW", "SQUARE", "INTERACTION", "NUMBERED", "SUPPOSED", "ROUGHLY", "UNITS"):
            add("manner", getattr(vocabulary, manner), manner)
        config = self.numbers.config
        for owner in self.owners:
            name = owner.partition(".")[2]
            model = self.numbers.view.project.model(name) if owner in self.outcomes else None
            headings = [
                heading
                for table in config.tables.values()
                for member, heading in zip(table.models, table.names or [], strict=False)
                if model and member == name
            ]
            for text in filter(None, (name, model.label if model else None, *headings)):
                words = words_of(text)
                if len("".join(words)) > 1 and not "".join(words).isdigit():
                    is_ordinary = len(words) == 1 and (words[0] in _COMMON_WORDS or text.casefold() in self._columns)
                    add("owner", text.replace(",", " "), owner, 0.3 if is_ordinary else 1)
            for row, condition in model.rows.items() if model else ():
                for text in re.findall(r"'([^']+)'", condition):
                    self._add_subject(text, slug(row).casefold())


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
