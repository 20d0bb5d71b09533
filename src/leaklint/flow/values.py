"""The abstract values that stand for a program's objects."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Literal, Self

from leaklint.documents.model import Cell
from leaklint.flow.columns import Columns, Pattern
from leaklint.workflow.events import Fit, Input
from leaklint.workflow.marks import NO_MARKS, Holder, Loop, Marks, Origin, of_kind
from leaklint.workflow.rows import Cut, Rows
from leaklint.workflow.site import Arms, Site

MOST_COPIES_FOLLOWED = 12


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


class Symbol:
    """A number that is unknown but can be recognised when it comes again."""

    __slots__ = ("is_share", "length_of", "lengths", "negative", "share")

    def __init__(self, lengths: frozenset[Rows], length_of: Rows | None = None) -> None:
        self.lengths = lengths  # the rows whose count went into it
        self.length_of = length_of  # set where it is exactly that count
        self.is_share = False  # such as 0.8 of a count
        self.share: float | None = None  # which, where that is a literal
        self.negative = False


Form = Literal[
    "",
    "bundle",  # an opaque result that may hold several tables
    "list",  # `+` joins it to another
    "index",  # row positions or labels
    "position",  # one of those
    "range",
    "names",  # the column names of `columns`
    "name",  # one of those
    "missing",  # whether each value is missing
    "flipped",  # its first axis may not be the rows
    "accessor",  # `.str` or `.dt`: every method works row by row
    "grouped",
    "window",
    "buckets",  # regular periods of time
]
Grain = Loop | Literal["table", "row", "collected"]


class Data(Value):
    """A table, a column, a row or a number: anything that is not followed more exactly.

    `marks` hold for all of its columns. In a frame they include no `Origin`.
    """

    form: Form = ""
    grain: Grain = "table"  # a Loop means one row or batch in each of its rounds
    is_frame = False  # iterating it gives column names
    symbol: Hashable = None
    cuts: tuple[Cut, ...] = ()  # where it is a mask, the rows that it lets through
    keys: frozenset[str] = frozenset()  # where it is grouped
    bounds: tuple[Hashable, Hashable] | None = None  # where it is a range in steps of one
    pattern: Pattern | None = None  # where it is partly literal text
    stands_for: str | None = None  # where it is an unknown column name, one to call it by
    labels: Data | None = None  # where it is a data set of features and labels
    machine: Machine | None = None  # where it turned out to be a model or a step
    inputs: tuple[Data, ...] = ()  # where unknown code made it, the tables that went in
    owner: tuple[Data, Value] | None = None  # the frame and key that it is a column of
    copy_of: Data | None = None

    def __init__(
        self,
        rows: Rows | None = None,
        marks: Marks = NO_MARKS,
        columns: Columns | None = None,
        name: Origin | None = None,
    ) -> None:
        self.rows = rows
        self.marks = marks
        self.columns = columns
        self.name = name  # set where it is one column

    @property
    def every_mark(self) -> Marks:
        if self.columns is None or self.form == "names":
            return self.marks
        in_columns = self.columns.every_mark
        return self.marks | in_columns if in_columns else self.marks

    @property
    def is_table(self) -> bool:
        """Whether reducing it goes across rows."""
        return self.rows is not None and self.grain == "table" and self.form != "flipped"

    def derive(self, marks: Marks = NO_MARKS) -> Data:
        """A new value with the same rows and columns."""
        derived = Data(self.rows, self.marks | marks if marks else self.marks, self.columns, self.name)
        derived.grain, derived.is_frame = self.grain, self.is_frame
        if self.form in _LASTING_FORMS:
            derived.form = self.form
        if self.keys:
            derived.keys = self.keys
        if self.labels is not None:
            derived.labels = self.labels
        return derived

    def on(self, rows: Rows | None) -> Data:
        """The same columns for other rows."""
        derived = self.derive()
        derived.rows = rows
        if self.form == "list":
            derived.form = "list"
        if self.labels is not None:
            derived.labels = self.labels.on(rows)
        return derived

    def is_copy_of(self, other: Data) -> bool:
        """Whether both were made, row by row, from one table."""
        return other.name is None and self._original() is other._original()

    def _original(self) -> Data:
        table = self
        for _ in range(MOST_COPIES_FOLLOWED):
            table = table.copy_of or table
        return table

    def shaped(self, form: Form) -> Data:
        self.form = form
        return self

    def become(self, other: Data) -> None:
        """An edit in place, which every alias sees."""
        self.rows, self.marks, self.columns, self.name = other.rows, other.marks, other.columns, other.name

    def as_labels(self) -> Input:
        """A label that was read by an unknown name is not taken to share the other columns' marks."""
        if self.columns is not None and len(self.columns.named) != 1:
            return Input(self.rows, self.marks)
        guessed = [o.sources for o in of_kind(self.marks, Origin) if not o.is_literal]
        return Input(self.rows, self.every_mark.difference(*guessed), self.name)

    def snapshot(self) -> Input:
        columns = self.columns
        if columns is None:
            return Input(self.rows, self.marks, self.name)
        schema = columns.schema if columns.complete else None
        return Input(self.rows, self.every_mark, None, tuple(columns.named), schema, columns.dropped)


_LASTING_FORMS = frozenset({"index", "names", "name", "flipped", "grouped", "window", "buckets"})


class Seq(Value):
    """A list, tuple, set or iterator. Unless `exact`, an item stands for any number like it."""

    rows: Rows | None = None  # given to it when it was first read as a table
    fields: tuple[str, ...] = ()  # of a named tuple
    arms: Arms = ()  # of the code that last added to it

    def __init__(self, items: list[Value], exact: bool = True, born: int = 0) -> None:
        self.items = items
        self.exact = exact
        self.born = born


class Dict(Value):
    def __init__(self, entries: dict[Hashable, Value], born: int = 0) -> None:
        self.entries = entries
        self.loose: list[tuple[Value, Value]] = []  # stored under keys that are not literal
        self.born = born

    def values(self) -> list[Value]:
        return [*self.entries.values(), *(value for _, value in self.loose)]

    def keys(self) -> list[Value]:
        return [*map(Const, self.entries), *(key for key, _ in self.loose)]


class Scope:
    """Variables of a module or call, or the attributes of an object."""

    __slots__ = ("names", "outer", "parent", "stars", "written")

    def __init__(self, parent: Scope | None = None) -> None:
        self.names: dict[str, Value] = {}
        self.parent = parent
        self.outer: dict[str, Scope] = {}  # names declared global or nonlocal
        self.stars: list[str] = []  # libraries imported with *
        self.written: dict[str, int] = {}  # when each attribute was last set

    def find(self, name: str) -> Value | None:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return None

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

    def __init__(
        self,
        node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda,
        scope: Scope,
        cell: Cell,
        statement: ast.stmt,
        defaults: dict[str, Value],
    ) -> None:
        self.node = node
        self.scope = scope
        self.cell = cell
        self.statement = statement
        self.defaults = defaults


class Class(Value):
    def __init__(self, node: ast.ClassDef, cell: Cell, members: dict[str, Value], bases: list[Value]) -> None:
        self.node = node
        self.cell = cell
        self.members = members
        self.own_bases = [base for base in bases if isinstance(base, Class)]
        self.inherited: dict[str, Value] = {}
        self.library_bases: list[str] = [base.name for base in bases if isinstance(base, External)]
        for base in reversed(self.own_bases):
            self.inherited |= base.inherited | base.members
            self.library_bases += [name for name in base.library_bases if name not in self.library_bases]

    @cached_property
    def changing_attributes(self) -> set[str]:
        """Those that a method other than `__init__` sets."""
        methods = [part for part in self.node.body if getattr(part, "name", "__init__") != "__init__"]
        nodes = (node for method in methods for node in ast.walk(method))
        return {
            node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }

    def find(self, name: str) -> Value | None:
        return self.members.get(name) or self.inherited.get(name)


class Instance(Value):
    machine: Machine | None = None  # where it is a network, or a model by protocol
    rows: Rows | None = None  # given to it when it was first read as a data set

    def __init__(self, of: Class, site: Site) -> None:
        self.of = of
        self.site = site
        self.scope = Scope()


class Super(Value):
    def __init__(self, instance: Value, below: Class) -> None:
        self.instance = instance
        self.below = below


class External(Value):
    """A name from a library, or from a module that could not be read."""

    def __init__(self, name: str) -> None:
        self.name = name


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


class Partial(Value):
    def __init__(self, callee: Value, preset: Call) -> None:
        self.callee = callee
        self.preset = preset


class Choice(Value):
    """One of several callables."""

    def __init__(self, options: list[Value]) -> None:
        self.options = options


class Sink(Value):
    """A figure or a logger: it swallows what it is given."""

    def __init__(self, reports: bool) -> None:
        self.reports = reports


PLOT, REPORT = Sink(reports=False), Sink(reports=True)


class Training(Holder):
    """What a machine has learned so far. Aliases of the machine share it."""

    def __init__(self, learned: Marks = NO_MARKS, fit: Fit | None = None) -> None:
        self.learned = learned
        self.fit = fit
        self.touched = 0  # when code that may have reset it last ran
        self.results: dict[str, Value] = {}  # attributes that the fit left, such as `best_score_`


class Machine(Value):
    """A library object: a model, step, sampler, splitter or callback. `kind` is its effect."""

    size = 1  # itself and all parts within

    def __init__(self, kind: str, call: Call, site: Site, parts: list[Value]) -> None:
        self.kind = kind
        self.call = call  # that made it
        self.site = site
        self.parts = parts
        self.training = Training()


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


UNKNOWN = object()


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
