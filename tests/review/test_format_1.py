"""The projects under format1/ were accepted by regmill 0.1.0."""

import re
import shutil
from pathlib import Path

import pytest

from regmill.privacy import withheld
from regmill.stages.since_accept.changes import SinceAccept
from regmill.stages.since_accept.lock_file import accepted
from reviewing import LOCK, accept, check


def opened(project, name):
    shutil.copytree(Path(__file__).parent / "format1" / name, project.root, dirs_exist_ok=True)
    return project


@pytest.mark.parametrize("name", ["demo", "options"])
def test_an_untouched_project_has_no_cause_and_no_estimate_that_moved(project, name):
    if name == "demo":  # figures take time, and format 1 knows none
        opened(project, name).write("slides/lecture.md", "{{ slope }} {{ fall }} {{ dc_cooks }}")
        config = re.sub(r"figures: \[.*\]", "figures: []", project.read("config/config.yaml"))
        project.write("config/config.yaml", config + "defaults: {figures: []}\n")
    else:
        opened(project, name)
    with project.compute().view() as view:
        since = SinceAccept(view, accepted(view))
        entries = list(since.lock.made_from)
        assert len(entries) > 6 and [cause for entry in entries for cause in since.causes_of(entry, True)] == []
        assert [move.key for entry in entries for move in since.moves_of(entry) if ".terms." in move.key] == []
        assert [change.name for change in since.changes if "table" not in change.name] == []


def test_it_still_guards_numbers_and_tables_and_names_the_true_cause(project):
    opened(project, "options").edit("y ~ a + g", "y ~ a + b + g")
    said = check(project)
    assert re.search(r"deck.md:3  \{\{ slope \}\}  \d\.\d\d → \d\.\d\d", said)
    assert "deck.md:7  {{ table t }}  it prints other numbers" in said and "the formula of plain" in said
    assert "the file" not in said and "of weighted" not in said and "format 1" in said
    assert check(accept(project)) == "" and '"format": 2' in project.read(LOCK)


def test_the_names_that_it_recorded_are_guarded_but_withheld(project):
    opened(project, "options").write("data/d.csv", project.read("data/d.csv").replace("Person", "Worker"))
    assert "Person" in check(project) and "the file of d" in check(project)
    assert not re.search("Person|Worker", check(project, withheld))
