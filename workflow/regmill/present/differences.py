"""What a reader would see changed in a number, a table or a figure, old beside new."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from regmill.problems import listing
from regmill.records.lock import Cause, Content, Difference, Drawn, Grid, Printed

_NUMBER = re.compile(r"(-?\d+(?:[.,\u202f]\d+)*(?:e[-+]\d+)?)")
_PARTS_OF_A_FIGURE = {
    "line": "lines",
    "area": "bands or bars",
    "text": "labels",
    "words": "wording",
    "style": "styling",
}
_MARKS = ("points", "line", "area", "text")
_NOTHING = "(none)"
_ZERO = re.compile(r"-?[0.,]+|.*e-[1-9]\d+")  # what is left of a sum that should cancel

_RowName = tuple[tuple[str, ...], int]  # its labels, and how many rows above it go by them too


def difference(old: Content, new: Content) -> Difference | None:
    if old == new:
        return None
    if isinstance(old, Printed) and isinstance(new, Printed):
        return Difference([_beside(old.text, new.text)])
    if isinstance(old, Grid) and isinstance(new, Grid) and old.rows:
        return _of_tables(old, new)
    if isinstance(old, Drawn) and isinstance(new, Drawn):
        return _of_figures(new.plotted.changes_from(old.plotted))
    return Difference(["the file has changed"])


def _of_figures(changes: list[str]) -> Difference | None:
    """Places are known as shares of their panel, so on other axes it cannot be told which marks changed in value."""
    rescaled = "axes" in changes and any(part in _MARKS for part in changes)
    parts = [_PARTS_OF_A_FIGURE.get(part, part) for part in changes if not (rescaled and part in _MARKS)]
    moved = ", so what is on them has moved" if rescaled else ""
    return Difference([f"it has other {', '.join(parts)}{moved}"]) if parts else None


def summed_up(causes: Iterable[Cause]) -> str:
    """Such as 'the values of age, wage; the formula of m'."""
    names: dict[str, dict[str, None]] = {}
    for what, name in causes:
        names.setdefault(what, {})[name] = None
    return "; ".join(f"{what} {listing(own)}".strip() for what, own in names.items())


def only_last_digits(old: Content, new: Content) -> bool:
    """Whether they differ as two roundings of nearly one value can."""
    before, now = _texts(old), _texts(new)
    return bool(now) and len(before) == len(now) and all(map(_rounded_apart, before, now))


def _texts(content: Content) -> list[str]:
    if isinstance(content, Grid):
        return [content.title, *(cell for row in content.rows for cell in row), *content.notes]
    return [content.text] if isinstance(content, Printed) else []


def _rounded_apart(old: str, new: str) -> bool:
    before, now = _NUMBER.split(old), _NUMBER.split(new)
    return before[::2] == now[::2] and all(map(_are_neighbours, before[1::2], now[1::2]))


def _are_neighbours(old: str, new: str) -> bool:
    if all(_ZERO.fullmatch(text) for text in (old, new)):
        return True
    (before, _, old_power), (now, _, new_power) = old.partition("e"), new.partition("e")
    return old_power == new_power and abs(int(re.sub(r"[^-\d]", "", before)) - int(re.sub(r"[^-\d]", "", now))) <= 1


def _beside(old: str, new: str) -> str:
    return f"{old or _NOTHING} → {new or _NOTHING}"


def _of_tables(old: Grid, new: Grid) -> Difference:
    remarks = [f"title: {_beside(old.title, new.title)}"] if old.title != new.title else []
    before, now = dict(_named_rows(old)), dict(_named_rows(new))
    names = list({**now, **before})
    if len(before) == len(now) and _relabelled(before, now):
        pairs = list(zip(before.values(), now.values(), strict=True))
    else:
        pairs = [(before.get(name, []), now.get(name, [])) for name in names]
        if [name for name in before if name in now] != [name for name in now if name in before]:
            remarks.append("the rows are in another order")
    rows = [_changed_cells(old.rows[0], new.rows[0], len(old.rows[0]) + len(new.rows[0]))]
    for (labels, below), (was, is_now) in zip(names, pairs, strict=False):
        if was != is_now:
            cells = _changed_cells(was, is_now, new.labels)
            # An error's row has no label of its own, and needs one where its estimate's row is left out.
            unlabelled = below and not cells[0] and before.get((labels, 0)) == now.get((labels, 0))
            rows.append([f"{' '.join(labels)}, beneath", *cells[1:]] if unlabelled else cells)
    gone, added = [one for one in old.notes if one not in new.notes], [one for one in new.notes if one not in old.notes]
    remarks += [f"note: {_beside(*pair)}" for pair in zip_longest(gone, added, fillvalue="")]
    if len(rows) == 1 and old.rows[0] == new.rows[0]:
        return Difference(remarks or ["it is laid out in another way"])
    width = max(map(len, rows))
    return Difference(remarks, [row + [""] * (width - len(row)) for row in rows])


def _named_rows(grid: Grid) -> Iterator[tuple[_RowName, list[str]]]:
    labels, seen = tuple[str, ...](), Counter[tuple[str, ...]]()
    for row in grid.rows[1:]:
        labels = tuple(row[: grid.labels]) if any(row[: grid.labels]) else labels
        yield (labels, seen[labels]), row
        seen[labels] += 1


def _relabelled(before: dict[_RowName, list[str]], now: dict[_RowName, list[str]]) -> bool:
    """The rows that both have are where they were."""
    return all(old == new or (old not in now and new not in before) for old, new in zip(before, now, strict=True))


def _changed_cells(old: list[str], new: list[str], labels: int) -> list[str]:
    """The first `labels` cells are kept even if they are as they were."""
    cells = enumerate(zip_longest(old, new, fillvalue=""))
    return [_beside(was, now) if was != now else now if index < labels else "" for index, (was, now) in cells]
