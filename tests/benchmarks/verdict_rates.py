"""How often the verdicts name a planted fault, and how often one that is absent.

    python tests/benchmarks/verdict_rates.py [--rows 50 200 2000 30000] [--samples 100] [--seed 0] [--designs ...]

It prints the tables of docs/methods.md, and from 200 rows every cell that misses its bound.
"""

import argparse
from collections import defaultdict
from itertools import combinations
from unittest import mock

import numpy as np
import pandas as pd
from scipy import signal, special

from regmill.data.faults import ROW
from regmill.records.models import ModelSpec, Order, Questions, StoredFit
from regmill.stages.numeric import diagnose, fit

CROSS_SECTION = ["curvature", "heteroskedasticity", "non_normality", "influential_row"]
IN_TIME = ["curvature", "trend", "season", "autocorrelation", "heteroskedasticity", "non_normality"]
FAULTS = {
    "plain": CROSS_SECTION,
    "skewed": CROSS_SECTION,
    "correlated": CROSS_SECTION,
    "dummies": CROSS_SECTION,
    "panel": ["curvature", "trend", "group_effect", "autocorrelation", "heteroskedasticity", "non_normality"],
    "absorbed": ["curvature", "autocorrelation", "heteroskedasticity", "non_normality"],
    "series": [*IN_TIME, "volatility_clustering"],
    "lagged": ["curvature", "autocorrelation", "heteroskedasticity", "non_normality"],
    "wandering": ["unit_root"],
    "logit": ["curvature"],
    "poisson": ["curvature", "overdispersion"],
    "mixed": ["curvature", "group_effect", "varying_slope"],
    "instrumented": ["heteroskedasticity", "weak_instruments", "invalid_instruments"],
}
PERIODS = 8
# With heavy tails or a funnel, one row may truly move a slope by an error, and the alarm says no more than that.
FACTS = {"influential_row", "influential_group", "few_clusters"}


def autoregression(shocks, persistence):
    """Along the last axis, stationary and of the shocks' variance."""
    scaled = shocks * np.sqrt(1 - persistence**2)
    scaled[..., 0] = shocks[..., 0]
    return signal.lfilter([1], [1, -persistence], scaled)


def predictors(design, n, random):
    a, b = random.normal(size=(2, n))
    frame = pd.DataFrame({ROW: np.arange(n), "t": np.arange(n)})
    if design == "plain":
        a = random.uniform(-1.73, 1.73, n)
    elif design == "skewed":
        a, b = (np.exp(0.7 * a) - 1.28), random.exponential(size=n)
    elif design == "correlated":
        b = 0.8 * a + 0.6 * b
    elif design == "dummies":
        frame = frame.assign(d=(random.random(n) < 0.2) * 1.0, g=random.choice(list("pqrs"), n))
    elif design in ("series", "lagged"):
        a, b = autoregression(a, 0.7), autoregression(b, 0.3)
    elif design == "wandering":
        a = np.cumsum(a) / 4
    elif design in ("panel", "absorbed", "mixed"):
        frame = frame.assign(unit=frame.t // PERIODS, t=frame.t % PERIODS)
        a, b = (0.7 * x + 0.7 * random.normal(size=n)[frame.unit] for x in (a, b))
    return frame.assign(a=a + 3, b=b)


def errors(design, faults, frame, random):
    n = len(frame)
    shocks = random.standard_t(3, n) / 1.5 if "non_normality" in faults else random.normal(size=n)
    if "volatility_clustering" in faults:
        variance = 1.0
        for row in range(n):
            shocks[row] *= np.sqrt(variance)
            variance = 0.1 + 0.4 * min(shocks[row] ** 2, 50) + 0.5 * variance
    if "heteroskedasticity" in faults:  # the SD at the 90th percentile is 3.3 times that at the 10th
        shocks *= np.exp(1.5 * (frame.a.rank(pct=True).to_numpy() - 0.6))
    if "autocorrelation" in faults and design in ("panel", "absorbed"):
        shocks = autoregression(np.resize(shocks, (n // PERIODS + 1, PERIODS)), 0.6).ravel()[:n]
        shocks += 0.5 * random.normal(size=n)[frame.unit]
    elif "autocorrelation" in faults:
        shocks = autoregression(shocks, 0.6)
    return np.cumsum(shocks) if "unit_root" in faults else shocks


def mean_of(design, faults, frame, random):
    n, centred = len(frame), frame.a.to_numpy() - 3
    mean = centred + 0.5 * frame.b.to_numpy()
    if "curvature" in faults:
        bend = np.log(frame.a.to_numpy() - 1.7) if design == "skewed" else centred**2
        bend = bend - np.polyval(np.polyfit(centred, bend, 1), centred)
        mean += 0.55 * bend / bend.std()
    if "trend" in faults:
        mean += 0.7 * (frame.t.to_numpy() - frame.t.mean()) / frame.t.std()
    if "season" in faults:
        mean += 0.8 * np.sin(np.pi * frame.t.to_numpy() / 6)
    if "group_effect" in faults:
        mean += 1.5 * (frame.groupby("unit").a.transform("mean").to_numpy() - 3)
    if "varying_slope" in faults:
        mean += random.normal(size=n)[frame.unit] * centred
    if design in ("absorbed", "mixed"):
        mean += random.normal(size=n)[frame.unit]
    return mean + (frame.d + (frame.g == "q")).to_numpy() if design == "dummies" else mean


def simulate(design, faults, n, seed):
    """The rows, the model and the questions about it."""
    random = np.random.default_rng([seed, n, *"".join([design, *faults]).encode()])
    frame = predictors(design, n, random)
    mean, noise = mean_of(design, faults, frame, random), errors(design, faults, frame, random)
    formula, estimator, order = "y ~ a + b", "gaussian", Order()
    y = mean + noise
    if "influential_row" in faults:
        far = 0.4 * np.sqrt(n)
        y[0] += 0.5 * (far - frame.b[0]) - 9 - noise[0]
        frame.loc[0, "b"] = far
    if design == "dummies":
        formula += " + d + g"
    elif design in ("panel", "absorbed"):
        formula, order = formula + (" | unit" if design == "absorbed" else ""), Order("t", "unit")
    elif design in ("series", "wandering"):
        order = Order("t")
    elif design == "lagged":
        y = signal.lfilter([1], [1, -0.6], y)
        frame, formula, order = frame.assign(past=np.append(0, y[:-1])), f"{formula} + past", Order("t")
    elif design == "logit":
        y, estimator = (random.random(n) < special.expit(2.2 * mean - 1.5 * (frame.a - 3))) * 1.0, "logit"
    elif design == "poisson":
        extra = random.gamma(3, 1 / 3, n) if "overdispersion" in faults else 1
        y, estimator = (
            random.poisson(np.exp(1.3 + 0.6 * mean.clip(None, 5) - 0.3 * (frame.a - 3)) * extra) * 1.0,
            "poisson",
        )
    elif design == "mixed":
        formula, estimator = f"{formula} + (1 | unit)", "mixed"
    elif design == "instrumented":
        z1, z2, own = random.normal(size=(3, n))
        w = (1 / np.sqrt(n) if "weak_instruments" in faults else 0.7) * (z1 + z2) + own + 0.5 * noise
        y += w + (0.5 * z2 if "invalid_instruments" in faults else 0)
        frame, formula, estimator = frame.assign(z1=z1, z2=z2, w=w), f"{formula} | w ~ z1 + z2", "instrumented"
    spec = ModelSpec({}, formula, [], estimator=estimator, aic="statsmodels", reml=design == "mixed")
    return frame.assign(y=y), spec, Questions(order=order, groups="unit" if "unit" in frame else None)


def diagnosed(frame, spec, questions):
    """The real stages, with the rows handed over in memory."""
    kept = []
    with (
        mock.patch.object(fit, "read_dataset", lambda *_: frame),
        mock.patch.object(fit, "keep_for_diagnosis", lambda fitted, *_: kept.append(fitted)),
        mock.patch.object(diagnose, "load_fit", lambda *_: kept[0]),
    ):
        record = fit.fit(spec, "", None).record
        return record, diagnose.diagnose(StoredFit(record, "", ""), questions).record


def alarms(design, faults, n, seed):
    return set(map(str, diagnosed(*simulate(design, faults, n, seed))[1].appraisal.alarms))


def plantings(design):
    """No fault, each alone, and each pair. Sargan's test needs strong instruments."""
    pairs = [pair for pair in combinations(FAULTS[design], 2) if pair != ("weak_instruments", "invalid_instruments")]
    return [(), *((fault,) for fault in FAULTS[design]), *pairs]


def measure(designs, n, samples, seed):
    """By design and planting, the alarms of each sample."""
    seeds = range(seed, seed + samples)
    return {
        (design, faults): [alarms(design, faults, n, one) for one in seeds]
        for design in designs
        for faults in plantings(design)
    }


def rates(results):
    """By fault: whether it was named, in each sample where it was planted alone, planted with another, or absent."""
    found = defaultdict(list)
    for (design, faults), samples in results.items():
        for fault in FAULTS[design]:
            if fault in faults or fault not in FACTS:
                role = "absent" if fault not in faults else "alone" if len(faults) == 1 else "paired"
                found[fault, role].append([fault in raised for raised in samples])
        if not faults:
            found["any alarm on a sound model", "absent"].append(
                [bool(raised - {"few_clusters"}) for raised in samples]
            )
    return found


def misses(results):
    for (design, faults), samples in results.items():
        for alarm in sorted(set(faults).union(*samples)):
            rate = np.mean([alarm in raised for raised in samples])
            if alarm == "autocorrelation" and "unit_root" in faults:  # a random walk has it
                continue
            if rate < 0.9 if alarm in faults else rate > 0.1 and alarm not in FACTS:
                yield f"{design} with {' and '.join(faults) or 'no fault'}: {alarm} in {rate:.0%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[50, 200, 2000, 30_000])
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--designs", nargs="+", default=list(FAULTS), choices=FAULTS)
    given = parser.parse_args()
    for n in given.rows:
        results = measure(given.designs, n, given.samples, given.seed)
        found = rates(results)
        print(f"\n{n:,} rows, {given.samples} samples of each of {len(results)} cells\n")
        print("| Fault | Named alone | Named beside another | Named when absent |\n|---|---|---|---|")
        for fault in dict.fromkeys(fault for fault, _ in found):
            cells = (found.get((fault, role)) for role in ("alone", "paired", "absent"))
            print(f"| {fault} | {' | '.join(f'{np.mean(one):.1%}' if one else '' for one in cells)} |")
        print("", *(misses(results) if n >= 200 else ()), sep="\n", flush=True)


if __name__ == "__main__":
    main()
