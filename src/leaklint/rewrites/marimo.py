"""A marimo cell lists what it takes and gives, and no two cells may assign one name."""

import ast
from collections import Counter

from leaklint.documents.model import Cell, Document
from leaklint.rewrites.syntax.nodes import reads_in
from leaklint.rewrites.syntax.variables import bound_name


def keeps_cell_interfaces(before: Document, after: Document) -> bool:
    """Whether each cell still runs with the parameters and the `return` that it has."""
    if len(before.cells) != len(after.cells):
        return False
    owners = Counter(name for cell in after.cells for name in _assigned(cell))
    for old, new in zip(before.cells, after.cells, strict=True):
        had, has = _assigned(old), _assigned(new)
        needs = (_read(new) - has) - (_read(old) - had)
        is_doubled = any(owners[name] > 1 for name in _public(has - had))
        if needs & owners.keys() or _public(had - has) or is_doubled:
            return False
    return True


def _assigned(cell: Cell) -> set[str]:
    return {name for node in ast.walk(cell.tree) if (name := bound_name(node))}


def _public(names: set[str]) -> set[str]:
    """Names with a leading underscore are private to their cell."""
    return {name for name in names if not name.startswith("_")}


def _read(cell: Cell) -> set[str]:
    return {read.id for read in reads_in(cell.tree)}
