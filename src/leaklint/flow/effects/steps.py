"""Fitting preparation steps, and applying them to rows."""

from __future__ import annotations

from leaklint.flow.columns import CERTAIN_FACTS, Columns
from leaklint.flow.effects import timing
from leaklint.flow.effects.estimators import COMPOSITES, SAMPLERS, STEP_STATISTICS
from leaklint.flow.run import Run
from leaklint.flow.tables import ordering, projection, storing
from leaklint.flow.tables.conversion import all_rounds, as_table
from leaklint.flow.tables.learning import learn
from leaklint.flow.values import (
    Call,
    ColumnNames,
    Const,
    Data,
    Dict,
    Estimator,
    Seq,
    Table,
    Transposed,
    Value,
    texts_of,
)
from leaklint.workflow.marks import (
    NO_MARKS,
    Fact,
    LearnedStatistic,
    Loop,
    Marks,
    Scaled,
    StatisticKind,
    Unsure,
    lasting,
    of_kind,
    without,
)
from leaklint.workflow.rows import Rows
from leaklint.workflow.site import Site

KEEPS_COLUMNS = (
    "scalers",
    "imputers",
    "target_encoders",
    "cross_fitted_encoders",
    "encoders",
    "dummy_encoders",
)


class Packed(Fact):
    """Holds the values of these columns in one vector."""

    def __init__(self, site: Site, columns: Columns | None) -> None:
        self.site = site
        self.columns = columns


def fit_step(
    run: Run, call: Call, step: Estimator, features: Data, labels: Data | None, *, applies: bool = False
) -> None:
    """`applies` says that the same call goes on to transform these rows."""
    if step.kind in COMPOSITES:
        fit_parts(run, step, step.parts, features, labels, applies=applies)
    elif step.kind in STEP_STATISTICS:
        kind = _what_it_learns(step, with_labels=labels is not None, applies=applies)
        accumulates = "continues" in step.traits or "iterative" in call.traits
        if accumulates and features.grain in run.loops and features.rows and step.site.loops != run.loops:
            features = all_rounds(run, features)
        learned = _statistics_of(run, step, _rows_behind(run, features), kind)
        run.edit(step.state)
        step.state.learned = step.state.learned | learned if accumulates else learned


def fit_parts(
    run: Run,
    whole: Estimator,
    parts: list[Value],
    features: Data,
    labels: Data | None,
    *,
    applies: bool = True,
) -> Data:
    """Returns the features as a pipeline of these parts prepares them."""
    for part in parts:
        if not (isinstance(part, Estimator) and (part.kind in SAMPLERS or part.kind == "networks")):
            arguments: list[Value] = [features] if labels is None else [features, labels]
            prepared = as_table(run, _fit_part(run, part, Call(arguments), applies=applies))
            features = prepared if whole.kind == "pipelines" else features
    run.edit(whole.state)
    whole.state.learned = NO_MARKS.union(*(p.state.learned for p in parts if isinstance(p, Estimator)))
    return features


def _fit_part(run: Run, part: Value, call: Call, *, applies: bool) -> Value:
    """What an encoder does out of fold is lost unless the result of this very call is used."""
    if applies or not isinstance(part, Estimator) or part.kind not in ("cross_fitted_encoders", *COMPOSITES):
        return run.call_method(part, "fit_transform", call)
    run.call_method(part, "fit", call)
    return run.call_method(part, "transform", Call([call.first]))


def _what_it_learns(step: Estimator, *, with_labels: bool, applies: bool) -> StatisticKind:
    if step.kind == "cross_fitted_encoders" and not applies:
        return "target-encoding"  # it uses its folds only on the rows that it is being fitted on
    return "selection" if with_labels and "supervised" in step.traits else STEP_STATISTICS[step.kind]


def _rows_behind(run: Run, features: Data) -> Data:
    """A step that is fitted on distinct values learns from their rows; on a typed-in list, from no others."""
    if features.rows is not None:
        return features
    if distinct := [each.rows for each in of_kind(features.marks, LearnedStatistic) if each.kind == "values"]:
        return Table(Rows.union(distinct))
    return features if features.marks else features.on(run.new_rows("made"))


def _statistics_of(run: Run, step: Estimator, features: Data, kind: StatisticKind) -> Marks:
    if features.rows is None or features.grain != "table":
        return NO_MARKS
    statistic = learn(run, kind, features)
    statistic.supervised, statistic.fitted = statistic.kind in ("selection", "target-encoding"), step.state
    # Which columns a selector keeps also depends on how they were prepared.
    earlier = of_kind(features.every_mark, LearnedStatistic) if step.kind == "selectors" else []
    return frozenset([statistic, *earlier])


def transform(run: Run, step: Estimator, data: Data, *, with_labels: bool = False) -> Data:
    run.note("apply")
    if step.kind == "pipelines":
        return through_parts(run, step.parts, data)
    if step.kind == "function_steps" and (function := step.call.given("function")) is not None:
        return as_table(run, call_own_function(run, step, function, [data]))
    if "only-scores" in step.traits:
        return data.derive()
    learned = step.state.learned
    if with_labels and "leaves-own-label-out" in step.traits:
        learned = _with_own_labels(run, step, data)
    read, written = texts_of(step.call.get("input_columns")), texts_of(step.call.get("output_columns"))
    if read and written:
        inputs = [projection.column(run, data, name).marks for name in read]
        result = data.derive()
        storing.write(run, result, Seq([*map(Const, written)]), Table(data.rows, learned.union(*inputs)))
        return result
    if written and isinstance(listed := step.call.get("input_columns"), ColumnNames):
        chosen = projection.read_columns(run, data, listed)
        packed = lasting(chosen.every_mark) | learned | {Packed(run.site(), chosen.columns)}
        result = data.derive()
        storing.write(run, result, Seq([*map(Const, written)]), Table(data.rows, packed))
        return result
    if data.columns is not None and (changed := texts_of(step.call.get("changed_columns"))):
        return _with_changed_columns(run, step, data, changed, learned)
    result = _transformed(run, step, data, learned)
    if "in-place" in step.traits:
        storing.edit_in_place(run, data, result)
    return result


def _with_changed_columns(run: Run, step: Estimator, data: Data, names: list[str], learned: Marks) -> Data:
    """Only these columns hold what the step learned. One that adds columns names them after these."""
    result = _transformed(run, step, data, learned)
    result.marks -= learned - data.marks
    for name in names:
        if "adds-columns" in step.traits:
            result.columns = result.columns and result.columns.write_unnamed((name, ""), learned)
        else:
            before = projection.column(run, result, name).marks
            storing.write(run, result, Const(name), Table(data.rows, before | learned))
    return result


def _transformed(run: Run, step: Estimator, data: Data, learned: Marks) -> Data:
    result = data.to(
        Transposed if isinstance(data, Transposed) else Table, learned | without(step.marks, Loop)
    )
    scalings = [each for each in of_kind(learned, LearnedStatistic) if each.kind == "scaling"]
    if scalings and step.kind != "selectors":
        result.marks |= {Scaled(run.site(), each, data.rows) for each in scalings}
        result.dtype = "number"
    if step.kind not in KEEPS_COLUMNS:
        result.columns, result.origin = data.columns and data.columns.blur(), None
        result.marks = without(result.marks, CERTAIN_FACTS)
    if "lags" in step.traits:
        result.marks = timing.reading_earlier(run, result).marks
    if step.kind == "unknown" or (step.kind in STEP_STATISTICS and not learned):
        result.marks |= run.fact(Unsure)
    return ordering.relabelled(result.held_in("unknown"))


def _with_own_labels(run: Run, step: Estimator, data: Data) -> Marks:
    """What an encoder that leaves each row's label out has read, once it is given the labels of `data`."""
    fitted = of_kind(step.state.learned, LearnedStatistic)
    is_new = data.rows is not None and not any(each.rows.overlaps(data.rows) for each in fitted)
    read_now = _statistics_of(run, step, data, "selection") if fitted and is_new else NO_MARKS
    return read_now.union(map(_leaving_one_out, fitted))


def _leaving_one_out(statistic: LearnedStatistic) -> LearnedStatistic:
    """It still read the labels, but no row gets its own."""
    twin = LearnedStatistic(statistic.site, "selection", statistic.rows, statistic.reads)
    twin.supervised, twin.fitted = True, statistic.fitted
    return twin


def through_parts(run: Run, parts: list[Value], data: Data) -> Data:
    for part in parts:
        data = as_table(run, run.call_method(part, "transform", Call([data])))
    return data


def call_own_function(run: Run, step: Estimator, function: Value, tables: list[Value]) -> Value:
    """The function that a step was built around."""
    options = step.call.get("options")
    keywords = (
        {key: each for key, each in options.entries.items() if isinstance(key, str)}
        if isinstance(options, Dict)
        else {}
    )
    return run.call(function, Call(tables, keywords))
