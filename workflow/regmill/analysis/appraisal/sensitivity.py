"""Whether one row or one group decides a coefficient, and still would in the mended model."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from regmill.analysis import robustness
from regmill.analysis.appraisal.trial import Trial
from regmill.analysis.influence import first_order_shifts, measure_influence
from regmill.config.estimators import Offer
from regmill.estimators.fit import Fit, Numbers
from regmill.records.findings import Case, Finding, Grade, Topic, finding


def _is_large(fit: Fit, moves: Numbers | None) -> bool:
    if not moves:
        return False
    # A robust error grows with the very row that moves it, and 0.7 of it is half of its variance.
    least = 1.0 if fit.model.spec.se.kind == "classical" else 0.7
    # By chance alone, one of G groups moves a coefficient by about 1/sqrt(G - 1) errors.
    return bool(moves["shift"] > (max(least, 3.5 / np.sqrt(moves["groups"] - 1)) if "groups" in moves else least))


def gross_row(trial: Trial, numbers: Numbers, names: Any) -> int | None:
    """The influential row, if it is also so far from the fit that it would pass for other faults."""
    if not trial.fit.offers(Offer.NORMAL_RESIDUALS) or not _is_large(trial.fit, numbers.get("without_row")):
        return None
    squares = np.square(trial.residuals) / trial.spare.clip(1e-6)
    row, df = int(squares.argmax()), trial.fit.df_resid - 1
    if df < 5 or str(names[row]) != numbers["without_row"]["row"]:
        return None
    studentised = np.sqrt(squares[row] * df / max(trial.variation - squares[row], 1e-300))
    return row if 2 * trial.n * special.stdtr(df, -studentised) < 0.05 else None


def look_at_influence(
    trial: Trial, numbers: Numbers, groups: str | None, mended: Callable[[], Fit | None]
) -> Iterator[Finding]:
    """`mended` gives the fit that the course of action leads to, or None."""
    names = {one.key: one.name for one in trial.fit.design.coefficients}
    for topic, kind in ((Topic.INFLUENTIAL_ROW, "row"), (Topic.INFLUENTIAL_GROUP, "group")):
        if not (moves := numbers.get(f"without_{kind}")):
            continue
        grade, case, key = Grade.ABSENT, Case.PLAIN, moves["term"]
        if _is_large(trial.fit, moves):
            fit = mended()
            gone = (
                fit
                and fit.offers(Offer.REFITS)
                and not _is_large(fit, _moves_in(fit, groups if kind == "group" else None))
            )
            grade, case = (Grade.NOTED, Case.EXPLAINED) if gone else (Grade.FOUND, Case.PLAIN)
        before, after = (one["terms"][key]["estimate"] for one in (numbers, moves))
        yield finding(
            topic,
            grade,
            case,
            who=moves[kind],
            column=groups,
            name=names[key],
            before=before,
            after=after,
            shift=moves["shift"],
        )
    if "reason" not in (screens := numbers["influence"]):
        if exact := screens["exactly_fitted_rows"]:
            yield finding(Topic.EXACTLY_FITTED_ROW, Grade.FOUND, names=exact)
        counts = {key: screens[f"{key}_flagged"] for key in ("outliers", "leverage", "cooks")}
        yield finding(Topic.SCREENS, Grade.NOTED, Case.PLAIN, **counts)


def _moves_in(fit: Fit, groups: str | None) -> Numbers | None:
    if groups:
        return robustness.without_each_group(fit, *pd.factorize(fit.design.frame[groups]))[0]
    shifts = measure_influence(fit).dfbetas if fit.offers(Offer.INFLUENCE) else first_order_shifts(fit)
    return robustness.without_worst_row(fit, shifts, range(fit.n))
