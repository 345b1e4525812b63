"""estimators.R generated the rows and computed the expected values, with R 4.5, AER, MASS, fixest and lme4."""

import json
from pathlib import Path

import pandas as pd
import pytest

from regmill.config.estimators import ESTIMATORS
from regmill.config.formula import parse_formula
from regmill.config.schema.models import Model
from regmill.present.keys import look_up
from support import Project

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "estimators.json").read_text())
POINT = {"x": 0.5, "g": "b", "exposure": 2, "unit": 7, "year": 2, "e1": 1, "e2": 0, "firm": 2}
RATE, TWO = "count ~ x + g + offset(log(exposure))", "y ~ x | e1 + e2 ~ z1 + z2 + z3"
BY_UNIT, TWO_WAY = {"cluster": "unit"}, {"cluster": ["unit", "firm"]}
TOBIT = {"family": "censored", "limits": {"lower": 1, "upper": 5}}
GARCH = {"variance": {"garch": [1, 1]}, "order_by": "day"}


def model(formula, **options):
    inputs = parse_formula(formula).inputs
    points = {"predict": {"p": {name: POINT[name] for name in inputs}}} if set(inputs) <= set(POINT) else {}
    return {"formula": formula, **points, **options}


MODELS = {
    "poisson": model(RATE, family="poisson", hypotheses={"joint": ["g_b == 0.4", "x == g_c"]}),
    "poisson_HC3": model(RATE, family="poisson", se="HC3"),
    "poisson_clustered": model(RATE, family="poisson", se=BY_UNIT),
    "poisson_weighted": model(RATE, family="poisson", weights="w"),
    "quasi": model(RATE, family="quasipoisson"),
    "negbin": model(RATE, family="negbin"),
    "negbin_weighted": model(RATE, family="negbin", weights="w"),
    "gamma": model("amount ~ x + g", family="gamma"),
    "gamma_weighted": model("amount ~ x + g", family="gamma", weights="w"),
    "logit_offset": model("hit ~ x + offset(z1 / 4)", family="logit"),
    "absorbed": model("y ~ x + g | unit + firm"),
    "absorbed_HC3": model("y ~ x + g | unit + firm", se="HC3"),
    "absorbed_three": model("y ~ x | unit + firm + year", se=BY_UNIT, weights="w"),
    "absorbed_crossed": model("y ~ x + e1 | school^year + firm", se={"cluster": "school"}),
    "absorbed_two_way": model("y ~ x + e1 | unit + year", se=TWO_WAY),
    "two_way": model("y ~ x + e1", se=TWO_WAY),
    "absorbed_poisson": model(f"{RATE} | unit + firm", family="poisson"),
    "absorbed_poisson_clustered": model("count ~ x | unit + year", family="poisson", se=BY_UNIT, weights="w"),
    "iv": model(TWO),
    "iv_HC1": model(TWO, se="HC1"),
    "iv_weighted": model(TWO, weights="w"),
    "iv_absorbed": model("y ~ x | unit + firm | e1 ~ z1 + z2", se=BY_UNIT),
    "tobit": model("clipped ~ x + g", **TOBIT),
    "tobit_HC0": model("clipped ~ x + g", se="HC0", **TOBIT),
    "tobit_weighted": model("clipped ~ x + g", weights="w", **TOBIT),
    "truncated": model(
        "y ~ x", family="truncated", limits={"lower": 0, "upper": 7}, filter="0 < y < 7", hypotheses={"at": "fit(p)"}
    ),
    "garch": model("r ~ x", hypotheses={"lasting": "alpha_1 + beta_1 == 1"}, **GARCH),
    "garch_robust": model("r ~ x", se="HC0", **GARCH),
    "mixed": model("y ~ x + (1 | unit)"),
    "mixed_wider": model("y ~ x + e1 + (1 | unit)"),
    "mixed_slopes": model("y ~ x + e1 + (1 + x | unit)"),
    "mixed_apart": model("y ~ x + (1 + x || unit)"),
    "mixed_crossed": model("y ~ x + (1 | unit) + (1 | firm)"),
    "mixed_nested": model("y ~ x + (1 | school/class)"),
    "mixed_weighted": model("y ~ x + (1 | unit)", weights="w"),
    "hypotheses": model(
        "y ~ x * g + e1",
        se=BY_UNIT,
        hypotheses={"joint": ["x == 2 * e1", "g_b_by_x == 0.1"], "ratio": "sqrt(x) / log(e1 + 2)**2"},
    ),
    "series": model("walk ~ x", order_by="day"),
    "condition": model("y ~ z1:I(x > 0)"),
    "margin": model("y ~ x:z1 + x:g"),
    "nested": model("y ~ school/class"),
    "cells": model("y ~ g:school"),
    "no_intercept": model("y ~ 0 + I(x > 0) + g"),
    "slopes": model("y ~ x + x:g:school"),
}
# These optima are found by approximate steps, here or in R.
TOLERANCES = {"garch": 2e-4, "mixed": 2e-5, "absorbed": 5e-6}


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    project, frame = Project(tmp_path_factory.mktemp("estimators")), pd.read_csv(HERE / "estimators.csv")
    sections = {"models": MODELS, "comparisons": {"c": {"models": ["mixed", "mixed_wider"]}}}
    return project.configure(frame, aic="r", **sections).compute().numbers


@pytest.mark.parametrize("name", MODELS)
def test_every_value_agrees_with_r(numbers, name):
    expected = {key: value for key, value in EXPECTED.items() if f"models.{name}." in key}
    assert expected
    tolerance = TOLERANCES.get(name.split("_")[0], 1e-6)
    assert {key: look_up(numbers, key) for key in expected} == pytest.approx(expected, rel=tolerance, abs=0)


def test_each_estimator_has_a_reference():
    elsewhere = {"probit", "penalised"}  # in test_against_r.py and test_penalty.py
    assert {Model.model_validate(one).estimator for one in MODELS.values()} | elsewhere == set(ESTIMATORS)
