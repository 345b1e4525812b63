"""Finds the keys that a mistyped or partial one may mean."""

import re
from difflib import SequenceMatcher
from functools import cache
from typing import Any

from regmill.files import Json
from regmill.present.keys import flatten
from regmill.review.adoption.vocabulary import MEASURES

_ALIKE = 0.7


def near_keys(wanted: str, tree: Json) -> list[tuple[str, Any]]:
    """With their values, the nearest first. Each part of what is wanted must resemble a part of the key."""
    words = [_plain(word) for word in re.split(r"[.\s/]+", wanted.strip("{} ").partition("|")[0]) if _plain(word)]

    @cache
    def likeness(part: str) -> tuple[float, ...]:
        return tuple(_likeness(word, part) for word in words)

    found = []
    for key, value in flatten(tree):
        parts = key.split(".")
        best = [max(column) for column in zip(*map(likeness, parts), strict=True)]
        if best and min(best) > 0:
            found.append((sum(best), len(parts), key, value))
    top = max((score for score, *_ in found), default=0)
    close = sorted((one for one in found if one[0] > top - 0.15), key=lambda one: (-one[0], one[1]))
    return [(key, value) for _, _, key, value in close]


def _likeness(word: str, part: str) -> float:
    if word == (plain := _plain(part)):
        return 1
    if part in MEASURES and word in map(_plain, MEASURES[part].names.split(",")):
        return 0.9
    if len(word) > 1 and word in plain:
        return 0.8 if plain.startswith(word) else 0.7
    ratio = SequenceMatcher(None, word, plain).ratio()
    return 0.8 * ratio if ratio >= _ALIKE else 0


def _plain(text: str) -> str:
    return re.sub(r"r.?(squared?|sq|²)", "r2", re.sub(r"[\W_]", "", text.casefold()))
