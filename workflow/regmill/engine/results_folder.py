"""A folder of results. Nothing in it is written over or deleted unless regmill can show that it wrote it."""

import contextlib
import filecmp
import glob
import itertools
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from regmill.engine.manifest import MANIFEST, read_manifest
from regmill.engine.workspace import Workspace
from regmill.files import CACHE, checksum, file_checksum, stamp
from regmill.problems import listing

# Each file is entered here before it is written, so that after a kill it is still known as regmill's.
_JOURNAL, _PARTIAL = ".regmill-writing", ".regmill-partial-"
_LINKED_BYTES = 2_000_000


class File(NamedTuple):
    checksum: str
    content: str | bytes  # a path in the store, or the bytes


class ResultsFolder:
    def __init__(self, workspace: Workspace, name: str, published: dict[str, list[Any]]) -> None:
        self.workspace, self.name, self.location = workspace, name, workspace.path(name)
        self.manifest, self.published = read_manifest(self.location), published
        self.listed = {*self.manifest.files, MANIFEST} if self.manifest else set()
        self.written: dict[str, set[str]] = defaultdict(set)  # the checksums that regmill has given each path
        recorded = self.manifest.checksums.items() if self.manifest else ()
        for path, digest in (*recorded, *((path, known[0]) for path, known in published.items())):
            self.written[path].add(digest)
        self.read_journal()
        self._just_written: dict[str, list[Any]] = {}  # as `published` has them
        self.looked_over = False
        self.in_the_way: set[str] = set()
        self.edited: set[str] = set()  # by hand, and since then no result any more
        self.set_aside: set[str] = set()
        self.stuck: dict[str, str] = {}  # with the system's reason

    def read_journal(self) -> None:
        with contextlib.suppress(OSError):
            for line in Path(self.location, _JOURNAL).read_text("utf-8", "replace").splitlines():
                digest, _, path = line.partition(" ")
                self.written[path].add(digest)

    def checksum_of(self, path: str) -> str | None:
        location, known = f"{self.location}/{path}", self._just_written.get(path) or self.published.get(path)
        if (stamped := stamp(location)) is None:
            return None
        if known and known[1:] == stamped:
            return str(known[0])
        try:
            return file_checksum(location)
        except OSError:
            return "unreadable"

    def is_as_written(self, path: str) -> bool:
        if path in self.listed and (path == MANIFEST or not (self.manifest and self.manifest.checksums)):
            return True
        digests, location = self.written.get(path, ()), Path(self.location, path)
        if not digests or self.checksum_of(path) in digests:
            return bool(digests)
        with contextlib.suppress(OSError):  # git may have changed its line ends
            return checksum(location.read_bytes().replace(b"\r\n", b"\n")) in digests
        return False

    def may_replace(self, path: str) -> bool:
        """A result that was edited by hand may be replaced, once a copy of it is safe."""
        if not os.path.lexists(location := f"{self.location}/{path}") or self.is_as_written(path):
            return True
        if path not in self.listed or not os.path.isfile(location):
            self.in_the_way.add(path)
            return False
        copy = Path(self.workspace.cache("edited", self.name, path))
        copy.parent.mkdir(parents=True, exist_ok=True)
        names = itertools.chain([copy], (copy.with_stem(f"{copy.stem}.{number}") for number in itertools.count(2)))
        shutil.copyfile(location, next(one for one in names if not one.exists() or filecmp.cmp(location, one, False)))
        self.set_aside.add(path)
        return True

    def doubtful_files(self) -> Iterator[str]:
        """Those that are not as the last build left them."""
        self.looked_over = True
        for folder, _, names in os.walk(self.location):
            below = folder[len(self.location) + 1 :].replace(os.sep, "/")
            for name in names:
                path = f"{below}/{name}" if below else name
                if (known := self.published.get(path)) is None or known[1:] != stamp(f"{folder}/{name}"):
                    yield path

    def put(self, files: dict[str, File]) -> None:
        changed = {path: file for path, file in files.items() if self.checksum_of(path) != file.checksum}
        for path, file in files.items():
            if path not in changed:
                self.written[path].add(file.checksum)
        changed = {path: file for path, file in changed.items() if self.may_replace(path)}
        if not changed:
            return
        os.makedirs(self.location, exist_ok=True)
        with open(f"{self.location}/{_JOURNAL}", "ab", buffering=0) as journal:
            journal.write("".join(f"{file.checksum} {path}\n" for path, file in changed.items()).encode())
        for path, file in changed.items():
            self.written[path].add(file.checksum)
            try:
                self._write(path, file.content)
                self._just_written[path] = [file.checksum, *(stamp(f"{self.location}/{path}") or ())]
                self.stuck.pop(path, None)
            except (PermissionError, FileExistsError, NotADirectoryError) as error:
                self.stuck[path] = str(error.strerror)

    def _write(self, path: str, content: str | bytes) -> None:
        target, partial = f"{self.location}/{path}", f"{self.location}/{_PARTIAL}{os.urandom(6).hex()}"
        if not os.path.isdir(folder := os.path.dirname(target)):
            os.makedirs(folder, exist_ok=True)
        if isinstance(content, bytes):
            Path(partial).write_bytes(content)
        else:
            copy_or_link(content, partial)
        os.replace(partial, target)

    def withdraw(self, paths: Iterable[str]) -> None:
        for path in sorted(paths):
            parts = PureWindowsPath(path)
            if parts.anchor or ".." in parts.parts:  # an edited manifest must not reach outside the folder
                continue
            if os.path.isfile(location := f"{self.location}/{path}"):
                if not self.is_as_written(path):
                    self.edited |= {path} & self.listed
                    continue
                try:
                    os.remove(location)
                except OSError as error:
                    self.stuck[path] = str(error.strerror)
            with contextlib.suppress(OSError):
                for folder in list(Path(path).parents)[:-1]:
                    os.rmdir(Path(self.location, folder))

    @property
    def own_files(self) -> set[str]:
        return self.listed | self.written.keys()

    @property
    def left_over(self) -> set[str]:
        """Files that should have gone. The manifest goes on listing them, so that each build names them."""
        return self.edited | self.stuck.keys()

    def close_journal(self) -> None:
        for name in (*glob.glob(f"{_PARTIAL}*", root_dir=self.location), _JOURNAL):
            with contextlib.suppress(OSError):
                os.remove(f"{self.location}/{name}")

    def _named(self, paths: Iterable[str]) -> str:
        return listing([f"{self.name}/{path}" for path in sorted(paths)], 20)

    def failures(self) -> list[str]:
        found = [
            f"{self.name}/{path} is out of date, and cannot be changed: {reason}. Close any program that has it open."
            for path, reason in sorted(self.stuck.items())
        ]
        if self.in_the_way:
            found.append(
                f"regmill did not write {self._named(self.in_the_way)}, and will not write over a file of yours. "
                "Move what is in the way, or give results: a folder of its own."
            )
        if self.edited:
            found.append(
                f"{self._named(self.edited)}: edited by hand and no longer a result, so regmill will not delete it. "
                "Move it or delete it."
            )
        return found

    def warnings(self) -> list[str]:
        message = f"{self._named(self.set_aside)}: edited by hand, and made again. The edit is kept in {CACHE}/edited/."
        return [message] if self.set_aside else []


def copy_or_link(stored: str, target: str) -> None:
    """An edit to a linked file in place reaches the cache too, where the checksum catches it."""
    with contextlib.suppress(OSError):  # not every file system has links
        if os.path.getsize(stored) > _LINKED_BYTES:
            os.utime(stored)  # or a user's rule would not see that the target has changed
            return os.link(stored, target)
    shutil.copyfile(stored, target)
    return None
