"""Datasets that are made from others: that those exist, form no circle, and pass on their order."""

import graphlib
from collections.abc import Iterator, Mapping

from regmill.config.schema.datasets import Dataset, Panel
from regmill.problems import ConfigPath, Problem, suggest


def check_lineage(
    datasets: dict[str, Dataset], declared: list[str], grids: Mapping[str, list[str]]
) -> Iterator[Problem]:
    known = set(declared)
    for name, dataset in datasets.items():
        named: list[tuple[ConfigPath, str]] = [(("from",), dataset.parent)] if dataset.parent else []
        for index, step in enumerate(dataset.steps):
            if step.stack:  # a grid means its members, but for the one that the others are put under
                step.stack = [
                    one
                    for given in step.stack
                    for one in grids.get(given, [given])
                    if one != dataset.parent or given == one
                ]
                if not step.stack or len(set(step.stack)) < len(step.stack):
                    yield Problem("list each dataset to add once.", "datasets", name, "steps", index, "stack")
            named += [(("steps", index, step.kind), other) for other in step.datasets]
        for at, other in named:
            if other not in known:
                yield Problem(f"there is no dataset '{other}'. {suggest(other, declared)}", "datasets", name, *at)
    try:
        order = list(graphlib.TopologicalSorter({name: one.reads for name, one in datasets.items()}).static_order())
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        yield Problem(f"a dataset cannot be made from itself: {' reads '.join(circle)}.", "datasets", circle[0])
        return
    for name in order:
        if name in datasets and (parent := datasets.get(datasets[name].parent or "")):
            _inherit_order(datasets[name], parent)


def _inherit_order(dataset: Dataset, parent: Dataset) -> None:
    """The parent's panel or time still holds while a row is what it was, and those columns are there."""
    names = parent.sequence
    for step in dataset.steps:
        if step.longer or step.wider or step.summarise:
            return
        renamed = {old.casefold(): new for new, old in (step.select or step.rename or {}).items()}
        if step.select and not all(name.casefold() in renamed for name in names.values()):
            return
        names = {key: renamed.get(name.casefold(), name) for key, name in names.items()}
    if names and not dataset.sequence:
        dataset.panel, dataset.time = (Panel(**names), None) if "unit" in names else (None, names["time"])
