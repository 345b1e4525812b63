"""A number that replaces a placeholder has to say, with the signs around it, what the author's formula said."""

import re
from typing import NamedTuple

from regmill.present.number_text import NUMBER

_SIGN = re.compile(r"(?P<gap>[^\S\n]*)(?P<sign>[-+−])(?P<rest>[^\S\n]*)\Z")
_NO_OPERAND = re.compile(r"(?:[\s=(\[{+\-−>|&<,;:$*]|\A)\Z")
_RELATION = re.compile(r"(?<![<>!:=])(?P<sign>[=<])(?:[^\S\n]|~|&nbsp;|\\,)*(?P<rest>\$? ?)\Z")
_POWER_IN_MATHS = re.compile(r" *[\^²³]")
_POWER_IN_PROSE = re.compile(r"[²³]|\^\w+\^|<sup>|\\textsuperscript|\$\^|#super")
_ARGUMENT = re.compile(
    r"""( \\[A-Za-z]+(\*|<[^<>]*>)? | [}\]] | (?<!\\)[_^]\ *
        | \\([dt]?frac(\ *\{.*\})? | sqrt | text[a-z]* | math[a-z]+ | emph | alert)\ + )\Z""",
    re.VERBOSE,
)


class Fitting(NamedTuple):
    value: str
    taken: int = 0  # so much of the text before it goes
    instead: str = ""
    bracketed: bool = False


def is_argument(before: str) -> bool:
    """Of a TeX command or a power, which without braces takes only the first digit."""
    return bool(_ARGUMENT.search(before))


def is_raised(before: str, after: str, in_maths: bool) -> bool:
    is_index = before.rstrip(" ").endswith(("_", "^"))
    return not is_index and bool((_POWER_IN_MATHS if in_maths else _POWER_IN_PROSE).match(after))


def fit_in(before: str, value: str, after: str, in_maths: bool) -> Fitting:
    if not (number := NUMBER.fullmatch(value)):
        return Fitting(value)
    is_negative = number["sign"] in ("-", "−")
    if is_raised(before, after, in_maths) and (is_negative or number["exponent"]):
        return Fitting(value, bracketed=True)
    if number["exponent"] and in_maths and before.rstrip(" ").endswith(("/", r"\div")):
        return Fitting(value, bracketed=True)
    if number["bound"] and (relation := _RELATION.search(before)):  # p = < 0.001
        return Fitting(value, len(relation[0]), relation["rest"])
    return _folded(before, value, is_negative, in_maths) if number["sign"] and not number["bound"] else Fitting(value)


def _folded(before: str, value: str, is_negative: bool, in_maths: bool) -> Fitting:
    """`47.8 + -0.49` as `47.8 − 0.49`. In prose a hyphen may be a dash, so only a plus is folded."""
    if not (found := _SIGN.search(before)):
        return Fitting(value)
    earlier, is_plus, taken = before[: found.start()], found["sign"] == "+", len(before) - found.start("sign")
    if not in_maths and not is_plus:  # Markdown would join the two hyphens into a dash
        return Fitting("−" + value[1:] if is_negative and not found["rest"] else value)
    is_alone = bool(_NO_OPERAND.search(earlier))
    ends_something = not in_maths and found["rest"] and (is_alone or not found["gap"])  # a bullet, or age 65+
    if ends_something or earlier.endswith(("^", "_", "/", "\\")):
        return Fitting(value)
    if not is_negative:
        return Fitting(value[1:])
    if earlier.endswith(("=", "(", "{")) or (is_alone and is_plus):
        return Fitting(value if is_plus else value[1:], taken)
    return Fitting(value[1:], taken, ("+" if not is_plus else "-" if in_maths else "−") + found["rest"])
