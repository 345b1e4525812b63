"""A message marks the cells and the names of rows that it quotes, so that CI can leave them out."""

import os
import re
from urllib.parse import urlsplit

# Unicode sets these two aside for a program's own use, so no text has them.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARKED = re.compile(f"{_OPEN}[^{_CLOSE}]*{_CLOSE}?")
WITHHELD = "[withheld]"


def private(value: object) -> str:
    return f"{_OPEN}{revealed(str(value))}{_CLOSE}"


def revealed(text: str) -> str:
    return text.replace(_OPEN, "").replace(_CLOSE, "")


def withheld(text: str) -> str:
    return _MARKED.sub(WITHHELD, text)


def is_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def for_terminal(text: str) -> str:
    """Under CI, the terminal is a log that others can read."""
    return withheld(text) if is_ci() else revealed(text)


def public_address(url: str) -> str:
    """Without the user, the query and the fragment, which is where tokens go."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
