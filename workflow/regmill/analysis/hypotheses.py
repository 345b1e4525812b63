"""Tests and estimates of functions of any fit's parameters, by the delta method on the covariance that it reports."""

from collections.abc import Callable
from typing import Any

import numpy as np

from regmill.analysis.inference import infer
from regmill.analysis.prediction import locate
from regmill.config.expression import Node
from regmill.config.formula import factors_in, names_in
from regmill.config.hypotheses import parse_hypothesis
from regmill.config.names import same_key
from regmill.config.scalar import evaluate_scalar
from regmill.estimators.covariance import f_test, wald
from regmill.estimators.fit import Fit, Numbers
from regmill.problems import Problem, blame, suggest

# The derivatives along each argument. Any other function gets a central difference.
_SLOPES: dict[tuple[str, int], Callable[..., tuple[float, ...]]] = {
    ("+", 2): lambda a, b: (1, 1),
    ("-", 2): lambda a, b: (1, -1),
    ("-", 1): lambda a: (-1,),
    ("*", 2): lambda a, b: (b, a),
    ("/", 2): lambda a, b: (1 / b, -a / b / b),
    ("exp", 1): lambda a: (np.exp(a),),
    ("log", 1): lambda a: (1 / a,),
}


class NotChosen(Exception):
    """A hypothesis names a term that a search left out."""


def hypothesis_table(fit: Fit) -> dict[str, Numbers]:
    calculator, found = _Calculator(fit), {}
    for name, given in fit.model.spec.hypotheses:
        with blame("hypotheses", name):
            try:
                found[name] = calculator.single(given) if isinstance(given, str) else calculator.joint(given)
            except NotChosen as term:
                found[name] = {"p": None, "reason": f"the search did not choose {term}"}
    return found


class _Calculator:
    """A gradient runs along the basis, the ancillary parameters, and the absorbed effects of each point."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.points = fit, dict(fit.model.spec.points)
        self.width = len(fit.covariance)
        self.effects: list[list[int]] = []
        estimate, keys = fit.estimate, [one.key for one in fit.design.coefficients]
        self.parameters = dict(zip(keys, zip(estimate.coefficients, fit.basis.t, strict=True), strict=True))
        for at, name in enumerate(fit.ancillary_names):
            self.parameters.setdefault(name, (estimate.ancillary[at], np.eye(self.width)[fit.k + at]))

    def single(self, text: str) -> Numbers:
        value, gradient = self.whole(text)
        errors = self.fit.errors_along(gradient[None])
        usable = errors > 1e-6 * self.fit.errors_along(gradient[None], self.fit.classical_covariance)
        return infer(np.array([value]), np.where(usable, errors, np.nan), self.fit.df)[0]

    def joint(self, texts: list[str]) -> Numbers:
        values, gradients = map(np.array, zip(*map(self.whole, texts), strict=True))
        if not self.fit.classical_covariance.any():
            return {"p": None, "reason": "the model fits exactly"}
        # In units of the classical errors the equations are on one scale, and a repeated one shows as lost rank.
        variances, axes = np.linalg.eigh(self.fit.classical_covariance / np.outer(units := self._units(), units))
        rooted = (gradients * units) @ axes * np.sqrt(variances.clip(0))
        lengths = np.linalg.norm(rooted, axis=1).clip(1e-300)
        r = np.linalg.qr(rooted.T / lengths).R
        if len(r) < len(texts) or np.abs(np.diag(r)).min() < 1e-9:
            raise Problem("one of the equations follows from the others, or contradicts them. Take it out.")
        values, gradients = (np.linalg.solve(r.T, (x.T / lengths).T) for x in (values, gradients))
        test = f_test(wald(values, gradients @ self.fit.covariance @ gradients.T), len(texts), self.fit.df)
        if self.fit.df is None:
            return {"chi2": test["f"] and test["f"] * len(texts), "p": test["p"], "df": len(texts)}
        return test | {"df_resid": int(self.fit.df)}

    def _units(self) -> np.ndarray:
        errors = np.sqrt(np.diag(self.fit.classical_covariance))
        return np.where(errors > 0, errors, 1.0)

    def whole(self, text: str) -> tuple[float, np.ndarray]:
        value, gradient = self.evaluate(parse_hypothesis(text))
        if gradient[self.width :].any():
            raise Problem(
                "this depends on absorbed effects, which have no standard errors. Compare points of the same "
                f"groups, by their {'ratio' if self.fit.kind.ratio else 'difference'}."
            )
        if not gradient[: self.width].any():
            raise Problem(f"{text} is the same whatever the coefficients are. Correct it.")
        return value, gradient[: self.width]

    def evaluate(self, node: Node) -> tuple[float, np.ndarray]:
        if node.kind == "name":
            return self.parameter(node.value)
        if node.calls("fit"):
            return self.prediction(node.args[0].value)
        if node.kind not in ("call", "operator"):
            if node.kind != "number":
                raise Problem(f"{node} is not a number. Write a term's key without quotes.")
            return node.value, self.padded()
        values, gradients = zip(*map(self.evaluate, node.args), strict=True)
        result, total = _apply(node, values), self.padded()
        exact = _SLOPES.get((node.value, len(values)))
        for at, gradient in enumerate(gradients):
            if gradient.any():
                part = gradient * (exact(*values)[at] if exact else _slope(node, values, at))
                total += part
                total[np.abs(total) < 1e-12 * np.abs(part)] = 0  # what cancels, but for rounding
        return result, total

    def padded(self, *start: Any) -> np.ndarray:
        gradient = np.concatenate([*start, []])
        return np.pad(gradient, (0, self.width + len(self.points) - len(gradient)))

    def parameter(self, name: str) -> tuple[float, np.ndarray]:
        matches = [name] if name in self.parameters else [key for key in self.parameters if same_key(key, name)]
        if len(matches) != 1:
            if any(same_key(name, term) or name.startswith(f"{term}_") for term in self.fit.model.spec.not_chosen):
                raise NotChosen(name)
            raise Problem(f"the model has no term with the key '{name}'. {suggest(name, self.parameters)}")
        value, direction = self.parameters[matches[0]]
        return float(value), self.padded(direction)

    def prediction(self, name: str) -> tuple[float, np.ndarray]:
        fit, point = self.fit, self.points[name]
        at = locate(fit, point)
        if at.points.unknown > 0:
            groups = " and ".join(names_in(factors_in(fit.design.formula.groups)))
            raise Problem(
                f"fit({name}) is of one group, whose effect is predicted and not estimated. Leave out {groups}."
            )
        linear = at.points.linear
        slope = float(fit.slope(linear)[0])
        gradient = self.padded(slope * at.points.directions[0], fit.ancillary_slopes(linear)[0])
        if fit.effects:
            codes = [int(own[0]) for own in fit.model.absorbed_codes(at.row)]
            self.effects += [] if codes in self.effects else [codes]
            gradient[self.width + self.effects.index(codes)] = slope
        return float(fit.mean(linear)[0]), gradient


def _apply(node: Node, values: tuple[float, ...]) -> float:
    """Each argument goes in under its own text as a name, so that a message shows it as written."""
    known = dict(zip(map(str, node.args), values, strict=True))
    return float(evaluate_scalar(node._replace(args=tuple(Node("name", str(arg)) for arg in node.args)), known.get))


def _slope(node: Node, values: tuple[float, ...], at: int) -> float:
    step = 1e-6 * (abs(values[at]) or 1)
    numbers = [[*values[:at], values[at] + side, *values[at + 1 :]] for side in (step, -step)]
    high, low = (evaluate_scalar(node._replace(args=tuple(Node("number", x) for x in own)), float) for own in numbers)
    return float(high - low) / (2 * step)
