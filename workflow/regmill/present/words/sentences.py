"""Each coefficient as a sentence in units. They compare rows, and never speak of what a change would cause."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from regmill.config.expression import parse_expression
from regmill.config.formula import names_in, parse_formula, term_name
from regmill.config.names import slug
from regmill.files import Json
from regmill.present.labels import coefficient_label, column_label, event_label, factor_label
from regmill.present.words.units import amount_of, one_of
from regmill.present.words.wording import Wording
from regmill.problems import listing
from regmill.records.datasets import Label
from regmill.records.models import (
    Coefficient,
    Part,
)

_LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
_MOST_LEVELS = 8


def slope_sentences(say: Wording, numbers: Json, origins: dict[str, str]) -> list[str]:
    """`origins` has the one column that each of some derived predictors is made from."""
    return list(dict.fromkeys(_Writer(say, numbers, origins).sentences()))


class _Writer:
    def __init__(self, say: Wording, numbers: Json, origins: dict[str, str]) -> None:
        self.say, self.fit, self.numbers, self.labels, self.origins = say, say.fit, numbers, say.labels, origins
        self.derived = {name: parse_expression(text) for name, text in self.fit.model.derived}
        self.coefficients = [self.as_product(one) for one in self.fit.coefficients if one.parts]
        self.factors = {part.factor: part for one in self.coefficients for part in one.parts}
        self.moved = {name: set(self.sources(part)) for name, part in self.factors.items()}
        self.terms = {one.term: one.parts for one in self.coefficients}

    def as_product(self, one: Coefficient) -> Coefficient:
        """A product of two predictors that was derived by hand reads as their interaction."""
        made = self.derived.get(one.parts[0].factor) if len(one.parts) == 1 and not one.parts[0].level else None
        if not made or (made.kind, made.value) != ("operator", "*"):
            return one
        alone = {own.parts[0].factor: own.parts[0] for own in self.fit.coefficients if len(own.parts) == 1}
        parts = [part for arg in dict.fromkeys(made.args) if (part := alone.get(arg.written)) and not part.level]
        return replace(one, parts=parts) if len(parts) == 2 else one

    def sources(self, part: Part) -> list[str]:
        """The columns that a factor moves with, once the definitions of derived ones are followed."""
        names = [
            one for name in part.columns for one in (self.derived[name].names() if name in self.derived else [name])
        ]
        return list(dict.fromkeys(self.origins.get(name, name) for name in names))

    def sentences(self) -> Iterator[str]:
        said: dict[str, int] = {}
        for one in self.coefficients:
            said[one.term] = said.get(one.term, 0) + 1
            if said[one.term] <= _MOST_LEVELS:
                yield self.sentence(one)
            elif one.parts[0].form != "basis":
                yield "The other levels read in the same way."
        for found in self.numbers.get("simple_slopes", {}).values():
            yield from self.simple_slopes(found)
        if not self.fit.coefficients[0].parts and (far := self.fit.never_zero):
            yield f"The intercept is the fit at {listing(far)} = 0, outside the data. Do not read it on its own."

    def sentence(self, one: Coefficient) -> str:
        parts, term = one.parts, self.numbers["terms"][one.key]
        if tangled := [part for part in parts if not self.moves_alone(part)]:
            names = listing(column_label(column, self.labels) for column in self.sources(tangled[0]))
            return f"{names} enters in several forms, so no one coefficient is its slope. Use predict: or a figure."
        if self.fit.model.penalty and term["estimate"] == 0:
            return f"The penalty drops {coefficient_label(one, self.labels)}."
        if len(parts) > 1 or (parts[0].level and not parts[0].reference):
            return self.interaction(one, term)
        part = parts[0]
        partners = {p.factor: p for own in self.terms.values() if self.has(own, part) for p in own}
        del partners[part.factor]
        where = " and ".join(f"{self.name(p)} is {self.base_of(p)}" for p in partners.values())
        text = self.comparison(part, term, where and f" where {where},", {part.factor, *partners})
        if far := [self.name(p) for name, p in partners.items() if name in self.fit.never_zero]:
            text += f" But {listing(far)} is never 0 in the data, so do not read this on its own."
        effect = self.numbers.get("marginal_effects", {}).get(one.key)
        if effect and not partners and self.fit.model.kind.outcome != "binary":
            text += f" On average the observed {self.name(self.fit.outcome)} is {self.change(effect['estimate'], '')}."
        elif effect and not partners:
            text += f" On average the probability is {self.change(100 * effect['estimate'], ' percentage points')}."
        return text

    @staticmethod
    def has(parts: list[Part], part: Part) -> bool:
        return any(own.factor == part.factor for own in parts)

    def moves_alone(self, part: Part) -> bool:
        # Two ratios with one denominator can still be read one at a time; x and its square cannot.
        own = self.moved[part.factor]
        return part.form != "basis" and sum(own <= other or other <= own for other in self.moved.values()) == 1

    def name(self, part: Part) -> str:
        return factor_label(part, self.labels)

    def held(self, part: Part) -> list[str]:
        """To hold a column fixed is to hold all its forms."""
        if self.moves_alone(part) or len(sources := self.sources(part)) > 1:
            return [self.name(part)]
        return [column_label(column, self.labels) for column in sources]

    def base_of(self, part: Part) -> str:
        return str(self.factors[part.factor].reference or part.reference or 0)

    def comparison(self, part: Part, term: Json, where: str, varied: set[str]) -> str:
        rows, step = self.contrast(part)
        others = [name for factor, other in self.factors.items() if factor not in varied for name in self.held(other)]
        formula = parse_formula(self.fit.model.formula)
        others += [*map(term_name, formula.groups), *names_in(formula.offsets)]
        fixed = f", holding {listing(dict.fromkeys(others), 5)} fixed" if others else ""
        return f"Comparing {rows},{where} {self.difference(term, step)}{fixed}."

    def contrast(self, part: Part) -> tuple[str, float]:
        """Which rows are compared, and by how much their column of the design differs."""
        column, form = part.columns[0], part.form
        if form == "level":
            return f"rows where {self.name(part)} is {part.level} with those where it is {part.reference}", 1
        if form == "dummy":
            return f"rows where {event_label(replace(part, level=None), self.labels)} with the others", 1
        if form in _LOG_BASES:
            return f"rows that differ by 1% in {column_label(column, self.labels)}", math.log(1.01, _LOG_BASES[form])
        unit = self.labels.get(column, Label()).unit if form == "number" else None
        return f"rows that differ by {one_of(unit)} of {self.name(part)}", 1

    def difference(self, term: Json, step: float) -> str:
        outcome, kind = self.fit.outcome, self.fit.model.kind
        values = [term[key] * step for key in ("estimate", "low", "high") if term[key] is not None]
        name, unit = self.name(outcome), self.labels.get(outcome.columns[0], Label()).unit
        if kind.ratio == "odds_ratio":
            values = [math.exp(min(value, 700)) for value in values]
            text = f"the odds of {event_label(outcome, self.labels)} are {self.say.number(values[0])} times as high"
        elif kind.ratio:
            values = [100 * math.expm1(min(value, 600)) for value in values]
            text = f"the expected {name} is {self.change(values[0], '%')}"
        elif "limits" in kind.reads:
            text = f"the latent {name}, which knows no limits, is on average {self.change(values[0], '')}"
        elif kind.outcome == "binary":
            text = f"the probit index of {event_label(outcome, self.labels)} is {self.change(values[0], '')}"
        elif outcome.form == "dummy":
            values = [100 * value for value in values]
            change = self.change(values[0], " percentage points")
            text = f"the probability of {event_label(outcome, self.labels)} is {change}"
        elif outcome.form in _LOG_BASES:
            values = [100 * math.expm1(min(value * math.log(_LOG_BASES[outcome.form]), 600)) for value in values]
            text = f"{column_label(outcome.columns[0], self.labels)} is typically {self.change(values[0], '%')}"
        else:
            text = f"{name} is on average {self.change(values[0], amount_of(unit) if outcome.form == 'number' else '')}"
        ends = [
            f"+{self.say.number(end)}" if end > 0 and kind.ratio != "odds_ratio" else self.say.number(end)
            for end in values[1:]
        ]
        return text + (f" (95% interval {ends[0]} to {ends[1]})" if ends else "")

    def interaction(self, one: Coefficient, term: Json) -> str:
        parts, size = one.parts, self.say.number(term["estimate"])
        label = coefficient_label(one, self.labels)
        if len(parts) == 1:
            return f"Without a common intercept, {size} is the intercept of {label}."
        focal, moderator, *more = sorted(parts, key=lambda part: part.form in ("level", "dummy"))
        has_main = any(len(own) == 1 and self.has(own, focal) for own in self.terms.values())
        contrasted = all(part.reference for part in parts if part.level)
        deeper = any(len(own) > 2 and self.has(own, focal) and self.has(own, moderator) for own in self.terms.values())
        if not (more or deeper or focal.level) and moderator.level and not moderator.reference:
            where = f" where {self.name(moderator)} is {moderator.level},"  # a slope of its own in each level
            return self.comparison(focal, term, where, {focal.factor, moderator.factor})
        if more or deeper or not (has_main and contrasted):
            return f"{label} ({size}) cannot be read on its own. Use predict: at points that matter."
        main = coefficient_label(replace(one, parts=[focal]), self.labels)
        subject, other = f"The coefficient of {main} is {self.change(term['estimate'], '')}", self.name(moderator)
        if moderator.form in ("level", "dummy"):
            return f"{subject} where {other} is {moderator.level or 1} than where it is {self.base_of(moderator)}."
        return f"{subject} for each unit of {other}."

    def simple_slopes(self, found: Json) -> Iterator[str]:
        focal, moderator = (self.factors[found[role]] for role in ("focal", "moderator"))
        if focal.level and not focal.reference:
            return
        linked = {p.factor: p for own in self.terms.values() if self.has(own, focal) for p in own}
        rest = [p for p in linked.values() if p.columns not in (focal.columns, moderator.columns)]
        also = "".join(f" and {self.name(p)} is {p.reference or 'at its mean'}" for p in rest)
        for key, slope in list(found["at"].items())[:_MOST_LEVELS]:
            if not slope["se"]:  # the formula fixes this slope at zero
                continue
            value = slope["value"]
            at = value if isinstance(value, str) else self.say.number(value)
            at += {"low": " (mean − SD)", "mean": " (mean)", "high": " (mean + SD)"}.get(key, "") * (
                key != slug(str(value))
            )
            yield self.comparison(focal, slope, f" where {self.name(moderator)} is {at}{also},", set(linked))

    def change(self, value: float, unit: str) -> str:
        return f"{self.say.number(abs(value))}{unit} {'lower' if value < 0 else 'higher'}"
