"""Everything that tells whether a fit can be trusted, and the fit at named rows and points."""

from typing import Any

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text
from regmill.data.faults import ROW, rows_where
from regmill.files import Json
from regmill.present.formats.delimited import csv_bytes
from regmill.problems import Problem, blame, counted, listing
from regmill.records.models import (
    Diagnosed,
    Questions,
    StoredFit,
)
from regmill.stages.numeric.parquet import to_parquet
from regmill.stages.numeric.stored_fit import design_of, fitted_rows, load_fit
from regmill.stages.protocol import Product
from regmill.stats import collinearity, effects, robustness
from regmill.stats.box_cox import box_cox
from regmill.stats.covariance import sequence_in
from regmill.stats.fit import Fit
from regmill.stats.inference import type_two_anova
from regmill.stats.influence import Influence, measure_influence
from regmill.stats.prediction import encode_point, predict_point
from regmill.stats.residual_tests import run_residual_tests

OBSERVATIONS = "observations.parquet"
_MOST_DFBETAS_COLUMNS = 30
_NAMED_ROWS = 5


def diagnose(stored: StoredFit, spec: Questions) -> Product[Diagnosed]:
    if stored.record.model.penalty:
        return _penalised(spec, stored)
    fit = load_fit(stored, spec.columns)
    frame = fit.design.frame
    # These come first, so that their working arrays are gone before the measures of each row are held.
    numbers: Json = {
        "tests": run_residual_tests(fit, sequence_in(frame, spec.order.time, spec.order.unit)),
        "vif": collinearity.variance_inflation(fit),
        "condition_number": collinearity.condition_number(fit),
        "correlations": collinearity.correlations(fit),
        "anova": type_two_anova(fit),
        "box_cox": box_cox(fit),
        "simple_slopes": effects.simple_slopes(fit),
        "predictions": _predictions(spec, fit, stored.record.model.weights),
    }
    if not fit.is_linear:
        numbers["marginal_effects"] = effects.average_marginal_effects(fit)
    files = _by_group(spec, fit, numbers) if spec.groups else {}
    influence = measure_influence(fit)
    names, screens = frame[ROW].array, robustness.screen(fit, influence)
    numbers["influence"] = robustness.summarise(fit, influence, screens, names)
    numbers["without_row"] = robustness.without_worst_row(fit, influence, names)
    observations = _observations(frame, fit.design.outcome, fit.fitted) | _measures(fit, influence) | screens
    numbers["rows"] = _named_rows(spec, frame, observations)
    return Product(Diagnosed(numbers, _flagged(observations)), files | {OBSERVATIONS: to_parquet(observations)})


def _by_group(spec: Questions, fit: Fit, numbers: Json) -> Json:
    """Adds to the numbers, and returns files."""
    codes, groups = pd.factorize(fit.design.frame[spec.groups], sort=True)
    if len(groups) < 2:
        return {}
    numbers["without_group"], table = robustness.without_each_group(fit, codes, as_text(pd.Series(groups)).tolist())
    if codes.min() >= 0 and spec.groups == spec.order.unit:
        numbers["se_if_clustered"] = robustness.errors_if_clustered(fit, codes)
    return {"without_each_group.csv": csv_bytes(table)}


def _observations(frame: pd.DataFrame, observed: np.ndarray, fitted: np.ndarray) -> Json:
    return {"row": frame[ROW], "observed": observed, "fitted": fitted, "residual": observed - fitted}


def _measures(fit: Fit, influence: Influence) -> Json:
    columns = {"leverage": fit.leverage}
    columns |= {name: getattr(influence, name) for name in ("standardized", "studentized", "cooks", "dffits")}
    if fit.k <= _MOST_DFBETAS_COLUMNS:
        columns |= {
            f"dfbetas_{one.key}": row for one, row in zip(fit.design.coefficients, influence.dfbetas, strict=True)
        }
    return columns


def _flagged(observations: Json) -> Json:
    """For each screen, the rows that pass it by most."""
    found = {}
    for screen, measure in robustness.SCREENS.items():
        rows = np.flatnonzero(observations[screen])
        worst = rows[np.argsort(-np.abs(observations[measure][rows]), kind="stable")[:_NAMED_ROWS]]
        names = map(str, observations["row"].array[worst])
        found[screen] = list(zip(names, observations[measure][worst].tolist(), strict=True))
    return found


def _named_rows(spec: Questions, frame: pd.DataFrame, observations: Json) -> Json:
    found = {}
    for name, condition in spec.rows:
        with blame("rows", name):
            rows = np.flatnonzero(rows_where(condition, frame))
            if not len(rows):
                raise Problem(f"no fitted row meets {condition}. It may be misspelt, filtered out or incomplete.")
            if len(rows) > 1:
                met = f"{counted(len(rows), 'row')} meet {condition}: {listing(frame[ROW].iloc[rows])}"
                raise Problem(f"{met}. Narrow it to one.")
        wanted = ("observed", "fitted", "residual", "leverage", "studentized", "cooks")
        found[name] = {key: float(observations[key][rows[0]]) for key in wanted if key in observations}
    return found


def _predictions(spec: Questions, fit: Fit, weights: str | None) -> Json:
    found = {}
    for name, given in spec.predict:
        with blame("predict", name):
            weight: Any = given.get(weights or "")
            if weight is not None and (isinstance(weight, str) or weight <= 0):
                raise Problem(f"the weight {weights} must be a positive number. Correct it.")
            point = {
                key: value for key, value in given.items() if key != weights or key in fit.design.formula.predictors
            }
            found[name] = predict_point(fit, point, weight)
    return found


def _penalised(spec: Questions, stored: StoredFit) -> Product[Diagnosed]:
    """A penalised fit has no covariance, so only its fitted values are given."""
    design, _ = design_of(stored.record.model, fitted_rows(stored, spec.columns))
    coefficients = np.array([term["estimate"] for term in stored.record.numbers["terms"].values()])
    observations = _observations(design.frame, design.outcome, design.matrix @ coefficients)
    predictions = {}
    for name, point in spec.predict:
        with blame("predict", name):
            matrix, outside = encode_point(design, point)
        predictions[name] = {"fit": float(matrix[0] @ coefficients), "extrapolates": bool(outside), "outside": outside}
    numbers = {"rows": _named_rows(spec, design.frame, observations), "predictions": predictions}
    return Product(Diagnosed(numbers), {OBSERVATIONS: to_parquet(observations)})
