"""Joins and reshapes between a step and its split, which keep the rows' places if they keep their number."""

import ast
from collections.abc import Iterable

from leaklint.rewrites.plans.slices import chop
from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, is_constant, method_name, same
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.sizes import new_shape
from leaklint.workflow.graph import Alignment
from leaklint.workflow.site import Site


def doubts_since(program: Program, start: Alignment, end: list[Alignment]) -> frozenset[ast.AST]:
    return _unsettled(program, (site for each in end for site in each.doubts - start.doubts))


def doubts_between(program: Program, step: ast.AST, split: ast.AST) -> frozenset[ast.AST]:
    made = ((each.site, each.outputs[0].value.alignment) for each in chop(program.graph, step, split))
    return _unsettled(program, (site for site, alignment in made if alignment and site in alignment.doubts))


def _unsettled(program: Program, doubts: Iterable[Site]) -> frozenset[ast.AST]:
    return frozenset(site.node for site in doubts if not _keeps_every_row(program, site.node))


def _keeps_every_row(program: Program, join: ast.AST) -> bool:
    """A left join with one row for each of its keys."""
    if join not in program or not isinstance(join, ast.Call):
        return False
    groups = (node for node in backward_slice(program, join) if method_name(node) == "groupby")
    keys = [argument(node, 0, "by") for node in groups if isinstance(node, ast.Call)]
    how = argument(join, None, "how")
    is_left = is_constant(how, "left") or (how is None and method_name(join) == "join")
    return is_left and any(same(key, argument(join, None, "on", "left_on")) for key in keys if key)


def may_be_assumed(program: Program, node: ast.AST) -> bool:
    """An inner join drops the rows that find no partner, and a reshape folds some. Both may be meant to."""
    if node not in program or not isinstance(node, ast.Call) or new_shape(program, node):
        return False
    return facts.called(program, node) != "merge" or is_constant(argument(node, None, "how"), "left")


def assume_same_rows(editor: Editor, doubts: frozenset[ast.AST]) -> None:
    program = editor.program
    require(
        all(may_be_assumed(program, node) for node in doubts),
        "a join or reshape may change the rows on the way to the split",
    )
    for name in sorted({facts.called(program, node) for node in doubts}):
        editor.caveat(f"It assumes that `{name}` neither adds nor drops rows on the way to the split")
