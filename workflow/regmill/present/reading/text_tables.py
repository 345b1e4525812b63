"""Finds the tables in a text document, and the place of each cell."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from regmill.present.reading.passages import Piece

_WIDEST_SPAN = 100
_ALIGNED_NUMBER = re.compile(r"(?<!\S)[(\[]?(?:< ?)?[-−]?[\d,]*\.?\d+(?:e[-+]\d+)?[%)\]*]*(?!\S)")


class Found(NamedTuple):
    start: int
    end: int
    rows: list[list[Piece]]  # a cell whose start is negative only lends its words


TableFinder = Callable[[str], Iterator[Found]]


def markdown_tables(text: str) -> Iterator[Found]:
    yield from html_tables(text)
    rule = r"^[ \t|:]*+-[-| \t:]*+\r?\n"
    for table in re.finditer(rf"^(?=.*\|).*+\n(?=.*\|){rule}(?:(?=.*\|).*+\n?)+", text, re.MULTILINE):
        rows = []
        for line in re.finditer(r"[^\n]+", table[0]):
            cells = _split(r"(?<!\\)\|", line[0], table.start() + line.start())
            if not re.fullmatch(r"[|:\s]*+-[-|:\s]*", line[0]):
                rows.append(cells[1:] if line[0].lstrip().startswith("|") else cells)
        yield Found(*table.span(), rows)


def html_tables(text: str) -> Iterator[Found]:
    yield from _aligned_tables(text)
    for table in re.finditer(r"(?is)(?=<t(?:r|head|body)\b)(?:(?!</table>).)*", text):
        rows: list[list[Piece]] = []
        for cell in re.finditer(r"(?is)<tr\b|<t[dh]\b([^<>]*+)>(.*?)(?=</?t[dhr]\b|\Z)", table[0]):
            if cell[2] is None:
                rows.append([])
            elif rows:
                rows[-1].append(Piece(cell[2], table.start() + cell.start(2), _span(r"colspan=\W?(\d+)", cell[1])))
        yield Found(*table.span(), rows)


def latex_tables(text: str) -> Iterator[Found]:
    yield from _aligned_tables(text)
    opening = r"\\begin\{(tabular[x*]?|longtable|tblr)\}(?:\[\w\])?(?:\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})"
    for table in re.finditer(rf"(?s){opening}(.*?)\\end\{{\1\}}", text):
        body = re.sub(r"\\(?:top|mid|bottom)rule|\\hline", lambda rule: " " * len(rule[0]), table[2])
        lines = _split(r"\\\\(?:\[[^\]]*\])?", body, table.start(2))
        rows = [_split(r"(?<!\\)&", line.text, line.start) for line in lines]
        spanned = [[one._replace(span=_span(r"multicolumn\{(\d+)", one.text)) for one in row] for row in rows]
        yield Found(*table.span(), [[_trimmed(one) for one in row] for row in spanned])


def typst_tables(text: str) -> Iterator[Found]:
    yield from _aligned_tables(text)
    content = r"\[(?P<content>(?:[^\[\]\\]|\\.|\[[^\[\]]*\])*)\]|\"(?P<string>[^\"\n]*)\"|\$(?P<maths>[^$]*)\$"
    for opening in re.finditer(r"(?<![\w.])(?:table|grid)\(", text):
        depth, width, span, cells, end = 1, 1, 1, [], len(text)
        tokens = rf"{content}|columns:\s*(?P<columns>\d+|\([^()]*\))|colspan:\s*(?P<span>\d+)|[()]"
        for token in re.compile(tokens).finditer(text, opening.end()):
            if (kind := token.lastgroup) == "columns":
                width = int(token[kind]) if token[kind].isdigit() else token[kind].rstrip(" )").count(",") + 1
            elif kind == "span":
                span = min(int(token[kind]), _WIDEST_SPAN)
            elif kind:
                cells.append(Piece(token[kind], token.start(kind), span))
                span = 1
            elif not (depth := depth + (1 if token[0] == "(" else -1)):
                end = token.end()
                break
        rows: list[list[Piece]] = [[]]
        for cell in cells:
            if sum(one.span for one in rows[-1]) >= width:
                rows.append([])
            rows[-1].append(cell)
        if width > 1 and not any("table(" in cell.text or "\n\n" in cell.text for cell in cells):
            yield Found(opening.start(), end, rows)


def _aligned_tables(text: str) -> Iterator[Found]:
    """Columns set with spaces, as in the output of R or Stata. Each heading ends about where its numbers do."""
    lines = list(re.finditer(r"[^\n]+", text))
    index = 0
    while index < len(lines):
        first = index
        while index < len(lines) and _is_aligned_row(lines[index][0]):
            index += 1
        above = [line for line in lines[max(first - 2, 0) : first] if re.search(r"[^\W\d]", line[0])]
        if index - first > 1 and above:
            yield _aligned(above[-1], lines[first:index])
        index += index == first


def _is_aligned_row(line: str) -> bool:
    numbers = list(_ALIGNED_NUMBER.finditer(line))
    rest = _ALIGNED_NUMBER.sub("", line[numbers[0].start() :]) if numbers else ""
    return len(numbers) > 1 and "  " in line.strip() and not rest.strip(" \t\r*.")


def _aligned(heading: re.Match[str], lines: list[re.Match[str]]) -> Found:
    numbers = [list(_ALIGNED_NUMBER.finditer(line[0])) for line in lines]
    ends = [one.end() for one in max(numbers, key=len)]

    def column(end: int) -> int:
        return next((index for index, edge in enumerate(ends) if end <= edge + 1), len(ends) - 1)

    words = list(re.finditer(r"\S+", heading[0]))
    first = min(own[0].start() for own in numbers)
    titles = [" ".join(w[0] for w in words if w.end() > first and column(w.end()) == at) for at in range(len(ends))]
    rows = [[Piece(title, -1) for title in ("", *titles)]]
    for line, own in zip(lines, numbers, strict=True):
        rows.append([Piece(line[0][: own[0].start()], line.start())])
        rows[-1] += [Piece(one[0], line.start() + one.start()) for one in own]
    return Found(lines[0].start(), lines[-1].end(), rows)


def _split(separator: str, text: str, start: int) -> list[Piece]:
    edges = [0, *(at for found in re.finditer(separator, text) for at in found.span()), len(text)]
    return [Piece(text[left:right], start + left) for left, right in zip(edges[::2], edges[1::2], strict=True)]


def _trimmed(piece: Piece) -> Piece:
    text = piece.text.lstrip()
    return Piece(text, piece.start + len(piece.text) - len(text), piece.span)


def _span(pattern: str, text: str) -> int:
    return min(int(found[1]), _WIDEST_SPAN) if (found := re.search(pattern, text)) else 1
