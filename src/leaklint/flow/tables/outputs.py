"""Dependence on a model's output, through any formula, and the scores that it implies."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import takewhile

from leaklint.flow.names import role_hint
from leaklint.flow.run import Run
from leaklint.flow.tables.conversion import as_table
from leaklint.flow.values import (
    NONE,
    Alternatives,
    Call,
    Data,
    Dict,
    Instance,
    Opaque,
    Scalar,
    Seq,
    Unknown,
    Value,
    estimator_in,
    leaves,
    marks_of,
)
from leaklint.workflow.events import Input, NamedScore, Output, Prediction, Score, Threshold
from leaklint.workflow.marks import (
    NO_MARKS,
    Compared,
    LearnedStatistic,
    Loop,
    Marks,
    Unsure,
    has,
    lasting,
    of_kind,
    without,
)
from leaklint.workflow.rows import Rows

DEEPEST_RESULT = 4  # of the containers in which a function returns its figures


def meeting(operands: Sequence[Data]) -> Marks:
    """What an operation gains where a model's output meets rows of data, which may be its labels."""
    computed = [data for data in operands if has(data.marks, Output)]
    if not computed or len(computed) == len(operands) or _is_verdict(computed[0]):
        return NO_MARKS
    met = dict.fromkeys(data.rows for data in operands if data not in computed and _is_data(data))
    outputs = {each.prediction: each for data in computed for each in of_kind(data.marks, Output)}
    return frozenset(prediction.meeting(rows) for prediction in outputs for rows in met if rows)


def _is_verdict(data: Data) -> bool:
    return data.rows is None and has(data.marks, Compared)


def _is_data(data: Data) -> bool:
    rows = data.rows
    return rows is not None and (
        _is_named(rows) or (rows.source.kind != "made" and not isinstance(data, Unknown))
    )


def reduced(run: Run, data: Data) -> Marks:
    """The marks of a figure that is taken from a model's outputs for the rows of `data`."""
    predictions, thresholds = of_kind(data.marks, Prediction), tuple(of_kind(data.marks, Threshold))
    figures = [Output(run.site(), each, data.rows, thresholds=thresholds) for each in predictions]
    return lasting(data.marks).difference(each.output for each in predictions).union(figures)


def thresholded(run: Run, figures: Data, bar: Data) -> Marks:
    """The marks of the decisions that a threshold makes of outputs, or of the errors of single rows."""
    sources = [(each.prediction, each.rows) for each in of_kind(figures.marks, Output)]
    sources += [(each, score.rows) for score in of_kind(figures.marks, Score) for each in score.predictions]
    site = run.site()
    decisions = (
        Output(site, prediction, rows, thresholds=(Threshold(site, rows, None, bar.marks),))
        for prediction, rows in dict.fromkeys(sources)
    )
    return frozenset([*decisions, *of_kind(bar.marks, Loop)])


def is_figure(run: Run, data: Data) -> bool:
    """Whether it is one number, and not a prediction for each row. It may sum up the batches of a loop."""
    if data.rows is None or (data.grain == "table" and not has(data.marks, Prediction)):
        return data.rows is None or isinstance(data, Unknown | Opaque) or has(data.marks, Unsure)
    if data.grain == "row" and not has(data.marks, Prediction):
        if has(data.marks, Score) and (data.rows.source.kind == "made" or not _is_named(data.rows)):
            return data.rows.source.kind != "file"  # one of an array of figures
        batches = (each.prediction.site.loops[-1:] for each in of_kind(data.marks, Output))
        return any(loops and loops[0] not in run.loops for loops in batches)
    return isinstance(data.grain, Loop) and data.grain not in run.loops


def through_call(run: Run, call: Call, result: Value, start: int) -> Value:
    """While a model trains, a function's figures depend on the outputs that it was given or made.

    This holds where the analysis loses sight of them in the function's body.
    """
    if result is NONE or not any(loop.trains for loop in run.loops):
        return result
    made = list(takewhile(lambda each: each.site.tick > start, reversed(run.workflow.predictions)))
    sources: set[Output | Score] = {
        each for each in marks_of(*call.values) if isinstance(each, Output | Score)
    }
    sources.update(each.output for each in made)
    parts = {each.rows.hint for each in sources if each.rows and _is_named(each.rows)}
    if parts <= {"train"} and (tested := _only_test_rows(run, call)):
        prediction = made[0] if made else _unseen_prediction(run, call, tested)
        if prediction and not any(each.trained for each in made):
            return _depending(result, frozenset([prediction.meeting(tested)]))
    return _depending(result, frozenset(sources)) if parts == {"test"} else result


def _only_test_rows(run: Run, call: Call) -> Rows | None:
    """Those among the arguments, unless other held-out rows are given too."""
    given = (leaf for leaf in leaves(call.values) if isinstance(leaf, Data) or _is_named_for_part(leaf))
    tables = (as_table(run, each) for each in given)
    held = [table.rows for table in tables if table.rows and table.rows.hint in ("test", "validation")]
    return held[0] if held and all(rows.hint == "test" for rows in held) else None


def _is_named_for_part(value: Value) -> bool:
    return isinstance(value, Instance) and value.estimator is None and bool(role_hint(value.name or ""))


def _unseen_prediction(run: Run, call: Call, rows: Rows) -> Prediction | None:
    """A function may use a model that it is given without calling it, as by reading its embeddings."""
    model = next((each for each in map(estimator_in, call.values) if each and each.state.fit), None)
    if model is None or model.state.fit is None or "iterative" not in model.state.fit.traits:
        return None
    prediction = Prediction(run.site(), model.state.fit, Input(rows))
    prediction.model, prediction.unsure = model, True
    return prediction


def _depending(value: Value, sources: Marks, depth: int = 0) -> Value:
    if isinstance(value, Seq | Dict) and depth < DEEPEST_RESULT:
        copied = value.copy()
        if isinstance(copied, Seq):
            copied.items = [_depending(item, sources, depth + 1) for item in copied.items]
        else:
            copied.entries = {
                key: _depending(each, sources, depth + 1) for key, each in copied.entries.items()
            }
            copied.loose = [(key, _depending(each, sources, depth + 1)) for key, each in copied.loose]
        return copied if leaves([copied])[1:] != leaves([value])[1:] else value
    if isinstance(value, Alternatives):
        return value if _is_followed(marks_of(value)) else value.marked(sources)
    if not isinstance(value, Data) or value.estimator is not None or _is_followed(value.marks):
        return value
    is_number = value.rows is None or (
        value.rows.source.kind in ("made", "unknown") and not _is_named(value.rows)
    )
    return Scalar(lasting(value.marks) | sources) if is_number else value


def _is_followed(marks: Marks) -> bool:
    return has(without(marks, NamedScore), (Output, Score))


def _is_named(rows: Rows) -> bool:
    return rows.parent is not None or rows.hint is not None


def implied_scores(marks: Marks) -> list[Score]:
    """A score for each model and set of rows that a figure depends on. They are not yet recorded."""
    scored = {prediction for score in of_kind(marks, Score) for prediction in score.predictions}
    by_prediction: dict[Prediction, list[Output]] = {}
    for output in sorted(of_kind(marks, Output), key=_precedence):
        if output.prediction not in scored:
            by_prediction.setdefault(output.prediction, []).append(output)
    statistics = of_kind(marks, LearnedStatistic) if by_prediction else []
    return [
        score
        for prediction, outputs in by_prediction.items()
        for score in _scores_of(prediction, outputs, statistics)
    ]


def _precedence(output: Output) -> tuple[int, ...]:
    """The outputs of one prediction share its site, so their rows must settle the order."""
    source = output.rows.source if output.rows else None
    return (output.site.tick, source.kind == "unknown", source.site.tick) if source else (output.site.tick,)


def _scores_of(
    prediction: Prediction, outputs: list[Output], statistics: list[LearnedStatistic]
) -> Iterable[Score]:
    counted = (each.rows for each in statistics if each.site.tick > prediction.site.tick and not each.fitted)
    met = [*(each.rows for each in outputs if each.meets_data and each.rows), *counted]
    for rows in _judged(prediction, [*met, *(each.rows for each in outputs if each.rows)]):
        score = Score(outputs[-1].site, [prediction], rows, Input(rows if met else None))
        score.is_implied, score.trains = True, rows is prediction.trained
        score.thresholds = tuple(threshold for each in outputs for threshold in each.thresholds)
        yield score


def _judged(prediction: Prediction, read: list[Rows]) -> list[Rows]:
    """A recommender or a graph model is given its training rows, and judged on others."""
    fit = prediction.fit
    narrowest = [rows for rows in read if not any(_is_part(other, rows) for other in read)]
    set_aside = [
        rows
        for rows in narrowest
        if rows.hint in ("test", "validation") or (fit and rows.parent and not fit.rows.overlaps(rows))
    ]
    return list({rows.paths: rows for rows in set_aside or narrowest[:1]}.values())


def _is_part(part: Rows, whole: Rows) -> bool:
    return part is not whole and whole.contains(part) and not part.contains(whole)
