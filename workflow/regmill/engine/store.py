"""The cache: one folder per key, which appears whole or not at all, and is checked before it is believed."""

import contextlib
import os
import shutil
from typing import Any

from msgspec import Raw, Struct

from regmill.files import checksum, file_checksum, read_sealed, replace_file, seal, sealed, stamp, unsealed
from regmill.problems import Problem
from regmill.records.codec import decode, encode
from regmill.stages.protocol import Content, Product, Record, Remark


class Entry(Struct, frozen=True):
    spec: Raw
    record: Raw
    files: dict[str, str]  # the checksum of each
    private: dict[str, str]
    warnings: list[Remark]
    failures: list[Remark]


class Receipt(Struct, frozen=True):
    """From the process that wrote an entry, so that the build need not read it all back."""

    entry: Entry
    stamps: list[Any]


class Store:
    def __init__(self, cache: str) -> None:
        self.cache = cache
        self.entries_folder, self.partial = os.path.join(cache, "store"), os.path.join(cache, "partial")
        self._failed = os.path.join(cache, "failed")
        self._verified_file = os.path.join(cache, "verified")
        self._entries: dict[str, Entry] = {}
        self._failures: dict[str, Remark] = {}
        # Files whose stamps have not moved since they were last checked are not read again.
        self._verified: dict[str, list[Any]] | None = None
        self._checked_more = False

    def folder(self, key: str) -> str:
        return f"{self.entries_folder}/{key}"

    def put(self, key: str, spec: object, product: Product[Any], replace: bool = False) -> Receipt | None:
        """None if another job had the same spec, and was first."""
        record = encode(product.record)
        decode(record, type(product.record))  # a record that breaks its type fails its own task, and not the build
        os.makedirs(partial := f"{self.partial}/{os.urandom(8).hex()}")
        try:
            files, private = (
                {name: _write(f"{partial}/{name}", content) for name, content in group.items()}
                for group in (product.files, product.private)
            )
            entry = Entry(Raw(encode(spec)), Raw(record), files, private, product.warnings, product.failures)
            _write(f"{partial}/.entry", seal(encode(entry)))
            stamps = [stamp(f"{partial}/{name}") for name in files | private]
            if not os.path.isdir(self.entries_folder):
                os.makedirs(self.entries_folder, exist_ok=True)
            if replace:
                self.drop(key)
            os.rename(partial, self.folder(key))
        except OSError:
            shutil.rmtree(partial, ignore_errors=True)
            if not os.path.exists(f"{self.folder(key)}/.entry"):
                raise
            return None
        return Receipt(entry, stamps)

    def take_in(self, key: str, receipt: Receipt | None) -> None:
        if receipt:
            self.verified[key], self._checked_more = receipt.stamps, True
            self._entries[key] = receipt.entry

    def start_build(self) -> set[str]:
        """Forgets the last build's failures and leftovers. Returns the keys that are there."""
        for leftovers in (self._failed, self.partial):
            shutil.rmtree(leftovers, ignore_errors=True)
        return set(os.listdir(self.entries_folder)) if os.path.isdir(self.entries_folder) else set()

    def note_failure(self, key: str, failure: Remark) -> None:
        """In a file too, since the job may be on another machine."""
        self._failures[key] = failure
        with contextlib.suppress(OSError):
            replace_file(f"{self._failed}/{key}", seal(encode(failure)))

    def failure(self, key: str) -> Remark | None:
        body = None if key in self._failures else unsealed(f"{self._failed}/{key}")
        return self._failures.get(key) if body is None else decode(body, Remark)

    def peek(self, key: str) -> Entry | None:
        """Without checking its files."""
        return _entry_in(self.folder(key))

    def get(self, key: str) -> Entry | None:
        if key in self._entries:
            return self._entries[key]
        if not os.access(self.folder(key), os.F_OK):
            return None
        entry = self.peek(key)
        if entry is not None and self._is_whole(key, entry):
            return self._entries.setdefault(key, entry)
        self.drop(key)
        return None

    def drop(self, key: str) -> None:
        self._entries.pop(key, None)
        shutil.rmtree(self.folder(key), ignore_errors=True)

    @property
    def verified(self) -> dict[str, list[Any]]:
        if self._verified is None:
            self._verified = read_sealed(self._verified_file) or {}
        return self._verified

    def _is_whole(self, key: str, entry: Entry) -> bool:
        paths = {f"{self.folder(key)}/{name}": expected for name, expected in (entry.files | entry.private).items()}
        stamps = [stamp(path) for path in paths]
        if stamps != self.verified.get(key, []):
            if None in stamps or any(file_checksum(path) != expected for path, expected in paths.items()):
                return False
            self.verified[key], self._checked_more = stamps, True
        return True

    def save(self) -> None:
        if self._checked_more:
            replace_file(self._verified_file, sealed(self.verified))

    def keep_only(self, keys: set[str]) -> tuple[int, int]:
        """Returns how many entries went, and their bytes."""
        entries = os.scandir(self.entries_folder) if os.path.isdir(self.entries_folder) else ()
        unused = [entry for entry in entries if entry.name not in keys]
        size = sum(file.stat().st_size for entry in unused if entry.is_dir() for file in os.scandir(entry))
        for entry in unused:
            self.drop(entry.name)
        replace_file(self._verified_file, sealed({key: one for key, one in self.verified.items() if key in keys}))
        return len(unused), size


def _entry_in(folder: str) -> Entry | None:
    body = unsealed(f"{folder}/.entry")
    try:
        return None if body is None else decode(body, Entry)
    except ValueError:  # another release wrote it
        return None


def read_record(folder: str, kind: type[Record]) -> Record:
    if (entry := _entry_in(folder)) is None:
        raise Problem("a cached result that it reads has gone since the build began. Build again.")
    return decode(entry.record, kind)


def _write(path: str, content: Content) -> str:
    """Returns the file's checksum."""
    if callable(content):
        content(path)
        return file_checksum(path)
    with open(path, "wb") as file:
        file.write(content)
    return checksum(content)
