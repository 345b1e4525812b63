import json
import re
from xml.etree import ElementTree

import docx
import pptx
import pytest

from regmill.problems import UsageError
from reviewing import LOCK, accept, check
from support import sample

SECTIONS = {
    "models": {"m": {"formula": "y ~ a"}, "other": {"formula": "y ~ b"}, "unshown": {"formula": "y ~ a + c"}},
    "tables": {"t": {"models": ["m", "other"], "names": ["One", "Two"]}},
    "numbers": {"slope": {"key": "models.m.terms.a.estimate", "format": ".2f"}},
    "documents": ["deck.md"],
}
DECK = "# Fit\n\n{{ slope }} {{ models.other.r2 }}\n{{ models.m.rse }}\n\n# Side by side\n\n{{ table t }}\n"


@pytest.fixture
def course(project):
    project.write("deck.md", DECK)
    return project.configure(sample(), **SECTIONS)


def test_the_command_names_slides_with_old_beside_new_and_writes_the_files_of_ci(course):
    deck = pptx.Presentation()
    for title, text in (("Welcome", ""), ("The slope", "{{ slope }}")):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    deck.save(course.root / "deck.pptx")
    paper = docx.Document()
    paper.add_heading("Results")
    paper.add_paragraph("{{ equation m }}")
    paper.save(course.root / "paper.docx")
    course.configure(**SECTIONS | {"documents": ["deck.md", "deck.pptx", "paper.docx"]}).compute()
    course.run("accept")
    old = course.number("numbers.slope")
    course.data(sample().assign(a=lambda frame: frame.a**2))
    course.run("check", "--junit", "out/j.xml", status=1, env={"GITHUB_STEP_SUMMARY": str(course.root / "step.md")})
    said, change = course.stdout, f"{{{{ slope }}}}  {old:.2f} → {course.number('numbers.slope'):.2f}"
    assert f"deck.md: Fit\n  deck.md:3  {change}" in said and "models.other" not in said
    assert f"deck.pptx: The slope\n  deck.pptx, slide 2  {change}" in said
    assert "paper.docx: Results\n  paper.docx, paragraph 2  {{ equation m }}" in said
    assert said.index("deck.md:8") < said.index("Besides") < said.index("models.unshown")
    assert "Changed since `regmill accept`: the values of a; the file data/d.csv." in said
    assert len(ElementTree.parse(course.root / "out/j.xml").findall(".//failure")) == 5
    assert "deck.md:3" in course.read("step.md")


def test_only_the_cells_that_print_otherwise_are_listed(course):
    accept(course).edit("y ~ b", "y ~ c")
    said = check(course)
    assert "deck.md: Side by side" in said and "the formula of other" in said and "slope" not in said
    assert re.search(r"\(none\) → c +\(none\) → ", said) or "b → c" in said
    assert not re.search(r"^ +(a|n) ", said, re.MULTILINE)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"One"', '"First"', ["deck.md:8", "One → First", "the names of t"]),
        ('".2f"', '".3f"', ["deck.md:3", "the format of slope"]),
        ('"numbers"', '"decimal": ",", "numbers"', ["deck.md:4", "the setting decimal"]),
        ("y ~ a + c", "y ~ a + b", ["No slide looks different", "models.unshown", "the formula of unshown"]),
    ],
)
def test_an_edit_of_the_config_is_traced(course, old, new, words):
    accept(course).edit(old, new)
    said = check(course)
    assert [word for word in words if word not in said] == []


def test_the_authors_own_edits_pass(course):
    accept(course)
    course.write("deck.md", "# New\n\n{{ table t }}\n\nWords. {{ models.unshown.rse }} {{ slope | .4f }} {{ table d }}")
    course.edit('"unshown"', '"added": {"formula": "y ~ c"}, "unshown"')
    assert check(course) == ""


def test_a_rename_passes_but_hides_no_change(course):
    accept(course)
    course.write("week1.md", "# Start\n\n" + DECK.replace(".other.", ".second."))
    config = course.read("config/config.yaml").replace('"other"', '"second"').replace("deck.md", "week1.md")
    course.write("config/config.yaml", config)
    assert check(course) == ""
    course.edit("y ~ b", "y ~ b + a")
    assert "week1.md:5  {{ models.second.r2 }}" in check(course)


def test_another_machines_last_digits_pass_but_a_small_real_change_does_not(course):
    accepted = accept(course).read(LOCK)
    for factor, fails in ((1 + 1e-11, False), (1 + 1e-5, True)):
        lock = json.loads(accepted, parse_float=lambda text, factor=factor: float(text) * factor)
        printed = lock["shown"]["{{ slope }}"]
        printed["text"] = f"{float(printed['text']) + 0.01:.2f}"  # as where a value lies on a half
        course.write(LOCK, json.dumps(lock))
        assert ("deck.md:3" in check(course)) == fails == bool(check(course))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.tex", "% \\input{results/tables/old/table}\n\\section{S}\n\\input{results/tables/t/table}"),
        ("p.typ", '// #include "results/tables/old/table.typ"\n= S\n#include "results/tables/t/table.typ"'),
        ("p.qmd", "See `results/tables/old/table.md`.\n## S\n{{< include results/tables/t/table.md >}}"),
        ("p.html", '<p>See results/tables/old/table.md.\n<h2>S</h2>\n<iframe src="results/tables/t/table.html">'),
    ],
)
def test_an_included_file_is_guarded_and_must_exist(course, name, text):
    course.write(name, text)
    assert check(accept(course.configure(**SECTIONS | {"documents": [name]}))) == ""
    course.edit('"One"', '"First"')
    assert f"{name}: S\n  {name}:3  tables/t/table" in check(course)
    course.edit('"t"', '"renamed"')
    course.forget("results")
    assert f"{name}:3: it includes results/tables/t/table" in check(accept(course))


def test_a_figure_is_judged_by_what_it_plots_however_latex_finds_it(course):
    lines = [
        r"\graphicspath{{pictures/}{results/models/m/figures/}} \includegraphics{logo}",
        r"\includegraphics[width=5cm]{scatter}",
        r"\includegraphics{\res/models/m/figures/scatter.png} \input{results/models/m/equation}",
    ]
    course.write("p.tex", "\n".join(lines))
    model = {"formula": "y ~ a", "figures": ["scatter"], "tables": ["equation"]}
    accept(course.configure(models={"m": model}, documents=["p.tex"]))
    course.edit('"figures": [\n    "scatter"', '"figure_formats": ["svg", "png"], "figures": [\n    "scatter"')
    assert check(course) == ""
    course.edit('"path"', '"columns": {"a": {"label": "Age"}}, "path"')
    said = check(course)
    assert said.count("it has other wording") == 2 and "models/m/equation  the file has changed" in said
    course.edit('"scatter"', "")
    assert check(course).count("which the config does not make") == 2


def test_every_false_claim_and_unknown_key_comes_at_once(course):
    claims = [
        {"key": "models.m.n", "printed": "80"},
        {"key": "models.m.r2", "printed": "12.3%", "where": "slide 4"},
        {"holds": "models.m.aic - models.other.aic > 1000", "where": "slide 5"},
        {"holds": "models.m.r2 > models.other.r2"},
        {"key": "models.m.r_2", "printed": "1"},
    ]
    course.write("deck.md", "{{ slop }}")
    said = course.configure(**SECTIONS, claims=claims).run("check", status=1)
    assert f"(slide 4): models.m.r2 is printed as 12.3%, but is {course.number('models.m.r2'):.1%}" in said
    assert f"models.m.aic is {course.number('models.m.aic'):.6g}" in said and "drift was not checked" in said
    assert "deck.md:1: unknown key 'slop'" in said and "'models.m.r_2'" in said and "4 problems" in said
    assert "Nothing was accepted" in course.run("accept", status=1) and not course.has(LOCK)


def test_a_damaged_lock_file_gets_a_message(course):
    text = accept(course).read(LOCK)
    whole = json.loads(text)
    first = {"format": 1, "versions": {}, "made_from": {}, "tables": {}}
    damaged = [
        *(
            lock | {"numbers": numbers}
            for lock in (whole, first)
            for numbers in ({"models": None}, {"models": {"m": 3}})
        ),
        *({**whole, key: None} for key in whole),
        first | {"numbers": {}, "made_from": {"models.m": 1}},
        whole | {"shown": {"x": {"type": "table", "rows": [1]}}},
        [],
    ]
    for content in ["", "<<<<<<< HEAD\n" + text, text[:-99], *map(json.dumps, damaged)]:
        course.write(LOCK, content)
        with pytest.raises(UsageError, match="not a whole lock file"):
            check(course)
    course.write(LOCK, json.dumps(whole | {"format": 3}))
    with pytest.raises(UsageError, match="newer regmill"):
        check(course)
    whole["numbers"]["models"]["m"] |= {"terms": None, "r2": [1], "rse": {"x": 1}}
    whole["shown"]["{{ table t }}"]["rows"] = [[], []]
    course.write(LOCK, json.dumps(whole))
    assert "models.m" in check(course) and check(accept(course)) == ""
