"""A source that looks a number up gets it as it is printed, with no way to fit it in. Some places would misread it."""

from collections.abc import Callable

from regmill.present.documents.operands import operand_finder
from regmill.present.documents.placeholders import Placeholder, Syntax
from regmill.present.documents.signs import is_raised
from regmill.present.number_text import NUMBER
from regmill.records.documents import Hazard

_AROUND = 9  # characters


def hazard_finder(text: str, syntax: Syntax) -> Callable[[Placeholder], Hazard]:
    is_operand = operand_finder(text, syntax) if syntax == "latex" else None

    def hazard_of(found: Placeholder) -> Hazard:
        if not found.looked_up or syntax not in ("latex", "typst"):
            return ""
        if is_operand and is_operand(found):
            return "operand"
        if found.context != "maths":
            return ""
        before, after = text[max(found.start - _AROUND, 0) : found.start], text[found.end : found.end + _AROUND]
        if syntax == "latex" and before.rstrip(" ").endswith(("^", "_")):
            return "index"
        return "base" if is_raised(before.removesuffix("#"), after, in_maths=True) else ""

    return hazard_of


def misreading(hazard: Hazard, key: str, value: str, decimal: str) -> str | None:
    if hazard == "base" and NUMBER.fullmatch(value) and value.startswith(("-", "−")):
        return f"{key} is negative, and has a power. Put it in round brackets."
    if hazard == "index" and len(value) > 1:
        return f"only the first sign of {key} would be raised or lowered. Put braces around \\regnum{{{key}}}."
    if hazard == "operand" and decimal == "." and "," in value:
        return f"the comma in {key} would be read as a decimal mark. Give it a format without one."
    return None
