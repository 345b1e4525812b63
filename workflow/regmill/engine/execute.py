"""Runs one stage on one spec, and stores what it makes."""

import os
import traceback
from typing import Any, NamedTuple

from regmill.engine.store import Receipt, Store
from regmill.files import CACHE, replace_file
from regmill.privacy import private
from regmill.problems import Problem
from regmill.stages.protocol import Remark
from regmill.stages.registry import STAGES


class Order(NamedTuple):
    cache: str
    stage: str
    key: str
    spec: Any
    inputs: Any
    replace: bool = False  # even if the store has it


Answer = Receipt | Remark | None  # a remark says why it failed


def execute(order: Order) -> Answer:
    try:
        product = STAGES[order.stage].run(order.spec, order.inputs)
        return Store(order.cache).put(order.key, order.spec, product, order.replace)
    except Problem as problem:
        return Remark(problem.message, problem.at)
    except MemoryError:
        return Remark("it ran out of memory. Try fewer --cores, or a smaller model.")
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        return Remark(f"{cause} ({error.filename or CACHE}). Mend that and build again.")
    except Exception as error:
        log = f"crashes/{order.key}.txt"
        replace_file(os.path.join(order.cache, log), traceback.format_exc().encode())
        cause = f"{type(error).__name__}: {private(error)}"
        return Remark(f"regmill failed unexpectedly ({cause}). Please report this, with {CACHE}/{log}.")
