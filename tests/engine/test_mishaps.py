"""Interrupts, kills, a full disk and races lose nothing, and leave nothing running."""

import errno
import json
import os
import shutil
import signal
import sys
from contextlib import chdir

import psutil
import pytest

from regmill.engine import publish, store
from regmill.engine.build import Build
from support import Refused, sample, wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
GRID = {
    "m": {"formula": "y ~ a + b", "filter": "c > ${i} / 10", "for_each": {"i": list(range(10, 22))}, "figures": "cooks"}
}


def under_way(project):
    """A build that has made its first fit, and its processes."""
    build = project.configure(sample(), models=GRID).start("build")
    assert any(line.startswith("fit") for line in build.stderr)
    return build, psutil.Process(build.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_recovers(project):
    ran, recovered = project.build(), project.results()
    assert ("ingest", "d") not in ran
    project.forget("results", ".regmill")
    project.build()
    assert project.results() == recovered


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL", "SIGTERM"])
def test_a_stopped_build_leaves_no_process_and_needs_no_unlock(project, how):
    build, children = under_way(project)
    build.send_signal(getattr(signal, how))
    assert "Traceback" not in build.communicate()[1] and build.returncode != 0
    assert children and wait_for(lambda: not any(map(is_alive, children)))
    assert_recovers(project)


def test_a_killed_worker_fails_only_its_own_task(project):
    build, children = under_way(project)
    workers = [child for child in children if child.ppid() != build.pid] or children[1:]
    for worker in workers:
        worker.kill()
    said = build.communicate()[1]
    assert build.returncode == ("want of memory" in said) and said.count("want of memory") <= len(workers)
    assert len(project.numbers["models"]) >= 12 - len(workers)
    assert_recovers(project)


def test_two_builds_at_once_do_the_work_once(project):
    project.configure(sample(), models=GRID)
    builds = [project.start("build", "--json") for _ in range(2)]
    ran = [step for build in builds for step in json.loads(build.communicate()[0])["ran"]]
    assert [build.returncode for build in builds] == [0, 0]
    assert sum(step["name"] == "m_10" and step["stage"] == "fit" for step in ran) == 1


def test_a_save_during_the_build_is_built_too(project):
    build, _ = under_way(project)
    project.edit("y ~ a + b", "y ~ a")
    project.data(sample(60))
    build.communicate()
    assert build.returncode == 0
    assert (project.number("models.m_10.k"), project.number("datasets.d.rows")) == (2, 60)


def full_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_stores_no_part_of_a_result(project, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Refused, match="No space left"):
        patch.setattr(store, "sealed", full_disk)  # the last file of a result
        project.fit(sample(), "y ~ a")
    assert not os.listdir(project.root / store.PARTIAL)
    assert project.fit(sample(), "y ~ a")["n"] == 80


def test_a_full_disk_while_publishing_leaves_nothing_stale(project, monkeypatch):
    project.fit(sample(), "y ~ a + b")
    project.fit(sample(), "y ~ a")
    project.edit("y ~ a", "y ~ a + b")
    monkeypatch.setattr(shutil, "copyfile", full_disk)
    with chdir(project.root), pytest.raises(OSError, match="No space left"):
        publish.publish(Build.plan("config/config.yaml", []).ledger, {})
    assert not project.has("results/numbers.json") and not project.has("results/models/m/coefficients.csv")
