"""How a fit is put in the store, and brought back by the stages that follow it."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from regmill.config.formula import parse_formula
from regmill.data.faults import refuse_faults
from regmill.files import Json
from regmill.problems import blame
from regmill.records.codec import as_options
from regmill.records.models import (
    ROWS,
    ModelSpec,
    StoredFit,
)
from regmill.stages.numeric.parquet import read_dataset
from regmill.stats.design import Design
from regmill.stats.fit import Estimate, Fit, restore_fit

ESTIMATE = "estimate.npy"


def pack_estimate(estimate: Estimate) -> bytes:
    file = io.BytesIO()
    np.save(file, np.vstack([estimate.coefficients, estimate.on_basis, estimate.covariance]))
    return file.getvalue()


def unpack_rows(bits: bytes, count: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).view(bool)


def only_rows(frame: pd.DataFrame, used: np.ndarray) -> pd.DataFrame:
    return frame if used.all() else frame[used]


def coding_of(spec: ModelSpec) -> Json:
    return {name: as_options(coding) | {"categorical": True} for name, coding in spec.coding.items()}


def design_of(spec: ModelSpec, rows: pd.DataFrame) -> tuple[Design, np.ndarray | None]:
    """The design, and the weights."""
    with blame("formula"):
        design = Design(parse_formula(spec.formula), rows, coding_of(spec), spec.family != "gaussian")
    return design, rows[spec.weights].to_numpy(float) if spec.weights else None


def fitted_rows(stored: StoredFit, more_columns: Iterable[str] = ()) -> pd.DataFrame:
    frame = read_dataset(stored.data, [*stored.record.model.complete, *more_columns])
    rows = only_rows(frame, unpack_rows(Path(stored.folder, ROWS).read_bytes(), len(frame)))
    refuse_faults(rows, more_columns)
    return rows


def load_fit(stored: StoredFit, more_columns: Iterable[str] = ()) -> Fit:
    design, weights = design_of(stored.record.model, fitted_rows(stored, more_columns))
    packed = np.load(f"{stored.folder}/{ESTIMATE}")
    estimate = Estimate(packed[0], packed[1], packed[2:])
    return restore_fit(design, stored.record.model.family, weights, estimate, stored.record.df)
