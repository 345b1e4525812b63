import csv
import io

import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from support import Project, Refused, sample

KINDS = ["table", "anova", "simple_slopes", "hypotheses", "tests", "predictions", "influence", "vif", "equation"]
FIT = smf.ols("y ~ a * b + g", sample()).fit()
POINT = {"a": 20, "b": 3, "g": "west"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    asked = {"hypotheses": {"h": ["g_south == 0", "g_west == 0"]}, "predict": {"far": POINT}}
    models = {
        "m": {"formula": "y ~ a * b + g", "rows": {"first": f"spare == {sample().spare[0]}"}, "tables": KINDS, **asked},
        "odds": {"formula": "hit ~ a", "family": "logit", "tables": ["marginal_effects", "hypotheses"]},
        "quiet": {"formula": "y ~ a"},
    }
    project = Project(tmp_path_factory.mktemp("tables"))
    project.write("d.md", "{{ table quiet | .1f }}\n\n{{ table quiet anova }}")
    return project.configure(sample(), models=models, documents=["d.md"]).compute()


def read(project, name):
    _, *rows = csv.reader(io.StringIO(project.read(f"results/models/{name}.csv")))
    return {row[0]: row[1:] for row in rows}


def numbers(cells):
    return [float(cell) for cell in cells]


def test_coefficients_and_the_analysis_of_variance_are_those_of_statsmodels(built):
    *cells, interval = read(built, "m/table")["a"]
    assert numbers(cells) == pytest.approx([part["a"] for part in (FIT.params, FIT.bse, FIT.tvalues, FIT.pvalues)])
    assert interval == "[{:.3f}, {:.3f}]".format(*FIT.conf_int().loc["a"])
    anova, expected = read(built, "m/anova"), sm.stats.anova_lm(FIT, typ=2)
    assert numbers(anova["Model"][:4]) == pytest.approx([5, FIT.ess, FIT.mse_model, FIT.fvalue])
    for label, term in {"a": "a", "g": "g", "a × b": "a:b", "Residual": "Residual"}.items():
        assert numbers(anova[label][:2]) == pytest.approx(list(expected.loc[term, ["df", "sum_sq"]]))


def test_the_other_tables_show_the_models_numbers(built):
    predicted = FIT.get_prediction(pd.DataFrame([POINT])).summary_frame().iloc[0]
    assert read(built, "m/predictions")["far †"][-1] == f"[{predicted.obs_ci_lower:.3f}, {predicted.obs_ci_upper:.3f}]"
    distances = pd.Series(FIT.get_influence().cooks_distance[0]).sort_values(ascending=False)[:5]
    assert {int(row) - 1: float(cells[-1]) for row, cells in read(built, "m/influence").items()} == pytest.approx(
        dict(distances)
    )
    assert (
        read(built, "m/hypotheses")["g: south = 0; g: west = 0"][0]
        == f"F(2, 74) = {sm.stats.anova_lm(FIT, typ=2).F['g']:.2f}"
    )
    assert float(read(built, "m/tests")["White"][-1]) == built.number("models.m.tests.white.p")
    assert float(list(read(built, "m/simple_slopes").values())[1][0]) == built.number(
        "models.m.simple_slopes.a_by_b.at.low.estimate"
    )
    effect = smf.logit("hit ~ a", sample()).fit(disp=0).get_margeff()
    assert numbers(read(built, "odds/marginal_effects")["a"][:2]) == pytest.approx(
        [*effect.margeff, *effect.margeff_se]
    )
    assert built.read("results/models/m/equation.txt").startswith(
        f"ŷ = {FIT.params['Intercept']:.1f}".replace("ŷ", "y\u0302")
    )


def test_a_named_row_has_its_columns(built):
    assert built.numbers["models"]["m"]["rows"]["first"]["columns"] == dict(sample().loc[0, ["y", "a", "b", "g"]])


def test_files_are_made_only_where_the_config_asks(built):
    slope = built.number("models.quiet.terms.a.estimate")
    assert f"| a | {slope:.1f} |" in built.read("results/documents/d.md") and "| Total | 79 |" in built.read(
        "results/documents/d.md"
    )
    assert not list(built.root.glob("results/models/quiet/*.tex"))
    assert "odds has no such table: it has nothing under hypotheses:" in built.warnings


@pytest.mark.parametrize(
    ("placeholder", "message"),
    [("m anvoa", "Did you mean 'anova'"), ("m predictions", "nothing under predict:"), ("d | .2f", "its digits:")],
)
def test_mistakes_are_placed(project, placeholder, message):
    project.write("d.md", f"{{{{ table {placeholder} }}}}")
    with pytest.raises(Refused, match=f"d.md:1: .*{message}"):
        project.configure(sample(), models={"m": {"formula": "y ~ a"}}, documents=["d.md"]).compute()
