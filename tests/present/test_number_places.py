"""A number says the same wherever it is put, and whatever its sign and size turn out to be."""

import subprocess

import pytest
import typst

from regmill.present.documents.links import Move
from regmill.present.documents.markup import fill_markup
from support import Refused, needs, sample

FILLS = {"b": "-5.34", "se": "0.56", "up": "+0.51", "big": "37,285", "p": "< 0.001", "tiny": "1.29e-10", "r": "75.3%"}
FRENCH = {"b": "-5,34", "se": "0,56", "big": "37\u202f285", "r": "75,3%"}
MOVE = Move("d", "results", [])


def filled(syntax, source, fills=FILLS, decimal="."):
    return fill_markup(source.replace("<<", "{{ ").replace(">>", " }}"), syntax, fills, MOVE, decimal)


@pytest.mark.parametrize(
    ("syntax", "source", "expected"),
    [
        ("latex", "$<<se>>^2 + <<b>>^2 - <<b>> ^2$", "$0.56^2 + (-5.34)^2 - (-5.34) ^2$"),
        ("latex", "$(<<b>>)^2 x_<<b>>^2$", "$(-5.34)^2 x_{-5.34}^2$"),
        ("latex", "$1/<<tiny>>, <<tiny>>^2$", r"$1/(1.29\times10^{-10}), (1.29\times10^{-10})^2$"),
        ("typst", "$1/<<tiny>> + <<b>>^2$", "$1/(1.29 times 10^(-10)) + (-5.34)^2$"),
        ("markdown", "1 + <<b>>², <<b>><sup>2</sup>", "1 + (-5.34)², (-5.34)<sup>2</sup>"),
        ("markdown", "Age 65+ <<b>>, 1+<<b>>, 1 +<<b>>", "Age 65+ -5.34, 1−5.34, 1 −5.34"),
        ("markdown", "<<b>>--<<b>> (+<<b>>) 1 + <<up>>", "-5.34--−5.34 (-5.34) 1 + 0.51"),
        ("latex", "$A^+ <<b>>, 0^- <<b>>, 1 +/- <<b>>$", "$A^+ -5.34, 0^- -5.34, 1 +/- -5.34$"),
        ("latex", "$e^{-<<b>>} = -<<b>>$", "$e^{5.34} = 5.34$"),
        ("latex", "$|x| - <<b>>\n - <<b>>\n + <<b>>$", "$|x| + 5.34\n + 5.34\n -5.34$"),
        ("latex", "$p = <<p>>, p = <<se>>, p < <<p>>$", "$p < 0.001, p = 0.56, p < 0.001$"),
        ("html", "p = <<p>>", "p &lt; 0.001"),
        ("typst", '$"b is <<big>>"$', '$"b is 37,285"$'),
        (
            "latex",
            r"\num<<big>> \qty[x]{<<b>>}{\kg} $\num<<tiny>>$",
            r"\num{37285} \qty[x]{-5.34}{\kg} $\num{1.29e-10}$",
        ),
        ("latex", r"\numrange<<b>><<big>> \num{1} <<big>>", r"\numrange{-5.34}{37285} \num{1} 37{,}285"),
        ("html", "<script>f(<<big>>, 'n = <<big>>')</script>", "<script>f(37285, 'n = 37,285')</script>"),
    ],
)
def test_the_signs_around_a_number_keep_their_meaning(syntax, source, expected):
    assert filled(syntax, source) == expected


@pytest.mark.parametrize(
    ("syntax", "source", "expected"),
    [
        (
            "typst",
            '#calc.max(<<b>>, <<se>>) <<se>> #f("<<se>>")[<<se>>]',
            '#calc.max(-5.34, 0.56) 0,56 #f("0,56")[0,56]',
        ),
        ("typst", "#let x = <<se>>\n(<<se>>) #t([a (<<se>>)], <<se>>)", "#let x = 0.56\n(0,56) #t([a (0,56)], 0.56)"),
        ("html", '<p style="width: <<r>>" title="<<r>>"><<r>>', '<p style="width: 75.3%" title="75,3%">75,3%'),
        ("quarto", "```{r}\nc(<<se>>)\n```\n```\n<<se>>\n```", "```{r}\nc(0.56)\n```\n```\n0,56\n```"),
        ("latex", r"\pgfmathparse{2*<<se>>} (<<se>>)", r"\pgfmathparse{2*0.56} (0{,}56)"),
        (
            "latex",
            r"\begin{tikzpicture}\node at (<<b>>,<<se>>) {b (<<se>>)};\end{tikzpicture}",
            r"\begin{tikzpicture}\node at (-5.34,0.56) {b (0{,}56)};\end{tikzpicture}",
        ),
    ],
)
def test_a_program_gets_a_decimal_point(syntax, source, expected):
    assert filled(syntax, source, FRENCH, ",") == expected


def deck(project, files, listed=None):
    for name, text in files.items():
        project.write(name, text)
    numbers = {"fall": {"value": "models.m.n / -160", "format": ".2f"}}
    numbers["big"] = {"value": "models.m.n * 100", "format": ",d"}
    return project.configure(
        sample(), models={"m": {"formula": "y ~ a"}}, numbers=numbers, documents=listed or list(files)
    ).compute()


def text_of(pdf):
    return "".join(subprocess.run(["pdftotext", pdf, "-"], capture_output=True, encoding="utf-8").stdout.split())


@needs("pdflatex")
@needs("pdftotext")
def test_a_latex_deck_shows_its_filled_chapters(project):
    main = r"\documentclass{article}\begin{document}\input{slides/a} \include{part/b} \input{prose}\end{document}"
    files = {"main": main, "a": "A{{ fall }}", "part/b": r"\input{part/c}", "part/c": "C{{ fall }}", "prose": "P"}
    deck(project, {f"slides/{name}.tex": text for name, text in files.items()})
    folder = project.root / "results/documents/slides"
    subprocess.run(["pdflatex", "-halt-on-error", "main.tex"], cwd=folder, capture_output=True, check=True)
    assert text_of(folder / "main.pdf") == "A−0.501C−0.502P3"  # with the pages' numbers


@needs("pdftotext")
def test_a_typst_deck_shows_its_filled_chapters(project):
    main = '#include "a.typ"\n#include "/slides/a.typ"\n#include "plain.typ"'
    deck(project, {"slides/main.typ": main, "slides/a.typ": "A{{ fall }}", "slides/plain.typ": "P"})
    typst.compile(project.root / "results/documents/slides/main.typ", project.root / "o.pdf", root=project.root)
    assert text_of(project.root / "o.pdf") == "A−0.50A−0.50P"


def test_a_chapter_with_placeholders_has_to_be_listed(project):
    files = {"s/main.qmd": "\n{{< include _c.qmd >}}", "s/_c.qmd": "{{ fall }}"}
    with pytest.raises(Refused, match=r"main.qmd:2: s/_c.qmd has placeholders. List it"):
        deck(project, files, ["s/main.qmd"])
    assert deck(project, files).read("results/documents/s/main.qmd") == files["s/main.qmd"]
    assert not deck(project, files | {"s/_c.qmd": "{{< var fall >}}"}).has("results/documents/s/main.qmd")


@pytest.mark.parametrize(
    ("name", "wrong", "words", "right"),
    [
        ("d.tex", r"$\regnum{fall}^2$", "fall is negative, and has a power", r"$(\regnum{fall})^2 \regnum{big}^2$"),
        ("d.typ", '$#regnum("fall")^2$', "fall is negative, and has a power", '$x_#regnum("fall")^2$'),
        ("d.tex", r"$e^\regnum{fall}$", "only the first sign of fall", r"$e^{\regnum{fall}}$"),
        ("d.tex", r"\num{\regnum{big}}", "the comma in big", r"\num{\regnum{models.m.n}}"),
    ],
)
def test_a_number_that_is_looked_up_is_refused_where_it_would_be_misread(project, name, wrong, words, right):
    with pytest.raises(Refused, match=f"{name}:1: {words}"):
        deck(project, {name: wrong})
    assert not deck(project, {name: right}).warnings
