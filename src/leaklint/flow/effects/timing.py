"""Lags, windows and the evidence that rows are ordered in time."""

from __future__ import annotations

from math import inf

from leaklint.flow.effects import reshaping
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.run import Run
from leaklint.flow.tables import indexing, ordering
from leaklint.flow.tables.axes import axis_of, is_one_column, is_row_wise
from leaklint.flow.tables.conversion import as_table, subject
from leaklint.flow.values import (
    Buckets,
    Call,
    Components,
    Const,
    Data,
    Scalar,
    Seq,
    Slice,
    Symbol,
    Table,
    UnknownSetting,
    Value,
    View,
    Window,
    symbol_of,
    texts_of,
)
from leaklint.workflow.marks import (
    NO_MARKS,
    Calendar,
    Dated,
    Future,
    Lagged,
    Lead,
    Marks,
    Origin,
    has,
    of_kind,
    without,
)

FILLED_FORWARD, FORWARD_WINDOW = Symbol(), Symbol()


@effect("date_parsers")
def parse_dates(run: Run, call: Call) -> Value:
    result = subject(run, call).derive(run.fact(Dated))
    result.dtype = "date"
    return result


@effect("index_setters", "data keys")
def set_index(run: Run, call: Call) -> Value:
    data, keys = subject(run, call), texts_of(call.get("keys")) or []
    ordering.time_key(data, keys)
    result = ordering.relabelled(data.derive())
    if data.columns is not None and call.literal("drop", True) is True:
        is_unknown = isinstance(call.get("keys"), UnknownSetting)
        result.columns = data.columns.close() if is_unknown else data.columns.drop(keys)
    return result


def _last_offset(call: Call) -> int | None:
    """Of the rows that `periods` names, where the last lies from each row. None where it is not literal."""
    periods = call.get("periods") or Const(1)
    counts = [symbol_of(each) for each in (periods.items if isinstance(periods, Seq) else [periods])]
    sign = 1 if "ahead" in call.traits else -1
    offsets = [sign * count for count in counts if isinstance(count, int)]
    return max(offsets) if offsets and len(offsets) == len(counts) else None


def _looks_ahead(call: Call) -> bool:
    if (offset := _last_offset(call)) is not None:
        return offset > 0
    count = symbol_of(call.get("periods"))
    return (isinstance(count, Symbol) and count.negative) != ("ahead" in call.traits)


def _loaded_origins(data: Data) -> list[Origin]:
    return [origin for origin in of_kind(data.marks, Origin) if origin.schema is not None]


def _is_known_in_advance(data: Data) -> bool:
    """Whether it was computed from the calendar alone."""
    calendars = of_kind(data.marks, Calendar)
    dates = frozenset().union(*(each.dates for each in calendars))
    return bool(calendars) and data.columns is None and dates.issuperset(_loaded_origins(data))


def _delay(data: Data) -> float:
    """How many rows a column may lag behind."""
    if _loaded_origins(data) or has(data.marks, Future):
        return 0
    return max((lag.delay for lag in of_kind(data.marks, Lagged)), default=0)


def reading_later(run: Run, data: Data, lead: int | None = None) -> Table:
    """Each row's result reads rows that are later in time, by up to `lead` rows."""
    result, delay = data.ungrouped(), _delay(data)
    result.origin = None
    is_made_up_for = lead is not None and delay >= lead
    if data.is_table and not _is_known_in_advance(data) and not is_made_up_for:
        future = Lead(run.site())
        future.lead = None if lead is None else lead - int(delay)
        result.marks |= {future}
    return result


def reading_earlier(run: Run, data: Data, delay: float = 0) -> Table:
    """Each row's result reads rows that are earlier in time, by `delay` rows or more."""
    result = data.ungrouped()
    result.origin = None
    if data.rows is not None and data.is_table:
        lag = Lagged(run.site())
        lag.delay = delay + _delay(data)
        result.marks |= {lag}
        data.rows.source.timed = True
    return result


def reading_others(run: Run, data: Data, *, below: bool) -> Table:
    """Each row's result reads the rows above it, or those below."""
    return reading_later(run, data) if below != ordering.is_newest_first(data) else reading_earlier(run, data)


def _within_rows(data: Data) -> Table:
    result = data.ungrouped()
    result.origin = None
    return result


@effect("shifts", "data periods")
def shift(run: Run, call: Call) -> Value:
    data, offset = subject(run, call), _last_offset(call)
    distance = None if offset is None else abs(offset)
    if is_row_wise(call, data) or _is_one_sample(data):
        result = _within_rows(data)
    elif _looks_ahead(call) != ordering.is_newest_first(data):
        result = reading_later(run, data, distance)
        for future in of_kind(result.marks - data.marks, Future):
            future.displaces = True
    else:
        result = reading_earlier(run, data, inf if distance is None else distance)
        result.marks = without(result.marks, Lead) | _still_ahead(run, data, distance)
    result.marks = without(result.marks, Origin)
    result.columns = data.columns and data.columns.blur()
    return result


def _is_one_sample(data: Data) -> bool:
    """An array that each round of a loop loads or draws anew, as an image is."""
    is_of_round = data.rows is not None and any(not loop.unrolled for loop in data.rows.source.site.loops)
    return is_of_round and not data.is_frame and data.origin is None


def _still_ahead(run: Run, data: Data, delay: int | None) -> Marks:
    """A lag undoes an earlier look ahead, unless it is surely too short."""
    futures = of_kind(data.marks, Lead)
    lead = max((future.lead or 0 for future in futures), default=0)
    if delay is None or lead <= delay:
        return NO_MARKS
    rest = Lead(run.site())
    rest.lead, rest.displaces = lead - delay, all(future.displaces for future in futures)
    return frozenset([rest])


@effect("differences", "data periods axis")
def difference(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if is_row_wise(call, data):
        return _within_rows(data)
    return reading_others(run, data, below=_looks_ahead(call))


@effect("windows", "data window")
def open_window(run: Run, call: Call) -> Data:
    data, window = subject(run, call), call.get("window")
    size = symbol_of(window)
    if is_row_wise(call, data):
        result = _within_rows(data)
    elif "centred" in call.traits:
        result = reading_later(run, data, (size - 1) // 2 if isinstance(size, int) else None)
    else:
        result = reading_others(run, data, below="ahead" in call.traits or size is FORWARD_WINDOW)
    if "excludes-own" in call.traits:
        result.marks = without(result.marks, Origin)
    return result.to(Window)


@effect("forward_windows", "")
def make_forward_window(run: Run, call: Call) -> Value:
    return Scalar(NO_MARKS, FORWARD_WINDOW)


@effect("window_statistics")
def reduce_window(run: Run, call: Call) -> Value:
    return open_window(run, call).to(Table)


@effect("smoothers")
def smooth(run: Run, call: Call) -> Value:
    """A filter that reads both sides of each value. On a table of signals, it works within each."""
    data = subject(run, call)
    is_series = data.origin is not None and data.rows is not None and data.rows.source.timed
    is_down_rows = not is_row_wise(call, data) if axis_of(call) else is_series or is_one_column(data)
    return reading_later(run, data) if is_down_rows else reshaping.pass_through(run, call)


@effect("decompositions")
def decompose(run: Run, call: Call) -> Value:
    """Several series that add up to one. Each of their values depends on all of it."""
    data = subject(run, call)
    if not data.is_table:
        return data.derive()
    return _within_rows(data).to(Components, frozenset([Future(run.site())]))


@effect("accumulations", "data axis")
def accumulate(run: Run, call: Call) -> Data:
    """A running total. Unlike a lag, it is no evidence of time."""
    data = subject(run, call)
    is_ahead = ("ahead" in call.traits) != ordering.is_newest_first(data)
    return reading_later(run, data) if is_ahead and not is_row_wise(call, data) else reshaping.kept(data)


@effect("group_counters")
def count_within_group(run: Run, call: Call) -> Value:
    data = subject(run, call)
    return reading_later(run, Table(data.rows)) if "ahead" in call.traits else Table(data.rows)


@effect("group_ends")
def take_end(run: Run, call: Call) -> Value:
    """The first or last value. It reads other rows where a group's is given back to each of them."""
    data = subject(run, call)
    is_broadcast = data.within and not isinstance(data, View)
    return accumulate(run, call.replacing([data])) if is_broadcast else reshaping.kept(data)


@effect("sliders")
def slide(run: Run, call: Call) -> Value:
    """Overlapping windows of rows, as a new table."""
    data = subject(run, call)
    if is_row_wise(call, data) or not data.is_table:
        return data.derive()
    width, step = call.literal("window"), call.literal("step")
    if isinstance(width, int) and isinstance(step, int) and step >= width:
        return Table(data.rows, without(data.every_mark, Origin))
    start, end = call.given("start_index") if call.is_set("start_index") else None, call.given("end_index")
    if start or end:
        data = as_table(run, indexing.read_rows(run, data, Slice(start, end)))
    return Table(data.rows, without(data.every_mark, Origin) | {Lagged(run.site())})


@effect("buckets")
def bucket(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if data.rows is not None:
        data.rows.source.timed = True
    return data.to(Buckets)


@effect("forward_fills")
def fill_forward(run: Run, call: Call) -> Value:
    return _fill_gaps(run, call, from_below=False)


@effect("backward_fills")
def fill_backward(run: Run, call: Call) -> Value:
    return _fill_gaps(run, call, from_below=True)


def _fill_gaps(run: Run, call: Call, *, from_below: bool) -> Data:
    data = subject(run, call)
    result = data.ungrouped()
    if from_below == ordering.is_newest_first(data):
        result.symbol = FILLED_FORWARD
    # After a forward fill only the first few rows are left to fill.
    elif data.symbol is not FILLED_FORWARD and data.is_table and not is_row_wise(call, data):
        result.marks |= {Future(run.site())}
    return result
