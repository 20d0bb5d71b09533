"""Operations that test, drop, take or sort rows."""

from __future__ import annotations

from leaklint.flow.effects import statistics, transforms
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.effects.reshaping import mix
from leaklint.flow.run import Run
from leaklint.flow.tables import indexing, masks, narrowing, ordering, outputs, projection, scores
from leaklint.flow.tables.axes import is_one_column, names_column_axis
from leaklint.flow.tables.conversion import as_table, subject
from leaklint.flow.tables.elementwise import combine
from leaklint.flow.tables.learning import learn, serve
from leaklint.flow.tables.masks import as_mask, masking, only_finding_gaps
from leaklint.flow.values import (
    NONE,
    Call,
    ColumnNames,
    ColumnSelector,
    Const,
    Data,
    Position,
    Positions,
    Scalar,
    Seq,
    Slice,
    Symbol,
    Table,
    Value,
    holds_rows,
    symbol_of,
    text_of,
    texts_of,
)
from leaklint.workflow.events import Grouping, Prediction, Ranking, Score
from leaklint.workflow.marks import NO_MARKS, LearnedStatistic, Loop, has, lasting, of_kind, without
from leaklint.workflow.splits import Cleaning, Cut, Split

SORTING_POSITIONS = Symbol()


@effect("gap_finders")
def find_missing(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if data.rows is None:
        return only_finding_gaps(data.derive())
    return as_mask(run, data, ("missing", data.origin or data), "missing", int("negated" in call.traits))


@effect("negations")
def negate(run: Run, call: Call) -> Value:
    return masks.negate(run, subject(run, call))


@effect("member_finders", "data members")
def find_members(run: Run, call: Call) -> Value:
    """`ids.isin(train_ids)` selects the same side as `train_ids` does."""
    data, given = subject(run, call), call.get("members") or NONE
    members = as_table(run, given)
    if isinstance(data, ColumnNames):
        listed = texts_of(given)
        mask = projection.names_passing(
            data, lambda name: name in listed if listed else None, lasting(members.every_mark)
        )
        rest = projection.drop_columns(data, given)
        mask.rest.columns = rest.columns
        return mask
    if data.rows is None:
        return combine([data, Scalar(lasting(members.every_mark))])
    result, named = data.derive(lasting(members.every_mark)), narrowing.named_rows(run, data, members)
    result.origin = None
    result.marks |= outputs.meeting([data, members])
    cuts = [cut for cut in named.cuts_beyond(data.rows) if cut.split.kind != "clean"] if named else []
    if named is not None and named.last_cut and data.rows.rejoins(named.last_cut.split):
        return masking(result, (named.last_cut,))
    if any(cut.split.kind != "mask" for cut in cuts):
        for cut in cuts if not isinstance(data, Positions) else ():
            cut.split.grouped = True  # it divided the ids, so an entity stays on one side
        return masking(result, tuple(cuts))
    if named is not None and named.source.kind in ("file", "unknown"):
        return masking(result, (Cut(narrowing.split_of(run, data.rows, Split, members), 0),))
    return as_mask(run, result, (data.origin or data, symbol_of(given)), "range", 0)


@effect("name_tests", "data part")
def test_names(run: Run, call: Call) -> Value:
    """`frame.columns.str.contains(pattern)`; on any other text, work row by row."""
    names, part = subject(run, call), text_of(call.get("part"))
    if names.rows is not None or names.columns is None or part is None or len(call.values) > 2:
        return mix(run, call).ungrouped()
    if "at-start" in call.traits:
        return projection.names_passing(names, lambda name: name.startswith(part))
    if "at-end" in call.traits:
        return projection.names_passing(names, lambda name: name.endswith(part))
    return projection.names_passing(names, projection.matching(part))


@effect("position_finders")
def find_positions(run: Run, call: Call) -> Value:
    """`where` with one argument gives positions, and with three chooses values."""
    if len(call.values) > 1:
        return mix(run, call)
    mask = subject(run, call)
    if mask.rows is None or has(mask.marks, Score):
        positions = Positions(None, mask.every_mark)
    else:
        positions = Positions(mask.rows.through(narrowing.mask_cuts(run, mask)), NO_MARKS, None, mask.grain)
    return Seq([positions, Scalar(lasting(mask.every_mark))]) if "per-axis" in call.traits else positions


@effect("cleaners")
def clean(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if names_column_axis(call):
        learned = frozenset([learn(run, "gaps", data)]) if data.is_table else NO_MARKS
        serve(learned, "select")
        result = data.derive(learned)
        result.columns = data.columns and data.columns.blur()
        return result
    if data.rows is None or data.grain != "table":
        return data.derive()
    if call.literal("keep") is False:  # may be how one table is taken out of another
        return data.on(narrowing.some_of(run, data.rows, call))
    if "deduplicates" in call.traits and (keys := texts_of(call.get("subset"))):
        split = narrowing.split_of(run, data.rows, Cleaning, tuple(keys))
        split.columns = frozenset(keys)
        return data.on(split.side(0))
    return data.on(narrowing.cleaned(run, data.rows))


@effect("uniques", "data subset")
def unique(run: Run, call: Call) -> Value:
    """The distinct rows of a frame, or the distinct values of a column."""
    if subject(run, call).columns is None:
        return statistics.distinct_values(run, call)
    return clean(run, call)


@effect("drops", "data dropped axis")
def drop(run: Run, call: Call) -> Value:
    """Rows or columns, as the arguments show."""
    data, columns, index = subject(run, call), call.given("columns"), call.given("index")
    key = columns or call.given("dropped") or index or NONE
    by_name = "by-position" not in call.traits and index is None and texts_of(key) is not None
    if columns or by_name or names_column_axis(call) or isinstance(data, ColumnNames):
        lists_more = by_name and text_of(call.at(2)) not in (None, "columns")
        return projection.drop_columns(data, Seq(call.args[1:]) if lists_more else key, run.filtering)
    removed = indexing.read_rows(run, data, key) if isinstance(key, Slice) else as_table(run, key)
    if data.rows is None:
        return data.derive(lasting(removed.every_mark))
    if isinstance(key, ColumnSelector):
        return projection.drop_columns(data, key, run.filtering)
    if isinstance(key, Position) and has(key.marks, Loop) and not _weeds_out(run, call):
        return data.on(narrowing.some_of(run, data.rows, key))  # each row is left out in its turn
    named = narrowing.named_rows(run, data, removed)
    rest = data.on(narrowing.complement(run, data.rows, removed.derive(run.control).on(named)))
    may_divide = "by-position" in call.traits and not has(removed.marks, LearnedStatistic)
    return indexing.as_subset(run, rest) if may_divide else rest


def _weeds_out(run: Run, call: Call) -> bool:
    """Whether the row of this round goes for good."""
    return call.is_set("in_place") or run.overwrites_operand()


@effect("row_drops", "data other")
def drop_rows(run: Run, call: Call) -> Value:
    """The rows of one table that another lacks; where both have the same rows, arithmetic."""
    data, removed = subject(run, call), call.get("other")
    if data.rows and isinstance(removed, Data) and removed.rows and not removed.rows.same_as(data.rows):
        return data.on(narrowing.complement(run, data.rows, removed))
    return mix(run, call)


@effect("item_lookups", "data key")
def get_item(run: Run, call: Call) -> Value:
    return indexing.read(run, subject(run, call), call.get("key") or NONE)


@effect("lookups", "data key axis")
def take(run: Run, call: Call) -> Value:
    data, key = subject(run, call), call.get("key") or NONE
    if names_column_axis(call):
        return projection.read_columns(run, data, key)
    is_count = "counts-rows" in call.traits and not isinstance(key, Seq | Positions) and not holds_rows(key)
    return indexing.read(run, data, Slice(None, key) if is_count else key, rows_first=True)


@effect("heads", "data count")
def head(run: Run, call: Call) -> Value:
    return indexing.read_rows(run, subject(run, call), Slice(None, call.get("count") or Const(5)))


@effect("tails", "data count")
def tail(run: Run, call: Call) -> Value:
    count = symbol_of(call.get("count") or Const(5))
    start = -count if isinstance(count, int) else run.symbols.formula("negative", count)
    key = Const(start) if isinstance(start, int) else Scalar(NO_MARKS, start)
    return indexing.read_rows(run, subject(run, call), Slice(key, None))


@effect("skips", "data start count")
def skip(run: Run, call: Call) -> Value:
    """`count` rows from `start` on, or all from there."""
    start, count = call.get("start") or Const(0), call.given("count")
    first, length = symbol_of(start), symbol_of(count)
    end: Value | None = count
    if isinstance(first, int) and isinstance(length, int):
        end = Const(first + length) if first >= 0 or first + length < 0 else None
    elif count is not None and first != 0:
        end = Scalar(NO_MARKS, run.symbols.formula("+", first, length))
    return indexing.read_rows(run, subject(run, call), Slice(start, end))


@effect("slices", "data start end step")
def take_slice(run: Run, call: Call) -> Value:
    key = Slice(call.given("start"), call.given("end"), call.given("step"))
    return indexing.read_rows(run, subject(run, call), key)


@effect("row_choices")
def choose_rows(run: Run, call: Call) -> Value:
    """Some rows, chosen in a way that is not followed."""
    return _some_rows(run, call, subject(run, call).ungrouped())


def _some_rows(run: Run, call: Call, data: Data) -> Data:
    """The same call with the same arguments gives the same rows."""
    if data.rows is None or not data.is_table:
        return data
    return data.on(narrowing.some_of(run, data.rows, (call.name, *map(symbol_of, call.values[1:]))))


@effect("partitioners")
def partition(run: Run, call: Call) -> Value:
    """One table for each group. The first and all the others stand for them."""
    data = subject(run, call)
    if data.rows is None:
        return data.derive()
    split = narrowing.split_of(run, data.rows, Split, call)
    return Seq([data.on(split.side(side)) for side in (0, 1)])


@effect("sorts", "data keys")
def sort(run: Run, call: Call) -> Value:
    """Sorting rows only reorders them; sorting figures by one of them ranks the rest."""
    data, keys = subject(run, call), call.given("keys")
    listed = call.args[1:] if "names-columns" in call.traits and call.args[1:] else [keys] if keys else []
    names, descending = ordering.sort_keys(call, listed)
    if "positions" in call.traits and data.symbol is SORTING_POSITIONS:
        return transforms.learn_and_apply(run, data.to(Table), "transform")  # sorted twice, they are ranks
    result = ordering.reordered(
        _ranked(run, call, data, names), ordering.sorted_order(data, names, descending)
    )
    if "names-columns" in call.traits and data.layout.container == "array":  # its method sorts in place
        run.replace_in_place(data, result)
    return result


def _ranked(run: Run, call: Call, data: Data, keys: tuple[str, ...]) -> Data:
    by = projection.read_columns(run, data, Const(keys[0])).marks if keys else data.every_mark
    result = data.to(Positions) if "positions" in call.traits and data.is_table else data.derive()
    result.marks = without(result.marks, Ranking) | scores.rank(run, by)
    if call.literal("count") == 1:
        result.marks = scores.take_top(run, result.marks)
    if data.rows is None or data.rows.source.kind in ("aggregate", "made"):
        return result.marked(frozenset(of_kind(by, LearnedStatistic)))
    if has(data.every_mark, Score):
        return result
    if isinstance(result, Positions) and is_one_column(data) and not has(data.marks, Prediction):
        result.symbol = SORTING_POSITIONS
    return _some_rows(run, call, result) if call.given("count") else result


@effect("explodes")
def explode(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if data.rows is None or data.columns is None:
        return data.derive()
    rows = data.rows.resampled()
    run.workflow.groupings.append(Grouping(run.site(), rows, None, explodes=True))
    return data.on(rows)
