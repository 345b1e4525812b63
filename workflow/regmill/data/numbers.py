"""Numbers as people write them: 1 234,5  $65,548  (12)  42.1%  7.3 p."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Letter case counts in a text column, where Nan and Null are names.
MISSING_TEXT = ["", ".", "..", "...", ":", "?", "#N/A", "N/A", "n/a", "#NA", "<NA>", "NaN", "nan", "NULL", "null"]
MISSING_TEXT += ["#NULL!", "NaT"]  # SPSS exports a gap as #NULL!
MISSING_NUMBER = [
    *map(str.lower, MISSING_TEXT),
    "na",
    "n.a.",
    "n.a",
    "n.d.",
    "n/d",
    "nd",
    "missing",
    "-",
    "--",
    "–",
    "—",
]
NEVER_CALCULATED = "#UNCALCULATED"
BROKEN_FORMULA = rf"^(#(REF!|DIV/0!|VALUE!|NUM!|NAME\?|SPILL!|CALC!|FIELD!|GETTING_DATA|ERROR!)|{NEVER_CALCULATED})$"
CURRENCY = r"(?:US\$|CA?\$|R\$|\p{Sc}|EUR|USD|GBP|CAD|CHF)"
FLAGS = r" (?:[bcdefnprsuz]|[bcdefprsuz]{2,3})$"  # Eurostat's, but for bn, which is a billion
_CLEANING = [
    (FLAGS, ""),
    (r"^'", ""),
    (r"^[−–]([^−–])", r"-\1"),
    (rf"^{CURRENCY} *-$", "0"),  # zero in Excel's accounting format
    (rf"^([-+(]?) *{CURRENCY} *", r"\1"),
    (rf" *(?:{CURRENCY}|%)(\)?)$", r"\1"),
    (r"^\(([0-9.,' ]+)\)$", r"-\1"),
    (r"^−", "-"),
]
_SPACED = r"^[-+]?[0-9]{1,3}([ '’][0-9]{3})+([.,][0-9]*)?$"


def _pattern(decimal: str, group: str) -> str:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{2,3}})*[{group}][0-9]{{3}}|[0-9]+)"
    return rf"^[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def among(texts: pa.Array, marks: Sequence[str]) -> np.ndarray:
    return pc.is_in(texts, pa.array(list(marks), texts.type)).to_numpy(zero_copy_only=False)


@dataclass
class Spellings:
    """Texts, cleaned of signs and spaces, with what each could be."""

    cleaned: pa.Array
    missing: np.ndarray
    fits: dict[str, np.ndarray]  # per decimal mark: the texts that are numbers under it

    @property
    def numeric(self) -> np.ndarray:
        return self.fits["."] | self.fits[","]

    @property
    def ambiguous(self) -> np.ndarray:
        """Like 1,234: a number under both marks, but not the same one."""
        return self.fits["."] & self.fits[","] & matches(self.cleaned, "[.,]")

    def proves(self, mark: str) -> np.ndarray:
        return self.fits[mark] & ~(self.fits["."] & self.fits[","])

    def values(self, decimal: str) -> np.ndarray:
        texts = pc.if_else(self.fits[decimal] & ~self.missing, self.cleaned, None)
        texts = pc.replace_substring(texts, "," if decimal == "." else ".", "")
        return pc.cast(pc.replace_substring(texts, ",", "."), pa.float64()).to_numpy(zero_copy_only=False)


def spell(texts: pa.Array) -> Spellings:
    cleaned = pc.utf8_trim_whitespace(texts)
    decorated = matches(cleaned, r"[^-0-9.,]")
    missing = among(cleaned, MISSING_NUMBER)
    if decorated.any():
        odd = pc.utf8_normalize(cleaned.filter(decorated), "NFKC")
        for pattern, replacement in _CLEANING:
            odd = pc.replace_substring_regex(odd, pattern, replacement)
        odd = pc.if_else(matches(odd, _SPACED), pc.replace_substring_regex(odd, "[ '’]", ""), odd)
        # NFKC would turn a footnote's 12² into 122.
        odd = pc.if_else(matches(cleaned.filter(decorated), r"\p{No}"), cleaned.filter(decorated), odd)
        missing[decorated] = among(pc.utf8_lower(odd), MISSING_NUMBER)
        cleaned = pc.replace_with_mask(cleaned, decorated, odd)
    return Spellings(cleaned, missing, {mark: matches(cleaned, pattern) for mark, pattern in _PATTERNS.items()})
