"""Follows a placeholder through a rename, which must not hide a change."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher

from regmill.records.lock import Lock
from regmill.stages.since_accept.showings import Showing


def former_names(now: list[Showing], lock: Lock, listed: list[str], is_new: Callable[[str], bool]) -> dict[str, str]:
    """For one document: what stood, when it was accepted, where it now shows something new.

    `is_new` says whether a key or an entry was unknown then. To point a placeholder at another accepted result is the
    author's own edit.
    """
    if not now:
        return {}
    # The document itself may have been renamed.
    paths = [now[0].document] if now[0].document in lock.documents else sorted(set(lock.documents) - set(listed))
    before = [(slide.title, name) for path in paths for slide in lock.documents[path] for name in slide.shows]
    present = {one.name for one in now}
    gone = {name: title for title, name in before if name not in present and name in lock.shown}
    fresh = {one.name: one for one in now if one.name not in lock.shown and is_new(one.key or one.entry)}
    found: dict[str, str] = {}

    def pair(olds: list[str], news: list[str], fits: Callable[[str, Showing], bool]) -> None:
        for new in (fresh[name] for name in news if name in fresh and name not in found):
            alike = (old for old in olds if old in gone and type(lock.shown[old]) is type(new.content))
            if old := next((old for old in alike if fits(old, new)), None):
                found[new.name] = old
                del gone[old]

    def same_but_for_entry(old: str, new: Showing) -> bool:
        pieces = re.split(rf"(?<![\w-]){re.escape(new.entry.partition('.')[2])}(?![\w-])", new.name, maxsplit=1)
        return len(pieces) == 2 and bool(re.fullmatch(r"[\w-]+".join(map(re.escape, pieces)), old))

    if gone and fresh:
        olds, news = [name for _, name in before], [one.name for one in now]
        edits = SequenceMatcher(None, olds, news, autojunk=False).get_opcodes()
        gaps = [(olds[a:b], news[c:d]) for action, a, b, c, d in edits if action == "replace"]
        pair(olds, news, lambda old, new: same_but_for_entry(old, new) and lock.shown[old] == new.content)
        pair(olds, news, lambda old, new: same_but_for_entry(old, new) and gone[old] == new.title)
        for fits in (same_but_for_entry, lambda old, new: gone[old] == new.title):
            for gap in gaps:
                pair(*gap, fits)
        pair(olds, news, same_but_for_entry)
    return found
