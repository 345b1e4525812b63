"""Where a program computes with a number. There a comma, decimal or between thousands, would split it."""

import re
from bisect import bisect_right
from collections.abc import Callable

from regmill.present.documents.placeholders import Placeholder, Syntax
from regmill.present.number_text import NARROW_SPACE

_LOOK_BACK = 400
_EARLIER = re.compile(r"\{\{ [^{}\n]* \}\}")
_ATTRIBUTE = re.compile(
    r"""<[a-zA-Z][^<>]*\s(?!alt|title|aria-|placeholder|content|label)[\w-]+\s*=\s*(?:"[^"<>]*|'[^'<>]*|)\Z"""
)
_COMPUTED_IN_TEX = re.compile(
    r"""\\(?: (?:(?:num|qty|SI)(?:list|product)? | ang | tablenum | pgfmath\w+ | fpeval) (?:\[[^\]]*\])?
        | (?:(?:num|qty|SI)range | pgfmathset\w+) (?:\[[^\]]*\])? (?:\{[^{}]*\}|\\\w+|\ 0\ )? ) \ * (?:\{[^{}]*)? \Z""",
    re.VERBOSE,
)
_PICTURE_EDGE = re.compile(r"\\(begin|end)\{tikzpicture\}")
_COORDINATE = re.compile(r"\([^(){}]*\Z")
_TYPST_TOKEN = re.compile(
    r"""\{\{\ [^{}\n]*\ \}\} | \\. | (?<!:)//.* | /\*(?s:.)*?\*/ | (?P<ticks>`+)(?s:.)*?(?P=ticks)
    | (?P<line>\#(?:let|set|if|for|while)\b) | (?P<call>\#[\w.-]*[({]) | \)(?:\.[\w-]+)*\(
    | [\[\](){}"$\n]""",
    re.VERBOSE,
)


def bare(number: str, decimal: str) -> str:
    digits = number.replace(",", "." if decimal == "," else "")
    return digits.replace(NARROW_SPACE, "").replace("−", "-").replace(" ", "")


def _is_quoted(text: str, position: int) -> bool:
    line = text[max(text.rfind("\n", 0, position) + 1, position - _LOOK_BACK) : position]
    return bool(re.search("[\"']", re.sub(r""""[^"]*"|'[^']*'""", "", line)))


def operand_finder(text: str, syntax: Syntax) -> Callable[[Placeholder], bool]:
    if syntax == "typst":
        changes = _typst_code(text)
        return lambda found: bisect_right(changes, found.start) % 2 == 1
    edges = list(_PICTURE_EDGE.finditer(text))

    def in_picture(position: int) -> bool:
        passed = bisect_right(edges, position, key=lambda edge: edge.end())
        return passed > 0 and edges[passed - 1][1] == "begin"

    def is_operand(found: Placeholder) -> bool:
        at = found.start
        if found.context == "code":  # Quarto runs ```{r} and `{r} x`
            runs = syntax == "quarto" and re.match(r"`(?:\{[a-z]+[ ,}]|r )", text[text.rfind("`", 0, at) : at])
            return bool(runs) and not _is_quoted(text, at)
        if found.context == "script":
            return not _is_quoted(text, at)
        before, in_prose = _EARLIER.sub(" 0 ", text[max(at - _LOOK_BACK, 0) : at]), found.context == "prose"
        if in_prose and syntax != "latex" and _ATTRIBUTE.search(before):
            return True
        return (in_prose and in_picture(at) and _is_coordinate(before)) or bool(_COMPUTED_IN_TEX.search(before))

    return is_operand


def _is_coordinate(before: str) -> bool:
    """In round brackets, and not in the text of a node."""
    statement = re.split(r";|\\begin\{\w+\}", before)[-1]
    outside_text = statement.count("{") == statement.count("}") or re.search(r"coordinates\s*\{[^{}]*\Z", statement)
    return bool(outside_text and _COORDINATE.search(statement))


def _typst_code(text: str) -> list[int]:
    """Where code starts, where it ends, where it next starts, and so on. Its strings and [content] are no code."""
    modes, changes = ["markup"], list[int]()
    for token in _TYPST_TOKEN.finditer(text):
        mode, sign = modes[-1], token[0]
        in_code = mode in ("code", "line")
        if mode == "string":
            modes = modes[:-1] if sign == '"' else modes
        elif token["call"] or (in_code and sign in ("(", "{")):
            modes.append("code")
        elif token["line"]:
            modes.append("line")
        elif sign == "$":
            modes = modes[:-1] if mode == "maths" else [*modes, "maths"]
        elif sign == '"' and mode != "markup":
            modes.append("string")
        elif sign == "[" and mode != "maths":
            modes.append("markup")
        elif len(modes) > 1 and (mode, sign) in (("code", ")"), ("code", "}"), ("markup", "]"), ("line", "\n")):
            modes.pop()
        if (modes[-1] in ("code", "line")) != (len(changes) % 2 == 1):
            changes.append(token.end())
    return changes
