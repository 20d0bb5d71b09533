"""Values that are computed from rows: tables, selectors of rows and columns, views and numbers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Self, TypeVar

from leaklint.flow.columns import Columns, Pattern
from leaklint.flow.libraries.entries import DataType
from leaklint.flow.values.base import Value, next_serial
from leaklint.workflow.events import ColumnSlice, Input
from leaklint.workflow.graph import Alignment, Container
from leaklint.workflow.marks import NO_MARKS, Loop, Marks, Origin, of_kind
from leaklint.workflow.rows import Hint, Rows
from leaklint.workflow.splits import Cut, Order

if TYPE_CHECKING:
    from leaklint.flow.values.symbols import Bounds

# A whole table, one row, or one row or batch in each round of a loop. An item that was taken out of a
# table by iterating it is "collected" until a loop gives it to its variable.
Grain = Loop | Literal["table", "row", "collected"]
D = TypeVar("D", bound="Data")


class Numbering(NamedTuple):
    """An index that counts these rows from zero, in this order."""

    rows: Rows
    order: Order | None


class Layout(NamedTuple):
    """How a table holds its rows. None and the empty dialect mean unknown."""

    container: Container = "unknown"
    dialect: str = ""  # the library whose methods it has
    order: Order | None = None
    numbering: Numbering | None = None  # its index


class Data(Value):
    """What the variants below share. `marks` hold for every column, and in a frame include no `Origin`."""

    rows: Rows | None = None
    grain: Grain = "table"
    columns: Columns | None = None
    origin: Origin | None = None  # set where it is one column
    layout = Layout()
    alignment: Alignment | None = None  # only while the dependence graph is recorded
    within: frozenset[str] = frozenset()  # the columns by whose values it is taken one group at a time

    # True of this very value, and not of what is computed from it.
    symbol: Hashable = None  # equal for values that are surely the same
    dtype: DataType | None = None
    original: Data | None = None  # the table of which it is a row-by-row copy
    whole: Data | None = None  # the data set of which it is a subset
    variable: str | None = None  # the first that held it
    is_vector = False  # the array of one column's values
    _own: ClassVar = frozenset(
        {"symbol", "dtype", "variable", "is_vector", "original", "whole", "estimator"}
        | {"bounds", "first", "pattern", "stands_for"}
    )

    # The variant of a value that is computed from this one, if not the same.
    _result: ClassVar[type[Data] | None] = None

    @property
    def every_mark(self) -> Marks:
        if self.columns is None or not (in_columns := self.columns.every_mark):
            return self.marks
        return self.marks | in_columns if self.marks else in_columns

    @property
    def is_table(self) -> bool:
        """Whether reducing it goes across rows."""
        return self.rows is not None and self.grain == "table"

    @property
    def is_frame(self) -> bool:
        """Whether it is a data frame, or a column of one."""
        return self.layout.container in ("frame", "series")

    def copy(self) -> Self:
        copied = super().copy()
        copied.serial = next_serial()
        return copied

    def to(self, variant: type[D], marks: Marks = NO_MARKS) -> D:
        """A new value of that variant, with the same rows and columns."""
        result = object.__new__(variant)
        fields = result.__dict__ = self.__dict__.copy()
        for name in self._own.intersection(fields):
            del fields[name]
        result.serial = next_serial()
        if marks:
            result.marks = self.marks | marks
        if self.layout.container == "list":
            result.layout = self.layout._replace(container="unknown")
        return result

    def derive(self, marks: Marks = NO_MARKS) -> Data:
        """A value that is computed from this one, with the same rows and columns."""
        return self.to(self._result or type(self), marks)

    def on(self, rows: Rows | None) -> Data:
        """The same columns for other rows."""
        result = self.derive()
        result.rows, result.layout = rows, self.layout
        return result

    def ungrouped(self) -> Table:
        result = self.to(Table)
        result.within = frozenset()
        return result

    def held_in(self, container: Container, dialect: str | None = None) -> Self:
        """For a value that was just made."""
        _, own_dialect, order, numbering = self.layout
        self.layout = Layout(container, own_dialect if dialect is None else dialect, order, numbering)
        return self

    def copying(self, source: Data) -> Self:
        """For a value that was just made from `source`, row by row."""
        self.original = source.original or source
        return self

    def is_copy_of(self, other: Data) -> bool:
        """Whether both were made, row by row, from one table."""
        return other.origin is None and (self.original or self) is (other.original or other)

    def as_labels(self) -> Input:
        """A label that was read by an unknown name is not taken to share the other columns' marks."""
        if self.columns is not None and (len(self.columns.named) != 1 or self.columns.complete):
            return Input(self.rows, self.marks)
        guessed = [origin.sources for origin in of_kind(self.marks, Origin) if not origin.is_literal]
        return Input(self.rows, self.every_mark.difference(*guessed), self.origin)

    def as_features(self) -> Input:
        columns = self.columns
        if columns is None:
            return Input(self.rows, self.marks, self.origin)
        schema = columns.schema if columns.complete else None
        positions = columns.sliced or ColumnSlice(columns)
        return Input(
            self.rows, self.every_mark, None, tuple(columns.named), schema, columns.dropped, positions
        )


class Table(Data):
    """A frame, an array, a column or a row. Without `rows` it is empty or holds figures."""

    def __init__(
        self,
        rows: Rows | None,
        marks: Marks = NO_MARKS,
        columns: Columns | None = None,
        grain: Grain = "table",
    ) -> None:
        self.serial = next_serial()
        self.rows, self.marks, self.columns, self.grain = rows, marks, columns, grain


class Transposed(Table):
    """Its first axis may not be the rows."""

    @property
    def is_table(self) -> bool:
        return False


class Components(Transposed):
    """The parts into which one series was decomposed, one below the other."""


class Column(Table):
    """Read out of a frame, which an edit in place reaches."""

    _result = Table
    frame: Data
    key: Value


class Dataset(Table):
    """Features and labels in one object."""

    labels: Data

    def on(self, rows: Rows | None) -> Data:
        result = self.to(Dataset)
        result.rows, result.labels = rows, self.labels.on(rows)
        return result


class Concatenation(Table):
    """The result of joining `parts`."""

    _result = Table
    parts: list[Value]


class Unknown(Table):
    """Anything at all: perhaps a table, several tables, a model or a setting."""

    _result = Table


class Opaque(Table):
    """What code that could not be read made of the tables `inputs`."""

    _result = Table
    inputs: tuple[Data, ...]


class RowSelector(Table):
    """Names rows. Its own `rows` are those that it names, or for a mask those that it tests."""

    among: Rows | None = None  # the rows that a splitter counted from zero to give these positions


class Mask(RowSelector):
    _result = Table
    cuts: tuple[Cut, ...]  # the rows for which it is true


class Positions(RowSelector):
    """An array of positions or index labels."""

    bounds: Bounds | None = None  # where they count up in steps of one


class Range(RowSelector):
    """Evenly spaced numbers that may or may not be positions."""

    _result = Table
    bounds: Bounds | None = None
    stride: Hashable = None  # where that is not one


class Position(RowSelector):
    """One position, or a counter."""

    _result = Table
    first: int | None = None  # of a variable that a loop counts up: what it held before


class View(Table):
    """A table that changes what the next method means."""


class Accessor(View):
    """`.str` or `.dt`: every method works row by row."""

    _result = Table


class Grouped(View):
    """A reduction gives one row for each group."""


class Window(View):
    """A reduction reads each row's neighbours."""


class Buckets(View):
    """A reduction stays within regular periods of time."""


class Scalar(Data):
    """A number, or any set of figures that is not rows of data."""

    def __init__(self, marks: Marks = NO_MARKS, symbol: Hashable = None) -> None:
        self.serial = next_serial()
        self.marks, self.symbol = marks, symbol

    def on(self, rows: Rows | None) -> Data:
        return self.derive() if rows is None else self.to(Table).on(rows)


class Summary(Scalar):
    """A statistic with one figure for each column of `table`."""

    _result = Scalar
    table: Data


class Categories(Scalar):
    """All the distinct values of a column, in the order of their counts."""

    _result = Scalar


class ColumnSelector(Scalar):
    """Names columns. Its marks are what the choice of them has learned."""


class Text(ColumnSelector):
    """Text that is not literal, such as the name of one column."""

    pattern: Pattern | None = None
    hint: Hint | None = None  # the part of a data set that its literal pieces speak of
    row: Data | None = None  # from whose values it was put together
    stands_for: str | None = None  # the column's name, or a made-up one once a column was read by it


class ColumnNames(ColumnSelector):
    """The names of `columns`."""

    @property
    def every_mark(self) -> Marks:
        return self.marks


class ColumnMask(ColumnNames):
    """True for `columns`, and false for those of `rest`."""

    _result = ColumnNames
    rest: ColumnNames
