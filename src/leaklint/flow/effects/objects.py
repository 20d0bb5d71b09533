"""Methods and attributes of models, steps, samplers and splitters, known or judged by protocol."""

from __future__ import annotations

from collections.abc import Callable

from leaklint.flow.effects import fitting, loading, machines, scoring, splitting, validation
from leaklint.flow.effects.machines import COMPOSITES, MODEL_TRAITS, SAMPLERS
from leaklint.flow.run import Run
from leaklint.flow.tables import choices
from leaklint.flow.tables.conversion import as_table, subject
from leaklint.flow.tables.indexing import column
from leaklint.flow.values import (
    NONE,
    Call,
    Data,
    Dict,
    Instance,
    Machine,
    Seq,
    Value,
    leaves,
    marks_of,
    text_of,
)
from leaklint.workflow.events import Prediction
from leaklint.workflow.marks import NO_MARKS, Scaled, has, lasting, of_kind, without

ObjectMethod = Callable[[Run, Call, Machine], Value]


def fit(run: Run, call: Call, machine: Machine) -> Value:
    if machine.kind == "data_first_models":
        fitting.adopt(machine, fitting.fit_model(run, call, machine, *_data_of_formula(run, machine.call)))
        return machine
    if machine.kind == "trainer_objects":
        return _fit_with_trainer(run, call, machine)
    if machine.kind in ("pipelines", "searches"):  # `model__eval_set` is the last step's `eval_set`
        call.kwargs = {name.rpartition("__")[2]: value for name, value in call.kwargs.items()}
    features, labels = fitting.features_and_labels(run, call)
    if machine.kind == "unknown" and len(call.args) > 3 and features.rows is not None:
        # `fit(X_train, X_test, y_train, y_test)`, or any other order.
        others = [value for value in call.args[1:] if isinstance(value, Data)]
        labels = next((table for table in others if features.rows.same_as(table.rows)), None)
    final = machines.final_step(machine)
    if machine.kind == "searches":
        validation.fit_search(run, call, machine, features, labels)
    elif final is None:
        fitting.fit_step(run, call, machine, features, labels)
    else:
        if machine.kind == "pipelines":
            steps = Machine("pipelines", machine.call, machine.site, machine.parts[:-1])
            fitting.fit_step(run, call, steps, features, labels)
            machine.training.learned = steps.training.learned
        validation.fit_and_watch(run, call, machine, features, labels)
    return machine


def _data_of_formula(run: Run, made: Call) -> tuple[Data, Data | None]:
    """`OLS(y, X)`, `ARIMA(y)` or `ols("y ~ x", frame)`."""
    if (formula := text_of(made.get(0, "formula"))) is not None or "data" in made.kwargs:
        frame = as_table(run, made.node, made.get(1, "data") or NONE).derive()
        labels = column(run, made.node, frame, (formula or "").partition("~")[0].strip())
        frame.columns = frame.columns and frame.columns.blur()
        return frame, labels
    labels = as_table(run, made.node, made.get(0, "endog") or NONE)
    features = made.given(1, "exog")
    if isinstance(features, Data) and features.rows is not None:
        return features, labels
    return Data(labels.rows, lasting(labels.every_mark)), labels


def _fit_with_trainer(run: Run, call: Call, trainer: Machine) -> Value:
    """Hugging Face gives its trainer the data when it is made, Lightning when it fits."""
    made = trainer.call
    features = made.given(None, "train_dataset") or call.given(1, "train_dataloaders") or NONE
    watched = made.given(None, "eval_dataset") or call.given(2, "val_dataloaders")
    options = {"validation_data": watched} if watched is not None else {}
    options["callbacks"] = Seq([*trainer.parts])
    arguments = made.get(1, "args")
    if isinstance(arguments, Machine) and arguments.call.literal(None, "load_best_model_at_end") is True:
        options["early_stopping"] = arguments
    table = as_table(run, call.node, features)
    validation.fit_and_watch(run, Call(call.node, [], options, call.name), trainer, table, table.labels)
    return trainer


def fit_transform(run: Run, call: Call, machine: Machine) -> Value:
    fit(run, call, machine)
    return fitting.transform(run, call, machine, subject(run, call))


def transform(run: Run, call: Call, machine: Machine) -> Value:
    final = machines.final_step(machine)
    # Spark's models predict through `transform`.
    if "pyspark" in run.packages and final is not None and final.kind != "projecting_models":
        return predict(run, call, machine)
    return fitting.transform(run, call, machine, subject(run, call))


def invert(run: Run, call: Call, machine: Machine) -> Value:
    result = subject(run, call).derive()
    result.marks = without(result.marks, Scaled)
    if not has(result.marks, Prediction):
        result.marks -= machine.training.learned
    return result


def predict(run: Run, call: Call, machine: Machine) -> Value:
    features, _ = fitting.features_and_labels(run, call)
    predicted = fitting.predict(run, call, machine, features)
    if not call.name.startswith("staged_"):
        return predicted
    for prediction in of_kind(predicted.marks, Prediction):
        prediction.staged = True
    return Seq([predicted], exact=False)


def fit_predict(run: Run, call: Call, machine: Machine) -> Value:
    fit(run, call, machine)
    return predict(run, call, machine)


def score(run: Run, call: Call, machine: Machine) -> Value:
    if machine.kind == "evaluators" or (
        machine.kind == "unknown" and has(marks_of(*call.values), Prediction)
    ):
        return scoring.measure(run, call)
    return scoring.score_model(run, call, machine)


def resample(run: Run, call: Call, machine: Machine) -> Value:
    samplers = [
        part.kind for part in (machine, *machine.parts) if isinstance(part, Machine) and part.kind in SAMPLERS
    ]
    return splitting.resample_by_class(run, call, any(SAMPLERS[kind] for kind in samplers) or not samplers)


def optimise(run: Run, call: Call, machine: Machine) -> Value:
    best = scoring.optimise(run, call if call.args else Call(call.node, [*machine.call.values]))
    machine.training.learned = best.marks
    return NONE


def configure(run: Run, call: Call, machine: Machine) -> Value:
    machine.marks |= lasting(marks_of(*call.values))
    made = machine.call
    machine.call = Call(made.node, made.args, made.kwargs | call.kwargs, made.name)
    for layer in leaves(call.values) if machine.kind == "networks" else ():
        machines.add_part(machine, layer)
    return machine


def restore(run: Run, call: Call, machine: Machine) -> Value:
    choices.note_use(run, call.node, marks_of(*call.values), "applied")
    return NONE


OBJECT_METHODS: dict[str, ObjectMethod] = {
    "fit": fit,
    "tune": fit,
    "train": lambda run, call, machine: (
        fit(run, call, machine) if machine.kind == "trainer_objects" else machine
    ),
    "fit_transform": fit_transform,
    "transform": transform,
    "invert": invert,
    "predict": predict,
    "fit_predict": fit_predict,
    "score": score,
    "resample": resample,
    "optimise": optimise,
    "configure": configure,
    "restore": restore,
    "split": splitting.index_pairs,
    "itself": lambda run, call, machine: machine,
    "state": lambda run, call, machine: machines.copy_of(run, machine),
    "save": lambda run, call, machine: loading.save(run, call, machine, call.first),
}
# Methods by which an object of unknown kind shows that it is a machine.
PROTOCOL = frozenset(
    {"fit", "fit_transform", "predict", "fit_predict", "resample", "score", "invert", "optimise"}
)


def call_machine(run: Run, call: Call, machine: Machine) -> Value:
    """`network(x)`, `loss(output, y)` or a preprocessing layer applied to rows."""
    if machine.kind == "evaluators":
        return scoring.measure(run, call)
    if machine.kind in MODEL_TRAITS:
        tables = [value for value in call.values if isinstance(value, Data | Seq)]
        return fitting.predict(run, call, machine, as_table(run, call.node, tables[0] if tables else NONE))
    return fitting.transform(run, call, machine, subject(run, call))


def attribute(machine: Machine, name: str) -> Value:
    training = machine.training
    if name in training.results:
        return training.results[name].marked(
            machine.marks if isinstance(training.results[name], Machine) else NO_MARKS
        )
    if name in ("named_steps", "named_transformers_") and machine.kind in COMPOSITES:
        return _steps_by_name(machine)
    if name in ("labels_", "embedding_") and training.fit is not None:
        return Data(training.fit.rows, training.learned)
    if name.startswith(("classes", "n_features", "feature_names_in")):
        return Data()
    return Data(None, training.learned | without(machine.marks, Scaled))


def _steps_by_name(machine: Machine) -> Dict:
    steps = Dict({})
    for pair in leaves(machine.call.values):
        if isinstance(pair, Seq) and len(pair.items) > 1 and isinstance(pair.items[1], Machine | Instance):
            steps.entries[text_of(pair.items[0])] = pair.items[1]
    return steps


def step_at(machine: Machine, key: Value) -> Value:
    """`pipeline["scale"]`, `pipeline[-1]` or `pipeline[:-1]`."""
    index = getattr(key, "value", None)
    if isinstance(index, int) and -len(machine.parts) <= index < len(machine.parts):
        return machine.parts[index]
    return _steps_by_name(machine).entries.get(index) or Machine(
        "pipelines", machine.call, machine.site, machine.parts[:-1]
    )
