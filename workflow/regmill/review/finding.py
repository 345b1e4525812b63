"""One thing that was checked."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """Its texts mark what is private."""

    group: Literal["build", "claims", "documents", "drift"]
    name: str
    failure: str | None = None
