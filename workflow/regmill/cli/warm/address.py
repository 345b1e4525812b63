"""Where a project's warm process listens, and what has to be the same for it to stand in for a command."""

import contextlib
import glob
import os
import stat
import sys

from regmill.engine.versions import code_digest, installed
from regmill.files import checksum, to_json
from regmill.privacy import is_ci

# The shell or the terminal changes these from one command to the next, and no result depends on them.
_VOLATILE = ("_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "MAKEFLAGS", "MAKELEVEL", "MFLAGS")
_MOST_PROJECTS = 3
READY, BUSY, OUTDATED, INTERRUPT, STOP = b"r", b"b", b"o", b"i", b"s"


def is_wanted() -> bool:
    return sys.platform == "linux" and not is_ci() and os.environ.get("REGMILL_WARM") != "0"


def socket_path(root: str) -> str:
    """In a folder that only this user can enter."""
    folder = os.path.join(os.environ.get("XDG_RUNTIME_DIR") or "/tmp", f"regmill-{os.getuid()}")
    with contextlib.suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    status = os.lstat(folder)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is open to others")
    return os.path.join(folder, f"{checksum(os.fsencode(root))}.socket")


def make_room(path: str) -> None:
    """A warm process ends when its socket is gone, so a loop over many projects cannot fill the memory."""
    others = sorted(glob.glob(os.path.join(glob.escape(os.path.dirname(path)), "*.socket")), key=os.path.getmtime)
    for old in {path, *others[: 1 - _MOST_PROJECTS]}:
        with contextlib.suppress(FileNotFoundError):
            os.remove(old)


def fingerprint(cores: int) -> bytes:
    """Of all that a process inherits or has loaded."""
    environment = sorted(item for item in os.environ.items() if item[0] not in _VOLATILE)
    with open("/proc/self/limits") as limits, open("/proc/self/status") as status, open("/proc/self/cgroup") as group:
        rights = [line for line in status if line.startswith(("Umask", "Groups", "Gid", "Cpus_allowed:"))]
        process = [limits.read(), rights, group.read(), os.nice(0), os.readlink("/proc/self/ns/mnt")]
    same = [code_digest(), installed(), sys.executable, sys.path, cores, environment, process]
    return checksum(to_json(ascii(same))).encode()
