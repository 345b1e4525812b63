"""From the config's text to a checked `Config`, with every mistake reported at once."""

import itertools
import math
import re
import typing
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from regmill import limits
from regmill.config.names import slug
from regmill.config.references import check_references
from regmill.config.schema.datasets import Dataset
from regmill.config.schema.evaluations import Evaluation
from regmill.config.schema.figures import Figure
from regmill.config.schema.models import Model, Selection
from regmill.config.schema.numbers import Number
from regmill.config.schema.project import Config
from regmill.config.schema.summaries import Summary
from regmill.config.schema.tables import Comparison, Table
from regmill.config.yaml_tree import Tree, YamlError, read_yaml
from regmill.privacy import public_address
from regmill.problems import ConfigPath, Problem, UsageError, suggest

_SECTIONS: dict[str, type[BaseModel]] = {
    "datasets": Dataset,
    "models": Model,
    "selections": Selection,
    "comparisons": Comparison,
    "tables": Table,
    "evaluations": Evaluation,
    "summaries": Summary,
    "figures": Figure,
    "numbers": Number,
}
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_URL = re.compile(r"\w+://[^\s'\"\[\]]+")


@dataclass
class Project:
    """A checked config, with its grids expanded and its defaults applied."""

    file: str
    tree: Tree
    config: Config = field(init=False)
    grids: dict[str, list[str]] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)  # a grid's member: the entry that it came from

    def model(self, name: str) -> Model:
        return self.config.models.get(name) or self.config.selections[name]

    @property
    def model_names(self) -> list[str]:
        """A selection's chosen model is a model like any other."""
        return [*self.config.models, *self.config.selections]

    def place(self, path: ConfigPath) -> str:
        """Such as 'config/config.yaml:12: models.simple.formula'."""
        return f"{self.file}:{self.tree.line(self.written_at(path))}: {'.'.join(map(str, path))}".rstrip(": ")

    def written_at(self, path: ConfigPath) -> ConfigPath:
        if len(path) < 2 or path[0] not in ("models", "selections"):
            return path
        own = (path[0], self.origins.get(str(path[1]), path[1]), *path[2:])
        default = ("defaults", *path[2:])
        return default if own[:3] not in self.tree.lines and default[:2] in self.tree.lines else own


def load_project(text: str, file: str) -> Project:
    try:
        project = Project(file, read_yaml(text))
    except YamlError as error:
        raise UsageError(f"{file}:{error.line}: {error}") from None
    if not isinstance(project.tree.value, dict):
        raise UsageError(f"{file}:1: a config lists datasets: and models:. `regmill init` writes an example.")
    problems = _Loader(project).load()
    # A mistake in defaults or in a grid is met once per model, but reported once.
    distinct = {(project.written_at(problem.at), problem.message): problem for problem in reversed(problems)}
    found = [(error.line, f"{file}:{error.line}: {error}") for error in project.tree.duplicates]
    found += [(project.tree.line(at), f"{project.place(p.at)}: {p.message}") for (at, _), p in distinct.items()]
    if found:
        # A value that a message quotes may be a url with a token.
        raise UsageError(_URL.sub(_public, "\n".join(message for _, message in sorted(found))))
    return project


def _public(found: re.Match[str]) -> str:
    return public_address(found[0])


class _Loader:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.raw = {key: value for key, value in project.tree.value.items() if value is not None}
        self.problems: list[Problem] = []
        self.model_count = 0

    def load(self) -> list[Problem]:
        # Entries are validated one by one, so that the references among the sound ones can be checked too.
        settings = {key: value for key, value in self.raw.items() if key not in (*_SECTIONS, "defaults")}
        config = self.validate(Config, settings, ()) or Config()
        declared = {}
        for section, kind in _SECTIONS.items():
            entries = self.entries(section)
            declared[section] = list(entries)
            valid = {name: self.validate(kind, entry, (section, name)) for name, entry in entries.items()}
            setattr(config, section, {name: entry for name, entry in valid.items() if entry is not None})
        self.project.config = config
        return self.problems + check_references(config, declared, self.project.grids)

    def mapping(self, section: str) -> dict[str, Any]:
        given = self.raw.get(section, {})
        if isinstance(given, dict):
            return given
        self.problems.append(Problem("this takes name: value pairs, indented beneath it.", section))
        return {}

    def entries(self, section: str) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for name, entry in self.mapping(section).items():
            expanded = [(name, entry)]
            if section in ("models", "selections") and isinstance(entry, dict):
                try:
                    expanded = self.expand(name, self.defaults_for(entry) | entry)
                except Problem as problem:
                    self.problems.append(Problem(problem.message, section, name, "for_each"))
                    continue
            for member, content in expanded:
                if member in entries:
                    self.problems.append(Problem(f"duplicate name '{member}'. Rename one.", section, name))
                entries[member] = content
        return entries

    def defaults_for(self, entry: dict[str, Any]) -> dict[str, Any]:
        """A penalised model has no standard errors to take a default for."""
        return {
            key: value for key, value in self.mapping("defaults").items() if key != "se" or not entry.get("penalty")
        }

    def expand(self, name: str, entry: dict[str, Any]) -> list[tuple[str, Any]]:
        grid = entry.pop("for_each", None) or {}
        if not isinstance(grid, dict) or not all(_is_axis(values) for values in grid.values()):
            raise Problem("write it as {year: [2020, 2021]}, with at least one plain value in each list.")
        self.model_count += math.prod(map(len, grid.values()))
        if self.model_count > limits.MODELS:
            raise Problem(f"this takes the config past {limits.MODELS:,} models. Shrink the grid or split the config.")
        if not grid:
            return [(name, entry)]
        if unused := set(grid) - set(_VARIABLE.findall(repr(entry))):
            raise Problem(f"${{{min(unused)}}} appears nowhere in the model, so the grid would repeat itself.")
        members = []
        for values in itertools.product(*([str(value) for value in axis] for axis in grid.values())):
            member = "_".join([name, *map(slug, values)])
            members.append((member, _fill(entry, dict(zip(grid, values, strict=True)))))
            self.project.origins[member] = name
        self.project.grids[name] = [member for member, _ in members]
        return members

    def validate(self, kind: type[BaseModel], given: Any, path: ConfigPath) -> Any:
        try:
            return kind.model_validate(given)
        except ValidationError as failure:
            for error in failure.errors():
                self.problems.append(Problem(_explain(error, kind), *path, *error["loc"]))
        return None


def _is_axis(values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, str | int | float) for value in values)


def _fill(value: Any, variables: dict[str, str]) -> Any:
    def look_up(found: re.Match[str]) -> str:
        if found[1] not in variables:
            raise Problem(f"{found[0]} is not in for_each. {suggest(found[1], variables)}")
        return variables[found[1]]

    if isinstance(value, dict):
        return {_fill(key, variables): _fill(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, variables) for item in value]
    return _VARIABLE.sub(look_up, value) if isinstance(value, str) else value


def _explain(error: Any, kind: type[BaseModel]) -> str:
    match error["type"]:
        case "extra_forbidden":
            key = str(error["loc"][-1])
            if error["input"] is None and not key.isidentifier():
                return f"between braces, the comma before {key} ends a value. Put quotes around that whole value."
            return f"there is no key '{key}' here. {suggest(key, _keys_beside(kind, error['loc']))}"
        case "missing":
            return "this key is required. Add it."
        case "value_error":
            return str(error["ctx"]["error"])
        case "literal_error":
            return f"{error['input']!r} is not a choice. {suggest(str(error['input']), _choices(error))}"
        case "model_type" | "dict_type":
            return f"this takes key: value pairs, not {error['input']!r}."
    return f"{error['msg'].replace('Input', 'this', 1)}, not {error['input']!r}."


def _choices(error: Any) -> list[str]:
    return re.findall(r"'([^']*)'", error["ctx"]["expected"])


def _keys_beside(kind: Any, location: ConfigPath) -> list[str]:
    for step in location[:-1]:
        if step in kind.model_fields:
            kind = _entry_in(kind.model_fields[step].annotation) or kind
    return [about.alias or name for name, about in kind.model_fields.items()]


def _entry_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_entry_in, typing.get_args(annotation))), None)
