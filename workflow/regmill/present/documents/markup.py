"""Documents that are text. Only placeholders and relative links change."""

import re
from urllib.parse import quote

from regmill.present.documents.fills import Fills, Picture
from regmill.present.documents.links import Move, link_edits
from regmill.present.documents.operands import bare, operand_finder
from regmill.present.documents.placeholders import Context, Placeholder, Syntax, find_look_ups, find_placeholders
from regmill.present.documents.signs import fit_in, is_argument
from regmill.present.equation import Equation
from regmill.present.formats import html, latex, markdown, plain, typst
from regmill.present.number_text import NUMBER
from regmill.present.tables.neutral import Table

_LOOK_BACK = 40
_ONE_LINE = 45  # characters of maths on a slide
_STARTS_PARAGRAPH = re.compile(r"(\n\s*\n|\\(begin\{frame\}|frametitle)[^\n]*\n)\s*\Z")
_ENDS_PARAGRAPH = re.compile(r"[^\S\n]*\n(?:\s*(?P<last>\\end\{frame\})|\s*\n)")
_LONGEST_FRAME_TITLE = 300
_WHOLE_FRAME, _ABOVE_A_REMARK = 0.8, 0.7  # of the height of a beamer slide


def fill_markup(text: str, syntax: Syntax, fills: Fills, move: Move, decimal: str) -> str:
    edits, places = link_edits(text, syntax, move), list(find_placeholders(text, syntax))
    if syntax == "quarto":  # which fills a variable neither in maths nor past a name that is all digits
        places += find_look_ups(text, syntax)
    for_beamer, for_reveal = syntax == "quarto" or "beamer" in text, syntax == "quarto" and "revealjs" in text
    is_operand = operand_finder(text, syntax)
    for found in places:
        if not found.well_formed or (fill := fills.get(found.content)) is None:
            continue
        before, taken = text[max(found.start - _LOOK_BACK, 0) : found.start], 0
        if isinstance(fill, str) and NUMBER.fullmatch(fill) and is_operand(found):
            filled = bare(fill, decimal).replace("%", "\\%" if syntax == "latex" else "%")
            filled = filled if syntax == "typst" else _grouped(filled, before, syntax, found.context)
        elif isinstance(fill, str):
            taken, filled = _number(text, found, fill, syntax)
        elif isinstance(fill, Table) and syntax in ("markdown", "quarto") and found.context != "code":
            table = (markdown.for_beamer if for_beamer else markdown.render)(fill).rstrip()
            table = markdown.for_reveal_or_else(fill, table) if for_reveal else table
            filled = _as_block(table, before[-4:], text[found.end : found.end + 4])
        elif syntax == "latex" and for_beamer and (height := _own_room(text, found)):
            filled = _on_a_frame(fill, height, move)
        elif isinstance(fill, Picture) and for_reveal and not text.startswith("{", found.end):
            filled = _picture(fill, syntax, move) + '{fig-align="center"}'
        else:
            filled = _grouped(_filled(fill, syntax, found.context, move), before, syntax, found.context)
        edits.append(
            (found.start - taken, found.end, filled.replace("\n", "\r\n") if "\r\n" in text[:2000] else filled)
        )
    parts, position = [], 0
    for start, end, replacement in sorted(edits):
        if start >= position:
            parts += [text[position:start], replacement]
            position = end
    return "".join([*parts, text[position:]])


def _number(text: str, found: Placeholder, value: str, syntax: Syntax) -> tuple[int, str]:
    """How much of the text before it goes, and what comes instead."""
    before, after = text[max(found.start - _LOOK_BACK, 0) : found.start], text[found.end : found.end + _LOOK_BACK]
    in_maths = found.context == "maths"
    if found.context not in ("prose", "maths"):
        return 0, _value(value, syntax, found.context)
    if syntax == "typst" and in_maths and before.rpartition("$")[2].count('"') % 2:
        return 0, typst.value(value)[1:-1]
    fitting = fit_in(before, value, after, in_maths)
    filled = _value(fitting.value, syntax, found.context)
    filled = f"({filled})" if fitting.bracketed else filled
    instead = fitting.instead.replace("−", latex.escape("−")) if syntax == "latex" else fitting.instead
    return fitting.taken, instead + _grouped(filled, before, syntax, found.context)


def _grouped(filled: str, before: str, syntax: Syntax, context: Context) -> str:
    """The placeholder's braces may have held an argument together."""
    if syntax == "typst":
        is_loose = context == "maths" and before.rstrip().endswith(("^", "_", "/")) and not filled.startswith("(")
        return f"({filled})" if is_loose else filled
    is_tex = context == "maths" or (syntax == "latex" and context == "prose")
    return f"{{{filled}}}" if is_tex and is_argument(before) else filled


def _own_room(text: str, found: Placeholder) -> float | None:
    """The share of a frame's height for a placeholder that is a paragraph of its own."""
    starts = _STARTS_PARAGRAPH.search(text, max(found.start - _LONGEST_FRAME_TITLE, 0), found.start)
    ends = _ENDS_PARAGRAPH.match(text, found.end)
    if not (starts and ends and found.context == "prose"):
        return None
    return _WHOLE_FRAME if ends["last"] else _ABOVE_A_REMARK


def _on_a_frame(fill: Table | Picture | Equation, height: float, move: Move) -> str:
    if isinstance(fill, Table):
        block = latex.render(fill, height).rstrip()
    else:
        block = _graphic(fill, height, move) if isinstance(fill, Picture) else _equation(fill, "latex", "prose")
    # No brace, which a frame would take for its subtitle.
    return f"\\begingroup\\centering\n{block}\\par\\endgroup\\medskip"


def _graphic(picture: Picture, height: float, move: Move) -> str:
    """The same path serves from the source's folder and, by the search path that it is given, from the copy's."""
    room = rf"width=\linewidth,height={height}\textheight,keepaspectratio"
    return rf"\includegraphics[{room}]{{{move.from_source(f'{move.results}/{picture.file}')}}}"


def _filled(fill: Table | Picture | Equation, syntax: Syntax, context: Context, move: Move) -> str:
    match fill:
        case Equation():
            return _equation(fill, syntax, context)
        case Picture():
            return _picture(fill, syntax, move)
        case Table() if context == "code" and syntax != "html":
            return plain.render(fill).replace("`", "'").replace("\\", "/").rstrip()
    return {"latex": latex.render, "typst": typst.render}.get(syntax, html.render)(fill).rstrip()


def _value(text: str, syntax: Syntax, context: Context) -> str:
    if context == "script":  # where no entity is decoded, and a text must not be able to end its string
        return text if NUMBER.fullmatch(text) else re.sub(r"[^\w .,-]", " ", text)
    if context == "maths":
        text = (typst if syntax == "typst" else latex).maths(text)
    if syntax == "html":
        return html.escape(text)
    if context == "maths":
        return text
    if context == "code":  # nor its listing
        return text if NUMBER.fullmatch(text) else re.sub(r"[`<>\\|]", " ", plain.escape(text))
    if syntax in ("latex", "typst"):
        return latex.value(text) if syntax == "latex" else typst.markup(text)
    return text if NUMBER.fullmatch(text) else markdown.escape(text)


def _equation(equation: Equation, syntax: Syntax, context: Context) -> str:
    if context in ("code", "script") or (syntax == "html" and context == "prose"):
        return _value(equation.as_text(), syntax, context)
    if syntax in ("markdown", "quarto") and context == "prose" and len(equation.as_text()) > _ONE_LINE:
        return "$" + "$ ${}".join(equation.as_latex()) + "$"  # a browser breaks no line inside maths
    maths = equation.as_typst() if syntax == "typst" else " ".join(equation.as_latex())
    return html.escape(maths) if syntax == "html" else maths if context == "maths" else f"${maths}$"


def _picture(picture: Picture, syntax: Syntax, move: Move) -> str:
    target = f"{move.results}/{picture.file}"
    match syntax:
        case "latex":
            return _graphic(picture, _WHOLE_FRAME, move)
        case "typst":
            return f"#image({typst.escape(move.to(target))}, alt: {typst.escape(picture.alt)})"
        case "html":
            style = f"max-width:100%;max-height:{html.SLIDE_PIXELS[1]}px"
            return f'<img src="{quote(move.to(target))}" alt="{html.escape(picture.alt)}" style="{style}">'
    return f"![]({quote(move.to(target))})"  # Pandoc would print an alternative text as a caption


def _as_block(table: str, before: str, after: str) -> str:
    """A pipe table needs an empty line on each side."""
    before, after = before.replace("\r", ""), after.replace("\r", "")
    above = 2 - min(len(before) - len(before.rstrip("\n")), 2) if before else 0
    below = 2 - min(len(after) - len(after.lstrip("\n")), 2) if after.strip() else 0
    return "\n" * above + table + "\n" * below
