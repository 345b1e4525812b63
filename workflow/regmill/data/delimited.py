"""CSV, TSV and whitespace-separated text."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regmill.config.text import decode
from regmill.data.header import HEAD_ROWS, Header, Kinds, Rows, find_header, require_rows
from regmill.data.layout import cut_table, way_past
from regmill.data.options import Reading
from regmill.data.source import Cells, Source
from regmill.data.threads import let_arrow_use_the_cores
from regmill.problems import Problem

_SEPARATORS = [",", ";", "\t", "|", " "]
_HEAD_CHARACTERS = 2_000_000
_SAMPLE_CHARACTERS = 20_000
_SAMPLE_LINE = 3000  # the search for a dialect is quadratic in a line's length
_COMMENT_OR_EMPTY = re.compile(r"(#[^\r\n]*|)(?:\r\n?|\n)")


def read_delimited(file: io.BytesIO, reading: Reading, suffix: str) -> Source:
    with file:
        text = decode(file.getvalue(), reading.encoding)
    text, comments = _without_comments(text, reading.header)
    given = reading.separator or ("tab" if suffix == ".tsv" and "\t" in text[:_HEAD_CHARACTERS] else None)
    separator = {"tab": "\t", "whitespace": " "}.get(given, given) if given else _find_separator(text, reading)
    text = _declared_rows(_with_commented_names(text, comments, separator), separator, reading)
    head = text[:_HEAD_CHARACTERS]
    wanted = HEAD_ROWS + (reading.header or 0)
    rows, line_ends = [], []
    for row, line in itertools.islice(_rows(head, separator), wanted):
        rows.append(row)
        line_ends.append(line)
    header = find_header(rows, reading)
    names = _names(rows, header)
    short = None
    # pyarrow knows neither runs of spaces nor a space before a quote.
    plain = separator != " " and separator.isascii() and f'{separator} "' not in head
    quoted, utf8 = '"' in text, text.encode()
    # R quotes codes, and so Namibia, but not a gap.
    bare_na = bool(re.search(r'"[A-Z]{2}"', re.split(r"[\r\n]", head, maxsplit=1)[-1]))
    del text  # a large file is held once at a time
    texts = _parse_regular(utf8, separator, line_ends[header.body - 1], len(names), quoted, bare_na) if plain else None
    if texts is None:
        text = _blank_bare_na(utf8.decode(), separator) if bare_na and b"NA" in utf8 else utf8.decode()
        texts, short = _parse_ragged(text, separator, header, names)
    if quoted:
        _refuse_open_quote(texts, separator, header)
    source = cut_table(names, [Cells(column) for column in texts], header, reading, short)
    source.reading["separator"] = separator
    return source


def _without_comments(text: str, header: int | None) -> tuple[str, list[str]]:
    """Empties the lines at the head that start with #, up to a declared header."""
    comments: list[str] = []
    end = 0
    while len(comments) + 1 != header and (line := _COMMENT_OR_EMPTY.match(text, end)):
        comments.append(line[1])
        end = line.end()
    return ("\n" * len(comments) + text[end:], comments) if any(comments) and end < len(text) else (text, [])


def _with_commented_names(text: str, comments: list[str], separator: str) -> str:
    """Restores the lines that have the fields of a row: one like #id,x, or the names that NumPy writes as # y x."""
    if not comments:
        return text
    below = [row for row, _ in itertools.islice(_rows(text[len(comments) :][:99_999], separator), 30)]

    def fits(line: str) -> bool:
        return len(next(_rows(line + "\n", separator))[0]) == len(below[0])

    rows = len(list(itertools.takewhile(lambda line: re.match(r"#[^\s#]", line) and fits(line), reversed(comments))))
    last = max(position for position, line in enumerate(comments) if line)
    if rows > 1:
        return text[: len(comments) - rows] + "\n".join(comments[-rows:]) + text[len(comments) - 1 :]
    is_alone = separator != " " and not any(comments[:last])  # as a header such as "# of children,age" is
    line = comments[last] if is_alone else re.sub(r"^#+ +", "", comments[last])
    kinds = Kinds(below, max(len(below[0]), 1))
    numbers = [cell for cell, is_number in zip(below[0], kinds.number[0], strict=False) if is_number]
    has_years = len(numbers) > 1 and all(re.fullmatch(r"(19|20)[0-9]{2}", cell) for cell in numbers)
    are_names = has_years or (not numbers and (kinds.number.any() or comments[last].startswith("# ")))
    return text[:last] + line + text[last:] if fits(line) and not are_names else text


def _declared_rows(text: str, separator: str, reading: Reading) -> str:
    """Empties the rows above header: and those under skip_rows:, and cuts the text after last_row:."""
    header, skipped = reading.header or 1, set(reading.skip_rows)
    if not (count := reading.last_row or max([header - 1, *skipped])):
        return text
    lines, kept, done = io.StringIO(text, newline=""), [], 0
    for number, (_, end) in enumerate(itertools.islice(_rows(text, separator), count), 1):
        row, done = "".join(itertools.islice(lines, end - done)), end
        kept.append("\r\n" if number < header or number in skipped else row)
    require_rows(len(kept), reading)
    return "".join(kept) + ("" if reading.last_row else lines.read())


def _find_separator(text: str, reading: Reading) -> str:
    if declared := re.match(r'"?sep=(.)', text):  # Excel's own hint
        return declared[1]
    rest = io.StringIO(text, newline="") if reading.header else io.StringIO(text[:_HEAD_CHARACTERS], newline="")
    table = itertools.islice(rest, (reading.header or 1) - 1, reading.last_row)
    filled = (line[:_SAMPLE_LINE].replace("\0", "").rstrip("\r\n") for line in table if line.strip("\r\n"))
    lines = [" ".join(filter(None, line.split(" "))) for line in itertools.islice(filled, 60)]
    lines = [line for line in lines if not line.startswith("# ")]
    sample = "\n".join(lines[: max(8, _SAMPLE_CHARACTERS // max(map(len, [*lines, " "])))])
    present = [sign for sign in _SEPARATORS if sign in sample]
    if len(present) == 1 and present != [" "] and all(present[0] in line for line in lines):
        return present[0]  # there is nothing to choose, and the library takes longer to import than a small fit
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _rows(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and the line on which it ends."""
    lines: Any = io.StringIO(text, newline="")
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    last = 0
    try:
        for row in reader:
            yield row, (last := reader.line_num)
    except csv.Error:
        if '"' not in text:
            raise Problem(
                f"line {last + 1} has a cell of over {csv.field_size_limit():,} characters. Is it a table?"
            ) from None
        raise _open_quote(f"line {last + 1}") from None


def _names(rows: Rows, header: Header) -> list[str]:
    names = header.names
    body = [row for row in rows[header.body :] if len(row) > 1]
    longer = [row for row in body if len(row) == len(names) + 1]
    if len(longer) < len(body) or not body:
        return names
    if not any(row[-1].strip() for row in longer):
        return [*names, ""]
    # R leaves its row names without a heading. They never repeat, and they count upwards if they are numbers.
    first = [row[0] for row in longer]
    numbered = all(name.lstrip("-").isdigit() for name in first)
    if len(set(first)) == len(first) and (not numbered or first == sorted(first, key=int)):
        return ["rownames", *names]
    return names


def _parse_regular(
    utf8: bytes, separator: str, skip: int, width: int, quoted: bool, bare_na: bool
) -> list[pa.ChunkedArray] | None:
    """The columns, or None unless every row has the header's number of fields."""
    names = [str(position) for position in range(width)]
    let_arrow_use_the_cores()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(utf8),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip, block_size=1 << 22),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["", "NA"] if bare_na else [""],
                quoted_strings_can_be_null=not bare_na,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns


def _blank_bare_na(text: str, separator: str) -> str:
    """Empties each NA that has no quotes, as the csv module does not say which fields had them."""
    edges, padding = (r" \t", "") if separator == " " else (re.escape(separator), " *+")
    within = rf"[^{edges}\r\n]"
    field = rf'(?<!{within})(?:({padding}(?:"[^"]*+")++)|{padding}NA(?!{within}))'
    return re.sub(field, lambda found: found[1] or '""', text)


def _parse_ragged(
    text: str, separator: str, header: Header, names: list[str]
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    width = len(names)
    named = max((position for position, name in enumerate(names, 1) if name.strip()), default=0)
    body = (row for row, _ in itertools.islice(_rows(text, separator), header.body, None))
    pieces: list[list[pa.Array]] = [[] for _ in names]
    short: list[bool] = []
    while batch := list(itertools.islice(body, 50_000)):
        for row in batch:
            if row and len(row) != width and re.match(r"#+( |$)", row[0]):
                row.clear()
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                if not re.match(r"\W*(source|note)", row[0], re.I):
                    raise Problem(
                        f"row {header.body + len(short) + 1} has {len(row)} fields and the header has {width}, so its "
                        "values may have shifted. Put quotes around a value that holds the separator, or set "
                        f"separator: or header: if those were misjudged. {way_past(header.body + len(short) + 1)}"
                    )
                row[:] = row[:1]
            short.append(len(row) < named)
            row[width:] = [""] * (width - len(row))
        for piece, cells in zip(pieces, zip(*batch, strict=True), strict=True):
            texts = pa.array(cells, pa.string())
            piece.append(pc.if_else(pc.equal(texts, ""), None, texts))
    return [pa.chunked_array(piece, pa.string()) for piece in pieces], np.array(short, bool)


def _refuse_open_quote(columns: list[pa.ChunkedArray], separator: str, header: Header) -> None:
    """A quote that never closes takes the rows after it into one cell."""
    swallowed = rf"[\r\n](?:[^\r\n]*{re.escape(separator)}){{{min(max(len(columns) - 1, 1), 50)}}}"
    for texts in columns:
        if (row := pc.index(pc.match_substring_regex(texts, swallowed), True).as_py()) >= 0:
            raise _open_quote(f"row {header.body + row + 1}")


def _open_quote(place: str) -> Problem:
    return Problem(f"a quote opens in {place} and swallows the rows after it. Close it or remove it.")
