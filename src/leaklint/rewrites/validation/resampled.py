"""Keras cuts its validation rows from resampled rows. They are split off before the sampler instead."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.pipeline.leftovers import is_spent
from leaklint.rewrites.plans.division import first_cut
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, require
from leaklint.rewrites.sink.chain import is_display
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, call_text, names_in
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import holds_at
from leaklint.rewrites.tables.holdout import SEED, SPLITTER
from leaklint.rewrites.tables.options import has_per_row_option
from leaklint.rewrites.tables.samplers import prepare_sampler, sampler_inputs


def validate_on_real_rows(program: Program, leak: Leak) -> Rewrite:
    editor, statement, fit = Editor(program), leak.site.statement, first_cut(leak).split.site.node
    inputs = sampler_inputs(program, leak.site.node)
    share = argument(fit, None, "validation_split") if isinstance(fit, ast.Call) and fit in program else None
    if not isinstance(fit, ast.Call) or share is None or not inputs or not isinstance(statement, ast.Assign):
        raise Inapplicable("no sampler feeds a `validation_split`")
    require(program.function(fit) is program.function(statement), "the model is fitted in another function")
    variables, results = program.variables, list(names_in(statement.targets[0]))
    given = [argument(fit, 0, "x"), argument(fit, 1, "y")]
    is_direct = [isinstance(one, ast.Name) and variables.definition(one) for one in given] == results
    require(is_direct, "the resampled rows are worked on before the fit")
    others = {
        program.statement(read) for name in results for read in variables.readers(name) if read not in given
    }
    is_private = all(isinstance(other, ast.Expr) and is_display(program, other) for other in others)
    at = statement if is_private else program.statement(fit)
    wishes = ("X_fit", "X_val", "y_fit", "y_val")
    is_over = not is_private and all(
        program.is_taken(name) and is_spent(program, name, [at]) for name in wishes
    )
    x_fit, x_val, y_fit, y_val = wishes if is_over else map(editor.fresh, wishes)
    head = f"{x_fit}, {x_val}, {y_fit}, {y_val} = {editor.imported(SPLITTER, at)}"
    options = [f"test_size={program.text(share)}", f"stratify={program.text(inputs[1])}", SEED]
    lines = [call_text(head, [*map(program.text, inputs), *options])]
    if is_private:
        editor.replace(inputs[0], x_fit)
        editor.replace(inputs[1], y_fit)
        require(variables.same_at(share, statement), "the share of validation rows is set later")
    else:  # the others keep their rows, and the network's are resampled anew
        is_changed = any(variables.variable(name.id, name).changes for name in results)
        require(
            holds_at(program, statement.value, at) and not is_changed, "other code reads the resampled rows"
        )
        require(not has_per_row_option(program, fit, [*given]), "another argument goes with the rows")
        lines.append(
            f"{x_fit}, {y_fit} = {editor.copied(statement.value, {inputs[0]: x_fit, inputs[1]: y_fit})}"
        )
        for table, name in zip(filter(None, given), (x_fit, y_fit), strict=True):
            editor.replace(table, name)
    editor.insert_before(at, "\n".join(lines), above_comments=False)
    editor.replace(program.parent(share) or share, f"validation_data=({x_val}, {y_val})")
    prepare_sampler(editor, statement.value)
    return editor.finish()
