"""The code that results depend on: regmill's own source, and the versions of the libraries that a stage names."""

import os
import sys
from collections.abc import Iterable
from functools import cache

from regmill.files import checksum, to_json

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


@cache
def installed() -> dict[str, str]:
    """Read off the installation's folder names: importlib.metadata would double the time of an unchanged build."""
    found = {"python": ".".join(map(str, sys.version_info[:3]))}
    for folder in filter(os.path.isdir, sys.path):
        for entry in sorted(os.listdir(folder)):
            if entry.endswith((".dist-info", ".egg-info")):
                name, _, rest = entry.rpartition(".")[0].lower().partition("-")
                found.setdefault(name, rest.partition("-")[0])
    return found


def versions_of(libraries: Iterable[str]) -> dict[str, str]:
    return {name: installed()[name] for name in sorted({"python", "regmill", *libraries}) if name in installed()}


def source_files() -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "rules", "profiles", "starter", "examples"})
        found += [os.path.join(folder, name) for name in sorted(names)]
    return found


@cache
def code_digest() -> str:
    sources = {}
    for path in source_files():
        with open(path, "rb", buffering=0) as file:
            sources[path[len(PACKAGE) :].replace(os.sep, "/")] = checksum(file.readall())
    return checksum(to_json(sources))
