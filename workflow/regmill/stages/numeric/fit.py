"""One model on its rows: coefficients, inference and measures of fit."""

import hashlib

import numpy as np
import pandas as pd

from regmill.analysis.hypotheses import hypothesis_table
from regmill.analysis.inference import ancillary_table, coefficient_table, overall_test
from regmill.config.estimators import Offer
from regmill.config.formula import parse_formula, term_key
from regmill.data.sample import draw_sample
from regmill.estimators.design import shape_of
from regmill.estimators.fit import Fit, information_criteria
from regmill.estimators.model import informative_rows
from regmill.estimators.registry import fit_model
from regmill.files import Json
from regmill.present.formats.delimited import csv_bytes
from regmill.problems import Problem
from regmill.records.models import ROWS, Fitted, ModelSpec, Part
from regmill.stages.numeric.parquet import read_dataset
from regmill.stages.numeric.stored_fit import (
    ESTIMATE,
    forget_fits,
    keep_for_diagnosis,
    model_on,
    only_rows,
    pack_fit,
    unpack_rows,
)
from regmill.stages.protocol import Product


def usable_rows(spec: ModelSpec, frame: pd.DataFrame, within: bytes | None = None) -> tuple[np.ndarray, Json]:
    """Which rows a model uses, and how many it leaves for each reason."""
    sample = draw_sample(frame, spec)
    used = sample.used.copy() if within is None else unpack_rows(within, len(frame))
    counts = {"n_dropped": sample.dropped, "n_excluded": sample.excluded}
    if parse_formula(spec.formula).absorbed:
        # In a comparison a singleton stays, as the other models have it.
        found = informative_rows(spec, only_rows(frame, used), keep_singletons=within is not None)
        if within is not None and found.only_zeros:
            message = "on the rows that all the models can use, some absorbed groups have nothing but zeros."
            raise Problem(f"{message} Give the models one filter.", "models")
        used[used.copy()] = found.kept
        counts["n_singletons"] = found.singletons
        counts |= {"n_only_zeros": found.only_zeros} if spec.kind.outcome == "count" else {}
    return used, {"n": int(np.count_nonzero(used))} | counts


def fit(spec: ModelSpec, data: str, within: bytes | None) -> Product[Fitted]:
    forget_fits()
    frame = read_dataset(data, spec.columns)
    used, counts = usable_rows(spec, frame, within)
    fitted = fit_model(model_on(spec, frame, used))
    del frame
    numbers, bits, design = counts | _numbers(fitted), np.packbits(used).tobytes(), fitted.design
    outcome = design.formula.outcome
    form = "dummy" if design.event else shape_of(outcome, design.outcome)
    numeric = {factor: values for factor, values in design.values.items() if factor not in design.levels}
    record = Fitted(
        model=spec,
        numbers=numbers,
        rows=hashlib.sha256(bits).hexdigest(),
        outcome=Part(outcome.written, form, outcome.names(), design.event),
        coefficients=design.coefficients,
        intercept=design.formula.has_constant,
        never_zero=[factor.written for factor, values in numeric.items() if not values.min() <= 0 <= values.max()],
        df=fitted.df if fitted.offers(Offer.INFERENCE) else None,
        path=fitted.path,
    )
    terms = numbers["terms"]
    lines = [["term", "name", *terms[design.coefficients[0].key]]]
    lines += [[one.key, one.name, *terms[one.key].values()] for one in design.coefficients]
    keep_for_diagnosis(fitted, data, bits)
    return Product(record, {"coefficients.csv": csv_bytes(lines)}, {ESTIMATE: pack_fit(fitted), ROWS: bits})


def _numbers(fit: Fit) -> Json:
    spec, terms = fit.model.spec, coefficient_table(fit)
    numbers: Json = {"k": fit.k, "df_resid": fit.df_resid, **dict.fromkeys(("r2", "r2_adj", "rse", "loglik"))}
    numbers |= fit.measures()
    overall = overall_test(fit) if fit.offers(Offer.INFERENCE) else {}
    parameters = fit.k + fit.absorbed + fit.other_parameters - (spec.kind.has_scale and spec.aic != "r")
    numbers |= {"f": overall.get("f"), "f_p": overall.get("p")}
    numbers |= information_criteria(numbers["loglik"], parameters, fit.n)
    if spec.se.clusters:
        numbers["clusters"] = fit.model.errors.groups
    if fit.rows.effects:
        numbers["absorbed"] = dict(zip(map(term_key, fit.design.formula.absorbed), fit.rows.effects.sizes, strict=True))
    numbers["terms"] = terms
    if fit.ancillary_names:
        numbers["variance"] = ancillary_table(fit)
    if spec.hypotheses:
        numbers["hypotheses"] = hypothesis_table(fit)
    return numbers
