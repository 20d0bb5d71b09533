"""Reads lists, dicts and data set objects as tables, and tables as their rows."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.flow.columns import ANY_NAME, some_columns
from leaklint.flow.joining import representative
from leaklint.flow.libraries.lookup import is_library
from leaklint.flow.names import holds_settings, name_rows, role_hint
from leaklint.flow.run import Run
from leaklint.flow.tables import sliding
from leaklint.flow.tables.axes import is_one_column
from leaklint.flow.tables.narrowing import named_side, part_called, visited
from leaklint.flow.values import (
    Alternatives,
    Call,
    ColumnNames,
    Const,
    Data,
    Dict,
    External,
    Grain,
    Instance,
    Position,
    Positions,
    Range,
    Scalar,
    Seq,
    Table,
    Text,
    Transposed,
    Unknown,
    Value,
    holds_rows,
    leaves,
    marks_of,
    symbol_of,
)
from leaklint.workflow.events import Output, Prediction, Score
from leaklint.workflow.marks import (
    NO_MARKS,
    Excerpt,
    LearnedStatistic,
    Loop,
    Marks,
    Origin,
    Picked,
    Unsure,
    Windowed,
    has,
    of_kind,
    without,
)
from leaklint.workflow.rows import Resampling, Rows
from leaklint.workflow.splits import Span

NO_ROWS, GROUPS, POSSIBLE, LIKELY, SURE = range(5)


def certainty(data: Data) -> int:
    """How sure it is that these rows are the ones that a result has."""
    rows = data.rows
    if rows is None:
        return NO_ROWS
    kind = rows.paths[0][0].kind
    if kind == "aggregate":
        return GROUPS if rows.parent is None else LIKELY
    if kind == "file" or rows.parent is not None or rows.parts or (kind == "made" and data.grain != "table"):
        return SURE
    return POSSIBLE if isinstance(data, Unknown) or data.grain != "table" else LIKELY


def is_likely_table(data: Data) -> bool:
    return certainty(data) >= LIKELY


def is_surely_table(data: Data) -> bool:
    return certainty(data) == SURE


def leading(tables: Sequence[Data]) -> Data:
    """The first of the operands that most surely give a result its rows."""
    return tables[0] if len(tables) == 1 else max(tables, key=certainty)


def as_table(run: Run, value: Value | None) -> Data:
    if isinstance(value, Data):
        return value
    if isinstance(value, Alternatives):
        return as_table(run, representative(run, value))
    if isinstance(value, Seq):
        return _from_list(run, value)
    if isinstance(value, Dict):
        return _from_records(run, [value])
    if isinstance(value, Instance):
        return _from_dataset(run, value)
    if isinstance(value, External) and not is_library(value.name):
        return stand_in(run, value.name)
    return Scalar(value.marks if value else NO_MARKS)


def operand(run: Run, value: Value) -> Data:
    """For arithmetic and comparisons, where a literal or a list of literals keeps its symbol."""
    if isinstance(value, Const) or (isinstance(value, Seq) and not holds_rows(value)):
        return Scalar(marks_of(value), symbol_of(value))
    return as_table(run, value)


def subject(run: Run, call: Call) -> Data:
    """The table that a function or method works on."""
    return as_table(run, call.get("data") or call.first)


def tables_among(run: Run, values: Sequence[Value]) -> list[Data]:
    """The arguments that hold rows or were shaped by any."""
    wanted = (value for value in values if isinstance(value, Data | Seq | Dict | Instance | Alternatives))
    return [as_table(run, value) for value in wanted if not _is_only_constants(value)]


def _is_only_constants(value: Value) -> bool:
    return isinstance(value, Seq | Dict) and not marks_of(value) and not holds_rows(value)


def stand_in(run: Run, name: str) -> Data:
    """Whatever goes by a name that the program never defines."""
    if name not in run.stand_ins:
        run.stand_ins[name] = unknown_called(run, name.rpartition(".")[2])
    return run.stand_ins[name]


def unknown_called(run: Run, name: str) -> Data:
    """A value of which only the name is known."""
    value = run.unknown()
    assert value.rows is not None
    value.rows.name, value.rows.given_hint = None if holds_settings(name) else name, role_hint(name)
    return value


def one_of(data: Data, grain: Grain) -> Data:
    """One row or batch of a table."""
    if isinstance(data, ColumnNames):
        return Text(data.marks)
    row = data.to(Position) if isinstance(data, Positions | Range) else data.derive()
    if data.grain == "table" and data.rows is not None:
        row.grain = grain
    return row


def all_rounds(run: Run, item: Data) -> Data:
    """The table of which a loop made one row in each round."""
    rows, loop = item.rows, item.grain
    whole = item.on(visited(run, rows, loop) if rows and isinstance(loop, Loop) else rows)
    if isinstance(item, Position | Positions | Transposed):
        whole = whole.to(Position if isinstance(item, Position) else Table)
    whole.grain = "table"
    window = rows.last_cut.split if rows and rows.last_cut else None
    if isinstance(window, Span) and window.moving is not None:
        # A window holds other rows' values, so nothing can be said of a row's own.
        whole.marks, whole.origin, whole.columns = without(item.every_mark, Origin), None, None
        whole.marks |= _lags_of(rows)
    return whole


def of_every_round(run: Run, item: Data, loop: Loop) -> Data | None:
    """The same for a loop that is still open. None unless each round has a row or a sample of its own."""
    if item.grain is loop:
        return all_rounds(run, item)
    if item.rows is None or loop not in item.rows.source.site.loops or not _is_whole_array(item):
        return None
    return item.on(_samples_in(run, Seq([]), item.rows))


def _is_whole_array(item: Data) -> bool:
    is_uncut = item.rows is not None and not item.rows.cuts
    return is_uncut and item.grain == "table" and item.origin is None and not item.is_frame


def _lags_of(rows: Rows | None) -> Marks:
    """A mark for a window that shares rows with the next."""
    window = rows.last_cut.split if rows and rows.last_cut else None
    is_sliding = isinstance(window, Span) and window.moving is not None and _overlaps_next(window)
    return frozenset([Windowed(window.site)]) if window and is_sliding else NO_MARKS


def _overlaps_next(window: Span) -> bool:
    """Whether it moves on by less than its width. Otherwise it may be a batch."""
    assert window.moving is not None
    verdict = sliding.overlaps_next(window.low, window.high, window.moving)
    return window.moving.bounds is not None if verdict is None else verdict


def as_record(value: Value) -> Dict | None:
    """A dict, a named tuple or a dataclass, by field."""
    if isinstance(value, Seq) and value.fields:
        return Dict(dict(zip(value.fields, value.items, strict=False))).marked(value.marks)
    if isinstance(value, Instance) and value.of.is_record and value.estimator is None:
        return Dict(dict(value.scope.names.items())).marked(value.marks)
    return value if isinstance(value, Dict) else None


def _as_sample(value: Value) -> Dict | None:
    """A plain object that holds the values of one row."""
    if not isinstance(value, Instance) or value.estimator is not None or value.of.library_bases:
        return None
    fields = [each for each in leaves(value.scope.names.values()) if isinstance(each, Data) and each.rows]
    is_of_one_row = bool(fields) and all(each.grain != "table" for each in fields)
    return Dict(dict(value.scope.names.items())).marked(value.marks) if is_of_one_row else None


def _from_list(run: Run, seq: Seq) -> Data:
    records = [record for item in seq.items if (record := as_record(item) or _as_sample(item))]
    if records and len(records) == len(seq.items):
        return _from_records(run, records, seq).derive(seq.marks)
    items = [representative(run, item) if isinstance(item, Alternatives) else item for item in seq.items]
    parts = [_collected(run, seq, leaf) for leaf in leaves(items) if isinstance(leaf, Data)]
    tables = [part for part in parts if part.rows is not None]
    if not tables:
        return _from_figures(run, seq, parts)
    # A list that starts with one row and is then filled in a loop stands for the whole table.
    lead = leading(sorted(tables, key=lambda each: each.grain == "row" and not seq.exact))
    table = lead.derive(seq.marks)
    if not seq.exact and has(table.marks, Excerpt):
        listed = (item.marks for item in items if isinstance(item, Data))
        table.marks = without(table.marks, Excerpt) | sliding.excerpts_as_rows(
            NO_MARKS.union(*listed), seq.born
        )
    if len(parts) > 1:
        table.origin, table.marks = None, table.marks | without(marks_of(*parts), Origin)
    if has(table.marks, (Prediction, Score)):
        return table.to(Positions) if isinstance(lead, Position) else table
    peers = [part.rows for part in tables if part.rows and certainty(part) == certainty(lead)]
    is_of_tuples = not seq.exact and len(items) == 1 and isinstance(items[0], Seq) and items[0].exact
    if is_of_tuples and lead.rows is not None and all(each.cuts == lead.rows.cuts for each in peers):
        peers = [lead.rows]  # a sample's features and label, from wherever each was loaded
    if lead.grain == "table":
        table.rows = Rows.union(list(dict.fromkeys(peers)))
    if isinstance(lead, Position):
        return table.to(Positions)
    is_column = [isinstance(item, Data) and item.is_table and item.rows is lead.rows for item in items]
    is_several = len(items) > 1 if seq.exact else _is_column_of_each_round(lead, items[0], seq.born)
    return table.to(Transposed) if is_several and all(is_column) else table


def _is_column_of_each_round(collected: Data, item: Value, since: int) -> bool:
    """A loop that began after tick `since` listed whole columns, and not pieces of one."""
    rows = collected.rows
    if item is not collected or rows is None or not is_one_column(collected):
        return False
    return rows.source.site.tick < since and all(cut.split.site.tick < since for cut in rows.cuts)


def _from_figures(run: Run, seq: Seq, parts: list[Data]) -> Data:
    """A list without rows is figures if anything shaped it, and otherwise rows that were typed in."""
    marks = marks_of(seq)
    statistics = of_kind(marks, LearnedStatistic) if not seq.exact and not has(marks, (Output, Score)) else []
    if statistics and all(_sums_up_one_entity(run, each, seq.born) for each in statistics):
        seq.rows = seq.rows or run.new_rows("unknown")
        return Table(seq.rows, without(marks, (Loop, LearnedStatistic)))
    if without(marks, Loop) or any(isinstance(part, Text | Position) for part in parts):
        return Scalar(marks)
    seq.rows = seq.rows or run.new_rows("unknown" if parts and not seq.exact else "made")
    return Table(seq.rows, marks)


def _sums_up_one_entity(run: Run, statistic: LearnedStatistic, since: int) -> bool:
    """A loop that began after tick `since`, and has ended, took it of one group or file in each round."""
    rows = statistic.rows
    loops = [loop for loop in statistic.site.loops if loop.site.tick > since and loop not in run.loops]
    is_of_file = any(loop in rows.source.site.loops and not loop.unrolled for loop in loops)
    return is_of_file or bool(loops and rows.last_cut and rows.last_cut.split.is_one_group)


def _collected(run: Run, seq: Seq, item: Data) -> Data:
    """What a list holds once the loop that filled it has ended."""
    rows, grain = item.rows, item.grain
    if rows is None or seq.exact:
        return item
    born_in = next(
        (each for each in rows.source.site.loops if not (each.unrolled or each in run.loops)), None
    )
    # A later loop may go through the samples that an earlier one loaded.
    is_own_sample = born_in and (_is_whole_array(item) or born_in.site.tick > seq.born)
    if is_own_sample and not _is_side_of_its_file(rows, seq):
        # Each round loaded a sample of its own, so what was learned within a round stayed there.
        seq.rows = seq.rows or _samples_in(run, seq, rows)
        collected = item.on(seq.rows)
        collected.grain = "table"
        collected.marks |= _lags_of(rows)
        return collected
    if grain in ("table", "row") or grain in run.loops:
        return item
    return part_of_round(run, seq, item) or _sorted_into(run, seq, all_rounds(run, item), grain)


def _sorted_into(run: Run, seq: Seq, table: Data, loop: Grain) -> Data:
    """A loop that sends each row to the list of one part or of another splits them."""
    if table.rows is None or not isinstance(loop, Loop) or not loop.sorts_out:
        return table
    if seq.part is None or len(loop.filled) < 2:
        table.marks |= {Picked(loop.site)}
        return table
    return table.on(named_side(run, table.rows, seq.part, loop.site))


def _is_side_of_its_file(rows: Rows, kept_in: Seq) -> bool:
    """Whether each file is split by itself. Then one of them stands for all."""
    for cut in rows.cuts if kept_in.part else ():
        split = cut.split
        if isinstance(split, Span) and split.moving is None and getattr(split.high, "is_share", False):
            others = (each.last_cut for each in split.parent.children.values())
            if any(each and each.split.kind == "span" and each.side != cut.side for each in others):
                return True
    return any(cut.split.kind == "holdout" for cut in rows.cuts)


def part_of_round(run: Run, seq: Seq, item: Value) -> Data | None:
    """A list that is made anew for each row or group of a table holds only that part of it."""
    if not isinstance(item, Data) or item.rows is None or not isinstance(item.grain, Loop):
        return None
    for loop in () if item.grain in run.loops else run.loops:
        is_around = loop.site.tick <= seq.born and not loop.over_folds
        if is_around and loop.over_rows and loop.over_rows.contains(item.rows):
            part = item.derive()
            part.grain = loop
            return part
    return None


def _samples_in(run: Run, seq: Seq, sample: Rows) -> Rows:
    rows = run.new_rows(sample.source.kind)
    rows.given_hint = sample.hint
    if not any(loop.sorts_out or loop.filled for loop in sample.source.site.loops):
        # So every list that the loop fills holds the same samples, as does what is made of one.
        first = sample.source.taken_from = sample.source.taken_from or rows
        rows.source.taken_from = None if first is rows else first
    return rows.resampled(Resampling(seq.copied_at, rows, True, frozenset())) if seq.copied_at else rows


def _from_records(run: Run, records: list[Dict], listed_in: Seq | None = None) -> Data:
    """A dict of columns, a dict of rows or a list of rows."""
    named: dict[str, Marks] = {}
    unnamed, fields = NO_MARKS, []
    for name, cell, marks in (each for record in records for each in _cells(record)):
        if isinstance(name, str):
            named[name] = named.get(name, NO_MARKS) | marks
        else:
            unnamed |= marks
        if not isinstance(cell, Const):
            fields.append(_from_list(run, cell) if isinstance(cell, Seq) and len(records) == 1 else cell)
    columns = some_columns(named).write_unnamed(ANY_NAME, unnamed) if unnamed else some_columns(named)
    found = [table for table in fields if isinstance(table, Data) and table.rows is not None]
    if not found:
        return Table(None, NO_MARKS, columns)
    lead = leading(found)
    if listed_in is not None and lead.grain in ("table", "row"):
        lead = _collected(run, listed_in, lead)
    if isinstance(lead.grain, Loop) and lead.grain not in run.loops:
        lead = all_rounds(run, lead)
    return Table(lead.rows, NO_MARKS, columns, lead.grain)


def _cells(record: Dict) -> list[tuple[object, Value, Marks]]:
    """The name, value and marks of each field, looking into fields that are records themselves."""
    keys = [*record.entries, *(None for _ in record.loose)]
    return [
        (name, cell, marks_of(cell) | value.marks | record.marks)
        for key, value in zip(keys, record.values(), strict=True)
        for name, cell in (
            value.entries.items() if isinstance(value, Dict) and not value.loose else [(key, value)]
        )
    ]


def _from_dataset(run: Run, dataset: Instance) -> Data:
    """An object stands for the tables among its attributes."""
    tables, windows = _contents_of(run, dataset)
    features = _features_of(run, dataset, tables)
    if dataset.name and features.rows and features.grain == "table":
        if features.rows.hint is None and role_hint(dataset.name):
            features.rows.hinted_by = dataset.of
        name_rows(features.rows, dataset.name, is_owner=features.rows.source.site.tick > dataset.site.tick)
    if not tables:
        return features
    marks = without(marks_of(*tables), Origin) | dataset.marks | windows
    return Table(features.rows, marks, None, features.grain)


def tables_of_dataset(run: Run, dataset: Instance) -> list[Data]:
    """Its features, and what it loaded from other sources, such as its labels."""
    tables, _ = _contents_of(run, dataset)
    features = _features_of(run, dataset, tables)
    source = features.rows and features.rows.source
    return [features, *(table for table in tables if table.rows and table.rows.source is not source)]


def _held_by(run: Run, dataset: Instance) -> list[Data]:
    fields = dataset.scope.names.values() if dataset.estimator is None else ()
    held = (as_table(run, value) for value in fields if isinstance(value, Data | Seq | Alternatives))
    return [table for table in held if table.rows and table.rows.source.kind != "made" and _is_data(table)]


def _is_data(table: Data) -> bool:
    """What unknown code gave under a name such as `test_x` is rows too."""
    return is_likely_table(table) or (table.grain == "table" and bool(table.rows and table.rows.hint))


def _features_of(run: Run, dataset: Instance, tables: list[Data]) -> Data:
    if tables:
        best = max(tables, key=lambda table: (certainty(table), len(table.rows.cuts) if table.rows else 0))
        is_all_it_has = len({table.rows.source for table in tables if table.rows}) == 1
        own = best.rows and _own_part(run, best.rows, dataset)
        if own is None or own is best.rows:
            return best
        if is_all_it_has and not has(best.marks, Unsure):
            own.source.taken_from = best.rows
        return best.on(own)
    dataset.rows = dataset.rows or run.new_rows("unknown")
    return Table(dataset.rows, dataset.marks)


def _own_part(run: Run, rows: Rows, dataset: Instance) -> Rows:
    """The class gave these rows, or some of them, for another part. So it divides them out of sight."""
    if (request := dataset.request) is None:
        part = role_hint(dataset.name or "")
        is_twin = rows.hinted_by is dataset.of and rows.parent is None and rows.given_hint == "train"
        return part_called(run, rows, part) if part and is_twin else rows
    earlier = (each for served in (rows, *rows.children.values()) for each in served.requests)
    is_other_part = rows.parent is None and (rows.given_hint, request.part) == ("train", "test")
    if not is_other_part and not any(
        each.callee is request.callee and each.part != request.part for each in earlier
    ):
        return rows
    return part_called(run, rows, request.part)


def _contents_of(run: Run, dataset: Instance) -> tuple[list[Data], Marks]:
    """The tables from which its items are taken, and the marks that each item gets on its way."""
    tables = _held_by(run, dataset)
    if not tables:
        return tables, NO_MARKS
    with run.looping() as loop:
        index, loop.stride = Position(None, frozenset([loop])), 1
        item = run.item_of(dataset, index)
    read = [leaf.rows for leaf in leaves([item]) if isinstance(leaf, Data) and leaf.rows]
    if read and all(_is_listed_elsewhere(rows, tables, loop) for rows in read):
        tables = [Table(read[0])]
    splits = [rows.last_cut.split for rows in read if rows.last_cut]
    windows = [split for split in splits if isinstance(split, Span) and split.moving is loop]
    # `rows[i * size : (i + 1) * size]` is a batch.
    sliding_ones = (each for each in windows[:1] if sliding.overlaps_next(each.low, each.high, loop))
    marks = frozenset(Windowed(split.site) for split in sliding_ones) | _applied_to(item, loop)
    return [_as_labelled(table, read) for table in _serving(tables, read)], marks


def _is_listed_elsewhere(served: Rows, tables: list[Data], since: Loop) -> bool:
    """The object serves files that it listed earlier, and the tables that it holds are something else."""
    listed = served.source.site
    is_listed = served.source.kind == "file" and listed.tick < since.site.tick and not listed.loops
    return is_listed and all(served.source not in table.rows.sources for table in tables if table.rows)


def _applied_to(item: Value, since: Loop) -> Marks:
    """What was learned beforehand, and fills or scales each item as it is served."""
    statistics = of_kind(marks_of(item), LearnedStatistic)
    return frozenset(each for each in statistics if each.prepares and each.site.tick < since.site.tick)


def _as_labelled(features: Data, read: list[Rows]) -> Data:
    """Features whose cut was lost sight of have the rows of the labels that are served with them."""
    labelled = next((rows for rows in read[1:] if rows.given_hint and rows.parent), None)
    if labelled is None or features.rows is None or features.rows.cuts or features.rows.hint:
        return features
    rows = features.rows.through(labelled.cuts_beyond(features.rows))
    rows.given_hint = labelled.given_hint
    return features.on(rows)


def _serving(tables: list[Data], read: list[Rows]) -> list[Data]:
    """An object may hold every part and serve one. The first thing in an item is its features."""
    for rows in (each for item in read for each in item.lineage()):
        if served := [table for table in tables if table.rows is rows]:
            return served
    return tables
