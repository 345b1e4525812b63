"""From a formula and its rows to a design matrix, and from new rows to the same columns."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regmill import limits
from regmill.config.columnwise import Evaluator, as_text, kind_of
from regmill.config.expression import Node, parse_expression
from regmill.config.formula import Formula, factor_key, term_key, term_name
from regmill.config.names import slug, tidy
from regmill.estimators.contrasts import Layout, Member, is_logical, too_large
from regmill.privacy import private
from regmill.problems import Problem, counted, listing, suggest
from regmill.records.datasets import Coding
from regmill.records.models import Coefficient, Part

Values = dict[Node, np.ndarray]  # per factor: its numbers, its basis, or its level codes (-1 for an unseen level)
_YES = {"yes", "y", "true", "oui", "ja", "si", "sí", "success"}
_NO = {"no", "n", "false", "non", "nein", "none", "failure"}
_SPREAD = 1e120  # an outcome must vary by less than this, and by more than its inverse, for its squares to be numbers


class Design:
    def __init__(
        self,
        formula: Formula,
        frame: pd.DataFrame,
        coding: dict[str, Coding],
        binary: bool = False,
        any_reference: bool = False,
        state: dict[Node, Any] | None = None,
    ) -> None:
        """`any_reference` is for predictions, which do not depend on a reference level that the rows may lack.

        `state` has the knots, centres and scales that were learnt already.
        """
        self.any_reference = any_reference
        self.formula, self.frame, self.coding = formula, frame, coding
        self.state: dict[Node, Any] = {} if state is None else state
        self.definitions: list[tuple[str, str]] = []
        self.levels: dict[Node, list[str]] = {}  # the reference first
        self.event: str | None = None  # the level of a two-level outcome that counts as 1
        self.outcome = self._learn_outcome(binary)
        evaluator = Evaluator(frame, self.state)
        self.values: Values = {factor: self._factor_values(factor, evaluator, True) for factor in formula.factors}
        layout = Layout(
            formula, self.values, {factor: len(levels) for factor, levels in self.levels.items()}, len(frame)
        )
        self.columns, self.term_columns = layout.columns, layout.term_columns
        self.coefficients = self._describe_coefficients()

    def beside(self, formula: Formula) -> "Design":
        """Other terms on the same rows, such as instruments."""
        return Design(formula, self.frame, self.coding, False, self.any_reference, self.state)

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.encode(self.values, len(self.frame))

    @cached_property
    def derived(self) -> dict[str, Node]:
        """The predictors that move with others, by those definitions that hold in every row."""
        evaluator, found = Evaluator(self.frame, self.state), {}
        for name, text in self.definitions:
            if {name, *(node := parse_expression(text)).names()} <= set(self.formula.predictors):
                with suppress(Problem):
                    given, made = evaluator.values(Node("name", name)), evaluator.values(node)
                    numeric = kind_of(given) == kind_of(made) == "number"
                    if np.allclose(given, made, 1e-9, 0) if numeric else as_text(given).equals(as_text(made)):
                        found[name] = node
        return found

    def moving_with(self, names: Collection[str]) -> list[str]:
        """The other predictors that are derived from any of these."""
        return [name for name, node in self.derived.items() if name not in names and set(node.names()) & set(names)]

    def following(self, frame: pd.DataFrame, changed: Collection[str]) -> pd.DataFrame:
        """With what is derived from some columns made again."""
        evaluator = Evaluator(frame, self.state)
        return frame.assign(**{name: evaluator.defined(self.derived[name]) for name in self.moving_with(changed)})

    def values_for(self, frame: pd.DataFrame) -> Values:
        evaluator = Evaluator(frame, self.state)
        return {factor: self._factor_values(factor, evaluator, False) for factor in self.formula.factors}

    def unseen(self, values: Values, count: int) -> np.ndarray:
        """Rows with a level that the fitted rows did not have."""
        return np.logical_or.reduce([np.zeros(count, bool), *(values[factor] < 0 for factor in self.levels)])

    def encode(self, values: Values, count: int, columns: list[int] | None = None) -> np.ndarray:
        wanted = self.columns if columns is None else [self.columns[column] for column in columns]
        matrix = np.empty((count, len(wanted)), order="F")
        for column, members in zip(matrix.T, wanted, strict=True):
            column[:] = self._share(members[0], values) if members else 1
            for member in members[1:]:
                column *= self._share(member, values)
        if self.levels and values is not self.values:
            matrix[self.unseen(values, count)] = np.nan
        return matrix

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """The matrix times coefficients, a column at a time, so that it need not be held."""
        total = np.zeros(len(self.frame))
        for at, coefficient in enumerate(coefficients):
            total += coefficient * self.column(at)
        return total

    def column(self, at: int) -> np.ndarray:
        """Not to be written to."""
        members = self.columns[at]
        if len(members) == 1 and members[0].position is None:
            return self.values[members[0].factor]
        return self.encode(self.values, len(self.frame), [at])[:, 0]

    def _share(self, member: Member, values: Values) -> np.ndarray:
        own = values[member.factor]
        if member.position is None:
            return own
        return own[:, member.position] if own.ndim > 1 else own == member.position

    def offset_in(self, frame: pd.DataFrame) -> np.ndarray | float:
        evaluator = Evaluator(frame, self.state)
        for node in self.formula.offsets:
            evaluator.defined(node)
        return sum((evaluator.numbers(node) for node in self.formula.offsets), 0.0)

    def outcome_for(self, frame: pd.DataFrame) -> np.ndarray:
        values = Evaluator(frame, self.state).defined(self.formula.outcome)
        if self.event is None:
            return Evaluator(frame, self.state).numbers(self.formula.outcome)
        texts = as_text(values)
        if len(strange := set(texts.unique()) - set(self._outcome_levels)):
            raise Problem(f"the outcome has the level '{private(min(strange))}', which the fitted rows do not have.")
        return (texts == self.event).to_numpy(float)

    def form(self, factor: Node) -> str:
        if factor in self.levels:
            return "level"
        if factor.calls("poly", "bs", "ns"):
            return "basis"
        return shape_of(factor, self.values[factor])

    def is_continuous(self, factor: Node) -> bool:
        """One column of numbers, which is no dummy."""
        return self.form(factor) not in ("level", "basis", "dummy")

    def _learn_outcome(self, binary: bool) -> np.ndarray:
        node = self.formula.outcome
        reference = (self._rules(node) or Coding()).reference
        values = Evaluator(self.frame, self.state).defined(node)
        if (values.array == values.iloc[0]).all():
            raise Problem(
                f"the outcome {node} is the same in all {counted(len(values), 'row')}. Nothing can explain it."
            )
        if kind_of(values) == "number" and not reference:
            if binary and not is_dummy(values.to_numpy()):
                found = private(listing(as_text(values.drop_duplicates().sort_values())))
                raise Problem(
                    f"the outcome {node} must be 0 or 1, not {found}. Write a comparison, as in I({node} > 1)."
                )
            if not 1 / _SPREAD < (spread := np.ptp(values.to_numpy())) < _SPREAD:
                raise Problem(
                    f"the outcome {node} is too {'large' if spread > 1 else 'small'} for its squares to be computed. "
                    f"Change its unit, as in I({node} * 1e{np.clip(-np.log10(spread), -308, 308):.0f})."
                )
            return values.to_numpy(float)
        self._outcome_levels = levels = self._order_levels(node, values)
        if len(levels) > 2:
            raise Problem(
                f"the outcome {node} has the levels {private(listing(levels))}. It must be a number or have "
                f"two levels. To model one of them, write I({node} == '{private(levels[-1])}')."
            )
        if not reference and (levels[0].lower() in _YES or levels[1].lower() in _NO):
            levels.reverse()
        self.event = levels[1]
        return self.outcome_for(self.frame)

    def _rules(self, factor: Node) -> Coding | None:
        subject = factor.args[0] if factor.calls("C") else factor
        rules = self.coding.get(subject.value) if subject.kind == "name" else None
        if factor.calls("C") and len(factor.args) > 1:
            chosen = factor.args[1]
            return Coding(rules.levels if rules else None, tidy(chosen.value) if chosen.kind == "text" else str(chosen))
        return rules

    def _order_levels(self, factor: Node, values: pd.Series) -> list[str]:
        distinct, rules = values.drop_duplicates().sort_values(), self._rules(factor) or Coding()
        levels = as_text(distinct).tolist()
        if kind_of(values) == "text":
            levels.sort(key=lambda level: (level.casefold(), level))
        if order := rules.levels:
            if unlisted := set(levels) - set(order):
                raise Problem(
                    f"{factor} has the level '{private(min(unlisted))}', which its levels: do not list. Add it."
                )
            present = set(levels)
            levels = [level for level in dict.fromkeys(order) if level in present]
        reference = rules.reference
        if reference is not None and (factor is self.formula.outcome or not self.any_reference):
            if reference not in levels:
                raise Problem(
                    f"no usable row has {factor}'s reference level '{reference}'. {private(suggest(reference, levels))}"
                )
            levels.insert(0, levels.pop(levels.index(reference)))
        return levels

    def _factor_values(self, factor: Node, evaluator: Evaluator, learning: bool) -> np.ndarray:
        if factor.calls("poly", "bs", "ns"):
            evaluator.defined(factor.args[0])
            return _basis(factor, evaluator.numbers(factor.args[0]), self.state.setdefault(factor, {}))
        values = evaluator.defined(factor.args[0] if factor.calls("C") else factor)
        if learning and (factor.calls("C") or kind_of(values) == "text" or self._rules(factor)):
            if (count := values.nunique()) > limits.COEFFICIENTS:
                raise too_large(f"{factor} has {count:,} levels")
            self.levels[factor] = self._order_levels(factor, values)
            if count == 1:
                raise Problem(
                    f"{factor} is '{private(self.levels[factor][0])}' in every usable row. Take it out of the formula."
                )
        if factor not in self.levels:
            return values.to_numpy(float) if kind_of(values) == "number" else evaluator.numbers(factor)
        codes, distinct = pd.factorize(values)
        return pd.Index(self.levels[factor]).get_indexer(as_text(pd.Series(distinct)))[codes]

    def _describe_coefficients(self) -> list[Coefficient]:
        described = [Coefficient("Intercept", "Intercept", "Intercept", [])] * len(self.columns)
        forms = {factor: self.form(factor) for factor in self.formula.factors}
        for term, columns in zip(self.formula.terms, self.term_columns, strict=True):
            for column in columns:
                keys, parts = zip(*(self._part(one, forms[one.factor]) for one in self.columns[column]), strict=True)
                key = "_by_".join(map(slug, keys)) if len(keys) > 1 else keys[0]
                shown = [part.factor if part.level is None else f"{part.factor}[{part.level}]" for part in parts]
                described[column] = Coefficient(key, ":".join(shown), term_key(term), list(parts))
        _refuse_shared_keys([(one.key, one.name) for one in described])
        _refuse_shared_keys([(term_key(term), term_name(term)) for term in self.formula.terms])
        return described

    def _part(self, member: Member, form: str) -> tuple[str, Part]:
        """With its share in the coefficient's key."""
        factor, position, key = member.factor, member.position, factor_key(member.factor)
        if position is None or (is_logical(factor) and member.reference is not None):
            return key, Part(factor.written, form, factor.names())
        if is_logical(factor):
            part = Part(factor.written, "level", factor.names(), str(bool(position)).lower())
            return key if position else f"not_{key}", part
        level = self.levels[factor][position] if factor in self.levels else str(position + 1)
        reference = None if member.reference is None else self.levels[factor][member.reference]
        return f"{slug(key)}_{slug(level)}", Part(factor.written, form, factor.names(), level, reference)


def learn_state(formula: Formula, rows: pd.DataFrame) -> dict[Node, Any]:
    """Knots, centres and scales from every row that has the column, whatever else it lacks, as in R."""
    state: dict[Node, Any] = {}
    evaluator = Evaluator(rows, state)
    for node in learning_nodes(formula):
        if node.calls("center", "scale"):
            evaluator.values(node)
        else:
            x = evaluator.numbers(node.args[0])
            _basis(node, x[~np.isnan(x)], state.setdefault(node, {}))
    return state


def learning_nodes(formula: Formula) -> list[Node]:
    """Those whose values depend on which rows are in."""
    nodes = [node for factor in (formula.outcome, *formula.factors) for node in factor.walk()]
    return [node for node in nodes if node.calls("center", "scale", "poly", "bs", "ns")]


def is_dummy(values: np.ndarray) -> bool:
    return values[0] in (0, 1) and bool(((values == 0) | (values == 1)).all())


def shape_of(node: Node, values: np.ndarray) -> str:
    """How a sentence has to speak of a numeric factor or outcome."""
    if node.calls("log", "log2", "log10") and node.args[0].kind == "name":
        return str(node.value)
    if is_dummy(values):
        return "dummy"
    return "number" if node.kind == "name" else "expression"


def _basis(factor: Node, x: np.ndarray, state: dict[str, Any]) -> np.ndarray:
    """The same column spaces as R's poly, bs and ns."""
    from formulaic import transforms

    size = int(factor.args[1].value)
    degree = int(factor.args[2].value) if len(factor.args) > 2 else 3
    if not state and len(np.unique(x)) <= size:
        raise Problem(f"{factor} needs more than {size} distinct values of {factor.args[0]}. Lower its degree.")
    if factor.value == "poly":
        return np.asarray(transforms.poly(x, size, _state=state))
    if factor.value == "bs" and size < degree:
        raise Problem(f"{factor} needs df of at least its degree, {degree}.")
    inner = size - (degree if factor.value == "bs" else 1)
    knots = None if state else np.quantile(x, np.linspace(0, 1, inner + 2))
    if knots is not None and len(np.unique(knots)) < len(knots):
        raise Problem(f"{factor.args[0]} has so many ties that knots of {factor} coincide. Lower its df.")
    between = [] if knots is None else knots[1:-1].tolist()
    if factor.value == "bs":
        columns = transforms.basis_spline(x, knots=between, degree=degree, extrapolation="extend", _state=state)
        return np.column_stack(list(columns.values()))
    columns = transforms.natural_cubic_spline(x, knots=between, _state=state)
    return np.column_stack(list(columns.values())[1:])


def _refuse_shared_keys(keyed: list[tuple[str, str]]) -> None:
    for key, count in Counter(slug(key) for key, _ in keyed).items():
        if count > 1:
            names = " and ".join(name for other, name in keyed if slug(other) == key)
            raise Problem(f"{names} would share the key '{key}'. Derive one of them under another name.")
