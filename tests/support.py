"""A scratch project, driven through the real command or, for speed, stage by stage in this process."""

import hashlib
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from regmill.engine.build import Build
from regmill.engine.conclusion import conclude
from regmill.engine.workspace import Workspace
from regmill.present.keys import look_up
from regmill.privacy import revealed

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


class Refused(Exception):
    pass


def sample(n=80, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(1, 9, (n, 4)).round(3), columns=["a", "b", "c", "spare"])
    frame["g"] = random.choice(["north", "south", "west"], n)
    frame["y"] = (20 + 2 * frame.a - frame.b + random.normal(size=n)).round(3)
    frame["hit"] = (random.logistic(size=n) < (frame.a - 5) / 2).astype(int)
    return frame


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


@contextmanager
def serving(content, before_answer):
    """The config keys of a dataset on a loopback server."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            before_answer()
            with suppress(OSError):  # the build that asked may have been killed
                self.send_response(200)
                self.end_headers()
                self.wfile.write(content)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield {
                "url": f"http://127.0.0.1:{server.server_port}/d.csv?v=1",
                "sha256": hashlib.sha256(content).hexdigest(),
            }
        finally:
            server.shutdown()


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def has(self, name):
        return (self.root / name).exists()

    def data(self, frame, name="d"):
        self.write(f"data/{name}.csv", frame.to_csv(index=False))

    def configure(self, frame=None, dataset=None, **sections):
        """One dataset, d, and no figures unless they are asked for."""
        if frame is not None:
            self.data(frame)
        config = {"datasets": {"d": {"path": "data/d.csv", **(dataset or {})}}, "defaults": {"figures": []}}
        self.write("config/config.yaml", json.dumps(config | sections, indent=1, ensure_ascii=False))
        return self

    def edit(self, old, new, name="config/config.yaml"):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def forget(self, *folders):
        for folder in folders:
            shutil.rmtree(self.root / folder, ignore_errors=True)

    def start(self, *words, program="regmill", env=None, **options):
        environment = {key: value for key, value in os.environ.items() if key not in ("GITHUB_STEP_SUMMARY", "CI")} | (
            env or {}
        )
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen([BIN / program, *words], cwd=self.root, env=environment, **streams | options)

    def run(self, *words, status=0, **options):
        """Standard output, then standard error."""
        process = self.start(*words, **options)
        self.stdout, stderr = process.communicate(timeout=240)
        assert process.returncode == status, self.stdout + stderr
        assert "Traceback" not in stderr and "unexpectedly" not in stderr, stderr
        return self.stdout + stderr

    def build(self, *words, **options):
        """Why each (stage, name) ran."""
        self.run("build", "--json", *words, **options)
        return {(step["stage"], step["name"]): step["why"] for step in json.loads(self.stdout)["ran"]}

    def compute(self):
        """The same stages, keys and publishing as a build, without Snakemake's start. Failures raise Refused."""
        build = Build(Workspace(str(self.root), "config/config.yaml"))
        build.begin()
        build.compute(build.wanted)
        outcome = conclude(build)
        assert not (crashes := list(self.root.glob(".regmill/crashes/*"))), crashes[0].read_text()
        self.warnings = revealed("\n".join(outcome.warnings))
        if outcome.failed:
            raise Refused(revealed("\n".join(failure["message"] for failure in outcome.failed)))
        return self

    @contextmanager
    def view(self):
        """What has been computed, as the commands read it."""
        with chdir(self.root):
            yield Build(Workspace(str(self.root), "config/config.yaml")).ledger

    def fit(self, frame, formula, dataset=None, **options):
        """The numbers of one model."""
        return (
            self.configure(frame, dataset, models={"m": {"formula": formula, **options}})
            .compute()
            .numbers["models"]["m"]
        )

    @property
    def numbers(self):
        return json.loads(self.read("results/numbers.json"))

    def number(self, key):
        return look_up(self.numbers, key)

    def results(self):
        folder = self.root / "results"
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
