"""Attributes of frames, arrays and tensors."""

from __future__ import annotations

from leaklint.flow.effects import reshaping, transforms
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.libraries.lookup import attribute_entry, method_entry
from leaklint.flow.run import Run
from leaklint.flow.tables import projection
from leaklint.flow.tables.conversion import subject
from leaklint.flow.tables.learning import chosen_length, is_time
from leaklint.flow.values import (
    Accessor,
    Call,
    Categories,
    Data,
    Method,
    Positions,
    Scalar,
    Seq,
    Summary,
    Unknown,
    Value,
)
from leaklint.workflow.events import Ranking, Score
from leaklint.workflow.marks import (
    Aligned,
    Calendar,
    Dated,
    LearnedStatistic,
    Mark,
    Origin,
    has,
    lasting,
    of_kind,
    without,
)


def read_attribute(run: Run, data: Data, name: str) -> Value:
    """An attribute that no table lists is a column."""
    entry = attribute_entry(name)
    if isinstance(data, Accessor):
        return _part_of_value(run, data, is_codes=entry is not None and entry.effect == "category_codes")
    is_column = data.columns is not None and name in data.columns.named
    is_hidden = is_column and entry is not None and "before-columns" not in entry.traits
    if entry is not None and entry.effect != "category_codes" and not is_hidden:
        return run.apply(entry, Call([data], None, name))
    method = method_entry(name, "") if data.rows is None and not is_column else None
    if method is not None and method.effect == "item_lookups":
        return Method(data, name)
    return projection.column(run, data, name)


def _part_of_value(run: Run, data: Data, *, is_codes: bool) -> Data:
    """`dates.dt.month` or `categories.cat.codes`."""
    if is_codes and not has(data.marks, Aligned):
        return transforms.learn_and_apply(run, data, "categories")
    result = data.derive()
    result.marks = without(result.marks, Dated)
    loaded = [each for each in of_kind(data.marks, Origin) if each.schema]
    if is_time(data) and len({each.name for each in loaded}) == 1:
        result.marks |= {Calendar(run.site(), frozenset(loaded))}
    return result


@effect("category_codes")
def category_codes(run: Run, call: Call) -> Value:
    return _part_of_value(run, subject(run, call), is_codes=True)


@effect("accessors")
def open_accessor(run: Run, call: Call) -> Value:
    return subject(run, call).to(Accessor)


@effect("contents")
def contents(run: Run, call: Call) -> Value:
    """The same values, unless the object may be a bundle with a field of that name."""
    data = subject(run, call)
    return projection.column(run, data, call.name) if isinstance(data, Unknown) else reshaping.kept(data)


@effect("type_getters")
def data_type(run: Run, call: Call) -> Value:
    return Scalar(run.fact(Aligned))  # it may hold a list of categories


@effect("shapes")
def shape(run: Run, call: Call) -> Value:
    data = subject(run, call)
    length = run.length(data.rows) if data.rows is not None and data.is_table else Scalar(chosen_length(data))
    sizes = Seq([length, Scalar(), Scalar()])
    sizes.is_shape = True
    return sizes


@effect("indexes")
def index(run: Run, call: Call) -> Value:
    data = subject(run, call)
    if isinstance(data, Summary) and any(
        each.measure == "frequencies" for each in of_kind(data.marks, LearnedStatistic)
    ):
        return Categories(lasting(data.marks))
    kind, made = (data.rows.source.kind, data.rows.source.site.tick) if data.rows else (None, 0)
    # A generated table that is filled or scaled afterwards still has rows of data.
    learned = (each for each in of_kind(data.marks, LearnedStatistic) if each.site.tick < made)
    is_of_figures = kind == "aggregate" or (kind == "made" and any(learned))
    if kind == "aggregate" and data.rows and not data.rows.cuts and data.layout.order is None:
        return Scalar(frozenset(map(_as_inventory, lasting(data.marks))))
    if data.rows is None or is_of_figures or has(data.marks, (Ranking, Score)):
        return Scalar(lasting(data.every_mark if data.columns is None else data.marks))
    labels = Positions(data.rows)
    labels.layout, labels.symbol = data.layout._replace(container="unknown"), ("index", data.rows.source)
    return labels


def _as_inventory(mark: Mark) -> Mark:
    """The keys of all groups, in their own order, show only which groups exist."""
    return mark.of_values() if isinstance(mark, LearnedStatistic) and mark.per_group else mark


@effect("indexers")
def indexer(run: Run, call: Call) -> Value:
    """`.loc` and the like. The walker reads the brackets after one with the rows first."""
    return call.first
