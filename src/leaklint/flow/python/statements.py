"""Executes each kind of statement."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from leaklint.flow import containers
from leaklint.flow.control import calling, looping
from leaklint.flow.control.alternatives import for_each
from leaklint.flow.python import access, branches, container_methods, functions, imports, loops, operators
from leaklint.flow.python.assignment import assign
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Exit, Run
from leaklint.flow.tables import projection, scores, sliding
from leaklint.flow.tables.conversion import is_surely_table
from leaklint.flow.tables.learning import learn_row_by_row
from leaklint.flow.values import (
    NONE,
    Call,
    Const,
    Data,
    Dict,
    Instance,
    Position,
    Scalar,
    Seq,
    Symbol,
    Value,
    marks_of,
    symbol_of,
)
from leaklint.workflow.events import Output, Prediction, Score
from leaklint.workflow.marks import Loop, has, lasting


def _expression(run: Walker, node: ast.Expr) -> None:
    value = run.evaluate(node.value)
    if node is run.displayed or _is_print_to_file(node.value):
        scores.note_use(run, marks_of(value), "shown")
    call = node.value
    if (
        isinstance(value, Data)
        and value.columns
        and type(call) is ast.Call
        and type(call.func) is ast.Attribute
    ):
        _discard(run, access.stored_in(run, call.func.value), value)


def _is_print_to_file(node: ast.expr) -> bool:
    """Python 2's `print >> log, figure` parses as a tuple."""
    first = node.elts[0] if type(node) is ast.Tuple and node.elts else None
    return isinstance(first, ast.BinOp) and getattr(first.left, "id", "") == "print"


def _discard(run: Run, frame: Value | None, result: Value) -> None:
    """Dropping columns and throwing the result away shows that they are there, and stay."""
    if isinstance(frame, Data) and frame.columns and isinstance(result, Data) and result.columns:
        gone = result.columns.dropped - frame.columns.dropped
        if gone and result.columns.schema is frame.columns.schema:
            run.heap.touch(frame)
            frame.columns = frame.columns.write(frame.columns.keep(sorted(gone), run.site).named)


def _assign(run: Walker, node: ast.Assign) -> None:
    value = (run.loops and _lengthened(run, node)) or run.evaluate(node.value)
    if run.loops and isinstance(node.value, ast.BinOp) and isinstance(node.value.op, ast.Add):
        value = _incremented(run, node.targets[0], node.value, value)
    for target in node.targets:
        assign(run, target, value)


def _lengthened(run: Walker, node: ast.Assign) -> Seq | None:
    """`items = items + [item]` in a loop gathers as `append` does."""
    total = node.value
    if not isinstance(total, ast.BinOp) or not loops.adds_to_itself(node.targets[0], total):
        return None
    before = access.stored_in(run, total.left)
    if not isinstance(before, Seq) or not isinstance(total.right, ast.List):
        return None
    longer = run.evaluate(total.left).snapshot()
    assert isinstance(longer, Seq)
    containers.add_items(run, longer, run.evaluate(total.right))
    return longer


def _incremented(run: Walker, target: ast.expr, total: ast.BinOp, value: Value) -> Value:
    """`start = start + step` and `counts[word] = counts.get(word, 0) + 1`."""
    symbol = symbol_of(value)
    if loops.adds_to_itself(target, total) and isinstance(symbol, Symbol) and symbol.formula:
        _note_stride(run, value, symbol.formula[2])
    elif isinstance(target, ast.Subscript) and _looks_up(total.left):
        return _frequency(run, target, total.right) or value
    return value


def _looks_up(node: ast.expr) -> bool:
    """An item or the answer of a method. `len(ids) + 1` only numbers the keys."""
    return (
        isinstance(node.func, ast.Attribute)
        if isinstance(node, ast.Call)
        else isinstance(node, ast.Subscript)
    )


def _frequency(run: Walker, target: ast.Subscript, step: ast.expr) -> Data | None:
    """A dict that counts the values of one row after another has learned how often each occurs."""
    counts, key = access.stored_in(run, target.value), access.stored_in(run, target.slice)
    if getattr(step, "value", None) != 1 or not isinstance(key, Data) or isinstance(key, Position):
        return None
    if counts is None or not (isinstance(counts, Dict) or type(counts) is Scalar):
        return None
    born, loop = counts.born if isinstance(counts, Dict) else 0, key.grain
    if key.rows is None or not isinstance(loop, Loop) or born > loop.site.tick or has(key.marks, Output):
        return None
    count = learn_row_by_row(run, key, "frequencies")
    run.edit(counts)
    counts.marks |= count.marks
    return count


def _annotated(run: Walker, node: ast.AnnAssign) -> None:
    if node.value is not None:
        assign(run, node.target, run.evaluate(node.value))


def _augmented(run: Walker, node: ast.AugAssign) -> None:
    before, change = run.evaluate(node.target), run.evaluate(node.value)
    if isinstance(before, Seq) and isinstance(node.op, ast.Add | ast.BitOr):
        containers.add_items(run, before, change)
        return
    after = operators.binary(run, node.op, _as_counter(run, node.target, before), change)
    if isinstance(node.op, ast.Add) and not isinstance(node.target, ast.Subscript):
        after = _sum_over_rows(run, before, change) or after
        _note_stride(run, before, symbol_of(change))
    elif isinstance(node.op, ast.Add) and isinstance(node.target, ast.Subscript) and run.loops:
        after = _frequency(run, node.target, node.value) or after
    is_array = isinstance(before, Data) and is_surely_table(before) and before.is_table
    if (
        is_array
        and isinstance(before, Data)
        and isinstance(after, Data)
        and not isinstance(node.target, ast.Subscript)
    ):
        run.replace_in_place(before, after)
        after = before
    assign(run, node.target, after)


def _as_counter(run: Walker, target: ast.expr, value: Value) -> Value:
    """A field that a loop counts up, perhaps through a method, holds another number in each round."""
    owner = access.stored_in(run, target.value) if isinstance(target, ast.Attribute) else None
    if not isinstance(owner, Instance) or not isinstance(value, Const) or type(value.value) is not int:
        return value
    loops = [loop for loop in run.loops if not loop.unrolled and loop.site.tick > owner.site.tick]
    return looping.in_any_round(value, loops[-1], counts=True) if loops else value


def _note_stride(run: Run, counter: Value, stride: Hashable) -> None:
    """`start += 200` in a loop. The longest step counts, since a short one may only count the rounds."""
    loop = run.loops[-1] if run.loops else None
    if loop and loop.bounds is None and isinstance(counter, Position) and loop in counter.marks:
        is_shorter = isinstance(stride, int) and (not isinstance(loop.stride, int) or stride < loop.stride)
        loop.stride = loop.stride if loop.stride is not None and is_shorter else stride


def _sum_over_rows(run: Run, before: Value, change: Value) -> Data | None:
    """`total += row` in a loop over rows is a statistic."""
    if not isinstance(change, Data) or change.rows is None or run.loops[-1:] != (change.grain,):
        return None
    is_blank = isinstance(before, Data) and (before.rows is None or before.rows.source.kind == "made")
    if not is_blank or has(change.marks, (Output, Prediction, Score)) or sliding.is_window(run.loops):
        return None
    return learn_row_by_row(run, change, "total")


def _delete(run: Walker, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            container, key, _ = access.evaluate_subscript_parts(run, target)
            if isinstance(container, Seq):
                _delete_item(run, container, key)
            else:
                for_each(run, [container, key], partial(_delete_item, run))


def _delete_item(run: Run, container: Value, key: Value) -> Value:
    if isinstance(container, Data):
        run.replace_in_place(container, projection.drop_columns(container, key, run.filtering))
    elif isinstance(container, Dict):
        container_methods.delete_entry(run, container, key)
    elif isinstance(container, Seq):
        container_methods.delete_item(run, container, key)
        container.marks |= run.filtering | lasting(marks_of(key))
    return NONE


def _with(run: Walker, node: ast.With | ast.AsyncWith) -> Exit:
    for item in node.items:
        value = run.evaluate(item.context_expr)
        if isinstance(value, Instance) and value.of.find("__enter__"):
            with run.at(item.context_expr):
                value = run.call_method(value, "__enter__", Call([]))
        if item.optional_vars is not None:
            assign(run, item.optional_vars, value)
    return run.execute(node.body)


def _global(run: Walker, node: ast.Global | ast.Nonlocal) -> None:
    for name in node.names:
        scope = run.scope.module if isinstance(node, ast.Global) else run.scope.parent
        while scope is not None and scope.parent is not None and name not in scope.names:
            scope = scope.parent
        if scope is not None:
            run.scope.outer[name] = scope


STATEMENTS: dict[type[ast.stmt], Callable[[Walker, Any], Exit]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Return: lambda run, node: calling.give_back(run, run.evaluate(node.value) if node.value else NONE),
    ast.Delete: _delete,
    ast.If: branches.execute_if,
    ast.Try: branches.execute_try,
    ast.TryStar: branches.execute_try,
    ast.Match: branches.execute_match,
    ast.For: loops.execute_for,
    ast.AsyncFor: loops.execute_for,
    ast.While: loops.execute_while,
    ast.Break: lambda run, node: looping.leave_loop(run),
    ast.Continue: lambda run, node: "continue",
    ast.Raise: lambda run, node: "raise",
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
