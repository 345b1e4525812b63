"""The least that the absorbed workload's outputs take in NumPy: one process that knows the data and checks nothing.

Each column is parsed straight to numbers and swept once, for all models. There is no config, cache, summary of the
data, verdict, refit or report, and of the tests only the arrays of White's and of the added powers.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

os.environ["OPENBLAS_NUM_THREADS"] = "1"
scheduler = subprocess.Popen([sys.executable, "-c", "import snakemake.api"])

import numpy as np  # noqa: E402
import pandas  # noqa: E402, F401
import pyarrow.csv  # noqa: E402
from scipy import linalg, sparse  # noqa: E402

from regmill.estimators.sparse_product import product_where_filled  # noqa: E402
from regmill.stages.numeric.parquet import to_parquet  # noqa: E402

BLOCK = 4000
threads = ThreadPoolExecutor(os.cpu_count())
table = pyarrow.csv.read_csv("data.csv")
data = {name: table[name].to_numpy() for name in table.column_names}
del table
stored = threads.submit(to_parquet(data), "floor-data.parquet")
models = [re.findall(r"x\d", formula) for formula in sys.argv[1:]]
unit, firm, rows = data["unit"], data["firm"], len(data["unit"])
size = rows // (unit[-1] + 1)  # the panel is sorted and balanced
starts = np.arange(0, rows, size)
shares = sparse.csr_array((np.full(rows, 1 / size), firm, np.append(starts, rows)))
inverse = linalg.inv(np.diag(np.bincount(firm)) - size * (shares.T @ shares).toarray() + 1)


def swept(column):
    sums = np.add.reduceat(column, starts)
    of_firms = inverse @ (np.bincount(firm, column) - sums @ shares)
    return column - (sums / size - shares @ of_firms).repeat(size) - of_firms.take(firm)


def leverage_of_effects():
    reach = product_where_filled(shares, inverse).data
    return (1 + np.add.reduceat(reach, starts)).repeat(size) / size - 2 * reach + inverse.diagonal().take(firm)


def test_arrays(q, residuals, powers):
    width, along = len(q) + 1, np.array([q @ power for power in powers])
    for start in range(0, rows, BLOCK):
        part = slice(start, start + BLOCK)
        block, squares = np.empty((width * (width + 1) // 2 + 1, len(residuals[part]))), residuals[part] ** 2
        block[0], block[1:width], block[-1], end = 1, q[:, part], squares, width
        for first in range(1, width):
            np.multiply(block[first], block[first:width], out=block[end : (end := end + width - first)])
        left = np.array([power[part] for power in powers]) - along @ q[:, part]
        yield block @ block.T, left @ residuals[part], np.square(left, out=left) @ squares


def diagnose(place, names):
    x = np.array([within[name] for name in names])
    turn = linalg.inv(linalg.cholesky(x @ x.T, lower=True))
    q = turn @ x
    on_basis = q @ within["y"]
    slopes, residuals = on_basis @ turn, within["y"] - on_basis @ q
    scores = np.array([np.add.reduceat(column * residuals, starts) for column in q])
    index = sum(slope * data[name] for slope, name in zip(slopes, names, strict=True))
    list(test_arrays(q, residuals, [swept(index * index), swept(index * index * index), *map(squared.get, names)]))
    leverage = np.einsum("ij,ij->j", q, q) + of_effects.result()
    spare, variance = 1 - leverage, residuals @ residuals / rows
    sigmas, standardized = np.sqrt(variance - residuals**2 / spare / rows), residuals / np.sqrt(variance * spare)
    cooks, scaled = standardized**2 * leverage / spare, residuals / spare / sigmas
    dfbetas = np.multiply(np.matmul(turn.T, q, out=x), scaled, out=x)
    measures = [np.arange(rows), data["y"], data["y"] - residuals, residuals, leverage, standardized, cooks]
    measures += [standardized / sigmas, scaled * np.sqrt(leverage), *dfbetas, cooks > 4, leverage > 0.5, scaled > 2]
    to_parquet({str(at): one for at, one in enumerate(measures)})(f"floor-{place}.parquet")
    return {"estimate": slopes[0], "se": np.linalg.norm(turn[:, 0] @ scores)}


of_effects, used = threads.submit(leverage_of_effects), sorted({name for names in models for name in names})
within = dict(zip(["y", *used], threads.map(lambda name: swept(data[name]), ["y", *used]), strict=True))
squared = dict(zip(used, threads.map(lambda name: swept(data[name] ** 2), used), strict=True))
fitted = threads.map(diagnose, range(len(models)), models)
with open("floor.json", "w") as file:
    json.dump({"models": {f"m{place}": {"terms": {"x0": one}} for place, one in enumerate(fitted)}}, file)
stored.result()
scheduler.wait()
