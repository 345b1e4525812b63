"""The tables of a summary: its columns, alone or by group, their frequencies and cross-tables, and correlations."""

from collections.abc import Sequence

from msgspec import Struct

from regmill.config.schema.tables import Finish
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.labels import column_label
from regmill.present.number_text import format_value
from regmill.present.tables.descriptive import HEADINGS
from regmill.present.tables.digits import Precision
from regmill.present.tables.neutral import Cell, Row, Table, exact_cell, finished, number_cell
from regmill.records.datasets import Labels
from regmill.records.summaries import Summarised, SummarisedColumn

_USUAL = ("n", "mean", "sd", "min", "median", "max")
_COUNTS = ("n", "missing")
_LEAST_EXPECTED = 5


class Presentation(Struct, frozen=True):
    labels: Labels
    stats: list[str]
    filter: str | None
    finish: Finish
    voice: Voice


def summary_tables(summary: Summarised, shown: Presentation) -> dict[str, Table]:
    voice, numeric = shown.voice, [column for column in summary.columns if column.levels is None]
    factors = [column for column in summary.columns if column.levels is not None]
    if summary.by:
        tables = {"table": _by_group(summary, summary.by, shown)}
    else:
        tables = {"table": _columns(summary, shown) if numeric else _frequencies(summary, factors, shown)}
    if factors:
        tables["frequencies"] = _frequencies(summary, factors, shown)
    if factors and summary.by:
        tables["crosstab"] = _crosstab(summary, factors, summary.by, shown)
    if len(numeric) > 1:
        tables["correlations"] = _correlations(summary, numeric, shown)
    for table in tables.values() if shown.filter else ():
        table.notes.append(voice("Only rows where {condition}.", condition=shown.filter))
    return {name: finished(table, shown.finish, voice) for name, table in tables.items()}


def _label(column: SummarisedColumn, shown: Presentation, level: str | None = None) -> str:
    if level is None:
        return column_label(column.name, shown.labels, with_unit=True)
    return shown.voice("{name}: {value}", name=column_label(column.name, shown.labels), value=level)


def _precision(numbers: Json, shown: Presentation) -> Precision:
    """One for all the statistics of a column, that gives four digits of its spread."""
    return Precision.of_values([(numbers["sd"] or numbers["mean"] or 0) / 10], shown.finish.digits, shown.voice.decimal)


def _statistic(numbers: Json, key: str, precision: Precision) -> Cell:
    whole = key in ("min", "max") and all(numbers[end] is not None and numbers[end] % 1 == 0 for end in ("min", "max"))
    if key in _COUNTS or whole:
        return number_cell(numbers[key], "d", precision.decimal)
    return precision.cell(numbers[key], matters=key == "sd")


def _share(level: Json, voice: Voice) -> Cell:
    return number_cell(level["share"], ".1%", voice.decimal)


def _columns(summary: Summarised, shown: Presentation) -> Table:
    """A level has its count under n and its share under the mean, as its dummy would."""
    voice, keys, blocks = shown.voice, shown.stats or _USUAL, list[list[Row]]([[], []])
    for column in summary.columns:
        numbers = summary.numbers["columns"][column.key]
        if column.levels is None:
            cells = [_statistic(numbers, key, _precision(numbers, shown)) for key in keys]
            blocks[0].append([Cell(_label(column, shown)), *cells])
        for key, name in (column.levels or {}).items():
            level = numbers["levels"][key]
            known = {"n": number_cell(level["n"], "d", voice.decimal), "mean": _share(level, voice)}
            known["missing"] = number_cell(numbers["missing"], "d", voice.decimal)
            blocks[1].append([Cell(_label(column, shown, name)), *(known.get(one, Cell()) for one in keys)])
    return Table(["", *(voice(HEADINGS[key]) for key in keys)], blocks)


def _frequencies(summary: Summarised, factors: list[SummarisedColumn], shown: Presentation) -> Table:
    voice, blocks = shown.voice, []
    for column in factors:
        numbers = summary.numbers["columns"][column.key]
        rows = [
            [
                Cell(name),
                number_cell(numbers["levels"][key]["n"], "d", voice.decimal),
                _share(numbers["levels"][key], voice),
            ]
            for key, name in (column.levels or {}).items()
        ]
        if numbers["missing"]:
            rows.append([Cell(voice("Missing")), number_cell(numbers["missing"], "d", voice.decimal), Cell()])
        blocks.append([[Cell("" if index else _label(column, shown)), *row] for index, row in enumerate(rows)])
    return Table(["", "", voice("n"), voice("Share")], blocks, text_columns=2)


def _group_header(by: SummarisedColumn, shown: Presentation) -> list[str]:
    names = list((by.levels or {}).values())
    return ["", *(_label(by, shown, name) for name in names)] if len(names) < 4 else [_label(by, shown), *names]


def _by_group(summary: Summarised, by: SummarisedColumn, shown: Presentation) -> Table:
    voice, numbers, names = shown.voice, summary.numbers, list((by.levels or {}).values())
    groups, two = [numbers["groups"][key] for key in by.levels or {}], len(names) == 2
    blocks, notes = list[list[Row]]([[], []]), []
    for column in summary.columns:
        own = [group["columns"][column.key] for group in groups]
        if column.levels is None:
            blocks[0] += _numeric_rows(column, own, numbers, two, shown)
        for index, (key, name) in enumerate((column.levels or {}).items()):
            p = exact_cell(None if index else numbers["association"][column.key]["p"], "p", voice.decimal)
            cells = [_count_and_share(one["levels"][key], voice) for one in own]
            blocks[1].append([Cell(_label(column, shown, name)), *cells, *([Cell()] if two else []), p])
    header = _group_header(by, shown)
    header += [voice("Difference"), "p"] if two else ["p"]
    if blocks[0]:
        notes += [] if shown.stats else [voice("Means, with standard deviations in parentheses.")]
        if two:
            notes.append(
                voice("Difference: {second} less {first}, with its standard error.", first=names[0], second=names[1])
            )
        notes.append(voice("p is from Welch's test."))
    if blocks[1]:
        notes += [voice("Counts, with their share of each group. p is from Pearson's chi-squared test.")]
    sizes = [Cell(voice("n")), *(number_cell(group["n"], "d", voice.decimal) for group in groups)]
    blocks.append([sizes + [Cell()] * (len(header) - len(sizes))])
    return Table(header, blocks, notes + _cautions(summary, by, shown), centred=True)


def _numeric_rows(
    column: SummarisedColumn, own: list[Json], numbers: Json, two: bool, shown: Presentation
) -> list[Row]:
    precision, voice = _precision(numbers["columns"][column.key], shown), shown.voice
    test = numbers["difference" if two else "anova"][column.key]
    p = exact_cell(test["p"], "p", voice.decimal)
    beside, blank = ([precision.estimate(test), p], [Cell(), Cell()]) if two else ([p], [Cell()])
    error = [precision.cell(test["se"], True, "()"), Cell()] if two else blank
    if not shown.stats:
        return [
            [Cell(_label(column, shown)), *(precision.cell(one["mean"]) for one in own), *beside],
            [Cell(), *(precision.cell(one["sd"], True, "()") for one in own), *error],
        ]
    rows = []
    for key in shown.stats:
        label = voice("{name}: {value}", name=_label(column, shown), value=voice(HEADINGS[key]))
        rows.append(
            [Cell(label), *(_statistic(one, key, precision) for one in own), *(beside if key == "mean" else blank)]
        )
        rows += [[Cell(), *[Cell()] * len(own), *error]] if key == "mean" and two else []
    return rows


def _count_and_share(level: Json, voice: Voice) -> Cell:
    return Cell(f"{level['n']} ({_share(level, voice).text})" if level["share"] is not None else "0", True)


def _cautions(
    summary: Summarised, by: SummarisedColumn, shown: Presentation, only: Sequence[SummarisedColumn] = ()
) -> list[str]:
    voice, numbers, notes = shown.voice, summary.numbers, []
    sparse, gaps = [], []
    for column in only or summary.columns:
        least = numbers.get("association", {}).get(column.key, {}).get("least_expected")
        sparse += [_label(column, shown)] if least is not None and least < _LEAST_EXPECTED else []
        missing = numbers["columns"][column.key]["missing"]
        gaps += [f"{column_label(column.name, shown.labels)} {missing}"] if missing else []
    if ungrouped := numbers["n"] - sum(group["n"] for group in numbers["groups"].values()):
        gaps.insert(0, f"{column_label(by.name, shown.labels)} {ungrouped}")
    if gaps:
        notes.append(voice("Missing values: {columns}.", columns=voice.listing(gaps)))
    if sparse:
        notes.append(voice("{columns}: an expected count is under 5, so p is rough.", columns=voice.listing(sparse)))
    return notes


def _crosstab(summary: Summarised, factors: list[SummarisedColumn], by: SummarisedColumn, shown: Presentation) -> Table:
    voice, numbers, blocks, notes = shown.voice, summary.numbers, [], []

    def row(label: str, counts: list[int]) -> Row:
        return [Cell(label), *(number_cell(count, "d", voice.decimal) for count in (*counts, sum(counts)))]

    for column in factors:
        own = [numbers["groups"][key]["columns"][column.key] for key in by.levels or {}]
        levels, test = (column.levels or {}).items(), numbers["association"][column.key]
        blocks.append(
            [row(_label(column, shown, name), [one["levels"][key]["n"] for one in own]) for key, name in levels]
        )
        blocks.append([row(voice("Total"), [one["n"] for one in own])])
        if test["p"] is not None:
            chi2, p = (format_value(test[key], format, voice.decimal) for key, format in (("chi2", ".2f"), ("p", "p")))
            text = f"χ²({test['df']}) = {chi2}; p {p if p.startswith('<') else f'= {p}'}"
            notes.append(voice("{name}: {value}", name=_label(column, shown), value=text))
    header = [*_group_header(by, shown), voice("Total")]
    return Table(header, blocks, notes + _cautions(summary, by, shown, factors))


def _correlations(summary: Summarised, columns: list[SummarisedColumn], shown: Presentation) -> Table:
    """The lower triangle. Where the names are many or long, the columns are headed by numbers."""
    voice, found = shown.voice, summary.numbers["correlations"]
    labels = [column_label(column.name, shown.labels) for column in columns]
    header, format = labels, f".{2 if shown.finish.digits is None else shown.finish.digits}f"
    if sum(map(len, labels)) > 50:
        header = [f"({number})" for number in range(1, len(labels) + 1)]
        labels = [f"{number} {label}" for number, label in zip(header, labels, strict=True)]
    rows = [
        [Cell(label)]
        + [
            exact_cell(found[one.key][other.key] if at <= row else None, format, voice.decimal)
            for at, other in enumerate(columns)
        ]
        for row, (label, one) in enumerate(zip(labels, columns, strict=True))
    ]
    if any(summary.numbers["columns"][column.key]["missing"] for column in columns):
        note = voice("Pearson correlations, each on the rows that have both values.")
    else:
        note = voice("Pearson correlations, on {rows}.", rows=voice.rows(summary.numbers["n"]))
    return Table(["", *header], [rows], [note])
