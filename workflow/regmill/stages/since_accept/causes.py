"""What has changed, since the lock file was written, among the things that an entry is made from."""

from collections.abc import Iterator

from regmill.problems import listing
from regmill.records.lock import Cause, Lock, Origin
from regmill.stages.since_accept.lock_file import SETTINGS_OF_FORMAT_1
from regmill.stages.since_accept.origins import FILE, PROJECT, Origins

_NEVER_SHOWN = {"expect", "export", "figure_formats", "formats"}
_ONLY_LOOKS = {"label", "figures", "table", "format", "decimal", "language", "words", "style"}  # these move no number
_ANSWERS = {"rows", "predict", "hypotheses", "figures"}  # of a model, which nothing that lists the model reads


class Causes:
    def __init__(self, origins: Origins, lock: Lock) -> None:
        self.origins, self.lock = origins, lock

    def of(self, entry: str, looks_too: bool = False) -> list[Cause]:
        """With `looks_too`, also the settings of labels and formats."""
        return list(dict.fromkeys(self._found(entry, _NEVER_SHOWN | (set() if looks_too else _ONLY_LOOKS))))

    @property
    def otherwise(self) -> Cause:
        """The cause where no file and no setting is one."""
        known = self.lock.versions
        now = self.origins.view.versions
        upgraded = [f"{name} {version}" for name, version in now.items() if known.get(name, version) != version]
        if self.lock.format == 1:
            return Cause("regmill, or a setting that a lock file of format 1 does not tell")
        return Cause(f"the software ({listing(upgraded)})" if upgraded else "regmill or the machine")

    def _found(self, entry: str, ignored: set[str]) -> Iterator[Cause]:
        behind = self.origins.behind(entry)
        datasets = [one for one in behind if one.startswith("datasets.")]
        readers = [one for one in behind if one not in datasets and self.origins.of(one).columns] or datasets[:1]
        used = {name.casefold() for one in readers for name in self.origins.of(one).columns}
        revised = sorted({name for one in readers for name in self._revised_columns(one)})
        # Without digests to compare, any change of the data may be the cause.
        comparable = self.lock.format > 1 and all(one in self.lock.made_from for one in readers)
        for dataset in datasets:
            changed = self._changed_settings(dataset) - ignored
            reading = {key for key in changed if not key.startswith("columns.")}
            if revised and FILE in changed:
                yield from (Cause("the values of", name) for name in revised)
                if path := self.origins.view.project.config.datasets[dataset.partition(".")[2]].path:
                    yield Cause("the file", path)
                reading.discard(FILE)
            elif not revised and comparable and dataset != entry:
                reading &= {"id", "panel", "time"}
            described = {key for key in changed if key.startswith("columns.") and key[8:].casefold() in used}
            yield from _named(reading | described, dataset)
        for other in (one for one in behind if one not in datasets):
            listed = other != entry and not entry.startswith("numbers.")
            yield from _named(self._changed_settings(other) - ignored - (_ANSWERS if listed else set()), other)
        yield from sorted(Cause("the setting", key) for key in self._changed_settings(PROJECT) - ignored)

    def _revised_columns(self, entry: str) -> list[str]:
        before = self.lock.made_from.get(entry, Origin()).columns
        return [name for name, digest in self.origins.of(entry).columns.items() if before.get(name, digest) != digest]

    def _changed_settings(self, entry: str) -> set[str]:
        if (before := self.lock.made_from.get(entry)) is None:
            return set()
        now = self.origins.of(entry).settings
        known = SETTINGS_OF_FORMAT_1.get(entry.partition(".")[0], {}).values()
        keys = known if self.lock.format == 1 else {*before.settings, *now}
        return {key for key in keys if before.settings.get(key) != now.get(key)}


def _named(settings: set[str], entry: str) -> list[Cause]:
    return [Cause(f"the {key} of", entry.partition(".")[2]) for key in sorted(settings)]
