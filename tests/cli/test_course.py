"""A quick look at the example course. .ci/course builds it from the wheel and renders it."""

import subprocess

from regmill.config.load import load_project
from support import needs


def test_its_configs_name_every_deck_and_its_raw_files_are_there(project):
    project.run("init", "--example", "course")
    english, french = (
        load_project(project.read(name), name, str(project.root)).config
        for name in ("config/config.yaml", "config/french.yaml")
    )
    decks = {f"slides/{file.name}" for file in (project.root / "slides").iterdir()}
    assert {path for path in english.documents + french.documents if path.startswith("slides/")} == decks
    assert len(decks) == 13 and french.documents == ["slides/03-simple-fr.tex"]
    assert [project.has(one.path) for one in english.datasets.values() if one.path] == [True, True]


@needs("git")
def test_all_of_it_can_go_into_git(project):
    project.run("init", "--example", "course")
    subprocess.run(["git", "init", "--quiet"], cwd=project.root, check=True)
    status = subprocess.check_output(["git", "status", "--short", "--ignored", "-uall"], cwd=project.root, text=True)
    assert "?? raw/scores.csv" in status and "!!" not in status


def test_it_is_not_poured_into_a_project(project):
    project.write("Snakefile", "# mine")
    assert "Name a new folder" in project.run("init", "--example", "course", status=2)
    assert [file.name for file in project.root.iterdir()] == ["Snakefile"]
