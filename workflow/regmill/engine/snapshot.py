"""The user's files as they were when a build began, so that a save during the build cannot land under an old key."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from regmill import limits
from regmill.config.load import Project, load_project
from regmill.config.text import decode
from regmill.engine.workspace import Workspace
from regmill.files import UserFile, file_sha256, stamp
from regmill.problems import Problem, UsageError, suggest


@dataclass
class Snapshot:
    config: str
    text: str
    digests: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # with the reason
    stamps: dict[str, list[int] | None] = field(default_factory=dict)

    @property
    def workspace(self) -> Workspace:
        return Workspace(os.getcwd(), self.config)

    def file(self, path: str) -> UserFile:
        if path not in self.stamps:
            self.add(path)
        if path in self.unreadable:
            raise Problem(self.unreadable[path])
        return UserFile(path, self.workspace.path(path), self.digests[path])

    def changed_since(self) -> list[str]:
        moved = [path for path, known in self.stamps.items() if stamp(path) != known]
        now = Snapshot(self.config, "")
        for path in moved:
            now.add(path)
        return [path for path in moved if now.digests.get(path) != self.digests.get(path)]

    def add(self, path: str) -> None:
        self.stamps[path] = stamp(path)
        try:
            self.digests[path] = file_sha256(path)
        except FileNotFoundError:
            folder = Path(path).parent
            near = [file.as_posix() for file in sorted(folder.iterdir())] if folder.is_dir() else []
            hint = suggest(path, near) if near else "Paths start from the project's folder."
            self.unreadable[path] = f"there is no file {path}. {hint}"
        except (OSError, ValueError, Problem) as error:
            self.unreadable[path] = f"{path} cannot be read: {getattr(error, 'strerror', None) or error}."


def take_snapshot(config: str) -> tuple[Snapshot, Project]:
    stamped = stamp(config)
    try:
        if os.path.getsize(config) > limits.CONFIG_BYTES:
            raise Problem(f"it is larger than {limits.CONFIG_BYTES:,} bytes. Use for_each, or split it.")
        content = Path(config).read_bytes()
        snapshot = Snapshot(
            config, decode(content), {config: hashlib.sha256(content).hexdigest()}, {}, {config: stamped}
        )
    except (OSError, Problem) as error:
        raise UsageError(f"{config}: {getattr(error, 'strerror', None) or error}") from None
    project = load_project(snapshot.text, config)
    paths = [dataset.path for dataset in project.config.datasets.values() if dataset.path]
    for path in dict.fromkeys([*paths, *project.config.documents, *project.config.imports.values()]):
        snapshot.add(path)
    return snapshot, project
