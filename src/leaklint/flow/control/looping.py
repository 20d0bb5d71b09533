"""Loops. A short one over known things is unrolled; any other runs once, for all its rounds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from leaklint.flow import containers
from leaklint.flow.control.branching import truth_of
from leaklint.flow.control.selections import control_dependence, settle_picks
from leaklint.flow.joining import differ
from leaklint.flow.names import role_hint
from leaklint.flow.run import Exit, Run
from leaklint.flow.tables.conversion import all_rounds, part_of_round
from leaklint.flow.tables.scores import stop_training
from leaklint.flow.values import (
    Alternatives,
    Const,
    Data,
    Dict,
    Estimator,
    Option,
    Position,
    Positions,
    Range,
    Scalar,
    Scope,
    Seq,
    Text,
    Value,
    holds_rows,
    leaves,
    marks_of,
    text_of,
)
from leaklint.workflow.events import Output, Score, Selection
from leaklint.workflow.marks import NO_MARKS, Carried, LearnedStatistic, Loop, Marks, has, of_kind
from leaklint.workflow.rows import Rows

MOST_ROUNDS = 48  # the product of all unrolled loops around a statement
MOST_NAMED = 12  # the same, for numbers that name columns or pick tables
FEWEST_ROUNDS, TICKS_OF_COSTLY_ROUND = 2, 500
DEEPEST_TUPLE, LONGEST_TUPLE = 3, 8  # of the tuples that a loop's variables are unpacked from


class Assigned(NamedTuple):
    """A variable or a field that the body of a loop assigns."""

    name: str
    counts: bool  # it is counted up or down
    owner: Scope | None = None  # of a field


def for_loop(
    run: Run,
    iterable: Value,
    bind: Callable[[Value], None],
    body: Callable[[], Exit],
    assigned: Iterable[Assigned] = (),
    *,
    counts_epochs: bool = False,
    each_tells: bool = False,
) -> Exit:
    """With `run.node` on the iterable. `bind` gives an item to the loop's variable.

    `each_tells` says that the body makes a column's name of each number, or picks a table by it.
    """
    seq = containers.items_of(run, iterable)
    rounds, exact = _rounds(run, seq, each_tells)
    outer = run.rounds, run.control, run.filtering
    run.rounds *= len(rounds)
    ended: Exit = None
    with run.looping() as loop:
        loop.unrolled, loop.over_rows = exact, _rows_gone_through(rounds)
        loop.bounds = iterable.bounds if isinstance(iterable, Range | Positions) else None
        loop.stride = iterable.stride if isinstance(iterable, Range | Seq) else None
        loop.counts_epochs = counts_epochs
        carried = [] if exact else _forget_constants(run, assigned, loop)
        for item in _telling_rounds(run, loop, rounds):
            held = _in_round(run, part_of_round(run, seq, item) or item, loop, seq.marks)
            bind(held)
            before = marks_of(held) if isinstance(held, Data) and held.grain is loop else None
            ended = body()
            if before is not None and (learned := of_kind(marks_of(held) - before, LearnedStatistic)):
                run.heap.touch(iterable)
                if run.recorder is not None:
                    run.recorder.merged(iterable, [iterable, held])
                iterable.marks = iterable.marks.union(learned)  # each row was edited in place
            run.control, run.filtering = outer[1:]
            if loop.left_by:
                bind(held.marked(loop.left_by))  # the variable keeps the candidate that was good enough
            if ended in ("break", "return", "raise"):
                break
    _show_in_next_round(carried)
    settle_picks(run, loop)
    run.rounds = outer[0]
    return ended if exact and ended in ("return", "raise") else None


def _telling_rounds(run: Run, loop: Loop, items: list[Value]) -> Iterator[Value]:
    """Of costly rounds over names that choose no code, such as folders, the first stand for the rest."""
    yield from items[:FEWEST_ROUNDS]
    is_costly = run.tick - loop.site.tick > FEWEST_ROUNDS * TICKS_OF_COSTLY_ROUND
    for item in items[FEWEST_ROUNDS:]:
        name = text_of(item)
        if not is_costly or loop.steers or name is None or role_hint(name):
            yield item


def while_loop(
    run: Run,
    test: Callable[[], Value],
    body: Callable[[], Exit],
    assigned: Iterable[Assigned],
    *,
    counts_epochs: bool = False,
) -> None:
    """With `run.node` on the test."""
    outer = run.control, run.filtering
    with run.looping() as loop:
        carried, loop.counts_epochs = _forget_constants(run, assigned, loop), counts_epochs
        if truth_of(going_on := test()) is not False:
            run.filtering |= (
                NO_MARKS if has(going_on.marks, Score) else control_dependence(run, going_on).filtering
            )
            body()
            going_on = test()
            if loop.trains and has(going_on.marks, (Score, Output)):  # as `if not going_on: break`
                run.filtering |= NO_MARKS.union(*control_dependence(run, going_on))
            stop_training(run, marks_of(going_on) | run.filtering - outer[1])
    _show_in_next_round(carried)
    run.control, run.filtering = outer


def leave_loop(run: Run) -> Exit:
    reasons = run.control | run.filtering
    stop_training(run, reasons)
    for loop in run.loops[-1:]:
        loop.left_by |= {each for each in of_kind(reasons, Selection) if each.varied == "threshold"}
    return "break"


def _rounds(run: Run, seq: Seq, each_tells: bool) -> tuple[list[Value], bool]:
    """What the variable holds in each pass, and whether the passes are the real rounds."""
    items = list(seq.items)
    constants = [item.value for item in items if isinstance(item, Const)]
    is_each_needed = any(map(_decides_flow, constants)) or (
        each_tells and len(items) * run.rounds <= MOST_NAMED
    )
    if len(items) > 1 and len(constants) == len(items) and not is_each_needed:
        marks = marks_of(*items)
        return [Position(None, marks) if isinstance(constants[0], int) else Scalar(marks)], False
    if not items:
        return [Scalar()], False  # it may have been filled where that could not be followed
    if len(items) * run.rounds > MOST_ROUNDS:
        if differ(items):
            run.report_limit(f"loops have more than {MOST_ROUNDS} rounds in all; one stood for the rest")
        return [containers.any_item(run, items)], False
    return items, seq.exact


def _rows_gone_through(items: list[Value]) -> Rows | None:
    """Those of which each round has a row, a batch, or a key that was made of a row's values."""
    held = (leaf.row if isinstance(leaf, Text) else leaf for leaf in leaves(items))
    return next(
        (each.rows for each in held if isinstance(each, Data) and each.rows and each.grain != "table"), None
    )


def _decides_flow(constant: object) -> bool:
    """Names, flags and backward offsets do; other numbers do not."""
    return isinstance(constant, str | bool) or (isinstance(constant, int) and constant < 0)


def _in_round(run: Run, item: Value, loop: Loop, marks: Marks, depth: int = 0) -> Value:
    """An item as the loop's variable holds it."""
    if isinstance(item, Alternatives) and holds_rows(item):
        options = [Option(path, _in_round(run, each, loop, marks, depth)) for path, each in item.options]
        return Alternatives(options).marked(item.marks)
    if isinstance(item, Seq) and (row := _row_in(run, item)):
        item = row.derive(item.marks)
    if isinstance(item, Seq) and _is_tuple(item) and depth < DEEPEST_TUPLE:
        return Seq([_in_round(run, part, loop, marks | item.marks, depth + 1) for part in item.items])
    if isinstance(item, Data) and item.rows is not None:
        return _rows_in_round(run, item, loop, marks)
    is_one_of_fitted = isinstance(item, Estimator) and item.state.fit and not loop.unrolled
    return item.marked(marks | {loop} if isinstance(item, Const | Data | Dict) or is_one_of_fitted else marks)


def _is_tuple(seq: Seq) -> bool:
    return seq.exact and len(seq.items) <= LONGEST_TUPLE and not (seq.born or seq.fields)


def _rows_in_round(run: Run, item: Data, loop: Loop, marks: Marks) -> Data:
    assert item.rows is not None
    cut, is_loaded = item.rows.last_cut, item.rows.source.kind == "file"
    loop.over_folds |= cut is not None and cut.split.kind == "folds" and isinstance(item, Positions)
    if item.grain == "table":
        return item
    if item.grain == "collected" or (isinstance(item.grain, Loop) and item.grain not in run.loops):
        item = all_rounds(run, item) if isinstance(item.grain, Loop) else item.copy()
        item.grain = loop
    if not is_loaded:
        return item.marked(marks | {loop})
    # The keys of a dict of counts are values of rows, but stand in the order of their counts.
    return (
        item.marked(
            frozenset(each for each in of_kind(marks, LearnedStatistic) if each.measure == "frequencies")
        )
        if marks
        else item
    )


def _row_in(run: Run, cells: Seq) -> Data | None:
    """A list that an earlier loop built anew from each row stands for that row."""
    cell = cells.items[0] if len(cells.items) == 1 and not cells.exact else None
    if isinstance(cell, Data) and isinstance(cell.grain, Loop) and cell.grain not in run.loops:
        return cell if cells.born >= cell.grain.site.tick else None
    return None


def _forget_constants(run: Run, assigned: Iterable[Assigned], loop: Loop) -> list[tuple[Scope, Carried]]:
    """One pass stands for every round, so a counter or a flag is not known to hold its first value."""
    carried = []
    for name, counts, owner in assigned:
        scope = owner or run.scope
        value = scope.names.get(name)
        held = in_any_round(value, loop, counts=counts) if isinstance(value, Const) else value
        if held is not None and not counts and _is_plain_number(value):
            carried.append((scope, mark := Carried(loop.site, name)))
            held = held.marked(frozenset([mark]))
        if held is not None and held is not value:
            run.heap.store(scope, name, held)
    return carried


def _is_plain_number(value: Value | None) -> bool:
    """A literal, or one such as infinity that nothing has shaped."""
    if isinstance(value, Const):
        return type(value.value) in (int, float) or value.value in ("inf", "-inf")
    return type(value) is Scalar and not value.marks and value.symbol is None


def _show_in_next_round(carried: list[tuple[Scope, Carried]]) -> None:
    """A best score that is printed above the line that updates it is reported one round later."""
    for scope, each in carried:
        if each.shown and (value := scope.names.get(each.name)):
            for selection in of_kind(marks_of(value), Selection):
                selection.shown = selection.shown or each.shown


def in_any_round(first: Const, loop: Loop, *, counts: bool) -> Data:
    """What a variable that starts as a constant may hold in some round."""
    marks = first.marks | {loop} if counts else first.marks
    if not counts or not isinstance(first.value, int):
        return Scalar(marks)
    counter = Position(None, marks)
    counter.first = first.value
    return counter
