"""What is known of each column of a frame."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from leaklint.workflow.events import Prediction
from leaklint.workflow.marks import NO_MARKS, Future, Marks, Origin, without
from leaklint.workflow.site import Site

Pattern = tuple[str, str]  # how a name that is only partly literal starts and ends
ANY_NAME: Pattern = ("", "")

# Claims that hold only while it is certain which columns a frame has.
CERTAIN_FACTS = (Origin, Future, Prediction)


class Schema:
    """The columns that one table was loaded with, as far as the program has read them."""

    __slots__ = ("origins",)

    def __init__(self) -> None:
        self.origins: dict[str, Origin] = {}


class Columns:
    """Immutable, so that frames can share it."""

    __slots__ = ("_every", "complete", "dropped", "named", "patterns", "schema")

    def __init__(
        self,
        named: dict[str, Marks] | None = None,
        patterns: dict[Pattern, Marks] | None = None,
        schema: Schema | None = None,
        dropped: frozenset[str] = frozenset(),
        complete: bool = True,
    ) -> None:
        self.named = named or {}
        self.patterns = patterns or {}
        self.schema = schema or Schema()
        self.dropped = dropped
        self.complete = complete  # it surely has every loaded column that was not dropped
        self._every: Marks | None = None

    @property
    def every_mark(self) -> Marks:
        if self._every is None:
            self._every = NO_MARKS.union(*self.named.values(), *self.patterns.values())
        return self._every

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

    def write(self, written: dict[str, Marks]) -> Columns:
        dropped = self.dropped.difference(written) if self.dropped else self.dropped
        return Columns(self.named | written, self.patterns, self.schema, dropped, self.complete)

    def write_unnamed(self, pattern: Pattern, marks: Marks) -> Columns:
        patterns = self.patterns | {pattern: self.patterns.get(pattern, NO_MARKS) | without(marks, Origin)}
        return Columns(self.named, patterns, self.schema, self.dropped, self.complete)

    def keep(self, names: Iterable[str], site: Callable[[], Site]) -> Columns:
        return Columns({name: self.read(name, site) for name in names}, schema=self.schema, complete=False)

    def drop(self, names: Iterable[str]) -> Columns:
        gone = frozenset(names)
        named = self.named.copy()
        for name in gone:
            named.pop(name, None)
        return Columns(named, self.patterns, self.schema, self.dropped | gone, self.complete)

    def close(self) -> Columns:
        """Some loaded columns may be gone."""
        return Columns(self.named, self.patterns, self.schema, self.dropped, False)

    def blur(self) -> Columns:
        """Any column may be gone: lessons stay, certainties do not."""
        named = {name: without(marks, CERTAIN_FACTS) for name, marks in self.named.items()}
        patterns = {pattern: without(marks, CERTAIN_FACTS) for pattern, marks in self.patterns.items()}
        return Columns(named, patterns, self.schema, self.dropped, False)

    def merge(self, other: Columns) -> Columns:
        """The columns of both."""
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
        return Columns(named, patterns, lead.schema, dropped.difference(named), lead.complete)

    def either(self, other: Columns) -> Columns:
        """One or the other: a column is certain only if both have it."""
        if other is self:
            return self
        both = self.merge(other)
        gone = self.dropped | other.dropped
        for name, marks in both.named.items():
            closed_without = any(not side.complete and name not in side.named for side in (self, other))
            if name in gone or closed_without:
                both.named[name] = without(marks, CERTAIN_FACTS)
        return Columns(both.named, both.patterns, both.schema, gone, self.complete and other.complete)
