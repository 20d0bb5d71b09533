"""Recognises calls that do nothing but resample features and labels."""

import ast
from collections.abc import Sequence

from leaklint.rewrites.plans.slices import chop, downstream, reached, tables
from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import (
    argument,
    arguments,
    method_name,
    names_in,
    reads_in,
    receiver,
    same,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice, classes_in_slice
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.assertions import is_asserted
from leaklint.rewrites.tables.columns import is_along_columns
from leaklint.rewrites.tables.safety import avoid_arrow
from leaklint.rewrites.tables.scarcity import has_many_neighbours, has_rare_class, training_counts
from leaklint.rewrites.tables.sizes import counts_rows, largest_count, later_code
from leaklint.rewrites.tables.steps import constructor
from leaklint.rewrites.tables.vocabulary import SAMPLING
from leaklint.rewrites.traits import having
from leaklint.workflow.graph import Index, Operation

_USUAL_NEIGHBOURS = range(3, 11)  # fewer are asked for only where a class has next to no rows


def sampler_inputs(program: Program, call: ast.AST) -> list[ast.expr]:
    """The features and the labels of `fit_resample`, or of a function that only wraps it. Else empty."""
    if not isinstance(call, ast.Call):
        return []
    if method_name(call) in SAMPLING:
        given = [table for table in (argument(call, 0, "X"), argument(call, 1, "y")) if table]
        return given if len(given) == len(arguments(call)) == 2 else []
    function = program.calls.function(call)
    inner = [node for node in ast.walk(function) if method_name(node) in SAMPLING] if function else []
    if function is None or len(inner) != 1 or not _only_wraps(program, call, function, inner[0]):
        return []
    tables = sampler_inputs(program, inner[0])
    bindings = [program.variables.definition(table) for table in tables if isinstance(table, ast.Name)]
    passed = [program.calls.passed(call, binding) for binding in bindings if isinstance(binding, ast.arg)]
    return [table for table in passed if table] if len(passed) == 2 and all(passed) else []


def has_fixed_counts(program: Program, sampler: ast.Call) -> bool:
    """Class sizes and numbers of neighbours that suit all rows may be more than the training rows have."""
    wish = argument(sampler, None, "sampling_strategy", "ratio")
    neighbours = argument(sampler, None, "k_neighbors", "n_neighbors")
    made = backward_slice(program, wish) if wish else ()
    is_counted = neighbours and largest_count(program, neighbours) not in _USUAL_NEIGHBOURS
    return bool(is_counted) or any(isinstance(node, ast.Dict | ast.DictComp) for node in made)


def prepare_sampler(editor: Editor, call: ast.AST) -> None:
    """Raises `Unproven` unless the call works on the training side, and a splitter on its labels."""
    program, code = editor.program, editor.program.calls.function(call) or call
    made = (constructor(program, receiver(node)) for node in ast.walk(code) if method_name(node) in SAMPLING)
    require(
        not any(each and has_fixed_counts(program, each) for each in made),
        "a class size is typed in, and may be more than the training rows have",
    )
    require("sample_indices_" not in program.view(facts.words), "the positions of the drawn rows are read")
    require_free_size(program, call)
    for labels in sampler_inputs(program, call)[1:]:
        is_column = facts.container(program, labels) == "array" and facts.has_columns(program, labels)
        is_one_hot = not classes_in_slice(program, labels).isdisjoint(having("make-one-hot-labels"))
        require(not is_column and not is_one_hot, "the sampler also flattens the labels")
        require(not _needs_every_class(program, call, labels), "a class has too few rows for both sides")
        require(
            not _goes_by_new_index(program, call), "later code relies on the index that the sampler gives"
        )
        avoid_arrow(editor, labels)


def _needs_every_class(program: Program, sampling: ast.AST, labels: ast.expr) -> bool:
    """To find neighbours in it, or to give it a column."""
    is_blind = not classes_in_slice(program, sampling).isdisjoint(having("repeat-rows"))
    words = program.view(facts.words)
    is_listed = not words.isdisjoint(having("list-classes"))
    is_listed |= any(word.startswith(tuple(having("need-every-class"))) for word in words)
    return (is_listed or not is_blind) and has_rare_class(program, labels)


def _goes_by_new_index(program: Program, sampling: ast.AST) -> bool:
    """The held-out rows now keep their own labels, which the resampled training rows may have too."""
    later = [node for node in later_code(program, sampling) if isinstance(node, ast.expr)]
    joins = [node for node in later if isinstance(node, ast.Call) and program.callee(node) == "pandas.concat"]
    given = (each for table in sampler_inputs(program, sampling) for each in facts.alignments(program, table))
    if any(each.labels and _is_set_by_hand(each.labels) for each in given):
        is_beside = any(is_along_columns(join, None) for join in joins)
        return is_beside or any(getattr(node, "attr", "") == "index" for node in later)
    stacked = (
        node for join in joins if not is_along_columns(join, None) for node in later_code(program, join)
    )
    return any(method_name(node) in having("go-by-index") for node in stacked)


def _is_set_by_hand(index: Index) -> bool:
    node = getattr(index.key, "node", None)
    return index.kind == "repeated" or isinstance(node, ast.Assign) or method_name(node) == "set_index"


def _pairs_classes(program: Program, node: ast.AST) -> bool:
    """`p[y_test == 1] - p[y_test == 0]` and `ones.sample(len(zeros))` need classes of one size.

    So does code that pairs the rows of two halves.
    """

    def one_class(part: ast.expr) -> str | None:
        test = getattr(program.variables.resolved(part), "slice", None)
        return (
            ast.unparse(test) if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq) else None
        )

    if isinstance(node, ast.Call) and method_name(node) == "sample":
        return bool(
            one_class(receiver(node)) and argument(node, 0, "n") and not argument(node, None, "replace")
        )
    is_paired = isinstance(node, ast.BinOp | ast.Compare) or facts.called(program, node) in having(
        "pair-rows"
    )
    given = [part for each in facts.operands(node) if is_paired for part in getattr(each, "values", [each])]
    sides = {cut for each in given if facts.alignments(program, each) for cut in facts.cuts(program, each)}
    are_halves = any(cut.opposite in sides and getattr(cut.split, "size", 0) == 0.5 for cut in sides)
    return are_halves or len(set(map(one_class, given)) - {None}) > 1


def require_free_size(program: Program, resampling: ast.AST) -> None:
    require(not counts_rows(program, resampling), "a number of rows is typed in")
    is_paired = any(_pairs_classes(program, node) for node in later_code(program, resampling))
    require(not is_paired, "later code expects classes or sides of one size")
    fits = (node for node in later_code(program, resampling) if method_name(node) == "fit")
    is_crowded = program.view(training_counts) and any(has_many_neighbours(program, fit) for fit in fits)
    require(not is_crowded, "there may be fewer training rows than neighbours")
    results = (
        name for target in getattr(program.statement(resampling), "targets", ()) for name in names_in(target)
    )
    reads = (
        read
        for name in results
        if isinstance(name.ctx, ast.Store)
        for read in program.variables.readers(name)
    )
    is_checked = any(isinstance(program.statement(read), ast.Assert) for read in reads)
    require(
        not is_checked and not is_asserted(program, resampling), "the code asserts figures that would change"
    )


def other_readers(program: Program, resampling: ast.AST, splits: Sequence[ast.AST]) -> list[Operation]:
    """What works on the resampled rows besides the splits. It must reach no other split and no side."""
    graph = program.graph
    below = {each for split in splits for each in downstream(graph, split)}
    on_the_way = {each for split in splits for each in chop(graph, resampling, split)}

    def is_passed(operation: Operation) -> bool:
        node = operation.site.node
        is_layout = node in program and _is_layout(program, node)
        return is_layout or node in splits or operation.outputs[0].value.kind == "names"

    others = [each for each in reached(graph, resampling, is_passed)[1:] if each not in on_the_way]
    is_split = any(each.kind == "split" and each not in below for each in others)
    require(not is_split, "the resampled rows are split in several ways")
    shared = (each for each in others if each in below and each.kind != "show")
    is_met = any(each.kind in ("fit", "score", "apply") or any(tables(each.outputs)) for each in shared)
    require(not is_met, "the resampled rows are also read beside the sides of the split")
    return [each for each in others if each not in below]


def require_no_other_model(others: list[Operation]) -> None:
    """It would get rows that are not balanced."""
    is_trained = any(each.kind in ("fit", "score") for each in others)
    require(not is_trained, "another model is trained or scored on the resampled rows")


def doubt_other_learners(editor: Editor, others: list[Operation]) -> None:
    """They now get the resampled training side."""
    program = editor.program
    predicted = (each.site.node for each in others if method_name(each.site.node) in having("predict"))
    users = (user for node in predicted for user in later_code(program, node))
    is_met = any(
        (isinstance(user, ast.Assign) and isinstance(user.targets[0], ast.Subscript))
        or program.callee(user).startswith(("pandas.", "numpy."))
        for user in users
    )
    require(not is_met, "predictions for the resampled rows are worked on")
    is_fitted = any(
        each.kind in ("fit", "score") or (method_name(each.site.node) or "").startswith("fit")
        for each in others
    )
    editor.expect(
        not is_fitted, "What else was fitted or scored on the resampled rows now gets the training side alone"
    )


def _is_layout(program: Program, node: ast.AST) -> bool:
    """`X.columns`, `X.dtypes` and `X.shape[1]`."""
    is_shape = getattr(node, "attr", "") == "shape" or getattr(program.parent(node), "attr", "") == "dtype"
    return ast.unparse(program.parent(node) or node if is_shape else node).endswith(
        (".columns", ".dtype", ".dtypes", ".shape[1]")
    )


def _only_wraps(program: Program, call: ast.Call, function: ast.FunctionDef, sampling: ast.AST) -> bool:
    statement, result = program.statement(sampling), program.calls.result(call)
    is_assigned = isinstance(statement, ast.Assign) and statement.value is sampling
    is_returned = result is sampling or (
        isinstance(statement, ast.Assign) and is_assigned and same(statement.targets[0], result)
    )
    others = (
        other for other in function.body if other is not statement and not isinstance(other, ast.Return)
    )
    return is_returned and statement in function.body and all(is_aside(program, other) for other in others)


def is_aside(program: Program, statement: ast.stmt) -> bool:
    """A docstring, an import, a `print`, or the line that makes a sampler."""
    if isinstance(statement, ast.Assign):
        return program.callee(statement.value).startswith("imblearn.")
    if isinstance(statement, ast.Expr):
        is_safe = not any(map(program.variables.is_changed, reads_in(statement)))
        return is_safe and (
            isinstance(statement.value, ast.Constant) or program.callee(statement.value) == "print"
        )
    return isinstance(statement, ast.Import | ast.ImportFrom)
