"""What all values share, constants, and the arguments of a call."""

from __future__ import annotations

import ast
from typing import Self

from leaklint.workflow.marks import NO_MARKS, Marks


class Value:
    marks: Marks = NO_MARKS

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def marked(self, marks: Marks) -> Self:
        """The same object as seen through a choice that `marks` shaped."""
        if marks <= self.marks:
            return self
        twin = self.copy()
        twin.marks = self.marks | marks
        return twin


class Const(Value):
    def __init__(self, value: object) -> None:
        self.value = value


NONE = Const(None)


UNKNOWN = object()


class Call:
    """Evaluated arguments. For a method of a table, the table is the first."""

    __slots__ = ("args", "kwargs", "name", "node", "spread")

    def __init__(
        self, node: ast.AST, args: list[Value], kwargs: dict[str, Value] | None = None, name: str = ""
    ) -> None:
        self.node = node
        self.args = args
        self.kwargs = kwargs or {}
        self.name = name  # of the function or method
        self.spread: list[Value] = []  # given with * or **, and not known item by item

    def get(self, position: int | None, *names: str) -> Value | None:
        if position is not None and position < len(self.args):
            return self.args[position]
        for name in names:
            if name in self.kwargs:
                return self.kwargs[name]
        return None

    def given(self, position: int | None, *names: str) -> Value | None:
        """The argument, unless it is absent or None."""
        value = self.get(position, *names)
        return None if isinstance(value, Const) and value.value is None else value

    def literal(self, position: int | None, *names: str, default: object = None) -> object:
        """The constant, `default` if it is absent, or UNKNOWN."""
        value = self.get(position, *names)
        if value is None:
            return default
        return value.value if isinstance(value, Const) else UNKNOWN

    @property
    def first(self) -> Value:
        return self.args[0] if self.args else next(iter(self.kwargs.values()), NONE)

    @property
    def values(self) -> list[Value]:
        return [*self.args, *self.kwargs.values(), *self.spread]

    def replacing(self, args: list[Value]) -> Call:
        call = Call(self.node, args, self.kwargs, self.name)
        call.spread = self.spread
        return call
