import json
from xml.etree import ElementTree

import pptx
import pytest

from support import sample

SECTIONS = {
    "models": {"m": {"formula": "y ~ a"}, "other": {"formula": "y ~ b"}, "unshown": {"formula": "y ~ a + c"}},
    "comparisons": {"c": {"models": ["m", "other"]}},
    "numbers": {"slope": {"key": "models.m.terms.a.estimate", "format": ".2f"}},
    "documents": ["deck.md", "deck.pptx"],
}
LOCK = "config/config.lock.json"


@pytest.fixture
def course(project):
    project.write("deck.md", "# Fit\n\n{{ models.m.r2 }} {{ models.other.r2 }}\n\n{{ table c }}\n")
    deck = pptx.Presentation()
    for text in ("Title", "{{ slope }}"):
        deck.slides.add_slide(deck.slide_layouts[1]).shapes.title.text = text
    deck.save(project.root / "deck.pptx")
    return project.configure(sample(), **SECTIONS)


def test_drift_is_named_with_its_cause_and_its_places(course):
    assert "drift was not checked" in course.run("check")
    course.run("accept")
    old = course.number("numbers.slope")
    course.data(sample().assign(a=lambda frame: frame.a**2))
    course.run("check", "--junit", "out/j.xml", status=1, env={"GITHUB_STEP_SUMMARY": str(course.root / "step.md")})
    said = course.stdout
    assert f"numbers.slope was {old:.2f} and is {course.number('numbers.slope'):.2f}, as column a changed" in said
    assert "deck.pptx, slide 2" in said and "deck.md:5 (table c)" in said and "models.other.r2" not in said
    assert said.index("deck.md:3") < said.index("deck.md:5") < said.index("models.unshown")
    assert len(ElementTree.parse(course.root / "out/j.xml").findall(".//failure")) >= 3
    assert "deck.md:3" in course.read("step.md")
    course.run("accept")
    assert "Check passed" in course.run("check")


def test_noise_in_the_last_digits_is_not_drift_but_a_small_real_change_is(course):
    course.run("accept")
    accepted = course.read(LOCK)
    for factor, status in ((1 + 1e-11, 0), (1 + 1e-5, 1)):
        course.write(LOCK, json.dumps(json.loads(accepted, parse_float=lambda text, f=factor: float(text) * f)))
        said = course.run("check", status=status)
    assert "still printed as" in said
    course.write(LOCK, "<<<<<<< HEAD\n" + accepted)
    assert "not a whole lock file" in course.run("check", status=2)


def test_every_false_claim_and_unknown_key_comes_at_once(course):
    claims = [
        {"key": "models.m.n", "printed": "80"},
        {"key": "models.m.r2", "printed": "12.3%", "where": "slide 4"},
        {"holds": "comparisons.c.models.other.delta_aic > 1000", "where": "slide 5"},
        {"holds": "comparisons.c.best_bic == 'm'"},
        {"key": "models.m.r_2", "printed": "1"},
    ]
    course.write("deck.md", "{{ slop }}")
    said = course.configure(**SECTIONS, claims=claims).run("check", status=1)
    assert f"(slide 4): models.m.r2 is printed as 12.3%, but is {course.number('models.m.r2'):.1%}" in said
    assert f"delta_aic is {course.number('comparisons.c.models.other.delta_aic'):.6g}" in said
    assert "deck.md:1: unknown key 'slop'" in said and "'models.m.r_2'" in said and "4 problems" in said
    assert "Nothing was accepted" in course.run("accept", status=1) and not course.has(LOCK)


def test_a_shown_table_that_takes_other_models_has_moved(course):
    course.write("deck.md", "{{ table t }}")
    course.configure(**SECTIONS, tables={"t": {"models": ["m"]}}).run("accept")
    said = course.configure(**SECTIONS, tables={"t": {"models": ["other"]}}).run("check", status=1)
    assert "tables.t: it prints other numbers, as its list of models changed. Shown at deck.md:1" in said
