"""Masks for what IPython accepts and Python does not: magics, shell escapes, help and prompts."""

import re
from collections.abc import Iterator

from leaklint.documents.masks import Mask, MaskedText
from leaklint.documents.model import RUN_MARKER
from leaklint.documents.tokens import end_of_line, logical_line, next_statement, skip

_PROMPT = re.compile(r"^[ \t]*(?:>>>|\.\.\.:?|In \[\d+\]:)(?: |$)", re.MULTILINE)
_CELL_MAGIC = re.compile(r"%%[ \t]*(\w*)[^\n]*")
_CELL_MAGICS_OF_PYTHON = frozenset({"time", "capture", "prun", "pyspark"})
_DATABRICKS_LANGUAGE = re.compile(r"%(?:md|md-sandbox|sh|scala|r|fs)(?!\S)|%sql[ \t]*(?:\n|$)")
_COMMAND = re.compile(r"(?:[^\\\n]+|\\\n?)*+")  # to the end of the line, or of those joined to it
_TIMED = re.compile(
    r"%[ \t]*(?:time(?:[ \t]+--no-raise-error)?|prun(?:[ \t]+(?:-[lsTD][ \t]*\S+|-[rq]+))*)"
    r"[ \t]+(?=[^\s#])"
)
_RUN = re.compile(
    r"""%?[ \t]*run(?:[ \t]+(?:-[Nb][ \t]*\d+|-(?!m)\w+))*
    (?:(?:[ \t]|\\\n)+|\s+(?=["'./]))  # Databricks allows the path on a line of its own
    (?:"([^"\n]+)"|'([^'\n]+)'|((?:\\[ ]|[^\s"'])+))""",
    re.VERBOSE,
)
_INSTALL = re.compile(r"(?:pip3?|conda|mamba)[ \t]+(?:un)?install\b")
_MAY_BE_MAGIC = re.compile(r"^[ \t\f]*[%!?]|=[ \t]*[%!]|\?[ \t]*(?:#|$)|install\b", re.MULTILINE)
_AUTOMAGIC = re.compile(
    r"(?:cat|cd|conda|cp|env|history|less|ll|load|load_ext|autoreload|ls|man|matplotlib|mkdir|more|mv|pip"
    r"|pwd|pylab|reset|rm|rmdir|run|store|timeit|who|whos)[ \t]+[^\s=(,]"
)


def without_margins(cell: MaskedText) -> MaskedText:
    """Drops pasted prompts, and the indent of a cell that is wholly indented."""
    start = next_statement(cell.text, 0)
    line_start = cell.text.rfind("\n", 0, start) + 1
    if _PROMPT.match(cell.text, line_start):
        cell = cell.masked(Mask(*prompt.span()) for prompt in _PROMPT.finditer(cell.text))
        start = next_statement(cell.text, 0)
        line_start = cell.text.rfind("\n", 0, start) + 1
    indent = cell.text[line_start:start]
    if not indent.isspace():
        return cell
    indents = re.finditer(f"^{indent}", cell.text, re.MULTILINE)
    return cell.masked(Mask(*found.span()) for found in indents)


def python_body(cell: MaskedText) -> MaskedText | None:
    """The cell without its cell magics, or None if they make it something other than Python."""
    masks = []
    start = next_statement(cell.text, 0)
    while magic := _CELL_MAGIC.match(cell.text, start):
        if magic[1] not in _CELL_MAGICS_OF_PYTHON:
            return None
        masks.append(Mask(*magic.span()))
        start = next_statement(cell.text, magic.end())
    if _DATABRICKS_LANGUAGE.match(cell.text, start):
        return None
    is_one_line = next_statement(cell.text, end_of_line(cell.text, start)) == len(cell.text)
    if is_one_line and _AUTOMAGIC.match(cell.text, start):
        masks.append(_command(cell.text, start))
    return cell.masked(masks)


def opens_with_sql(text: str) -> bool:
    """`%sql SELECT` is one line of SQL in Jupyter, and a whole cell of it in Databricks."""
    return text.startswith("%sql", next_statement(text, 0))


def statement_masks(text: str) -> Iterator[Mask]:
    """Magics start only where a statement starts, so this goes from one statement to the next."""
    if not _MAY_BE_MAGIC.search(text):
        return
    position = 0
    while (start := next_statement(text, position)) < len(text):
        if timed := _TIMED.match(text, start):
            yield Mask(*timed.span())
            position = timed.end()
        elif text[start] in "%!?" or _INSTALL.match(text, start):
            command = _command(text, start)
            yield command
            position = command.end
        else:
            masks, position = _python_line(text, start)
            yield from masks


def _python_line(text: str, start: int) -> tuple[list[Mask], int]:
    """The masks of a statement that starts as Python, and where it ends."""
    masks: list[Mask] = []
    last, end = "", start
    for token, depth in logical_line(text, start):
        if token.start() < end:
            continue
        if token[0] in ("%", "!") and last == "=" and not depth:
            if timed := _TIMED.match(text, token.start()):
                masks.append(Mask(*timed.span()))
                end = timed.end()
                continue
            end = skip(_COMMAND, text, token.start())
            return [*masks, Mask(token.start(), end, "_")], end
        last, end = token[0], token.end()
    if last == "?":
        return [Mask(start, end, "pass")], end
    return masks, max(end, start + 1)


def _command(text: str, start: int) -> Mask:
    """`pass` holds the place of a command, as the only statement of a block may be one."""
    run = _RUN.match(text, start)
    end = skip(_COMMAND, text, run.end() if run else start)
    path = (run[1] or run[2] or run[3].replace("\\ ", " ")) if run else ""
    is_literal = path and not path.startswith(("-", "#")) and not any(sign in path for sign in "${")
    return Mask(start, end, f"{RUN_MARKER}({path!r})" if is_literal else "pass")
