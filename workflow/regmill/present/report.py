"""One HTML page for a whole project. It needs no network, and a model's figures load only when it is opened."""

from typing import Any
from urllib.parse import quote

from regmill.files import Json
from regmill.present.formats import html
from regmill.present.formats.html import escape
from regmill.present.tables.neutral import Table

_HEADINGS = {
    "datasets": "Data checks", "models": "Models", "comparisons": "Comparisons", "tables": "Tables",
    "selections": "Selections", "evaluations": "Evaluations",
}  # fmt: skip
_OPEN_UP_TO = 6
_STYLE = """
body{font:16px/1.45 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color:#1c1c1c}
nav a{margin-right:1rem}a{color:#0060a0}h2{margin-top:2.2rem}h4{margin:1rem 0 .2rem}ul{margin:.2rem 0}
details{border-top:1px solid #ccc;padding:.45rem 0}summary{cursor:pointer}details>div{overflow-x:auto}
img{max-width:100%;max-height:36rem;display:block;margin:1rem 0}table{margin:1rem 0;font-variant-numeric:tabular-nums}
code,small{color:#555}mark{background:#fde3c8;border-radius:.25em;padding:0 .4em;font-size:.85em;white-space:nowrap}
"""


def report_page(results: list[list[Any]], records: Json, versions: dict[str, str]) -> str:
    """Each result is [section, name, {stage: its key in `records`}]."""
    sections = {section: [(name, entry) for own, name, entry in results if own == section] for section in _HEADINGS}
    sections = {section: entries for section, entries in sections.items() if entries}
    links = "".join(f'<a href="#{section}">{_HEADINGS[section]}</a>' for section in sections)
    parts = [
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>regmill report</title><style>{_STYLE}</style><h1>regmill report</h1><nav>{links}</nav>",
    ]
    for section, entries in sections.items():
        parts.append(f'<h2 id="{section}">{_HEADINGS[section]}</h2>')
        parts += [_entry(section, name, entry, records, len(entries) <= _OPEN_UP_TO) for name, entry in entries]
    used = escape(", ".join(f"{name} {version}" for name, version in versions.items()))
    parts.append(
        f'<h2>Provenance</h2><p><a href="../manifest.json">manifest.json</a> gives the spec behind each file and the '
        f'checksum of each source. <a href="../numbers.json">numbers.json</a> has every number.</p>'
        f"<p><small>{used}</small></p></html>\n"
    )
    return "\n".join(parts)


def _entry(section: str, name: str, entry: Json, records: Json, is_open: bool) -> str:
    title, about, marks, body = name, entry.get("source", ""), list[str](), list[str]()
    if "validate" in entry:
        marks, body = _checks(records[entry["ingest"]], records[entry["validate"]])
    if "describe" in entry:
        summary = records[entry["describe"]]
        title, about, body = summary["title"], summary["formula"], [summary["html"]]
        marks = [alarm.replace("_", " ") for alarm in summary["numbers"]["alarms"]]
    elif "table" in entry:
        body += [html.render(Table.from_record(table)) for table in records[entry["table"]]["tables"].values()]
    elif not marks:
        marks = ["not built"]
    for path in entry["figures"]:
        address, kind = f"../{quote(path)}", escape(path.rpartition("/")[2])
        body.append(
            f'<p><a href="{address}">{kind}</a></p>'
            if path.endswith(".pdf")
            else f'<img loading="lazy" src="{address}" alt="{kind}">'
        )
    body.append(f"<small>Files: {section}/{escape(name)}/</small>")
    heading = (
        f"<b>{escape(title)}</b> <code>{escape(about)}</code> {' '.join(f'<mark>{mark}</mark>' for mark in marks)}"
    )
    return f"<details{' open' * is_open}><summary>{heading}</summary><div>{''.join(body)}</div></details>"


def _checks(ingested: Json, validated: Json) -> tuple[list[str], list[str]]:
    lines = [f"{ingested['rows']:,} rows, read as {ingested['reading']['format']}."]
    lines += [warning for warning, *_ in ingested["warnings"]]
    lines += [f"{'✓' if one['success'] else '✗'} {one['message']}" for one in validated["outcomes"]] or [
        "No expectations."
    ]
    marks = ["failed"] * ("failure" in validated) + ["warning"] * bool(validated["warnings"] or ingested["warnings"])
    return marks, [f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"]
