"""How names in the config meet names in the data, and how both become keys."""

import re
import unicodedata
from collections.abc import Collection

from regmill.problems import Problem, suggest

_SIGNS = {"+": "plus", "<": "lt", ">": "gt", "≤": "le", "≥": "ge"}


def tidy(text: str) -> str:
    """One spelling for texts that look the same: composed accents, single spaces, none at the ends."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").replace("\ufeff", "").split())


def slug(text: str) -> str:
    """Letters, digits and underscores. Signs are spelt out, so that grades A+, A and A- keep apart."""
    if text.isidentifier():
        return text
    text = re.sub(r"^-|-$", " minus ", text)
    text = "".join(f" {_SIGNS[sign]} " if sign in _SIGNS else sign for sign in text)
    return "_".join(re.findall(r"\w+", text)) or "_".join(f"u{ord(sign):x}" for sign in text)


def match_column(name: str, columns: Collection[str]) -> str | None:
    """The column that a name means: itself, or the only one that differs from it in letter case alone."""
    if name in columns:
        return name
    wanted = tidy(name).casefold()
    alike = [column for column in columns if column.casefold() == wanted]
    if not alike and wanted.endswith(")"):  # lag(x,2) for lag(x, 2)
        alike = [column for column in columns if column.casefold().replace(" ", "") == wanted.replace(" ", "")]
    return alike[0] if len(alike) == 1 else None


def find_column(name: str, columns: Collection[str]) -> str:
    found = match_column(name, columns)
    if found is None and re.search(r"[*/(]", name) and any(word in columns for word in re.findall(r"\w+", name)):
        raise Problem(f"there is no column '{name}'. If that is a calculation, give it a name under derive:.")
    if found is None:
        raise Problem(f"there is no column '{name}'. {suggest(name, columns)}")
    return found


def same_key(first: str, second: str) -> bool:
    """Underscores may stand for the spaces and signs in a name, and a:b is the same term as b:a."""
    return sorted(slug(first).split("_by_")) == sorted(slug(second).split("_by_"))
