"""Runs the manual. A block under <!-- file: PATH --> is saved, and each sh and python block is run, in order.

A block under <!-- result: PATH --> must be what that file of the results holds.
"""

import re

import pytest

from regmill.config.expression import FUNCTIONS
from regmill.config.load import load_project
from regmill.config.schema.base import Entry
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- (file|append|result): (\S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_examples(project, page):
    shown = {}
    for action, path, language, text in BLOCK.findall(page.read_text("utf-8")):
        if action == "result":
            shown[path] = text
        elif action:
            project.write(path, (project.read(path) if action == "append" else "") + text)
        elif language == "python":
            project.run("-W", "error::UserWarning", "-c", text, program="python")
        for line in text.splitlines() if language == "sh" else []:
            command, _, comment = line.partition("#")
            said = project.run(*command.split()[1:], status=int("fails:" in comment))
            assert "fails:" not in comment or comment.partition("moved, ")[2] in said
    project.build()
    assert project.numbers["models"]
    assert {path: project.read(f"results/{path}") for path in shown} == shown
    for picture in re.findall(r'src="gallery/(\w+.png)"', page.read_text("utf-8")):
        assert project.has(f"results/figures/{picture}") and (page.parent / "gallery" / picture).exists()


def test_links_lead_somewhere():
    pages = [*PAGES, ROOT / "config/README.md"]
    links = [
        page.parent / link for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert len(links) > 10 and [link for link in links if not link.exists()] == []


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
