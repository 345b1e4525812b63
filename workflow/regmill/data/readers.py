"""Chooses a file's reader."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath

import pandas as pd

from regmill.data.archives import unpack
from regmill.data.columnar import from_frame, read_arrow
from regmill.data.delimited import read_delimited
from regmill.data.labelled import read_labelled
from regmill.data.options import Reading
from regmill.data.r_files import read_r
from regmill.data.source import Source
from regmill.data.workbook import read_workbook
from regmill.problems import Problem, suggest

_READERS: dict[str, Callable[[io.BytesIO, Reading, str], Source]] = {
    "text": read_delimited,
    "parquet": read_arrow,
    "feather": read_arrow,
    "workbook": read_workbook,
    "stata": partial(read_labelled, "read_dta"),
    "spss": partial(read_labelled, "read_sav"),
    "r": read_r,
    "sas": partial(read_labelled, "read_sas7bdat"),
    "sas transport": partial(read_labelled, "read_xport"),
}
_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "feather",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"<stata_dta>": "stata",
    b"RDX2\n": "r",
    b"RDX3\n": "r",
    b"X\n\0\0\0": "r",
    b"$FL2": "spss",
    b"$FL3": "spss",
    bytes(12) + b"\xc2\xea\x81\x60": "sas",
    b"HEADER RECORD*******LIB": "sas transport",
}
_SUFFIXES = {".parquet": "parquet", ".feather": "feather", ".xlsx": "workbook", ".dta": "stata", ".sav": "spss"}
_SUFFIXES |= {".sas7bdat": "sas", ".xpt": "sas transport", ".rds": "r", ".rdata": "r", ".rda": "r"}


def read_file(file: io.BytesIO, name: str, reading: Reading) -> Source:
    """A reader may close the file, to free its memory."""
    outer = name
    file, name = unpack(file, name, reading.member)
    in_zip = not outer.startswith(name)
    suffix = PurePosixPath(name.lower()).suffix
    if not file.getvalue():
        raise Problem("the file is empty. Export it again.")
    if suffix in (".json", ".pdf", ".html", ".numbers"):
        raise Problem(f"regmill does not read {suffix} files. Save the data as CSV, Parquet or xlsx.")
    # Signatures come first: downloads often have no suffix, and some sites save text as .xls.
    kind = next((kind for start, kind in _SIGNATURES.items() if file.getvalue().startswith(start)), None)
    kind = kind or _SUFFIXES.get(suffix, "text")
    for key in ("last_row", "skip_rows"):
        if getattr(reading, key) and kind not in ("text", "workbook"):
            raise Problem(f"{key} counts the rows of a text file or a sheet, and this is {kind}. Use filter:.", key)
    if reading.member and not in_zip and kind != "r":
        raise Problem("member names a file in a zip, or a table in an RData file, and this is neither.", "member")
    source = _READERS[kind](file, reading, suffix)
    source.reading["format"] = kind
    return source


def read_bundled(name: str) -> Source:
    import statsmodels.datasets

    bundled = {key: module for key, module in vars(statsmodels.datasets).items() if hasattr(module, "load_pandas")}
    if name not in bundled:
        raise Problem(f"statsmodels has no dataset '{name}'. {suggest(name, bundled)}", "statsmodels")
    frame = bundled[name].load_pandas().data
    source = from_frame(frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index())
    source.reading["format"] = "statsmodels"
    return source
