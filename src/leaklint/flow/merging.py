"""Whether one value can describe two, and which. The order of the two does not matter."""

from __future__ import annotations

from collections.abc import Hashable

from leaklint.flow.run import Run
from leaklint.flow.values import (
    Const,
    Data,
    Dataset,
    Estimator,
    External,
    Function,
    Instance,
    Layout,
    Opaque,
    Positions,
    Scalar,
    Symbol,
    Table,
    Text,
    Transposed,
    Unknown,
    Value,
    View,
    cuts_of,
)
from leaklint.workflow.marks import Origin, Scaled, Unsure, has, without
from leaklint.workflow.rows import Rows, SourceKind

SOURCE_KINDS: tuple[SourceKind, ...] = ("made", "aggregate", "unknown", "file")  # the later says more


def strength(value: Value) -> int:
    """How much is known of it: a constant, figures, something unknown or blank, or a table or an object."""
    if isinstance(value, Const):
        return 0
    if not isinstance(value, Data):
        return 3
    if value.rows is None:
        return 1
    is_blank = (
        value.rows.source.kind == "made" and type(value) is Table and not (value.marks or value.rows.parent)
    )
    return 2 if is_blank or (isinstance(value, Unknown) and value.rows.source.kind == "unknown") else 3


def merge(run: Run, a: Value, b: Value) -> Value | None:
    """None where the two are different rows or different objects."""
    if a is b:
        return a
    if isinstance(a, Const) and isinstance(b, Const) and a.value == b.value:
        return a.marked(b.marks)
    if isinstance(a, Const | Scalar) and isinstance(b, Const | Scalar) and Const in (type(a), type(b)):
        is_text = any(
            isinstance(side, Text) or isinstance(getattr(side, "value", None), str) for side in (a, b)
        )
        return (Text if is_text else Scalar)(a.marks | b.marks)
    if isinstance(a, Data) and isinstance(b, Data):
        return _merge_tables(run, a, b)
    return a.marked(b.marks) if _is_same_object(a, b) else None


def _is_same_object(a: Value, b: Value) -> bool:
    if isinstance(a, Estimator) and isinstance(b, Estimator):
        return a.state is b.state
    if isinstance(a, Instance) and isinstance(b, Instance):
        return a.scope is b.scope
    if isinstance(a, Function) and isinstance(b, Function):
        return (a.node, a.scope, a.receiver) == (b.node, b.scope, b.receiver)
    return isinstance(a, External) and isinstance(b, External) and a.name == b.name


def _merge_tables(run: Run, a: Data, b: Data) -> Data | None:
    if _detail(b) > _detail(a):
        a, b = b, a
    rows = a.rows
    if (
        rows is not None
        and b.rows is not None
        and rows is not b.rows
        and (strength(b) == 3 or _are_other_parts(rows, b.rows))
    ):
        rows = _merge_rows(rows, b.rows)
        if rows is None:
            return None
    if cuts_of(a) and cuts_of(b) and cuts_of(a) != cuts_of(b):
        return None
    merged = merge_data(a, b, rows)
    if rows is not None and has(a.every_mark, Scaled) != has(b.every_mark, Scaled):
        merged.marks |= run.fact(Unsure)
    return merged


def _are_other_parts(a: Rows, b: Rows) -> bool:
    return {a.hint, b.hint} == {"validation", "test"}


def _detail(data: Data) -> tuple[object, ...]:
    """Orders two tables by what is known of them. The better known gives a merge its variant and grain."""
    variant = next((at for at, kind in enumerate(_TELLING_VARIANTS, 1) if isinstance(data, kind)), 0)
    hint = data.rows.hint if data.rows else None
    is_known = data.columns is not None, data.estimator is not None, hint is not None
    return strength(data), data.grain == "table", variant, *is_known, type(data).__name__


_TELLING_VARIANTS = (Opaque, Transposed, View, Positions, Dataset)


def merge_data(lead: Data, other: Data, rows: Rows | None) -> Data:
    """The marks and columns of both, on these rows."""
    merged = lead.copy()
    merged.rows, merged.estimator = rows, lead.estimator or other.estimator
    merged.symbol = _merge_symbols(lead.symbol, other.symbol)
    merged.dtype = lead.dtype if lead.dtype == other.dtype else None
    if isinstance(merged, Dataset):
        merged.labels = merged.labels.on(rows)
    if isinstance(merged, Text):
        merged.hint = merged.hint if isinstance(other, Text) and merged.hint == other.hint else None
        merged.pattern = (
            merged.pattern if isinstance(other, Text) and merged.pattern == other.pattern else None
        )
    # A blank table is a frame or an array all the same.
    if isinstance(other, Table) and other.rows and (strength(other) == 3 or type(other) is Table):
        merged.layout = _merge_layouts(lead.layout, other.layout)
        merged.alignment = lead.alignment and lead.alignment.join(other.alignment)
    if lead.columns is not None and other.columns is not None:
        merged.columns, merged.marks = lead.columns.either(other.columns), lead.marks | other.marks
    elif (
        lead.columns is None
        and other.columns is None
        and (_is_same_column(lead.origin, other.origin) or other.rows is None)
    ):
        merged.marks = lead.marks | other.marks
    else:
        merged.marks = without(lead.marks | other.every_mark, Origin)
        merged.columns, merged.origin = lead.columns and lead.columns.blur(), None
    return merged


def _is_same_column(a: Origin | None, b: Origin | None) -> bool:
    return a is b or (a is not None and b is not None and a.place is not None and a.place == b.place)


def _merge_symbols(a: Hashable, b: Hashable) -> Hashable:
    if a == b:
        return a
    return a.either(b) if isinstance(a, Symbol) and isinstance(b, Symbol) else None


def _merge_layouts(a: Layout, b: Layout) -> Layout:
    if a == b:
        return a
    known = {a.container, b.container} - {"unknown"}
    return Layout(
        known.pop() if len(known) == 1 else "unknown",
        a.dialect if a.dialect == b.dialect else "",
        a.order if a.order == b.order else None,
        a.numbering if a.numbering == b.numbering else None,
    )


def _merge_rows(a: Rows, b: Rows) -> Rows | None:
    """A filter or a resampling that may be switched on counts as on. A side of a split is other rows."""
    _identify_sources(a, b)
    for wide, narrow in sorted(((a, b), (b, a)), key=lambda pair: -_depth(pair[1])):
        if wide.contains(narrow) and not _is_side(narrow, wide):
            missing = wide.resamplings - narrow.resamplings
            return narrow.resampled(*missing) if missing else narrow
    return None


def _depth(rows: Rows) -> int:
    return len(rows.cuts) + len(rows.resamplings)


def _is_side(narrow: Rows, wide: Rows) -> bool:
    kinds = {cut.split.kind for cut in narrow.cuts - wide.cuts} - {"clean"}
    is_named = narrow.hint not in (None, wide.hint) and (bool(kinds) or narrow.sources != wide.sources)
    return "holdout" in kinds or is_named


def identify_loaded(results: list[Value], since: int) -> None:
    """Of a function that began at tick `since`, and loads in each `return` the data set that it gives."""
    tables = (each.rows for each in results if isinstance(each, Data) and each.variable is None)
    loaded = [
        rows for rows in tables if rows and rows.source.kind == "file" and rows.source.site.tick > since
    ]
    for rows in loaded[1:]:
        _identify_sources(loaded[0], rows, are_exclusive=True)


def _identify_sources(a: Rows, b: Rows, *, are_exclusive: bool = False) -> None:
    """Data that is loaded one way or another is one data set, unless it is named for different roles."""
    first, second = sorted((a.source, b.source), key=lambda source: -SOURCE_KINDS.index(source.kind))
    is_whole = a.parent is b.parent is None and len({a.hint, b.hint} - {None}) < 2
    if first is not second and is_whole and (are_exclusive or first.site.excludes(second.site)):
        first.timed |= second.timed
        second.alias = first
