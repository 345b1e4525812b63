"""Which power of the outcome the model would fit best."""

from typing import Any

import numpy as np
from scipy import optimize, special

from regmill.config.estimators import Offer
from regmill.estimators.fit import Fit

_LADDER = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0)


def box_cox(fit: Fit) -> dict[str, Any]:
    """The power of highest profile likelihood, the nearest usual one, and the test of leaving the outcome as it is."""
    if reason := _why_not(fit):
        return {"lambda": None, "suggested": None, "p": None, "reason": reason}
    logs, q = np.log(fit.design.outcome), fit.basis.q
    logs -= logs.mean()  # dividing by the geometric mean takes the Jacobian out of the likelihood

    def log_rss(power: float) -> float:
        scaled = (np.expm1(np.minimum(power * logs, 300)) / power if power else logs) * fit.rows.root_weights
        left = scaled - q @ (scaled @ q)
        return float(np.log(max(left @ left, 1e-300)))

    best = optimize.minimize_scalar(log_rss, bounds=(-2.5, 2.5), method="bounded", options={"xatol": 1e-3})
    p = float(special.chdtrc(1, max(fit.n * (log_rss(1.0) - best.fun), 0)))
    suggested = min(_LADDER, key=lambda power: abs(power - best.x)) if p < 0.05 else 1.0
    return {"lambda": round(float(best.x), 2), "suggested": suggested, "p": p}


def _why_not(fit: Fit) -> str | None:
    outcome = fit.design.outcome
    if not fit.offers(Offer.SUM_OF_SQUARES) or fit.effects:
        return "it is for least squares without absorbed effects"
    if fit.design.event or fit.design.formula.outcome.kind != "name":
        return "the outcome is not a plain numeric column"
    if fit.deviance == 0 or not fit.design.formula.intercept:
        return "it needs an intercept and some residual variation"
    if count := np.count_nonzero(outcome <= 0):
        return f"the outcome is zero or negative in {count:,} of {fit.n:,} rows, which rules out a log or another power"
    return None
