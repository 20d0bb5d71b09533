"""Reads lists, dicts and data set objects as tables, and tables as their rows."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.flow.columns import ANY_NAME, Columns
from leaklint.flow.hints import role_hint
from leaklint.flow.run import Run
from leaklint.flow.tables.selection import gathered
from leaklint.flow.values import (
    Call,
    Const,
    Data,
    Dict,
    External,
    Grain,
    Instance,
    Seq,
    Value,
    leaves,
    marks_of,
)
from leaklint.workflow.events import Prediction, Score
from leaklint.workflow.marks import NO_MARKS, Lagged, Loop, Marks, Origin, has, without
from leaklint.workflow.rows import Rows


def weight(data: Data) -> int:
    """How sure it is that these rows are the ones that a result has."""
    rows = data.rows
    if rows is None:
        return 0
    kind = rows.paths[0][0].kind
    if kind == "aggregate":
        return 1 if rows.parent is None else 3
    if kind == "file" or rows.parent is not None or rows.parts or (kind == "made" and data.grain != "table"):
        return 4
    return 2 if data.form == "bundle" or data.grain != "table" else 3


def leading(tables: Sequence[Data]) -> Data:
    return tables[0] if len(tables) == 1 else max(tables, key=weight)


def as_table(run: Run, node: ast.AST, value: Value) -> Data:
    if isinstance(value, Data):
        return value
    if isinstance(value, Seq):
        return _from_list(run, node, value)
    if isinstance(value, Dict):
        return _from_records(run, node, [value])
    if isinstance(value, Instance):
        return _from_dataset(run, node, value)
    if isinstance(value, External) and not run.knowledge.is_library(value.name):
        return stand_in(run, node, value.name)
    return Data(None, value.marks)


def subject(run: Run, call: Call) -> Data:
    """The table that a function or method works on."""
    return as_table(run, call.node, call.first)


def tables_among(run: Run, call: Call) -> list[Data]:
    """The arguments that hold rows or were shaped by any."""
    wanted = (value for value in call.values if isinstance(value, Data | Seq | Dict | Instance))
    return [as_table(run, call.node, v) for v in wanted if not _is_only_constants(v)]


def _is_only_constants(value: Value) -> bool:
    return isinstance(value, Seq | Dict) and not marks_of(value) and not holds_data(value)


def holds_data(value: Value) -> bool:
    return any(isinstance(leaf, Data) and leaf.rows is not None for leaf in leaves([value]))


def stand_in(run: Run, node: ast.AST, name: str) -> Data:
    """Whatever goes by a name that the program never defines."""
    if name not in run.stand_ins:
        table = run.stand_ins[name] = run.unknown(node)
        assert table.rows is not None
        table.rows.name = name.rpartition(".")[2]
        table.rows.given_hint = role_hint(table.rows.name)
    return run.stand_ins[name]


def one_of(data: Data, grain: Grain) -> Data:
    """One row or batch of a table."""
    if data.form == "names":
        return Data(None, data.marks).shaped("name")
    row = data.derive()
    if data.grain == "table" and data.rows is not None:
        row.grain = grain
    if data.form in ("index", "range"):
        row.form = "position"
    return row


def as_record(value: Value) -> Dict | None:
    """A dict, a named tuple or a dataclass, by field."""
    if isinstance(value, Seq) and value.fields:
        return Dict(dict(zip(value.fields, value.items, strict=False))).marked(value.marks)
    if isinstance(value, Instance) and value.of.find("__init__") is None and value.machine is None:
        return Dict(dict(value.scope.names.items())).marked(value.marks)
    return value if isinstance(value, Dict) else None


def _from_list(run: Run, node: ast.AST, seq: Seq) -> Data:
    records = [record for item in seq.items if (record := as_record(item))]
    if records and len(records) == len(seq.items):
        return _from_records(run, node, records).derive(seq.marks)
    parts = [_collect(run, node, seq, leaf) for leaf in leaves(seq.items) if isinstance(leaf, Data)]
    tables = [part for part in parts if part.rows is not None]
    if not tables:
        marks = marks_of(seq)
        if without(marks, Loop) or any(part.form in ("name", "position") for part in parts):
            return Data(None, marks)
        seq.rows = seq.rows or run.new_rows(node, "unknown" if parts and not seq.exact else "made")
        return Data(seq.rows, marks)
    lead = leading(tables)
    table = lead.derive(seq.marks)
    if len(parts) > 1:
        table.name, table.marks = None, table.marks | without(marks_of(*parts), Origin)
        alike = [part.rows for part in tables if part.rows and weight(part) == weight(lead)]
        distinct = list(dict.fromkeys(alike))
        if len(distinct) > 1 and lead.grain == "table" and not has(table.marks, (Prediction, Score)):
            table.rows = Rows.union(distinct)
    columns = [
        item for item in seq.items if isinstance(item, Data) and item.is_table and item.rows is lead.rows
    ]
    if seq.exact and len(columns) == len(seq.items) > 1 and not has(table.marks, (Prediction, Score)):
        table.form = "flipped"  # one column below the other
    if lead.form == "position":
        table.form = "index"
    return table


def _collect(run: Run, node: ast.AST, seq: Seq, item: Data) -> Data:
    """What a list holds once the loop that filled it has ended."""
    rows, grain = item.rows, item.grain
    if rows is None or seq.exact:
        return item
    born_in = next((loop for loop in rows.source.site.loops if not loop.unrolled), None)
    if born_in is not None and born_in not in run.loops and born_in.site.tick > seq.born:
        # Each round loaded a sample of its own, so what was learned within a round stayed there.
        seq.rows = seq.rows or run.new_rows(node, rows.source.kind)
        collected = item.on(seq.rows)
        collected.grain = "table"
        return collected
    if grain == "table" or grain == "row" or grain in run.loops:
        return item
    return all_rounds(run, node, item)


def all_rounds(run: Run, node: ast.AST, item: Data) -> Data:
    """The table of which a loop made one row in each round."""
    rows, loop = item.rows, item.grain
    whole = item.on(gathered(run, node, rows, loop) if rows and isinstance(loop, Loop) else rows)
    whole.grain, whole.form = "table", "position" if item.form == "position" else ""
    cut = rows.last_cut if rows else None
    if cut is not None and cut.split.kind == "span" and cut.split.moving is not None:
        # A window holds other rows' values, so nothing can be said of a row's own.
        whole.marks, whole.name = without(item.every_mark, Origin), None
        whole.columns = None
        if cut.split.moving.bounds is not None:
            whole.marks |= {Lagged(cut.split.site)}
    return whole


def _from_records(run: Run, node: ast.AST, records: list[Dict]) -> Data:
    """A dict of columns, a dict of rows or a list of rows."""
    named: dict[str, Marks] = {}
    unnamed, fields = NO_MARKS, []
    for record in records:
        keys = [*record.entries, *(None for _ in record.loose)]
        for key, value in zip(keys, record.values(), strict=True):
            nested = value.entries.items() if isinstance(value, Dict) and not value.loose else [(key, value)]
            for name, cell in nested:
                marks = marks_of(cell) | value.marks | record.marks
                if isinstance(name, str):
                    named[name] = named.get(name, NO_MARKS) | marks
                else:
                    unnamed |= marks
                if not isinstance(cell, Const):
                    fields.append(cell)
    tables = [_from_list(run, node, f) if isinstance(f, Seq) and len(records) == 1 else f for f in fields]
    found = [table for table in tables if isinstance(table, Data) and table.rows is not None]
    columns = Columns(named, {ANY_NAME: without(unnamed, Origin)} if unnamed else None, complete=False)
    if not found:
        return Data(None, NO_MARKS, columns)
    lead = leading(found)
    if isinstance(lead.grain, Loop) and lead.grain not in run.loops:
        lead = all_rounds(run, node, lead)
    table = Data(lead.rows, NO_MARKS, columns)
    table.grain = lead.grain
    return table


def _from_dataset(run: Run, node: ast.AST, dataset: Instance) -> Data:
    """An object stands for the tables among its attributes."""
    held = [
        as_table(run, node, value)
        for value in dataset.scope.names.values()
        if isinstance(value, Data | Seq) and dataset.machine is None
    ]
    tables = [
        table for table in held if weight(table) > 2 and table.rows and table.rows.source.kind != "made"
    ]
    if not tables:
        dataset.rows = dataset.rows or run.new_rows(node, "unknown")
        return Data(dataset.rows, dataset.marks)
    features = max(tables, key=lambda table: (weight(table), len(table.rows.cuts) if table.rows else 0))
    table = Data(features.rows, without(marks_of(*tables), Origin) | dataset.marks)
    table.grain = features.grain
    return table.derive(_windows_of(run, node, dataset))


def _windows_of(run: Run, node: ast.AST, dataset: Instance) -> Marks:
    """Whether each item of a data set is a window of rows."""
    if dataset.of.find("__getitem__") is None:
        return NO_MARKS
    with run.looping(node) as loop:
        index = Data(None, frozenset([loop])).shaped("position")
        item = run.call_method(dataset, "__getitem__", Call(node, [index]))
    cuts = [leaf.rows.last_cut for leaf in leaves([item]) if isinstance(leaf, Data) and leaf.rows]
    windows = [cut.split for cut in cuts if cut and cut.split.kind == "span" and cut.split.moving is loop]
    # `rows[i * size : (i + 1) * size]` is a batch.
    return frozenset(Lagged(split.site) for split in windows[:1] if split.bounds[0] is index)
