"""A search among the terms of the widest model, and how stable its choice is."""

from collections.abc import Iterable

from msgspec.structs import replace

from regmill.analysis.selection import Stability, measure_stability, select_terms
from regmill.config.formula import Formula, term_key, term_name
from regmill.estimators.registry import fit_model
from regmill.files import Json
from regmill.problems import Problem
from regmill.records.lineups import Move, Selected, Share
from regmill.records.models import (
    ModelSpec,
    Search,
)
from regmill.stages.numeric.fit import usable_rows
from regmill.stages.numeric.parquet import read_dataset
from regmill.stages.numeric.stored_fit import model_on
from regmill.stages.protocol import Product, Remark

_LISTED_MODELS = 15


def select(spec: ModelSpec, data: str, rules: Search, resamples: int, seed: int) -> Product[Selected]:
    frame = read_dataset(data, spec.columns)
    used, counts = usable_rows(spec, frame)
    widest = fit_model(model_on(spec, frame, used))
    formula = widest.design.formula
    chosen, path = select_terms(widest, rules)
    selected = [term_key(formula.terms[term]) for term in sorted(chosen)]
    numbers: Json = {"n": counts["n"], "n_dropped": counts["n_dropped"], "candidates": len(formula.terms)}
    numbers |= {"n_selected": len(selected), "selected": selected}
    moves = [
        Move(
            one.action,
            one.k,
            one.value,
            one.terms == chosen,
            _names(formula, one.terms if one.term is None else [one.term]),
        )
        for one in path
    ]
    record, warnings = Selected(formula.with_terms(chosen).text, rules, moves, numbers), []
    if resamples:
        stability = measure_stability(widest, rules, len(chosen), resamples, seed)
        record = _with_stability(record, formula, chosen, stability)
        warnings = [_unidentified(stability)] if stability.unidentified else []
    return Product(record, {"formula.txt": f"{record.formula}\n".encode()}, warnings=warnings)


def _names(formula: Formula, terms: Iterable[int]) -> list[str]:
    return [term_name(formula.terms[term]) for term in sorted(terms)]


def _with_stability(record: Selected, formula: Formula, chosen: frozenset[int], stability: Stability) -> Selected:
    if not (searched := stability.chosen.total()):
        raise Problem("no resample can identify the widest model. Search forward, or offer fewer terms.", "stability")
    shares = [
        sum(count for terms, count in stability.chosen.items() if term in terms) / searched
        for term in range(len(formula.terms))
    ]
    numbers = {
        "resamples": stability.resamples,
        "searched": searched,
        "unidentified": stability.unidentified,
        "usual_size": stability.usual_size,
        "held_to": stability.held_to,
        "distinct_models": len(stability.chosen),
        "same_model": stability.chosen[chosen] / searched,
        "terms": dict(zip(map(term_key, formula.terms), shares, strict=True)),
    }
    by_share = sorted(range(len(shares)), key=lambda term: -shares[term])
    common = stability.chosen.most_common(_LISTED_MODELS)
    return replace(
        record,
        numbers=record.numbers | {"stability": numbers},
        term_shares=[Share(_names(formula, [term]), shares[term], term in chosen) for term in by_share],
        model_shares=[Share(_names(formula, terms), count / searched, terms == chosen) for terms, count in common],
    )


def _unidentified(stability: Stability) -> Remark:
    lost = stability.resamples - stability.chosen.total()
    message = f"{stability.unidentified:,} of {stability.resamples:,} resamples cannot identify the widest model; "
    message += f"{lost:,} could not be searched" if lost else "those were searched among the models that they can"
    return Remark(message, ("stability",))
