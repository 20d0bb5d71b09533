"""What rows and models learn from the variable, field or key that they go by."""

from __future__ import annotations

from leaklint.flow.columns import some_columns
from leaklint.flow.names import (
    holds_settings,
    is_clear_role,
    name_rows,
    role_hint,
    speaks_of_checkpoint,
    speaks_of_features,
    speaks_of_metric,
    speaks_of_number,
    speaks_of_positions,
    speaks_of_rows,
)
from leaklint.flow.run import Run
from leaklint.flow.tables.narrowing import named_side, part_called
from leaklint.flow.values import (
    Alternatives,
    Const,
    Data,
    Dict,
    Instance,
    Mask,
    Opaque,
    Option,
    Position,
    Positions,
    Seq,
    Table,
    Text,
    Transposed,
    Unknown,
    UnknownSetting,
    Value,
    estimator_in,
    holds_rows,
    leaves,
    marks_of,
    text_of,
)
from leaklint.workflow.events import Output, Prediction, Score
from leaklint.workflow.marks import (
    Loop,
    PartPositions,
    Shuffled,
    Subset,
    Turned,
    Unsure,
    has,
    lasting,
    without,
)
from leaklint.workflow.rows import Alias, Hint, Holding, Rows


def record_name(run: Run, name: str, value: Value) -> Value:
    """Lets rows and models remember the first name that they were given."""
    if type(value) is Const and value.estimator is None:
        return value
    if isinstance(value, Alternatives):
        return Alternatives([Option(path, record_name(run, name, each)) for path, each in value.options])
    if (part := role_hint(name)) and speaks_of_positions(name) and _are_lost_positions(value):
        listed = value.copy()
        listed.marks = without(value.marks, PartPositions) | {PartPositions(run.site(), part)}
        return listed
    if type(value) is Transposed and _is_as_loaded(value):
        value = value.to(Table)
    if part and isinstance(value, Data) and has(value.marks, Subset) and speaks_of_rows(name):
        value = _as_side(run, value, part)
    if isinstance(value, Data) and value.variable is None:
        value.variable = name
    if (estimator := estimator_in(value)) is not None:
        if isinstance(value, Instance) and estimator.kind == "networks" and not estimator.state.name:
            _name_network(value, name)
        estimator.state.name = estimator.state.name or name
    elif isinstance(value, Instance) and (
        value.name is None or (role_hint(name) and not role_hint(value.name))
    ):
        value.name = name
    elif isinstance(value, Seq | Dict) and (part := role_hint(name)) and not speaks_of_metric(name):
        _name_contents(value, name, part)
    is_table = isinstance(value, Data) and value.is_table and not isinstance(value, Mask)
    if isinstance(value, Data) and is_table and not has(value.marks, (Prediction, Score)):
        return _name_table(run, name, value)
    return value


def _is_as_loaded(frame: Data) -> bool:
    """A whole file that is turned round before any column is named has a sample in each column."""
    rows, columns = frame.rows, frame.columns
    is_whole = rows is not None and rows.source.kind == "file" and rows.parent is None
    is_unread = columns is not None and not columns.named and not columns.schema.origins
    return is_whole and is_unread and frame.is_frame and not without(frame.marks, Turned)


def _as_side(run: Run, subset: Data, part: Hint) -> Data:
    """`X_test = X[chosen]` is one side of a split, even where `chosen` says nothing."""
    rows = subset.rows
    if rows is None or rows.hint or has(subset.marks, (Output, Score)) or rows.source.kind == "made":
        return subset
    while rows.last_cut and rows.last_cut.split.kind == "clean" and rows.parent and not rows.name:
        rows = rows.parent
    if rows.last_cut and rows.name is None:
        return subset  # the side of a split that was followed
    side = subset.on(named_side(run, rows, part, run.site()))
    side.marks = without(side.marks, Subset)
    return side


def _name_table(run: Run, name: str, value: Data) -> Value:
    """The name may also show that it is no table at all, or another part than it seemed."""
    value = _as_part_called(run, name, value)
    rows, hint = value.rows, role_hint(name)
    assert rows is not None
    if speaks_of_number(name) and not isinstance(value, Positions):
        return value
    if hint and (isinstance(value, Opaque) or rows.source.kind == "made") and speaks_of_metric(name):
        return value  # a figure, which shares the rows of what it was computed from
    if holds_settings(name) and rows.source.kind == "unknown" and not (rows.parent or rows.hint):
        return UnknownSetting(()).marked(lasting(value.marks))
    if isinstance(value, Unknown) and rows.name is None and speaks_of_checkpoint(name):
        rows.source.kind = "unknown"  # a file, but not one of rows
    if hint is not None and rows.hint != hint:
        inputs = value.inputs if isinstance(value, Opaque) else ()
        if source := next((each for each in inputs if each.rows and each.rows.hint == hint), None):
            return result_for(run, source)
        if value.variable == name and _is_another_part(value, rows):
            value = value.to(Unknown)
            rows = value.rows = part_called(run, rows, hint)
    if hint and rows.hint not in (None, hint) and rows.name is None and _were_handed_in(run, rows):
        return value  # a helper calls any part `test`
    name_rows(rows, name, holds=_holding(value, name))
    if (hint, rows.hint) == ("test", "validation") and speaks_of_rows(name):
        rows.is_called_test_too |= not any(loop.trains or loop.counts_epochs for loop in run.loops)
    return value


def as_entry(run: Run, key: Value, value: Value) -> Value:
    """`loaders["test"] = ...` names a part as a variable does."""
    name = text_of(key)
    part = role_hint(name) if name and is_clear_role(f"_{name}") and speaks_of_rows(name) else None
    if name is None or part is None or not isinstance(value, Data) or not value.is_table:
        return value
    if (
        value.rows
        and value.rows.hint is None
        and not has(value.marks, (Output, Score))
        and _is_own(value.rows)
    ):
        value.rows.given_hint = part
    return _as_part_called(run, name, value)


def _is_own(rows: Rows) -> bool:
    """Rows that nothing else stands for yet, or one side of a split."""
    return rows.name is None or (rows.last_cut is not None and rows.last_cut.split.kind != "clean")


def _as_part_called(run: Run, name: str, value: Data) -> Data:
    """The training part, loaded once more under a test name, stands for test rows and is none."""
    reload = run.reloads.get(value.rows) if value.rows else None
    if reload is None or role_hint(name) != "test" or reload[1].hint != "train":
        return value
    site, first = reload
    here = next((each for each in (site, *site.callers()) if each.statement is run.statement), None)
    if here is None:
        return value
    rows = first.children.setdefault(site, Rows(first.paths, first))
    rows.given_hint, rows.reloaded_at = "test", here
    again = value.copy()
    again.rows = rows
    return again


def _were_handed_in(run: Run, rows: Rows) -> bool:
    """They were loaded before the present function was called."""
    return rows.parent is None and run.caller is not None and rows.source.site.tick < run.caller.tick


def _is_another_part(value: Data, rows: Rows) -> bool:
    """Unknown code gave it, from something that already goes by another name and may hold several parts."""
    if isinstance(value, Unknown) and rows.name is not None and rows.hint is None:
        return True
    is_unread = rows.source.kind == "unknown" and rows.parent is None
    return isinstance(value, Opaque) and is_unread and rows.hint == "train"


def _are_lost_positions(value: Value) -> bool:
    """Several numbers that are not known to name any rows. A single one may be where a cut lies."""
    if isinstance(value, Seq):
        return not (value.exact and value.items) and not holds_rows(value)
    if not isinstance(value, Data) or isinstance(value, Position | Text) or getattr(value, "bounds", None):
        return False
    if value.rows is None:
        return has(value.marks, (Loop, Shuffled, PartPositions)) and value.symbol is None
    return value.rows.source.kind == "made" and value.rows.parent is None and value.grain == "table"


def _holding(data: Data, name: str = "") -> Holding:
    """`df[key]` with an unknown key may be one column or many."""
    if isinstance(data, Positions):
        return "selector"
    is_column = data.origin is not None and not speaks_of_features(name)
    return "column" if is_column or data.layout.container == "list" else "table"


def _name_network(network: Instance, name: str, seen: frozenset[Instance] = frozenset()) -> None:
    """What a network's own methods do with its layers goes by the network's name."""
    for part in network.scope.names.values():
        layer = estimator_in(part)
        if layer is not None and layer.kind == "networks" and layer.state.fit is None:
            layer.state.name = name
            if isinstance(part, Instance) and part not in seen:
                _name_network(part, name, seen | {network, part})
        elif layer is None and isinstance(part, Data):
            part.variable = name


def name_part(value: Value, container: str, key: str) -> None:
    """Rows that are taken out of a container by the name of a part go by `container["key"]`."""
    if isinstance(value, Data) and value.rows and value.is_table and (part := role_hint(key)):
        value.rows.add_alias(Alias(f'{container}["{key}"]', part, _holding(value)))


def _name_contents(container: Value, name: str, part: Hint) -> None:
    """Rows that were read line by line, or a pair of features and labels, go by the container's name."""
    if isinstance(container, Seq) and not container.items:
        container.part = part
    tables = [leaf for leaf in leaves([container]) if isinstance(leaf, Data) and leaf.rows]
    if has(marks_of(*tables), (Output, Score)):
        return
    is_one_side = len({table.rows.paths for table in tables if table.rows}) == 1
    for table in tables:
        assert table.rows is not None
        is_unnamed_side = is_one_side and table.rows.hint is None and table.rows.parent is not None
        if table.rows.hint == part if table.grain != "table" else is_unnamed_side:
            name_rows(table.rows, name)
        elif _is_filled_by_hand(table) and isinstance(container, Seq) and container.exact:
            table.rows.given_hint = part


def _is_filled_by_hand(table: Data) -> bool:
    """An array that was made blank, and then given one sample after another."""
    rows = table.rows
    return rows is not None and rows.source.kind == "made" and rows.hint is None and has(table.marks, Loop)


def result_for(run: Run, source: Data) -> Data:
    """What unknown code made of one of its several inputs."""
    return Table(source.rows, lasting(source.every_mark) | run.fact(Unsure), some_columns())
