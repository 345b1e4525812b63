"""Numbers and names as a summary writes them, and the catalogue's sentences with their blanks filled."""

import tomllib
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from regmill.present.labels import coefficient_label, column_label, factor_label
from regmill.present.number_text import format_value
from regmill.problems import listing
from regmill.records.datasets import Labels
from regmill.records.models import Fitted


@cache
def catalogue() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text("utf-8"))


class Wording(Formatter):
    def __init__(self, fit: Fitted, labels: Labels, decimal: str = ".") -> None:
        self.fit, self.labels, self.decimal = fit, labels, decimal

    def number(self, value: float | None, format: str | None = None) -> str:
        if value is None:
            return "undefined"
        return format_value(value, format or (",d" if isinstance(value, int) else ",.3g"), self.decimal)

    def counted(self, count: int, noun: str) -> str:
        return f"{self.number(count)} {noun}{'' if count == 1 else 's'}"

    def p(self, p: float) -> str:
        return f"p {'' if p < 0.001 else '= '}{self.number(p, 'p')}"

    def sentence(self, section: str, key: str, /, **values: Any) -> str:
        return self.format(catalogue()[section][key], **values)

    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec:
            case "p":
                return self.p(value)
            case "%":
                return self.number(value, ".2%" if value is not None and 0 < value < 0.01 else ".1%")
            case "1" | "2" | "3":
                return self.number(value, f".{format_spec}f")
            case "column":
                return column_label(value, self.labels)
            case "coefficient":
                known = (coefficient_label(one, self.labels) for one in self.fit.coefficients if one.name == value)
                return next(known, value)
            case "terms":
                return listing(map(self._term, value))
            case "pair":
                return " and ".join(map(self._term, value))
            case "topics":
                return listing(topic.replace("_", " ") for topic in value)
            case "test":
                return catalogue()["test"][value]
        return value if isinstance(value, str) else listing(value) if isinstance(value, list) else self.number(value)

    def _term(self, name: str) -> str:
        """One that the model does not have yet stays as a formula writes it."""
        for parts in ([self.fit.outcome], *(one.parts for one in self.fit.coefficients)):
            if ":".join(part.factor for part in parts) == name:
                return " × ".join(factor_label(part, self.labels) for part in parts)
        return name
