"""Whether residuals depend on one another, and what is new in each once that is taken out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from regmill.analysis.appraisal.layout import group_means
from regmill.analysis.appraisal.lead import Lead
from regmill.analysis.appraisal.trial import Sign, Trial, alike_within, standardised
from regmill.estimators.groups import is_nested
from regmill.records.findings import Case, Finding, Grade, Remedy, Topic, finding, step

_LEVEL, _LEAST_CORRELATION = 0.01, 0.1
_LEAST_INFLATION = 0.2  # of the variance of a mean, by the correlation within groups
_LAGS = (1, 2, 3, 4)
_LATER_LAG_COST = 8  # Bonferroni's share: most dependence shows at the first lag


@dataclass(frozen=True)
class Dependence:
    findings: list[Finding]
    in_groups: bool = False
    lag: int = 0  # the one at which residuals are most related, if they are
    persistence: float = 0.0

    @property
    def found(self) -> bool:
        return any(one.grade == Grade.FOUND for one in self.findings)


def look_for_dependence(trial: Trial) -> Dependence:
    layout = trial.layout
    if layout.groups is not None and not layout.is_series:
        return _within_groups(trial, layout.groups)
    if layout.unit or layout.periods is not None or (trial.formula.groups and not layout.time):
        return Dependence([])
    return _in_sequence(trial)


def _is_clustered(trial: Trial, groups: np.ndarray) -> bool:
    return bool(trial.spec.se.clusters) and any(is_nested(groups, own) for own in trial.fit.model.errors.clusters)


def _within_groups(trial: Trial, groups: np.ndarray) -> Dependence:
    layout, name = trial.layout, trial.layout.group
    is_plain = trial.fit.kind.outcome == "number" and bool(layout.unit)
    topic = Topic.AUTOCORRELATION if is_plain else Topic.DEPENDENCE_WITHIN_UNITS
    alike = Sign() if (has_effects := trial.has_effects_of(name)) else alike_within(trial.residuals, groups)
    sizes = np.bincount(groups)
    grade = alike.grade(_LEVEL, _LEAST_INFLATION / (sizes @ sizes / trial.n - 1))
    serial = _serial_within(trial, groups, has_effects or alike.p < 0.05) if layout.unit else Sign()
    is_serial = serial.grade(_LEVEL, _LEAST_CORRELATION) == Grade.FOUND
    sign, case, in_groups = alike, Case.WITHIN_UNITS, grade == Grade.FOUND
    if not in_groups and serial.p < alike.p:
        sign, case, grade = serial, Case.PLAIN, serial.grade(_LEVEL, _LEAST_CORRELATION)
    elif has_effects and not layout.unit:
        return Dependence([], True)
    if grade == Grade.FOUND and trial.outcome_lags:
        topic, case = Topic.AUTOCORRELATION, Case.LAGGED_OUTCOME
    elif grade == Grade.FOUND and (_is_clustered(trial, groups) or (trial.spec.se.kind == "hac" and not in_groups)):
        grade = Grade.COVERED
    found = finding(
        topic, grade, case, p=sign.p, size=sign.size, column=layout.time if case == Case.PLAIN else name, lag=1
    )
    return Dependence([found], in_groups or has_effects, int(is_serial), serial.size)


def _serial_within(trial: Trial, groups: np.ndarray, demeaned: bool) -> Sign:
    """Taking out a unit's mean leaves neighbours a correlation of −1/(T − 1), which is allowed for."""
    residuals, sizes = trial.residuals, np.bincount(groups)[groups]
    if demeaned:
        residuals = (residuals - group_means(residuals, groups)) * (sizes > 2)
    residuals = residuals.clip(-(far := 3 * residuals.std()), far)
    earlier = trial.layout.lagged(residuals)
    products = earlier * (residuals + (earlier / (sizes - 1).clip(1) if demeaned else 0))
    if np.count_nonzero(products) < 10:
        return Sign()
    sums = np.bincount(groups, products)
    z = sums.sum() / np.sqrt(max(products @ products, len(sums) * sums.var()))
    # Slopes of a unit's own take out more, and that is not allowed for.
    p = special.ndtr(-z) if trial.formula.random else 2 * special.ndtr(-abs(z))
    return Sign(float(p), float(sums.sum() / (earlier @ earlier)))


def _in_sequence(trial: Trial) -> Dependence:
    """Breusch and Godfrey's regression, whose slope is not shrunk by a lagged outcome as the plain correlation is."""
    layout, se, signs = trial.layout, trial.spec.se, {}
    level = _LEVEL if layout.time else _LEVEL / 5  # the file's order mostly means nothing
    for lag in _LAGS if layout.time and trial.n > 30 else _LAGS[:1]:
        earlier = layout.lagged(trial.residuals, lag)
        if (added := trial.unexplained(earlier, weighted=True)) is not None:
            sign = Sign(trial.test(added, dependent=False).p, float(added @ trial.residuals / (added @ earlier)))
            signs[lag] = sign.among(_LATER_LAG_COST if lag > 1 else 1)
        if signs.get(lag, Sign()).grade(_LEVEL, _LEAST_CORRELATION) == Grade.FOUND:
            break
    if not signs:
        return Dependence([])
    lag = min(signs, key=lambda lag: (signs[lag].grade(_LEVEL, _LEAST_CORRELATION) != Grade.FOUND, signs[lag].p))
    sign = Sign(signs[lag].p, float(np.clip(signs[lag].size, -1, 1)))
    grade, case = sign.grade(level, _LEAST_CORRELATION), Case.PLAIN if layout.time else Case.FILE_ORDER
    if (factor := trial.sorted_by) and grade != Grade.ABSENT:
        return Dependence([finding(Topic.AUTOCORRELATION, Grade.NOTED, Case.SORTED, along=[factor.written])])
    is_related, lags = grade == Grade.FOUND, newey_west_lags(trial.n, sign.size, lag)
    if is_related and trial.outcome_lags:
        case = Case.LAGGED_OUTCOME
    elif is_related and se.kind in ("hac", "cluster"):
        grade, case = Grade.COVERED, Case.SHORT_LAGS if se.kind == "hac" and 2 * se.lags < lags else case
    found = finding(
        Topic.AUTOCORRELATION, grade, case, p=sign.p, size=sign.size, column=layout.time, lag=lag, lags=lags
    )
    return Dependence([found], False, lag if is_related else 0, sign.size)


def newey_west_lags(n: int, persistence: float, lag: int) -> int:
    """Andrews's choice for an autoregression, and no fewer than Newey and West's."""
    rho = min(abs(persistence), 0.97)
    andrews = 1.1447 * (4 * rho**2 / (1 - rho**2) ** 2 * n) ** (1 / 3) * lag
    return max(1, int(min(max(andrews, 4 * (n / 100) ** (2 / 9)), n / 4)))


def innovations(trial: Trial, dependence: Dependence) -> np.ndarray:
    """The residuals at one variance, less what their group and their past predict."""
    values, layout = trial.residuals / np.sqrt(trial.spare.clip(0.05)), trial.layout
    if dependence.in_groups and (groups := layout.groups) is not None:
        sizes = np.bincount(groups)[groups]
        values = np.where(sizes > 1, (values - group_means(values, groups)) / np.sqrt(1 - 1 / sizes.clip(2)), values)
    if dependence.lag:
        past = np.array([layout.lagged(values, lag) for lag in range(1, dependence.lag + 1 + (not layout.unit))])
        fresh = values - np.linalg.lstsq(past @ past.T, past @ values)[0] @ past
        if (first := past[0] == 0).any() and not first.all():  # they have no past to take out
            fresh[first] *= fresh[~first].std() / values[first if first.sum() > 20 else slice(None)].std()
        values = fresh
    return values / (values.std() or 1)


def look_for_varying_slope(trial: Trial) -> Lead | None:
    """Whether the groups of a mixed model differ in a slope that it holds the same for all."""
    formula, tested = trial.formula, []
    if len(formula.random) != 1:
        return None
    random, groups = formula.random[0], trial.fit.rows.random[0].codes
    residuals = trial.residuals - group_means(trial.residuals, groups)
    for factor in trial.numeric:
        x = standardised(trial.fit.design.values[factor])
        within = x - group_means(x, groups)
        if (factor,) not in random.terms and within @ within > 1e-6 * (x @ x):
            tested.append((_own_slopes(within, residuals, groups), factor))
    if not tested:
        return None
    sign, factor = min(tested, key=lambda one: one[0].p)
    sign, wider = sign.among(len(tested)), replace(random, terms=(*random.terms, (factor,)))
    grade = sign.grade(_LEVEL / 2, 0.01)
    grade = Grade.COVERED if grade == Grade.FOUND and trial.spec.se.clusters else grade
    found = finding(Topic.VARYING_SLOPE, grade, p=sign.p, size=sign.size, along=[factor.written])
    mend = step(Remedy.VARY_SLOPE, added=str(wider))
    return Lead(found, 0, lambda: [(mend, trial.changed(replace(formula, random=(wider,))))])


def _own_slopes(x: np.ndarray, residuals: np.ndarray, groups: np.ndarray) -> Sign:
    """The F test of a slope for each group, allowing for a variance that changes with x."""
    lengths = np.bincount(groups, x * x)
    slopes = np.bincount(groups, x * residuals) / np.where(lengths > 1e-12, lengths, np.inf)
    df = np.count_nonzero(slopes) - 1
    left, spare = residuals - slopes[groups] * x, len(x) - len(lengths) - df - 1
    if df < 1 or spare < 5:
        return Sign()
    room = 1 - 1 / np.bincount(groups)[groups] - x * x / lengths[groups].clip(1e-12)
    variance = max(left @ left / spare, (x * x) @ (left * left) / ((x * x) @ room))
    explained = slopes**2 @ lengths
    excess = (explained - df * variance) / (residuals @ residuals)
    return Sign(float(special.fdtrc(df, spare, explained / df / variance)), max(float(excess), 0))
