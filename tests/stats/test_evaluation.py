import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn import metrics

from support import sample


def evaluate(project, frame, split, formula="y ~ a + b", **options):
    evaluations = {"e": {"models": ["m"], "split": split, "figures": []}}
    project.configure(frame, models={"m": {"formula": formula, **options}}, evaluations=evaluations).compute()
    return project.numbers["evaluations"]["e"]


def rmse(train, test, formula="y ~ a + b"):
    return np.sqrt(np.mean((test.y - smf.ols(formula, train).fit().predict(test)) ** 2))


def test_leave_one_out_in_closed_form_equals_refitting(project):
    frame = sample(30)
    closed = evaluate(project, frame, "loo")
    assert closed["models"]["m"] == pytest.approx(evaluate(project, frame, "loo", "y ~ center(a) + b")["models"]["m"])
    each = [rmse(frame.drop(row), frame.loc[[row]]) ** 2 for row in frame.index]
    assert closed["models"]["m"]["rmse"] == pytest.approx(np.sqrt(np.mean(each)))


def test_a_split_by_condition_trains_on_the_rest_beside_the_baseline(project):
    frame = sample()
    found, held = evaluate(project, frame, {"test": "c >= 6"}), frame.c >= 6
    assert found["models"]["m"]["rmse"] == pytest.approx(rmse(frame[~held], frame[held]))
    assert found["baseline"]["rmse"] == pytest.approx(rmse(frame[~held], frame[held], "y ~ 1"))


def test_folds_by_group_never_split_a_group(project):
    frame = sample()
    squares = sum(rmse(frame[frame.g != g], rows) ** 2 * len(rows) for g, rows in frame.groupby("g"))
    assert evaluate(project, frame, {"kfold": 3, "by": "g"})["models"]["m"]["rmse"] == pytest.approx(
        np.sqrt(squares / 80)
    )


def test_rolling_forecasts_see_only_the_past(project):
    frame = sample().assign(year=np.arange(80) % 4)
    squares = [rmse(frame[frame.year < year], frame[frame.year == year]) ** 2 for year in (1, 2, 3)]
    found = evaluate(project, frame, {"rolling": 3, "by": "year"})
    assert found["models"]["m"]["rmse"] == pytest.approx(np.sqrt(np.mean(squares)))


def test_validation_and_test_rows_are_apart(project):
    found = evaluate(project, sample(), {"test": 0.25, "validate": 0.1})
    rows = pd.read_parquet(project.root / "results/evaluations/e/predictions.parquet")
    assert rows.row.is_unique and rows.part.value_counts().to_dict() == {"test": 20, "validation": 8}
    assert found["models"]["m"]["validation"]["rmse"] != found["models"]["m"]["rmse"]


def test_a_later_dataset_is_scored_and_its_drift_measured(project):
    first, later = sample(), sample(seed=1).assign(a=lambda frame: frame.a + 5)
    project.data(later, "later")
    project.configure(
        first,
        datasets={name: {"path": f"data/{name}.csv"} for name in ("d", "later")},
        models={"m": {"dataset": "d", "formula": "y ~ a + b"}},
        evaluations={"e": {"models": ["m"], "split": {"dataset": "later"}}},
    ).compute()
    assert project.number("evaluations.e.models.m.rmse") == pytest.approx(rmse(first, later))
    assert project.number("evaluations.e.drift.a") == pytest.approx((later.a.mean() - first.a.mean()) / first.a.std())


def test_binary_scores_agree_with_scikit_learn(project):
    frame = sample(200)
    found, test = evaluate(project, frame, {"test": "c >= 6"}, "hit ~ a", family="logit"), frame[frame.c >= 6]
    predicted = smf.logit("hit ~ a", frame[frame.c < 6]).fit(disp=0).predict(test)
    scores = {"log_loss": metrics.log_loss, "brier": metrics.brier_score_loss, "auc": metrics.roc_auc_score}
    assert {key: found["models"]["m"][key] for key in scores} == pytest.approx(
        {k: f(test.hit, predicted) for k, f in scores.items()}
    )


def test_a_level_seen_only_in_the_test_rows_is_reported_and_not_scored(project):
    frame = sample()
    frame.loc[0, ["g", "c"]] = ["island", 9.0]
    found = evaluate(project, frame, {"test": "c >= 6"}, "y ~ a + g")
    assert (found["n_unseen"], found["n_test"]) == (1, (frame.c >= 6).sum() - 1)
    assert "a level that training lacks: 1" in project.warnings


@pytest.mark.parametrize("seed", range(3))
def test_selection_on_noise_looks_good_in_sample_and_loses_to_the_baseline(project, seed):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 41))).add_prefix("x")
    search = {"formula": f"x0 ~ {' + '.join(frame.columns[1:])}", "method": "forward"}
    project.configure(frame, selections={"s": search}, evaluations={"e": {"models": ["s"], "figures": []}}).compute()
    assert project.number("models.s.f_p") < 0.01
    assert project.number("evaluations.e.models.s.rmse") > project.number("evaluations.e.baseline.rmse")
    assert "does not beat the baseline" in project.read("results/evaluations/e/table.txt")


@pytest.mark.parametrize(
    "model", [{"formula": "y ~ ns(a, 3) + scale(b)"}, {"formula": "y ~ a + b + c", "penalty": {"kind": "ridge"}}]
)
def test_a_test_row_has_no_say_in_knots_scaling_or_lambda(project, model):
    def predictions(frame):
        evaluate(project, frame, {"test": "spare > 6"}, **model)
        return pd.read_parquet(project.root / "results/evaluations/e/predictions.parquet").model_1[1:].tolist()

    frame = sample()
    before = predictions(frame)
    frame.loc[(frame.spare > 6).idxmax(), ["a", "b", "y"]] = 500.0
    assert predictions(frame) == before


@pytest.mark.parametrize("formula", ["y ~ a + rare", "y ~ a * rare", "y ~ a + C(g, 'island')"])
def test_a_value_that_one_row_has_leaves_only_that_row_unscored(project, formula):
    frame = sample().assign(rare=np.arange(80) == 7)
    frame.loc[7, "g"] = "island"
    frame.loc[8, "rare"] = formula.count("*") > 0  # an interaction needs two rows
    split = {"test": f"y in [{frame.y[7]}, {frame.y[8]}] or c > 7"}
    assert evaluate(project, frame, split, formula)["n_unseen"] == frame.rare.sum()


def test_least_squares_and_a_logit_can_be_scored_together(project):
    models = {"lpm": {"formula": "hit ~ a"}, "logit": {"formula": "hit ~ a", "family": "logit"}}
    project.configure(sample(), models=models, evaluations={"e": {"models": list(models)}}).compute()
    assert (
        project.number("evaluations.e.models.lpm.auc") > 0.7 and project.number("evaluations.e.models.lpm.log_loss") > 0
    )
