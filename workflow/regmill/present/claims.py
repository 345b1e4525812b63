"""Whether a number that is already typed on a slide is true at the precision it is printed with."""

import re
from decimal import Decimal
from typing import Any

from regmill.present.number_text import format_value
from regmill.problems import Problem

_PRINTED = re.compile(
    r"(?:[pP] ?)?(?P<bound>[<>≤≥]=?|=)? ?(?P<sign>[-+])? ?[$€£¥]? ?(?P<later_sign>-)?(?P<digits>[0-9.,' ]*[0-9])"
    r"(?:[eE](?P<exponent>[-+]?[0-9]{1,3}))? ?(?P<percent>%)?[$€£¥]?\**"
)


def judge_printed(printed: str, value: Any, decimal: str) -> str | None:
    """None if the claim is true; otherwise the true value, written as the claim is."""
    if value is None or isinstance(value, str | list | bool):
        text = format_value(value)
        return None if text == printed.strip() else text
    found = _PRINTED.fullmatch(" ".join(printed.replace("−", "-").replace("–", "-").replace("’", "'").split()))
    if not found:
        raise Problem(f"'{printed}' is not a number as it would be printed, such as 1,111 or 62.7% or < 0.001.")
    whole, fraction, mark, separator = _split(found["digits"], decimal)
    negative = "-" in (found["sign"], found["later_sign"])
    claimed = Decimal(f"{'-' * negative}{whole or 0}.{fraction or 0}e{found['exponent'] or 0}")
    true = Decimal(value) * (100 if found["percent"] else 1)
    if (bound := found["bound"] or "=") != "=":
        holds = (true < claimed if bound[0] in "<≤" else true > claimed) or (true == claimed and bound not in "<>")
        return None if holds else format_value(float(true), None, mark) + (found["percent"] or "")
    # A value that lies on a half may be rounded either way.
    if abs(true - claimed) <= Decimal("0.500000001").scaleb(int(found["exponent"] or 0) - len(fraction)):
        return None
    text = format_value(float(true), f",.{min(len(fraction), 99)}{'e' if found['exponent'] else 'f'}")
    text = text.translate(str.maketrans({",": separator, ".": mark})) + (found["percent"] or "")
    return text.replace("-", "−") if "−" in printed else text


def _split(digits: str, decimal: str) -> tuple[str, str, str, str]:
    """The whole part, the fraction, the decimal mark and the thousands separator. 1,234 follows the project's mark."""
    for mark in (decimal, "," if decimal == "." else "."):
        whole, _, fraction = digits.partition(mark)
        grouped = re.fullmatch(r"[0-9]*|[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*", whole)
        if grouped and re.fullmatch(r"[0-9]*", fraction):
            return re.sub(r"\D", "", whole), fraction, mark, grouped[1] or ""
    raise Problem(f"the separators in '{digits}' make no number. Write it as on the slide, such as 1,234.5.")
