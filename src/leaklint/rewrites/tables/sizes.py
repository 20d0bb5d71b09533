"""Finds numbers and names in later code that suit only as many rows or columns as there are now."""

import ast

from leaklint.rewrites.plans.slices import downstream
from leaklint.rewrites.syntax.nodes import argument, is_constant, method_name
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.traits import having

_COUNT_ROWS = ("sklearn.model_selection.", "pandas.date_range")
SMALL = 20  # rows that are looked at, as in `X_test[5]`, and that any side has


def later_code(program: Program, node: ast.AST) -> list[ast.AST]:
    """The code of this file that computes with what a node gives."""
    return program.view(_later_code, node)


def _later_code(program: Program, node: ast.AST) -> list[ast.AST]:
    found = dict.fromkeys(each.site.node for each in downstream(program.graph, node))
    return [each for each in found if each in program]


def largest_count(program: Program, node: ast.AST | None) -> int:
    """The largest whole number that is typed in there, in a list, a range or a product too. Else 0."""
    value = program.calls.resolved(node) if isinstance(node, ast.expr) else None
    if isinstance(value, ast.Attribute | ast.Subscript):  # a setting
        return max((each.integer or 0 for each in facts.observed(program, value)), default=0)
    match value:
        case ast.Constant(value=number):
            return number if type(number) is int else 0
        case ast.Name() if binding := program.variables.definition(value):
            rounds = getattr(program.parent(binding), "iter", None)
            return largest_count(program, rounds) if isinstance(rounds, ast.expr) else 0
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            pass
        case ast.Call() if program.callee(value) in having("list-numbers"):
            parts = value.args[:2]
        case ast.Call() if program.callee(value) == "numpy.linspace":
            parts = value.args[1:2]
        case ast.BinOp(ast.Constant(value=int()) as left, _, ast.Constant(value=int()) as right):
            parts = [left, right]
        case _:
            return 0
    return max((largest_count(program, part) for part in parts), default=0)


def new_shape(program: Program, node: ast.AST) -> list[ast.expr]:
    if not isinstance(node, ast.Call) or method_name(node) not in ("reshape", "view"):
        return []
    sizes = node.args[bool(program.callee(node)) :] or [word.value for word in node.keywords[:1]]
    return getattr(program.calls.resolved(sizes[0]), "elts", sizes) if sizes else []


def counts_rows(program: Program, node: ast.AST) -> bool:
    """`X_test.reshape(80, 4)`, `train_size=450`, `X_test.iloc[70]` or `plot(range(80), y_test)`."""
    for later in later_code(program, node):
        sizes = new_shape(program, later)[:1]
        for call in (later, *map(program.variables.resolved, facts.operands(later))):
            if isinstance(call, ast.Call) and program.callee(call).startswith(_COUNT_ROWS):
                sizes += filter(None, (argument(call, None, word) for word in having("row-counts")))
        sizes += (
            later.args[1:2] if isinstance(later, ast.Call) and program.callee(later) == "numpy.split" else []
        )
        if any(largest_count(program, size) > 1 for size in sizes):
            return True
        if any(largest_count(program, each) > SMALL for each in _picks_of(program, later)):
            return True
        given = facts.operands(later)
        is_figures = any(
            each in program.graph.scored and not facts.alignments(program, each) for each in given
        )
        if not is_figures and any(has_typed_length(program, each) for each in given):
            return True
    return False


def has_typed_length(program: Program, node: ast.AST) -> bool:
    """`range(80)`, `np.zeros(80)`, `rng.random(80)`, `[0] * 80` or `scores.reshape(80)`."""
    value = program.variables.resolved(node) if isinstance(node, ast.expr) else None
    sizes: list[ast.AST] = []
    if isinstance(value, ast.BinOp) and isinstance(value.left, ast.List):
        sizes = [value.right]
    elif program.callee(value) in ("range", "numpy.arange"):
        sizes = [node]
    elif isinstance(value, ast.Call) and program.callee(value) == "numpy.linspace":
        sizes = [*filter(None, [argument(value, 2, "num")])]
    elif isinstance(value, ast.Call) and method_name(value) in having("take-a-length"):
        sizes = [*value.args[:1]]
    return any(largest_count(program, size) > SMALL for size in sizes)


def _picks_of(program: Program, node: ast.AST) -> list[ast.expr | None]:
    """The positions that are taken from a table, or the number of rows that is drawn from a side."""
    match node:
        case ast.Subscript(
            value=ast.Attribute(value=table, attr="iloc" | "loc" | "at" | "iat") | table,
            slice=ast.Tuple(elts=[key, *_]) | key,
        ):
            if isinstance(key, ast.Slice):  # one that starts beyond the test side's end is empty
                return [key.lower] if any(cut.side for cut in facts.cuts(program, table)) else []
            return [key] if facts.alignments(program, table) else []
        case ast.Call() if method_name(node) == "sample" and argument(node, None, "replace") is None:
            is_side = any(cut.split.kind == "holdout" for cut in facts.cuts(program, node))
            return [argument(node, 0, "n")] if is_side else []
        case ast.Call() if facts.called(program, node) in having("draw-a-number"):
            is_limited = is_constant(argument(node, None, "replace"), False)
            return [argument(node, None, "size", "n_samples") or argument(node, 1)] if is_limited else []
    return []
