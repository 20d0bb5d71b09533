"""Metrics, losses, optimisers of settings, and what is shown to the user."""

from __future__ import annotations

from leaklint.flow.effects import estimators, fitting, reshaping, statistics
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.run import Run
from leaklint.flow.tables import masks, scores
from leaklint.flow.tables.conversion import as_table, tables_among
from leaklint.flow.tables.learning import learn
from leaklint.flow.values import (
    CALLABLES,
    NONE,
    PLOT,
    REPORT,
    Call,
    Comparison,
    Data,
    Estimator,
    Instance,
    Scalar,
    Seq,
    Value,
    estimator_in,
    leaves,
    marks_of,
)
from leaklint.workflow.events import Input, Metric, NamedScore, Output, Prediction, Score, Varied
from leaklint.workflow.marks import NO_MARKS, LearnedStatistic, Marks, has, of_kind, without


def metric_of(call: Call) -> Metric:
    return "accuracy" if "accuracy" in call.traits else "precision" if "precision" in call.traits else "other"


def _decided(run: Run, table: Data, bar: Data) -> Data:
    """A metric that is given a threshold applies it to the predictions."""
    return masks.compare(run, ">", table, bar) if has(table.marks, Prediction) else table


@effect("metrics", "")
def measure(run: Run, call: Call) -> Data:
    tables = tables_among(run, call.values)
    if isinstance(bar := call.given("threshold"), Data):
        tables = [_decided(run, table, bar) for table in tables if table is not bar]
    marks = marks_of(*tables)
    is_followed = has(without(marks, NamedScore), (Prediction, Score))
    if not is_followed and (implied := scores.imply_score(run, tables)):
        return Scalar(implied)
    if not has(marks, Prediction) and (has(marks, Score) or all(table.rows is None for table in tables)):
        return Scalar(scores.settle(marks))
    return Scalar(frozenset([scores.record_score(run, tables, metric_of(call))]))


@effect("associations", "")
def associate(run: Run, call: Call) -> Value:
    """A metric of predictions, and otherwise a relation between two columns."""
    return measure(run, call) if has(marks_of(*call.values), Prediction) else statistics.relate(run, call)


@effect("curves", "")
def trace_curve(run: Run, call: Call) -> Value:
    """One score for each threshold."""
    return _by_threshold(measure(run, call))


def _by_threshold(result: Value) -> Value:
    for score in of_kind(result.marks, Score):
        score.series = "threshold"
    return result


def score_model(
    run: Run,
    model: Estimator,
    features: Data,
    labels: Data | None,
    metric: Metric,
    chosen_by: Marks = NO_MARKS,
) -> Data:
    predictions = of_kind(fitting.predict(run, model, features, chosen_by).marks, Prediction)
    given = labels.as_labels() if labels else Input()
    return Scalar(frozenset([scores.score_predictions(run, predictions, features.rows, given, metric)]))


@effect("model_metrics", "estimator features labels")
def score_given_model(run: Run, call: Call) -> Value:
    """`RocCurveDisplay.from_estimator(model, X, y)`."""
    model = call.get("estimator") or NONE
    if estimator_in(model) is None:
        return measure(run, call)
    features, labels = fitting.features_and_labels(run, call)
    return score_model(
        run, estimators.estimator_for(run, model), features, labels, metric_of(call), model.marks
    )


@effect("model_predictions", "estimator features")
def predict_with_given_model(run: Run, call: Call) -> Value:
    model = estimators.estimator_for(run, call.get("estimator") or NONE)
    return fitting.predict(run, model, as_table(run, call.get("features")))


@effect("model_curves", "estimator features labels")
def trace_curve_of_model(run: Run, call: Call) -> Value:
    return _by_threshold(score_given_model(run, call))


@effect("importances", "estimator features labels")
def weigh_features(run: Run, call: Call) -> Value:
    """Importances matter only if they pick columns: by held-out scores, or else from the labels."""
    (features, labels), model = (
        fitting.features_and_labels(run, call),
        estimator_in(call.get("estimator") or NONE),
    )
    if not features.is_table or features.rows is None:
        return Scalar(model.state.learned if model else NO_MARKS)
    if model and model.state.fit and not model.state.fit.rows.overlaps(features.rows):
        figures = of_kind(score_model(run, model, features, labels, "other").marks, Score)
        return Scalar(frozenset([scores.record_selection(run, "features", figures)]))
    statistic = learn(run, "selection", features)
    statistic.supervised = True
    return Scalar(frozenset([statistic]))


@effect("equality_tests", "")
def compare_for_equality(run: Run, call: Call) -> Value:
    """`numpy.equal(a, b)`."""
    return _compare_results(run, call, "==")


@effect("order_tests", "")
def compare_in_order(run: Run, call: Call) -> Value:
    """`operator.gt(a, b)`, or any other direction."""
    return _compare_results(run, call, "<")


def _compare_results(run: Run, call: Call, operator: Comparison) -> Value:
    if len(call.args) < 2 or not has(marks_of(*call.args), (Output, Score)):
        return reshaping.mix(run, call)
    return masks.compare(run, operator, as_table(run, call.args[0]), as_table(run, call.args[1])).derive()


@effect("optimisers", "")
def optimise(run: Run, call: Call) -> Data:
    """Calls an objective again and again, and keeps the settings that scored best."""
    given = leaves([named]) if (named := call.given("objective")) else call.values
    objective = next(
        (value for kind in (CALLABLES, Instance) for value in given if isinstance(value, kind)), None
    )
    if objective is None:
        return Scalar()
    with run.looping() as loop:
        extra = call.get("arguments")
        candidate = Call([Scalar(frozenset([loop])), *(extra.items if isinstance(extra, Seq) else ())])
        candidate.spread = candidate.args[:1]
        marks = marks_of(scores.as_scored(run, run.call(objective, candidate), [loop])) | {loop.gathered}
    return Scalar(best_settings(run, marks))


def best_settings(run: Run, marks: Marks) -> Marks:
    """The marks of what a tuner keeps, given those of the scores that it saw."""
    figures, varies = of_kind(marks, Score), scores.what_varies(marks)
    if not figures or (varies is None and not any(score.fits for score in figures)):
        return NO_MARKS
    varied: Varied = "threshold" if varies == "threshold" else "setting"
    selection = scores.record_selection(run, varied, figures)
    searched = (_searched_rows(run, score) for score in figures if varied == "setting")
    return scores.settle(marks).union([selection], *searched)


def _searched_rows(run: Run, score: Score) -> Marks:
    """A tuner that cross-validates is a search on all the rows of its folds."""
    rows = score.rows
    if rows is None or rows.parent is None or rows.last_cut is None or rows.last_cut.split.kind != "folds":
        return NO_MARKS
    return frozenset([LearnedStatistic(run.site(), "search", rows.parent, frozenset())])


@effect("reports", "")
def report(run: Run, call: Call) -> Value:
    run.note("show")
    marks = marks_of(*call.values)
    is_of_best = bool(run.control) and has(marks, Score)  # as a line for each new best score is
    scores.note_use(run, marks | run.control if is_of_best else marks, "shown")
    return REPORT


@effect("plots", "")
def plot(run: Run, call: Call) -> Value:
    run.note("show")
    scores.note_plotted(marks_of(*call.values))
    return PLOT
