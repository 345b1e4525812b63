"""Mistakes that a user can mend, as opposed to bugs."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

ConfigPath = tuple[str | int, ...]


class Problem(Exception):
    """A cause and its way out. `at` leads from the config entry in hand to the key at fault."""

    def __init__(self, message: str, *at: str | int) -> None:
        super().__init__(message)
        self.message = message
        self.at: ConfigPath = at


class UsageError(Exception):
    """The command line or the config is wrong, so nothing can be built."""


@contextmanager
def blame(*at: str | int) -> Iterator[None]:
    """Place the problems raised inside at a config key."""
    try:
        yield
    except Problem as problem:
        problem.at = (*at, *problem.at)
        raise


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The nearest valid name, or the valid names when none is near."""
    known = {choice.casefold(): choice for choice in choices}
    if near := difflib.get_close_matches(wrong.casefold(), known, n=1):
        return f"Did you mean '{known[near[0]]}'?"
    return f"Choose from: {listing(known.values(), most=30)}." if known else "There is none to choose from."


def listing(items: Iterable[object], most: int = 6) -> str:
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
