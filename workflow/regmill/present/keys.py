"""Dotted keys into the tree of numbers."""

import re
from collections.abc import Iterator
from typing import Any

from regmill.config.names import same_key
from regmill.problems import Problem, listing, suggest

SECTIONS = ("datasets", "models", "selections", "comparisons", "evaluations", "summaries", "imports", "numbers")


class UnknownKey(Problem):
    pass


def look_up(tree: dict[str, Any], key: str) -> Any:
    if re.search(r":[,+.\d]*[a-z%]$", key):
        raise UnknownKey(f"unknown key '{key}'. A format follows a bar: {' | '.join(key.rsplit(':', 1))}")
    value: Any = tree
    for part in resolve(tree, key):
        value = value[part]
    if isinstance(value, dict):
        raise UnknownKey(f"'{key}' is a group of numbers. Add one of its keys: {listing(value, 25)}.")
    return value


def resolve(tree: dict[str, Any], key: str) -> list[str]:
    """The key's parts as the tree spells them. Underscores may stand for the spaces and signs in a name."""
    value, found = tree, list[str]()
    for part in key.replace("`", "").split("."):
        choices = value if isinstance(value, dict) else {}
        matches = [part] if part in choices else [name for name in choices if same_key(name, part)]
        if len(matches) != 1:
            if not choices and found:
                raise UnknownKey(f"unknown key '{key}': there is nothing under {'.'.join(found)}.")
            offered = choices if found else [*choices.get("numbers", ()), *choices]
            raise UnknownKey(
                f"unknown key '{key}': {'.'.join(found) or 'the project'} has no '{part}'. {suggest(part, offered)}"
            )
        found.append(matches[0])
        value = value[matches[0]]
    return found


def flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
