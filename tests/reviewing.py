"""accept and check, in this process."""

from regmill.privacy import revealed
from regmill.review.checks import mistakes, since_accept
from regmill.review.lock_file import write_lock

LOCK = "config/config.lock.json"


def accept(project):
    with project.compute().view() as view:
        write_lock(view, str(project.root / LOCK))
    return project


def check(project, show=revealed):
    """The failures, and then the notes if there are any failures."""
    with project.compute().view() as view:
        changes, notes = since_accept(view)
        failures = [one.failure for one in [*mistakes(view, project.root), *changes] if one.failure]
    return show("\n".join([*failures, *notes])) if failures else ""
