"""Finds out what a call means: the user's code, a listed effect, a protocol, or nothing known."""

from __future__ import annotations

import ast
from functools import partial

from leaklint.flow import containers
from leaklint.flow.control.alternatives import for_each, for_each_argument
from leaklint.flow.effects import estimators, loading, objects, reshaping, scoring, training
from leaklint.flow.effects.catalogue import call_as
from leaklint.flow.effects.unknown import call_unknown, unknown_result
from leaklint.flow.libraries.lookup import is_library, listed_entry, object_entry, packages_that
from leaklint.flow.names import nodes_hint, speaks_of_augmenting, speaks_of_stopping, speaks_of_training
from leaklint.flow.python import access, container_methods, functions, library_objects, methods
from leaklint.flow.python.walker import Walker
from leaklint.flow.settings.files import holds_settings
from leaklint.flow.tables.conversion import as_table, is_surely_table, stand_in
from leaklint.flow.tables.deferred import defer_call
from leaklint.flow.tables.indexing import as_subset
from leaklint.flow.values import (
    NONE,
    Alternatives,
    Call,
    Class,
    Closure,
    Const,
    Data,
    Dict,
    Estimator,
    Expression,
    External,
    Function,
    Instance,
    LibraryObject,
    Mask,
    Method,
    Module,
    Positions,
    RandomGenerator,
    Scalar,
    Seq,
    Sink,
    Super,
    Value,
    WindowSpec,
    holds_rows,
    leaves,
    marks_of,
    texts_of,
)
from leaklint.workflow.events import Prediction
from leaklint.workflow.marks import Altered, has, lasting

# These hand their arguments on as they are, alternatives too.
_PASS_ARGUMENTS = (Function, Class, Closure, Method, Seq, Dict, Module, Super)
_OWN_CODE = (Function, Class, Instance, Super)
_NO_OBJECTS = (Sink, Closure, Method)


def evaluate_call(run: Walker, node: ast.Call) -> Value:
    callee = node.func
    if type(callee) is ast.Attribute:
        name, receiver, call = callee.attr, run.evaluate(callee.value), _arguments(run, node)
        if (receiver is NONE or type(receiver) in _NO_OBJECTS) and _uses_model(name, call):
            receiver = stand_in(run, run.cell.quotes(node).receiver)
        result = call_method(run, receiver, name, call)
    else:
        function = run.evaluate(callee)
        name = function.name.rpartition(".")[2] if type(function) is External else getattr(callee, "id", "")
        result = call_value(run, function, _arguments(run, node))
    if run.loops and speaks_of_training(name):
        run.loops[-1].counts_epochs = True
    if isinstance(result, Data) and result.rows and speaks_of_augmenting(name):
        return result.marked(frozenset([Altered(run.site())]))
    return result


def _uses_model(name: str, call: Call) -> bool:
    """Whatever it was taken for, what is fitted to rows or predicts them is a model."""
    return methods.object_effect(name) in ("fit", "predict") and holds_rows(call.first)


def _arguments(run: Walker, node: ast.Call) -> Call:
    call = Call([])
    for argument in node.args:
        value = run.evaluate(argument)
        if type(argument) is not ast.Starred:
            call.args.append(value)
        elif isinstance(value, Seq) and value.exact:
            call.args += value.items[: containers.MOST_ITEMS]
        else:
            call.spread.append(value)
    for keyword in node.keywords:
        value = run.evaluate(keyword.value)
        if keyword.arg is not None:
            call.kwargs[keyword.arg] = value
        elif isinstance(value, Dict):
            call.kwargs |= {
                key: each.marked(value.marks) for key, each in value.entries.items() if isinstance(key, str)
            }
            call.spread += [loose for _, loose in value.loose]
        else:
            call.spread.append(value)
    return call


def call_value(run: Walker, callee: Value, call: Call) -> Value:
    if isinstance(callee, Alternatives):
        return for_each(run, [callee], lambda option: call_value(run, option, call))
    if run.defers and not isinstance(callee, _PASS_ARGUMENTS) and not _only_shows(run, callee):
        return for_each_argument(run, callee, call, partial(_call_value, run))
    return _call_value(run, callee, call)


def _only_shows(run: Walker, callee: Value) -> bool:
    entry = run.libraries.entry(callee.name) if isinstance(callee, External) else None
    return isinstance(callee, Sink) or (entry is not None and entry.effect in ("reports", "plots"))


def _call_value(run: Walker, callee: Value, call: Call) -> Value:
    if isinstance(callee, External):
        if isinstance(callee, LibraryObject):
            return call_method(run, callee, "__call__", call)
        return chosen(_call_external(run, callee.name, call), callee)
    if isinstance(callee, Function):
        return chosen(functions.call_function(run, callee, call), callee)
    if isinstance(callee, Class):
        return chosen(
            library_objects.plain_instance(run, callee, call) or functions.instantiate(run, callee, call),
            callee,
        )
    if isinstance(callee, Estimator):
        return objects.call_estimator(run, call, callee)
    if isinstance(callee, Instance):
        return methods.call_instance(run, callee, call)
    if isinstance(callee, Method):
        return call_method(run, callee.receiver, callee.name, call)
    if isinstance(callee, Closure):
        return callee.body(call)
    if isinstance(callee, Sink):
        return scoring.report(run, call) if callee.reports else scoring.plot(run, call)
    if isinstance(callee, Data) and (names := texts_of(Seq(call.args))) and all(map(nodes_hint, names)):
        # A graph gives the attributes that it is called with, as a dict gives its items.
        return Seq([Seq([Const(name), access.read_attribute(run, callee, name)]) for name in names])
    if isinstance(callee, Data) and _may_be_network(run, callee, call):
        return objects.call_estimator(
            run, call, estimators.estimator_for(run, callee).marked(lasting(callee.marks))
        )
    return chosen(call_unknown(run, call), callee)


def chosen(result: Value, callee: Value) -> Value:
    """What chose the callee also shaped its result."""
    return result.marked(lasting(callee.marks)) if callee.marks else result


def _may_be_network(run: Walker, callee: Data, call: Call) -> bool:
    """In a program that uses networks, an unknown object that is called on rows is taken for one."""
    if callee.estimator is not None:
        return True
    if run.packages.isdisjoint(packages_that("have_networks")) or not holds_rows(call.first):
        return False
    is_undefined_name = callee.rows is None or callee.rows.source.site.node is getattr(run.node, "func", None)
    takes_text = call.get("text_options") is not None
    return not is_undefined_name and not takes_text and not has(marks_of(*call.values), Prediction)


def _call_external(run: Walker, name: str, call: Call) -> Value:
    call.package, call.name = name.partition(".")[0], name.rpartition(".")[2]
    entry = run.libraries.entry(name)
    if entry is not None:
        return run.apply(entry, call)
    if speaks_of_stopping(call.name) and not run.packages.isdisjoint(packages_that("have_networks")):
        return Closure(partial(training.schedule, run))  # it is given the figure that it watches
    if not is_library(name):
        return defer_call(run, call, partial(call_unknown, run)) or call_unknown(run, call)
    return defer_call(run, call, partial(reshaping.pass_through, run)) or _call_unlisted(run, call)


def _call_unlisted(run: Walker, call: Call) -> Value:
    """A function of a known library passes rows through. A class is given rows to wrap, and else settings."""
    if call.name[0].isupper():
        tables = [value for value in call.values if isinstance(value, Data) and value.rows]
        takes_rows = any(is_surely_table(table) or table.grain != "table" for table in tables)
    else:
        takes_rows = holds_rows(*call.values)
    if not takes_rows:
        return unknown_result(run, call)
    result = reshaping.pass_through(run, call)
    is_narrowed = any(isinstance(each, Positions | Mask) for each in call.values[1:])
    return as_subset(run, result) if is_narrowed else result


def call_method(run: Walker, receiver: Value, name: str, call: Call) -> Value:
    call.name = name
    if isinstance(receiver, Alternatives):
        return for_each(
            run, [receiver], lambda option: call_method(run, option, name, call.replacing(call.args))
        )
    is_own_code = isinstance(receiver, Instance) and receiver.estimator is None and receiver.of.find(name)
    if name in run.future_methods and not is_own_code and not call.args:
        return receiver
    if run.defers and not isinstance(receiver, _PASS_ARGUMENTS) and not is_own_code:
        return for_each_argument(
            run, receiver, call, lambda option, each: _call_method(run, option, name, each)
        )
    return _call_method(run, receiver, name, call)


def _call_method(run: Walker, receiver: Value, name: str, call: Call) -> Value:
    if isinstance(receiver, External):
        return _call_in_library(run, receiver, name, call)
    if isinstance(receiver, _OWN_CODE) and (listed := library_objects.listed_method(receiver, name)):
        return library_objects.call_listed(run, listed, receiver, call)
    if receiver.is_open_file and name in methods.READS_FILE and not holds_settings(receiver):
        return loading.load_object(run, call_as("loaders", [receiver]))
    if isinstance(receiver, Data):
        return methods.call_on_data(run, receiver, name, call)
    if name == "__class__":
        return call_value(run, access.read_attribute(run, receiver, name), call)
    if isinstance(receiver, Estimator):
        return objects.call_method(run, receiver, name, call)
    if isinstance(receiver, Instance):
        return methods.call_on_instance(run, receiver, name, call)
    if isinstance(receiver, Seq | Dict):
        return _call_on_container(run, receiver, name, call)
    if isinstance(receiver, Const):
        return methods.call_on_constant(run, receiver, name, call)
    if isinstance(receiver, Expression | WindowSpec):
        return methods.call_on_expression(run, receiver, name, call)
    if isinstance(receiver, Super) and name not in receiver.below.inherited:
        return NONE if name == "__init__" else methods.call_on_base(run, receiver.instance, name, call)
    if isinstance(receiver, Module | Class | Super | Sink):
        return call_value(run, access.read_attribute(run, receiver, name), call)
    return call_unknown(run, call)


def _call_in_library(run: Walker, receiver: External, name: str, call: Call) -> Value:
    qualified, as_object = f"{receiver.name}.{name}", object_entry(name)
    if isinstance(receiver, RandomGenerator):
        call.kwargs = call.kwargs | {"generator": receiver}
    elif isinstance(receiver, LibraryObject):
        call.kwargs = call.kwargs | {"self": receiver}
    shows_estimator = as_object is not None and as_object.effect in objects.PROTOCOL
    if shows_estimator and not is_library(qualified) and run.libraries.entry(qualified) is None:
        return methods.call_on_data(run, stand_in(run, receiver.name), name, call)
    return _call_external(run, qualified, call)


def _call_on_container(run: Walker, receiver: Seq | Dict, name: str, call: Call) -> Value:
    if isinstance(receiver, Dict):
        on_dict = container_methods.DICT_METHODS.get(name)
        if on_dict is None and (entry := listed_entry("methods/settings", name)):
            return run.apply(entry, call.replacing([receiver, *call.args]))
        if on_dict is None and name in receiver.entries:
            return call_value(run, receiver.entries[name], call)
        return on_dict(run, call, receiver) if on_dict else _call_on_splits(run, receiver, name, call)
    on_list = container_methods.LIST_METHODS.get(name)
    return on_list(run, call, receiver) if on_list else call_method(run, as_table(run, receiver), name, call)


def _call_on_splits(run: Walker, splits: Dict, name: str, call: Call) -> Value:
    """A dict of tables that has more methods than a dict applies them to each table."""
    tables = (each for each in leaves(splits.values()) if not isinstance(each, Alternatives))
    if not splits.entries or not all(isinstance(each, Data) and each.rows for each in tables):
        return Scalar(marks_of(splits))

    if (entry := listed_entry("methods/datasets", name)) and entry.effect == "savers":
        return run.apply(entry, call.replacing([splits, *call.args]))

    def on(table: Value) -> Value:
        return call_method(run, table, name, call.replacing(call.args))

    result = Dict({key: on(table) for key, table in splits.entries.items()}, run.tick)
    if (missing := splits.missing) is not None:
        result.missing = lambda key: on(missing(key))
    return result
