"""A normal outcome that is seen only between limits: censored at them (tobit), or truncated.

statsmodels has neither likelihood. The parameters are the coefficients and log sigma, as in AER's tobit.
"""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from regmill.estimators.basis import cross_product
from regmill.estimators.covariance import LEVEL, critical_value
from regmill.estimators.fit import Estimate, Fit, Numbers, Optimum, likelihood_ratio
from regmill.estimators.model import Rows
from regmill.estimators.separation import refuse_separation
from regmill.problems import Problem, counted

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class _Terms(NamedTuple):
    """Each row's log-likelihood, and its derivatives along the mean, in sigmas, and along log sigma."""

    value: np.ndarray
    by_mean: np.ndarray
    by_scale: np.ndarray
    mean_mean: np.ndarray
    mean_scale: np.ndarray
    scale_scale: np.ndarray


def _density(z: np.ndarray, log_sigma: float) -> _Terms:
    square = z * z
    return _Terms(
        square / -2 - (log_sigma + _LOG_ROOT_TWO_PI), z, square - 1, np.full(len(z), -1.0), -2 * z, -2 * square
    )


def _log_chance(low: Any, high: Any) -> np.ndarray:
    """That a standard normal lies between the ends, of which one may be None. It is taken in the nearer tail."""
    if low is None or high is None:
        return special.log_ndtr(high if low is None else -low)
    near, far = (special.log_ndtr(np.where(low > 0, a, b)) for a, b in ((-low, high), (-high, low)))
    return near + np.log(-np.expm1(far - near))


def _between(low: np.ndarray | None, high: np.ndarray | None) -> _Terms:
    value = _log_chance(low, high)
    m0 = m1 = m2 = m3 = np.zeros(len(value))
    for sign, end in ((-1, low), (1, high)):
        if end is not None:
            square = end * end
            ratio = sign * np.exp(square / -2 - _LOG_ROOT_TWO_PI - value)
            m0, m1, m2, m3 = m0 + ratio, m1 + ratio * end, m2 + ratio * square, m3 + ratio * square * end
    return _Terms(value, -m0, -m1, -m1 - m0 * m0, m0 - m2 - m0 * m1, m1 - m3 - m1 * m1)


class Limited(Fit):
    other_parameters = 1

    @abstractmethod
    def terms(self, outcome: np.ndarray, linear: np.ndarray, sigma: float) -> _Terms: ...

    def ends(self, linear: np.ndarray, sigma: float) -> tuple[Any, Any]:
        """The limits, in sigmas from each row's latent mean."""
        lower, upper = self.model.spec.lower, self.model.spec.upper
        return None if lower is None else (lower - linear) / sigma, None if upper is None else (upper - linear) / sigma

    @cached_property
    def limits(self) -> tuple[float, float]:
        lower, upper = self.model.spec.lower, self.model.spec.upper
        return -np.inf if lower is None else lower, np.inf if upper is None else upper

    @property
    def sigma(self) -> float:
        return float(np.exp(self.estimate.ancillary[0]))

    @property
    def link_scale(self) -> float:
        return self.sigma

    @property
    def optimum(self) -> Optimum:
        return replace(super().optimum, others=self.estimate.ancillary)

    def check(self) -> None:
        outcome, (lower, upper) = self.design.outcome, self.limits
        for side, word, beyond in (("lower", "below", outcome < lower), ("upper", "above", outcome > upper)):
            if count := int(np.count_nonzero(beyond)):
                raise Problem(
                    f"{self.design.formula.outcome} is {word} its {side} limit in {counted(count, 'row')}, which "
                    "contradicts the model. Correct the limit, or filter those rows out.",
                    "limits",
                )

    def _require_converged(self, optimum: Optimum) -> None:
        if not optimum.converged:
            raise Problem(
                f"the {self.model.spec.estimator} fit did not converge. The outcome may be far from normal, "
                "or fitted exactly. Transform it, or use another family."
            )

    def solve(self) -> Estimate:
        self.check()
        optimum = self.maximise(self.rows, self._columns)
        if optimum.doubtful:
            self.refuse_separation()
        self._require_converged(optimum)
        return Estimate(self.basis.t @ optimum.coefficients, optimum.coefficients, optimum.others)

    @property
    def _columns(self) -> np.ndarray:
        return self.basis.q if self.weights is None else self.basis.q / self.rows.root_weights[:, None]

    def maximise(self, rows: Rows, columns: np.ndarray, start: Optimum | None = None) -> Optimum:
        """Newton's method, damped, since the likelihood is not concave far from its optimum."""
        total = rows.total(np.ones(len(columns)))
        gram = cross_product(columns, rows.weigh(np.ones(len(columns))))
        unit = np.sqrt(total / np.diag(gram))  # a step of 1 then moves the rows by about one sigma
        coefficients = np.linalg.solve(gram, rows.weigh(start.linear if start else rows.outcome) @ columns)
        linear, converged, flat = columns @ coefficients, False, True
        sigma = float(np.exp(start.others[0]) if start else np.sqrt(rows.total((rows.outcome - linear) ** 2) / total))
        with np.errstate(all="ignore"):
            terms = self.terms(rows.outcome, linear, sigma or np.nan)
            height = rows.total(terms.value)
            for _ in range(100):
                score, information = _summed(terms, rows, columns, unit)
                if not np.isfinite(information).all():
                    break
                variances, axes = np.linalg.eigh(information)
                step = axes @ (score @ axes / np.abs(variances))
                size, flat = np.abs(step).max(), variances[0] < 1e-7 * variances[-1]
                change, stretch = step[:-1] * unit * sigma, step[-1]
                move, length = columns @ change, min(1.0, 1 / abs(stretch))
                if size < 1e-7:
                    coefficients, linear, sigma = coefficients + change, linear + move, sigma * np.exp(stretch)
                    converged = variances[0] > 0
                    break
                while length > 1e-9:
                    terms = self.terms(rows.outcome, linear + length * move, sigma * np.exp(length * stretch))
                    if (ahead := rows.total(terms.value)) >= height or size < 1e-3:
                        break
                    length /= 2
                else:
                    break
                coefficients, linear = coefficients + length * change, linear + length * move
                sigma, height = sigma * np.exp(length * stretch), ahead
            return Optimum(coefficients, height, linear, np.log([sigma]), bool(converged), bool(flat or not converged))

    @cached_property
    def _terms(self) -> _Terms:
        return self.terms(self.design.outcome, self.linear, self.sigma)

    @cached_property
    def classical_covariance(self) -> np.ndarray:
        """The inverse of the observed information."""
        unit = np.append(np.full(self.k, self.sigma), 1.0)
        return np.linalg.inv(_summed(self._terms, self.rows, self._columns, np.ones(self.k))[1]) * np.outer(unit, unit)

    def scores(self) -> np.ndarray:
        by_mean, by_scale = self.rows.weigh(self._terms.by_mean) / self.sigma, self.rows.weigh(self._terms.by_scale)
        return np.column_stack([self._columns * by_mean[:, None], by_scale]) @ self.classical_covariance

    @cached_property
    def pearson(self) -> np.ndarray:
        """The outcome less its expected value, over its standard deviation under the model."""
        return (self.design.outcome - self.fitted) / np.sqrt(self.variance(self.linear).clip(1e-12)) / self.sigma

    @abstractmethod
    def variance(self, linear: np.ndarray) -> np.ndarray:
        """Of the observed outcome, in squared sigmas."""

    @cached_property
    def dispersion(self) -> float:
        return 1.0

    def own_observations(self) -> dict[str, np.ndarray]:
        return {"latent": self.linear}

    def measures(self) -> Numbers:
        loglik, intercept = self.rows.total(self._terms.value), self.design.formula.intercept
        null = self.maximise(self.rows, np.full((self.n, int(intercept)), self.n**-0.5))
        error = np.sqrt(self.covariance[-1, -1])
        ratio = likelihood_ratio(2 * (loglik - null.loglik), self.k - intercept if null.converged else 0)
        return {"loglik": loglik, "sigma": self.sigma, "sigma_se": self.sigma * float(error)} | ratio


def _summed(terms: _Terms, rows: Rows, columns: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The score and the information, along the columns times `unit` in sigmas, and along log sigma."""
    k = columns.shape[1]
    information = np.empty((k + 1, k + 1))
    information[:k, :k] = -cross_product(columns, rows.weigh(terms.mean_mean)) * np.outer(unit, unit)
    information[k, :k] = information[:k, k] = -(rows.weigh(terms.mean_scale) @ columns) * unit
    information[k, k] = -rows.total(terms.scale_scale)
    return np.append(rows.weigh(terms.by_mean) @ columns * unit, rows.total(terms.by_scale)), information


class Censored(Limited):
    def sides(self, outcome: np.ndarray) -> np.ndarray:
        return (outcome >= self.limits[1]).astype(float) - (outcome <= self.limits[0])

    def terms(self, outcome: np.ndarray, linear: np.ndarray, sigma: float) -> _Terms:
        terms = _density((outcome - linear) / sigma, np.log(sigma))
        for sign, at_limit in ((-1, outcome <= self.limits[0]), (1, outcome >= self.limits[1])):
            rows = np.flatnonzero(at_limit)
            z = terms.by_mean[rows]
            for whole, part in zip(terms, _between(None, z) if sign < 0 else _between(z, None), strict=True):
                whole[rows] = part
        return terms

    def check(self) -> None:
        super().check()
        if (inside := int(np.count_nonzero(self.sides(self.design.outcome) == 0))) <= self.k:
            message = f"{counted(inside, 'row')} between the limits cannot support {counted(self.k, 'coefficient')}."
            raise Problem(f"{message} Use fewer terms, or family: probit.", "limits")

    def refuse_separation(self) -> None:
        refuse_separation(self.design, self.sides(self.design.outcome))

    def _moments(self, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Of a standard normal clipped to the ends: the chance of neither, the gap in density, and two moments."""
        ends, gap, first, second = self.ends(linear, self.sigma), np.zeros(len(linear)), 0.0, 0.0
        for sign, end in zip((1, -1), ends, strict=True):
            if end is not None:
                beyond, density = special.ndtr(sign * end), sign * np.exp(end * end / -2 - _LOG_ROOT_TWO_PI)
                gap, first, second = gap + density, first + end * beyond, second + end * (end * beyond + density)
        inside = np.exp(_log_chance(*ends))
        return inside, gap, first + gap, second + inside

    def mean(self, linear: np.ndarray) -> np.ndarray:
        return (linear + self.sigma * self._moments(linear)[2]).clip(*self.limits)

    def slope(self, linear: np.ndarray) -> np.ndarray:
        return self._moments(linear)[0]

    def ancillary_slopes(self, linear: np.ndarray) -> np.ndarray:
        return self.sigma * self._moments(linear)[1][:, None]

    def variance(self, linear: np.ndarray) -> np.ndarray:
        _, _, first, second = self._moments(linear)
        return second - first * first

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        margin = critical_value(None) * np.hypot(errors, self.sigma)
        return (linear - margin).clip(*self.limits), (linear + margin).clip(*self.limits)

    def measures(self) -> Numbers:
        sides = self.sides(self.design.outcome)
        below, above = int(np.count_nonzero(sides < 0)), int(np.count_nonzero(sides > 0))
        return super().measures() | {"n_censored": below + above, "n_at_lower": below, "n_at_upper": above}


class Truncated(Limited):
    def terms(self, outcome: np.ndarray, linear: np.ndarray, sigma: float) -> _Terms:
        density, seen = _density((outcome - linear) / sigma, np.log(sigma)), _between(*self.ends(linear, sigma))
        return _Terms(*map(np.subtract, density, seen))

    def check(self) -> None:
        super().check()
        count = int(np.count_nonzero(np.isin(self.design.outcome, self.limits)))
        if count > max(2, self.n / 20):
            raise Problem(
                f"{counted(count, 'row')} lie exactly on a limit, which truncation would not give. "
                "Use family: censored, or filter them out.",
                "limits",
            )

    def _seen(self, linear: np.ndarray) -> _Terms:
        return _between(*self.ends(linear, self.sigma))

    def mean(self, linear: np.ndarray) -> np.ndarray:
        return linear + self.sigma * self._seen(linear).by_mean

    def slope(self, linear: np.ndarray) -> np.ndarray:
        return 1 + self._seen(linear).mean_mean

    def variance(self, linear: np.ndarray) -> np.ndarray:
        return self.slope(linear)

    def ancillary_slopes(self, linear: np.ndarray) -> np.ndarray:
        seen = self._seen(linear)
        return self.sigma * (2 * seen.by_mean + seen.mean_scale)[:, None]

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        from scipy.stats import truncnorm

        low, high = ((limit - linear) / self.sigma for limit in self.limits)
        return truncnorm.interval(LEVEL, low, high, linear, self.sigma)
