"""The expression language. It is parsed into a tree here and never handed to Python."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from regmill import limits
from regmill.problems import Problem, suggest

# Each function's parameters. Those after "|" are optional, and those after ";" are given by name.
ACROSS_ROWS = {
    **dict.fromkeys(("lag", "lead", "diff"), "x | periods"),
    **dict.fromkeys(("mean", "sum", "sd", "var", "median"), "x ; by"),
    "quantile": "x share ; by",
    "count": "| x ; by",
    "cumsum": "x",
    "row_number": "",
    "bin": "x breaks | labels",
}
DRAWS = {
    "normal": "mean sd", "uniform": "low high", "exponential": "rate", "student_t": "df", "chisq": "df",
    "bernoulli": "p", "binomial": "size p", "poisson": "mean", "choice": "values | shares",
}  # fmt: skip
DISTRIBUTIONS = {
    f"{letter}{name}": f"{first} {parameters} ; lower.tail"
    for letter, first in ("qp", "pq")
    for name, parameters in (("norm", "| mean sd"), ("t", "df"), ("f", "df1 df2"), ("chisq", "df"))
}
FUNCTIONS = {
    **dict.fromkeys(("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "floor", "ceil", "I"), "x"),
    **dict.fromkeys(("missing", "lower", "upper", "year", "quarter", "month", "days", "center", "scale"), "x"),
    "parse_number": "x",
    "round": "x | digits",
    "min": "a | b ; by",
    "max": "a | b ; by",
    "where": "condition yes no",
    "C": "x | reference",
    "poly": "x degree",
    "bs": "x df | degree",
    "ns": "x df",
    **ACROSS_ROWS,
    **DRAWS,
    **DISTRIBUTIONS,
}
_LISTS = {"by", "breaks", "labels", "values", "shares"}  # the parameters that take one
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
    """`kind` is number, text, name, list, call, keyword or operator; `value` is the literal, name, function or sign.

    A call that reads other rows, such as lag(x), is a name: it stands for a column that is computed on the whole
    dataset, so that no later choice of rows can change it.
    """

    kind: str
    value: Any
    args: tuple["Node", ...] = ()
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def names(self) -> list[str]:
        if not self.args:
            return [self.value] if self.kind == "name" else []
        return list(dict.fromkeys(node.value for node in self.walk() if node.kind == "name"))

    @property
    def written(self) -> str:
        """For readers: a column's name has no backticks, and needs no C() around it."""
        if self.calls("C"):
            return self.args[0].written
        return str(self.value if self.kind == "name" else self)

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.value in functions

    @property
    def unfolded(self) -> "Node | None":
        return unfold(self.value) if self.kind == "name" else None

    @property
    def positional(self) -> tuple["Node", ...]:
        return tuple(arg for arg in self.args if arg.kind != "keyword")

    def keyword(self, name: str) -> "Node | None":
        return next((arg.args[0] for arg in self.args if (arg.kind, arg.value) == ("keyword", name)), None)

    def __str__(self) -> str:
        """The one spelling of this tree, whatever spacing and brackets it was typed with."""
        match self.kind:
            case "number":
                return repr(self.value).removesuffix(".0")
            case "text":
                return f'"{self.value}"' if "'" in self.value else f"'{self.value}'"
            case "name":
                plain = re.fullmatch(r"[^\W\d][\w.]*", self.value) and self.value not in {*_WORDS, *_CONSTANTS}
                return self.value if plain or self.unfolded else f"`{self.value}`"
            case "keyword":
                return f"{self.value}={self.args[0]}"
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


@lru_cache(maxsize=4096)
def unfold(name: str) -> Node | None:
    """The call that a name such as lag(x) stands for."""
    if name.partition("(")[0] not in (*ACROSS_ROWS, "min", "max") or not name.endswith(")"):
        return None
    parser = Parser(name)
    try:
        return parser.last_folded if parser.expression() == Node("name", name) else None
    except Problem:
        return None


def stored_names(name: str) -> list[str]:
    """The columns that a name reads in the end: y for y, and for diff(log(y))."""
    call = unfold(name)
    return list(dict.fromkeys(one for inner in call.names() for one in stored_names(inner))) if call else [name]


def calls_within(tree: Node) -> Iterator[Node]:
    """Every call, those that names stand for included."""
    for node in tree.walk():
        if call := node.unfolded:
            yield from calls_within(call)
        elif node.kind == "call":
            yield node


class Parser:
    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.tokens = [_token(found) for found in _TOKEN.finditer(unicodedata.normalize("NFC", text))]
        self.tokens.append(("end", ""))
        self.position = 0
        self.nesting = 0
        self.last_folded: Node | None = None

    def expression(self, weakest: int = 1) -> Node:
        self.enter()
        left = self.operand()
        compared: Node | None = None
        while (binding := _BINDING.get(sign := self.next_sign(), 0)) >= weakest:
            self.position += 1
            right = self.members() if sign.endswith("in") else self.expression(binding + (sign != "**"))
            if sign in COMPARISONS and compared is not None:  # 0 < x < 1
                if any(call.calls(*DRAWS) for call in calls_within(compared)):
                    raise Problem(f"{compared} would be drawn once for each comparison. Derive it as a column first.")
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
        in_order, _, named = FUNCTIONS[function].partition(";")
        required, _, optional = (part.split() for part in in_order.partition("|"))
        parameters, given = required + optional, dict[str, Node]()
        usage = ", ".join([*parameters, *(f"{name}=…" for name in named.split())])
        misuse = Problem(f"{function}() is written {function}({usage}).")
        while not self.accept(")"):
            if given and not self.accept(","):
                raise self.surprise("')'")
            parameter = parameters[len(given)] if len(given) < len(parameters) else ""
            if self.tokens[self.position + 1 : self.position + 2] == [("sign", "=")]:
                parameter = self.tokens[self.position][1]
                self.position += 2
            if not parameter or parameter in given:
                raise misuse
            given[parameter] = self.members() if parameter in _LISTS and self.next_sign() == "[" else self.expression()
        keywords = [_branch("keyword", name, given.pop(name)) for name in named.split() if name in given]
        if set(given) != set(parameters[: max(len(given), len(required))]) or ("b" in given and keywords):
            raise misuse
        call = _branch("call", function, *(given[name] for name in parameters if name in given), *keywords)
        if (periods := given.get("periods")) and not (periods.kind == "number" and periods.value.is_integer()):
            raise Problem(f"in {call}, {periods} must be a whole number of periods, 0 or more. lead() looks ahead.")
        if (share := given.get("share")) and not (share.kind == "number" and share.value <= 1):
            raise Problem(f"in {call}, {share} must be a number from 0 to 1.")
        if function in ACROSS_ROWS or (function in ("min", "max") and "b" not in given):
            self.last_folded = call
            return Node("name", str(call))
        return call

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
