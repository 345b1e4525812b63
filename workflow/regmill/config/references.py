"""Checks that span entries: names, what they refer to, and what can be compared."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

from regmill.config.estimators import Offer
from regmill.config.formula import parse_formula, term_key, term_name
from regmill.config.schema.base import NAME, NAME_RULE
from regmill.config.schema.evaluations import Split
from regmill.config.schema.language import unusable_words
from regmill.config.schema.models import Model
from regmill.config.schema.project import Config
from regmill.problems import Problem, suggest

FILLED_DOCUMENTS = (".md", ".markdown", ".html", ".htm", ".pptx", ".docx")
SCANNED_DOCUMENTS = (".qmd", ".tex", ".typ")
IMPORTED_FIGURES = (".png", ".svg", ".pdf")
_DEVICE = re.compile(r"aux|con|nul|prn|(com|lpt)[1-9]", re.I)
_RESERVED = ("datasets", "models", "selections", "comparisons", "evaluations", "numbers", "table", "figure")


def check_references(config: Config, declared: dict[str, list[str]], grids: dict[str, list[str]]) -> list[Problem]:
    """Also settles what was left implicit: the only dataset, the members of a grid, and the spelling of paths."""
    return [
        *_names(declared, grids),
        *_datasets(config, declared["datasets"], grids),
        *_lineups(config, {*declared["models"], *declared["selections"]}, grids),
        *_figures(config, declared, grids),
        *_kept_terms(config),
        *_paths(config),
        *_imports(config),
        *unusable_words(config.words, config.language, _labels(config)),
    ]


def _labels(config: Config) -> list[str]:
    columns = [column for dataset in config.datasets.values() for column in dataset.columns.values()]
    labels = [one.label for one in (*config.models.values(), *config.selections.values())]
    return list(filter(None, [*labels, *(text for column in columns for text in (column.label, column.unit))]))


def _names(declared: dict[str, list[str]], grids: dict[str, list[str]]) -> Iterator[Problem]:
    seen: dict[tuple[str, str], str] = {}
    for section, names in declared.items():
        space = "models" if section == "selections" else section
        for name in names:
            if not NAME.fullmatch(name):
                yield Problem(f"'{name}' cannot be a name. {NAME_RULE}", section, name)
            elif os.name == "nt" and section != "numbers" and _DEVICE.fullmatch(name):
                yield Problem(f"Windows allows no folder named '{name}'. Rename it, as to {name}_1.", section, name)
            elif section == "numbers" and name in _RESERVED:
                yield Problem(f"'{name}' is a reserved word in documents. Choose another name.", section, name)
            elif (space, name.casefold()) in seen or (space == "models" and name in grids):
                other = seen.get((space, name.casefold()), f"the grid {name}")
                yield Problem(f"duplicate of {other} (letter case aside). Rename one.", section, name)
            seen[space, name.casefold()] = f"{section}.{name}"


def _datasets(config: Config, datasets: list[str], grids: dict[str, list[str]]) -> Iterator[Problem]:
    for section in ("models", "selections", "summaries", "figures"):
        for name, model in getattr(config, section).items():
            if section == "figures" and model.source != "dataset":
                continue
            if model.dataset is None and len(datasets) == 1:
                model.dataset = datasets[0]
            elif model.dataset is None:
                yield Problem(f"say which dataset it uses. {suggest('', datasets)}", section, name, "dataset")
            elif model.dataset not in datasets:
                message = f"there is no dataset '{model.dataset}'. {suggest(model.dataset, datasets)}"
                yield Problem(message, section, name, "dataset")
    fitted: dict[str, Model] = {**config.models, **config.selections}
    for name, evaluation in config.evaluations.items():
        later = evaluation.split.dataset if isinstance(evaluation.split, Split) else None
        if later and later not in datasets:
            yield Problem(f"there is no dataset '{later}'. {suggest(later, datasets)}", "evaluations", name, "split")
        elif later and any(
            model.dataset == later
            for key, model in fitted.items()
            if key in grids.get(evaluation.models[0], evaluation.models)
        ):
            yield Problem(
                f"the models are fitted on {later}, so its rows are not unseen. Name another.",
                "evaluations",
                name,
                "split",
            )


def _lineups(config: Config, known: set[str], grids: dict[str, list[str]]) -> Iterator[Problem]:
    valid: dict[str, Model] = {**config.models, **config.selections}
    for section in ("comparisons", "tables", "evaluations"):
        for name, lineup in getattr(config, section).items():
            lineup.models = [member for given in lineup.models for member in grids.get(given, [given])]
            messages = [
                f"there is no model '{member}'. {suggest(member, [*sorted(known), *grids])}"
                for member in lineup.models
                if member not in known
            ]
            messages += [f"'{one}' is listed twice." for one, count in Counter(lineup.models).items() if count > 1]
            if section != "tables":
                models = {member: valid[member] for member in lineup.models if member in valid}
                messages += _incomparable(models, by_likelihood=section == "comparisons")
            yield from (Problem(message, section, name, "models") for message in messages)


def _figures(config: Config, declared: dict[str, list[str]], grids: dict[str, list[str]]) -> Iterator[Problem]:
    models = [*declared["models"], *declared["selections"]]
    for name, figure in config.figures.items():
        if figure.models:
            figure.models = [member for given in figure.models for member in grids.get(given, [given])]
        if (key := figure.source) != "dataset":
            noun = key.removesuffix("s")
            known = models if noun == "model" else declared[f"{noun}s"]
            for given in (given for given in figure.models or [getattr(figure, key)] if given not in known):
                yield Problem(f"there is no {noun} '{given}'. {suggest(given, known)}", "figures", name, key)


def _incomparable(models: dict[str, Model], by_likelihood: bool) -> Iterator[str]:
    way_out = "Put them under tables: to show them side by side without a ranking."
    traits = {
        name: {
            "dataset": model.dataset,
            "outcome": str(parse_formula(model.formula).outcome),
            "likelihood": by_likelihood and _likelihood(model),
            "weights": _weighting(model) if by_likelihood else None,
        }
        for name, model in models.items()
    }
    first = next(iter(models), "")
    for name, model in models.items():
        if by_likelihood and model.penalty:
            yield f"{name} is penalised, so it has no AIC or BIC. Judge it under evaluations: instead."
        elif by_likelihood and not model.kind.measure:
            yield f"{name} cannot be ranked: {model.kind.label} has no likelihood, and so no AIC or BIC. {way_out}"
            return
        for trait, value in traits[name].items():
            if value != (other := traits[first][trait]) and None not in (value, other):
                cause = f"they differ in {trait} ({other} against {value})"
                yield f"{first} and {name} cannot be compared: {cause}. {way_out}"
                return


def _likelihood(model: Model) -> str | None:
    """A density cannot be ranked against a probability. A tobit has both, in shares that its limits set."""
    if model.kind.measure == "censored" and model.limits:
        ends = [f"{end:g}" for end in (model.limits.lower, model.limits.upper) if end is not None]
        return f"censored at {' and '.join(ends)}"
    return model.kind.measure and {"count": "probability of a count", "density": "density"}.get(
        model.kind.measure, "binomial"
    )


def _weighting(model: Model) -> str:
    """Least squares takes a weight as a precision, and a likelihood as a number of like rows."""
    as_precision = Offer.NORMAL_RESIDUALS in model.kind.offers
    return f"{model.weights} as {'precisions' if as_precision else 'frequencies'}" if model.weights else "none"


def _kept_terms(config: Config) -> Iterator[Problem]:
    for name, selection in config.selections.items():
        terms = parse_formula(selection.formula).terms
        known = {
            spelling.replace(" ", ""): term_name(term)
            for term in terms
            for factors in (term[::-1], term)
            for spelling in (term_name(factors), term_key(factors))
        }
        for kept in selection.keep:
            if kept.replace(" ", "") not in known:
                message = f"'{kept}' is not a term of the formula. {suggest(kept, known.values())}"
                yield Problem(message, "selections", name, "keep")
        selection.keep = sorted({known.get(kept.replace(" ", ""), kept) for kept in selection.keep})


def _paths(config: Config) -> Iterator[Problem]:
    config.results = _normal(config.results)
    if not _is_inside(config.results) or config.results.split("/")[0] in (".", ".regmill", ".snakemake", ".git"):
        yield Problem("results must be a folder of its own inside the project, such as results/week2.", "results")
    config.documents = list(dict.fromkeys(map(_normal, config.documents)))
    for index, document in enumerate(config.documents):
        if not document.lower().endswith(kinds := FILLED_DOCUMENTS + SCANNED_DOCUMENTS):
            yield Problem(
                f"{document} is not a kind of document that regmill reads: {' '.join(kinds)}.", "documents", index
            )
        elif not _is_inside(document) or PurePosixPath(document).is_relative_to(config.results):
            yield Problem(f"keep {document} inside the project, and outside {config.results}/.", "documents", index)
    for name, dataset in config.datasets.items():
        if dataset.path:
            dataset.path = _normal(dataset.path)
            if PurePosixPath(dataset.path).is_relative_to(config.results):
                message = f"{dataset.path} is inside {config.results}/, where regmill writes. Move one of them."
                yield Problem(message, "datasets", name, "path")


def _imports(config: Config) -> Iterator[Problem]:
    config.imports = {name: _normal(path) for name, path in config.imports.items()}
    yield from _names({"imports": list(config.imports)}, {})
    for name, path in config.imports.items():
        if not path.lower().endswith(kinds := (".json", ".csv", *IMPORTED_FIGURES)):
            yield Problem(f"{path} is not a kind of file that regmill imports: {' '.join(kinds)}.", "imports", name)
        elif PurePosixPath(path).is_relative_to(config.results):
            yield Problem(f"{path} is inside {config.results}/, where regmill writes. Move it.", "imports", name)


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _is_inside(path: str) -> bool:
    return not PureWindowsPath(path).anchor and path.split("/")[0] != ".."
