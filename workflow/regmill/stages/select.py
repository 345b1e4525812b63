"""A search among the terms of the widest model, and how stable its choice is."""

from collections.abc import Iterable

from regmill.config.formula import Formula, term_key, term_name
from regmill.data.sample import draw_sample
from regmill.files import Json
from regmill.problems import Problem
from regmill.stages.parquet import read_dataset
from regmill.stages.product import Product
from regmill.stages.stored_fit import design_of, only
from regmill.stats.selection import Stability, measure_stability, select_terms

_LISTED_MODELS = 15


def run(spec: Json, inputs: Json) -> Product:
    frame = read_dataset(inputs["data"], spec["columns"])
    sample = draw_sample(frame, spec)
    design, weights = design_of(spec, only(frame, sample.used))
    formula, search = design.formula, (design, spec["family"], weights, spec["search"])
    chosen, path = select_terms(*search)
    selected = [term_key(formula.terms[term]) for term in sorted(chosen)]
    numbers = {"n": len(design.outcome), "n_dropped": sample.dropped, "candidates": len(formula.terms)}
    numbers |= {"n_selected": len(selected), "selected": selected}  # type: ignore[dict-item]
    steps = [
        {"action": step.action, "k": step.k, "value": step.value, "chosen": step.terms == chosen}
        | {"terms": _names(formula, step.terms if step.term is None else [step.term])}
        for step in path
    ]
    record: Json = {"formula": formula.with_terms(chosen).text, "search": spec["search"], "path": steps}
    record["numbers"] = numbers
    if spec["stability"]:
        stability = measure_stability(*search, spec["stability"], spec["seed"])
        _add_stability(record, formula, chosen, stability)
    return Product(record)


def _names(formula: Formula, terms: Iterable[int]) -> list[str]:
    return [term_name(formula.terms[term]) for term in sorted(terms)]


def _add_stability(record: Json, formula: Formula, chosen: frozenset[int], stability: Stability) -> None:
    if not (searched := stability.chosen.total()):
        raise Problem("no resample can identify the widest model. Search forward, or offer fewer terms.", "stability")
    shares = [
        sum(count for terms, count in stability.chosen.items() if term in terms) / searched
        for term in range(len(formula.terms))
    ]
    record["numbers"]["stability"] = {
        "resamples": stability.resamples,
        "searched": searched,
        "unidentified": stability.unidentified,
        "distinct_models": len(stability.chosen),
        "same_model": stability.chosen[chosen] / searched,
        "terms": dict(zip(map(term_key, formula.terms), shares, strict=True)),
    }
    by_share = sorted(range(len(shares)), key=lambda term: -shares[term])
    record["term shares"] = [[term_name(formula.terms[term]), shares[term], term in chosen] for term in by_share]
    common = stability.chosen.most_common(_LISTED_MODELS)
    record["model shares"] = [[_names(formula, terms), count / searched, terms == chosen] for terms, count in common]
    if stability.unidentified:
        lost = stability.resamples - searched
        message = f"{stability.unidentified:,} of {stability.resamples:,} resamples cannot identify the widest model; "
        message += f"{lost:,} could not be searched" if lost else "those were searched among the models that they can"
        record["warnings"] = [[message, "stability"]]
