"""One thing that was checked."""

from typing import NamedTuple


class Finding(NamedTuple):
    group: str  # build, claims or drift
    name: str
    failure: str | None = None
    shown: bool = False  # by a document
