"""The order of a table's rows, and the index that labels them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from leaklint.flow.names import speaks_of_time
from leaklint.flow.run import Run
from leaklint.flow.tables.deferred import names_of
from leaklint.flow.values import Call, Data, Expression, Numbering, Seq, Value, leaves, symbol_of
from leaklint.workflow.marks import Dated, Shuffled, has
from leaklint.workflow.splits import Order


def reordered(data: Data, order: Order | None) -> Data:
    """For a value that was just made. None says that the new order is unknown."""
    if order is not data.layout.order:
        data.layout = data.layout._replace(order=order)
    return data


def random_order(run: Run, data: Data, seed: Hashable) -> Order | None:
    """One seed puts equally ordered rows in one order. Without a seed each draw is another."""
    if seed is None:
        return Order("shuffle", run.site())
    return Order("shuffle", (seed, data.layout.order)) if data.layout.order else None


def shuffled(run: Run, data: Data, order: Order | None) -> Data:
    result = data.on(data.rows)
    result.marks |= {Shuffled(run.site())}
    return reordered(result, order)


def time_key(data: Data, keys: Sequence[str]) -> int | None:
    """The position of the first key that is a date. Ordering by one shows that order matters."""
    named = data.columns.named if data.columns else {}
    for at, key in enumerate(keys):
        if speaks_of_time(key) or has(named.get(key, frozenset()), Dated):
            if data.rows is not None:
                data.rows.source.timed = True
            return at
    return None


def sorted_order(data: Data, keys: Sequence[str] | None, descending: Sequence[bool] | None) -> Order | None:
    """`descending` has one flag for each key, or is None where they are not known."""
    if not keys:
        is_of_groups = data.rows is not None and data.rows.source.kind == "aggregate"
        return Order("sort", data) if is_of_groups else None
    at = time_key(data, keys)
    if descending is None:
        return None
    is_reversed = descending[at or 0]
    against = tuple(flag != is_reversed for flag in descending)
    return Order("sort" if at is None else "time", (*keys, against), is_reversed)


def turned_round(data: Data) -> Data:
    order = data.layout.order
    return reordered(data.on(data.rows), order and order.reversed())


def is_newest_first(data: Data) -> bool:
    return data.layout.order is not None and data.layout.order.is_newest_first


def renumbered(data: Data) -> Data:
    """For a value that was just made, whose index now counts its rows from zero."""
    data.layout = data.layout._replace(
        numbering=Numbering(data.rows, data.layout.order) if data.rows else None
    )
    return data


def relabelled(data: Data) -> Data:
    """For a value that was just made, with an index of which nothing is known."""
    if data.layout.numbering is not None:
        data.layout = data.layout._replace(numbering=None)
    return data


def sort_keys(call: Call, keys: Sequence[Value]) -> tuple[tuple[str, ...], tuple[bool, ...] | None]:
    """The names of the keys, and whether each descends. None where the arguments do not show that."""
    names = names_of(keys) or []
    given = call.get("descending") or call.get("ascending")
    if given is None:
        listed = [leaf for leaf in leaves(keys) if not isinstance(leaf, Seq)]
        flags = [isinstance(key, Expression) and key.descending for key in listed]
    else:
        literals = map(symbol_of, given.items if isinstance(given, Seq) else [given] * len(names))
        is_inverse = call.get("descending") is None
        flags = [bool(each) != is_inverse for each in literals if isinstance(each, int)]
    return tuple(names), tuple(flags) if len(flags) == len(names) else None
