import csv
import io
import re

import pytest
import statsmodels.formula.api as smf
from python_calamine import CalamineWorkbook

import regmill
from support import Refused, sample

MODELS = {"one": {"formula": "y ~ a"}, "two": {"formula": "y ~ a + b + g"}}


def rows(text):
    return [re.split(r"\s{2,}", line.strip()) for line in str(text).splitlines() if line.strip("=-")]


def table(project, models=MODELS, frame=None, settings=None, **options):
    tables = {"t": {"models": list(models), **options}}
    project.configure(sample() if frame is None else frame, models=models, tables=tables, **settings or {}).compute()
    return rows(project.read("results/tables/t/table.txt"))


def test_estimates_errors_stars_and_foot(project):
    fit = smf.ols("y ~ a", sample()).fit()
    found = table(project, {"one": MODELS["one"]}, digits=1, order=["a"])
    assert found[1:3] == [["a", f"{fit.params['a']:.1f}***"], [f"({fit.bse['a']:.1f})"]]
    assert found[5:8] == [["n", "80"], ["R²", f"{fit.rsquared:.3f}"], ["Adjusted R²", f"{fit.rsquared_adj:.3f}"]]
    assert found[8][0] == "Residual SE" and "classical" in found[9][0]


def test_options(project):
    options = {"names": ["A", "B"], "drop": "Intercept", "collapse": "g", "labels": {"b": "Bee", "g": "Region"}}
    found = table(project, **options, beneath="none", stars=[], stats=["aic"], title="T", notes="Source: us", digits=0)
    assert found[:5] == [["T"], ["A", "B"], ["a", "2", "2"], ["Bee", "-1"], ["Region", "No", "Yes"]]
    assert found[5][0] == "AIC" and found[-1] == ["Source: us"]


def test_keep_takes_a_factor_whole_and_intervals_can_stand_beneath(project):
    found = table(project, keep=["g"], beneath="ci", labels={"g": "Region"})
    assert [found[1][0], found[3][0]] == ["Region: south", "Region: west"]
    assert re.fullmatch(r"\[-?\d\.\d+, -?\d\.\d+\]", found[2][0])


@pytest.mark.parametrize("scale", [1e4, 1e7, 1e15])
def test_by_default_nothing_shows_as_zero(project, scale):
    found = table(project, {"one": MODELS["one"]}, sample().assign(a=lambda frame: frame.a * scale))
    term = project.numbers["models"]["one"]["terms"]["a"]
    shown = [float(found[3][1].strip("*")), float(found[4][0].strip("()"))]
    assert shown == pytest.approx([term["estimate"], term["se"]], rel=0.05, abs=0)


def test_an_unknown_name_in_an_option_is_an_error(project):
    with pytest.raises(
        Refused, match=r"tables.t.order: no model here has the term 'Intercep'. Did you mean 'Intercept'"
    ):
        table(project, order=["Intercep"])


def test_unlike_models_say_how_they_differ(project):
    found = table(
        project, {"ols": {"formula": "y ~ a", "se": "HC3"}, "odds": {"formula": "hit ~ a", "family": "logit"}}
    )
    assert ["Outcome", "y", "hit = 1"] in found and ["Estimator", "Least squares", "Logit"] in found
    assert ["Standard errors", "robust (HC3)", "classical"] in found


def test_a_decimal_comma(project):
    assert re.fullmatch(r"\d,\d\d\*+", table(project, digits=2, settings={"decimal": ","})[3][1])


def test_spreadsheets_get_numbers_as_numbers_and_text_as_text(project):
    table(project, names=["=1+1", "@x"], formats=["xlsx"], digits=2)
    slope = round(project.number("models.two.terms.b.estimate"), 2)
    lines = list(csv.reader(io.StringIO(project.read("results/tables/t/table.csv"))))
    assert lines[0] == ["", "'=1+1", "", "'@x", ""] and lines[5] == ["b", "", "", f"{slope:.2f}", "***"]
    sheet = CalamineWorkbook.from_path(project.root / "results/tables/t/table.xlsx")
    cells = sheet.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert cells[0] == ["", "=1+1", "@x"] and cells[5] == ["b", "", slope]


def test_a_comparison_refits_on_the_common_rows_and_says_so(project):
    frame = sample()
    frame.loc[:4, "b"] = None
    project.configure(frame, models=MODELS, comparisons={"c": {"models": ["one", "two"]}}).compute()
    found = project.numbers["comparisons"]["c"]
    assert found["models"]["one"]["aic"] == pytest.approx(smf.ols("y ~ a", frame[5:]).fit().aic)
    assert (found["n"], found["best_bic"], found["models"]["two"]["delta_aic"]) == (75, "two", 0)
    assert sum(model["akaike_weight"] for model in found["models"].values()) == pytest.approx(1)
    assert "one loses 5" in project.read("results/comparisons/c/criteria.txt")


def test_regtable_takes_plain_statsmodels_results():
    fits = [smf.ols(formula, sample()).fit() for formula in ("y ~ a", "y ~ a + b")]
    stats = {"N": lambda fit: fit.nobs, "AIC": lambda fit: f"{fit.aic:.1f}"}
    shown = regmill.regtable(fits, names=["R&D", "<b>"], order=["b"], stats=stats, digits=1, title="T")
    assert rows(shown)[2] == ["b", f"{fits[1].params['b']:.1f}***"]
    assert ["N", "80", "80"] in rows(shown) and ["AIC", *(f"{fit.aic:.1f}" for fit in fits)] in rows(shown)
    assert r"R\&D" in shown.as_latex() and "&lt;b&gt;" in shown.as_html() and shown._repr_html_() == shown.as_html()
    with pytest.raises(ValueError, match="no model here has the term 'z'"):
        regmill.regtable(fits, order=["z"])


def test_regtable_warns_of_different_rows_even_when_they_are_equally_many():
    fits = [smf.ols("y ~ a", sample()[1:]).fit(), smf.logit("hit ~ a", sample()[:-1]).fit(disp=0)]
    with pytest.warns(UserWarning, match="different rows"):
        assert "Pseudo-R²" in str(regmill.regtable(fits))


def test_a_filter_is_noted(project):
    assert ["two: Only rows where hit == 1."] in table(
        project, MODELS | {"two": {"formula": "y ~ a", "filter": "hit == 1"}}
    )


def test_regtable_names_unlike_estimators_and_refuses_several_equations():
    fits = [smf.ols("hit ~ a", sample()).fit(), smf.logit("hit ~ a", sample()).fit(disp=0)]
    assert ["Estimator", "OLS", "Logit"] in rows(regmill.regtable(fits))
    with pytest.raises(ValueError, match="one equation"):
        regmill.regtable([smf.mnlogit("I(hit + (a > 5)) ~ b", sample()).fit(disp=0)])


def test_an_interaction_is_one_row_however_it_is_written(project):
    models = {"one": {"formula": "y ~ a * g"}, "two": {"formula": "y ~ g * a"}}
    found = table(project, models, keep=["g:a"], beneath="none", stats=[])
    assert [row[0] for row in found[1:3]] == ["a × g: south", "a × g: west"]
    assert all(row[1] == row[2] for row in found[1:3]) and found[3][0].startswith("Errors")


def test_few_digits_never_show_a_clear_estimate_as_zero_and_large_numbers_get_few(project):
    frame = sample().assign(y=lambda frame: frame.y * 5000, b=lambda frame: frame.b * 5e8)
    models = {"m": {"formula": "y ~ a + b"}}
    asked, usual = table(project, models, frame, digits=2), table(project, models, frame)
    assert re.fullmatch(r"-0\.0000\d{2,3}\*\*\*", asked[5][1]) and float(asked[6][0].strip("()")) > 0
    assert usual[1][1] == f"{project.number('models.m.terms.Intercept.estimate'):.0f}***"


def test_any_key_is_a_row_and_notes_can_go(project):
    models = MODELS | {"lasso": {"formula": "y ~ a + b", "penalty": {"kind": "lasso", "lambda": 0.25}}}
    stats = ["lambda", "tests.white", {"key": "vif.a", "label": "VIF", "format": ".1f"}, "aic"]
    found = table(project, models, keep="a", stats=stats, stats_digits=2, default_notes=False, notes="Ours")
    white, aic = ([project.number(f"models.{name}.{key}") for name in MODELS] for key in ("tests.white.p", "aic"))
    assert found[-5:] == [
        ["Lambda", "0.25"],
        ["White, p", *(f"{p:.3f}" for p in white)],
        ["VIF", "1.0", f"{project.number('models.two.vif.a'):.1f}"],
        ["AIC", *(f"{value:.2f}" for value in aic)],
        ["Ours"],
    ]
    with pytest.raises(Refused, match=r"tables.t.stats: .*Did you mean 'r2'"):
        table(project, stats=["r_2"])


def test_a_diagnosis_of_other_rows_is_kept_out_of_a_comparison(project):
    frame, options = sample().assign(b=lambda frame: frame.b.where(frame.index > 4)), {"stats": ["tests.white.p"]}
    with pytest.raises(Refused, match="known on the 80 rows of one, and not on the 75 shared"):
        project.configure(frame, models=MODELS, comparisons={"c": {"models": list(MODELS), "table": options}}).compute()


def test_the_rows_that_readers_expect_of_each_estimator(project):
    models = {
        "dummies": {"formula": "y ~ a + g + C(hit)", "hypotheses": {"two": "a == 2"}},
        "absorbed": {"formula": "y ~ a | g"},
        "iv": {"formula": "y ~ b | a ~ I(a + c)"},
        "mixed": {"formula": "I(y + 9 * hit) ~ a + (1 | hit)"},
        "arch": {"formula": "I((b - 5) * (1 + 5 * (t > 40))) ~ a", "variance": {"arch": 1}, "order_by": "t"},
    }
    found = {row[0]: row[1:] for row in table(project, models, sample().assign(t=range(80)), collapse=["C(g)", "hit"])}
    assert (found["g fixed effects"], found["hit"][:2]) == (["Yes", "Yes", "No", "No", "No"], ["Yes", "No"])
    for label, key in {
        "First-stage F": "iv.first_stage.a.f",
        "Within R²": "absorbed.r2_within",
        "a = 2": "dummies.hypotheses.two.estimate",
        "SD of Intercept (hit)": "mixed.random.hit.Intercept.sd",
        "Variance: ω": "arch.variance.omega.estimate",
    }.items():
        assert float(found[label][0].strip("*")) == pytest.approx(project.number(f"models.{key}"), rel=0.01), label


def test_a_table_of_its_own_declares_its_charset(project):
    table(project)
    assert project.read("results/tables/t/table.html").startswith('<meta charset="utf-8">')


def test_a_table_speaks_in_labels_and_does_not_repeat_its_headings(project):
    models = {
        name: {"formula": "hit ~ a + b", "family": name.lower(), "hypotheses": {"same": "a == 2 * b"}}
        for name in ("Logit", "Probit")
    }
    columns = {"a": {"label": "Age"}, "b": {"label": "Rent"}}
    project.configure(sample(), {"columns": columns}, models=models, tables={"t": {"models": list(models)}})
    text = project.compute().read("results/tables/t/table.txt")
    assert "Age = 2 * Rent" in text and "Estimator" not in text
