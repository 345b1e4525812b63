import json
import os
import select
import shutil
import subprocess
import sys

import pytest

import regmill
from support import ROOT, Project, sample, wait_for


def test_init_overwrites_nothing_and_its_project_builds(project):
    project.write("Snakefile", "# mine")
    assert "kept  Snakefile" in project.run("init") and project.read("Snakefile") == "# mine"
    assert "path: .regmill/" in project.read(".github/workflows/regmill.yml")
    project.run("check")
    assert "Across 51 states" in project.read("results/documents/slides/lecture.md")


def test_init_from_a_data_file_suggests_expectations_that_hold(project, tmp_path):
    frame = (
        sample()
        .rename(columns={"a": "Price, net (€)", "b": "no: yes"})
        .assign(code=lambda f: "k" + f.index.astype(str))
    )
    frame.to_csv(tmp_path / "My Sales.csv", sep=";", decimal=",", index=False)
    project.run("init", "--data", str(tmp_path / "My Sales.csv"))
    project.build()
    outcomes = json.loads(project.read("results/datasets/My_Sales/validation.json"))["expectations"]
    assert len(outcomes) > 10 and all(outcome["success"] for outcome in outcomes)
    assert project.number("models.first.influence.cooks_max_row").isdigit()  # rows are named only on request


def test_show_and_load_never_give_a_stale_number(project):
    project.configure(sample(), models={"m": {"formula": "y ~ a"}}, tables={"t": {"models": "m"}})
    assert "Adequate?" in project.run("show", "m") and "Residual SE" in project.run("show", "t")
    results = regmill.load(project.root)
    assert results["models.m.n"] == 80 and str(results.tables["t"]) == project.read("results/tables/t/table.txt")
    project.data(sample(50))
    with pytest.raises(RuntimeError, match="out of date"):
        regmill.load(project.root)
    assert Project(project.root / "data").run("show", "models.m.n") == "50\n"
    assert "models.m.r2  0.76" in project.run("show", "models.m.r_2", status=2)


def test_a_wrong_command_or_config_exits_with_2_and_json_stays_json(project):
    assert "regmill init" in project.run("build", status=2)
    project.configure(models={"m": {"formula": "y ~"}}).run("build", "--json", status=2)
    assert "models.m.formula" in json.loads(project.stdout)["failed"][0]["message"]
    project.data(sample(), "dd")
    project.edit("y ~", "y ~ a")
    assert "there is no file data/d.csv. Did you mean 'data/dd.csv'?" in project.run("build", status=1)


def test_a_second_config_needs_its_own_results_and_has_its_own_lock(project):
    project.configure(sample(), models={"m": {"formula": "y ~ a"}}).build()
    project.write("config/week2.yaml", project.read("config/config.yaml").replace("y ~ a", "y ~ b"))
    assert "belongs to config/config.yaml" in project.run("build", "--config", "config/week2.yaml", status=2)
    project.edit("{", '{"results": "results/week2",', "config/week2.yaml")
    project.run("accept", "--config", "config/week2.yaml")
    project.run("clean")
    assert project.has("config/week2.lock.json") and project.has("results/week2/numbers.json") and project.build() == {}


def test_watch_follows_config_data_and_documents_and_survives_a_broken_save(project):
    grid = {"m": {"formula": "y ~ ${x}", "for_each": {"x": ["a", "b"]}}}
    project.write("deck.md", "{{ models.m_a.n }}")
    with open(project.root / "log", "w") as log:
        watcher = project.configure(sample(), models=grid, documents=["deck.md"]).start("watch", stdout=log, stderr=log)

    def shows(text):
        return project.has("results/documents/deck.md") and project.read("results/documents/deck.md") == text

    try:
        wait_for(lambda: shows("80"))
        project.edit("y ~ ${x}", "y ~ ${x} +")
        wait_for(lambda: "found the end" in project.read("log"))
        project.edit("y ~ ${x} +", "y ~ ${x} + c")
        wait_for(lambda: project.number("models.m_b.k") == 3)
        project.data(sample(60))
        wait_for(lambda: shows("60"))
        project.write("deck.md", "k = {{ models.m_a.k }}")
        wait_for(lambda: shows("k = 3"))
    finally:
        watcher.terminate()
        watcher.wait()


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_and_a_pipe_gets_lines(project):
    ours, theirs = os.openpty()
    build = project.configure(sample(), models={"m": {"formula": "y ~ a"}}).start(
        "build", stderr=theirs, env={"TERM": "xterm"}
    )
    shown = b""
    while build.poll() is None:  # a terminal that nobody reads fills up
        shown += os.read(ours, 10_000) if select.select([ours], [], [], 0.1)[0] else b""
    assert build.communicate()[0].startswith("Ran ") and b"\x1b[" in shown
    project.edit("y ~ a", "y ~ b")
    assert "fit      m: formula changed\n" in project.run("build")


def test_the_demo_and_its_deck_follow_the_data(project):
    for folder in ("config", "slides"):
        shutil.copytree(ROOT / folder, project.root / folder)
    project.run("check")
    assert "Cook's distance is 1.55" in project.read("results/documents/slides/lecture.md")
    project.edit("    id: state\n", "    id: state\n    derive: {murder: 'min(murder, 15)'}\n")
    said = project.run("check", status=1)
    assert "{{ dc_cooks }}  1.55 →" in said and "column murder changed" in said and "slides/lecture.md:15" in said


def test_the_wheel_carries_the_workflow(project, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "-nw", "-o", tmp_path, ROOT], check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    installed = {"env": {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in project.run("-c", "import regmill; print(regmill.RULES)", program="python", **installed)
    project.run("init", **installed)
    assert ("fit", "simple") in project.build(**installed)
