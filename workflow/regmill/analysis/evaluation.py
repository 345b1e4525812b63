"""Prediction on rows that a model has not seen. All that a model learns, it learns again in each training set."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from regmill.analysis.influence import measure_influence
from regmill.analysis.prediction import predict_points
from regmill.analysis.selection import select_terms
from regmill.config.estimators import Offer
from regmill.config.expression import Node
from regmill.config.formula import Formula, parse_formula
from regmill.estimators.covariance import FULL_LEVERAGE, critical_value
from regmill.estimators.design import learning_nodes
from regmill.estimators.fit import Fit, Points
from regmill.estimators.model import Model, informative_rows
from regmill.estimators.registry import fit_model
from regmill.problems import Problem, counted
from regmill.records.lineups import Candidate
from regmill.records.models import ModelSpec


def baseline_for(spec: ModelSpec) -> Candidate:
    """The training mean, which is also what an intercept alone predicts under any link."""
    return Candidate(ModelSpec({}, Formula(parse_formula(spec.formula).outcome, ()).text, [], spec.coding))


def forecast(candidate: Candidate, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Per test row: observed, predicted (NaN for a level that training lacked), and whether its interval covers it."""
    spec, formula = candidate.model, parse_formula(candidate.model.formula)
    if train.empty:
        raise Problem("there is no row to train on. Hold out fewer.")
    if formula.absorbed:
        train = train[informative_rows(spec, train, keep_singletons=True).kept]
    if (reduced := _without_constants(formula, train)) != formula:
        # What never varied in training says nothing about a row in which it differs.
        dropped = [name for name in formula.predictors if name not in reduced.predictors]
        unseen = (test[dropped] != train[dropped].iloc[0]).any(axis=1)
        return forecast(replace(candidate, model=replace(spec, formula=reduced.text)), train, test).mask(unseen, axis=0)
    if candidate.search:
        chosen, _ = select_terms(fit_model(Model(replace(spec, reml=False), train, True)), candidate.search)
        return forecast(Candidate(replace(spec, formula=formula.with_terms(chosen).text)), train, test)
    fit = fit_model(Model(spec, train, only_predicts=True))
    points = fit.points(fit.design.encode(fit.design.values_for(test), len(test)), test)
    result = predict_points(fit, points, test[spec.weights].to_numpy(float) if spec.weights else None)
    if count := int(np.count_nonzero(np.abs(result["fit"]) > 1e150)):
        raise Problem(f"it predicts a boundless outcome for {counted(count, 'row')}. Transform its extreme predictors.")
    covered = fit.covers(test, points, result["pi_low"], result["pi_high"])
    return _forecasts(test, fit.design.outcome_for(test), result["fit"], covered)


def _without_constants(formula: Formula, rows: pd.DataFrame) -> Formula:
    """Less the terms that a constant column makes redundant."""
    constant = {name for name in formula.predictors if (rows[name].array == rows[name].array[0]).all()}
    present: set[frozenset[Node]] = {frozenset(term) for term in formula.terms} | (
        {frozenset()} if formula.has_constant else set()
    )
    varying = [frozenset(factor for factor in term if not constant >= set(factor.names())) for term in formula.terms]
    present -= {varying[i] for i, term in enumerate(formula.terms) if term in formula.endogenous}  # these must stay
    return formula.with_terms(
        i for i, term in enumerate(formula.terms) if len(varying[i]) == len(term) or varying[i] not in present
    )


def leave_one_out(candidate: Candidate, frame: pd.DataFrame, most_refits: int) -> pd.DataFrame | None:
    """From one design and one fit, or None where each row's model has to be built again."""
    spec, formula = candidate.model, parse_formula(candidate.model.formula)
    if candidate.search or learning_nodes(formula) or Offer.INFLUENCE not in spec.kind.offers:
        return None
    if Offer.SUM_OF_SQUARES not in spec.kind.offers and (formula.absorbed or len(frame) > most_refits):
        return None
    fit = fit_model(Model(spec, frame, only_predicts=True))
    if not fit.offers(Offer.SUM_OF_SQUARES):
        return None if fit.other_parameters else _refit_each(fit)
    if not fit.offers(Offer.INFLUENCE):
        return None
    observed = fit.design.outcome
    errors = (observed - fit.fitted) / np.where(fit.leverage > FULL_LEVERAGE, np.nan, 1 - fit.leverage)
    covered = np.abs(measure_influence(fit).studentized) <= critical_value(fit.df_resid - 1)
    return _forecasts(frame, observed, observed - errors, covered)


def _refit_each(fit: Fit) -> pd.DataFrame | None:
    """For a model whose intervals follow from its mean alone. Each refit starts at the whole sample's optimum."""
    columns, every, frame = fit.directions(fit.design.matrix), np.arange(fit.n), fit.design.frame
    linear, start = np.full(fit.n, np.nan), fit.optimum
    for row in np.flatnonzero(fit.leverage <= FULL_LEVERAGE):
        kept = np.delete(every, row)
        optimum = fit.maximise(fit.rows.take(kept), columns[kept], start.at(kept))
        if optimum.doubtful:
            return None  # the long way finds out why
        linear[row] = columns[row] @ optimum.coefficients
    linear += fit.rows.offset
    covered = fit.covers(frame, Points(linear, columns), *fit.interval(linear, 0 * linear, 1.0))
    return _forecasts(frame, fit.design.outcome, fit.mean(linear), covered)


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
    ranks = pd.Series(predicted).rank().to_numpy()[observed == 1]  # Mann and Whitney's U
    return float(ranks.mean() - (len(events) + 1) / 2) / len(others)


def drift(train: pd.DataFrame, later: pd.DataFrame, columns: Iterable[str]) -> dict[str, float]:
    """How far each numeric column's mean has moved, in standard deviations of the training rows."""
    numeric = [name for name in columns if train[name].dtype.kind in "fi" and train[name].std() > 0]
    return {name: float((later[name].mean() - train[name].mean()) / train[name].std()) for name in numeric}
