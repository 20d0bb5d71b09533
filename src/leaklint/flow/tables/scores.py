"""Scores, and selections among candidates by score."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeVar

from leaklint.flow.run import Run
from leaklint.flow.tables import named_scores, outputs
from leaklint.flow.tables.conversion import leading
from leaklint.flow.tables.learning import column_names
from leaklint.flow.tables.narrowing import share_rows
from leaklint.flow.values import Data, Dict, Estimator, Scalar, Seq, Table, Unknown, Value, marks_of
from leaklint.workflow.events import (
    Fit,
    Input,
    Metric,
    NamedScore,
    Output,
    Prediction,
    Ranking,
    Score,
    Selection,
    Shortlist,
    Threshold,
    Varied,
)
from leaklint.workflow.marks import (
    NO_MARKS,
    Carried,
    Gathered,
    LearnedStatistic,
    Loop,
    Mark,
    Marks,
    has,
    of_kind,
    without,
)
from leaklint.workflow.rows import Hint, Rows

V = TypeVar("V", bound=Value)


def record_score(run: Run, operands: Sequence[Data], metric: Metric = "") -> Score:
    """Predictions meet labels among the operands."""
    predicted = [data for data in operands if has(data.every_mark, Prediction)]
    others = [data for data in operands if data not in predicted and data.rows is not None]
    labels = others[0] if others else operands[0]
    judged = predicted if others else predicted[1:] or predicted
    marks = NO_MARKS.union(*(data.every_mark for data in judged or operands))
    rows = leading(judged).rows if judged else labels.rows
    if rows is not None and metric and rows.source.kind != "made":
        share_rows(rows, labels.rows)
    score = score_predictions(run, of_kind(marks, Prediction), rows, labels.as_labels(), metric)
    lost = (each for output in of_kind(marks_of(*operands), Output) for each in output.thresholds)
    score.thresholds = (*of_kind(marks, Threshold), *lost)
    score.series = next((each.stages for each in score.predictions if each.stages), None)
    if len(score.fits) > 1 and score.is_blend:
        score.swept |= frozenset(of_kind(marks, Loop))
    return score


def imply_score(run: Run, operands: Sequence[Data]) -> Marks:
    """The scores where labels meet something that was computed from a model's outputs."""
    marks = marks_of(*operands) | outputs.meeting(operands)
    implied = outputs.implied_scores(marks)
    for score in implied:
        run.note("score")
        score.site, score.swept = run.site(), _models_in_turn(score)
    run.workflow.scores += implied
    return frozenset(implied)


def score_predictions(
    run: Run, predictions: list[Prediction], rows: Rows | None, labels: Input, metric: Metric
) -> Score:
    run.note("score")
    score = Score(run.site(), predictions, rows, labels)
    score.metric, score.swept = metric, _models_in_turn(score).union(*(each.swept for each in predictions))
    run.workflow.scores.append(score)
    return score


def _models_in_turn(score: Score) -> Marks:
    """The loops that go through a list of models which were fitted earlier."""
    if any(loop.over_folds for fit in score.fits for loop in fit.site.loops):
        return NO_MARKS
    models = [each.model for each in score.predictions if each.fit and each.fit.site.loops]
    return frozenset(
        loop for each in models if isinstance(each, Estimator) for loop in of_kind(each.marks, Loop)
    )


def meets_labels(operands: Sequence[Data]) -> bool:
    """Whether one operand is a prediction and another may be its labels."""
    predictions = [mark for data in operands for mark in data.marks if isinstance(mark, Prediction)]
    if not predictions:
        return False
    known = _literal(frozenset().union(*(each.fit.label_names for each in predictions if each.fit)))
    return any(_may_be_labels(data, known) for data in operands)


def _may_be_labels(data: Data, known: set[str]) -> bool:
    if data.rows is None or has(data.marks, Prediction):
        return False
    if isinstance(data, Unknown) and data.rows.parent is None and data.rows.hint is None:
        return False  # as likely a number
    names = _literal(column_names(data.marks))
    return not names or not known or bool(names & known)


def _literal(names: frozenset[str]) -> set[str]:
    return {name for name in names if not name.startswith("#")}


def compare_with_labels(run: Run, operands: Sequence[Data], metric: Metric = "") -> Data:
    """Hits or errors, row by row."""
    score, lead = record_score(run, operands, metric), leading(operands)
    learned = [mark for data in operands for mark in data.marks if isinstance(mark, LearnedStatistic)]
    return Table(score.rows or lead.rows, frozenset([score, *learned]), None, lead.grain)


def as_score(run: Run, marks: Marks, open_loops: Sequence[Loop] = ()) -> Marks:
    """A figure that depends on a model is a score once the program weighs it across candidates.

    Only epochs need no sign of labels: nothing else about a network is worth watching as it trains.
    """
    if not has(marks, Output) or not (implied := outputs.implied_scores(marks)):
        return marks
    for score in implied:
        score.swept = _models_in_turn(score)
    varied = what_varies(marks.union(implied), open_loops)
    if varied is None or (varied != "epoch" and not any(score.labels.rows for score in implied)):
        return marks
    run.workflow.scores += implied
    return without(marks, (Output, Prediction, Threshold)).union(implied)


def as_scored(run: Run, value: V, open_loops: Sequence[Loop]) -> V | Scalar:
    """The same for a value, if it is a figure."""
    if not isinstance(value, Data) or not has(value.marks, Output) or not outputs.is_figure(run, value):
        return value
    marks = as_score(run, value.marks, open_loops)
    return value if marks is value.marks else Scalar(marks)


def gather(run: Run, value: Value, marks: Marks, born: int) -> Value:
    """A value on its way into a container that was made at tick `born`."""
    if run.loops and not run.loops[-1].over_rows and isinstance(value, Data):
        (value,) = named_scores.as_weighed(run, value)
        marks |= value.marks
    if not run.loops or not has(marks, (Score, Output)):
        return value
    loops = [loop for loop in run.loops if loop.site.tick > born]
    value = _with_scores(run, value, loops)
    is_score = has(marks, Score) or has(marks_of(value), Score)
    return value.marked(frozenset(loop.gathered for loop in loops)) if is_score else value


def _with_scores(run: Run, value: Value, loops: list[Loop]) -> Value:
    """Looks into a row of results: a tuple or a dict of figures."""
    if isinstance(value, Seq) and value.exact:
        items = [as_scored(run, item, loops) for item in value.items]
        if items != value.items:
            value = value.copy()
            value.items = items
    elif isinstance(value, Dict):
        entries = {key: as_scored(run, each, loops) for key, each in value.entries.items()}
        if entries != value.entries:
            value = value.copy()
            value.entries = entries
    return as_scored(run, value, loops)


def what_varies(marks: Marks, open_loops: Iterable[Loop] = ()) -> Varied | None:
    """How the candidates behind some scores differ. None where they are rows, classes, groups or tasks."""
    scores = of_kind(marks, Score)
    loops = [*(mark.loop for mark in marks if isinstance(mark, Gathered)), *open_loops]
    loops = [loop for loop in loops if not loop.over_folds]
    if any(loop in threshold.marks for score in scores for threshold in score.thresholds for loop in loops):
        return "threshold"
    if scores and not loops and all(score.series == "threshold" for score in scores):
        return "threshold"
    refits = _refits(scores, loops)
    if any("iterative" in fit.traits and loop not in fit.made.loops for fit, loop in refits):
        return "epoch"
    if named := [score for score in scores if isinstance(score, NamedScore) and score.loop in (None, *loops)]:
        return named[-1].varied
    if any(loop in loops for score in scores for loop in _epoch_loops(score)):
        return "epoch"
    if _has_rivals(scores):
        return "model"
    if refits or any(loop in score.swept for score in scores for loop in loops):
        return "setting"
    return next((score.series for score in scores if score.series), None)


def parts_scored(marks: Marks) -> frozenset[Hint | None]:
    """What the rows behind the scores among these marks are called."""
    return frozenset(
        each.provenance.part if isinstance(each, NamedScore) else each.rows.hint if each.rows else None
        for each in of_kind(marks, Score)
    )


def loops_of_best(run: Run, marks: Marks) -> tuple[Loop, ...]:
    """The open loops over whose rounds a best so far is kept. If each epoch resets it, not epochs."""
    starts = [each.site for each in of_kind(marks, Carried)]
    first = next((at for at, loop in enumerate(run.loops) if loop.site in starts), 0)
    return run.loops[first:]


def _epoch_loops(score: Score) -> Iterator[Loop]:
    """For each model, the innermost loop that trains it on, even where its training rows are not known."""
    if isinstance(score, NamedScore):
        return
    uses = [(each.site, each.model) for each in score.predictions] or [(score.site, None)]
    for site, model in uses:
        loop = next((each for each in reversed(site.loops) if each.trains), None)
        if loop is None:  # saved epochs may be scored one after another
            yield from (each for each in site.loops if each.restores)
        if loop is not None and not (isinstance(model, Estimator) and loop in model.site.loops):
            yield loop


def _refits(scores: list[Score], loops: list[Loop]) -> list[tuple[Fit, Loop]]:
    """The fits that one of these loops repeats for the same task."""
    pairs = ((fit, loop) for score in scores for fit in score.fits for loop in loops)
    return [(fit, loop) for fit, loop in pairs if loop in fit.site.loops and not _changes_task(fit, loop)]


def _changes_task(fit: Fit, loop: Loop) -> bool:
    """Each round has another label, subject or file, so its scores do not compete."""
    by_group = any(cut.split.kind == "mask" and cut.split.moving is loop for cut in fit.rows.cuts)
    is_reloaded = loop in fit.rows.source.site.loops and not fit.swept
    is_relabelled = loop in fit.labels.marks and loop not in fit.features.marks
    return "iterative" not in fit.traits and (by_group or is_reloaded or is_relabelled)


def _has_rivals(scores: list[Score]) -> bool:
    """Whether different models were scored, on one path, for one label and one source of rows."""
    contenders: dict[object, tuple[Score, frozenset[object]]] = {}
    for score in scores:
        models = frozenset(map(_contender, score.predictions)) - {None}
        rows = score.rows or score.labels.rows
        task = (frozenset(_literal(column_names(score.labels.marks))), rows and rows.source)
        first, earlier = contenders.setdefault(task, (score, models)) if models else (score, models)
        if earlier != models and first.site.may_run_with(score.site) and _may_both_exist(first, score):
            return True
    return False


def _may_both_exist(one: Score, other: Score) -> bool:
    """Of the models that the arms of a branch fit, a run has only one."""
    pairs = [(a.site, b.site) for a in one.fits for b in other.fits if a is not b]
    return not pairs or any(a.may_run_with(b) for a, b in pairs)


def _contender(prediction: Prediction) -> object:
    """The fit, or for a model that was loaded ready-made, the object."""
    model = prediction.model
    return prediction.fit or (
        model.state if isinstance(model, Estimator) and model.kind != "networks" else None
    )


def settle(marks: Marks) -> Marks:
    """The marks of one figure that was taken from many."""
    if not has(marks, Score):
        return marks
    kept = without(marks, (Gathered, Ranking))
    return frozenset(_settled(mark) if isinstance(mark, Score) else mark for mark in kept)


def _settled(score: Score) -> Score:
    if score.series is None and not score.thresholds:
        return score
    if score.settled is None:
        score.settled = Score(score.site, score.predictions, score.rows, score.labels)
        score.settled.series_of, score.settled.trains = score, score.trains
        score.settled.is_implied = score.is_implied
    return score.settled


def record_selection(run: Run, varied: Varied, scores: list[Score]) -> Selection:
    selection = Selection(run.site(), varied, scores)
    run.workflow.selections.append(selection)
    return selection


def select_best(run: Run, marks: Marks, extreme: str = "") -> Marks:
    """The marks of the winner among the candidates that `marks` describe."""
    varied = what_varies(marks)
    if varied is None:
        return marks
    selection = record_selection(run, varied, of_kind(marks, Score))
    selection.extreme = extreme
    return settle(marks) | {selection}


def rank(run: Run, marks: Marks) -> Marks:
    """What sorting or filtering by these scores leaves on the result."""
    varied = what_varies(marks)
    return frozenset([Ranking(run.site(), varied, of_kind(marks, Score))]) if varied else NO_MARKS


def take_top(run: Run, marks: Marks) -> Marks:
    """Taking an end of ranked candidates singles out the winner."""
    rankings = of_kind(marks, Ranking)
    if not rankings:
        return marks
    selection = record_selection(run, rankings[-1].varied, rankings[-1].scores)
    return without(settle(marks), Ranking) | {selection}


def shortlisted(marks: Marks) -> Marks:
    """The marks of a slice of ranked candidates."""
    return marks.union(
        Shortlist(each.site, each.varied, each.scores) for each in of_kind(marks, Ranking)[-1:]
    )


def apply_threshold(run: Run, marks: Marks) -> None:
    """A threshold that comes from scores was selected, even where that could not be seen."""
    marks, scores = take_top(run, marks), of_kind(marks, Score)
    if any(map(_may_give_threshold, scores)) and not has(marks, Selection):
        selection = record_selection(run, "threshold", scores)
        selection.site, marks = scores[-1].site, marks | {selection}
    note_use(run, [each for each in of_kind(marks, Selection) if each.varied != "epoch"], "applied")


def _may_give_threshold(score: Score) -> bool:
    """A curve, a sweep or the errors of single rows may. A plain metric is only held against a goal."""
    whole = score.series_of or score
    return not score.is_implied and (not whole.metric or bool(whole.series or whole.thresholds))


def note_use(run: Run, marks: Iterable[Mark], use: Literal["applied", "shown"]) -> None:
    """Records the first place at which each selection among the marks takes effect, or is reported."""
    for mark in marks:
        if isinstance(mark, Selection) and mark.is_by_bar and mark not in run.filtering:
            continue
        if isinstance(mark, Selection) and getattr(mark, use) is None:
            setattr(mark, use, run.site())
        elif isinstance(mark, Carried) and use == "shown":
            mark.shown = mark.shown or run.site()


def stop_training(run: Run, reasons: Marks) -> None:
    """The innermost loop is left. Only one that trains is stopped early by that."""
    loop = run.loops[-1] if run.loops else None
    fits = (fit for each in of_kind(reasons, Selection) for score in each.scores for fit in score.fits)
    if loop is not None and (loop.trains or any(loop in fit.site.loops for fit in fits)):
        keep_epoch(run, reasons)


def keep_epoch(run: Run, reasons: Marks) -> None:
    """Applies each selection of an epoch that is among the reasons."""
    note_use(run, [each for each in of_kind(reasons, Selection) if each.varied == "epoch"], "applied")


def hand_back_best(run: Run, marks: Marks) -> None:
    """A function that trains, and returns the best figure of its epochs, gives that as its result."""
    own = (each for each in of_kind(marks, Selection) if each.site.caller is run.caller and each.site.loops)
    note_use(run, [each for each in own if each.varied == "epoch" and each.site.loops != run.loops], "shown")


def note_plotted(marks: Marks) -> None:
    for score in of_kind(marks, Score):
        score.plotted = True
