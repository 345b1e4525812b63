"""regmill writes and deletes only what it can show that it wrote, and keeps secrets to itself."""

import json
import os
import shutil
import subprocess

import pytest

from regmill.problems import UsageError
from support import Refused, needs, sample, serving

WORK = "a week of work"
SECTIONS = {"models": {"m": {"formula": "y ~ a"}}, "tables": {"main": {"models": ["m"]}}}


@pytest.fixture
def built(project):
    return project.configure(sample(), **SECTIONS).compute()


def holding(project, text):
    files = (file for file in project.root.rglob("*") if file.is_file() and text.encode() in file.read_bytes())
    return sorted(file.relative_to(project.root).as_posix() for file in files)


def test_files_in_the_way_are_named_before_snakemake_can_delete_them(project):
    project.configure(sample(), **SECTIONS, results="paper").run("init")
    mine = ["paper/numbers.tex", "paper/report/index.html", "paper/tables/main/table.md"]
    for name in (*mine, "paper/models/gone/coefficients.csv"):
        project.write(name, WORK)
    for said in (project.run("build", status=1), project.run("-c2", program="snakemake", status=1)):
        assert all(name in said for name in mine) and "gone" not in said and "stopped early" not in said
    assert len(holding(project, WORK)) == 4


def test_a_file_that_no_rule_names_is_safe_too(project):
    project.configure(sample(), **SECTIONS, comparisons={"c": {"models": ["m"]}})
    project.write("results/comparisons/c/criteria.tex", WORK)
    for _ in range(2):
        with pytest.raises(Refused, match=r"did not write results/comparisons/c/criteria.tex"):
            project.compute()
    project.configure(**SECTIONS).compute()
    assert holding(project, WORK) == ["results/comparisons/c/criteria.tex"]


def test_another_programs_manifest_is_neither_obeyed_nor_replaced(project):
    project.configure(sample(), **SECTIONS).write("results/appendix.pdf", WORK)
    project.write(
        "results/manifest.json", json.dumps({"config": "config/config.yaml", "files": {"appendix.pdf": WORK}})
    )
    with pytest.raises(Refused, match=r"did not write results/manifest.json"):
        project.compute()
    assert sorted(project.results()) == ["appendix.pdf", "manifest.json"] and len(holding(project, WORK)) == 2


@pytest.mark.parametrize("lost", [[], [".regmill"]])
def test_an_edited_result_is_kept_whether_it_is_made_again_or_goes(built, lost):
    table = built.read(path := "results/tables/main/table.tex")
    built.write(path, WORK)
    built.forget(*lost)
    assert built.compute().read(path) == table and ".regmill/edited" in built.warnings
    assert holding(built, WORK) == [f".regmill/edited/{path}"]
    for edit in ("a second edit", WORK):
        built.write(path, edit)
        built.compute()
    kept = {file.name: file.read_text() for file in (built.root / ".regmill/edited").rglob("*.tex")}
    assert kept == {"table.tex": built.read(f".regmill/edited/{path}"), "table.2.tex": "a second edit"}
    assert holding(built, WORK) == [f".regmill/edited/{path}"]
    built.write(path, WORK)
    built.configure(models=SECTIONS["models"])
    for _ in range(2):
        with pytest.raises(Refused, match=r"table.tex: edited by hand and no longer a result"):
            built.compute()
    assert os.listdir(built.root / "results/tables/main") == ["table.tex"]
    os.remove(built.root / path)
    assert not built.compute().has("results/tables")


def test_line_ends_that_git_changed_are_no_edit(built):
    built.write(path := "results/tables/main/table.tex", built.read(path).replace("\n", "\r\n"))
    built.forget(".regmill")
    assert not built.configure(models=SECTIONS["models"]).compute().has(path)


@pytest.mark.parametrize(("before", "after"), [("results", "results/week2"), ("out/a/b", "results")])
def test_moved_results_leave_nothing_behind_but_a_copy_stays(project, before, after):
    project.configure(sample(), **SECTIONS, results=before).compute().forget(".regmill")
    shutil.copytree(project.root / before, project.root / "last year")
    project.configure(**SECTIONS, results=after).compute()
    assert holding(project, "term,name") == [
        *(path for path in holding(project, "term,name") if path.startswith(".regmill")),
        "last year/models/m/coefficients.csv",
        f"{after}/models/m/coefficients.csv",
    ]


def test_two_configs_cannot_take_turns_in_one_folder_after_a_rename(built):
    text = built.read("config/config.yaml")
    os.rename(built.root / "config/config.yaml", built.root / "config/week1.yaml")
    built.run("build", "--config", "config/week1.yaml")
    built.write("config/config.yaml", text.replace('"m"', '"other"'))
    with pytest.raises(UsageError, match=r"belongs to config/week1.yaml"):
        built.compute()


def test_results_of_the_first_release_are_known_as_regmills(built):
    manifest = json.loads(built.read("results/manifest.json"))
    built.write(
        "results/manifest.json", json.dumps({k: v for k, v in manifest.items() if k not in ("results", "checksums")})
    )
    built.write("results/models/m/summary.txt", "as the first release worded it")
    built.forget(".regmill")
    built.configure(models=SECTIONS["models"]).compute()
    assert not built.has("results/tables") and not built.warnings and not holding(built, "first release")


def test_a_result_that_is_held_open_does_not_keep_the_others_stale(built, monkeypatch):
    def refusing(operation):
        def guarded(*paths, **options):
            if str(paths[-1]).endswith("table.csv"):
                raise PermissionError(13, "It is open in another program")
            return operation(*paths, **options)

        return guarded

    with monkeypatch.context() as patch:
        for name in ("remove", "replace"):
            patch.setattr(os, name, refusing(getattr(os, name)))
        with pytest.raises(Refused, match=r"tables/main/table.csv is out of date, and cannot be changed: It is open"):
            built.configure(models={"m": {"formula": "y ~ a + b"}}).compute()
    assert os.listdir(built.root / "results/tables/main") == ["table.csv"] and built.number("models.m.k") == 3
    assert not built.compute().has("results/tables")


def test_snakemake_failing_to_delete_an_open_result_stops_no_other(built, tmp_path):
    hook = "import os\nremove = os.remove\ndef held(path, **options):\n"
    hook += "    if str(path).endswith('main/table.csv'): raise PermissionError(13, 'It is open', path)\n"
    hook += "    remove(path, **options)\nos.remove = held\nreplace = os.replace\n"
    hook += "os.replace = lambda old, new: held(new) if str(new).endswith('main/table.csv') else replace(old, new)\n"
    (tmp_path / "sitecustomize.py").write_text(hook)
    built.edit("y ~ a", "y ~ a + b")
    said = built.run("build", env={"PYTHONPATH": str(tmp_path)}, status=1)
    assert said.count("error:") == 1 and "main/table.csv is out of date" in said
    assert "\nb " in built.read("results/tables/main/table.txt") and built.has("results/models/m/summary.txt")


def test_scripts_in_the_project_are_not_imported(project):
    project.configure(sample(), **SECTIONS).run("init")
    for name in ("select", "random", "statistics", "queue", "psutil", "msgspec", "csv"):
        project.write(f"{name}.py", "open('ran', 'w')")
    project.run("build")
    project.edit("y ~ a", "y ~ b")
    project.run("-c2", program="snakemake")
    assert not project.has("ran")


def test_a_token_is_written_nowhere(project):
    with serving(sample().to_csv(index=False).encode(), lambda: None) as address:
        address["url"] = address["url"].replace("//", "//ada:MADEUP123@") + "&token=MADEUP123"
        project.configure(datasets={"d": address}, **SECTIONS).run("accept")
    assert holding(project, "MADEUP123") == ["config/config.yaml"]
    project.forget(".regmill")
    assert "MADEUP123" not in project.run("check", status=1)
    assert holding(project, "MADEUP123") == ["config/config.yaml"]


@needs("git")
def test_a_new_project_lets_no_row_into_git(project):
    project.data(sample().assign(name=[f"Person{number}" for number in range(80)]))
    project.run("init", "--data", "data/d.csv")
    project.edit("path: data/d.csv", "path: data/d.csv\n    id: name")
    assert holding(project.compute(), "Person")
    subprocess.run("git init -q && git add -A", shell=True, cwd=project.root, check=True)
    tracked = subprocess.run(["git", "ls-files"], cwd=project.root, capture_output=True, text=True, check=True).stdout
    assert "results/documents/slides/lecture.md" in tracked and not set(holding(project, "Person")) & set(
        tracked.split()
    )
