"""A frame is balanced class by class and then split. It is split first, and its training side balanced."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist import classes
from leaklint.rewrites.hoist.choosing import later_splits
from leaklint.rewrites.hoist.labelled import HoistedLabels, shuffle_line
from leaklint.rewrites.hoist.placing import Placement, anchors, way_of_labels
from leaklint.rewrites.hoist.settings import check_seed, value_at
from leaklint.rewrites.plans.division import first_cut
from leaklint.rewrites.plans.slices import chop
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, require
from leaklint.rewrites.sink.row_wise import RowWise
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.nodes import (
    arguments,
    call_text,
    method_name,
    operand,
    reads_in,
    receiver,
    same,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import parameter_of
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import grouped_table
from leaklint.rewrites.tables.facts import NamedTable
from leaklint.rewrites.tables.holdout import SPLITTER, holdout, side_names, splitting_call, strata
from leaklint.rewrites.tables.samplers import (
    doubt_other_learners,
    other_readers,
    require_free_size,
    require_no_other_model,
)
from leaklint.rewrites.tables.strata import guarded_strata, has_two_classes

_TYPED_SIZE = "a class size is typed in, and may be more than the training rows have"


class _Balancing:
    """The statements that draw from one frame, class by class, and join what they drew."""

    def __init__(self, editor: Editor, leak: Leak) -> None:
        self.editor, program = editor, editor.program
        self.split = splitting_call(program, first_cut(leak).split.site.node)
        self.splits = [self.split, *later_splits(program, leak, first_cut(leak).split)]
        self.join = self.balanced = _join_of(program, leak, self.split)
        frames = classes.original_frames(program, self.join)
        statements = {program.statement(node) for node in classes.drawings(program, self.join)}
        self._steps = sorted(statements, key=program.position)
        self.frame, self.anchor = frames[0], self._steps[0]
        reads = (read for step in self._steps for read in reads_in(step))
        self._reads = [read for read in reads if facts.aligned(program, read, self.frame)]
        is_one = all(
            read.id == self.frame.id and program.variables.same_at(read, self.anchor)
            for read in (*frames, *self._reads)
        )
        is_frame = facts.container(program, self.frame) == "pandas"
        require(is_one and is_frame, "the classes are not drawn from one frame")
        is_near = all(program.block(step) is program.block(self.anchor) for step in self._steps)
        is_once = leak.site.statement in self._steps and len(program.graph.at(self.join)) == 1
        require(is_near and is_once, "it is balanced in several places")
        if program.function(self.join) is not program.function(self.split):
            self._lift_to_caller()
        require_free_size(program, self.join)
        self.others = other_readers(program, self.balanced, self.splits)
        names = (getattr(target, "id", "") for step in self._steps for target in getattr(step, "targets", []))
        require(not any(map(program.may_be_read_unseen, names)), "code elsewhere may read the balanced rows")

    def _lift_to_caller(self) -> None:
        """A helper that only balances stays as it is, and is given the training side."""
        program = self.editor.program
        call, parameter = (
            program.calls.sole_call(program.function(self.join)),
            parameter_of(program, self.frame),
        )
        given = program.calls.passed(call, parameter) if call and parameter else None
        result = program.calls.result(call)
        if call and result and isinstance(given, ast.Name) and given in arguments(call):
            is_only = [each.id for each in classes.original_frames(program, result)][:1] == [self.frame.id]
            is_changed = any(program.variables.variable(r.id, r).changes for r in reads_in(result))
            require(is_only and not is_changed, "the helper does more than balance the frame")
            self.balanced, self.frame, self.anchor, self._reads = (
                call,
                given,
                program.statement(call),
                [given],
            )

    def draw_from(self, train: str) -> None:
        program = self.editor.program
        for read in self._reads:
            self.editor.replace(read, train)
        for call in (node for step in self._steps for node in ast.walk(step) if isinstance(node, ast.expr)):
            if (size := classes.drawn_size(call)) and not classes.counted_tables(program, size):
                self._resize(call, size, train)

    def _resize(self, call: ast.expr, size: ast.expr, train: str) -> None:
        """A size that was chosen for all rows becomes that of the class which is kept whole."""
        editor, program = self.editor, self.editor.program
        parts = getattr(program.variables.resolved(self.join.args[0]), "elts", []) if self.join.args else []
        parts = parts or classes.drawn_from(program, self.join) * (method_name(self.join) == "append")
        picked = {part: program.variables.resolved(part) for part in parts}
        whole = [
            part for part, made in picked.items() if isinstance(made, ast.Subscript) and made is not call
        ]
        if not whole and isinstance(call, ast.Call) and classes.draws_with_replacement(call):
            return  # each class is drawn to its size, from however many rows
        drawn = next(iter(classes.drawn_from(program, call)), None)
        kept = whole[0] if len(whole) == 1 else None
        if kept is None or same(kept, drawn):
            raise Unproven(_TYPED_SIZE)
        require(program.variables.same_at(kept, call), _TYPED_SIZE)
        editor.caveat(
            f"`{program.text(size)}` rows were drawn, and now as many as `{program.text(kept)}` has"
        )
        editor.replace(
            size, f"{editor.builtin('len', call)}({editor.copied(kept, dict.fromkeys(self._reads, train))})"
        )

    def rejoin(self, held_out: str) -> None:
        editor, listed = self.editor, self.balanced.args[:1]
        if self.balanced is self.join and listed and isinstance(listed[0], ast.List):
            editor.wrap(listed[0].elts[-1], "", f", {held_out}")
        else:
            editor.wrap(
                self.balanced, f"{editor.imported('pandas.concat', self.balanced)}([", f", {held_out}])"
            )
        editor.caveat("The balanced frame now also holds the held-out rows, as they are")


def _join_of(program: Program, leak: Leak, split: ast.Call) -> ast.Call:
    node = leak.site.node
    if isinstance(node, ast.Call) and method_name(node) == "sample" and grouped_table(receiver(node)):
        return node
    for each in (node, *(operation.site.node for operation in chop(program.graph, node, split))):
        if isinstance(each, ast.Call) and each in program and _is_join(program, each):
            return each
    raise Inapplicable("no frames are drawn by class and joined")


def _is_join(program: Program, call: ast.Call) -> bool:
    is_appended = method_name(call) == "append" and classes.drawn_from(program, call)
    return bool(is_appended) or program.callee(call) == "pandas.concat"


def split_first(program: Program, leak: Leak) -> Rewrite:
    """Where the split only takes features and labels from the balanced frame."""
    editor = Editor(program)
    found = _Balancing(editor, leak)
    split, anchor, frame = holdout(program, found.split), found.anchor, found.frame.id
    if len(found.splits) > 1 or program.block(anchor) is not program.block(split.statement):
        raise Inapplicable("the split is elsewhere")
    doubt_other_learners(editor, found.others)
    is_free = not program.is_taken("train") and not program.is_taken("test")
    train, test = (editor.fresh(*[side] * is_free, *side_names(frame, side)) for side in ("train", "test"))

    def setting(value: ast.expr) -> str:
        if value is not strata(split.call):
            return value_at(editor, value, anchor, frame)
        text = _projected(found, value, frame)
        is_pair = len(classes.original_frames(program, found.join)) == 2 or has_two_classes(program)
        return text if is_pair else guarded_strata(editor, value, text)

    sides = [
        f"{first.id}, {second.id} = {editor.copied(whole)}, {_projected(found, whole, test)}"
        for whole, first, second in split.parts
    ]
    options = [f"{word.arg}={setting(word.value)}" for word in split.call.keywords]
    check_seed(editor, split.call, anchor)
    head = f"{train}, {test} = {editor.imported(SPLITTER, anchor)}"
    drawn = classes.of_drawn_classes(program, found.join, test)
    editor.insert_paragraph(anchor, "\n".join([call_text(head, [frame, *options]), *drawn]))
    editor.drop_later_import(split.call.func, anchor)
    found.draw_from(train)
    lines = filter(None, [*sides, shuffle_line(editor, leak, split.call)])
    editor.replace_statement(split.statement, "\n".join(lines))
    return editor.finish()


def balance_training_rows(program: Program, leak: Leak) -> Rewrite:
    """The held-out rows rejoin the balanced ones as they are, for all that comes before the old split."""
    editor = Editor(program)
    found = _Balancing(editor, leak)
    anchor, frame, whole = found.anchor, found.frame.id, facts.alignments(program, found.frame)
    require_no_other_model(found.others)
    index = whole[0].labels
    way = way_of_labels(program, index, found.split) if index and index.kind != "repeated" else None
    if way is None or anchor not in anchors(
        program, program.graph.at(anchor)[0].site, first_cut(leak).split.site
    ):
        raise Unproven("its rows cannot be told apart, by place or by label, on the way to the split")
    require(program.variables.same_at(found.frame, found.balanced), f"`{frame}` changes while it is balanced")
    labels = HoistedLabels(editor, leak, found.splits, Placement(anchor, NamedTable(frame, whole), way))
    train = editor.fresh(*side_names(frame, "train"))
    labels.above.append(f"{train} = {frame}.loc[{labels.name}]")
    found.draw_from(train)
    found.rejoin(f"{frame}.drop(index={labels.name})")
    labels.finish()
    return editor.finish()


def _projected(found: _Balancing, node: ast.expr, frame: str) -> str:
    """Features or labels, taken from another frame as they are from the balanced one."""
    program = found.editor.program
    if isinstance(node, ast.Name):
        binding = program.variables.definition(node)
        value = program.variables.assigned(binding)
        if binding is None or value is None or program.variables.changes_between(node.id, binding, node):
            raise Inapplicable("the balanced rows are worked on before the split")
        return _projected(found, value, frame)
    if node is found.balanced:
        return frame
    is_drawn = isinstance(node, ast.Call) and not _is_join(program, node)
    if is_drawn and (drawn := classes.drawn_from(program, node)):
        return _projected(found, drawn[0], frame)
    walk = RowWise(
        program,
        lambda part: (isinstance(part, ast.Name) and facts.aligned(program, part, node)) or None,
        lambda _: None,
    )
    try:
        walk.lane(node)
        require(not walk.learners, "a step is fitted on the balanced frame")
    except Unproven as refusal:
        raise Inapplicable(str(refusal)) from None
    return substituted(program, node, {read: operand(_projected(found, read, frame)) for read in walk.reads})
