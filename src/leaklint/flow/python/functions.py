"""Defines the user's functions and classes, and binds the arguments of their calls."""

from __future__ import annotations

import ast
from functools import lru_cache, partial

from leaklint.documents.trees import nodes_in
from leaklint.flow.control import calling
from leaklint.flow.effects import estimators
from leaklint.flow.effects.catalogue import bind as bind_entry
from leaklint.flow.effects.unknown import call_unknown
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.names import role_hint, speaks_of_rows
from leaklint.flow.python import library_objects
from leaklint.flow.python.access import bound
from leaklint.flow.python.assignment import bind, setter_of
from leaklint.flow.python.walker import Walker
from leaklint.flow.tables.conversion import tables_of_dataset, unknown_called
from leaklint.flow.tables.requests import fulfil, request_of
from leaklint.flow.values import (
    Call,
    Class,
    Const,
    Dict,
    External,
    Function,
    FunctionKind,
    Instance,
    Option,
    Scalar,
    Scope,
    Seq,
    Value,
    leaves,
    marks_of,
    next_serial,
)

DECORATORS: dict[str, FunctionKind] = {
    "staticmethod": "static",
    "classmethod": "class",
    "property": "property",
    "cached_property": "property",
}
# A class that derives from a library's class of one of these kinds is of that kind too.
INHERITED_KINDS = ("networks", "evaluators", "stoppers")


def make_function(run: Walker, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
    args = node.args
    positional = [*args.posonlyargs, *args.args]
    pairs = [
        *zip(positional[::-1], args.defaults[::-1], strict=False),
        *zip(args.kwonlyargs, args.kw_defaults, strict=True),
    ]
    defaults = {arg.arg: run.evaluate(default) for arg, default in pairs if default is not None}
    return Function(node, run.scope, run.cell, run.statement, defaults)


def define_function(run: Walker, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = make_function(run, node)
    for decorator in node.decorator_list:
        name = decorator.id if isinstance(decorator, ast.Name) else getattr(decorator, "attr", "")
        if name == "setter":
            bind(run, setter_of(node.name), function)
        if name in ("setter", "deleter"):
            return
        function.kind = DECORATORS.get(name, function.kind)
    decorated: Value = function
    for decorator in reversed(node.decorator_list):
        if library_objects.is_library_decorator(run, decorator):
            with run.at(decorator):
                decorated = run.call(run.evaluate(decorator), Call([decorated]))
    bind(run, node.name, decorated)
    if not run.imports_open and run.cell.path == run.project.main.path:
        run.defined.append(function)


def define_class(run: Walker, node: ast.ClassDef) -> None:
    bases = [run.evaluate(base) for base in node.bases]
    outer, body = run.scope, Scope(run.scope, next_serial())
    run.scope = body
    defined = len(run.defined)
    run.execute(node.body)
    del run.defined[defined:]  # methods are reached through their class
    run.scope = outer
    made = Class(node.name, node, run.cell, body.names, bases)
    made.is_record, made.predicts = made.find("__init__") is None, made.find("predict") is not None
    library_objects.inherit(run, made)
    for member in body.names.values():
        if isinstance(member, Function) and member.scope is body:
            member.scope, member.owner = outer, made
    bind(run, node.name, made)
    if not run.imports_open and run.cell.path == run.project.main.path:
        run.defined.append(made)


def instantiate(run: Walker, of: Class, call: Call) -> Instance:
    instance = Instance(of, run.site(), Scope(None, next_serial()))
    run.entered.add(of.node)
    run.instances[of] = instance
    if (entry := _inherited_entry(run, of)) is not None:
        instance.estimator = estimators.construct(
            run, bind_entry(entry, Call(call.args, call.kwargs, of.name))
        )
    if parser := library_objects.base_with_effect(run, of, "option_parsers"):
        instance.base = run.call(External(parser), Call([]))
    initialiser = bound(of.find("__init__"), of, instance)
    if initialiser is not None:
        run.call(initialiser, call)
    elif inherited := of.library_methods.get("__init__"):
        library_objects.call_listed(run, inherited, instance, call)
    else:
        _fill_fields(run, instance, call)
    if instance.estimator is None and (request := request_of(of.node, call)):
        instance.request = request
        fulfil(request, tables_of_dataset(run, instance), instance.site.tick)
    return instance


def _inherited_entry(run: Walker, of: Class) -> Entry | None:
    entries = (run.libraries.entry(name) for name in of.library_bases)
    kind = next((entry.effect for entry in entries if entry and entry.effect in INHERITED_KINDS), None)
    if kind is None and of.library_bases and of.find("forward") is not None:
        kind = "networks"
    return Entry(kind) if kind else None


def _fill_fields(run: Walker, instance: Instance, call: Call) -> None:
    """As a dataclass or a named tuple does."""
    of = instance.of
    names = _fields_of(of)
    instance.scope.names |= dict(zip(names, call.args, strict=False)) | call.kwargs
    for name in names if call.spread else ():
        instance.scope.names.setdefault(name, call.spread[0])
    given = instance.scope.names
    instance.scope.names = {
        name: value for name in names if (value := given.get(name) or of.find(name))
    } | given
    if finish := bound(of.find("__post_init__"), of, instance):
        run.call(finish, Call([]))


def _fields_of(of: Class) -> list[str]:
    own = (part.target for part in of.node.body if isinstance(part, ast.AnnAssign))
    inherited = (name for base in reversed(of.own_bases) for name in _fields_of(base))
    return list(dict.fromkeys([*inherited, *(field.id for field in own if isinstance(field, ast.Name))]))


def parameter_names(function: Function) -> list[str]:
    args: ast.arguments = function.node.args
    return [arg.arg for arg in (*args.posonlyargs, *args.args, *args.kwonlyargs)]


def call_function(run: Walker, function: Function, call: Call) -> Value:
    return run.patience.follow(function, call, partial(_follow, run, function, call)) or call_unknown(
        run, call
    )


def _follow(run: Walker, function: Function, call: Call) -> Value:
    start = run.tick
    run.note_callee(function)
    result = calling.follow(
        run, function, call, partial(_interpret, run, function, call), partial(call_unknown, run, call)
    )
    if request := request_of(function.node, call):
        fulfil(request, leaves([result]), start)
    return result


def _interpret(run: Walker, function: Function, call: Call) -> Value:
    node, scope = function.node, Scope(function.scope, next_serial())
    scope.names = _parameters(run, function, call)
    run.entered.add(node)
    if isinstance(node, ast.Lambda):
        return calling.enter(
            run,
            function,
            scope,
            lambda: run.frame.returned.append(Option((), run.evaluate(node.body))),
            is_inline=True,
        )
    return calling.enter(run, function, scope, lambda: run.execute(node.body), is_inline=False)


def _parameters(run: Walker, function: Function, call: Call) -> dict[str, Value]:
    args: ast.arguments = function.node.args
    given = call.args if function.receiver is None else [function.receiver, *call.args]
    positional = [*args.posonlyargs, *args.args]
    names = {arg.arg: value for arg, value in zip(positional, given, strict=False)}
    keywords = dict(call.kwargs)
    for name in (arg.arg for arg in (*positional[len(given) :], *args.kwonlyargs)):
        is_open = run.node is function.node and (
            name in _modes_of(function.node) or _is_optional_part(function, name)
        )
        value = keywords.pop(name, None) or (None if is_open else function.defaults.get(name))
        # For a function that is never called, its parameters' names are the only ones that there are.
        names[name] = value or (_spread_item(call) if call.spread else _unknown_argument(run, function, name))
    if args.vararg:
        names[args.vararg.arg] = Seq(given[len(positional) :] + call.spread, not call.spread)
    if args.kwarg:
        rest = names[args.kwarg.arg] = Dict(dict(keywords.items()))
        rest.loose = [(Scalar(), value) for value in call.spread]
    return names


def _unknown_argument(run: Walker, function: Function, name: str) -> Value:
    value = unknown_called(run, name)
    if value.rows and function.owner and getattr(function.node, "name", "") == "fit":
        value.rows.source.is_for_fitting = value.rows.hint is None
    return value


def _is_optional_part(function: Function, name: str) -> bool:
    """`test_data=None`, which callers that are not in sight may well give."""
    default = function.defaults.get(name)
    return (
        isinstance(default, Const)
        and default.value is None
        and role_hint(name) == "test"
        and speaks_of_rows(name)
    )


@lru_cache(maxsize=16)
def _modes_of(function: ast.AST) -> frozenset[str]:
    """The names that it compares with text. Callers that are not in sight may ask for any such mode."""
    tests = (node for node in nodes_in(function) if isinstance(node, ast.Compare))
    with_text = (test for test in tests if isinstance(getattr(test.comparators[0], "value", None), str))
    return frozenset(test.left.id for test in with_text if isinstance(test.left, ast.Name))


def _spread_item(call: Call) -> Value:
    spread = call.spread[0]
    return Scalar(marks_of(spread)) if isinstance(spread, Seq | Dict) else spread
