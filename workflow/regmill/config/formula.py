"""Formulas: the outcome, the terms that + - * : / and ** expand to, and the parts after a bar."""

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
class Random:
    """(1 + x | group): effects that vary together between the levels of a group."""

    terms: tuple[Term, ...]
    intercept: bool
    group: Term

    def __str__(self) -> str:
        return f"({' + '.join([str(int(self.intercept)), *map(term_name, self.terms)])} | {term_name(self.group)})"


@dataclass(frozen=True)
class Formula:
    outcome: Node
    terms: tuple[Term, ...]  # those with coefficients, the endogenous ones included
    intercept: bool = True  # false where absorbed effects take its place
    slashes: tuple[tuple[Node, Node], ...] = ()  # a/b nests categories, but between numbers it is a slip
    offsets: tuple[Node, ...] = ()
    absorbed: tuple[Term, ...] = ()
    endogenous: tuple[Term, ...] = ()
    instruments: tuple[Term, ...] = ()
    random: tuple[Random, ...] = ()

    @property
    def has_constant(self) -> bool:
        return self.intercept or bool(self.absorbed)

    @cached_property
    def factors(self) -> list[Node]:
        return factors_in(self.terms)

    @cached_property
    def predictors(self) -> list[str]:
        return names_in(self.factors)

    @cached_property
    def groups(self) -> tuple[Term, ...]:
        """Whose levels have absorbed or random effects."""
        return tuple(dict.fromkeys([*self.absorbed, *(one.group for one in self.random)]))

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that a prediction reads."""
        slopes = [term for one in self.random for term in one.terms]
        return names_in([*self.factors, *self.offsets, *factors_in([*self.groups, *slopes])])

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.outcome.names(), *self.inputs, *names_in(factors_in(self.instruments))]))

    @cached_property
    def exogenous(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if term not in self.endogenous)

    @cached_property
    def text(self) -> str:
        terms = [*map(term_name, self.exogenous), *(f"offset({x})" for x in self.offsets), *map(str, self.random)]
        parts = [f"{self.outcome} ~ {' + '.join(terms if self.has_constant else ['0', *terms]) or '1'}"]
        parts += [_sum(self.absorbed)] if self.absorbed else []
        parts += [f"{_sum(self.endogenous)} ~ {_sum(self.instruments)}"] if self.instruments else []
        return " | ".join(parts)

    def with_terms(self, positions: Iterable[int]) -> "Formula":
        return replace(self, terms=tuple(self.terms[position] for position in sorted(positions)))


def factors_in(terms: Iterable[Term]) -> list[Node]:
    return list(dict.fromkeys(factor for term in terms for factor in term))


def names_in(factors: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(name for factor in factors for name in factor.names()))


def _sum(terms: Iterable[Term]) -> str:
    return " + ".join(map(term_name, terms))


def term_name(term: Term) -> str:
    return ":".join(map(str, term))


def term_key(term: Term) -> str:
    return "_by_".join(map(factor_key, term))


def factor_key(factor: Node) -> str:
    """A column keeps its name, but for dots, which separate the parts of a key."""
    return factor.value.replace(".", "_") if factor.kind == "name" and not factor.unfolded else _words(factor)


def _words(node: Node) -> str:
    node = node.unfolded or node
    if node.calls("bin"):
        return f"bin_{_words(node.args[0])}"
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
    formula = parser.right_side(outcome)
    parser.finish()
    _check(formula)
    _check_parts(formula)
    return formula


def _check_parts(formula: Formula) -> None:
    if len(formula.instruments) != len(formula.endogenous) and not (formula.instruments and formula.endogenous):
        raise Problem("instruments are written y ~ x | endogenous ~ instrument. Name both.")
    parts = {"predictors": formula.exogenous, "absorbed effects": formula.absorbed}
    parts |= {"endogenous terms": formula.endogenous, "instruments": formula.instruments}
    seen: dict[frozenset[str], str] = {}
    for part, terms in parts.items():
        for term in terms:
            if (other := seen.setdefault(frozenset(factor.written for factor in term), part)) != part:
                raise Problem(f"{term_name(term)} is among both the {other} and the {part}. Keep it in one place.")
    for factor in factors_in(formula.groups):
        if factor.calls("poly", "bs", "ns"):
            raise Problem(f"{factor} has no levels to give effects to. Put it among the predictors.")
    effects = [(term, one.group) for one in formula.random for term in (*one.terms, *[()][: one.intercept])]
    if len(set(effects)) < len(effects):
        raise Problem("a random effect is listed twice. For a slope apart from the intercept, write (0 + x | group).")


def _check(formula: Formula) -> None:
    if not formula.terms and formula.absorbed:
        raise Problem("with its effects absorbed, the formula has no coefficient left. Add a predictor.")
    if not formula.terms and not formula.intercept:
        raise Problem("the formula has neither a predictor nor an intercept. Add one.")
    slopes = [term for one in formula.random for term in one.terms]
    others = factors_in([*formula.instruments, *formula.groups, *slopes])
    for factor in (formula.outcome, *formula.factors, *formula.offsets, *others):
        if not factor.names():
            raise Problem(f"{factor} uses no column. A column with such a name is written in `backticks`.")
        for node in factor.walk():
            if node.calls(*FORMULA_ONLY) and (node is not factor or factor in (formula.outcome, *formula.offsets)):
                raise Problem(f"{node} must stand as a predictor of its own, outside any other function.")
        if factor.calls("poly", "bs", "ns"):
            for size in factor.args[1:]:
                if size.kind != "number" or size.value not in range(1, _BASIS_LIMIT + 1):
                    raise Problem(f"in {factor}, {size} must be a whole number from 1 to {_BASIS_LIMIT}.")
        if factor.calls("C") and any(arg.kind not in ("text", "number") for arg in factor.args[1:]):
            raise Problem(f"in {factor}, put the reference level in quotes.")
    # A change such as I(after - before) may be regressed on `before`; only the whole outcome is barred.
    outcome = {name.casefold() for name in formula.outcome.names()}
    if outcome <= {name.casefold() for name in names_in([*formula.factors, *others])}:
        raise Problem(f"the outcome {formula.outcome} is also among the predictors. Take it out of the right side.")


class _FormulaParser(Parser):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.intercept = True
        self.slashes: list[tuple[Node, Node]] = []
        self.offsets: list[Node] = []
        self.random: list[Random] = []
        self.in_groups = False

    def right_side(self, outcome: Node) -> Formula:
        """predictors | absorbed effects | endogenous ~ instruments, where either later part may be absent."""
        terms = self.sum()
        intercept, absorbed, endogenous, instruments = self.intercept, list[Term](), list[Term](), list[Term]()
        while not instruments and self.accept("|"):
            rest = [text for kind, text in self.tokens[self.position :] if kind == "sign" and text in "|~"]
            if rest[:1] == ["~"]:
                endogenous = self.sum()
                self.expect("~")
                instruments = self.sum()
                break
            if absorbed:
                raise Problem("sets of absorbed effects are joined by +, as in y ~ x | state + year.")
            absorbed = self.groups()
        if repeated := [term for term in endogenous if set(term) in map(set, terms)]:
            raise Problem(f"{term_name(repeated[0])} is endogenous, so take it out of the predictors before the bar.")
        return Formula(
            outcome,
            tuple(sorted(terms + endogenous, key=len)),
            intercept and not absorbed,
            tuple(self.slashes),
            tuple(self.offsets),
            tuple(absorbed),
            tuple(sorted(endogenous, key=len)),
            tuple(sorted(instruments, key=len)),
            tuple(self.random),
        )

    def groups(self) -> list[Term]:
        """Any column is a category here, so a/b is no slip."""
        slashes, self.in_groups = self.slashes.copy(), True
        terms = self.sum()
        self.slashes, self.in_groups = slashes, False
        return [tuple(factor.args[0] if factor.calls("C") else factor for factor in term) for term in terms]

    def bracket(self) -> list[Term]:
        """Terms in brackets, or random effects, which have no coefficients."""
        outer, self.intercept = self.intercept, True
        terms = self.sum()
        own, self.intercept = self.intercept, outer
        if not self.accept("|"):
            self.intercept = outer and own
            return terms
        apart, groups = self.accept("|"), self.groups()
        if not groups or not (terms or own):
            raise Problem("random effects are written (1 | group) or (1 + x | group).")
        for group in groups:
            if apart:
                self.random += [Random((), True, group)] if own else []
                self.random += [Random((term,), False, group) for term in terms]
            else:
                self.random.append(Random(tuple(sorted(terms, key=len)), own, group))
        return []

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
        if self.in_groups:  # fixest's spelling of state:year
            return self.cross(base, self.power())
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
        if self.tokens[self.position : self.position + 2] == [("name", "offset"), ("sign", "(")]:
            self.require_added("offset(…)", self.position)
            self.position += 2
            self.offsets.append(self.expression())
            self.expect(")")
            return []
        if self.accept("("):
            start, terms = self.position - 1, self.bracket()
            if not terms:
                self.require_added("a bracket without predictors", start)
            self.expect(")")
            return terms
        if self.next_sign() == ".":
            raise Problem("'.' would change with the columns of the file. List the predictors.")
        if self.next_sign():
            raise self.surprise("a predictor")
        return [(self.operand(),)]

    def require_added(self, what: str, start: int) -> None:
        if self.tokens[start - 1][1] not in ("+", "~"):
            raise Problem(f"{what} must be added to the predictors with +.")

    def cross(self, left: list[Term], right: list[Term]) -> list[Term]:
        if not left or not right:
            raise Problem("an offset or a random effect cannot be crossed with a term. Add it with +.")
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
