"""Recognises calls that do nothing but resample features and labels."""

import ast

from leaklint.rewrites.syntax.nodes import argument, arguments, method_name, reads_in, receiver, same
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.steps import constructor
from leaklint.rewrites.tables.vocabulary import SAMPLING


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


def has_fixed_counts(program: Program, call: ast.AST) -> bool:
    """Class sizes that were chosen for all rows may be more than the training rows have."""
    code = program.calls.function(call) or call
    samplers = [
        constructor(program, receiver(node)) for node in ast.walk(code) if method_name(node) in SAMPLING
    ]
    wishes = [argument(made, None, "sampling_strategy", "ratio") for made in samplers if made]
    return any(isinstance(program.calls.resolved(wish), ast.Dict | ast.DictComp) for wish in wishes if wish)


def is_reshaped_to_count(program: Program, read: ast.Name) -> bool:
    """`X_test.reshape(80, 4)`, which fits only as many rows as there were."""
    for call in program.ancestors(read):
        if isinstance(call, ast.Call) and method_name(call) == "reshape":
            size = argument(call, int(bool(program.callee(call))), "shape", "newshape")
            size = size.elts[0] if isinstance(size, ast.Tuple) and size.elts else size
            return size is not None and isinstance(program.calls.resolved(size), ast.Constant)
    return False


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
