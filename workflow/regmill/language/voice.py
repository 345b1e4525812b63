"""How a project words its tables and figures."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "fr", "de", "es"]
BLANK = re.compile(r"\{(\w+)\}")
_MOST_LISTED = 6


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """Each English phrase, with its form in every language."""
    with open(Path(__file__).with_name("phrases.tsv"), encoding="utf-8", newline="") as file:
        return {row["en"]: row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}


@cache
def in_english(phrase: str) -> str | None:
    """The phrase of the catalogue that is printed so, in any of the languages."""
    if phrase in catalogue():
        return phrase
    return next((english for english, forms in catalogue().items() if phrase in forms.values()), None)


@dataclass(frozen=True)
class Voice:
    language: Language = "en"
    decimal: str = "."
    words: tuple[tuple[str, str], ...] = ()  # an English phrase, and the project's own for it

    def __call__(self, phrase: str, /, **blanks: object) -> str:
        """A phrase of the catalogue, with its {blanks} filled in."""
        usual = phrase if self.language == "en" else catalogue().get(phrase, {}).get(self.language, phrase)
        text = dict(self.words).get(phrase, usual)
        return BLANK.sub(lambda found: str(blanks[found[1]]), text) if blanks else text

    def counted(self, count: int, one: str, several: str) -> str:
        grouped = self.language == "en" and self.decimal == "."  # elsewhere 1,200 is a little over one
        return self(one if count == 1 else several, n=f"{count:,}".replace(",", "," if grouped else "\u202f"))

    def rows(self, count: int) -> str:
        return self.counted(count, "{n} row", "{n} rows")

    def listing(self, items: Iterable[str], most: int = _MOST_LISTED) -> str:
        texts = list(items)
        shown = ", ".join(texts[:most])
        return self("{some} and {n} more", some=shown, n=len(texts) - most) if len(texts) > most else shown


ENGLISH = Voice()
