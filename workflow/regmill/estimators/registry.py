"""From an estimator's name in `config.estimators` to its code, which is imported only when a model uses it."""

from importlib import import_module

import numpy as np

from regmill.estimators.fit import Estimate, Fit
from regmill.estimators.model import Model


def fit_model(model: Model, stored: tuple[Estimate, np.ndarray] | None = None) -> Fit:
    """A fit estimates itself when it is first asked, unless it is given a stored estimate and covariance."""
    module, name = model.kind.code.split(".")
    fit: Fit = getattr(import_module(f"regmill.estimators.{module}"), name)(model)
    if stored:
        fit.estimate, fit.covariance = stored
    return fit
