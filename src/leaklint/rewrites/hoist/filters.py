"""Makes a filter of outliers take rows from the training side only."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist.labelled import NamedLabels
from leaklint.rewrites.plans.slices import filters_decided_by
from leaklint.rewrites.syntax.nodes import argument, method_name, operand, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import runs_in_place
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.steps import later_preparation, needs_positive_numbers, spellings

_RANGES = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_SPARED = "Outliers now leave the training rows only, so the score covers all held-out rows"
NOT_SPARED = "Held-out rows are still dropped, now by limits from the training rows"


def spare_held_out_rows(labels: NamedLabels, leak: Leak) -> None:
    program = labels.program
    filters = [
        each.site.node
        for each in filters_decided_by(program.graph, leak.site.node, leak.evaluations[0].train)
    ]
    nodes = [node for node in dict.fromkeys(filters) if node in program]
    extras = {node: _spared_rows(labels, _first_filter(program, node)) for node in nodes}
    if not extras:
        return
    if None in extras.values() or len(nodes) < len(set(filters)):
        labels.editor.caveat(NOT_SPARED)
        return
    labels.editor.caveat(_SPARED)
    named = set()
    for node, extra in extras.items():
        key, statement = _condition(node), program.statement(_first_filter(program, node))
        assert key is not None
        labels.needs[statement] = [labels.name]
        if not isinstance(key, ast.Name):
            labels.editor.wrap(
                key,
                *(("(", f") | {extra}") if isinstance(key, ast.Compare | ast.BinOp) else ("", f" | {extra}")),
            )
        elif (mask := program.variables.definition(key)) not in named:  # it may filter features and labels
            named.add(mask)
            labels.editor.insert_before(statement, f"{key.id} = {key.id} | {extra}", above_comments=False)


def _first_filter(program: Program, node: ast.AST) -> ast.AST:
    """Of those that share a named mask, so that the steps behind each of them widen it in one place."""
    key = _condition(node)
    binding = program.variables.definition(key) if isinstance(key, ast.Name) else None
    users = (program.parent(read) for read in program.variables.readers(binding)) if binding else ()
    filters = (user for user in users if isinstance(user, ast.Subscript) and program.dominates(user, node))
    return next(filters, node)


def _condition(node: ast.AST) -> ast.expr | None:
    """`mask` in `df[mask]` and `df.loc[mask, columns]`."""
    if not isinstance(node, ast.Subscript):
        return None
    return node.slice.elts[0] if isinstance(node.slice, ast.Tuple) else node.slice


def _spared_rows(labels: NamedLabels, node: ast.AST) -> str | None:
    """What is true for the held-out rows that a filter lets through from now on."""
    program, key = labels.program, _condition(node)
    tests = _range_tests(program, key, False) if key and runs_in_place(program, node) else None
    mask = labels.mask(key, program.statement(node)) if key and tests else None
    if not tests or mask is None or _may_refuse_outliers(program, node):
        return None
    # A test that keeps what is within the limits also drops missing values, which the model may refuse.
    present = []
    for values in {program.text(values): values for values, is_negated in tests if not is_negated}.values():
        if not program.variables.same_at(values, node):
            return None
        check = f"{labels.editor.imported('pandas.notna', node)}({program.text(values)})"
        check = (
            f"{operand(program.text(values))}.notna()"
            if facts.container(program, values) == "pandas"
            else check
        )
        present.append(check + (".all(axis=1)" if _is_reduced(program, values) else ""))
    return f"(~{mask} & {' & '.join(present)})" if present else f"~{mask}"


def _may_refuse_outliers(program: Program, node: ast.AST) -> bool:
    """A filter may be all that keeps infinities from the model, or stray codes from a mapping."""
    tested = {each.column for part in ast.walk(node) for each in facts.observed(program, part)} - {None}
    mapped = (receiver(each) for each in later_preparation(program, node) if method_name(each) == "map")
    is_mapped = any(each.column in tested for column in mapped for each in facts.observed(program, column))
    return is_mapped or "inf" in program.view(spellings) or needs_positive_numbers(program, node)


def _is_reduced(program: Program, values: ast.expr) -> bool:
    """Whether many columns are tested, and `all` or `any` then gives one answer for each row."""
    return any(method_name(outer) in ("all", "any") for outer in program.ancestors(values))


def _range_tests(program: Program, node: ast.expr, is_negated: bool) -> list[tuple[ast.expr, bool]] | None:
    """What a condition holds against learned limits. None if it tests anything else."""
    match program.variables.resolved(node):
        case ast.UnaryOp(op=ast.Invert(), operand=inner):
            return _range_tests(program, inner, not is_negated)
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
            parts = [_range_tests(program, side, is_negated) for side in (left, right)]
            return None if None in parts else [test for part in parts for test in part or ()]
        case ast.Call() as call if method_name(call) in ("all", "any") and not program.callee(call):
            return _range_tests(program, receiver(call), is_negated)
        case ast.Call() as call if method_name(call) == "between" and not isinstance(
            argument(call, 0), ast.Constant
        ):
            return [(receiver(call), is_negated)]
        case ast.Compare(left, [operator], [right]) if isinstance(operator, _RANGES):
            values, limit = (left, right) if facts.alignments(program, left) else (right, left)
            is_fixed = (
                isinstance(limit, ast.Constant)
                and all(each.column for each in facts.observed(program, values))
                and isinstance(values, ast.Subscript | ast.Attribute)
            )
            return None if is_fixed else [(values, is_negated)]
    return None
