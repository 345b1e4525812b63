import docx
import pptx
import pytest

from support import Refused, sample

SECTIONS = {
    "models": {"m": {"formula": "y ~ a", "figures": ["scatter"]}},
    "tables": {"t": {"models": ["m"]}},
    "numbers": {
        "big": {"value": "models.m.n * 100", "format": ",d"},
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
