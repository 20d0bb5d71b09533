"""Groups, and the user's own functions applied to rows, columns or groups."""

from __future__ import annotations

import ast

from leaklint.flow.columns import Columns
from leaklint.flow.effects import expressions, statistics, timing
from leaklint.flow.joining import CALLABLES
from leaklint.flow.run import Run
from leaklint.flow.tables import elementwise, indexing, selection
from leaklint.flow.tables.conversion import as_table, one_of, subject, tables_among, weight
from leaklint.flow.tables.learning import column_names
from leaklint.flow.values import NONE, Call, Data, Method, Seq, Value, marks_of, symbol_of, text_of, texts_of
from leaklint.workflow.events import Prediction, Score
from leaklint.workflow.marks import NO_MARKS, Loop, Origin, has, lasting, without

FUNCTIONS = (*CALLABLES, Method)
BACKWARD_LOOKING = ("cumsum", "cumcount", "cummax", "cummin", "cumprod", "ffill", "first", "last")


def group(run: Run, call: Call) -> Value:
    data, key = subject(run, call), call.get(1, "by") or NONE
    names = texts_of(key) or texts_of(Seq(call.args[1:])) or column_names(marks_of(key))
    result = data.derive().shaped("grouped")
    result.keys = frozenset(names or ["#"])
    return result


def ungrouped(data: Data) -> Data:
    result = data.derive().shaped("")
    result.keys = frozenset()
    return result


def get_group(run: Run, call: Call) -> Value:
    """The rows in which the column that was grouped by has one value."""
    grouped = subject(run, call)
    table = ungrouped(grouped)
    if table.rows is None or len(grouped.keys) != 1:
        return table.on(
            table.rows and selection.split_of(run, call.node, table.rows, "unknown", call).side(0)
        )
    column = indexing.column(run, call.node, table, *grouped.keys)
    value = Data()
    value.symbol = symbol_of(call.get(1, "name"))
    return indexing.read(
        run, call.node, table, elementwise.compare(run, call.node, ast.Eq, column, value), "loc"
    )


def summarise(run: Run, call: Call) -> Value:
    """`agg`, `size`, `pivot_table`."""
    if (evaluated := expressions.summarise(run, call)) is not None:
        return evaluated
    data = subject(run, call)
    if call.name == "pivot_table":
        data = data.derive().shaped("grouped")
        data.keys = frozenset(texts_of(call.get(None, "index")) or ["#"])
    return statistics.reduce(
        run, call.replacing([data, *call.args[1:]] if data.form == "grouped" else [data])
    )


def cross_tabulate(run: Run, call: Call) -> Value:
    """`crosstab(a, b)` counts the values of `b` in each group of `a`."""
    tables = tables_among(run, call)
    if len(tables) < 2 or not tables[1].is_table or has(marks_of(*tables), Prediction):
        return statistics.relate(run, call)
    if tables[0].form == "index":
        return tables[1].derive()  # each row is a group of its own
    grouped = tables[1].derive().shaped("grouped")
    grouped.keys = column_names(tables[0].marks) or frozenset("#")
    result = statistics.aggregate(run, call.replacing([grouped]), grouped)
    result.columns = Columns(complete=False)
    return result


def transform(run: Run, call: Call) -> Value:
    """`groupby(...).transform`: a statistic of each group, given back to its rows."""
    data, function = subject(run, call), call.get(1, "func")
    if isinstance(function, FUNCTIONS):
        return apply(run, call)
    if text_of(function) in BACKWARD_LOOKING or not data.is_table:
        return ungrouped(data)
    if text_of(function) == "bfill":
        return timing.fill_backward(run, call)
    counted = data.derive().shaped("")
    if text_of(function) in statistics.COUNTS:
        counted.marks = without(counted.marks, Origin)
    statistic = statistics.reduce(run, call.replacing([counted]))
    return Data(data.rows, statistic.marks)


def apply(run: Run, call: Call) -> Value:
    data, function = subject(run, call), call.get(1, "func", "arg", "function", "f") or NONE
    if not isinstance(function, FUNCTIONS):
        if text_of(function) and call.name == "apply":
            return statistics.reduce(run, call.replacing([data]))
        return data.derive(without(lasting(marks_of(function)), Loop))  # a mapping
    if data.form == "buckets":
        return data.derive().shaped("")
    if data.form == "bundle" and call.name == "map":
        is_pool = len(call.args) > 2
        return run.apply_effect("builtin_maps", call.replacing(call.args[1:])) if is_pool else data
    extra = call.get(None, "args")
    options = {name: value for name, value in call.kwargs.items() if name not in ("axis", "args", "func")}
    arguments = extra.items if isinstance(extra, Seq) else []
    is_frame = data.columns is not None and data.name is None and data.form != "bundle"
    whole = data.form == "grouped" or (
        is_frame and call.name in ("apply", "transform") and not statistics.is_row_wise(call.given(2, "axis"))
    )
    if whole:
        piece = data.derive().shaped("")
        result = as_table(run, call.node, run.call(function, Call(call.node, [piece, *arguments], options)))
        if result.rows is not None:
            return ungrouped(result)
        if call.name == "transform":
            return Data(data.rows, result.marks)
        return Data(run.new_rows(call.node, "aggregate") if data.keys else None, result.marks)
    with run.looping(call.node) as loop:
        row = one_of(data, loop)
        row = row if weight(data) > 3 else row.marked(frozenset([loop]))
        returned = run.call(function, Call(call.node, [row, *arguments], options))
    marks = without(marks_of(returned), Loop)
    marks |= {loop.gathered} if has(marks, Score) else NO_MARKS
    if not is_frame or call.name != "apply":
        return data.derive(marks if data.columns is None else without(marks, Origin))
    if isinstance(returned, Data) and returned.columns is not None and returned.rows is data.rows:
        return Data(data.rows, returned.marks, returned.columns)
    result = Data(data.rows, marks if has(marks, (Origin, Score)) else marks | lasting(data.marks))
    result.grain = data.grain
    return result


def apply_along(run: Run, call: Call) -> Value:
    """`numpy.apply_along_axis(function, axis, array)`."""
    function, axis, array = call.first, call.get(1, "axis") or NONE, call.get(2, "arr") or NONE
    data = as_table(run, call.node, array)
    piece = one_of(data, "row") if statistics.is_row_wise(axis) else data
    return data.derive(lasting(marks_of(run.call(function, Call(call.node, [piece, *call.args[3:]])))))


def pipe(run: Run, call: Call) -> Value:
    function = call.get(1) or NONE
    return run.call(function, call.replacing([call.first, *call.args[2:]]))
