"""One model on its rows: coefficients, inference and measures of fit."""

import hashlib

import numpy as np
import pandas as pd

from regmill.data.sample import draw_sample
from regmill.files import Json
from regmill.present.formats.delimited import csv_bytes
from regmill.problems import blame
from regmill.stages.parquet import read_dataset
from regmill.stages.product import Product
from regmill.stages.stored_fit import ESTIMATE, ROWS, design_of, only, pack_estimate, unpack_rows
from regmill.stats.covariance import Errors, sequence_in
from regmill.stats.design import Design, shape_of
from regmill.stats.fit import fit_model, information_criteria
from regmill.stats.inference import TERM_FIELDS, coefficient_table, overall_test
from regmill.stats.penalty import shrink


def run(spec: Json, inputs: Json) -> Product:
    frame = read_dataset(inputs["data"], spec["columns"])
    sample = draw_sample(frame, spec)
    used = unpack_rows(inputs["within"], len(frame)) if "within" in inputs else sample.used
    design, weights = design_of(spec, only(frame, used))
    product = (_penalised if spec["penalty"] else _estimated)(spec, design, weights)
    counts = {"n": len(design.outcome), "n_dropped": sample.dropped, "n_excluded": sample.excluded}
    numbers, bits = counts | product.record["numbers"], np.packbits(used).tobytes()
    record = product.record | _about(spec, design) | {"numbers": numbers, "rows": hashlib.sha256(bits).hexdigest()}
    terms = numbers["terms"]
    lines = [["term", "name", *terms[design.coefficients[0].key]]]
    lines += [[one.key, one.name, *terms[one.key].values()] for one in design.coefficients]
    return Product(record, {**product.files, ROWS: bits, "coefficients.csv": csv_bytes(lines)})


def _estimated(spec: Json, design: Design, weights: np.ndarray | None) -> Product:
    errors = _errors(spec, design.frame)
    fit, measures = fit_model(design, spec["family"], weights, errors)
    overall = overall_test(fit)
    numbers = {"k": fit.k, "df_resid": fit.n - fit.k, **measures, "f": overall["f"], "f_p": overall["p"]}
    numbers |= information_criteria(measures["loglik"], fit.k + (spec["aic"] == "r"), fit.n)
    if errors.clusters is not None:
        numbers["clusters"] = int(errors.clusters.max()) + 1
    record = {"numbers": numbers | {"terms": coefficient_table(fit)}, "df": fit.df}
    return Product(record, {ESTIMATE: pack_estimate(fit.estimate)})


def _errors(spec: Json, rows: pd.DataFrame) -> Errors:
    if isinstance(se := spec["se"], str):
        return Errors(se)
    if "cluster" in se:
        return Errors("cluster", clusters=pd.factorize(rows[se["cluster"]])[0])
    return Errors("hac", lags=se["hac"], sequence=sequence_in(rows, **spec["order"]))


def _penalised(spec: Json, design: Design, weights: np.ndarray | None) -> Product:
    with blame("penalty"):
        shrunk = shrink(design, weights, spec["penalty"])
    residuals = design.outcome - design.matrix @ shrunk.coefficients
    spread = design.outcome - np.average(design.outcome, weights=weights)
    numbers: Json = dict.fromkeys(("df_resid", "r2_adj", "rse", "f", "f_p", "loglik", "aic", "aicc", "bic"))
    numbers["k"] = int(np.count_nonzero(shrunk.coefficients[1:])) + 1
    numbers["r2"] = float(1 - np.average(residuals**2, weights=weights) / np.average(spread**2, weights=weights))
    numbers["lambda"] = shrunk.strength
    estimates = zip(design.coefficients, shrunk.coefficients.tolist(), strict=True)
    numbers["terms"] = {one.key: dict.fromkeys(TERM_FIELDS) | {"estimate": value} for one, value in estimates}
    path = {"lambda": shrunk.strengths.tolist(), "coefficients": shrunk.path.T.tolist()}
    path["errors"] = None if shrunk.errors is None else shrunk.errors.tolist()
    return Product({"numbers": numbers, "path": path})


def _about(spec: Json, design: Design) -> Json:
    """What tables and sentences need to know, so that they need not load the data."""
    outcome = design.formula.outcome
    form = "dummy" if design.event else shape_of(outcome, design.outcome)
    numeric = {factor: values for factor, values in design.values.items() if factor not in design.levels}
    return {key: spec[key] for key in ("formula", "family", "se", "weights", "filter", "penalty", "aic")} | {
        "outcome": {"factor": outcome.written, "form": form, "columns": outcome.names(), "event": design.event},
        "coefficients": design.coefficients,
        "intercept": design.formula.intercept,
        "never zero": [factor.written for factor, values in numeric.items() if not values.min() <= 0 <= values.max()],
    }
