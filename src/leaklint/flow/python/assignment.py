"""Assigning to names, attributes and items, and unpacking."""

from __future__ import annotations

import ast
from functools import partial

from leaklint.flow import containers
from leaklint.flow.columns import some_columns
from leaklint.flow.control import binding, naming
from leaklint.flow.control.alternatives import for_each
from leaklint.flow.effects import projecting, scoring
from leaklint.flow.effects.configuring import configure
from leaklint.flow.libraries.lookup import attribute_entry, object_attribute
from leaklint.flow.names import role_hint, speaks_of_best, speaks_of_learning_rate
from leaklint.flow.python.access import bound, evaluate_subscript_parts, stored_in
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Run
from leaklint.flow.settings.files import set_setting
from leaklint.flow.tables import ordering, scores, storing
from leaklint.flow.tables.conversion import as_record, as_table
from leaklint.flow.tables.deferred import key_for
from leaklint.flow.tables.learning import is_time, preparation_of
from leaklint.flow.tables.narrowing import part_called
from leaklint.flow.tables.scores import keep_epoch
from leaklint.flow.values import (
    NONE,
    Alternatives,
    Call,
    Class,
    Const,
    Data,
    Dataset,
    Dict,
    Estimator,
    External,
    Instance,
    Module,
    Opaque,
    Seq,
    Sink,
    Table,
    Unknown,
    UnknownSetting,
    Value,
)
from leaklint.workflow.events import Ranking
from leaklint.workflow.marks import Origin, Subset, has
from leaklint.workflow.rows import Hint, Rows
from leaklint.workflow.splits import RandomSplit

SIDE_OF: dict[Hint, int] = {"train": 0, "test": 1, "validation": 2}


def bind(run: Run, name: str, value: Value) -> None:
    """For definitions and imports, to which an assignment's marks and names do not apply."""
    run.store(run.scope.outer.get(name, run.scope), name, value)


def assign(run: Walker, target: ast.expr, value: Value) -> None:
    outer, run.node = run.node, target
    if run.loops and (run.control or run.filtering) and _changes_learning_rate(target):
        keep_epoch(run, run.control | run.filtering)
    if isinstance(target, ast.Name):
        binding.assign(run, run.scope.outer.get(target.id, run.scope), target.id, value)
    elif isinstance(target, ast.Tuple | ast.List):
        for part, item in zip(target.elts, _unpack(run, target, value), strict=True):
            assign(run, part.value if isinstance(part, ast.Starred) else part, item)
    elif isinstance(target, ast.Attribute):
        set_attribute(run, run.evaluate(target.value), target.attr, value)
    elif isinstance(target, ast.Subscript):
        container, key, rows_first = evaluate_subscript_parts(run, target)
        if isinstance(container, Dict):
            containers.write_entry(run, container, key, naming.as_entry(run, key, value))
        elif isinstance(container, Seq):
            containers.write_item(run, container, key, value)
        elif isinstance(container, Instance) and container.of.find("__setitem__"):
            run.call_method(container, "__setitem__", Call([key, value]))
        elif _is_log(run, container):
            scoring.report(run, Call([value]))
        else:
            for_each(run, [container, key, value], partial(_write_item, run, rows_first))
        if (
            isinstance(target.value, ast.Subscript)
            and isinstance(container, Data)
            and container.grain != "table"
        ):
            _edit_through_row(run, stored_in(run, target.value.value), value)
    run.node = outer


def _is_log(run: Run, container: Value) -> bool:
    """As the summary of an experiment tracker is."""
    entry = run.libraries.entry(container.name) if isinstance(container, External) else None
    return entry.effect == "reports" if entry else isinstance(container, Sink) and container.reports


def _changes_learning_rate(target: ast.expr) -> bool:
    """`lr /= 4`, `group["lr"] = ...`, but not `best_lr = lr`."""
    key = getattr(target, "id", None) or getattr(target, "attr", None)
    name = str(getattr(target.slice, "value", "") if isinstance(target, ast.Subscript) else key)
    return speaks_of_learning_rate(name) and not speaks_of_best(name)


def _edit_through_row(run: Run, table: Value | None, value: Value) -> None:
    """`table[i][j] = value` reaches the table."""
    if isinstance(table, Data | Seq) and isinstance(value, Data) and (learned := preparation_of([value])):
        run.edit(table)
        table.marks |= learned


def _write_item(run: Run, rows_first: bool, container: Value, key: Value, value: Value) -> Value:
    if isinstance(container, Data):
        storing.write(run, container, key_for(run, key, container), value, rows_first=rows_first)
    elif isinstance(container, Dict):
        containers.write_entry(run, container, key, value)
    return NONE


def setter_of(name: str) -> str:
    """The member of a class under which a property's setter is kept."""
    return f"{name}.setter"


def set_attribute(run: Run, owner: Value, name: str, value: Value) -> Value:
    if run.loops and object_attribute(name) == "stop_flags":
        keep_epoch(run, run.control | run.filtering | value.marks)
    if isinstance(owner, Instance) and (setter := bound(owner.of.find(setter_of(name)), owner.of, owner)):
        run.call(setter, Call([value]))
    elif isinstance(owner, Instance | Module):
        binding.assign(run, owner.scope, name, value)
        owner.scope.written[name] = run.tick
    elif isinstance(owner, Dict):
        set_setting(run, owner, name, naming.record_name(run, name, value))
    elif isinstance(owner, Estimator) and owner.kind != "networks":
        configure(run, Call([], {name: value}), owner)
    elif isinstance(owner, Class):
        owner.members[name] = naming.record_name(run, name, value)
    elif isinstance(owner, Data):
        for_each(run, [naming.record_name(run, name, value)], partial(_set_on_table, run, owner, name))
    elif isinstance(owner, Alternatives):
        for_each(run, [owner], lambda option: set_attribute(run, option, name, value))
    return NONE


def _set_on_table(run: Run, table: Data, name: str, value: Value) -> Value:
    entry = attribute_entry(name)
    if entry is not None and entry.effect == "column_listings":
        run.edit(table)
        table.columns = table.columns and projecting.renamed_blindly(table.columns)
    elif entry is not None and entry.effect == "indexes":
        run.edit(table)
        run.note("relabel")
        ordering.relabelled(table)
        if table.rows is not None and isinstance(value, Data):
            table.rows.source.timed |= is_time(value)
    elif not isinstance(table, Unknown | UnknownSetting):
        storing.write(run, table, Const(name), value)
    elif table.rows and isinstance(value, Data) and value.rows and table.rows.contains(value.rows):
        run.edit(table)  # `dataset.data = dataset.data[kept]`
        table.rows, table.marks = value.rows, table.marks | run.fact(Subset)
    return NONE


def _unpack(run: Run, target: ast.Tuple | ast.List, value: Value) -> list[Value]:
    count = len(target.elts)
    if isinstance(value, Sink):
        return [value] * count
    if isinstance(value, Alternatives):
        joined = for_each(run, [value], lambda option: Seq(_unpack(run, target, option)))
        return containers.items_of(run, joined).items
    if isinstance(value, Instance) and (record := as_record(value)):
        value = Seq(record.values())
    if isinstance(value, Seq | Dict):
        star = next((at for at, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
        return _unpack_items(run, containers.items_of(run, value), count, star)
    return _unpack_table(run, target, as_table(run, value))


def _unpack_items(run: Run, seq: Seq, count: int, star: int | None) -> list[Value]:
    items = [containers.through_container(item, seq.marks) for item in seq.items]
    if has(seq.marks, Ranking) and star == 1 and count == 2:
        return [containers.any_item(run, items).marked(scores.take_top(run, seq.marks)), seq]
    if not seq.exact or not items:
        return items if len(items) == count else [containers.any_item(run, items)] * count
    if star is not None and len(items) >= count - 1:
        end = len(items) - (count - star - 1)
        return [*items[:star], Seq(items[star:end]), *items[end:]]
    return items[:count] + items[-1:] * (count - len(items))


def _first_hint(target: ast.expr) -> Hint | None:
    if isinstance(target, ast.Tuple | ast.List):
        return next((hint for part in target.elts if (hint := _first_hint(part))), None)
    return role_hint(target.id if isinstance(target, ast.Name) else getattr(target, "attr", ""))


def _unpack_table(run: Run, target: ast.Tuple | ast.List, whole: Data) -> list[Value]:
    count = len(target.elts)
    if isinstance(whole, Dataset) and count == 2:
        labels = whole.labels.derive()
        labels.grain = whole.grain
        return [whole.to(Table), labels]
    if _is_of_unread_object(whole) and len({*map(_first_hint, target.elts)} - {None}) > 1:
        whole = whole.to(Unknown)
    if whole.rows is None or not isinstance(whole, Unknown | Opaque):
        return [whole.derive() for _ in range(count)]
    hints = [_first_hint(part) for part in target.elts]
    given = [source.rows for source in whole.inputs] if isinstance(whole, Opaque) else []
    if isinstance(whole, Opaque) and len(set(given)) > 1 and any(rows and rows.hint for rows in given):
        in_order = len(given) == count and not any(hints)
        return [naming.result_for(run, source) for source in whole.inputs] if in_order else [whole] * count
    return _parts_by_name(run, target, whole, whole.rows, hints)


def _is_of_unread_object(result: Data) -> bool:
    """`corpus.splits()` may be a method of a table, but not where it gives several parts."""
    rows = result.rows
    is_unread = rows is not None and rows.source.kind == "unknown" and rows.parent is None
    return is_unread and result.is_table and not result.marks and not isinstance(result, Opaque)


def _parts_by_name(
    run: Run, target: ast.Tuple | ast.List, whole: Data, rows: Rows, hints: list[Hint | None]
) -> list[Value]:
    """Several results of a loader or of unknown code. Names are all that tells their rows apart."""
    divides = isinstance(whole, Opaque) and len(set(hints) - {None}) > 1
    split = RandomSplit(run.site(), rows, "holdout") if divides else None
    items: list[Value] = []
    for at, (part, hint) in enumerate(zip(target.elts, hints, strict=True)):
        is_pair = isinstance(part, ast.Tuple | ast.List)
        hint = hint or (("train", "test")[min(at, 1)] if is_pair else None)
        item = whole.to(Unknown if is_pair else Table)
        item.columns = some_columns()
        if hint is not None and split is not None:
            item.rows = split.side(SIDE_OF[hint])
        elif hint is not None and isinstance(whole, Unknown):
            item.rows = part_called(run, rows, hint)
        if not is_pair and at == 1 and hints[1:] == hints[:1]:
            item.origin = Origin(run.site(), "#labels", None)
            item.marks, item.columns = item.marks | {item.origin}, None
        items.append(item)
    return items
