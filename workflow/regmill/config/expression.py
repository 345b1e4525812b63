"""The expression language. It is parsed into a tree here and never handed to Python."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from regmill import limits
from regmill.problems import Problem, suggest

# Each function's parameters; those after "|" are optional.
FUNCTIONS = {
    **dict.fromkeys(("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "floor", "ceil", "I"), "x"),
    **dict.fromkeys(("missing", "lower", "upper", "year", "month", "days", "center", "scale"), "x"),
    "round": "x | digits",
    "min": "a b",
    "max": "a b",
    "where": "condition yes no",
    "C": "x | reference",
    "poly": "x degree",
    "bs": "x df | degree",
    "ns": "x df",
}
FORMULA_ONLY = {"C", "poly", "bs", "ns"}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_BINDING = {"or": 1, "and": 2, **dict.fromkeys((*COMPARISONS, "in", "not in"), 4), "+": 5, "-": 5}
_BINDING |= {"*": 6, "/": 6, "%": 6, "**": 8}
_NOT, _NEGATE = 3, 7
_CONSTANTS = {"true": 1.0, "True": 1.0, "TRUE": 1.0, "false": 0.0, "False": 0.0, "FALSE": 0.0}
_WORDS = {"and", "or", "not", "in"}
_HINTS = {"=": "Write == to compare.", "&": "Write 'and'.", "|": "Write 'or'.", "!": "Write 'not'."}
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<sign>not\s+in\b|\*\*|[=!<>]=)
      | (?P<name>(?:[^\W\d]|`[^`]+`)(?:[\w.]|`[^`]+`)*)
      | (?P<text>'[^']*'|"[^"]*")
      | (?P<other>\S)""",
    re.VERBOSE,
)


class Node(NamedTuple):
    """`kind` is number, text, name, list, call or operator; `value` is the literal, name, function or sign."""

    kind: str
    value: Any
    args: tuple["Node", ...] = ()
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def names(self) -> list[str]:
        return list(dict.fromkeys(node.value for node in self.walk() if node.kind == "name"))

    @property
    def written(self) -> str:
        """For readers: a column's name has no backticks, and needs no C() around it."""
        if self.calls("C"):
            return self.args[0].written
        return str(self.value if self.kind == "name" else self)

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.value in functions

    def __str__(self) -> str:
        """The one spelling of this tree, whatever spacing and brackets it was typed with."""
        match self.kind:
            case "number":
                return repr(self.value).removesuffix(".0")
            case "text":
                return f'"{self.value}"' if "'" in self.value else f"'{self.value}'"
            case "name":
                plain = re.fullmatch(r"[^\W\d][\w.]*", self.value) and self.value not in {*_WORDS, *_CONSTANTS}
                return self.value if plain else f"`{self.value}`"
            case "list":
                return f"[{', '.join(map(str, self.args))}]"
            case "call":
                return f"{self.value}({', '.join(map(str, self.args))})"
        parts = [f"({arg})" if arg.kind == "operator" else str(arg) for arg in self.args]
        if len(parts) == 1:
            return f"not {parts[0]}" if self.value == "not" else f"-{parts[0]}"
        if self.args[0].kind == "operator" and _binding(self.args[0]) >= _binding(self) and self.value in "+-*/":
            parts[0] = str(self.args[0])
        return ("**" if self.value == "**" else f" {self.value} ").join(parts)


def _binding(node: Node) -> int:
    return _BINDING[node.value] if len(node.args) == 2 else 0


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Node:
    parser = Parser(text)
    tree = parser.expression()
    parser.finish()
    for node in tree.walk():
        if node.calls(*FORMULA_ONLY):
            raise Problem(f"{node.value}() works only as a term of a formula. Move it there.")
    return tree


class Parser:
    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.tokens = [_token(found) for found in _TOKEN.finditer(unicodedata.normalize("NFC", text))]
        self.tokens.append(("end", ""))
        self.position = 0
        self.nesting = 0

    def expression(self, weakest: int = 1) -> Node:
        self.enter()
        left = self.operand()
        compared: Node | None = None
        while (binding := _BINDING.get(sign := self.next_sign(), 0)) >= weakest:
            self.position += 1
            right = self.members() if sign.endswith("in") else self.expression(binding + (sign != "**"))
            if sign in COMPARISONS and compared is not None:  # 0 < x < 1
                left = _branch("operator", "and", left, _branch("operator", sign, compared, right))
            else:
                left = _branch("operator", sign, left, right)
            compared = right if sign in COMPARISONS else None
        self.nesting -= 1
        return left

    def operand(self) -> Node:
        if self.accept("not"):
            return _branch("operator", "not", self.expression(_NOT))
        if self.accept("-"):
            return _branch("operator", "-", self.expression(_NEGATE))
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        kind, text = self.tokens[self.position]
        if kind not in ("number", "text", "name"):
            raise self.surprise("a column, a number or a text in quotes")
        self.position += 1
        if kind == "number":
            if float(text) == float("inf"):
                raise Problem(f"{text} is too large for a number. Rescale it.")
            return Node("number", float(text))
        if kind == "text":
            return Node("text", text[1:-1])
        if self.accept("("):
            return self.call(text.removeprefix("np."))
        return Node("number", _CONSTANTS[text]) if text in _CONSTANTS else Node("name", text.replace("`", ""))

    def call(self, function: str) -> Node:
        if function not in FUNCTIONS:
            hint = "Write C(COLUMN)." if "factor" in function else suggest(function, FUNCTIONS)
            raise Problem(f"there is no function '{function}'. {hint}")
        required, _, optional = (part.split() for part in FUNCTIONS[function].partition("|"))
        parameters, given = required + optional, dict[str, Node]()
        misuse = Problem(f"{function}() is written {function}({', '.join(parameters)}).")
        while not self.accept(")"):
            if given and not self.accept(","):
                raise self.surprise("')'")
            if len(given) == len(parameters):
                raise misuse
            parameter = parameters[len(given)]
            if self.tokens[self.position + 1 : self.position + 2] == [("sign", "=")]:
                parameter = self.tokens[self.position][1]
                self.position += 2
            given[parameter] = self.expression()
        if set(given) != set(parameters[: max(len(given), len(required))]):
            raise misuse
        return _branch("call", function, *(given[name] for name in parameters if name in given))

    def members(self) -> Node:
        closer = "]" if self.accept("[") else ")" if self.accept("(") else None
        if closer is None and self.tokens[self.position][0] == "name":  # a key that holds a list
            return self.operand()
        if closer is None:
            raise self.surprise("a list such as ['DE', 'FR']")
        items = []
        while not self.accept(closer):
            items.append(self.expression())
            if self.next_sign() != closer:
                self.expect(",")
        return _branch("list", None, *items)

    def enter(self) -> None:
        self.nesting += 1
        if self.nesting > limits.NESTING:
            raise _too_deep()

    def next_sign(self) -> str:
        kind, text = self.tokens[self.position]
        return text if kind == "sign" else ""

    def accept(self, sign: str) -> bool:
        found = self.next_sign() == sign
        self.position += found
        return found

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            raise self.surprise(f"'{sign}'")

    def finish(self) -> None:
        if self.tokens[self.position][0] != "end":
            raise self.surprise("an operator or the end")

    def surprise(self, wanted: str) -> Problem:
        kind, text = self.tokens[self.position]
        found = "the end" if kind == "end" else f"'{text}'"
        hint = _HINTS.get(text, "" if kind == "end" else "A name with spaces or signs goes in `backticks`.")
        return Problem(f'found {found} where {wanted} belongs, in "{self.text[:200]}". {hint}'.strip())


def _token(found: re.Match[str]) -> tuple[str, str]:
    kind, text = str(found.lastgroup), found.group()
    if kind in ("sign", "other") or text in _WORDS:
        return "sign", "**" if text == "^" else " ".join(text.split())
    return kind, text


def _branch(kind: str, value: Any, *args: Node) -> Node:
    depth = 1 + max((arg.depth for arg in args), default=0)
    if depth > limits.NESTING:
        raise _too_deep()
    return Node(kind, value, args, depth)


def _too_deep() -> Problem:
    return Problem(f"the expression nests more than {limits.NESTING} deep. Split it into steps under derive.")
