"""Reading from a table with brackets."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from leaklint.flow.columns import Columns
from leaklint.flow.names import role_hint
from leaklint.flow.run import Run
from leaklint.flow.tables import scores
from leaklint.flow.tables.conversion import as_table, is_surely_table, one_of
from leaklint.flow.tables.narrowing import cleaned, named_rows, select, side_listed_in, some_of, span, stride
from leaklint.flow.tables.ordering import reordered, turned_round
from leaklint.flow.tables.projection import name_at, names_at, read_columns
from leaklint.flow.values import (
    Axes,
    ColumnNames,
    ColumnSelector,
    Components,
    Const,
    Data,
    Mask,
    Position,
    Positions,
    Range,
    RowSelector,
    Seq,
    Slice,
    Symbol,
    Table,
    Transposed,
    Unknown,
    Value,
    cuts_of,
    holds_rows,
    marks_of,
    symbol_of,
    text_of,
)
from leaklint.lazy import lazy_pattern
from leaklint.workflow.events import ColumnSlice, Prediction, Ranking, Score, Selection
from leaklint.workflow.marks import (
    NO_MARKS,
    Excerpt,
    LearnedStatistic,
    Loop,
    Marks,
    PartPositions,
    Shuffled,
    Subset,
    has,
    lasting,
    of_kind,
    without,
)
from leaklint.workflow.rows import Rows

WIDEST_IMAGE = 5000
YEAR_OR_MONTH = lazy_pattern(r"([0-9]{4})(?:-([0-9]{2}))?")


def read(run: Run, data: Data, key: Value, *, rows_first: bool = False) -> Data:
    """`data[key]`. With `rows_first`, as after `.loc`, the first key surely selects rows."""
    if isinstance(key, Data) and _is_lookup_table(data, key):
        return key.to(Table, lasting(data.every_mark))
    if isinstance(key, Axes) and key.items:
        result = _read_axes(run, data, key.items)
    elif (data.rows is None and text_of(key) is not None) if rows_first else _names_columns(data, key):
        result = read_columns(run, data, key)
    else:
        result = read_rows(run, data, key)
    first = key.items[0] if isinstance(key, Axes) and key.items else key
    takes_all = isinstance(first, Const | ColumnSelector) or (isinstance(first, Slice) and first.is_whole)
    may_be_rows = (rows_first or not data.is_frame) and not takes_all
    return as_subset(run, result) if may_be_rows and data.is_table and result.rows is data.rows else result


def as_subset(run: Run, part: Data) -> Data:
    """For a value that was just made, and may hold only some of its rows."""
    if part.rows is not None and part.rows.hint is None:
        part.marks |= run.fact(Subset)
    return part


def _read_axes(run: Run, data: Data, keys: list[Value]) -> Data:
    first, *rest = keys
    skips_rows = isinstance(first, Const) and first.value in (Ellipsis, None)
    result = read_rows(run, data, Slice(None, None) if skips_rows else first)
    for axis, key in enumerate(rest, 1):
        takes_all = isinstance(key, Slice) and key.low is None and key.high is None
        if _divides_series(key, axis) and not data.is_frame:
            result = read_rows(run, result.to(Table), key)  # a series that runs along a later axis
        elif not takes_all and symbol_of(key) not in (Ellipsis, None):
            before, result = result.columns, read_columns(run, result, _less_widths(key))
            if len(rest) == 1 and before is not None:
                _note_positions(result, before, key)
            result.marks |= _excerpt(run, key) if run.loops and not data.is_frame else NO_MARKS
            if axis > 1 and isinstance(key, Positions):
                result.marks |= run.fact(Subset)  # the samples may lie along the last axis
    return result


def _less_widths(key: Value) -> Value:
    """In `table[:, :longest]`, the length or count at which the slice ends is a shape."""
    statistics = of_kind(key.marks, LearnedStatistic) if isinstance(key, Slice) else ()
    if not (widths := [each for each in statistics if each.kind == "statistic" and not each.relates]):
        return key
    trimmed = key.copy()
    trimmed.marks = key.marks.difference(widths)
    return trimmed


def _note_positions(result: Data, columns: Columns, key: Value) -> None:
    """So that `table[:, -1]` can be found among `table[:, 1:]`, though no column's name is known."""
    if isinstance(key, Slice):
        low, high = symbol_of(key.low) or 0, symbol_of(key.high)
        if result.columns and key.step is None and isinstance(low, int) and isinstance(high, int | None):
            result.columns = replace(result.columns)
            result.columns.sliced = ColumnSlice(columns, low, high)
    elif isinstance(at := symbol_of(key), int) and result.origin and not result.origin.is_literal:
        result.origin.place = columns, at


def _excerpt(run: Run, key: Value) -> Marks:
    """`signals[:, start : start + 256]`."""
    loop = _moving_with(run, key) if isinstance(key, Slice) else None
    if isinstance(key, Slice) and loop:
        return frozenset([Excerpt(run.site(), loop, symbol_of(key.low), symbol_of(key.high))])
    return NO_MARKS


def _divides_series(key: Value, axis: int) -> bool:
    """A border at most of a length, or further in than any image is wide."""
    bounds = (symbol_of(key.low), symbol_of(key.high)) if isinstance(key, Slice) else ()
    is_far = axis > 1 and any(isinstance(bound, int) and bound > WIDEST_IMAGE for bound in bounds)
    return is_far or any(isinstance(bound, Symbol) and bound.is_fraction for bound in bounds)


def _is_lookup_table(data: Data, key: Data) -> bool:
    """`means[row["town"]]` gives a value for each row of the key."""
    if not is_surely_table(key) or isinstance(key, Mask | Positions):
        return False
    is_summary = data.rows is None or _summarises_others(data.rows, key.rows)
    return is_summary and has(data.marks, LearnedStatistic) and not has(data.marks, Score)


def _summarises_others(key: Rows, rows: Rows | None) -> bool:
    return key.source.kind == "aggregate" and (rows is None or rows.source is not key.source)


def _names_columns(data: Data, key: Value) -> bool:
    """Whether a single key between plain brackets selects columns, and not rows."""
    is_frame = data.is_frame and data.columns is not None
    if has(key.marks, PartPositions) and not is_frame:
        return False
    if isinstance(key, Const):
        return isinstance(key.value, str) or is_frame
    if isinstance(key, Slice):
        return False
    if is_frame and not holds_rows(key):
        return data.rows is not None or isinstance(key, Seq | ColumnSelector)
    if isinstance(key, Seq):
        return not any(isinstance(item, Position | Positions) for item in key.items)
    return not isinstance(key, Data) or _may_be_names(data, key)


def _may_be_names(data: Data, key: Data) -> bool:
    if isinstance(key, ColumnSelector):
        return True
    if isinstance(key, RowSelector) or isinstance(key.symbol, int):
        return False
    if key.rows is None:
        return data.rows is not None
    if _summarises_others(key.rows, data.rows):
        return True
    is_opaque = key.rows.source.kind == "unknown" and key.rows.parent is None and key.rows.hint is None
    return is_opaque and (data.rows is None or key.rows.source is not data.rows.source)


def read_rows(run: Run, data: Data, key: Value) -> Data:
    if not (isinstance(key, Slice) and key.is_whole):
        run.note("filter")
    if isinstance(data, Transposed) and _divides_series(key, 0):
        data = data.to(Table)  # the axis that is split is that of the rows
    elif isinstance(data, Components) and isinstance(key, Const | Position):
        return Table(data.rows, data.marks)
    if isinstance(key, Positions) and key.rows and key.rows.cuts and _is_lost_table(data):
        return Table(key.rows, data.marks)
    if data.rows is None or isinstance(data, Transposed) or has(data.marks, Ranking):
        return _read_figures(run, data, key)
    if data.is_table and (side := side_listed_in(run, data.rows, key)):
        loops = [loop for loop in of_kind(marks_of(key), Loop) if loop in run.loops and not loop.trains]
        is_one = loops and not isinstance(key, Seq)
        return one_of(data.on(side), loops[-1]) if is_one else data.on(side)
    if isinstance(key, Slice):
        return _read_slice(run, data, data.rows, key)
    if (label := text_of(key)) is not None:
        return data.on(_rows_labelled(run, data.rows, label))
    selector = as_table(run, key)
    if selector.rows is None or _summarises_others(selector.rows, data.rows):
        return _read_by_position(run, data, data.rows, key)
    if has(selector.marks, Prediction) and not cuts_of(selector) and selector.rows is data.rows:
        return data.on(some_of(run, data.rows, selector))  # the model drew the rows that it used
    if data.grain != "table" and selector.grain != "table":
        return _read_within_row(data, data.rows, selector)
    if _looks_up_classes(data.rows, selector):
        return selector.derive()
    by_class = has(selector.marks, Prediction) or any(cut.split.is_by_value for cut in cuts_of(selector))
    if by_class and data.columns is None and scores.meets_labels((data, selector)):
        return scores.compare_with_labels(run, (data, selector))
    return _read_selected(run, data, data.rows, selector)


def _is_lost_table(data: Data) -> bool:
    return (
        data.rows is None and not isinstance(data, ColumnSelector) and not has(data.marks, (Score, Ranking))
    )


def _read_within_row(row: Data, rows: Rows, selector: Data) -> Data:
    """A graph is one item of its data set, and a batch of one side's positions picks nodes from it."""
    result, chosen = row.derive(lasting(selector.marks)), selector.rows
    if isinstance(selector, Position) and chosen and chosen.hint and not rows.hint and rows.contains(chosen):
        result = result.on(chosen)
        result.grain = selector.grain
    return result


def _read_selected(run: Run, data: Data, rows: Rows, selector: Data) -> Data:
    if selector.grain != "table" and not isinstance(selector, Position | Mask):
        is_side = (
            selector.rows is not None and selector.rows.parent is not None and rows.contains(selector.rows)
        )
        return one_of(data.on(selector.rows) if is_side else data, selector.grain)
    named = named_rows(run, data, selector)
    chosen = select(run, rows, selector if named is selector.rows else selector.on(named))
    for cut in chosen.cuts_beyond(rows):
        if cut.split.kind == "holdout":
            cut.split.divided |= marks_of(data).union(*(each.split.marks for each in rows.cuts))
    if isinstance(selector, Positions) and selector.rows and chosen is not rows and rows.hint == "test":
        chosen.given_hint = chosen.given_hint or selector.rows.given_hint  # and not that of the whole
    result = data.on(chosen)
    result.marks |= frozenset(
        each for each in selector.marks if isinstance(each, Score | Ranking | Selection | Shuffled)
    )
    if isinstance(selector, Positions):
        reordered(result, selector.layout.order)
    return result if selector.grain == "table" else one_of(result, selector.grain)


def _looks_up_classes(table: Rows, key: Data) -> bool:
    """`names[predicted]`: the table lists classes, not the rows that were predicted."""
    is_listing = table.source.kind in ("made", "unknown") and table.parent is None and table.hint is None
    is_class = has(key.marks, Prediction) and not isinstance(key, Mask)
    is_apart = key.rows is not None and not table.sources & key.rows.sources
    return is_listing and is_class and is_apart and not has(key.marks, (Score, Ranking, Selection))


def _read_by_position(run: Run, data: Data, rows: Rows, key: Value) -> Data:
    marks = lasting(marks_of(key))
    if isinstance(key, Positions | Range):
        chosen = span(run, rows, *key.bounds, data.layout.order) if key.bounds else some_of(run, rows, key)
        return data.on(chosen).derive(marks)
    is_filter = has(marks, LearnedStatistic) and not has(marks, Loop) and data.is_table
    if is_filter and not isinstance(key, RowSelector | ColumnSelector | Unknown):
        return data.on(cleaned(run, rows, marks))  # the rows that something learned lets through
    loops = sorted(of_kind(marks, Loop), key=lambda loop: loop not in run.loops)
    row = one_of(data, loops[0] if loops else "row")
    row.marks |= without(marks, Loop)
    return row


def _rows_labelled(run: Run, rows: Rows, label: str) -> Rows:
    """`both.loc["train"]` after a join with keys, or `prices.loc["2020"]`."""
    parts = [part for part in rows.parts if part.hint is not None and part.hint == role_hint(label)]
    return parts[0] if parts else some_of(run, rows, label)


def _read_slice(run: Run, data: Data, rows: Rows, key: Slice) -> Data:
    if key.is_whole or data.grain != "table":
        part = data.on(rows)
        if part.columns is not None and not key.is_whole:
            part.columns = part.columns.close()  # a slice of one row leaves some columns out
        return part
    low, high, step = symbol_of(key.low), symbol_of(key.high), symbol_of(key.step)
    if step not in (None, 1):
        return _read_stride(run, data, rows, low, high, step)
    rows.source.timed |= isinstance(low, str) or isinstance(high, str)
    moving = _moving_with(run, key)
    data = data.to(Positions) if isinstance(data, Range) and has(data.marks, Shuffled) else data
    result = data.on(span(run, rows, low, _past_period(high), data.layout.order, moving))
    is_window = key.low is not None and key.high is not None and not isinstance(data, Positions)
    if moving is not None and is_window:
        result.grain = moving
        if moving.bounds is None and moving.stride is None:
            result.marks |= run.fact(Subset)  # the windows may start anywhere
    return result


def _moving_with(run: Run, key: Slice) -> Loop | None:
    """The loop with whose counter, or with whose row's values, the bounds change."""
    of_row = (bound.grain for bound in (key.low, key.high) if isinstance(bound, Data))
    loops = (loop for loop in (*of_kind(key.marks, Loop), *of_row) if isinstance(loop, Loop))
    return next((loop for loop in loops if not loop.unrolled and loop in run.loops), None)


def _past_period(end: Hashable) -> Hashable:
    """A slice that ends with a year or a month includes all of it, and so ends where the next begins."""
    period = YEAR_OR_MONTH.fullmatch(end) if isinstance(end, str) else None
    if period is None:
        return end
    year, month = int(period[1]), int(period[2] or 0)
    return f"{year + month // 12}-{month % 12 + 1:02}" if month else str(year + 1)


def _read_stride(run: Run, data: Data, rows: Rows, low: object, high: object, step: object) -> Data:
    order, start = data.layout.order, low or 0
    if high is None and isinstance(step, int) and isinstance(start, int) and 0 <= start < step:
        return data.on(stride(run, rows, start, step, order))
    if low is None and high is None:
        return turned_round(data) if step == -1 else reordered(data.on(rows), None)
    return data.on(some_of(run, rows, (low, high, step)))


def _read_figures(run: Run, data: Data, key: Value) -> Data:
    """Indexing something that is not rows of data: statistics, names, a table of scores."""
    chosen_by = lasting(marks_of(key))
    if isinstance(data, Range) and isinstance(key, Position) and data.bounds:
        for loop in of_kind(chosen_by, Loop)[-1:]:
            loop.bounds = data.bounds  # the counter only looks up the positions that are visited
        return Position(None, chosen_by)
    result = (names_at(run, data, key) if isinstance(data, ColumnNames) else data).derive(chosen_by)
    takes_one = isinstance(key, Const | Position)
    if _takes_an_end(key):
        result.marks = scores.take_top(run, result.marks)
    elif isinstance(key, Slice) and (key.low is None) != (key.high is None):
        result.marks = scores.shortlisted(result.marks)
    if takes_one and isinstance(data, ColumnNames):
        return name_at(data, key, result.marks)
    is_one_figure = takes_one and data.columns is None and not has(chosen_by, Loop)
    if has(chosen_by, Selection) or (is_one_figure and not has(result.marks, Ranking)):
        result.marks = scores.settle(result.marks)
    return result


def _takes_an_end(key: Value) -> bool:
    if isinstance(key, Slice):
        return symbol_of(key.high) == 1 or symbol_of(key.low) == -1
    return isinstance(key, Const) and key.value in (0, -1)
