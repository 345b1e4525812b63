"""Everything that tells whether a fit can be trusted, and the fit at named rows and points."""

import numpy as np
import pandas as pd

from regmill.analysis import collinearity, effects, robustness, series
from regmill.analysis.appraisal.appraise import appraise
from regmill.analysis.appraisal.layout import Layout
from regmill.analysis.box_cox import box_cox
from regmill.analysis.crowds import largest_rows
from regmill.analysis.inference import type_two_anova
from regmill.analysis.influence import Influence, first_order_shifts, measure_influence
from regmill.analysis.prediction import predict_point
from regmill.analysis.residual_tests import run_residual_tests
from regmill.config.columnwise import as_text, kind_of
from regmill.config.estimators import Offer
from regmill.data.calculator import rows_where
from regmill.data.faults import ROW
from regmill.estimators.covariance import Sequence
from regmill.estimators.fit import Fit
from regmill.estimators.groups import sorted_codes
from regmill.files import Json
from regmill.present.formats.delimited import csv_bytes
from regmill.privacy import private
from regmill.problems import Problem, blame, counted, listing
from regmill.records.models import Diagnosed, InfluentialRow, Questions, StoredFit
from regmill.stages.numeric.parquet import to_parquet
from regmill.stages.numeric.stored_fit import load_fit
from regmill.stages.protocol import Product

OBSERVATIONS = "observations.parquet"
_MOST_DFBETAS_COLUMNS = 30
_NAMED_ROWS = 5


def diagnose(stored: StoredFit, spec: Questions) -> Product[Diagnosed]:
    fit = load_fit(stored, spec.columns)
    frame = fit.design.frame
    layout = Layout(frame, spec.order, spec.groups)
    # These come first, so that their working arrays are gone before the measures of each row are held.
    numbers = _of_the_whole(spec, fit, layout.sequence) if fit.offers(Offer.INFERENCE) else {}
    numbers["predictions"] = _predictions(spec, fit)
    files = {name: csv_bytes(lines) for name, lines in fit.own_tables().items()}
    files |= _by_group(spec, fit, numbers) if spec.groups and fit.offers(Offer.REFITS) else {}
    measures = _of_each_row(fit, numbers)
    observations = _observations(frame, fit.design.outcome, fit.fitted) | measures | fit.own_observations()
    positions = _named_rows(spec, frame)
    numbers["rows"] = {name: _row(fit, observations, position) for name, position in positions.items()}
    appraisal = appraise(fit, layout, spec.groups, stored.record.numbers | numbers, frame[ROW].array)
    record = Diagnosed(numbers, _flagged(observations), _influential(observations), positions, appraisal)
    return Product(record, files | {OBSERVATIONS: to_parquet(observations)})


def _of_the_whole(spec: Questions, fit: Fit, sequence: Sequence) -> Json:
    numbers: Json = {
        "tests": run_residual_tests(fit, sequence),
        "vif": collinearity.variance_inflation(fit),
        "condition_number": collinearity.condition_number(fit),
        "correlations": collinearity.correlations(fit),
        "anova": type_two_anova(fit),
        "box_cox": box_cox(fit),
        "simple_slopes": effects.simple_slopes(fit),
    }
    if fit.offers(Offer.LINK):
        numbers["marginal_effects"] = effects.average_marginal_effects(fit)
    if fit.effects:
        numbers["within_share"] = collinearity.within_shares(fit)
    if spec.order.time and sequence.follows[1:].all() and fit.design.frame[spec.order.time].is_unique:
        numbers["tests"] |= series.series_tests(fit, sequence.order)
        numbers |= series.series_numbers(fit, sequence.order)
    return numbers


def _of_each_row(fit: Fit, numbers: Json) -> Json:
    """Adds to the numbers, and returns columns of the observations."""
    names = fit.design.frame[ROW].array
    if fit.offers(Offer.INFLUENCE):
        influence = measure_influence(fit)
        screens = robustness.screen(fit, influence)
        numbers["influence"] = robustness.summarise(fit, influence, screens, names)
        numbers["without_row"] = robustness.without_worst_row(fit, influence.dfbetas, names)
        return _measures(fit, influence) | screens
    if not fit.offers(Offer.INFERENCE):
        return {}
    cause = "its absorbed sets are too large" if Offer.INFLUENCE in fit.kind.offers else "it is no projection"
    numbers["influence"] = {"reason": f"this fit has no leverages, as {cause}"}
    if fit.offers(Offer.REFITS):
        numbers["without_row"] = robustness.without_worst_row(fit, first_order_shifts(fit), names)
    standardized = fit.pearson / np.sqrt(fit.dispersion or np.nan)
    return {"standardized": standardized, "outlier": np.abs(standardized) > 2}


def _by_group(spec: Questions, fit: Fit, numbers: Json) -> Json:
    """Adds to the numbers, and returns files."""
    codes, groups = sorted_codes(fit.design.frame[spec.groups])
    if len(groups) < 2:
        return {}
    numbers["without_group"], table = robustness.without_each_group(fit, codes, groups)
    if codes.min() >= 0 and spec.groups == spec.order.unit and not fit.design.formula.random:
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
        if screen not in observations:
            continue
        rows = np.flatnonzero(observations[screen])
        worst = rows[largest_rows(observations[measure][rows], _NAMED_ROWS)]
        names = map(str, observations["row"].array[worst])
        found[screen] = list(zip(names, observations[measure][worst].tolist(), strict=True))
    return found


def _influential(observations: Json) -> list[InfluentialRow]:
    rows = largest_rows(observations.get("cooks", np.zeros(0)), _NAMED_ROWS)
    measures = ("observed", "fitted", "leverage", "studentized", "cooks")
    return [
        InfluentialRow(str(observations["row"].iloc[row]), *(float(observations[key][row]) for key in measures))
        for row in rows
    ]


def _row(fit: Fit, observations: Json, position: int) -> Json:
    wanted, row = (
        ("observed", "fitted", "residual", "leverage", "studentized", "cooks"),
        fit.design.frame.iloc[[position]],
    )
    columns = {
        name.replace(".", "_"): row[name].item() if kind_of(row[name]) == "number" else as_text(row[name]).item()
        for name in fit.design.formula.columns
    }
    columns = {
        name: int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
        for name, value in columns.items()
    }
    return {key: float(observations[key][position]) for key in wanted if key in observations} | {"columns": columns}


def _named_rows(spec: Questions, frame: pd.DataFrame) -> dict[str, int]:
    found = {}
    for name, condition in spec.rows:
        with blame("rows", name):
            rows = np.flatnonzero(rows_where(condition, frame))
            if not len(rows):
                raise Problem(f"no fitted row meets {condition}. It may be misspelt, filtered out or incomplete.")
            if len(rows) > 1:
                met = f"{counted(len(rows), 'row')} meet {condition}: {private(listing(frame[ROW].iloc[rows]))}"
                raise Problem(f"{met}. Narrow it to one.")
        found[name] = int(rows[0])
    return found


def _predictions(spec: Questions, fit: Fit) -> Json:
    found = {}
    for name, point in spec.predict:
        with blame("predict", name):
            found[name] = predict_point(fit, point)
    return found
