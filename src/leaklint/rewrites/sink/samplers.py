"""Takes a sampler out wherever it stands, and resamples the training side just below the split."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist.sides import side_targets
from leaklint.rewrites.plans.division import crossed_splits
from leaklint.rewrites.plans.slices import chop, downstream
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import method_name, reads_in, receiver, same
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import converted, holds_at
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import column_key, drops_columns
from leaklint.rewrites.tables.holdout import splitting_call
from leaklint.rewrites.tables.samplers import (
    other_readers,
    prepare_sampler,
    require_no_other_model,
    sampler_inputs,
)
from leaklint.rewrites.tables.strata import guard_split
from leaklint.rewrites.tables.vocabulary import STEP_FUNCTIONS
from leaklint.rewrites.traits import having


def resample_after_split(program: Program, leak: Leak) -> Rewrite:
    editor, call = Editor(program), leak.site.node
    inputs = sampler_inputs(program, call) if method_name(call) else []
    if not inputs or not call.args:
        raise Inapplicable("no sampler of imbalanced-learn does it")
    splits = [splitting_call(program, split.site.node) for split in crossed_splits(leak)]
    require(splits, "the resampled rows are not cut from one table with the held-out rows")
    prepare_sampler(editor, call)
    conditions = {split.site.condition for split in crossed_splits(leak)}
    require(
        all(set(leak.site.condition) <= set(each) for each in conditions),
        "the sampler runs only under a condition",
    )
    require(len(program.graph.at(call)) == 1, "the same sampler also serves other rows")
    _check_readers(editor, call, splits)
    sampler = _sampler_at(editor, receiver(call), splits)
    for split in dict.fromkeys(splits):
        sides = ", ".join(side_targets(program, split)[::2])
        require(sides and len(split.args) == 2, "the split does not give just features and labels")
        _check_way(editor, call, split)
        guard_split(editor, call, split)
        editor.insert_after(program.statement(split), f"{sides} = {sampler}.{method_name(call)}({sides})")
    _take_out(editor, call, inputs)
    return editor.finish()


def _check_way(editor: Editor, call: ast.Call, split: ast.Call) -> None:
    """The split must get tables of the kind that the sampler got."""
    program = editor.program
    nodes = [
        each.site.node for each in chop(program.graph, call, split) if each.kind not in ("bind", "branch")
    ]
    for node in nodes:
        require(node in program, "the resampled rows pass through another file")
        is_handed_on = (
            isinstance(node, ast.Tuple | ast.List | ast.Attribute)
            or converted(program, node)
            or program.callee(node) == "sklearn.utils.shuffle"
            or node in program.view(_own_calls)
        )
        is_scaling = program.callee(node).rpartition(".")[2] in STEP_FUNCTIONS
        is_step = is_scaling or method_name(node) in ("fit", "fit_transform", "transform")
        is_framed = (
            program.callee(node) in ("pandas.DataFrame", "pandas.Series")
            or getattr(node, "attr", "") == "columns"
        )
        if not (is_handed_on or is_step or is_framed):
            require(_only_regroups(program, call, node), "the resampled rows are worked on before the split")
            editor.caveat("The sampler now gets the columns that the split gets")
        editor.expect(not is_step, "The steps between the sampler and the split now come before the sampler")
    columns = {
        each.column for table in (call.args[-1], split.args[1]) for each in facts.observed(program, table)
    }
    require(len(columns - {None}) < 2, "the split has other labels than the sampler")
    labels = [each.site.node for each in program.graph.backward_slice(program.graph.at(split.args[1]))]
    require(
        not any(method_name(node) == "fit_transform" and node in nodes for node in labels),
        "the labels are encoded after the sampler",
    )


def _only_regroups(program: Program, sampler: ast.Call, node: ast.AST) -> bool:
    """Whether code only puts columns side by side, or picks or casts some. That goes by the rows' labels."""
    labels = {each.labels for table in sampler.args for each in facts.alignments(program, table)}
    is_aligned = len(labels - {None}) <= 1 and (
        None not in labels or "concat" not in program.view(facts.words)
    )
    is_joined = program.callee(node) in having("put-side-by-side")
    is_picked = isinstance(node, ast.Subscript) and column_key(program, node)
    is_dropped = isinstance(node, ast.Call) and method_name(node) == "drop" and drops_columns(node)
    return is_aligned and bool(
        is_joined or is_picked or is_dropped or method_name(node) in ("astype", "copy")
    )


def _own_calls(program: Program) -> set[ast.AST]:
    return {each.site.caller.node for each in program.graph.operations if each.site.caller}


def _check_readers(editor: Editor, call: ast.Call, splits: list[ast.Call]) -> None:
    """Code that read the resampled rows now gets the original ones."""
    program, graph = editor.program, editor.program.graph
    passed = (each for split in splits for each in (*chop(graph, call, split), *downstream(graph, split)))
    callers = {site.node for each in passed for site in each.site.callers()}
    others = [each for each in other_readers(program, call, splits) if each.kind != "bind"]
    require_no_other_model(others)
    is_read = any(each.site.node not in callers for each in others)
    editor.expect(not is_read, "What is shown or saved of the resampled rows is now of the original ones")


def _take_out(editor: Editor, call: ast.Call, inputs: list[ast.expr]) -> None:
    program, statement = editor.program, editor.program.statement(call)
    require(
        getattr(statement, "value", None) is call and not Lines(program, statement).comments_inside,
        "the sampler's results are not unpacked",
    )
    function = program.function(call)
    editor.expect(
        function is None or len(function.body) > 3, f"`{function and function.name}` no longer resamples"
    )
    targets = getattr(statement, "targets", [])
    names = [name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)]
    require(not any(map(program.may_be_read_unseen, names)), "code elsewhere may read the resampled rows")
    if targets and same(targets[0], ast.Tuple(inputs)) and len(program.block(statement)) > 1:
        editor.discard(statement)
    else:
        editor.replace(call, ", ".join(map(program.text, inputs)))


def _sampler_at(editor: Editor, sampler: ast.expr, splits: list[ast.Call]) -> str:
    """A sampler that is local to another function is made anew."""
    program, variables = editor.program, editor.program.variables
    if all(holds_at(program, sampler, split) for split in splits):
        return editor.copied(sampler)
    binding = variables.definition(sampler) if isinstance(sampler, ast.Name) else None
    if binding and (made := variables.assigned(binding)):
        definition = program.statement(made)
        is_own = getattr(definition, "targets", []) == [binding] and variables.readers(binding) == [sampler]
        require(is_own, "other code uses the sampler too")
        editor.discard(definition)
        sampler = made
    for read in reads_in(sampler):
        variable = variables.variable(read.id, read)
        is_shared = all(variable is variables.variable(read.id, split) for split in splits)
        owners = {program.parent(program.function(each) or each) for each in (read, *splits)}
        is_shared |= read.id == "self" and len(owners) == 1
        require(is_shared and len(variable.bindings) == 1, "the sampler's settings are out of reach there")
    return editor.copied(sampler)
