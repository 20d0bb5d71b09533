"""Methods of tables, of the user's objects, of text and of column expressions."""

from __future__ import annotations

from leaklint.flow.columns import Columns
from leaklint.flow.effects import combining, estimators, objects, reshaping, scoring, statistics, training
from leaklint.flow.effects.catalogue import call_as
from leaklint.flow.effects.expressions import SHAPE_EXPRESSIONS
from leaklint.flow.effects.unknown import call_unknown, keep_if_saving
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.libraries.lookup import accessor_entry, listed_entry, method_entry, object_entry
from leaklint.flow.names import role_hint, speaks_of_getting
from leaklint.flow.python import access, paths
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Run
from leaklint.flow.tables import scores, storing
from leaklint.flow.tables.conversion import as_table, is_likely_table
from leaklint.flow.tables.deferred import call_on, expression, first_expression
from leaklint.flow.tables.learning import learn
from leaklint.flow.tables.narrowing import other_positions, part_called, some_of
from leaklint.flow.tables.requests import hint_in, made_of
from leaklint.flow.values import (
    NONE,
    Accessor,
    Call,
    ColumnNames,
    Const,
    Data,
    Expression,
    Grouped,
    Instance,
    Opaque,
    Position,
    Positions,
    Range,
    Scalar,
    Seq,
    Text,
    Unknown,
    UnknownSetting,
    Value,
    View,
    Window,
    WindowSpec,
    computed_from,
    holds_rows,
    leaves,
    marks_of,
    symbol_of,
    text_of,
)
from leaklint.workflow.events import Prediction, Score
from leaklint.workflow.marks import Future, has, lasting
from leaklint.workflow.rows import Rows

SPLITS_TEXT = ("split", "rsplit", "partition", "rpartition")
MOST_PIECES = 12
TEXT_METHODS = ("lower", "upper", "strip", "startswith", "endswith")
READS_FILE = ("read", "readline", "readlines")
EDITS_ITSELF = ("append", "extend", "add", "update")


def object_effect(name: str) -> str:
    entry = object_entry(name)
    return entry.effect if entry else ""


def call_on_constant(run: Run, text: Const, name: str, call: Call) -> Value:
    if isinstance(text.value, str):
        arguments = [text_of(argument) for argument in call.args]
        if name in TEXT_METHODS and None not in arguments and len(arguments) == int(name.endswith("with")):
            return computed_from(getattr(text.value, name)(*arguments), text)
        if name in SPLITS_TEXT and (pieces := _pieces(text, name, call)):
            return pieces
        if entry := listed_entry("methods/text", name):
            return run.apply(entry, call.replacing([text, *call.args]))
    if (shown := method_entry(name, "")) and shown.effect == "reports":
        return run.apply(shown, call)  # a progress bar that goes through nothing
    built = (
        paths.filled_in(text, call) if name == "format" else name == "join" and paths.joined(text, call.first)
    )
    if built:
        return built
    if name == "join" and holds_rows(call.first):
        return reshaping.kept(as_table(run, call.first))
    result = Text(marks_of(text, *call.values))
    made_of(result, [text, *leaves(call.values)])
    if name == "format" and isinstance(text.value, str):
        result.pattern = text.value.partition("{")[0], text.value.rpartition("}")[2]
    return result


def _pieces(text: Const, method: str, call: Call) -> Seq | None:
    """`"nets.graph.Model".rpartition(".")`."""
    separator, limits = text_of(call.first), [symbol_of(each) for each in call.args[1:]]
    if not separator or call.kwargs or limits not in ([], [1]) or (limits and "partition" in method):
        return None
    pieces = getattr(text.value, method)(separator, *limits)
    return Seq([computed_from(each, text) for each in pieces]) if len(pieces) <= MOST_PIECES else None


def call_on_expression(run: Run, receiver: Expression | WindowSpec, name: str, call: Call) -> Value:
    entry = method_entry(name, receiver.dialect)
    if entry is not None and (isinstance(receiver, WindowSpec) or entry.effect in SHAPE_EXPRESSIONS):
        return run.apply(entry, call.replacing([receiver, *call.args]))
    if isinstance(receiver, WindowSpec):
        return receiver
    return expression(
        run,
        lambda frame: run.call_method(receiver.on(frame), name, call_on(call, frame)),
        receiver.key,
        receiver.dialect,
    )


def call_instance(run: Walker, instance: Instance, call: Call) -> Value:
    estimator = instance.estimator
    if estimator is None or estimator.kind not in ("networks", "evaluators"):
        return run.call_method(instance, "__call__", call)
    if _is_loss(run, instance, call):
        return scoring.measure(run, call)
    return objects.call_estimator(run, call, estimator.marked(instance.marks))


def _is_loss(run: Run, module: Instance, call: Call) -> bool:
    """A module without layers of its own that is given predictions and labels."""
    tables = [value for value in call.values if isinstance(value, Data)]
    has_layers = any(
        not isinstance(field, Const | Scalar) and not _is_criterion(field)
        for field in module.scope.names.values()
    )
    is_trained = module.estimator is not None and module.estimator.state.fit is not None
    return not has_layers and not is_trained and len(tables) > 1 and has(marks_of(*tables), Prediction)


def _is_criterion(field: Value) -> bool:
    """A loss, or a tensor or setting that one may hold."""
    if isinstance(field, Instance):
        return all(
            isinstance(each, Const | Scalar) or (not isinstance(each, Instance) and _is_criterion(each))
            for each in field.scope.names.values()
        )
    return getattr(field, "kind", "") == "evaluators" or isinstance(field, Data)


def call_on_instance(run: Walker, instance: Instance, name: str, call: Call) -> Value:
    estimator = instance.estimator
    if estimator is not None and estimator.kind == "networks" and object_effect(name) == "forward":
        return call_instance(run, instance, call)
    if name in instance.scope.names or instance.of.find(name) is not None or _delegates(instance):
        fits = len(run.workflow.fits)
        result = run.call(access.read_attribute(run, instance, name), call)
        return _as_model_by_protocol(run, instance, name, call, result, fits) or result
    if object_effect(name) == "fit_transform" and instance.of.find("transform") is not None:
        run.call_method(instance, "fit", call.replacing(call.args))
        return run.call_method(instance, "transform", Call(call.args[:1]))
    if estimator is None and object_effect(name) not in objects.PROTOCOL:
        is_chained = object_effect(name) == "itself" and not holds_rows(call.first)
        return instance if is_chained else call_on_base(run, instance, name, call)
    return _on_behalf_of(run, instance, name, call)


def _delegates(instance: Instance) -> bool:
    """Its own `__getattr__` finds the methods that its class lacks, and no library's class does."""
    is_own = instance.estimator is None and instance.base is None and not instance.of.library_bases
    return is_own and instance.of.find("__getattr__") is not None


def call_on_base(run: Run, instance: Value, name: str, call: Call) -> Value:
    """A method that the user's class does not define."""
    base = instance.base if isinstance(instance, Instance) else None
    return run.call_method(base, name, call) if base else call_unknown(run, call)


def _as_model_by_protocol(
    run: Run, instance: Instance, name: str, call: Call, result: Value, fits: int
) -> Value | None:
    """A class with `fit` and `predict` that wraps no known model is one itself."""
    if not instance.of.predicts or not holds_rows(call.first):
        return None
    if name in ("fit", "train") and len(run.workflow.fits) == fits:
        objects.call_method(run, estimators.estimator_for(run, instance), "fit", call)
    elif instance.estimator and object_effect(name) == "predict" and not has(marks_of(result), Prediction):
        return objects.call_method(run, instance.estimator.marked(instance.marks), name, call)
    return None


def _on_behalf_of(run: Run, holder: Data | Instance, name: str, call: Call) -> Value:
    estimator = estimators.estimator_for(run, holder).marked(lasting(holder.marks))
    result = objects.call_method(run, estimator, name, call)
    return holder if result is estimator else result


def call_on_data(run: Run, data: Data, name: str, call: Call) -> Value:
    if isinstance(data, UnknownSetting) and (entry := listed_entry("methods/text", name)):
        return run.apply(entry, call.replacing([data, *call.args]))
    if isinstance(data, UnknownSetting) and name == "get" and (key := text_of(call.at(0))):
        return UnknownSetting((*data.keys, key))
    if not is_likely_table(data) and (feed := training.feed_of(run, call)):
        return training.run_graph(run, data, call, feed)
    keep_if_saving(run, name)
    if _is_used_as_estimator(data, name, call):
        return _on_behalf_of(run, data, name, call)
    if isinstance(data, Accessor):
        return run.apply(accessor_entry(name) or Entry("mixes"), call.replacing([_behind(data), *call.args]))
    if name in ("remove", "discard") and isinstance(data, Positions | Range) and data.rows is not None:
        _leave_out(run, data, data.rows, call.first)
        return NONE
    if name in EDITS_ITSELF and (
        isinstance(data, Unknown) or data.layout.container == "list" or data.rows is None
    ):
        _absorb(run, data, name, call)
    result = _call_table_method(run, data, name, call)
    if isinstance(data, Grouped) and isinstance(result, Grouped):
        result = result.ungrouped()
    if call.kwargs and call.literal("in_place") is True and isinstance(result, Data):
        storing.edit_in_place(run, data, result)
        return NONE
    return result


def _leave_out(run: Run, positions: Data, rows: Rows, position: Value) -> None:
    """`for i in drawn: positions.remove(i)`."""
    drawn = Positions(position.rows) if isinstance(position, Position) and position.rows else position
    rest = other_positions(run, positions, drawn) or Positions(some_of(run, rows, run.node))
    run.replace_in_place(positions, rest.held_in("list"))


def _behind(accessor: Accessor) -> Data:
    return (
        accessor.derive()
        if accessor.rows is not None or accessor.columns is None
        else accessor.to(ColumnNames)
    )


def _is_used_as_estimator(data: Data, name: str, call: Call) -> bool:
    effect = object_effect(name)
    if not effect and data.estimator is not None and data.estimator.state.fit is not None:
        return holds_rows(*call.values) and method_entry(name, "") is None
    if not effect or (not call.values and has(data.marks, Future)):  # `STL(series).fit()` only smooths
        return False
    if data.estimator is not None or effect in objects.PROTOCOL:
        return True
    is_opaque = data.rows is None or isinstance(data, Unknown | Opaque) or data.grain != "table"
    return is_opaque and effect in ("transform", "split") and holds_rows(call.first)


def _call_table_method(run: Run, data: Data, name: str, call: Call) -> Value:
    given = first_expression(call.values) if run.defers and not data.layout.dialect else None
    entry = method_entry(name, given.dialect if given else run.dialect_of(data))
    if entry is not None and "of-frames" in entry.traits and not data.is_frame:
        entry = None
    with_receiver = call.replacing([data, *call.args])
    if entry is not None and not isinstance(data, Window):
        return run.apply(entry, with_receiver)
    if isinstance(data, View):
        return statistics.reduce(run, call_as("statistics", [data]))
    if isinstance(data, Unknown) and data.rows and (part := role_hint(name)) and speaks_of_getting(name):
        return Unknown(part_called(run, data.rows, part), lasting(data.marks), Columns())
    is_loading = isinstance(data, Unknown) and speaks_of_getting(name) and any(map(hint_in, call.values))
    if is_loading or (
        isinstance(data, Unknown) and (holds_rows(*call.values) or (data.rows and data.rows.name is None))
    ):
        return call_unknown(run, call).marked(lasting(data.marks))
    return reshaping.pass_through(run, call_on(with_receiver, data) if run.defers else with_receiver)


def _absorb(run: Run, data: Data, name: str, call: Call) -> None:
    """`names.append(x)` on something that may be a list."""
    if data.rows is not None:
        if name == "extend" and data.layout.container == "list" and data.is_table and holds_rows(call.first):
            joined = combining.stack_rows(run, [data, as_table(run, call.first)])
            run.replace_in_place(data, joined.held_in("list"))
        return
    run.edit(data)
    if isinstance(data, ColumnNames) and data.columns is not None:
        data.columns = data.columns.blur()
    counted = as_table(run, call.first) if name == "update" else None
    if counted and counted.rows and counted.grain != "table" and not has(counted.marks, Score):
        data.marks |= {learn(run, "statistic", counted)}  # a counter of words
    else:
        marks = marks_of(*call.values)
        data.marks |= lasting(scores.gather(run, Scalar(marks), marks, 0).marks) | run.filtering
