"""Follows the rows that are cross-validated back through their frame, to the steps that wrote into it.

Work that only picks rows, or touches other columns, commutes with such a step.
"""

import ast
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from leaklint.rewrites.pipeline.chain import PipelineStep, last_step, route
from leaklint.rewrites.pipeline.moving import class_of
from leaklint.rewrites.syntax.history import edits
from leaklint.rewrites.syntax.nodes import (
    argument,
    arguments,
    is_in_place,
    method_name,
    names_in,
    receiver,
    same,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import bare, converted, same_value, step_class
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import (
    column_key,
    drops_columns,
    listed_names,
    names_columns,
    written_key,
)
from leaklint.rewrites.tables.holdout import is_holdout_call
from leaklint.rewrites.tables.vocabulary import COLUMN_WISE_STEPS, FRAME_ATTRIBUTES
from leaklint.rewrites.traits import having


@dataclass(frozen=True)
class ColumnWrite:
    """`df[key] = step(df[key])`, a fill in place, or a loop that does only that to each of some columns."""

    step: PipelineStep = field(compare=False)
    statement: ast.stmt
    table: ast.Name
    key: ast.expr | None  # None for every column


class ColumnUse(NamedTuple):
    """Other work on some columns. Without a key, it is not known on which."""

    kind: Literal["take", "drop", "write", "encode", "recode"]  # to recode numbers the categories
    key: ast.expr | None
    node: ast.expr | None = None  # that takes or drops them, and gives a new frame
    table: ast.expr | None = None


@dataclass
class ColumnHistory:
    frame: ast.expr | None = None  # the last form of the rows that is a frame
    events: list[ColumnWrite | ColumnUse] = field(default_factory=list)  # latest first
    names: list[ast.Name] = field(default_factory=list)  # the reads that hand the frame on
    picks: list[ast.AST] = field(default_factory=list)  # the code that picks rows on the way

    @property
    def writes(self) -> list[ColumnWrite]:
        return [event for event in reversed(self.events) if isinstance(event, ColumnWrite)]


def column_history(program: Program, rows: ast.expr) -> ColumnHistory:
    """Ends at the first thing that may not commute with a step on columns."""
    history, seen = ColumnHistory(), set[ast.stmt]()
    node: ast.expr | None = rows
    while node is not None and node not in history.names:
        if history.frame is None and facts.container(program, node) == "pandas":
            history.frame = node
        if not isinstance(node, ast.Name):
            node = converted(program, node) or (_operand(program, node, history) if history.frame else None)
            continue
        history.names.append(node)
        for statement in dict.fromkeys(edit.site.statement for edit in reversed(edits(program, node))):
            if statement not in seen and not (
                history.frame and _note_edit(program, statement, node, history)
            ):
                return history
            seen.add(statement)
        node = _source(program, node, history)
    return history


def _source(program: Program, read: ast.Name, history: ColumnHistory) -> ast.expr | None:
    binding = program.variables.definition(read)
    call, index = program.calls.unpacked(binding) or (None, 0)
    if isinstance(call, ast.Call) and is_holdout_call(program, call) and history.frame:
        history.picks.append(call)
        return argument(call, index // 2)
    return program.variables.assigned(binding)


def _operand(program: Program, node: ast.expr, history: ColumnHistory) -> ast.expr | None:
    """The frame that an expression takes columns or rows from."""
    if isinstance(node, ast.Call) and program.callee(node) == "pandas.get_dummies":
        history.events.append(ColumnUse("encode", argument(node, None, "columns")))
        return argument(node, 0, "data")
    if isinstance(node, ast.Call) and method_name(node) == "drop" and drops_columns(node):
        history.events.append(
            ColumnUse(
                "drop",
                argument(node, 0, "columns", "labels"),
                None if is_in_place(node) else node,
                receiver(node),
            )
        )
        return receiver(node)
    if (
        isinstance(node, ast.Call)
        and method_name(node) in having("pick-rows")
        and not argument(node, None, "axis")
    ):
        history.picks.append(node)
        return receiver(node)
    if not isinstance(node, ast.Subscript):
        return None
    table, key = _table_of(node), column_key(program, node)
    if key is not None:
        history.events.append(ColumnUse("take", key if names_columns(program, key) else None, node, table))
    elif isinstance(node.slice, ast.Tuple) or facts.aligned(program, table, node):
        return None
    else:
        history.picks.append(node)
    return table


def _table_of(node: ast.Subscript | ast.Attribute) -> ast.expr:
    is_located = isinstance(node.value, ast.Attribute) and node.value.attr in ("loc", "iloc")
    return node.value.value if is_located and isinstance(node.value, ast.Attribute) else node.value


def _note_edit(program: Program, statement: ast.stmt, read: ast.Name, history: ColumnHistory) -> bool:
    """Gives whether a change in place is understood."""
    changes = (
        [name for name in names_in(statement) if program.variables.is_changed(name)]
        if statement in program
        else []
    )
    if len(changes) != 1:
        return False
    call = getattr(statement, "value", None)
    if write := _column_write(program, statement, changes[0], read):
        history.events.append(write)
    elif (
        isinstance(statement, ast.Expr)
        and method_name(call) in having("pick-rows") | {"drop"}
        and receiver(statement.value) is changes[0]
    ):
        return _operand(program, statement.value, history) is not None
    elif key := written_key(program, changes[0]):
        history.events.append(ColumnUse("recode" if _is_recoded(program, statement) else "write", key))
    return bool(write or key)


def _is_recoded(program: Program, statement: ast.stmt) -> bool:
    """`df[key] = encoder.fit_transform(df[key])`."""
    match statement:
        case ast.Assign([target], ast.Call(ast.Attribute(encoder, "fit_transform"), [column])):
            return step_class(program, encoder) == "LabelEncoder" and same(column, target)
    return False


def _columns_of(program: Program, node: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The frame and the key in `df[key]`, `df.loc[:, key]` and `df.name`."""
    if isinstance(node, ast.Attribute) and node.attr not in FRAME_ATTRIBUTES:
        return node.value, ast.Constant(node.attr)
    key = column_key(program, node)
    is_named = isinstance(node, ast.Subscript) and key is not None and names_columns(program, key)
    return (_table_of(node), key) if is_named and key and isinstance(node, ast.Subscript) else None


def _column_write(
    program: Program, statement: ast.stmt, table: ast.Name, read: ast.Name
) -> ColumnWrite | None:
    match statement:
        case ast.Assign(targets=[target], value=value) if not is_in_place(value):
            pass
        case ast.Expr(value=value) if method_name(value) == "fillna":
            target = receiver(value)
        case _:
            return None
    step = last_step(program, route(program, value))
    if step is None or step.route.bindings or step.route.is_framed or not _is_column_wise(program, step):
        return None
    written, taken = _columns_of(program, target), _columns_of(program, _flat(program, step.rows))
    key = written[1] if written else None
    if target is not table:
        if not written or not taken or written[0] is not table or not same(taken[0], table):
            return None
        if not same(key, taken[1]) and (listed_names(program, key) or 0) != listed_names(program, taken[1]):
            return None
    loop = program.parent(statement)
    if isinstance(loop, ast.For) and loop.body == [statement] and same(loop.target, key) and not loop.orelse:
        statement, key = loop, loop.iter
    is_sure = program.dominates(statement, read) and not program.loops(statement)
    is_near = (
        program.function(statement) is program.function(read) and facts.container(program, table) == "pandas"
    )
    return ColumnWrite(step, statement, table, key) if is_sure and is_near else None


def _flat(program: Program, column: ast.expr) -> ast.expr:
    """`df["age"]` in `df["age"].values.reshape(-1, 1)`."""
    column = bare(program, column)
    return bare(program, receiver(column)) if ast.unparse(column).endswith(".reshape(-1, 1)") else column


def _is_column_wise(program: Program, step: PipelineStep) -> bool:
    """Whether a step treats each column alone, and learned from just the columns that it changes."""
    given = arguments(step.fit) if step.fit else [step.rows]
    if class_of(program, step).rpartition(".")[2] not in COLUMN_WISE_STEPS or len(given) != 1:
        return False
    return same_value(program, given[0], step.rows) or step.is_fitted_on_part(program)
