"""Models side by side: one column each, estimates over their errors, measures of fit at the foot."""

from regmill.config.schema.tables import TableOptions
from regmill.language.voice import ENGLISH, Voice
from regmill.present.tables.estimates import estimate_rows
from regmill.present.tables.foot import foot_blocks, parameter_rows
from regmill.present.tables.lines import Column, Line, arrange, given_label, label_of, spelling
from regmill.present.tables.neutral import Cell, Row, Table, finished


def regression_table(
    columns: list[Column],
    options: TableOptions,
    notes: list[str],
    voice: Voice = ENGLISH,
    foot: list[Row] | None = None,
) -> Table:
    lines, collapsed = arrange(columns, options)
    body = [
        row
        for line in lines
        for row in estimate_rows(label_of(line, options), [one.term_for(line) for one in columns], options, voice)
    ]
    *tests, measures = foot_blocks(columns, options, voice) if foot is None else [foot]
    kinds = list(dict.fromkeys(column.errors for column in columns))
    if len(kinds) > 1:
        measures.insert(0, [Cell(voice("Standard errors")), *(Cell(one.errors or voice("none")) for one in columns)])
    blocks = [body + _yes_or_no(columns, collapsed, options, voice), parameter_rows(columns, options, voice), *tests]
    header = ["", *(column.heading for column in columns)]
    table = Table(header, [*blocks, measures], [*_legend(options, kinds, voice), *notes], centred=True)
    return finished(table, options, voice)


def _yes_or_no(columns: list[Column], collapsed: list[Line], options: TableOptions, voice: Voice) -> list[Row]:
    """A row for each collapsed factor and absorbed set. One model may absorb what another has dummies for."""
    labels = {line.term: given_label(line.term_names, options) or line.term_label for line in collapsed}
    dropped = set(map(spelling, options.drop))
    for name, label in (pair for column in columns for pair in column.absorbed.items()):
        if spelling(name) not in dropped:
            labels[spelling(name)] = given_label((name,), options) or voice("{factor} fixed effects", factor=label)
    present = [{*map(spelling, column.absorbed), *(line.term for line in column.lines)} for column in columns]
    return [
        [Cell(label), *(Cell(voice("Yes") if term in own else voice("No")) for own in present)]
        for term, label in labels.items()
    ]


def _legend(options: TableOptions, kinds: list[str | None], voice: Voice) -> list[str]:
    if kinds == [None]:
        return [voice("Penalised estimates have no standard errors.")]
    parts = {
        "se": [voice("Standard errors in parentheses.")],
        "t": [voice("t or z statistics in parentheses.")],
        "p": [voice("p-values in parentheses.")],
        "ci": [voice("95% confidence intervals in brackets.")],
        "none": [],
    }[options.beneath]
    if len(kinds) == 1 and options.beneath == "se":
        parts = [voice("Standard errors in parentheses: {kind}.", kind=kinds[0])]
    elif len(kinds) == 1:
        parts.append(voice("Errors: {kind}.", kind=kinds[0]))
    levels = sorted(set(options.stars), reverse=True)
    stars = [f"{'*' * count} p<{level:g}".replace(".", voice.decimal) for count, level in enumerate(levels, 1)]
    return list(filter(None, [" ".join(parts), ("; " if voice.decimal == "," else ", ").join(stars)]))
