"""How often the verdicts name a planted fault, and how often they cry wolf."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from regmill.data.faults import ROW
from regmill.records.codec import decode, encode
from regmill.records.models import Diagnosed, Fitted, ModelSpec, Questions, ShownModel, StoredFit
from regmill.stages import describe
from regmill.stages.numeric import diagnose, fit, stored_fit
from support import sample

SPEC = ModelSpec({}, "y ~ a + b", ["y", "a", "b"], aic="statsmodels")


def simulate(fault, n, seed):
    random = np.random.default_rng([seed, n])
    a, b, noise = random.uniform(0, 4, n), random.normal(size=n), random.normal(size=n)
    if fault == "curvature":
        noise += 0.4 * (a - 2) ** 2
    elif fault == "heteroskedasticity":
        noise *= 0.5 + a / 2
    elif fault == "non_normality":
        noise = random.standard_t(3, n)
    elif fault == "autocorrelation":
        noise = signal.lfilter([1], [1, -0.4], noise)
    elif fault == "influential_row":
        b[0], noise[0] = 0.4 * np.sqrt(n), -7
    return pd.DataFrame({"a": a, "b": b, "y": 1 + a + b + noise, ROW: np.arange(n)})


def alarms(frame, monkeypatch):
    """The real stages, with the rows handed over in memory."""
    monkeypatch.setattr(fit, "read_dataset", lambda *_: frame)
    record = decode(encode(fit.fit(SPEC, "", None).record), Fitted)
    model = fit.fit_model(stored_fit.Model(SPEC, frame))
    monkeypatch.setattr(diagnose, "load_fit", lambda *_: model)
    diagnosis = decode(encode(diagnose.diagnose(StoredFit(record, "", ""), Questions()).record), Diagnosed)
    summary = describe.STAGE.run(describe.Spec("", "", ShownModel("m", "m"), "d"), describe.Findings(record, diagnosis))
    return summary.record.numbers["alarms"]


SIZES = pytest.mark.parametrize(("n", "samples"), [(200, 100), (30_000, 30)])


@SIZES
@pytest.mark.parametrize(
    "fault", ["curvature", "heteroskedasticity", "non_normality", "autocorrelation", "influential_row"]
)
def test_a_planted_fault_is_named(monkeypatch, fault, n, samples):
    assert np.mean([fault in alarms(simulate(fault, n, seed), monkeypatch) for seed in range(samples)]) >= 0.9


@SIZES
def test_a_well_behaved_model_is_left_in_peace(monkeypatch, n, samples):
    assert np.mean([bool(alarms(simulate(None, n, seed), monkeypatch)) for seed in range(2 * samples)]) <= 0.1


def test_a_panel_is_told_to_cluster_and_is_left_alone_once_it_does(project):
    random, firm = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    frame = pd.DataFrame({"firm": firm, "year": np.tile(np.arange(10), 30), "x": random.normal(size=30)[firm]})
    frame = frame.assign(y=frame.x + random.normal(size=30)[firm] + random.normal(size=300)).sample(
        frac=1, random_state=0
    )
    panel = {"panel": {"unit": "firm", "time": "year"}}
    plain = project.fit(frame, "y ~ x", panel)
    assert "autocorrelation" in plain["alarms"] and "{cluster: firm}" in project.read("results/models/m/summary.txt")
    clustered = project.fit(frame, "y ~ x", panel, se={"cluster": "firm"})
    assert "autocorrelation" not in clustered["alarms"]
    assert clustered["terms"]["x"]["se"] == pytest.approx(plain["se_if_clustered"]["x"])


def test_the_one_group_that_moves_the_result_is_named(project):
    frame = sample(200).assign(country=lambda frame: [f"c{row % 20}" for row in frame.index])
    frame.loc[frame.country == "c7", "y"] += 4 * (frame.a - 5)
    model = project.fit(frame, "y ~ a + b", groups="country")
    assert (model["without_group"]["group"], model["without_group"]["term"]) == ("c7", "a")
    assert "influential_group" in model["alarms"]


def test_repeated_predictors_raise_an_alarm_but_a_square_does_not(project):
    frame = sample().assign(c=lambda frame: frame.a + frame.c / 20)
    assert "collinearity" in project.fit(frame, "y ~ a + c")["alarms"]
    assert "collinearity" not in project.fit(frame, "y ~ a + I(a**2) + b")["alarms"]


def test_fixed_effects_within_clusters_get_no_false_error_and_raise_no_alarm(project):
    frame = sample(400).assign(firm=np.arange(400) // 8, treated=lambda frame: (frame.firm > 9) * frame.hit)
    model = project.fit(frame, "y ~ treated + C(firm)", se={"cluster": "firm"})
    assert model["terms"]["firm_1"]["se"] is None and model["terms"]["firm_1"]["p"] is None
    assert model["without_row"]["term"] == "treated" and "influential_row" not in model["alarms"]


def test_an_outcome_in_disguise_is_the_only_alarm(project):
    frame = sample().assign(copy=lambda frame: np.log(frame.y).astype("float32"))
    assert project.fit(frame, "log(y) ~ copy + a")["alarms"] == ["exact_fit"]
