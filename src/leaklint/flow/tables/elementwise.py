"""Work that treats each row by itself."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.flow.run import Run
from leaklint.flow.tables import outputs, scores
from leaklint.flow.tables.conversion import is_likely_table, leading
from leaklint.flow.tables.learning import serve
from leaklint.flow.values import Arithmetic, ColumnNames, Data
from leaklint.workflow.events import Output, Prediction, Score, Selection
from leaklint.workflow.marks import (
    LearnedStatistic,
    Marks,
    Origin,
    Rescaled,
    Scaled,
    has,
    lasting,
    of_kind,
    without,
)
from leaklint.workflow.rows import Rows


def combine(operands: Sequence[Data]) -> Data:
    """A value computed row by row from several."""
    lead = leading(operands)
    result = lead.derive()
    if isinstance(lead, ColumnNames):
        result.columns = lead.columns and lead.columns.blur()
    for other in operands:
        if other is lead:
            continue
        result.marks |= _contribution(lead, other)
        if other.rows is lead.rows:
            if other.rows is not None and other.origin is not lead.origin:
                result.origin = None
            if lead.grain == "table" and other.grain != "table":
                result.grain = other.grain
    if has(result.marks, Output):
        result.marks |= outputs.meeting(operands)
    return result


def _contribution(lead: Data, other: Data) -> Marks:
    """A frame takes no claim about single columns from another operand."""
    if lead.columns is None:
        return other.every_mark
    if other.columns is None or isinstance(other, ColumnNames):
        return without(other.every_mark, Origin)
    return without(other.marks, Origin) | lasting(other.columns.every_mark)


def arithmetic(run: Run, operator: Arithmetic, left: Data, right: Data) -> Data:
    if operator in ("-", "^") and scores.meets_labels((left, right)):
        return scores.compare_with_labels(run, (left, right))
    if operator == "+" and right.symbol == 1 and left.rows is None:
        for statistic in of_kind(left.marks, LearnedStatistic):
            statistic.measure = "last-id" if statistic.measure == "maximum" else statistic.measure
    result = combine((left, right)).copying(leading((left, right)))
    if operator == "-" and right.origin in left.marks:
        result.marks -= {right.origin}  # a running total less the row's own value
        result.origin = None
    if (
        operator == "-"
        and left.rows is None
        and has(right.marks, (Score, Output))
        and not has(right.marks, Selection)
    ):
        best = (each for each in of_kind(left.marks, Selection) if each.extreme)
        result.marks = result.marks.difference(best)  # how far the score fell, as in forgetting
    if has(result.marks, Prediction):
        scores.note_use(run, result.marks, "applied")  # as the weight of a blend
    if result.rows is not None and operator in ("-", "/", "*"):
        result.marks |= _change_of_scale(run, operator, result.rows, right)
        result.dtype = "number" if operator != "-" or right.rows is None else None
    return result


def _change_of_scale(run: Run, operator: Arithmetic, rows: Rows, right: Data) -> Marks:
    statistics = of_kind(right.marks, LearnedStatistic) if right.rows is None and operator != "*" else []
    if statistics:
        serve(right.marks, "scale")
        return frozenset([Scaled(run.site(), statistics[-1], rows)])
    if operator == "/" and not is_likely_table(right) and not isinstance(right.symbol, int | float):
        return frozenset([Rescaled(run.site())])  # another call of this code may show what it divides by
    return frozenset() if operator == "-" else run.fact(Rescaled)
