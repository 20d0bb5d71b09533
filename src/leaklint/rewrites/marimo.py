"""A marimo cell lists what it takes and gives, and no two cells may assign one name."""

import ast

from leaklint.documents.model import Cell, Document
from leaklint.rewrites.syntax.nodes import reads_in
from leaklint.rewrites.syntax.variables import bound_name


def is_marimo(document: Document) -> bool:
    return document.is_notebook and document.path.endswith(".py") and b"marimo.App(" in document.data


def keeps_cell_interfaces(before: Document, after: Document) -> bool:
    """Whether each cell still runs with the parameters and the `return` that it has."""
    if len(before.cells) != len(after.cells):
        return False
    assigned = set().union(*map(_assigned, before.cells))
    for old, new in zip(before.cells, after.cells, strict=True):
        own = _assigned(old)
        needs = (_read(new) - _read(old) - _assigned(new)) & assigned
        if needs or own - _assigned(new) or (_assigned(new) - own) & assigned:
            return False
    return True


def _assigned(cell: Cell) -> set[str]:
    """Names with a leading underscore are private to their cell."""
    return {name for node in ast.walk(cell.tree) if (name := bound_name(node)) and name[0] != "_"}


def _read(cell: Cell) -> set[str]:
    return {read.id for read in reads_in(cell.tree)}
