"""Joins tables, one below or beside the other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from leaklint.flow.columns import ANY_NAME, Columns, some_columns
from leaklint.flow.containers import are_versions
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.names import role_hint, speaks_of_time
from leaklint.flow.run import Run
from leaklint.flow.tables import ordering, sliding
from leaklint.flow.tables.axes import is_one_column
from leaklint.flow.tables.conversion import as_table, is_surely_table, leading, of_every_round, subject
from leaklint.flow.tables.elementwise import combine
from leaklint.flow.tables.narrowing import named_side
from leaklint.flow.values import (
    Call,
    Concatenation,
    Data,
    Dataset,
    Dict,
    Layout,
    Positions,
    Seq,
    Table,
    Transposed,
    Unknown,
    Value,
    symbol_of,
    texts_of,
)
from leaklint.workflow.events import Output, Prediction, Score
from leaklint.workflow.marks import (
    NO_MARKS,
    Carried,
    Lead,
    LearnedStatistic,
    Marks,
    Origin,
    Scaled,
    Tag,
    Unsure,
    Windowed,
    has,
    of_kind,
    without,
)
from leaklint.workflow.rows import Resampling, Rows


def _operands(call: Call) -> list[Value]:
    """What is joined: the items of a list or dict, or the first two arguments."""
    first = call.first
    if isinstance(first, Dict):
        return first.values()
    if (other := call.get("other")) is not None:
        return [call.get("data") or first, other]
    if not isinstance(first, Seq):
        return call.args[:2] or [first]
    return first.items if first.exact and first.items else [first]


def _parts(run: Run, call: Call) -> list[Data]:
    marks = call.first.marks if isinstance(call.first, Seq) else NO_MARKS
    operands = _operands(call)
    parts = [as_table(run, operand).marked(marks) for operand in operands]
    if operands == [call.first] and isinstance(call.first, Seq) and isinstance(parts[0], Transposed):
        return [parts[0].to(Table)]  # it stands for each column of the list
    return parts or [Table(None)]


def _made_of(result: Data, call: Call) -> Data:
    """Lets an assignment see that a variable was joined to itself."""
    if result.rows is not None and result.rows.source.kind != "made":
        return result
    joined = result.to(Concatenation)
    joined.parts = _operands(call)
    return joined


@effect("concatenates", "data axis")
def concatenate(run: Run, call: Call) -> Value:
    axis, parts = call.given("axis"), _parts(run, call)
    if axis is not None and axis not in _operands(call) and symbol_of(axis) not in (0, "index", "rows"):
        return _made_of(side_by_side(parts), call)
    for part, key in zip(parts, texts_of(call.get("part_names")) or [], strict=False):
        if part.rows is not None:
            part.rows.given_hint = part.rows.given_hint or role_hint(key)
    stacked = _accumulated(run, call, parts) or stack_rows(run, _repeated_in(call.first) or parts)
    stacked = sliding.as_rows_again(stacked) if len(parts) == 1 else stacked
    if "makes-rows" in call.traits and _are_columns(parts):
        return as_table(run, call.first)
    if "makes-rows" in call.traits and stacked.rows and not stacked.rows.resamplings and are_versions(parts):
        stacked = stacked.on(stacked.rows.resampled(Resampling(run.site(), stacked.rows, True, frozenset())))
    return _made_of(_as_matrix(stacked) if _operands(call) == [call.first] else stacked, call)


def _are_columns(parts: list[Data]) -> bool:
    is_alike = len(parts) > 1 and all(each.is_table and each.rows is parts[0].rows for each in parts)
    return is_alike and all(map(is_one_column, parts))


def _accumulated(run: Run, call: Call, parts: list[Data]) -> Data | None:
    """`table = vstack([table, row])` in a loop gathers the rows as a list does."""
    if len(parts) != 2 or not run.loops or run.loops[-1].unrolled:
        return None
    for start, operand, row in zip(parts, _operands(call), parts[::-1], strict=False):
        is_data = row.rows is not None and not has(row.marks, (Output, Score))
        if is_data and _is_blank_before_loop(run, start, operand) and run.overwrites_operand():
            return of_every_round(run, row, run.loops[-1])
    return None


def _is_blank_before_loop(run: Run, table: Data, operand: Value) -> bool:
    """Empty, or not yet defined in the first round."""
    if table in run.stand_ins.values():
        return True
    made = operand.born if isinstance(operand, Seq) else table.rows.source.site.tick if table.rows else 0
    is_empty = not without(table.marks, Carried) and (table.rows is None or table.rows.source.kind == "made")
    return is_empty and made < run.loops[-1].site.tick


def _repeated_in(listed: Value) -> list[Data]:
    """A table and the copies of it that a loop added to their list."""
    items = listed.items if isinstance(listed, Seq) and not listed.exact else []
    tables = [each for each in items if isinstance(each, Data) and each.is_table and each.rows]
    if len(tables) < 2 or len(tables) < len(items) or (tables[0].rows and tables[0].rows.source.site.loops):
        return []
    return (
        tables if all(each.rows is tables[0].rows and each.is_copy_of(tables[0]) for each in tables) else []
    )


@effect("stacks")
def stack_columns(run: Run, call: Call) -> Value:
    """Side by side. With the trait "flat", the labels of two sides go one after the other."""
    parts = _parts(run, call)
    if "flat" in call.traits and (gathered := _accumulated(run, call, parts)):
        return gathered
    rows = [part.rows for part in parts if part.rows is not None and is_surely_table(part)]
    are_sides = any(
        other.hint != rows[0].hint or (not rows[0].overlaps(other) and other.cuts) for other in rows
    )
    is_one_below_another = "flat" in call.traits and are_sides
    return _made_of(stack_rows(run, parts) if is_one_below_another else side_by_side(parts), call)


@effect("stack", "data axis")
def stack(run: Run, call: Call) -> Value:
    """Along a new axis."""
    is_list = isinstance(call.first, Seq) and call.first.exact
    if is_list and symbol_of(call.given("axis")) not in (None, 0):
        return side_by_side(_parts(run, call))
    is_across = symbol_of(call.given("axis")) not in (None, 0)
    stacked = _parts(run, call)[0].derive() if is_across else subject(run, call).derive()
    return _as_matrix(
        sliding.within_rows(stacked, _windows_in(stacked) if is_across else sliding.nested_in(call.first))
    )


def _windows_in(data: Data) -> Marks:
    return frozenset(of_kind(data.marks, Windowed))


def _as_matrix(stacked: Data) -> Data:
    """A column of arrays that are stacked is no longer a series."""
    return stacked.held_in("array") if stacked.layout.container == "series" else stacked


def side_by_side(parts: Sequence[Data]) -> Data:
    if len(parts) == 1 and has(parts[0].marks, Windowed):
        parts = [sliding.within_rows(parts[0].derive(), _windows_in(parts[0]))]
    if all(part.columns is None for part in parts) and not all(part.origin for part in parts):
        result = combine(parts)
        result.origin = None
        return result
    lead = leading(parts)
    shared = without(lead.marks, Origin) if lead.columns is not None else NO_MARKS
    result = Table(lead.rows, shared, _all_columns(parts, lead), lead.grain)
    result.layout = Layout("unknown", lead.layout.dialect)
    return result


def _all_columns(parts: Sequence[Data], lead: Data) -> Columns:
    """The order of the single columns at the end is known."""
    columns, last = some_columns(), list[str]()
    for at, part in enumerate(parts):
        own = _own_columns(part, is_lead=part is lead)
        if not _is_single(part):
            last = []
        else:
            if own.named.keys() <= columns.named.keys():  # it was computed from a column beside it
                own = some_columns({f"#{at}": part.marks})
            last += own.named
        columns = columns.merge(own)
    return replace(columns, last=tuple(last), exhaustive=len(last) == len(parts))


def _is_single(part: Data) -> bool:
    """Whether it is one column, and no step has made several of that."""
    is_expanded = any(each.kind == "dummies" or each.fitted for each in of_kind(part.marks, LearnedStatistic))
    return part.columns is None and part.origin is not None and not is_expanded


def _own_columns(part: Data, is_lead: bool) -> Columns:
    """Its columns, with the marks that it has for all of them moved into each."""
    if part.columns is None:
        if part.origin is not None:
            return some_columns({part.origin.name: part.marks})
        return some_columns().write_unnamed(ANY_NAME, part.marks)
    if is_lead or not part.marks:
        return part.columns
    if part.columns.exhaustive and not any(each.fitted for each in of_kind(part.marks, LearnedStatistic)):
        return Columns(
            part.columns.named, {(name, ""): part.marks for name in part.columns.last}, complete=False
        )
    if part.rows is None or part.rows.source.kind != "aggregate" or not part.columns.named:
        return part.columns.write_unnamed(ANY_NAME, part.marks)
    # Group statistics arrive under their own names, with a suffix where a name is taken.
    taken = {name for statistic in of_kind(part.marks, LearnedStatistic) for name in statistic.reads}
    named = {
        name: marks | part.marks for name, marks in part.columns.named.items() if name not in taken or marks
    }
    return Columns(named, {(f"{name}_", ""): part.marks for name in part.columns.named}, complete=False)


def stack_rows(run: Run, parts: Sequence[Data]) -> Data:
    lead, result = leading(parts), combine(parts)
    if not isinstance(result, Positions | Dataset):
        result = result.to(Table)
    result.layout = Layout(lead.layout.container, lead.layout.dialect)
    tables = [part for part in parts if _adds_rows(part, lead)]
    if len(tables) < 2 or lead.grain != "table" or has(result.marks, Score):
        return result
    result = result.on(_stacked_rows(run, tables, is_predicted=has(result.marks, Prediction)))
    frames = [table.columns for table in tables if table.columns is not None]
    if len(frames) == len(tables):
        result.columns = _stacked_columns(frames)
        result.marks = NO_MARKS.union(*(table.marks for table in tables))
    elif not frames and len({each.origin and each.origin.name for each in tables}) == 1:
        result.origin = lead.origin
    if has(result.marks, Scaled) and not all(has(table.every_mark, Scaled) for table in tables):
        result.marks = without(result.marks, Scaled)  # it is true of only some of the rows
    return result


def _adds_rows(part: Data, lead: Data) -> bool:
    """An empty array that starts a loop, or a few typed-in rows, adds none worth following."""
    if part.rows is None:
        return False
    return part.rows.source.kind != "made" or (lead.rows or part.rows).source.kind == "made"


def _stacked_rows(run: Run, tables: list[Data], *, is_predicted: bool) -> Rows:
    distinct = list(dict.fromkeys(table.rows for table in tables if table.rows is not None))
    rows = Rows.union(distinct)
    if len(distinct) == len(tables):
        rows.tags = _tags(tables)
    pairs = ((table, other) for at, table in enumerate(tables) for other in tables[:at] + tables[at + 1 :])
    changes = (_change_of_balance(run, table, other, rows) for table, other in pairs)
    resampling = None if is_predicted else next(filter(None, changes), None)
    return rows.resampled(resampling) if resampling else rows


def _stacked_columns(frames: list[Columns]) -> Columns:
    merged = frames[0]
    for other in frames[1:]:
        merged = merged.merge(other)
    named = {name: without(marks, Tag) for name, marks in merged.named.items()}
    dropped = frozenset.intersection(*(frame.dropped for frame in frames))
    stacked = Columns(
        named, merged.patterns, dropped=dropped, complete=all(frame.complete for frame in frames)
    )
    if all(frame.schema is frames[0].schema for frame in frames):
        stacked.schema = merged.schema
    return stacked


def _tags(tables: list[Data]) -> dict[str, list[object]]:
    found: dict[str, list[object]] = {}
    for table in tables:
        for name, marks in table.columns.named.items() if table.columns else ():
            if tags := of_kind(marks, Tag):
                found.setdefault(name, []).append(tags[-1].value)
    return {name: values for name, values in found.items() if len(values) == len(tables)}


def _change_of_balance(run: Run, table: Data, other: Data, rows: Rows) -> Resampling | None:
    """Rows joined to copies of themselves, or the head of one class joined to another class."""
    assert table.rows is not None and other.rows is not None
    if table.rows.resamplings - other.rows.resamplings:
        return None  # already counted where it was drawn
    cuts = table.rows.cuts_beyond(other.rows)
    classes = frozenset().union(*(cut.split.columns for cut in cuts if cut.split.is_by_value))
    if _is_loaded_twice(run, table, other):
        return Resampling(run.site(), rows, True, frozenset())
    if _are_files_in_turn(run, table, other):
        return None
    if other.rows.contains(table.rows) and (
        classes or table.is_copy_of(other) or _is_read_again(table, other)
    ):
        return Resampling(run.site(), rows, True, classes)
    heads = [cut for cut in cuts if cut.split.kind == "span" and cut.side == 0]
    if classes and heads and not any(cut.split.kind == "span" for cut in other.rows.cuts_beyond(table.rows)):
        return Resampling(heads[0].split.site, rows, False, classes)
    return None


def _are_files_in_turn(run: Run, table: Data, other: Data) -> bool:
    """After a loop that loads one file in each round, one value stands for any of them."""
    are_whole = isinstance(table, Unknown) and isinstance(other, Unknown) and table.rows is other.rows
    loops = table.rows.source.site.loops if are_whole and table.rows else ()
    return any(not loop.unrolled and loop not in run.loops for loop in loops)


def _is_loaded_twice(run: Run, table: Data, other: Data) -> bool:
    """One folder of images, once as they are and once transformed."""
    are_whole = isinstance(table, Unknown) and isinstance(other, Unknown)
    return are_whole and table.rows is other.rows and table.rows in run.reloads


def _is_read_again(table: Data, other: Data) -> bool:
    """The same rows with a column in common, and features that unknown code made once more."""
    if table.rows is not other.rows or table.columns is None or other.columns is None:
        return False
    origins = of_kind(table.every_mark, Origin)
    is_shared = any(each in other.every_mark or each.schema is other.columns.schema for each in origins)
    return is_shared and has(table.every_mark, Unsure)


@effect("merges", "data other")
def merge(run: Run, call: Call) -> Value:
    left, right = subject(run, call), as_table(run, call.get("other"))
    if left.rows is None and left.columns is None and "joins-text" in call.traits:
        return right.derive()
    if "ahead" in call.traits:
        right = _from_later_rows(run, right)
        if left.rows is not None:
            left.rows.source.timed = True
    result = side_by_side([left, right])
    if left.rows and right.rows:
        result.rows = _merged_rows(left, left.rows, right.rows, call.literal("how") == "left") or result.rows
        if call.literal("how") in (None, "inner") and (side := _side_listed_by(run, left.rows, right.rows)):
            result.rows = side
    if (own := result.columns) is not None and right.columns is not None and right.columns.complete:
        # A loaded column may come from either table.
        result.columns = Columns(own.named, own.patterns, dropped=own.dropped, complete=own.complete)
    return ordering.relabelled(result)


def _side_listed_by(run: Run, whole: Rows, keys: Rows) -> Rows | None:
    """A join with a file that lists one part's keys leaves that part."""
    is_list = keys.source.kind == whole.source.kind == "file" and not keys.cuts and whole.hint is None
    return named_side(run, whole, keys.hint, keys.source.site) if is_list and keys.hint else None


def _from_later_rows(run: Run, joined: Data) -> Data:
    """Only the columns that the join brings hold later values."""
    future, columns = frozenset([Lead(run.site())]), joined.columns
    if columns is None or not columns.exhaustive:
        return joined.derive(future)
    result = joined.derive()
    later = {name: marks if speaks_of_time(name) else marks | future for name, marks in columns.named.items()}
    result.columns = replace(columns, named=later)
    return result


def _merged_rows(left: Data, left_rows: Rows, right_rows: Rows, keeps_left: bool) -> Rows | None:
    if left_rows.contains(right_rows) and not keeps_left:
        return right_rows
    if left_rows.source.kind != "aggregate":
        return None
    # Group statistics stay one row per group, unless they are joined back to the rows behind them.
    is_origin = any(right_rows.contains(each.rows) for each in of_kind(left.marks, LearnedStatistic))
    return right_rows if is_origin else left_rows
