"""Comparisons and logic on tables: the masks that they make, and the thresholds that they apply."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal

from leaklint.flow.run import Run
from leaklint.flow.tables import named_scores, outputs, scores
from leaklint.flow.tables.conversion import leading
from leaklint.flow.tables.elementwise import combine
from leaklint.flow.tables.learning import column_names, is_time, serve
from leaklint.flow.tables.narrowing import mask_cuts, split_of
from leaklint.flow.values import ColumnMask, Comparison, Data, Mask, Scalar, Table, cuts_of, symbol_of
from leaklint.workflow.events import Output, Prediction, Ranking, Score, Selection, Threshold
from leaklint.workflow.marks import (
    NO_MARKS,
    Carried,
    Compared,
    Gathered,
    Lagged,
    LearnedStatistic,
    Loop,
    Marks,
    Origin,
    Sign,
    has,
    lasting,
    of_kind,
    without,
)
from leaklint.workflow.splits import Cut, MaskSplit, MaskTest, Order, Split, looks_back, mask_test

# Each comparison as one side of a test, so that `<` and `>=` divide rows in the same way.
SIDES: dict[Comparison, tuple[Comparison, int]] = {
    "<": ("<", 0),
    ">=": ("<", 1),
    "<=": ("<=", 0),
    ">": ("<=", 1),
    "==": ("==", 0),
    "!=": ("==", 1),
    "in": ("in", 0),
    "not in": ("in", 1),
}
DIVERGENT_LOSS = 1000
MERGE_INDICATOR = "_merge"  # the column by which pandas says which table a row came from


def masking(data: Data, cuts: tuple[Cut, ...]) -> Data:
    """The same values as a mask with these cuts."""
    if not cuts:
        return data.derive()
    mask = data.to(Mask)
    mask.cuts = cuts
    return mask


def as_mask(run: Run, data: Data, key: Hashable, test: MaskTest, side: int, value: Hashable = None) -> Data:
    """The outcome of a test that `key` identifies among those of the same rows."""
    assert data.rows is not None
    marks, columns = lasting(data.every_mark), column_names(data.marks)
    split = split_of(run, data.rows, Split if MERGE_INDICATOR in columns else MaskSplit, (key, marks))
    split.marks, split.columns = marks, columns
    if isinstance(split, MaskSplit):
        split.test, split.value = test, value
    return masking(data, (Cut(split, side),))


def logic(run: Run, operator: Literal["&", "|"], left: Data, right: Data) -> Data:
    if operator == "&" and scores.meets_labels((left, right)):
        return scores.compare_with_labels(run, (left, right))
    result, cuts = combine((left, right)), cuts_of(left) + cuts_of(right)
    if result.rows is None or not cuts:
        return result
    if any(cut.split.kind != "mask" for cut in cuts):
        return masking(result, cuts if operator == "&" else ())
    split = split_of(run, result.rows, MaskSplit, (operator, cuts_of(left) or left, cuts_of(right) or right))
    classes = [cut.split for cut in cuts if cut.split.is_by_value]
    split.test = "equal" if classes else mask_test(cuts[0].split)
    split.columns = frozenset().union(*(each.columns for each in classes or [cut.split for cut in cuts]))
    split.marks, split.value = lasting(result.every_mark), split
    split.looks_back = operator == "&" and any(map(looks_back, cuts))
    return masking(result, (Cut(split, 0),))


def negate(run: Run, mask: Data) -> Data:
    if isinstance(mask, ColumnMask):
        return mask.rest
    cuts = mask_cuts(run, mask)
    if len(cuts) > 1 and mask.rows is not None:
        cuts = (Cut(split_of(run, mask.rows, Split, cuts), 0),)
    return masking(mask, tuple(cut.opposite for cut in cuts))


def compare(run: Run, operator: Comparison, left: Data, right: Data, *, with_literal: bool = False) -> Data:
    """`with_literal` says that one side is spelt out in the comparison itself."""
    test, side = SIDES[operator]
    if test == "==" and scores.meets_labels((left, right)):
        return scores.compare_with_labels(run, (left, right), "accuracy")
    if test in ("<", "<=") and not with_literal:
        left, right = named_scores.as_weighed(run, left, right)
        left, right = scores.as_scored(run, left, run.loops), scores.as_scored(run, right, run.loops)
    if test in ("<", "<="):
        left, right = _as_bar(run, left, right), _as_bar(run, right, left)
        if swept := _sweep_over_figures(run, left, right) or _sweep_over_figures(run, right, left):
            return swept
    subject = leading((left, right))
    other = right if subject is left else left
    if test == "==" and subject.rows is not None and subject.origin is None:
        _name_column(run, subject)
    result = combine((left, right))
    result.origin = None
    if with_literal and subject.origin is not None and has(subject.origin.sources, Lagged):
        result.marks |= {Sign(run.site(), subject.origin)}
    if has(result.marks, (Score, Output)):
        is_guard = with_literal and any(_only_guards(side.symbol, result.marks) for side in (left, right))
        result.marks = _comparing_scores(run, "!=" if is_guard else operator, result.marks, with_literal)
        of_two_scores = all(has(side.marks, (Score, Output)) for side in (left, right))
        of_kind(result.marks, Compared)[-1].of_two_scores = of_two_scores
        if test in ("==", "in") and not of_two_scores:
            result.marks = without(result.marks, Ranking)  # a candidate is looked up by its name
    if result.rows is None:
        question = run.symbols.formula(test, symbol_of(left), symbol_of(right))
        result.symbol = run.symbols.formula("not", question) if side else question
        if test in ("<", "<=") and has(subject.marks, Output) and not has(subject.marks, Score):
            chosen = (each for each in of_kind(other.marks, Selection) if each.varied == "threshold")
            scores.note_use(run, chosen, "applied")
        return only_finding_gaps(result) if other.symbol == 0 else result
    serve(other.marks if other.rows is None else NO_MARKS, "compare")
    if test in ("<", "<=") and not has(other.marks, Prediction):
        result.marks = _thresholded(run, subject, other, result.marks)
    return result if test == "in" else _dividing(run, result, subject, other, operator, subject is left)


def _only_guards(bar: Hashable, compared: Marks) -> bool:
    """A huge loss shows that training broke down, and a zero that there is nothing to count.

    Neither singles out an epoch, unless it is the gain over the best so far that is held against zero.
    """
    is_empty = bar == 0 and not has(compared, (Carried, Score))
    return is_empty or (isinstance(bar, int | float) and bar >= DIVERGENT_LOSS)


def _as_bar(run: Run, value: Data, other: Data) -> Data:
    """One candidate in each round, which a whole table of outputs is compared with."""
    loop = value.grain
    if isinstance(loop, Loop) and loop in run.loops and other.is_table and has(other.marks, (Output, Score)):
        return Scalar(without(lasting(value.marks), (Output, Score)) | {loop})
    is_watched = other.rows is None and has(other.marks, Score) and any(each.trains for each in run.loops)
    return Scalar(lasting(value.marks)) if is_watched and _may_be_number(value) else value


def _may_be_number(value: Data) -> bool:
    rows = value.rows
    is_unnamed = rows is not None and rows.source.kind == "unknown" and not (rows.parent or rows.hint)
    return is_unnamed and not has(value.marks, Output)


def _sweep_over_figures(run: Run, figures: Data, bar: Data) -> Data | None:
    """Outputs or errors whose rows were lost sight of are compared with another threshold in each round."""
    sweeps = [loop for loop in run.loops if loop in bar.marks and loop not in figures.marks]
    if figures.rows or bar.rows or not sweeps or sweeps[-1].trains or sweeps[-1].over_folds:
        return None
    sources = [each for each in figures.marks if isinstance(each, Output | Score)]
    if not sources or any(each.site.tick > sweeps[-1].site.tick for each in sources):
        return None
    if scores.what_varies(figures.marks | bar.marks) == "epoch":
        return None  # the loop looks for the best of them
    return Scalar(outputs.thresholded(run, figures, bar))


def _comparing_scores(run: Run, operator: Comparison, marks: Marks, with_literal: bool) -> Marks:
    test: Literal["order", "equal", "other"]
    test = "equal" if operator == "==" else "other" if operator in ("!=", "in", "not in") else "order"
    compared = Compared(run.site(), test, with_literal)
    compared.weighed = without(marks, Compared)
    return compared.weighed | scores.rank(run, marks) | {compared}


def _dividing(
    run: Run, result: Data, subject: Data, other: Data, operator: Comparison, is_left: bool
) -> Data:
    """A comparison of a column with a value, as a mask."""
    assert result.rows is not None
    test, side = SIDES[operator]
    if test != "==" and isinstance(other.symbol, str) and is_time(subject):
        result.rows.source.timed = True
    key = (subject.origin or symbol_of(subject), test, symbol_of(other), is_left)
    mask = as_mask(run, result, key, "equal" if test == "==" else "range", side, symbol_of(other))
    split = cuts_of(mask)[0].split
    split.moving = next((loop for loop in of_kind(other.marks, Loop) if not loop.unrolled), None)
    if isinstance(subject.symbol, Order):  # random numbers divide rows as a shuffle and a cut do
        split.order = subject.symbol
    if isinstance(split, MaskSplit) and subject.origin is not None:
        split.by_loaded_column = subject.origin.schema is not None
    if isinstance(split, MaskSplit) and subject.is_table and is_time(subject):
        is_before, is_of_row = test != "==" and (side == 0) == is_left, other.grain != "table"
        split.looks_back = (is_of_row and test == "==") or (is_before and (is_of_row or split.rotates))
    is_border = test != "==" and is_left
    if is_border and isinstance(split, MaskSplit) and isinstance(other.symbol, int | float | str):
        split.border = other.symbol
    return mask


def _name_column(run: Run, labels: Data) -> None:
    """`y == 1` shows that `y` is one column. A name lets it be recognised as the label later."""
    if labels.columns is None or not labels.columns.named:
        site = run.site()
        labels.origin, labels.columns = Origin(site, f"#{site.tick}", None), None
        labels.marks |= {labels.origin}


def only_finding_gaps(result: Data) -> Data:
    """`std() == 0` and `isnan(sum())` ask only whether a column varies at all, or has gaps."""
    for each in of_kind(result.marks, LearnedStatistic):
        if each.kind == "statistic" and not each.relates:
            result.marks = result.marks - {each} | {
                LearnedStatistic(each.site, "gaps", each.rows, each.reads)
            }
    return result


def _models_behind(data: Data) -> list[Prediction]:
    """The predictions from which a value for each row was computed."""
    if has(data.marks, Gathered) and (data.rows is None or data.rows.source.kind == "made"):
        return []  # one figure for each candidate
    scored = (each for score in of_kind(data.marks, Score) if not score.metric for each in score.predictions)
    return list(dict.fromkeys([*scored, *(each.prediction for each in of_kind(data.marks, Output))]))


def _is_sweep(loop: Loop) -> bool:
    return not (loop.trains or loop.over_folds or loop.over_rows or loop.unrolled)


def _thresholded(run: Run, predicted: Data, bar: Data, marks: Marks) -> Marks:
    """Applies a decision threshold. Its own history stays with it, apart from later scores."""
    rows, is_prediction = predicted.rows, has(predicted.marks, Prediction)
    assert rows is not None
    is_swept = bar.rows is None and has(bar.marks, Loop)
    if is_swept and not is_prediction and predicted.is_table and (sources := _models_behind(predicted)):
        # Errors or smoothed outputs are what an anomaly detector predicts.
        marks = without(marks, (Score, Compared, Ranking)).union(sources, (each.output for each in sources))
        predicted, is_prediction = Table(rows, marks), True
    if is_swept and not is_prediction and rows.source.kind == "unknown" and predicted.is_table:
        # What thresholds are swept over is taken to be some model's output.
        marks |= {Prediction(run.site(), None, predicted.as_features())}
        is_prediction = True
    if has(predicted.marks, Score) or not (is_prediction or rows.hint == "test"):
        scores.note_use(
            run, [each for each in of_kind(bar.marks, Selection) if each.varied == "threshold"], "applied"
        )
        return marks
    if not any(loop in bar.marks and _is_sweep(loop) for loop in run.loops):
        scores.apply_threshold(run, bar.marks)
    threshold = Threshold(run.site(), rows, bar.symbol if isinstance(bar.symbol, float) else None, bar.marks)
    if is_prediction:
        run.workflow.thresholds.append(threshold)
    return (predicted.marks if has(bar.marks, Score) else marks) | {threshold}
