"""reference.R computed the expected values, with R 4.5, car, lmtest and sandwich."""

import json
from pathlib import Path

import pandas as pd
import pytest

from regmill.present.keys import look_up

HERE = Path(__file__).parent
PLAIN, WIDEST = "y ~ x + log(z) + g", "y ~ x * g + z + noise + t + w"
POINT = {"p": {"x": 11, "z": 3, "g": "b"}}
TIMED = {"p": POINT["p"] | {"t": 4}}
MODELS = {
    "plain": {"formula": PLAIN, "predict": POINT},
    **{kind: {"formula": PLAIN, "se": kind} for kind in ("HC0", "HC1", "HC2", "HC3")},
    "clustered": {"formula": PLAIN, "se": {"cluster": "unit"}},
    "hac": {"formula": PLAIN, "se": {"hac": 3}},
    "weighted": {"formula": "y ~ x + g", "weights": "w"},
    "weighted_clustered": {"formula": "y ~ x + g", "weights": "w", "se": {"cluster": "unit"}},
    "small": {"formula": "y ~ x"},
    "crossed": {"formula": "y ~ x * g + z"},
    "origin": {"formula": "y ~ 0 + x + z"},
    "curved": {"formula": "y ~ ns(x, 3) + poly(t, 2) + scale(z) + g", "predict": TIMED},
    "spline": {"formula": "y ~ bs(x, 5) + z + g", "predict": POINT},
    **{link: {"formula": "hit ~ x + g", "family": link} for link in ("logit", "probit")},
    **{f"{link}_HC3": {"formula": "hit ~ x + g", "family": link, "se": "HC3"} for link in ("logit", "probit")},
}


def test_every_value_agrees_with_r(project):
    selections = {
        "forward": {"formula": WIDEST, "method": "forward"},
        "backward": {"formula": WIDEST, "method": "backward", "criterion": "bic"},
    }
    sections = {"models": MODELS, "selections": selections, "comparisons": {"c": {"models": ["small", "crossed"]}}}
    numbers = project.configure(pd.read_csv(HERE / "reference.csv"), aic="r", **sections).compute().numbers
    expected = json.loads((HERE / "reference.json").read_text())
    found = {key: sorted(value) if isinstance(value := look_up(numbers, key), list) else value for key in expected}
    assert len(expected) > 300
    near = {key: v if isinstance(v, list) else pytest.approx(v, rel=1e-6, abs=0) for key, v in expected.items()}
    assert {key: (found[key], expected[key]) for key in expected if found[key] != near[key]} == {}
