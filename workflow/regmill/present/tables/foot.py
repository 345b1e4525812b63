"""What stands beneath the coefficients: the other parameters, hypotheses, and any number of the models."""

from collections.abc import Iterator
from typing import Any

from regmill.config.schema.tables import FootRow, TableOptions
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.keys import UnknownKey, resolve
from regmill.present.number_text import format_value
from regmill.present.tables.estimates import estimate_rows
from regmill.present.tables.lines import Column
from regmill.present.tables.neutral import Cell, Row, number_cell
from regmill.problems import Problem, listing

STATISTICS = {  # label, format
    "n": ("n", "d"),
    "r2": ("R²", ".3f"),
    "r2_adj": ("Adjusted R²", ".3f"),
    "r2_within": ("Within R²", ".3f"),
    "pseudo_r2": ("Pseudo-R²", ".3f"),
    "rse": ("Residual SE", None),
    "sigma": ("Sigma", None),
    "theta": ("Theta", None),
    "dispersion": ("Dispersion", None),
    "deviance": ("Deviance", ".1f"),
    "icc": ("Intraclass correlation", ".3f"),
    "r2_marginal": ("Marginal R²", ".3f"),
    "r2_conditional": ("Conditional R²", ".3f"),
    "persistence": ("Persistence", ".3f"),
    "cragg_donald": ("Cragg-Donald F", ".1f"),
    "f": ("F", ".2f"),
    "f_p": ("p of F", "p"),
    "loglik": ("Log-likelihood", ".1f"),
    "aic": ("AIC", ".1f"),
    "aicc": ("AICc", ".1f"),
    "bic": ("BIC", ".1f"),
    "k": ("Coefficients", "d"),
    "df_resid": ("Residual df", "d"),
    "n_dropped": ("Rows dropped", "d"),
    "n_censored": ("Censored rows", "d"),
    "n_singletons": ("Singletons dropped", "d"),
    "clusters": ("Clusters", "d"),
    "lambda": ("Lambda", None),
}
TESTS = {  # name, and what it looks for
    "reset": ("RESET", "a wrong form"),
    "curvature": ("Curvature", "a wrong form"),
    "breusch_pagan": ("Breusch-Pagan", "unequal variance"),
    "white": ("White", "unequal variance"),
    "jarque_bera": ("Jarque-Bera", "non-normal errors"),
    "shapiro_wilk": ("Shapiro-Wilk", "non-normal errors"),
    "durbin_watson": ("Durbin-Watson", "autocorrelation"),
    "breusch_godfrey": ("Breusch-Godfrey", "autocorrelation"),
    "ljung_box": ("Ljung-Box", "autocorrelation"),
    "ljung_box_squares": ("Ljung-Box on squares", "clustered volatility"),
    "arch": ("ARCH", "clustered volatility"),
    "adf": ("Dickey-Fuller", "a stationary outcome"),
    "sargan": ("Sargan", "invalid instruments"),
    "wu_hausman": ("Wu-Hausman", "endogeneity"),
    "overdispersion": ("Overdispersion", "excess variance"),
    "random_effects": ("Likelihood ratio", "random effects"),
}
RATIOS = {"odds_ratio": "Odds ratio", "rate_ratio": "Rate ratio", "mean_ratio": "Ratio of means"}
_USUAL = (
    "n", "n_censored", "r2", "r2_adj", "r2_within", "pseudo_r2", "rse", "sigma", "theta", "dispersion", "icc",
    "persistence", "lambda",
)  # fmt: skip
_LONGEST_EQUATION = 30
_GREEK = {"omega": "ω", "alpha": "α", "beta": "β"}
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def parameters_of(column: Column, voice: Voice) -> Iterator[tuple[str, Json]]:
    """The label and the estimate of each parameter of a model of the variance, and of each random effect."""
    for key, term in (column.numbers.get("variance") or {}).items():
        name, _, lag = key.partition("_")
        if isinstance(term, dict):
            yield voice("Variance: {parameter}", parameter=_GREEK.get(name, name) + lag.translate(_LOWERED)), term
    labels = {line.key: line.label for line in column.lines}
    for group, effects in (column.numbers.get("random") or {}).items():
        for key, effect in effects.items():
            if isinstance(effect, dict) and "sd" in effect:
                label = voice("SD of {term} ({group})", term=labels.get(key, key), group=group)
                yield label, {"estimate": effect["sd"]}


def parameter_rows(columns: list[Column], options: TableOptions, voice: Voice) -> list[Row]:
    found = [dict(parameters_of(column, voice)) for column in columns]
    labels = dict.fromkeys(label for own in found for label in own)
    return [row for label in labels for row in estimate_rows(label, [own.get(label) for own in found], options, voice)]


def foot_blocks(columns: list[Column], options: TableOptions, voice: Voice) -> list[list[Row]]:
    """The hypotheses, and then the measures."""
    if options.stats is not None:
        return [[row for wanted in options.stats for row in _rows(wanted, columns, options, voice)]]

    def under(group: str, last: str = "") -> list[str]:
        return list(dict.fromkeys(f"{group}.{name}{last}" for one in columns for name in one.numbers.get(group) or ()))

    usual = [key for key in _USUAL if any(_is_usual(key, column.numbers) for column in columns)]
    return [
        [row for key in keys for row in _rows(FootRow.model_construct(key=key), columns, options, voice)]
        for keys in (under("hypotheses"), usual + under("groups", ".n") + under("first_stage", ".f"))
    ]


def foot_text(column: Column, options: TableOptions, voice: Voice) -> str:
    """The measures of one model, as a sentence."""
    rows = foot_blocks([column], options, voice)[-1]
    return "; ".join(f"{label.text} = {value.plain}" for label, value in rows if label.text and value.text)


def _is_usual(key: str, numbers: Json) -> bool:
    repeats = (key == "dispersion" and (numbers.get(key) == 1 or "theta" in numbers)) or (
        key == "r2_adj" and "r2_within" in numbers
    )
    return numbers.get(key) is not None and not repeats


def _rows(wanted: FootRow, columns: list[Column], options: TableOptions, voice: Voice) -> list[Row]:
    values, parts = _values(wanted.key, columns)
    label, format = _label_and_format(parts, columns, voice)
    label, groups = wanted.label or label, [value for value in values if isinstance(value, dict)]
    if any("estimate" in group for group in groups):
        return estimate_rows(
            label, [value if value and "estimate" in value else None for value in values], options, voice
        )
    if groups and all("p" in group for group in groups):
        label = wanted.label or voice("{test}, p", test=label)
        values, format = [value and value["p"] for value in values], "p"
    elif groups:
        raise Problem(f"'{wanted.key}' is a group of numbers. Add one of its keys: {listing(groups[0], 25)}.", "stats")
    elif options.stats_digits is not None and format != "p" and any(isinstance(value, float) for value in values):
        format = format if format == "d" else f".{options.stats_digits}f"
    return [[Cell(label), *(_cell(value, wanted.format or format, voice) for value in values)]]


def _values(key: str, columns: list[Column]) -> tuple[list[Any], list[str]]:
    """Each model's, with None for one that lacks it; and the parts of the key."""
    values, parts, mistake = list[Any](), [key] if key in STATISTICS else [], ""
    for column in columns:
        try:
            parts, value = resolve(column.numbers, key), column.numbers
        except UnknownKey as unknown:
            values.append(None)
            mistake = mistake or unknown.message.replace("the project has", "the models have")
            continue
        for part in parts:
            value = value[part]
        values.append(value)
    if not parts:
        raise Problem(mistake, "stats")
    return values, parts


def _label_and_format(parts: list[str], columns: list[Column], voice: Voice) -> tuple[str, str | None]:
    format = "p" if parts[-1] == "p" or parts[-1].endswith("_p") else None
    match parts:
        case [key] if key in STATISTICS:
            return voice(STATISTICS[key][0]), STATISTICS[key][1]
        case ["first_stage", key, "f"]:
            if len({name for column in columns for name in column.numbers.get("first_stage") or ()}) == 1:
                return voice("First-stage F"), ".1f"
            label = next((line.label for column in columns for line in column.lines if line.key == key), key)
            return f"{voice('First-stage F')} ({label})", ".1f"
        case ["tests", name, *rest] if name in TESTS and rest in ([], ["statistic"], ["p"]):
            return voice("{test}, p", test=voice(TESTS[name][0])) if format else voice(TESTS[name][0]), format
        case ["groups", name, "n"]:
            return voice("Groups ({group})", group=name), "d"
        case ["hypotheses", name, *rest]:
            text, *others = {column.hypotheses[name] for column in columns if name in column.hypotheses}
            is_clear = "=" in text and len(text) <= _LONGEST_EQUATION and not others
            return ", ".join([text if is_clear else name, *rest]), format
    return " ".join(parts), format


def _cell(value: Any, format: str | None, voice: Voice) -> Cell:
    if isinstance(value, bool):
        return Cell(voice("Yes") if value else voice("No"))
    return Cell(format_value(value)) if isinstance(value, list) else number_cell(value, format, voice.decimal)
