"""check fails exactly when an edit changes a filled document, its figure, or a recorded number."""

import copy
import json
import math
from collections import Counter
from random import Random

from regmill.present.keys import flatten
from reviewing import LOCK, accept, check
from support import sample

ROUNDS = 32
BASE = {
    "dataset": {"columns": {"a": {"label": "Age"}, "c": {"label": "Cost"}}},
    "decimal": ".",
    "models": {
        "m": {"formula": "y ~ a + b", "figures": ["scatter"]},
        "other": {"formula": "y ~ a + g"},
        "unshown": {"formula": "y ~ c"},
    },
    "tables": {"t": {"models": ["m", "other"]}, "hidden": {"models": ["m", "unshown"]}},
    "numbers": {"fit": {"key": "models.m.r2", "format": ".1%"}, "idle": {"key": "models.unshown.aic"}},
    "documents": ["deck.md"],
}
DECK = "# One\n\n{{ fit }} {{ equation other }}\n\n# Two\n\n{{ table t }}\n\n{{ figure m scatter }}\n"
SETTINGS = [
    *(
        (("tables", name, key), values)
        for name in ("t", "hidden")
        for key, values in {
            "digits": [1, 3, 5],
            "names": [["m", "other"], ["One", "Two"]],
            "beneath": ["se", "t"],
            "order": [["Intercept"], ["a"]],
            "title": ["Results"],
            "stats": [["n"]],
        }.items()
    ),
    (("tables", "t", "models"), [["other", "m"]]),
    (("numbers", "fit", "format"), [".3f", "%"]),
    (("numbers", "fit", "key"), ["models.m.r2_adj"]),
    (("numbers", "idle", "format"), [".4f"]),
    (("dataset", "columns", "a", "label"), ["Years"]),
    (("dataset", "columns", "a", "unit"), ["years"]),
    (("dataset", "columns", "c", "label"), ["Price"]),
    (("dataset", "filter"), ["a > 0", "a > 2"]),
    (("models", "m", "formula"), ["y~a+b", "y ~ b + a"]),
    (("models", "m", "figure_formats"), [["png", "svg"]]),
    (("models", "other", "se"), ["classical", "HC3"]),
    (("models", "unshown", "label"), ["Costs"]),
    (("models", "unshown", "formula"), ["y ~ c + b"]),
    (("decimal",), [","]),
    (("language",), ["fr"]),
]


def edited(random):
    config, frame = copy.deepcopy(BASE), sample(40)
    for _ in range(random.choice([1, 1, 2])):
        if (kind := random.random()) < 0.15:
            frame.loc[random.randrange(40), random.choice(["b", "c", "spare"])] += random.choice([0.001, 3])
        elif kind < 0.2:
            frame = frame[random.sample(list(frame), len(frame.columns))]
        else:
            (*path, last), values = random.choice(SETTINGS)
            group = config
            for part in path:
                group = group[part]
            group[last] = random.choice(values)
    return frame, config


def seen(project):
    results = project.results()
    return results["documents/deck.md"], results["models/m/figures/scatter.png"]


def test_check_fails_exactly_when_a_reader_or_the_lock_file_would_notice(project):
    project.write("deck.md", DECK)
    accepted = seen(accept(project.configure(sample(40), **BASE)))
    recorded, outcomes, random = dict(flatten(json.loads(project.read(LOCK))["numbers"])), Counter(), Random(1)
    for _ in range(ROUNDS):
        frame, config = edited(random)
        said = check(project.configure(frame, **config))
        now = dict(flatten(project.numbers))
        moved = any(
            not math.isclose(old, now[key], rel_tol=1e-7, abs_tol=1e-11) if isinstance(old, float) else old != now[key]
            for key, old in recorded.items()
            if key in now
        )
        looks_different = seen(project) != accepted
        assert (bool(said), "deck.md:" in said) == (looks_different or moved, looks_different), (config, said)
        outcomes[looks_different, moved] += 1
    assert len(outcomes) == 4 and max(outcomes.values()) < ROUNDS * 0.6
