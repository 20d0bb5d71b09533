"""Functions that learn from the very rows that they transform."""

from __future__ import annotations

from leaklint.flow.effects import statistics
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.run import Run
from leaklint.flow.tables import projection
from leaklint.flow.tables.axes import is_row_wise
from leaklint.flow.tables.conversion import as_table, is_surely_table, subject
from leaklint.flow.tables.elementwise import combine
from leaklint.flow.tables.learning import learn, serve
from leaklint.flow.values import Call, Const, Data, Scalar, Seq, Symbol, Value, Window, marks_of
from leaklint.workflow.events import Prediction, Score
from leaklint.workflow.marks import NO_MARKS, Aligned, Scaled, StatisticKind, has, lasting


def learn_and_apply(run: Run, data: Data, kind: StatisticKind) -> Data:
    if isinstance(data, Window):
        return data.ungrouped()
    if not data.is_table or has(data.marks, Score):
        return data.derive()
    statistic, result = learn(run, kind, data), data.ungrouped()
    result.marks |= (
        {statistic, Scaled(statistic.site, statistic, data.rows)} if kind == "scaling" else {statistic}
    )
    result.dtype = "number" if kind == "scaling" else None
    return result


def _along_rows(run: Run, call: Call, kind: StatisticKind) -> Data:
    data = subject(run, call)
    return data.derive() if is_row_wise(call, data) else learn_and_apply(run, data, kind)


def _with_what_it_learned(result: Data) -> Seq:
    return Seq([result, Scalar(lasting(result.marks))])


@effect("standardisers", "data axis")
def standardise(run: Run, call: Call) -> Value:
    return _along_rows(run, call, "scaling")


@effect("normalisers")
def normalise(run: Run, call: Call) -> Value:
    """Row by row, unless told otherwise."""
    data = subject(run, call)
    return learn_and_apply(run, data, "scaling") if call.literal("axis") == 0 else data.derive()


@effect("learning_functions", "data axis")
def transform(run: Run, call: Call) -> Value:
    return _along_rows(run, call, "transform")


@effect("selecting_functions")
def select_by_labels(run: Run, call: Call) -> Value:
    """Keeps the columns that say most about the label, which is one of them."""
    data = subject(run, call)
    if not data.is_table:
        return data.derive()
    statistic = learn(run, "selection", data)
    statistic.supervised = True
    return projection.drop_columns(data, Scalar(frozenset([statistic])))


@effect("reference_transforms", "data reference")
def place_among(run: Run, call: Call, kind: StatisticKind = "transform") -> Value:
    """Learns from one table and applies that to another."""
    data, reference = subject(run, call), as_table(run, call.get("reference"))
    is_data = is_surely_table(reference) and reference.is_table and not has(reference.marks, Prediction)
    if data.rows is None or not is_data or is_row_wise(call, reference):
        return combine([data, reference])
    learned = learn_and_apply(run, reference, kind)
    return data.derive(learned.marks - reference.marks)


@effect("reference_standardisers", "data reference")
def standardise_by(run: Run, call: Call) -> Value:
    return place_among(run, call, "scaling")


@effect("power_transforms", "data power")
def power_transform(run: Run, call: Call) -> Value:
    if (power := call.given("power")) is not None:
        return subject(run, call).derive(lasting(marks_of(power)))
    return _with_what_it_learned(learn_and_apply(run, subject(run, call), "scaling"))


@effect("binners", "data bins")
def make_bins(run: Run, call: Call) -> Value:
    """A number of bins, or with the trait "quantiles" any, is learned. Listed edges are not."""
    data, bins = subject(run, call), call.get("bins")
    if _is_count(bins) or "quantiles" in call.traits:
        result = learn_and_apply(run, data, "transform")
        serve(result.marks - data.marks, "compare")
    else:
        result = data.derive(lasting(marks_of(bins)) if bins else NO_MARKS)
        serve(marks_of(bins) if bins else NO_MARKS, "compare")
    result.origin = result.origin if "quantiles" in call.traits else None
    result.dtype = "number" if call.literal("bin_names") is False else "category"
    return _with_what_it_learned(result) if call.literal("returns_bins") is True else result


@effect("bin_edges", "data bins")
def find_edges(run: Run, call: Call) -> Value:
    """Edges that are listed come back as they are."""
    bins = call.given("bins")
    return bins if bins is not None and not _is_count(bins) else statistics.reduce(run, call)


def _is_count(bins: Value | None) -> bool:
    if isinstance(bins, Scalar):
        return bins.dtype == "number" or (isinstance(bins.symbol, Symbol) and bool(bins.symbol.lengths))
    return isinstance(bins, Const)


@effect("dummies")
def make_dummies(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if has(data.every_mark, Aligned):
        return data.derive()
    result = learn_and_apply(run, data, "dummies")
    if data.columns is not None:
        # The dummies keep what the columns that they replace have learned.
        result.columns = data.columns.blur() if call.get("columns") is not None else data.columns.close()
    return result


@effect("coders")
def make_codes(run: Run, call: Call) -> Value:
    return _with_what_it_learned(learn_and_apply(run, subject(run, call), "categories"))


@effect("category_lists", "data categories")
def fix_categories(run: Run, call: Call) -> Value:
    data, given = as_table(run, call.get("data")), call.given("categories")
    return data.derive(run.fact(Aligned) | lasting(marks_of(given))) if given else data.derive()
