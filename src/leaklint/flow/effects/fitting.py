"""Fitting models, and predicting with them."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.flow.columns import some_columns
from leaklint.flow.effects import estimators, formulas, steps
from leaklint.flow.effects.estimators import COMPOSITES
from leaklint.flow.run import Run
from leaklint.flow.tables import projection, scores
from leaklint.flow.tables.conversion import as_table
from leaklint.flow.tables.learning import column_names
from leaklint.flow.tables.narrowing import share_rows
from leaklint.flow.values import (
    Call,
    Const,
    Data,
    Estimator,
    GuardedFit,
    Seq,
    Table,
    Value,
    labels_of,
    marks_of,
    text_of,
    texts_of,
)
from leaklint.workflow.events import Fit, FitTrait, Input, Prediction, only_prediction
from leaklint.workflow.marks import (
    NO_MARKS,
    LearnedStatistic,
    Loop,
    Marks,
    Origin,
    Unsure,
    has,
    lasting,
    of_kind,
    without,
)
from leaklint.workflow.rows import Rows
from leaklint.workflow.site import PathCondition
from leaklint.workflow.splits import Span

MOST_EARLIER_FITS = 8


def features_and_labels(run: Run, call: Call) -> tuple[Data, Data | None]:
    features = as_table(run, call.given("features") or (call.spread[0] if call.spread else None))
    labels = call.given("labels")
    is_unlabelled = labels is None or isinstance(labels, Const)
    return features, labels_of(features) if is_unlabelled else as_table(run, labels)


def fit_model(
    run: Run, call: Call, model: Estimator, features: Data, labels: Data | None, rows: Rows | None = None
) -> Fit | None:
    """Records the fit. It is not yet the model's own: a cross-validation fits only copies."""
    rows = rows or features.rows
    if rows is None:
        run.workflow.unread_training.append(run.site())
        return None
    run.note("fit")
    final, traits = estimators.final_step(model) or model, _traits_of_fit(call, model, features, labels)
    assembled = _assembled_features(run, model, features)
    if labels is None and (labels := _labels_by_name(run, final, features)) is not None:
        traits = traits - {"picks-columns"} if assembled else traits | {"picks-columns"}
    features = assembled or features
    share_rows(rows, labels.rows if labels else None)
    given = features.as_features()
    if built_in := _built_in_statistics(model):  # otherwise the marks, which may be many, stay shared
        given = given._replace(marks=given.marks | built_in)
    site = run.site()
    statistic = LearnedStatistic(
        site, "model", _all_batches(rows, traits), column_names(marks_of(labels or Table(None)))
    )
    statistic.relates, statistic.fitted = True, model.state
    is_labelled = labels is not None and labels is not features  # an autoencoder's labels are its features
    statistic.supervised = is_labelled and (model.kind == "projecting_models" or not statistic.reads)
    options = (value for value in call.kwargs.values() if isinstance(value, Const) or _is_figure(value))
    settings = model.marks | final.marks | lasting(marks_of(*options))
    fit = Fit(
        site,
        model.site,
        final.call.name,
        traits,
        given,
        labels.as_labels() if labels else Input(),
        settings,
        statistic,
    )
    _note_settings(fit, final.call)
    fit.builds_on = _earlier_fits(call, model)
    if _continues(call, model):
        fresh_since = max(model.site.tick, model.state.touched)
        if run.loops and run.loops[-1].site.tick > fresh_since and not run.loops[-1].over_folds:
            run.loops[-1].trains = True
        fit.spans_folds = any(loop.over_folds and loop.site.tick > fresh_since for loop in run.loops)
    scores.note_use(run, settings | given.marks, "applied")
    run.workflow.fits.append(fit)
    return fit


def _earlier_fits(call: Call, model: Estimator) -> tuple[Fit, ...]:
    """Those that live on in a new fit: the model's own, its frozen parts', or a given base model's."""
    base = call.given("base_model")
    fits = [*frozen_fits(model)]
    if isinstance(base, Estimator) and base.state.fit:
        fits.append(base.state.fit)
    last = model.state.fit
    if last and _continues(call, model) and model.state.touched < last.site.tick:
        fits.append(last)
    return tuple(dict.fromkeys(each for fit in fits for each in (*fit.builds_on, fit)))[:MOST_EARLIER_FITS]


def frozen_fits(model: Estimator) -> tuple[Fit, ...]:
    return tuple(part.state.fit for part in estimators.all_parts(model) if part.frozen and part.state.fit)


def _continues(call: Call, model: Estimator) -> bool:
    return "by-gradient" not in call.traits and ("iterative" in call.traits or "continues" in model.traits)


def _is_figure(value: object) -> bool:
    return isinstance(value, Data) and value.rows is None


def _traits_of_fit(call: Call, model: Estimator, features: Data, labels: Data | None) -> frozenset[FitTrait]:
    traits = set(estimators.traits_of(model))
    if call.is_set("balance") or _weighs_classes(call.given("row_weights"), labels):
        traits.add("balances")
    if features.columns is None and _is_one_probability(features):
        traits.add("calibration")
    if "iterative" in call.traits:
        traits.add("iterative")
    if "by-gradient" in call.traits:
        traits.add("picks-columns")  # a network may read only part of what it is given
    return frozenset(traits)


def _weighs_classes(weights: Value | None, labels: Data | None) -> bool:
    """Weights may also stand for recency or exposure. Those of classes are computed from the labels."""
    marks = marks_of(weights) if weights else NO_MARKS
    is_from_labels = labels is not None and not column_names(marks).isdisjoint(column_names(labels.marks))
    return is_from_labels or any(each.kind == "weights" for each in of_kind(marks, LearnedStatistic))


def _is_one_probability(features: Data) -> bool:
    """The output of one plain classifier."""
    prediction = only_prediction(features.marks)
    if prediction is None or prediction.fit is None:
        return False
    return not prediction.fit.traits & {"iterative", "unsupervised"} and not prediction.site.loops


def _built_in_statistics(model: Estimator) -> Marks:
    """What layers and frozen steps of the model learned before this fit."""
    if model.kind != "networks":
        return estimators.frozen_statistics(model)
    adapted = [each for each in of_kind(model.marks, LearnedStatistic) if each.fitted]
    return NO_MARKS.union(adapted, *(layer.state.learned for layer in estimators.adaptable_layers(model)))


def _all_batches(rows: Rows, traits: frozenset[FitTrait]) -> Rows:
    """Batch after batch, a model learns from all the rows that they are cut from."""
    batches = rows.last_cut.split if rows.last_cut else None
    is_batch = "iterative" in traits and isinstance(batches, Span) and batches.moving and batches.low
    return rows.parent if is_batch and rows.parent else rows


def _note_settings(fit: Fit, made: Call) -> None:
    named = {**made.kwargs, **{f"#{position}": value for position, value in enumerate(made.args)}}
    fit.swept = frozenset(
        name
        for name, value in named.items()
        if any(not loop.over_folds for loop in of_kind(value.marks, Loop))
    )
    fit.literals = frozenset(name for name, value in named.items() if isinstance(value, Const)) - fit.swept


def _labels_by_name(run: Run, model: Estimator, frame: Data) -> Data | None:
    """Spark names its label column; the features then are only some of the frame's columns."""
    name = text_of(model.call.get("label_column"))
    if name is None:
        return None
    column = projection.column(run, frame, name)
    labels = Table(column.rows, column.marks - frame.marks)
    labels.origin = column.origin
    return labels


def _assembled_features(run: Run, model: Estimator, frame: Data) -> Data | None:
    """Spark's models read one column, into which the features were packed beforehand or by a pipeline."""
    name = text_of((estimators.final_step(model) or model).call.get("features_column"))
    if name is None or frame.columns is None:
        return None
    sources = _columns_behind(name, model.parts[:-1]) if model.kind == "pipelines" else [name]
    if sources == [name] and name in frame.columns.named and model.kind != "searches":
        vector = frame.columns.named[name]
        if packed := of_kind(vector, steps.Packed):
            return Table(frame.rows, frame.marks | without(vector, Origin), packed[-1].columns)
        return Table(frame.rows, frame.marks, some_columns({name: vector}))
    if not sources or name in sources:
        return None
    return projection.read_columns(run, frame, Seq([*map(Const, sources)]))


def _columns_behind(name: str, stages: list[Value]) -> list[str] | None:
    """Those from which the stages make this column. None unless each stage lists what it reads and writes."""
    needed = [name]
    for stage in reversed(stages):
        if not isinstance(stage, Estimator):
            return None
        read, written = (texts_of(stage.call.get(role)) for role in ("input_columns", "output_columns"))
        if not read or not written:
            return None
        if not set(written).isdisjoint(needed):
            needed = [*dict.fromkeys(each for each in needed if each not in written), *read]
    return needed


def adopt(run: Run, model: Estimator, fit: Fit | None) -> None:
    """Makes a fit the state of a model, and of the model inside it."""
    for estimator in (model, estimators.final_step(model) if model.kind == "pipelines" else None):
        if estimator is not None:
            run.edit(estimator.state)
            estimator.state.fits = (GuardedFit((), fit),) if fit else ()
            if estimator.kind not in COMPOSITES:
                estimator.state.learned = frozenset([fit.statistic]) if fit else NO_MARKS


def predict(run: Run, model: Estimator, features: Data, chosen_by: Marks = NO_MARKS) -> Data:
    """One prediction for each fit that may be the model's last."""
    if model.kind == "pipelines" and model.state.fit is None and model.parts:
        # Put together from steps that were fitted one by one.
        features = steps.through_parts(run, model.parts[:-1], features)
        if isinstance(last := model.parts[-1], Estimator):
            return predict(run, last, features, model.marks)
    if model.kind == "data_first_models" and formulas.has_formula(model.call):
        features = formulas.features_in(run, model.call, features)
    marks, features = NO_MARKS, _assembled_features(run, model, features) or features
    fits: Sequence[tuple[PathCondition, Fit | None]] = model.state.fits_on(run.condition)
    for condition, fit in fits or [
        ((), run.fit_in_training() if model.kind in ("networks", "unknown") else None)
    ]:
        with run.assuming(condition):
            prediction = record_prediction(run, fit, features)
        is_guess = not fits and fit is not None and model.kind == "unknown"
        prediction.model, prediction.unsure = model, is_guess or has(model.marks | chosen_by, Unsure)
        marks |= {prediction, prediction.output, *([fit.statistic] if fit else [])}
    if not fits and model.state.inputs is not None:
        marks |= _in_shared_layers(run, model)
    scores.note_use(run, model.marks | chosen_by, "applied")
    return Table(features.rows, marks, None, features.grain)


def _in_shared_layers(run: Run, model: Estimator) -> Marks:
    """An encoder is never fitted itself. It is made of the first layers of a network that was."""
    taken = [each for each in of_kind(model.marks, LearnedStatistic) if each.kind == "model"]
    trained = (fit.statistic for fit in run.workflow.fits)
    beside = [each for each in trained if getattr(each.fitted, "inputs", None) is model.state.inputs]
    return frozenset((taken or beside)[-1:])


def record_prediction(run: Run, fit: Fit | None, features: Data) -> Prediction:
    run.note("apply")
    prediction = Prediction(run.site(), fit, features.as_features())
    run.workflow.predictions.append(prediction)
    return prediction
