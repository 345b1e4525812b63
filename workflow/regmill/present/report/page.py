"""Fills the templates."""

from collections import Counter
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from regmill.files import to_json
from regmill.present.differences import summed_up
from regmill.present.formats import html, plain
from regmill.present.number_text import format_value
from regmill.present.report.contents import Contents
from regmill.privacy import revealed
from regmill.problems import counted

TEMPLATES = Path(__file__).with_name("templates")
_HEADINGS = {"datasets": "Data", "numbers": "Short names", "": "Exported numbers"}
_EAGER_FIGURES = 60  # with more, each loads when it comes into view
MOST_FAILING_ROWS = 5000
_DATA = "(the numbers)"  # they are half of the page, and as text each step of a template would copy them


def report_page(contents: Contents) -> bytes:
    entries = contents.entries
    models = [entry for entry in entries if entry.section == "models"]
    sections: dict[str, list[Any]] = {}
    for entry in entries:
        sections.setdefault(entry.section, []).append(entry)
    blocked: dict[str, list[Any]] = {}
    for entry in entries:
        for cause in entry.trouble.blocked_by if entry.trouble else ():
            blocked.setdefault(cause, []).append(entry)
    changes = contents.review.changes
    page = _template().render(
        contents=contents,
        sections={name: (_HEADINGS.get(name, name.capitalize()), own) for name, own in sections.items()},
        models=models,
        failed=[entry for entry in entries if entry.trouble and entry.trouble.messages],
        blocked=blocked,
        unbuilt=[
            entry for entry in entries if entry.trouble and not (entry.trouble.messages or entry.trouble.blocked_by)
        ],
        warned=[entry for entry in entries if entry.warnings],
        alarms=Counter(alarm for one in models if one.summary for alarm in one.summary.numbers["alarms"]).most_common(),
        slides=[(slide, list(own)) for slide, own in groupby(changes, lambda one: (one.document, one.title))],
        causes=summed_up(cause for change in changes for cause in change.causes),
        loading="lazy" if sum(len(entry.figures) for entry in entries) > _EAGER_FIGURES else "eager",
        most_failing_rows=MOST_FAILING_ROWS,
        number=lambda value, format: "" if value is None else format_value(value, format, contents.decimal),
        data=_DATA,
        style=(TEMPLATES / "report.css").read_text("utf-8"),
        script=(TEMPLATES / "report.js").read_text("utf-8"),
    )
    # No text of a user's can end the script that holds it.
    data = to_json({"numbers": contents.numbers, "decimal": contents.decimal}).replace(b"<", b"\\u003c")
    above, _, below = revealed(page).rpartition(_DATA)
    return b"".join([above.encode(), data, below.encode()])


@cache
def compile_templates() -> None:
    """Ahead of time."""
    environment = _template().environment
    for name in environment.list_templates(extensions=["html"]):
        environment.get_template(name)


@cache
def _template() -> Any:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants takes longer than it saves
    )
    environment.filters |= {"table": html.render, "counted": counted, "words": lambda key: key.replace("_", " ")}
    environment.filters["lines"] = lambda text: "\n".join(map(plain.escape, text.splitlines()))
    return environment.get_template("page.html")
