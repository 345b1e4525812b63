"""Every figure of one model, by the name that `figures:` gives it."""

from collections.abc import Callable

from regmill.config.schema.tables import TableOptions
from regmill.present.figures import lineups, relations, residuals
from regmill.present.figures.sheet import Sheet
from regmill.present.figures.subject import Subject
from regmill.present.tables.lineup import lines_of
from regmill.present.tables.regression import Column


def _coefficients(subject: Subject) -> Sheet:
    column = Column("", lines_of(subject.record, subject.labels), subject.record.numbers, "")
    return lineups.coefficients([column], TableOptions(), subject.decimal)


MODEL_FIGURES: dict[str, Callable[[Subject], Sheet]] = {
    "diagnostics": residuals.diagnostics,
    "cooks": residuals.cooks,
    "histogram": residuals.histogram,
    "residuals": residuals.by_predictor,
    "order": residuals.by_order,
    "binned": residuals.binned,
    "scatter": relations.scatter,
    "influence": relations.influence,
    "added_variable": relations.added_variables,
    "partial_residual": relations.partial_residual,
    "penalty": relations.penalty,
    "coefficients": _coefficients,
}
