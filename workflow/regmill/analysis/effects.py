"""Slopes that no single coefficient gives: within an interaction, and on the outcome's scale."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from regmill.analysis.inference import contrast_errors, infer
from regmill.config.columnwise import as_text
from regmill.config.expression import Node
from regmill.config.formula import factor_key, names_in, term_key
from regmill.config.names import slug
from regmill.estimators.design import Design, Values, is_dummy
from regmill.estimators.fit import Fit
from regmill.problems import Problem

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
    moved = {*factor.names(), *design.moving_with(factor.names())}
    shared = any(moved & {*other.names()} for other in design.formula.factors if other != factor)
    shared = shared or bool(moved & {*design.derived})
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
    shares = np.full(fit.n, 1 / fit.n) if fit.weights is None else fit.weights / fit.weights.sum()

    def mean_at(linear: np.ndarray, columns: list[int], change: np.ndarray) -> np.ndarray:
        """The mean outcome and its gradient, where some columns of the design have changed."""
        slope = shares * fit.slope(linear)
        gradient = fit.along_design(slope) + slope @ change @ fit.basis.t[columns]
        return np.concatenate([[shares @ fit.mean(linear)], gradient, shares @ fit.ancillary_slopes(linear)])

    def average(name: str, values: Any) -> np.ndarray:
        """With the column set to these values."""
        moved = {name, *design.moving_with([name])}
        columns = [at for at, own in enumerate(design.columns) if moved & {*names_in(one.factor for one in own)}]
        rows = design.following(design.frame.assign(**{name: values}), [name])
        changed = design.encode(design.values_for(rows), fit.n, columns)
        changed -= design.encode(design.values, fit.n, columns)
        return mean_at(fit.linear + changed @ fit.estimate.coefficients[columns], columns, changed)

    @cache
    def along_linear() -> np.ndarray:
        step, nothing = 1e-5 * fit.link_scale, np.zeros((fit.n, 0))
        return (mean_at(fit.linear + step, [], nothing) - mean_at(fit.linear - step, [], nothing)) / (2 * step)

    def plain_slope(at: int) -> np.ndarray:
        """Of a column that enters only as itself, and so moves the linear predictor alike in every row."""
        effect = fit.estimate.coefficients[at] * along_linear()
        effect[1 : 1 + fit.k] += along_linear()[0] * fit.basis.t[at]
        return effect

    for name in (name for name in design.formula.predictors if name not in design.derived):
        column, key = design.frame[name], factor_key(Node("name", name))
        moved = {name, *design.moving_with([name])}
        users = [factor for factor in design.formula.factors if moved & {*factor.names()}]
        own = [f for f in users if f in design.levels and Node("name", name) in (f, *f.args[:1]) and not f.calls("I")]
        if own and len(levels := design.levels[own[0]]) <= _MOST_LEVELS:
            distinct = column.drop_duplicates()
            by_level = dict(zip(as_text(distinct), distinct, strict=True))
            if set(levels) <= set(by_level):
                base = average(name, by_level[levels[0]])
                effects |= {f"{slug(key)}_{slug(one)}": average(name, by_level[one]) - base for one in levels[1:]}
        elif column.dtype.kind in "fi" and not any(factor in design.levels for factor in users):
            terms = [at for at, term in enumerate(design.formula.terms) if set(term) & set(users)]
            if is_dummy(column.to_numpy()):
                effects[key] = average(name, 1.0) - average(name, 0.0)
            elif [design.formula.terms[at] for at in terms] == [(Node("name", name),)]:
                effects[key] = plain_slope(design.term_columns[terms[0]][0])
            elif not any(design.form(factor) == "dummy" for factor in users):  # a step has no slope
                step = _step(column)
                try:
                    effects[key] = (average(name, column + step) - average(name, column - step)) / (2 * step)
                except Problem:  # no derivative exists at some row, as for sqrt at zero
                    continue
    if not effects:
        return {}
    table = np.array(list(effects.values()))
    return dict(zip(effects, infer(table[:, 0], fit.errors_along(table[:, 1:]), fit.df), strict=True))


def _step(column: pd.Series) -> float:
    """Small beside the spread, and never across zero, where a log ends."""
    return 1e-5 * float(column.std()) if column.min() <= 0 else min(1e-5 * column.std(), 1e-3 * column.min())
