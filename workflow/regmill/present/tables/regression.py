"""Models side by side: one column each, estimates over their errors, measures of fit at the foot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from regmill.config.schema.tables import TableOptions
from regmill.files import Json
from regmill.present.number_text import format_value
from regmill.present.tables.neutral import Cell, Row, Table, number_cell
from regmill.problems import Problem, suggest

STATISTICS = {  # label, format
    "n": ("n", "d"),
    "r2": ("R²", ".3f"),
    "r2_adj": ("Adjusted R²", ".3f"),
    "pseudo_r2": ("Pseudo-R²", ".3f"),
    "rse": ("Residual SE", None),
    "f": ("F", ".2f"),
    "f_p": ("p of F", "p"),
    "loglik": ("Log-likelihood", ".1f"),
    "aic": ("AIC", ".1f"),
    "aicc": ("AICc", ".1f"),
    "bic": ("BIC", ".1f"),
    "k": ("Coefficients", "d"),
    "df_resid": ("Residual df", "d"),
    "n_dropped": ("Rows dropped", "d"),
    "clusters": ("Clusters", "d"),
    "lambda": ("Lambda", None),
}
_USUAL = ("n", "r2", "r2_adj", "pseudo_r2", "rse", "lambda")
_BENEATH = {"se": "Standard errors", "t": "t or z statistics", "p": "p-values", "ci": "95% confidence intervals"}
_MOST_DECIMALS = 8


@dataclass(frozen=True)
class Line:
    """A coefficient as a table knows it. Options may call it by any of its `names`."""

    key: str
    label: str
    names: tuple[str, ...]
    term: str
    term_label: str


@dataclass(frozen=True)
class Column:
    heading: str
    lines: list[Line]
    numbers: Json  # `terms` by key, and the measures of fit
    errors: str


def regression_table(
    columns: list[Column], options: TableOptions, notes: list[str], decimal: str = ".", foot: list[Row] | None = None
) -> Table:
    lines, collapsed = arrange(columns, options)
    body = [row for line in lines for row in _coefficient_rows(line, columns, options, decimal)]
    for line in collapsed:
        has = [any(own.term == line.term for own in column.lines) for column in columns]
        body.append([Cell(options.labels.get(line.term, line.term_label)), *(Cell("Yes" if x else "No") for x in has)])
    foot = statistic_rows(columns, options.stats, decimal) if foot is None else foot
    kinds = dict.fromkeys(column.errors for column in columns)
    if len(kinds) > 1:
        foot = [[Cell("Standard errors"), *(Cell(column.errors) for column in columns)], *foot]
    legend = _legend(options, next(iter(kinds)) if len(kinds) == 1 else None, decimal)
    header = ["", *(column.heading for column in columns)]
    blocks = [block for block in (body, foot) if block]
    return Table(header, blocks, [*legend, *notes, *options.notes], options.title, 1, True, decimal)


def arrange(columns: list[Column], options: TableOptions) -> tuple[list[Line], list[Line]]:
    """The coefficients to show, in order, and one of each collapsed term."""
    lines: dict[str, Line] = {}
    for column in columns:
        for line in column.lines:
            lines.setdefault(line.key, line)
    known: dict[str, list[Line]] = {}
    for line in lines.values():
        for name in dict.fromkeys(name.replace(" ", "") for name in (line.key, *line.names)):
            known.setdefault(name, []).append(line)

    def named(option: str) -> dict[str, Line]:
        for name in (names := getattr(options, option)):
            if name.replace(" ", "") not in known:
                raise Problem(f"no model here has the term '{name}'. {suggest(name, lines)}", option)
        return {line.key: line for name in names for line in known[name.replace(" ", "")]}

    named("labels")
    collapsed = named("collapse")
    hidden, kept = named("drop") | collapsed, named("keep") or lines
    shown = [line for key, line in (named("order") | kept).items() if key in kept and key not in hidden]
    if not shown and not collapsed:
        raise Problem("these options leave no coefficient to show. Keep at least one.", "drop")
    return shown, list({line.term: line for line in collapsed.values()}.values())


def label_of(line: Line, options: TableOptions) -> str:
    given = {name.replace(" ", ""): label for name, label in options.labels.items()}
    for name in (line.key, *line.names):
        if (label := given.get(name.replace(" ", ""))) is not None:
            # A factor's label stands before each of its levels.
            whole_factor = line.label != line.term_label and name not in (line.key, line.names[0])
            return str(line.label.replace(line.term_label, label, 1) if whole_factor else label)
    return line.label


def _coefficient_rows(line: Line, columns: list[Column], options: TableOptions, decimal: str) -> list[Row]:
    terms = [column.numbers["terms"].get(line.key) for column in columns]
    decimals = _enough_decimals(terms) if options.digits is None else options.digits

    def text(value: float) -> str:
        vanishes = options.digits is None and value and (decimals > _MOST_DECIMALS or round(value, decimals) == 0)
        return format_value(value, ".2e" if vanishes else f".{min(decimals, 15)}f", decimal)

    def beneath(term: Json | None) -> Cell:
        field = {"se": "se", "t": "statistic", "p": "p", "ci": "low"}[options.beneath]
        if term is None or term[field] is None:
            return Cell()
        if field == "low":
            return Cell(f"{text(term['low'])}{',' if decimal == '.' else ';'} {text(term['high'])}", True, 0, "[]")
        shown = (
            text(term["se"]) if field == "se" else format_value(term[field], "p" if field == "p" else ".2f", decimal)
        )
        return Cell(shown, True, 0, "()")

    estimates = [Cell(text(term["estimate"]), True, _stars(term["p"], options)) if term else Cell() for term in terms]
    rows = [[Cell(label_of(line, options)), *estimates]]
    if options.beneath != "none" and any(term and term["se"] is not None for term in terms):
        rows.append([Cell(), *map(beneath, terms)])
    return rows


def _stars(p: float | None, options: TableOptions) -> int:
    return 0 if p is None else sum(p < level for level in set(options.stars))


def _enough_decimals(terms: list[Json | None]) -> int:
    """Three, or what gives two significant digits to the error, and to an estimate that is not far below it."""
    needed = [3]
    for term in filter(None, terms):
        estimate, error = (1 - math.floor(math.log10(abs(term[key]))) if term[key] else 0 for key in ("estimate", "se"))
        needed += [error, min(estimate, error + 1) if term["se"] else estimate]
    return max(needed)


def statistic_rows(columns: list[Column], wanted: Sequence[str] | None, decimal: str) -> list[Row]:
    rows = []
    for key in _USUAL if wanted is None else wanted:
        label, format = STATISTICS[key]
        cells = [number_cell(column.numbers.get(key), format, decimal) for column in columns]
        if wanted is not None or any(cell.text for cell in cells):
            rows.append([Cell(label), *cells])
    return rows


def _legend(options: TableOptions, errors: str | None, decimal: str) -> list[str]:
    if errors and errors.startswith("none"):
        return ["Penalised estimates have no standard errors."]
    shown = _BENEATH.get(options.beneath)
    parts = [f"{shown} in {'brackets' if options.beneath == 'ci' else 'parentheses'}."] if shown else []
    if errors:
        parts = [f"{parts[0][:-1]}: {errors}."] if options.beneath == "se" else [*parts, f"Errors: {errors}."]
    levels = sorted(set(options.stars), reverse=True)
    stars = [f"{'*' * count} p<{level:g}".replace(".", decimal) for count, level in enumerate(levels, 1)]
    return list(filter(None, [" ".join(parts), ("; " if decimal == "," else ", ").join(stars)]))
