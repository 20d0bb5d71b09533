"""Whether what is learned from the training rows alone still serves all rows."""

import ast

from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, arguments, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.carrying import grouped_table
from leaklint.rewrites.tables.learners import Learner, is_figure
from leaklint.rewrites.tables.steps import constructor, let_pass_new_rows, step_class
from leaklint.rewrites.tables.vocabulary import VARYING_WIDTH

_EXTREMES = frozenset({"amax", "amin", "max", "min", "nanmax", "nanmin"})
_EDGE_MAKERS = frozenset({"cut", "digitize", "linspace", "arange", "range"})
_WIDTHS = frozenset({"in_features", "input_dim", "input_shape", "input_size", "shape"})
_DESCRIBED = frozenset({"mean", "std", "min", "25%", "50%", "75%", "max"})
_MAY_COUNT = frozenset({"count", "freq", "unique", "iat", "iloc", "to_numpy", "values"})
_MOST_STEPS = 4


def require_safe(editor: Editor, learners: list[Learner]) -> None:
    """Gives the steps what they need to transform new rows, or raises `Unproven`."""
    program = editor.program
    for found in learners:
        if found.kind == "statistic":
            require(grouped_table(found.data) is None, "a group may have no training rows")
            require(_tolerates_outliers(program, found), "a held-out value may fall outside the range")
        else:
            require(len(arguments(found.call)) == len(found.tables), "other arguments may hold all rows")
        if found.kind == "step" and _varies_in_width(program, receiver(found.call)):
            require(not program.view(_has_typed_in_width), "a network expects as many columns as before")
        if found.applies or found.kind == "function":
            require(
                all(_is_repeatable(program, table) for table in found.tables), "it would be computed twice"
            )
    let_pass_new_rows(editor, [receiver(found.call) for found in learners if found.kind == "step"])


def _varies_in_width(program: Program, step: ast.expr) -> bool:
    made = constructor(program, step)
    if made is None or argument(made, None, "max_features", "vocabulary"):
        return False
    is_share = isinstance(getattr(argument(made, 0, "n_components"), "value", None), float)
    return is_share or step_class(program, step) in VARYING_WIDTH


def _has_typed_in_width(program: Program) -> bool:
    """`input_dim=8672` or `input_shape=(8672,)`."""
    words = (node for node in program.nodes if isinstance(node, ast.keyword) and node.arg in _WIDTHS)
    sizes = (size for word in words for size in getattr(word.value, "elts", [word.value])[:1])
    return any(isinstance(program.calls.resolved(size), ast.Constant) for size in sizes)


def _is_repeatable(program: Program, table: ast.expr) -> bool:
    return not any(method_name(node) == "pop" or program.calls.function(node) for node in ast.walk(table))


def _tolerates_outliers(program: Program, found: Learner) -> bool:
    """An extreme may scale, fill or clip. As a bin edge or a shift it must bound all rows."""
    uses = _uses(program, found.call, _MOST_STEPS)
    around = [outer for use in uses for outer in program.ancestors(use) if isinstance(outer, ast.expr)]
    if any(program.callee(outer).rpartition(".")[2] in _EDGE_MAKERS for outer in around):
        return False
    names = _taken_from_summary(around) if found.name == "describe" else {found.name}
    if names.isdisjoint(_EXTREMES):
        return True
    is_divided = any(isinstance(outer, ast.BinOp) and isinstance(outer.op, ast.Div) for outer in around)
    is_divided |= any(isinstance(getattr(program.parent(use), "op", None), ast.Div) for use in uses)
    return is_divided or any(method_name(outer) in ("fillna", "clip", "div", "divide") for outer in around)


def _taken_from_summary(around: list[ast.expr]) -> set[str]:
    """The figures that are read off `describe()`. Its counts would shrink with the rows."""
    keys = (key for outer in around if isinstance(outer, ast.Subscript) for key in ast.walk(outer.slice))
    words = {str(key.value) for key in keys if isinstance(key, ast.Constant)}
    words.update(outer.attr for outer in around if isinstance(outer, ast.Attribute))
    require(words & _DESCRIBED and not words & _MAY_COUNT, "a count may be read")
    return words & _DESCRIBED


def _uses(program: Program, node: ast.expr, steps: int) -> list[ast.expr]:
    """A value, and the reads of the names that it goes into."""
    statement = program.statement(node)
    uses = [node]
    if isinstance(statement, ast.Assign) and steps:
        for target in ast.walk(statement.targets[0]):
            if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store):
                value = program.variables.assigned(target) or statement.value
                is_table = not is_figure(program, value) and not isinstance(value, ast.List)
                readers = [] if is_table else program.variables.readers(target)
                uses += [use for read in readers for use in _uses(program, read, steps - 1)]
    return uses
