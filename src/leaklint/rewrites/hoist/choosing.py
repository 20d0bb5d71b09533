"""Chooses the way to pick the training rows that fits how a leak's rows are divided."""

import ast
from collections.abc import Iterator

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist import fixed_rows
from leaklint.rewrites.hoist.doubts import assume_same_rows, doubts_between
from leaklint.rewrites.hoist.drawn import RandomMask, SplitterPositions, masked_table
from leaklint.rewrites.hoist.labelled import HoistedLabels, labels_in_force
from leaklint.rewrites.hoist.placing import Placement, anchors, places
from leaklint.rewrites.hoist.positions import HoistedPositions, NamedPositions
from leaklint.rewrites.hoist.selector import TrainingRowsWriter, table_at
from leaklint.rewrites.plans import division
from leaklint.rewrites.rewrite import Unproven, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, method_name, receiver
from leaklint.rewrites.syntax.passing import way_out
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.holdout import (
    counted_table,
    is_holdout_call,
    is_shuffled,
    labelled_table,
    splitting_call,
)
from leaklint.rewrites.tables.peers import peers_by_split
from leaklint.rewrites.tables.sizes import later_code
from leaklint.rewrites.traits import having
from leaklint.workflow.splits import Cut, Split

_MOST_PEERS = 8  # that are tried as the place for a split which all share


def selector_for(
    editor: Editor, leak: Leak, table: ast.expr, own_joins: frozenset[ast.AST] = frozenset()
) -> TrainingRowsWriter:
    """`table` holds the rows that the leak learns from."""
    program, statement = editor.program, leak.site.statement
    learned = division.learned_rows(leak)
    is_balanced = learned is not None and bool(learned.resamplings)
    if leak.code == "LL102" and not is_balanced and (joined := fixed_rows.joined_rows(editor, leak, table)):
        passed = learned.joined.parts[0].cuts if learned and learned.joined else frozenset()
        cuts = (cut for each in leak.evaluations if each.score for cut in each.train.cuts - passed)
        joined.is_provisional = any(cut.split.kind == "holdout" for cut in cuts)
        return joined
    cut = division.outermost_cut(leak)
    split, node = cut.split, cut.split.site.node
    require(node in program, "the split stands in another file")
    require(
        not (split.shuffled and _is_displaced(program, leak, node)),
        "whole rows are shifted on the way to the split",
    )
    if not is_holdout_call(program, node):
        assume_same_rows(editor, doubts_between(program, leak.site.node, node) - own_joins)
    if isinstance(node, ast.Call) and (share := argument(node, None, "validation_split")):
        require(method_name(node) == "fit", "a generator divides the rows")
        _require_one_split(leak)
        outer = [
            each for each in split.parent.cuts_beyond(learned or split.parent) if each.split.kind == "span"
        ]
        if outer:  # the share is one of the head alone, which is picked first
            head = fixed_rows.head_rows(editor, leak, table, outer[0], [])
            head.is_provisional = True
            return head
        return fixed_rows.leading_share(editor, leak, table, argument(node, 0, "x") or node, share)
    if split.kind == "holdout" and isinstance(node, ast.Call) and method_name(node) == "split" and node.args:
        require(cut.side == 0, "the second side of the split is trained on")
        return SplitterPositions(editor, statement, node, _place_for_draw(program, leak, split, node.args[0]))
    if isinstance(node, ast.expr) and (masked := masked_table(program, node)):
        return RandomMask(editor, statement, node, _place_for_draw(program, leak, split, masked), cut.side)
    if split.kind == "holdout":
        require(cut.side == 0, "the second side of the split is trained on")
        return _of_holdout(editor, leak, table, split, own_joins)
    _require_one_split(leak)
    if split.kind == "span" and fixed_rows.is_cut_by_label(program, node):
        fixed: TrainingRowsWriter = fixed_rows.LabelledSpan(editor, statement, node, cut)
    elif split.kind == "span":
        fixed = fixed_rows.head_rows(editor, leak, table, cut, _peers(program, split))
    elif split.kind == "mask":
        fixed = fixed_rows.MaskedRows(editor, leak, table, cut)
    else:
        require(split.kind == "sample", "it is not known how the rows are divided")
        fixed = fixed_rows.SampledRows(editor, statement, cut)
    fixed.is_provisional = division.is_only_scored_within(program.analysis.workflow, cut)
    return fixed


def _is_displaced(program: Program, leak: Leak, split: ast.AST) -> bool:
    """A held-out place then holds the features of another row, which the step may learn from."""
    moves = (
        node for node in later_code(program, leak.site.node) if method_name(node) in having("move-values")
    )
    return any(
        facts.has_columns(program, receiver(node)) and split in later_code(program, node) for node in moves
    )


def _require_one_split(leak: Leak) -> None:
    require(len(division.crossed_splits(leak)) == 1, "the rows are split in several ways")


def _place_for_draw(program: Program, leak: Leak, split: Split, divided: ast.expr) -> Placement:
    _require_one_split(leak)
    above = (
        each for peer in (*_peers(program, split), leak) for each in anchors(program, peer.site, split.site)
    )
    for anchor in [split.site.statement] if split.site.tick < leak.site.tick else above:
        table = table_at(program, anchor, anchor, facts.order(program, divided))
        if table and program.position(anchor) <= program.position(leak.site.node):
            return Placement(anchor, table)
    raise Unproven("rows are dropped or reordered on the way to the split")


def _peers(program: Program, split: Split) -> list[Leak]:
    peers = program.view(peers_by_split).get(split.site.node, [])
    return [peer for peer in peers[:_MOST_PEERS] if peer.site.node in program]


def _of_holdout(
    editor: Editor,
    leak: Leak,
    table: ast.expr,
    split: Split,
    own_joins: frozenset[ast.AST],
) -> TrainingRowsWriter:
    program, statement = editor.program, leak.site.statement
    call = splitting_call(program, split.site.node)
    if split.site.tick < leak.site.tick and (named := _named_rows(editor, leak, call)):
        _require_one_split(leak)
        return named
    later = later_splits(program, leak, split)
    for place in _places(program, leak, split, own_joins):
        if labelled_table(call) and not place.is_inside_helper and place.table.alignments[0].labels:
            return HoistedLabels(editor, leak, [call, *later], place)
        if place.way is None and facts.comes_from(program, table, place.table.alignments):
            return HoistedPositions(editor, statement, call, place, later)
        if place.way is not None:
            return HoistedLabels(editor, leak, [call, *later], place)
    if not is_shuffled(call) and not later:
        share = argument(call, None, "test_size")
        if share and isinstance(getattr(program.calls.resolved(share), "value", None), float):
            return fixed_rows.leading_share(editor, leak, table, call.args[0], share)
    raise Unproven("its rows cannot be told apart, by place or by label, on the way to the split")


def _places(program: Program, leak: Leak, split: Split, own_joins: frozenset[ast.AST]) -> Iterator[Placement]:
    """The leaks across one split share the first place that suits them, and so the same edits."""
    for peer in [*(each for each in _peers(program, split) if each.site.tick < leak.site.tick), leak]:
        for place in program.view(places, peer.site, split.site, own_joins):
            is_near = program.function(place.anchor) is program.function(leak.site.node)
            is_shared = (is_near or not place.is_inside_helper) and (program.allows_unsafe or _is_safe(place))
            if peer is leak or is_shared:
                yield place


def _is_safe(place: Placement) -> bool:
    return place.way is None and not place.is_inside_helper and not place.doubts


def later_splits(program: Program, leak: Leak, split: Split) -> dict[ast.Call, bool]:
    """The other calls that divide the step's rows, and whether the analysis takes each for a repeat."""
    crossed = [each for each in division.crossed_splits(leak) if Cut(split, 0) not in each.parent.cuts]
    require(all(other.kind == "holdout" for other in crossed), "the rows are split in several ways")
    found = {other.site.node: False for other in crossed}
    repeats = (other for other in program.analysis.workflow.splits if other.first in crossed)
    found |= {other.site.node: other.first is split for other in repeats if other.site.tick > leak.site.tick}
    require(
        all(other.site.node is not split.site.node for other in crossed[1:]),
        "the rows are split in several ways",
    )
    return {
        splitting_call(program, node): same for node, same in found.items() if node is not split.site.node
    }


def _named_rows(editor: Editor, leak: Leak, call: ast.Call) -> TrainingRowsWriter | None:
    program, statement = editor.program, leak.site.statement
    match program.parent(call), call.args:
        case ast.Assign(targets=[ast.Tuple(elts=[ast.Name() as train, ast.Name() as test])]), [given]:
            sites = (leak.site, *leak.site.callers())
            outer = next(
                (
                    s.node
                    for s in sites
                    if s.node in program and program.function(s.node) is program.function(call)
                ),
                None,
            )
            if outer and isinstance(given, ast.Attribute) and given.attr == "index":
                return labels_in_force(editor, statement, outer, train)
            if (
                outer
                and counted_table(program, given)
                and program.variables.definition_at(train.id, outer) is train
            ):
                return NamedPositions(editor, statement, call, [train.id, test.id])
            if not outer and counted_table(program, given) and way_out(program, program.statement(call)):
                return NamedPositions(editor, statement, call, [train.id, test.id])
    return None
