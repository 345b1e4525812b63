"""Prediction on rows that a model has not seen. All that a model learns, it learns again in each training set."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from regmill.config.expression import Node
from regmill.config.formula import Formula
from regmill.stats.covariance import FULL_LEVERAGE, Errors
from regmill.stats.design import Coding, Design
from regmill.stats.fit import fit_model
from regmill.stats.inference import critical_value
from regmill.stats.influence import measure_influence
from regmill.stats.penalty import shrink
from regmill.stats.prediction import predict
from regmill.stats.selection import select_terms


@dataclass(frozen=True)
class Recipe:
    formula: Formula
    coding: Coding
    family: str = "gaussian"
    weights: str | None = None
    penalty: dict[str, Any] | None = None
    search: dict[str, Any] | None = None

    @property
    def has_fixed_design(self) -> bool:
        """Least squares on columns that do not depend on which rows are in."""
        nodes = [node for factor in (self.formula.outcome, *self.formula.factors) for node in factor.walk()]
        learns = any(node.calls("center", "scale", "poly", "bs", "ns") for node in nodes)
        return self.family == "gaussian" and not (self.penalty or self.search or learns)

    def baseline(self) -> "Recipe":
        """The training mean, which is also what an intercept-only logit or probit predicts."""
        return Recipe(Formula(self.formula.outcome, ()), self.coding)

    def weights_in(self, frame: pd.DataFrame) -> np.ndarray | None:
        return frame[self.weights].to_numpy(float) if self.weights else None


def forecast(recipe: Recipe, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Per test row: observed, predicted (NaN for a level that training lacked), and whether its interval covers it."""
    weights, is_binary = recipe.weights_in(train), recipe.family != "gaussian"
    if (reduced := _without_constants(recipe.formula, train)) != recipe.formula:
        # What never varied in training says nothing about a row in which it differs.
        dropped = [name for name in recipe.formula.predictors if name not in reduced.predictors]
        unseen = (test[dropped] != train[dropped].iloc[0]).any(axis=1)
        return forecast(replace(recipe, formula=reduced), train, test).mask(unseen, axis=0)
    design = Design(recipe.formula, train, recipe.coding, is_binary, any_reference=True)
    if recipe.search:
        chosen, _ = select_terms(design, recipe.family, weights, recipe.search)
        return forecast(replace(recipe, formula=recipe.formula.with_terms(chosen), search=None), train, test)
    matrix, observed = design.encode(design.values_for(test), len(test)), design.outcome_for(test)
    if recipe.penalty:
        predicted = matrix @ shrink(design, weights, recipe.penalty, with_path=False).coefficients
        return _forecasts(test, observed, predicted, np.nan)
    result = predict(fit_model(design, recipe.family, weights, Errors())[0], matrix, recipe.weights_in(test))
    covered = np.nan if is_binary else (result["pi_low"] <= observed) & (observed <= result["pi_high"])
    return _forecasts(test, observed, result["fit"], covered)


def _without_constants(formula: Formula, rows: pd.DataFrame) -> Formula:
    """Less the terms that a constant column makes redundant."""
    constant = {name for name in formula.predictors if (rows[name].array == rows[name].array[0]).all()}
    present: set[frozenset[Node]] = {frozenset(term) for term in formula.terms} | (
        {frozenset()} if formula.intercept else set()
    )
    varying = [frozenset(factor for factor in term if not constant >= set(factor.names())) for term in formula.terms]
    return formula.with_terms(
        i for i, term in enumerate(formula.terms) if len(varying[i]) == len(term) or varying[i] not in present
    )


def leave_one_out(recipe: Recipe, frame: pd.DataFrame) -> pd.DataFrame:
    """In closed form, for a recipe with a fixed design."""
    fit, _ = fit_model(Design(recipe.formula, frame, recipe.coding), "gaussian", recipe.weights_in(frame), Errors())
    observed = fit.design.outcome
    errors = (observed - fit.fitted) / np.where(fit.leverage > FULL_LEVERAGE, np.nan, 1 - fit.leverage)
    covered = np.abs(measure_influence(fit).studentized) <= critical_value(fit.n - fit.k - 1)
    return _forecasts(frame, observed, observed - errors, covered)


def _forecasts(rows: pd.DataFrame, observed: np.ndarray, predicted: np.ndarray, covered: Any) -> pd.DataFrame:
    return pd.DataFrame({"observed": observed, "predicted": predicted, "covered": covered}, rows.index, dtype=float)


def score(forecasts: pd.DataFrame, baseline: pd.DataFrame, is_binary: bool) -> dict[str, float | None]:
    observed, predicted = forecasts["observed"].to_numpy(), forecasts["predicted"].to_numpy()
    errors = observed - predicted
    squared, naive = float(np.mean(errors**2)), float(np.mean((observed - baseline["predicted"].to_numpy()) ** 2))
    scores: dict[str, float | None] = {
        "rmse": squared**0.5,
        "mae": float(np.abs(errors).mean()),
        "r2": 1 - squared / naive if naive else None,
        "bias": float(-errors.mean()),
    }
    if not is_binary:
        return scores | {"coverage": float(forecasts["covered"].to_numpy().mean())}
    given = np.where(observed == 1, predicted, 1 - predicted).clip(1e-15, 1)  # least squares can leave 0 to 1
    return scores | {"log_loss": float(-np.log(given).mean()), "brier": squared, "auc": _auc(observed, predicted)}


def _auc(observed: np.ndarray, predicted: np.ndarray) -> float | None:
    events, others = predicted[observed == 1], predicted[observed == 0]
    if not len(events) or not len(others):
        return None
    return float(stats.mannwhitneyu(events, others, method="asymptotic").statistic) / (len(events) * len(others))


def drift(train: pd.DataFrame, later: pd.DataFrame, columns: Iterable[str]) -> dict[str, float]:
    """How far each numeric column's mean has moved, in standard deviations of the training rows."""
    numeric = [name for name in columns if train[name].dtype.kind in "fi" and train[name].std() > 0]
    return {name: float((later[name].mean() - train[name].mean()) / train[name].std()) for name in numeric}
