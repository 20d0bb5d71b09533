"""Shows that window `k` of a series is labelled with the row that follows it, and so stays in order."""

import ast
from collections import Counter

from leaklint.rewrites.hoist.spelling import counted_rows
from leaklint.rewrites.plans.slices import chop
from leaklint.rewrites.syntax.nodes import method_name, reads_in
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.sizes import largest_count

_LENGTH = "the length"
_WIDE = 10  # windows that may leave the last row out, and still end beyond the same share of the series


def slides_by_one(program: Program, step: ast.AST, series: ast.expr, split: ast.AST) -> bool:
    """Then a cut of the series ends before the first label that the same cut of the windows holds out."""
    between = chop(program.graph, step, split)
    nodes = [each.site.node for each in between if each.site.loops and each.kind != "branch"]
    is_thinned = any(each.kind == "filter" and not each.site.loops for each in between)
    if is_thinned or not all(node in program for node in nodes):
        return False
    loops = {loop for node in nodes for loop in program.loops(node)}
    return bool(loops) and all(_slides(program, loop, series) for loop in loops)


def _slides(program: Program, loop: ast.stmt, series: ast.expr) -> bool:
    match loop:
        case ast.For(ast.Name(id=row), ast.Call(ast.Name(id="range"), [*first, end]), body) if len(first) < 2:
            values = (getattr(each, "value", None) for each in body if not isinstance(each, ast.Assign))
        case _:
            return False

    def total(*signed: tuple[ast.expr | None, int]) -> dict[str, int]:
        found: Counter[str] = Counter()
        for node, sign in signed:
            _add_terms(program, node, series, sign, found)
        return {term: times for term, times in found.items() if times and term != row}

    keys = (node.slice for node in ast.walk(loop) if isinstance(node, ast.Subscript))
    picks = [getattr(key, "elts", [key])[0] for key in keys if any(each.id == row for each in reads_in(key))]
    windows = [pick for pick in picks if isinstance(pick, ast.Slice)]
    labels = [pick for pick in picks if pick not in windows]
    if (
        not windows
        or not labels
        or any(method_name(value) != "append" and program.callee(value) != "print" for value in values)
    ):
        return False
    low, high, start = windows[0].lower, windows[0].upper, next(iter(first), None)
    is_next = not any(total((getattr(pick, "upper", pick), 1), (high, -1)) for pick in picks)
    is_wide = any(largest_count(program, name) >= _WIDE for name in ast.walk(windows[0]))
    is_whole = total((end, 1), (high, 1)) in [{_LENGTH: 1}, *[{_LENGTH: 1, "1": -1}] * is_wide]
    return is_next and is_whole and not total((start, 1), (low, 1)) and not any(w.step for w in windows)


def _add_terms(
    program: Program, node: ast.expr | None, series: ast.expr, sign: int, to: Counter[str]
) -> None:
    """Of a sum such as `len(series) - width - 1`."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        _add_terms(program, node.left, series, sign, to)
        _add_terms(program, node.right, series, -sign if isinstance(node.op, ast.Sub) else sign, to)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        to["1"] += sign * node.value
    elif node is not None:
        counted = counted_rows(program, node)
        to[_LENGTH if counted and facts.aligned(program, counted, series) else ast.unparse(node)] += sign
