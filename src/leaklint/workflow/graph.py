"""The dependence graph: which operation made each value, and from what."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple

from leaklint.workflow.rows import Rows
from leaklint.workflow.site import Node, Site
from leaklint.workflow.splits import Cut

OperationKind = Literal[
    "load",
    "map",  # works row by row, or on no rows at all
    "learn",
    "apply",  # of a fitted step or model
    "filter",
    "reorder",
    "relabel",
    "window",
    "resample",
    "split",
    "fit",
    "score",
    "show",
    "opaque",  # code that could not be read
    "bind",  # gives a value a name
    "branch",  # the test of a branch or the header of a loop
]
Container = Literal["frame", "series", "array", "sparse", "list", "unknown"]


class Arrangement:
    """Tables that share one surely hold the same rows in the same places."""

    __slots__ = ("site",)

    def __init__(self, site: Site) -> None:
        self.site = site  # where the rows entered, or last changed


class Index(NamedTuple):
    """In tables with an equal `key`, a label surely names the same row."""

    key: Hashable
    kind: Literal["counted", "unknown", "repeated"]  # counted ones start at zero and are unique


class Alignment(NamedTuple):
    """What is sure about the way in which a table holds its rows."""

    order: Arrangement
    labels: Index | None
    holders: frozenset[Site]  # the operations that decided the kind of container, on any path
    doubts: frozenset[Site] = frozenset()  # joins and reshapes on the way, which may add or drop rows
    stamp: Hashable = None  # what the analysis knew of the rows, to tell when they have changed

    def join(self, other: Alignment | None) -> Alignment | None:
        """Of a table that is one or the other."""
        if other is None:
            return None
        order = self.order if self.order is other.order else Arrangement(self.order.site)
        index = self.labels if self.labels == other.labels else None
        return Alignment(order, index, self.holders | other.holders, self.doubts | other.doubts, self.stamp)


ValueKind = Literal["table", "row", "figure", "names", "unknown", "other"]


class Observation(NamedTuple):
    """A value at the moment that an expression gave it."""

    kind: ValueKind
    rows: Rows | None = None
    alignment: Alignment | None = None
    column: str | None = None  # its name, where it is one column
    has_columns: bool = False
    selects: tuple[Cut, ...] = ()  # the cuts that it makes, where it is a mask
    integer: int | None = None  # its value, where that is known


class Version:
    """A value as one operation left it. An edit in place makes a new version."""

    __slots__ = ("exact", "made_by", "used_by", "value")

    def __init__(self, made_by: Operation) -> None:
        self.made_by = made_by
        self.used_by: list[Operation] = []
        self.value = Observation("other")
        self.exact = True  # False once it went through unread code or differs between paths


class Operation:
    """One execution of a call, an operator, a subscript or an assignment."""

    __slots__ = ("guards", "inputs", "kind", "mutates", "outputs", "site")

    def __init__(self, site: Site, guards: tuple[Version, ...]) -> None:
        self.site = site
        self.kind: OperationKind = "map"
        self.guards = guards  # the tests and loop headers that decide whether it runs
        self.inputs: list[Version] = []
        self.outputs: list[Version] = []
        self.mutates: list[Version] = []  # those that it replaced in place, also among `inputs`


class DependenceGraph:
    """Slices are in the order in which their operations finished, and include those that they start from."""

    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self.values: dict[Node, list[Observation]] = {}  # of each expression, each time that it was evaluated
        # The tables among the local variables and the fields of `self`, each time that a statement started.
        self.tables: dict[Node, list[dict[str, Alignment]]] = {}
        # The versions that each read of a variable saw: its assignment, and the last edits of its object.
        self.reads: dict[Node, dict[Version, None]] = {}
        self.scored: set[Node] = set()  # the expressions whose value held a score, alone or inside it
        self.stores: dict[tuple[Node, str], list[Observation]] = {}  # by statement and variable
        self._positions: dict[Operation, int] = {}
        self._by_node: dict[Node, list[Operation]] = {}

    def add(self, operation: Operation) -> None:
        self._positions[operation] = len(self.operations)
        self.operations.append(operation)
        self._by_node.setdefault(operation.site.node, []).append(operation)
        for version in (*operation.inputs, *operation.guards):
            version.used_by.append(operation)

    def carry(self, version: Version, reader: Operation) -> None:
        """A later round of a loop gives this version to an operation that was already added."""
        reader.inputs.append(version)
        version.used_by.append(reader)

    def at(self, node: Node) -> list[Operation]:
        """Each execution of this piece of code."""
        return self._by_node.get(node, [])

    def backward_slice(self, operations: Iterable[Operation], *, control: bool = True) -> list[Operation]:
        """All that these depend on. Without `control`, tests and loop headers count only through data."""

        def sources(operation: Operation) -> Iterable[Operation]:
            used = (*operation.inputs, *operation.guards) if control else operation.inputs
            return (version.made_by for version in used)

        return self._reach(operations, sources)

    def forward_slice(self, operations: Iterable[Operation], *, control: bool = True) -> list[Operation]:
        """All that depends on these."""

        def users(operation: Operation) -> Iterable[Operation]:
            uses = ((version, user) for version in operation.outputs for user in version.used_by)
            return (user for version, user in uses if control or version in user.inputs)

        return self._reach(operations, users)

    def _reach(
        self, start: Iterable[Operation], neighbours: Callable[[Operation], Iterable[Operation]]
    ) -> list[Operation]:
        found = set(start)
        waiting = list(found)
        while waiting:
            for operation in neighbours(waiting.pop()):
                if operation not in found:
                    found.add(operation)
                    waiting.append(operation)
        return sorted(found, key=self._positions.__getitem__)
