"""Every figure of data and of models, by its kind."""

from collections.abc import Callable
from functools import partial

from regmill.config.schema.tables import TableOptions
from regmill.present.figures import correlograms, data_groups, data_points, diagnostics, fits, predictors, series
from regmill.present.figures.coefficients import coefficients, event_study
from regmill.present.figures.data_subject import DataSubject
from regmill.present.figures.diagnostics import alone
from regmill.present.figures.group_effects import random_effects
from regmill.present.figures.penalty import penalty
from regmill.present.figures.sheet import Sheet
from regmill.present.figures.subject import Subject
from regmill.present.tables.lines import Column
from regmill.present.tables.lineup import lines_of
from regmill.problems import Problem

DATA_FIGURES: dict[str, Callable[[DataSubject], Sheet]] = {
    "scatter": data_points.scatter,
    "line": data_points.line,
    "pairs": data_points.pairs,
    "histogram": data_groups.histogram,
    "box": data_groups.box,
    "bar": data_groups.bar,
    "means": data_groups.means,
    "acf": partial(correlograms.of_data, partial=False),
    "pacf": partial(correlograms.of_data, partial=True),
}

MODEL_FIGURES: dict[str, Callable[[Subject], Sheet]] = {
    "diagnostics": diagnostics.diagnostics,
    "fitted": alone(diagnostics.against_fitted),
    "qq": alone(diagnostics.quantiles),
    "scale_location": alone(diagnostics.scale_location),
    "leverage": alone(diagnostics.leverage),
    "cooks": alone(diagnostics.cooks),
    "histogram": alone(diagnostics.histogram),
    "binned": alone(diagnostics.binned),
    "order": alone(series.in_order),
    "acf": alone(series.autocorrelation),
    "pacf": alone(series.partial_autocorrelation),
    "volatility": alone(series.volatility),
    "scatter": fits.scatter,
    "influence": fits.influence,
    "squares": fits.squares,
    "residuals": predictors.residuals,
    "added_variable": predictors.added_variables,
    "partial_residual": predictors.partial_residuals,
    "penalty": penalty,
    "random_effects": random_effects,
}


def model_figure(kind: str, subjects: list[Subject], options: TableOptions) -> Sheet:
    """Of one model, or of several together. `options` choose and label the coefficients."""
    first = subjects[0]
    if kind == "event_study":
        headings, records = [one.heading for one in subjects], [one.record for one in subjects]
        return event_study(headings, records, first.labels, first.choices, first.look)
    if kind != "coefficients":
        return MODEL_FIGURES[kind](first) if first.measures else fits.several_fits(subjects)
    columns = [
        Column(one.heading, lines_of(one.record, one.labels, one.look.voice), one.record.numbers, None)
        for one in subjects
    ]
    if not first.choices.columns:
        return coefficients(columns, options, first.look)
    try:
        return coefficients(columns, options.model_copy(update={"keep": first.choices.columns}), first.look)
    except Problem as problem:
        raise Problem(problem.message, "columns") from None
