"""Narrows rows by a slice, a mask or an index."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeVar

from leaklint.flow.run import Run
from leaklint.flow.tables import sliding
from leaklint.flow.values import (
    Data,
    Mask,
    Position,
    Positions,
    Range,
    RowSelector,
    Symbol,
    Value,
    cuts_of,
    marks_of,
)
from leaklint.workflow.marks import (
    NO_MARKS,
    LearnedStatistic,
    Loop,
    Marks,
    Origin,
    PartPositions,
    Shuffled,
    Subset,
    Unsure,
    has,
    lasting,
    of_kind,
)
from leaklint.workflow.rows import Hint, Resampling, Rows
from leaklint.workflow.site import Site
from leaklint.workflow.splits import (
    Cleaning,
    Cut,
    GraphSplit,
    MaskSplit,
    Order,
    RandomSplit,
    Span,
    Split,
    Stride,
    may_be_same_order,
)

LONGEST_LOOK_BACK = 400  # a loop that starts further in than this leaves rows out on purpose
S = TypeVar("S", bound=Split)


def split_of(run: Run, rows: Rows, variant: type[S], key: Hashable) -> S:
    """The one split of these rows that `key` describes."""
    split = rows.splits.get((variant.kind, key))
    if not isinstance(split, variant):
        split = rows.splits[variant.kind, key] = variant(run.site(), rows)
    return split


def some_of(run: Run, rows: Rows, key: Hashable) -> Rows:
    """Rows that are chosen by means that are not known."""
    return split_of(run, rows, Split, key).side(0)


def repeating(run: Run, split: S, key: Hashable) -> S:
    """Makes a new split the same division as an earlier one of the same rows, order and key."""
    rows = split.parent
    earlier = run.first_splits.setdefault((rows.paths, rows.resamplings, split.kind, key), [])
    split.first = next((each for each in earlier if may_be_same_order(each.order, split.order)), split)
    if split.first is split:
        earlier.append(split)
    return split


def cleaned(run: Run, rows: Rows, marks: Marks = NO_MARKS) -> Rows:
    """A few rows are gone, and `marks` decided which."""
    if not marks and rows.last_cut is not None and rows.last_cut.split.kind == "clean":
        return rows
    split = split_of(run, rows, Cleaning, marks)
    split.marks = marks
    return split.side(0)


def part_called(run: Run, rows: Rows, hint: Hint) -> Rows:
    """Of something that may hold several tables, the rows that go by a name such as `train`."""
    if rows.given_hint == hint:
        return rows
    if hint not in rows.children:
        part = rows.children[hint] = run.new_rows(rows.source.kind)
        part.given_hint = hint
    return rows.children[hint]


def side_called(run: Run, rows: Rows, hint: Hint) -> Rows:
    """One side of the split that comes with a graph."""
    return named_side(run, rows, hint, rows.source.site, GraphSplit)


def side_listed_in(run: Run, rows: Rows, positions: Value) -> Rows | None:
    """The rows that positions name, of which only their list's name is known."""
    lists = of_kind(marks_of(positions), PartPositions)
    if not lists or len({each.part for each in lists}) > 1 or rows.hint == lists[0].part:
        return None
    return named_side(run, rows, lists[0].part, lists[0].site)


def named_side(run: Run, rows: Rows, hint: Hint, divided: Site, variant: type[Split] = Split) -> Rows:
    with run.back_at(divided):
        side = split_of(run, rows, variant, "sides").side(("train", "test", "validation").index(hint))
    side.given_hint = hint
    return side


def span(
    run: Run,
    rows: Rows,
    low: Hashable,
    high: Hashable,
    order: Order | None = None,
    moving: Loop | None = None,
) -> Rows:
    """`rows[low:high]`."""
    low = None if low == 0 else low
    high = None if isinstance(high, Symbol) and rows.same_as(high.length_of) else high
    if low is None and high is None:
        return rows
    if moving is None and (part := _part_of_union(rows, low, high)) is not None:
        return part
    split = Span(run.site(), rows)
    split.low, split.high = (None, low) if high is None else (low, high)
    split.order, split.moving = order, moving
    split.border = _border(split.high) if split.low is None else None
    return repeating(run, split, (split.low, split.high)).side(1 if high is None else 0)


def _border(end: Hashable) -> float | str | None:
    if isinstance(end, Symbol):
        from_end = end.formula[1] if end.negative else None
        return round(1 - from_end.share, 6) if isinstance(from_end, Symbol) and from_end.share else end.share
    return end if isinstance(end, str) or (isinstance(end, int) and end > 1) else None


def stride(run: Run, rows: Rows, start: int, step: int, order: Order | None) -> Rows:
    """`rows[start::step]`. The odd rows are the other side of the even ones."""
    split = Stride(run.site(), rows)
    split.start, split.step, split.order = 0 if step == 2 else start % step, step, order
    return repeating(run, split, (split.start, step)).side(start % 2 if step == 2 else 0)


def _part_of_union(rows: Rows, low: Hashable, high: Hashable) -> Rows | None:
    """`both[:len(train)]` is `train` again."""
    joined = rows.joined
    if joined is None or len(joined.parts) < 2 or (low is not None and high is not None):
        return None
    if any(cut.split.kind == "span" for cut in rows.cuts_beyond(joined)):
        return None
    seam = _seam(rows, joined.parts, high if low is None else low)
    if seam is None:
        return None
    return _refiltered(rows, joined, joined.parts[:seam] if low is None else joined.parts[seam:])


def _seam(rows: Rows, parts: tuple[Rows, ...], border: Hashable) -> int | None:
    """How many of the joined parts lie before a border, if it lies between two."""
    if not isinstance(border, Symbol):
        return 1 if isinstance(border, int) and len(parts) == 2 and parts[1].hint == "test" else None
    if border.is_share or all(counted.contains(rows) for counted in border.lengths):
        return None
    return len(parts) - 1 if border.negative or len(border.lengths) > 1 else 1


def _refiltered(rows: Rows, joined: Rows, parts: tuple[Rows, ...]) -> Rows:
    return Rows.union(parts).through(rows.cuts_beyond(joined))


def visited(run: Run, rows: Rows, loop: Loop) -> Rows:
    """The rows that a loop has gone through, one row or window at a time."""
    window = rows.last_cut.split if rows.last_cut else None
    if isinstance(window, Span) and window.moving is not None:
        rows = window.parent
        if (starts := sliding.listed_starts(window.low)) and starts.rows and not rows.same_as(starts.rows):
            return _named_after(some_of(run, rows, starts.rows), starts.rows, rows)
    if loop.bounds is None:
        return rows
    low, high = loop.bounds
    counted = high.lengths if isinstance(high, Symbol) else frozenset()
    start = window.low if isinstance(window, Span) and window.moving is not None else None
    if isinstance(start, Symbol) and start.is_share and isinstance(high, int):
        return some_of(run, rows, window)  # the counter is multiplied, so its bounds are no positions
    if (isinstance(low, Symbol) and low.lengths) or (isinstance(low, int) and low > LONGEST_LOOK_BACK):
        return span(run, rows, low, high if isinstance(high, Symbol) and high.is_share else None)
    if heads := [each for each in counted if rows.contains(each) and not each.contains(rows)]:
        return min(heads, key=lambda each: sorted(cut.side for cut in each.cuts))
    runs_to_end = bool(counted) and isinstance(high, Symbol) and not high.is_share
    return rows if runs_to_end else span(run, rows, None, high)


def mask_cuts(run: Run, mask: Data) -> tuple[Cut, ...]:
    """What any table lets through when it is used as a mask."""
    if isinstance(mask, Mask) or mask.rows is None:
        return cuts_of(mask)
    split = split_of(run, mask.rows, Split if has(mask.marks, Subset) else MaskSplit, mask)
    split.marks = lasting(mask.every_mark)
    if has(mask.marks, Shuffled) and not has(mask.every_mark, Origin):
        split.order = Order("shuffle", mask)  # a list of flags that was shuffled
    return (Cut(split, 0),)


def named_rows(run: Run, table: Data, labels: Data) -> Rows | None:
    """The rows of `table` that another table's index names.

    An index that was numbered anew no longer names its own rows, but the first rows of `table`.
    """
    if misplaced := _misplaced(run, table, labels):
        return misplaced
    index, rows = labels.layout.numbering, table.rows
    if not isinstance(labels, Positions) or index is None or rows is None or index == table.layout.numbering:
        return labels.rows
    narrowed = [cut for cut in index.rows.cuts_beyond(rows) if cut.split.kind != "clean"]
    if not narrowed or not rows.contains(index.rows):
        return labels.rows
    if not index.rows.same_as(labels.rows):
        return some_of(run, rows, labels)
    return span(run, rows, None, run.symbols.length(index.rows), table.layout.order)


def _misplaced(run: Run, table: Data, positions: Data) -> Rows | None:
    """Positions within one side of a split name any rows of the whole table."""
    rows, among = table.rows, positions.among if isinstance(positions, RowSelector) else None
    if (
        rows is None
        or among is None
        or rows.hint
        or has(table.marks, (Subset, Unsure))
        or not rows.contains(among)
    ):
        return None
    cut = positions.rows.last_cut if positions.rows else None
    if cut is None or not any(each.split.shuffled or each.split.rotates for each in among.cuts_beyond(rows)):
        return None
    drawn = rows.splits.setdefault(cut.split, RandomSplit(cut.split.site, rows, "holdout"))
    drawn.shuffled = True
    return drawn.side(cut.side)


def select(run: Run, rows: Rows, selector: Data) -> Rows:
    """The rows that a mask or an array of positions names."""
    chosen = selector.rows
    assert chosen is not None
    is_mask = isinstance(selector, Mask)
    if not isinstance(selector, Mask | Positions | Position) and not chosen.cuts_beyond(rows):
        if chosen.source is not rows.source and chosen.source.kind == "unknown":
            rows = some_of(run, rows, selector.symbol or selector)
            rows.given_hint = rows.given_hint or chosen.hint
            return rows
        is_mask = True
    if not is_mask and rows.contains(chosen) and rows.resamplings <= chosen.resamplings:
        return chosen
    if (part := _tagged_part(rows, cuts_of(selector))) is not None:
        return part
    # Positions or a mask from a table with the same rows: `X[mask_from_y]`.
    if not is_mask or not chosen.contains(rows):
        rows = _named_after(rows.through(chosen.cuts_beyond(rows)), chosen, rows)
    if more := chosen.resamplings - rows.resamplings:
        rows = rows.resampled(*more)
    return rows.through(mask_cuts(run, selector)) if is_mask else rows


def _named_after(part: Rows, chosen: Rows, whole: Rows) -> Rows:
    """`outputs[val_index]` holds validation rows, whichever table the positions were taken from."""
    if part is not whole and part.name is None and part.hint is None and chosen.hint is not None:
        part.given_hint = chosen.hint
        if alias := chosen.best_alias:
            part.add_alias(alias._replace(holds="selector"))
    return part


def _tagged_part(rows: Rows, cuts: tuple[Cut, ...]) -> Rows | None:
    """`both[both["is_train"] == 1]` is the table that was tagged so before the join."""
    joined = rows.joined
    if joined is None or len(cuts) != 1:
        return None
    split, side = cuts[0]
    tags = next((joined.tags[name] for name in split.columns if name in joined.tags), None)
    if tags is None or not isinstance(split, MaskSplit) or not split.is_by_value:
        return None
    parts = tuple(part for part, tag in zip(joined.parts, tags, strict=True) if (tag == split.value) != side)
    return _refiltered(rows, joined, parts) if parts else None


def complement(run: Run, rows: Rows, removed: Data) -> Rows:
    """What is left once the rows that `removed` names are dropped."""
    listed = side_listed_in(run, rows, removed)
    if listed is not None and listed.last_cut is not None:
        return named_side(
            run, rows, "test" if listed.hint == "train" else "train", listed.last_cut.split.site
        )
    gone = removed.rows
    for drawn in gone.resamplings - rows.resamplings if gone else ():
        if drawn.one_class:  # the rest of the rows, with part of one class gone
            return some_of(run, rows, removed).resampled(Resampling(drawn.site, rows, False, drawn.by))
    cuts = [cut for cut in gone.cuts_beyond(rows) if cut.split.kind != "clean"] if gone else []
    cuts = cuts or list(cuts_of(removed)) or _one_of_each_group(rows, gone)
    if len(cuts) == 1 and removed.grain == "table":
        return rows.cut(cuts[0].opposite)
    divides = isinstance(removed, Range) or (gone is not None and gone.hint == "test")
    is_listed = gone is not None and gone.source.kind == "made" and not has(removed.marks, LearnedStatistic)
    if (
        divides
        or (is_listed and removed.is_table and not cuts)
        or any(cut.split.kind != "mask" for cut in cuts)
    ):
        return some_of(run, rows, removed)
    return cleaned(run, rows, lasting(removed.every_mark).union(*(cut.split.marks for cut in cuts)))


def _one_of_each_group(rows: Rows, kept: Rows | None) -> list[Cut]:
    """De-duplicating by some columns divides the rows once the others are asked for."""
    return [cut for cut in kept.cuts_beyond(rows) if cut.split.columns] if kept else []


def other_positions(run: Run, every: Value, some: Value) -> Data | None:
    """`set(every) - set(some)`, where both hold positions or labels of one table's rows."""
    if not (isinstance(every, Positions | Range) and isinstance(some, Positions | Range)):
        return None
    named = named_rows(run, every, some)
    if every.rows is not None and named is None:
        return Positions(some_of(run, every.rows, some.bounds or some))
    if every.rows is None or named is None or named.contains(every.rows):
        return None
    return Positions(complement(run, every.rows, some if named is some.rows else some.on(named)))


def share_rows(rows: Rows, other: Rows | None) -> None:
    """Tables that are split, fitted or scored together have the same rows, wherever each was loaded."""
    if other is None or len(rows.paths) > 1 or len(other.paths) > 1 or rows.source is other.source:
        return
    if (own := other.paths[0][0]).kind == "made" and own.alias is not None:
        return  # one array of constant labels may serve several tables
    hints = {[*side.lineage()][-1].given_hint for side in (rows, other)} - {None}
    if len(hints) < 2 and len(rows.cuts) == len(other.cuts) and other.source.kind != "aggregate":
        rows.source.timed |= other.source.timed
        other.source.alias = rows.source
