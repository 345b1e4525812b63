"""From the config's text to a checked `Config`, with every mistake reported at once."""

import posixpath
import re
import typing
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from regmill import limits
from regmill.config.grids import Values, combinations, fill, member_name, refuse_unused
from regmill.config.includes import Merged
from regmill.config.lineage import check_lineage
from regmill.config.references import check_references
from regmill.config.schema.datasets import Dataset
from regmill.config.schema.evaluations import Evaluation
from regmill.config.schema.figures import Figure
from regmill.config.schema.models import Model, Selection
from regmill.config.schema.numbers import Number
from regmill.config.schema.project import Config
from regmill.config.schema.summaries import Summary
from regmill.config.schema.tables import Comparison, Table
from regmill.files import UserFile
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
_URL = re.compile(r"\w+://[^\s'\"]+")
_MODELS = ("models", "selections")


class Template(NamedTuple):
    """What a document is made from: its own file or, under for_each, a file and the values of its variables."""

    path: str
    values: dict[str, str]


@dataclass
class Project:
    """A checked config, with its files merged, its grids expanded and its defaults applied."""

    file: str
    tree: Merged
    config: Config = field(init=False)
    grids: dict[str, list[str]] = field(default_factory=dict)  # all that a name on the command line stands for
    origins: dict[ConfigPath, str | int] = field(default_factory=dict)  # a grid's member: the entry that it came from
    templates: dict[str, Template] = field(default_factory=dict)

    @property
    def included(self) -> list[UserFile]:
        return self.tree.included

    def template(self, document: str) -> Template:
        return self.templates.get(document, Template(document, {}))

    def model(self, name: str) -> Model:
        return self.config.models.get(name) or self.config.selections[name]

    @property
    def model_names(self) -> list[str]:
        """A selection's chosen model is a model like any other."""
        return [*self.config.models, *self.config.selections]

    def place(self, path: ConfigPath) -> str:
        """Such as 'config/config.yaml:12: models.simple.formula'."""
        file, line = self.tree.place(self.written_at(path))
        return f"{file}:{line}: {'.'.join(map(str, path))}".rstrip(": ")

    def written_at(self, path: ConfigPath) -> ConfigPath:
        if len(path) < 2:
            return path
        own, default = (path[0], self.origins.get(path[:2], path[1]), *path[2:]), ("defaults", *path[2:])
        is_default = path[0] in _MODELS and own[:3] not in self.tree.places and default[:2] in self.tree.places
        return default if is_default else own


def load_project(text: str, file: str, root: str = ".") -> Project:
    """`root` is the project's folder, where the files under include: are found."""
    project = Project(file, Merged(root))
    project.tree.add(text, file)
    problems = _Loader(project).load()
    # A mistake in defaults or in a grid is met once per model, but reported once.
    distinct = {(project.written_at(problem.at), problem.message): problem for problem in reversed(problems)}
    found = [(place, f"{place[0]}:{place[1]}: {message}") for place, message in project.tree.mistakes]
    found += [(project.tree.place(at), f"{project.place(p.at)}: {p.message}") for (at, _), p in distinct.items()]
    if found:
        # A value that a message quotes may be a url with a token.
        raise UsageError(_URL.sub(_public, "\n".join(message for _, message in sorted(found))))
    return project


def build_validators() -> None:
    """Ahead of time, for a process that will read many configs."""
    Config.model_rebuild()
    for kind in _SECTIONS.values():
        kind.model_rebuild()


def _public(found: re.Match[str]) -> str:
    try:
        return public_address(found[0])
    except ValueError:
        return "a malformed url"


class _Loader:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.raw = {key: value for key, value in project.tree.value.items() if value is not None}
        self.problems: list[Problem] = []
        self.counts: Counter[str] = Counter()
        self.grids: dict[str, dict[str, list[str]]] = {section: {} for section in _SECTIONS}

    def load(self) -> list[Problem]:
        # Entries are validated one by one, so that the references among the sound ones can be checked too.
        settings = {key: value for key, value in self.raw.items() if key not in (*_SECTIONS, "defaults")}
        settings |= {key: self.items(key) for key in ("documents", "claims") if key in settings}
        config = self.validate(Config, settings, ()) or Config()
        declared = {}
        for section, kind in _SECTIONS.items():
            entries = self.entries(section)
            declared[section] = list(entries)
            valid = {name: self.validate(kind, entry, (section, name)) for name, entry in entries.items()}
            setattr(config, section, {name: entry for name, entry in valid.items() if entry is not None})
        self.project.config = config
        for grids in self.grids.values():
            for name, members in grids.items():
                namesakes = [name] if any(name in names for names in declared.values()) else []
                self.project.grids[name] = list(dict.fromkeys([*self.project.grids.get(name, namesakes), *members]))
        self.problems += check_lineage(config.datasets, declared["datasets"], self.grids["datasets"])
        return self.problems + check_references(config, declared, self.grids["models"] | self.grids["selections"])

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
            if isinstance(entry, dict):
                try:
                    expanded = self.expand(
                        section, name, (self.defaults_for(entry) if section in _MODELS else {}) | entry
                    )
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

    def members(self, section: str, entry: dict[str, Any]) -> list[Values]:
        """Takes for_each out of the entry. Without one there is a single member, which has no values."""
        kind = "models" if section in _MODELS else section
        members = combinations(entry.pop("for_each", None) or {}, limits.MODELS - self.counts[kind])
        self.counts[kind] += len(members)
        return members

    def expand(self, section: str, name: str, entry: dict[str, Any]) -> list[tuple[str, Any]]:
        if (members := self.members(section, entry)) == [{}]:
            return [(name, entry)]
        refuse_unused(entry, members[0])
        self.grids[section][name] = names = [member_name(name, values) for values in members]
        self.project.origins |= {(section, member): name for member in names}
        return [(member, fill(entry, values)) for member, values in zip(names, members, strict=True)]

    def items(self, section: str) -> list[Any]:
        """The documents or the claims, with their grids expanded."""
        items: list[Any] = []
        for index, item in enumerate(self.raw[section]):
            try:
                made = [item]
                if isinstance(item, dict):
                    made = self.documents(dict(item)) if section == "documents" else self.claims(dict(item))
            except Problem as problem:
                self.problems.append(Problem(problem.message, section, len(items)))
                made = []
            self.project.origins |= {(section, len(items) + offset): index for offset in range(max(len(made), 1))}
            items += made
        return items

    def claims(self, entry: dict[str, Any]) -> list[Any]:
        if (members := self.members("claims", entry)) == [{}]:
            return [entry]
        refuse_unused(entry, members[0])
        return [fill(entry, values) for values in members]

    def documents(self, entry: dict[str, Any]) -> list[str]:
        """sheet.md gives sheet_1.md and so on. A path that has the variables names a file of its own for each."""
        members = self.members("documents", entry)
        if set(entry) != {"path"} or not isinstance(entry["path"], str):
            raise Problem("a document is a path, or {path: sheet.md, for_each: {student: 1..100}}.")
        path = posixpath.normpath(entry["path"].replace("\\", "/"))
        if members == [{}] or "${" in path:
            return [str(fill(path, values)) for values in members]
        stem, suffix = posixpath.splitext(path)
        copies = [member_name(stem, values) + suffix for values in members]
        if twice := [
            copy
            for copy, count in Counter([*copies, *map(str, self.raw["documents"]), *self.project.templates]).items()
            if count > 1 and copy in copies
        ]:
            raise Problem(f"two documents would be called {twice[0]}. Rename one, or change the values.")
        for copy, values in zip(copies, members, strict=True):
            self.project.templates[copy] = Template(path, {name: str(value) for name, value in values.items()})
        return copies

    def validate(self, kind: type[BaseModel], given: Any, path: ConfigPath) -> Any:
        try:
            return kind.model_validate(given)
        except ValidationError as failure:
            for error in failure.errors():
                self.problems.append(Problem(_explain(error, kind), *path, *error["loc"]))
        return None


def _explain(error: Any, kind: type[BaseModel]) -> str:
    match error["type"]:
        case "extra_forbidden":
            key = str(error["loc"][-1])
            if error["input"] is None and not key.isidentifier():
                return f"between braces, the comma before {key} ends a value. Put quotes around that whole value."
            return f"there is no key '{key}' here. {suggest(key, _keys_beside(kind, error['loc']))}"
        case "missing":
            return "this key is required. Add it."
        case "too_short":
            return "this is empty. Give it something, or remove it."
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
