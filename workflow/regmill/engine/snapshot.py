"""The user's files as they were when a build first read them, so that a later save cannot land under an old key."""

import hashlib
import os
from pathlib import Path

from regmill import limits
from regmill.config.load import Project, load_project
from regmill.config.text import decode
from regmill.engine.workspace import Workspace
from regmill.files import UserFile, checksum, digest_or_none, file_digests, stamp
from regmill.problems import Problem, UsageError, suggest
from regmill.stages.protocol import NotReady


class Snapshot:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.digests: dict[str, str | None] = {}
        self.checksums: dict[str, str] = {}  # of the content with each digest
        self.stamps: dict[str, list[int] | None] = {}
        self.awaited: set[str] = set()  # a user's rule has yet to make these
        self.unusable: dict[str, str] = {}  # with the reason

    def file(self, path: str) -> UserFile:
        if path in self.awaited:
            raise NotReady
        if path not in self.digests:
            self.read(path)
        if path in self.unusable:
            raise Problem(self.unusable[path])
        digest = str(self.digests[path])
        return UserFile(path, self.workspace.path(path), digest, self.checksums[digest])

    def read(self, path: str) -> None:
        stamped, digest = stamp(location := self.workspace.path(path)), None
        self.unusable.pop(path, None)
        try:
            digest, quick = file_digests(location)
            self.checksums[digest] = quick
        except FileNotFoundError:
            folder = Path(location).parent
            names = sorted(os.listdir(folder)) if folder.is_dir() else []
            near = [Path(path).with_name(name).as_posix() for name in names]
            hint = suggest(path, near) if near else "Paths start from the project's folder."
            self.unusable[path] = f"there is no file {path}. {hint}"
        except (OSError, ValueError, Problem) as error:
            self.unusable[path] = f"{path} cannot be read: {getattr(error, 'strerror', None) or error}."
        self.stamps[path], self.digests[path] = stamped, digest
        self.awaited.discard(path)

    def refuse(self, path: str, reason: str) -> None:
        if path not in self.digests:
            self.read(path)
        self.unusable[path] = reason

    def changed_since(self) -> list[str]:
        read = {path: self.workspace.path(path) for path in self.digests if path not in self.awaited}
        moved = [path for path, location in read.items() if stamp(location) != self.stamps[path]]
        return [path for path in moved if digest_or_none(read[path]) != self.digests[path]]


def take_snapshot(workspace: Workspace) -> tuple[Snapshot, Project]:
    config, location, snapshot = workspace.config, workspace.path(workspace.config), Snapshot(workspace)
    snapshot.stamps[config] = stamp(location)
    try:
        if os.path.getsize(location) > limits.CONFIG_BYTES:
            raise Problem(f"it is larger than {limits.CONFIG_BYTES:,} bytes. Use for_each, or split it.")
        text = decode(content := Path(location).read_bytes())
    except (OSError, Problem) as error:
        raise UsageError(f"{config}: {getattr(error, 'strerror', None) or error}") from None
    snapshot.digests[config] = digest = hashlib.sha256(content).hexdigest()
    snapshot.checksums[digest] = checksum(content)
    project = load_project(text, config, workspace.root)
    for file in project.included:
        snapshot.read(file.path)
        if snapshot.digests[file.path] != file.sha256:  # saved since it was loaded
            snapshot.digests[file.path], snapshot.stamps[file.path] = file.sha256, None
            snapshot.checksums[file.sha256] = file.checksum
    return snapshot, project
