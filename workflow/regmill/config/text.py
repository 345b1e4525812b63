"""Bytes to text, for data files, configs and documents alike."""

from regmill.problems import Problem


def decode(content: bytes, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    # Left to choose among all encodings, the library misreads short Windows-1252 files.
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    best = from_bytes(content, cp_isolation=candidates, threshold=1.0).best()
    if best is None:
        raise Problem(f"the file is not text in {' or '.join(candidates)}. Save it as UTF-8.")
    return str(best)
