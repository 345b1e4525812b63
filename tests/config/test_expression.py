import numpy as np
import pandas as pd
import pytest

from regmill.config.columnwise import Evaluator
from regmill.config.expression import parse_expression
from regmill.config.formula import parse_formula, term_key

FRAME = pd.DataFrame({"x": [1.0, 4.0, np.nan], "the geo": pd.array(["DE", "NO", None], "str")})


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("-x ** 2 + 1", [0, -15, np.nan]),
        ("2 ** 3 ** 2 / x / 2", [256, 64, np.nan]),
        ("x - (x - 1)", [1, 1, np.nan]),
        ("x >= 4", [0, 1, np.nan]),
        ("`the geo` in ['NO', 'SE'] or x < 0", [0, 1, np.nan]),
        ("not missing(x) and x > 1", [0, 1, 0]),
        ("where(x > 1, log(x - 1), 0)", [0, np.log(3), np.nan]),
    ],
)
def test_values_and_their_one_spelling(text, values):
    tree = parse_expression(text)
    assert Evaluator(FRAME).defined(tree).tolist() == pytest.approx(values, nan_ok=True)
    assert parse_expression(str(tree)) == tree


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("y ~ a * b", ["a", "b", "a_by_b"]),
        ("y ~ (a + b + c)**2 - a:c", ["a", "b", "c", "a_by_b", "b_by_c"]),
        ("y~log(x)+I(x**2)+C(g)", ["log_x", "x_2", "g"]),
    ],
)
def test_terms_and_their_keys(text, keys):
    assert list(map(term_key, parse_formula(text).terms)) == keys
