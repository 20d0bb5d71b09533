"""The code cells that a reader found, parsed one by one into a notebook."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from leaklint.documents.errors import Unparsable
from leaklint.documents.limits import require_cell_count, require_code_size
from leaklint.documents.masks import Mask, MaskedText
from leaklint.documents.model import Cell, Document
from leaklint.documents.parsing import parse_cell
from leaklint.finding import Problem

CONFLICT = "unresolved merge conflict markers"


class Chunk(NamedTuple):
    """A cell before it is parsed. The fields are those of `Cell`."""

    source: str
    first_line: int = 1
    number: int | None = None
    tags: tuple[str, ...] = ()
    execution_count: int | None = None
    json_line: Callable[[int], int] | None = None
    masks: Sequence[Mask] = ()  # hide what the file's format adds to the code


def notebook_of(path: str, data: bytes, chunks: Sequence[Chunk]) -> Document:
    """A cell that does not parse becomes a problem, and the others are kept."""
    require_cell_count(path, len(chunks))
    require_code_size(path, [chunk.source for chunk in chunks])
    document = Document(path, data, [], is_notebook=True)
    for source, first_line, number, tags, count, json_line, masks in chunks:
        text = MaskedText(source)
        try:
            parsed = parse_cell(text.masked(masks) if masks else text, first_line)
        except Unparsable as error:
            conflict = conflict_line(source)
            message = CONFLICT if conflict else error.message
            line = first_line + conflict - 1 if conflict else error.line or first_line
            document.problems.append(Problem(path, f"{message}; cell skipped", number, line, fatal=False))
            continue
        if parsed:
            tree, text = parsed
            index = len(document.cells)
            cell = Cell(path, index, number, source, first_line, tree, tags, count, text, json_line)
            document.cells.append(cell)
    return document


def conflict_line(text: str) -> int | None:
    """The line of the first marker that a merge left behind."""
    marker = re.search(r"^<{7}(?!\S)", text, re.MULTILINE)
    return text.count("\n", 0, marker.start()) + 1 if marker else None


def tags_in(options: str) -> tuple[str, ...]:
    """The tags among a text cell's options: `tags=["a"]`, `tags: [a, b]` or a YAML list."""
    if "tags" not in options:
        return ()
    found = re.search(r"""\btags["']?[ \t]*[:=][ \t]*(\[[^\]]*|.*(?:\n[#| \t]*- .*)*)""", options)
    return tuple(re.findall(r"\w[\w.:/-]*", found[1])) if found else ()
