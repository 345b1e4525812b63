"""Quantiles and tail areas under R's names, for single values and for columns."""

from typing import Any

from regmill.config.expression import Node
from regmill.problems import Problem


def distribution(call: Node, x: Any, *parameters: Any) -> Any:
    """NaN where it is undefined. An upper tail is computed as such, since 1 - p loses a small p."""
    import numpy as np
    from scipy import special

    tail = call.keyword("lower.tail") or Node("number", 1.0)
    if tail not in (Node("number", 0.0), Node("number", 1.0)):
        raise Problem(f"in {call}, lower.tail is true or false.")
    lower, sign = bool(tail.value), 2 * tail.value - 1
    if call.value.endswith("norm"):
        mean, sd = parameters[0] if parameters else 0, parameters[1] if len(parameters) > 1 else 1
        sd = np.where(sd > 0, sd, np.nan)
        return mean + sign * sd * special.ndtri(x) if call.value == "qnorm" else special.ndtr(sign * (x - mean) / sd)
    df = [np.where(one > 0, one, np.nan) for one in parameters]
    match call.value:
        case "qt":
            return sign * special.stdtrit(*df, np.where((x > 0) & (x < 1), x, np.nan))
        case "pt":
            return special.stdtr(*df, sign * x)
        case "qf":
            return special.fdtri(*df, x) if lower else np.divide(1, special.fdtri(*df[::-1], x))
        case "pf":
            return (special.fdtr if lower else special.fdtrc)(*df, np.maximum(x, 0))
        case "qchisq":
            return 2 * (special.gammaincinv if lower else special.gammainccinv)(df[0] / 2, x)
    return (special.chdtr if lower else special.chdtrc)(*df, np.maximum(x, 0))
