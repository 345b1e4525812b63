"""The cache: one folder per key, which appears whole or not at all, and is checked before it is believed."""

import os
import shutil
from collections.abc import Callable
from typing import Any

from regmill.files import CACHE, checksum, file_checksum, read_sealed, replace_file, sealed, stamp
from regmill.stages.product import Product

STORE = f"{CACHE}/store"
PARTIAL = f"{CACHE}/partial"
_VERIFIED = f"{CACHE}/verified"
Entry = dict[str, Any]  # spec, record, and the checksum of each file


def folder_of(key: str) -> str:
    return f"{STORE}/{key}"


def put(key: str, spec: dict[str, Any], product: Product) -> None:
    partial = f"{PARTIAL}/{os.urandom(8).hex()}"
    os.makedirs(partial)
    try:
        files = {name: _write(f"{partial}/{name}", content) for name, content in product.files.items()}
        _write(f"{partial}/.entry", sealed({"spec": spec, "record": product.record, "files": files}))
        os.rename(partial, folder_of(key))
    except OSError:
        shutil.rmtree(partial, ignore_errors=True)
        if not os.path.exists(f"{folder_of(key)}/.entry"):  # else another job had the same spec, and was first
            raise


def _write(path: str, content: bytes | Callable[[str], None]) -> str:
    """Returns the file's checksum."""
    if callable(content):
        content(path)
        return file_checksum(path)
    with open(path, "wb") as file:
        file.write(content)
    return checksum(content)


def peek(key: str) -> Entry | None:
    entry: Entry | None = read_sealed(f"{folder_of(key)}/.entry")
    return entry


class Store:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        # Files whose stamps have not moved since they were last checked are not read again.
        self.verified: dict[str, list[Any]] = read_sealed(_VERIFIED) or {}
        self.checked_more = False

    def get(self, key: str) -> Entry | None:
        if key in self.entries:
            return self.entries[key]
        folder = folder_of(key)
        if not os.path.exists(folder):
            return None
        entry = peek(key)
        if entry is not None and self._is_whole(key, entry):
            return self.entries.setdefault(key, entry)
        shutil.rmtree(folder, ignore_errors=True)
        return None

    def _is_whole(self, key: str, entry: Entry) -> bool:
        paths = {f"{folder_of(key)}/{name}": expected for name, expected in entry["files"].items()}
        stamps = [stamp(path) for path in paths]
        if stamps != self.verified.get(key, []):
            if None in stamps or any(file_checksum(path) != expected for path, expected in paths.items()):
                return False
            self.verified[key], self.checked_more = stamps, True
        return True

    def save(self) -> None:
        if self.checked_more:
            replace_file(_VERIFIED, sealed(self.verified))


def keep_only(keys: set[str]) -> tuple[int, int]:
    """Returns how many entries went, and their bytes."""
    unused = [entry for entry in os.scandir(STORE) if entry.name not in keys] if os.path.isdir(STORE) else []
    size = sum(file.stat().st_size for entry in unused if entry.is_dir() for file in os.scandir(entry))
    for entry in unused:
        shutil.rmtree(entry, ignore_errors=True)
    replace_file(
        _VERIFIED, sealed({key: stamps for key, stamps in (read_sealed(_VERIFIED) or {}).items() if key in keys})
    )
    return len(unused), size
