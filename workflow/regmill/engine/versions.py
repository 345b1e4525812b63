"""The code that results depend on: regmill's own source, and the versions of the libraries that compute or draw."""

import os
import sys
from functools import cache

from regmill.files import checksum, to_json

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_LIBRARIES = frozenset(
    {"regmill", "numpy", "scipy", "pandas", "pyarrow", "statsmodels", "formulaic", "scikit_learn", "matplotlib"}
    | {"pillow", "great_expectations", "charset_normalizer", "clevercsv", "python_calamine", "pyreadstat"}
    | {"python_pptx", "python_docx", "xlsxwriter", "orjson"}
)


@cache
def library_versions() -> dict[str, str]:
    """Read off the installation's folder names: importlib.metadata would double the time of an unchanged build."""
    found = {"python": ".".join(map(str, sys.version_info[:3]))}
    for folder in filter(os.path.isdir, sys.path):
        for entry in sorted(os.listdir(folder)):
            stem, suffix = os.path.splitext(entry)
            name, _, rest = stem.lower().partition("-")
            if suffix in (".dist-info", ".egg-info") and name in _LIBRARIES:
                found.setdefault(name, rest.partition("-")[0])
    return dict(sorted(found.items()))


@cache
def code_digest() -> str:
    sources = {}
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = [name for name in subfolders if name not in ("__pycache__", "rules", "profiles", "starter")]
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                sources[f"{folder[len(PACKAGE) :].replace(os.sep, '/')}/{name}"] = checksum(file.read())
    return checksum(to_json([sorted(sources.items()), library_versions()]))
