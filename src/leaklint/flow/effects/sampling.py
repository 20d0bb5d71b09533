"""Shuffles, samples, copies of rows, and the seeds that fix them."""

from __future__ import annotations

from leaklint.flow.effects.catalogue import effect
from leaklint.flow.effects.loading import generate
from leaklint.flow.effects.splitting import countable, random_split, rows_to_split, seed_of
from leaklint.flow.libraries.lookup import packages_that
from leaklint.flow.run import Run
from leaklint.flow.tables import ordering
from leaklint.flow.tables.axes import is_row_wise
from leaklint.flow.tables.conversion import as_table, leading, subject
from leaklint.flow.tables.learning import column_names
from leaklint.flow.values import (
    NONE,
    Call,
    Const,
    Data,
    Dict,
    Draws,
    Position,
    Positions,
    RandomGenerator,
    Range,
    Scalar,
    Seq,
    Symbol,
    Table,
    Value,
    symbol_of,
    text_of,
)
from leaklint.workflow.marks import Shuffled
from leaklint.workflow.rows import Resampling, Rows
from leaklint.workflow.splits import Order, Span


@effect("seeds", "seed")
def seed(run: Run, call: Call) -> Value:
    """Without a seed, the generators start anew from the system's entropy."""
    given = call.get("seed") or (call.values[0] if call.values else NONE)
    is_fixed = not isinstance(given, RandomGenerator) and not (
        isinstance(given, Const) and given.value is None
    )
    if isinstance(own := call.get("generator"), RandomGenerator):
        own.draws = Draws(symbol_of(given)) if is_fixed else None
        return own
    for name in call.entry.generators:
        if not is_fixed:
            run.draws.pop(name, None)
        else:
            run.draws[name] = Draws(symbol_of(given))
    return NONE


@effect("random_generators", "seed")
def make_generator(run: Run, call: Call) -> Value:
    modules = packages_that("generator_modules")
    generator = RandomGenerator(call.package if call.package in modules else modules[0])
    if (given := call.given("seed")) is not None:
        generator.draws = Draws(symbol_of(given))
    return generator


@effect("shuffles", "")
def shuffle(run: Run, call: Call) -> Value:
    tables = [countable(as_table(run, value)) for value in call.args] or [Table(None)]
    table, order = tables[0], ordering.random_order(run, tables[0], seed_of(call))
    if len(tables) > 1:
        return Seq([ordering.shuffled(run, each, order) for each in tables])
    is_count = table.rows is None and not table.marks and not isinstance(call.first, Seq)
    if is_count or isinstance(call.first, Const):
        return Positions(run.new_rows("made"), frozenset([Shuffled(run.site())]))
    result = ordering.shuffled(run, table, order)
    if "in-place" in call.traits:
        is_own_draw = isinstance(table, Positions | Range) or _is_drawn_anew(run, call, table)
        order = order if is_own_draw else _order_in_place(table)
        run.replace_in_place(table, ordering.reordered(result, order))
        return NONE
    is_counted = isinstance(table, Range) or (table is not call.first and isinstance(call.first, Data))
    return result.to(Positions) if is_counted else result


def _is_drawn_anew(run: Run, call: Call, table: Data) -> bool:
    """The same code loads the rows once more and shuffles them, and nothing has reset the seed."""
    generators, tick = tuple(run.draws.values()), run.tick
    earlier, then = run.shuffles.setdefault((run.node, table.rows), (generators, tick))
    reload = run.reloads.get(table.rows) if table.rows else None
    return bool(reload and reload[0].tick > then) and earlier == generators and call.given("seed") is None


def _order_in_place(table: Data) -> Order | None:
    """Arrays that are shuffled one by one are meant to stay in step, so they get the same order."""
    taken = table.rows.children.values() if table.rows and table.layout.container != "list" else ()
    for split in (rows.last_cut.split for rows in taken if rows.last_cut):
        if isinstance(split, Span) and not split.is_copied:
            split.order = None  # a view is shuffled along
    return table.layout.order and Order("shuffle", table.layout.order)


def _drawn(run: Run, call: Call, table: Data, replace: bool) -> Rows:
    rows = table.rows
    assert rows is not None
    size, share = call.given("size"), call.given("share")
    classes, amount, count = table.within | rows.class_columns, symbol_of(share), symbol_of(size)
    if replace or (isinstance(amount, int | float) and amount > 1):
        return rows.resampled(Resampling(run.site(), rows, True, classes))
    if amount == 1 or (isinstance(count, Symbol) and count.length_of is rows):
        return rows
    drawn = random_split(run, call, table, "sample", symbol_of(share or size)).side(0)
    is_of_each_class = bool(table.within) or rows.is_group_in_turn
    if classes and not (is_of_each_class and share is not None):
        thinning = Resampling(run.site(), rows, False, classes)
        thinning.one_class = not is_of_each_class
        return drawn.resampled(thinning)
    return drawn


@effect("samples", "data size share replace")
def sample(run: Run, call: Call) -> Value:
    table = subject(run, call)
    if table.rows is None or table.grain != "table":
        return table.derive()
    if isinstance(call.literal("replace"), float):  # Spark lets the first argument be left out
        call = call.replacing([table, Const(False), *call.args[1:]])
    result = table.ungrouped().on(_drawn(run, call, table, _may_replace(call, table.rows)))
    if isinstance(table, Positions | Range):
        result = result.to(Positions)
    order = ordering.random_order(run, table, seed_of(call))
    if result.rows is table.rows:
        return ordering.shuffled(run, result, order)
    return ordering.reordered(result, order)


def _may_replace(call: Call, rows: Rows) -> bool:
    """`replace=len(part) < size` copies rows of the classes that are too small."""
    return call.literal("replace") is True or (call.is_set("replace") and bool(rows.class_columns))


@effect("class_samples", "data key shares seed")
def sample_by_class(run: Run, call: Call) -> Value:
    table, key, shares = subject(run, call), text_of(call.get("key")), call.get("shares")
    if table.rows is None:
        return table.derive()
    drawn = random_split(run, call, table, "sample", call).side(0)
    if not isinstance(shares, Dict) or len(set(map(symbol_of, shares.values()))) < 2:
        return table.on(drawn)  # the same share of each class is a stratified split
    return table.on(
        drawn.resampled(Resampling(run.site(), table.rows, False, frozenset([key]) if key else None))
    )


@effect("draws", "")
def resample(run: Run, call: Call) -> Value:
    """Draws the same rows from each table, with replacement unless told not to."""
    tables = [countable(as_table(run, array)) for array in call.args] or [Table(None)]
    lead = leading(tables)
    if lead.rows is None or lead.grain != "table":
        return lead.derive()
    rows = _drawn(run, call, lead, call.literal("replace") is not False)
    drawn: list[Value] = [ordering.reordered(table.on(rows), None) for table in tables]
    return drawn[0] if len(drawn) == 1 else Seq(drawn)


@effect("choices", "data size replace")
def choose(run: Run, call: Call) -> Value:
    """`numpy.random.choice`: rows, their positions, or plain random values."""
    pool = countable(subject(run, call))
    is_typed_in = pool.rows is not None and pool.rows.source.kind == "made"
    if pool.rows is None or pool.grain != "table" or (is_typed_in and not isinstance(pool, Positions)):
        return generate(run, call.replacing(call.args[1:]))
    if call.given("size") is None:
        return Position(None)
    rows = _drawn(run, call, pool, call.literal("replace") is not False)
    is_counted = pool is not call.first or isinstance(pool, Range)
    return Positions(rows) if is_counted else ordering.reordered(pool.on(rows), None)


def resample_by_class(run: Run, call: Call, *, adds_rows: bool = True) -> Seq:
    given = [value for value in (call.given("features"), call.given("labels")) if value is not None]
    tables = [as_table(run, value) for value in given] or [Table(None)]
    rows = rows_to_split(run, tables)
    resampled = rows.resampled(Resampling(run.site(), rows, adds_rows, None))
    return Seq([ordering.relabelled(ordering.reordered(table.on(resampled), None)) for table in tables])


@effect("resamplers", "features labels")
def resample_by_function(run: Run, call: Call) -> Value:
    """A table that holds its own labels comes back alone."""
    drawn = resample_by_class(run, call, adds_rows="drops-rows" not in call.traits)
    return drawn if len(drawn.items) > 1 else drawn.items[0]


@effect("weighted_samplers", "weights")
def sample_by_weight(run: Run, call: Call) -> Value:
    """Positions that are drawn with one weight for each row, which is how classes are balanced."""
    rows = as_table(run, call.get("weights")).rows
    if rows is None or rows.parent is None:
        return Scalar()  # these need not be the rows of the data set that it is used on
    return Positions(rows.resampled(Resampling(run.site(), rows, True, None)))


@effect("repeats", "data repeats axis")
def repeat(run: Run, call: Call) -> Value:
    """Adds copies where it runs down the rows of one class, or repeats each label of an index by a column."""
    table, counts = subject(run, call), call.get("repeats")
    keeps_rows = isinstance(counts, Seq) and len(counts.items) > 1 and symbol_of(counts.items[0]) == 1
    if table.rows is None or not table.is_table or keeps_rows or is_row_wise(call, table):
        return table.derive()
    classes = table.rows.class_columns
    if isinstance(table, Positions) and isinstance(counts, Data) and table.rows.same_as(counts.rows):
        classes |= column_names(counts.marks)
    times = symbol_of(counts)
    copies_all = (
        table.columns is not None and call.literal("axis") == 0 and isinstance(times, int) and times > 1
    )
    if not (classes or copies_all):
        return table.derive()
    return table.on(table.rows.resampled(Resampling(run.site(), table.rows, True, classes)))
