"""The tree of numbers that becomes numbers.json, made from whatever has been built."""

from typing import Any

from regmill.config.expression import parse_expression
from regmill.config.scalar import evaluate_scalar
from regmill.files import Json
from regmill.plan.tasks import WITH_EXCLUDED, NotReady, Task, View, fit_of, refit_of
from regmill.present.keys import SECTIONS, UnknownKey, look_up
from regmill.problems import Problem


class Numbers:
    def __init__(self, view: View) -> None:
        self.view, self.config = view, view.project.config
        self.tree: Json = {section: {} for section in SECTIONS}
        self.sources: list[Task] = []
        self.unfinished: set[tuple[str, str]] = set()
        for task in view.steps:
            if task.rule not in _PARTS:
                continue
            if view.is_done(task) and (task.rule != "ingest" or view.is_done(task._replace(rule="validate"))):
                entry = self.tree[task.section].setdefault(task.name, {})
                entry.update(_PARTS[task.rule](view, task))
                self.sources.append(task)
            else:
                self.unfinished.add((task.section, task.name))
        self.problems: dict[str, Problem] = {}
        self._in_progress: list[str] = []
        for name in self.config.numbers:
            try:
                self.value(name)
            except NotReady:
                continue

    @staticmethod
    def of(view: View) -> "Numbers":
        done = sum(view.is_done(task) for task in view.steps if task.rule in _PARTS or task.rule == "validate")
        numbers: Numbers = view.remember(("numbers", done), lambda: Numbers(view))
        return numbers

    def value(self, key: str) -> Any:
        """Raises NotReady for a key whose stage has failed, which is reported there and not again."""
        name = key.removeprefix("numbers.")
        if name in self.config.numbers:
            return self._short_name(name)
        try:
            return look_up(self.tree, key)
        except UnknownKey:
            if tuple(key.replace("`", "").split(".")[:2]) in self.unfinished:
                raise NotReady from None
            raise

    def format_of(self, key: str) -> str | None:
        number = self.config.numbers.get(key.removeprefix("numbers."))
        return number.format if number else None

    def _short_name(self, name: str) -> Any:
        known, number = self.tree["numbers"], self.config.numbers[name]
        if name in self._in_progress:
            raise Problem(f"{name} depends on itself, through {' and '.join(self._in_progress)}. Break the circle.")
        if name not in known and name not in self.problems:
            self._in_progress.append(name)
            try:
                expression = parse_expression(number.value) if number.value else None
                known[name] = evaluate_scalar(expression, self.value) if expression else self.value(str(number.key))
            except (Problem, RecursionError) as problem:
                self.problems[name] = Problem(str(problem), name)
            finally:
                self._in_progress.pop()
        if name in self.problems:
            raise NotReady
        return known[name]


def _dataset(view: View, task: Task) -> Json:
    record = view.record(task)
    known = record["columns"]
    keys = {name: name if name.replace(".", "_") in known else name.replace(".", "_") for name in known}
    columns = {keys[name]: about["summary"] for name, about in known.items()}
    return {"rows": record["rows"], "columns": columns}


def _own(view: View, task: Task) -> Json:
    numbers: Json = view.record(task)["numbers"]
    return {"with_excluded": numbers} if task.part == WITH_EXCLUDED else numbers


def _comparison(view: View, task: Task) -> Json:
    record, names = view.record(task), view.project.config.comparisons[task.name].models
    models = {}
    for name, ranked in zip(names, record["models"], strict=True):
        lost = view.record(fit_of(name))["numbers"]["n"] - record["n"]
        models[name] = view.record(refit_of(name, task.name))["numbers"] | ranked | {"n_lost": lost}
    best = {f"best_{criterion}": None if at is None else names[at] for criterion, at in record["best"].items()}
    return {"n": record["n"], **best, "models": models}


def _evaluation(view: View, task: Task) -> Json:
    record, names = view.record(task), view.project.config.evaluations[task.name].models
    return record["numbers"] | {
        "best": names[record["best"]],
        "models": dict(zip(names, record["models"], strict=True)),
    }


_PARTS = {
    "ingest": _dataset,
    "select": _own,
    "fit": _own,
    "diagnose": _own,
    "describe": _own,
    "compare": _comparison,
    "evaluate": _evaluation,
}
