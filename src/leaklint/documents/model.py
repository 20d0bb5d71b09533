"""A file as cells of parsed Python."""

import ast
from dataclasses import dataclass, field

from leaklint.finding import Place, Problem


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

    def span(self, node: ast.AST) -> tuple[int, int]:
        """Start and end of a node, as character offsets in `source`."""
        raise NotImplementedError

    def text(self, node: ast.AST) -> str:
        """A node as the user wrote it."""
        start, end = self.span(node)
        return self.source[start:end]

    def place(self, node: ast.AST, statement: ast.stmt) -> Place:
        """Where a node of a statement stands. A compound statement stands on its header."""
        raise NotImplementedError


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
