"""Hoists a `train_test_split` by index label, where rows are dropped or reordered on the way to it."""

import ast
from collections.abc import Hashable

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist.placing import Placement, way_of_labels
from leaklint.rewrites.hoist.selector import TrainingRowsWriter, tables_near
from leaklint.rewrites.hoist.settings import check_seed, has_typed_size, is_seeded, join_splits, settings_at
from leaklint.rewrites.hoist.sides import by_key, can_take_sides, side_targets, take_sides
from leaklint.rewrites.plans.labels import Renumbering, key_at
from leaklint.rewrites.plans.models import is_cut_again
from leaklint.rewrites.plans.slices import is_reordered
from leaklint.rewrites.rewrite import Unproven, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import call_text, method_name, operand, root_name
from leaklint.rewrites.syntax.passing import pass_down
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import column_key
from leaklint.rewrites.tables.facts import Order
from leaklint.rewrites.tables.holdout import SEED, SPLITTER, divided_table, is_shuffled, labelled_table
from leaklint.rewrites.tables.sizes import counts_rows
from leaklint.rewrites.traits import having
from leaklint.workflow.site import Site


class NamedLabels(TrainingRowsWriter):
    """The split is one of labels already. `name` holds those of the training rows, in the index `key`."""

    def __init__(
        self, editor: Editor, statement: ast.stmt, origin: ast.stmt, name: str, key: Hashable
    ) -> None:
        super().__init__(editor, statement, frozenset())
        self.name, self._origin, self._key = name, origin, key
        self.needs[statement] = [name]
        self._whole: Order | None = None  # of the tables that surely still have every label

    def keys_at(self, statement: ast.stmt) -> set[Hashable]:
        return {self._key}

    def mask(self, table: ast.expr, at: ast.stmt | None = None) -> str | None:
        """What is true for the training rows of a table. An array goes by a frame beside it."""
        at = at or self.statement
        frame = self._frame(facts.order(self.program, table), at, self.keys_at(at))
        beside = facts.alignments_at(self.program, frame, at) if frame else []
        own = facts.alignments(self.program, table)
        if beside and {each.doubts for each in beside} != {each.doubts for each in own}:
            return None
        return frame and f"{frame}.index.isin({self.name})"

    def _frame(self, order: Order, at: ast.stmt, keys: set[Hashable]) -> str | None:
        for name, found in tables_near(self.program, at, at):
            is_labelled = {each.labels and each.labels.key for each in found} == keys
            if (
                facts.order_of(found) == order
                and is_labelled
                and facts.container_of(self.program, found) == "pandas"
            ):
                return name
        return None

    def covers(self, table: ast.expr) -> bool:
        return facts.container(self.program, table) in ("pandas", "array", "matrix") and bool(
            self.mask(table)
        )

    def take(self, table: ast.expr, text: str) -> str:
        program, mask = self.program, self.mask(table)
        is_whole = facts.order(program, table) == self._whole and facts.container(program, table) == "pandas"
        if is_whole and {each.labels and each.labels.key for each in facts.alignments(program, table)} == {
            self._key
        }:
            mask = self.name
        match table:
            case ast.Subscript(value=ast.Name(id=frame) as whole, slice=key) if text == program.text(table):
                if column_key(program, table) is key and facts.container(program, whole) == "pandas":
                    return f"{frame}.loc[{mask}, {program.text(key)}]"
        return f"{operand(text)}{'.loc' if mask == self.name else ''}[{mask}]"

    def finish(self) -> None:
        pass_down(self.editor, self._origin, self.needs)


class HoistedLabels(NamedLabels):
    """`calls` are the split and any further ones of the same rows."""

    def __init__(self, editor: Editor, leak: Leak, calls: list[ast.Call], place: Placement) -> None:
        self._start, self._way = place.table.alignments[0].labels, place.way or []
        assert self._start is not None
        named = side_targets(editor.program, calls[0]) if labelled_table(calls[0]) else []
        self._is_moved = (
            named[1:] == ["_"] and len(calls) == 1 and not self._way
        )  # it is one of labels already
        name = named[0] if self._is_moved else editor.fresh("train_index", "train_labels")
        super().__init__(editor, leak.site.statement, place.anchor, name, self._start.key)
        self._leak, self._calls, self._place = leak, calls, place
        self.above: list[str] = []  # lines that follow the hoisted split
        if not leak.site.loops:  # a later round may have lost rows
            self._whole = facts.order_of(place.table.alignments)

    def keys_at(self, statement: ast.stmt) -> set[Hashable]:
        assert self._start is not None
        return {key_at(each.site.tick, self._start, self._way) for each in self.program.graph.at(statement)}

    def finish(self) -> None:
        editor, program, place, call = self.editor, self.program, self._place, self._calls[0]
        start = program.graph.at(place.anchor)[0].site.tick
        passed = (cut.split for cut in facts.cuts(program, divided_table(program, call)))
        is_thinned = any(each.kind in ("span", "sample") and each.site.tick > start for each in passed)
        editor.expect(
            not is_seeded(program, call) and not is_thinned,
            f"`{place.table.name}` is now divided before its rows change, so other rows are held out",
        )
        self._check_labels()
        require(not has_typed_size(program, call), "the size of a side is typed in")
        is_sorted = is_reordered(program.graph, place.anchor, call)
        require(
            is_shuffled(call) or not is_sorted, "rows are sorted on the way to a split that keeps their order"
        )
        require(not program.variables.variable("_", place.anchor).reads, "`_` is in use")
        check_seed(editor, call, place.anchor)
        head = f"{self.name}, _ = {editor.imported(SPLITTER, place.anchor)}"
        line = call_text(head, [f"{place.table.name}.index", *settings_at(editor, call, place)])
        editor.insert_paragraph(place.anchor, "\n".join([line, *self.above]))
        editor.drop_later_import(call.func, place.anchor)
        for renumbering in {each.operation.site.node: each for each in self._way}.values():
            self._renumber(renumbering)
        join_splits(editor, call, self._calls[1:])
        if self._is_moved:
            self._drop_old_split(call)
        for each in () if self._is_moved else self._calls:
            self._take_sides(each, editor.fresh_once("is_train", "in_training"))
        super().finish()

    def _check_labels(self) -> None:
        """A label that two rows share would put both on the training side."""
        if self._start is None or self._start.kind == "counted":
            return
        made = self._start.key.node if isinstance(self._start.key, Site) else None
        is_set = isinstance(made, ast.Assign) or method_name(made) == "set_index"
        require(not is_set, "the index is made of a column, whose values may repeat")
        self.editor.caveat(f"It assumes that no two rows of `{self._place.table.name}` share an index label")

    def _drop_old_split(self, call: ast.Call) -> None:
        """Where rows have gone on the way to it, it gives the labels of those that are left."""
        program, table = self.program, divided_table(self.program, call)
        if facts.order(program, table) == facts.order_of(self._place.table.alignments):
            self.editor.discard(program.statement(call))
        else:
            index = program.text(call.args[0])
            self.editor.replace_statement(
                program.statement(call), f"{self.name} = {index}[{index}.isin({self.name})]"
            )

    def _take_sides(self, call: ast.Call, name: str) -> None:
        editor, program = self.editor, self.program
        assert self._start is not None
        is_ours = way_of_labels(program, self._start, call) == self._way
        require(is_ours and not program.loops(call), "the rows are split in several ways")
        require(can_take_sides(program, call), "the split stands in a helper that others may use")
        require(not counts_rows(program, call), "a number of rows is typed in")
        mask = self.mask(divided_table(program, call), program.statement(call))
        require(mask, "no frame with the rows' labels is at hand where they are split")
        side = by_key(editor, (name, f"~{name}"), are_masks=True)
        take_sides(editor, call, side, f"{name} = {mask}", shuffle_line(editor, self._leak, call))
        self.needs[call] = [self.name]

    def _renumber(self, step: Renumbering) -> None:
        """The training rows' labels follow, just before the frame gets new ones."""
        editor, program, node = self.editor, self.program, step.operation.site.node
        is_near = node in program and program.function(node) is program.function(self._place.anchor)
        require(is_near, "a helper numbers the rows anew")
        statement = program.statement(node)
        target = next(iter(getattr(statement, "targets", [])), None)
        if program.loops(node):
            source = root_name(node)
            is_replaced = source is not None and (target is None or program.text(target) == source.id)
            require(is_replaced, "a loop numbers the rows anew")

        def follow(frame: str) -> str:
            return (
                f"{self.name} = {editor.imported('numpy.flatnonzero', node)}({frame}.index.isin({self.name}))"
            )

        if frame := self._frame(frozenset([step.new.order]), statement, {step.old}):
            editor.insert_before(statement, follow(frame), above_comments=False)
        elif (
            isinstance(target, ast.Name) and isinstance(node, ast.Call) and program.parent(node) is statement
        ):
            editor.insert_after(
                statement, f"{follow(target.id)}\n{target.id} = {target.id}.{self._reset(node)}"
            )
        else:
            raise Unproven("the rows are numbered anew on the way to the split")

    def _reset(self, call: ast.Call) -> str:
        """Takes the renumbering out of a call, and gives it as a method call."""
        if method_name(call) == "reset_index":
            return self.editor.drop_method(call)
        require(any(word.arg == "ignore_index" for word in call.keywords), "a merge numbers the rows anew")
        self.editor.drop_keyword(call, "ignore_index")
        return "reset_index(drop=True)"


def shuffle_line(editor: Editor, leak: Leak, call: ast.Call) -> str:
    """The training side now has its table's order, which may go by class. A shuffle, where that matters."""
    program = editor.program
    is_cut = any(is_cut_again(program.analysis.workflow, evaluation.train) for evaluation in leak.evaluations)
    is_batched = not program.view(facts.words).isdisjoint(having("go-by-row-order"))
    if not is_shuffled(call) or not (is_cut or is_batched):
        return ""
    sides = ", ".join(side_targets(program, call)[::2])
    require(sides, "the split is not unpacked")
    return f"{sides} = {editor.imported('sklearn.utils.shuffle', call, 'shuffle_rows')}({sides}, {SEED})"


def labels_in_force(
    editor: Editor, statement: ast.stmt, outer: ast.AST, name: ast.Name
) -> NamedLabels | None:
    """`name` took the training labels at a split, and may have followed a renumbering before `outer`."""
    program = editor.program
    binding = program.variables.definition_at(name.id, outer)
    origin = program.statement(binding) if binding else None
    indexes = (
        node for node in ast.walk(origin or name) if isinstance(node, ast.Attribute) and node.attr == "index"
    )
    found = next((facts.alignments(program, node.value) for node in indexes), None)
    if origin is None or not found or found[0].labels is None:
        return None
    return NamedLabels(
        editor, statement, origin, name.id, found[0].labels.key if binding is name else found[0].order
    )
