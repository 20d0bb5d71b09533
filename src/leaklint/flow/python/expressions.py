"""Evaluates each kind of expression."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from typing import Any

from leaklint.documents.model import RUN_MARKER
from leaklint.flow.knowledge import usual_meaning
from leaklint.flow.python import (
    access,
    assignment,
    calls,
    container_methods,
    containers,
    functions,
    imports,
    loops,
    operators,
)
from leaklint.flow.run import Run
from leaklint.flow.tables.conversion import stand_in
from leaklint.flow.tables.indexing import Slice
from leaklint.flow.values import NONE, Call, Const, Data, Dict, External, Imported, Seq, Value, marks_of

BUILTINS = frozenset(dir(builtins)) | {"display", RUN_MARKER}


def _name(run: Run, node: ast.Name) -> Value:
    value = run.scope.find(node.id)
    if value is not None:
        return imports.member(run, value.module, value.name) if isinstance(value, Imported) else value
    if (node.id in BUILTINS and not node.id.startswith("__")) or node.id == RUN_MARKER:
        shadowed = usual_meaning(node.id, run.scope.module.stars) if run.scope.module.stars else None
        return External(shadowed or f"builtins.{node.id}")
    meaning = usual_meaning(node.id, run.scope.module.stars)
    return External(meaning) if meaning else stand_in(run, node, node.id)


def _sequence(run: Run, node: ast.List | ast.Tuple | ast.Set) -> Value:
    # Only a list is born: a tuple cannot be filled later, so a loop may copy it.
    seq = Seq([], True, 0 if isinstance(node, ast.Tuple) else run.tick)
    for part in node.elts:
        if isinstance(part, ast.Starred):
            more = containers.items_of(run, part, run.evaluate(part.value))
            seq.items += more.items[: containers.MOST_ITEMS]
            seq.exact, seq.marks = seq.exact and more.exact, seq.marks | more.marks
        else:
            seq.items.append(run.evaluate(part))
    return seq


def _dict(run: Run, node: ast.Dict) -> Value:
    mapping = Dict({}, run.tick)
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        value = run.evaluate(value_node)
        if key_node is None:
            container_methods.DICT_METHODS["update"](run, Call(node, [value]), mapping)
        elif isinstance(key := run.evaluate(key_node), Const):
            mapping.entries[key.value] = value
        else:
            mapping.loose.append((key, value))
    return mapping


def _formatted(run: Run, node: ast.JoinedStr) -> Value:
    parts = [
        run.evaluate(part.value if isinstance(part, ast.FormattedValue) else part) for part in node.values
    ]
    texts = [
        str(part.value)
        if isinstance(part, Const)
        and type(part.value) in (str, int)
        and not getattr(source, "format_spec", None)
        else None
        for part, source in zip(parts, node.values, strict=True)
    ]
    marks = marks_of(*parts)
    if (
        all(isinstance(text, str) for text in texts)
        and sum(len(str(text)) for text in texts) < operators.LONGEST_TEXT
    ):
        return Const("".join(map(str, texts))).marked(marks)
    text = Data(None, marks).shaped("name")
    text.pattern = (
        texts[0] if isinstance(texts[0], str) else "",
        texts[-1] if isinstance(texts[-1], str) else "",
    )
    return text


def _slice(run: Run, node: ast.Slice) -> Value:
    bounds = [run.evaluate(part) if part else NONE for part in (node.lower, node.upper, node.step)]
    return Slice(*(None if isinstance(bound, Const) and bound.value is None else bound for bound in bounds))


def _subscript(run: Run, node: ast.Subscript) -> Value:
    return access.read_item(run, node, *access.evaluate_subscript_parts(run, node))


def _walrus(run: Run, node: ast.NamedExpr) -> Value:
    value = run.evaluate(node.value)
    assignment.assign(run, node.target, value)
    return value


def _yield(run: Run, node: ast.Yield | ast.YieldFrom) -> Value:
    value = run.evaluate(node.value) if node.value else NONE
    run.frame.yielded += (
        containers.items_of(run, node, value).items if isinstance(node, ast.YieldFrom) else [value]
    )
    return NONE


EXPRESSIONS: dict[type[ast.expr], Callable[[Run, Any], Value]] = {
    ast.Name: _name,
    ast.Constant: lambda run, node: Const(node.value),
    ast.Call: calls.evaluate_call,
    ast.Attribute: lambda run, node: access.read_attribute(run, node, run.evaluate(node.value), node.attr),
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.List: _sequence,
    ast.Tuple: _sequence,
    ast.Set: _sequence,
    ast.Dict: _dict,
    ast.JoinedStr: _formatted,
    ast.BinOp: operators.evaluate_binary,
    ast.UnaryOp: operators.evaluate_unary,
    ast.BoolOp: operators.evaluate_logic,
    ast.Compare: operators.evaluate_comparison,
    ast.IfExp: operators.evaluate_choice,
    ast.ListComp: loops.evaluate_comprehension,
    ast.SetComp: loops.evaluate_comprehension,
    ast.GeneratorExp: loops.evaluate_comprehension,
    ast.DictComp: loops.evaluate_comprehension,
    ast.Lambda: functions.make_function,
    ast.NamedExpr: _walrus,
    ast.Starred: lambda run, node: run.evaluate(node.value),
    ast.Await: lambda run, node: run.evaluate(node.value),
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
}
