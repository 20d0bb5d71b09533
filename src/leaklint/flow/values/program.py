"""The program's own functions, classes, objects and modules, and the names that it takes from libraries."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Literal

from leaklint.flow.libraries.entries import Entry
from leaklint.flow.values.base import Value
from leaklint.flow.values.calls import Call
from leaklint.workflow.rows import Request, Rows
from leaklint.workflow.site import Code, Node, PathCondition, Site, contradicts


class Scope:
    """Variables of a module or call, or the attributes of an object. Write through `Run.store`."""

    __slots__ = ("names", "outer", "parent", "serial", "stars", "written")

    def __init__(self, parent: Scope | None = None, serial: int = 0) -> None:
        self.names: dict[str, Value] = {}
        self.parent = parent
        self.serial = serial  # 0 for a scope that counts as older than any branch
        self.outer: dict[str, Scope] = {}  # names declared global or nonlocal
        self.stars: list[str] = []  # libraries imported with *
        self.written: dict[str, int] = {}  # when each attribute was last set

    def owner_of(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope

    def find(self, name: str) -> Value | None:
        owner = self if name in self.names else self.owner_of(name)
        return owner.names[name] if owner else None

    @property
    def module(self) -> Scope:
        scope = self
        while scope.parent is not None:
            scope = scope.parent
        return scope


FunctionKind = Literal["plain", "static", "class", "property"]


class Function(Value):
    kind: FunctionKind = "plain"
    owner: Class | None = None
    receiver: Value | None = None
    decorator: Call | None = None  # of a library, whose entry lists the methods that it adds

    def __init__(
        self, node: Node, scope: Scope, cell: Code, statement: Node, defaults: dict[str, Value]
    ) -> None:
        self.node = node
        self.scope = scope
        self.cell = cell
        self.statement = statement
        self.defaults = defaults


class Class(Value):
    is_record = False  # its objects only hold the fields that they are given
    predicts = False  # it has a method by which a model predicts

    def __init__(
        self, name: str, node: Node, cell: Code, members: dict[str, Value], bases: list[Value]
    ) -> None:
        self.name = name
        self.node = node
        self.cell = cell
        self.members = members
        self.own_bases = [base for base in bases if isinstance(base, Class)]
        self.inherited: dict[str, Value] = {}
        self.library_bases: list[str] = [base.name for base in bases if isinstance(base, External)]
        self.library_methods: dict[str, Entry] = {}
        for base in reversed(self.own_bases):
            self.inherited |= base.inherited | base.members
            self.library_bases += [name for name in base.library_bases if name not in self.library_bases]

    def find(self, name: str) -> Value | None:
        return self.members.get(name) or self.inherited.get(name)


class Instance(Value):
    rows: Rows | None = None  # given to it when it was first read as a data set
    request: Request | None = None  # for one part of a data set, when it was made
    name: str | None = None  # of the variable that says best what it holds
    base: Value | None = None  # the library's object that answers the methods which its class lacks

    def __init__(self, of: Class, site: Site, scope: Scope) -> None:
        self.of = of
        self.site = site
        self.scope = scope


class Super(Value):
    def __init__(self, instance: Value, below: Class) -> None:
        self.instance = instance
        self.below = below


class External(Value):
    """A name from a library, or from a module that could not be read."""

    def __init__(self, name: str) -> None:
        self.name = name


class LibraryObject(External):
    """Its methods are the functions that are listed under `name`. They get it in the role "self"."""


class Draws:
    """The splits that a generator has drawn since it got its seed."""

    def __init__(self, seed: Hashable) -> None:
        self._seed = seed
        self._taken: list[tuple[PathCondition, int]] = []

    def take(self, path: PathCondition) -> Hashable:
        """Identifies the next split on this path. The first is the one that the seed itself gives."""
        earlier = (number for other, number in reversed(self._taken) if not contradicts(other, path))
        number = next(earlier, -1) + 1
        self._taken.append((path, number))
        return (self._seed, number) if number else self._seed


class RandomGenerator(External):
    """Has the functions of the module `name` as its methods, and moves on with each draw."""

    draws: Draws | None = None  # None without a seed


class Module(Value):
    """One of the project's own modules or packages."""

    is_started = False

    def __init__(self, name: str, file: str, folder: str | None) -> None:
        self.name = name
        self.file = file
        self.folder = folder  # where it is a package
        self.scope = Scope()


class Imported(Value):
    """A name from such a module. The module is read when the name is first used."""

    def __init__(self, module: Module, name: str) -> None:
        self.module = module
        self.name = name


class Method(Value):
    """A library method that was looked up but not yet called."""

    def __init__(self, receiver: Value, name: str) -> None:
        self.receiver = receiver
        self.name = name


class Closure(Value):
    """A function that a library call returned, such as a `partial`."""

    def __init__(self, body: Callable[[Call], Value]) -> None:
        self.body = body


class Sink(Value):
    """A figure or a logger: it swallows what it is given."""

    def __init__(self, reports: bool) -> None:
        self.reports = reports


PLOT, REPORT = Sink(reports=False), Sink(reports=True)
CALLABLES = (Function, Class, External, Method, Closure)
