"""Recognises a frame that is balanced by hand: drawn from class by class, and joined again."""

import ast

from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import substituted
from leaklint.rewrites.syntax.nodes import argument, is_constant, method_name, receiver, root_name, same
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import column_key, grouped_table, is_along_columns
from leaklint.rewrites.traits import having


def drawn_size(node: ast.AST) -> ast.expr | None:
    if not isinstance(node, ast.Call):
        return getattr(getattr(node, "slice", None), "upper", None)
    return argument(node, 0, "n") if method_name(node) == "sample" else argument(node, None, "n_samples")


def draws_with_replacement(call: ast.Call) -> bool:
    given = argument(call, None, "replace")
    return is_constant(given, True) or (given is None and method_name(call) != "sample")


def counted_tables(program: Program, size: ast.expr) -> list[ast.expr]:
    """The tables that a size is computed from, through its names."""
    found: list[ast.expr] = []
    for part in (each for each in ast.walk(size) if isinstance(each, ast.expr)):
        if facts.alignments(program, part) and getattr(part, "id", None) and _has_rows_of_data(program, part):
            found.append(part)
        elif value := _value_of(program, part):
            found += counted_tables(program, value)
    return found


def _has_rows_of_data(program: Program, table: ast.expr) -> bool:
    """False for a table of counts."""
    return all(each.rows and each.rows.source.kind != "aggregate" for each in facts.observed(program, table))


def _value_of(program: Program, node: ast.expr) -> ast.expr | None:
    if not isinstance(node, ast.Name):
        return None
    binding = program.variables.definition(node)
    parts = program.calls.unpacked(binding)
    is_count = parts and method_name(parts[0]) == "value_counts"
    return parts[0] if parts and is_count else program.variables.assigned(binding)


def drawings(program: Program, node: ast.expr) -> list[ast.expr]:
    """An expression that draws rows, and those behind it that draw rows or count them."""
    if isinstance(node, ast.Name):
        value = _value_of(program, node)
        return drawings(program, value) if value and _is_by_class(program, value) else []
    counted = counted_tables(program, size) if (size := drawn_size(node)) else []
    behind = (each for part in (*drawn_from(program, node), *counted) for each in drawings(program, part))
    return [node, *counted, *behind]


def of_drawn_classes(program: Program, join: ast.expr, side: str) -> list[str]:
    """A line that leaves a side only the classes which were picked by name: the frame may have others."""
    parts = (part for node in drawings(program, join) for part in ast.walk(node))
    keys = (getattr(part, "slice", None) for part in parts)
    tests = list(dict.fromkeys(key for key in keys if isinstance(key, ast.Compare)))
    is_listed = all(
        isinstance(t.ops[0], ast.Eq) and isinstance(t.comparators[0], ast.Constant) for t in tests
    )
    frame = root_name(tests[0].left) if tests else None
    if frame is None or not is_listed or not all(same(test.left, tests[0].left) for test in tests):
        return []
    values = sorted({program.text(test.comparators[0]) for test in tests})
    labels = substituted(program, tests[0].left, {frame: side})
    return [f"{side} = {side}[{labels}.isin([{', '.join(values)}])]"] if len(values) > 1 else []


def original_frames(program: Program, node: ast.expr) -> list[ast.Name]:
    """The frames that an expression draws its rows from, with their columns as they are."""
    if isinstance(node, ast.Name):
        value = _value_of(program, node)
        return original_frames(program, value) if value and _is_by_class(program, value) else [node]
    parts = drawn_from(program, node)
    require(parts, "the rows are not only drawn and joined")
    return [frame for part in parts for frame in original_frames(program, part)]


def _is_by_class(program: Program, node: ast.expr) -> bool:
    """Tells the steps of balancing from the cleaning before them."""
    if isinstance(node, ast.Name):
        value = _value_of(program, node)
        return value is not None and _is_by_class(program, value)
    if isinstance(node, ast.Subscript) or (method_name(node) and grouped_table(receiver(node))):
        return bool(drawn_from(program, node))
    return any(_is_by_class(program, part) for part in drawn_from(program, node))


def drawn_from(program: Program, node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Subscript(
            slice=ast.Compare(ops=[ast.Eq() | ast.NotEq()]),
            value=ast.Attribute(attr="loc", value=frame) | frame,
        ):
            return [] if column_key(program, node) else [frame]
        case ast.Subscript(slice=ast.Slice(lower=None, step=None), value=one_class) if _is_by_class(
            program, one_class
        ):
            return [one_class]
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            return parts
        case ast.BinOp(op=ast.Mult(), left=ast.List()):
            return [node.left]
        case ast.BinOp(op=ast.Add(), left=ast.List() | ast.BinOp(), right=ast.List() | ast.BinOp()):
            return [node.left, node.right]
        case ast.Call(args=[first]) if program.callee(node) in having("draw-or-join-rows"):
            return [] if is_along_columns(node, None) else [first]
        case ast.Call() if method_name(node) in ("sample", "copy") and not program.callee(node):
            return [grouped_table(receiver(node)) or receiver(node)]
        case ast.Call(ast.Attribute(first, "append"), [second]) if (
            facts.container(program, first) == "pandas"
        ):
            return [first, second]
        case ast.Call() if method_name(node) == "reset_index":
            return [receiver(node)] if is_constant(argument(node, None, "drop"), True) else []
    return []
