"""Bare Snakemake, a cluster, and platforms without fork give the same results as the command."""

import os
import sys

import pytest

from support import BIN, Project, sample

GRID = {"m": {"formula": "y ~ a + b", "filter": "c > ${i} / 10", "for_each": {"i": list(range(10, 55))}}}
MODELS = GRID | {"drawn": {"formula": "y ~ a", "label": "Québec ≤", "figures": "diagnostics"}}
PATH = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def prepare(project):
    project.configure(sample(), models=MODELS, comparisons={"all": {"models": ["m", "drawn"]}}).run("init")
    return project


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    project = prepare(Project(tmp_path_factory.mktemp("local")))
    project.build("--cores", "1")
    return project.results()


def snakemake(project, *words, **options):
    return project.run(*words, program="snakemake", env=PATH, **options)


def test_bare_snakemake(project, expected):
    stages = ("ingest", "validate", "fit", "diagnose", "draw", "compare", "table", "publish")
    graph, plan = snakemake(prepare(project), "--dag"), snakemake(project, "-n")
    assert all(f'label = "{stage}' in graph and f"rule {stage}:" in plan for stage in stages)
    assert not project.has("results")
    snakemake(project, "--cores", "all")
    assert project.results() == expected and project.build() == {}
    assert "Nothing to be done" in snakemake(project, "--cores", "all")


def test_bare_snakemake_sees_old_timestamps_and_repeats_a_failure(project):
    project.configure(sample(), models={"m": {"formula": "y ~ log(a)"}}).run("init")
    own = 'rule mine:\n    input: rules.publish.output\n    output: "n.json"\n'
    own += '    run: import shutil; shutil.copy("results/numbers.json", output[0])\n'
    project.write("Snakefile", project.read("Snakefile") + own)
    for rows in (80, 70):
        project.data(sample(rows))
        os.utime(project.root / "data/d.csv", (0, 0))
        snakemake(project, "n.json", "--cores", "2")
        assert f'"n": {rows}' in project.read("n.json")
    project.data(sample().assign(a=lambda frame: frame.a - 5))
    for _ in range(2):
        assert "zero or negative" in snakemake(project, "--cores", "2", status=1)
        assert not project.has("results/models")


@pytest.mark.skipif(sys.platform == "win32", reason="the submit command is a shell script")
def test_a_cluster_gives_the_same_results_in_few_jobs(tmp_path, expected):
    project = prepare(Project(tmp_path / "cluster"))
    project.write("submit.sh", 'echo "$1" >> submitted\nsh "$1" >> jobs.log 2>&1 &\necho $!\n')
    cluster = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "sh submit.sh", "--jobs", "2"]
    project.run("build", "--", *cluster, "--seconds-between-status-checks", "0", env=PATH | {"CI": "true"})
    assert project.results() == expected
    assert 5 <= len(project.read("submitted").splitlines()) <= 12


def test_without_fork_and_in_an_ascii_locale(project, expected):
    plain = {"REGMILL_START_METHOD": "spawn", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    prepare(project).build(env=plain)
    assert project.results() == expected
    assert r"Qu\xe9bec" in project.run("show", "drawn", env=plain)
