"""manifest.json: what each result was made from, and so which files of a folder are regmill's."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from regmill.config.formula import parse_formula
from regmill.engine.ledger import Ledger
from regmill.engine.versions import code_digest
from regmill.files import checksum
from regmill.privacy import public_address
from regmill.records.codec import encode

MANIFEST, NUMBERS = "manifest.json", "numbers.json"
_SEARCH_DEPTH = 4
_BULKY = ("results", "summaries", "versions", "shown")  # parts of a spec that repeat what stands elsewhere


class Manifest(Struct, frozen=True):
    """No other program's manifest has all of these. Release 0.1 wrote none of those with a default."""

    config: str
    settings: str
    code: str
    versions: dict[str, str]
    sha256: dict[str, str]
    files: dict[str, str]  # the task that made each
    steps: msgspec.Raw
    results: str | None = None  # where it was written, which tells a copy from the folder itself
    checksums: dict[str, str] = {}

    def has_origin_of(self, other: "Manifest") -> bool:
        origin = ("config", "settings", "code", "versions", "sha256")
        return all(getattr(self, field) == getattr(other, field) for field in origin)


def read_manifest(folder: str) -> Manifest | None:
    try:
        return msgspec.json.decode(Path(folder, MANIFEST).read_bytes(), type=Manifest)
    except (OSError, ValueError, RecursionError):
        return None


def manifest_of(ledger: Ledger, made_by: dict[str, str], checksums: dict[str, str]) -> Manifest:
    project, steps = ledger.project, {}
    for task in ledger.steps:
        if entry := ledger.entry(task):
            spec = msgspec.json.decode(entry.spec, type=dict[str, msgspec.Raw])
            kept = {key: value for key, value in spec.items() if key not in _BULKY and value not in _UNSET}
            steps[str(task)] = {"key": ledger.key(task), "spec": kept}
    sources = {path for step in ledger.steps.values() for path in step.sources} - ledger.snapshot.unusable.keys()
    digests = {path: digest for path in sorted(sources) if (digest := ledger.snapshot.digests.get(path))}
    origin = (project.file, _settings(ledger), code_digest(), ledger.versions, digests)
    return Manifest(*origin, made_by, msgspec.Raw(encode(steps)), project.config.results, checksums)


_UNSET = [msgspec.Raw(text) for text in (b"null", b"[]", b"{}")]


def _settings(ledger: Ledger) -> str:
    settings: dict[str, Any] = ledger.project.config.model_dump(
        exclude_defaults=True, exclude={"claims", "defaults"}, warnings=False
    )
    for model in (*settings.get("models", {}).values(), *settings.get("selections", {}).values()):
        model["formula"] = parse_formula(model["formula"]).text
    for dataset in settings.get("datasets", {}).values():
        dataset["derive"] = list(dataset.get("derive", {}).items())  # the one place where order matters
        dataset["url"] = public_address(dataset.get("url", ""))
    return checksum(encode(settings, sort_keys=True))


def folders_of(root: str, config: str, below: str = "") -> Iterator[str]:
    """Where in the project this config has published. A copy that a user has made elsewhere is not among them."""
    manifest = read_manifest(os.path.join(root, below)) if below else None
    if manifest and manifest.config == config and (manifest.results or "results") == below:
        yield below
    own = {path.partition("/")[0] for path in manifest.files} if manifest else set()
    try:
        entries = list(os.scandir(os.path.join(root, below))) if below.count("/") < _SEARCH_DEPTH - 1 else []
    except OSError:
        return
    if any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
        return
    for entry in entries:
        if entry.is_dir() and entry.name not in (*own, "node_modules") and not entry.name.startswith("."):
            yield from folders_of(root, config, f"{below}/{entry.name}".lstrip("/"))
