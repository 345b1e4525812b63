"""Bytes to text, for data files, configs and documents alike."""

import codecs
import math
from functools import partial

from regmill.problems import Problem


def decode(content: bytes, encoding: str | None = None) -> str:
    encoding = encoding or _encoding_of(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        row = (before.count("\n") or before.count("\r")) + 1
        raise Problem(
            f"row {row} has a byte that is not {encoding} text. Retype it, or save the file as UTF-8. "
            "A dataset can name another encoding:, such as shift_jis or windows-1250."
        ) from None


def _encoding_of(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # The first of these that fits. The library's own ranking takes some valid UTF-8 for Windows-1252.
    fitting = partial(from_bytes, content, threshold=math.inf, preemptive_behaviour=False)
    found = next((one for one in ("utf_8", "utf_16", "cp1252") if fitting(cp_isolation=[one])), "utf_8")
    if found == "cp1252" and _is_damaged_utf8(content):
        found = "utf_8"
    return codecs.lookup(found).name


def _is_damaged_utf8(content: bytes) -> bool:
    """Windows-1252 accepts nearly any byte, and would garble every other accent for the sake of a stray one."""
    text = content.decode("utf-8", "replace")
    accented = len(text) - len(text.encode("ascii", "ignore"))
    return content.startswith(codecs.BOM_UTF8) or 2 * text.count("\ufffd") <= accented
