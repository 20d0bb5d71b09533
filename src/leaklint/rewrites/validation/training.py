"""Fits a model or a search on the training side, where it was fitted on the test rows too."""

import ast
import re
from contextlib import suppress

from leaklint.checks.leak import Leak
from leaklint.rewrites.pipeline.chain import fit_of
from leaklint.rewrites.plans.models import is_delivered
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, require
from leaklint.rewrites.syntax.editor import Editor, overlap, substituted
from leaklint.rewrites.syntax.history import edits, stored
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import (
    argument,
    arguments,
    has_unpacking,
    method_name,
    names_in,
    reads_in,
    receiver,
    same,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import bare, holds_at, is_parameter
from leaklint.rewrites.tables.facts import aligned, order_of, words
from leaklint.rewrites.tables.holdout import is_holdout_call
from leaklint.rewrites.tables.options import has_fixed_folds
from leaklint.rewrites.tables.scarcity import has_many_neighbours
from leaklint.rewrites.tables.vocabulary import PER_ROW_RESULTS
from leaklint.rewrites.validation.counterparts import Table, recipe, tables_at
from leaklint.workflow.evaluations import Evaluation
from leaklint.workflow.events import Fit, Score, Selection
from leaklint.workflow.rows import Rows

_OTHER_SIDE = re.compile(r"(?<![a-z])(test|val|valid|validation|dev|holdout)(?![a-z])", re.IGNORECASE)
_ROW_KEYWORDS = ("X", "x", "y", "sample_weight", "groups")
_SIZE_KEYWORDS = ("steps_per_epoch", "group", "qid", "base_margin", "init_score")


def fit_on_training_side(program: Program, leak: Leak) -> Rewrite:
    """Searches leave the test rows together, so that a step above them can follow."""
    own = program.view(_fit_on_training_side, leak.site.node, leak.code)
    parts = []
    for other in (each for each in program.analysis.leaks if each.code == leak.code == "LL301"):
        with suppress(Unproven):
            parts.append(program.view(_fit_on_training_side, other.site.node, other.code))
    edits = sorted({edit for part in parts for edit in part.edits}, key=lambda edit: (edit.cell, edit.start))
    if (
        not parts
        or overlap(edits)
        or any(part.caveats or "\n" in edit.text for part in parts for edit in part.edits)
    ):
        return own
    return Rewrite(
        tuple(edits), (min(part.extent for part in parts)[0], max(part.extent for part in parts)[1])
    )


def _fit_on_training_side(program: Program, call: ast.AST, code: str) -> Rewrite:
    leak = next(each for each in program.analysis.leaks if (each.site.node, each.code) == (call, code))
    require(call in program, "it stands in another file")
    if (
        not isinstance(call, ast.Call)
        or method_name(call) != "fit"
        or isinstance(leak.cause, Selection | Score)
    ):
        raise Inapplicable("the model is not trained by a call of `fit`")
    evaluation = next(
        (evaluation for evaluation in leak.evaluations if evaluation.prediction and evaluation.fit), None
    )
    predicted = evaluation.prediction.site.node if evaluation and evaluation.prediction else None
    held = (
        argument(predicted, 0, "X", "x") if isinstance(predicted, ast.Call) and predicted in program else None
    )
    if evaluation is None or held is None:
        raise Unproven("the test rows are not written out")
    editor = Editor(program)
    if _undoes_training(program, leak, call):
        editor.discard(program.statement(call))
        return editor.finish()
    tables = [*call.args[:2], *(given.value for given in call.keywords if given.arg in _ROW_KEYWORDS)]
    if not tables and isinstance(made := program.variables.resolved(receiver(call)), ast.Call):
        tables = [*filter(None, [argument(made, None, "data")])]  # of a formula
    require(not has_unpacking(call) and len(call.args) < 3, "the arguments are not written out")
    require(not argument(call, None, *_SIZE_KEYWORDS), "an argument depends on the number of rows")
    require(tables, "the rows are not given to `fit`")
    if isinstance(caller := leak.site.caller and leak.site.caller.node, ast.Call) and caller in program:
        tables = _at_caller(program, tables, caller)
    require(recipe(program, tables[0]) == recipe(program, held), "the test rows are prepared in another way")
    visible = [*tables_at(program, tables[0]), *_split_moved_up(editor, tables[0], evaluation)]
    side = _training_side(program, held, evaluation, visible)
    for table in tables:
        _narrow(editor, table, side)
    _check_purpose(editor, leak, call)
    return editor.finish()


def _undoes_training(program: Program, leak: Leak, call: ast.Call) -> bool:
    """Whether a model that stands fitted on the training side is fitted again, on the test side alone."""
    fits, model = program.analysis.workflow.fits, receiver(call)
    own = [fit for fit in fits if fit.site.node is call]
    if len(own) != 1 or not isinstance(program.parent(call), ast.Expr) or program.loops(call):
        return False
    require(program.view(words).isdisjoint(PER_ROW_RESULTS), "later code reads a result for each fitted row")
    before = fit_of(program, model)
    trained = [
        fit
        for fit in fits
        if fit.site.node is before and fit.made is own[0].made and "iterative" not in fit.traits
    ]
    is_held_out = all(evaluation.held.same_as(own[0].rows) for evaluation in leak.evaluations)
    if (
        not isinstance(before, ast.Call)
        or not trained
        or not is_held_out
        or any(fit.rows.overlaps(own[0].rows) for fit in trained)
    ):
        return False
    given = [[recipe(program, each) for each in arguments(node)] for node in (before, call)]
    return (
        given[0] == given[1] and same(receiver(before), model) and holds_at(program, receiver(before), call)
    )


def _at_caller(program: Program, tables: list[ast.expr], caller: ast.Call) -> list[ast.expr]:
    """Where a helper only fits what it is given, its caller has to give it the training side."""
    bindings = [program.variables.definition(t) if isinstance(t, ast.Name) else None for t in tables]
    passed = [
        program.calls.passed(caller, binding)
        for binding in bindings
        if isinstance(binding, ast.arg)
        and is_parameter(program, binding)
        and len(program.variables.readers(binding)) == 1
    ]
    given = [value for value in passed if value and value in arguments(caller)]
    return given if len(given) == len(tables) and program.calls.function(caller) else tables


def _split_moved_up(editor: Editor, fit: ast.expr, evaluation: Evaluation) -> list[Table]:
    """A split that comes later is moved above the fit. Gives its sides."""
    program, found = editor.program, []
    for site in (cut.split.site for cut in evaluation.held.cuts if cut.split.kind == "holdout"):
        split = site.statement
        if (
            split not in program
            or program.block(split) is not program.block(fit)
            or not program.dominates(fit, split)
        ):
            continue
        require(is_holdout_call(program, site.node), "moving the split changes its rows")
        is_seeded = argument(site.node, None, "random_state") is not None
        require(is_seeded or "seed" not in program.view(words), "moving the split changes its rows")
        require(holds_at(program, split, fit), "the split's input is not ready")
        targets = [name for name in names_in(split) if isinstance(name.ctx, ast.Store)]
        require(
            not any(program.variables.definitions_at(name.id, split) for name in targets),
            "the names are in use before",
        )
        lines = Lines(program, split)
        editor.insert_before(
            program.statement(fit), "\n".join([*lines.comments_above, editor.copied(split) + lines.trailer])
        )
        editor.remove(split)
        for name in targets:
            seen = stored(program, name)
            order = order_of(each.alignment for each in seen if each.alignment)
            changes = len(program.variables.variable(name.id, name).changes)
            found.append(
                Table(
                    name.id,
                    recipe(program, name),
                    [each.rows for each in seen if each.rows],
                    order,
                    None,
                    changes,
                )
            )
    return found


def _training_side(
    program: Program, held: ast.expr, evaluation: Evaluation, tables: list[Table]
) -> list[Table]:
    """The tables of the rows that were left when the test rows were first set aside."""
    cuts = sorted(evaluation.held.cuts, key=lambda cut: cut.split.site.tick)
    first = next((cut for cut in cuts if cut.side and cut.split.kind != "clean"), None)

    def is_training(rows: Rows) -> bool:
        is_opposite = first is not None and rows.last_cut == first.opposite and not rows.resamplings
        return (is_opposite or rows.given_hint == "train") and not rows.overlaps(evaluation.held)

    found = [
        table for table in tables if all(map(is_training, table.rows)) and not _OTHER_SIDE.search(table.name)
    ]
    require(found, "no name holds the training side")
    side = [
        table for table in found if table.rows[0].same_as(found[0].rows[0]) and table.order == found[0].order
    ]
    for read in reads_in(held):
        changes = len(program.variables.variable(read.id, read).changes)
        alike = (table for table in side if table.recipe == recipe(program, read))
        require(all(table.changes == changes for table in alike), "only one side is changed")
    return side


def _narrow(editor: Editor, table: ast.expr, side: list[Table]) -> None:
    program = editor.program

    def part_of(whole: ast.expr) -> str | None:
        return next((each.name for each in side if each.recipe == recipe(program, whole)), None)

    if name := part_of(inner := bare(program, table)):
        editor.replace(inner, name)
        return
    made = program.variables.resolved(inner)
    for expression in dict.fromkeys((inner, made)):
        carried = (read for read in reads_in(expression) if aligned(program, read, expression))
        parts: dict[ast.AST, str] = {read: name for read in carried if (name := part_of(read))}
        if parts:
            if expression is not inner:
                require(
                    holds_at(program, made, table) and not edits(program, inner),
                    "the table has changed since",
                )
            editor.replace(inner, substituted(program, expression, parts))
            return
    raise Unproven("no name holds the training side of this table")


def _check_purpose(editor: Editor, leak: Leak, call: ast.Call) -> None:
    """A deliberate last fit on all rows must stay one."""
    program, workflow = editor.program, editor.program.analysis.workflow
    fits = [fit for fit in workflow.fits if fit.site.node is call]
    require(program.view(words).isdisjoint(PER_ROW_RESULTS), "later code reads a result for each fitted row")
    for fit in fits:
        made = fit.made.node
        if isinstance(made, ast.Call) and made in program:
            require(not has_fixed_folds(program, made), "the folds are of all rows")
            require(not _is_prefitted(program, made), "the model has seen the training rows")
            require(
                not has_many_neighbours(program, made), "it may need more rows than the training side has"
            )
        require(leak.code != "LL303" or "Tuned" in program.callee(made), "it needs unseen rows")
        is_held_out = any(evaluation.held.contains(fit.rows) for evaluation in leak.evaluations)
        is_called_so = _OTHER_SIDE.search(" ".join(read.id for read in reads_in(call)))
        require(is_called_so or not is_held_out, "these rows may be set aside for further training")
        is_refit = any(_is_earlier_fit(other, fit) for other in workflow.fits)
        require(not is_refit, "the model was already fitted on the training side")
    editor.expect(
        not is_delivered(workflow, fits),
        "The model that is saved, or that predicts new rows, now lacks the test rows too",
    )
    rows = {evaluation.held for evaluation in leak.evaluations}
    require(len({row.cuts for row in rows}) == 1, "the model is scored on several splits")


def _is_prefitted(program: Program, made: ast.Call) -> bool:
    inside = list(ast.walk(made))
    is_frozen = any(program.callee(node).endswith("FrozenEstimator") for node in inside)
    return is_frozen or any(getattr(node, "value", None) == "prefit" for node in inside)


def _is_earlier_fit(other: Fit, fit: Fit) -> bool:
    is_same_model = other.made.node is fit.made.node and other.site.node is not fit.site.node
    return is_same_model and other.site.tick < fit.site.tick and method_name(other.site.node) == "fit"
