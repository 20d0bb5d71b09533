"""The training rows of a division by position, by a condition, by a seeded sample or by a join."""

import ast
from typing import TypeGuard

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist.filters import NOT_SPARED
from leaklint.rewrites.hoist.placing import anchors
from leaklint.rewrites.hoist.selector import TrainingRowsWriter, length, table_at
from leaklint.rewrites.hoist.settings import has_fixed_seed, is_seeded, value_at
from leaklint.rewrites.hoist.spelling import Speller, counted_rows
from leaklint.rewrites.hoist.windows import slides_by_one
from leaklint.rewrites.plans.division import first_cut, training_part
from leaklint.rewrites.plans.slices import chop, filters_decided_by, is_windowed_in_order
from leaklint.rewrites.rewrite import Inapplicable, Unproven, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, is_constant, is_text, method_name, operand, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import is_along_columns
from leaklint.rewrites.tables.facts import NamedTable, Order
from leaklint.rewrites.tables.holdout import SEED
from leaklint.rewrites.tables.scarcity import rows_of
from leaklint.rewrites.traits import having
from leaklint.workflow.marks import LearnedStatistic, has
from leaklint.workflow.splits import Cut, Span


class SlicedRows(TrainingRowsWriter):
    def __init__(self, editor: Editor, statement: ast.stmt, order: Order, rows: str) -> None:
        super().__init__(editor, statement, order)
        self._rows = rows

    def take(self, table: ast.expr, text: str) -> str:
        return self.by_position(table, text, self._rows)

    def labels(self, frame: str) -> str:
        return f"{frame}.index[{self._rows}]"


class LabelledSpan(TrainingRowsWriter):
    """`df.loc[:"2020-05"]`."""

    def __init__(self, editor: Editor, statement: ast.stmt, pick: ast.Subscript, cut: Cut) -> None:
        program, span = editor.program, getattr(pick.slice, "elts", [pick.slice])[0]
        frame = getattr(pick.value, "value", pick) if getattr(pick.value, "attr", "") == "loc" else pick.value
        super().__init__(editor, statement, facts.order(program, frame))
        is_own = all(cut in each.rows.cuts for each in facts.observed(program, pick) if each.rows)
        require(is_own and isinstance(span, ast.Slice), "the cut is a label")
        self._span = Speller(program, statement, _whole(program, statement, self.order).name).text(span)
        self._labels = facts.indexes(program, frame)

    def take(self, table: ast.expr, text: str) -> str:
        is_alike = facts.indexes(self.program, table) == self._labels != {None}
        require(is_alike and facts.container(self.program, table) == "pandas", "the cut is a label")
        return f"{operand(text)}.loc[{self._span}]"


def is_cut_by_label(program: Program, pick: ast.AST) -> TypeGuard[ast.Subscript]:
    if not isinstance(pick, ast.Subscript):
        return False
    ends = filter(None, (getattr(pick.slice, end, None) for end in ("lower", "upper")))
    return getattr(pick.value, "attr", "") == "loc" or any(
        is_text(program.calls.resolved(end)) for end in ends
    )


def _whole(program: Program, statement: ast.stmt, order: Order) -> NamedTable:
    table = table_at(program, statement, statement, order)
    if table is None:
        raise Unproven("rows are dropped or reordered on the way to the split")
    return table


def _cut_rows(editor: Editor, leak: Leak, table: ast.expr, divided: ast.expr) -> NamedTable:
    """The step's table that stands for the one that is cut: the same rows, or the series behind windows."""
    program, statement = editor.program, leak.site.statement
    if _loses_only_gaps(program, leak, table, divided):
        editor.caveat(
            "Rows with gaps are dropped before the cut, so the step's rows may end a few rows later"
        )
    elif facts.comes_from(program, table, facts.alignments(program, divided)):
        if not facts.aligned(program, table, divided):
            return _whole(program, statement, facts.order(program, divided))
    else:
        _require_windows(editor, leak, table)
    named = table_at(program, statement, statement, facts.order(program, table))
    return named or NamedTable(program.text(table), facts.alignments(program, table))


def _loses_only_gaps(program: Program, leak: Leak, table: ast.expr, divided: ast.expr) -> bool:
    """Lags leave gaps at the start, so a share of all rows ends no later than that of the rest."""
    lost = facts.cuts(program, divided) - facts.cuts(program, table)
    is_cleaned = bool(lost) and all(method_name(cut.split.site.node) == "dropna" for cut in lost)
    kinds = {each.kind for each in chop(program.graph, leak.site.node, first_cut(leak).split.site.node)}
    return is_cleaned and "window" in kinds and kinds.isdisjoint(("reorder", "resample", "split"))


def _require_windows(editor: Editor, leak: Leak, series: ast.expr) -> None:
    program, step, split = editor.program, leak.site.node, first_cut(leak).split.site.node
    require(
        is_windowed_in_order(program.graph, step, split),
        "rows are dropped or reordered on the way to the split",
    )
    editor.expect(
        slides_by_one(program, step, series, split),
        "It assumes that the windows follow the order of the series, whose start is trained on",
    )


def head_rows(editor: Editor, leak: Leak, table: ast.expr, cut: Cut, peers: list[Leak]) -> SlicedRows:
    """`X[:cut]`, or `X[cut:]` where the tail is trained on."""
    program, statement = editor.program, leak.site.statement
    divided, border = cut_by(cut.split.site.node)
    is_head = isinstance(cut.split, Span) and cut.split.low is None
    require(is_head and not cut.split.moving, "the rows are not cut in two at one place")
    if border is None or not _is_position(program, border):
        raise Unproven("the cut may be a label")
    whole = _cut_rows(editor, leak, table, divided)
    order, cut_order = facts.order_of(whole.alignments), facts.order(program, divided)
    text = Speller(
        program, statement, whole.name, counting=cut_order | _cut_alike(program, border, order != cut_order)
    ).text(border)
    require(order == cut_order or not cut.side, "the last windows are trained on")
    if order == cut_order and text != program.text(border):
        shared = (a for peer in (*peers, leak) for a in anchors(program, peer.site, cut.split.site)[:1])
        for anchor in shared:
            is_above = program.within(statement, anchor) or program.dominates(anchor, statement)
            is_near = is_above and program.function(anchor) is program.function(statement)
            if is_near and (there := table_at(program, anchor, anchor, order)):
                is_moved = value_at(editor, border, anchor, there.name) == program.text(border)
                text = program.text(border) if is_moved else text
                break
    return SlicedRows(editor, statement, order, f"{text}:" if cut.side else f":{text}")


def _cut_alike(program: Program, border: ast.expr, are_windows: bool) -> Order:
    """The other tables that are cut at the same named place, as the labels of windows are."""
    binding = program.variables.definition(border) if are_windows and isinstance(border, ast.Name) else None
    spans = (program.parent(read) for read in program.variables.readers(binding)) if binding else ()
    picks = (program.parent(span) for span in spans if isinstance(span, ast.Slice))
    return frozenset().union(
        *(facts.order(program, each.value) for each in picks if isinstance(each, ast.Subscript))
    )


def leading_share(
    editor: Editor, leak: Leak, table: ast.expr, divided: ast.expr, held: ast.expr
) -> SlicedRows:
    """The share `held` is taken from the end, as Keras does for `validation_split`."""
    program, statement = editor.program, leak.site.statement
    if isinstance(table, ast.Subscript) and isinstance(table.slice, ast.Slice):  # the head of a series
        _require_windows(editor, leak, table)
        whole = NamedTable(program.text(table), facts.alignments(program, table))
    else:
        whole = _cut_rows(editor, leak, table, divided)
    share = operand(Speller(editor.program, statement, whole.name).text(held))
    count = f"{editor.builtin('int', statement)}({length(editor, whole, statement)} * (1 - {share}))"
    return SlicedRows(editor, statement, facts.order_of(whole.alignments), f": {count}")


def cut_by(node: ast.AST) -> tuple[ast.expr, ast.expr | None]:
    """The table and the position in `X[:cut]`, `df.iloc[cut:, :]` and `df.head(cut)`."""
    if isinstance(node, ast.Call) and method_name(node) == "head":
        return receiver(node), argument(node, 0, "n")
    match node:
        case ast.Subscript(value=ast.Attribute(attr="loc")):
            raise Unproven("the cut is a label")
        case ast.Subscript(
            value=ast.Attribute(value=table, attr="iloc") | table,
            slice=ast.Tuple(elts=[ast.Slice(step=None) as span, *_]) | (ast.Slice(step=None) as span),
        ):
            return table, span.upper if span.lower is None or is_constant(span.lower, 0) else span.lower
    raise Unproven("the rows are not divided by a slice")


def _is_position(program: Program, border: ast.expr) -> bool:
    value = program.calls.resolved(border)
    if isinstance(value, ast.Constant):
        return isinstance(value.value, int)
    is_rounded = program.callee(value).rpartition(".")[2] in having("give-whole-numbers")
    return is_rounded or isinstance(value, ast.UnaryOp | ast.BinOp) or facts.is_figure(program, value)


class MaskedRows(TrainingRowsWriter):
    """`df[df["year"] < 2020]`. A row's own values decide, so others may be dropped on the way there."""

    def __init__(self, editor: Editor, leak: Leak, table: ast.expr, cut: Cut) -> None:
        program, statement, condition = editor.program, leak.site.statement, cut.split.site.node
        is_plain = isinstance(condition, ast.expr) and facts.container(program, condition) == "pandas"
        require(
            is_plain and not has(cut.split.marks, LearnedStatistic),
            "the condition that picks the training rows cannot be repeated",
        )
        same_rows = table_at(program, statement, statement, facts.order(program, condition))
        whole = same_rows or _before_filters(editor, leak, table, condition)
        super().__init__(editor, statement, facts.order_of(whole.alignments))
        text = Speller(program, statement, whole.name, across_filters=not same_rows).text(condition)
        calls = (node for node in ast.walk(ast.parse(f"({text})")) if isinstance(node, ast.Call))
        is_converted = any(method_name(call) not in having("test-any-value") for call in calls)
        require(same_rows or not is_converted, "the condition may fail on rows that are dropped later")
        sides = {cuts[0].side for each in facts.observed(program, condition) if (cuts := each.selects)}
        require(len(sides) == 1, "the condition that picks the training rows cannot be repeated")
        self._mask = text if sides == {cut.side} else f"~{operand(text)}"
        masked = facts.alignments(program, condition) if same_rows else whole.alignments
        self._labels = facts.indexes_of(masked)

    def take(self, table: ast.expr, text: str) -> str:
        kind = facts.container(self.program, table)
        require(kind in ("pandas", "array"), "it is not known whether the table is a frame or an array")
        is_alike = facts.indexes(self.program, table) == self._labels
        mask = self._mask if is_alike or kind == "array" else f"{operand(self._mask)}.to_numpy()"
        return f"{operand(text)}{'.loc' if kind == 'pandas' else ''}[{mask}]"


def _before_filters(editor: Editor, leak: Leak, table: ast.expr, condition: ast.expr) -> NamedTable:
    program = editor.program
    whole = _whole(program, leak.site.statement, facts.order(program, table))
    before, after = (rows_of(program, node) for node in (table, condition))
    is_same = before and after and before.sources == after.sources and before.resamplings == after.resamplings
    is_frame = facts.container_of(program, whole.alignments) == "pandas"
    require(is_same and is_frame, "rows are dropped or reordered on the way to the split")
    is_decided = filters_decided_by(program.graph, leak.site.node, leak.evaluations[0].train)
    editor.expect(not is_decided, NOT_SPARED)
    return whole


class KeptRows(TrainingRowsWriter):
    """The split gets a slice of the step's rows, or those that meet a condition. It narrows them further."""

    def __init__(self, editor: Editor, statement: ast.stmt, pick: ast.AST | None) -> None:
        program = editor.program
        if not isinstance(pick, ast.Subscript) or pick not in program:
            raise Inapplicable("no slice or condition picks the rows of the split")
        indexer = getattr(pick.value, "attr", "")
        frame = pick.value.value if isinstance(pick.value, ast.Attribute) and "loc" in indexer else pick.value
        super().__init__(editor, statement, facts.order(program, frame))
        key, self.is_provisional = getattr(pick.slice, "elts", [pick.slice])[0], True
        self._is_slice = isinstance(key, ast.Slice)
        is_mask = facts.aligned(program, key, frame) and facts.container(program, key) == "pandas"
        if not (is_mask or (self._is_slice and indexer != "loc")):
            raise Inapplicable("no slice or condition picks the rows of the split")
        marks = (cut.split.marks for each in facts.observed(program, key) for cut in each.selects)
        is_learned = program.within(pick, statement) or any(has(each, LearnedStatistic) for each in marks)
        require(not is_learned, "a learned limit picks the rows")
        self._key = Speller(program, statement, _whole(program, statement, self.order).name).text(key)

    def take(self, table: ast.expr, text: str) -> str:
        if self._is_slice:
            return self.by_position(table, text, self._key)
        require(facts.container(self.program, table) == "pandas", "the table may be an array")
        return f"{operand(text)}.loc[{self._key}]"


class SampledRows(TrainingRowsWriter):
    """`df.sample(frac=0.8, random_state=0)` draws the same positions from any table of that length."""

    def __init__(self, editor: Editor, statement: ast.stmt, cut: Cut) -> None:
        program, call = editor.program, cut.split.site.node
        if not isinstance(call, ast.Call) or method_name(call) != "sample":
            raise Unproven("it is not known how the rows are divided")
        super().__init__(editor, statement, facts.order(program, receiver(call)))
        is_plain = not call.args and all(word.arg in ("n", "frac", "random_state") for word in call.keywords)
        is_free = not argument(call, None, "random_state") and program.calls.runs_once(call)
        is_fixed = is_free or has_fixed_seed(program, call)
        require(cut.side == 0 and is_fixed and is_plain, "the sample cannot be repeated")
        speller = Speller(program, statement, _whole(program, statement, self.order).name)
        options = [f"{word.arg}={speller.text(word.value)}" for word in call.keywords]
        self._options = ", ".join([*options, *[SEED] * is_free])
        if is_free:
            editor.expect(
                not is_seeded(program, call),
                "The sample now has a seed of its own, so other rows are held out",
            )
            editor.add_argument(call, SEED)

    def take(self, table: ast.expr, text: str) -> str:
        require(facts.container(self.program, table) == "pandas", "only a frame can be sampled")
        return f"{operand(text)}.sample({self._options})"


def joined_rows(editor: Editor, leak: Leak, table: ast.expr) -> SlicedRows | None:
    """The first of the tables in `pd.concat([train, test])`."""
    program, statement = editor.program, leak.site.statement
    joins = (facts.origin(program, node) for node in ast.walk(table))
    join = next((node for node in joins if node and node in program and joined_parts(program, node)), None)
    parts = joined_parts(program, join)
    if join is None or training_part(leak, len(parts)) != 0:
        return None
    first = table_at(program, statement, program.statement(join), facts.order(program, parts[0]))
    count = length(editor, first, statement) if first else _count_before(editor, parts[0], statement)
    return SlicedRows(
        editor, statement, facts.order(program, join), f":{count}" if count.isidentifier() else f": {count}"
    )


def _count_before(editor: Editor, part: ast.expr, at: ast.stmt) -> str:
    """A name for the number of a table's rows, which is taken above the join if there is none."""
    program, join = editor.program, editor.program.statement(part)
    for node in program.nodes:
        match node:
            case ast.Assign([ast.Name() as name], value) if counted := counted_rows(program, value):
                if (
                    facts.aligned(program, counted, part)
                    and program.variables.definition_at(name.id, at) is name
                ):
                    return name.id
    is_near = program.function(join) is program.function(at) and program.dominates(join, at)
    require(is_near and isinstance(part, ast.Name), "no name holds the training table any more")
    count, table = (
        editor.fresh("n_train", "train_length"),
        NamedTable(program.text(part), facts.alignments(program, part)),
    )
    editor.insert_paragraph(join, f"{count} = {length(editor, table, join)}")
    return count


def joined_parts(program: Program, node: ast.AST | None) -> list[ast.expr]:
    """The tables that an expression puts one below the other."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        is_list = program.callee(node.left) == "list" or method_name(node.left) in ("tolist", "to_list")
        return [node.left, node.right] if is_list else []
    if not isinstance(node, ast.Call) or is_along_columns(node, 1):
        return []
    name, first = program.callee(node), argument(node, 0, "objs")
    if name in having("stack-rows"):
        return first.elts if isinstance(first, ast.List | ast.Tuple) else []
    is_appended = not name and method_name(node) == "append" and not isinstance(first, ast.List)
    return [receiver(node), first] if first and is_appended else []
