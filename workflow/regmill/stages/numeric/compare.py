"""Ranks fits of the same rows, and tests each against the one before it where one is nested in the other."""

import math
from functools import lru_cache

from regmill.analysis.inference import nested_test
from regmill.files import Json, to_json
from regmill.records.lineups import Compared
from regmill.records.models import (
    StoredFit,
)
from regmill.stages.numeric.stored_fit import load_fit
from regmill.stages.protocol import Product

_CRITERIA = ("aic", "aicc", "bic")


def compare(stored: list[StoredFit]) -> Product[Compared]:
    fits = [one.record.numbers for one in stored]
    ranked: list[Json] = [{} for _ in fits]
    best: dict[str, int | None] = {}
    for criterion in _CRITERIA:
        values = [fit[criterion] for fit in fits]
        best[criterion] = None if None in values else values.index(least := min(values))
        for model, value in zip(ranked, values, strict=True):
            model[f"delta_{criterion}"] = None if best[criterion] is None else value - least
    if best["aic"] is not None:
        likelihoods = [math.exp(-model["delta_aic"] / 2) for model in ranked]
        total = sum(likelihoods)
        for model, likelihood in zip(ranked, likelihoods, strict=True):
            model["akaike_weight"] = likelihood / total
    load = lru_cache(maxsize=2)(lambda index: load_fit(stored[index]))
    for index in range(1, len(fits)):
        before, now = fits[index - 1], fits[index]
        # An uncentred R² is on another scale than a centred one.
        alike = stored[index - 1].record.intercept == stored[index].record.intercept
        ranked[index]["delta_r2"] = (
            now["r2"] - before["r2"] if alike and None not in (now["r2"], before["r2"]) else None
        )
        if before["k"] != now["k"]:
            small, large = sorted((load(index - 1), load(index)), key=lambda fit: fit.k)
            logliks = [fit["loglik"] for fit in sorted((before, now), key=lambda fit: fit["k"])]
            ranked[index] |= nested_test(small, large, math.nan if None in logliks else logliks[1] - logliks[0]) or {}
    record = Compared(fits[0]["n"], ranked, best)
    return Product(record, {"ranking.json": to_json({"n": record.n, "models": ranked}, pretty=True)})
