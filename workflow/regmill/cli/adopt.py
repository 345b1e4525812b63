"""regmill adopt."""

import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from regmill import limits
from regmill.cli.output import print_problems
from regmill.cli.project import OpenProject
from regmill.files import to_json
from regmill.present.documents.document import SYNTAXES
from regmill.present.formats.plain import escape
from regmill.problems import Problem, UsageError, counted, listing
from regmill.review.adoption.document import Adopted, adopt
from regmill.stages.numbers import Numbers


def run(project: OpenProject, arguments: Namespace) -> int:
    name, copy = arguments.document, arguments.write and Path(arguments.write)
    content = _read(Path(name), copy)
    outcome = project.bring_up_to_date(quiet=True)
    print_problems(outcome)
    with project.built_ledger() as ledger:
        if (numbers := Numbers.of(ledger)).unfinished:
            print(
                "Nothing was adopted, as a missing result could be taken for another. Mend the build.", file=sys.stderr
            )
            return 1
        try:
            found, with_placeholders = adopt(content, name, numbers)
        except Problem as problem:
            raise UsageError(f"{name}: {problem.message}") from None
    if copy:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("xb") as file:
            file.write(with_placeholders())
    if arguments.json:
        sys.stdout.buffer.write(to_json([_entry(name, one) for one in found], pretty=True))
    else:
        print(*map(escape, [*_by_slide(name, found), *_closing(found, arguments.write)]), sep="\n")
    return 0


def _read(document: Path, copy: Path | None) -> bytes:
    if document.suffix.lower() not in SYNTAXES:
        raise UsageError(f"{document} is no document that regmill reads. Save it as {listing(SYNTAXES, 20)}.")
    if not document.is_file():
        raise UsageError(f"There is no file {document}.")
    if document.stat().st_size > limits.DOCUMENT_BYTES:
        raise UsageError(f"{document} is larger than {limits.DOCUMENT_BYTES:,} bytes. Split it.")
    if copy and os.path.lexists(copy):
        raise UsageError(f"{copy} exists, and regmill overwrites no file of yours. Give --write a new name.")
    if copy and SYNTAXES.get(copy.suffix.lower()) != SYNTAXES[document.suffix.lower()]:
        raise UsageError(f"The copy is of the document's own kind. Give --write a name that ends in {document.suffix}.")
    return document.read_bytes()


def _entry(name: str, one: Adopted) -> dict[str, object]:
    entry: dict[str, object] = {"place": name + one.place, "text": one.text, "status": one.status, "key": None}
    if one.keys:
        entry |= {
            "key": one.keys[0],
            "value": one.value,
            "others": one.keys[1:],
            "placeholder": one.placeholder or None,
        }
    return entry


def _by_slide(name: str, found: list[Adopted]) -> Iterator[str]:
    for title, group in groupby(found, lambda one: one.title):
        numbers = list(group)
        yield title or name
        known = [one for one in numbers if one.keys]
        places, texts = (
            max(map(len, column), default=0) for column in ([o.place for o in known], [o.text for o in known])
        )
        for one in known:
            yield f"  {name}{one.place:<{places}}  {one.text:>{texts}}  {one.status:<8}  {_about(one)}"
        if unknown := [one.text for one in numbers if not one.keys]:
            yield f"  no result: {'; '.join(unknown)}"
        yield ""


def _about(one: Adopted) -> str:
    if one.status == "sure":
        return one.keys[0] + ("" if one.placeholder else f", which a placeholder would print as {one.value}")
    return f"{one.keys[0]} is {one.value}" + "".join(f", or {key}" for key in one.keys[1:])


def _closing(found: list[Adopted], copy: str | None) -> Iterator[str]:
    counts, written = Counter(one.status for one in found), sum(bool(one.placeholder) for one in found)
    yield (
        f"{counted(len(found), 'number')}: {counts['sure']:,} sure, {counts['differs']:,} differing from the data, "
        f"{counts['possible']:,} possible, {counts['unknown']:,} no result."
    )
    if copy:
        yield f"{copy} has {counted(written, 'placeholder')}. List it under documents:."
    elif written:
        yield "--write FILE makes a copy with a placeholder for each that is sure."
    if copy and (left := counts["sure"] - written):
        yield f"{left:,} that are sure stay as typed, as no format prints them so. Claims can guard them."
