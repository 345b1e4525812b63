"""Series that wander, and models that need more of their past."""

from dataclasses import replace
from itertools import count

import numpy as np

from regmill.analysis.appraisal.dependence import look_for_dependence
from regmill.analysis.appraisal.lead import Lead, Mend
from regmill.analysis.appraisal.trial import Trial, factor_of
from regmill.config.expression import Node
from regmill.records.findings import Finding, Grade, Remedy, Topic, finding, step

_WANDERS = 0.8  # a persistence below this is never taken for a unit root
_MOST_LAGGED = 4


def look_for_unit_root(trial: Trial, mended: Trial) -> Finding | None:
    """Whether the residuals return to their mean too slowly to be told from a random walk.

    n(1 − ρ) is Dickey and Fuller's statistic. Under a unit root it grows with the series that the fit may use.
    """
    fit, layout = trial.fit, trial.layout
    if not layout.is_series or trial.outcome_lags or fit.kind.outcome != "number" or "limits" in fit.kind.reads:
        return None
    persistence = layout.persistence(trial.residuals)
    if persistence < _WANDERS or not _wanders(trial, fit.design.outcome):
        return None
    # A true trend or curve also makes residuals wander, until it is mended. But a spline can follow a random walk.
    splines = [one for one in mended.formula.factors if one.calls("ns") and one not in trial.formula.factors]
    left = mended.layout.persistence(mended.residuals)
    judged, left = (trial, persistence) if splines and left > 0.5 else (mended, left)
    columns = [x for one, x in judged.fit.design.values.items() if one not in judged.fit.design.levels]
    series = sum(x.shape[1] if x.ndim > 1 else _wanders(judged, x) for x in columns)
    is_slow = left > _WANDERS - 0.1 and trial.n * (1 - left) < 19 + 7 * series
    return finding(Topic.UNIT_ROOT, Grade.FOUND, size=persistence) if is_slow else None


def _wanders(trial: Trial, values: np.ndarray) -> bool:
    return trial.layout.persistence(values - values.mean()) > _WANDERS


def difference(trial: Trial) -> Mend:
    """Changes in place of levels. The intercept takes the place of a trend."""
    formula, design, layout = trial.formula, trial.fit.design, trial.layout
    columns: dict[str, np.ndarray] = {}

    def change(node: Node, values: np.ndarray) -> Node:
        name = factor_of(f"diff({node})")
        columns[name.value] = values - layout.lagged(values, absent=np.nan)
        return name

    terms = []
    for term in formula.terms:
        if all(factor in design.levels for factor in term):
            terms.append(term)
        elif len(term) > 1 or design.form(term[0]) == "basis" or formula.instruments:
            return step(Remedy.DIFFERENCE), None
        elif trial.sources(term[0]) != {layout.time}:
            terms.append((change(term[0], design.values[term[0]]),))
    changes = replace(formula, outcome=change(formula.outcome, design.outcome), terms=tuple(terms))
    return step(Remedy.DIFFERENCE), trial.changed(changes, trial.frame.assign(**columns).dropna(subset=list(columns)))


def look_for_missing_lags(trial: Trial) -> Lead | None:
    """Beside a lagged outcome, related residuals are a fault of the mean."""
    if not trial.layout.is_series or not trial.outcome_lags or not (dependence := look_for_dependence(trial)).found:
        return None
    # Errors that persist make curves in series that trend, more than curves make errors persist.
    share = 2 * trial.share(trial.unexplained(trial.layout.lagged(trial.residuals, dependence.lag), weighted=True))
    return Lead(dependence.findings[0], share, lambda: [add_lags(trial, dependence.lag)])


def add_lags(trial: Trial, least: int) -> Mend:
    """A lag of the outcome. The first time, also the predictors' lags, as errors that persist imply those."""
    design, layout = trial.fit.design, trial.layout
    lag = next(lag for lag in count(least) if lag not in trial.outcome_lags)
    wanted = [(trial.formula.outcome, design.outcome, lag)]
    if len(trial.outcome_lags) <= 1 and len(trial.numeric) <= _MOST_LAGGED + 1:
        own = set(trial.formula.outcome.names()) | {layout.time}
        wanted += [
            (factor, design.values[factor], 1)
            for factor in trial.numeric
            if not factor.unfolded and factor not in trial.lagged_outcomes and own.isdisjoint(trial.sources(factor))
        ]
    added = {
        factor_of(f"lag({node}, {by})" if by > 1 else f"lag({node})"): layout.lagged(values, by, np.nan)
        for node, values, by in wanted
    }
    columns = {node.value: values for node, values in added.items() if node not in trial.formula.factors}
    frame, names = trial.frame.assign(**columns).dropna(subset=list(columns)), [Node("name", one) for one in columns]
    return step(Remedy.ADD_LAGS, added=" + ".join(columns)), trial.with_terms(*names, frame=frame)
