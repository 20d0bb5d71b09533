"""Arithmetic, comparisons and logic."""

from __future__ import annotations

import ast
import operator
import posixpath
from collections.abc import Callable
from functools import partial
from typing import Any

from leaklint.flow import containers
from leaklint.flow.control.alternatives import for_each
from leaklint.flow.control.branching import truth_of
from leaklint.flow.effects import combining, selectors, unknown
from leaklint.flow.joining import summarise
from leaklint.flow.python import container_methods, library_objects, paths
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Run
from leaklint.flow.tables import elementwise, masks, narrowing, projection
from leaklint.flow.tables.conversion import as_table, is_surely_table, operand
from leaklint.flow.tables.deferred import defer
from leaklint.flow.tables.requests import hint_of_pieces, made_of
from leaklint.flow.values import (
    Alternatives,
    Arithmetic,
    Call,
    Column,
    ColumnNames,
    Comparison,
    Const,
    Data,
    Dataset,
    Dict,
    Estimator,
    Function,
    Instance,
    Mask,
    OpenSetting,
    Position,
    Scalar,
    Selector,
    Seq,
    Table,
    Text,
    Unknown,
    Value,
    computed_from,
    holds_rows,
    leaves,
    marks_of,
    symbol_of,
    text_of,
)
from leaklint.workflow.events import Output, Score, Selection
from leaklint.workflow.marks import NO_MARKS, LearnedStatistic, has, note_steering, of_kind
from leaklint.workflow.rows import Hint, Resampling

LARGEST_NUMBER = 1e12
LONGEST_TEXT = 1000
ARITHMETIC: dict[type[ast.operator], Arithmetic] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
}
SHIFTS: dict[Arithmetic, str] = {">>": "rshift", "<<": "lshift"}
FOLDED: dict[Arithmetic, Callable[[Any, Any], object]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
}
COMPARISONS: dict[type[ast.cmpop], tuple[Comparison, Callable[[Any, Any], bool]]] = {
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.Is: ("==", operator.eq),
    ast.IsNot: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.In: ("in", lambda a, b: a in b),
    ast.NotIn: ("not in", lambda a, b: a not in b),
}


def _operate(run: Run, operands: list[Value], operation: Callable[..., Value]) -> Value:
    """On plain operands at once, on each alternative in turn, and on column expressions later."""
    if not run.defers:
        return operation(*operands)
    if all(isinstance(each, Seq | Const) for each in operands):
        return operation(*operands)
    return for_each(run, operands, lambda *options: defer(run, options, operation) or operation(*options))


def evaluate_binary(run: Walker, node: ast.BinOp) -> Value:
    return binary(run, node.op, run.evaluate(node.left), run.evaluate(node.right))


def binary(run: Run, kind: ast.operator, left: Value, right: Value) -> Value:
    sign = ARITHMETIC[type(kind)]
    return selectors.combined(run, sign, left, right) or _operate(
        run, [left, right], partial(_binary, run, sign)
    )


def _binary(run: Run, kind: Arithmetic, left: Value, right: Value) -> Value:
    if (name := SHIFTS.get(kind)) and (listed := library_objects.shift(run, name, left, right)):
        return listed
    if (
        kind == "%"
        and isinstance(left, Const)
        and text_of(left)
        and (text := paths.interpolated(left, right))
    ):
        return text
    if isinstance(left, Const) and isinstance(right, Const):
        return _fold(kind, left.value, right.value).marked(left.marks | right.marks)
    if text_of(left) is not None or text_of(right) is not None or hint_of_pieces([left, right]):
        return _text_with_unknown(run, left, right)
    if (joined := _on_sets(run, kind, left, right) or _on_lists(run, kind, left, right)) is not None:
        return joined
    if kind == "@":
        return unknown.multiply(run, Call([left, right]))
    a, b = operand(run, left), operand(run, right)
    result = (
        masks.logic(run, kind, a, b)
        if kind == "&" or kind == "|"
        else elementwise.arithmetic(run, kind, a, b)
    )
    may_be_numbers = all(side.rows is None or side.rows.source.kind == "unknown" for side in (a, b))
    return _as_number(run, kind, a, b, result) if may_be_numbers else result


def _as_number(run: Run, kind: Arithmetic, a: Data, b: Data, result: Data) -> Data:
    """What is computed from a position or a count of rows is a number, whatever else went in."""
    symbol = run.symbols.formula(kind, symbol_of(a), symbol_of(b))
    if isinstance(a, Position) or isinstance(b, Position):
        result = Position(None, result.marks, result.columns)
    elif symbol.lengths:
        result = Table(None, result.marks, result.columns) if result.columns else Scalar(result.marks)
    result.symbol = symbol
    return result


def _fold(kind: Arithmetic, a: object, b: object) -> Value:
    if isinstance(a, str) and isinstance(b, str) and kind in ("+", "/") and len(a + b) < LONGEST_TEXT:
        return Const(a + b if kind == "+" else posixpath.join(a, b))
    if not isinstance(a, int | float) or not isinstance(b, int | float) or kind not in FOLDED:
        return Scalar()
    is_defined = max(abs(a), abs(b)) < LARGEST_NUMBER and (b or kind not in ("/", "//"))
    return Const(FOLDED[kind](a, b)) if is_defined else Scalar()


def _text_with_unknown(run: Run, left: Value, right: Value) -> Data:
    other = operand(run, right if text_of(left) is not None or isinstance(left, Text) else left)
    if other.rows is not None and not isinstance(other, Unknown) and other.rows.source.kind != "unknown":
        return other.derive()
    text = Text(other.every_mark | marks_of(*(each for each in (left, right) if isinstance(each, Text))))
    made_of(text, [left, *leaves([right])])
    start, end = (isinstance(other, Text) and other.pattern) or ("", "")
    text.pattern = (text_of(left) or start).partition("%")[0], text_of(right) or end
    return text


def _on_sets(run: Run, kind: Arithmetic, left: Value, right: Value) -> Value | None:
    if isinstance(left, ColumnNames) and kind in ("-", "&"):
        return projection.drop_columns(left, right if kind == "-" else Scalar(), marks_of(right))
    if isinstance(left, Dict) and kind == "|":
        return container_methods.make_dict(run, Call([left, right]))
    return narrowing.other_positions(run, left, right) if kind in ("-", "^") else None


def _is_list(value: Value) -> bool:
    return isinstance(value, Seq | ColumnNames) or (
        isinstance(value, Data) and value.layout.container == "list"
    )


def _are_parts(left: Value, right: Value) -> bool:
    """The two sides of a split. Only lists and data sets of them can be added."""
    first, second = _side_held_by(left), _side_held_by(right)
    return bool(first and second) and first != second


def _side_held_by(value: Value) -> Hint | None:
    if isinstance(value, Unknown) and value.rows and value.rows.requests and value.is_table:
        return value.rows.hint  # a part of a library's data set
    if not isinstance(value, Table) or type(value) not in (Table, Column, Dataset) or value.is_frame:
        return None
    cut = value.rows.last_cut if value.rows and value.is_table else None
    is_side = cut is not None and cut.split.kind == "holdout" and not has(value.marks, (Output, Score))
    return value.rows.hint if value.rows and is_side else None


def _on_lists(run: Run, kind: Arithmetic, left: Value, right: Value) -> Value | None:
    if kind in ("+", "|") and _is_list(left) and _is_list(right):
        return _concatenated(run, left, right)
    if kind == "+" and _are_parts(left, right):
        return combining.stack_rows(run, [as_table(run, left), as_table(run, right)])
    if kind == "*" and isinstance(left, Data) and _is_list(left) and left.rows and left.is_table:
        is_repeated = isinstance(times := symbol_of(right), int) and times > 1
        copies = Resampling(run.site(), left.rows, True, frozenset())
        return left.on(left.rows.resampled(copies)) if is_repeated else None
    if not isinstance(left, Seq):
        return None
    if kind == "*" and left.exact and len(left.items) == 1 and holds_rows(left):
        return Seq(left.items * (1 if symbol_of(right) == 1 else 2), True, run.tick)
    if kind in ("*", "-") and not holds_rows(left, right):
        return Seq(list(left.items), False, run.tick).marked(
            left.marks | (marks_of(right) if kind == "-" else NO_MARKS)
        )
    return None


def _concatenated(run: Run, left: Value, right: Value) -> Value:
    if holds_rows(left) and holds_rows(right) and not (isinstance(left, Seq) and left.exact):
        return combining.stack_rows(run, [as_table(run, left), as_table(run, right)])
    a, b = containers.items_of(run, left), containers.items_of(run, right)
    fits = len(a.items) + len(b.items) <= containers.MOST_ITEMS
    items = (a.items + b.items)[: containers.MOST_ITEMS]
    return Seq(items, a.exact and b.exact and fits, run.tick).marked(a.marks | b.marks)


def evaluate_unary(run: Walker, node: ast.UnaryOp) -> Value:
    value = run.evaluate(node.operand)
    if isinstance(node.op, ast.Not) and (truth := truth_of(value)) is not None:
        return computed_from(not truth, value)
    if isinstance(value, Const) and isinstance(value.value, int | float) and isinstance(node.op, ast.USub):
        return Const(-value.value, value.statement).marked(value.marks)
    if isinstance(value, Selector) and isinstance(node.op, ast.Invert):
        return selectors.inverted(run, value)
    return _operate(run, [value], partial(_unary, run, node.op))


def _unary(run: Run, kind: ast.unaryop, value: Value) -> Value:
    data = operand(run, value)
    if isinstance(kind, ast.Invert) or (isinstance(data, Mask) and data.grain == "table"):
        return masks.negate(run, data)
    result = data.derive()
    if not isinstance(kind, ast.UAdd):
        result.symbol = run.symbols.formula(
            "not" if isinstance(kind, ast.Not) else "negative", symbol_of(data)
        )
    return result


def evaluate_comparison(run: Walker, node: ast.Compare) -> Value:
    sides = [node.left, *node.comparators]
    values, literals = [*map(run.evaluate, sides)], [*map(_is_literal, sides)]
    results = [
        _operate(run, values[at : at + 2], partial(_compare, run, kind, literals[at] or literals[at + 1]))
        for at, kind in enumerate(node.ops)
    ]
    return results[0] if len(results) == 1 else _logical(run, results, stops_at=False)


def _is_literal(node: ast.expr) -> bool:
    return type(node.operand if type(node) is ast.UnaryOp else node) is ast.Constant


def _compare(run: Run, kind: ast.cmpop, with_literal: bool, left: Value, right: Value) -> Value:
    comparison, fold = COMPARISONS[type(kind)]
    is_literal = isinstance(right, Const) or (isinstance(right, Seq) and isinstance(symbol_of(right), tuple))
    if isinstance(left, Const) and is_literal:
        asks_name = symbol_of(left) is not None and symbol_of(right) is not None
        if asks_name and (isinstance(left, OpenSetting) or isinstance(right, OpenSetting)):
            return _open_test(run, comparison, left, right)
        try:
            return computed_from(
                fold(left.value, symbol_of(right)), *([left, right] if asks_name else [])
            ).marked(left.marks | right.marks)
        except TypeError:
            return Scalar()
    if isinstance(kind, ast.Is | ast.IsNot) or (comparison in ("==", "!=") and _is_none_test(left, right)):
        return _outcome(run, _is_identical(left, right), comparison == "==", ("==", left, right))
    if isinstance(kind, ast.In | ast.NotIn) and isinstance(left, Const):
        note_steering(left.marks)
        chosen_by = frozenset(of_kind(marks_of(right), LearnedStatistic) if isinstance(right, Seq) else ())
        return _outcome(run, _is_member(left.value, right), comparison == "in", None).marked(chosen_by)
    if comparison == "!=" and isinstance(left, ColumnNames):
        return projection.drop_columns(left, right)
    return masks.compare(run, comparison, operand(run, left), operand(run, right), with_literal=with_literal)


def _open_test(run: Run, comparison: Comparison, *sides: Value) -> Value:
    operands = [side.question if isinstance(side, OpenSetting) else symbol_of(side) for side in sides]
    question = run.symbols.formula("in" if "in" in comparison else "==", *operands)
    return Scalar(
        NO_MARKS, run.symbols.formula("not", question) if comparison in ("!=", "not in") else question
    )


def _is_none_test(left: Value, right: Value) -> bool:
    return isinstance(right, Const) and right.value is None and not holds_rows(left)


def _outcome(
    run: Run, holds: bool | None, is_positive: bool, asked: tuple[Comparison, Value, Value] | None
) -> Value:
    """Of a test that does not look at the values in a table."""
    if holds is not None:
        return Const(holds == is_positive)
    if asked is None:
        return Scalar()
    question = run.symbols.formula(asked[0], symbol_of(asked[1]), symbol_of(asked[2]))
    return Scalar(NO_MARKS, question if is_positive else run.symbols.formula("not", question))


def _is_identical(left: Value, right: Value) -> bool | None:
    if isinstance(left, Data) and isinstance(right, Data):
        return (
            True
            if left is right
            else False
            if left.rows and right.rows and left.rows is not right.rows
            else None
        )
    exists = isinstance(left, Estimator | Seq | Dict | Instance | Function) or (
        isinstance(left, Data)
        and (is_surely_table(left) or has(left.marks, (LearnedStatistic, Score, Selection)))
    )
    return False if exists and symbol_of(right) is None else None


def _is_member(key: object, container: Value) -> bool | None:
    if isinstance(container, Dict):
        return True if key in container.entries else None
    columns = container.columns if isinstance(container, Data) else None
    return True if columns is not None and isinstance(key, str) and columns.surely_has(key) else None


def evaluate_logic(run: Walker, node: ast.BoolOp) -> Value:
    stops_at, values = isinstance(node.op, ast.Or), []
    for part in node.values:
        values.append(run.evaluate(part))
        if truth_of(values[-1]) is stops_at:
            break
    return _logical(run, values, stops_at)


def _outcomes_of(test: Value) -> list[Value]:
    """A test of one row has an outcome for each table that the row may come from."""
    options = [each.value for each in test.options] if isinstance(test, Alternatives) else []
    is_of_row = bool(options) and all(isinstance(each, Data) and each.grain != "table" for each in options)
    return options if is_of_row else [test]


def _logical(run: Run, values: list[Value], stops_at: bool) -> Value:
    open_values = [value for value in values[:-1] if truth_of(value) is not (not stops_at)] + values[-1:]
    if not stops_at and any(truth_of(value) is False for value in open_values):
        return computed_from(False, *(value for value in open_values if truth_of(value) is False))
    tests = [each for value in open_values for each in _outcomes_of(value)]
    tables = [value for value in tests if isinstance(value, Data)]
    if len(open_values) > 1 and len(tables) == len(tests):
        combined = elementwise.combine(tables)
        weighs_scores = any(each.rows is None and has(each.marks, Score) for each in tables)
        return Scalar(combined.marks) if weighs_scores else combined  # then the others test numbers too
    result = summarise(run, open_values)
    # `flag or True` says nothing more about `flag`.
    return result.derive() if len(open_values) > 1 and isinstance(result, Scalar | Mask) else result
