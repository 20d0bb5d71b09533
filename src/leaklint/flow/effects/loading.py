"""Where tables come from: files, libraries' data sets, generators and constructors."""

from __future__ import annotations

from collections.abc import Hashable

from leaklint.flow import containers
from leaklint.flow.columns import Columns, some_columns
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.effects.saving import file_key, next_entry, read_back, remember, save
from leaklint.flow.names import path_hint, role_hint, speaks_of_time
from leaklint.flow.run import Run
from leaklint.flow.tables.conversion import as_table, leading
from leaklint.flow.tables.learning import preparation_of
from leaklint.flow.tables.narrowing import select, share_rows, side_listed_in, some_of, span
from leaklint.flow.tables.requests import hint_in, request_of
from leaklint.flow.values import (
    NONE,
    Call,
    Data,
    Dataset,
    Dict,
    Instance,
    Layout,
    Numbering,
    Positions,
    Range,
    Scalar,
    Seq,
    Symbol,
    Table,
    Text,
    Transposed,
    Unknown,
    Value,
    labels_of,
    marks_of,
    symbol_of,
    text_of,
    texts_of,
)
from leaklint.lazy import lazy_pattern
from leaklint.workflow.events import Score, Selection
from leaklint.workflow.marks import (
    NO_MARKS,
    Dated,
    LearnedStatistic,
    Marks,
    Origin,
    PartPositions,
    Subset,
    has,
    lasting,
    of_kind,
    without,
)
from leaklint.workflow.rows import Hint, Rows
from leaklint.workflow.splits import AS_LOADED, Order

FILE_NAME = lazy_pattern(r"[\w.*-]{1,60}\.[A-Za-z]\w{1,7}")  # and not a query or an address with options


@effect("readers", "path")
def read_table(run: Run, call: Call) -> Value:
    path = call.get("path")
    if saved := read_back(run, path):
        return saved
    rows, columns = _rows_of_file(run, call, path), Columns(complete=call.get("kept_columns") is None)
    dates = texts_of(call.get("dates")) or []
    dated = {name: columns.read(name, run.site) | run.fact(Dated) for name in dates}
    table = Table(rows, NO_MARKS, columns.write(dated, "date") if dates else columns)
    table.layout = Layout("frame", call.entry.dialect, AS_LOADED, Numbering(rows, AS_LOADED))
    if (index := call.given("index_column")) is not None and table.columns is not None:
        rows.source.timed |= call.get("dates") is not None or speaks_of_time(text_of(index) or "")
        table.columns, table.layout = (
            table.columns.drop(texts_of(index) or []),
            table.layout._replace(numbering=None),
        )
    return Seq([table], exact=False) if call.given("chunk_size") else table


@effect("loaders", "path")
def load_object(run: Run, call: Call) -> Value:
    """An array, a bundle of arrays, a model: anything that a file or a library may hold."""
    path = next_entry(run, call.get("path"))
    chosen = frozenset(of_kind(path.marks, Selection) if path else ())  # the checkpoint of the best epoch
    if saved := read_back(run, path):
        return saved.marked(chosen)
    rows, transform = _rows_of_file(run, call, path), call.given("transform")
    learned = of_kind(marks_of(transform), LearnedStatistic) if transform else ()
    loaded = Unknown(rows, chosen.union(learned), Columns())
    loaded.layout = Layout("unknown", call.entry.dialect, AS_LOADED)
    return loaded


@effect("archives", "path mode")
def open_archive(run: Run, call: Call) -> Value:
    """One that is opened to be written is a dict, which its file holds from then on."""
    if call.literal("mode") not in ("w", "w-", "x"):
        return load_object(run, call)
    archive = Dict({}, run.tick)
    remember(run, archive, call.get("path"))
    return archive


@effect("archive_entries", "archive name shape type data")
def add_to_archive(run: Run, call: Call) -> Value:
    saved = call.given("data") or run.unknown()
    save(run, saved, None)
    if isinstance(call.first, Dict):
        containers.write_entry(run, call.first, call.get("name") or NONE, saved)
    return saved


@effect("listings", "path")
def list_files(run: Run, call: Call) -> Value:
    """The files in a folder, or the lines of one file: one row for each."""
    listing = Table(_rows_of_file(run, call, call.get("path") or call.first))
    listing.layout = Layout("list", "", AS_LOADED)
    return listing


@effect("method_loaders", "reader path")
def load_from_object(run: Run, call: Call) -> Value:
    """`spark.read.parquet(path)`."""
    return load_object(run, call)


def _rows_of_file(run: Run, call: Call, path: Value | None) -> Rows:
    rows = run.new_rows("file")
    site, rows.given_hint = rows.source.site, _hint_of(call, path)
    run.workflow.loads_test_file |= rows.given_hint == "test"
    name = (text_of(path) or "").replace("\\", "/").rpartition("/")[2]
    rows.source.file = name if FILE_NAME.fullmatch(name) else None
    if (request := request_of(call.name, call)) and request.part == rows.given_hint:
        rows.requests = frozenset([request._replace(by_flag=False)])  # a library's flag means its test part
    if path is not None and path.entry:
        return rows  # a later object in the file
    if (key := _reading_key(run, call, path)) and (not run.loops or key in run.loaded):
        rows = run.loaded.setdefault(key, rows)
    first = rows
    if rows.given_hint == "train" and not run.loops and (texts := _texts_in(call)):
        first = run.training_parts.setdefault((call.name, *texts), rows)
    if first.source.site.tick < site.tick:
        run.reloads[rows] = site, first
    return rows


def _texts_in(call: Call) -> list[Hashable]:
    return [symbol_of(each) for each in call.values if isinstance(each, Text) or text_of(each)]


def _reading_key(run: Run, call: Call, path: Value | None) -> str | None:
    """Equal where one file is read twice with the same literal options, and so gives the same rows."""
    key = file_key(run, path)
    if not key or len(call.values) <= call.positions.get("path", 0) + 1:
        return key
    same_rows = (path, call.get("transform"), call.get("download"))
    keywords = [name for name, each in call.kwargs.items() if each not in same_rows]
    options = [symbol_of(each) for each in call.values if each not in same_rows]
    if not options:
        return key
    is_literal = all(isinstance(each, str | int | float | tuple | None) for each in options)
    return f"{key} {call.name} {keywords} {options}" if is_literal else None


def _hint_of(call: Call, path: Value | None) -> Hint | None:
    part, is_train = text_of(call.get("part")), call.literal("is_train")
    if isinstance(is_train, bool) and not (part and role_hint(part)):
        return "train" if is_train else "test"
    if part:
        return role_hint(part)
    return path_hint(name) if (name := text_of(path)) else hint_in(path)


@effect("generators", "")
def generate(run: Run, call: Call) -> Value:
    """Zeros or random numbers. One for each row of a table has that table's rows."""
    size = call.get("shape") or (call.args[-1] if len(call.args) > 2 else call.first)
    count = symbol_of(size.items[0] if isinstance(size, Seq) and size.items else size)
    rows = count.length_of if isinstance(count, Symbol) else None
    within = [value for value in call.values if isinstance(value, Data) and value.rows is not None]
    if rows is None and within and leading(within).grain != "table":
        return leading(within).derive()
    draws = Table(rows or run.new_rows("made"))
    draws.symbol = Order("shuffle", run.node) if "shuffled" in call.traits else None
    return draws


@effect("simulators", "")
def simulate(run: Run, call: Call) -> Value:
    return Unknown(run.new_rows("made"), NO_MARKS, Columns())


@effect("grids", "")
def make_grid(run: Run, call: Call) -> Value:
    """Evenly spaced numbers or dates: candidates or a mesh, not rows."""
    return Scalar(lasting(marks_of(*call.values)))


@effect("frames", "data columns")
def make_frame(run: Run, call: Call) -> Value:
    content, names = call.given("data"), texts_of(call.get("columns"))
    if content is None:
        index = call.given("index")
        return Table(index.rows if isinstance(index, Data) else None, NO_MARKS, some_columns())
    if names and isinstance(content, Seq) and (by_position := _by_position(content, names)):
        return Table(
            None if has(marks_of(content), Score) else as_table(run, content).rows, NO_MARKS, by_position
        )
    table = as_table(run, content)
    frame = table.to(type(table) if isinstance(table, Transposed | Dataset) else Table)
    if table.columns is None and table.origin is not None and not names:
        names = [table.origin.name]
    if table.columns is None and names and len(names) == 1:
        frame.columns, frame.marks = some_columns({names[0]: table.marks}), NO_MARKS
    elif table.columns is None:
        frame.columns, frame.marks = some_columns(), without(table.marks, Origin)
    elif names and not set(names) <= table.columns.named.keys():
        frame.marks |= lasting(table.columns.every_mark)
        frame.columns = table.columns.blur()
    frame.origin = None
    return frame.held_in("frame", call.entry.dialect)


def _by_position(content: Seq, names: list[str]) -> Columns | None:
    """A list of rows, each with one item for each named column."""
    named: dict[str, Marks] = dict.fromkeys(names, NO_MARKS)
    for row in content.items:
        if not isinstance(row, Seq) or not row.exact or len(row.items) != len(names):
            return None
        for name, item in zip(names, row.items, strict=True):
            named[name] |= marks_of(item) | row.marks | content.marks
    return some_columns(named) if content.items else None


@effect("datasets", "features labels")
def make_dataset(run: Run, call: Call) -> Data:
    dataset = dataset_of(run, call.get("features") or call.first, call.given("labels"))
    tables = [each for each in call.args[1:] if isinstance(each, Data) and each.is_table]
    if len(tables) > 1 and dataset.rows is not None:  # one of them is the labels, and the rest are features
        for table in tables:
            share_rows(dataset.rows, table.rows)
        dataset.marks |= preparation_of(tables)
    return dataset


@effect("method_datasets", "maker features labels")
def make_dataset_from_object(run: Run, call: Call) -> Value:
    """`generator.flow(X, y)`."""
    dataset = dataset_of(run, call.get("features") or (call.values or [call.first])[-1], call.given("labels"))
    return dataset.held_in(dataset.layout.container, call.entry.dialect or None)


def dataset_of(run: Run, features: Value, labels: Value | None) -> Data:
    """Features and labels in one object. They may come as a pair."""
    if isinstance(features, Seq) and features.exact and len(features.items) == 2 and labels is None:
        features, labels = features.items
    table = as_table(run, features)
    if labels is None:
        return table.derive().copying(table)
    dataset = table.to(Dataset).copying(table)
    dataset.labels = as_table(run, labels)
    return dataset


@effect("subsets", "data indices")
def make_subset(run: Run, call: Call) -> Value:
    """A loader or a subset: the data set, narrowed by its indices or by a sampler of some."""
    dataset = as_table(run, call.get("data"))
    indices = call.given("indices")
    given = indices or call.given("sampler") or call.given("batch_sampler")
    chosen = as_table(run, given)
    is_listed = indices is not None or isinstance(given, Seq | Range) or has(chosen.marks, PartPositions)
    if given is None and dataset.rows is not None and _is_called_training_set(call.get("data")):
        run.reloads[dataset.rows] = run.site(), dataset.rows
    if dataset.rows is None or not (is_listed or isinstance(chosen, Positions)):
        return dataset.derive(run.fact(Subset) if given else NO_MARKS)
    subset = dataset.on(_rows_at(run, dataset.rows, chosen))
    subset.whole = dataset
    return subset


@effect("subset_holders", "self data")
def hold_subset(run: Run, call: Call) -> Value:
    """The user's own class of loader hands its data set on to the library's."""
    if isinstance(call.first, Instance) and call.given("data"):
        run.store(call.first.scope, "dataset", make_subset(run, call))
    return NONE


def _is_called_training_set(dataset: Value | None) -> bool:
    name = dataset.name if isinstance(dataset, Instance) else getattr(dataset, "variable", None)
    return role_hint(name or "") == "train"


def _rows_at(run: Run, rows: Rows, positions: Data) -> Rows:
    if side := side_listed_in(run, rows, positions):
        return side
    if positions.rows is not None:
        return select(run, rows, positions)
    bounds = positions.bounds if isinstance(positions, Range | Positions) else None
    return span(run, rows, *bounds) if bounds else some_of(run, rows, positions)


@effect("label_getters")
def get_labels(run: Run, call: Call) -> Value:
    dataset = as_table(run, call.first)
    return labels_of(dataset) or Table(dataset.rows)
