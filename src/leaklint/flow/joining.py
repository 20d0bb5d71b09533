"""One value that stands for several.

`join` is for the arms of a branch. It gives the same result in any order of the arms: what can be merged
is merged, and the rest is kept as alternatives. `summarise` is for the items of a list, whose order is the
program's own, so there the first item stands for those that differ from it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from leaklint.flow.merging import merge, merge_data, strength
from leaklint.flow.run import Run
from leaklint.flow.values import (
    CALLABLES,
    Alternatives,
    Const,
    Data,
    Dict,
    Estimator,
    Option,
    Scalar,
    Seq,
    Value,
    estimator_in,
    leaves,
    marks_of,
)
from leaklint.workflow.events import Output, Score, Selection
from leaklint.workflow.marks import NO_MARKS, Scaled, Unsure, has, lasting
from leaklint.workflow.site import PathCondition, conjoin, contradicts

DEEPEST = 4  # containers within containers
MOST_OPTIONS = 24
Joiner = Callable[[Run, Sequence[Option], int], Value]


def join(run: Run, outcomes: Sequence[Option], depth: int = 0) -> Value:
    """Each outcome comes with the arm that gives it."""
    first = outcomes[0].value
    if all(outcome.value is first for outcome in outcomes):
        return first
    options = _strongest(_flattened(outcomes))
    if (merged := _merged(run, options, depth, join)) is not None:
        return merged
    options = _merged_across_arms(run, outcomes, options, depth)
    if len(options) > MOST_OPTIONS:
        values = [value for _, value in options]
        if differ(values) or not all(isinstance(value, Data | Seq | Dict) for value in values):
            run.report_limit(f"a value has more than {MOST_OPTIONS} alternatives; only one was followed")
        return representative(run, Alternatives(options))
    run.defers = True
    # Which of several fitted models a later branch expects is seldom known.
    return Alternatives(options).marked(
        run.fact(Unsure) if any(map(_was_fitted_before, options)) else NO_MARKS
    )


def _was_fitted_before(option: Option) -> bool:
    fit = option.value.state.fit if isinstance(option.value, Estimator) else None
    return fit is not None and set(option.condition).isdisjoint(fit.site.condition)


def summarise(run: Run, values: Sequence[Value]) -> Value:
    if not values:
        return Scalar()
    return values[0] if len(values) == 1 else _summarise(run, [Option((), value) for value in values], 0)


def _summarise(run: Run, items: Sequence[Option], depth: int) -> Value:
    first = items[0].value
    if all(item.value is first for item in items):
        return first
    options = _strongest(_flattened(items))
    if (merged := _merged(run, options, depth, _summarise)) is not None:
        return merged
    values = list(dict.fromkeys(value for _, value in options))
    if all(isinstance(value, CALLABLES) for value in values):
        branch = run.new_branch()
        return join(run, [Option(((branch, arm),), value) for arm, value in enumerate(values)])
    summary = values[0]
    for value in values[1:]:
        summary = merge(run, summary, value) or _standing_for(run, summary, value)
    return summary


def _standing_for(run: Run, first: Value, other: Value) -> Value:
    if isinstance(first, Data) and isinstance(other, Data):
        choices = frozenset(mark for mark in other.every_mark if isinstance(mark, Selection | Score | Output))
        differ = has(first.every_mark, Scaled) != has(other.every_mark, Scaled)
        return first.marked(choices | (run.fact(Unsure) if differ else NO_MARKS))
    if isinstance(first, Estimator) and isinstance(other, Estimator):
        lead = other if other.state.fits and not first.state.fits else first
        return lead.marked(first.marks | other.marks | run.fact(Unsure))
    if isinstance(first, Seq) and isinstance(other, Seq):
        return max(first, other, key=lambda side: len(side.items)).marked(first.marks | other.marks)
    return first.marked(lasting(other.marks))


def differ(items: list[Value]) -> bool:
    """Whether the items hold tables with different rows, so that one cannot stand for all."""
    firsts = (
        next((leaf for leaf in leaves([item]) if isinstance(leaf, Data) and leaf.is_table), None)
        for item in items
    )
    return len({table.rows.paths for table in firsts if table and table.rows and table.rows.cuts}) > 1


def possible_options(run: Run, value: Alternatives) -> list[Option]:
    """Those that the path so far leaves open."""
    return [each for each in value.options if not contradicts(each.condition, run.condition)] or value.options


def representative(run: Run, value: Alternatives) -> Value:
    """For code that takes one value: the option of which most is known, whichever arm it came from."""
    options = [option.value for option in possible_options(run, value)]
    return options[0] if len(options) == 1 else max(options, key=_how_well_known).marked(run.fact(Unsure))


def _how_well_known(value: Value) -> tuple[object, ...]:
    rows, estimator = value.rows if isinstance(value, Data) else None, estimator_in(value)
    name = estimator.call.name if estimator else (rows and rows.label) or ""
    return strength(value), len(rows.cuts) if rows else 0, len(marks_of(value)), type(value).__name__, name


def _flattened(outcomes: Sequence[Option]) -> list[Option]:
    options = []
    for outcome in outcomes:
        if isinstance(outcome.value, Alternatives):
            inner = [
                each for each in outcome.value.options if not contradicts(each.condition, outcome.condition)
            ]
            inner = inner or outcome.value.options
            options += [Option(conjoin(outcome.condition, each.condition), each.value) for each in inner]
        else:
            options.append(outcome)
    return options


def _strongest(options: list[Option]) -> list[Option]:
    """None, and a value of which nothing is known, give way to a table or an object."""
    strengths = [strength(value) for _, value in options]
    top = max(strengths)
    if min(strengths) == top:
        return options
    strong = [option for option, each in zip(options, strengths, strict=True) if each == top]
    weak = [option.value for option, each in zip(options, strengths, strict=True) if each < top]
    if all(isinstance(value, Data) for _, value in strong):
        for other in weak:
            strong = [Option(condition, _absorbing(value, other)) for condition, value in strong]
        return strong
    marks = NO_MARKS.union(*(each.marks if isinstance(each, Const) else lasting(each.marks) for each in weak))
    return [Option(condition, value.marked(marks)) for condition, value in strong]


def _absorbing(value: Value, weak: Value) -> Value:
    if isinstance(value, Data) and isinstance(weak, Data):
        return merge_data(value, weak, value.rows)
    return value.marked(weak.marks)


def _merged(run: Run, options: Sequence[Option], depth: int, joiner: Joiner) -> Value | None:
    """None unless one value describes all the options."""
    values = [option.value for option in options]
    if all(value is values[0] for value in values):
        return values[0]
    lists = [value for value in values if isinstance(value, Seq)]
    if len(lists) == len(values) and depth < DEEPEST:
        return _merged_lists(run, options, lists, depth + 1, joiner)
    mappings = [value for value in values if isinstance(value, Dict)]
    if len(mappings) == len(values) and depth < DEEPEST:
        return merged_dicts(run, options, mappings, depth + 1, joiner)
    merged: Value | None = values[0]
    for value in values[1:]:
        merged = merged and merge(run, merged, value)
    return merged


def _merged_across_arms(run: Run, arms: Sequence[Option], options: list[Option], depth: int) -> list[Option]:
    """Merges what the arms made of each earlier alternative, so that successive branches do not multiply."""
    own = {taken for arm in arms for taken in arm.condition}
    earlier: dict[PathCondition, list[Option]] = {}
    for option in options:
        earlier.setdefault(tuple(sorted(set(option.condition) - own)), []).append(option)
    kept: list[Option] = []
    for condition, group in earlier.items():
        merged = _merged(run, group, depth, join) if condition and len(group) == len(arms) else None
        kept += group if merged is None else [Option(condition, merged)]
    return kept


def _merged_lists(
    run: Run, options: Sequence[Option], lists: list[Seq], depth: int, joiner: Joiner
) -> Seq | None:
    first, marks = lists[0], NO_MARKS.union(*(each.marks for each in lists))
    if all(each.items is first.items for each in lists):
        return first.marked(marks)
    born, are_exact = min(each.born for each in lists), all(each.exact for each in lists)
    items = [item for each in lists for item in each.items]
    if are_exact and all(len(each.items) == len(first.items) for each in lists):
        merged = Seq(itemwise(run, options, [each.items for each in lists], depth, joiner), True, born)
        merged.fields = first.fields if all(each.fields == first.fields for each in lists) else ()
    elif are_exact and any(isinstance(item, Data | Estimator) for item in items):
        return None
    elif all(len(each.items) == 1 for each in lists) and (
        one := _merged(run, _firsts(options, lists), depth, joiner)
    ):
        merged = Seq([one], False, born)
    else:
        merged = Seq(list(dict.fromkeys(items)), False, born)
    merged.part = first.part if all(each.part == first.part for each in lists) else None
    merged.stride = first.stride if all(each.stride == first.stride for each in lists) else None
    return merged.marked(marks)


def _firsts(arms: Sequence[Option], lists: list[Seq]) -> list[Option]:
    return [Option(arm.condition, each.items[0]) for arm, each in zip(arms, lists, strict=True)]


def itemwise(
    run: Run, arms: Sequence[Option], lists: list[list[Value]], depth: int = 1, joiner: Joiner = join
) -> list[Value]:
    """Joins the items at each position of equally long lists, one list for each arm."""
    return [
        joiner(run, [Option(arm.condition, item) for arm, item in zip(arms, items, strict=True)], depth)
        for items in zip(*lists, strict=True)
    ]


def merged_dicts(
    run: Run, arms: Sequence[Option], mappings: list[Dict], depth: int = 1, joiner: Joiner = join
) -> Dict:
    merged = Dict({}, min(each.born for each in mappings))
    for key in dict.fromkeys(key for each in mappings for key in each.entries):
        pairs = zip(arms, mappings, strict=True)
        found = [Option(arm.condition, each.entries[key]) for arm, each in pairs if key in each.entries]
        merged.entries[key] = joiner(run, found, depth)
    merged.missing = next((each.missing for each in mappings if each.missing), None)
    merged.loose = list(dict.fromkeys(pair for each in mappings for pair in each.loose))
    return merged.marked(NO_MARKS.union(*(each.marks for each in mappings)))
