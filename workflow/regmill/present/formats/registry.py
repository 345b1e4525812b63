"""Every table format, by its file suffix."""

from collections.abc import Callable

from regmill.present.formats import delimited, excel, html, latex, markdown, plain, typst, word
from regmill.present.tables.neutral import Table

TEXT_FORMATS: dict[str, Callable[[Table], str]] = {
    "txt": plain.render,
    "tex": latex.render,
    "html": html.render,
    "md": markdown.render,
    "typ": typst.render,
    "csv": delimited.render,
}
ON_REQUEST: dict[str, Callable[[Table], bytes]] = {"docx": word.render, "xlsx": excel.render}


def table_file(table: Table, suffix: str) -> bytes:
    if suffix in ON_REQUEST:
        return ON_REQUEST[suffix](table)
    return (html.page if suffix == "html" else TEXT_FORMATS[suffix])(table).encode()
