"""Operations that change a table's form or work row by row, and learn nothing."""

from __future__ import annotations

from leaklint.flow.columns import ANY_NAME, some_columns
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.libraries.entries import DataType
from leaklint.flow.libraries.lookup import data_type_named
from leaklint.flow.run import Run
from leaklint.flow.tables import ordering, sliding, storing
from leaklint.flow.tables.axes import is_one_column, is_row_wise
from leaklint.flow.tables.conversion import subject, tables_among
from leaklint.flow.tables.deferred import key_for
from leaklint.flow.tables.elementwise import combine
from leaklint.flow.tables.learning import serve
from leaklint.flow.tables.masks import masking
from leaklint.flow.values import (
    Axes,
    Call,
    Const,
    Data,
    Dataset,
    Dict,
    External,
    Range,
    Scalar,
    Seq,
    Summary,
    Symbol,
    Table,
    Transposed,
    Unknown,
    Value,
    cuts_of,
    leaves,
    marks_of,
    symbol_of,
    text_of,
    texts_of,
)
from leaklint.workflow.marks import (
    NO_MARKS,
    Aligned,
    LearnedStatistic,
    Origin,
    Scaled,
    Turned,
    Windowed,
    has,
    lasting,
    of_kind,
)
from leaklint.workflow.splits import Span


@effect("identities")
def same(run: Run, call: Call) -> Value:
    """Hands its argument back: a move to a device, a progress bar."""
    return call.first


def kept(data: Data) -> Data:
    """The same values in another form."""
    if isinstance(data, Range):
        return data.copy()
    result = masking(data, cuts_of(data)).copying(data)
    result.dtype = data.dtype
    return result


@effect("keeps")
def keep(run: Run, call: Call) -> Data:
    """Only the form changes. Further arguments are shapes and types, which teach nothing."""
    result = kept(subject(run, call))
    if result.columns is not None and (name := text_of(call.get("new_column"))):
        result.columns = result.columns.write({name: frozenset([Origin(run.site(), name, None)])})
    cut = result.rows.last_cut if result.rows and "copies" in call.traits else None
    if cut is not None and isinstance(cut.split, Span):
        cut.split.is_copied = True
    if "reshapes" in call.traits and _merges_axes(call):
        sliding.as_rows_again(result)
    if "reorders" in call.traits:
        ordering.reordered(result, None)
    return result.held_in(result.layout.container, call.entry.dialect or None)


def _merges_axes(call: Call) -> bool:
    """Whether the new shape starts with anything but the number of rows."""
    first = symbol_of(next((each for each in leaves(call.args[1:]) if not isinstance(each, Seq)), None))
    return first == -1 or (isinstance(first, Symbol) and first.formula[:1] == ("*",))


@effect("column_frames", "data new_column")
def to_frame(run: Run, call: Call) -> Value:
    """A figure for each group gets a name, by which it can be dropped once it is joined back."""
    result, name = keep(run, call), text_of(call.get("new_column"))
    if name and result.rows and result.rows.source.kind == "aggregate":
        result.columns, result.marks = some_columns({name: result.every_mark}), NO_MARKS
    return result


@effect("index_resets")
def reset_index(run: Run, call: Call) -> Value:
    return ordering.renumbered(keep(run, call))


@effect("casts", "data dtype")
def cast(run: Run, call: Call) -> Value:
    result, dtype = keep(run, call), call.get("dtype")
    if dtype is not None and has(dtype.marks, Aligned):
        result.marks |= run.fact(Aligned)
    result.dtype = data_type_of(dtype)
    return result


def type_name(value: Value | None) -> str | None:
    """Of `"float32"`, `str` or `numpy.number`."""
    return value.name.rpartition(".")[2] if isinstance(value, External) else text_of(value)


def data_type_of(value: Value | None) -> DataType | None:
    return data_type_named(name) if (name := type_name(value)) else None


@effect("arrays")
def to_array(run: Run, call: Call) -> Data:
    data, index = subject(run, call), call.kwargs.get("index")
    if isinstance(call.first, Const) and isinstance(index, Data) and index.rows is not None:
        return Table(index.rows, call.first.marks)  # one value for each of those rows
    result = ordering.relabelled(kept(data))
    if isinstance(call.first, Seq):
        sliding.within_rows(result, sliding.nested_in(call.first))
    elif "reshapes" in call.traits and _merges_axes(call):
        sliding.as_rows_again(result)
    result.is_vector = is_one_column(data) and len(call.args) == 1
    return result.held_in("sparse" if "sparse" in call.traits else "array", call.entry.dialect)


@effect("class_encoders")
def encode_classes(run: Run, call: Call) -> Value:
    """Shows that the values are classes, so whatever rescaled them only numbered those."""
    result = to_array(run, call)
    for statistic in of_kind(result.marks, LearnedStatistic):
        if statistic.measure in ("minimum", "maximum"):
            statistic.kind = "values"
    return result


@effect("lists")
def to_list(run: Run, call: Call) -> Value:
    return kept(subject(run, call)).held_in("list")


@effect("mixes")
def mix(run: Run, call: Call) -> Data:
    """Computes each row from the same row of its arguments."""
    tables = tables_among(run, call.values)
    return combine(tables).copying(tables[0]) if tables else Scalar(marks_of(*call.values))


@effect("conditionals")
def replace_where(run: Run, call: Call) -> Data:
    """`where` and `mask`. A function among the arguments is called with the table."""
    data = subject(run, call)
    return mix(run, Call([key_for(run, value, data) for value in call.values]))


@effect("reversals", "data axis")
def reverse(run: Run, call: Call) -> Data:
    data = subject(run, call)
    if is_row_wise(call, data) or not data.is_table:
        return pass_through(run, call)
    return ordering.turned_round(data)


@effect("passes")
def pass_through(run: Run, call: Call) -> Data:
    """A library call of which nothing more is known: rows and statistics survive it, columns may not."""
    result = mix(run, call)
    if isinstance(result, Dataset):
        result = result.to(Table).copying(result)
    result.columns = result.columns and result.columns.blur()
    return ordering.relabelled(ordering.reordered(result, None))


@effect("reshapes")
def reshape(run: Run, call: Call) -> Value:
    """Between wide and long form: any column of the result may hold what the moved values have learned."""
    data, names = subject(run, call), texts_of(call.get("moved"))
    result = pass_through(run, call.replacing([data], {}))
    if (columns := result.columns) is not None:
        moved = (columns.keep(names, run.site).blur() if names else columns).every_mark
        result.columns = columns.write_unnamed(ANY_NAME, moved)
    return result


@effect("flips", "data axes")
def flip(run: Run, call: Call) -> Value:
    data, axes = subject(run, call), call.get("axes")
    if "swaps-axes" in call.traits and len(call.args) == 3:
        rows_stay = all(map(symbol_of, call.args[1:]))
    else:
        rows_stay = symbol_of(axes.items[0] if isinstance(axes, Seq) and axes.items else axes) == 0
    return data.derive() if rows_stay else transposed(run, data)


def transposed(run: Run, data: Data) -> Data:
    """What was learned while it lay the other way ran along each row."""
    is_just_loaded = (
        isinstance(data, Unknown) and data.rows and data.rows.source.site.statement is run.statement
    )
    if data.rows is None or data.origin is not None or is_just_loaded:  # stored the other way round
        return data.derive()
    is_same_table = isinstance(data, Transposed) or data.rows.parent is None
    turned = frozenset(of_kind(data.marks, Turned) if is_same_table else ())
    result = data.to(Table if isinstance(data, Transposed) or turned else Transposed)
    statistics = of_kind(data.marks, LearnedStatistic)
    across = {each for each in statistics if each.transposed or (turned and each.turned)}
    scaled = {each for each in of_kind(data.marks, Scaled) if each.statistic in across}
    result.marks = data.marks - across - scaled - turned
    if isinstance(result, Transposed) and data.is_frame and data.grain == "table":
        result.marks |= {Turned(run.site(), data.rows)}
    return sliding.within_rows(result, frozenset(of_kind(result.marks, Windowed)))


@effect("fills", "data filler")
def fill(run: Run, call: Call) -> Value:
    data, filler = subject(run, call), call.given("filler")
    if filler is None:
        return data.ungrouped()
    serve(marks_of(filler), "fill")
    by_column = _fillers_by_column(filler, texts_of(call.get("subset"))) if data.columns is not None else None
    if by_column is not None:
        result = data.derive()
        for name, value in by_column:
            storing.write(run, result, Axes([Scalar(), Const(name)]), value)
        return result
    own = filler.marks if data.columns is None and isinstance(filler, Data) else NO_MARKS
    return data.derive(lasting(marks_of(filler)).union(of_kind(own, Origin)))


def _fillers_by_column(filler: Value, subset: list[str] | None) -> list[tuple[object, Value]] | None:
    if isinstance(filler, Dict) and not filler.loose:
        return list(filler.entries.items())
    figures = filler.table.columns if isinstance(filler, Summary) and filler.table.is_frame else None
    names = subset or (figures.last if figures is not None and figures.exhaustive else ())
    return [(name, filler) for name in names] or None


@effect("descriptions", "")
def describe_only(run: Run, call: Call) -> Value:
    """Shapes, types and paths: nothing that a model could learn from."""
    return Scalar()
