"""Runs the manual: each sh and python block, in order. A command whose comment has "fails" must fail.

A comment above a block says what else to do with it:

    file: PATH, append: PATH    save it
    result: PATH                that file of the results holds it
    prints                      the command before printed it

In the last two, a line with only … stands for any lines. A table headed "Under `KEY`" gives numbers of the results.
"""

import re
import shlex

import pytest

from regmill.config.expression import FUNCTIONS
from regmill.config.load import load_project
from regmill.config.schema.base import Entry
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- (file|append|result|prints):? ?(\S*) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
NUMBERS = re.compile(r"\| Under `(\S+)` \| Is \|\n.*\n((?:\|.*\n)+)")


def assert_shown(excerpt, text):
    excerpt, text = (re.sub(r"(\.\d{8})\d+", r"\1", one) for one in (excerpt, text))  # last digits vary by machine
    lines = ["(?:.*\n)*?" if line == "…" else re.escape(line) + " *\n" for line in excerpt.splitlines()]
    assert re.search("(?m)^" + "".join(lines), text), f"The page has\n{excerpt}but regmill gives\n{text}"


def run_line(project, line):
    command, _, comment = line.partition("#")
    process = project.start(*shlex.split(command)[1:])
    said = "".join(process.communicate(timeout=240))
    assert bool(process.returncode) == ("fails" in comment) and "Traceback" not in said, said
    return said


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_examples(project, page):
    source, said = page.read_text("utf-8"), ""
    for action, path, language, text in BLOCK.findall(source):
        if action == "result":
            assert_shown(text, project.compute().read(f"results/{path}"))
        elif action == "prints":
            assert_shown(text, said)
        elif action:
            project.write(path, (project.read(path) if action == "append" else "") + text)
        elif language == "python":
            said = project.run("-W", "error::UserWarning", "-c", text, program="python")
        for line in text.splitlines() if language == "sh" else []:
            said = run_line(project, line)
    assert project.compute().numbers["models"]
    for under, rows in NUMBERS.findall(source):
        for key, printed in re.findall(r"`(\S+)` \| (\S+) \|", rows):
            decimals = len(printed.partition(".")[2])
            assert f"{project.number(f'{under}.{key}'):.{decimals}f}" == printed.replace(",", ""), key
    for picture in re.findall(r'src="gallery/(\w+.png)"', source):
        assert project.has(f"results/figures/{picture}") and (page.parent / "gallery" / picture).exists()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page.parent / (path or page.name), anchor)
        for page in [*PAGES, ROOT / "config/README.md", ROOT / "CHANGELOG.md"]
        for path, anchor in re.findall(
            r'(?:\]\(|src=")([\w./-]*)#?([\w-]*)[)"]', BLOCK.sub("", page.read_text("utf-8"))
        )
    ]
    assert len(links) > 100
    assert [(file, at) for file, at in links if not file.exists() or (at and at not in anchors(file))] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


def test_every_config_key_and_function_is_documented():
    words = set(re.findall(r"\w+", "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))))
    entries = Entry.__subclasses__()
    for entry in entries:
        entries += entry.__subclasses__()
    keys = {field.alias or name for entry in entries for name, field in entry.model_fields.items()}
    assert {*keys, *FUNCTIONS} - words == set()


@pytest.mark.parametrize("name", ["hec", "edinburgh"])
def test_the_example_configs_are_valid(name):
    assert load_project((ROOT / f"config/examples/{name}.yaml").read_text("utf-8"), name).config.comparisons
