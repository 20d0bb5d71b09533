"""Cross-validates the training side alone, where a step cannot go into the folds of all rows."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.pipeline.scoring import scoring_function
from leaklint.rewrites.pipeline.searches import search_of
from leaklint.rewrites.pipeline.wrapping import fold_calls
from leaklint.rewrites.plans.models import is_delivered
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, Unsafe, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, has_unpacking
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice, bare, holds_at
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.holdout import counted_table, divided_table, is_holdout_call
from leaklint.rewrites.tables.options import has_fixed_folds, has_per_row_option
from leaklint.rewrites.tables.picking import rows_at
from leaklint.rewrites.tables.scarcity import has_many_components, has_many_neighbours, require_common_classes
from leaklint.rewrites.tables.sizes import SMALL, counts_rows, largest_count
from leaklint.rewrites.tables.vocabulary import PER_ROW_RESULTS
from leaklint.rewrites.traits import having
from leaklint.rewrites.validation.counterparts import recipe, tables_at
from leaklint.workflow.splits import Cut

_INNER_FOLDS = (
    "The folds are now cut from the training rows alone. The step stays outside them, so their score may "
    "still be a little high, and the test score is the one to report"
)


def fold_training_side(program: Program, leak: Leak) -> Rewrite:
    """The leak then crosses only an inner split, and untouched test rows are scored."""
    editor, calls = Editor(program), dict.fromkeys(call for call, _, _ in fold_calls(leak))
    try:
        for call in calls:
            _restrict(editor, call)
        editor.caveat(_INNER_FOLDS)
        return editor.finish(group=fold_training_side)
    except Unsafe:
        raise
    except Unproven as refusal:  # the reason why the step cannot move says more
        raise Inapplicable(str(refusal)) from None


def _restrict(editor: Editor, call: ast.AST) -> None:
    program = editor.program
    if call not in program or not isinstance(call, ast.Call) or has_unpacking(call):
        raise Unproven("the folds are not written out")
    search, name = search_of(program, call), scoring_function(program, call)
    require(search or (name and name not in having("give-each-row")), "the folds give a result for each row")
    fits = [fit for fit in program.analysis.workflow.fits if fit.site.node is call]
    require(not is_delivered(program.analysis.workflow, fits), "the model is meant to learn from all rows")
    first = 0 if search else 1
    rows, labels = argument(call, first, "X"), argument(call, first + 1, "y")
    if rows is None or labels is None:
        raise Unproven("the rows and labels are not written out")
    if any(not cut.side and cut.split.kind == "holdout" for cut in facts.cuts(program, rows)):
        return
    made = search or call
    model, folds = argument(made, 0, "estimator") or made, argument(made, None, "cv")
    is_counted = (folds and _goes_by_rows(program, folds)) or argument(call, None, "return_indices")
    is_fixed = is_counted or has_fixed_folds(program, made) or has_fixed_folds(program, call)
    is_tied = has_per_row_option(program, call, [rows, labels, model]) or counts_rows(program, call)
    is_large = has_many_neighbours(program, made) or program.view(has_many_components)
    require(not (is_fixed or is_tied or is_large), "a setting goes with the rows")
    require(
        program.view(facts.words).isdisjoint(PER_ROW_RESULTS), "later code reads a result for each fitted row"
    )
    require_common_classes(program, labels)
    cut = _scored_split(program, rows)
    for table in (rows, labels):
        editor.replace(bare(program, table), _training_side(editor, bare(program, table), cut))


def _goes_by_rows(program: Program, folds: ast.expr) -> bool:
    """Whether there may be a fold for each row."""
    made = program.calls.resolved(folds)
    count = argument(made, 0, "n_splits") if isinstance(made, ast.Call) else made
    return largest_count(program, count) > SMALL or any(
        facts.alignments(program, each) or facts.called(program, each).startswith("Leave")
        for each in backward_slice(program, folds)
    )


def _scored_split(program: Program, rows: ast.expr) -> Cut:
    """The training side of the latest split of these rows whose other side is scored."""
    scored = (cut for score in program.analysis.workflow.scores if score.rows for cut in score.rows.cuts)
    splits = [
        cut.split
        for cut in scored
        if cut.side and (node := cut.split.site.node) in program and is_holdout_call(program, node)
        if program.dominates(node, rows) and facts.aligned(program, divided_table(program, node), rows)
    ]
    require(splits, "no split of these rows stands above the folds")
    return Cut(max(splits, key=lambda split: split.site.tick), 0)


def _training_side(editor: Editor, table: ast.expr, cut: Cut) -> str:
    program, call = editor.program, cut.split.site.node
    for side in tables_at(program, table):
        binding = program.variables.definition_at(side.name, table)
        is_side = all(rows.last_cut == cut and not rows.resamplings for rows in side.rows)
        is_alike = side.recipe == recipe(program, table) and not side.changes
        if binding and is_side and is_alike and holds_at(program, table, binding):
            return side.name
    match program.parent(call):
        case ast.Assign([ast.Tuple([ast.Name() as positions, _])]) if counted_table(program, call.args[0]):
            is_kept = program.variables.definition_at(positions.id, table) is positions
            require(
                is_kept and facts.aligned(program, divided_table(program, call), table), "the rows differ"
            )
            return rows_at(editor, facts.container(program, table), program.text(table), positions.id, table)
    raise Unproven("no name holds the training side")
