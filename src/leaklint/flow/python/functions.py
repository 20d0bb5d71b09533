"""Defines the user's functions and classes, and interprets calls of them."""

from __future__ import annotations

import ast

from leaklint.flow.effects import machines
from leaklint.flow.effects.unknown import call_unknown
from leaklint.flow.hints import role_hint
from leaklint.flow.joining import join
from leaklint.flow.python.access import bound
from leaklint.flow.python.assignment import bind
from leaklint.flow.run import Frame, Run
from leaklint.flow.values import (
    NONE,
    Call,
    Class,
    Data,
    Dict,
    Function,
    FunctionKind,
    Instance,
    Scope,
    Seq,
    Value,
    marks_of,
)

DEEPEST_CALL = 50
MOST_VISITS = 64  # of one call in the source; later ones are summarised as calls of unknown code
DECORATORS: dict[str, FunctionKind] = {
    "staticmethod": "static",
    "classmethod": "class",
    "property": "property",
    "cached_property": "property",
}


def make_function(run: Run, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
    args = node.args
    positional = [*args.posonlyargs, *args.args]
    pairs = [
        *zip(positional[::-1], args.defaults[::-1], strict=False),
        *zip(args.kwonlyargs, args.kw_defaults, strict=True),
    ]
    defaults = {arg.arg: run.evaluate(default) for arg, default in pairs if default is not None}
    return Function(node, run.scope, run.cell, run.statement, defaults)


def define_function(run: Run, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = make_function(run, node)
    for decorator in node.decorator_list:
        name = decorator.id if isinstance(decorator, ast.Name) else getattr(decorator, "attr", "")
        if name in ("setter", "deleter"):
            return
        function.kind = DECORATORS.get(name, function.kind)
    bind(run, node.name, function)
    if run.cell.path == run.project.main.path:
        run.defined.append(function)


def define_class(run: Run, node: ast.ClassDef) -> None:
    bases = [run.evaluate(base) for base in node.bases]
    outer, body = run.scope, Scope(run.scope)
    run.scope = body
    defined = len(run.defined)
    run.execute(node.body)
    del run.defined[defined:]  # methods are reached through their class
    run.scope = outer
    made = Class(node, run.cell, body.names, bases)
    for member in body.names.values():
        if isinstance(member, Function) and member.scope is body:
            member.scope, member.owner = outer, made
    bind(run, node.name, made)
    if run.cell.path == run.project.main.path:
        run.defined.append(made)


def instantiate(run: Run, of: Class, call: Call) -> Instance:
    instance = Instance(of, run.site(call.node))
    run.entered.add(of.node)
    kinds = [run.knowledge.effect(name) for name in of.library_bases]
    kind = next((kind for kind in kinds if kind in ("networks", "evaluators", "stoppers")), None)
    if kind is None and of.library_bases and of.find("forward") is not None:
        kind = "networks"
    if kind is not None:
        is_loss = kind == "networks" and "loss" in of.node.name.lower()
        made = Call(call.node, call.args, call.kwargs, of.node.name)
        instance.machine = machines.construct(run, made, "evaluators" if is_loss else kind)
    initialiser = bound(of.find("__init__"), of, instance)
    if initialiser is not None:
        run.call(initialiser, call)
    else:  # a dataclass or a named tuple
        fields = [part.target for part in of.node.body if isinstance(part, ast.AnnAssign)]
        names = [field.id for field in fields if isinstance(field, ast.Name)]
        instance.scope.names |= dict(zip(names, call.args, strict=False)) | call.kwargs
        for name in names if call.spread else ():
            instance.scope.names.setdefault(name, call.spread[0])
        if finish := bound(of.find("__post_init__"), of, instance):
            run.call(finish, Call(call.node, []))
    return instance


def call_function(run: Run, function: Function, call: Call) -> Value:
    node = function.node
    visits = run.calls[call.node, node] = run.calls.get((call.node, node), 0) + 1
    if len(run.active) >= DEEPEST_CALL:
        run.give_up(f"calls nest more than {DEEPEST_CALL} deep; the deeper ones were not followed")
    if node in run.active or visits > MOST_VISITS or len(run.active) >= DEEPEST_CALL:
        return call_unknown(run, call)
    scope = Scope(function.scope)
    scope.names = _parameters(run, function, call)
    # A lambda is part of the statement that holds it, so a trace need not name its call.
    is_lambda = isinstance(node, ast.Lambda)
    caller = run.caller if is_lambda or call.node is node else run.site(call.node)
    outer = run.scope, run.cell, run.statement, run.frame, run.caller, run.selecting
    frame = Frame(function)
    run.scope, run.cell, run.statement = scope, function.cell, function.statement
    run.frame, run.caller = frame, caller
    run.entered.add(node)
    run.active.append(node)
    if isinstance(node, ast.Lambda):
        frame.returned.append(run.evaluate(node.body))
    else:
        run.execute(node.body)
    run.active.pop()
    run.scope, run.cell, run.statement, run.frame, run.caller, run.selecting = outer
    if frame.yielded:
        return Seq(frame.yielded, exact=False)
    # The last `return` is the usual path; earlier ones tend to be guards and caches.
    return join(run, frame.returned[::-1]) if frame.returned else NONE


def _parameters(run: Run, function: Function, call: Call) -> dict[str, Value]:
    args = function.node.args
    given = call.args if function.receiver is None else [function.receiver, *call.args]
    positional = [*args.posonlyargs, *args.args]
    names = {arg.arg: value for arg, value in zip(positional, given, strict=False)}
    keywords = dict(call.kwargs)
    for arg in (*positional[len(given) :], *args.kwonlyargs):
        name = arg.arg
        value = keywords.pop(name, None) or function.defaults.get(name)
        names[name] = value or (_spread_item(call) if call.spread else _any_argument(run, call, name))
    if args.vararg:
        names[args.vararg.arg] = Seq(given[len(positional) :] + call.spread, not call.spread)
    if args.kwarg:
        rest = names[args.kwarg.arg] = Dict(dict(keywords.items()))
        rest.loose = [(Data(), value) for value in call.spread]
    return names


def _spread_item(call: Call) -> Value:
    spread = call.spread[0]
    return Data(None, marks_of(spread)) if isinstance(spread, Seq | Dict) else spread


def _any_argument(run: Run, call: Call, name: str) -> Value:
    """For a function that is never called: its parameters' names are the only ones that there are."""
    value = run.unknown(call.node)
    assert value.rows is not None
    value.rows.name, value.rows.given_hint = name, role_hint(name)
    return value
