"""marimo notebooks: each cell is the body of a function, and runs after the cells that it needs."""

import ast
import re
from dataclasses import replace
from heapq import heappop, heappush

from leaklint.documents.limits import require_cell_count
from leaklint.documents.model import Cell, Document
from leaklint.documents.parsing import top_line
from leaklint.documents.text import split_lines
from leaklint.finding import Problem

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def marimo_notebook(script: Document) -> Document:
    """The cells of a marimo file that was read as one script."""
    [whole] = script.cells
    lines = split_lines(whole.source)
    if whole.parsed.text != whole.source:  # marimo runs plain Python only
        return script

    def cell(first: int, last: int, body: list[ast.stmt]) -> Cell:
        return Cell(script.path, 0, None, "".join(lines[first - 1 : last]), first, ast.Module(body, []))

    def block(owner: _Function | ast.With) -> Cell:
        body, last = owner.body, owner.end_lineno or 0
        if isinstance(body[-1], ast.Return):
            body, last = body[:-1], body[-1].lineno - 1
        first = whole.place(owner, owner).end_line + 1
        if body:  # it may share a line with the header or the return
            first, last = min(first, top_line(body[0])), max(last, body[-1].end_lineno or 0)
        return cell(first, last, body)

    setup: list[Cell] = []
    definitions: list[Cell] = []
    functions: list[_Function] = []
    problems = []
    for node in whole.tree.body:
        match node:
            case ast.With(items=[item]) if _app_member(item.context_expr) == "setup":
                setup.append(block(node))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if node.decorator_list:
                marker = node.decorator_list[0]
                if _app_member(marker) in ("function", "class_definition"):
                    del node.decorator_list[0]
                    definitions.append(cell((marker.end_lineno or 0) + 1, node.end_lineno or 0, [node]))
                elif _app_member(marker) == "cell" and not isinstance(node, ast.ClassDef):
                    functions.append(node)
            case ast.Expr(value=call) if _app_member(call) == "_unparsable_cell":
                message = "marimo could not parse this cell; cell skipped"
                problems.append(Problem(script.path, message, line=node.lineno, fatal=False))

    require_cell_count(script.path, len(functions) + len(definitions))
    cells = [*setup, *definitions, *map(block, _in_order_of_needs(functions))]
    if not cells and not problems:
        return script
    opening = re.match(r"(?:\s*#.*\n)+", whole.source)
    if opening:  # comments that speak for the whole file
        cells.append(cell(1, opening[0].count("\n"), []))
    cells = [replace(cell, index=index) for index, cell in enumerate(cells)]
    return Document(script.path, script.data, cells, is_notebook=True, problems=problems, is_reactive=True)


def _app_member(node: ast.expr) -> str | None:
    """`cell` of `app.cell` or of `app.cell(hide_code=True)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) else None


def _in_order_of_needs(functions: list[_Function]) -> list[_Function]:
    """As near to the order on the page as the needs allow. Cells in a cycle come last."""
    givers = {name: index for index, function in enumerate(functions) for name in _gives(function)}
    waiting = [
        {givers[need.arg] for need in function.args.args if need.arg in givers} for function in functions
    ]
    followers: list[list[int]] = [[] for _ in functions]
    for index, needed in enumerate(waiting):
        for giver in needed:
            followers[giver].append(index)

    order = []
    ready = [index for index, needed in enumerate(waiting) if not needed]
    while ready:
        giver = heappop(ready)
        order.append(giver)
        for index in followers[giver]:
            waiting[index].remove(giver)
            if not waiting[index]:
                heappush(ready, index)
    order += [index for index, needed in enumerate(waiting) if needed]
    return [functions[index] for index in order]


def _gives(function: _Function) -> list[str]:
    match function.body[-1]:
        case ast.Return(value=ast.Tuple(elts=values)):
            return [value.id for value in values if isinstance(value, ast.Name)]
        case ast.Return(value=ast.Name(id=name)):
            return [name]
    return []
