"""Narrows rows by a slice, a mask or an index."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable

from leaklint.flow.run import Run
from leaklint.flow.values import Data, Symbol, Value
from leaklint.workflow.marks import NO_MARKS, Loop, Marks, lasting
from leaklint.workflow.rows import Cut, Resampling, Rows, Split, SplitKind

LONGEST_LOOK_BACK = 400  # a loop that starts further in than this leaves rows out on purpose


def split_of(run: Run, node: ast.AST, rows: Rows, kind: SplitKind, key: Hashable) -> Split:
    """The one split of these rows that `key` describes."""
    split = rows.splits.get((kind, key))
    if split is None:
        split = rows.splits[kind, key] = Split(run.site(node), kind, rows)
    return split


def repeatable_split(run: Run, node: ast.AST, rows: Rows, kind: SplitKind, key: Hashable) -> Split:
    """A split at this place, which divides the rows just as an earlier one with the same key did."""
    split = Split(run.site(node), kind, rows)
    split.first = run.first_splits.setdefault((rows.paths, rows.resamplings, kind, key), split)
    return split


def cleaned(run: Run, node: ast.AST, rows: Rows, marks: Marks = NO_MARKS) -> Rows:
    """A few rows are gone."""
    if not marks and rows.last_cut is not None and rows.last_cut.split.kind == "clean":
        return rows
    split = split_of(run, node, rows, "clean", marks)
    split.marks = marks
    return split.side(0)


def span(
    run: Run, node: ast.AST, rows: Rows, low: Hashable, high: Hashable, moving: Loop | None = None
) -> Rows:
    low = None if low == 0 else low
    high = None if isinstance(high, Symbol) and rows.same_as(high.length_of) else high
    if low is None and high is None:
        return rows
    if moving is None and (part := _part_of_union(rows, low, high)) is not None:
        return part
    bounds, side = ((None, low), 1) if high is None else ((low, high), 0)
    split = repeatable_split(run, node, rows, "span", bounds)
    split.bounds, split.moving = bounds, moving
    if bounds[0] is None:
        end = bounds[1]
        split.border = (
            end.share
            if isinstance(end, Symbol)
            else end
            if isinstance(end, str) or (isinstance(end, int) and end > 1)
            else None
        )
    return split.side(side)


def _part_of_union(rows: Rows, low: Hashable, high: Hashable) -> Rows | None:
    """`both[:len(train)]` is `train` again."""
    joined = rows.joined
    if joined is None or len(joined.parts) < 2 or any(c.split.kind == "span" for c in own_cuts(rows, joined)):
        return None
    if low is not None and high is not None:
        return None
    border, at = high if low is None else low, 1
    if isinstance(border, Symbol):
        if border.is_share or all(counted.contains(rows) for counted in border.lengths):
            return None
        at = len(joined.parts) - 1 if border.negative or len(border.lengths) > 1 else 1
    elif not isinstance(border, int) or len(joined.parts) > 2 or joined.parts[1].hint != "test":
        return None
    return _refilter(rows, joined, joined.parts[:at] if low is None else joined.parts[at:])


def _refilter(rows: Rows, joined: Rows, parts: tuple[Rows, ...]) -> Rows:
    return through(Rows.union(parts), own_cuts(rows, joined))


def own_cuts(rows: Rows, beyond: Rows) -> list[Cut]:
    """The cuts of `rows` that `beyond` has not passed, oldest first."""
    return sorted(rows.cuts - beyond.cuts, key=lambda cut: cut.split.site.tick)


def through(rows: Rows, cuts: Iterable[Cut]) -> Rows:
    for cut in cuts:
        rows = rows.cut(cut)
    return rows


def gathered(run: Run, node: ast.AST, rows: Rows, loop: Loop) -> Rows:
    """The rows that a loop has visited, one row or window at a time."""
    cut = rows.last_cut
    if (
        cut is not None
        and cut.split.kind == "span"
        and cut.split.moving is not None
        and rows.parent is not None
    ):
        rows = rows.parent
    if loop.bounds is None:
        return rows
    low, high = loop.bounds
    starts_late = bool(low.lengths) if isinstance(low, Symbol) else False
    starts_late |= isinstance(low, int) and low > LONGEST_LOOK_BACK
    if starts_late:
        return span(run, node, rows, low, None)
    counted = high.lengths if isinstance(high, Symbol) else frozenset()
    if heads := [each for each in counted if rows.contains(each) and not each.contains(rows)]:
        return min(heads, key=lambda each: sorted(cut.side for cut in each.cuts))
    runs_to_end = bool(counted) and isinstance(high, Symbol) and not high.is_share
    return rows if runs_to_end else span(run, node, rows, None, high)


def mask_cuts(run: Run, node: ast.AST, mask: Data) -> tuple[Cut, ...]:
    if not mask.cuts and mask.rows is not None:
        split = split_of(run, node, mask.rows, "mask", mask)
        split.marks = lasting(mask.every_mark)
        mask.cuts = (Cut(split, 0),)
    return mask.cuts


def select(run: Run, node: ast.AST, rows: Rows, selector: Data) -> Rows:
    """The rows that a mask or an array of positions names."""
    chosen = selector.rows
    assert chosen is not None
    is_mask = bool(selector.cuts)
    if not is_mask and selector.form not in ("index", "position") and not own_cuts(chosen, rows):
        if chosen.source is not rows.source and chosen.source.kind == "unknown":
            rows = split_of(run, node, rows, "unknown", selector.symbol or selector).side(0)
            rows.given_hint = rows.given_hint or chosen.hint
            return rows
        is_mask = True
    if not is_mask and rows.contains(chosen) and rows.resamplings <= chosen.resamplings:
        return chosen
    if is_mask and (part := _tagged_part(rows, selector.cuts)) is not None:
        return part
    # Positions or a mask from a table with the same rows: `X[mask_from_y]`.
    if not is_mask or not chosen.contains(rows):
        rows = through(rows, own_cuts(chosen, rows))
    if more := chosen.resamplings - rows.resamplings:
        rows = rows.resampled(*more)
    return through(rows, mask_cuts(run, node, selector)) if is_mask else rows


def _tagged_part(rows: Rows, cuts: tuple[Cut, ...]) -> Rows | None:
    """`both[both["is_train"] == 1]` is the table that was tagged so before the join."""
    joined = rows.joined
    if joined is None or len(cuts) != 1 or cuts[0].split.test != "equal":
        return None
    split, side = cuts[0]
    tags = next((joined.tags[name] for name in split.columns if name in joined.tags), None)
    if tags is None:
        return None
    parts = tuple(part for part, tag in zip(joined.parts, tags, strict=True) if (tag == split.value) != side)
    return _refilter(rows, joined, parts) if parts else None


def complement(run: Run, node: ast.AST, rows: Rows, removed: Data) -> Rows:
    """What `drop(index)` leaves."""
    cuts = [] if removed.rows is None else own_cuts(removed.rows, rows)
    for drawn in removed.rows.resamplings - rows.resamplings if removed.rows else ():
        if drawn.one_class:  # the rest of the rows, with part of one class gone
            rest = split_of(run, node, rows, "unknown", removed).side(0)
            return rest.resampled(Resampling(drawn.site, rows, False, drawn.by))
    cuts = [cut for cut in cuts if cut.split.kind != "clean"] or list(removed.cuts)
    if len(cuts) == 1 and removed.grain == "table":
        return rows.cut(cuts[0].opposite)
    marks = lasting(removed.every_mark).union(*(cut.split.marks for cut in cuts))
    if (
        any(cut.split.kind != "mask" for cut in cuts)
        or removed.form == "range"
        or (removed.rows and removed.rows.hint == "test")
    ):
        return split_of(run, node, rows, "unknown", removed).side(0)
    return cleaned(run, node, rows, marks)


def other_positions(run: Run, node: ast.AST, every: Value, some: Value) -> Data | None:
    """`set(every) - set(some)`, where both hold positions or labels of one table's rows."""
    if not (isinstance(every, Data) and isinstance(some, Data) and every.rows and some.rows):
        return None
    if not {every.form, some.form} <= {"index", "range"} or some.rows.contains(every.rows):
        return None
    return Data(complement(run, node, every.rows, some)).shaped("index")


def share_rows(rows: Rows, other: Rows | None) -> None:
    """Tables that are split, fitted or scored together have the same rows, wherever each was loaded."""
    if other is None or len(rows.paths) > 1 or len(other.paths) > 1 or rows.source is other.source:
        return
    hints = {[*side.lineage()][-1].given_hint for side in (rows, other)} - {None}
    if len(hints) < 2 and len(rows.cuts) == len(other.cuts) and other.source.kind != "aggregate":
        rows.source.timed |= other.source.timed
        other.source.alias = rows.source
