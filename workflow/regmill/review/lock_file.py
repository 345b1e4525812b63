"""Writes the lock file, and opens it for a command."""

from itertools import groupby
from pathlib import Path

import msgspec

from regmill.files import replace_file
from regmill.problems import Problem, UsageError
from regmill.records.codec import encode
from regmill.records.lock import Lock, Slide
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import View
from regmill.stages.since_accept.lock_file import accepted, lock_path
from regmill.stages.since_accept.origins import Origins
from regmill.stages.since_accept.private_keys import PrivateKeys
from regmill.stages.since_accept.showings import Showings


def write_lock(view: View, path: str) -> None:
    showings, origins = Showings(view), Origins(view)
    shown = {path: [one for one in showings.of(path) if one.content] for path in view.project.config.documents}
    lock = Lock(
        documents={
            path: [Slide(title, [one.name for one in own]) for title, own in groupby(found, lambda one: one.title)]
            for path, found in shown.items()
        },
        shown={one.name: one.content for found in shown.values() for one in found if one.content},
        numbers=PrivateKeys(Numbers.of(view)).public_tree(),
        made_from={entry: origins.of(entry) for entry in origins.tasks},
        versions=view.versions,
    )
    replace_file(path, msgspec.json.format(encode(lock), indent=1) + b"\n")


def read_lock(view: View) -> Lock | None:
    try:
        if Path(path := lock_path(view.project.file)).exists():
            view.source(path)  # one that cannot be read must not pass for none
        return accepted(view)
    except Problem as problem:
        raise UsageError(problem.message) from None
