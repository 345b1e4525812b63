"""The tables of one model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from regmill.config.formula import factor_key, parse_formula, term_key
from regmill.config.names import slug
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.labels import column_label, outcome_label
from regmill.present.number_text import format_value
from regmill.present.tables.digits import Precision
from regmill.present.tables.estimates import inference_cells, inference_header
from regmill.present.tables.foot import RATIOS, TESTS, foot_text, parameters_of
from regmill.present.tables.lines import Column, arrange, given_label, label_of
from regmill.present.tables.lineup import Lineup, columns_of, model_notes, traits_of
from regmill.present.tables.neutral import Cell, Row, Table, exact_cell, finished, number_cell
from regmill.problems import Problem, suggest
from regmill.records.models import Diagnosed, Fitted


@dataclass(frozen=True)
class Source:
    lineup: Lineup
    fit: Fitted
    diagnosis: Diagnosed
    points: dict[str, dict[str, float | str]]  # of predict:

    @property
    def voice(self) -> Voice:
        return self.lineup.voice

    @property
    def digits(self) -> int | None:
        return self.lineup.options.digits

    @cached_property
    def column(self) -> Column:
        return columns_of(self.lineup, [self.fit], [self.diagnosis.numbers])[0]

    def numbers(self, key: str, lack: str) -> Json:
        found: Json = self.column.numbers.get(key) or {}
        if not found or "reason" in found:
            raise Problem(f"{self.lineup.models[0].name} has no such table: {found.get('reason', lack)}.")
        return found

    @property
    def header(self) -> list[str]:
        return inference_header("z" if self.fit.df is None else "t", self.voice)

    @property
    def errors_note(self) -> str:
        return self.voice("Errors: {kind}.", kind=self.column.errors) if self.column.errors else ""

    def term_label(self, key: str) -> str:
        """Of a term, a coefficient or a column, by its key."""
        formula, options = parse_formula(self.fit.model.formula), self.lineup.options
        written = next((term for term in formula.terms if term_key(term) == key), None)
        for line, one in zip(self.column.lines, self.fit.coefficients, strict=True):
            if written and [part.factor for part in one.parts] == [factor.written for factor in written]:
                return given_label(line.term_names, options) or line.term_label
            if line.key == key:
                return label_of(line, options)
        name = next((name for name in formula.columns if slug(name) == key), key)
        return column_label(name, self.lineup.labels)

    def cell(self, value: float | None, format: str | None) -> Cell:
        return exact_cell(value, format, self.voice.decimal)


def coefficients(source: Source) -> Table:
    voice, column, options, ratio = source.voice, source.column, source.lineup.options, source.fit.model.kind.ratio
    terms = [(label_of(line, options), column.numbers["terms"][line.key]) for line in arrange([column], options)[0]]

    def row(label: str, term: Json) -> Row:
        format = None if source.digits is None else f".{source.digits}f"
        ratios = [source.cell(term.get(ratio), format)] if ratio else []
        return [Cell(label), *inference_cells(term, source.digits, voice), *ratios]

    blocks = [[row(*pair) for pair in terms], [row(*pair) for pair in parameters_of(column, voice)]]
    header = ["", *source.header, *([voice(RATIOS[ratio])] if ratio else [])]
    notes = [traits_of(source.lineup, [source.fit])[0], foot_text(column, options, voice), source.errors_note]
    if column.absorbed:
        notes.append(voice("Fixed effects: {factors}.", factors=voice.listing(column.absorbed.values())))
    return Table(header, blocks, notes + model_notes(source.lineup, [source.fit], [column]))


def anova(source: Source) -> Table:
    """The sums of squares where it has them, and then each term."""
    voice, numbers, by_chi2 = source.voice, source.column.numbers, source.fit.df is None
    sums = numbers.get("sums_of_squares") or {}
    terms = source.diagnosis.numbers.get("anova") or ({} if sums else source.numbers("anova", "it has no tests"))
    # Only a classical F is a ratio of mean squares.
    noise = numbers["rse"] ** 2 if sums and source.fit.model.se.kind == "classical" else None
    precision = Precision.of_values(
        [one["ss"] / part for one in sums.values() for part in (1, one["df"] or 1)], source.digits, voice.decimal
    )

    def row(label: str, df: int, squares: float | None, test: Json, mean: bool = True) -> Row:
        sizes = [precision.cell(squares, True), precision.cell(squares / df if squares and mean and df else None, True)]
        statistic = test.get("f") and test["f"] * (df if by_chi2 else 1)
        return [
            Cell(label),
            source.cell(df, "d"),
            *sizes,
            source.cell(statistic, ".2f"),
            source.cell(test.get("p"), "p"),
        ]

    overall = {} if source.column.absorbed else {"f": numbers["f"], "p": numbers["f_p"]}
    names = {"model": voice("Model"), "residual": voice("Residual"), "total": voice("Total")}
    blocks = [
        [
            row(names[key], one["df"], one["ss"], overall if key == "model" else {}, key != "total")
            for key, one in sums.items()
        ],
        [
            row(source.term_label(key), test["df"], noise and test["f"] and test["f"] * test["df"] * noise, test)
            for key, test in (terms.items() if len(terms) > 1 or not (sums and overall) else ())
        ],
    ]
    header = ["", voice("df"), voice("Sum of squares"), voice("Mean square"), "χ²" if by_chi2 else "F", "p"]
    notes = [voice("Each term is tested given the others (type II).") if blocks[1] else "", source.errors_note]
    return Table(header, blocks, notes)


def marginal_effects(source: Source) -> Table:
    effects, voice = source.numbers("marginal_effects", "its coefficients are its marginal effects"), source.voice
    rows = [[Cell(source.term_label(key)), *inference_cells(one, source.digits, voice)] for key, one in effects.items()]
    outcome = outcome_label(source.fit.outcome, source.lineup.labels)
    outcome = f"P({outcome})" if source.fit.outcome.form == "dummy" else outcome
    note = voice("Average marginal effects on {outcome}.", outcome=outcome)
    return Table(["", *source.header], [rows], [note, source.errors_note])


def simple_slopes(source: Source) -> Table:
    voice, blocks = source.voice, []
    keys = {factor.written: factor_key(factor) for factor in parse_formula(source.fit.model.formula).factors}
    for slopes in source.numbers("simple_slopes", "no interaction of two terms gives it any").values():
        focal, moderator = (source.term_label(keys[slopes[role]]) for role in ("focal", "moderator"))
        rows = [[Cell(voice("Slope of {term}", term=focal)), *(Cell() for _ in source.header)]]
        for key, slope in slopes["at"].items():
            value = format_value(slope["value"], None, voice.decimal)
            value = f"{voice(key)} ({value})" if isinstance(slope["value"], float) else value
            where = Cell(voice("{name}: {value}", name=moderator, value=value))
            rows.append([where, *inference_cells(slope, source.digits, voice)])
        blocks.append(rows)
    return Table(["", *source.header], blocks, [source.errors_note])


def hypotheses(source: Source) -> Table:
    voice, blocks = source.voice, list[list[Row]]([[], []])
    for name, test in source.numbers("hypotheses", "it has nothing under hypotheses:").items():
        text = source.column.hypotheses[name]
        label = Cell(text if "=" in text else f"{name} = {text}")
        if "estimate" in test:
            blocks[0].append([label, *inference_cells(test, source.digits, voice)])
        elif "df" in test:
            size = source.cell(test.get("f", test.get("chi2")), ".2f").text
            statistic = f"F({test['df']}; {test['df_resid']})" if "f" in test else f"χ²({test['df']})"
            statistic = statistic.replace(";", ",") if voice.decimal == "." else statistic
            blocks[1].append(
                [label, Cell(), Cell(), Cell(f"{statistic} = {size}"), source.cell(test["p"], "p"), Cell()]
            )
    header = [voice("Hypothesis"), *source.header]
    header[3] = voice("Statistic") if blocks[1] else header[3]
    notes = [voice("An equation's estimate is its left side less its right.") if blocks[0] else "", source.errors_note]
    return Table(header, blocks, notes)


def tests(source: Source) -> Table:
    voice, format = source.voice, f".{2 if source.digits is None else source.digits}f"
    rows = [
        [
            Cell(voice(name)),
            Cell(voice(against)),
            source.cell(test["statistic"], format),
            source.cell(test.get("p"), "p"),
        ]
        for key, test in source.numbers("tests", "a penalised fit has no tests").items()
        for name, against in [TESTS.get(key, (key, ""))]
        if test.get("statistic") is not None
    ]
    return Table([voice("Test"), voice("Looks for"), voice("Statistic"), "p"], [rows], text_columns=2)


def predictions(source: Source) -> Table:
    voice, found = source.voice, source.numbers("predictions", "it has nothing under predict:")
    names = list(dict.fromkeys(name for point in source.points.values() for name in point))
    varied = [name for name in names if len({point.get(name) for point in source.points.values()}) > 1] or names
    spreads = [
        {"estimate": one["fit"], "se": one["ci_high"] and (one["ci_high"] - one["fit"]) / 2} for one in found.values()
    ]
    precision = Precision.of_estimates(spreads, source.digits, voice.decimal)

    def given(value: float | str | None) -> Cell:
        return (
            Cell(f"{value:.12g}".replace(".", voice.decimal), True) if isinstance(value, float) else Cell(value or "")
        )

    rows = [
        [
            Cell(name + (" †" if one["extrapolates"] else "")),
            *(given(source.points[name].get(column)) for column in varied),
            precision.cell(one["fit"]),
            precision.interval(one["ci_low"], one["ci_high"]),
            precision.interval(one["pi_low"], one["pi_high"]),
        ]
        for name, one in found.items()
    ]
    labels, first = source.lineup.labels, next(iter(source.points.values()))
    header = ["", *(column_label(name, labels) for name in varied), voice("Fit")]
    header += [voice("95% confidence interval"), voice("95% prediction interval")]
    held = [f"{column_label(name, labels)} = {given(first[name]).text}" for name in names if name not in varied]
    notes = [traits_of(source.lineup, [source.fit])[0], "; ".join(held)]
    notes += [voice("† Outside the range of the data.")] if any(one["extrapolates"] for one in found.values()) else []
    return Table(header, [rows], notes)


def influence(source: Source) -> Table:
    voice, summary = source.voice, source.numbers("influence", "a penalised fit has no leverages")
    rows, format = source.diagnosis.influential, f".{3 if source.digits is None else source.digits}f"
    precision = Precision.of_values([one.observed - one.fitted for one in rows], source.digits, voice.decimal)
    body = [
        [Cell(one.name), precision.cell(one.observed), precision.cell(one.fitted)]
        + [source.cell(value, format) for value in (one.leverage, one.studentized, one.cooks)]
        for one in rows
    ]
    header = [voice("Row"), voice("Observed"), voice("Fitted"), voice("Leverage")]
    header += [voice("Studentised residual"), voice("Cook's distance")]
    screen = format_value(4 / source.fit.numbers["n"], ".2g", voice.decimal)
    note = voice(
        "Cook's distance is above 4/n = {screen} in {rows}.", screen=screen, rows=voice.rows(summary["cooks_flagged"])
    )
    return Table(header, [body], [note])


def inflation(source: Source) -> Table:
    format = f".{2 if source.digits is None else source.digits}f"
    rows = [
        [Cell(source.term_label(key)), number_cell(value, format, source.voice.decimal)]
        for key, value in source.numbers("vif", "it has no predictors to compare").items()
    ]
    return Table(["", source.voice("VIF")], [rows])


MODEL_TABLES: dict[str, Callable[[Source], Table]] = {
    "table": coefficients,
    "anova": anova,
    "marginal_effects": marginal_effects,
    "simple_slopes": simple_slopes,
    "hypotheses": hypotheses,
    "tests": tests,
    "predictions": predictions,
    "influence": influence,
    "vif": inflation,
}


def model_table(kind: str, source: Source) -> Table:
    if kind not in MODEL_TABLES:
        raise Problem(f"a model has no table '{kind}'. {suggest(kind, MODEL_TABLES)}")
    table = MODEL_TABLES[kind](source)
    if not table.rows:
        raise Problem(f"the table {kind} of {source.lineup.models[0].name} would be empty. Take it out.")
    return finished(table.without_empty_columns(), source.lineup.options, source.voice)
