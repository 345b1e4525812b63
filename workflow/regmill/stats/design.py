"""From a formula and its rows to a design matrix, and from new rows to the same columns."""

import re
from collections import Counter
from functools import cached_property, lru_cache
from math import prod
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic import transforms

from regmill import limits
from regmill.config.columnwise import Evaluator, as_text, kind_of
from regmill.config.expression import Node
from regmill.config.formula import Formula, factor_key, term_key, term_name
from regmill.config.names import slug, tidy
from regmill.problems import Problem, counted, listing, suggest
from regmill.records.models import Coefficient, Part

Coding = dict[str, dict[str, Any]]  # per column: categorical, levels, reference
Values = dict[Node, np.ndarray]  # per factor: its numbers, its basis, or its level codes (-1 for an unseen level)
_YES = {"yes", "y", "true", "oui", "ja", "si", "sí", "success"}
_NO = {"no", "n", "false", "non", "nein", "none", "failure"}
_COLUMN_PART = re.compile(r"f(\d+)(?:\[(?:T\.)?(\d+)\])?")


class Design:
    """Factors are evaluated here, so formulaic sees only generated names and never a user's text."""

    def __init__(
        self, formula: Formula, frame: pd.DataFrame, coding: Coding, binary: bool = False, any_reference: bool = False
    ) -> None:
        """`any_reference` is for predictions, which do not depend on a reference level that the rows may lack."""
        self.any_reference = any_reference
        self.formula, self.frame, self.coding = formula, frame, coding
        self.state: dict[Node, Any] = {}
        self.levels: dict[Node, list[str]] = {}  # the reference first
        self.event: str | None = None  # the level of a two-level outcome that counts as 1
        self.outcome = self._learn_outcome(binary)
        evaluator = Evaluator(frame, self.state)
        self.values: Values = {factor: self._factor_values(factor, evaluator, True) for factor in formula.factors}
        self._refuse_oversize()
        position = {factor: index for index, factor in enumerate(formula.factors)}
        terms = [":".join(f"f{position[factor]}" for factor in term) for term in formula.terms]
        built = self._materialise(
            _formulaic(" + ".join([str(int(formula.intercept)), *terms])), self.values, len(frame)
        )
        self._spec = built.model_spec
        self.matrix = np.asarray(built, float)
        self.term_columns: list[list[int]] = list(self._spec.term_indices.values())[formula.intercept :]
        self.coefficients = self._describe_coefficients()

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.encode(self.values, len(self.frame))

    def values_for(self, frame: pd.DataFrame) -> Values:
        evaluator = Evaluator(frame, self.state)
        return {factor: self._factor_values(factor, evaluator, False) for factor in self.formula.factors}

    def unseen(self, values: Values, count: int) -> np.ndarray:
        """Rows with a level that the fitted rows did not have."""
        return np.logical_or.reduce([np.zeros(count, bool), *(values[factor] < 0 for factor in self.levels)])

    def encode(self, values: Values, count: int) -> np.ndarray:
        known = {factor: np.maximum(value, 0) if factor in self.levels else value for factor, value in values.items()}
        matrix = np.array(self._materialise(self._spec, known, count), float)
        matrix[self.unseen(values, count)] = np.nan
        return matrix

    def outcome_for(self, frame: pd.DataFrame) -> np.ndarray:
        values = Evaluator(frame, self.state).defined(self.formula.outcome)
        if self.event is None:
            return Evaluator(frame, self.state).numbers(self.formula.outcome)
        texts = as_text(values)
        if len(strange := set(texts.unique()) - set(self._outcome_levels)):
            raise Problem(f"the outcome has the level '{min(strange)}', which the fitted rows do not have.")
        return (texts == self.event).to_numpy(float)

    def form(self, factor: Node) -> str:
        if factor in self.levels:
            return "level"
        if factor.calls("poly", "bs", "ns"):
            return "basis"
        return shape_of(factor, self.values[factor])

    def _learn_outcome(self, binary: bool) -> np.ndarray:
        node = self.formula.outcome
        values = Evaluator(self.frame, self.state).defined(node)
        if (values == values.iloc[0]).all():
            raise Problem(
                f"the outcome {node} is the same in all {counted(len(values), 'row')}. Nothing can explain it."
            )
        if kind_of(values) == "number" and not self._rules(node).get("reference"):
            if binary and not values.isin([0, 1]).all():
                found = listing(as_text(values.drop_duplicates().sort_values()))
                raise Problem(
                    f"the outcome {node} must be 0 or 1, not {found}. Write a comparison, as in I({node} > 1)."
                )
            return values.to_numpy(float)
        self._outcome_levels = levels = self._order_levels(node, values)
        if len(levels) > 2:
            raise Problem(
                f"the outcome {node} has the levels {listing(levels)}. It must be a number or have two levels. "
                f"To model one of them, write I({node} == '{levels[-1]}')."
            )
        if not self._rules(node).get("reference") and (levels[0].lower() in _YES or levels[1].lower() in _NO):
            levels.reverse()
        self.event = levels[1]
        return self.outcome_for(self.frame)

    def _rules(self, factor: Node) -> dict[str, Any]:
        subject = factor.args[0] if factor.calls("C") else factor
        rules = self.coding.get(subject.value, {}) if subject.kind == "name" else {}
        if factor.calls("C") and len(factor.args) > 1:
            chosen = factor.args[1]
            return rules | {"reference": tidy(chosen.value) if chosen.kind == "text" else str(chosen)}
        return rules

    def _order_levels(self, factor: Node, values: pd.Series) -> list[str]:
        distinct, rules = values.drop_duplicates().sort_values(), self._rules(factor)
        levels = as_text(distinct).tolist()
        if kind_of(values) == "text":
            levels.sort(key=lambda level: (level.casefold(), level))
        if order := rules.get("levels"):
            if unlisted := set(levels) - set(order):
                raise Problem(f"{factor} has the level '{min(unlisted)}', which its levels: do not list. Add it.")
            present = set(levels)
            levels = [level for level in dict.fromkeys(order) if level in present]
        reference = rules.get("reference")
        if reference is not None and (factor is self.formula.outcome or not self.any_reference):
            if reference not in levels:
                raise Problem(
                    f"no usable row has {factor}'s reference level '{reference}'. {suggest(reference, levels)}"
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
                raise _too_large(f"{factor} has {count:,} levels")
            self.levels[factor] = self._order_levels(factor, values)
            if count == 1:
                raise Problem(
                    f"{factor} is '{self.levels[factor][0]}' in every usable row. Take it out of the formula."
                )
        if factor not in self.levels:
            return values.to_numpy(float) if kind_of(values) == "number" else evaluator.numbers(factor)
        codes, distinct = pd.factorize(values)
        return pd.Index(self.levels[factor]).get_indexer(as_text(pd.Series(distinct)))[codes]

    def _refuse_oversize(self) -> None:
        widths = {f: len(self.levels[f]) if f in self.levels else v[0].size for f, v in self.values.items()}
        sizes = {term_name(term): prod(widths[factor] for factor in term) for term in self.formula.terms}
        total = sum(sizes.values())
        if total > limits.COEFFICIENTS or total * len(self.frame) > limits.DESIGN_CELLS:
            widest = max(sizes, key=sizes.__getitem__)
            raise _too_large(
                f"it has {len(self.frame):,} rows and up to {total:,} columns, {sizes[widest]:,} from {widest}"
            )

    def _materialise(self, spec: Any, values: Values, count: int) -> Any:
        columns: dict[str, Any] = {}
        bases: dict[str, Any] = {}
        for index, factor in enumerate(self.formula.factors):
            if factor in self.levels:
                columns[f"f{index}"] = pd.Categorical.from_codes(values[factor], range(len(self.levels[factor])))
            else:
                (columns if values[factor].ndim == 1 else bases)[f"f{index}"] = values[factor]
        data = pd.DataFrame(columns, index=pd.RangeIndex(count), copy=False)
        return spec.get_model_matrix(data, context=bases, output="numpy", na_action="ignore")

    def _describe_coefficients(self) -> list[Coefficient]:
        described = [Coefficient("Intercept", "Intercept", "Intercept", [])] * self.matrix.shape[1]
        forms = {factor: self.form(factor) for factor in self.formula.factors}
        names = self._spec.column_names
        for term, columns in zip(self.formula.terms, self.term_columns, strict=True):
            for column in columns:
                keys, shown, parts = [], [], []
                for position, member in _COLUMN_PART.findall(names[column]):
                    factor = self.formula.factors[int(position)]
                    level = reference = None
                    if factor in self.levels:
                        level = self.levels[factor][int(member)]
                        reference = self.levels[factor][0] if f"f{position}[T." in names[column] else None
                    elif member:
                        level = str(int(member) + 1)
                    written = factor.written
                    keys.append(factor_key(factor) if level is None else f"{slug(factor_key(factor))}_{slug(level)}")
                    shown.append(written if level is None else f"{written}[{level}]")
                    parts.append(Part(written, forms[factor], factor.names(), level, reference))
                key = "_by_".join(map(slug, keys)) if len(keys) > 1 else "".join(keys) or "Intercept"
                described[column] = Coefficient(key, ":".join(shown) or "Intercept", term_key(term), parts)
        _refuse_shared_keys([(one.key, one.name) for one in described])
        _refuse_shared_keys([(term_key(term), term_name(term)) for term in self.formula.terms])
        return described


def shape_of(node: Node, values: np.ndarray) -> str:
    """How a sentence has to speak of a numeric factor or outcome."""
    if node.calls("log", "log2", "log10") and node.args[0].kind == "name":
        return str(node.value)
    if values[0] in (0, 1) and ((values == 0) | (values == 1)).all():
        return "dummy"
    return "number" if node.kind == "name" else "expression"


@lru_cache(maxsize=256)
def _formulaic(generated: str) -> Any:
    return formulaic.Formula(generated, _ordering="none")


def _basis(factor: Node, x: np.ndarray, state: dict[str, Any]) -> np.ndarray:
    """The same column spaces as R's poly, bs and ns."""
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


def _too_large(size: str) -> Problem:
    return Problem(
        f"the design is too large: {size}. The limits are {limits.COEFFICIENTS:,} coefficients and "
        f"{limits.DESIGN_CELLS:,} cells. If a column identifies rows, take it out, or use se: {{cluster: COLUMN}}."
    )
