"""include: the config's files as one tree, which remembers where each key was written."""

import hashlib
import os
import posixpath
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from regmill import limits
from regmill.config.text import decode
from regmill.config.yaml_tree import Tree, YamlError, read_yaml
from regmill.files import UserFile, checksum
from regmill.problems import ConfigPath, Problem, UsageError, suggest

_LISTS = ("documents", "claims")
Place = tuple[str, int]  # a file and a line


@dataclass
class Merged:
    root: str
    value: dict[str, Any] = field(default_factory=dict)
    places: dict[ConfigPath, Place] = field(default_factory=dict)
    included: list[UserFile] = field(default_factory=list)
    mistakes: list[tuple[Place, str]] = field(default_factory=list)
    _seen: set[str] = field(default_factory=set)
    _size: int = 0

    def place(self, path: ConfigPath) -> Place:
        """Of a key, or of the nearest key above it that a file has."""
        return next(self.places[path[:end]] for end in range(len(path), -1, -1) if path[:end] in self.places)

    def add(self, text: str, file: str, depth: int = 0) -> None:
        """What a file includes comes before its own entries. A file that is included again adds nothing."""
        self._seen.add(os.path.realpath(os.path.join(self.root, file)))
        self.places.setdefault((), (file, 1))
        self._size += len(text)
        try:
            tree = read_yaml(text)
        except YamlError as error:
            raise UsageError(f"{file}:{error.line}: {error}") from None
        if tree.value is None and depth:  # a lecture that is yet to be written
            return
        if not isinstance(tree.value, dict):
            raise UsageError(f"{file}:1: a config lists datasets: and models:. `regmill init` writes an example.")
        self.mistakes += [((file, error.line), str(error)) for error in tree.duplicates]
        names = tree.value.pop("include", None) or []
        for index, name in enumerate(names if isinstance(names, list) else [names]):
            try:
                self._include(name, file, depth + 1)
            except Problem as problem:
                raise UsageError(f"{file}:{tree.line(('include', index))}: include: {problem.message}") from None
        self._merge(tree, file)

    def _include(self, name: Any, includer: str, depth: int) -> None:
        if not isinstance(name, str) or depth > limits.NESTING:
            raise Problem(f"list the paths of YAML files, as in [week1.yaml], at most {limits.NESTING} deep.")
        path = self._locate(name.replace("\\", "/"), includer.replace("\\", "/"))
        location = os.path.abspath(os.path.join(self.root, path))
        if os.path.realpath(location) in self._seen:
            return
        try:
            if self._size + os.path.getsize(location) > limits.CONFIG_BYTES:
                raise Problem(f"with it, the config is larger than {limits.CONFIG_BYTES:,} bytes. Use for_each.")
            text = decode(content := Path(location).read_bytes())
        except (OSError, Problem) as error:
            raise Problem(f"{path}: {getattr(error, 'strerror', None) or error}") from None
        self.included.append(UserFile(path, location, hashlib.sha256(content).hexdigest(), checksum(content)))
        self.add(text, path, depth)

    def _locate(self, name: str, includer: str) -> str:
        """Beside the file that names it or, like every other path, from the project's folder."""
        folder = posixpath.dirname(includer)
        paths = list(dict.fromkeys(posixpath.normpath(posixpath.join(start, name)) for start in (folder, "")))
        found = [path for path in paths if os.path.isfile(os.path.join(self.root, path))]
        if len(found) > 1:
            raise Problem(f"{name} could be {found[0]} or {found[1]}. Rename one of them.")
        if not found:
            beside = sorted(file.name for file in Path(self.root, folder).glob("*.y*ml"))
            raise Problem(f"there is no file {' or '.join(paths)}. {suggest(name, beside)}")
        return found[0]

    def _merge(self, tree: Tree, file: str) -> None:
        offsets, clashes = dict[Any, int](), set[ConfigPath]()
        for key, given in tree.value.items():
            known = self.value.get(key)
            if key in _LISTS and given is not None:
                offsets[key] = len(known or [])
                self.value[key] = [*(known or []), *(given if isinstance(given, list) else [given])]
            elif known is None:
                self.value[key] = given
            elif isinstance(known, dict) and isinstance(given, dict):
                clashes |= {(key, name) for name in given if name in known}
                self.value[key] = known | {name: entry for name, entry in given.items() if name not in known}
            elif given is not None:
                clashes.add((key,))
        for path in clashes:
            message = "{} is given in {}:{} too. Rename or remove one.".format(
                ".".join(map(str, path)), *self.place(path)
            )
            self.mistakes.append(((file, tree.line(path)), message))
        for path, line in tree.lines.items():
            if len(path) > 1 and isinstance(path[1], int):
                path = (path[0], path[1] + offsets.get(path[0], 0), *path[2:])
            self.places.setdefault(path, (file, line))
