"""regmill: a cached regression pipeline. `regtable` and `load` are for notebooks; the rest is the command."""

import os
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regmill.notebook import load, regtable

__all__ = ["RULES", "load", "regtable"]


def packaged(path: str) -> str:
    """A file of the workflow: inside the package in a wheel, and beside it in a checkout."""
    here = os.path.dirname(os.path.abspath(__file__))
    found = (os.path.join(base, path) for base in (here, os.path.dirname(here), os.path.dirname(os.path.dirname(here))))
    return next(filter(os.path.exists, found))


RULES = packaged("rules/regmill.smk")


def pipeline(workflow: Any) -> Any:
    """For the rules."""
    # Snakemake puts a Snakefile's folder first on the path, where a user's select.py would pass for Python's own.
    folders = {os.path.abspath(folder) for folder in (".", "workflow")} - {os.path.dirname(os.path.dirname(__file__))}
    sys.path.sort(key=lambda folder: os.path.abspath(folder) in folders)
    from regmill.engine.snakemake_side.pipeline import Pipeline

    return Pipeline(workflow)


def __getattr__(name: str) -> Any:
    # Lazily, so that the command's start does not pay for them.
    if name in ("load", "regtable"):
        from regmill import notebook

        return getattr(notebook, name)
    raise AttributeError(f"module 'regmill' has no attribute '{name}'")
