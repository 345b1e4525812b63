"""Formulas: the outcome, and the terms that + - * : / and ** expand to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from regmill import limits
from regmill.config.expression import FORMULA_ONLY, Node, Parser
from regmill.config.names import slug
from regmill.problems import Problem

Term = tuple[Node, ...]  # its factors
_OPERATOR_WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "%": "mod", "**": "", "==": "is"}
_OPERATOR_WORDS |= {"!=": "is_not", "<": "lt", "<=": "le", ">": "gt", ">=": "ge", "not in": "not_in"}
_BASIS_LIMIT = 100


@dataclass(frozen=True)
class Formula:
    outcome: Node
    terms: tuple[Term, ...]
    intercept: bool = True
    slashes: tuple[tuple[Node, Node], ...] = ()  # a/b nests categories, but between numbers it is a slip

    @cached_property
    def factors(self) -> list[Node]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @cached_property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.names()))

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.outcome.names(), *self.predictors]))

    @cached_property
    def text(self) -> str:
        terms = [term_name(term) for term in self.terms]
        return f"{self.outcome} ~ {' + '.join(terms if self.intercept else ['0', *terms]) or '1'}"

    def with_terms(self, positions: Iterable[int]) -> "Formula":
        return replace(self, terms=tuple(self.terms[position] for position in sorted(positions)))


def term_name(term: Term) -> str:
    return ":".join(map(str, term))


def term_key(term: Term) -> str:
    return "_by_".join(map(factor_key, term))


def factor_key(factor: Node) -> str:
    """A column keeps its name, but for dots, which separate the parts of a key."""
    return factor.value.replace(".", "_") if factor.kind == "name" else _words(factor)


def _words(node: Node) -> str:
    if node.calls("I", "C"):
        return _words(node.args[0])
    if node.calls(*FORMULA_ONLY):
        return f"{node.value}_{_words(node.args[0])}"
    if node.kind in ("name", "text", "number"):
        return slug(str(node) if node.kind == "number" else node.value)
    parts = [_words(arg) for arg in node.args]
    word = _OPERATOR_WORDS.get(node.value, node.value)
    parts.insert(1 if node.kind == "operator" and len(parts) == 2 else 0, word)
    return "_".join(filter(None, parts))


@lru_cache(maxsize=limits.MODELS)
def parse_formula(text: str) -> Formula:
    if "~" not in text:
        raise Problem(f'"{text}" has no ~. A formula is written outcome ~ predictor + predictor.')
    parser = _FormulaParser(text)
    outcome = parser.expression()
    parser.expect("~")
    terms = parser.sum()
    parser.finish()
    formula = Formula(outcome, tuple(sorted(terms, key=len)), parser.intercept, tuple(parser.slashes))
    _check(formula)
    return formula


def _check(formula: Formula) -> None:
    if not formula.terms and not formula.intercept:
        raise Problem("the formula has neither a predictor nor an intercept. Add one.")
    for factor in (formula.outcome, *formula.factors):
        if not factor.names():
            raise Problem(f"{factor} uses no column. A column with such a name is written in `backticks`.")
        for node in factor.walk():
            if node.calls(*FORMULA_ONLY) and (node is not factor or factor is formula.outcome):
                raise Problem(f"{node} must stand as a predictor of its own, outside any other function.")
        if factor.calls("poly", "bs", "ns"):
            for size in factor.args[1:]:
                if size.kind != "number" or size.value not in range(1, _BASIS_LIMIT + 1):
                    raise Problem(f"in {factor}, {size} must be a whole number from 1 to {_BASIS_LIMIT}.")
        if factor.calls("C") and any(arg.kind not in ("text", "number") for arg in factor.args[1:]):
            raise Problem(f"in {factor}, put the reference level in quotes.")
    # A change such as I(after - before) may be regressed on `before`; only the whole outcome is barred.
    outcome = {name.casefold() for name in formula.outcome.names()}
    if outcome <= {name.casefold() for name in formula.predictors}:
        raise Problem(f"the outcome {formula.outcome} is also among the predictors. Take it out of the right side.")


class _FormulaParser(Parser):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.intercept = True
        self.slashes: list[tuple[Node, Node]] = []

    def sum(self) -> list[Term]:
        self.enter()
        terms: dict[frozenset[Node], Term] = {}
        adding = not self.accept("-")
        while True:
            if self.tokens[self.position] in (("number", "0"), ("number", "1")):
                self.intercept = adding == (self.tokens[self.position][1] == "1")
                self.position += 1
            else:
                for term in self.product():
                    if adding:
                        terms.setdefault(frozenset(term), term)
                    elif terms.pop(frozenset(term), None) is None:
                        raise Problem(
                            f"'- {term_name(term)}' removes a term that the formula does not have. "
                            f"To subtract, write I(a - {term_name(term)})."
                        )
                _require_few(len(terms))
            if self.next_sign() not in ("+", "-"):
                self.nesting -= 1
                return list(terms.values())
            adding = self.next_sign() == "+"
            self.position += 1

    def product(self) -> list[Term]:
        left = self.interaction()
        while (sign := self.next_sign()) in ("*", "/"):
            self.position += 1
            right = self.interaction()
            if sign == "*":
                left = _distinct([*left, *right, *self.cross(left, right)])
            else:
                outer = tuple(dict.fromkeys(factor for term in left for factor in term))
                self.slashes += [(outer[-1], term[0]) for term in right if outer]
                left = _distinct([*left, *self.cross([outer], right)])
        return left

    def interaction(self) -> list[Term]:
        left = self.power()
        while self.accept(":"):
            left = self.cross(left, self.power())
        return left

    def power(self) -> list[Term]:
        base = self.group()
        if not self.accept("**"):
            return base
        order = self.operand()
        if len(base) == 1:
            power = f"{term_name(base[0])}**{order}"
            raise Problem(f"{power} crosses a term with itself, so the power would vanish. Write I({power}).")
        if order.kind != "number" or order.value not in range(1, limits.FORMULA_TERMS):
            raise Problem(f"terms are crossed to a whole order, as in (a + b)**2, not {order}.")
        terms = base
        for _ in range(min(int(order.value), len(base)) - 1):
            terms = self.cross(terms, base)
        return terms

    def group(self) -> list[Term]:
        if self.accept("("):
            terms = self.sum()
            self.expect(")")
            return terms
        if self.next_sign() == ".":
            raise Problem("'.' would change with the columns of the file. List the predictors.")
        if self.next_sign():
            raise self.surprise("a predictor")
        return [(self.operand(),)]

    def cross(self, left: list[Term], right: list[Term]) -> list[Term]:
        if len(left) == 1 and left == right:
            name = term_name(left[0])
            raise Problem(f"{name} crossed with itself is just {name}. For its square, write I({name}**2).")
        _require_few(len(left) * len(right) // 10)
        return _distinct(tuple(dict.fromkeys((*a, *b))) for a in left for b in right)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    kept: dict[frozenset[Node], Term] = {}
    for term in terms:
        kept.setdefault(frozenset(term), term)
    _require_few(len(kept))
    return list(kept.values())


def _require_few(count: int) -> None:
    if count > limits.FORMULA_TERMS:
        raise Problem(f"the formula expands to more than {limits.FORMULA_TERMS:,} terms. Cross fewer of them.")
