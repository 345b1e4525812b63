"""One model on its rows: coefficients, inference and measures of fit."""

import hashlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from regmill.data.sample import draw_sample
from regmill.files import Json
from regmill.present.formats.delimited import csv_bytes
from regmill.problems import blame
from regmill.records.codec import as_plain
from regmill.records.models import (
    ROWS,
    Fitted,
    ModelSpec,
    Part,
    PenaltyPath,
    StandardErrors,
)
from regmill.stages.numeric.parquet import read_dataset
from regmill.stages.numeric.stored_fit import ESTIMATE, design_of, only_rows, pack_estimate, unpack_rows
from regmill.stages.protocol import Content, Product
from regmill.stats.covariance import Errors, sequence_in
from regmill.stats.design import Design, shape_of
from regmill.stats.fit import fit_model, information_criteria
from regmill.stats.inference import TERM_FIELDS, coefficient_table, overall_test
from regmill.stats.penalty import shrink


class _Result(NamedTuple):
    numbers: Json
    stored: dict[str, Content]
    df: float | None = None
    path: PenaltyPath | None = None


def fit(spec: ModelSpec, data: str, within: bytes | None) -> Product[Fitted]:
    frame = read_dataset(data, spec.columns)
    sample = draw_sample(frame, as_plain(spec))
    used = sample.used if within is None else unpack_rows(within, len(frame))
    design, weights = design_of(spec, only_rows(frame, used))
    result = (_penalised if spec.penalty else _estimated)(spec, design, weights)
    counts = {"n": len(design.outcome), "n_dropped": sample.dropped, "n_excluded": sample.excluded}
    numbers, bits, outcome = counts | result.numbers, np.packbits(used).tobytes(), design.formula.outcome
    form = "dummy" if design.event else shape_of(outcome, design.outcome)
    numeric = {factor: values for factor, values in design.values.items() if factor not in design.levels}
    record = Fitted(
        model=spec,
        numbers=numbers,
        rows=hashlib.sha256(bits).hexdigest(),
        outcome=Part(outcome.written, form, outcome.names(), design.event),
        coefficients=design.coefficients,
        intercept=design.formula.intercept,
        never_zero=[factor.written for factor, values in numeric.items() if not values.min() <= 0 <= values.max()],
        df=result.df,
        path=result.path,
    )
    terms = result.numbers["terms"]
    lines = [["term", "name", *terms[design.coefficients[0].key]]]
    lines += [[one.key, one.name, *terms[one.key].values()] for one in design.coefficients]
    return Product(record, {"coefficients.csv": csv_bytes(lines)}, {**result.stored, ROWS: bits})


def _estimated(spec: ModelSpec, design: Design, weights: np.ndarray | None) -> _Result:
    errors = _errors(spec.se, design.frame)
    fit, measures = fit_model(design, spec.family, weights, errors)
    overall = overall_test(fit)
    numbers = {"k": fit.k, "df_resid": fit.n - fit.k, **measures, "f": overall["f"], "f_p": overall["p"]}
    numbers |= information_criteria(measures["loglik"], fit.k + (spec.aic == "r"), fit.n)
    if errors.clusters is not None:
        numbers["clusters"] = int(errors.clusters.max()) + 1
    return _Result(numbers | {"terms": coefficient_table(fit)}, {ESTIMATE: pack_estimate(fit.estimate)}, fit.df)


def _errors(se: StandardErrors, rows: pd.DataFrame) -> Errors:
    if se.cluster:
        return Errors("cluster", clusters=pd.factorize(rows[se.cluster])[0])
    if se.kind == "hac":
        return Errors("hac", lags=se.lags, sequence=sequence_in(rows, se.order.time, se.order.unit))
    return Errors(se.kind)


def _penalised(spec: ModelSpec, design: Design, weights: np.ndarray | None) -> _Result:
    with blame("penalty"):
        shrunk = shrink(design, weights, as_plain(spec.penalty))
    residuals = design.outcome - design.matrix @ shrunk.coefficients
    spread = design.outcome - np.average(design.outcome, weights=weights)
    numbers: Json = dict.fromkeys(("df_resid", "r2_adj", "rse", "f", "f_p", "loglik", "aic", "aicc", "bic"))
    numbers["k"] = int(np.count_nonzero(shrunk.coefficients[1:])) + 1
    numbers["r2"] = float(1 - np.average(residuals**2, weights=weights) / np.average(spread**2, weights=weights))
    numbers["lambda"] = shrunk.strength
    estimates = zip(design.coefficients, shrunk.coefficients.tolist(), strict=True)
    numbers["terms"] = {one.key: dict.fromkeys(TERM_FIELDS) | {"estimate": value} for one, value in estimates}
    errors = None if shrunk.errors is None else shrunk.errors.tolist()
    return _Result(numbers, {}, path=PenaltyPath(shrunk.strengths.tolist(), shrunk.path.T.tolist(), errors))
