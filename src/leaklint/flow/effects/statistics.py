"""Hand-written statistics: reductions over rows, over groups, and between columns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Literal

from leaklint.flow.columns import some_columns
from leaklint.flow.effects import reshaping
from leaklint.flow.effects.catalogue import call_as, effect
from leaklint.flow.libraries.lookup import method_entry
from leaklint.flow.names import speaks_of_identifier
from leaklint.flow.run import Run
from leaklint.flow.tables import named_scores, outputs, scores
from leaklint.flow.tables.axes import axis_of, is_row_wise, names_column_axis
from leaklint.flow.tables.conversion import subject, tables_among
from leaklint.flow.tables.elementwise import combine
from leaklint.flow.tables.learning import column_names, is_time, learn, learn_row_by_row
from leaklint.flow.values import (
    NONE,
    Buckets,
    Call,
    Const,
    Data,
    Dict,
    Grouped,
    Position,
    Positions,
    Scalar,
    Seq,
    Summary,
    Table,
    Transposed,
    Value,
    View,
    Window,
    cuts_of,
    marks_of,
    text_of,
    texts_of,
)
from leaklint.workflow.events import Output, Prediction, Score, Selection, Shortlist, only_prediction
from leaklint.workflow.marks import (
    NO_MARKS,
    Carried,
    Gathered,
    Lagged,
    LearnedStatistic,
    Length,
    Loop,
    Marks,
    StatisticKind,
    has,
    lasting,
    of_kind,
    without,
)
from leaklint.workflow.rows import Rows
from leaklint.workflow.splits import mask_test

MEASURES: tuple[Literal["minimum", "maximum", "frequencies"], ...] = ("minimum", "maximum", "frequencies")


@effect("statistics", "data axis")
def reduce(run: Run, call: Call, kind: StatisticKind = "statistic") -> Data:
    data = subject(run, call)
    if isinstance(data, Transposed) and data.is_frame and names_column_axis(call):
        return reduce(run, call_as("statistics", [reshaping.transposed(run, data)]), kind)
    if isinstance(data, Transposed) and data.layout.container == "array" and axis_of(call) is None:
        data = data.to(Table)  # it takes in every axis
    if isinstance(data, Window | Buckets):
        return data.to(Table)
    if isinstance(data, Grouped):
        return aggregate(run, call, data)
    if (figures := _reduce_results(run, call, data, axis_of(call))) is not None:
        return figures
    if not data.is_table or is_row_wise(call, data):
        return Table(data.rows, data.every_mark | lasting(marks_of(*call.args[1:])), None, data.grain)
    if call.traits & {"minimum", "maximum"} and _only_places_rows(data):
        return Scalar()
    if has(data.marks, Length) and "maximum" in call.traits:
        return Scalar()  # a shape
    if data.rows and data.rows.is_window:
        return Scalar(frozenset([Lagged(run.site())]))
    statistic = learn(run, "gaps" if _counts_gaps(call, data) else kind, data)
    statistic.measure = next((each for each in MEASURES if each in call.traits), "")
    return summary(data, statistic)


def _only_places_rows(data: Data) -> bool:
    """The ends of dates, positions and identifiers are points of reference, and say nothing of the values."""
    is_identifier = data.origin is not None and speaks_of_identifier(data.origin.name)
    return is_identifier or is_time(data) or isinstance(data, Positions)


def _reduce_results(run: Run, call: Call, data: Data, axis: Value | None) -> Data | None:
    """Reducing scores, figures or predictions learns nothing."""
    if has(data.marks if data.rows else data.every_mark, Score):
        if has(data.marks, Shortlist):
            return Scalar(scores.take_top(run, data.marks))
        marks = data.every_mark if axis is not None else without(data.every_mark, Gathered)
        return Table(data.rows, marks) if is_row_wise(call, data) else Scalar(marks)
    if data.rows is None:
        return Scalar(lasting(data.every_mark) | (data.marks if has(data.marks, Prediction) else NO_MARKS))
    if has(data.marks, Prediction) and not (call.first is data and _is_embedding(data)):
        return data.derive() if axis is not None else Scalar(outputs.reduced(run, data))
    return None


def _counts_gaps(call: Call, data: Data) -> bool:
    cuts = cuts_of(data)
    return bool(cuts) and ("sums" in call.traits or all(mask_test(cut.split) == "missing" for cut in cuts))


def _is_embedding(data: Data) -> bool:
    """One network's output, as against several models' predictions that are averaged."""
    only = only_prediction(data.marks)
    if only is None or only.site.loops or not data.is_table:
        return False
    return only.fit is None or "iterative" in only.fit.traits


def summary(data: Data, statistic: LearnedStatistic) -> Summary:
    """A statistic of group statistics still holds what those learned."""
    assert data.rows is not None
    is_of_groups = data.rows.source.kind == "aggregate"
    inherited = lasting(data.every_mark) if is_of_groups else of_kind(data.marks, Selection)
    result = Summary(frozenset([*inherited, *of_kind(data.marks, Output), statistic]))
    result.table = data
    return result


def aggregate(run: Run, call: Call, grouped: Data) -> Data:
    """One row for each group. It has learned something only for rows that it is joined back to."""
    marks = without(lasting(grouped.every_mark), LearnedStatistic)
    if has(marks, Score):
        return Table(None, grouped.marks, grouped.columns)
    names = _result_names(call, grouped)
    result = Table(run.new_rows("aggregate"), marks, some_columns(dict.fromkeys(names, NO_MARKS)))
    if not grouped.is_table:
        return result
    statistic = learn(run, "statistic", grouped)
    statistic.reads = frozenset() if "counts" in call.traits else statistic.reads | _aggregated_columns(call)
    if counts := _counts_among_results(call, grouped):
        tally = learn(run, "statistic", grouped)
        tally.reads = frozenset()
        result.columns = some_columns(
            {name: frozenset([tally if name in counts else statistic]) for name in names}
        )
    else:
        result.marks |= {statistic}
    return _with_earlier_statistics(call, grouped, result)


def _with_earlier_statistics(call: Call, grouped: Data, result: Data) -> Data:
    """What was learned from all the rows before they were summed up was learned from all the groups."""
    assert result.rows is not None and result.columns is not None and grouped.rows is not None
    rows, groups = grouped.rows, result.rows

    of_groups = cache(lambda statistic: statistic.taken_of(groups))

    def carried(marks: Marks) -> Marks:
        earlier = (each for each in of_kind(marks, LearnedStatistic) if each.prepares and not each.per_group)
        return frozenset(of_groups(each) for each in earlier if each.rows.same_as(rows))

    result.marks |= carried(grouped.marks)
    written = grouped.columns.named if grouped.columns else {}
    sources = _sources_of_results(call) or {name: name for name in written}
    if found := {
        name: marks for name, source in sources.items() if (marks := carried(written.get(source, NO_MARKS)))
    }:
        result.columns = result.columns.merge(some_columns(found))
    return result


def _sources_of_results(call: Call) -> dict[str, str]:
    """The column behind each result of `agg({"a": "mean"})` and `agg(typical=("a", "mean"))`."""
    keys = (key for value in call.values[1:] if isinstance(value, Dict) for key in value.entries)
    pairs = {name: each.items for name, each in call.kwargs.items() if isinstance(each, Seq) and each.items}
    named = {name: source for name, items in pairs.items() if (source := text_of(items[0]))}
    return {key: key for key in keys if isinstance(key, str)} | named


def _only_counts(method: str) -> bool:
    entry = method_entry(method, "")
    return entry is not None and "counts" in entry.traits


def _listed_functions(call: Call) -> list[str]:
    return [name for value in call.args[1:] if isinstance(value, Seq) for name in texts_of(value) or []]


def _counts_among_results(call: Call, grouped: Data) -> set[str]:
    """The results of `agg(["count", "mean"])` or `agg(n=("a", "size"))` that read no values."""
    named = {
        name for name, value in call.kwargs.items() if any(map(_only_counts, (texts_of(value) or [])[1:]))
    }
    return named.union(filter(_only_counts, _listed_functions(call)) if grouped.origin else ())


def _result_names(call: Call, grouped: Data) -> list[str]:
    names = [name for name, value in call.kwargs.items() if isinstance(value, Seq)] + _listed_functions(call)
    return names or ([grouped.origin.name] if grouped.origin and grouped.origin.is_literal else [])


def _aggregated_columns(call: Call) -> frozenset[str]:
    """Of `agg({"a": "mean"})`, `agg(typical=("a", "mean"))` and `avg("a")`."""
    keys = call.args[1:] if "names-columns" in call.traits else []
    return frozenset([*_sources_of_results(call).values(), *filter(None, map(text_of, keys))])


@effect("inventories", "data axis")
def distinct_values(run: Run, call: Call) -> Value:
    """Which values exist, or how many."""
    return reduce(run, call, _unless_by_group(run, call, "values"))


@effect("tallies", "data axis")
def count_present(run: Run, call: Call) -> Value:
    return reduce(run, call, _unless_by_group(run, call, "gaps"))


def _unless_by_group(run: Run, call: Call, kind: StatisticKind) -> StatisticKind:
    """A count for each group is a feature like any other statistic."""
    return "statistic" if subject(run, call).within else kind


@effect("sizes")
def size(run: Run, call: Call) -> Value:
    """Of each group or window; of anything else, only its shape."""
    return reduce(run, call) if isinstance(call.first, View) else Scalar()


@effect("item_lengths")
def measure_items(run: Run, call: Call) -> Value:
    return subject(run, call).derive(run.fact(Length))


@effect("quantifiers", "data axis")
def quantify(run: Run, call: Call) -> Value:
    """`any` and `all` keep what the tested values have learned."""
    data, result = subject(run, call), reduce(run, call, "gaps")
    if result.rows is None and data.is_table:
        result.marks |= lasting(data.marks)
    return result


@effect("relations")
def relate(run: Run, call: Call) -> Value:
    """Correlations, tests and decompositions: they tie columns together."""
    tables = tables_among(run, call.values)
    if scores.meets_labels(tables):
        return Scalar(frozenset([scores.record_score(run, tables)]))
    if "variables-in-rows" in call.traits:
        tables = [table.to(Table) if isinstance(table, Transposed) else table for table in tables]
    if isinstance(call.first, Window) or (tables and tables[0].is_table and is_row_wise(call, tables[0])):
        return combine(tables).to(Table)
    supervised = "supervised" in call.traits
    found = [table for table in tables if table.is_table or (supervised and table.rows)]
    if not found or has(marks_of(*found), (Score, Prediction)):
        return combine(tables) if tables else Scalar()
    statistic = learn(run, "statistic", found[0])
    statistic.relates, statistic.supervised, statistic.transposed = True, supervised, False
    statistic.reads = frozenset().union(*(column_names(table.marks) for table in found))
    return summary(found[0], statistic)


def _holds_candidates(data: Data) -> bool:
    """Scores of several things, as against one error for each held-out row."""
    is_side = data.rows is not None and data.rows.parent is not None and data.rows.source.kind != "made"
    return has(data.every_mark, Score) and not (is_side and not has(data.marks, Gathered))


def end_taken(call: Call) -> str:
    return "min" if "minimum" in call.traits else "max"


@effect("extremes", "data axis")
def extreme(run: Run, call: Call) -> Value:
    if isinstance(other := call.at(1), Data) and has(other.marks, Score):
        return extreme_of_several(run, call)  # where an axis may stand, there is a second figure
    data = subject(run, call)
    marks: Marks = data.every_mark
    if _holds_candidates(data) and scores.what_varies(marks):
        return Scalar(scores.select_best(run, marks | named_scores.by_threshold(run, data), end_taken(call)))
    return reduce(run, call)


@effect("pairwise_extremes", "")
def extreme_of_several(run: Run, call: Call) -> Value:
    """`best = max(best, score)` in a loop compares rounds; `max(score, 0)` does not."""
    if _are_of_one_round(run, call.args):
        return reshaping.mix(run, call)
    given = named_scores.as_weighed(run, *call.args)
    marks = marks_of(*(scores.as_scored(run, each, run.loops) for each in given))
    is_per_row = any(
        isinstance(each, Data) and each.rows and each.rows.source.kind != "made" for each in given
    )
    if has(marks, Carried) and (bound := _running_extreme(run, call)):
        return bound
    if not has(marks, Score) or (is_per_row and "of-numbers" not in call.traits):
        return reshaping.mix(run, call)
    if any(isinstance(value, Const) and value.statement is run.statement for value in call.args):
        return Scalar(marks)
    if "minimum" in call.traits and all(map(_is_on_curve, call.args)):
        return Scalar(scores.settle(marks))  # the top of `min(precision, recall)` is the break-even point
    of_rounds = marks.union(loop.gathered for loop in scores.loops_of_best(run, marks))
    return Scalar(
        scores.select_best(run, of_rounds, end_taken(call)) if scores.what_varies(of_rounds) else marks
    )


def _are_of_one_round(run: Run, figures: Sequence[Value]) -> bool:
    """They come from a model's outputs, and none is a best so far: a metric is still being worked out."""
    marks = marks_of(*figures)
    are_new = has(marks, Output) and not has(marks, (Carried, Gathered))
    return are_new and not run.overwrites_operand() and not run.weighs_against_best()


def _is_on_curve(value: Value) -> bool:
    is_of_curve = any(each.series == "threshold" for each in of_kind(value.marks, Score))
    return is_of_curve and not has(value.marks, Carried)


def _running_extreme(run: Run, call: Call) -> Data | None:
    """`top = max(top, row[0])`. Unless it fills or scales, it is taken for the last of some identifiers."""
    rows = [each for each in call.args if isinstance(each, Data) and each.rows and each.grain in run.loops]
    if len(rows) != 1 or has(rows[0].marks, (Output, Score, Carried)):
        return None
    starts = {each.site for each in of_kind(marks_of(*call.args), Carried)}
    is_across_rows = isinstance(loop := rows[0].grain, Loop) and loop.site in starts
    return learn_row_by_row(run, rows[0], "last-id") if is_across_rows else None


@effect("extreme_finders", "data axis")
def find_extreme(run: Run, call: Call) -> Value:
    """`argmax`: a selection where it runs over scores, a class where it runs along a row."""
    data = subject(run, call)
    if _holds_candidates(data):
        return Position(None, scores.select_best(run, data.every_mark | named_scores.by_threshold(run, data)))
    if named := named_scores.by_threshold(run, data):
        return Position(None, scores.select_best(run, named))
    return data.derive() if has(data.marks, Prediction) else reduce(run, call)


@effect("vocabulary_builders", "")
def build_vocabulary(run: Run, call: Call) -> Value:
    """It counts the words of all the data sets that it is given, and encodes each of them from then on."""
    texts = [each for each in call.args if isinstance(each, Data) and each.is_table]
    if texts:
        vocabulary = learn(run, "transform", Table(Rows.union([each.rows for each in texts if each.rows])))
        for table in texts:
            run.replace_in_place(table, table.marked(frozenset([vocabulary])))
    return NONE


@effect("class_weights", "")
def weigh_classes(run: Run, call: Call) -> Value:
    labels = [table for table in tables_among(run, call.values) if table.is_table]
    return Scalar(frozenset([learn(run, "weights", labels[-1])])) if labels else Scalar()
