"""Tables, columns, rows and numbers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Literal

from leaklint.flow.columns import Columns, Pattern
from leaklint.flow.values.base import Value
from leaklint.workflow.events import Input
from leaklint.workflow.marks import NO_MARKS, Loop, Marks, Origin, of_kind
from leaklint.workflow.rows import Cut, Rows

if TYPE_CHECKING:
    from leaklint.flow.values.objects import Machine


MOST_COPIES_FOLLOWED = 12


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
    unlisted: Data | None = None  # where it is `columns.isin(names)`, the other columns
    summarises: Data | None = None  # where it is a statistic with no column left out, of which table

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
