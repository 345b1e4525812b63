"""One HTML page for a whole project. It needs no network, and a model's figures load only when it is opened."""

from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from regmill.present.formats import html
from regmill.present.formats.html import escape
from regmill.present.tables.neutral import Table
from regmill.records.datasets import Ingested, Validated
from regmill.records.models import Described

_HEADINGS = {
    "datasets": "Data checks", "models": "Models", "comparisons": "Comparisons", "tables": "Tables",
    "selections": "Selections", "evaluations": "Evaluations", "imports": "Imports",
}  # fmt: skip
_OPEN_UP_TO = 6
_STYLE = """
body{font:16px/1.45 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color:#1c1c1c}
nav a{margin-right:1rem}a{color:#0060a0}h2{margin-top:2.2rem}h4{margin:1rem 0 .2rem}ul{margin:.2rem 0}
details{border-top:1px solid #ccc;padding:.45rem 0}summary{cursor:pointer}details>div{overflow-x:auto}
img{max-width:100%;max-height:36rem;display:block;margin:1rem 0}table{margin:1rem 0;font-variant-numeric:tabular-nums}
code,small{color:#555}mark{background:#fde3c8;border-radius:.25em;padding:0 .4em;font-size:.85em;white-space:nowrap}
"""


class Checks(NamedTuple):
    data: Ingested
    warnings: list[str]
    validated: Validated


@dataclass
class Entry:
    section: str
    name: str
    source: str = ""
    checks: Checks | None = None
    summary: Described | None = None
    tables: list[Table] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)


def report_page(results: list[Entry], versions: dict[str, str]) -> str:
    sections = {section: [entry for entry in results if entry.section == section] for section in _HEADINGS}
    sections = {section: entries for section, entries in sections.items() if entries}
    links = "".join(f'<a href="#{section}">{_HEADINGS[section]}</a>' for section in sections)
    parts = [
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>regmill report</title><style>{_STYLE}</style><h1>regmill report</h1><nav>{links}</nav>",
    ]
    for section, entries in sections.items():
        parts.append(f'<h2 id="{section}">{_HEADINGS[section]}</h2>')
        parts += [_entry(entry, len(entries) <= _OPEN_UP_TO) for entry in entries]
    used = escape(", ".join(f"{name} {version}" for name, version in versions.items()))
    parts.append(
        f'<h2>Provenance</h2><p><a href="../manifest.json">manifest.json</a> gives the spec behind each file and the '
        f'checksum of each source. <a href="../numbers.json">numbers.json</a> has every number.</p>'
        f"<p><small>{used}</small></p></html>\n"
    )
    return "\n".join(parts)


def _entry(entry: Entry, is_open: bool) -> str:
    title, about, marks, body = entry.name, entry.source, list[str](), list[str]()
    if entry.checks:
        marks, body = _checks(entry.checks)
    if summary := entry.summary:
        title, about, body = summary.title, summary.formula, [summary.html]
        marks = [alarm.replace("_", " ") for alarm in summary.numbers["alarms"]]
    elif entry.tables or entry.figures or entry.section == "imports":
        body += map(html.render, entry.tables)
    elif not marks:
        marks = ["not built"]
    for path in entry.figures:
        address, kind = f"../{quote(path)}", escape(path.rpartition("/")[2])
        body.append(
            f'<p><a href="{address}">{kind}</a></p>'
            if path.endswith(".pdf")
            else f'<img loading="lazy" src="{address}" alt="{kind}">'
        )
    body.append(f"<small>Files: {entry.section}/{escape(entry.name)}/</small>")
    heading = (
        f"<b>{escape(title)}</b> <code>{escape(about)}</code> {' '.join(f'<mark>{mark}</mark>' for mark in marks)}"
    )
    return f"<details{' open' * is_open}><summary>{heading}</summary><div>{''.join(body)}</div></details>"


def _checks(checks: Checks) -> tuple[list[str], list[str]]:
    outcomes = checks.validated.outcomes
    lines = [f"{checks.data.rows:,} rows, read as {checks.data.reading['format']}.", *checks.warnings]
    lines += [f"{'✓' if one.success else '✗'} {one.message}" for one in outcomes] or ["No expectations."]
    unmet = {one.severity for one in outcomes if not one.success}
    marks = ["failed"] if "critical" in unmet else ["warning"] if unmet or checks.warnings else []
    return marks, [f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"]
