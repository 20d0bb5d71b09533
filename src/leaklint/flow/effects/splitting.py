"""Dividing rows: splitting functions, splitter objects and samples."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence
from itertools import pairwise

from leaklint.flow.run import Run
from leaklint.flow.tables.conversion import as_table, leading, subject
from leaklint.flow.tables.selection import repeatable_split, share_rows, span
from leaklint.flow.values import (
    NONE,
    Call,
    Const,
    Data,
    Dict,
    External,
    Machine,
    Seq,
    Symbol,
    Value,
    symbol_of,
)
from leaklint.workflow.events import Grouping
from leaklint.workflow.marks import Marks, Shuffled
from leaklint.workflow.rows import Cut, Resampling, Rows, Split, SplitKind

SEED_KEYWORDS = ("random_state", "seed", "generator")
SPLITTER_KINDS = ("fold_splitters", "shuffle_splitters", "group_splitters", "time_splitters")


def rows_to_split(run: Run, node: ast.AST, tables: Sequence[Data]) -> Rows:
    lead = leading(tables)
    if lead.rows is None:
        lead.rows = run.new_rows(node, "unknown")
    for table in tables:
        share_rows(lead.rows, table.rows)
    return lead.rows


def _random_split(
    run: Run, call: Call, rows: Rows, kind: SplitKind, sizes: Hashable, shuffled: bool
) -> Split:
    seed = call.given(2 if call.name == "randomSplit" else None, *SEED_KEYWORDS)
    stratified = call.given(None, "stratify", "stratify_by_column") is not None
    recipe = (sizes, symbol_of(seed), stratified) if seed is not None or not shuffled else None
    split = repeatable_split(run, call.node, rows, kind, recipe or call)
    split.shuffled, split.stratified, split.recipe = shuffled, stratified, recipe
    split.seeded = recipe is not None or run.seeded or bool(call.spread)
    if kind != "sample":
        run.workflow.splits.append(split)
    return split


def split_in_two(run: Run, call: Call) -> Value:
    """`train_test_split`: both sides of the first table, then of the next."""
    arrays = call.args or call.spread or [value for value in call.kwargs.values() if isinstance(value, Data)]
    tables = [as_table(run, call.node, array) for array in arrays if not isinstance(array, Const)]
    if not tables:
        return run.unknown(call.node)
    rows = rows_to_split(run, call.node, tables)
    sizes = (symbol_of(call.given(None, "test_size")), symbol_of(call.given(None, "train_size")))
    split = _random_split(run, call, rows, "holdout", sizes, call.literal(None, "shuffle") is not False)
    split.size = sizes[0] if isinstance(sizes[0], float) else None
    sides = [_side_of(table, split.side(side)) for table in tables for side in (0, 1)]
    return Seq([*sides])


def split_by_name(run: Run, call: Call) -> Value:
    """Hugging Face's `dataset.train_test_split()`."""
    sides = split_in_two(run, call.replacing(call.args[:1]))
    return Dict(dict(zip(("train", "test"), sides.items, strict=False))) if isinstance(sides, Seq) else sides


def _side_of(table: Data, rows: Rows) -> Data:
    side = table.on(rows)
    side.grain, side.form = "table", "" if side.form == "flipped" else side.form
    if table.rows is None or table.form == "range":
        side.form = "index"
        side.marks = frozenset()  # a list of distinct ids only says which rows go where
    return side


def split_by_shares(run: Run, call: Call) -> Value:
    """`random_split(data, [0.8, 0.2])` and `frame.randomSplit([0.8, 0.2])`."""
    table, shares = subject(run, call), call.get(1, "lengths", "weights")
    rows = rows_to_split(run, call.node, [table])
    split = _random_split(run, call, rows, "holdout", symbol_of(shares), shuffled=True)
    count = len(shares.items) if isinstance(shares, Seq) and shares.exact else 2
    return Seq([table.on(split.side(side)) for side in range(count)])


def split_at(run: Run, call: Call) -> Value:
    """`numpy.split(table, [600, 800])`."""
    table, borders = subject(run, call), call.get(1)
    if table.rows is not None and table.form == "index" and not isinstance(borders, Seq):
        folds = repeatable_split(run, call.node, table.rows, "folds", call)
        return Seq([table.on(folds.side(1))], exact=False)
    if not table.is_table or not isinstance(borders, Seq) or call.literal(2, "axis", default=0) != 0:
        return table.derive()
    assert table.rows is not None
    edges = [None, *map(symbol_of, borders.items), None]
    return Seq([table.on(span(run, call.node, table.rows, low, high)) for low, high in pairwise(edges)])


def folds_of(run: Run, call: Call, rows: Rows, splitter: Value | None, groups: Value | None) -> Split:
    """The split that a splitter object, or a plain number of folds, makes of these rows."""
    machine = splitter if isinstance(splitter, Machine) and splitter.kind in SPLITTER_KINDS else None
    made = machine.call if machine else Call(call.node, [])
    at_random = machine is not None and (machine.kind == "shuffle_splitters" or "Repeated" in made.name)
    once = "ShuffleSplit" in made.name and 1 in (made.literal(0, "n_splits"), made.literal(1, "n_iter"))
    split = repeatable_split(
        run, call.node, rows, "holdout" if once else "folds", splitter if machine else call
    )
    split.shuffled = at_random or made.literal(None, "shuffle") is True or "ShuffleSplit" in made.name
    split.seeded = not split.shuffled or run.seeded or made.given(None, *SEED_KEYWORDS) is not None
    split.stratified = machine is None or "Stratified" in made.name
    is_known = machine is not None or splitter is None or isinstance(splitter, Const)
    split.grouped = not is_known or (machine is not None and machine.kind == "group_splitters")
    split.splitter = machine.site if machine else None
    split.forward = not is_known or (machine is not None and machine.kind == "time_splitters")
    rows.source.timed |= is_known and split.forward
    if groups is not None:
        run.workflow.groupings.append(Grouping(run.site(call.node), rows, None if split.grouped else split))
    run.workflow.splits.append(split)
    return split


def index_pairs(run: Run, call: Call, splitter: Value) -> Value:
    """`splitter.split(X, y)`."""
    given = [value for value in (call.given(0, "X"), call.given(1, "y")) if value is not None]
    tables = [_countable(as_table(run, call.node, value)) for value in given] or [Data()]
    rows = rows_to_split(run, call.node, tables)
    split = folds_of(run, call, rows, splitter, call.given(2, "groups"))
    return Seq([Seq([Data(split.side(side)).shaped("index") for side in (0, 1)])], exact=False)


def _countable(table: Data) -> Data:
    """Old splitters take the number of rows."""
    return (
        Data(table.symbol.length_of) if isinstance(table.symbol, Symbol) and table.symbol.length_of else table
    )


def shuffle(run: Run, call: Call) -> Value:
    mixed: Marks = frozenset([Shuffled(run.site(call.node))])
    tables = [_countable(as_table(run, call.node, value)) for value in call.args] or [Data()]
    if len(tables) > 1:
        return Seq([table.derive(mixed) for table in tables])
    table = tables[0]
    if table is not call.first and isinstance(call.first, Data):
        return table.derive(mixed).shaped("index")
    if isinstance(call.first, Const) or (table.rows is None and not table.marks):
        return Data(run.new_rows(call.node, "made"), mixed).shaped("index")
    if isinstance(run.statement, ast.Expr):  # in place
        table.marks |= mixed
    return table.on(table.rows).derive(mixed).shaped("index" if table.form == "range" else table.form)


def make_generator(run: Run, call: Call) -> Value:
    """A random generator has the functions of `numpy.random` as its methods."""
    run.seeded |= call.given(0, "seed") is not None
    return External("numpy.random")


def _drawn(run: Run, call: Call, table: Data, replace: bool, size: Value | None) -> Rows:
    rows = table.rows
    assert rows is not None
    share = call.given(None, "frac", "fraction")
    classes = table.keys.union(*(cut.split.columns for cut in rows.cuts if cut.split.test == "equal"))
    grows = isinstance(amount := symbol_of(share), int | float) and amount > 1
    if replace or grows:
        return rows.resampled(Resampling(run.site(call.node), rows, True, classes))
    if amount == 1 or (isinstance(count := symbol_of(size), Symbol) and count.length_of is rows):
        return rows
    drawn = rows.cut(Cut(_random_split(run, call, rows, "sample", symbol_of(share or size), True), 0))
    if classes and not (table.keys and share is not None):
        thinning = Resampling(run.site(call.node), rows, False, classes)
        thinning.one_class = not table.keys
        return drawn.resampled(thinning)
    return drawn


def sample(run: Run, call: Call) -> Value:
    """`frame.sample(...)`."""
    table = subject(run, call)
    if table.rows is None or table.grain != "table":
        return table.derive()
    replace = (
        call.literal(None, "replace", "with_replacement", "withReplacement") is True
        or call.literal(1) is True
    )
    result = table.on(_drawn(run, call, table, replace, call.given(1, "n", "k")))
    if result.rows is table.rows:
        result.marks |= {Shuffled(run.site(call.node))}
    result.form, result.keys = "index" if table.form in ("index", "range") else "", frozenset()
    return result


def sample_by_class(run: Run, call: Call) -> Value:
    """Spark's `sampleBy(column, fractions)`."""
    table, key = subject(run, call), call.get(1, "col") or NONE
    if table.rows is None:
        return table.derive()
    drawn = table.rows.cut(Cut(_random_split(run, call, table.rows, "sample", call, True), 0))
    shares = call.get(2, "fractions")
    if not isinstance(shares, Dict) or len(set(map(symbol_of, shares.values()))) < 2:
        return table.on(drawn)  # the same share of each class is a stratified split
    by = frozenset([key.value]) if isinstance(key, Const) and isinstance(key.value, str) else None
    return table.on(drawn.resampled(Resampling(run.site(call.node), table.rows, False, by)))


def resample(run: Run, call: Call) -> Value:
    """`sklearn.utils.resample` and `numpy.random.choice`, which draw with replacement unless told not to."""
    is_choice = call.name == "choice"
    arrays = [call.first] if is_choice else call.args
    tables = [_countable(as_table(run, call.node, array)) for array in arrays] or [Data()]
    lead = leading(tables)
    size = call.given(1 if is_choice else None, "size", "n_samples")
    if (
        lead.rows is None
        or lead.grain != "table"
        or (is_choice and lead.rows.source.kind == "made" and lead.form != "index")
    ):
        return run.apply_effect("generators", call.replacing(call.args[1:])) if is_choice else lead.derive()
    if is_choice and size is None:
        return Data().shaped("position")
    rows = _drawn(run, call, lead, call.literal(2 if is_choice else None, "replace") is not False, size)
    drawn: list[Value] = [table.on(rows) for table in tables]
    if is_choice and (lead is not call.first or lead.form == "range"):
        return Data(rows).shaped("index")
    return drawn[0] if len(drawn) == 1 else Seq(drawn)


def resample_by_class(run: Run, call: Call, adds_rows: bool) -> Value:
    """A sampler's `fit_resample(X, y)`."""
    given = [value for value in (call.given(0, "X"), call.given(1, "y")) if value is not None]
    tables = [as_table(run, call.node, value) for value in given] or [Data()]
    rows = rows_to_split(run, call.node, tables)
    resampled = rows.resampled(Resampling(run.site(call.node), rows, adds_rows, None))
    return Seq([table.on(resampled) for table in tables])


def repeat(run: Run, call: Call) -> Value:
    """`repeat` and `tile` add copies where they run down the rows of one class."""
    table = subject(run, call)
    if table.rows is None or not table.is_table or call.literal(None, "axis", default=0) != 0:
        return table.derive()
    classes = frozenset().union(*(cut.split.columns for cut in table.rows.cuts if cut.split.test == "equal"))
    if not classes:
        return table.derive()
    return table.on(table.rows.resampled(Resampling(run.site(call.node), table.rows, True, classes)))


def seed(run: Run, call: Call) -> Value:
    run.seeded = True
    return NONE
