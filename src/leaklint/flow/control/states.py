"""Joins the states in which the arms of a branch left variables and objects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from leaklint.flow.heap import Changes
from leaklint.flow.joining import MOST_OPTIONS, itemwise, join, merged_dicts, representative
from leaklint.flow.run import Run
from leaklint.flow.values import (
    Alternatives,
    Data,
    Dict,
    Estimator,
    FittedState,
    GuardedFit,
    Mutable,
    Option,
    Seq,
    Value,
)
from leaklint.workflow.marks import NO_MARKS
from leaklint.workflow.site import PathCondition, conjoin


class Outcome(NamedTuple):
    condition: PathCondition
    changes: Changes
    returns: bool = False  # then the function's own variables no longer matter
    chosen: frozenset[int] = frozenset()  # addresses of the alternatives that only this arm works on


def join_states(run: Run, outcomes: Sequence[Outcome]) -> None:
    """Makes the join of the outcomes the present state."""
    edited = {address: pair[0] for outcome in outcomes for address, pair in outcome.changes.objects.items()}
    for address, target in edited.items():
        arms = [outcome for outcome in outcomes if address in outcome.chosen] or outcomes
        states = [(arm.condition, arm.changes.objects.get(address, (target, target))[1]) for arm in arms]
        state = states[0][1] if len(states) == 1 else _joined_state(run, target, states)
        if state is not target:
            run.heap.touch(target)
            target.restore(state)
    for scope, name in dict.fromkeys(key for outcome in outcomes for key in outcome.changes.variables):
        values = [
            Option(outcome.condition, value)
            for outcome in outcomes
            if not (outcome.returns and scope is run.scope)
            and (value := outcome.changes.variables.get((scope, name)) or scope.names.get(name))
        ]
        if values:
            run.heap.store(scope, name, joined := join(run, values))
            if run.recorder is not None:
                run.recorder.merged(joined, [value for _, value in values])


def _joined_state(run: Run, before: Mutable, states: list[tuple[PathCondition, Mutable]]) -> Mutable:
    if isinstance(before, FittedState):
        return _joined_fits(
            run, before, [(path, each) for path, each in states if isinstance(each, FittedState)]
        )
    arms = [Option(path, state) for path, state in states if isinstance(state, Value)]
    if isinstance(before, Seq):
        return _joined_list(run, before, arms)
    if isinstance(before, Dict):
        return merged_dicts(run, arms, [state for _, state in arms if isinstance(state, Dict)])
    if isinstance(before, Estimator):
        return _joined_settings(before, [state for _, state in arms if isinstance(state, Estimator)])
    joined = join(run, arms)
    assert isinstance(before, Data)
    return representative(run, joined) if isinstance(joined, Alternatives) else joined


def _joined_fits(
    run: Run, before: FittedState, states: list[tuple[PathCondition, FittedState]]
) -> FittedState:
    """A fit that may be switched on counts as on, so an arm that fitted nothing has no say."""
    joined = before.copy()
    unchanged = before.learned, before.fits, before.results
    refitted = [(path, each) for path, each in states if (each.learned, each.fits, each.results) != unchanged]
    joined.touched = max(state.touched for _, state in states)
    joined.name = before.name or min((state.name for _, state in states if state.name), default=None)
    if not refitted:
        return joined
    joined.learned = NO_MARKS.union(*(state.learned for _, state in refitted))
    is_total = len(refitted) == len(states)
    joined.fits = tuple(
        GuardedFit(conjoin(path, each.condition) if is_total else each.condition, each.fit)
        for path, state in refitted
        for each in state.fits
    )
    if len(joined.fits) > MOST_OPTIONS:
        run.report_limit(f"a model is fitted in more than {MOST_OPTIONS} arms; the rest were not followed")
        joined.fits = joined.fits[:MOST_OPTIONS]
    joined.results = {
        kind: join(run, [Option(path, each.results[kind]) for path, each in refitted if kind in each.results])
        for kind in dict.fromkeys(kind for _, state in refitted for kind in state.results)
    }
    return joined


def _joined_settings(before: Estimator, states: list[Estimator]) -> Estimator:
    changed = [state for state in states if state.call is not before.call] or [before]
    joined = max(changed, key=lambda state: sorted(state.call.kwargs)).copy()
    joined.marks = NO_MARKS.union(*(state.marks for state in states))
    return joined


def _joined_list(run: Run, before: Seq, arms: list[Option]) -> Seq:
    """An item that any arm adds may be there; one that any arm removes counts as gone."""
    lists = [state for _, state in arms if isinstance(state, Seq)]
    joined, kept = before.snapshot(), len(before.items)
    joined.marks = NO_MARKS.union(*(each.marks for each in lists))
    joined.exact = all(each.exact for each in lists)
    if len({len(each.items) for each in lists}) == 1:
        joined.items = itemwise(run, arms, [each.items for each in lists])
    elif all(each.items[:kept] == before.items for each in lists):
        joined.exact = False
        for each in sorted(lists, key=lambda each: -len(each.items)):
            joined.items += each.items[kept:]
    else:
        old = set(before.items)
        staying = old.intersection(*(each.items for each in lists))
        added = [item for each in lists for item in each.items if item not in old]
        joined.exact, joined.items = False, [item for item in before.items if item in staying] + added
    return joined
