"""Rows that a model can fit perfectly by sending a coefficient to infinity."""

import numpy as np

from regmill.config.formula import term_name
from regmill.estimators.design import Design
from regmill.problems import Problem, listing


def refuse_separation(design: Design, sides: np.ndarray) -> None:
    """A row's side is 1 if it fits better as its prediction rises, -1 as it falls, and 0 if it has a best value."""
    from scipy import optimize

    if not sides.any():
        return
    columns, lead = _scaled(design), [0] if design.formula.has_constant else []
    shift = 1 if design.formula.absorbed else 0

    def separate(terms: list[int]) -> bool:
        used = lead + [column + shift for term in terms for column in design.term_columns[term]]
        if not used:
            return False
        rows = columns[:, used] / np.abs(columns[:, used]).max(axis=1, keepdims=True).clip(1e-300)
        free, held = np.unique(rows[sides != 0] * sides[sides != 0, None], axis=0), np.unique(rows[sides == 0], axis=0)
        best = optimize.linprog(-free.sum(axis=0), -free, np.zeros(len(free)), held, np.zeros(len(held)), (-1, 1))
        return bool(best.success and -best.fun > 1e-5)

    terms = list(range(len(design.formula.terms)))
    if not separate(terms):
        return
    for term in reversed(terms.copy()):
        if separate(fewer := [other for other in terms if other != term]):
            terms = fewer
    names = listing(term_name(design.formula.terms[term]) for term in terms) or "the intercept"
    how = "" if sides.all() else " (as where a level has nothing but zeros)"
    raise Problem(
        f"separation: {names} predicts the outcome perfectly in some rows{how}, so no finite estimate exists. "
        "Take it out, merge its rare levels, or filter those rows out."
    )


def _scaled(design: Design) -> np.ndarray:
    """By medians, since one extreme row would squeeze the others into the solver's tolerance."""
    columns = design.encode(design.values, len(design.outcome))
    for column in columns.T[design.formula.intercept :]:
        column -= np.median(column) if design.formula.has_constant else 0
        column /= np.median(np.abs(column[column != 0])) if column.any() else 1
    return np.column_stack([np.ones(len(columns)), columns]) if design.formula.absorbed else columns
