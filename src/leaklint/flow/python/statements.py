"""Executes each kind of statement."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from leaklint.flow.python import (
    access,
    branches,
    container_methods,
    containers,
    functions,
    imports,
    loops,
    operators,
)
from leaklint.flow.python.assignment import assign, steered
from leaklint.flow.run import Exit, Run
from leaklint.flow.tables import choices, storing
from leaklint.flow.tables.conversion import weight
from leaklint.flow.tables.learning import learn
from leaklint.flow.values import NONE, Const, Data, Dict, Seq, Value, marks_of
from leaklint.workflow.events import Prediction, Score
from leaklint.workflow.marks import has, lasting


def _expression(run: Run, node: ast.Expr) -> None:
    value = run.evaluate(node.value)
    if node is run.displayed:
        choices.note_use(run, node, marks_of(value), "shown")
    if isinstance(node.value, ast.Call) and getattr(node.value.func, "attr", "") == "drop":
        _discarded_drop(run, node.value, value)


def _discarded_drop(run: Run, node: ast.Call, result: object) -> None:
    """A `drop` whose result is thrown away shows that its columns are there, and stay."""
    receiver = getattr(node.func, "value", None)
    frame = run.scope.find(receiver.id) if isinstance(receiver, ast.Name) else None
    if isinstance(frame, Data) and frame.columns and isinstance(result, Data) and result.columns:
        kept = frame.columns.keep(
            sorted(result.columns.dropped - frame.columns.dropped), lambda: run.site(node)
        )
        frame.columns = frame.columns.write(kept.named)


def _assign(run: Run, node: ast.Assign) -> None:
    value = run.evaluate(node.value)
    for target in node.targets:
        assign(run, target, value)


def _annotated(run: Run, node: ast.AnnAssign) -> None:
    if node.value is not None:
        assign(run, node.target, run.evaluate(node.value))


def _augmented(run: Run, node: ast.AugAssign) -> None:
    before, change = run.evaluate(node.target), run.evaluate(node.value)
    if isinstance(before, Seq) and isinstance(node.op, ast.Add | ast.BitOr):
        containers.add_items(run, node, before, change)
        return
    after = operators.binary(run, node, type(node.op), before, change)
    if isinstance(node.op, ast.Add) and (total := _sum_over_rows(run, node, before, change)):
        after = total
    in_place = not isinstance(node.target, ast.Subscript) and isinstance(before, Data) and weight(before) > 3
    if in_place and isinstance(before, Data) and isinstance(after, Data) and before.is_table:
        before.become(after)
        after = before
    assign(run, node.target, after)


def _sum_over_rows(run: Run, node: ast.AugAssign, before: Value, change: Value) -> Data | None:
    """`total += row` in a loop over rows is a statistic."""
    if not isinstance(change, Data) or change.rows is None or run.loops[-1:] != (change.grain,):
        return None
    is_blank = isinstance(before, Data) and (before.rows is None or before.rows.source.kind == "made")
    if not is_blank or not isinstance(node.target, ast.Name) or has(change.marks, (Prediction, Score)):
        return None
    return Data(None, frozenset([learn(run, node, "statistic", change)]))


def _return(run: Run, node: ast.Return) -> Exit:
    value = steered(run, run.evaluate(node.value) if node.value else NONE)
    run.frame.returned.append(value.marked(run.frame.tested) if isinstance(value, Const) else value)
    return "return"


def _delete(run: Run, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            container, key, _ = access.evaluate_subscript_parts(run, target)
            if isinstance(container, Data):
                container.become(storing.drop_columns(container, key, run.selecting))
            elif isinstance(container, Dict) and isinstance(key, Const):
                container.entries.pop(key.value, None)
            elif isinstance(container, Seq):
                container_methods.delete_item(run, container, key)
                container.marks |= run.selecting | lasting(marks_of(key))


def _with(run: Run, node: ast.With | ast.AsyncWith) -> Exit:
    for item in node.items:
        value = run.evaluate(item.context_expr)
        if item.optional_vars is not None:
            assign(run, item.optional_vars, value)
    return run.execute(node.body)


def _global(run: Run, node: ast.Global | ast.Nonlocal) -> None:
    for name in node.names:
        scope = run.scope.module if isinstance(node, ast.Global) else run.scope.parent
        while scope is not None and scope.parent is not None and name not in scope.names:
            scope = scope.parent
        if scope is not None:
            run.scope.outer[name] = scope


def _raise(run: Run, node: ast.Raise) -> Exit:
    return "raise"


STATEMENTS: dict[type[ast.stmt], Callable[[Run, Any], Exit]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Return: _return,
    ast.Delete: _delete,
    ast.If: branches.execute_if,
    ast.Try: branches.execute_try,
    ast.TryStar: branches.execute_try,
    ast.Match: branches.execute_match,
    ast.For: loops.execute_for,
    ast.AsyncFor: loops.execute_for,
    ast.While: loops.execute_while,
    ast.Break: loops.leave_loop,
    ast.Continue: lambda run, node: "continue",
    ast.Raise: _raise,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.FunctionDef: functions.define_function,
    ast.AsyncFunctionDef: functions.define_function,
    ast.ClassDef: functions.define_class,
    ast.Import: imports.import_modules,
    ast.ImportFrom: imports.import_from,
    ast.Global: _global,
    ast.Nonlocal: _global,
}
