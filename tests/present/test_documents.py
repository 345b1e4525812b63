import io
import zipfile

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from support import Refused, sample

SECTIONS = {
    "models": {"m": {"formula": "y ~ a", "figures": ["scatter"]}},
    "tables": {"t": {"models": ["m"]}},
    "numbers": {
        "big": {"value": "models.m.n * 100", "format": ",d"},
        "fall": {"value": "models.m.n / -160", "format": ".2f"},
        "share": {"value": "big / 50000", "format": ".0%"},
    },
}


def render(project, name, text=None, **sections):
    if text is not None:
        project.write(name, text)
    frame = sample().assign(name=lambda frame: "<b>*" + frame.index.astype(str))
    project.configure(frame, {"id": "name"}, documents=[name], **SECTIONS | sections).compute()
    return project.root / "results/documents" / name


@pytest.mark.parametrize(
    ("source", "rendered"),
    [
        ("n = {{ models.m.n }}, {{ big }}, {{ share }}, {{ big | .1e }}", "n = 80, 8,000, 16%, 8.0e+03"),
        ("$x = {{ big }} + {{ share }}$", r"$x = 8{,}000 + 16\%$"),
        ("from ${{ big }} to ${{ big }}, ${{ big }}–${{ big }}", "from $8,000 to $8,000, $8,000–$8,000"),
        ("{{ figure m scatter }}", "![](../../models/m/figures/scatter.png)"),
        ("![a](img/a.png) [b](../b.pdf#x)", "![a](../../../slides/img/a.png) [b](../../../slides/../b.pdf#x)"),
        ("lm(y ~ x, data = cars), src = a, the url(s)\n\n[Note]: remember this\n", None),
        ('## A {background-image="a.png"}', '## A {background-image="../../../slides/a.png"}'),
        ("[r]: b.pdf", "[r]: ../../../slides/b.pdf"),
        ("a\r\n{{ big }}\r\n", "a\r\n8,000\r\n"),
        ("```\nn: {{ models.m.n }}\n```", "```\nn: 80\n```"),
        (r"## $\frac{{a}}{b}$ {#id} \frac{{a}}{b} $$x^{{2}}$$ {{< video a.mp4 >}}", None),
        ("`{{slope}}` and\n```yaml\nkey: ${{ secrets.TOKEN }} [a](b)\n```\n", None),
        ("[a](https://example.org/a) [b](#top) [c](d.md) [d](/e) [e](mailto:a@example.org)", None),
    ],
)
def test_markdown(project, source, rendered):
    assert render(project, "slides/d.md", source).read_bytes().decode() == (rendered or source)
    assert (project.root / "slides/d.md").read_bytes().decode() == source


def test_a_table_becomes_a_block_and_a_row_name_stays_text(project):
    text = render(project, "d.md", "{{ models.m.influence.cooks_max_row }}\n{{ table t }}\nafter").read_text("utf-8")
    assert text.startswith(r"\<b\>\*") and "\n\n|  | m |\n" in text and text.endswith("\n\nafter")


def test_html(project):
    source = '<link href="a.css"><p>{{ models.m.influence.cooks_max_row }} {{ models.m.f_p | p }}</p>{{ table t }}'
    text = render(project, "d.html", source).read_text("utf-8-sig")
    assert '<link href="../../a.css"><p>&lt;b&gt;*' in text and "&lt; 0.001</p><table" in text


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("d.md", "\n{{ models.m.r_2 }}\n{{ bigg }}", r"(?s)d.md:2: unknown key 'models.m.r_2'.*'r2'.*d.md:3.*'big'"),
        ("d.md", "{{big}}", r"d.md:1: write \{\{ big \}\}"),
        ("d.md", "$R^2 = {{big}}$", r"d.md:1: write \{\{ big \}\}"),
        ("d.md", "{{ big }", r"d.md:1: write \{\{ big \}\}"),
        ("d.md", "{{ -big }}", "unknown key '-big'"),
        ("d.tex", "\n$x = {{big}}$", r"d.tex:2: write \{\{ big \}\}"),
        ("d.tex", r"\textbf{{ bigg }}", "d.tex:1: unknown key 'bigg'"),
        ("d.tex", r"$x^{{ b | .2f }}$", "d.tex:1: unknown key 'b'"),
        ("d.qmd", "{{ bigg }}", "d.qmd:1: unknown key 'bigg'"),
        ("d.md", "{{ equation n }}", "there is no model 'n'"),
        ("d.md", "{{ models.m }}", "a group of numbers"),
        ("d.md", "{{ table u }}", "there is no table 'u'"),
        ("d.md", "{{ figure m cooks }}", "List it under"),
        ("d.md", "{{ big.__class__ }}", "unknown key"),
        ("d.tex", "% \\regnum{old}\n\\regnum{new}", r"^[^\n]*\nd.tex:2: unknown key 'new'"),
        ("d.typ", '#regnum("new")', "d.typ:1: unknown key 'new'"),
        ("d.qmd", "{{< var new >}}", "d.qmd:1: unknown key 'new'"),
        ("d.pptx", "not a zip", "not a whole Office file"),
    ],
)
def test_mistakes_are_placed(project, name, source, words):
    with pytest.raises(Refused, match=words):
        render(project, name, source)
    assert not project.has(f"results/documents/{name}")


def test_a_number_that_depends_on_itself_is_refused(project):
    with pytest.raises(Refused, match="depends on itself"):
        render(project, "d.md", "", numbers={"a": {"value": "b + 1"}, "b": {"value": "a"}})


def slides(project, *bodies):
    deck = pptx.Presentation()
    for runs in bodies:
        paragraph = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame.paragraphs[0]
        for text in runs:
            run = paragraph.add_run()
            run.text, run.font.bold = text, "{" in text
    deck.slides[0].notes_slide.notes_text_frame.text = "Say {{ share }}"
    deck.save(project.root / "d.pptx")


def test_powerpoint_keeps_the_formatting_of_a_split_placeholder(project):
    slides(project, ["About ", "{", "{ b", "ig }} rows"], ["{{ table t }}"], ["{{ figure m scatter }}"])
    first, second, third = pptx.Presentation(render(project, "d.pptx")).slides
    runs = first.placeholders[1].text_frame.paragraphs[0].runs
    assert [(run.text, run.font.bold) for run in runs if run.text] == [
        ("About ", False),
        ("8,000", True),
        (" rows", False),
    ]
    assert first.notes_slide.notes_text_frame.text == "Say 16%"
    assert second.shapes[1].table.cell(1, 0).text == "Intercept"
    assert third.shapes[1].image.blob == project.results()["models/m/figures/scatter.png"]


def test_powerpoint_mistakes_name_the_slide(project):
    slides(project, ["fine"], ["{{ nope }}"])
    with pytest.raises(Refused, match=r"d\.pptx, slide 2: unknown key 'nope'"):
        render(project, "d.pptx")
    slides(project, ["See {{ table t }}"])
    with pytest.raises(Refused, match=r"(?s)text box to itself.*slide 1"):
        render(project, "d.pptx")


def test_word_fills_text_cells_headers_tables_and_figures(project):
    document = docx.Document()
    paragraph = document.add_paragraph("About ")
    paragraph.add_run("{{ b").italic = True
    paragraph.add_run("ig }} rows")
    document.sections[0].header.paragraphs[0].text = "{{ share }}"
    document.add_table(1, 1).cell(0, 0).text = "{{ models.m.n }}"
    for text in ("{{ table t }}", "{{ figure m scatter }}"):
        document.add_paragraph(text)
    document.save(project.root / "d.docx")
    filled = docx.Document(render(project, "d.docx"))
    assert [(run.text, run.italic) for run in filled.paragraphs[0].runs] == [
        ("About ", None),
        ("8,000", True),
        (" rows", None),
    ]
    assert filled.sections[0].header.paragraphs[0].text == "16%"
    assert [filled.tables[0].cell(0, 0).text, filled.tables[1].cell(1, 0).text] == ["80", "Intercept"]
    assert len(filled.inline_shapes) == 1


@pytest.mark.parametrize(
    ("source", "rendered"),
    [
        ("<p>In $, {{&nbsp;big&nbsp;}} is {{ share }} of US$.</p>", "<p>In $, 8,000 is 16% of US$.</p>"),
        ('<p data="3">data = a<img srcset="a.png 2x">', '<p data="3">data = a<img srcset="../../a.png 2x">'),
        ('<style>@import "a.css"; p{b:url(c)}</style>', '<style>@import "../../a.css"; p{b:url(../../c)}</style>'),
        ('<script>p = "{{ models.m.f_p | p }}"</script>', '<script>p = "< 0.001"</script>'),
    ],
)  # fmt: skip
def test_html_changes_only_where_it_must(project, source, rendered):
    assert render(project, "d.html", source).read_text("utf-8") == rendered


SUM = "$1 + {{ fall }}x - {{ fall }} = {{ big | .1e }}$"


@pytest.mark.parametrize(
    ("name", "source", "rendered"),
    [
        ("d.md", "{{ fall | −.1f }} ${{ fall | −.1f }}$", "−0.5 $-0.5$"),
        ("d.md", SUM, r"$1 - 0.50x + 0.50 = 8.0\times10^{3}$"),
        ("d.md", "+ {{ fall }}, 1 + {{ fall }}x - {{ fall }}", "+ -0.50, 1 − 0.50x - -0.50"),
        (
            "d.qmd",
            "{{ big | d }} $x={{< var share >}}$ {{< video a.mp4 >}}",
            r"8000 $x=16\%$ {{< video ../../a.mp4 >}}",
        ),
        ("d.qmd", "---\ncss: a.css\n---\n{{ big }}", "---\ncss: ../../a.css\n---\n8,000"),
        ("d.tex", SUM, r"$1 - 0.50x + 0.50 = 8.0\times10^{3}$"),
        (
            "d.tex",
            r"{{ big | .0% }} {{ fall }} \x{{ a }} % {{ b }}",
            r"800000\% \ensuremath{-}0.50 \x{{ a }} % {{ b }}",
        ),
        (
            "d.tex",
            r"\textbf{{ big }} \emph {{ big }} \alert<2>{{ big }}",
            r"\textbf{8{,}000} \emph {8{,}000} \alert<2>{8{,}000}",
        ),
        (
            "d.tex",
            r"\textbf{{{ big }}} a\_{{ big }} \emph{{ my words }}",
            r"\textbf{8{,}000} a\_8{,}000 \emph{{ my words }}",
        ),
        ("d.tex", r"$\frac{{ fall }}{{ fall }} x^{{ fall }} < {{ fall }}$", r"$\frac{-0.50}{-0.50} x^{-0.50} < -0.50$"),
        (
            "d.md",
            r"$\sqrt[3]{{ fall }} \frac {1} {{ fall }}$ a^{{ big }}",
            r"$\sqrt[3]{-0.50} \frac {1} {-0.50}$ a^8,000",
        ),
        ("d.qmd", "$e^{{< var fall >}}$", "$e^{-0.50}$"),
        ("d.html", r"\(x_ {{ fall }}\)", r"\(x_ {-0.50}\)"),
        ("d.typ", "$x^{{ fall }} + 1 / {{ fall }}$", "$x^(-0.50) + 1 / (-0.50)$"),
        ("d.typ", SUM, "$1 - 0.50x + 0.50 = 8.0 times 10^(3)$"),
        (
            "d.typ",
            '{{ fall }} ${{ big }}$ #image("a.png") // {{ b }}',
            '−0.50 $"8,000"$ #image("../../a.png") // {{ b }}',
        ),
    ],
)
def test_signs_maths_and_paths_in_each_source(project, name, source, rendered):
    assert render(project, name, source).read_text("utf-8") == rendered


def test_an_equation_has_the_right_signs(project):
    models = {"m": {"formula": "y ~ a + b"}, "odds": {"formula": "hit ~ a", "family": "logit"}}
    text = render(project, "d.md", "{{ equation m | .0f }} `{{ equation odds | .0f }}`", models=models).read_text(
        "utf-8"
    )
    assert text == r"$\widehat{\text{y}} = 20 + 2\,\text{a} - 1\,\text{b}$ " + "`logit(P(hit = 1)) = −3 + 1\xa0a`"


def test_a_source_gets_a_copy_only_if_it_needs_one(project):
    project.write("_variables.yml", "course: {name: Econometrics}")
    assert not render(project, "slides/d.qmd", "{{< var big >}} {{< var course.name >}}").exists()
    text = render(project, "slides/d.qmd", "${{< var big >}}$ {{< var course.name >}}").read_text("utf-8")
    assert text == "$8{,}000$ {{< var course.name >}}" and "Render the filled copy" in project.warnings


def test_a_key_names_an_interaction_either_way_round(project):
    source, models = "{{ models.m.terms.a_by_b.se }} {{ models.m.terms.b_by_a.se }}", {"m": {"formula": "y ~ b * a"}}
    first, second = render(project, "d.md", source, models=models).read_text("utf-8").split()
    assert first == second and float(first) > 0


def test_word_keeps_the_rest_of_a_paragraph(project):
    def paragraph(content):
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w')}>{content}</w:p>"))

    document, named = docx.Document(), "<w:r><w:t>{{ table t }}</w:t></w:r>"
    paragraph(f'<w:moveFrom w:id="1" w:author="a">{named}</w:moveFrom>')
    paragraph(f'<w:moveTo w:id="2" w:author="a">{named}</w:moveTo>')
    paragraph('<w:pPr><w:sectPr><w:pgSz w:w="20000" w:h="20000"/></w:sectPr></w:pPr>')
    paragraph(
        '<w:bookmarkStart w:id="3" w:name="here"/><w:r><w:br w:type="page"/><w:t>{{ table t }}</w:t><w:br/></w:r>'
        '<w:bookmarkEnd w:id="3"/>'
    )
    paragraph("<w:r><w:t>{{ figure m scatter }}</w:t></w:r>")
    document.element.body.sectPr.remove(document.element.body.sectPr.pgMar)
    document.save(project.root / "d.docx")
    filled = docx.Document(render(project, "d.docx"))
    kept = filled.element.body.xpath("w:tbl | .//w:br | .//w:bookmarkStart | .//w:bookmarkEnd")
    order = [etree.QName(element).localname for element in kept]
    assert order == ["tbl", "bookmarkStart", "br", "tbl", "br", "bookmarkEnd"]
    assert filled.inline_shapes[0].width.inches == pytest.approx(6.5)


def test_powerpoint_keeps_layers_and_animations_and_fills_charts(project):
    deck, data = pptx.Presentation(), CategoryChartData()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    box = slide.placeholders[1]
    box.text, data.categories = "{{ figure m scatter }}", ["n = {{ big }}"]
    data.add_series("{{ share }}", [1])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 99, 99, data)
    target = f'<p:spTgt spid="{box.shape_id}"><p:txEl/></p:spTgt>'
    timing = f'<p:cTn grpId="0">{target}</p:cTn><p:bldLst><p:bldP spid="{box.shape_id}" grpId="0"/></p:bldLst>'
    slide._element.append(pptx.oxml.parse_xml(f"<p:timing {pptx.oxml.ns.nsdecls('p')}>{timing}</p:timing>"))
    deck.save(project.root / "d.pptx")
    (slide,) = pptx.Presentation(render(project, "d.pptx")).slides
    _, picture, frame = slide.shapes
    assert picture.image and slide._element.xpath(".//p:spTgt/@spid") == [str(picture.shape_id)]
    assert not slide._element.xpath(".//p:txEl | .//p:bldLst | .//@grpId")
    assert (frame.chart.series[0].name, list(frame.chart.plots[0].categories)) == ("16%", ["n = 8,000"])
    workbook = zipfile.ZipFile(io.BytesIO(frame.chart.part.chart_workbook.xlsx_part.blob))
    assert b"n = 8,000" in workbook.read("xl/sharedStrings.xml")


@pytest.mark.parametrize(
    ("body", "height", "centred"),
    [
        ("{{ figure m scatter }}", "0.8", True),
        ("{{ figure m scatter }}\n\nA remark.", "0.7", True),
        ("\\fbox{\n{{ figure m scatter }}\n}", "0.8", False),
    ],
)
def test_a_paragraph_of_its_own_is_centred_on_a_frame_and_leaves_room(project, body, height, centred):
    source = f"\\documentclass{{beamer}}\n\\begin{{frame}}{{Title}}\n{body}\n\\end{{frame}}"
    filled = render(project, "d.tex", source).read_text("utf-8")
    assert f"height={height}\\textheight" in filled and ("\\centering" in filled) == centred


def test_reveal_gets_a_table_of_its_own_and_centred_figures(project):
    source = "---\nformat: revealjs\n---\n{{ table t }}\n\n{{ figure m scatter }}\n\n{{ figure m scatter }}{width=50%}"
    filled = render(project, "d.qmd", source, models={"m": {"formula": "y ~ b", "figures": ["scatter"]}})
    slide, elsewhere = filled.read_text("utf-8").split('::: {.content-hidden when-format="revealjs"}')
    assert ">−1." in slide and "| -1." in elsewhere
    assert '.png){fig-align="center"}\n' in elsewhere and elsewhere.endswith(".png){width=50%}")
