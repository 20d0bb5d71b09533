"""Lags, windows and the evidence that rows are ordered in time."""

from __future__ import annotations

from leaklint.flow.hints import speaks_of_time
from leaklint.flow.run import Run
from leaklint.flow.tables.conversion import subject
from leaklint.flow.tables.learning import column_names
from leaklint.flow.values import Call, Data, Symbol, Value, symbol_of, texts_of
from leaklint.workflow.marks import Dated, Future, Lagged, Origin, has, without


def parse_dates(run: Run, call: Call) -> Value:
    return subject(run, call).derive(run.fact(Dated))


def is_time(data: Data) -> bool:
    return has(data.marks, Dated) or any(map(speaks_of_time, column_names(data.marks)))


def note_order(data: Data, key: Value | None) -> None:
    """Sorting or indexing by a date shows that order matters."""
    named = data.columns.named if data.columns else {}
    if data.rows is not None:
        for name in texts_of(key) or []:
            data.rows.source.timed |= speaks_of_time(name) or (name in named and has(named[name], Dated))


def set_index(run: Run, call: Call) -> Value:
    data, key = subject(run, call), call.get(1, "keys")
    note_order(data, key)
    result = data.derive()
    if data.columns is not None and call.literal(None, "drop", default=True) is True:
        result.columns = data.columns.drop(texts_of(key) or [])
    return result


def _looks_ahead(periods: Value | None) -> bool:
    count = symbol_of(periods)
    return count.negative if isinstance(count, Symbol) else isinstance(count, int) and count < 0


def _reading_others(run: Run, call: Call, data: Data, ahead: bool) -> Data:
    result = data.derive()
    result.form, result.keys, result.name = "", frozenset(), None
    if data.rows is not None and data.grain == "table" and call.literal(None, "axis") in (None, 0):
        result.marks |= {(Future if ahead else Lagged)(run.site(call.node))}
        data.rows.source.timed |= not ahead
    return result


def shift(run: Run, call: Call) -> Value:
    data = subject(run, call)
    ahead = _looks_ahead(call.get(1, "periods", "n"))
    result = _reading_others(run, call, data, ahead)
    # A later lag may undo an earlier look ahead.
    result.marks = without(result.marks, Origin if ahead else (Origin, Future))
    result.columns = data.columns and data.columns.blur()
    return result


def difference(run: Run, call: Call) -> Value:
    return _reading_others(run, call, subject(run, call), _looks_ahead(call.get(1, "periods", "n")))


def open_window(run: Run, call: Call) -> Data:
    result = _reading_others(run, call, subject(run, call), call.literal(None, "center") is True)
    if call.literal(None, "closed") in ("left", "neither"):
        result.marks = without(result.marks, Origin)
    return result.shaped("window")


def slide(run: Run, call: Call) -> Value:
    """Overlapping windows of rows, as a new table."""
    data = subject(run, call)
    if call.literal(None, "axis") not in (None, 0) or not data.is_table:
        return data.derive()
    return Data(data.rows, without(data.every_mark, Origin) | {Lagged(run.site(call.node))})


def bucket(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if data.rows is not None:
        data.rows.source.timed = True
    return data.derive().shaped("buckets")


def fill_forward(run: Run, call: Call) -> Value:
    result = subject(run, call).derive()
    result.form, result.keys, result.symbol = "", frozenset(), FILLED_FORWARD
    return result


FILLED_FORWARD = Symbol(frozenset())


def fill_backward(run: Run, call: Call) -> Value:
    data = subject(run, call)
    result = data.derive()
    result.form, result.keys = "", frozenset()
    # After a forward fill only the first few rows are left to fill.
    if data.symbol is not FILLED_FORWARD and data.is_table:
        result.marks |= {Future(run.site(call.node))}
    return result
