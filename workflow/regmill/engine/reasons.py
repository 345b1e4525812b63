"""Why a task runs, in the user's terms: the difference between its spec and the one that it last ran with."""

from regmill.files import Json
from regmill.problems import listing

_PHRASES = {
    "file": "the file changed",
    "fit": "its fit changed",
    "full_fit": "its fit changed",
    "fits": "a fit changed",
    "diagnosis": "its diagnostics changed",
    "coding": "levels or their reference changed",
    "common_rows": "the common rows changed",
    "options": "table options changed",
    "models": "a model that it shows changed",
    "results": "results changed",
    "summaries": "the data changed",
    "search": "the search settings changed",
    "datasets": "a dataset that it reads changed",
    "described": "labels or levels changed",
    "expect": "expectations changed",
}
# These follow from a change of formula, filter or the like, and add nothing to it.
_CONSEQUENCES = ("complete", "coding", "diagnosis", "comparison", "rows_alone", "labels")
# Parts of a spec that users know only by what they hold.
_GROUPS = ("model", "lineup", "questions", "picture", "reading", "recipe")


def flat_spec(spec: Json) -> Json:
    groups = [spec[key] for key in _GROUPS if isinstance(spec.get(key), dict)]
    return {key: value for part in (spec, *groups) for key, value in part.items() if key not in _GROUPS}


def explain(before: Json, now: Json) -> str:
    before, now = flat_spec(before), flat_spec(now)
    changed = [key for key in {**now, **before} if before.get(key) != now.get(key)]
    if not changed:
        return "regmill or a library changed"
    causes = [key for key in changed if key not in _CONSEQUENCES] or changed
    reasons = []
    for key in causes:
        old, new = before.get(key) or {}, now.get(key) or {}
        if key in ("columns", "later_columns", "shown") and all(
            isinstance(v, str) or key == "shown" for v in new.values()
        ):
            moved = [name for name in new if name in old and old[name] != new[name]]
            noun = "" if key == "shown" else "column " if len(moved) == 1 else "columns "
            if moved:
                reasons.append(f"{noun}{listing(moved, 4)} changed")
            elif len(causes) == 1:
                reasons.append("the numbers that it shows changed" if key == "shown" else f"{key} changed")
        else:
            reasons.append(_PHRASES.get(key, f"{key.replace('_', ' ')} changed"))
    return "; ".join(dict.fromkeys(reasons)) or "columns changed"
