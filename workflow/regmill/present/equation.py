"""A fitted equation, and how each kind of document sets it."""

from collections.abc import Callable
from dataclasses import dataclass

from regmill.config.formula import parse_formula, term_name
from regmill.language.voice import Voice
from regmill.present.formats import latex, plain, typst
from regmill.present.labels import event_label, factor_label
from regmill.present.number_text import format_value
from regmill.records.datasets import Labels
from regmill.records.models import Coefficient, Fitted


@dataclass(frozen=True)
class Equation:
    outcome: str
    in_words: str  # the fitted outcome, where it cannot wear a hat
    link: str  # the function of the fitted outcome that is linear, such as logit; or none
    terms: tuple[tuple[str, str], ...]  # a printed coefficient and its label. Either may be empty

    def as_latex(self) -> list[str]:
        """In pieces between which a line may break."""
        return self._set(latex.maths, rf"\widehat{{{latex.maths(self.outcome)}}}", r"\,", "-")

    def as_typst(self) -> str:
        return " ".join(self._set(typst.maths, f"hat({typst.maths(self.outcome)})", " thin ", "-"))

    def as_text(self) -> str:
        """Unicode has a hat for one letter only."""
        fitted = self.outcome + "\u0302" if len(self.outcome) == 1 else self.in_words
        return " ".join(self._set(plain.escape, plain.escape(fitted), "\u00a0", "−"))

    def files(self) -> dict[str, bytes]:
        maths = f"${' '.join(self.as_latex())}$"
        texts = {"tex": maths + "%", "md": maths, "typ": f"${self.as_typst()}$", "txt": self.as_text()}
        return {f"equation.{suffix}": f"{text}\n".encode() for suffix, text in texts.items()}

    def _set(self, show: Callable[[str], str], fitted: str, times: str, minus: str) -> list[str]:
        pieces: list[str] = []
        for number, label in self.terms:
            term = times.join(show(text) for text in (number.lstrip("+-−"), label) if text)
            sign = minus if number.startswith(("-", "−")) else "+"
            pieces.append(f"{sign} {term}" if pieces else sign.strip("+") + term)
        left = f"{show(self.link)}({fitted})" if self.link else fitted
        return [f"{left} = {''.join(pieces[:1])}", *pieces[1:]]


def _multiplier(coefficient: Coefficient, labels: Labels) -> str:
    """A level stands in brackets, which is how an indicator is written."""
    names = [(factor_label(part, labels), part.level) for part in coefficient.parts]
    return " × ".join(f"[{name}: {level}]" if level else name for name, level in names)


def equation_of(fit: Fitted, labels: Labels, format: str | None, voice: Voice) -> Equation:
    terms = tuple(
        (format_value(estimate, format, voice.decimal), _multiplier(one, labels))
        for one in fit.coefficients
        if (estimate := fit.numbers["terms"][one.key]["estimate"]) or not fit.model.penalty
    )
    formula, link = parse_formula(fit.model.formula), fit.model.kind.link
    terms += tuple(("", str(offset)) for offset in formula.offsets)
    terms += tuple(("", f"α({term_name(group)})") for group in formula.absorbed)
    if fit.outcome.form == "dummy":
        return Equation(chance := f"P({event_label(fit.outcome, labels)})", chance, link, terms)
    name = factor_label(fit.outcome, labels) + ("*" if "limits" in fit.model.kind.reads else "")  # the latent outcome
    return Equation(name, voice("Fitted {outcome}", outcome=name), link, terms)
