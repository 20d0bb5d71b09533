"""Reading attributes and items."""

from __future__ import annotations

import ast

from leaklint.flow.effects import objects, reshaping, statistics
from leaklint.flow.knowledge import method_effect
from leaklint.flow.python import container_methods, containers, imports
from leaklint.flow.run import Run
from leaklint.flow.tables import indexing
from leaklint.flow.tables.conversion import as_table, stand_in
from leaklint.flow.values import (
    Call,
    Class,
    Const,
    Data,
    Dict,
    External,
    Function,
    Instance,
    Machine,
    Method,
    Module,
    Seq,
    Sink,
    Super,
    Value,
)
from leaklint.workflow.events import Ranking, Score
from leaklint.workflow.marks import Aligned, Dated, has, lasting, without

INDEXERS = ("loc", "iloc", "at", "iat", "ix")
DESCRIPTIONS = ("dtypes", "ndim", "size", "device", "name", "empty", "classes", "class_names")
SAME_VALUES = (
    "values",
    "real",
    "A",
    "array",
    "na",
    "rdd",
    "stat",
    "dataset",
    "logits",
    "loss",
    "write",
    "style",
)


def evaluate_subscript_parts(run: Run, node: ast.Subscript) -> tuple[Value, Value, str]:
    """The container, the key, and "loc" or "iloc" if the brackets follow one."""
    target, indexer = node.value, ""
    if isinstance(target, ast.Attribute) and target.attr in INDEXERS:
        indexer, target = target.attr, target.value
    container = run.evaluate(target)
    if isinstance(container, External) and (indexer or not run.knowledge.is_library(container.name)):
        container = stand_in(run, target, container.name)
    if isinstance(node.slice, ast.Tuple):
        return container, indexing.Axes([run.evaluate(part) for part in node.slice.elts]), indexer
    return container, run.evaluate(node.slice), indexer


def read_item(run: Run, node: ast.AST, container: Value, key: Value, indexer: str = "") -> Value:
    if isinstance(container, Data):
        return indexing.read(run, node, container, key, indexer)
    if isinstance(container, Seq):
        return containers.read_item(run, node, container, key)
    if isinstance(container, Dict):
        return containers.read_entry(run, container, key)
    if isinstance(container, Machine):
        return objects.step_at(container, key)
    if isinstance(container, Instance):
        return indexing.read(run, node, as_table(run, node, container), key, "iloc")
    if isinstance(container, External):  # `numpy.c_[a, b]`, or a generic type
        effect = run.knowledge.effect(container.name)
        parts = Seq(key.items) if isinstance(key, Seq) else key
        return (
            run.apply_effect(effect, Call(node, [parts]))
            if effect in ("stacks", "concatenates")
            else container
        )
    return container if isinstance(container, Sink | Class) else Data(None, container.marks)


def read_attribute(run: Run, node: ast.AST, owner: Value, name: str) -> Value:
    if isinstance(owner, External):
        return External(f"{owner.name}.{name}")
    if isinstance(owner, Data):
        if owner.machine is not None:
            return objects.attribute(owner.machine, name).marked(lasting(owner.marks))
        return _table_attribute(run, node, owner, name)
    if isinstance(owner, Instance):
        return _instance_attribute(run, node, owner, name)
    if isinstance(owner, Machine):
        owner.training.touched = (
            run.site(node).tick if name in ("layers", "weights") else owner.training.touched
        )
        is_method = name in ("predict", "predict_proba", "transform", "fit_transform")
        return Method(owner, name) if is_method else objects.attribute(owner, name)
    if isinstance(owner, Module):
        return imports.member(run, owner, name)
    if isinstance(owner, Class):
        return bound(owner.find(name), owner, None) or Data()
    if isinstance(owner, Super):
        return bound(owner.below.inherited.get(name), owner.below, owner.instance) or Data()
    if isinstance(owner, Seq) and name in owner.fields:
        return containers.read_item(run, node, owner, Const(owner.fields.index(name)))
    if isinstance(owner, Dict) or (isinstance(owner, Seq) and name in container_methods.LIST_METHODS):
        return Method(owner, name)
    if isinstance(owner, Seq):
        return _table_attribute(run, node, as_table(run, node, owner), name)
    return owner if isinstance(owner, Sink) else Data(None, owner.marks)


def bound(member: Value | None, of: Class, instance: Value | None) -> Value | None:
    if not isinstance(member, Function) or member.kind == "static":
        return member
    receiver = of if member.kind == "class" else instance
    if receiver is None:
        return member
    method = member.copy()
    method.receiver = receiver
    return method


def _instance_attribute(run: Run, node: ast.AST, instance: Instance, name: str) -> Value:
    value = instance.scope.names.get(name)
    if value is not None:
        if isinstance(value, Const) and _may_change_between_rounds(run, instance, name):
            return Data(None, value.marks)
        return containers.through_container(value, instance.marks)
    member = bound(instance.of.find(name), instance.of, instance)
    if isinstance(member, Function) and member.kind == "property":
        return run.call(member, Call(node, []))
    if member is not None:
        return member
    if instance.machine is not None:
        return objects.attribute(instance.machine, name)
    value = instance.scope.names[name] = stand_in(run, node, f"{instance.site.tick}.{name}")
    return value


def _may_change_between_rounds(run: Run, instance: Instance, name: str) -> bool:
    """A loop is interpreted once, so a constant from before it may be stale in later rounds."""
    written = instance.scope.written.get(name, 0)
    if not any(not loop.unrolled and loop.site.tick > written for loop in run.loops):
        return False
    return name in instance.of.changing_attributes


def _table_attribute(run: Run, node: ast.AST, data: Data, name: str) -> Value:
    if data.form == "accessor":
        if name == "codes" and not has(data.marks, Aligned):
            return statistics.transform_by(run, Call(node, [data]), "categories")
        result = data.derive()
        result.marks = without(result.marks, Dated)
        return result
    if (
        data.columns is not None
        and name in data.columns.named
        and name not in ("columns", "index", "values", "shape")
    ):
        return indexing.column(run, node, data, name)
    if name == "dtype":
        return Data(None, run.fact(Aligned))  # it may hold a list of categories
    if name in SAME_VALUES or (name == "data" and data.form != "bundle"):
        result = reshaping.keep(run, Call(node, [data]))
        result.is_frame &= name != "values"
        return result
    if name in ("str", "dt", "cat"):
        return data.derive().shaped("accessor")
    if name == "shape":
        count = run.length(data.rows) if data.rows is not None and data.is_table else Data()
        return Seq([count, Data(), Data()])
    if name == "columns":
        return column_listing(data)
    if name == "index":
        return _index_of(data)
    if name == "T":
        return reshaping.flipped(data)
    if name in DESCRIPTIONS or name.startswith("__"):
        return Data()
    if name == "plot":
        return run.apply_effect("plots", Call(node, []))
    if data.rows is None and method_effect(name) == "lookups":
        return Method(data, name)
    return indexing.column(run, node, data, name)


def column_listing(data: Data) -> Data:
    if (table := data.summarises) is not None:  # its columns are chosen by type, not by what was learned
        data = Data(table.rows, table.marks, table.columns and table.columns.blur())
    return Data(None, indexing.lessons_in_names(data), data.columns).shaped("names")


def _index_of(data: Data) -> Data:
    if data.rows is None or data.rows.source.kind == "aggregate" or has(data.marks, (Ranking, Score)):
        return Data(None, lasting(data.every_mark if data.columns is None else data.marks))
    index = Data(data.rows).shaped("index")
    index.symbol = ("index", data.rows.source)
    return index
