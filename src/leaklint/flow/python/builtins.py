"""Built-in functions that make numbers, containers and copies."""

from __future__ import annotations

from leaklint.flow import containers
from leaklint.flow.effects import estimators, reshaping, statistics
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.run import Run
from leaklint.flow.settings.options import guessed
from leaklint.flow.tables import projection
from leaklint.flow.tables.conversion import as_table, subject
from leaklint.flow.tables.elementwise import combine
from leaklint.flow.tables.learning import chosen_length
from leaklint.flow.tables.requests import made_of
from leaklint.flow.values import (
    Call,
    Const,
    Data,
    Dict,
    Estimator,
    Position,
    Positions,
    Range,
    Scalar,
    Seq,
    Setting,
    Slice,
    Symbol,
    Text,
    UnknownSetting,
    Value,
    computed_from,
    holds_rows,
    marks_of,
    next_serial,
    symbol_of,
    text_of,
)
from leaklint.workflow.events import Output, Score, Selection
from leaklint.workflow.marks import NO_MARKS, Marks, has, of_kind
from leaklint.workflow.splits import AS_LOADED

LARGEST_WHOLE = 1e15


@effect("builtin_lengths")
def length(run: Run, call: Call) -> Value:
    if isinstance(listed := call.first, Seq) and listed.exact:
        may_have_grown = not listed.items and containers.is_repeated(run, listed.born)  # in an earlier round
        return Scalar() if may_have_grown or listed.is_shape else Const(len(listed.items))
    table = subject(run, call)
    number = run.length(table.rows) if table.rows is not None and table.grain == "table" else Scalar()
    lists_messages = isinstance(listed, Seq) and any(isinstance(each, Text) for each in listed.items)
    number.marks = NO_MARKS if lists_messages else _counted(table)
    return number


def _counted(table: Data) -> Marks:
    """A count of hits is a score; a count of predictions is only a count of rows."""
    outputs = (each for each in of_kind(table.marks, Output) if each.meets_data)
    return frozenset([*outputs, *(of_kind(table.marks, Score) if table.rows else ())]) | chosen_length(table)


@effect("builtin_ranges", "")
def make_range(run: Run, call: Call) -> Value:
    """With the trait "positions" the result is an array, which can be shuffled and cut like one."""
    bounds = [symbol_of(bound) for bound in call.args]
    low, high = ([0, *bounds] if len(bounds) < 2 else bounds)[:2] if bounds else (0, None)
    marks = frozenset(of_kind(marks_of(*call.args), Selection))
    if any(isinstance(bound, float) for bound in bounds):
        return Scalar(marks)
    if len(bounds) > 2 and bounds[2] != 1:
        spaced = Range(None, marks)
        spaced.stride = bounds[2]
        return spaced
    rows = high.length_of if low == 0 and isinstance(high, Symbol) else None
    numbers = Positions(rows, marks) if rows and "positions" in call.traits else Range(rows, marks)
    numbers.bounds, numbers.layout = (low, high), numbers.layout._replace(order=AS_LOADED)
    return numbers


@effect("builtin_slices", "")
def make_slice(run: Run, call: Call) -> Value:
    bounds = [None if isinstance(each, Const) and each.value is None else each for each in call.args[:3]]
    return Slice(*bounds) if len(bounds) > 1 else Slice(None, next(iter(bounds), None))


@effect("builtin_numbers")
def number(run: Run, call: Call) -> Value:
    """`float`, and rounding."""
    value = call.first
    if isinstance(value, Setting) and isinstance(value.value, str):  # from a command or an INI file
        return computed_from(guessed(value.value).value, value)
    if isinstance(value, Const):
        return Scalar(value.marks) if isinstance(value.value, float) and "rounds" in call.traits else value
    data = subject(run, call)
    result = (
        data.to(Position)
        if isinstance(data, Position)
        else data.ungrouped()
        if data.rows
        else Scalar(data.every_mark)
    )
    result.symbol = symbol_of(value) if value is data else None
    return result


@effect("builtin_integers")
def integer(run: Run, call: Call) -> Value:
    value = call.first
    if isinstance(value, Const) and isinstance(value.value, float):
        return (
            Const(int(value.value)).marked(value.marks)
            if abs(value.value) < LARGEST_WHOLE
            else Scalar(value.marks)
        )
    result = number(run, call)
    if isinstance(result, Scalar):
        result.dtype = "number"
    return result


@effect("builtin_texts")
def text(run: Run, call: Call) -> Value:
    value = call.first
    if isinstance(value, Const):
        return computed_from(str(value.value), value)
    if isinstance(value, UnknownSetting):
        return value
    data = subject(run, call)
    result = Text(data.every_mark) if data.rows is None else number(run, call)
    if isinstance(value, Text) and isinstance(result, Text):
        made_of(result, [value]).pattern = value.pattern
    return result


@effect("builtin_lists")
def make_list(run: Run, call: Call) -> Value:
    if not call.args:
        return Seq([], True, run.tick)
    if isinstance(table := call.first, Data):
        return (
            projection.column_listing(table)
            if containers.iterates_names(table)
            else reshaping.to_list(run, call)
        )
    items = containers.items_of(run, call.first)
    return Seq(list(items.items), items.exact, run.tick).marked(items.marks)


@effect("builtin_sets")
def make_set(run: Run, call: Call) -> Value:
    if (
        call.args
        and not isinstance(call.first, Positions | Range)
        and subject(run, call).is_table
        and holds_rows(call.first)
    ):
        return statistics.reduce(run, call, "values")
    return make_list(run, call)


@effect("builtin_default_dicts", "")
def make_default_dict(run: Run, call: Call) -> Value:
    mapping = Dict({}, run.tick)
    if call.args:
        default = run.call(call.first, Call([]))
        mapping.loose.append((Scalar(), default))
        mapping.default = default if isinstance(default, Seq | Dict) else None
    return mapping


@effect("builtin_sums")
def total(run: Run, call: Call) -> Value:
    items = call.first.items if isinstance(call.first, Seq) else []
    if isinstance(call.at(1), Seq):  # `sum(lists, [])` joins them
        joined = [each for item in items for each in containers.items_of(run, item).items]
        return Seq(joined, False, run.tick).marked(call.first.marks) if items else call.first
    columns = [item for item in items if isinstance(item, Data) and item.is_table]
    if columns and len(columns) == len(items) and not has(marks_of(*columns), Score):
        return combine(columns).derive()  # whole columns, added row by row
    return statistics.reduce(run, call.replacing([as_table(run, call.first)]))


@effect("builtin_copies")
def copy(run: Run, call: Call) -> Value:
    """A copy that later edits and training leave alone."""
    value = call.first
    if isinstance(value, Estimator):
        return estimators.fitted_copy(run, value)
    if isinstance(value, Data) and value.estimator is None:
        return value.derive().copying(value)
    copied = value.snapshot()
    copied.serial = next_serial()
    return copied


@effect("builtin_locals", "")
def local_variables(run: Run, call: Call) -> Value:
    """Only the variables that are asked for by name are read."""
    variables, scope = Dict({}, run.tick), run.scope
    variables.missing = lambda key: scope.names.get(text_of(key) or "") or run.unknown()
    return variables
