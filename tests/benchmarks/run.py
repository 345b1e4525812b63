"""Times each feature through the real command. `run.py logit read` picks workloads by words in their names."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import statsmodels.formula.api as smf
from statsmodels.iolib.summary2 import summary_col

sys.path.insert(0, str(Path(__file__).parents[1]))

os.environ["REGMILL_WARM"] = "0"  # each run pays for its imports, and its workers are its own children

import regmill
from benchmarks.workloads import WORKLOADS, formula, rows
from support import Project


def measure(project, program, *words):
    """Seconds, and the peak MB of the largest process."""
    began, peak = time.perf_counter(), 0
    with open(project.root / "log", "w") as log:
        process = project.start(*words, program=program, stdout=log, stderr=log)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
            peak = max(peak, *(member.memory_info().rss for member in family))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
    if process.returncode and "Review what changed" not in project.read("log"):  # that is a check doing its job
        sys.exit(project.read("log"))
    return time.perf_counter() - began, peak / 1e6


def time_regtable(seed):
    for n in (500, 500_000):
        fits = [smf.ols(formula(width), rows(n, seed)).fit() for width in range(1, 6)]
        seconds = []
        for make in (regmill.regtable, summary_col) * 2:  # the first round pays for imports and statsmodels' caches
            began = time.perf_counter()
            make(fits).as_latex()
            seconds.append(time.perf_counter() - began)
        print(f"regtable, 5 models | {n:,}: {seconds[2]:.4f} s; summary_col {seconds[3]:.4f} s")


def time_r_step(rscript, seed):
    """The search alone, on the same rows, in both."""
    from regmill.analysis.selection import select_terms
    from regmill.estimators.model import Model
    from regmill.estimators.registry import fit_model
    from regmill.records.models import ModelSpec, Search

    frame = rows(30_000, seed, 40)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(f"{folder}/d.csv")
        code = f"d <- read.csv('d.csv'); cat(system.time(step(lm(y ~ 1, d), {formula(40)}, trace = 0))[[3]])"
        peer = float(subprocess.run([rscript, "-e", code], cwd=folder, capture_output=True, check=True).stdout)
    began = time.perf_counter()
    select_terms(
        fit_model(Model(ModelSpec({}, formula(40), []), frame)), Search("stepwise", "aic", [], False, None, None)
    )
    print(f"step, 30,000 by 40 | R {peer:.2f} s; regmill {time.perf_counter() - began:.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    def wanted(name):
        return any(word in name for word in arguments.words)

    for name, (sizes, prepare) in WORKLOADS.items():
        cells = []
        for size in sizes if wanted(name) else ():
            with tempfile.TemporaryDirectory() as folder:
                project = Project(folder)
                seconds, megabytes = measure(project, *prepare(project, size, arguments.seed))
            cells.append(f"{size:,}: {seconds:.2f} s, {megabytes:.0f} MB")
        if cells:
            print(name, *cells, sep=" | ", flush=True)
    if wanted("regtable"):
        time_regtable(arguments.seed)
    if wanted("step") and (rscript := os.environ.get("RSCRIPT")):
        time_r_step(rscript, arguments.seed)


if __name__ == "__main__":
    main()
