"""Reading attributes and items."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from functools import lru_cache, partial
from typing import cast

from leaklint.documents.trees import nodes_in
from leaklint.flow import containers
from leaklint.flow.control import looping, naming
from leaklint.flow.control.alternatives import for_each
from leaklint.flow.effects import attributes, objects
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.libraries.lookup import attribute_entry, is_library, listed_entry, variable_entry
from leaklint.flow.names import role_hint
from leaklint.flow.python import container_methods, imports, library_objects
from leaklint.flow.python.walker import Walker
from leaklint.flow.settings.values import read_setting
from leaklint.flow.tables import indexing
from leaklint.flow.tables.conversion import as_table, stand_in
from leaklint.flow.tables.deferred import expression, key_for
from leaklint.flow.values import (
    Alternatives,
    Axes,
    Call,
    Class,
    Const,
    Data,
    Dict,
    Estimator,
    Expression,
    External,
    Function,
    Instance,
    LibraryObject,
    Method,
    Module,
    Scalar,
    Seq,
    Sink,
    Super,
    Unknown,
    UnknownSetting,
    Value,
    text_of,
)
from leaklint.workflow.marks import lasting


def stored_in(run: Walker, place: ast.expr) -> Value | None:
    """What a variable or a field holds, without evaluating anything."""
    if isinstance(place, ast.Attribute) and isinstance(owner := stored_in(run, place.value), Instance):
        return owner.scope.names.get(place.attr)
    return run.scope.find(place.id) if isinstance(place, ast.Name) else None


def evaluate_subscript_parts(run: Walker, node: ast.Subscript) -> tuple[Value, Value, bool]:
    """The container, the key, and whether the brackets follow an indexer such as `.loc`."""
    target = node.value
    entry = attribute_entry(target.attr) if isinstance(target, ast.Attribute) else None
    rows_first = entry is not None and entry.effect == "indexers"
    if rows_first and isinstance(target, ast.Attribute):
        target = target.value
    container = run.evaluate(target)
    if isinstance(container, External) and (rows_first or not is_library(container.name)):
        with run.at(target):
            container = stand_in(run, container.name)
    if isinstance(node.slice, ast.Tuple):
        return container, Axes([run.evaluate(part) for part in node.slice.elts]), rows_first
    key = run.evaluate(node.slice)
    if type(key) is Const and isinstance(key.value, bytes):  # as in what Python 2 pickled
        key = Const(key.value.decode("latin-1"))
    return container, key, rows_first


def evaluate_subscript(run: Walker, node: ast.Subscript) -> Value:
    container, key, rows_first = evaluate_subscript_parts(run, node)
    item, name = read_item(run, container, key, rows_first), text_of(key)
    if name and isinstance(node.value, ast.Name) and isinstance(container, Dict | Unknown):
        targets = (
            run.statement.targets
            if getattr(run.statement, "value", None) is node and isinstance(run.statement, ast.Assign)
            else ()
        )
        if all(role_hint(getattr(target, "id", "")) != role_hint(name) for target in targets):
            naming.name_part(item, node.value.id, name)
    return item


def read_item(run: Walker, container: Value, key: Value, rows_first: bool = False) -> Value:
    if isinstance(container, Seq | Dict) and not isinstance(key, Alternatives):
        return _read_one_item(run, rows_first, container, key)
    return for_each(run, [container, key], partial(_read_one_item, run, rows_first))


def _read_one_item(run: Walker, rows_first: bool, container: Value, key: Value) -> Value:
    if isinstance(container, UnknownSetting) and isinstance(key, Const):
        return read_setting(run, container, str(key.value))
    if isinstance(container, Data):
        return indexing.read(run, container, key_for(run, key, container), rows_first=rows_first)
    if isinstance(container, Seq):
        return containers.read_item(run, container, key)
    if isinstance(container, Dict):
        return containers.read_entry(run, container, key)
    if isinstance(container, Estimator):
        return objects.step_at(container, key)
    if isinstance(container, Instance):
        if text_of(key) and (
            container.of.find("__getitem__") or "__getitem__" in container.of.library_methods
        ):
            return run.call_method(container, "__getitem__", Call([key]))
        return indexing.read(run, as_table(run, container), key, rows_first=True)
    if isinstance(container, External):  # `numpy.c_[a, b]`, or a generic type
        entry = run.libraries.entry(container.name)
        if entry is not None and entry.effect == "identities":
            return key
        if entry is not None and entry.effect == "environment_reads":
            return run.apply(entry, Call([key]))
        if entry is not None and entry.effect in ("stacks", "concatenates"):
            return run.apply(entry, Call([Seq(key.items) if isinstance(key, Seq) else key]))
    return (
        container if isinstance(container, Sink | Class | External | Expression) else Scalar(container.marks)
    )


def read_attribute(run: Walker, owner: Value, name: str) -> Value:
    if isinstance(owner, External):
        return _library_attribute(run, owner, name)
    if isinstance(owner, UnknownSetting):
        return read_setting(run, owner, name)
    if isinstance(owner, Data):
        if owner.estimator is not None:
            return objects.attribute(run, owner.estimator, name).marked(lasting(owner.marks))
        return attributes.read_attribute(run, owner, name)
    if library_objects.listed_method(owner, name):
        return Method(owner, name)
    if isinstance(owner, Instance):
        return _instance_attribute(run, owner, name)
    if isinstance(owner, Estimator):
        return objects.attribute(run, owner, name)
    if isinstance(owner, Seq | Dict):
        return _container_attribute(run, owner, name)
    if isinstance(owner, Alternatives):
        return for_each(run, [owner], lambda option: read_attribute(run, option, name))
    if isinstance(owner, Expression):
        return _expression_attribute(run, owner, name)
    return _program_attribute(run, owner, name)


def _library_attribute(run: Walker, owner: External, name: str) -> Value:
    """`col.age` is `col("age")`."""
    if isinstance(owner, LibraryObject):
        return Method(owner, name)
    if (variable := variable_entry(owner.name, name)) is not None:
        return run.apply(variable, Call([]))
    entry = run.libraries.entry(owner.name) if "." in owner.name else None
    if entry is not None and entry.effect == "columns":
        return run.apply(entry, Call([Const(name)]))
    return External(f"{owner.name}.{name}")


def _expression_attribute(run: Walker, owner: Expression, name: str) -> Value:
    entry = attribute_entry(name)
    if entry is None or entry.effect != "accessors":
        return owner
    return expression(run, lambda frame: read_attribute(run, owner.on(frame), name), owner.key, owner.dialect)


def _container_attribute(run: Walker, owner: Seq | Dict, name: str) -> Value:
    if isinstance(owner, Seq) and name in owner.fields:
        return containers.read_item(run, owner, Const(owner.fields.index(name)))
    if isinstance(owner, Dict) and (name in owner.entries or name not in container_methods.DICT_METHODS):
        return owner if name == "__dict__" else read_setting(run, owner, name)
    if isinstance(owner, Dict) or name in container_methods.LIST_METHODS:
        return Method(owner, name)
    return attributes.read_attribute(run, as_table(run, owner), name)


def _program_attribute(run: Walker, owner: Value, name: str) -> Value:
    if text_of(owner) is not None and (entry := listed_entry("attributes/text", name)):
        return run.apply(entry, Call([owner]))
    if isinstance(owner, Module):
        return _members_of(run, owner) if name == "__dict__" else imports.member(run, owner, name)
    if isinstance(owner, Class):
        return bound(owner.find(name), owner, None) or Scalar()
    if isinstance(owner, Super):
        return bound(owner.below.inherited.get(name), owner.below, owner.instance) or Scalar()
    return owner if isinstance(owner, Sink) else Scalar(owner.marks)


def _members_of(run: Walker, module: Module) -> Dict:
    members = Dict({}, run.tick)
    members.missing = lambda key: run.apply(Entry("builtin_attribute_getters"), Call([module, key]))
    return members


def bound(member: Value | None, of: Class, instance: Value | None) -> Value | None:
    if not isinstance(member, Function) or member.kind == "static":
        return member
    receiver = of if member.kind == "class" else instance
    if receiver is None:
        return member
    method = member.copy()
    method.receiver = receiver
    return method


def _instance_attribute(run: Walker, instance: Instance, name: str) -> Value:
    if name == "__dict__":
        return Dict(cast(dict[Hashable, Value], instance.scope.names))
    if name == "__class__":
        return instance.of
    value = instance.scope.names.get(name)
    if value is not None:
        if run.recorder is not None:
            run.recorder.read(instance.scope, name, value)
        if isinstance(value, Const) and _may_change_between_rounds(run, instance, name):
            return looping.in_any_round(value, run.loops[-1], counts=_changing_in(instance.of)[name])
        return containers.through_container(value, instance.marks)
    member = bound(instance.of.find(name), instance.of, instance)
    if isinstance(member, Function) and member.kind == "property":
        return run.call(member, Call([]))
    if member is not None:
        return member
    if instance.estimator is not None:
        return objects.attribute(run, instance.estimator, name)
    if isinstance(fallback := bound(instance.of.find("__getattr__"), instance.of, instance), Function):
        return run.call(fallback, Call([Const(name)]))
    return stand_in(run, f"{instance.site.tick}.{name}")


def _may_change_between_rounds(run: Walker, instance: Instance, name: str) -> bool:
    """A loop is interpreted once, so a constant from before it may be stale in later rounds."""
    return containers.is_repeated(run, instance.scope.written.get(name, 0)) and name in _changing_in(
        instance.of
    )


def _changing_in(of: Class) -> dict[str, bool]:
    inherited = {name: counts for base in of.own_bases for name, counts in _changing_in(base).items()}
    return inherited | _changing_attributes(of.node)


@lru_cache(maxsize=256)
def _changing_attributes(of: ast.ClassDef) -> dict[str, bool]:
    """Those that a method other than `__init__` sets, each with whether it is counted up or down."""
    methods = [part for part in of.body if getattr(part, "name", "__init__") != "__init__"]
    nodes = [node for method in methods for node in nodes_in(method)]
    counted = {getattr(node.target, "attr", "") for node in nodes if isinstance(node, ast.AugAssign)}
    stored = (
        node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    )
    return {name: name in counted for name in stored}
