"""Transforms held-out rows with the step that was fitted on the training rows."""

import ast
import re

from leaklint.checks.leak import Leak
from leaklint.rewrites.pipeline.moving import made_anew
from leaklint.rewrites.restrict.counterparts import are_alike, require_same_names, shape, training_learners
from leaklint.rewrites.restrict.narrowing import site_learner
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import arguments, method_name, receiver, same
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import holds_at
from leaklint.rewrites.syntax.variables import Binding
from leaklint.rewrites.tables.columns import literal_names
from leaklint.rewrites.tables.facts import aligned, has_columns
from leaklint.rewrites.tables.learners import Learner, learner, learners_in
from leaklint.rewrites.tables.steps import constructor, let_pass_new_rows, name_for, needs_positive_numbers
from leaklint.rewrites.tables.vocabulary import STEP_FUNCTIONS


def reuse_fitted_step(program: Program, leak: Leak) -> Rewrite:
    editor, own = Editor(program), site_learner(program, leak)
    if own.kind != "step":
        raise Inapplicable("nothing is fitted")
    steps = []
    for found in learners_in(program, leak.site.statement):
        if found.kind == "step" and (aligned(program, found.data, own.data)):
            counterpart = find_counterpart(program, leak, found)
            require_same_names(program, counterpart.data, found.data)
            name = fitted_name(editor, counterpart)
            for refit in [*refits_between(program, counterpart, found), found]:
                _stop_fitting(editor, refit, counterpart, name)
            steps.append(receiver(counterpart.call))
    let_pass_new_rows(editor, steps)
    return editor.finish()


def give_own_step(program: Program, leak: Leak) -> Rewrite:
    """One object is fitted to column after column. This column gets a step of its own."""
    editor, own = Editor(program), site_learner(program, leak)
    step = receiver(own.call) if own.kind == "step" and own.applies else None
    binding = program.variables.definition(step) if isinstance(step, ast.Name) else None
    made = program.variables.assigned(binding)
    if binding is None or not isinstance(step, ast.Name) or not isinstance(made, ast.Call):
        raise Inapplicable("no named step is fitted")
    counterpart, reads = find_counterpart(program, leak, own), program.variables.readers(binding)
    fitted = receiver(counterpart.call)
    uses = (getattr(program.parent(read), "attr", "") for read in reads)
    is_spent = all(use == own.name for use in uses) and not program.may_be_read_unseen(step.id)
    require(is_spent and fitted in reads and len(reads) > 2, "other code uses the fitted step")
    require(holds_at(program, made, fitted) and not own.labels, "the step cannot be made anew")
    require_same_names(program, counterpart.data, own.data)
    columns = literal_names(program, shape(program, own.data).key) or ()
    stem = "_".join(columns).lower() if len(columns) == 1 else re.sub("_?test_?", "", program.text(own.data))
    name = editor.fresh(*[f"{stem}_{step.id}"] * stem.isidentifier(), f"own_{step.id}")
    editor.insert_before(
        program.statement(fitted), f"{name} = {made_anew(editor, made)}", above_comments=False
    )
    editor.replace(fitted, name)
    editor.replace(own.call.func, f"{name}.{own.applies}")
    return editor.finish()


def share_one_scaler(program: Program, leak: Leak) -> Rewrite:
    """`scale(X_train)` and `scale(X_test)` become one scaler."""
    editor, own = Editor(program), site_learner(program, leak)
    counterparts = [found for found in training_learners(program, leak, own) if found.name == own.name]
    if own.name not in STEP_FUNCTIONS:
        raise Inapplicable("no function scales")
    require(len(counterparts) == 1, "the training side has no such step")
    counterpart, statement = counterparts[0], program.statement(counterparts[0].call)
    require(len(arguments(counterpart.call)) == len(arguments(own.call)) == 1, "the function has settings")
    require(
        _runs_before(program, counterpart.call, own.call) and are_alike(program, counterpart.data, own.data),
        "the two sides may not have the same columns",
    )
    require(has_columns(program, counterpart.data), "a scaler takes no single column")
    require(
        own.name != "minmax_scale" or not needs_positive_numbers(program, own.call),
        "a held-out value may fall outside the training range",
    )
    name = editor.fresh("scaler")
    made = editor.imported(f"sklearn.preprocessing.{STEP_FUNCTIONS[own.name]}", statement)
    editor.insert_before(statement, f"{name} = {made}()", above_comments=False)
    editor.replace(counterpart.call.func, f"{name}.fit_transform")
    editor.replace(own.call.func, f"{name}.transform")
    return editor.finish()


def find_counterpart(program: Program, leak: Leak, own: Learner) -> Learner:
    """The latest fit of the same kind of step on the same columns of the training rows."""
    made = constructor(program, receiver(own.call))
    candidates = [
        found
        for found in training_learners(program, leak)
        if found.kind == "step"
        and _runs_before(program, found.call, own.call)
        and (same(receiver(found.call), receiver(own.call)) or (made and same(made, _made(program, found))))
    ]
    alike = [found for found in candidates if are_alike(program, found.data, own.data)]
    if not alike and len(candidates) == 1:
        keys = [literal_names(program, shape(program, found.data).key) for found in (*candidates, own)]
        alike = candidates if None in keys else []
    if not alike:
        raise Unproven("the training side has no such step")
    require(set(program.loops(alike[-1].call)) <= set(program.loops(own.call)), "it is refitted in a loop")
    return alike[-1]


def _made(program: Program, found: Learner) -> ast.Call | None:
    return constructor(program, receiver(found.call))


def _runs_before(program: Program, first: ast.Call, second: ast.Call) -> bool:
    if program.statement(first) is program.statement(second):
        return (first.lineno, first.col_offset) < (second.lineno, second.col_offset)
    return program.dominates(first, second)


def _holder(program: Program, found: Learner) -> Binding | None:
    """The variable that holds the step once this call has fitted it."""
    step, statement = receiver(found.call), program.parent(found.call)
    if isinstance(step, ast.Name):
        return program.variables.definition(step)
    is_kept = found.name == "fit" and isinstance(statement, ast.Assign)
    return statement.targets[0] if is_kept and isinstance(statement, ast.Assign) else None


def fitted_name(editor: Editor, counterpart: Learner) -> str:
    """What the training side's step is called. It gets a name if it has none."""
    program, step = editor.program, receiver(counterpart.call)
    if not isinstance(step, ast.Call):
        return program.text(step)
    if isinstance(holder := _holder(program, counterpart), ast.Name):
        return holder.id
    name, statement = name_for(editor, step), program.statement(counterpart.call)
    line = Lines(program, statement).dedented(f"{name} = {program.text(step)}")
    editor.insert_before(statement, line, above_comments=False)
    editor.replace(step, name)
    return name


def _fits(program: Program) -> dict[str, list[Learner]]:
    """Every fit, by the text of its step."""
    fits: dict[str, list[Learner]] = {}
    for node in program.nodes:
        if (found := learner(program, node)) and found.kind == "step":
            fits.setdefault(ast.unparse(receiver(found.call)), []).append(found)
    return fits


def refits_between(program: Program, counterpart: Learner, last: Learner) -> list[Learner]:
    """The counterpart's step is also refitted on other held-out rows on the way. Those calls change too."""
    holder = _holder(program, counterpart)
    name = holder.id if isinstance(holder, ast.Name) else ast.unparse(receiver(counterpart.call))
    if holder is None and isinstance(receiver(counterpart.call), ast.Call):
        return []
    for read in program.variables.readers(holder) if holder else ():
        is_early = program.position(read) < program.position(last.call)
        require(not is_early or not _may_be_refitted(program, read), "the step is handed on")
    leaking = program.view(_leaking_refits)
    loops = set(program.loops(last.call)) - set(program.loops(counterpart.call))
    between = []
    for other in program.view(_fits).get(name, []):
        step = receiver(other.call)
        is_same_step = not isinstance(step, ast.Name) or holder in program.variables.definitions(step)
        if other.call in (counterpart.call, last.call) or not is_same_step:
            continue
        require(
            program.function(other.call) is program.function(counterpart.call), "a function refits the step"
        )
        is_between = (
            program.position(counterpart.call) <= program.position(other.call) <= program.position(last.call)
        )
        if is_between or loops & set(program.loops(other.call)):
            is_alike = are_alike(program, other.data, last.data) or are_alike(
                program, other.data, counterpart.data
            )
            require(other.call in leaking and is_alike, "the step is fitted on something else on the way")
            between.append(other)
    return between


def _leaking_refits(program: Program) -> set[ast.AST]:
    return {leak.site.node for leak in program.analysis.leaks if leak.code in ("LL103", "LL503")}


def _may_be_refitted(program: Program, step: ast.Name) -> bool:
    """Under a second name, or by a helper."""
    user = program.parent(step)
    function = program.calls.function(program.parent(user) if isinstance(user, ast.keyword) else user)
    inside = ast.walk(function) if function else ()
    return isinstance(user, ast.Assign) or any("fit" in (method_name(node) or "") for node in inside)


def _stop_fitting(editor: Editor, refit: Learner, counterpart: Learner, name: str) -> None:
    program, call = editor.program, refit.call
    statement = program.statement(call)
    require(len(arguments(call)) == len(refit.tables), "the fit takes other arguments")
    require(
        not Lines(program, statement).comments_within(call) or len(refit.tables) == 1, "a comment is in it"
    )
    own, kept = _holder(program, refit), _holder(program, counterpart)
    is_whole = getattr(statement, "value", None) is call and not refit.applies
    if own is not None and own is not kept:
        _merge(editor, own, refit, counterpart, name)
    elif kept is not None:
        require(program.variables.definition_at(name, call) is kept, "the fitted step is gone")
    if is_whole and (isinstance(statement, ast.Expr) or own is not kept):
        if own is None or program.statement(own) is not statement:
            editor.discard(statement)
    elif not refit.applies:
        editor.replace(call, name)
    else:
        editor.replace(receiver(call), name)
        editor.rename_attribute(call.func, refit.applies)
        if refit.labels:
            editor.drop_last_argument(call)


def _merge(editor: Editor, own: Binding, refit: Learner, counterpart: Learner, name: str) -> None:
    """The held-out side's own step goes, and its readers get the training side's."""
    program, variables = editor.program, editor.program.variables
    definition, kept = program.statement(own), _holder(program, counterpart)
    if not isinstance(definition, ast.Assign) or not isinstance(own, ast.Name) or len(definition.targets) > 1:
        raise Unproven("the held-out side's step is not plainly assigned")
    require(not program.may_be_read_unseen(own.id), "a magic may read it")
    for read in variables.readers(own):
        call = program.parent(program.parent(read) or read)
        if call is not refit.call and call is not None:
            require(learner(program, call) is None and variables.definition(read) is own, "it has other uses")
            require(_runs_at_or_after(program, refit.call, read), "it is set up before it is fitted")
            later = Learner(call if isinstance(call, ast.Call) else refit.call, *refit[1:])
            require(not refits_between(program, counterpart, later), "the training side's step is refitted")
            editor.replace(read, name)
        if kept is not None:
            bindings = variables.variable(name, read).bindings
            span = range(program.position(kept) + 1, program.position(read))
            require(
                not any(b is not own and program.position(b) in span for b in bindings), "the step is gone"
            )
    if definition.targets[0] is own:
        editor.discard(definition)


def _runs_at_or_after(program: Program, first: ast.AST, second: ast.AST) -> bool:
    return program.statement(first) is program.statement(second) or program.dominates(first, second)
