"""The tree of numbers that becomes numbers.json, made from whatever has been built."""

from typing import Any

from regmill.config.expression import parse_expression
from regmill.config.scalar import evaluate_scalar
from regmill.files import Json
from regmill.present.keys import SECTIONS, UnknownKey, look_up
from regmill.problems import Problem
from regmill.stages.fit import is_refit
from regmill.stages.protocol import AnyTask, NotReady, View
from regmill.stages.validate import validation_of


class Numbers:
    def __init__(self, view: View) -> None:
        self.view, self.config = view, view.project.config
        self.tree: Json = {section: {} for section in SECTIONS if section != "imports"}
        self.sources: list[AnyTask] = []
        self.unfinished: set[tuple[str, str]] = set()
        for task in view.steps:
            if (numbers_of := view.stage(task).numbers) is None or is_refit(task):
                continue
            if view.is_done(task) and (task.section != "datasets" or view.is_done(validation_of(task.name))):
                self.tree.setdefault(task.section, {}).setdefault(task.name, {}).update(numbers_of(view, task))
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
        def counted() -> frozenset[AnyTask]:
            return frozenset(task for task in view.steps if view.stage(task).numbers or task.section == "datasets")

        done = view.count_done(view.remember("tasks with numbers", counted))
        return view.remember(("numbers", done), lambda: Numbers(view))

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
