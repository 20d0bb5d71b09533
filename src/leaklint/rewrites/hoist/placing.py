"""Where a split can stand instead, so that a step above it knows the training rows."""

import ast
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from leaklint.rewrites.hoist.doubts import doubts_since, may_be_assumed
from leaklint.rewrites.hoist.selector import table_at, tables_near
from leaklint.rewrites.plans.labels import Renumbering, renumberings
from leaklint.rewrites.plans.slices import upstream
from leaklint.rewrites.syntax.passing import shares_object, way_out
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.facts import NamedTable
from leaklint.rewrites.tables.holdout import divided_table
from leaklint.rewrites.tables.steps import maker_above
from leaklint.workflow.graph import Index
from leaklint.workflow.site import Site


class Placement(NamedTuple):
    anchor: ast.stmt  # the split goes above it
    table: NamedTable  # whose rows it divides there
    way: list[Renumbering] | None = None  # of the labels to the old split; None where positions hold
    doubts: frozenset[ast.AST] = frozenset()  # calls on the way that are only assumed to keep each row once
    is_on_object: bool = False  # the rows become fields, which the method with the old split reads
    is_inside_helper: bool = False  # from which the old split cannot be reached


def anchors(program: Program, step: Site, split: Site) -> list[ast.stmt]:
    """The statements that hold a step and surely run before the split, outermost first."""
    ours, theirs = ([each.node for each in (*reversed(site.callers()), site)] for site in (step, split))
    pairs = zip(ours, theirs, strict=False)
    first, second = next((pair for pair in pairs if pair[0] is not pair[1]), (None, None))
    if first is None or second is None or first not in program or second not in program:
        return []
    holders = [node for node in (first, *program.ancestors(first)) if isinstance(node, ast.stmt)]
    own = [each for each in reversed(holders) if program.function(each) is program.function(first)]
    found = [each for each in own if program.dominates(each, second) and not program.within(second, each)]
    return [above for each in found for above in _starts(program, each)]


def _starts(program: Program, statement: ast.stmt) -> list[ast.stmt]:
    return [*filter(None, [maker_above(program, statement)]), program.line_opener(statement)]


def places(program: Program, step: Site, split: Site, own_joins: frozenset[ast.AST]) -> list[Placement]:
    """Best first. `own_joins` are merges that the rewrite makes keep every row."""
    is_after = split.tick < step.tick
    outside = (
        [program.line_opener(_leading_to(program, split, step))]
        if is_after
        else anchors(program, step, split)
    )
    found = [*_by_position(program, outside, step, split.node, own_joins)][:1]
    is_in_helper = (
        not is_after and step.caller and program.function(step.node) is not program.function(split.node)
    )
    inside = [*reversed(program.loops(step.node)), *_starts(program, step.statement)] if is_in_helper else []
    for place in [*_by_position(program, inside, step, split.node, own_joins)][:1] * (not found):
        is_kept = shares_object(program, place.anchor, split.node)
        is_reached = is_kept or _is_loader(program, place.anchor)
        found = [place._replace(is_on_object=is_kept, is_inside_helper=not is_reached)]
    candidates = [*outside * (not is_after), *(each for each in inside if _is_loader(program, each))]
    by_label = (place for anchor in candidates for place in _by_label(program, anchor, step, split.node))
    is_sure = found and not found[0].doubts
    return found if is_sure else [*found, *islice(by_label, 1)]


def _leading_to(program: Program, split: Site, step: Site) -> ast.stmt:
    """The statement through which a split ran, in the innermost function that also runs a later step."""
    homes = {program.function(each.node) for each in (step, *step.callers()) if each.node in program}
    sites = (each for each in (split, *split.callers()) if each.node in program)
    statement: ast.stmt = next(
        (each for each in sites if program.function(each.node) in homes), split
    ).statement
    return statement


def _is_loader(program: Program, anchor: ast.stmt) -> bool:
    """Whether the function around a statement gets no table, and can return the rows with its own."""
    caller = way_out(program, anchor)
    return caller is not None and not any(
        facts.alignments(program, each) for each in facts.operands(caller.value)
    )


def _by_position(
    program: Program, candidates: list[ast.stmt], step: Site, call: ast.Call, own_joins: frozenset[ast.AST]
) -> Iterator[Placement]:
    divided = facts.alignments(program, divided_table(program, call))
    for anchor in candidates if divided else ():
        if table := table_at(program, anchor, step.statement, facts.order_of(divided)):
            # A split refuses tables of two lengths, so one that surely kept its rows vouches for the rest.
            given = (facts.alignments(program, each) for each in call.args[1:])
            alike = [divided, *(each for each in given if facts.order_of(each) == facts.order_of(divided))]
            doubts = min(
                (doubts_since(program, table.alignments[0], each) - own_joins for each in alike), key=len
            )
            if all(may_be_assumed(program, node) for node in doubts):
                yield Placement(anchor, table, doubts=doubts)


def _by_label(program: Program, anchor: ast.stmt, step: Site, call: ast.Call) -> Iterator[Placement]:
    starts = program.graph.at(anchor)
    if len(starts) != 1:
        return
    made = [
        (operation.site.tick, version.value.alignment)
        for operation in upstream(program.graph, call)
        for version in operation.outputs
        if version.value.alignment
    ]
    later = [alignment for tick, alignment in made if tick > starts[0].site.tick]
    for table in tables_near(program, anchor, step.statement):
        order, index = table.alignments[0][:2]
        is_frame = facts.container_of(program, table.alignments) == "pandas"
        is_used = any(alignment.order is order for _, alignment in made)
        # It is a part of an earlier frame that goes on to the split, whose other rows would all be held out.
        is_part = any(each.labels == index and each.order.site.tick < order.site.tick for each in later)
        if is_frame and index and index.kind != "repeated" and is_used and not is_part:
            way = way_of_labels(program, index, call)
            if way is not None and all(each.operation.site.tick > starts[0].site.tick for each in way):
                yield Placement(anchor, table, way)


def way_of_labels(program: Program, start: Index, call: ast.Call) -> list[Renumbering] | None:
    """To a frame that holds the rows of a split in their places, if it takes arrays."""
    divided = divided_table(program, call)
    order, between = facts.order(program, divided), upstream(program.graph, call)
    beside = (
        each.alignments for each in tables_near(program, program.statement(call), program.statement(call))
    )
    ends = [
        found[0].labels
        for found in (facts.alignments(program, divided), *beside)
        if found and facts.order_of(found) == order
    ]
    ways = (renumberings(start, end, between) for end in dict.fromkeys(ends) if end)
    return min((way for way in ways if way is not None), key=len, default=None)
