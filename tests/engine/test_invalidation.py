"""The numbered rules of docs/caching.md, through the real command."""

import json
import os
import random
import shutil

import numpy as np
import pytest

from support import ROOT, Project, Refused, sample

MODELS = {"one": {"formula": "y ~ a"}, "two": {"formula": "y ~ a + b"}, "three": {"formula": "y ~ c"}}
SECTIONS = {"models": MODELS, "comparisons": {"pair": {"models": ["one", "two"], "table": {"digits": 2}}}}


@pytest.fixture
def built(project, first_build):
    shutil.copytree(first_build.root, project.root, dirs_exist_ok=True)
    return project


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("first"))
    project.write("deck.md", "{{ models.three.r2 }}")
    assert len(fits(project.configure(sample(), **SECTIONS, documents=["deck.md"]).build())) == 3
    return project


def fits(ran):
    return {name: why for (stage, name), why in ran.items() if stage == "fit"}


def stamps(project):
    return {file: file.stat().st_mtime_ns for file in (project.root / "results").rglob("*") if file.is_file()}


def test_cosmetic_edits_cost_no_fit(built):
    before = stamps(built)
    (built.root / "data/d.csv").touch()
    built.edit("y ~ a + b", "y~a+b")
    built.edit("{", "{  # a comment")
    assert built.build() == {} and stamps(built) == before
    built.edit('"digits": 2', '"digits": 1')
    assert set(built.build()) == {("table", "pair"), ("report", "index")}
    built.edit('"path"', '"columns": {"a": {"label": "A"}}, "path"')
    built.data(sample().assign(spare=0))
    built.edit('"three"', '"third"')
    built.write("deck.md", "{{ models.third.r2 }}")
    built.write("results/models/three/mine.txt", "kept")
    assert not {stage for stage, _ in built.build()} & {"fit", "diagnose", "compare"}
    assert os.listdir(built.root / "results/models/three") == ["mine.txt"]


def test_an_edit_reruns_its_dependants_and_undoing_it_is_free(built):
    before = built.results()
    built.edit("y ~ c", "y ~ c + b")
    assert fits(built.build("--dry-run")) == {"three": "formula changed"} and built.results() == before
    ran = built.build()
    assert ("render", "deck.md") in ran and not {name for _, name in ran} & {"d", "one", "two", "pair"}
    built.edit("y ~ c + b", "y ~ c")
    assert built.build() == {} and built.results() == before


def test_new_values_under_the_old_size_and_time_are_seen(built):
    file, frame = built.root / "data/d.csv", sample()
    status = file.stat()
    built.data(frame.assign(b=frame.b.to_numpy()[::-1]))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file.stat().st_size == status.st_size
    assert fits(built.build("--dry-run")) == {"two": "column b changed"}
    assert fits(ran := built.build()) == {"two": "column b changed"} and ("render", "deck.md") not in ran


def test_new_code_or_a_new_library_is_seen(built, tmp_path):
    (tmp_path / "site/statsmodels-99.dist-info").mkdir(parents=True)
    assert fits(built.build(env={"PYTHONPATH": str(tmp_path / "site")}))["one"] == "regmill or a library changed"
    assert built.build() == {}
    (tmp_path / "other/lxml-99.dist-info").mkdir(parents=True)
    ran = built.build(env={"PYTHONPATH": str(tmp_path / "other")})
    assert ("render", "deck.md") in ran and not fits(ran)
    shutil.copytree(ROOT / "workflow", tmp_path / "copy")
    with open(tmp_path / "copy/regmill/limits.py", "a") as file:
        file.write("# changed\n")
    assert len(fits(built.build(env={"PYTHONPATH": str(tmp_path / "copy")}))) == 3


def test_a_restored_cache_serves_another_folder_and_damage_is_repaired(built, tmp_path):
    clone = Project(tmp_path / "clone")
    shutil.copytree(
        built.root,
        clone.root,
        ignore=shutil.ignore_patterns("results"),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    assert clone.build() == {} and clone.results() == built.results()
    clone.write("results/comparisons/pair/table.txt", "edited")
    for file in clone.root.glob(".regmill/store/*/*.parquet"):
        file.write_bytes(file.read_bytes()[::-1])
    assert clone.build() and clone.results() == built.results()


def test_a_large_result_that_is_edited_in_place_is_made_again(project):
    project.configure(sample(40_000), models={"m": MODELS["two"]}).build()
    before = project.results()
    with open(project.root / "results/models/m/observations.parquet", "r+b") as file:
        file.write(b"edit")
    project.build()
    assert project.results() == before


def test_a_failure_withdraws_its_dependants_until_it_is_mended(built):
    before = built.results()
    built.edit("y ~ a + b", "y ~ log(b - 5)")
    for _ in range(2):
        assert "withdrawn from the results: pair." in built.run("build", "--json", status=1)  # and not its sound model
        assert [(one["stage"], one["name"]) for one in json.loads(built.stdout)["failed"]] == [("fit", "two")]
    assert list(built.numbers["models"]) == ["one", "three"] and not built.has("results/comparisons")
    built.edit("y ~ log(b - 5)", "y ~ a + b")
    assert not fits(built.build()) and built.results() == before


def test_building_by_name_withdraws_what_else_is_stale(built):
    built.data(sample(seed=1))
    assert list(fits(built.build("one"))) == ["one"]
    assert os.listdir(built.root / "results/models") == ["one"] and not built.has("results/documents")
    assert "Did you mean 'three'" in built.run("build", "tree", status=2)


def test_clean_drops_only_what_is_not_in_use(built):
    built.edit("y ~ c", "y ~ c + b")
    built.build()
    assert "Dropped 0" not in built.run("clean")
    built.forget("results")
    assert built.build() == {}
    built.edit("y ~ c + b", "y ~ c")
    assert list(fits(built.build())) == ["three"]


def mutate(random, state):
    """One edit of the kind that users make, some of which break the build."""
    frame, config = state["frame"], state["config"]
    model, column = config["models"][random.choice(sorted(config["models"]))], random.choice("abcy")
    dataset = config["datasets"]["d"]
    match random.randrange(13):
        case 0:
            frame.loc[random.randrange(len(frame)), column] = random.choice([np.nan, 3.25])
        case 1:
            state["frame"] = frame.sample(frac=0.95, random_state=random.randrange(9)).reset_index(drop=True)
        case 2:
            model["formula"] = "y ~ " + random.choice(["a + b", "a * g", "log(c)", "a + made", "log(a - 5)"])
        case 3:
            model |= random.choice([{"se": "HC1"}, {"se": {"cluster": "g"}}, {"filter": "c > 2"}, {"label": column}])
        case 4:
            dataset["columns"] = {"g": {"reference": random.choice(["south", "west"])}, "a": {"label": column}}
        case 5:
            dataset["derive"] = {"made": f"{random.choice('bc')} ** 2"}
        case 6:
            dataset |= random.choice([{"filter": f"spare > {random.randrange(3)}"}, {"id": ["spare", "y"]}])
        case 7:
            config["models"]["extra"] = dict(reversed(model.items()))
        case 8:
            config["models"].pop("extra", None)
            config["models"] = dict(reversed(config["models"].items()))
        case 9:
            config["comparisons"]["pair"]["models"].reverse()
        case 10:
            config |= random.choice([{"aic": "r"}, {"decimal": ","}])
        case 11:
            model["figures"] = [random.choice(["cooks", "scatter", "order"])]
        case 12:
            model["order_by"] = random.choice("abc")


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_an_incremental_build_equals_a_build_from_nothing(project, tmp_path, seed):
    project.write("deck.md", "{{ models.one.r2 }}\n\n{{ table pair }}")
    others = {
        "selections": {"s": {"formula": "y ~ a + b + c"}},
        "evaluations": {"e": {"models": ["one", "s"], "figures": []}},
    }
    project.configure(None, {"derive": {"made": "c * 2"}}, **SECTIONS, **others, documents=["deck.md"])
    draw, state = random.Random(seed), {"frame": sample(), "config": json.loads(project.read("config/config.yaml"))}
    for step in range(4):
        for _ in range(4 * bool(step)):
            mutate(draw, state)
        project.data(state["frame"])
        project.write("config/config.yaml", json.dumps(state["config"]))
        fresh = Project(tmp_path / f"fresh {step}")
        shutil.copytree(project.root, fresh.root, ignore=shutil.ignore_patterns("results", ".*"), dirs_exist_ok=True)
        build = project.start("build")
        try:
            status = fresh.compute() and 0
        except Refused:
            status = 1
        assert "unexpectedly" not in build.communicate()[1] and build.returncode == status
        assert project.results() == fresh.results()


def test_building_by_name_in_a_fresh_clone_keeps_what_is_current(built):
    before = built.results()
    built.forget(".regmill")
    assert list(fits(built.build("one"))) == ["one"] and built.results() == before
    built.edit("y ~ c", "y ~ b")
    built.build("one")
    assert not built.has("results/models/three")
