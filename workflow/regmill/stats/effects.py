"""Slopes that no single coefficient gives: within an interaction, and on the probability scale."""

from typing import Any

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text
from regmill.config.expression import Node
from regmill.config.formula import factor_key, term_key
from regmill.config.names import slug
from regmill.problems import Problem
from regmill.stats import binary
from regmill.stats.design import Design, Values
from regmill.stats.fit import Fit
from regmill.stats.inference import contrast_errors, infer

_MOST_LEVELS = 50


def typical_values(design: Design, count: int) -> Values:
    """Numbers at their mean and factors at their reference level."""
    return {
        factor: np.zeros(count, int) if factor in design.levels else np.repeat(values.mean(axis=0)[None], count, axis=0)
        for factor, values in design.values.items()
    }


def simple_slopes(fit: Fit) -> dict[str, Any]:
    """For each two-way interaction, the focal factor's slope along its moderator."""
    design, found = fit.design, {}
    for term in (term for term in design.formula.terms if len(term) == 2):
        # A slope needs a factor that can change alone, which x cannot do beside I(x**2).
        able = [factor for factor in term if _has_one_slope(design, factor)]
        if not able:
            continue
        focal = min(able, key=lambda factor: design.form(factor) in ("level", "dummy"))
        moderator = term[1] if focal == term[0] else term[0]
        points = _moderator_points(design, moderator)
        if not points:
            continue
        values = typical_values(design, len(points)) | {moderator: np.array([value for _, _, value in points])}
        low, high = (design.encode(values | {focal: np.full(len(points), end)}, len(points)) for end in (0, 1))
        slopes = infer((high - low) @ fit.estimate.coefficients, contrast_errors(fit, high - low), fit.df)
        found[term_key(term)] = {
            "focal": focal.written,
            "moderator": moderator.written,
            "at": {key: {"value": shown} | slope for (key, shown, _), slope in zip(points, slopes, strict=True)},
        }
    return found


def _has_one_slope(design: Design, factor: Node) -> bool:
    shared = any(set(other.names()) & set(factor.names()) for other in design.formula.factors if other != factor)
    return not shared and design.form(factor) != "basis" and len(design.levels.get(factor, "01")) == 2


def _moderator_points(design: Design, moderator: Node) -> list[tuple[str, Any, float]]:
    """Each point's key, its value as shown, and its value in the design."""
    form, values = design.form(moderator), design.values[moderator]
    if form == "level":
        levels = design.levels[moderator]
        return [(slug(level), level, code) for code, level in enumerate(levels)] if len(levels) <= _MOST_LEVELS else []
    sharing = [factor for factor in design.formula.factors if set(factor.names()) & set(moderator.names())]
    interacting = {factor for term in design.formula.terms if len(term) > 1 for factor in term}
    if form == "basis" or len(interacting.intersection(sharing)) > 1:  # its square, standing alone, cancels out
        return []
    if form == "dummy":
        return [("0", 0, 0.0), ("1", 1, 1.0)]
    mean, spread = float(values.mean()), float(values.std(ddof=1))
    mean = mean if abs(mean) > 1e-12 * spread else 0.0  # as center() leaves it
    return [(key, value, value) for key, value in (("low", mean - spread), ("mean", mean), ("high", mean + spread))]


def average_marginal_effects(fit: Fit) -> dict[str, dict[str, float]]:
    """Per column, through every term that uses it; statsmodels would treat x, I(x**2) and x:z as unrelated."""
    design, effects = fit.design, dict[str, np.ndarray]()

    def average(name: str, values: Any) -> np.ndarray:
        """The mean probability with the column set to these values, and its gradient."""
        matrix = design.encode(design.values_for(design.frame.assign(**{name: values})), fit.n)
        linear = matrix @ fit.estimate.coefficients
        weights = np.full(fit.n, 1 / fit.n) if fit.weights is None else fit.weights / fit.weights.sum()
        slope = weights * np.exp(binary.log_density(fit.family, linear))
        return np.append(weights @ binary.probability(fit.family, linear), slope @ matrix)

    for name in design.formula.predictors:
        column, key = design.frame[name], factor_key(Node("name", name))
        users = [factor for factor in design.formula.factors if name in factor.names()]
        own = [f for f in users if f in design.levels and Node("name", name) in (f, *f.args[:1]) and not f.calls("I")]
        if own and len(levels := design.levels[own[0]]) <= _MOST_LEVELS:
            distinct = column.drop_duplicates()
            by_level = dict(zip(as_text(distinct), distinct, strict=True))
            if set(levels) <= set(by_level):
                base = average(name, by_level[levels[0]])
                effects |= {f"{slug(key)}_{slug(one)}": average(name, by_level[one]) - base for one in levels[1:]}
        elif column.dtype.kind in "fi" and not any(factor in design.levels for factor in users):
            if column.isin([0, 1]).all():
                effects[key] = average(name, 1.0) - average(name, 0.0)
            elif not any(design.form(factor) == "dummy" for factor in users):  # a step has no slope
                step = _step(column)
                try:
                    effects[key] = (average(name, column + step) - average(name, column - step)) / (2 * step)
                except Problem:  # no derivative exists at some row, as for sqrt at zero
                    continue
    if not effects:
        return {}
    table = np.array(list(effects.values()))
    return dict(zip(effects, infer(table[:, 0], contrast_errors(fit, table[:, 1:]), None), strict=True))


def _step(column: pd.Series) -> float:
    """Small beside the spread, and never across zero, where a log ends."""
    return 1e-5 * float(column.std()) if column.min() <= 0 else min(1e-5 * column.std(), 1e-3 * column.min())
