"""What is known of each column of a frame."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from leaklint.flow.libraries.entries import DataType
from leaklint.workflow.events import ColumnSlice, Prediction
from leaklint.workflow.marks import NO_MARKS, Future, Lead, Marks, Origin, has, without
from leaklint.workflow.site import Site

Pattern = tuple[str, str]  # how a name that is only partly literal starts and ends
ANY_NAME: Pattern = ("", "")

# Claims that hold only while it is certain which columns a frame has.
CERTAIN_FACTS = (Origin, Lead, Prediction)
# The same for one that has a name. Gaps that are filled under unknown names are those of many columns.
CERTAIN_OF_NAMED = (Origin, Future, Prediction)


class Schema:
    """The columns that one table was loaded with, as far as the program has read them."""

    __slots__ = ("origins",)

    def __init__(self) -> None:
        self.origins: dict[str, Origin] = {}


@dataclass(eq=False, repr=False)
class Columns:
    """Never edited, so that frames can share it. A named column is surely there if it has an `Origin`."""

    named: dict[str, Marks] = field(default_factory=dict)
    patterns: dict[Pattern, Marks] = field(default_factory=dict)  # written under names that are not literal
    schema: Schema = field(default_factory=Schema)
    dropped: frozenset[str] = frozenset()
    complete: bool = True  # it surely has every loaded column that was not dropped
    last: tuple[str, ...] = ()  # the columns that surely stand at the end, in order
    exhaustive: bool = False  # there is no column before those
    types: dict[str, DataType] = field(default_factory=dict)
    # Set on a slice by literal positions. Any other columns that are made from it start without.
    sliced: ColumnSlice | None = field(default=None, init=False)

    @cached_property
    def every_mark(self) -> Marks:
        return NO_MARKS.union(*self.named.values(), *self.patterns.values())

    @cached_property
    def in_any_column(self) -> Marks:
        """What a column whose name is not known is taken to hold."""
        named = without(NO_MARKS.union(*self.named.values()), CERTAIN_OF_NAMED)
        return without(NO_MARKS.union(*self.patterns.values()), CERTAIN_FACTS) | named

    def surely_has(self, name: str) -> bool:
        return has(self.named.get(name, NO_MARKS), Origin)

    def has_type(self, name: str, dtype: DataType | None) -> bool | None:
        """None where that cannot be told. A library's types are finer than these, so it never surely has."""
        return False if dtype is not None and self.types.get(name, dtype) != dtype else None

    def read(self, name: str, site: Callable[[], Site]) -> Marks:
        marks = self.named.get(name)
        if marks is None:
            origins = self.schema.origins
            if name not in origins:
                origins[name] = Origin(site(), name, self.schema)
            marks = frozenset((origins[name],))
        for (start, end), more in self.patterns.items():
            if name.startswith(start) and name.endswith(end):
                marks |= more
        return marks

    def write(self, written: dict[str, Marks], dtype: DataType | None = None) -> Columns:
        """A name that was never read or written is taken to be a new column, which goes to the end."""
        added = tuple(name for name in written if self._is_new(name))
        types = self.types
        if dtype is not None:
            types = types | dict.fromkeys(written, dtype)
        elif not types.keys().isdisjoint(written):
            types = {name: each for name, each in types.items() if name not in written}
        dropped = self.dropped.difference(written) if self.dropped else self.dropped
        named, last = self.named | written, self.last + added
        return Columns(
            named, self.patterns, self.schema, dropped, self.complete, last, self.exhaustive, types
        )

    def _is_new(self, name: str) -> bool:
        was_loaded = name in self.schema.origins and name not in self.dropped and not self.exhaustive
        return name not in self.named and not was_loaded

    def write_unnamed(self, pattern: Pattern, marks: Marks) -> Columns:
        patterns = self.patterns | {pattern: self.patterns.get(pattern, NO_MARKS) | without(marks, Origin)}
        return replace(self.unordered(), patterns=patterns)

    def perhaps_replaced(self, pattern: Pattern) -> Columns:
        """What was certain of the columns with such names no longer is."""
        matching = (name for name in self.named if name.startswith(pattern[0]) and name.endswith(pattern[1]))
        return replace(
            self, named=self.named | {name: without(self.named[name], CERTAIN_FACTS) for name in matching}
        )

    def keep(self, names: Iterable[str], site: Callable[[], Site]) -> Columns:
        named = {name: self.read(name, site) for name in names}
        return Columns(named, {}, self.schema, frozenset(), False, tuple(named), True, self.types)

    def drop(self, names: Iterable[str]) -> Columns:
        gone = frozenset(names)
        named = self.named.copy()
        for name in gone:
            named.pop(name, None)
        last = self.last if gone.isdisjoint(self.last) else tuple(n for n in self.last if n not in gone)
        return replace(self, named=named, dropped=self.dropped | gone, last=last)

    def moved(self, name: str, position: object) -> Columns:
        """With one column put at a position."""
        others = [each for each in self.last if each != name]
        if self.exhaustive and isinstance(position, int):
            return replace(self, last=(*others[:position], name, *others[position:]))
        return replace(self, last=tuple(others)) if position == 0 else self.unordered()

    def unordered(self) -> Columns:
        return replace(self, last=(), exhaustive=False) if self.last or self.exhaustive else self

    def close(self) -> Columns:
        """Some loaded columns may be gone."""
        return replace(self, complete=False, last=(), exhaustive=False)

    def blur(self) -> Columns:
        """Any column may be gone: what was learned stays, certainties do not."""
        named = {name: without(marks, CERTAIN_OF_NAMED) for name, marks in self.named.items()}
        patterns = {pattern: without(marks, CERTAIN_FACTS) for pattern, marks in self.patterns.items()}
        return Columns(named, patterns, self.schema, self.dropped, False, types=self.types)

    def passing(self, verdict: Callable[[str], bool | None]) -> Columns:
        """Those that a test lets through. It answers None where it cannot tell."""
        verdicts = {name: verdict(name) for name in self.named}
        kept = self.blur().drop(name for name, passes in verdicts.items() if passes is False)
        sure = {name: self.named[name] for name, passes in verdicts.items() if passes}
        return replace(kept, named=kept.named | sure)

    def name_at(self, position: int) -> str | None:
        is_known = -len(self.last) <= position < (len(self.last) if self.exhaustive else 0)
        return self.last[position] if is_known else None

    def as_loaded(self) -> Columns:
        """Without those that were added. A position from the start is taken to lie before them."""
        return self.drop(self.last) if self.complete and not self.exhaustive else self

    def between(self, low: int | None, high: int | None, site: Callable[[], Site]) -> Columns:
        """`columns[low:high]`."""
        count = len(self.last)
        if self.exhaustive or (low is not None and -count <= low < 0 and (high is None or high < 0)):
            return self.keep(self.last[low:high], site)
        if high is None:
            return self.blur()
        if high >= 0:
            return self.as_loaded().blur()
        rest = self.drop(self.last[high:])
        return rest if not low and -high <= count else rest.blur()

    def merge(self, other: Columns) -> Columns:
        """The columns of both, side by side."""
        if other is self:
            return self
        named, patterns = self.named.copy(), self.patterns.copy()
        for name, marks in other.named.items():
            if named.setdefault(name, marks) is not marks:
                named[name] |= marks
        for pattern, marks in other.patterns.items():
            patterns[pattern] = patterns.get(pattern, NO_MARKS) | marks
        lead, rest = (other, self) if other.complete and not self.complete else (self, other)
        dropped = lead.dropped
        if rest.complete and rest.schema is lead.schema:
            dropped &= rest.dropped
        types = {
            name: each
            for name, each in (self.types | other.types).items()
            if self.types.get(name, each) == each
        }
        return Columns(named, patterns, lead.schema, dropped.difference(named), lead.complete, types=types)

    def either(self, other: Columns) -> Columns:
        """One or the other, in no order: a column is certain only if both have it."""
        if other is self:
            return self
        both, gone = self.merge(other), self.dropped | other.dropped
        for name, marks in both.named.items():
            closed_without = any(not side.complete and name not in side.named for side in (self, other))
            if name in gone or closed_without:
                both.named[name] = without(marks, CERTAIN_OF_NAMED)
        schema = self.schema if self.schema is other.schema else Schema()
        both = replace(both, schema=schema, dropped=gone, complete=self.complete and other.complete)
        is_alike = (self.last, self.exhaustive) == (other.last, other.exhaustive)
        both = replace(both, last=self.last, exhaustive=self.exhaustive) if is_alike else both
        both.sliced = self.sliced if self.sliced == other.sliced else None
        return both


def some_columns(named: dict[str, Marks] | None = None) -> Columns:
    """These, and perhaps others of which nothing is known."""
    return Columns(named or {}, complete=False)
