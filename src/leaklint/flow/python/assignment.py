"""Binding names, attributes and items, and unpacking."""

from __future__ import annotations

import ast

from leaklint.flow.columns import Columns
from leaklint.flow.effects import reshaping, timing
from leaklint.flow.hints import role_hint
from leaklint.flow.python import containers
from leaklint.flow.python.access import evaluate_subscript_parts
from leaklint.flow.run import Run
from leaklint.flow.tables import choices, indexing, storing
from leaklint.flow.tables.conversion import as_record, as_table
from leaklint.flow.tables.selection import split_of
from leaklint.flow.values import Class, Const, Data, Dict, Instance, Machine, Module, Seq, Sink, Value
from leaklint.workflow.events import Prediction, Ranking, Score
from leaklint.workflow.marks import Loop, Origin, Unsure, has, lasting
from leaklint.workflow.rows import Hint, Rows

SIDE_OF: dict[Hint | None, int] = {"train": 0, None: 0, "test": 1, "validation": 2}


def steered(run: Run, value: Value) -> Value:
    """Adds what the conditions around the code pass on."""
    if run.steering:
        value = value.marked(run.steering)
    if run.selecting and has(value.marks, Loop) and not (isinstance(value, Data) and value.is_table):
        value = value.marked(run.selecting)
    return value


def bind(run: Run, name: str, value: Value) -> None:
    run.store(run.scope.outer.get(name, run.scope), name, value)


def assign(run: Run, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        bind(run, target.id, steered(run, christened(run, target, target.id, value)))
    elif isinstance(target, ast.Tuple | ast.List):
        for part, item in zip(target.elts, _unpack(run, target, value), strict=True):
            assign(run, part.value if isinstance(part, ast.Starred) else part, item)
    elif isinstance(target, ast.Attribute):
        set_attribute(run, target, run.evaluate(target.value), target.attr, value)
    elif isinstance(target, ast.Subscript):
        container, key, indexer = evaluate_subscript_parts(run, target)
        if isinstance(container, Data):
            storing.write(run, target, container, key, value, indexer)
        elif isinstance(container, Dict):
            containers.write_entry(run, container, key, value)
        elif isinstance(container, Seq):
            containers.write_item(run, container, key, value)


def christened(run: Run, node: ast.AST, name: str, value: Value) -> Value:
    """Lets rows and models remember the first name that they were given."""
    if isinstance(value, Machine):
        value.training.name = value.training.name or name
    if isinstance(value, Instance | Data) and value.machine is not None:
        value.machine.training.name = value.machine.training.name or name
    if not isinstance(value, Data) or value.rows is None or value.grain != "table" or value.cuts:
        return value
    if has(value.marks, (Prediction, Score)):
        return value
    rows, hint = value.rows, role_hint(name)
    if hint is not None and rows.hint != hint:
        if source := next((each for each in value.inputs if each.rows and each.rows.hint == hint), None):
            return _result_for(run, value, source)
        if value.form == "bundle" and rows.name is not None and rows.hint is None:
            value = value.on(rows := indexing.part_called(run, node, rows, hint)).shaped("bundle")
    divides = rows.parent is None or (rows.last_cut is not None and rows.last_cut.split.kind != "clean")
    is_first = rows.name is None or (value.form != "index" and rows.named_by_index)
    if hint is not None and (
        (is_first and divides and not rows.name) or (rows.hint is None and name != "val")
    ):
        rows.given_hint = hint
    if is_first and name != "_":
        rows.name, rows.named_by_index = name, value.form == "index"
    return value


def _result_for(run: Run, result: Data, source: Data) -> Data:
    """What unknown code made of one of its several inputs."""
    return Data(source.rows, lasting(source.every_mark) | run.fact(Unsure), Columns(complete=False))


def set_attribute(run: Run, node: ast.AST, owner: Value, name: str, value: Value) -> None:
    value = christened(run, node, name, value)
    if isinstance(owner, Instance | Module):
        run.store(owner.scope, name, steered(run, value))
        owner.scope.written[name] = run.tick
    elif isinstance(owner, Class):
        owner.members[name] = value
    elif isinstance(owner, Data) and name == "columns":
        reshaping.renamed_blindly(owner)
    elif isinstance(owner, Data) and name == "index":
        if owner.rows is not None and isinstance(value, Data):
            owner.rows.source.timed |= timing.is_time(value)
    elif isinstance(owner, Data) and (owner.is_frame or owner.form != "bundle"):
        storing.write(run, node, owner, Const(name), value)


def _unpack(run: Run, target: ast.Tuple | ast.List, value: Value) -> list[Value]:
    count = len(target.elts)
    if isinstance(value, Sink):
        return [value] * count
    if isinstance(value, Instance) and (record := as_record(value)):
        value = Seq(record.values())
    if not isinstance(value, Seq | Dict):
        return _unpack_table(run, target, as_table(run, target, value))
    seq = containers.items_of(run, target, value)
    items = [containers.through_container(item, seq.marks) for item in seq.items]
    star = next((at for at, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
    if has(seq.marks, Ranking) and star == 1 and count == 2:
        return [containers.any_item(run, items).marked(choices.take_top(run, target, seq.marks)), seq]
    if seq.exact and star is not None and len(items) >= count - 1:
        end = len(items) - (count - star - 1)
        return [*items[:star], Seq(items[star:end]), *items[end:]]
    if seq.exact and len(items) >= count:
        return items[:count]
    if seq.exact and items:
        return items + items[-1:] * (count - len(items))
    return items if len(items) == count else [containers.any_item(run, items)] * count


def _first_hint(target: ast.expr) -> Hint | None:
    if isinstance(target, ast.Tuple | ast.List):
        return next((hint for part in target.elts if (hint := _first_hint(part))), None)
    name = target.id if isinstance(target, ast.Name) else getattr(target, "attr", "")
    return role_hint(name)


def _unpack_table(run: Run, target: ast.Tuple | ast.List, whole: Data) -> list[Value]:
    """Several results of a loader or of unknown code. Names are all that tells their rows apart."""
    count, rows = len(target.elts), whole.rows
    if whole.labels is not None and count == 2:
        features, labels = whole.derive(), whole.labels.derive()
        features.labels, labels.grain = None, whole.grain
        return [features, labels]
    if rows is None or not (whole.form == "bundle" or whole.inputs):
        return [whole.derive() for _ in range(count)]
    hints = [_first_hint(part) for part in target.elts]
    if len({source.rows for source in whole.inputs}) > 1 and any(
        s.rows and s.rows.hint for s in whole.inputs
    ):
        in_order = len(whole.inputs) == count and not any(hints)
        return [_result_for(run, whole, source) for source in whole.inputs] if in_order else [whole] * count
    items: list[Value] = []
    for at, (part, hint) in enumerate(zip(target.elts, hints, strict=True)):
        nested = isinstance(part, ast.Tuple | ast.List)
        hint = hint or (("train", "test")[min(at, 1)] if nested else None)
        item = whole.on(_rows_called(run, target, whole, rows, hint, len(set(hints) - {None})))
        item.columns = Columns(complete=False)
        if nested:
            item.form = "bundle"
        elif count == 2 and at == 1 and hints[0] == hints[1]:
            item.name = Origin(run.site(target), "#labels", None)
            item.marks, item.columns = item.marks | {item.name}, None
        items.append(item)
    return items


def _rows_called(run: Run, node: ast.AST, whole: Data, rows: Rows, hint: Hint | None, roles: int) -> Rows:
    if hint is None:
        return rows
    if not whole.inputs:
        return indexing.part_called(run, node, rows, hint)
    return split_of(run, node, rows, "holdout", node).side(SIDE_OF[hint]) if roles > 1 else rows
