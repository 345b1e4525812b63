"""What takes a placeholder's place."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from regmill.present.equation import Equation
from regmill.present.number_text import NUMBER
from regmill.present.tables.neutral import Table

# The sign of a sum: after an operand, so that a list's bullet is none.
_OPERATOR = re.compile(r"(?<=[^\s=(\[{+\-−>|&<,;:$*])[^\S\n]*(?P<sign>[-+−])[^\S\n]*\Z")


@dataclass(frozen=True)
class Picture:
    file: str  # under the results
    alt: str
    stored: str  # where its bytes can be read now


Fill = str | Equation | Table | Picture  # a str is a number, or a text, as it is printed
Fills = Mapping[str, Fill]  # by what stands between the braces


def fold_sign(before: str, value: str, in_maths: bool) -> tuple[int, str, str]:
    """Makes `47.8 + -0.49` into `47.8 − 0.49`. In prose a hyphen may be a dash, so only a plus is folded.

    Returns how much of the text before to take away, what to put there, and the value.
    """
    found = _OPERATOR.search(before) if value.startswith(("-", "−")) and NUMBER.fullmatch(value) else None
    if not found or not (in_maths or found["sign"] == "+"):
        return 0, "", value
    sign = "+" if found["sign"] != "+" else "-" if in_maths else "−"
    return len(before) - found.start("sign"), sign + before[found.end("sign") :], value[1:]
