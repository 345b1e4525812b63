"""Reading users' files, and writing regmill's own so that damage cannot pass unseen."""

import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import xxhash

from regmill import limits
from regmill.problems import Problem

Json = dict[str, Any]
CACHE = ".regmill"


def to_json(value: Any, pretty: bool = False) -> bytes:
    """Strict JSON: NaN and infinities become null."""
    layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE if pretty else 0
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | layout)


def checksum(content: Any) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def file_checksum(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        digest = xxhash.xxh3_128()
        while block := file.read(1 << 18):
            digest.update(block)
        return digest.hexdigest()


def file_digests(path: str) -> tuple[str, str]:
    """Its SHA-256 and its checksum, of one reading."""
    with open(path, "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > limits.FILE_BYTES:
            raise Problem(f"{path} is larger than {limits.FILE_BYTES:,} bytes. Save only what you need.")
        strong, quick = hashlib.sha256(), xxhash.xxh3_128()
        while block := file.read(1 << 18):
            strong.update(block)
            quick.update(block)
        return strong.hexdigest(), quick.hexdigest()


def digest_or_none(path: str) -> str | None:
    """Of a file or of all in a folder, if it can be read."""
    try:
        if os.path.isdir(path):
            return checksum(to_json({name: digest_or_none(f"{path}/{name}") for name in sorted(os.listdir(path))}))
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None


def stamp(path: str) -> list[int] | None:
    """Changes whenever the file does: on POSIX, not even `touch -r` can put ctime back."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


class UserFile(NamedTuple):
    path: str  # as the config has it
    location: str
    sha256: str
    checksum: str  # which is quicker to test

    def read(self) -> bytes:
        """Provided that it is still the file that the build was planned for."""
        content = Path(self.location).read_bytes()
        if checksum(content) != self.checksum:
            raise Problem(f"{self.path} changed during the build. Build again.")
        return content


def replace_file(path: str | Path, content: bytes) -> None:
    partial = Path(f"{path}.{os.urandom(4).hex()}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.write_bytes(content)
    os.replace(partial, path)


def seal(body: bytes) -> bytes:
    """Under a line with its checksum."""
    return checksum(body).encode() + b"\n" + body


def unsealed(path: str | Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        with open(path, "rb", buffering=0) as file:
            line, _, body = file.readall().partition(b"\n")
    except OSError:
        return None
    return body if line == checksum(body).encode() else None


def sealed(value: Any) -> bytes:
    return seal(to_json(value))


def read_sealed(path: str | Path) -> Any:
    return None if (body := unsealed(path)) is None else orjson.loads(body)
