"""Which rows a value holds, and whether two values share any."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import product, starmap, takewhile
from typing import Literal, NamedTuple

from leaklint.workflow.site import Site
from leaklint.workflow.splits import Cut, Split, looks_back, mask_test, surely_meet

Hint = Literal["train", "validation", "test"]
Holding = Literal["table", "selector", "column"]  # what a variable has of some rows
SourceKind = Literal[
    "file",  # read from storage or from a library's data sets
    "unknown",  # a parameter, an undefined name, the result of code that cannot be read
    "aggregate",  # one row per group of some other rows
    "made",  # typed in or generated
]
MOST_PATHS = 48
MOST_ALIASES = 12
FEW_PAIRS = 4


class Source:
    """Rows that enter the program together."""

    __slots__ = ("alias", "file", "is_for_fitting", "is_graph", "kind", "site", "taken_from", "timed")

    def __init__(self, site: Site, kind: SourceKind) -> None:
        self.site = site
        self.kind = kind
        self.alias: Source | None = None  # set once these turn out to be another source's rows
        self.file: str | None = None  # its name without the folders, where that is known
        self.is_for_fitting = False  # given to a `fit` method by a caller that is not in sight
        self.is_graph = False  # its rows may be nodes, all of which a model may see
        self.timed = False  # the code treats the rows as ordered in time
        self.taken_from: Rows | None = None  # in a way that was not followed

    @property
    def root(self) -> Source:
        source = self
        while source.alias is not None:
            source = source.alias
        return source


class Resampling:
    """Rows were copied, synthesised or thinned out."""

    one_class = False  # it drew from rows that a mask chose, so it counts only beside other rows

    def __init__(self, site: Site, rows: Rows, adds_rows: bool, by: frozenset[str] | None) -> None:
        self.site = site
        self.rows = rows
        self.adds_rows = adds_rows
        self.by = by  # the columns that told rows apart; None where that is surely the class


class Request(NamedTuple):
    """A call that asks for one part of a data set. Equal requests give the same rows."""

    part: Hint
    callee: Hashable
    arguments: tuple[Hashable, ...]
    by_flag: bool = False  # `train=False` may as well ask for validation rows


class Alias(NamedTuple):
    """A name that messages may use for some rows."""

    text: str
    part: Hint | None  # that it speaks of
    holds: Holding = "table"


Path = tuple[Source, frozenset[Cut]]


class Rows:
    """A union of paths, each the rows of a source that pass some cuts."""

    __slots__ = (
        "_covered",
        "aliases",
        "children",
        "given_hint",
        "hint_of_parts",
        "hinted_by",
        "is_called_test_too",
        "last_cut",
        "name",
        "named_by_index",
        "parent",
        "parts",
        "paths",
        "reloaded_at",
        "requests",
        "resamplings",
        "splits",
        "tags",
        "yields_to",
    )

    def __init__(
        self,
        paths: tuple[Path, ...],
        parent: Rows | None = None,
        resamplings: frozenset[Resampling] = frozenset(),
    ) -> None:
        self.paths = paths
        self.parent = parent
        self.resamplings = resamplings
        self.last_cut: Cut | None = None
        self.parts: tuple[Rows, ...] = ()  # what was joined, in order
        self.tags: dict[str, list[object]] = {}  # columns that hold one constant for each part
        self.name: str | None = None  # the first variable that held these rows
        self.aliases: tuple[Alias, ...] = ()
        self.named_by_index = False  # then a table's name is still welcome
        self.given_hint: Hint | None = None
        self.hint_of_parts: Hint | None = None  # of joined rows that are all of one part
        self.is_called_test_too = False  # of validation rows, by code outside the training
        self.hinted_by: object = None  # the class of the data set whose name gave that hint
        self.yields_to: tuple[Hint, ...] = ()  # the roles by which a later name overrules that hint
        self.requests: frozenset[Request] = frozenset()
        self.reloaded_at: Site | None = None
        self.children: dict[Hashable, Rows] = {}
        self._covered: dict[tuple[Rows, int], bool] = {}
        self.splits: dict[Hashable, Split] = {}  # so that the same division twice is one split

    @classmethod
    def of(cls, source: Source) -> Rows:
        return cls(((source, frozenset()),))

    @classmethod
    def union(cls, parts: Sequence[Rows]) -> Rows:
        key = tuple(parts)
        if len(key) == 1:
            return key[0]
        if key not in parts[0].children:
            paths = tuple(dict.fromkeys(path for part in parts for path in part.paths))[:MOST_PATHS]
            joined = cls(paths, None, frozenset().union(*(part.resamplings for part in parts)))
            joined.parts = key
            is_one_part = all(each.hint == key[0].hint or key[0].contains(each) for each in key[1:])
            joined.hint_of_parts = key[0].hint if is_one_part else None
            parts[0].children[key] = joined
        return parts[0].children[key]

    def cut(self, cut: Cut) -> Rows:
        child = self.children.get(cut)
        if child is None:
            same = Cut(cut.split.first, cut.side)
            if all(same in cuts for _, cuts in self.paths):
                return self
            kept, resamplings = self.paths, self.resamplings
            if self.rejoins(same.split):
                kept = tuple(path for path in kept if same.opposite not in path[1])
                resamplings = frozenset(each for each in resamplings if same.opposite not in each.rows.cuts)
            paths = tuple((source, cuts | {same}) for source, cuts in kept)
            child = self.children[cut] = Rows(paths, self, resamplings)
            child.last_cut = cut
        return child

    def rejoins(self, split: Split) -> bool:
        """Whether both sides of a holdout split were put together again."""
        sides = {cut.side for _, cuts in self.paths for cut in cuts if cut.split is split.first}
        return split.kind == "holdout" and len(self.paths) > 1 and len(sides) > 1

    def resampled(self, *resamplings: Resampling) -> Rows:
        return Rows(self.paths, self, self.resamplings.union(resamplings))

    @property
    def source(self) -> Source:
        source = self.paths[0][0]
        return source if source.alias is None else source.root

    @property
    def sources(self) -> set[Source]:
        return {self.source} if len(self.paths) == 1 else {source.root for source, _ in self.paths}

    @property
    def cuts(self) -> frozenset[Cut]:
        """Those that any of the rows passed, each by the first split of its kind."""
        if len(self.paths) == 1:
            return self.paths[0][1]
        return frozenset().union(*(cuts for _, cuts in self.paths))

    @property
    def _common_cuts(self) -> frozenset[Cut]:
        return frozenset.intersection(*(cuts for _, cuts in self.paths))

    @property
    def class_columns(self) -> frozenset[str]:
        """The columns by whose value all these rows were chosen. Classes that are joined again have none."""
        return frozenset().union(*(cut.split.columns for cut in self._common_cuts if cut.split.is_by_value))

    @property
    def group_columns(self) -> frozenset[str]:
        """The columns in which all these rows have one value."""
        groups = (cut.split for cut in self._common_cuts if cut.side == 0 and cut.split.is_one_group)
        return frozenset().union(*(each.columns for each in groups))

    def cuts_beyond(self, other: Rows) -> list[Cut]:
        """The cuts that these rows passed and `other` did not, oldest first."""
        return sorted(self.cuts - other.cuts, key=lambda cut: cut.split.site.tick)

    def through(self, cuts: Iterable[Cut]) -> Rows:
        rows = self
        for cut in cuts:
            rows = rows.cut(cut)
        return rows

    def lineage(self) -> Iterator[Rows]:
        """These rows, then those that they were taken from."""
        rows: Rows | None = self
        while rows is not None:
            yield rows
            rows = rows.parent

    @property
    def hint(self) -> Hint | None:
        """What the author calls these rows. A side that is split off `train` is not training data."""
        set_aside = False
        rows: Rows | None = self
        while rows is not None:
            if hint := rows.given_hint or rows.hint_of_parts:
                return None if set_aside and hint == "train" else hint
            cut, rows = rows.last_cut, rows.parent
            set_aside |= cut is not None and cut.side > 0 and cut.split.kind in ("holdout", "folds", "span")
        return None

    def add_alias(self, alias: Alias) -> None:
        is_welcome = len(self.aliases) < MOST_ALIASES or (
            alias.part and not any(a.part for a in self.aliases)
        )
        if is_welcome and all(each.text != alias.text for each in self.aliases):
            self.aliases += (alias,)

    @property
    def best_alias(self) -> Alias | None:
        """The first that says which part they are and holds them whole, and never one of more rows."""
        found: list[Alias] = []
        for rows in self.lineage():
            if rows.name and all(each.text != rows.name for each in rows.aliases):
                found.append(
                    Alias(rows.name, rows.given_hint, "selector" if rows.named_by_index else "table")
                )
            found += rows.aliases
            if rows.last_cut and rows.last_cut.split.kind != "clean":
                break
        if len(found) == 1:
            return found[0]
        hint = self.hint
        return max(
            found,
            key=lambda each: (
                bool(hint) and each.part == hint,
                each.holds == "table",
                each.holds != "column",
            ),
            default=None,
        )

    @property
    def label(self) -> str | None:
        """The user's name for these rows."""
        alias = self.best_alias
        return alias.text if alias else None

    @property
    def is_untraced(self) -> bool:
        """Neither loaded nor cut in sight, so all that is known of them is a name."""
        return self.source.kind == "unknown" and not self.cuts

    @property
    def reload(self) -> Site | None:
        """Where the training part was loaded again under a test name, if these rows come from that."""
        return next(filter(None, (each.reloaded_at for each in self.lineage())), None)

    @property
    def is_window(self) -> bool:
        """Whether they are what was known at the time of one row, and no side of a split."""
        unnamed = takewhile(lambda rows: rows.given_hint is None, self.lineage())
        return any(rows.last_cut and looks_back(rows.last_cut) for rows in unnamed)

    @property
    def is_group_in_turn(self) -> bool:
        """Whether a loop goes through the parent's rows group by group, and these are one group."""
        cut = self.last_cut
        return cut is not None and cut.side == 0 and cut.split.is_by_value and cut.split.moving is not None

    @property
    def joined(self) -> Rows | None:
        """The union that these rows come from, if any."""
        first = self
        while first.parent is not None:
            first = first.parent
        return first if first.parts else None

    def contains(self, other: Rows) -> bool:
        """Whether all of `other` surely lies within these rows, cleaning aside."""
        if self is other or len(self.paths) == 1:
            return self is other or self._covers(other)
        # Comparing two unions is quadratic, and they are compared once for each pair of their cuts.
        roots = len(self.sources | other.sources)  # falls when two sources turn out to be one
        if (other, roots) not in self._covered:
            self._covered[other, roots] = self._covers(other)
        return self._covered[other, roots]

    def _covers(self, other: Rows) -> bool:
        return all(
            any(
                mine.root is theirs.root and all(cut.split.kind == "clean" for cut in my_cuts - their_cuts)
                for mine, my_cuts in self.paths
            )
            for theirs, their_cuts in other.paths
        )

    def is_same_part(self, other: Rows) -> bool:
        """Whether the two were loaded separately, by equal calls or by the same code as test rows."""
        by_same_code = self.source is not other.source and self.source.site.node is other.source.site.node
        is_test = by_same_code and self.hint == other.hint == "test"
        return is_test or not self.requests.isdisjoint(other.requests)

    def same_as(self, other: Rows | None) -> bool:
        return other is not None and self.contains(other) and other.contains(self)

    def overlaps(self, held: Rows) -> bool:
        """Whether the two surely share rows. False covers both no and unknown."""
        meet: Callable[[Cut, Cut], bool] = surely_meet
        if len(self.paths) * len(held.paths) > FEW_PAIRS:
            meet = cache(surely_meet)
            # Two cuts that part every pair of paths spare trying each pair.
            sides = product(self._common_cuts - held.cuts, held._common_cuts - self.cuts)
            if not all(starmap(meet, sides)):
                return False
        for mine, my_cuts in self.paths:
            for theirs, their_cuts in held.paths:
                if mine.root is not theirs.root:
                    continue
                only_mine, only_theirs = my_cuts - their_cuts, their_cuts - my_cuts
                if (
                    all(meet(a, b) for a in only_mine for b in only_theirs)
                    and not any(_may_undo_join(cut, held, ("equal", "missing")) for cut in only_mine)
                    and not any(_may_undo_join(cut, self, ()) for cut in only_theirs)
                ):
                    return True
        return False


def _may_undo_join(cut: Cut, other: Rows, harmless_tests: tuple[str, ...]) -> bool:
    """A cut of joined tables may follow their seam, and so miss one of them entirely."""
    split = cut.split
    if split.kind not in ("span", "mask", "unknown") or mask_test(split) in harmless_tests:
        return False
    return split.parent.joined is not None and not other.contains(split.parent)
