"""A project's warm process cannot be told from an ordinary command, and does not outstay its use."""

import os
import shutil
import signal
import stat
import sys
import tempfile
import threading
from unittest.mock import Mock

import psutil
import pytest

from regmill.cli.warm import client
from support import ROOT, Project, sample, serving, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps a warm process")
MODELS = {"m": {"dataset": "d", "formula": "y ~ a"}}


@pytest.fixture
def warm():
    """The environment of commands that may stay warm. A socket's path has to be short."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"XDG_RUNTIME_DIR": folder}


def processes(warm):
    found = []
    for process in psutil.process_iter(["environ", "status"]):
        if (process.info["environ"] or {}).get("XDG_RUNTIME_DIR") == warm["XDG_RUNTIME_DIR"]:
            found += [process] if process.info["status"] != psutil.STATUS_ZOMBIE else []
    return found


def server(warm):
    return min(processes(warm), key=lambda process: process.pid)


def test_it_gives_what_a_cold_command_gives_and_ends_on_clean(project, warm, tmp_path):
    cold, first = Project(tmp_path / "cold"), None
    steps = [("y ~ a", "build", 0), ("y ~ a + b", "build", 0), ("y ~ log(a - 5)", "check", 1), ("y ~", "build", 2)]
    for formula, command, status in steps:
        for one in (project, cold):
            one.configure(sample(), models={"m": {"formula": formula}})
        said = [
            one.run(command, "--cores", "1", status=status, env=env)
            for one, env in ((project, warm), (cold, {"REGMILL_WARM": "0"}))
        ]
        assert sorted(said[0].splitlines()) == sorted(said[1].splitlines()) and project.stdout == cold.stdout
        assert project.results() == cold.results()
        assert server(warm) == (first := first or server(warm))
    folder = f"{warm['XDG_RUNTIME_DIR']}/regmill-{os.getuid()}"
    assert stat.S_IMODE(os.stat(folder).st_mode) == 0o700 and first.terminal() is None and first.cwd() == "/"
    project.run("clean", env=warm)
    assert wait_for(lambda: not processes(warm)) and not os.listdir(folder)


def test_new_code_replaces_it_and_it_ends_with_the_project(project, warm, tmp_path):
    shutil.copytree(ROOT / "workflow", tmp_path / "copy")
    warm |= {"PYTHONPATH": str(tmp_path / "copy")}
    project.configure(sample(), models=MODELS).build(env=warm)
    first = server(warm)
    with open(tmp_path / "copy/regmill/limits.py", "a") as file:
        file.write("# changed\n")
    assert project.build(env=warm)["fit", "m"] == "regmill or a library changed"
    assert wait_for(lambda: first not in processes(warm)) and processes(warm)
    shutil.rmtree(project.root)
    assert wait_for(lambda: not processes(warm))


@pytest.mark.parametrize(("how", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_stopping_the_command_stops_its_build(project, warm, how, status):
    asked, answer = threading.Event(), threading.Event()
    with serving(b"x,y\n1,2\n3,5\n", lambda: asked.set() or answer.wait(100)) as address:
        project.configure(sample(), datasets={"d": {"path": "data/d.csv"}, "slow": address}, models=MODELS)
        build = project.start("build", env=warm)
        assert asked.wait(100)
        build.send_signal(getattr(signal, how))
        said = build.communicate()[1]
        answer.set()
    assert build.returncode == status and said.endswith("Finished work is kept.\n") == (how == "SIGINT")
    assert wait_for(lambda: not processes(warm))


def test_an_interrupt_that_comes_as_the_command_ends_is_not_lost():
    connection = Mock(**{"recv.side_effect": [KeyboardInterrupt, bytes([0])]})
    with pytest.raises(KeyboardInterrupt):
        client._status(connection)


def test_ci_a_folder_that_others_can_enter_and_a_dead_process_mean_an_ordinary_build(project, warm):
    project.configure(sample(), models=MODELS).build(env=warm | {"CI": "true"})
    assert wait_for(lambda: not processes(warm))
    os.mkdir(folder := f"{warm['XDG_RUNTIME_DIR']}/regmill-{os.getuid()}", 0o755)
    project.edit("y ~ a", "y ~ b")
    assert project.build(env=warm) and wait_for(lambda: not processes(warm)) and not os.listdir(folder)
    os.chmod(folder, 0o700)
    project.edit("y ~ b", "y ~ c")
    project.build(env=warm)
    server(warm).kill()
    project.edit("y ~ c", "y ~ a + c")
    assert project.build(env=warm) and project.number("models.m.k") == 3
