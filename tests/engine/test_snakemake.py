"""The rules are the pipeline: bare Snakemake, a cluster and platforms without fork give the command's results."""

import json
import os
import re
import shutil
import sys

import pytest

from regmill.engine.build import Build
from regmill.engine.workspace import Workspace
from support import BIN, ROOT, Project, needs, sample

GRID = {"m": {"formula": "y ~ a + b", "filter": "c > ${i} / 10", "for_each": {"i": list(range(10, 32))}}}
MODELS = GRID | {"drawn": {"formula": "y ~ a", "label": "Québec ≤", "figures": "diagnostics"}}
PATH = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def prepare(project):
    project.configure(sample(), models=MODELS, comparisons={"all": {"models": ["m", "drawn"]}}).run("init")
    return project


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return prepare(Project(tmp_path_factory.mktemp("local"))).compute().results()


def snakemake(project, *words, **options):
    return project.run(*words, program="snakemake", env=PATH, **options)


def demo(project):
    project.run("init")
    for folder in ("config", "slides"):
        shutil.copytree(ROOT / folder, project.root / folder, dirs_exist_ok=True)
    return project


def test_bare_snakemake_builds_what_the_command_builds(project, expected):
    snakemake(prepare(project), "--cores", "all")
    assert project.results() == expected and project.build() == {}
    assert "Nothing to be done" in snakemake(project, "--cores", "all")
    snakemake(project, "--report", "snakemake.html")
    assert "diagnostics.png" in project.read("snakemake.html")


def test_the_rules_name_every_file_that_a_job_waits_for(project):
    project.run("init", "--example", "course")
    jobs = Build(Workspace(str(project.root), "config/config.yaml")).jobs
    plan, named = snakemake(project, "-n"), {}
    for inputs, outputs in re.findall(r"rule \w+:\n(?:    input: (.*)\n)?    output: (.*)\n", plan):
        inputs = re.sub(r"\.regmill/build/data/(\w+)\.parquet", r"results/datasets/\1/reading.json", inputs)
        if outputs.startswith("results/"):
            named[outputs.split(", ")[0].removeprefix("results/")] = set(re.findall(r"results/([^,]+)", inputs))
    assert named.pop("numbers.json") == set(jobs.tasks)
    assert "datasets/households/validation.json" in named.pop("datasets/households/data.csv")  # for the course's rule
    assert named == {target: jobs.upstream(target) for target in jobs.tasks}
    assert not project.has("results")
    assert re.search(r"label = .fit\\nmodel: \w+", snakemake(project, "--dag"))
    project.write("Snakefile", "import regmill\n\ninclude: regmill.RULES\n")
    assert "Congratulations" in snakemake(project, "--lint")


def test_a_result_as_a_target_a_forced_run_and_until(project):
    models = {"one": {"formula": "y ~ a"}, "two": {"formula": "y ~ b"}}
    project.configure(sample(), models=models, comparisons={"both": {"models": list(models)}}).run("init")
    snakemake(project, "--cores", "2", "--until", "fit")
    assert os.listdir(project.root / "results/models/two") == ["coefficients.csv"]
    snakemake(project, "results/comparisons/both/criteria.tex", "--cores", "2")
    assert "AIC" in project.read("results/comparisons/both/criteria.tex")
    before = project.compute().results()
    assert project.build("--", "--forcerun", "fit") == {("fit", "one"): "forced", ("fit", "two"): "forced"}
    project.edit("y ~ b", "y ~ c")
    assert "model=two" in project.run("build", "--", "-n") and project.results() == before
    snakemake(project, "results/models/one/summary.txt", "--cores", "2")
    assert os.listdir(project.root / "results/models") == ["one"] and not project.has("results/comparisons")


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


def test_a_profile_in_the_environment_and_local_jobs_send_nothing_to_a_cluster(project, tmp_path):
    (tmp_path / "config.yaml").write_text("executor: cluster-generic\ncluster-generic-submit-cmd: 'false'\njobs: 2\n")
    project.configure(sample(), models={"m": {"formula": "y ~ a"}})
    assert (
        "mem_mb="
        in project.run("build", "--", "--jobs", "2", env={"SNAKEMAKE_PROFILE": str(tmp_path)})
        .partition("Provided resources:")[2]
        .partition("\n")[0]
    )
    assert project.number("models.m.n") == 80


@pytest.mark.skipif(sys.platform == "win32", reason="the submit command is a shell script")
def test_a_cluster_gives_the_same_results_in_three_rounds(tmp_path, expected):
    project = prepare(Project(tmp_path / "cluster"))
    project.write("submit.sh", 'echo "$1" >> submitted\nsh "$1" >> jobs.log 2>&1 &\necho $!\n')
    cluster = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "sh submit.sh", "--jobs", "2"]
    ran = project.build("--", *cluster, "--seconds-between-status-checks", "0", env=PATH | {"CI": "true"})
    assert project.results() == expected and ran["fit", "drawn"] == "not built before"
    groups = re.findall(r"snakejob\.([a-z]+)", project.read("submitted"))
    assert groups == ["data", "models", "models", "lineups"]


@needs("sbatch")
@pytest.mark.skipif("REGMILL_TEST_SLURM" not in os.environ, reason=".ci/slurm starts the cluster for this")
def test_slurm_builds_the_demo_to_the_same_bytes(tmp_path):
    local, cluster = demo(Project(tmp_path / "local")).compute(), demo(Project(tmp_path / "cluster"))
    slurm = ["--executor", "slurm", "--jobs", "4", "--slurm-status-command", "squeue", "--slurm-no-account"]
    slurm += ["--slurm-init-seconds-before-status-checks", "5", "--default-resources", "runtime=1"]
    cluster.run("build", "--json", "--", *slurm, env=PATH)
    assert cluster.results() == local.results() and json.loads(cluster.stdout)["ran"]
    submitted = "".join(log.read_text() for log in cluster.root.glob(".snakemake/log/*.log")).count(
        "has been submitted"
    )
    assert submitted == 3


def test_many_models_that_are_alike_share_one_worker(project):
    twins = {f"m{number}": {"formula": f"y ~ a + I(b**{number // 3 + 1})"} for number in range(24)}
    ran = project.configure(sample(), models=twins).build("--cores", "1")
    assert [sum(stage == one for stage, _ in ran) for one in ("fit", "diagnose")] == [8, 8]
    assert len(project.numbers["models"]) == 24 and project.build() == {}


def test_results_stay_in_place_while_they_are_made_again(project):
    project.configure(sample(), models={"m": {"formula": "y ~ a"}}).compute().edit("y ~ a", "y ~ a + b")
    build, seen = project.start("build"), set()
    while build.poll() is None:
        seen.add(project.number("models.m.k") if project.has("results/models/m/summary.txt") else None)
    assert seen - {3} == {2}


def test_without_fork_and_in_an_ascii_locale(project, expected):
    plain = {"REGMILL_START_METHOD": "spawn", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    prepare(project).build(env=plain)
    assert project.results() == expected
    assert r"Qu\xe9bec" in project.run("show", "drawn", env=plain)


def test_a_build_neither_reads_its_results_back_nor_loads_a_database(project):
    report = "import sys; from regmill.engine import results_folder as r; from regmill.cli.main import run_here\n"
    report += "read = r.file_checksum; r.file_checksum = lambda path: print('read', path) or read(path)\n"
    report += "run_here(['build']); print('sqlalchemy' in sys.modules)"
    project.configure(sample(), models={"m": {"formula": "y ~ a"}})
    said = project.run("-c", report, program="python", env={"CI": "true"})
    assert "read " not in said and "False" in said.split() and project.number("models.m.k") == 2


def test_a_rule_sees_large_data_that_comes_back_from_the_cache(project):
    def drawn_around(centre):
        derive = dict.fromkeys("uvw", f"normal({centre}, 1)")
        return project.configure(datasets={"d": {"simulate": {"rows": 90_000, "seed": 1}, "derive": derive}})

    rule = 'rule copy:\n  input: ".regmill/build/data/d.parquet"\n  output: "copy"\n  shell: "cp {input} {output}"\n'
    project.write("Snakefile", f"import regmill\n\ninclude: regmill.RULES\n{rule}")
    data, copy = project.root / ".regmill/build/data/d.parquet", project.root / "copy"
    drawn_around(10).compute()
    drawn_around(20).compute()
    copy.write_text("made from the second")
    drawn_around(10).build()
    snakemake(project, "--cores", "1", "copy")
    assert data.stat().st_nlink == 2 and copy.read_bytes() == data.read_bytes()


def test_snakemakes_own_arguments_can_choose_its_database(project):
    project.configure(sample(), models={"m": {"formula": "y ~ a"}})
    project.run("build", "--", "--persistence-backend", "db")
    assert project.number("models.m.k") == 2 and list(project.root.glob(".snakemake/*.db"))
