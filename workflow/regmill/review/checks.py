"""All that `regmill check` asks of a built project."""

from pathlib import Path

from regmill.present.differences import summed_up
from regmill.problems import listing
from regmill.review.drift import check_drift
from regmill.review.finding import Finding
from regmill.review.lock_file import read_lock
from regmill.review.slides import check_includes, check_slides
from regmill.stages.claims import judge_claims
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import View
from regmill.stages.since_accept.changes import SinceAccept
from regmill.stages.since_accept.lock_file import lock_path


def mistakes(view: View, root: Path) -> list[Finding]:
    """What is wrong whether or not it was accepted."""
    claims = [Finding("claims", one.name, one.failure) for one in judge_claims(Numbers.of(view))]
    return [*claims, *check_includes(view, root / view.project.config.results)]


def since_accept(view: View) -> tuple[list[Finding], list[str]]:
    """The findings, and notes to close with."""
    path = lock_path(view.project.file)
    if (lock := read_lock(view)) is None:
        return [], [f"There is no {path} yet, so drift was not checked. `regmill accept` writes it."]
    since, notes = SinceAccept(view, lock), []
    drift, causes = check_drift(since)
    causes = [*(cause for change in since.changes for cause in change.causes), *causes]
    if causes:
        notes.append(f"Changed since `regmill accept`: {summed_up(causes)}.")
        notes.append("Review what changed, then run `regmill accept`.")
    if lock.format == 1:
        notes.append(
            f"{path} has format 1, which guards numbers but no figure, label or format, and may name rows. "
            "`regmill accept` renews it."
        )
        return [*check_slides(since), drift], notes
    results = [entry for entry in since.origins.tasks if entry not in lock.made_from]
    shown = {one.name for found in since.shown.values() for one in found if one.content and not one.key}
    if unguarded := [*results, *sorted(shown - set(lock.shown) - {change.name for change in since.changes})]:
        notes.append(f"New since `regmill accept`, and not guarded until the next: {listing(unguarded)}.")
    return [*check_slides(since), drift], notes
