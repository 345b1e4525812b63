import numpy as np
import pytest

from regmill.present.words.units import amount_of, one_of
from support import sample

COLUMNS = {"columns": {"y": {"label": "pay", "unit": "EUR"}, "a": {"label": "tenure", "unit": "year"}}}


@pytest.mark.parametrize(
    ("formula", "outcome", "said"),
    [
        ("y ~ a + b", "1111 * a - b", "differ by one year of tenure, pay is on average 1,111 EUR higher"),
        ("y ~ a + b", "1111 * a - b", "pay is on average 1.00 EUR lower"),
        ("y ~ a + b", "1111 * a - b", "holding tenure fixed"),
        ("y ~ a", "a", "The intercept is the fit at a = 0, outside the data"),
        ("log(y) ~ a", "exp(0.5 * a)", "one year of tenure, pay is typically 64.9% higher"),
        ("y ~ log(a)", "200 * log(a)", "differ by 1% in tenure, pay is on average 1.99 EUR higher"),
        ("log(y) ~ log(a)", "a ** -2", "differ by 1% in tenure, pay is typically 1.97% lower"),
        ("log10(y) ~ log2(a)", "a ** 2", "differ by 1% in tenure, pay is typically 2.01% higher"),
        (
            "y ~ g",
            "7 * (g == 'west')",
            "where g is west with those where it is north, pay is on average 7.00 EUR higher",
        ),
        ("y ~ hit", "-3 * hit", "where hit = 1 with the others, pay is on average 3.00 EUR lower"),
        ("y ~ a * g", "a * (2 + 3 * (g == 'west'))", "tenure, where g is north, pay is on average 2.00 EUR higher"),
        ("y ~ a * g", "a * (2 + 3 * (g == 'west'))", "tenure, where g is west, pay is on average 5.00 EUR higher"),
        ("y ~ a * g", "a * (2 + 3 * (g == 'west'))", "is 3.00 higher where g is west than where it is north"),
        ("y ~ a * b", "a * (4 + b)", "tenure, where b is 0, pay is on average 4.00 EUR higher"),
        ("y ~ g/a", "a * (2 + 3 * (g == 'west'))", "tenure, where g is west, pay is on average 5.00 EUR higher"),
        ("y ~ a * b + I(b**2)", "a * (4 + 0 * b) + b ** 2", "(mean), pay is on average 4.00 EUR higher"),
        ("y ~ a + I(a**2)", "a ** 2", "tenure enters in several forms"),
    ],
)
def test_a_slope_is_read_in_units(project, formula, outcome, said):
    frame = sample()
    project.fit(
        frame.assign(y=frame.eval(outcome) * (1 + 1e-7 * np.sin(frame.index)) + 1e-9 * frame.c), formula, COLUMNS
    )
    assert said in " ".join(project.read("results/models/m/summary.txt").split())


@pytest.mark.parametrize(
    ("unit", "step"),
    [
        ("years", "one year"),
        ("hours per week", "one hour per week"),
        ("US dollars", "one US dollar"),
        ("10,000 NTD", "one unit (10,000 NTD)"),
        ("$1000s", "one unit ($1000s)"),
        ("thousands of euros", "one thousand euros"),
        ("million EUR", "one million EUR"),
        ("degrees Celsius", "one degree Celsius"),
        ("feet", "one foot"),
        ("ms", "one ms"),
        ("%", "one percentage point"),
    ],
)
def test_one_of_a_unit(unit, step):
    assert one_of(unit) == step


def test_an_amount_in_a_multiple_does_not_run_into_it():
    assert amount_of("10,000 NTD") == " units (10,000 NTD)"


@pytest.mark.parametrize(
    ("formula", "said", "unsaid"),
    [
        ("y ~ a + a2 + b", ["a enters in several forms", "holding a fixed"], "a2 fixed"),
        ("y ~ root + a2 + b", ["a enters in several forms", "holding a fixed"], "unit of root"),
        ("y ~ b + hit + both", ["of b, where hit is 0,", "where hit is 1 than where it is 0"], "both fixed"),
    ],
)
def test_nothing_is_held_fixed_that_a_definition_moves(project, formula, said, unsaid):
    project.fit(sample(), formula, {"derive": {"a2": "a**2", "root": "sqrt(a)", "both": "b * hit"}})
    text = " ".join(project.read("results/models/m/summary.txt").split())
    assert all(one in text for one in said) and unsaid not in text
