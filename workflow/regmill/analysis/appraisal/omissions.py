"""What time and groups add to the mean, where the model leaves them out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from regmill.analysis.appraisal.layout import group_means
from regmill.analysis.appraisal.lead import LEAST_SHARE, Lead, Mend
from regmill.analysis.appraisal.trial import Sign, Trial, alike_within, factor_of, name_of, standardised
from regmill.config.columnwise import Evaluator, kind_of
from regmill.config.expression import Node
from regmill.estimators.groups import recode
from regmill.problems import Problem
from regmill.records.findings import Grade, Remedy, Topic, finding, step

_LEVEL = 0.005
FEWEST_CLUSTERS = 10  # fewer groups get dummies, as clustered errors would be no better than none
_MOST_DUMMIES, _MOST_MEANS = 30, 20


def look_for_trend(trial: Trial) -> Lead | None:
    time = trial.layout.time
    if not time or trial.has_effects_of(time) or not trial.formula.has_constant:
        return None
    line = name_of(time) if kind_of(trial.frame[time]) == "number" else factor_of(f"days({name_of(time)})")
    if (values := _evaluated(trial, line)) is None or time in trial.given.predictors:
        return None
    straight, bent = trial.unexplained(x := standardised(values)), trial.unexplained(x * x)
    if straight is not None and bent is not None:
        bent -= straight * (straight @ bent)
        bent = bent / length if (length := np.linalg.norm(bent)) > 1e-5 else None
    elif line not in trial.formula.factors:  # another predictor counts the time
        return None
    linear, square = trial.test(straight), trial.test(bent).among(5)
    sign, added = (square, [line, factor_of(f"I({line}**2)")]) if square.p < _LEVEL <= linear.p else (linear, [line])
    added = [one for one in added if one not in trial.formula.factors]
    found = finding(Topic.TREND, sign.grade(_LEVEL, LEAST_SHARE), p=sign.p, size=sign.size, column=time)
    mend = step(Remedy.ADD_TREND, added=" + ".join(map(str, added)))
    return Lead(found, sign.size, lambda: [(mend, trial.with_terms(*added))])


def look_for_season(trial: Trial) -> Lead | None:
    if not trial.layout.is_series or not trial.formula.has_constant:
        return None
    residuals = trial.residuals
    earlier = trial.layout.lagged(residuals)
    tested = []
    for cycle in _cycles(trial):
        if (values := _evaluated(trial, cycle.args[0])) is not None and cycle not in trial.formula.factors:
            codes = recode(np.rint(100 * values).astype(int))
            if 1 <= codes.max() < min(24, trial.n / 3):
                # A smooth season would itself pass for persistence.
                fresh = (
                    residuals - max(trial.layout.persistence(residuals - group_means(residuals, codes)), 0) * earlier
                )
                tested.append(
                    (
                        min(_between(fresh, codes).p, 2 * _wave(fresh, codes)),
                        -_between(residuals, codes).size,
                        int(codes.max()) + 1,
                        cycle,
                    )
                )
    if not tested:
        return None
    p, size, count, cycle = min(tested, key=lambda one: (one[0], one[1]))
    sign = Sign(p, -size).among(len(tested))
    found = finding(Topic.SEASON, sign.grade(_LEVEL, LEAST_SHARE), p=sign.p, size=sign.size, periods=count)
    return Lead(found, sign.size, lambda: [(step(Remedy.ADD_SEASON, added=str(cycle)), trial.with_terms(cycle))])


def _cycles(trial: Trial) -> list[Node]:
    column, time = trial.frame[trial.layout.time], name_of(str(trial.layout.time))
    if kind_of(column) != "number":
        texts = [f"quarter({time})", f"month({time})"]
        if kind_of(column) == "date" and (column.max() - column.min()).days < 2 * len(column):
            texts.append(f"floor(days({time})) % 7")
    elif (column % 1 > 0).any():  # fractions of a year
        texts = [f"round({time} % 1, 2)"]
    elif column.min() > 1500 and column.max() < 2100 and len(column) < 400:  # years
        texts = []
    elif column.min() > 15000 and np.ptp(column) > 2 * len(column):  # as in 20104 and 201012
        texts = [f"{time} % {10 if column.max() < 22000 else 100}"]
    else:
        texts = [f"{time} % {period}" for period in (4, 7, 12)]
    return [factor_of(f"C({text})") for text in texts]


def _evaluated(trial: Trial, node: Node) -> np.ndarray | None:
    try:
        values = Evaluator(trial.frame).numbers(node)
    except Problem:
        return None
    return values if np.isfinite(values).all() else None


def _between(values: np.ndarray, codes: np.ndarray) -> Sign:
    """The analysis of variance, with the share explained beyond chance."""
    df, spare = int(codes.max()), len(values) - int(codes.max()) - 1
    centred = values - values.mean()
    share = min(float(np.bincount(codes, centred) ** 2 @ (1 / np.bincount(codes)) / (centred @ centred)), 1 - 1e-12)
    p = special.fdtrc(df, spare, share / df / ((1 - share) / spare))
    return Sign(float(p), max(share - (1 - share) * df / spare, 0))


def _wave(values: np.ndarray, codes: np.ndarray) -> float:
    """The p-value of one wave to a cycle, which finds a smooth season that so many means would not."""
    if (count := int(codes.max()) + 1) < 6:
        return 1.0
    amplitude = np.bincount(codes, values - values.mean()) @ np.exp(2j * np.pi * np.arange(count) / count)
    share = 2 * abs(amplitude) ** 2 / (len(values) ** 2 * values.var())
    return float(max(1 - share, 0) ** ((len(values) - 3) / 2))


def look_for_period_effects(trial: Trial) -> Lead | None:
    """Shocks that hit all the rows of a period."""
    layout, residuals = trial.layout, trial.residuals
    if layout.periods is None or not layout.time or trial.has_effects_of(layout.time):
        return None
    if layout.groups is not None:
        residuals = residuals - group_means(residuals, layout.groups)
    sign = Sign(alike_within(residuals, layout.periods).p, _between(trial.residuals, layout.periods).size)
    if layout.unit and (persistence := layout.persistence(residuals)) > 0.1:  # or neighbouring periods count twice
        fresh = residuals - persistence * layout.lagged(residuals)
        sign = Sign(max(sign.p, alike_within(fresh, layout.periods).p), sign.size)
    time, grade = layout.time, sign.grade(_LEVEL, LEAST_SHARE)
    if time in trial.spec.se.clusters and grade == Grade.FOUND:
        grade = Grade.COVERED
    found = finding(Topic.PERIOD_EFFECTS, grade, p=sign.p, size=sign.size, column=time)
    # A trend that explains most of this is the simpler account.
    return Lead(found, 0.6 * sign.size, lambda: _with_effects(trial, time, layout.periods))


def look_for_group_effect(trial: Trial) -> Lead | None:
    """Mundlak's test: whether a predictor has another slope between groups than within them."""
    name, groups, design = trial.layout.group, trial.layout.groups, trial.fit.design
    if groups is None or not name or trial.has_effects_of(name, random=False) or trial.outcome_lags:
        return None
    if groups.max() + 1 < FEWEST_CLUSTERS and not trial.formula.random:
        sign = Sign(alike_within(trial.residuals, groups).p, _between(trial.residuals, groups).size)
        if sign.grade(_LEVEL, LEAST_SHARE) == Grade.FOUND:
            found = finding(Topic.GROUP_EFFECT, Grade.FOUND, p=sign.p, size=sign.size, column=name)
            return Lead(found, sign.size, lambda: _with_effects(trial, name, groups))
    plain = [term[0] for term in trial.formula.exogenous if len(term) == 1]
    plain = [factor for factor in plain if design.form(factor) not in ("level", "basis") and trial.is_given(factor)][
        :_MOST_MEANS
    ]
    tested = [
        (trial.test(added), factor)
        for factor in plain
        if (added := trial.unexplained(group_means(standardised(design.values[factor]), groups))) is not None
    ]
    if not tested:
        return None
    sign, factor = min(tested, key=lambda one: one[0].p)
    sign = sign.among(len(tested))

    def mends() -> Iterator[Mend]:
        # Dummies for many small groups would bias a logit, and random effects already hold their place.
        if "absorbed" in trial.fit.kind.reads:
            yield from _with_effects(trial, name, groups)
        mean = factor_of(f"mean({factor}, by={name_of(name)})")
        frame = trial.frame.assign(**{mean.value: group_means(design.values[factor], groups)})
        yield step(Remedy.ADD_GROUP_MEAN, added=str(mean), old=str(factor)), trial.with_terms(mean, frame=frame)

    found = finding(Topic.GROUP_EFFECT, sign.grade(2 * _LEVEL, 0.001), p=sign.p, size=sign.size, column=name)
    return Lead(found, _between(trial.residuals, groups).size if not trial.formula.random else sign.size, mends)


def _with_effects(trial: Trial, name: str, codes: np.ndarray | None) -> Iterator[Mend]:
    """An effect for each value of a column, in place of any term of that column alone."""
    formula, column = trial.formula, name_of(name)
    terms = tuple(term for term in formula.terms if any(trial.sources(one) != {name} for one in term))
    count = 0 if codes is None else int(codes.max()) + 1
    if "absorbed" in trial.fit.kind.reads and terms and count >= FEWEST_CLUSTERS // 2:
        absorbed = replace(formula, terms=terms, intercept=False, absorbed=(*formula.absorbed, (column,)))
        yield step(Remedy.ADD_EFFECTS, column=name), trial.changed(absorbed)
    if count <= _MOST_DUMMIES:
        dummies = replace(formula, terms=(*terms, (factor_of(f"C({column})"),)))
        yield step(Remedy.ADD_EFFECTS, column=name), trial.changed(dummies)
