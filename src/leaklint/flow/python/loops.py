"""`for`, `while` and comprehensions."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from leaklint.documents.trees import nodes_in
from leaklint.flow import containers
from leaklint.flow.control import looping
from leaklint.flow.control.branching import truth_of
from leaklint.flow.control.selections import control_dependence
from leaklint.flow.effects import reshaping
from leaklint.flow.effects.catalogue import call_as
from leaklint.flow.names import counts_training, speaks_of_update
from leaklint.flow.python.access import stored_in
from leaklint.flow.python.assignment import assign
from leaklint.flow.python.definitions import name_of
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Exit
from leaklint.flow.tables import narrowing, projection
from leaklint.flow.values import (
    ColumnNames,
    Const,
    Data,
    Dict,
    Instance,
    Positions,
    Range,
    Scalar,
    Scope,
    Seq,
    Text,
    Value,
    holds_rows,
    marks_of,
    next_serial,
)
from leaklint.workflow.marks import NO_MARKS, Unsure, lasting

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
MOST_NAMES_TESTED = 48


def execute_for(run: Walker, node: ast.For | ast.AsyncFor) -> Exit:
    iterable = run.evaluate(node.iter)
    with run.at(node.iter):
        bind, body = partial(assign, run, node.target), partial(run.execute, node.body)
        assigned = _assigned(run, node.body)
        counts_epochs = isinstance(iterable, Range) and (
            _names_epochs(node.target, node.iter) or _runs_update(node)
        )
        places = _places_of_tables(run, node.iter) if isinstance(iterable, Range) else None
        tells = bool(places) or (isinstance(iterable, Seq) and iterable.exact and _names_columns(run, node))
        ended = looping.for_loop(
            run, places or iterable, bind, body, assigned, counts_epochs=counts_epochs, each_tells=tells
        )
    if ended is None:
        run.execute(node.orelse)
    return ended


def _names_epochs(*heading: ast.expr) -> bool:
    parts = (part for each in heading for part in nodes_in(each))
    return any(counts_training(_last_name(part)) for part in parts)


def _runs_update(loop: ast.For | ast.AsyncFor) -> bool:
    """`session.run(train_op)`, which may come after the first score of a round."""
    calls = (getattr(statement, "value", None) for statement in loop.body)
    firsts = (each.args[0] for each in calls if isinstance(each, ast.Call) and each.args)
    return any(speaks_of_update(_last_name(each)) for each in firsts)


def _last_name(node: ast.AST) -> str:
    """Of a variable or an attribute."""
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _places_of_tables(run: Walker, counted: ast.expr) -> Seq | None:
    """`range(len(tables))`, where each table is another part of the data."""
    match counted:
        case ast.Call(args=[ast.Call(args=[listed])]) if isinstance(seq := stored_in(run, listed), Seq):
            parts = {each.rows.hint for each in seq.items if isinstance(each, Data) and each.rows}
            if seq.exact and len(parts) == len(seq.items) > 1:
                return Seq([*map(Const, range(len(seq.items)))])
    return None


def _names_columns(run: Walker, node: ast.For | ast.AsyncFor) -> bool:
    """`frame[f"mean_{size}"] = ...`."""
    for target, _ in _targets(node.body):
        match target:
            case ast.Subscript(place, ast.JoinedStr() | ast.BinOp() | ast.Call()):
                frame = stored_in(run, place)
                return isinstance(frame, Data) and frame.is_table and frame.columns is not None
    return False


def execute_while(run: Walker, node: ast.While) -> Exit:
    with run.at(node.test):
        looping.while_loop(
            run,
            partial(run.evaluate, node.test),
            partial(run.execute, node.body),
            _assigned(run, node.body, counted_by=node.body),
            counts_epochs=_names_epochs(node.test),
        )
    run.execute(node.orelse)
    return None


def adds_to_itself(target: ast.expr, value: ast.expr) -> bool:
    """`start = start + step`."""
    is_sum = isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add)
    return is_sum and bool(name := name_of(target)) and name == name_of(getattr(value, "left", value))


def _assigned(
    run: Walker, body: Sequence[ast.stmt], counted_by: Sequence[ast.stmt] = ()
) -> Iterator[looping.Assigned]:
    """A `while` loop has no counter but one that the statements `counted_by` add to."""
    steps = (each for each in counted_by if isinstance(each, ast.Assign))
    counters = {name_of(each.targets[0]) for each in steps if adds_to_itself(each.targets[0], each.value)}
    for target, is_augmented in _targets(body):
        counts = is_augmented or (bool(counters) and name_of(target) in counters)
        if isinstance(target, ast.Name):
            yield looping.Assigned(target.id, counts)
        elif isinstance(target, ast.Attribute) and isinstance(
            owner := stored_in(run, target.value), Instance
        ):
            yield looping.Assigned(target.attr, counts, owner.scope)


def _targets(body: Sequence[ast.stmt]) -> Iterator[tuple[ast.expr, bool]]:
    """Each with whether its assignment is an augmented one."""
    for statement in body:
        if isinstance(statement, ast.AugAssign):
            yield statement.target, True
        elif isinstance(statement, ast.Assign):
            for target in statement.targets:
                yield from ((part, False) for part in getattr(target, "elts", [target]))
        elif isinstance(statement, ast.If | ast.For | ast.While | ast.With | ast.Try):
            yield from _targets([*statement.body, *getattr(statement, "orelse", ())])


def evaluate_comprehension(run: Walker, node: Comprehension) -> Value:
    outer = run.scope, run.filtering
    iterable = run.evaluate(node.generators[0].iter)
    run.scope, run.filtering = Scope(run.scope, next_serial()), NO_MARKS
    if isinstance(iterable, Data) and containers.iterates_names(iterable):
        iterable = projection.column_listing(iterable)
    if isinstance(iterable, ColumnNames) and _only_filters(node):
        outcome: Value = _filtered_names(run, node.generators[0], iterable)
    elif isinstance(iterable, Range | Positions) and (kept := _positions_kept(run, node, iterable)):
        outcome = kept
    else:
        outcome = Dict({}, run.tick) if isinstance(node, ast.DictComp) else Seq([], True, run.tick)
        _generate(run, node, 0, iterable, outcome)
    run.scope, run.filtering = outer
    return outcome


def _generate(run: Walker, node: Comprehension, level: int, iterable: Value, result: Seq | Dict) -> None:
    generator = node.generators[level]

    def body() -> Exit:
        if not all(_may_pass(run, condition, result) for condition in generator.ifs):
            return None
        if level + 1 < len(node.generators):
            _generate(run, node, level + 1, run.evaluate(node.generators[level + 1].iter), result)
        elif isinstance(node, ast.DictComp) and isinstance(result, Dict):
            containers.write_entry(run, result, run.evaluate(node.key), run.evaluate(node.value))
        elif not isinstance(node, ast.DictComp) and isinstance(result, Seq):
            containers.add_item(run, result, run.evaluate(node.elt))
        return None

    with run.at(generator.iter):
        looping.for_loop(run, iterable, partial(assign, run, generator.target), body)


def _may_pass(run: Walker, condition: ast.expr, result: Seq | Dict) -> bool:
    """An undecided condition guards the rest of the round."""
    test = run.evaluate(condition)
    if (truth := truth_of(test)) is not None:
        return truth
    with run.at(condition):
        control, filtering = control_dependence(run, test)
    run.control, run.filtering = run.control | control, run.filtering | filtering
    if isinstance(result, Seq):
        result.exact = False
        run.loops[-1].sorts_out |= holds_rows(test)
        run.loops[-1].skips_one |= isinstance(condition, ast.Compare) and type(condition.ops[0]) is ast.NotEq
        result.marks |= run.fact(Unsure) if _asks_membership(condition) and holds_rows(test) else NO_MARKS
    return True


def _asks_membership(test: ast.expr) -> bool:
    """Such a filter may leave out a whole side of a split."""
    test = _with_not_inside(test)
    return isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In | ast.NotIn)


def _only_filters(node: Comprehension) -> bool:
    if isinstance(node, ast.DictComp) or len(node.generators) > 1:
        return False
    target = node.generators[0].target
    return isinstance(node.elt, ast.Name) and isinstance(target, ast.Name) and node.elt.id == target.id


def _positions_kept(run: Walker, node: Comprehension, every: Data) -> Value | None:
    """`[i for i in range(len(frame)) if i not in chosen]`, or the same without a test."""
    match [*map(_with_not_inside, node.generators[0].ifs)] if _only_filters(node) else None:
        case []:
            return reshaping.to_list(run, call_as("lists", [every]))
        case [ast.Compare(ast.Name(), [ast.NotIn()], [ast.Name() | ast.Call(args=[ast.Name()]) as chosen])]:
            rest = narrowing.other_positions(run, every, run.evaluate(chosen))
            return rest if rest or not every.rows else Positions(narrowing.some_of(run, every.rows, node))
    return None


def _with_not_inside(test: ast.expr) -> ast.expr:
    """`not a in b` is `a not in b`."""
    match test:
        case ast.UnaryOp(ast.Not(), ast.Compare(item, [ast.In()], listed)):
            return ast.Compare(item, [ast.NotIn()], listed)
    return test


def _filtered_names(run: Walker, generator: ast.comprehension, names: Data) -> Data:
    """`[c for c in frame.columns if c not in ("id", "label")]` is the frame's columns less those."""
    for condition in generator.ifs:
        is_conjunction = isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And)
        for part in condition.values if isinstance(condition, ast.BoolOp) and is_conjunction else [condition]:
            assign(run, generator.target, Text(names.marks))
            match _with_not_inside(part):
                case ast.Compare(ast.Name(), [ast.NotIn() | ast.NotEq()], [excluded]):
                    names = projection.drop_columns(names, run.evaluate(excluded))
                case _:
                    names = _names_passing(run, generator.target, part, names)
    return names


def _names_passing(run: Walker, target: ast.expr, condition: ast.expr, names: Data) -> Data:
    """A test of the name alone, such as `c.startswith("tmp_")`, is decided for each known column."""
    passing = projection.drop_columns(names, Scalar(), lasting(marks_of(run.evaluate(condition))))
    reads_values = any(isinstance(node, ast.Subscript) for node in nodes_in(condition))
    if names.columns is None or len(names.columns.named) > MOST_NAMES_TESTED or reads_values:
        return passing

    def verdict(name: str) -> bool | None:
        assign(run, target, Const(name))
        return truth_of(run.evaluate(condition))

    passing.columns = names.columns.passing(verdict)
    return passing
