"""What a summary reports of the parts of a model that are not coefficients."""

from collections.abc import Iterator

from regmill.files import Json
from regmill.present.number_text import p_text, prose
from regmill.problems import counted
from regmill.records.models import Fitted

_MEASURES = {
    "r2_within": "within R²",
    "dispersion": "Pearson dispersion",
    "theta": "theta",
    "sigma": "sigma",
    "persistence": "persistence",
    "icc": "intraclass correlation",
    "r2_marginal": "marginal R²",
    "r2_conditional": "conditional R²",
}
_TESTS = {
    "overdispersion": "overdispersion",
    "sargan": "Sargan",
    "wu_hausman": "Wu-Hausman",
    "random_effects": "likelihood ratio against no random effects",
    "ljung_box": "Ljung-Box of the residuals",
    "ljung_box_squares": "Ljung-Box of their squares",
    "adf": "augmented Dickey-Fuller of the outcome",
}


def estimator_facts(numbers: Json) -> Iterator[str]:
    if absorbed := numbers.get("absorbed"):
        text = ", ".join(f"{name} ({counted(levels, 'level')})" for name, levels in absorbed.items())
        dropped = numbers["n_singletons"] + numbers.get("n_only_zeros", 0)
        yield f"Absorbed effects: {text}." + (
            f" {counted(dropped, 'row')} that they fit exactly left out." if dropped else ""
        )
    if "n_censored" in numbers:
        yield f"Censored rows: {numbers['n_censored']:,}."
    for key, stage in numbers.get("first_stage", {}).items():
        if stage["f"] is not None:
            yield f"First stage of {key}: F {prose(stage['f'])} ({p_text(stage['p'])})."
    if variance := numbers.get("variance"):
        yield f"Variance: {', '.join(f'{key} {_with_error(term)}' for key, term in variance.items())}."
    for group, effects in numbers.get("random", {}).items():
        spreads = ", ".join(f"{key} {prose(effect['sd'])}" for key, effect in effects.items())
        yield f"SD between the {numbers['groups'][group]['n']:,} levels of {group}: {spreads}."
    if numbers.get("boundary"):
        yield "A parameter of the variance is on the boundary of what it can be."
    if measures := [f"{name} {prose(numbers[key])}" for key, name in _MEASURES.items() if numbers.get(key) is not None]:
        yield f"Also: {', '.join(measures)}."
    tests = {name: numbers.get("tests", {}).get(key, {}) for key, name in _TESTS.items()}
    if cited := [
        f"{name} {prose(x['statistic'])} ({p_text(x['p'])})" for name, x in tests.items() if x.get("p") is not None
    ]:
        yield f"Tests: {'; '.join(cited)}."


def hypothesis_lines(fit: Fitted) -> Iterator[str]:
    for name, given in fit.model.hypotheses:
        found, text = fit.numbers["hypotheses"][name], given if isinstance(given, str) else " and ".join(given)
        if found["p"] is None:
            yield f"{name}: {text} cannot be tested, as {found.get('reason', 'the errors are too coarse')}."
        elif "estimate" in found:
            what = "the sides differ by" if "==" in text else "estimated at"
            interval = f"95% interval {prose(found['low'])} to {prose(found['high'])}"
            yield f"{name}: {text}: {what} {_with_error(found)}, {interval}, {p_text(found['p'])}."
        else:
            statistic = f"F {prose(found['f'])}" if "f" in found else f"χ² {prose(found['chi2'])}"
            yield f"{name}: {text}: {statistic} on {found['df']} df, {p_text(found['p'])}."


def _with_error(term: Json) -> str:
    return prose(term["estimate"]) + ("" if term["se"] is None else f" (SE {prose(term['se'])})")
