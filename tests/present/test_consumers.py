"""The files go through the real programs that read them. A test is skipped, and says so, if its program is absent."""

import html
import re
import subprocess

import pptx
import pytest
import typst

from support import Project, needs, sample

LABEL = "=R&D_50% <b>|$x @y #z [q] {w} *v*"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project, deck = Project(tmp_path_factory.mktemp("consumers")), pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "{{ table t }}"
    deck.save(project.root / "deck.pptx")
    return project.configure(
        sample().assign(name=lambda frame: LABEL + frame.index.astype(str)),
        {"id": "name", "columns": {"a": {"label": LABEL}}},
        models={"m": {"formula": "y ~ a", "label": "β ≤ é", "figures": ["scatter"]}},
        tables={"t": {"models": ["m"], "formats": ["docx", "xlsx"], "title": LABEL, "notes": [LABEL]}},
        numbers={"big": {"value": "models.m.n * -100", "format": ",d"}},
        documents=["deck.pptx"],
    ).compute()


def run(project, *words):
    return subprocess.run(words, cwd=project.root, capture_output=True, encoding="utf-8", errors="replace", timeout=200)


def convert(project, file):
    profile = f"-env:UserInstallation={(project.root.parent / 'profile').as_uri()}"
    run(project, "soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", file[-4:], f"results/{file}")


def squeezed(text):
    return "".join(text.split())


def pdf_text(project, name):
    return squeezed(run(project, "pdftotext", "-layout", name, "-").stdout)


@needs("pdflatex")
@needs("pdftotext")
def test_latex(built):
    start = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs}\input{results/numbers.tex}"
    body = r"$\regnum{big}$ \regnum{models.m.influence.cooks_max_row}\par\input{results/tables/t/table.tex}"
    built.write("a.tex", rf"{start}\begin{{document}}{body}\end{{document}}")
    assert (done := run(built, "pdflatex", "-halt-on-error", "a.tex")).returncode == 0, done.stdout
    assert pdf_text(built, "a.pdf").count(squeezed(LABEL)) == 4 and "−8,000" in pdf_text(built, "a.pdf")
    built.write("b.tex", rf"{start}\begin{{document}}\regnum{{no_such}}\end{{document}}")
    assert (
        done := run(built, "pdflatex", "-halt-on-error", "b.tex")
    ).returncode and "Unknown key no_such" in done.stdout


@needs("pdftotext")
def test_typst(built):
    start = '#import "results/numbers.typ": regnum\n'
    body = '#regnum("big") #regnum("models.m.influence.cooks_max_row")\n#include "results/tables/t/table.typ"'
    built.write("t.typ", start + body)
    typst.compile(built.root / "t.typ", built.root / "t.pdf")
    assert pdf_text(built, "t.pdf").count(squeezed(LABEL)) == 4 and "−8,000" in pdf_text(built, "t.pdf")
    built.write("u.typ", start + '#regnum("no_such")')
    with pytest.raises(typst.TypstError, match="unknown key no_such"):
        typst.compile(built.root / "u.typ")


@needs("quarto")
def test_quarto(built):
    body = "{{< var big >}} {{< var models.m.influence.cooks_max_row >}}\n\n{{< include results/tables/t/table.md >}}"
    built.write("q.qmd", f"---\nformat: revealjs\nmetadata-files: [results/quarto.yml]\n---\n\n## A\n\n{body}\n")
    assert (done := run(built, "quarto", "render", "q.qmd")).returncode == 0, done.stderr
    text = html.unescape(re.sub(r"<[^>]*>", "", built.read("q.html")))
    assert text.count(LABEL) == 4 and "-8,000" in text


@needs("soffice")
@needs("pdftotext")
@pytest.mark.parametrize("file", ["tables/t/table.docx", "tables/t/table.xlsx", "documents/deck.pptx"])
def test_libreoffice(built, file):
    convert(built, file)
    text = pdf_text(built, next((built.root / file[-4:]).glob("*.pdf")))
    assert text.count(squeezed(LABEL)) == 3 and f"{built.number('models.m.terms.a.estimate'):.3f}***" in text


@pytest.fixture(scope="module")
def lecture(tmp_path_factory):
    """Five models and six terms, in each kind of deck."""
    project, deck = Project(tmp_path_factory.mktemp("lecture")), pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "{{ table t }}"
    deck.save(project.root / "deck.pptx")
    frames = ["{Five}{{ table t }}", r"{{ equation m5 }} $1 + {{ fall }}x$ $2\regplus{fall}z$ {{ figure m1 scatter }}"]
    body = "".join(rf"\begin{{frame}}\frametitle{frame}\end{{frame}}" for frame in (frames[0], "{Fit}" + frames[1]))
    start = r"\documentclass{beamer}\usepackage{booktabs}\input{results/numbers.tex}"
    project.write("slides/deck.tex", rf"{start}\begin{{document}}{body}\end{{document}}")
    start = '#set page(paper: "presentation-16-9")\n#set text(size: 24pt)\n'
    project.write("slides/deck.typ", start + "= Five\n{{ table t }}\n#pagebreak()\n{{ equation m5 }} $1 + {{ fall }}x$")
    maths = "$1 + {{ fall }}x + {{< var models.m1.n >}}$"
    project.write("slides/deck.qmd", "---\nformat: revealjs\n---\n## Five\n\n{{ table t }}\n\n## Fit\n\n" + maths)
    terms = ["a", "b", "c", "spare", "hit"]
    models = {f"m{count}": {"formula": f"I(y * 50) ~ {' + '.join(terms[:count])}"} for count in range(1, 6)}
    models["m1"]["figures"] = ["scatter"]
    return project.configure(
        sample(),
        {"columns": {"a": {"label": "Years of schooling"}}},
        models=models,
        tables={"t": {"models": list(models), "digits": 3, "formats": ["docx"]}},
        numbers={"fall": {"value": "models.m1.n / -160", "format": ".2f"}},
        documents=["deck.pptx", "slides/deck.tex", "slides/deck.typ", "slides/deck.qmd"],
    ).compute()


@needs("pdflatex")
@needs("pdftotext")
def test_five_models_fit_a_beamer_slide(lecture):
    if run(lecture, "kpsewhich", "pgfmath.sty").returncode:
        pytest.skip("beamer's pgf is not installed")
    folder = lecture.root / "results/documents/slides"
    done = subprocess.run(["pdflatex", "-halt-on-error", "deck.tex"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout.partition("[1")[0], done.stdout
    assert "1−0.50x2−0.50z" in pdf_text(lecture, folder / "deck.pdf")


@needs("pdftotext")
def test_five_models_fit_a_typst_slide(lecture):
    typst.compile(lecture.root / "results/documents/slides/deck.typ", lecture.root / "t.pdf", root=lecture.root)
    first, second, _ = run(lecture, "pdftotext", "t.pdf", "-").stdout.split("\f")
    assert "Five" in first and "Outcome" in first and "1−0.50" in squeezed(second)


def test_five_models_fit_a_powerpoint_slide(lecture):
    deck = pptx.Presentation(lecture.root / "results/documents/deck.pptx")
    frame = deck.slides[0].shapes[1]
    size = frame.table.cell(1, 1).text_frame.paragraphs[0].runs[0].font.size
    assert frame.top + frame.height < deck.slide_height and size.pt >= 12


@needs("soffice")
@needs("pdftotext")
def test_no_cell_wraps_in_word(lecture):
    convert(lecture, "tables/t/table.docx")
    lines = run(lecture, "pdftotext", "-layout", "docx/table.pdf", "-").stdout.splitlines()
    assert any(re.fullmatch(r"\s*Years of schooling(\s+\d+\.\d{3}\*\*\*){5}", line) for line in lines)


@needs("quarto")
def test_quarto_renders_a_filled_copy(lecture):
    assert (done := run(lecture, "quarto", "render", "results/documents/slides/deck.qmd")).returncode == 0, done.stderr
    page = lecture.read("results/documents/slides/deck.html")
    assert r"\(1 - 0.50x + 80\)" in page and re.search(r"<table[^>]*font-size:min\(1em,(19|2\d)px\)", page)
