import io
import json
import re

import docx
import pptx
import pytest

from adopting import DECKS, course, long_deck, many_models, score, score_folder, typed_out
from regmill.present.reading.office_files import OfficeFile
from regmill.review.adoption.document import adopt
from regmill.stages.numbers import Numbers
from support import Project, sample

SECTIONS = {
    "models": {"m": {"formula": "y ~ a + b"}, "other": {"formula": "y ~ c"}},
    "numbers": {"fit": {"key": "models.m.r2", "format": ".1%"}, "gain": {"value": "fit - models.other.r2"}},
}
LINE = "y = [[models.m.terms.Intercept.estimate|.2f]] + [[models.m.terms.a.estimate|.3f]] a"
ROWS = [
    ["", "Estimate", "SE"],
    *([t, f"[[models.m.terms.{t}.estimate|.3f]]", f"[[models.m.terms.{t}.se|.3f]]"] for t in "ab"),
]
PROSE = "R² is [[models.m.r2|.1%]] in [[models.m.n|d]] rows. See chapter 3."


def joined(row_start, cell_start, between, row_end):
    return "\n".join(row_start + between.join(cell_start + cell for cell in row) + row_end for row in ROWS)


TEXTS = {
    "d.md": f"# Fit\n\n{PROSE}\n\n${LINE}$\n\n" + joined("| ", "", " | ", " |").replace("\n", "\n|-|-|-|\n", 1),
    "d.qmd": f"---\nv: 24\n---\n# Fit\n\n{PROSE}\n\n$${LINE}$$\n\n<table>{joined('<tr>', '<td>', '', '')}</table>",
    "d.html": f"<h2>Fit</h2><p>{PROSE}<p>{LINE}<table width=80>{joined('<tr>', '<td>', '</td>', '</tr>')}</table>",
    "d.tex": f"\\section{{Fit}}\n\\textbf{{{PROSE}}} % 1.25\n\n${LINE}$\n\\begin{{tabular}}{{lrr}}"
    + joined("", "", " & ", r" \\")
    + "\\end{tabular}",
    "d.typ": f"= Fit\n{PROSE}\n\n${LINE}$\n#table(columns: 3,\n{joined('', '[', '], ', '],')})",
}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("small")).configure(sample(), **SECTIONS).compute()


@pytest.fixture(scope="module")
def numbers(small):
    with small.view() as view:
        return Numbers.of(view)


def filled(small, name, content):
    small.write(name, content)
    small.configure(**SECTIONS, documents=[name]).compute()
    return small.results()[f"documents/{name}"]


def office_file(name, typed):
    file = io.BytesIO()
    if name.endswith(".docx"):
        document = docx.Document()
        document.add_heading("Fit")
        paragraphs, table = [document.add_paragraph(), document.add_paragraph()], document.add_table(3, 3)
    else:
        document = pptx.Presentation()
        slide = document.slides.add_slide(document.slide_layouts[1])
        slide.shapes.title.text = "Fit"
        paragraphs = [slide.placeholders[1].text_frame.paragraphs[0], slide.notes_slide.notes_text_frame.paragraphs[0]]
        table = slide.shapes.add_table(3, 3, 0, 0, 10**6, 10**6).table
    for paragraph, text in zip(paragraphs, (PROSE, LINE), strict=True):
        for piece in re.findall(".{1,4}", typed(text)):  # a number is often split over runs
            paragraph.add_run().text = piece
    for row, cells in enumerate(ROWS):
        for column, text in enumerate(cells):
            table.cell(row, column).text = typed(text)
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize("name", [*TEXTS, "d.docx", "d.pptx"])
def test_the_copy_of_each_kind_prints_the_same(small, numbers, name):
    def typed(template):
        return typed_out(template, numbers, name.endswith(".tex"))[0]

    content = typed(TEXTS[name]).encode() if name in TEXTS else office_file(name, typed)
    found, copy = adopt(content, name, numbers)
    wanted = re.findall(r"\[\[([\w.]+)", PROSE + LINE + str(ROWS))
    assert sorted(one.keys[0].replace("other.n", "m.n") for one in found if one.placeholder) == sorted(wanted)
    assert [(one.text, one.title) for one in found if not one.placeholder] == [("3", "Fit")]
    assert "{{ fit }}" in [one.placeholder for one in found]
    assert [one.text for one in adopt(copy(), name, numbers)[0]] == ["3"]
    result = filled(small, name, copy())
    if name in TEXTS:
        # LaTeX and Typst get a true minus, which is set in their own way.
        plain = result.decode("utf-8-sig").replace("$-$", "-").replace("\\ensuremath{-}", "-").replace("−", "-")
        assert plain == content.decode()
    else:
        assert [one.text for one in OfficeFile(result).passages] == [one.text for one in OfficeFile(content).passages]


def test_signs_and_spellings(small, numbers):
    b, r2 = numbers.value("models.m.terms.b.estimate"), numbers.value("models.m.r2")
    lines = {
        f"The slope of b is −{-b:.3f}.": ("sure", "{{ models.m.terms.b.estimate | −.3f }}"),
        f"y = c − {-b:.3f} b": ("sure", "{{ models.m.terms.b.estimate | .3f }}"),
        f"The gain is {numbers.value('gain'):.3f}.": ("sure", "{{ gain | .3f }}"),
        f"R² = {f'{r2:.3f}'[1:]}": ("sure", ""),
        f"Each unit of b lowers y by {-b:.3f}.": ("possible", ""),
        "The slope of a has p < 0.001.": ("possible", ""),
        f"R² = {r2 - 0.01:.3f}": ("differs", ""),
        f"Suppose that R² were {r2 - 0.2:.3f}.": ("unknown", ""),
    }
    text = "".join(f"# Slide\n\n{line}\n\nAIC {numbers.value('models.m.aic'):.2f}\n\n" for line in lines)
    found, copy = adopt(text.encode(), "d.md", numbers)
    assert [(one.status, one.placeholder) for one in found[::2]] == list(lines.values())
    assert filled(small, "d.md", copy()).decode() == text


def test_a_power_of_ten_is_adopted_in_maths(small, numbers):
    digits, power = f"{numbers.value('models.m.terms.a.p'):.2e}".split("e")
    typed = rf"The slope of a has $p = {digits}\times10^{{{int(power)}}}$."
    found, copy = adopt(typed.encode(), "d.tex", numbers)
    assert found[0].placeholder == "{{ models.m.terms.a.p | .2e }}"
    assert filled(small, "d.tex", copy()).decode() == typed


def test_a_decimal_comma(project):
    with project.configure(sample(), **SECTIONS, decimal=",").compute().view() as view:
        numbers = Numbers.of(view)
        text = f"La pente de a vaut {numbers.value('models.m.terms.a.estimate'):.3f}".replace(".", ",")
        (one,), copy = adopt(text.encode("cp1252"), "d.md", numbers)
    assert one.text == text.split()[-1] and copy().endswith(b"{{ models.m.terms.a.estimate | .3f }}")


def test_the_command_changes_and_overwrites_nothing(small, numbers):
    text = typed_out("# Fit\n\n" + PROSE + " AIC = [[!models.m.aic|.2f]]", numbers)[0]
    small.configure(**SECTIONS).write("old.md", text)
    small.run("adopt", "old.md", "--json", "--write", "new.md")
    first, *_, last = json.loads(small.stdout)
    assert (first["place"], first["status"], first["key"]) == ("old.md:3", "sure", "models.m.r2")
    assert (last["status"], last["value"]) == ("differs", f"{numbers.value('models.m.aic'):.2f}")
    assert small.read("old.md") == text and "R² is {{ fit }} in" in small.read("new.md")
    assert "4 numbers: 2 sure, 1 differing" in small.run("adopt", "old.md")
    assert "overwrites no file" in small.run("adopt", "old.md", "--write", "old.md", status=2)
    small.write("broken.pptx", "words")
    assert "broken.pptx: this is not a whole Office file" in small.run("adopt", "broken.pptx", status=2)


def assert_good(counts):
    assert counts["right sure"] >= 0.98 * counts["sure"] and counts["precise and sure"] >= 0.8 * counts["precise"]
    assert counts["right differs"] >= 0.6 * counts["slips"] and counts["precise"] > 50


def test_the_rates_on_lecture_decks(tmp_path):
    with course(tmp_path).view() as view:
        for folder in (folder.name for folder in DECKS.iterdir() if folder.is_dir()):
            assert_good(score_folder(folder, Numbers.of(view)))


def test_the_rates_among_models_that_are_much_alike(tmp_path):
    with many_models(tmp_path, 25).view() as view:
        assert_good(score(long_deck(Numbers.of(view), 60, seed=7), "d.md", Numbers.of(view)))
