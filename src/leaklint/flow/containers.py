"""Reading and writing the items of lists and dicts."""

from __future__ import annotations

from leaklint.flow.joining import MOST_OPTIONS, differ, join, possible_options, summarise
from leaklint.flow.run import Run
from leaklint.flow.tables import indexing, scores
from leaklint.flow.tables.conversion import as_table, is_likely_table, one_of
from leaklint.flow.tables.learning import column_names, so_far
from leaklint.flow.tables.narrowing import split_of
from leaklint.flow.tables.projection import learned_by_names
from leaklint.flow.values import (
    CALLABLES,
    Alternatives,
    Axes,
    Call,
    Categories,
    Const,
    Data,
    Dict,
    Estimator,
    External,
    Grouped,
    Instance,
    OpenSetting,
    Option,
    Position,
    Positions,
    Range,
    RowSelector,
    Scalar,
    Seq,
    Sink,
    Slice,
    Table,
    Text,
    Transposed,
    Unknown,
    Value,
    View,
    computed_from,
    holds_rows,
    marks_of,
    symbol_of,
)
from leaklint.workflow.events import Output, Ranking, Score, Selection
from leaklint.workflow.marks import (
    Altered,
    LearnedStatistic,
    Loop,
    Mark,
    Marks,
    Origin,
    Unsure,
    has,
    lasting,
    note_steering,
    of_kind,
    without,
)
from leaklint.workflow.rows import Resampling
from leaklint.workflow.splits import Split

MOST_ITEMS = 256  # a list that grows past this is no longer followed item by item


def items_of(run: Run, value: Value) -> Seq:
    """What iterating gives. Rows come with the grain "collected" until a loop takes them."""
    if isinstance(value, Seq):
        return value
    if isinstance(value, Dict):
        return Seq(value.keys(), not value.loose).marked(value.marks)
    if isinstance(value, Alternatives):
        return _items_of_either(run, possible_options(run, value))
    if isinstance(value, Estimator):  # splitters once were iterable
        return items_of(run, run.call_method(value, "split", Call(value.call.args[:1])))
    if value.is_open_file:
        return items_of(run, run.call_method(value, "readlines", Call([])))
    if isinstance(value, Data | Instance | External):
        return Seq([_item_of_table(run, as_table(run, value))], exact=False)
    return Seq([value if isinstance(value, Sink) else Scalar(value.marks)], exact=False)


def _items_of_either(run: Run, options: list[Option]) -> Seq:
    lists = []
    for condition, value in options:
        with run.assuming(condition):
            lists.append(items_of(run, value))
    marks = frozenset().union(*(each.marks for each in lists))
    # Lists of different lengths are lined up from the start.
    items = [
        join(
            run,
            [
                Option(option.condition, each.items[at])
                for option, each in zip(options, lists, strict=True)
                if at < len(each.items)
            ],
        )
        for at in range(max(len(each.items) for each in lists))
    ]
    return Seq(items, all(each.exact for each in lists)).marked(marks)


def iterates_names(table: Data) -> bool:
    """Whether iterating a table gives the names of its columns."""
    is_plain = isinstance(table, Table) and not isinstance(table, View | Transposed | RowSelector | Unknown)
    return is_plain and table.is_frame and table.columns is not None


def _item_of_table(run: Run, table: Data) -> Value:
    if isinstance(table, Range):
        return Position(None, table.marks)
    if isinstance(table, Categories):  # going through all of them reads no count
        counts = of_kind(table.marks, LearnedStatistic)
        return Scalar(frozenset(each.of_values() for each in counts))
    if iterates_names(table) and table.grain == "table":
        return Text(learned_by_names(table))
    if isinstance(table, Transposed) and table.grain == "table":
        return Table(table.rows, without(table.every_mark, Origin))  # one column
    if isinstance(table, Grouped) and table.rows is not None:
        one_group = split_of(run, table.rows, Split, table)
        one_group.columns = table.within
        return Seq([Text(), table.ungrouped().on(one_group.side(0))])
    return one_of(table, "collected")


def through_container(item: Value, marks: Marks) -> Value:
    """A table stays the very same object unless a selection chose it, so that edits reach its aliases."""
    if not marks or (isinstance(item, Data) and item.is_table and not has(marks, Selection)):
        return item
    return item.marked(marks)


def any_item(run: Run, items: list[Value]) -> Value:
    item = summarise(run, items[:MOST_ITEMS])
    if isinstance(item, Data) and len({each.rows for each in items if isinstance(each, Data)}) > 1:
        return item.marked(run.fact(Unsure))
    return item


def read_item(run: Run, seq: Seq, key: Value) -> Value:
    index = symbol_of(key)
    if isinstance(key, Slice):
        return _read_slice(run, seq, key)
    if has(seq.marks, Ranking) and index in (0, -1):
        return any_item(run, seq.items).marked(scores.take_top(run, seq.marks))
    if seq.exact and isinstance(index, int) and -len(seq.items) <= index < len(seq.items):
        return through_container(seq.items[index], seq.marks)
    chooses_rows = isinstance(key, Axes) or (
        isinstance(key, Data) and key.rows and not isinstance(key, Unknown)
    )
    if chooses_rows or (not seq.exact and has_single_rows(seq)):
        return indexing.read(run, as_table(run, seq), key, rows_first=True)
    item = through_container(any_item(run, seq.items), seq.marks | lasting(marks_of(key)))
    if (
        isinstance(item, Data)
        and item.rows is None
        and (isinstance(key, Const) or has(item.marks, Selection))
    ):
        item = item.derive()
        item.marks = scores.settle(item.marks)
    return item


def has_single_rows(seq: Seq) -> bool:
    return any(isinstance(item, Data) and item.rows and item.grain != "table" for item in seq.items)


def _read_slice(run: Run, seq: Seq, key: Slice) -> Value:
    bounds = [symbol_of(bound) for bound in (key.low, key.high, key.step)]
    numbers = [bound for bound in bounds if bound is None or isinstance(bound, int)]
    if seq.exact and len(numbers) == 3 and numbers[2] != 0 and not has(seq.marks, Ranking):
        return Seq(seq.items[slice(*numbers)], True, run.tick).marked(seq.marks)
    if key.low is not None or key.high is not None:
        fold = seq.items[0] if len(seq.items) == 1 else None
        cut = fold.rows.last_cut if isinstance(fold, Positions) and fold.rows else None
        if isinstance(fold, Positions) and cut is not None and cut.split.kind == "folds":
            return Seq([fold.on(cut.split.side(0))], exact=False)  # the folds before or after one
        if holds_rows(seq) and not has(marks_of(seq), Score):
            return indexing.read(run, as_table(run, seq), key, rows_first=True)
    is_end = (key.low is None) != (key.high is None)
    return Seq(list(seq.items), False, seq.born).marked(
        scores.shortlisted(seq.marks) if is_end else seq.marks
    )


def read_entry(run: Run, mapping: Dict, key: Value, default: Value | None = None) -> Value:
    chosen_by = mapping.marks | lasting(marks_of(key))
    note_steering(key.marks)
    if isinstance(key, Const) and key.value not in mapping.entries and (blank := _new_default(mapping)):
        run.heap.touch(mapping)
        mapping.entries[key.value] = blank
    if isinstance(key, OpenSetting) and mapping.entries:
        return through_container(_entry_by_open_key(run, mapping, key), chosen_by)
    if isinstance(key, Const) and key.value in mapping.entries:
        return through_container(mapping.entries[key.value], chosen_by)
    if mapping.missing is not None and not mapping.loose:
        return through_container(mapping.missing(key), chosen_by)
    candidates = _possible_entries(mapping, key)
    if not candidates:
        return default or Scalar(chosen_by)
    item = any_item(run, candidates)
    if (
        isinstance(key, Data)
        and key.rows is not None
        and not isinstance(key, Unknown)
        and not holds_rows(item)
        and (is_likely_table(key) or not (isinstance(item, Seq | Dict) or has(item.marks, (Output, Score))))
    ):
        return key.derive(marks_of(item, *mapping.keys()))  # a lookup table applied to a row
    return through_container(item, chosen_by)


def _possible_entries(mapping: Dict, key: Value) -> list[Value]:
    """A computed key, such as `f"recall@{k}"`, finds what was stored under keys of its form."""
    if isinstance(key, Const):
        return [value for _, value in mapping.loose]
    return [value for stored, value in mapping.loose if _are_alike(stored, key)] or mapping.values()


def _are_alike(stored: Value, key: Value) -> bool:
    if not isinstance(stored, Text) or not isinstance(key, Text):
        return False
    return any(key.pattern or ()) and stored.pattern == key.pattern


def _entry_by_open_key(run: Run, mapping: Dict, key: OpenSetting) -> Value:
    """A registry gives all its functions or classes. Of other entries, the usual one stands for the rest."""
    usual, values = mapping.entries.get(key.value), mapping.values()
    if usual is None or (len(values) <= MOST_OPTIONS and all(isinstance(each, CALLABLES) for each in values)):
        return any_item(run, values)
    differs = isinstance(usual, Const) and any(symbol_of(each) != usual.value for each in values)
    return computed_from(symbol_of(usual), usual, key) if differs else usual


def _new_default(mapping: Dict) -> Seq | Dict | None:
    """An empty container for a new key of a `defaultdict`, unless an unknown key may have filled it."""
    shared = mapping.default
    if shared is None or len(mapping.loose) > 1:
        return None
    if isinstance(shared, Seq):
        return None if shared.items else Seq([], True, mapping.born)
    blank, inner = Dict({}, mapping.born), _new_default(shared)
    if inner is not None:
        blank.default, blank.loose = inner, [(Scalar(), inner)]
    return None if shared.entries or (shared.loose and inner is None) else blank


def _incoming(run: Run, value: Value, born: int) -> Value:
    """What the tests and loops around the code add to a value that is stored."""
    value = scores.gather(run, value, marks_of(value), born) if run.loops else value
    if run.control:
        value = value.marked(run.control)
    is_rows = isinstance(value, Data) and value.rows is not None and not isinstance(value, Unknown)
    if run.filtering and not is_rows:
        value = value.marked(frozenset(map(_as_candidate, run.filtering)))
    return value


def _as_candidate(mark: Mark) -> Mark:
    """Keeping those that pass a bar is not yet taking one."""
    if isinstance(mark, Selection) and not mark.extreme:
        return Ranking(mark.site, mark.varied, mark.scores)
    return mark


def is_repeated(run: Run, born: int) -> bool:
    """Whether the code runs any number of times for a container that was made at tick `born`."""
    return any(not loop.unrolled and loop.site.tick > born for loop in run.loops)


def _counting_copies(run: Run, seq: Seq, value: Value) -> Value:
    """A row that is appended beside an altered copy of itself is augmentation."""
    if isinstance(value, Data) and value.rows and _is_altered_again(run, seq, value):
        with run.at(run.statement):
            if value.grain == "table" and value.rows.source.site.loops:
                seq.copied_at = seq.copied_at or run.site()
            return value.on(value.rows.resampled(Resampling(run.site(), value.rows, True, frozenset())))
    earlier = seq.items[0] if seq.items else None
    if not isinstance(value, Data) or not isinstance(earlier, Data) or value.rows is None or value is earlier:
        return value
    rows, loop = value.rows, value.grain
    if loop == "table" and _is_sample_again(run, seq, value):
        with run.at(run.statement):
            seq.copied_at = seq.copied_at or run.site()
    if not isinstance(loop, Loop) or loop not in run.loops or seq.born >= loop.site.tick:
        return value
    is_counted = any(isinstance(item, Data) and item.rows and item.rows.parent is rows for item in seq.items)
    is_beside = (earlier.original is None or has(earlier.marks, Unsure)) and value.is_copy_of(earlier)
    is_on_path = all(
        set(each.site.condition) <= set(run.condition) for each in of_kind(earlier.marks, Altered)
    )
    is_beside = is_on_path and (is_beside or are_versions([earlier, value]))
    if is_counted or not (is_beside or _is_listed_again(value, earlier)):
        return value
    with run.at(run.statement):
        return value.on(rows.resampled(Resampling(run.site(), rows, True, frozenset())))


def are_versions(samples: list[Data]) -> bool:
    """Whether they are one sample and altered versions of it."""
    alterations = {frozenset(of_kind(sample.marks, Altered)) for sample in samples}
    is_one_sample = len({(sample.rows, sample.grain) for sample in samples}) == 1
    is_one_sample = is_one_sample and samples[0].grain != "table"
    return is_one_sample and len(alterations) > 1 and not has(marks_of(*samples), (Output, Score))


def _is_altered_again(run: Run, seq: Seq, sample: Data) -> bool:
    """Whether each round of a loop alters the same sample anew, and the list keeps every version."""
    assert sample.rows is not None
    taken = sample.grain.site if isinstance(sample.grain, Loop) else sample.rows.source.site
    since = max(seq.born, taken.tick)
    if sample.rows.resamplings or has(sample.marks, (Output, Score)):
        return False
    loops = (loop for altered in of_kind(sample.marks, Altered) for loop in altered.site.loops)
    return any(loop.site.tick > since and loop in run.loops and loop.over_rows is None for loop in loops)


def _is_listed_again(row: Data, earlier: Data) -> bool:
    """An earlier loop added the same thing for these rows."""
    first, second = earlier.grain, row.grain
    if not isinstance(first, Loop) or not isinstance(second, Loop) or first.site.node is second.site.node:
        return False
    assert row.rows is not None
    is_same_thing = column_names(row.marks) == column_names(earlier.marks) and has(row.marks, Unsure)
    return (
        is_same_thing
        and not has(row.marks, (Output, Score))
        and bool(earlier.rows and earlier.rows.contains(row.rows))
    )


def _is_sample_again(run: Run, seq: Seq, sample: Data) -> bool:
    """Each round loads one sample, and the list already holds another version of it."""
    loaded = (sample.original or sample).rows
    loops = [loop for loop in (loaded.source.site.loops if loaded else ()) if not loop.unrolled]
    if not loops or loops[-1] not in run.loops or seq.born >= loops[-1].site.tick or sample.original is None:
        return False
    return any(
        isinstance(item, Data) and item is not sample and sample.is_copy_of(item) for item in seq.items
    )


def _note_destination(run: Run, seq: Seq, value: Value) -> None:
    for loop in run.loops if holds_rows(value) else ():
        if loop.site.tick > seq.born:
            loop.filled |= {seq.part} if seq.part else set()
            loop.sorts_out |= len(run.condition) > len(loop.site.condition)


def _as_other_folds(run: Run, seq: Seq, value: Value) -> Value:
    """`[folds[j] for j in range(5) if j != k]` lists the folds to train on."""
    cut = value.rows.last_cut if isinstance(value, Positions | Position) and value.rows else None
    if not isinstance(value, Data) or cut is None or cut.split.kind != "folds" or cut.side == 0:
        return value
    rounds = [loop for loop in run.loops if loop.site.tick > seq.born > cut.split.site.tick]
    skips_one = any(loop.skips_one or len(run.condition) > len(loop.site.condition) for loop in rounds)
    return value.on(cut.split.side(0)) if skips_one else value


def add_item(run: Run, seq: Seq, value: Value) -> None:
    value = _as_other_folds(run, seq, value) if run.loops else value
    if run.loops and (seq.part or run.condition):
        _note_destination(run, seq, value)
    value = _incoming(run, _counting_copies(run, seq, so_far(run, value)), seq.born)
    run.edit(seq)
    seq.exact &= not is_repeated(run, seq.born)
    if len(seq.items) < MOST_ITEMS:
        seq.items.append(value)
        return
    if differ([seq.items[-1], value]):
        run.report_limit(f"a list has more than {MOST_ITEMS} items; one stood for the rest")
    seq.exact, seq.items[-1] = False, summarise(run, [seq.items[-1], value])


def add_items(run: Run, seq: Seq, values: Value) -> None:
    more = items_of(run, values)
    run.edit(seq)
    for item in list(more.items):
        add_item(run, seq, through_container(item, more.marks))
    seq.exact &= more.exact


def write_item(run: Run, seq: Seq, key: Value, value: Value) -> None:
    index = symbol_of(key)
    run.edit(seq)
    if seq.exact and isinstance(index, int) and -len(seq.items) <= index < len(seq.items):
        seq.items[index] = _incoming(run, value, seq.born)
    else:
        add_item(run, seq, value)
        seq.exact = False


def _is_blank(value: Value) -> bool:
    return isinstance(value, Seq) and not value.items


def write_entry(run: Run, mapping: Dict, key: Value, value: Value) -> None:
    value = _incoming(run, value, mapping.born)
    run.edit(mapping)
    if isinstance(key, Const):
        mapping.entries[key.value] = value
    elif any(_are_alike(stored, key) and _is_blank(held) for stored, held in mapping.loose) and _is_blank(
        value
    ):
        pass  # one list stands for all, so that what is appended to any of them is kept
    elif len(mapping.loose) < MOST_ITEMS:
        mapping.loose.append((_incoming(run, key, mapping.born), value))
    else:
        last_key, last = mapping.loose[-1]
        mapping.loose[-1] = last_key, summarise(run, [last, value])
