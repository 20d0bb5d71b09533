"""A file as cells of parsed Python."""

import ast
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from leaklint.documents.masks import MaskedText
from leaklint.documents.tokens import TOKEN
from leaklint.finding import Place, Problem

# `%run other.py` reaches the tree as a call of this name, with the path as its one argument.
RUN_MARKER = "__leaklint_run__"


@dataclass(eq=False, slots=True)
class Cell:
    """Code that runs as one piece: a notebook cell, a chunk of a text notebook or a whole script."""

    path: str
    index: int  # position in `Document.cells`
    number: int | None  # as users count it in an .ipynb; None in other files
    source: str  # the user's own text, magics too, with every line end as "\n"
    first_line: int  # the `lineno` that the first line of `source` has in `tree`
    tree: ast.Module  # `lineno` is the line that users see; read columns through `span`
    tags: tuple[str, ...] = ()
    execution_count: int | None = None
    masked: MaskedText | None = None  # the text behind `tree`, when that is not `source` itself
    json_line: Callable[[int], int] | None = None  # finds a line of this cell in an .ipynb file

    @property
    def parsed(self) -> MaskedText:
        """The text that the parser read."""
        if self.masked is None:
            self.masked = MaskedText(self.source)
        return self.masked

    def span(self, node: ast.AST) -> tuple[int, int]:
        """Start and end of a node, as character offsets in `source`."""
        return self._in_source(self._start(node), self._end(node))

    def text(self, node: ast.AST) -> str:
        """A node as the user wrote it."""
        start, end = self.span(node)
        return self.source[start:end]

    def place(self, node: ast.AST, statement: ast.stmt) -> Place:
        """Where a node of a statement stands. A compound statement stands on its header."""
        line, column, end_line, end_column = self._extent(node)
        first, _, last, _ = self._extent(statement)
        first = min(first, line)  # a decorator stands above its statement
        starts = self.parsed.source.line_starts
        shown = self.source[starts[first - self.first_line] : starts[last - self.first_line + 1] - 1]
        file_line = self.json_line(line) if self.json_line else line
        lines = tuple(shown.split("\n"))
        return Place(self.path, self.number, line, column, end_line, end_column, file_line, first, lines)

    def _extent(self, node: ast.AST) -> tuple[int, int, int, int]:
        start, end = self._in_source(self._start(node), self._header_end(node))
        return (*self._line_and_column(start), *self._line_and_column(end))

    def _line_and_column(self, offset: int) -> tuple[int, int]:
        starts = self.parsed.source.line_starts
        index = bisect_right(starts, offset) - 1
        return self.first_line + index, offset - starts[index] + 1

    def _in_source(self, start: int, end: int) -> tuple[int, int]:
        return self.parsed.source_offset(start), self.parsed.source_offset(end, is_end=True)

    def _start(self, node: Any) -> int:
        return self.parsed.offset(node.lineno - self.first_line, node.col_offset)

    def _end(self, node: Any) -> int:
        return self.parsed.offset(node.end_lineno - self.first_line, node.end_col_offset)

    def _header_end(self, node: ast.AST) -> int:
        """Past the colon that opens a block; the plain end of a node that has none."""
        if isinstance(node, ast.Match):
            inside: ast.AST = node.cases[0].pattern
        elif isinstance(node, ast.stmt | ast.ExceptHandler) and (body := getattr(node, "body", None)):
            inside = (getattr(body[0], "decorator_list", None) or body)[0]
        else:
            return self._end(node)
        header = TOKEN.finditer(self.parsed.text, self._start(node), self._start(inside))
        return max((token.end() for token in header if token[0] == ":"), default=self._end(node))


@dataclass(frozen=True, slots=True)
class Edit:
    """Replaces `source[start:end]` of the cell with this index."""

    cell: int
    start: int
    end: int
    text: str


@dataclass(eq=False, slots=True)
class Document:
    """One file. `cells` holds those that parse, in the order that they run."""

    path: str
    data: bytes
    cells: list[Cell]
    is_notebook: bool  # the last expression of a cell is displayed
    problems: list[Problem] = field(default_factory=list)
    is_reactive: bool = False  # marimo: cells run by their needs, and no two may define one name
