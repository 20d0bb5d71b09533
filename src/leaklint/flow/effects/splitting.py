"""Dividing rows: splitting functions and splitter objects."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Literal

from leaklint.flow.effects import reshaping
from leaklint.flow.effects.catalogue import effect, object_method
from leaklint.flow.effects.loading import dataset_of, load_object
from leaklint.flow.names import role_hint
from leaklint.flow.run import Run
from leaklint.flow.tables import indexing, ordering
from leaklint.flow.tables.conversion import as_table, leading, subject
from leaklint.flow.tables.learning import column_names
from leaklint.flow.tables.narrowing import repeating, share_rows, span
from leaklint.flow.values import (
    Call,
    Const,
    Data,
    Dict,
    Estimator,
    Positions,
    RandomGenerator,
    Range,
    Scalar,
    Seq,
    Symbol,
    Table,
    Transposed,
    Value,
    marks_of,
    symbol_of,
    text_of,
)
from leaklint.workflow.events import Grouping
from leaklint.workflow.marks import NO_MARKS, Origin, without
from leaklint.workflow.rows import Rows
from leaklint.workflow.splits import Cut, Order, RandomSplit, Split, SplitRecipe

SPLITTER_KINDS = ("fold_splitters", "shuffle_splitters", "group_splitters", "time_splitters")
MOST_SPREAD_TABLES = 4  # for which `train_test_split(*tables)` gives sides


def rows_to_split(run: Run, tables: Sequence[Data]) -> Rows:
    lead = leading(tables)
    if lead.rows is None:
        run.replace_in_place(lead, lead.on(run.new_rows("unknown")))
    assert lead.rows is not None
    for table in tables:
        share_rows(lead.rows, table.rows)
    return lead.rows


def is_seeded(run: Run, call: Call) -> bool:
    """Whether the call draws the same numbers in each run of the program."""
    seed = call.given("seed")
    if isinstance(seed, RandomGenerator):
        return seed.draws is not None
    return seed is not None or bool(call.spread) or not run.draws.keys().isdisjoint(call.entry.generators)


def seed_of(call: Call) -> Hashable:
    """Equal for calls that draw the same numbers. None where each call draws others."""
    seed = call.given("seed")
    return None if isinstance(seed, RandomGenerator) else symbol_of(seed)


def _draw(run: Run, call: Call) -> Hashable:
    """The same for a split, which also moves on the seeded generator that it uses."""
    seed = call.given("seed")
    if isinstance(seed, RandomGenerator):
        return seed.draws.take(run.condition) if seed.draws else None
    shared = [run.draws[name] for name in sorted(call.entry.generators) if name in run.draws]
    return shared[0].take(run.condition) if seed is None and shared else symbol_of(seed)


def random_split(
    run: Run,
    call: Call,
    table: Data,
    kind: Literal["holdout", "sample"],
    sizes: Hashable,
    *,
    shuffled: bool = True,
) -> RandomSplit:
    assert table.rows is not None
    split, strata = RandomSplit(run.site(), table.rows, kind), call.given("strata")
    seed = _draw(run, call) if shuffled else seed_of(call)
    split.shuffled, split.stratified, split.order = shuffled, strata is not None, table.layout.order
    if seed is not None or not shuffled:
        split.recipe = SplitRecipe(sizes, seed, _identity_of_strata(strata))
    split.seeded = not shuffled or is_seeded(run, call)
    if kind != "sample":
        run.note("split")
        run.workflow.splits.append(split)
    return repeating(run, split, split.recipe or call)


def _identity_of_strata(strata: Value | None) -> Hashable:
    """Strata are told apart by their columns. Those of which none is known count as the same."""
    if strata is None:
        return None
    names = frozenset(name for name in column_names(strata.marks) if not name.startswith("#"))
    return Strata(names)


class Strata:
    def __init__(self, columns: frozenset[str]) -> None:
        self.columns = columns

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Strata) and (
            not self.columns or not other.columns or bool(self.columns & other.columns)
        )

    def __hash__(self) -> int:
        return 0


def held_out_size(call: Call) -> Hashable:
    """Equal for sizes that give the same split, however they are spelt."""
    if call.given("test_size") is None:  # `test_size=None` asks for the default
        call = call.replacing(
            call.args, {key: each for key, each in call.kwargs.items() if each is not call.get("test_size")}
        )
    test, train = (symbol_of(call.given(role)) for role in ("test_size", "train_size"))
    is_default = test is not None and call.get("test_size") not in call.values
    if train is None:
        return test
    if isinstance(train, float) and (test is None or is_default or test == round(1 - train, 9)):
        return round(1 - train, 9)
    return None if is_default else test, train


@effect("splitters", "")
def split_in_two(run: Run, call: Call) -> Value:
    """`train_test_split`: both sides of the first table, then of the next."""
    arrays = call.args or call.spread[:1] * MOST_SPREAD_TABLES
    arrays = arrays or [value for value in call.kwargs.values() if isinstance(value, Data)]
    tables = [as_table(run, array) for array in arrays if not isinstance(array, Const)]
    return Seq([*_sides(run, call, tables)]) if tables else run.unknown()


def _sides(run: Run, call: Call, tables: list[Data]) -> list[Data]:
    are_figures = [table.rows is None for table in tables]
    rows_to_split(run, tables)
    shuffled = call.literal("shuffle") is not False
    split = random_split(run, call, leading(tables), "holdout", held_out_size(call), shuffled=shuffled)
    given = call.get("test_size")
    split.size = (
        given.value
        if isinstance(given, Const) and given in call.values and isinstance(given.value, float)
        else None
    )
    order = Order("shuffle", split.first) if shuffled else split.order
    return [
        ordering.reordered(_side_of(table, split.side(side), was_figures and table.rows is None), order)
        for table, was_figures in zip(tables, are_figures, strict=True)
        for side in (0, 1)
    ]


def _side_of(table: Data, rows: Rows, only_names_rows: bool) -> Data:
    side = table.on(rows)
    if table.origin and table.rows and rows.parent and _spans(table.rows) != _spans(rows.parent):
        side.origin, side.marks = None, without(side.marks, Origin)  # as in `X[:-1], y[1:]`
    if only_names_rows or isinstance(table, Range):
        side = side.to(Positions)
        side.marks = NO_MARKS  # a list of distinct ids only says which rows go where
    elif isinstance(side, Transposed):
        side = side.to(Table)
    side.grain = "table"
    return side


def _spans(rows: Rows) -> set[Cut]:
    return {cut for cut in rows.cuts if cut.split.kind == "span"}


@effect("pair_splitters", "data train_size test_size")
def split_dataset(run: Run, call: Call) -> Value:
    """Both sides of one data set."""
    return Seq([*_sides(run, call, [dataset_of(run, call.first, None)])])


@effect("named_splitters", "data test_size train_size")
def split_by_name(run: Run, call: Call) -> Value:
    """The same, under the keys `train` and `test`."""
    return Dict(dict(zip(("train", "test"), _sides(run, call, [subject(run, call)]), strict=True)))


@effect("share_splitters", "data shares seed")
def split_by_shares(run: Run, call: Call) -> Value:
    """`random_split(data, [0.8, 0.2])` and `frame.randomSplit([0.8, 0.2])`."""
    table, shares = subject(run, call), call.get("shares")
    rows_to_split(run, [table])
    split = random_split(run, call, table, "holdout", symbol_of(shares))
    count = len(shares.items) if isinstance(shares, Seq) and shares.exact else 2
    sides = [ordering.reordered(table.on(split.side(side)), None) for side in range(count)]
    for side in sides:
        side.whole = table
    return Seq([*sides])


@effect("wholes")
def whole(run: Run, call: Call) -> Value:
    """The data set behind a subset. Behind a loader stand the loader's own rows."""
    data = subject(run, call)
    return data.whole or reshaping.kept(data)


@effect("position_splitters", "data borders axis")
def split_at(run: Run, call: Call) -> Value:
    """`numpy.split(table, [600, 800])`."""
    table, borders = subject(run, call), call.get("borders")
    if "takes-sizes" in call.traits:
        if not isinstance(borders, Seq):
            return table.derive()
        ends = accumulate(map(symbol_of, borders.items[:-1]), partial(run.symbols.formula, "+"))
        borders = Seq([Scalar(NO_MARKS, end) for end in ends])
    if table.rows is not None and isinstance(table, Positions) and not isinstance(borders, Seq):
        return Seq([table.on(RandomSplit(run.site(), table.rows, "folds").side(1))], exact=False)
    if table.rows is not None and symbol_of(borders) == 2:
        borders = Seq([Scalar(NO_MARKS, run.symbols.formula("//", run.symbols.length(table.rows), 2))])
    if (
        not table.is_table
        or table.rows is None
        or not isinstance(borders, Seq)
        or call.literal("axis", 0) != 0
    ):
        return indexing.as_subset(run, table.derive())
    run.note("split")
    edges = [None, *map(symbol_of, borders.items), None]
    return Seq(
        [table.on(span(run, table.rows, low, high, table.layout.order)) for low, high in pairwise(edges)]
    )


@effect("split_loaders", "path")
def load_side(run: Run, call: Call) -> Value:
    """A loader that can hold a share of its files out. Equal calls for each side make one split."""
    loaded, share = load_object(run, call), call.get("validation_share")
    if not isinstance(loaded, Data) or loaded.rows is None or not call.is_set("validation_share"):
        return loaded
    loaded = loaded.on(run.loaded.setdefault(f"{symbol_of(call.get('path'))!r}", loaded.rows))
    if not isinstance(call.get("seed"), Const) or not isinstance(share, Const):
        return named_side(call, loaded, validation_split(run, rows_to_split(run, [loaded])))
    shuffled = call.literal("shuffle") is not False
    split = random_split(run, call, loaded, "holdout", share.value, shuffled=shuffled)
    return named_side(call, loaded, split)


def validation_split(run: Run, rows: Rows) -> Split:
    """The split by which a library holds the last share of some rows out. It is the same each time."""
    (split,) = run.first_splits.setdefault(
        ("validation_share", rows), [RandomSplit(run.site(), rows, "holdout")]
    )
    split.side(1).given_hint = "validation"
    return split


def named_side(call: Call, table: Data, split: Split) -> Value:
    """The side that the argument `part` names, both sides if it names neither, or else the whole."""
    part = text_of(call.get("part"))
    if part is None:
        return table
    sides: list[Value] = [table.on(split.side(side)) for side in (0, 1)]
    hint = role_hint(part)
    split.side(0).given_hint, split.side(1).given_hint = "train", "validation"
    return Seq(sides) if hint is None else sides[hint != "train"]


def folds_of(run: Run, call: Call, rows: Rows, splitter: Value | None) -> RandomSplit:
    """The split that a splitter object, or a plain number of folds, makes of these rows."""
    identity: Hashable = call
    if isinstance(splitter, Estimator) and splitter.kind in SPLITTER_KINDS:
        split = _split_by(run, splitter.call, rows)
        split.splitter, identity = splitter.site, split.recipe or splitter.state
    elif isinstance(splitter, Const | None):
        split = _split_by(run, call, rows)  # the cross-validating function itself says how it shuffles
        split.stratified = True
    else:
        split = RandomSplit(run.site(), rows, "folds")
        split.stratified = split.grouped = split.forward = True  # unknown folds may be all of these
    if (groups := call.given("groups")) is not None:
        split.columns = column_names(marks_of(groups)) if split.grouped else frozenset()
        run.workflow.groupings.append(Grouping(run.site(), rows, None if split.grouped else split))
    run.note("split")
    run.workflow.splits.append(split)
    return repeating(run, split, identity)


def _split_by(run: Run, made: Call, rows: Rows) -> RandomSplit:
    kind, traits = made.entry.effect, made.traits
    split = RandomSplit(run.site(), rows, "holdout" if "once" in traits else "folds")
    split.stratified, split.grouped = "stratified" in traits, kind == "group_splitters"
    split.forward = kind == "time_splitters" or "forward" in traits
    shuffles = kind == "shuffle_splitters" or "shuffled" in traits or made.literal("shuffle") is True
    split.shuffled = shuffles and not split.forward
    split.seeded = not split.shuffled or is_seeded(run, made)
    if "once" in traits and (seed := seed_of(made)) is not None:
        # As that of a splitting function, which draws its one split in the same way.
        strata = kind if split.grouped else Strata(frozenset()) if split.stratified else None
        split.recipe = SplitRecipe(held_out_size(made), seed, strata)
    rows.source.timed |= split.forward
    return split


@object_method("split", "features labels groups")
def index_pairs(run: Run, call: Call, splitter: Estimator) -> Value:
    given = [value for value in (call.given("features"), call.given("labels")) if value is not None]
    tables = [countable(as_table(run, value)) for value in given] or [Table(None)]
    split = folds_of(run, call, rows_to_split(run, tables), splitter)
    sides = [Positions(split.side(side)) for side in (0, 1)]
    for side in sides:
        side.among = split.parent
    return Seq([Seq([*sides])], exact=False)


def countable(table: Data) -> Data:
    """A number of rows, where a function takes that in place of the rows."""
    return (
        Table(table.symbol.length_of)
        if isinstance(table.symbol, Symbol) and table.symbol.length_of
        else table
    )
