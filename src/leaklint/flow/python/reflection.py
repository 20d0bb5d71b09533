"""Built-in functions that work on attributes, records and other functions."""

from __future__ import annotations

from functools import reduce
from typing import cast

from leaklint.flow import containers
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.effects.estimators import STEP_STATISTICS
from leaklint.flow.effects.unknown import call_unknown
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.python import access, assignment, imports, library_objects
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Run
from leaklint.flow.tables.conversion import as_record, stand_in
from leaklint.flow.values import (
    NONE,
    Call,
    Class,
    Closure,
    Const,
    Data,
    Dict,
    Estimator,
    Function,
    Imported,
    Instance,
    Module,
    Scalar,
    Scope,
    Seq,
    Setting,
    Super,
    Table,
    Text,
    Value,
    marks_of,
    next_serial,
    text_of,
    texts_of,
)
from leaklint.workflow.marks import lasting, note_steering


@effect("builtin_attribute_getters", "")
def get_attribute(run: Run, call: Call) -> Value:
    owner, name = call.first, text_of(call.at(1))
    if name is not None:
        note_steering(marks_of(call.args[1]))
        return run.read_attribute(owner, name)
    if isinstance(owner, Module) and isinstance(run, Walker) and (classes := imports.classes_of(run, owner)):
        return containers.any_item(run, classes)  # a registry
    if isinstance(owner, Data) and owner.rows is not None and owner.grain != "table":
        return owner.to(Table)  # a field of a batch
    return run.unknown(lasting(marks_of(*call.args)))


@effect("builtin_evaluations", "")
def look_up_name(run: Run, call: Call) -> Value:
    """`eval` of a dotted name. Where only its ends are known, any of the functions and classes that fit."""
    first, *rest = (text_of(call.first) or "").split(".")
    note_steering(call.first.marks)
    if all(map(str.isidentifier, rest)) and (named := _variable(run, first)):
        return reduce(run.read_attribute, rest, named)
    start, end = (isinstance(call.first, Text) and call.first.pattern) or ("", "")
    names = [name for name in run.scope.module.names if name.startswith(start) and name.endswith(end)]
    fitting = (_variable(run, name) for name in (names if start or end else ()))
    callables: list[Value] = [each for each in fitting if isinstance(each, Function | Class)]
    return containers.any_item(run, callables) if callables else call_unknown(run, call)


def _variable(run: Run, name: str) -> Value | None:
    value = run.scope.find(name)
    return (
        imports.member(cast(Walker, run), value.module, value.name) if isinstance(value, Imported) else value
    )


@effect("builtin_globals", "")
def global_variables(run: Run, call: Call) -> Value:
    variables = Dict({}, run.tick)
    variables.missing = lambda key: look_up_name(run, Call([key]))
    return variables


@effect("global_dicts", "")
def session_state(run: Run, call: Call) -> Value:
    """An app's other pages and earlier runs may have stored anything in it, so no constant holds."""
    run.heap.touch(run.session)
    run.session.entries = {
        key: each for key, each in run.session.entries.items() if not isinstance(each, Const)
    }
    run.session.missing = lambda key: stand_in(run, text_of(key) or "state")
    return run.session


@effect("builtin_types", "")
def type_of(run: Run, call: Call) -> Value:
    return call.first.of if isinstance(call.first, Instance) else run.apply(Entry("descriptions"), call)


@effect("builtin_attribute_setters", "")
def set_attribute(run: Run, call: Call) -> Value:
    name = text_of(call.at(1))
    return NONE if name is None else assignment.set_attribute(run, call.first, name, call.at(2) or NONE)


@effect("builtin_attribute_tests", "")
def has_attribute(run: Run, call: Call) -> Value:
    owner, name = call.first, text_of(call.at(1))
    if isinstance(owner, Estimator) and name and name.endswith("_") and owner.kind in STEP_STATISTICS:
        return Const(True) if owner.state.learned else Scalar()  # such attributes show that it is fitted
    if isinstance(owner, Dict) and isinstance(owner.entries.get(name), Setting):
        return Const(True)
    if not isinstance(owner, Instance) or name is None:
        return Scalar()
    if name in owner.scope.names or owner.of.find(name) is not None:
        return Const(True)
    return Scalar() if owner.estimator or run.loops else Const(False)


@effect("builtin_attribute_dicts")
def attributes_as_dict(run: Run, call: Call) -> Value:
    if isinstance(call.first, Module):
        return run.read_attribute(call.first, "__dict__")
    return call.first if isinstance(call.first, Dict) else as_record(call.first) or run.unknown()


@effect("builtin_namespaces", "")
def make_namespace(run: Run, call: Call) -> Instance:
    """`SimpleNamespace(scale=True)`."""
    namespace = library_objects.blank_instance(run, "Namespace", call.kwargs)
    namespace.of.is_record = True
    return namespace


@effect("builtin_supers", "")
def find_parent(run: Run, call: Call) -> Value:
    function = run.frame.function
    if function is None or function.owner is None or function.receiver is None:
        return run.unknown()
    return Super(function.receiver, function.owner)


@effect("builtin_reductions", "function iterable initial")
def fold(run: Run, call: Call) -> Value:
    """`reduce`. In a list of unknown length, an item also meets one like itself."""
    function, listed = call.get("function") or NONE, containers.items_of(run, call.get("iterable") or NONE)
    items = [*filter(None, [call.get("initial")]), *listed.items * (1 if listed.exact else 2)] or [Scalar()]
    return reduce(lambda left, right: run.call(function, Call([left, right])), items[: containers.MOST_ITEMS])


@effect("builtin_partials", "")
def bind_arguments(run: Run, preset: Call) -> Value:
    return Closure(
        lambda call: run.call(preset.first, Call(preset.args[1:] + call.args, preset.kwargs | call.kwargs))
    )


@effect("builtin_item_getters", "")
def item_getter(run: Run, preset: Call) -> Value:
    return Closure(lambda call: access.read_item(cast(Walker, run), call.first, preset.first))


@effect("builtin_attribute_readers", "")
def attribute_getter(run: Run, preset: Call) -> Value:
    return Closure(lambda call: get_attribute(run, Call([call.first, preset.first])))


@effect("builtin_record_types", "name field_names")
def define_record(run: Run, definition: Call) -> Value:
    """`namedtuple("Run", "name score")`."""
    fields = " ".join(texts_of(definition.get("field_names")) or []).replace(",", " ").split()

    def make(call: Call) -> Value:
        record = Seq([*call.args, *(call.kwargs.get(name) or Scalar() for name in fields[len(call.args) :])])
        record.fields = tuple(fields)
        return record

    return Closure(make)


@effect("builtin_replacements", "")
def replace_fields(run: Run, call: Call) -> Value:
    if not isinstance(call.first, Instance):
        return call.first
    copied = Instance(call.first.of, run.site(), Scope(None, next_serial()))
    copied.scope.names |= call.first.scope.names | call.kwargs
    return copied


@effect("enumerations", "")
def define_enumeration(run: Run, call: Call) -> Value:
    """Only a class that derives from it is followed."""
    return run.unknown()


@effect("builtin_fields", "")
def field_default(run: Run, call: Call) -> Value:
    factory = call.get("default_factory")
    return run.call(factory, Call([])) if factory else call.get("default") or Scalar()
