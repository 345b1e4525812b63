"""Runs one stage on one spec, and stores what it makes."""

import importlib
import os
import traceback
from typing import Any

from regmill.engine import store
from regmill.engine.workers import Failure
from regmill.files import CACHE, replace_file
from regmill.problems import Problem


def execute(module: str, key: str, spec: dict[str, Any], inputs: dict[str, Any]) -> Failure | None:
    try:
        store.put(key, spec, importlib.import_module(f"regmill.stages.{module}").run(spec, inputs))
    except Problem as problem:
        return problem.message, list(problem.at)
    except MemoryError:
        return "it ran out of memory. Try fewer --cores, or a smaller model.", []
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        return f"{cause} ({error.filename or CACHE}). Mend that and build again.", []
    except Exception as error:
        log = f"{CACHE}/logs/{key}.txt"
        replace_file(log, traceback.format_exc().encode())
        return f"regmill failed unexpectedly ({type(error).__name__}: {error}). Please report this, with {log}.", []
    return None
