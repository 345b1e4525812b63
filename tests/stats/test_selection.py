import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from support import Refused, sample


def select(project, frame, formula, **options):
    project.configure(frame, selections={"s": {"formula": formula, **options}}).compute()
    return project.numbers["selections"]["s"]


@pytest.mark.parametrize("criterion", ["aic", "bic", "adj_r2"])
def test_best_subset_equals_trying_every_subset(project, criterion):
    frame, terms = (
        sample(40, 3).assign(y=lambda frame: frame.y + 9 * np.sin(frame.index)),
        ["a", "b", "c", "spare", "g"],
    )
    subsets = [subset for size in range(6) for subset in itertools.combinations(terms, size)]
    fits = {subset: smf.ols(f"y ~ {' + '.join(('1', *subset))}", frame).fit() for subset in subsets}
    best = min(fits, key=lambda s: -fits[s].rsquared_adj if criterion == "adj_r2" else getattr(fits[s], criterion))
    found = select(project, frame, f"y ~ {' + '.join(terms)}", method="best_subset", criterion=criterion)
    assert found["selected"] == list(best)


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise", "best_subset"])
def test_kept_terms_stay_and_an_interaction_brings_its_main_effects(project, method):
    frame = sample(200).assign(y=lambda frame: frame.y + frame.a * frame.c)
    found = select(project, frame, "y ~ a * c + b + spare + g", method=method, criterion="bic", keep=["spare"])
    assert set(found["selected"]) == {"a", "c", "a_by_c", "b", "spare"}


def test_p_value_thresholds(project):
    assert select(project, sample(), "y ~ a + b + c + g", criterion="p", p_enter=0.001, p_remove=0.01)["selected"] == [
        "a",
        "b",
    ]


def test_a_logit_can_be_searched(project):
    assert select(project, sample(300), "hit ~ a + b + g", family="logit", criterion="bic")["selected"] == ["a"]


def test_the_chosen_model_is_exploratory_wherever_its_p_values_appear(project):
    lineup = {"x": {"models": ["m", "s"]}}
    sections = {"selections": {"s": {"formula": "y ~ a + b + c"}}, "comparisons": lineup, "tables": lineup}
    project.configure(sample(), models={"m": {"formula": "y ~ a"}}, **sections).compute()
    for file in ("models/s/summary.txt", "comparisons/x/table.tex", "comparisons/x/criteria.md", "tables/x/table.html"):
        assert "exploratory" in project.read(f"results/{file}").lower()


def test_stability_counts_choices_and_says_when_a_resample_is_too_poor(project):
    stable = select(project, sample(), "y ~ a + b + c + spare", criterion="bic", stability=50)["stability"]
    assert stable["terms"]["a"] == 1 and stable["terms"]["spare"] < 0.5 and stable["unidentified"] == 0
    assert project.has("results/selections/s/figures/stability.png")
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 10))).add_prefix("x")
    found = select(project, wide, f"x0 ~ {' + '.join(wide.columns[1:])}", method="forward", stability=30)
    assert found["stability"]["unidentified"] > 20
    assert "cannot identify the widest model" in project.warnings


@pytest.mark.parametrize(
    ("method", "rows", "columns"), [("forward", 37, 30), ("backward", 60, 26), ("best_subset", 30, 15)]
)
def test_many_candidates_do_not_inflate_the_shares(project, method, rows, columns):
    wide = pd.DataFrame(np.random.default_rng(1).normal(size=(rows, columns))).add_prefix("x")
    wide["x0"] += 2 * wide.x1
    found = select(project, wide, f"x0 ~ {' + '.join(wide.columns[1:])}", method=method, criterion="bic", stability=30)
    stable = found["stability"]
    assert stable["usual_size"] > found["n_selected"] + 2 and stable["held_to"] == found["n_selected"]
    assert sum(stable["terms"].values()) <= found["n_selected"] + 1e-9 and stable["terms"]["x1"] > 0.9
    assert "each was held to" in project.read("results/selections/s/stability.txt")


def test_terms_whose_columns_depend_on_one_another_are_refused(project):
    with pytest.raises(Refused, match="needs a among its terms"):
        select(project, sample(), "y ~ a:g + a:C(hit)", method="best_subset")
