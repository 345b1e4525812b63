"""The coefficients that a table or a figure shows: which, in what order, and under what labels."""

from dataclasses import dataclass, field

from regmill.config.schema.tables import TableOptions
from regmill.files import Json
from regmill.problems import Problem, suggest


@dataclass(frozen=True)
class Line:
    """A coefficient as a table knows it. Options may call it by its key, its name, or any of its `term_names`."""

    key: str
    label: str
    name: str
    term_names: tuple[str, ...]
    term_label: str
    factors: frozenset[str] = frozenset()  # of an interaction, each with its level

    @property
    def identity(self) -> object:
        """The same for a:b and b:a."""
        return self.factors or self.key

    @property
    def term(self) -> str:
        return spelling(self.term_names[0])


@dataclass(frozen=True)
class Column:
    heading: str
    lines: list[Line]
    numbers: Json  # `terms` by key, and the measures of fit
    errors: str | None  # their kind, in words; None for a model that has none
    absorbed: dict[str, str] = field(default_factory=dict)  # the label of each set of effects
    hypotheses: dict[str, str] = field(default_factory=dict)  # each as it is written

    def term_for(self, line: Line) -> Json | None:
        terms: Json = self.numbers["terms"]
        if not line.factors:
            return terms.get(line.key)
        return next((terms[own.key] for own in self.lines if own.factors == line.factors), None)


def spelling(name: str) -> str:
    """One for all the ways to write a term: without spaces, and with the factors of an interaction in order."""
    name = name.replace(" ", "")
    mark = ":" if ":" in name else "_by_"
    return mark.join(sorted(name.split(mark)))


def arrange(columns: list[Column], options: TableOptions) -> tuple[list[Line], list[Line]]:
    """The coefficients to show, in order, and one of each collapsed term."""
    lines: dict[object, Line] = {}
    known: dict[str, dict[object, Line]] = {}
    for line in (line for column in columns for line in column.lines):
        first = lines.setdefault(line.identity, line)
        for name in (line.key, line.name, *line.term_names):
            known.setdefault(spelling(name), {})[line.identity] = first
    absorbed = {spelling(name) for column in columns for name in column.absorbed}

    def named(option: str) -> dict[object, Line]:
        found: dict[object, Line] = {}
        for name in getattr(options, option):
            if spelling(name) not in known and spelling(name) not in absorbed:
                choices = [line.key for line in lines.values()]
                raise Problem(f"no model here has the term '{name}'. {suggest(name, choices)}", option)
            found |= known.get(spelling(name), {})
        return found

    named("labels")
    collapsed = named("collapse")
    hidden, kept = named("drop") | collapsed, named("keep") or lines
    shown = [line for key, line in (named("order") | kept).items() if key in kept and key not in hidden]
    if not shown and not collapsed:
        raise Problem("these options leave no coefficient to show. Keep at least one.", "drop")
    return shown, list({line.term: line for line in collapsed.values()}.values())


def given_label(names: tuple[str, ...], options: TableOptions) -> str | None:
    given = {spelling(name): label for name, label in options.labels.items()}
    return next((given[name] for name in map(spelling, names) if name in given), None)


def label_of(line: Line, options: TableOptions) -> str:
    if (own := given_label((line.key, line.name), options)) is not None:
        return own
    whole = given_label(line.term_names, options)  # a factor's label stands before each of its levels
    return line.label if whole is None else line.label.replace(line.term_label, whole, 1)
