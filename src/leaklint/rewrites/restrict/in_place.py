"""Learns from the training rows where the step stands, and applies the result to all rows."""

import ast
from functools import partial

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist.choosing import selector_for
from leaklint.rewrites.hoist.filters import spare_held_out_rows
from leaklint.rewrites.hoist.fixed_rows import KeptRows
from leaklint.rewrites.hoist.labelled import NamedLabels
from leaklint.rewrites.hoist.selector import TrainingRowsWriter
from leaklint.rewrites.plans.division import first_cut, unreported_statistics
from leaklint.rewrites.restrict.narrowing import narrow, site_learner
from leaklint.rewrites.restrict.subsets import training_rows
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.facts import origin
from leaklint.rewrites.tables.holdout import divided_table, splitting_call
from leaklint.rewrites.tables.learners import Learner
from leaklint.rewrites.tables.safety import require_safe
from leaklint.rewrites.traits import having


def fit_in_place(program: Program, leak: Leak) -> Rewrite:
    editor, own = Editor(program), site_learner(program, leak)
    return _fit(selector_for(editor, leak, own.data), leak, own)


def fit_on_kept_rows(program: Program, leak: Leak) -> Rewrite:
    """This only prepares: the split can then be hoisted by position, and holds out the same rows."""
    own = site_learner(program, leak)
    try:
        divided = divided_table(program, splitting_call(program, first_cut(leak).split.site.node))
        return _fit(KeptRows(Editor(program), leak.site.statement, origin(program, divided)), leak, own)
    except Unproven as refusal:
        raise Inapplicable(str(refusal)) from None


def _fit(selector: TrainingRowsWriter, leak: Leak, own: Learner) -> Rewrite:
    editor, program = selector.editor, selector.program
    others = unreported_statistics(leak, program.view(_reported))
    beside = (each.site.statement for each in others if each.site.node in program)
    narrowed = []
    for statement in dict.fromkeys([leak.site.statement, *beside]):
        selector.move_to(statement)
        # A subset by class would still be applied by the held-out rows' own labels.
        narrower = partial(
            training_rows,
            selector,
            takes_subsets=leak.level != "error" or own.name in having("relate-columns"),
        )
        narrowed += narrow(editor, statement, narrower, selector.lines)
    require(own in narrowed, "the training rows cannot be picked from the table that it learns from")
    require_safe(editor, narrowed)
    return finished(selector, leak)


def finished(selector: TrainingRowsWriter, leak: Leak) -> Rewrite:
    """Leaks across one split share the edits that hoist it, so their rewrites go in together."""
    if isinstance(selector, NamedLabels):
        spare_held_out_rows(selector, leak)
    selector.finish()
    group = next((evaluation.train.source for evaluation in leak.evaluations), None)
    return selector.editor.finish(group, prepares=selector.is_provisional)


def _reported(program: Program) -> set[ast.AST]:
    return {leak.site.statement for leak in program.analysis.leaks if leak.level != "note"}
