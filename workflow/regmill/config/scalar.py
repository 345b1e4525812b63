"""Evaluates an expression on single values, for derived numbers and claims."""

import math
import operator
from collections.abc import Callable
from typing import Any

from regmill.config.distributions import distribution
from regmill.config.expression import DISTRIBUTIONS, Node
from regmill.problems import Problem

_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod, "**": math.pow,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "abs": abs, "min": min, "max": max, "round": lambda x, digits=None: round(x, digits and int(digits)),
    **{name: getattr(math, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "floor", "ceil")},
}  # fmt: skip


def evaluate_scalar(node: Node, look_up: Callable[[str], Any]) -> Any:
    def value(part: Node) -> Any:
        return evaluate_scalar(part, look_up)

    match node.kind, node.value:
        case "name", key if node.unfolded:
            raise Problem(f"{key} works on a dataset's columns. Its means and counts have keys under datasets.")
        case "name", key:
            return look_up(key)
        case "number", number:
            return int(number) if number.is_integer() and abs(number) < 2**53 else number  # so counts stay counts
        case "text", text:
            return text
        case _, "where":
            return value(node.args[1] if value(node.args[0]) else node.args[2])
    args = [value(arg) for arg in node.positional]
    match node.value:
        case None:
            return args
        case "I":
            return args[0]
        case "and" | "or" | "not" if all(isinstance(arg, bool) for arg in args):
            return {"and": all(args), "or": any(args), "not": not args[0]}[node.value]
        case "in" | "not in" if isinstance(args[1], list):
            return (args[0] in args[1]) == (node.value == "in")
        case "==" | "!=" if isinstance(args[0], str) == isinstance(args[1], str):
            return (args[0] == args[1]) == (node.value == "==")
        case sign if (sign in _ON_NUMBERS or sign in DISTRIBUTIONS) and all(
            isinstance(arg, int | float) for arg in args
        ):
            return _calculate(node, args)
    raise Problem(f"{node} makes no sense for {' and '.join(map(repr, args))}. Check the keys and the quotes.")


def _calculate(node: Node, args: list[Any]) -> Any:
    try:
        if node.value in DISTRIBUTIONS:
            result = float(distribution(node, *args))
        else:
            result = -args[0] if (node.value, len(args)) == ("-", 1) else _ON_NUMBERS[node.value](*args)
        if math.isfinite(result):
            return result
    except (ArithmeticError, ValueError):
        pass
    raise Problem(f"{node} is undefined for {' and '.join(map(repr, args))}. Change the expression.")
