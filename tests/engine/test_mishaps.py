"""Interrupts, kills, a full disk and races lose nothing, and leave nothing running."""

import errno
import json
import os
import shutil
import signal
import sys
import threading

import psutil
import pytest

from regmill.engine import store
from regmill.engine.build import Build
from regmill.engine.workspace import Workspace
from support import Refused, sample, serving, wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
MODELS = {"m": {"dataset": "d", "formula": "y ~ a + b"}}


@pytest.fixture
def under_way(project):
    """A build that has done all but one download, which waits for `answer`; and that build's processes."""
    asked, answer = threading.Event(), threading.Event()
    with serving(b"x,y\n1,2\n3,5\n", lambda: asked.set() or answer.wait(100)) as address:
        project.configure(sample(), datasets={"d": {"path": "data/d.csv"}, "slow": address}, models=MODELS)
        build = project.start("build", "--cores", "2", env={"REGMILL_WARM": "0"})
        assert any(line.startswith("diagnose") for line in build.stderr) and asked.wait(100)
        yield build, psutil.Process(build.pid).children(recursive=True), answer.set
        answer.set()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_build_leaves_no_process_and_needs_no_unlock(project, under_way, how):
    build, children, answer = under_way
    build.send_signal(getattr(signal, how))
    assert "Traceback" not in build.communicate()[1] and build.returncode != 0
    assert children and wait_for(lambda: not any(map(is_alive, children)))
    answer()
    ran, recovered = project.build(), project.results()
    assert ("ingest", "slow") in ran and ("fit", "m") not in ran
    project.forget("results", ".regmill")
    assert project.compute().results() == recovered


def test_a_killed_worker_fails_only_its_own_task(project, under_way):
    build, children, answer = under_way
    for worker in children:
        if worker.net_connections("tcp"):
            worker.kill()
    said = build.communicate()[1]
    assert build.returncode == 1 and said.count("error:") == 1 and "datasets.slow: its worker was killed" in said
    assert project.number("models.m.n") == 80
    answer()
    assert ("ingest", "slow") in project.build()


def test_a_second_build_waits_and_repeats_nothing(project, under_way):
    build, _, answer = under_way
    second = project.start("build", "--json")
    assert "Waiting for another build" in second.stderr.readline()
    answer()
    assert json.loads(second.communicate()[0])["ran"] == []
    assert (build.wait(), second.returncode) == (0, 0)


def test_a_save_during_the_build_is_built_too(project, under_way):
    build, _, answer = under_way
    project.edit("y ~ a + b", "y ~ a")
    project.data(sample(60))
    answer()
    build.communicate()
    assert (build.returncode, project.number("models.m.k"), project.number("models.m.n")) == (0, 2, 60)


def test_a_job_that_outlasts_an_interrupt_publishes_nothing(project):
    build = Build(Workspace(str(project.configure(sample()).root), "config/config.yaml"))
    build.stop()
    build.make("datasets/d/reading.json")
    assert build.ledger.is_done(build.wanted[0]) and not project.has("results")


def full_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_stores_no_part_of_a_result(project, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Refused, match="No space left"):
        patch.setattr(store, "seal", full_disk)  # the last file of a result
        project.fit(sample(), "y ~ a")
    assert not os.listdir(project.root / ".regmill/partial")
    assert project.fit(sample(), "y ~ a")["n"] == 80


def test_a_full_disk_while_publishing_leaves_nothing_stale(project, monkeypatch):
    project.fit(sample(), "y ~ a + b")
    project.fit(sample(), "y ~ a")
    project.edit("y ~ a", "y ~ a + b")
    monkeypatch.setattr(shutil, "copyfile", full_disk)
    with pytest.raises(Refused, match="No space left"):
        project.compute()
    assert not project.has("results/numbers.json") and not project.has("results/models/m/coefficients.csv")


def test_a_fit_that_fails_leaves_its_worker_in_step_for_the_next_models(project):
    """A worker is sent a model's fit, diagnosis and summary at once, and answers each."""
    models = {"twin": "y ~ a + I(2 * a)", "m": "y ~ a", "alike": "y ~ a", "flat": "y ~ b + I(-b)", "n": "y ~ b"}
    project.configure(sample(), models={name: {"formula": formula} for name, formula in models.items()})
    project.run("build", "--json", "--cores", "1", status=1)
    said = json.loads(project.stdout)
    assert sorted((one["stage"], one["name"]) for one in said["failed"]) == [("fit", "flat"), ("fit", "twin")]
    assert sum(one["stage"] == "diagnose" for one in said["ran"]) == 2
    built = project.numbers["models"]
    assert [list(built[name]["vif"]) for name in ("m", "alike", "n")] == [["a"], ["a"], ["b"]]


def test_a_model_is_diagnosed_though_it_cannot_be_fitted_with_its_excluded_rows(project):
    model = {"formula": "y ~ log(a)", "exclude": [{"where": "a < 0", "reason": "a code for a gap"}]}
    project.configure(sample().assign(a=lambda frame: frame.a.mask(frame.index == 3, -9)), models={"m": model})
    project.run("build", status=1)
    assert project.number("models.m.tests.reset.p") > 0
