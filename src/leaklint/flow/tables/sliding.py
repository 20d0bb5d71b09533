"""Windows that a loop moves along a series: whether they overlap, and whether they are rows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from leaklint.flow.values import Data, Position, Seq, Symbol, Value
from leaklint.workflow.marks import NO_MARKS, Excerpt, Lagged, Loop, Marks, Windowed, WindowsWithin, of_kind

# A sum of products of unknown numbers, as the factor before each product. The empty product is 1.
Terms = dict[frozenset[Hashable], float]
ONE: frozenset[Hashable] = frozenset()
DEEPEST_FORMULA = 6
MOST_TERMS = 8


def overlaps_next(low: Hashable, high: Hashable, loop: Loop) -> bool | None:
    """Whether `rows[low:high]` moves on by less than its width. None where that cannot be told."""
    if low is None or high is None:
        return None
    start = _terms(low)
    width, step = _sum(_terms(high), start, -1), _step(start, loop)
    if isinstance(low, Position) and isinstance(high, Position) and None not in (low.first, high.first):
        width = _sum(_terms(high.first), _terms(low.first), -1)  # two counters that move in step
    if listed := listed_starts(low):
        return None if isinstance(listed, Position) else False  # positions may be all that there are
    if not step or not width:
        return None
    if step.keys() != width.keys():
        return True if step == {ONE: 1} else None
    shares = {step[product] / width[product] for product in width}
    return 0 < shares.pop() < 1 if len(shares) == 1 else None


def is_window(loops: Sequence[Loop]) -> bool:
    """Whether the innermost loop counts through positions whose ends an outer one moves."""
    *outer, inner = loops
    numbers = (number for end in inner.bounds or () for product in _terms(end) for number in product)
    return any(isinstance(each, Data) and not each.marks.isdisjoint(outer) for each in numbers)


def excerpts_as_rows(marks: Marks, since: int) -> Marks:
    """Excerpts are the rows of a list that was made at tick `since`, before their loop began."""
    listed = (each for each in of_kind(marks, Excerpt) if each.loop.site.tick > since)
    return frozenset(Windowed(each.site) for each in listed if overlaps_next(each.low, each.high, each.loop))


def within_rows(result: Data, marks: Marks) -> Data:
    """For a value that was just made, in which the windows that `marks` speak of are no longer rows."""
    if windows := of_kind(marks, Lagged):
        result.marks = result.marks.difference(windows).union(WindowsWithin(each.site) for each in windows)
    return result


def nested_in(listed: Value) -> Marks:
    """The marks of the whole tables that a loop put in a list, each of which becomes one row."""
    items = listed.items if isinstance(listed, Seq) and not listed.exact else ()
    return NO_MARKS.union(*(each.marks for each in items if isinstance(each, Data) and each.is_table))


def as_rows_again(result: Data) -> Data:
    """For a value that was just made by merging its first two axes."""
    if windows := of_kind(result.marks, WindowsWithin):
        result.marks = result.marks.difference(windows).union(Windowed(each.site) for each in windows)
    return result


def listed_starts(low: Hashable) -> Data | None:
    """The row of a table that says where a window begins, as a list of events or of pixels does."""
    numbers = (number for product in _terms(low) for number in product)
    return next(
        (each for each in numbers if isinstance(each, Data) and each.rows and each.grain != "table"), None
    )


def _step(start: Terms, loop: Loop) -> Terms | None:
    """How much the start grows in each round."""
    step: Terms = {}
    for product, factor in start.items():
        for counter in product:
            if (stride := _stride_of(counter, loop)) is not None:
                moved = _product({product - {counter}: factor}, _terms(stride))
                if moved is None:
                    return None
                step = _sum(step, moved, 1)
    return step


def _stride_of(number: Hashable, loop: Loop) -> Hashable:
    """The counter is that of the loop, or of an earlier one that listed the borders."""
    loops = of_kind(number.marks, Loop) if isinstance(number, Position) else []
    strides = (each.stride or (1 if each.bounds else None) for each in loops if each not in loop.site.loops)
    return next(filter(None, strides), None)


def _terms(number: Hashable, depth: int = 0) -> Terms:
    if isinstance(number, int | float):
        return {ONE: number} if number else {}
    unknown: Terms = {frozenset([number]): 1}
    if not isinstance(number, Symbol) or len(number.formula) != 3 or depth > DEEPEST_FORMULA:
        return unknown
    operator, first, second = number.formula
    if operator not in ("+", "-", "*", "/", "//"):
        return unknown
    left, right = _terms(first, depth + 1), _terms(second, depth + 1)
    if operator in ("+", "-"):
        return _sum(left, right, 1 if operator == "+" else -1)
    if operator == "*":
        return _product(left, right) or unknown
    return _sum({}, left, 1 / right[ONE]) if right.keys() == {ONE} else unknown


def _sum(left: Terms, right: Terms, weight: float) -> Terms:
    total = {each: left.get(each, 0) + weight * right.get(each, 0) for each in left | right}
    return {product: factor for product, factor in total.items() if factor}


def _product(left: Terms, right: Terms) -> Terms | None:
    """None where a number would be squared, or the terms grow many."""
    if len(left) * len(right) > MOST_TERMS or any(a & b for a in left for b in right):
        return None
    total: Terms = {}
    for product, factor in left.items():
        total = _sum(total, {product | other: each for other, each in right.items()}, factor)
    return total
