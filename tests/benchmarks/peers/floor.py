"""The least that a build of the absorbed workload does: it loads, parses and writes as much, and computes nothing."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

scheduler = subprocess.Popen([sys.executable, "-c", "import snakemake.api"])

import pandas  # noqa: E402, F401
import pyarrow as pa  # noqa: E402
import pyarrow.csv  # noqa: E402
import pyarrow.parquet  # noqa: E402

MEASURES = 14  # the numeric columns of observations.parquet, for five coefficients


def write(table: pa.Table, name: str) -> None:
    required = table.cast(pa.schema(field.with_nullable(False) for field in table.schema))
    pyarrow.parquet.write_table(required, name, compression="none", use_dictionary=False, write_statistics=False)


data = pyarrow.csv.read_csv("data.csv")
write(data, "floor-data.parquet")
with ThreadPoolExecutor(pa.cpu_count()) as threads:
    list(threads.map(lambda model: write(data.select(range(MEASURES)), f"floor-{model}.parquet"), range(8)))
scheduler.wait()
