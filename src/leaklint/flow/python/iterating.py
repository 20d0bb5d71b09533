"""Built-in functions that go through the items of containers, or choose among them."""

from __future__ import annotations

from leaklint.flow import containers
from leaklint.flow.containers import any_item, items_of
from leaklint.flow.control import looping
from leaklint.flow.effects import filtering, statistics
from leaklint.flow.effects.catalogue import call_as, effect
from leaklint.flow.run import Run
from leaklint.flow.tables import ordering, projection, scores
from leaklint.flow.tables.conversion import one_of, subject
from leaklint.flow.values import (
    NONE,
    Call,
    Const,
    Data,
    Position,
    Positions,
    Range,
    Scalar,
    Seq,
    Text,
    Value,
    holds_rows,
    leaves,
    marks_of,
)
from leaklint.workflow.events import Ranking, Score, Selection
from leaklint.workflow.marks import NO_MARKS, LearnedStatistic, Marks, has, lasting, of_kind, without

MOST_MAPPED = 8  # of a list whose items are mapped one by one


@effect("builtin_zips", "")
def pair_up(run: Run, call: Call) -> Value:
    if unzipped := _unzipped(run, call):
        return unzipped
    lists = [items_of(run, value) for value in call.args]
    lengths = {len(each.items) for each in lists if each.exact}
    is_known = len(lengths) == 1 and all(each.exact or len(each.items) == 1 for each in lists)
    if not is_known or any(map(containers.has_single_rows, lists)):
        pairs = _any_combination(run, lists)
        pairs.stride = 1 if all(isinstance(each, Range) and each.bounds for each in call.args) else None
        return pairs
    count = lengths.pop()
    columns = [each.items if each.exact else each.items * count for each in lists]
    return Seq([Seq([*row]) for row in zip(*columns, strict=True)]).marked(
        NO_MARKS.union(*(each.marks for each in lists))
    )


@effect("builtin_products", "")
def combine_items(run: Run, call: Call) -> Value:
    return _unzipped(run, call) or _any_combination(run, [items_of(run, value) for value in call.args])


@effect("builtin_chains", "")
def chain_items(run: Run, call: Call) -> Value:
    inner = [item for each in call.spread for item in items_of(run, each).items]
    lists = [items_of(run, each) for each in [*call.args, *inner]]
    items = [item for each in lists for item in each.items][: containers.MOST_ITEMS]
    is_known = not inner and all(each.exact for each in lists) and len(items) < containers.MOST_ITEMS
    return Seq(items, is_known).marked(NO_MARKS.union(*(each.marks for each in lists)))


def _any_combination(run: Run, lists: list[Seq]) -> Seq:
    marks = NO_MARKS.union(*(each.marks for each in lists))
    return Seq([Seq([any_item(run, each.items) for each in lists])], exact=False).marked(marks)


def _unzipped(run: Run, call: Call) -> Value | None:
    """`zip(*rows)` gives the columns."""
    rows = call.spread[0] if call.spread else None
    if isinstance(rows, Data):
        return Seq([rows.derive()], exact=False)
    if not isinstance(rows, Seq) or not rows.items:
        return None
    row = any_item(run, rows.items)
    return (
        Seq([Seq([item], exact=False).marked(rows.marks) for item in row.items])
        if isinstance(row, Seq)
        else row
    )


@effect("builtin_reversals")
def reverse_items(run: Run, call: Call) -> Value:
    items = call.first
    if isinstance(items, Data) and items.is_table:
        return ordering.turned_round(items)
    return Seq(items.items[::-1], items.exact).marked(items.marks) if isinstance(items, Seq) else items


@effect("builtin_enumerations", "data start")
def count_off(run: Run, call: Call) -> Value:
    items, start = items_of(run, call.first), call.literal("start", 0)
    pairs: list[Value] = [
        Seq([Const(start + at) if items.exact and isinstance(start, int) else Position(None), item])
        for at, item in enumerate(items.items)
    ]
    return Seq(pairs, items.exact).marked(items.marks)


@effect("builtin_row_iterators")
def iterate_rows(run: Run, call: Call) -> Value:
    """Pairs of a label and a row; with the trait "by-column", a frame gives its columns."""
    table = subject(run, call)
    if "by-column" in call.traits and table.is_frame and table.columns is not None:
        name = Text()
        return Seq([Seq([name, projection.read_columns(run, table, name)])], exact=False)
    key = Position(None) if table.rows else Text(lasting(table.marks))
    return Seq([Seq([key, one_of(table, "collected")])], exact=False)


@effect("builtin_nexts")
def take_next(run: Run, call: Call) -> Value:
    items = items_of(run, call.first)
    for side in leaves(items.items[:1]):
        cut = side.rows.last_cut if isinstance(side, Positions) and side.rows else None
        if cut is not None and cut.split.kind == "folds":
            cut.split.kind = "holdout"  # only one of the folds is ever used
    return containers.read_item(run, Seq(items.items).marked(items.marks), Const(0))


@effect("builtin_maps", "")
def map_items(run: Run, call: Call) -> Value:
    lists = [items_of(run, value) for value in call.args[1:]]
    if len(lists) == 1 and lists[0].exact and len(lists[0].items) <= MOST_MAPPED:
        return Seq([run.call(call.first, Call([item])) for item in lists[0].items])
    items = [any_item(run, each.items) for each in lists]
    if holds_rows(*items):
        return _mapped_rows(run, call.first, _any_combination(run, lists))
    with run.looping() as loop:
        result = run.call(call.first, Call([item.marked(frozenset([loop])) for item in items]))
        return Seq([scores.gather(run, result, marks_of(result), loop.site.tick - 1)], exact=False)


def _mapped_rows(run: Run, function: Value, arguments: Seq) -> Seq:
    """As a comprehension does it."""
    results = Seq([], True, run.tick)

    def apply_to(given: Value) -> None:
        containers.add_item(run, results, run.call(function, Call(list(items_of(run, given).items))))

    looping.for_loop(run, arguments, apply_to, lambda: None)
    return results


@effect("builtin_filters", "")
def filter_items(run: Run, call: Call) -> Value:
    items = items_of(run, call.at(1) or NONE)
    verdict = run.call(call.first, Call([any_item(run, items.items)]))
    return Seq(list(items.items), False).marked(items.marks | lasting(marks_of(verdict)))


def _compared_by(run: Run, call: Call, items: Seq) -> Marks:
    """The marks of what candidates are compared by."""
    key, compared = call.given("sort_key"), []
    with run.looping() as loop:
        for item in items.items[: containers.MOST_ITEMS]:
            if key is not None:
                is_setting = isinstance(item, Const | Data) and not holds_rows(item)
                item = run.call(key, Call([item.marked(frozenset([loop])) if is_setting else item]))
            compared.append(
                item.items[0].marked(item.marks) if isinstance(item, Seq) and item.items else item
            )
    marks = marks_of(*(scores.as_scored(run, each, [loop]) for each in compared))
    return marks | {loop.gathered} if has(marks, Score) else marks


@effect("builtin_extremes")
def extreme(run: Run, call: Call) -> Value:
    has_key = call.get("sort_key") is not None
    if not has_key and len(call.args) > 1:
        return statistics.extreme_of_several(run, call)
    if not has_key and isinstance(call.first, Data):
        return statistics.extreme(run, call)
    items = Seq(call.args) if len(call.args) > 1 else items_of(run, call.first)
    marks, item = _compared_by(run, call, items) | items.marks, any_item(run, items.items)
    if not has(marks, Score):
        if has_key or isinstance(item, Seq):
            return item.marked(lasting(marks))
        return statistics.extreme(run, call.replacing([items]))  # of a dict, the keys
    if not has_key and isinstance(item, Data):
        return Scalar(scores.select_best(run, marks, statistics.end_taken(call)))
    return item.marked(frozenset(of_kind(scores.select_best(run, marks), Selection)))


@effect("builtin_sorts")
def sort_items(run: Run, call: Call) -> Value:
    if isinstance(call.first, Data) and call.get("sort_key") is None:
        return filtering.sort(run, call_as("sorts", call.args[:1]))
    items = items_of(run, call.first)
    marks = _compared_by(run, call, items)
    order = scores.rank(run, marks).union(of_kind(marks, LearnedStatistic))
    return Seq(list(items.items), items.exact and len(items.items) < 2, run.tick).marked(
        without(items.marks, Ranking) | order
    )


@effect("builtin_largest", "")
def take_largest(run: Run, call: Call) -> Value:
    """`heapq.nlargest(n, items, key=...)`."""
    ordered = sort_items(run, call.replacing(call.args[1:]))
    return ordered.marked(scores.take_top(run, ordered.marks))
