"""The recorded numbers that have moved by more than machines differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from regmill.files import Json

_NOISE = 1e-7  # relative; processors and library versions differ from about the tenth digit
_SCALES = ("se", "sd", "observed", "rmse")  # a value that should be zero is noise beside these
_UNIT_FREE = (
    "statistic", "shift", "size", "skewness", "r2", "r2_adj", "r2_within", "pseudo_r2", "f", "chi2", "lr", "nested_f",
    "nested_lr", "delta_aic", "delta_aicc", "delta_bic", "delta_r2", "studentized", "cooks",
)  # fmt: skip
_WORDING = "reason"  # why a test does not apply


class Move(NamedTuple):
    key: str
    old: Any
    new: Any


def moves(old: Json, new: Json, prefix: str) -> Iterator[Move]:
    for name, before in old.items():
        now = new.get(name)
        if isinstance(before, dict):
            # The numbers of a named row or point that the config no longer asks for have not moved.
            if isinstance(now, dict) or (prefix.endswith(".terms.") and not _respelt(name, new)):
                yield from moves(before, now if isinstance(now, dict) else {}, f"{prefix}{name}.")
        elif (name in new or not new) and name != _WORDING and _differs(name, before, now, old, prefix):
            yield Move(prefix + name, before, now)


def _respelt(term: str, terms: Json) -> bool:
    """a:b and b:a are one term."""
    return any(sorted(other.split("_by_")) == sorted(term.split("_by_")) for other in terms)


def _differs(name: str, before: Any, now: Any, siblings: Json, prefix: str) -> bool:
    if not (isinstance(before, float) and isinstance(now, float)):
        return bool(before != now)
    if name == "p" or name.endswith("_p"):
        return abs(before - now) > 100 * _NOISE * max(before, now)  # a far tail magnifies its statistic's noise
    unit_free = name in _UNIT_FREE or ".correlations." in prefix
    scale = 1.0 if unit_free else max(abs(x) if isinstance(x := siblings.get(key), float) else 0.0 for key in _SCALES)
    return abs(before - now) > _NOISE * max(abs(before), abs(now), scale)
