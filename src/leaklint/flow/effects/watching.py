"""Sets that a library scores while it trains, and whether they decide when it stops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from leaklint.flow.columns import Columns
from leaklint.flow.effects import estimators, fitting
from leaklint.flow.effects.catalogue import bind, call_as, effect
from leaklint.flow.effects.splitting import validation_split
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.run import Run
from leaklint.flow.tables import scores
from leaklint.flow.tables.conversion import as_table
from leaklint.flow.values import (
    NONE,
    Call,
    Const,
    Data,
    Dataset,
    Dict,
    Estimator,
    Instance,
    Scalar,
    Seq,
    Table,
    Value,
    estimator_in,
    labels_of,
    leaves,
    text_of,
)
from leaklint.workflow.events import Fit, Input, Score, Varied
from leaklint.workflow.marks import NO_MARKS, LearnedStatistic, Marks
from leaklint.workflow.rows import Rows

# How the names of figures on watched rows start, in a history and as a callback's monitor.
VALIDATION_PREFIX, TEST_PREFIX = "val", "test"


class Watched(NamedTuple):
    features: Data
    labels: Data | None
    name: str  # by which a callback can single it out


def fit_and_watch(run: Run, call: Call, model: Estimator, features: Data, labels: Data | None) -> None:
    watched, rows = watched_sets(run, call), None
    if not watched and features.rows is not None and call.is_set("validation_share"):
        split = validation_split(run, features.rows)
        rows, held = split.side(0), split.side(1)
        watched = [Watched(features.on(held), labels and labels.on(held), "")]
    fit = fitting.fit_model(run, call, model, features, labels, rows)
    fitting.adopt(run, model, fit)
    if fit is not None:
        watch(run, call, model, fit, watched)
    if fit is not None and features.rows is not None and "searches-itself" in model.traits | call.traits:
        model.state.results["best_settings"] = Scalar(settings_chosen_on(fit, features.rows))


def settings_chosen_on(fit: Fit, rows: Rows) -> Marks:
    return frozenset([LearnedStatistic(fit.site, "search", rows, fit.label_names)])


def watch(run: Run, call: Call, model: Estimator, fit: Fit, watched: list[Watched]) -> None:
    figures = [_monitor(run, fit, each) for each in watched]
    marks = frozenset(filter(None, figures))
    patterns = {(VALIDATION_PREFIX, ""): marks, (TEST_PREFIX, ""): marks}
    run.edit(model.state)
    model.state.results = {
        "history": Table(None, NO_MARKS, Columns(patterns=dict(patterns), complete=False)),
        **({"best_score": Scalar(scores.settle(marks))} if marks else {}),
    }
    for recorder in (call, *(callback.call for callback in _callbacks(call))):
        if isinstance(record := recorder.get("record"), Dict):
            run.edit(record)
            record.loose.append((Scalar(), Scalar(marks)))
    for callback in leaves(filter(None, [call.get("callbacks")])):
        for name, method in callback.of.library_methods.items() if isinstance(callback, Instance) else ():
            if "observes-fit" in method.traits:
                run.call_method(callback, name, Call([model, Scalar(marks), *_given_sets(call)[:1]]))
    varied: Varied = "setting" if "tunes" in call.traits else "epoch"
    deciding = [figures[at] for at in _deciding(call, model, watched)] if figures else []
    if not deciding and marks:
        model.state.results["rounds"] = Scalar(marks)
    for score in filter(None, deciding):  # each can stop the training by itself
        selection = scores.record_selection(run, varied, [score])
        selection.applied = selection.site


def _monitor(run: Run, fit: Fit, watched: Watched) -> Score | None:
    """None for the training rows themselves."""
    features, labels = watched.features, watched.labels
    if features.rows is None or features.rows is fit.rows:
        return None
    prediction = fitting.record_prediction(run, fit, features)
    score = scores.score_predictions(
        run, [prediction], features.rows, labels.as_labels() if labels else Input(), ""
    )
    score.monitors, score.series = True, "epoch"
    return score


def watched_sets(run: Run, call: Call) -> list[Watched]:
    return [_watched(run, each, at) for at, each in enumerate(_given_sets(call))]


def _given_sets(call: Call) -> Sequence[Value]:
    if (single := call.given("validation")) is not None:
        return [single]
    if (features := call.given("watched_features")) is not None:
        return _pairs(features, call.get("watched_labels") or NONE)
    given = call.given("watched")
    if not isinstance(given, Seq):
        return [given] if given else []
    lists_sets = "watches-all" in call.traits or all(isinstance(item, Seq | Dataset) for item in given.items)
    return given.items if lists_sets else [given]


def _pairs(features: Value, labels: Value) -> list[Seq]:
    """Of one table of each, or of a tuple of tables of each."""
    if isinstance(features, Seq) and isinstance(labels, Seq) and features.exact:
        return [Seq([*pair]) for pair in zip(features.items, labels.items, strict=False)]
    return [Seq([features, labels])]


def _watched(run: Run, value: Value, position: int) -> Watched:
    """From `(X, y)`, `(dataset, "name")` or a data set."""
    first, second = [*value.items, None, None][:2] if isinstance(value, Seq) else (value, None)
    features = as_table(run, first)
    labels = labels_of(features) if second is None or isinstance(second, Const) else as_table(run, second)
    return Watched(features, labels, text_of(second) or f"validation_{position}")


def _deciding(call: Call, model: Estimator, watched: list[Watched]) -> list[int]:
    """The positions of the sets that decide when training ends or which state is kept."""
    final = estimators.innermost_model(model)
    traits = call.traits | final.traits
    makers = [call] if "ignores-callbacks" in traits else [call, final.call]
    callbacks = [each for maker in makers for each in _callbacks(maker) if _steers(each)]
    tunes = "tunes" in call.traits and _monitors_validation(final)
    if "never-stops" in traits:
        return []
    positions = {each.name: at for at, each in enumerate(watched) if each.name}
    named = [positions.get(text_of(each.call.get("watched_name")) or "") for each in callbacks]
    deciding = {at for at in named if at is not None}
    if None in named or tunes or _stops_by_setting(call, final):
        deciding.update(range(len(watched)) if "watches-all" in traits else [len(watched) - 1])
    return sorted(deciding)


def stops_early(call: Call, model: Estimator) -> bool:
    return _stops_by_setting(call, model) or any(map(_steers, _callbacks(call)))


def _callbacks(call: Call) -> list[Estimator]:
    return [*filter(None, map(estimator_in, leaves([call.get("callbacks") or NONE])))]


def _stops_by_setting(call: Call, model: Estimator) -> bool:
    traits, patience = model.traits | call.traits, call.get("stopping")
    if "stops-by-argument" in traits:
        return patience in call.values and _is_on(patience)
    if "stops" in traits or _is_on(patience) or _is_on(model.call.get("stopping")):
        return True
    keeps_best = model.kind == "self_stopping_models" or "keeps-best" in traits
    return keeps_best and call.literal("keeps_best", model.call.literal("keeps_best")) is not False


def _is_on(setting: Value | None) -> bool:
    if isinstance(setting, Const):
        return setting.value > 0 if isinstance(setting.value, int | float) else bool(setting.value)
    return setting is not None


def _steers(callback: Estimator) -> bool:
    return (callback.kind == "stoppers" or "keeps-best" in callback.traits) and _monitors_validation(callback)


def _monitors_validation(watcher: Estimator) -> bool:
    return (text_of(watcher.call.get("monitor")) or VALIDATION_PREFIX).startswith(VALIDATION_PREFIX)


def booster_for(run: Run, call: Call) -> Estimator:
    """The model that a training function makes from its dict of settings. It has the entry's methods."""
    entry = Entry("models")
    entry.methods = call.entry.methods
    return estimators.construct(run, bind(entry, Call([call.get("settings") or NONE], None, call.name)))


@effect("fitted_searches", "features")
def search_and_fit(run: Run, call: Call) -> Value:
    """Gives the model that fitted these rows best. Fitting it again keeps its settings."""
    model, rows = (
        estimators.construct(run, call_as("models", [], call.name)),
        as_table(run, call.get("features")),
    )
    fit = fitting.fit_model(run, call, model, rows, None)
    fitting.adopt(run, model, fit)
    return model.marked(settings_chosen_on(fit, fit.rows)) if fit else model


@effect("booster_trainers", "settings features rounds watched")
def train_booster(run: Run, call: Call) -> Value:
    model, features = booster_for(run, call), as_table(run, call.get("features"))
    fit_and_watch(run, call, model, features, labels_of(features))
    return model
