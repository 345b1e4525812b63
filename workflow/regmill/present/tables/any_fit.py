"""Fits as regtable shows them: a project's own, and those of statsmodels and arch, which are known by their shape."""

import math
from dataclasses import dataclass
from typing import Any

from regmill.config.schema.tables import TableOptions
from regmill.files import Json
from regmill.language.voice import ENGLISH
from regmill.present.labels import estimator_label
from regmill.present.tables.lines import Column, Line
from regmill.present.tables.lineup import Lineup, columns_of
from regmill.records.models import Fitted, ShownModel

_MEASURES = {"n": "nobs", "r2": "rsquared", "r2_adj": "rsquared_adj", "pseudo_r2": "prsquared"}
_ERRORS = {"nonrobust": "classical", "classic": "classical", "cluster": "clustered", "HAC": "Newey-West"}


@dataclass(frozen=True)
class Shown:
    """A fit, as regtable needs it."""

    column: Column
    estimator: str
    outcome: str
    rows: Any  # their labels or their digest, where those are known
    uncentred: bool = False


def is_fit(result: Any) -> bool:
    return isinstance(result, Fitted) or hasattr(result, "bse") or hasattr(result, "conditional_volatility")


def shown_fit(heading: str, result: Any) -> Shown:
    if isinstance(result, Fitted):
        (column,) = columns_of(Lineup([ShownModel(heading, heading)], {}, TableOptions(), ENGLISH), [result])
        uncentred = result.numbers["r2"] is not None and not result.intercept
        return Shown(column, estimator_label(result.model, ENGLISH), result.outcome.factor, result.rows, uncentred)
    return _of_statsmodels(heading, result) if hasattr(result, "bse") else _of_arch(heading, result)


def have_same_rows(fits: list[Shown]) -> bool:
    digests = {one.rows for one in fits if isinstance(one.rows, str)}
    labelled = [one.rows for one in fits if one.rows is not None and not isinstance(one.rows, str)]
    sizes = {one.column.numbers["n"] for one in fits}
    return len(sizes) == 1 and len(digests) < 2 and all(own.isin(labelled[0]).all() for own in labelled)


def _of_statsmodels(heading: str, result: Any) -> Shown:
    model, estimator = result.model, type(result.model).__name__
    names = list(getattr(result.params, "index", model.data.xnames))
    numbers: Json = {key: finite(getattr(result, name, None)) for key, name in _MEASURES.items()}
    numbers["rse"] = None if numbers["r2"] is None else math.sqrt(result.scale)
    if estimator == "MixedLM":  # its last parameters are variances over the residual variance, with no meaningful p
        names, numbers = names[: model.k_fe], numbers | _random_effects(result)
    elif result.params.shape != (len(names),):
        raise ValueError(f"regtable takes models of one equation, and {heading} is a {estimator}.")
    elif getattr(model, "loglike_method", None) == "nb2":
        names, numbers["theta"] = names[:-1], 1 / list(result.params)[-1]
    elif estimator in ("GLM", "GEE"):
        estimator += f" ({type(model.family).__name__}, {type(model.family.link).__name__.lower()} link)"
        numbers["dispersion"] = finite(result.scale)
    kind = getattr(result, "cov_type", "nonrobust")
    errors = _ERRORS.get(kind, f"robust ({kind})")
    if estimator in ("QuantReg", "RLM"):  # they call their sandwiches nonrobust
        errors = f"those of {estimator}"
    column = _column(heading, _terms(names, result.params, result.bse, result.pvalues), numbers, errors)
    uncentred = numbers["r2"] is not None and not model.k_constant
    return Shown(column, estimator, str(model.endog_names), model.data.row_labels, uncentred)


def _random_effects(result: Any) -> Json:
    model, covariance = result.model, getattr(result.cov_re, "values", result.cov_re)
    # statsmodels calls a random intercept after the groups.
    keys = [
        "Intercept" if (model.exog_re[:, at] == 1).all() else model.data.exog_re_names[at] for at in range(model.k_re)
    ]
    variances = zip([*keys, *model.exog_vc.names], [*covariance.diagonal(), *result.vcomp], strict=True)
    random = {key: {"sd": math.sqrt(max(variance, 0))} for key, variance in variances}
    return {"rse": math.sqrt(result.scale), "random": {"group": random}, "groups": {"group": {"n": model.n_groups}}}


def _of_arch(heading: str, result: Any) -> Shown:
    model, names = result.model, ["const" if name in ("Const", "mu") else name for name in result.params.index]
    terms = list(_terms(names, result.params, result.std_err, result.pvalues).items())
    variance = {name.replace("[", "_").rstrip("]"): term for name, term in terms[model.num_params :]}
    numbers = {"n": result.nobs, "variance": variance}
    column = _column(heading, dict(terms[: model.num_params]), numbers, _ERRORS.get(result.cov_type, "robust (HC0)"))
    outcome = str(getattr(model.y, "name", None) or "y")
    rows = result.resid.dropna().index if hasattr(result.resid, "dropna") else None
    return Shown(column, model.volatility.name, outcome, rows)


def _terms(names: list[Any], *columns: Any) -> Json:
    """As many as have names."""
    keys = ("Intercept" if name in ("const") else str(name) for name in names)
    rows = zip(keys, *columns, strict=False)
    return {key: {"estimate": finite(b), "se": finite(se), "p": finite(p)} for key, b, se, p in rows}


def _column(heading: str, terms: Json, numbers: Json, errors: str) -> Column:
    lines = [
        Line(
            key,
            key,
            "const" if key == "Intercept" else key,
            (key,),
            key,
            frozenset(key.split(":") if ":" in key else ()),
        )
        for key in terms
    ]
    return Column(heading, lines, numbers | {"terms": terms}, errors)


def finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
