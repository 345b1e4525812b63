"""Every estimator meets every feature, and gives a result or a refusal with its reason."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regmill
from regmill.config.estimators import ESTIMATORS, Offer
from regmill.config.formula import parse_formula
from regmill.config.schema.models import Model
from regmill.present.keys import flatten
from regmill.problems import UsageError
from regmill.stages.numeric import fit
from support import Project, Refused

FRAME = pd.read_csv(Path(__file__).parent / "estimators.csv")
MODELS = {
    "gaussian": {"formula": "y ~ x + g"},
    "absorbed": {"formula": "y ~ x + g | unit + firm"},
    "logit": {"formula": "hit ~ x + g", "family": "logit"},
    "probit": {"formula": "hit ~ x + g", "family": "probit"},
    "poisson": {"formula": "count ~ x + g + offset(log(exposure))", "family": "poisson"},
    "absorbed_poisson": {"formula": "count ~ x + g | unit + firm", "family": "poisson"},
    "quasipoisson": {"formula": "count ~ x + g", "family": "quasipoisson"},
    "negbin": {"formula": "count ~ x + g", "family": "negbin"},
    "gamma": {"formula": "amount ~ x + g", "family": "gamma"},
    "censored": {"formula": "clipped ~ x + g", "family": "censored", "limits": {"lower": 1, "upper": 5}},
    "truncated": {"formula": "y ~ x + g", "family": "truncated", "limits": {"lower": 0}, "filter": "y > 0"},
    "instrumented": {"formula": "y ~ x + g | e1 ~ z1 + z2"},
    "absorbed_instrumented": {"formula": "y ~ x + g | unit + firm | e1 ~ z1 + z2"},
    "garch": {"formula": "r ~ x + g", "variance": {"garch": [1, 1]}},
    "mixed": {"formula": "y ~ x + g + (1 | unit)"},
    "penalised": {"formula": "y ~ x + g", "penalty": {"kind": "ridge", "lambda": 0.1}},
}
POINT = {"x": 0.5, "g": "b", "exposure": 2, "unit": 7, "firm": 2, "e1": 1}
INSTRUMENTED = {"instrumented", "absorbed_instrumented"}
NO_LIKELIHOOD = INSTRUMENTED | {"quasipoisson", "penalised"}
GROUPED = {"absorbed", "absorbed_poisson", "mixed"}


def points(name):
    formula = parse_formula(MODELS[name]["formula"])
    point = {key: POINT[key] for key in formula.inputs if not (formula.random and key == "unit")}
    return {"low": point, "high": point | {"x": 1.5}}


def one(**options):
    return lambda name: {"models": {"m": MODELS[name] | options}}


def pair(section, **options):
    def sections(name):
        narrow = MODELS[name] | {"formula": MODELS[name]["formula"].replace(" + g", "")}
        return {"models": {"narrow": narrow, "m": MODELS[name]}, section: {"c": {"models": ["narrow", "m"], **options}}}

    return sections


def with_points(name):
    return one(predict=points(name), rows={"first": f"y == {FRAME.y.max()}"})(name)


def with_hypotheses(name):
    change = "fit(high) / fit(low)" if "poisson" in name else "fit(high) - fit(low)"
    return one(predict=points(name), hypotheses={"joint": ["x == 0", "g_b == g_c"], "change": change})(name)


def search(**options):
    return lambda name: {"selections": {"m": MODELS[name] | {"keep": ["x"], "figures": [], **options}}}


# Each feature: its config, a key that then holds a number, and the models that refuse it.
FEATURES = {
    "weights": (one(weights="w"), "models.m.terms.x.estimate", {"garch"}),
    "HC0": (one(se="HC0"), "models.m.terms.x.se", {"mixed", "penalised"}),
    "HC3": (
        one(se="HC3"),
        "models.m.terms.x.se",
        INSTRUMENTED | {"censored", "truncated", "garch", "mixed", "penalised"},
    ),
    "cluster": (one(se={"cluster": "unit"}), "models.m.without_group.shift", {"garch", "penalised"}),
    "two_way": (one(se={"cluster": ["unit", "firm"]}), "models.m.terms.x.se", {"garch", "mixed", "penalised"}),
    "hac": (one(se={"hac": 2}), "models.m.terms.x.se", {"garch", "mixed", "penalised"}),
    "predict": (with_points, "models.m.predictions.high.fit", set()),
    "hypotheses": (with_hypotheses, "models.m.hypotheses.change.se", {"penalised"}),
    "exclude": (one(exclude=[{"where": "day < 9", "reason": "trial"}]), "models.m.with_excluded.n", set()),
    "table": (pair("tables"), "models.narrow.n", set()),
    "comparison": (pair("comparisons"), "comparisons.c.models.m.nested_lr_p", NO_LIKELIHOOD),
    "kfold": (pair("evaluations", split={"kfold": 3}, figures=[]), "evaluations.c.models.m.rmse", {"garch"}),
    "later": (pair("evaluations", split={"test": "day > 280"}, figures=[]), "evaluations.c.models.m.rmse", set()),
    "search": (search(), "selections.m.n_selected", NO_LIKELIHOOD),
    "stability": (search(stability=3), "selections.m.stability.same_model", NO_LIKELIHOOD | GROUPED | {"garch"}),
}


def test_every_estimator_is_here():
    assert {Model.model_validate(model).estimator for model in MODELS.values()} == set(ESTIMATORS)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("every"))
    project.data(FRAME)
    return project


def compute(project, sections):
    return project.configure(defaults={"figures": [], "order_by": "day"}, **sections).compute()


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_works_or_is_refused(shared, feature):
    config, key, refusing = FEATURES[feature]
    for name in refusing:
        with pytest.raises((Refused, UsageError), match=r"\w{3,}.* .*\. [A-Z].*\.") as refusal:
            compute(shared, config(name))
        assert "unexpectedly" not in str(refusal.value)
    together = {}
    for name in (name for name in MODELS if name not in refusing):  # one build for all the rest
        for section, entries in config(name).items():
            for entry, given in entries.items():
                members = {"models": [f"{name}_{member}" for member in given["models"]]} if "models" in given else {}
                together.setdefault(section, {})[f"{name}_{entry}"] = given | members
    compute(shared, together)
    for name in MODELS.keys() - refusing:
        assert np.isfinite(shared.number(re.sub(r"(?<=s\.)(m|c|narrow)\b", rf"{name}_\1", key))), name


def test_every_estimator_has_its_diagnostic_figure(shared):
    compute(shared, {"models": {name: model | {"figures": ["diagnostics"]} for name, model in MODELS.items()}})
    assert len(list(shared.root.glob("results/models/*/figures/*.png"))) == len(MODELS) and not shared.warnings


def test_regtable_takes_every_estimator_of_a_project(project):
    project.configure(FRAME, defaults={"figures": [], "order_by": "day"}, models=MODELS).compute()
    results = regmill.load(project.root)
    with pytest.warns(UserWarning, match="different rows"):
        table = regmill.regtable(results.models, stats={"AIC": lambda fit: fit.numbers["aic"]}, digits=4).table
    rows = {row[0].text: [cell.text for cell in row[1:]] for block in table.blocks for row in block}
    assert rows["x"] == [f"{results[f'models.{name}.terms.x.estimate']:.4f}" for name in table.header[1:]]
    assert sorted(table.header[1:]) == sorted(MODELS) and rows["unit fixed effects"].count("Yes") == 3


def test_no_result_depends_on_units(project):
    def unit_free(frame, y_unit):
        limits = {
            name: {"limits": {end: value * y_unit for end, value in model["limits"].items()}}
            for name, model in MODELS.items()
            if "limits" in model
        }
        project.data(frame)
        numbers = compute(project, {"models": {name: MODELS[name] | limits.get(name, {}) for name in MODELS}}).numbers
        kept = re.compile(
            r"(terms\.(x|g_b|e1)|tests\.\w+|marginal_effects\.x|variance\.\w+)\.statistic$|\.(icc|theta|r2|shift)$"
        )
        return {key: value for key, value in flatten(numbers["models"]) if kept.search(key) and value is not None}

    outcomes = {name: FRAME[name] * 2.0**-70 for name in ("y", "amount", "clipped", "r")}
    expected = unit_free(FRAME, 1)
    assert len(expected) > 150
    found = unit_free(FRAME.assign(x=FRAME.x * 1e9, z1=FRAME.z1 * 1e-7, e1=FRAME.e1 * 1e5, **outcomes), 2.0**-70)
    assert found == pytest.approx(expected, rel=2e-4, abs=1e-6)


@pytest.mark.parametrize("groups", ["unit", "part"])
def test_leaving_out_the_worst_row_or_group_equals_a_real_refit(project, groups):
    able = {name: model for name, model in MODELS.items() if Offer.REFITS in Model(**model).kind.offers}
    project.data(
        FRAME.assign(row=np.arange(1, len(FRAME) + 1), part=(FRAME.day > 310).astype(int) * (FRAME.day % 2 + 1))
    )
    found = compute(project, {"models": {name: model | {"groups": groups} for name, model in able.items()}}).numbers[
        "models"
    ]
    refits = {}
    for name, model in able.items():
        conditions = {
            "row": f"row == {found[name]['without_row']['row']}",
            "group": f"{groups} == {found[name]['without_group']['group']}",
        }
        refits |= {
            f"{name}-{kind}": model | {"exclude": [{"where": where, "reason": "test"}]}
            for kind, where in conditions.items()
        }
    for key, refit in compute(project, {"models": refits}).numbers["models"].items():
        name, kind = key.split("-")
        assert found[name][f"without_{kind}"]["terms"]["x"]["estimate"] == pytest.approx(
            refit["terms"]["x"]["estimate"], rel=1e-6
        ), key


def test_the_workers_of_a_real_build_give_the_same_numbers(project):
    """They import some libraries only on first use."""
    models = {name: MODELS[name] | {"predict": points(name)} for name in MODELS}
    models["spline"] = {"formula": "amount ~ ns(x, 3)", "order_by": "day"}
    project.data(FRAME)
    here = dict(flatten(compute(project, {"models": models}).numbers))
    project.forget(".regmill", "results")
    project.build()
    built = dict(flatten(project.numbers))
    assert len(here) > 2000 and built.keys() == here.keys()
    assert [key for key, value in here.items() if value != built[key] and value != pytest.approx(built[key])] == []


def test_a_fit_from_the_store_gives_the_bytes_of_one_in_memory(project, monkeypatch):
    def results():
        found = {}
        for name in MODELS:  # one at a time, so that each diagnosis follows its fit
            found[name] = compute(project, one(predict=points(name))(name)).results()
        return found

    project.data(FRAME)
    in_memory = results()
    project.forget(".regmill", "results")
    monkeypatch.setattr(fit, "keep_for_diagnosis", lambda *_: None)
    assert results() == in_memory


@pytest.mark.parametrize("name", sorted(MODELS.keys() - NO_LIKELIHOOD))
def test_a_search_reports_the_criterion_that_its_choice_gets_in_a_comparison(shared, name):
    sections = search(method="backward")(name) | {"comparisons": {"c": {"models": ["m"]}}}
    compute(shared, sections)
    assert f"{shared.number('comparisons.c.models.m.aic'):.2f}" in shared.read(
        "results/selections/m/table.txt"
    ).replace(",", "")


def test_the_quick_leave_one_out_equals_fitting_each_model_anew(project):
    models = {name: MODELS[name] for name in ("probit", "poisson")} | {"absorbed": {"formula": "y ~ x + g | unit"}}
    models |= {
        f"{name}_anew": one | {"formula": one["formula"].replace("~ x", "~ center(x)")} for name, one in models.items()
    }
    project.data(FRAME[FRAME.unit.between(4, 7)])
    evaluations = {name: {"models": [name], "split": "loo", "figures": []} for name in models}
    scores = compute(project, {"models": models, "evaluations": evaluations}).numbers["evaluations"]
    for name in ("probit", "poisson", "absorbed"):
        quick, anew = (scores[one]["models"][one] for one in (name, f"{name}_anew"))
        assert quick | {"coverage": 0} == pytest.approx(anew | {"coverage": 0})


def test_intervals_for_new_rows_cover_about_95_percent(shared):
    names = ["negbin", "gamma", "truncated", "censored", "instrumented", "garch", "mixed"]
    evaluations = {name: {"models": [name], "split": {"rolling": 2, "by": "day"}, "figures": []} for name in names}
    compute(shared, {"models": {name: MODELS[name] for name in names}, "evaluations": evaluations})
    covered = {name: shared.number(f"evaluations.{name}.models.{name}.coverage") for name in names}
    # Counts and censored rows sit on the ends of their intervals, and so are covered more often.
    assert all(0.9 < share < 0.99 or (name == "censored" and share >= 0.99) for name, share in covered.items()), covered
