"""Groups, and functions applied to rows, columns or groups."""

from __future__ import annotations

from leaklint.flow.columns import some_columns
from leaklint.flow.effects import expressions, statistics, timing
from leaklint.flow.effects.catalogue import call_as, effect
from leaklint.flow.effects.windows import UNNAMED_KEY
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.libraries.lookup import method_entry
from leaklint.flow.run import Run
from leaklint.flow.tables import indexing, masks, narrowing, projection
from leaklint.flow.tables.axes import is_row_wise
from leaklint.flow.tables.conversion import as_table, is_surely_table, one_of, subject, tables_among
from leaklint.flow.tables.deferred import first_expression, names_of
from leaklint.flow.tables.learning import column_names, learn, serve
from leaklint.flow.tables.ordering import reordered
from leaklint.flow.values import (
    CALLABLES,
    NONE,
    Buckets,
    Call,
    Data,
    Dict,
    Grouped,
    Positions,
    Scalar,
    Seq,
    Symbol,
    Table,
    Unknown,
    Value,
    View,
    leaves,
    marks_of,
    symbol_of,
    text_of,
    texts_of,
)
from leaklint.workflow.events import Prediction, Score
from leaklint.workflow.marks import NO_MARKS, Loop, Origin, has, lasting, without


def grouped_by(data: Data, keys: list[str] | frozenset[str] | None) -> Grouped:
    result = data.to(Grouped)
    result.within = frozenset(keys or [UNNAMED_KEY])
    return result


@effect("groups", "data keys")
def group(run: Run, call: Call) -> Value:
    data, key = subject(run, call), call.get("keys") or NONE
    return grouped_by(data, names_of(call.args[1:] or [key]) or texts_of(key) or column_names(marks_of(key)))


@effect("group_getters", "data key")
def get_group(run: Run, call: Call) -> Value:
    """The rows in which the column that was grouped by has one value."""
    grouped = subject(run, call)
    table = grouped.ungrouped()
    if table.rows is None or len(grouped.within) != 1:
        return table.on(table.rows and narrowing.some_of(run, table.rows, call))
    column = projection.column(run, table, *grouped.within)
    wanted = Scalar(NO_MARKS, symbol_of(call.get("key")))
    return indexing.read_rows(run, table, masks.compare(run, "==", column, wanted))


@effect("summaries", "data function axis")
def summarise(run: Run, call: Call) -> Value:
    """`agg`."""
    data = subject(run, call)
    if first_expression(call.values[1:]):
        return expressions.aggregate(run, call, data)
    if isinstance(data, View):
        return statistics.reduce(run, call)
    function = call.get("function")
    if name := text_of(function):
        return _by_method_name(run, call, data, name)
    if isinstance(function, CALLABLES) and not is_row_wise(call, data):
        return run.call(function, Call([data]))
    return statistics.reduce(run, call)


@effect("pivots")
def pivot(run: Run, call: Call) -> Value:
    grouped = grouped_by(subject(run, call), texts_of(call.get("index")))
    return statistics.aggregate(run, call, grouped)


@effect("cross_tabulations", "")
def cross_tabulate(run: Run, call: Call) -> Value:
    """`crosstab(a, b)` counts the values of `b` in each group of `a`."""
    tables = tables_among(run, call.values)
    if len(tables) < 2 or not tables[1].is_table or has(marks_of(*tables), Prediction):
        return statistics.relate(run, call)
    if isinstance(tables[0], Positions):
        return tables[1].derive()  # each row is a group of its own
    grouped = grouped_by(tables[1], column_names(tables[0].marks))
    result = statistics.aggregate(run, call_as("statistics", [grouped]), grouped)
    result.columns = some_columns()
    return result


@effect("group_transforms", "data function axis")
def transform(run: Run, call: Call) -> Value:
    """`groupby(...).transform`: a statistic of each group, given back to its rows."""
    data, function = subject(run, call), call.get("function")
    if isinstance(function, CALLABLES):
        return apply(run, call, broadcasts=True)
    if not data.is_table:
        return data.ungrouped()
    if isinstance(function, Seq | Dict) and not data.within:
        return _transform_by_each(run, call, data, function)
    piece, name = data.to(Table), text_of(function)
    if name is None:
        return Table(data.rows, statistics.reduce(run, call_as("statistics", [piece])).marks)
    result = as_table(run, _by_method_name(run, call, piece, name))
    if result.rows is not None:
        return result.ungrouped()
    return timing.reading_later(run, data) if isinstance(data, Buckets) else Table(data.rows, result.marks)


def _transform_by_each(run: Run, call: Call, data: Data, functions: Seq | Dict) -> Data:
    listed = [each for each in leaves([functions]) if not isinstance(each, Seq | Dict)]
    results = [transform(run, call.replacing([data, each], {})) for each in listed]
    return Table(data.rows, without(marks_of(*results), Origin), data.columns and data.columns.blur())


def _by_method_name(run: Run, call: Call, data: Data, name: str) -> Value:
    """A function that is given by name is the method of that name, with the remaining arguments."""
    entry = method_entry(name, data.layout.dialect) or Entry("statistics")
    if "counts" in entry.traits:
        data = data.derive()
        data.marks = without(data.marks, Origin)
        entry = Entry("statistics")
    rest = call.args[2:] if data.within else []
    keywords = {key: value for key, value in call.kwargs.items() if value is not call.get("function")}
    if not data.within and (axis := call.given("axis")) is not None:
        keywords["axis"] = axis
    return run.apply(entry, Call([data, *rest], keywords, name))


@effect("applies", "data function axis")
def apply(run: Run, call: Call, *, broadcasts: bool = False) -> Value:
    """With the trait "by-column", a frame gives the function its columns or, along axis 1, its rows."""
    data, function = subject(run, call), call.get("function") or NONE
    by_column = broadcasts or "by-column" in call.traits
    if not isinstance(function, CALLABLES):
        if by_column and (name := text_of(function)):
            return _by_method_name(run, call, data, name)
        keys = function.keys() if isinstance(function, Dict) else ()  # their order may give the codes
        return data.derive(without(lasting(marks_of(function, *keys)), Loop))  # a mapping
    if isinstance(data, Buckets):
        return data.to(Table)
    if isinstance(data, Unknown) and not by_column:  # a pool of workers, or a data set
        return run.apply(Entry("builtin_maps"), Call(call.args[1:])) if len(call.args) > 2 else data
    extra = call.get("arguments")
    options = {
        name: each for name, each in call.kwargs.items() if each not in (function, extra, call.get("axis"))
    }
    arguments = Call(extra.items if isinstance(extra, Seq) else [], options)
    is_frame = by_column and _has_several_columns(data)
    is_whole = isinstance(data, Grouped) or "whole" in call.traits
    if is_whole or (is_frame and not is_row_wise(call, data)):
        return _apply_to_whole(run, data, function, arguments, broadcasts=broadcasts)
    return _apply_to_rows(run, data, function, arguments, reads_columns=is_frame and not broadcasts)


def _has_several_columns(data: Data) -> bool:
    return data.columns is not None and data.origin is None and not isinstance(data, Unknown)


def _apply_to_whole(run: Run, data: Data, function: Value, rest: Call, *, broadcasts: bool) -> Data:
    result = as_table(run, run.call(function, rest.replacing([data.to(Table), *rest.args])))
    if result.rows is not None:
        table = result.ungrouped()
        if result.grain == "row" and data.within and data.is_table:  # one row of each group
            table.grain = "table"
            table.rows = result.rows if broadcasts else narrowing.some_of(run, result.rows, function)
        return table
    if not broadcasts:
        return Table(run.new_rows("aggregate") if data.within else None, result.marks)
    if data.within and isinstance(result.symbol, Symbol) and result.symbol.length_of is not None:
        result = as_table(run, _by_method_name(run, Call([]), data.to(Table), "size"))
    return Table(data.rows, result.marks)


def _apply_to_rows(run: Run, data: Data, function: Value, rest: Call, *, reads_columns: bool) -> Data:
    with run.looping() as loop:
        row = one_of(data, loop)
        row = row if is_surely_table(data) else row.marked(frozenset([loop]))
        returned = run.call(function, rest.replacing([row, *rest.args]))
    marks = without(marks_of(returned), Loop)
    marks |= {loop.gathered} if has(marks, Score) else NO_MARKS
    if not reads_columns:
        result = data.derive(marks if data.columns is None else without(marks, Origin))
        may_expand = isinstance(returned, Data) and returned.layout.container == "array"
        return result.held_in("unknown") if may_expand else result
    if isinstance(returned, Data) and returned.columns is not None and returned.rows is data.rows:
        return Table(data.rows, returned.marks, returned.columns)
    inherited = NO_MARKS if has(marks, (Origin, Score)) else lasting(data.marks)
    return Table(data.rows, marks | inherited, None, data.grain)


@effect("axis_applies", "function axis data")
def apply_along(run: Run, call: Call) -> Value:
    data = as_table(run, call.get("data"))
    piece = one_of(data, "row") if call.get("axis") is None or is_row_wise(call, data) else data
    returned = run.call(call.first, Call([piece, *call.args[3:]]))
    result = data.derive(lasting(marks_of(returned)))
    if piece is data and isinstance(returned, Data) and returned.rows is data.rows:
        return reordered(result, returned.layout.order)
    return result


@effect("pipes", "data function")
def pipe(run: Run, call: Call) -> Value:
    """A pair of a function and a keyword passes the table by that keyword."""
    function, given = call.at(1) or NONE, Call([call.first, *call.args[2:]], call.kwargs)
    if isinstance(function, Seq) and len(function.items) == 2 and (keyword := text_of(function.items[1])):
        function, given = function.items[0], Call(call.args[2:], call.kwargs | {keyword: call.first})
    given.spread = call.spread
    return run.call(function, given)


@effect("statistic_fills")
def fill_with_statistic(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if not data.is_table:
        return data.derive()
    learned = frozenset([learn(run, "statistic", data)])
    serve(learned, "fill")
    return data.ungrouped().marked(learned)
