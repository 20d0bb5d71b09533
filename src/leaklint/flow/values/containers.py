"""Lists, dicts and the keys that go between brackets."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Self

from leaklint.flow.values.base import Const, Value, next_serial
from leaklint.workflow.rows import Hint, Rows
from leaklint.workflow.site import Site


class Seq(Value):
    """A list, tuple, set or iterator. Unless `exact`, an item stands for any number like it."""

    rows: Rows | None = None  # given to it when it was first read as a table
    copied_at: Site | None = None  # where a sample was added beside an altered copy of itself
    stride: int | None = None  # by which its items count up, where they come from ranges
    part: Hint | None = None  # that its name speaks of
    fields: tuple[str, ...] = ()  # of a named tuple
    is_shape = False  # its items are the first few sizes of any number of axes

    def __init__(self, items: list[Value], exact: bool = True, born: int = 0) -> None:
        self.serial = next_serial()
        self.items = items
        self.exact = exact
        self.born = born  # the tick at which it was made; 0 where it cannot be filled later

    @property
    def address(self) -> int:
        return id(self.items)

    def snapshot(self) -> Self:
        state = self.copy()
        state.items = self.items.copy()
        return state

    def restore(self, snapshot: Self) -> None:
        self.items[:], self.exact, self.marks = snapshot.items, snapshot.exact, snapshot.marks


class Axes(Seq):
    """The keys of `table[rows, columns]`."""


class Slice(Value):
    def __init__(self, low: Value | None, high: Value | None, step: Value | None = None) -> None:
        self.low, self.high, self.step = low, high, step
        self.marks = self.marks.union(*(bound.marks for bound in (low, high) if bound is not None))

    @property
    def is_whole(self) -> bool:
        return self.low is None and self.high is None and self.step is None


class Dict(Value):
    default: Seq | Dict | None = None  # of a `defaultdict`, the container that all unknown keys share
    missing: Callable[[Value], Value] | None = None  # answers for the keys that a library may also hold

    def __init__(self, entries: dict[Hashable, Value], born: int = 0) -> None:
        self.serial = next_serial()
        self.entries = entries
        self.loose: list[tuple[Value, Value]] = []  # stored under keys that are not literal
        self.born = born

    @property
    def address(self) -> int:
        return id(self.entries)

    def values(self) -> list[Value]:
        return [*self.entries.values(), *(value for _, value in self.loose)]

    def keys(self) -> list[Value]:
        return [*map(Const, self.entries), *(key for key, _ in self.loose)]

    def snapshot(self) -> Self:
        state = self.copy()
        state.entries, state.loose = self.entries.copy(), self.loose.copy()
        return state

    def restore(self, snapshot: Self) -> None:
        self.entries.clear()
        self.entries.update(snapshot.entries)
        self.loose[:], self.marks = snapshot.loose, snapshot.marks
