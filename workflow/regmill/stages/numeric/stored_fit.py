"""How a fit is put in the store, and brought back by the stages that follow it."""

import io
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace

from regmill.config.estimators import Offer
from regmill.config.formula import parse_formula
from regmill.data.faults import refuse_faults
from regmill.data.sample import draw_sample
from regmill.estimators.design import learn_state, learning_nodes
from regmill.estimators.fit import Estimate, Fit
from regmill.estimators.model import Model
from regmill.estimators.registry import fit_model
from regmill.problems import blame
from regmill.records.codec import encode
from regmill.records.models import ROWS, ModelSpec, StoredFit
from regmill.stages.numeric.parquet import read_dataset

ESTIMATE = "estimate.npy"
_latest: dict[tuple[bytes, str, bytes], Fit] = {}


def pack_fit(fit: Fit) -> bytes:
    file = io.BytesIO()
    for array in (*vars(fit.estimate).values(), fit.covariance if fit.offers(Offer.INFERENCE) else np.zeros(0)):
        np.save(file, array)
    return file.getvalue()


def unpack_rows(bits: bytes, count: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).view(bool)


def only_rows(frame: pd.DataFrame, used: np.ndarray) -> pd.DataFrame:
    return frame if used.all() else frame[used]


def model_on(spec: ModelSpec, frame: pd.DataFrame, used: np.ndarray) -> Model:
    """`frame` has all the dataset's rows."""
    formula, state = parse_formula(spec.formula), None
    if learning_nodes(formula) and not used.all():
        eligible = draw_sample(frame, replace(spec, complete=[], weights=None)).used
        with blame("formula"):
            state = learn_state(formula, frame[eligible])
    return Model(spec, only_rows(frame, used), state=state)


def keep_for_diagnosis(fit: Fit, data: str, bits: bytes) -> None:
    """A worker often diagnoses the model that it has just fitted, and need not factorise it again.

    A fit is a function of its rows and its stored estimate alone, so the results are the same either way.
    """
    _latest[encode(fit.model.spec, sort_keys=True), data, bits] = fit


def forget_fits() -> None:
    _latest.clear()


def load_fit(stored: StoredFit, more_columns: Iterable[str] = ()) -> Fit:
    spec, bits = stored.record.model, Path(stored.folder, ROWS).read_bytes()
    fit = _latest.get((encode(spec, sort_keys=True), stored.data, bits))
    forget_fits()
    if fit is None or set(more_columns) - set(fit.design.frame):
        frame = read_dataset(stored.data, [*spec.columns, *more_columns])
        with open(Path(stored.folder, ESTIMATE), "rb") as file:
            estimate, covariance = Estimate(*(np.load(file) for _ in fields(Estimate))), np.load(file)
        fit = fit_model(model_on(spec, frame, unpack_rows(bits, len(frame))), (estimate, covariance))
    refuse_faults(fit.design.frame, more_columns)
    return fit
