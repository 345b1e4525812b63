"""The variance of what is new in each residual, and then its tails."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from regmill.analysis.appraisal.trial import Sign, Trial, alike_within, standardised
from regmill.analysis.jarque_bera import jarque_bera
from regmill.config.estimators import Offer
from regmill.config.expression import Node
from regmill.estimators.design import is_dummy
from regmill.records.findings import Case, Finding, Grade, Topic, finding

_LEVEL, _LEAST_SHARE = 0.02, 0.005
_LEAST_CORRELATION = 0.1
_TAIL_LEVEL, _MOST_SKEW, _MOST_KURTOSIS = 0.005, 0.5, 4
_FARTHEST = 3  # standard deviations; what lies beyond counts as if it lay there
_MOST_LEVELS, _MOST_COLUMNS, _MOST_FITTED = 50, 60, 20_000


class _Uneven(NamedTuple):
    sign: Sign
    factor: Node | None  # along which the variance changes most; None for the fitted values


def look_at_spread(trial: Trial, fresh: np.ndarray) -> Iterator[Finding]:
    kind = trial.fit.kind
    if kind.outcome == "number" and is_dummy(trial.fit.design.outcome):
        yield _graded(trial, _uneven(trial, fresh))
        yield finding(Topic.NON_NORMALITY, Grade.NOTED, Case.BINARY)
    elif trial.fit.offers(Offer.NORMAL_RESIDUALS):
        yield from _of_normal_errors(trial, fresh)
    elif "limits" in kind.reads:
        yield _of_latent_errors(trial)
        yield finding(Topic.NON_NORMALITY, Grade.NOTED, Case.UNTESTED)
    elif kind.outcome != "binary" and trial.spec.estimator != "poisson":
        yield from _of_variance_function(trial)


def _of_normal_errors(trial: Trial, fresh: np.ndarray) -> Iterator[Finding]:
    uneven, in_time = _uneven(trial, fresh), trial.layout.is_series
    if in_time and uneven.sign.p < 0.05 and _spells(trial, fresh).p < _LEVEL:
        # Either can pass for the other, so each is tested with the other taken out.
        uneven = _uneven(trial, fresh / _volatility(trial, fresh))
    if trial.formula.terms:
        yield _graded(trial, uneven)
    if uneven.sign.p < 0.05:
        fresh = fresh / _fitted_spread(trial, fresh, uneven.factor)
    if in_time:
        sign = _spells(trial, fresh)
        yield finding(Topic.VOLATILITY_CLUSTERING, sign.grade(_LEVEL, _LEAST_CORRELATION), p=sign.p, size=sign.size)
        fresh = fresh / _volatility(trial, fresh) if sign.p < 0.05 else fresh
    yield _tails(fresh)


def _graded(trial: Trial, uneven: _Uneven) -> Finding:
    sign, grade = uneven.sign, uneven.sign.grade(_LEVEL, _LEAST_SHARE)
    grade = Grade.COVERED if grade == Grade.FOUND and trial.spec.se.kind != "classical" else grade
    along = [uneven.factor.written] if uneven.factor and trial.is_given(uneven.factor) else []
    case = Case.PLAIN if along or grade != Grade.FOUND else Case.ALONG_FIT
    return finding(Topic.HETEROSKEDASTICITY, grade, case, p=sign.p, size=sign.size, along=along)


def _tamed(values: np.ndarray) -> np.ndarray:
    """Centred, with the far values drawn in."""
    centred = standardised(values.astype(float, copy=False))
    far = _FARTHEST * np.sqrt(centred @ centred / len(centred))
    centred.clip(-far, far, out=centred)
    centred -= centred.mean()
    return centred


def _uneven(trial: Trial, fresh: np.ndarray) -> _Uneven:
    """Glejser's test of the absolute residuals, which heavy tails disturb less than they do one of the squares.

    Im's correction, a multiple of the residual, keeps it right where the errors are skewed.
    """
    design, n, scaled = trial.fit.design, trial.n, fresh / (fresh.std() or 1)
    sizes = np.abs(scaled)
    slope = np.mean(np.sign(scaled) * (sizes < _FARTHEST))
    sizes = sizes.clip(None, _FARTHEST) - slope * scaled
    sizes -= sizes.mean()
    if (total := sizes @ sizes) < 1e-12 * n or n < 10:
        return _Uneven(Sign(), None)
    tests: list[tuple[float, int, Node | None]] = []  # the share explained, its degrees of freedom, and by what
    columns = {factor: x for factor, x in design.values.items() if x.ndim == 1 and factor not in design.levels}
    exogenous = {factor for term in trial.formula.exogenous for factor in term}
    directions: list[tuple[Node | None, np.ndarray]] = [one for one in columns.items() if one[0] in exogenous]
    directions += [(None, trial.fit.index)] if trial.fit.k > 2 and not trial.formula.endogenous else []
    directions += [(None, np.log(trial.fit.weights))] if trial.fit.weights is not None else []
    for factor, values in directions:
        line = _tamed(values)
        vee = np.abs(line)
        for z in (line, vee - vee.mean()):
            if (length := z @ z) > 1e-20 * n:
                tests.append(((z @ sizes) ** 2 / length / total, 1, factor))
    for factor, levels in design.levels.items():
        if len(levels) <= _MOST_LEVELS:
            sums, counts = np.bincount(design.values[factor], sizes), np.bincount(design.values[factor])
            tests.append((sums**2 @ (1 / counts.clip(1)) / total, len(levels) - 1, factor))
    if not tests:
        return _Uneven(Sign(), None)

    independent = n / _design_effect(trial, sizes, trial.fit.index)

    def sign_of(share: float, df: int) -> Sign:
        return Sign(float(special.chdtrc(df, independent * share)), max(float(share) - df / n, 0))

    # A named predictor is more use than the fitted values, so it wins when the two are close.
    _, _, along = max(tests, key=lambda test: (n * test[0] - test[1]) / np.sqrt(test[1]) * (1 if test[2] else 0.8))
    signs = [sign_of(share, df).among(len(tests)) for share, df, _ in tests]
    if 2 < trial.fit.k <= _MOST_COLUMNS:  # many small changes, as Breusch and Pagan look for
        q = trial.basis.q
        signs.append(sign_of(np.square(sizes @ q).sum() / total, trial.fit.k).among(2))
    return _Uneven(Sign(min(sign.p for sign in signs), max(sign.size for sign in signs)), along)


def _design_effect(trial: Trial, sizes: np.ndarray, index: np.ndarray) -> float:
    """Taking out a group's mean spreads one far residual over all its rows, which then count as fewer."""
    if (groups := trial.layout.groups) is None:
        return 1.0
    rows = np.bincount(groups)
    alike = [max(alike_within(values - values.mean(), groups).size, 0) for values in (sizes, index)]
    return min(1 + alike[0] * alike[1] * float(rows @ rows / trial.n - 1), 2)


def _fitted_spread(trial: Trial, fresh: np.ndarray, along: Node | None) -> np.ndarray:
    """Each row's standard deviation, log-linear in the predictors and free to bend along the one that matters most."""
    design, some = trial.fit.design, slice(None, None, trial.n // _MOST_FITTED + 1)
    main = design.values[along] if along else trial.fit.index
    if along in design.levels:
        bent = [main == level for level in range(1, int(main.max()) + 1)]
    else:
        knots = np.unique(
            np.quantile(main[some], [0, 0.02, 0.1, 0.3, 0.6, 0.9, 1] if trial.n > 150 else [0, 0.2, 0.7, 1])
        )
        bent = [standardised(main.clip(low, high)) for low, high in pairwise(knots)]
    others = [_tamed(design.values[factor]) for factor in trial.numeric[: min(trial.n // 40, 8)] if factor != along]
    others += [_tamed(np.log(trial.fit.weights))] if trial.fit.weights is not None else []
    columns = np.array([np.ones(trial.n), *bent, *others])
    inverse, sizes = np.linalg.pinv(columns[:, some].T, rtol=1e-8), np.abs(fresh[some]) + 1e-9
    coefficients = inverse @ np.log(sizes + 0.05 * sizes.mean())
    for _ in range(8):  # Fisher's scoring of a gamma model, which a far residual cannot throw
        coefficients += inverse @ (sizes * np.exp(-coefficients @ columns[:, some]) - 1).clip(None, 4)
    return np.exp(coefficients @ columns)


def _spells(trial: Trial, fresh: np.ndarray) -> Sign:
    """The correlation of each residual's square with the last one, or of its size with the recent ones."""
    squares = np.square(fresh / fresh.std())[trial.layout.sequence.order].clip(None, _FARTHEST**2)
    if trial.n < 20 or squares.std() < 1e-9:
        return Sign()
    sizes = np.sqrt(squares)
    recent = pd.Series(sizes - sizes.mean()).ewm(alpha=0.3, adjust=False).mean().to_numpy()
    correlation = max(np.corrcoef(now[1:], past[:-1])[0, 1] for now, past in ((squares, squares), (sizes, recent)))
    return Sign(float(special.ndtr(-correlation * np.sqrt(trial.n))), float(correlation)).among(2)


def _volatility(trial: Trial, fresh: np.ndarray) -> np.ndarray:
    """The likeliest of a grid of GARCH(1, 1) recursions."""
    order = trial.layout.sequence.order
    squares = np.square(fresh / fresh.std())[order]
    earlier, best, least = pd.Series(np.append(1.0, squares[:-1])), np.ones(trial.n), np.inf
    for memory in (0, 0.4, 0.6, 0.8, 0.9, 0.96):
        recent = earlier.ewm(alpha=1 - memory, adjust=False).mean().to_numpy()
        for weight in (0.2, 0.4, 0.6, 0.8, 0.93):
            variances = 1 - weight + weight * recent
            loss = np.log(variances[:_MOST_FITTED]).mean() + np.log((squares / variances)[:_MOST_FITTED].mean())
            best, least = (variances, loss) if loss < least else (best, least)
    volatility = np.empty(trial.n)
    volatility[order] = np.sqrt(best)
    return volatility


def _tails(fresh: np.ndarray) -> Finding:
    _, p, skewness, kurtosis = jarque_bera((fresh - fresh.mean()) / (fresh.std() or 1))
    grade = Sign(p, abs(skewness) > _MOST_SKEW or kurtosis > _MOST_KURTOSIS).grade(_TAIL_LEVEL, 1)
    case = Case.SMALL_SAMPLE if grade == Grade.FOUND and len(fresh) < 100 else Case.PLAIN
    return finding(Topic.NON_NORMALITY, grade, case, p=p, skewness=skewness, kurtosis=kurtosis)


def _of_variance_function(trial: Trial) -> Iterator[Finding]:
    """Whether squared Pearson residuals change with the mean, so that the family's variance is the wrong one."""
    z, excess = _tamed(trial.fit.linear), np.square(trial.residuals) / trial.spare.clip(0.05)
    excess -= excess.mean()
    if z @ z > 0 and excess @ excess > 0:
        scores = z * excess
        variance = max(scores @ scores, (z @ z) * (excess @ excess) / trial.n)
        share = scores.sum() ** 2 / (z @ z) / (excess @ excess)
        yield _graded(
            trial, _Uneven(Sign(float(special.chdtrc(1, scores.sum() ** 2 / variance)), float(share)).among(2), None)
        )


def _of_latent_errors(trial: Trial) -> Finding:
    """The score test that sigma changes with a predictor. Robust errors do not help, as the estimates then fail."""
    fit = trial.fit
    scores = np.linalg.solve(fit.classical_covariance, fit.scores().T).T
    basis, signs = np.linalg.qr(scores)[0], [Sign()]
    for values in [fit.index, *(fit.design.values[factor] for factor in trial.numeric)]:
        added = scores[:, -1] * (z := _tamed(values))
        left = added - basis @ (added @ basis)
        if left @ left > 1e-12 * (added @ added) > 0:
            variance = max(left @ left, z @ z * np.mean(scores[:, -1] ** 2) / 2)
            statistic = added.sum() ** 2 / variance
            signs.append(Sign(float(special.chdtrc(1, statistic)), float(statistic / trial.n)))
    sign = min(signs).among(len(signs))
    grade = sign.grade(_LEVEL / 4, _LEAST_SHARE)
    case = Case.BIASES if grade == Grade.FOUND else Case.PLAIN
    return finding(Topic.HETEROSKEDASTICITY, grade, case, p=sign.p, size=sign.size)
