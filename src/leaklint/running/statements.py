"""The statement at a place, written in a way that formatting does not change."""

import ast
import copy
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from leaklint.documents.model import Cell, Document
from leaklint.finding import Place

BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
UNPARSE_DEPTH = 100  # `ast.unparse` recurses; a fixed bound gives the same text on any stack


class CellIndex:
    """Finds the cell in which a place stands."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._cells: dict[tuple[str, int | None], list[Cell]] = {}
        for document in documents:
            for cell in sorted(document.cells, key=lambda cell: cell.first_line):
                self._cells.setdefault((document.path, cell.number), []).append(cell)

    def at(self, place: Place) -> Cell | None:
        cells = self._cells.get((place.path, place.cell), [])
        position = bisect_right(cells, place.line, key=lambda cell: cell.first_line)
        return cells[position - 1] if position else None


class Statements:
    def __init__(self, cells: CellIndex) -> None:
        self._cells = cells
        self._outlines: dict[Cell, _Outline] = {}

    def normalised(self, place: Place) -> str:
        cell = self._cells.at(place)
        if cell is not None:
            if cell not in self._outlines:
                self._outlines[cell] = _Outline(cell)
            if statement := self._outlines[cell].statement_at(place):
                return normalise(statement)
        return " ".join(" ".join(place.statement).split())


class _Outline:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._by_line: dict[int, list[ast.stmt]] = {}
        for statement in _statements(cell.tree):
            self._by_line.setdefault(statement.lineno, []).append(statement)

    def statement_at(self, place: Place) -> ast.stmt | None:
        """Several start on one line after `;` or `if ...:`. The last to start before the place holds it."""
        offset = self._cell.parsed.source.line_starts[place.line - self._cell.first_line] + place.column - 1
        starts = {self._cell.span(each)[0]: each for each in self._by_line.get(place.statement_line, [])}
        before = [start for start in starts if start <= offset]
        return starts[max(before)] if before else None


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    pending: list[ast.AST] = list(tree.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            yield node
        for block in BLOCKS:
            pending += getattr(node, block, ())


def normalise(statement: ast.stmt) -> str:
    """One line without comments, with one kind of quote. Of a compound statement, only its header."""
    header = copy.copy(statement)
    for block in BLOCKS:
        if hasattr(header, block):
            setattr(header, block, [])
    for node in ast.walk(header):
        if isinstance(node, ast.Constant):
            node.kind = None  # formatters drop the `u` prefix, and nothing else reads it
    try:
        text = ast.unparse(header) if _depth(header) <= UNPARSE_DEPTH else " ".join(_words(header))
    except ValueError:  # Python 3.11 cannot write an f-string whose braces need a backslash
        text = " ".join(_words(header))
    # Python versions differ in the quotes that they give to f-strings.
    return " ".join(text.replace('"', "'").split())


def _depth(node: ast.AST) -> int:
    depth, layer = 0, [node]
    while layer:
        depth, layer = depth + 1, [child for parent in layer for child in ast.iter_child_nodes(parent)]
    return depth


def _words(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word):
                yield word
            case ast.Constant(value=value):
                yield repr(value)
