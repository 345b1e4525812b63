"""Bytes to text, for data files, configs and documents alike."""

import math

from regmill.problems import Problem


def decode(content: bytes, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    # The first of these that fits. The library's own ranking takes some valid UTF-8 for Windows-1252.
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    fitting = from_bytes(content, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    if not fitting:
        raise Problem(f"the file is not text in {' or '.join(candidates)}. Save it as UTF-8.")
    return str(min(fitting, key=lambda match: match.encoding == "cp1252"))
