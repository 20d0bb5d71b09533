"""Moves the steps behind some rows into every cross-validation of those rows."""

import ast
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from leaklint.checks.leak import Leak
from leaklint.rewrites.pipeline.by_column import ByColumn
from leaklint.rewrites.pipeline.chain import PipelineStep, picked_rows, route, steps_in_slice
from leaklint.rewrites.pipeline.columns import ColumnHistory, column_history
from leaklint.rewrites.pipeline.dead_writes import only_folds_read
from leaklint.rewrites.pipeline.helpers import Helper, takes_model_and_rows
from leaklint.rewrites.pipeline.leftovers import Leftovers
from leaklint.rewrites.pipeline.loops import FoldLoop
from leaklint.rewrites.pipeline.moving import can_refit, check_chain, prepare_named_steps
from leaklint.rewrites.pipeline.scoring import Scoring, scoring_function
from leaklint.rewrites.pipeline.searches import Search, search_of
from leaklint.rewrites.pipeline.uses import PipelineUse, Use
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import reads_in
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.safety import make_divisible
from leaklint.rewrites.tables.samplers import prepare_sampler

# Each call that fits a model, the call of the function around it, and the call that cuts its rows.
FoldCalls = tuple[tuple[ast.AST, ast.AST | None, ast.AST], ...]


def move_whole_chain(program: Program, leak: Leak) -> Rewrite:
    """The steps before the reported one stand outside the folds too, so they go along."""
    return _move(program, leak, with_earlier=True)


def move_from_reported_step(program: Program, leak: Leak) -> Rewrite:
    return _move(program, leak, with_earlier=False)


def move_written_steps(program: Program, leak: Leak) -> Rewrite:
    """All writes into one frame share a rewrite, which is worked out once."""
    folds = fold_calls(leak)
    histories = [_history(use)[0] for use in uses_of(Editor(program), folds)]
    if not all(any(is_reported(program, write.step, leak) for write in each.writes) for each in histories):
        raise Inapplicable("the step does not write into the frame that is cross-validated")
    by_column = ByColumn(Editor(program))
    for history in histories:
        by_column.covered(history)
    for write, refusal in by_column.refusals.items():
        require(not is_reported(program, write.step, leak), str(refusal))
    return program.view(_move_writes, folds)


def move_into_helper(program: Program, leak: Leak) -> Rewrite:
    """A helper that both splits and cross-validates the rows gets the steps with its model."""
    calls = [call for call, _, _ in fold_calls(leak)]
    helpers = {program.function(node) for node in program.nodes if scoring_function(program, node)}
    own = (call in program and program.function(call) in helpers for call in calls)
    if not calls or not all(own) or not all(takes_model_and_rows(program, call) for call in calls):
        raise Inapplicable
    with suppress(Inapplicable):
        return move_written_steps(program, leak)
    return move_whole_chain(program, leak)


def _move(program: Program, leak: Leak, *, with_earlier: bool) -> Rewrite:
    editor = Editor(program)
    uses = uses_of(editor, fold_calls(leak))
    for use in uses:
        if isinstance(use, PipelineUse):
            use.lift_to_callers()
            way = route(program, use.rows)
            if not use.repeats and (found := picked_rows(program, way.source)):
                use.source, use.positions = found
        steps = _steps_to_move(program, use, leak, with_earlier)
        require(
            not (use.positions and any(step.resamples for step in steps)),
            "the rows are a part of the resampled ones",
        )
        make_divisible(editor, steps[0].rows, [s.maker for s in steps if isinstance(s.maker, ast.expr)])
        _plan(use, steps)
    return _write(editor, uses, _leftovers(editor, uses, [step for use in uses for step in use.steps]))


def _history(use: Use) -> tuple[ColumnHistory, list[PipelineStep]]:
    """Also gives the steps between the frame and the folds, which move along."""
    later = use.program.view(steps_in_slice, use.rows)
    use.source = later[0].rows if later else use.rows
    return use.program.view(column_history, use.source), later


def _move_writes(program: Program, folds: FoldCalls) -> Rewrite:
    """The writes go if only the folds read them. Otherwise the folds get the columns from before them."""
    editor = Editor(program)
    uses, by_column = uses_of(editor, folds), ByColumn(editor)
    histories, later = zip(*map(_history, uses), strict=True)
    covered = [by_column.covered(history) for history in histories]
    writes = list(covered[0])
    require(writes and all(list(other) == writes for other in covered), "the folds follow different steps")
    for use, history, own, steps in zip(uses, histories, covered, later, strict=True):
        require(
            program.function(use.rows) is program.function(writes[0].statement), "the frame is out of reach"
        )
        _plan(use, [*by_column.as_steps(use, history, own, steps), *steps])
    pairs = zip(uses, histories, strict=True)
    is_converted = any(
        history.frame is not use.source and use.steps[0].is_by_column for use, history in pairs
    )
    is_dead = not (any(later) or is_converted or by_column.recoded) and only_folds_read(
        program, writes, list(histories)
    )
    steps = [write.step for write in writes] if is_dead else [step for steps in later for step in steps]
    leftovers = _leftovers(editor, uses, steps, [write.statement for write in writes if is_dead])
    if not is_dead:
        before = editor.fresh(f"{writes[0].table.id}_raw", f"{writes[0].table.id}_before")
        editor.insert_before(writes[0].statement, f"{before} = {writes[0].table.id}.copy()")
    for use, history, own in zip(uses, histories, covered, strict=True):
        text = program.text(use.rows) if is_dead else by_column.raw_features(use, history, own, before)
        leftovers.provide(use.steps[0].rows, use.rows, text)
    return _write(editor, uses, leftovers)


def _plan(use: Use, steps: list[PipelineStep]) -> None:
    check_chain(use.editor, steps, use.labels, use.model)
    for sampler in (step.applied for step in steps if step.resamples):
        prepare_sampler(use.editor, sampler)
    use.plan(steps)


def _leftovers(
    editor: Editor, uses: list[Use], steps: list[PipelineStep], dead: Sequence[ast.stmt] = ()
) -> Leftovers:
    prepare_named_steps(editor, [step for use in uses for step in (*use.transforms, *use.parts)])
    steps = [*steps, *(step for use in uses for step in use.more_steps)]
    routes = [way for use in uses for way in use.routes]
    return Leftovers(editor, steps, routes, [node for use in uses for node in use.dropped], dead)


def _write(editor: Editor, uses: list[Use], leftovers: Leftovers) -> Rewrite:
    for use in uses:
        use.write(leftovers)
    uses[0].code[:0] = leftovers.clear(uses[0].anchor)
    for use in uses:
        if use.code:
            editor.insert_before(use.anchor, "\n".join(use.code))
    return editor.finish()


def fold_calls(leak: Leak) -> FoldCalls:
    """A leak across one split has no folds, and gives its other fits."""
    folded = [each for each in leak.evaluations if each.over_folds or leak.code not in ("LL104", "LL202")]
    sites = ((each.fit.site, each.split.site) for each in folded if each.fit and each.split)
    return tuple(
        dict.fromkeys((fit.node, getattr(fit.caller, "node", None), split.node) for fit, split in sites)
    )


def uses_of(editor: Editor, folds: FoldCalls) -> list[Use]:
    """One for each place where a leak crosses folds, in the order of the page."""
    program = editor.program
    uses: dict[ast.AST, Use] = {}
    for call, caller, split in folds:
        require(call in program and split in program, "the folds are cut in another file")
        if not isinstance(call, ast.Call) or not isinstance(split, ast.Call):
            raise Unproven("the model is not fitted in a loop over a splitter")
        use: Use
        is_local = caller and caller in program and program.calls.function(caller) is program.function(split)
        if isinstance(caller, ast.Call) and is_local and takes_model_and_rows(program, call):
            use = Helper(editor, call, caller)
        elif scoring_function(program, call):
            use = Scoring(editor, call)
        elif made := search_of(program, call):
            use = Search(editor, call, made)
        else:
            use = FoldLoop(editor, call, split)
        uses.setdefault(use.loop if isinstance(use, FoldLoop) else use.rows, use)
    require(uses, "no folds are known")
    anchors = Counter(use.anchor for use in uses.values())
    for use in uses.values():
        use.shares_anchor = anchors[use.anchor] > 1
    return sorted(uses.values(), key=lambda use: program.position(use.rows))


def _steps_to_move(program: Program, use: Use, leak: Leak, with_earlier: bool) -> list[PipelineStep]:
    steps = steps_in_slice(program, use.source if use.positions else use.rows)
    first = next((index for index, step in enumerate(steps) if is_reported(program, step, leak)), None)
    if first is None:
        raise Unproven("work that a pipeline cannot repeat lies between the step and the folds")
    while with_earlier and first and can_refit(program, steps[first - 1]):
        first -= 1
    while steps[first].is_function:
        first += 1
    return steps[first:]


def is_reported(program: Program, step: PipelineStep, leak: Leak) -> bool:
    node = leak.site.node
    if step.fit:
        return program.within(node, step.fit) and not program.within(node, step.rows)
    if program.statement(node) is program.statement(step.applied):
        return program.within(node, step.applied)
    names = (read for read in reads_in(step.applied) if not program.within(read, step.rows))
    return any(program.within(node, part) for part in [step.applied, *map(program.variables.resolved, names)])
