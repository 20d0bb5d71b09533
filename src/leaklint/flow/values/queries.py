"""What can be asked of any value."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from leaklint.flow.values.base import Const, Value
from leaklint.flow.values.data import Data
from leaklint.flow.values.objects import Dict, External, Seq
from leaklint.workflow.marks import NO_MARKS, Marks


def leaves(values: Iterable[Value]) -> list[Value]:
    """The values and, in order, all that their containers hold."""
    found: list[Value] = []
    seen: set[int] = set()
    stack = list(values)[::-1]
    while stack:
        value = stack.pop()
        found.append(value)
        if isinstance(value, Seq | Dict) and id(value) not in seen:
            seen.add(id(value))
            stack += (value.items if isinstance(value, Seq) else value.values())[::-1]
    return found


def marks_of(*values: Value) -> Marks:
    """Every mark in the values, their columns and their items."""
    marks = NO_MARKS
    for value in values:
        if isinstance(value, Data):
            more = value.every_mark
        elif isinstance(value, Seq | Dict):
            more = NO_MARKS.union(
                *[leaf.every_mark if isinstance(leaf, Data) else leaf.marks for leaf in leaves([value])]
            )
        else:
            more = value.marks
        if more:
            marks = marks | more if marks else more
    return marks


def symbol_of(value: Value | None) -> Hashable:
    """Equal for values that are surely the same."""
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Data) and value.symbol is not None:
        return value.symbol
    if isinstance(value, External):
        return ("external", value.name)
    if isinstance(value, Seq) and value.exact and all(isinstance(item, Const) for item in value.items):
        return tuple(map(symbol_of, value.items))
    return value


def text_of(value: Value | None) -> str | None:
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else None


def texts_of(value: Value | None) -> list[str] | None:
    """One literal name or a list of them."""
    items = value.items if isinstance(value, Seq) and value.exact else [value]
    texts = [text for item in items if (text := text_of(item)) is not None]
    return texts if len(texts) == len(items) else None
