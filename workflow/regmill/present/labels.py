"""What readers call a column, a factor and a coefficient."""

from regmill.files import Json


def column_label(name: str, labels: Json, with_unit: bool = False) -> str:
    about = labels.get(name, {})
    label: str = about.get("label", name)
    return f"{label} ({about['unit']})" if with_unit and "unit" in about else label


def factor_label(part: Json, labels: Json, with_unit: bool = False) -> str:
    """`part` is an outcome, or one factor of a coefficient."""
    column = part["columns"][0]
    if part["form"].startswith("log"):
        return f"{part['form']}({column_label(column, labels)})"
    if part["factor"] == column:
        return column_label(column, labels, with_unit)
    powers = {f"I({column}**2)": "²", f"I({column}**3)": "³"}
    return column_label(column, labels) + powers[part["factor"]] if part["factor"] in powers else str(part["factor"])


def term_label(coefficient: Json, labels: Json) -> str:
    return " × ".join(factor_label(part, labels) for part in coefficient["parts"]) or "Intercept"


def coefficient_label(coefficient: Json, labels: Json) -> str:
    parts = [
        factor_label(part, labels) + (f": {part['level']}" if part["level"] else "") for part in coefficient["parts"]
    ]
    return " × ".join(parts) or "Intercept"


def event_label(outcome: Json, labels: Json) -> str:
    """What a two-level outcome counts as 1."""
    name = factor_label(outcome, labels)
    if name.startswith("I("):
        return name[2:-1]
    return f"{name} = {outcome['event'] or 1}"


def outcome_label(outcome: Json, labels: Json) -> str:
    return event_label(outcome, labels) if outcome["form"] == "dummy" else factor_label(outcome, labels, with_unit=True)


def errors_label(fit: Json) -> str:
    if fit["penalty"]:
        return f"none ({fit['penalty']['kind']})"
    if isinstance(se := fit["se"], str):
        return "classical" if se == "classical" else f"robust ({se})"
    return f"clustered by {se['cluster']}" if "cluster" in se else f"Newey-West, lag {se['hac']}"
