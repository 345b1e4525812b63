"""Time each estimator, from a CSV to its coefficients, beside R's fastest package for it."""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEER = Path(__file__).resolve().parent / "peers/estimators.R"
CLUSTERED = {"se": {"cluster": "unit"}}
WORKLOADS = {  # rows, models, outcome, the formula's tail, regmill's options, the goal: the peer's time over regmill's
    "absorbed": (1_000_000, 8, "y", " | unit + firm", CLUSTERED, 1.0),
    "instrumented": (1_000_000, 4, "y", " | unit | w ~ z", CLUSTERED, 1.2),
    "poisson": (300_000, 4, "count", " | unit + firm", {"family": "poisson", **CLUSTERED}, 0.7),
    "logit": (500_000, 8, "event", "", {"family": "logit"}, 1.0),
    "negbin": (100_000, 4, "count", "", {"family": "negbin"}, 1.2),
    "censored": (200_000, 4, "floored", "", {"family": "censored", "limits": {"lower": 0}}, 1.4),
    "mixed": (50_000, 4, "y", " + (1 | unit)", {}, 0.5),
}
XS = [f"x{i}" for i in range(10)]


def write_data(path: Path, rows: int, draw: random.Random) -> None:
    firms = [draw.gauss(0, 0.3) for _ in range(500)]
    with path.open("w") as file:
        print("unit,firm,y,count,event,floored,w,z", *XS, sep=",", file=file)
        for row in range(rows):
            if row % 20 == 0:
                own = draw.gauss(0, 0.5)
            firm, xs, z, shock = draw.randrange(500), [draw.gauss(0, 1) for _ in XS], draw.gauss(0, 1), draw.gauss(0, 1)
            signal = own + firms[firm] + 0.15 * sum(xs)
            y, count = signal + shock, int(draw.expovariate(1) * math.exp(1 + signal))
            numbers = (f"{value:.4f}" for value in (max(y, 0), z + shock / 2, z, *xs))
            print(row // 20, firm, f"{y:.4f}", count, int(y > 0), *numbers, sep=",", file=file)


def seconds(command: list[str], project: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    return math.inf if done.returncode else time.perf_counter() - start


def measure(name: str, draw: random.Random, floor: bool) -> tuple[float, float]:
    rows, count, outcome, tail, options, _ = WORKLOADS[name]
    formulas = [f"{outcome} ~ {' + '.join(['x0', *draw.sample(XS[1:], 4)])}{tail}" for _ in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        write_data(project / "data.csv", rows, draw)
        models = {f"m{i}": {"formula": formula, **options} for i, formula in enumerate(formulas)}
        config = {"datasets": {"d": {"path": "data.csv"}}, "defaults": {"figures": []}, "models": models}
        (project / "config").mkdir()
        (project / "config/config.yaml").write_text(json.dumps(config))
        peer = seconds([os.environ.get("RSCRIPT", "Rscript"), str(PEER), name, *formulas], project)
        if peer == math.inf:
            sys.exit("the R peer failed: docs/performance.md lists its packages")
        build = [str(Path(os.environ.get("VENV", ".venv")).resolve() / "bin/regmill"), "build"]
        ours = seconds([sys.executable, str(PEER.with_name("floor.py")), *formulas] if floor else build, project)
        if ours < math.inf:
            fitted = json.loads((project / ("floor.json" if floor else "results/numbers.json")).read_text())["models"]
            for model, slope in zip(models, (project / "slopes.txt").read_text().split(), strict=True):
                if not math.isclose(fitted[model]["terms"]["x0"]["estimate"], float(slope), rel_tol=1e-4):
                    sys.exit(f"{name}: regmill and R disagree on {model}")
        return peer, ours


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--floor", action="store_true", help="time the absorbed workload in bare NumPy, unchecked")
    args, short = parser.parse_args(), []
    if args.floor:
        peer, least = measure("absorbed", random.Random(args.seed), floor=True)
        print(f"absorbed      R {peer:6.2f} s  bare NumPy {least:6.2f} s  {peer / least:.2f}x")
        return 0
    for name in args.workloads:
        (peer, ours), goal = measure(name, random.Random(args.seed), floor=False), WORKLOADS[name][-1]
        result = "failed" if ours == math.inf else f"{ours:6.2f} s  {peer / ours:.2f}x"
        print(f"{name:13} R {peer:6.2f} s  regmill {result} (goal {goal}x)", flush=True)
        if peer / ours < goal:
            short.append(name)
    print("short: " + ", ".join(short) if short else "no ratio is short")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
