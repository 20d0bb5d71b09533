"""`if`, conditional expressions, `try` and `match`."""

from __future__ import annotations

import ast
from functools import partial
from typing import TypeGuard

from leaklint.documents.trees import nodes_in
from leaklint.flow.control import branching
from leaklint.flow.control.selections import Accesses, control_dependence
from leaklint.flow.control.states import join_states
from leaklint.flow.heap import Changes
from leaklint.flow.libraries.lookup import is_library
from leaklint.flow.names import starts_code
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Exit
from leaklint.flow.tables.conversion import operand
from leaklint.flow.tables.elementwise import combine
from leaklint.flow.values import (
    Class,
    Const,
    Data,
    External,
    Function,
    Module,
    OpenSetting,
    Scalar,
    Setting,
    Table,
    Value,
    holds_rows,
    marks_of,
)
from leaklint.workflow.events import Selection
from leaklint.workflow.marks import Compared, note_steering, of_kind


def execute_if(run: Walker, node: ast.If) -> Exit:
    test = run.evaluate(node.test)
    with run.at(node.test):
        then, otherwise = partial(run.execute, node.body), partial(run.execute, node.orelse)
        if _is_option(test, node.test) and branching.truth_of(test) is not None and not _is_in_rounds(run):
            taken, other = (node.body, node.orelse) if test.value else (node.orelse, node.body)
            if _only_leaves(taken) and not _is_constructing(run):
                test = Scalar()  # all that follows is what the option starts
            elif other and _does_nothing(taken):
                branching.run_aside(run, partial(run.execute, other))
        return branching.choose_block(run, test, then, otherwise, partial(_accesses, node))


def _is_option(test: Value, node: ast.expr) -> TypeGuard[Const]:
    """A setting, or a constant such as `RETRAIN` that says what to run."""
    if type(test) is not Const:
        return isinstance(test, Setting)
    return any(name.isupper() and starts_code((name,), [test.value]) for name in _names_in(node))


def _is_in_rounds(run: Walker) -> bool:
    """Within a loop, an option says how to train rather than what to run."""
    return any(not loop.unrolled for loop in run.loops)


def _is_constructing(run: Walker) -> bool:
    """While an object is made, an option says how to make it."""
    return any(getattr(function, "name", "") == "__init__" for function in run.active)


def _only_leaves(block: list[ast.stmt]) -> bool:
    return bool(block) and _does_nothing(block) and isinstance(block[-1], ast.Return | ast.Raise)


def _does_nothing(block: list[ast.stmt]) -> bool:
    """Whether a block at most says something and leaves."""
    return all(map(_is_idle, block))


def _is_idle(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Raise() | ast.Return(None | ast.Constant()):
            return True
        case ast.Expr(ast.Call(args=[ast.Constant(str()) | ast.JoinedStr()], keywords=[])):
            return True
    return False


def _accesses(node: ast.If) -> Accesses:
    parts = [part for statement in (*node.body, *node.orelse) for part in nodes_in(statement)]
    targets = [part for part in parts if isinstance(getattr(part, "ctx", None), ast.Store)]
    targets += [part.value for part in parts if isinstance(part, ast.Attribute) and part.attr == "update"]
    skips_round = any(isinstance(arm[-1], ast.Continue) for arm in (node.body, node.orelse) if arm)
    return Accesses(_names_in(node.test), frozenset(map(_root, targets)) - {""}, skips_round)


def _accesses_of_conditional(node: ast.IfExp) -> Accesses:
    """It keeps the variables that its arms hand on, and not those that they only compute with."""
    handed_on = (each for arm in (node.body, node.orelse) for each in getattr(arm, "elts", [arm]))
    return Accesses(_names_in(node.test), frozenset(map(_root, handed_on)) - {""})


def _names_in(node: ast.expr) -> frozenset[str]:
    return frozenset(_root(part) for part in nodes_in(node) if isinstance(part, ast.Name | ast.Attribute))


def _root(node: ast.AST) -> str:
    """The variable or field that an expression is, or is an item of."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def evaluate_conditional(run: Walker, node: ast.IfExp) -> Value:
    test = run.evaluate(node.test)
    decision = branching.decide(run, test)
    if isinstance(decision, bool):
        return run.evaluate(node.body if decision else node.orelse)
    arms = [
        (decision.true, partial(run.evaluate, node.body)),
        (decision.false, partial(run.evaluate, node.orelse)),
    ]
    result = branching.fork_values(run, arms)
    is_of_row = isinstance(test, Data) and test.rows is not None and test.grain != "table"
    if isinstance(test, Data) and is_of_row and not holds_rows(result):
        return combine([test, operand(run, result)]).to(Table)
    with run.at(node.test):
        control, filtering = control_dependence(run, test, partial(_accesses_of_conditional, node))
    if all(each.with_literal for each in of_kind(marks_of(test), Compared)):
        return result.marked(control)  # `f1(y, hits) if hits.sum() > 0 else 0` only guards
    return result.marked(
        control.union(each for each in of_kind(filtering, Selection) if each.varied == "epoch")
    )


def execute_try(run: Walker, node: ast.Try | ast.TryStar) -> Exit:
    """The body is taken to succeed. Handlers only supply what it leaves undefined."""
    ended = run.execute(node.body) or run.execute(node.orelse)
    for handler in node.handlers:
        returned = len(run.frame.returned)
        handled, outcome = branching.try_arm(run, ((run.new_branch(), 1),), partial(_handle, run, handler))
        if ended == "raise":
            ended = handled
        else:
            supplied = {
                key: value
                for key, value in outcome.changes.variables.items()
                if key[1] not in key[0].names or _is_found_instead(key[0].names[key[1]], value)
            }
            outcome = outcome._replace(changes=Changes(supplied, {}))
            if returned or ended == "return":
                del run.frame.returned[returned:]
        join_states(run, [outcome])
    return run.execute(node.finalbody) or ended


def _is_found_instead(tried: Value, fallback: Value | None) -> bool:
    """The project's own code, imported by another path where the first one leads nowhere."""
    is_missing = type(tried) is External and not is_library(tried.name)
    return is_missing and isinstance(fallback, Function | Class | Module)


def _handle(run: Walker, handler: ast.ExceptHandler) -> Exit:
    if handler.name:
        run.store(run.scope, handler.name, Scalar())
    return run.execute(handler.body)


def execute_match(run: Walker, node: ast.Match) -> Exit:
    subject, cases = run.evaluate(node.subject), node.cases
    if isinstance(subject, Const) and not isinstance(subject, OpenSetting):
        note_steering(subject.marks)
        literal = [case for case in cases if isinstance(case.pattern, ast.MatchValue) and case.guard is None]
        hits = [case for case in literal if _literal_of(case) == subject.value]
        cases = hits[:1] or [case for case in cases if case not in literal]
    return branching.choose_case(run, [partial(run.execute, case.body) for case in cases])


def _literal_of(case: ast.match_case) -> object:
    return getattr(getattr(case.pattern, "value", None), "value", None)
