"""What has no answer is refused with its cause, and what is merely hard is fitted."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

from regmill.config.formula import parse_formula
from regmill.estimators.model import Model
from regmill.estimators.registry import fit_model
from regmill.problems import UsageError
from regmill.records.models import ModelSpec
from support import Project, Refused

FRAME = pd.read_csv(Path(__file__).parent / "estimators.csv")
FRAME = FRAME.assign(
    fixed=FRAME.unit % 5,
    never=(FRAME["count"] == 0) & (FRAME.x > 0.5),
    floored=(FRAME.clipped == 1) & (FRAME.x < -1),
    even=FRAME.day % 3 + 4,
    huge=FRAME.y * 1e160,
    tiny=FRAME.y * 1e-170,
    calm=np.where(FRAME.day % 2, 1, 0.1) * np.sign(FRAME.z1),
)
POISSON, TOBIT = {"family": "poisson"}, {"family": "censored", "limits": {"lower": 1}}
AT = {"a": {"x": 0, "unit": 1}, "b": {"x": 1, "unit": 2}}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("refusals"))
    project.data(FRAME)
    return project


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("count ~ x + never", POISSON, "separation: never"),
        ("count ~ x + never", {"family": "negbin"}, "separation: never"),
        ("count ~ x + never | unit", POISSON, "separation: never"),
        ("count ~ never | unit + firm", POISSON, "separation: never"),
        ("count ~ x + I(never + fixed) | unit + firm", POISSON, "separation: .*effects together"),
        ("clipped ~ x + floored", TOBIT, "separation: floored"),
        ("y ~ x", POISSON, r"negative in \d+ rows"),
        ("amount ~ x", POISSON, "not a whole number.*quasipoisson"),
        ("count ~ x", {"family": "gamma"}, "zero or negative"),
        ("even ~ x", {"family": "negbin"}, "theta has no finite estimate"),
        ("y ~ x + offset(z1)", {}, r"takes no offset.*I\(y - x\)"),
        ("count ~ x:offset(z1)", POISSON, "must be added"),
        ("count ~ x + offset(log(z1))", POISSON, "zero or negative"),
        ("y ~ x + fixed | unit", {}, "fixed is collinear with the effects of unit"),
        ("y ~ I(fixed + year) | unit + year", {}, "collinear with the effects"),
        ("y ~ x + I(x + fixed) | unit + year", {}, "collinear with x"),
        ("y ~ x | day", {}, "fit every row exactly"),
        ("y ~ 1 | unit", {}, "no coefficient left"),
        ("y ~ x | unit | year", {}, r"joined by \+"),
        ("hit ~ x | unit", {"family": "logit"}, "takes no absorbed effects"),
        ("y ~ x | unit", {"predict": {"p": {"x": 1, "unit": 99}}}, "no fitted row has that unit"),
        ("y ~ x | unit", {"predict": AT, "hypotheses": {"h": "fit(b) - fit(a)"}}, "depends on absorbed effects"),
        ("y ~ x | e1 + e2 ~ z1", {}, "not identified"),
        ("y ~ x + e1 | e1 ~ z1", {}, "e1 is endogenous"),
        ("y ~ x | e1 ~ x", {}, "among both"),
        ("y ~ x | e1 ~ I(2 * x)", {}, "collinear with x"),
        ("count ~ x | e1 ~ z1", POISSON, "takes no instruments"),
        ("y ~ x", TOBIT, r"below its lower limit in \d+ rows"),
        ("y ~ x", {"family": "censored"}, "needs its limits"),
        ("y ~ x", {"limits": {"lower": 0}}, "takes no limits"),
        ("clipped ~ x", TOBIT | {"family": "truncated"}, "exactly on a limit"),
        ("r ~ x", {"variance": {"arch": 1}}, "Add order_by"),
        ("r ~ x", {"variance": {"arch": 1}, "order_by": "year"}, "year repeats"),
        ("calm ~ 1", {"variance": {"garch": [1, 1]}, "order_by": "day"}, "not identified"),
        ("fixed ~ x + (1 | unit)", {}, "one row for each"),
        ("y ~ x + (1 | day)", {}, "cannot be told from the errors"),
        ("y ~ x + school + (1 | school)", {}, "not identified"),
        ("y ~ x + (1 | unit) + (x | unit)", {}, "listed twice"),
        ("y ~ x + (1 | unit) | year", {}, "takes no"),
        ("y ~ x + (1 | unit)", {"se": {"cluster": "firm"}}, "cut across unit"),
        ("y ~ x + (1 | unit)", {"predict": AT, "hypotheses": {"h": "fit(a)"}}, "Leave out unit"),
        ("y ~ x", {"hypotheses": {"h": "xx == 0"}}, "hypotheses.h: .*Did you mean 'x'"),
        ("y ~ x", {"hypotheses": {"h": "x = 0"}}, "Write =="),
        ("y ~ x", {"hypotheses": {"h": "x > 0"}}, "not one equation"),
        ("y ~ x", {"hypotheses": {"h": "x - x"}}, "the same whatever"),
        ("y ~ x", {"hypotheses": {"h": "log(-x)"}}, "undefined"),
        ("y ~ x", {"hypotheses": {"h": "fit(p)"}}, "names no point"),
        ("y ~ x + z1", {"hypotheses": {"h": ["x == 0", "z1 == 0", "x == z1"]}}, "follows from the others"),
        ("huge ~ x", {}, r"too large.*I\(huge \* 1e-161\)"),
        ("tiny ~ x", {}, "too small"),
    ],
)
def test_refusals(shared, formula, options, words):
    with pytest.raises((Refused, UsageError), match=words):
        shared.fit(None, formula, **options)


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({}, POISSON, "density against probability"),
        (POISSON, {"family": "quasipoisson"}, "no likelihood"),
        ({"weights": "w"}, {"family": "gamma", "weights": "w"}, "precisions against w as frequencies"),
        (TOBIT, TOBIT | {"limits": {"lower": 0}}, "censored at 1 against censored at 0"),
    ],
)
def test_likelihoods_of_different_measure_are_not_ranked(shared, first, second, words):
    models = {"a": {"formula": "count ~ x"} | first, "b": {"formula": "count ~ x"} | second}
    with pytest.raises(UsageError, match=words):
        shared.configure(models=models, comparisons={"c": {"models": ["a", "b"]}}).compute()


def test_one_comparison_counts_every_parameter_alike(shared):
    models = {
        "dummies": {"formula": "r ~ x + C(firm)"},
        "absorbed": {"formula": "r ~ x | firm"},
        "garch": {"formula": "r ~ x", "variance": {"garch": [1, 1]}, "order_by": "day"},
        "mixed": {"formula": "r ~ x + (1 | firm)"},
    }
    shared.configure(models=models, comparisons={"c": {"models": list(models)}}).compute()
    ranked = shared.numbers["comparisons"]["c"]["models"]
    assert [one["aic"] / 2 + one["loglik"] for one in ranked.values()] == pytest.approx([13, 13, 4, 3])
    assert ranked["absorbed"]["aic"] == pytest.approx(ranked["dummies"]["aic"])


def test_a_variance_on_the_boundary_is_zero_and_says_so(shared):
    frame = FRAME.assign(y=FRAME.z1 - FRAME.groupby("firm").z1.transform("mean"))
    fit = fit_model(Model(ModelSpec({}, "y ~ 1 + (1 | firm)", [], estimator="mixed", reml=True), frame))
    assert (fit.measures()["boundary"], fit.measures()["random"]["firm"]["Intercept"]["sd"]) == (True, 0)


def test_a_hypothesis_on_a_term_that_the_search_left_out_is_null(shared):
    search = {"formula": "y ~ x + z3", "criterion": "bic", "hypotheses": {"kept": "x == 1", "lost": "z3 == 0"}}
    found = shared.configure(selections={"s": search}).compute().numbers["models"]["s"]["hypotheses"]
    assert found["kept"]["p"] > 0 and found["lost"] == {"p": None, "reason": "the search did not choose z3"}


@pytest.mark.parametrize("estimator", ["logit", "probit"])
@pytest.mark.parametrize("seed", range(12))
def test_an_extreme_sample_converges_to_a_zero_score(estimator, seed):
    random = np.random.default_rng(seed)
    x, z = random.standard_cauchy(300) ** (1 + 2 * (seed % 2)), random.normal(size=300)
    x[0] = 10.0 ** (seed % 10)
    hit = (random.logistic(size=300) < 2 * x + z).astype(float)
    fit = fit_model(
        Model(ModelSpec({}, "hit ~ x + z", [], estimator=estimator), pd.DataFrame({"hit": hit, "x": x, "z": z}))
    )
    signed = (2 * hit - 1) * fit.linear
    mills = np.exp(-(signed.clip(-30, 30) ** 2) / 2 - special.log_ndtr(signed.clip(-30, 30)))
    scores = fit.design.matrix.T * (2 * hit - 1) * (special.expit(-signed) if estimator == "logit" else mills)
    assert np.abs(scores.sum(axis=1) / np.linalg.norm(scores, axis=1)).max() < 1e-6


def test_zeros_that_only_the_effects_separate_leave_the_slope_as_it_is():
    apart = FRAME[(FRAME.unit % 2 == FRAME.firm % 2) & (FRAME.unit != 3) & (FRAME.unit < 41)]
    apart = apart[apart.groupby("unit")["count"].transform("sum") > 0]
    linked = pd.concat([apart, apart[apart.unit % 2 == 0].head(3).assign(firm=1, count=0)])
    spec = ModelSpec({}, "count ~ x | unit + firm", [], estimator="poisson")
    with_zeros, without = (fit_model(Model(spec, rows)) for rows in (linked, apart))
    assert with_zeros.estimate.coefficients == pytest.approx(without.estimate.coefficients)
    assert with_zeros.measures()["loglik"] == pytest.approx(without.measures()["loglik"])


def test_effects_that_few_rows_link_are_still_swept_out():
    random, worker = np.random.default_rng(0), np.repeat(np.arange(150), 4)
    firm = worker // 3 + (np.arange(600) % 12 == 0)  # a chain, in which each firm meets only the next
    frame = pd.DataFrame({"worker": worker, "firm": firm, "x": random.normal(size=600) + firm})
    frame["y"] = frame.x + random.normal(size=600) + firm**2
    dummies = np.column_stack([frame.x, pd.get_dummies(worker), pd.get_dummies(firm)]).astype(float)
    fit = fit_model(Model(ModelSpec({}, "y ~ x | worker + firm", []), frame))
    assert fit.estimate.coefficients[0] == pytest.approx(np.linalg.lstsq(dummies, frame.y)[0][0], rel=1e-9)
    assert fit.leverage == pytest.approx(np.diag(dummies @ np.linalg.pinv(dummies)))


@pytest.mark.parametrize(
    "text",
    [
        "y ~ x + offset(log(n)) | a + b:c",
        "y ~ 1 | a | w + w:x ~ z + z:x",
        "y ~ 0 + x + (0 + x | g) + (1 | g:h)",
    ],
)
def test_a_formula_is_written_as_it_is_read(text):
    assert parse_formula(text).text == text
