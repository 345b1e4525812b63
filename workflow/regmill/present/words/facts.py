"""What a summary reports of the parts of a model that are not coefficients."""

from collections.abc import Iterator

from regmill.files import Json
from regmill.present.words.wording import Wording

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


def estimator_facts(numbers: Json, say: Wording) -> Iterator[str]:
    if absorbed := numbers.get("absorbed"):
        text = ", ".join(f"{name} ({say.counted(levels, 'level')})" for name, levels in absorbed.items())
        dropped = numbers["n_singletons"] + numbers.get("n_only_zeros", 0)
        yield f"Absorbed effects: {text}." + (
            f" {say.counted(dropped, 'row')} that they fit exactly left out." if dropped else ""
        )
    if "n_censored" in numbers:
        yield f"Censored rows: {say.number(numbers['n_censored'])}."
    for key, stage in numbers.get("first_stage", {}).items():
        if stage["f"] is not None:
            yield f"First stage of {key}: F {say.number(stage['f'])} ({say.p(stage['p'])})."
    if variance := numbers.get("variance"):
        yield f"Variance: {', '.join(f'{key} {_with_error(term, say)}' for key, term in variance.items())}."
    for group, effects in numbers.get("random", {}).items():
        spreads = ", ".join(f"{key} {say.number(effect['sd'])}" for key, effect in effects.items())
        yield f"SD between the {say.number(numbers['groups'][group]['n'])} levels of {group}: {spreads}."
    if measures := [
        f"{name} {say.number(numbers[key])}" for key, name in _MEASURES.items() if numbers.get(key) is not None
    ]:
        yield f"Also: {', '.join(measures)}."
    tests = {name: numbers.get("tests", {}).get(key, {}) for key, name in _TESTS.items()}
    if cited := [
        f"{name} {say.number(x['statistic'])} ({say.p(x['p'])})" for name, x in tests.items() if x.get("p") is not None
    ]:
        yield f"Tests: {'; '.join(cited)}."


def hypothesis_lines(say: Wording) -> Iterator[str]:
    fit = say.fit
    for name, given in fit.model.hypotheses:
        found, text = fit.numbers["hypotheses"][name], given if isinstance(given, str) else " and ".join(given)
        if found["p"] is None:
            yield f"{name}: {text} cannot be tested, as {found.get('reason', 'the errors are too coarse')}."
        elif "estimate" in found:
            what = "the sides differ by" if "==" in text else "estimated at"
            interval = f"95% interval {say.number(found['low'])} to {say.number(found['high'])}"
            yield f"{name}: {text}: {what} {_with_error(found, say)}, {interval}, {say.p(found['p'])}."
        else:
            statistic = f"F {say.number(found['f'])}" if "f" in found else f"χ² {say.number(found['chi2'])}"
            yield f"{name}: {text}: {statistic} on {found['df']} df, {say.p(found['p'])}."


def _with_error(term: Json, say: Wording) -> str:
    return say.number(term["estimate"]) + ("" if term["se"] is None else f" (SE {say.number(term['se'])})")
