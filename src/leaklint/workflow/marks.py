"""What a value carries along as it flows: statistics, and facts about its columns."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count
from operator import attrgetter
from typing import Literal, Self, TypeVar

from leaklint.workflow.rows import Hint, Rows
from leaklint.workflow.site import Site

_SERIALS = count()
_AGE = attrgetter("site.tick", "serial")


class Mark:
    """Something that shaped a value."""

    per_row = False  # describes each row's own value, so a statistic does not inherit it
    serial: int  # orders the marks of one site, which a set holds in another order in each run

    def __new__(cls, *_: object, **__: object) -> Self:
        mark = object.__new__(cls)
        mark.serial = next(_SERIALS)
        return mark

    def __init__(self, site: Site) -> None:
        self.site = site


Marks = frozenset[Mark]
NO_MARKS: Marks = frozenset()
M = TypeVar("M", bound=Mark)


def of_kind(marks: Marks, kind: type[M]) -> list[M]:
    """The marks of one kind, oldest first."""
    if not marks:
        return []
    found = [mark for mark in marks if isinstance(mark, kind)]
    if len(found) > 1:
        found.sort(key=_AGE)
    return found


def has(marks: Marks, kind: type[Mark] | tuple[type[Mark], ...]) -> bool:
    for mark in marks:  # noqa: SIM110 - a generator costs twice as much on this hot path
        if isinstance(mark, kind):
            return True
    return False


def without(marks: Marks, kind: type[Mark] | tuple[type[Mark], ...]) -> Marks:
    unwanted = marks and [mark for mark in marks if isinstance(mark, kind)]
    return marks.difference(unwanted) if unwanted else marks


def lasting(marks: Marks) -> Marks:
    """What survives when rows are reduced to a statistic or only serve as a key."""
    unwanted = marks and [mark for mark in marks if mark.per_row]
    return marks.difference(unwanted) if unwanted else marks


StatisticKind = Literal[
    "statistic",  # hand-written
    "scaling",
    "imputing",
    "transform",  # any other fitted step
    "selection",  # reads the labels
    "target-encoding",  # a mean of the rows' own labels
    "model",  # its predictions or weights may feed another model
    "search",  # settings chosen by cross-validation
    "values",  # only which values exist
    "categories",  # the same, as codes
    "dummies",  # the same, as columns
    "gaps",  # only where values are missing or constant
    "weights",  # of the classes
]
MINOR_STATISTICS = frozenset({"values", "categories", "dummies", "gaps", "weights"})
Measure = Literal[
    "", "minimum", "maximum", "last-id", "total", "frequencies"
]  # which statistic, where a rule needs to know
Purpose = Literal["fill", "scale", "compare", "select"]


class Fitted:
    """The identity of a fitted object, which all its aliases share."""

    name: str | None = None  # the first variable that held it


class LearnedStatistic(Mark):
    """Something was learned from rows."""

    supervised = False  # was handed labels
    relates = False  # ties columns to each other, so it passes on a label that it reads
    per_group = False
    by_entity = False  # its groups each have one identifier
    by_period = False  # its groups keep dates apart
    measure: Measure = ""
    transposed = False  # learned along what were the columns, unless the table stays that way
    turned = False  # learned from a frame whose rows were its columns
    picks: tuple[Site, ...] = ()  # the runs of loops that kept only some of these rows
    fitted: Fitted | None = None
    variable: str | None = None  # that held what it read
    within: frozenset[str] = frozenset()  # columns by whose values it kept rows apart

    def __init__(self, site: Site, kind: StatisticKind, rows: Rows, reads: frozenset[str]) -> None:
        self.site = site
        self.kind = kind
        self.rows = rows
        self.reads = reads  # names of the columns that went in, where they are literal
        self.purposes: set[Purpose] = set()

    def of_values(self) -> LearnedStatistic:
        """What is left of it where only its keys are used."""
        return LearnedStatistic(self.site, "values", self.rows, self.reads)

    def taken_of(self, rows: Rows) -> LearnedStatistic:
        """The same statistic, as other rows stand for those that it read."""
        twin = LearnedStatistic(self.site, self.kind, rows, self.reads)
        vars(twin).update(vars(self), rows=rows, serial=twin.serial)
        return twin

    @property
    def prepares(self) -> bool:
        """Whether it fills or scales values."""
        return self.kind in ("scaling", "imputing") or bool(self.purposes & {"fill", "scale"})


class Fact(Mark):
    """Something true of each row's value in a column."""

    per_row = True


class Origin(Fact):
    """Computed from the row's own value in this column."""

    place: tuple[object, int] | None = None  # where it was read by position, and among which columns
    sources: Marks = NO_MARKS  # what it was computed from, where the program wrote it

    def __init__(self, site: Site, name: str, schema: object) -> None:
        self.site = site
        self.name = name
        self.schema = schema  # the table that brought the column; None where the program wrote it

    @property
    def is_literal(self) -> bool:
        """Otherwise the name is a made-up one that starts with `#`."""
        return not self.name.startswith("#")


class Scaled(Fact):
    """Put on another scale by a learned step."""

    def __init__(self, site: Site, statistic: LearnedStatistic, rows: Rows | None) -> None:
        self.site = site
        self.statistic = statistic
        self.rows = rows  # to which the step was applied


class Lagged(Fact):
    """Reads earlier rows."""

    delay: float = 0  # how far back the latest of them lies


class Excerpt(Fact):
    """Cut along a later axis, between borders that a loop moves."""

    def __init__(self, site: Site, loop: Loop, low: Hashable, high: Hashable) -> None:
        self.site = site
        self.loop, self.low, self.high = loop, low, high


class Windowed(Lagged):
    """Each row is a window that shares values with the next."""


class WindowsWithin(Fact):
    """Such windows lie within one row, until it is reshaped."""


class Future(Fact):
    """Reads later rows."""

    lead: int | None = None  # how far ahead the latest of them lies, where that is known
    displaces = False  # holds a later row's value in place of its own, as a label to forecast does


class Lead(Future):
    """Reads them through a shift or a window, as a label may.

    So it counts only in a column that is known, and a lag can make up for it. Neither holds for a filled gap
    or a decomposition, which may reach any distance.
    """


class Calendar(Fact):
    """Computed from the date in these columns alone, and so known in advance."""

    def __init__(self, site: Site, dates: Marks) -> None:
        self.site = site
        self.dates = dates


class Picked(Fact):
    """The loop at `site` kept only the rows that passed some test."""


class Turned(Fact):
    """Its rows were the columns of a frame with these rows."""

    def __init__(self, site: Site, rows: Rows) -> None:
        self.site = site
        self.rows = rows


class Sign(Fact):
    """Says on which side of a number one column lies that was itself computed from earlier rows."""

    def __init__(self, site: Site, column: Origin) -> None:
        self.site = site
        self.column = column


class Shuffled(Fact):
    """The rows are in random order."""


class Dated(Fact):
    """A date or time."""


class Rescaled(Fact):
    """Put on another scale by fixed numbers."""


class Altered(Fact):
    """Made by a function that is named for augmenting a sample."""


class Length(Fact):
    """The length of a text or a list, whose extremes are shapes."""


class PartPositions(Fact):
    """Positions that could not be followed, in a list that is named for a part: `test_indices`."""

    def __init__(self, site: Site, part: Hint) -> None:
        self.site = site
        self.part = part


class Subset(Fact):
    """Taken out of its table by means that do not show which rows remain. A name may yet say."""


class Aligned(Fact):
    """The categories or columns were set to a given list."""


class Unsure(Fact):
    """Went through code that could not be followed, or differs between paths."""


class Tag(Fact):
    """The same constant in every row."""

    def __init__(self, site: Site, value: object) -> None:
        self.site = site
        self.value = value


class Compared(Fact):
    """The outcome of comparing a score."""

    of_two_scores = False
    weighed: Marks = NO_MARKS  # of the two sides

    def __init__(self, site: Site, test: Literal["order", "equal", "other"], with_literal: bool) -> None:
        self.site = site
        self.test = test
        self.with_literal = with_literal  # with a fixed bar, and not with another figure


class Loop(Mark):
    """One run of a loop. As a mark, it says that a value changes from round to round."""

    over_folds = False
    over_rows: Rows | None = None  # each round has one row, batch or group of these
    unrolled = False
    steers = False  # its item decided a branch, or chose an entry or an attribute
    filled: frozenset[Hint] = frozenset()  # the parts for which the lists are named that it adds rows to
    left_by: Marks = NO_MARKS  # the selections of a threshold that break out of it
    running: Marks = NO_MARKS  # statistics that so far hold only the rows of earlier rounds
    sorts_out = False  # it adds a row to some list only under a condition
    skips_one = False  # it lists all items but that with a given number
    trains = False  # each round takes gradient steps
    restores = False  # each round loads other weights into a network
    counts_epochs = False  # by the name of its counter, or of what it calls
    stride: Hashable = None  # by which its counter goes on
    bounds: tuple[Hashable, Hashable] | None = None  # of a range in steps of one

    def __init__(self, site: Site) -> None:
        self.site = site
        self.gathered = Gathered(site, self)


def note_steering(marks: Marks) -> None:
    for mark in marks:
        if isinstance(mark, Loop):
            mark.steers = True


class Gathered(Mark):
    """Holds one score from each round of a loop."""

    def __init__(self, site: Site, loop: Loop) -> None:
        self.site = site
        self.loop = loop


class Carried(Mark):
    """What a variable holds from the round before."""

    shown: Site | None = None  # where that is reported

    def __init__(self, site: Site, name: str) -> None:
        self.site = site
        self.name = name


class Stored(Mark):
    """One program saved it to a file, and another read it at `site`."""

    def __init__(self, site: Site, saved: Site, name: str) -> None:
        self.site = site
        self.saved = saved
        self.name = name
