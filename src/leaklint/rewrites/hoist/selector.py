"""What all ways to pick the training rows have in common."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator

from leaklint.rewrites.rewrite import Unproven
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.nodes import reads_in, root_name
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import column_key
from leaklint.rewrites.tables.facts import NamedTable, Order
from leaklint.rewrites.tables.learners import learners_in
from leaklint.rewrites.tables.picking import rows_at
from leaklint.rewrites.traits import having


class TrainingRowsWriter(ABC):
    """Writes the training rows of the tables that `statement` reads."""

    def __init__(self, editor: Editor, statement: ast.stmt, order: Order) -> None:
        self.editor, self.program, self.statement = editor, editor.program, statement
        self.order = order  # of the tables that are divided
        self.lines: list[str] = []  # that must run just before the statement
        self.needs: dict[ast.AST, list[str]] = {}  # the new names that each place reads
        self.is_provisional = False  # another rewrite has to narrow these rows further

    def move_to(self, statement: ast.stmt) -> None:
        """Goes on with another statement nearby."""
        if self.statement in self.needs:
            self.needs.setdefault(statement, self.needs[self.statement])
        self.statement, self.lines = statement, []

    def covers(self, table: ast.expr) -> bool:
        return bool(self.order) and facts.order(self.program, table) == self.order

    @abstractmethod
    def take(self, table: ast.expr, text: str) -> str:
        """The training rows of a covered table, which is written as `text`."""

    def labels(self, frame: str) -> str:
        """The index labels of the training rows, given the name of a covered frame."""
        raise Unproven("it learns from a part of the rows")

    def finish(self) -> None:  # noqa: B027 - most need nothing elsewhere
        """Makes the edits elsewhere that `take` relied on."""

    def by_position(self, table: ast.expr, text: str, rows: str) -> str:
        """`rows` is a slice, or the name of positions."""
        kind = facts.container(self.program, table)
        match table:
            case ast.Subscript(slice=ast.Tuple(elts=[first, ast.Slice() | ast.Constant()])):
                is_array = kind in ("array", "matrix") or (kind != "pandas" and ":" in rows)
                if is_array and text == self.program.text(table) and column_key(self.program, table):
                    return substituted(self.program, table, {first: rows})
        return rows_at(self.editor, kind, text, rows, self.statement)


def table_at(program: Program, anchor: ast.stmt, near: ast.stmt, order: Order) -> NamedTable | None:
    """A name that holds these rows just before `anchor`. Frames, and names that `near` reads, come first."""
    found = [each for each in tables_near(program, anchor, near) if facts.order_of(each.alignments) == order]
    found = found or [*_picked(program, anchor, near, order)][:1]
    return min(found, key=lambda each: facts.container_of(program, each.alignments) is None, default=None)


def _picked(program: Program, anchor: ast.stmt, near: ast.stmt, order: Order) -> Iterator[NamedTable]:
    """`df.loc[mask]`, where a step learns from `df["age"].loc[mask]` and no name holds those rows yet."""
    steps = learners_in(program, near) if order and program.function(near) is program.function(anchor) else []
    for pick in (node for step in steps for node in ast.walk(step.data)):
        is_ours = isinstance(pick, ast.Subscript) and facts.order(program, pick) == order
        if is_ours and program.variables.same_at(pick, anchor):
            columns, whole = dict[ast.AST, str](), root_name(pick)
            match pick:
                case ast.Subscript(ast.Attribute(table, "loc" | "iloc")) if whole:
                    is_column = (
                        facts.aligned(program, table, whole) and facts.container(program, whole) == "pandas"
                    )
                    columns = {table: whole.id} if is_column else {}
            yield NamedTable(substituted(program, pick, columns), facts.alignments(program, pick))


def tables_near(program: Program, anchor: ast.stmt, near: ast.stmt) -> list[NamedTable]:
    reads = list(reads_in(near)) if program.function(near) is program.function(anchor) else []
    visible = dict(facts.tables_at(program, anchor))
    for read in reads:  # a global table, seen from a function
        if read.id not in visible and program.variables.same_at(read, anchor):
            visible[read.id] = facts.alignments(program, read)
    names = dict.fromkeys([*(read.id for read in reads), *visible])
    found = [NamedTable(name, visible[name]) for name in names if visible.get(name)]
    bundles = [each.name for each in found if _may_be_bundle(program, each, anchor)]
    parts = (
        program.parent(read)
        for read in reads
        if read.id in bundles and program.variables.same_at(read, anchor)
    )
    inside = [
        NamedTable(program.text(part), facts.alignments(program, part))
        for part in parts
        if isinstance(part, ast.Attribute | ast.Subscript) and facts.alignments(program, part)
    ]
    return [each for each in found if each.name not in bundles] + inside


def _may_be_bundle(program: Program, table: NamedTable, at: ast.stmt) -> bool:
    """A data set of scikit-learn, an archive or a dict has the rows of its parts, and another length."""
    makers = [site.node for each in table.alignments for site in each.holders if site.node in program]
    is_loaded = any(program.callee(node).startswith("sklearn.datasets.") for node in makers)
    if not table.name.isidentifier() or (facts.container_of(program, table.alignments) and not is_loaded):
        return False
    users = [program.parent(read) for read in program.variables.variable(table.name, at).reads]
    is_opened = any(
        getattr(user, "attr", "") in having("parts-of-bundles")
        or isinstance(getattr(getattr(user, "slice", None), "value", None), str)
        for user in users
    )
    return is_opened and not any(getattr(user, "attr", "") in having("frame-attributes") for user in users)


def length(editor: Editor, table: NamedTable, at: ast.AST) -> str:
    program = editor.program
    kind = facts.container_of(program, table.alignments)
    is_shadowed = bool(program.variables.variable("len", at).bindings)
    if kind in ("matrix", "stack") or (kind in ("pandas", "array") and is_shadowed):
        return f"{table.name}.shape[0]"
    if kind is None and facts.may_be_sparse(program, table.alignments):
        raise Unproven(f"`{table.name}` may be a sparse matrix or a list")
    return f"{editor.builtin('len', at)}({table.name})"
