"""Finds out what a call means: the user's code, a listed effect, a protocol, or nothing known."""

from __future__ import annotations

import ast

from leaklint.flow.effects import applying, machines, objects, reshaping, scoring, statistics
from leaklint.flow.effects.unknown import call_unknown
from leaklint.flow.joining import join
from leaklint.flow.knowledge import method_effect, object_effect
from leaklint.flow.python import access, container_methods, containers, functions
from leaklint.flow.run import Run
from leaklint.flow.tables import choices, storing
from leaklint.flow.tables.conversion import as_table, holds_data, stand_in, weight
from leaklint.flow.tables.learning import learn
from leaklint.flow.values import (
    NONE,
    Call,
    Choice,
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
    Partial,
    Seq,
    Sink,
    Super,
    Value,
    marks_of,
    text_of,
)
from leaklint.workflow.events import Prediction, Score
from leaklint.workflow.marks import has, lasting

NETWORK_PACKAGES = frozenset({"torch", "tensorflow", "keras"})
TEXT_METHODS = ("lower", "upper", "strip", "startswith", "endswith")
EDITS_ITSELF = ("append", "extend", "add", "update")


def evaluate_call(run: Run, node: ast.Call) -> Value:
    callee = node.func
    is_method = isinstance(callee, ast.Attribute)
    target = run.evaluate(callee.value if isinstance(callee, ast.Attribute) else callee)
    call = Call(
        node, [], None, callee.attr if isinstance(callee, ast.Attribute) else getattr(callee, "id", "")
    )
    for argument in node.args:
        value = run.evaluate(argument)
        if not isinstance(argument, ast.Starred):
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
            call.kwargs |= {k: v.marked(value.marks) for k, v in value.entries.items() if isinstance(k, str)}
            call.spread += [loose for _, loose in value.loose]
        else:
            call.spread.append(value)
    return call_method(run, target, call.name, call) if is_method else call_value(run, target, call)


def call_value(run: Run, callee: Value, call: Call) -> Value:
    if isinstance(callee, External):
        return _chosen(_call_external(run, callee.name, call), callee)
    if isinstance(callee, Function):
        return _chosen(functions.call_function(run, callee, call), callee)
    if isinstance(callee, Class):
        return _chosen(functions.instantiate(run, callee, call), callee)
    if isinstance(callee, Machine):
        return objects.call_machine(run, call, callee)
    if isinstance(callee, Instance):
        if callee.machine is not None and callee.machine.kind in ("networks", "evaluators"):
            return objects.call_machine(run, call, callee.machine.marked(callee.marks))
        return call_method(run, callee, "__call__", call)
    if isinstance(callee, Method):
        return call_method(run, callee.receiver, callee.name, call)
    if isinstance(callee, Partial):
        preset = callee.preset
        return call_value(
            run, callee.callee, Call(call.node, preset.args + call.args, preset.kwargs | call.kwargs)
        )
    if isinstance(callee, Choice):
        return _call_each(run, callee, call)
    if isinstance(callee, Sink):
        return scoring.report(run, call) if callee.reports else callee
    if isinstance(callee, Data) and _may_be_network(run, callee, call):
        return objects.call_machine(
            run, call, machines.machine_for(run, call, callee).marked(lasting(callee.marks))
        )
    return _chosen(call_unknown(run, call), callee)


def _chosen(result: Value, callee: Value) -> Value:
    return result.marked(lasting(callee.marks)) if callee.marks else result


def _may_be_network(run: Run, callee: Data, call: Call) -> bool:
    if callee.machine is not None:
        return True
    if not run.packages & NETWORK_PACKAGES or not holds_data(call.first):
        return False
    is_made_here = callee.rows is not None and callee.rows.source.site.node is not getattr(
        call.node, "func", None
    )
    return is_made_here and not has(marks_of(*call.values), Prediction) and "token" not in call.name.lower()


def _call_each(run: Run, choice: Choice, call: Call) -> Value:
    outer, results = run.arms, []
    run.tick += 1
    branch = run.tick
    for number, option in enumerate(choice.options):
        run.arms = (*outer, (branch, number))
        results.append(call_value(run, option, call))
    run.arms = outer
    return _chosen(join(run, results), choice)


def _call_external(run: Run, name: str, call: Call) -> Value:
    call.name = name.rpartition(".")[2]
    effect = run.knowledge.effect(name)
    if effect is not None:
        return run.apply_effect(effect, call)
    if not run.knowledge.is_library(name):
        return call_unknown(run, call)
    # A class is given rows to wrap; what else it is given are settings.
    is_class = call.name[0].isupper()
    wrapped = [
        v for v in call.values if isinstance(v, Data) and v.rows and (weight(v) > 3 or v.grain != "table")
    ]
    if wrapped if is_class else holds_data(Seq(call.values)):
        return reshaping.pass_through(run, call)
    return run.unknown(call.node, lasting(marks_of(*call.values)))


def call_method(run: Run, receiver: Value, name: str, call: Call) -> Value:
    call.name = name
    if isinstance(receiver, External):
        qualified = f"{receiver.name}.{name}"
        is_object = object_effect(name) in objects.PROTOCOL and not run.knowledge.is_library(qualified)
        if is_object and run.knowledge.effect(qualified) is None:
            return _call_on_data(run, stand_in(run, call.node, receiver.name), name, call)
        return _call_external(run, qualified, call)
    if isinstance(receiver, Data):
        return _call_on_data(run, receiver, name, call)
    if isinstance(receiver, Machine):
        return _call_on_machine(run, receiver, name, call)
    if isinstance(receiver, Instance):
        return _call_on_instance(run, receiver, name, call)
    if isinstance(receiver, Seq):
        method = container_methods.LIST_METHODS.get(name)
        return (
            method(run, call, receiver)
            if method
            else _call_on_data(run, as_table(run, call.node, receiver), name, call)
        )
    if isinstance(receiver, Dict):
        on_dict = container_methods.DICT_METHODS.get(name)
        return on_dict(run, call, receiver) if on_dict else Data(None, marks_of(receiver))
    if isinstance(receiver, Const):
        return _call_on_constant(run, receiver, name, call)
    if isinstance(receiver, Super) and name not in receiver.below.inherited:
        return NONE if name == "__init__" else call_unknown(run, call)
    if isinstance(receiver, Module | Class | Super | Sink):
        return call_value(run, access.read_attribute(run, call.node, receiver, name), call)
    return call_unknown(run, call)


def _call_on_constant(run: Run, text: Const, name: str, call: Call) -> Value:
    arguments = [text_of(argument) for argument in call.args]
    is_literal = None not in arguments and len(arguments) == int(name.endswith("with"))
    if isinstance(text.value, str) and name in TEXT_METHODS and is_literal:
        return Const(getattr(text.value, name)(*arguments)).marked(text.marks)
    if name in ("write", "write_text"):  # a file that was opened by a literal path
        return scoring.report(run, call)
    if name == "join" and holds_data(call.first):
        return reshaping.keep(run, call)
    result = Data(None, marks_of(text, *call.values)).shaped("name")
    if name == "format" and isinstance(text.value, str):
        result.pattern = text.value.partition("{")[0], text.value.rpartition("}")[2]
    return result


def _call_on_machine(run: Run, machine: Machine, name: str, call: Call) -> Value:
    effect = object_effect(name)
    if effect in (None, "restore"):
        machine.training.touched = run.site(call.node).tick
    if effect is not None:
        return objects.OBJECT_METHODS[effect](run, call, machine)
    result = objects.attribute(machine, name if name != "evals_result" else "evals_result_")
    return result.marked(lasting(marks_of(*call.values)))


def _call_on_instance(run: Run, instance: Instance, name: str, call: Call) -> Value:
    machine = instance.machine
    if machine is not None and machine.kind == "networks" and name in ("forward", "call"):
        return objects.call_machine(run, call, machine.marked(instance.marks))
    if name in instance.scope.names or instance.of.find(name) is not None:
        fits = len(run.workflow.fits)
        result = call_value(run, access.read_attribute(run, call.node, instance, name), call)
        return _as_model_by_protocol(run, instance, call, result, fits) or result
    if name == "fit_transform" and instance.of.find("transform") is not None:
        call_method(run, instance, "fit", call.replacing(call.args))
        return call_method(run, instance, "transform", Call(call.node, call.args[:1]))
    if machine is None and object_effect(name) not in objects.PROTOCOL:
        return (
            instance
            if object_effect(name) in ("itself", "train") and not holds_data(call.first)
            else call_unknown(run, call)
        )
    return _on_behalf_of(run, instance, name, call)


def _as_model_by_protocol(run: Run, instance: Instance, call: Call, result: Value, fits: int) -> Value | None:
    """A class with `fit` and `predict` that wraps no known model is one itself."""
    if instance.of.find("predict") is None or not holds_data(call.first):
        return None
    if call.name in ("fit", "train") and len(run.workflow.fits) == fits:
        objects.fit(run, call, machines.machine_for(run, call, instance))
    elif instance.machine and object_effect(call.name) == "predict" and not has(marks_of(result), Prediction):
        return objects.predict(run, call, instance.machine.marked(instance.marks))
    return None


def _on_behalf_of(run: Run, holder: Data | Instance, name: str, call: Call) -> Value:
    machine = machines.machine_for(run, call, holder).marked(lasting(holder.marks))
    result = _call_on_machine(run, machine, name, call)
    return holder if result is machine else result


def _call_on_data(run: Run, data: Data, name: str, call: Call) -> Value:
    as_object = object_effect(name)
    is_opaque = data.rows is None or data.form == "bundle" or bool(data.inputs) or data.grain != "table"
    takes_rows = is_opaque and as_object in ("transform", "split") and _is_given_rows(call)
    if (data.machine is not None and as_object is not None) or as_object in objects.PROTOCOL or takes_rows:
        return _on_behalf_of(run, data, name, call)
    with_receiver = call.replacing([data, *call.args])
    if data.form == "accessor" and name == "get_dummies":
        return statistics.make_dummies(run, with_receiver)
    if data.form == "accessor":
        return reshaping.mix(run, with_receiver).shaped("")
    if name in EDITS_ITSELF and (data.form in ("names", "list", "bundle") or data.rows is None):
        _absorb(run, data, call)
    effect = method_effect(name)
    if effect is not None and data.form != "window":
        result = run.apply_effect(effect, with_receiver)
    elif data.form in ("grouped", "window", "buckets"):
        result = statistics.reduce(run, call.replacing([data]))
    elif data.form == "bundle" and (holds_data(Seq(call.values)) or (data.rows and data.rows.name is None)):
        result = _chosen(call_unknown(run, call), data)
    else:
        result = reshaping.pass_through(run, with_receiver)
    if data.form == "grouped" and isinstance(result, Data) and result.form == "grouped":
        result = applying.ungrouped(result)
    if call.literal(None, "inplace") is True and isinstance(result, Data):
        data.become(result.marked(run.steering))
        storing.write_back(run, call.node, data)
        return NONE
    return result


def _is_given_rows(call: Call) -> bool:
    return holds_data(call.first) and not (isinstance(call.first, Data) and call.first.form == "name")


def _absorb(run: Run, data: Data, call: Call) -> None:
    """`names.append(x)` on something that may be a list."""
    if data.form == "names" and data.columns is not None:
        data.columns = data.columns.blur()
    counted = as_table(run, call.node, call.first) if call.name == "update" else None
    if (
        data.rows is None
        and counted
        and counted.rows
        and counted.grain != "table"
        and not has(counted.marks, Score)
    ):
        data.marks |= {learn(run, call.node, "statistic", counted)}  # a counter of words
    elif data.rows is None:
        marks = marks_of(*call.values)
        data.marks |= lasting(choices.gather(run, Data(None, marks), marks, 0).marks) | run.selecting
