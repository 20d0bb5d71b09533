"""Whether the options of a model, a fit or a search still suit fewer rows."""

import ast

from leaklint.rewrites.syntax.nodes import argument, is_constant, method_name
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.sizes import has_typed_length
from leaklint.rewrites.traits import having

_PER_ROW = having("per-row-options")
_REDUCTIONS = having("statistics") | having("count-groups") | {"len", "sum"}


def has_per_row_option(program: Program, call: ast.Call, tables: list[ast.AST | None]) -> bool:
    """Whether an argument besides `tables` holds weights or offsets, or is a function that reads such."""
    options = [(None, given) for given in call.args] + [(word.arg, word.value) for word in call.keywords]
    return any(
        name in _PER_ROW or _reads_rows(program, given)
        for name, given in options
        if given not in tables and not is_constant(given, None)
    )


def _reads_rows(program: Program, option: ast.expr) -> bool:
    def is_plain(node: ast.AST) -> bool:
        is_array = program.callee(node) in having("make-constant-arrays")
        is_known = isinstance(node, ast.Call | ast.Subscript | ast.Attribute) and facts.is_figure(
            program, node
        )
        is_reduced = program.function(node) is None and facts.called(program, node) in _REDUCTIONS
        is_near = is_reduced or program.function(node) is program.function(option)
        is_near = is_near and not _is_in_lambda(program, node)
        result = program.calls.result(node)
        is_step = result is not None and program.callee(program.variables.resolved(result)).startswith(
            "sklearn."
        )
        return (is_known and is_near and not is_array) or is_step or method_name(node) == "fit"

    made = program.variables.definition(option) if isinstance(option, ast.Name) else option
    is_function = isinstance(made, ast.FunctionDef | ast.Lambda)
    for node in backward_slice(program, option, is_plain):
        if isinstance(node, ast.Constant) and node.value in _PER_ROW - {"weight", "baseline", "group"}:
            return True  # a key in a dict of options
        if any(
            each.kind == "table" or (each.rows and each.rows.parent) for each in facts.observed(program, node)
        ):
            return True
        is_counted = program.callee(node).startswith("numpy.") and "len(" in ast.unparse(node)
        if is_counted or ((node is option or is_function) and has_typed_length(program, node)):
            return True
    return False


def _is_in_lambda(program: Program, node: ast.AST) -> bool:
    return any(isinstance(outer, ast.Lambda) for outer in program.ancestors(node))


def has_fixed_folds(program: Program, call: ast.Call) -> bool:
    """Whether the folds are given as positions, groups or sizes, which suit only the present rows."""
    folds = argument(call, None, "cv")
    if folds is None:
        return argument(call, None, "groups") is not None
    made = program.calls.resolved(folds)
    is_built = isinstance(made, ast.List | ast.ListComp | ast.GeneratorExp) or program.calls.function(made)
    is_listed = program.callee(made) in ("list", "zip") or any(
        method_name(node) == "split" or "PredefinedSplit" in program.callee(node)
        for node in backward_slice(program, folds)
    )
    options = (node for node in backward_slice(program, folds) if isinstance(node, ast.keyword))
    sizes = (program.calls.resolved(each.value) for each in options if each.arg in having("row-counts"))
    is_counted = not all(isinstance(getattr(size, "value", 0), float) for size in sizes)
    return bool(is_built or is_listed or is_counted or argument(call, None, "groups"))
