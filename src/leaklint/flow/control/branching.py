"""Branches: each arm that may run starts from the same state, and the states that they leave are joined."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

from leaklint.flow.control.selections import Accesses, control_dependence
from leaklint.flow.control.states import Outcome, join_states
from leaklint.flow.heap import Changes
from leaklint.flow.joining import join
from leaklint.flow.run import Exit, Run
from leaklint.flow.values import (
    Alternatives,
    Const,
    Data,
    Estimator,
    Function,
    Instance,
    OpenSetting,
    Option,
    Seq,
    Symbol,
    Value,
    cuts_of,
    symbol_of,
)
from leaklint.workflow.events import Output, Score, Selection
from leaklint.workflow.marks import Loop, has, note_steering
from leaklint.workflow.site import PathCondition, conjoin

T = TypeVar("T")


class Decision(NamedTuple):
    """The paths on which a test is true and false."""

    true: PathCondition
    false: PathCondition


def truth_of(value: Value) -> bool | None:
    if isinstance(value, Const):
        return None if isinstance(value, OpenSetting) and isinstance(value.value, bool) else bool(value.value)
    if isinstance(value, Alternatives):
        truths = {truth_of(option.value) for option in value.options}
        return truths.pop() if len(truths) == 1 else None
    if isinstance(value, Seq):
        return True if value.exact and value.items else None
    return True if isinstance(value, Estimator | Function | Instance) or _is_side(value) else None


def _is_side(value: Value) -> bool:
    """A side of a split is never empty, so `if not self.train_set:` asks whether the split was made."""
    is_whole = isinstance(value, Data) and value.is_table and value.origin is None and not cuts_of(value)
    cut = value.rows.last_cut if isinstance(value, Data) and is_whole and value.rows else None
    return cut is not None and cut.split.kind == "holdout" and not has(value.marks, (Output, Score))


def decide(run: Run, test: Value) -> bool | Decision:
    """A test that the program has made before is the same branch again, and the path may settle it."""
    truth = truth_of(test)
    if truth is not None:
        note_steering(test.marks)
        return truth
    key, side = _question(test)
    branch = run.new_branch() if key is None else run.branches.setdefault(key, run.new_branch())
    if (taken := dict(run.condition).get(branch)) is not None:
        return taken == side
    return Decision(((branch, side),), ((branch, 1 - side),))


def _question(test: Value) -> tuple[Hashable, int]:
    """What a test asks, and which answer makes it true. None where the answer may change."""
    if not isinstance(test, Data) or test.grain != "table" or has(test.marks, Loop):
        return None, 0
    if len(cuts := cuts_of(test)) == 1:
        return cuts[0].split, min(cuts[0].side, 1)
    key, side = symbol_of(test), 0
    while isinstance(key, Symbol) and key.negates is not None:
        key, side = key.negates, 1 - side
    return key, side


def try_arm(run: Run, condition: PathCondition, arm: Callable[[], T]) -> tuple[T, Outcome]:
    """Runs an arm and leaves the state as it was."""
    outer, run.condition = run.condition, conjoin(run.condition, condition)
    result, changes = run.heap.try_out(arm)
    run.condition = outer
    return result, Outcome(condition, changes)


def fork(run: Run, arms: Sequence[tuple[PathCondition, Callable[[], Exit]]]) -> list[Exit]:
    """Runs blocks of which exactly one runs. Gives how each ended."""
    start = run.tick
    tried = [try_arm(run, condition, arm) for condition, arm in arms]
    alive = [outcome._replace(returns=ended == "return") for ended, outcome in tried if ended != "raise"]
    join_states(run, alive)
    if len(alive) == 1 and _has_events_since(run, start):
        run.condition = conjoin(run.condition, alive[0].condition)  # only this arm leads on
    return [ended for ended, _ in tried]


def _has_events_since(run: Run, tick: int) -> bool:
    workflow = run.workflow
    return any(events and events[-1].site.tick > tick for events in (workflow.fits, workflow.predictions))


def fork_values(run: Run, arms: Sequence[tuple[PathCondition, Callable[[], Value]]]) -> Value:
    """The same for expressions."""
    tried = [try_arm(run, condition, arm) for condition, arm in arms]
    join_states(run, [outcome for _, outcome in tried])
    return join(run, [Option(outcome.condition, value) for value, outcome in tried])


def choose_block(
    run: Run,
    test: Value,
    then: Callable[[], Exit],
    otherwise: Callable[[], Exit],
    accesses: Callable[[], Accesses],
) -> Exit:
    """`if test: then, else: otherwise`, with `run.node` on the test."""
    decision = decide(run, test)
    if isinstance(decision, bool):
        return then() if decision else otherwise()
    outer = run.control, run.filtering
    control, filtering = control_dependence(run, test, accesses)
    inner = run.control | control, run.filtering | filtering

    def under_test(block: Callable[[], Exit]) -> Exit:
        run.control, run.filtering = inner
        return block()

    exits = fork(
        run, [(decision.true, lambda: under_test(then)), (decision.false, lambda: under_test(otherwise))]
    )
    # After `if p > alpha: continue` the test decides for the rest of the round.
    if "continue" not in exits:
        run.control, run.filtering = outer
    else:
        run.control, run.filtering = inner[0] if has(control, Selection) else outer[0], inner[1]
    return common_exit(exits)


def run_aside(run: Run, block: Callable[[], Exit]) -> None:
    """Checks code that a setting leaves out. It changes nothing, but may supply names that are undefined."""
    returned = len(run.frame.returned)
    _, outcome = try_arm(run, ((run.new_branch(), 1),), block)
    del run.frame.returned[returned:]
    supplied = {key: value for key, value in outcome.changes.variables.items() if key[1] not in key[0].names}
    join_states(run, [outcome._replace(changes=Changes(supplied, {}))])


def choose_case(run: Run, blocks: Sequence[Callable[[], Exit]]) -> Exit:
    """One of several blocks runs, and it is not known which."""
    if len(blocks) < 2:
        return blocks[0]() if blocks else None
    branch = run.new_branch()
    return common_exit(fork(run, [(((branch, arm),), block) for arm, block in enumerate(blocks)]))


def common_exit(exits: list[Exit]) -> Exit:
    """How a branch ends: as the arm that lets the most code run afterwards."""
    return next(ended for ended in (None, "continue", "break", "return", "raise") if ended in exits)
