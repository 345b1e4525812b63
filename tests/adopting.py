"""Scores `regmill adopt` on the decks under review/decks. Run this file to print the rates."""

import math
import re
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from regmill.review.adoption.document import adopt
from regmill.stages.numbers import Numbers
from support import Project

DECKS = Path(__file__).parent / "review/decks"
MARKER = re.compile(r"\[\[(!?)([\w.]+)\|([^\]]*)\]\]")


def course(root):
    project = Project(root)
    project.write("config/config.yaml", (DECKS / "config.yaml").read_text("utf-8"))
    return project.compute()


def typed_out(template, numbers, is_latex=False):
    """The deck, and by line and text the values that were typed truly and those that were mistyped."""
    true, slips = {}, {}

    def type_in(found):
        value = numbers.value(found[2])
        text = format(value, found[3]).replace("%", r"\%" if is_latex else "%")
        if found[1]:
            text = (
                text[:-2] + str((int(text[-2]) + 1) % 10) + text[-1]
                if text[-2].isdigit()
                else text[:-1] + str((int(text[-1]) + 3) % 10)
            )
        line = template.count("\n", 0, found.start()) + 1
        (slips if found[1] else true).setdefault((f":{line}", text), []).append(value)
        return text

    return MARKER.sub(type_in, template), true, slips


def score(template, name, numbers, tell=lambda *_: None):
    text, true, slips = typed_out(template, numbers, name.endswith(".tex"))
    counts = Counter(slips=len(slips))
    counts["precise"] = sum(len(values) for (_, typed), values in true.items() if _is_precise(typed))
    for one in adopt(text.encode(), name, numbers)[0]:
        expected = (slips if one.status == "differs" else true).get((one.place, one.text), [])
        is_right = bool(one.keys) and any(math.isclose(numbers.value(one.keys[0]), value) for value in expected)
        counts["numbers"] += 1
        counts[one.status] += 1
        counts[f"right {one.status}"] += is_right
        counts["precise and sure"] += is_right and one.status == "sure" and _is_precise(one.text)
        is_result = (one.place, one.text) in true or (one.place, one.text) in slips
        if not is_right if one.status in ("sure", "differs") else is_result:
            tell(name, one.place, one.text, one.status, one.keys)
    return counts


def score_folder(folder, numbers, tell=lambda *_: None):
    decks = sorted((DECKS / folder).iterdir())
    return sum((score(deck.read_text("utf-8"), deck.name, numbers, tell) for deck in decks), Counter())


def many_models(root, count):
    """Models of one outcome on one sample, whose numbers lie as close together as numbers can."""
    columns = ["age", "income", "tenure", "height", "distance", "savings", "rooms", "sleep", "price"]
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(120, 9)) + random.normal(size=(120, 1)) / 2, columns=columns)
    frame["score"] = 50 + frame @ random.normal(size=9) + 2 * random.normal(size=120)
    chosen = Random(3).sample([*combinations(columns, 2), *combinations(columns, 3)], count)
    models = {f"m{index}": {"formula": f"score ~ {' + '.join(terms)}"} for index, terms in enumerate(chosen)}
    return Project(root).configure(frame, models=models).compute()


def long_deck(numbers, slides, seed):
    """Its slides never name their model, and each has a number that only looks like a result."""
    random, models, parts = Random(seed), numbers.tree["models"], []
    for slide in range(slides):
        name, other = random.sample(sorted(models), 2)
        terms = [term for term in models[name]["terms"] if term != "Intercept"]

        def at(key, format, model=name):
            return f"[[{'!' if random.random() < 0.03 else ''}models.{model}.{key}|{format}]]"

        term, invented = random.choice(terms), random.uniform(0.1, 0.9)
        rows = [f"| {t} | {at(f'terms.{t}.estimate', '.3f')} | {at(f'terms.{t}.se', '.3f')} |" for t in terms]
        slope, t = at(f"terms.{term}.estimate", ".2f"), at(f"terms.{term}.statistic", ".2f")
        results = [
            f"The slope of {term} is {slope} (t = {t}).",
            f"It explains {at('r2', '.1%')} of the variation, with an AIC of {at('aic', '.1f')}.",
            f"For {term}, the 95% interval is {at(f'terms.{term}.low', '.3f')} to {at(f'terms.{term}.high', '.3f')}.",
            f"The residual standard error is {at('rse', '.3f')}, against {at('rse', '.3f', other)} last week.",
            f"F = {at('f', '.2f')}, and the adjusted R² is {at('r2_adj', '.3f')}.",
            "\n".join(["| | Estimate | SE |", "|-|-|-|", *rows]),
        ]
        others = [
            f"Another survey found an R² of {invented:.2f}.",
            f"Suppose that the slope were {invented:.3f}.",
            f"A coffee costs {invented * 7:.2f}, and {invented:.1%} of you drink it.",
            f"Read pages {slide + 20} to {slide + 31}.",
        ]
        parts += [f"# Slide {slide}", *random.sample(results, 3), random.choice(others)]
    return "\n\n".join(parts)


def _is_precise(text):
    return len(re.sub(r"\D", "", text).lstrip("0")) >= 3


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        with course(f"{root}/course").view() as view:
            print("tuning", dict(score_folder("tuning", Numbers.of(view), print)))
            print("held out", dict(score_folder("held_out", Numbers.of(view))))
        with many_models(f"{root}/many", 100).view() as view:
            print("generated", dict(score(long_deck(Numbers.of(view), 200, seed=99), "d.md", Numbers.of(view))))
