"""What readers call a column, a factor and a coefficient."""

from regmill.language.voice import ENGLISH, Voice
from regmill.records.datasets import Label, Labels
from regmill.records.models import Coefficient, ModelSpec, Part


def column_label(name: str, labels: Labels, with_unit: bool = False) -> str:
    given = labels.get(name, Label())
    return f"{given.label or name} ({given.unit})" if with_unit and given.unit else given.label or name


def factor_label(part: Part, labels: Labels, with_unit: bool = False) -> str:
    """`part` is an outcome, or one factor of a coefficient."""
    column = part.columns[0]
    if part.form.startswith("log"):
        return f"{part.form}({column_label(column, labels)})"
    if part.factor == column:
        return column_label(column, labels, with_unit)
    powers = {f"I({column}**2)": "²", f"I({column}**3)": "³"}
    return column_label(column, labels) + powers[part.factor] if part.factor in powers else part.factor


def term_label(coefficient: Coefficient, labels: Labels, voice: Voice = ENGLISH) -> str:
    return " × ".join(factor_label(part, labels) for part in coefficient.parts) or voice("Intercept")


def coefficient_label(coefficient: Coefficient, labels: Labels, voice: Voice = ENGLISH) -> str:
    parts = [factor_label(part, labels) + (f": {part.level}" if part.level else "") for part in coefficient.parts]
    return " × ".join(parts) or voice("Intercept")


def event_label(outcome: Part, labels: Labels) -> str:
    """What a two-level outcome counts as 1."""
    name = factor_label(outcome, labels)
    if name.startswith("I("):
        return name[2:-1]
    return f"{name} = {outcome.level or 1}"


def outcome_label(outcome: Part, labels: Labels) -> str:
    return event_label(outcome, labels) if outcome.form == "dummy" else factor_label(outcome, labels, with_unit=True)


def estimator_label(model: ModelSpec, voice: Voice = ENGLISH) -> str:
    return voice(model.penalty.kind.capitalize() if model.penalty else model.kind.label)


def errors_label(model: ModelSpec, labels: Labels | None = None, voice: Voice = ENGLISH) -> str:
    if model.penalty:
        return f"{voice('none')} ({model.penalty.kind})"
    if (se := model.se).clusters:
        first, *others = (column_label(name, labels or {}) for name in se.clusters)
        return voice("clustered by {column}", column=voice("{a} and {b}", a=first, b=others[0]) if others else first)
    if se.kind == "hac":
        return voice("Newey-West, lag {n}", n=se.lags)
    return voice("classical") if se.kind == "classical" else voice("robust ({kind})", kind=se.kind)
