"""The one place where a number becomes text."""

import re
from typing import Any

from regmill.config.number_format import FORMAT, check_format
from regmill.problems import Problem

NARROW_SPACE = "\u202f"
_DECIMAL_COMMA = str.maketrans({".": ",", ",": NARROW_SPACE})
# A number as format_value writes it.
NUMBER = re.compile(
    r"(?P<bound>< )?(?P<sign>[-+−]?)(?P<digits>\d[\d.,\u202f]*)(?:e(?P<exponent>[-+]\d+))?(?P<percent>%?)"
)
_NEGATIVE_ZERO = re.compile(r"-(?=[0.]*%?$)")


def format_value(value: Any, format: str | None = None, decimal: str = ".") -> str:
    if value is None:
        raise Problem("this number is undefined (null in numbers.json). `regmill show` on its model says why.")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str | list):
        if format:
            raise Problem(f"'{value}' is text, and takes no format. Remove '{format}'.")
        return value if isinstance(value, str) else ", ".join(value)
    text = _formatted(value, format) if format else str(value) if isinstance(value, int) else significant(value)
    if format and format.startswith("−"):
        text = re.sub("^-", "−", text)
    return text if decimal == "." else text.translate(_DECIMAL_COMMA)


def true_minus(text: str) -> str:
    """In every number of a text, exponents aside."""
    return re.sub(r"(?<!e)-", "−", text)


def significant(value: float, digits: int = 3, flags: str = "") -> str:
    """So many significant digits, or all of the integer digits."""
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:{flags}.{max(digits - 1 - exponent, 0)}f}" if -5 < exponent < 21 else scientific


def _formatted(value: float, format: str) -> str:
    parts = FORMAT.fullmatch(check_format(format))
    assert parts is not None
    flags, kind = (parts["sign"] or "") + (parts["thousands"] or ""), parts["kind"]
    digits = None if parts["digits"] is None else int(parts["digits"])
    if kind == "p":
        least = 10.0 ** -(digits := digits or 3)
        return f"< {least:.{digits}f}" if 0 <= value < least else f"{value:.{digits}f}"
    if kind == "g" or not (kind or parts["whole"] or isinstance(value, int)):
        return significant(value, digits or 3, flags)
    if digits is None:
        digits = {"f": 2, "e": 2, "%": 1}.get(kind, 0)
    return _NEGATIVE_ZERO.sub("", f"{value:{flags}.{digits}{kind or 'f'}}")


def signed(value: float, format: str | None, decimal: str) -> str:
    """With a true minus, for figures."""
    return format_value(value, f"−{format or ''}", decimal)
