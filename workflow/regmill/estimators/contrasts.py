"""Which columns each term of a formula gets, by R's rules."""

import itertools
from math import prod
from typing import NamedTuple

import numpy as np

from regmill import limits
from regmill.config.expression import COMPARISONS, Node
from regmill.config.formula import Formula, Term, term_name
from regmill.problems import Problem


class Member(NamedTuple):
    """One factor's share in a column."""

    factor: Node
    position: int | None = None  # of its level, or in its basis; None for a number
    reference: int | None = None  # the level that it is measured from


Column = tuple[Member, ...]


def is_logical(factor: Node) -> bool:
    """A condition is a category of two levels, which matters where a term needs both."""
    inner = factor.args[0] if factor.calls("I") else factor
    signs = (*COMPARISONS, "and", "or", "not", "in", "not in")
    return inner.calls("missing") or (inner.kind == "operator" and inner.value in signs)


class Layout:
    def __init__(self, formula: Formula, values: dict[Node, np.ndarray], counts: dict[Node, int], rows: int) -> None:
        """`counts` has the number of levels of each category."""
        self.formula, self.values, self.rows = formula, values, rows
        self.counts = counts | {factor: 2 for factor in formula.factors if is_logical(factor)}
        self.columns: list[Column] = [()] if formula.intercept else []
        self.term_columns: list[list[int]] = []
        self.has_constant = formula.has_constant
        for index, term in enumerate(formula.terms):
            own = self._columns_of(term, formula.terms[:index])
            self.term_columns.append(list(range(len(self.columns), len(self.columns) + len(own))))
            self.columns += own

    def _columns_of(self, term: Term, earlier: tuple[Term, ...]) -> list[Column]:
        categories = [factor for factor in term if factor in self.counts]
        choices = {factor: self._members(factor, term, earlier) for factor in term}
        if len(term) == 1 and categories:
            self.has_constant = True
        parts: list[list[Column]]
        if len(categories) > 1 and any(choices[factor][0].reference is None for factor in categories):
            cells = self._nested_cells(term, categories, choices)
            parts = [[(member,) for member in choices[factor]] for factor in term if factor not in self.counts]
            parts.append(cells)
        else:
            parts = [[(member,) for member in choices[factor]] for factor in term]
        self._require_room(term, prod(map(len, parts)))
        columns = [
            tuple(sorted(itertools.chain(*picked), key=lambda member: term.index(member.factor)))
            for picked in itertools.product(*parts)
        ]
        return sorted(columns, key=_first_varies_fastest)

    def _members(self, factor: Node, term: Term, earlier: tuple[Term, ...]) -> list[Member]:
        if factor not in self.counts:
            own = self.values[factor]
            return [Member(factor)] if own.ndim == 1 else [Member(factor, index) for index in range(own.shape[1])]
        margin = set(term) - {factor}
        if any(margin <= set(other) for other in earlier) if margin else self.has_constant:
            return [Member(factor, level, 0) for level in range(1, self.counts[factor])]
        return [Member(factor, level) for level in range(self.counts[factor])]

    def _nested_cells(self, term: Term, categories: list[Node], choices: dict[Node, list[Member]]) -> list[Column]:
        """As school/class: only the cells that have rows, less those that the columns before them add up to."""
        numbers = set(term) - set(categories)
        before = [
            tuple(member for member in column if member.factor in self.counts)
            for column in ([()] if self.formula.absorbed else []) + self.columns
            if {member.factor for member in column if member.factor not in self.counts} == numbers
        ]
        factors = list(dict.fromkeys([*categories, *(member.factor for column in before for member in column)]))
        distinct = np.unique(np.column_stack([self.values[factor] for factor in factors]).astype(int), axis=0)
        seen = np.unique(distinct[:, : len(categories)], axis=0).tolist()
        self._require_room(term, len(seen))
        members = [{member.position: member for member in choices[factor]} for factor in categories]
        cells = [
            tuple(own[level] for own, level in zip(members, cell, strict=True))
            for cell in seen
            if all(level in own for own, level in zip(members, cell, strict=True))
        ]
        cells.sort(key=_first_varies_fastest)
        indicators = np.ones((len(before) + len(cells), len(distinct)))
        for indicator, column in zip(indicators, before + cells, strict=True):
            for member in column:
                indicator *= distinct[:, factors.index(member.factor)] == member.position
        kept = list(itertools.compress(cells, _independent(indicators @ indicators.T)[len(before) :]))
        if not kept:
            raise Problem(f"{term_name(term)} is collinear with the terms before it. Take it out.")
        return _with_true_references(kept, seen)

    def _require_room(self, term: Term, size: int) -> None:
        total = len(self.columns) + size
        if total > limits.COEFFICIENTS or total * self.rows > limits.DESIGN_CELLS:
            raise too_large(f"it has {self.rows:,} rows and {total:,} columns or more, {size:,} from {term_name(term)}")


def _first_varies_fastest(column: Column) -> list[int]:
    return [member.position or 0 for member in reversed(column)]


def _independent(gram: np.ndarray) -> np.ndarray:
    """Which columns add something to those before them: a Cholesky factorisation that skips the others."""
    lower, kept = np.zeros_like(gram), np.zeros(len(gram), bool)
    for at in range(len(gram)):
        left = gram[at:, at] - lower[at:, :at] @ lower[at, :at]
        if left[0] > 1e-7:
            kept[at], lower[at:, at] = True, left / np.sqrt(left[0])
    return kept


def _with_true_references(cells: list[Column], seen: list[list[int]]) -> list[Column]:
    """A class is measured from the class of its own school that has no column."""
    for at in [at for at, member in enumerate(cells[0]) if member.reference is not None][-1:]:
        have = {tuple(member.position for member in cell) for cell in cells}
        without = {(*cell[:at], *cell[at + 1 :]): cell[at] for cell in reversed(seen) if tuple(cell) not in have}
        for index, cell in enumerate(cells):
            parent = tuple(member.position or 0 for member in (*cell[:at], *cell[at + 1 :]))
            cells[index] = (*cell[:at], cell[at]._replace(reference=without.get(parent, 0)), *cell[at + 1 :])
    return cells


def too_large(size: str) -> Problem:
    return Problem(
        f"the design is too large: {size}. The limits are {limits.COEFFICIENTS:,} coefficients and "
        f"{limits.DESIGN_CELLS:,} cells. Absorb a column of many levels, as in y ~ x | COLUMN. "
        "If it identifies rows, take it out."
    )
