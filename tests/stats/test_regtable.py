"""The libraries' own results of the further estimators, each with its other parameters on their true scale."""

from pathlib import Path

import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from arch import arch_model
from statsmodels.sandbox.regression.gmm import IV2SLS

import regmill

FRAME = pd.read_csv(Path(__file__).parent / "estimators.csv").assign(const=1.0).sort_values("day")


def cells(*fits):
    table = regmill.regtable(fits).table
    return {row[0].text: [cell.text for cell in row[1:]] for block in table.blocks for row in block}


def test_a_mixed_model_shows_standard_deviations_and_not_ratios_of_variances():
    fit = smf.mixedlm("y ~ x", FRAME, groups="unit", re_formula="~x").fit()
    found = cells(fit)
    assert found["SD of x (group)"] == [f"{fit.cov_re.iloc[1, 1] ** 0.5:.3f}"]
    assert found["SD of Intercept (group)"] == [f"{fit.cov_re.iloc[0, 0] ** 0.5:.3f}"]
    assert found["Groups (group)"] == ["42"] and not any("Var" in label for label in found)


def test_counts_show_theta_and_the_dispersion():
    negbin = smf.negativebinomial("count ~ x", FRAME).fit(disp=0)
    quasi = smf.glm("count ~ x", FRAME, family=sm.families.Poisson()).fit(scale="X2")
    found = cells(negbin, quasi)
    assert "alpha" not in found and found["Estimator"][1] == "GLM (Poisson, log link)"
    assert (found["Theta"][0], found["Dispersion"][1]) == (f"{1 / negbin.params['alpha']:.3g}", f"{quasi.scale:.3g}")


def test_garch_and_two_stages_stand_beside_least_squares():
    garch = arch_model(FRAME.r, FRAME[["x"]], "LS").fit(disp="off")
    two_stage = IV2SLS(FRAME.r, FRAME[["const", "x", "e1"]], FRAME[["const", "x", "z1"]]).fit()
    found = cells(smf.ols("r ~ x", FRAME).fit(), garch, two_stage)
    assert found["x"][1:] == [f"{fit.params['x']:.3f}" for fit in (garch, two_stage)]
    assert all(found["Intercept"]) and found["Variance: β₁"] == ["", f"{garch.params['beta[1]']:.3f}", ""]
