"""Tells a choice of columns from a choice of rows."""

import ast

from leaklint.rewrites.syntax.nodes import argument, is_constant, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.facts import observed
from leaklint.rewrites.traits import having


def is_whole_slice(node: ast.AST) -> bool:
    return isinstance(node, ast.Slice) and not (node.lower or node.upper or node.step)


def is_along_columns(call: ast.Call, position: int | None) -> bool:
    axis = argument(call, position, "axis")
    is_last = isinstance(axis, ast.UnaryOp) and is_constant(axis.operand, 1)
    return is_last or is_constant(axis, 1) or is_constant(axis, "columns")


def is_across_rows(call: ast.Call, position: int | None) -> bool:
    """Whether a reduction surely takes in the first axis."""
    axis = argument(call, position, "axis")
    axes = axis.elts if isinstance(axis, ast.Tuple) else [axis]
    return axis is None or any(is_constant(one, value) for one in axes for value in (0, "index", None))


def drops_columns(call: ast.Call) -> bool:
    if argument(call, None, "index") is not None:
        return False
    return argument(call, None, "columns") is not None or is_along_columns(call, 1)


def grouped_table(node: ast.expr) -> ast.expr | None:
    """`df` in `df.groupby(key)[column]`."""
    node = node.value if isinstance(node, ast.Subscript | ast.Attribute) else node
    return receiver(node) if method_name(node) == "groupby" else None


def column_key(program: Program, node: ast.AST) -> ast.expr | None:
    """`key` in `df[key]`, `df.loc[:, key]` and `X[:, key]`, where every row is surely kept."""
    if not isinstance(node, ast.Subscript):
        return None
    key = node.slice
    if isinstance(key, ast.Tuple):
        return key.elts[-1] if key.elts and is_whole_slice(key.elts[0]) else None
    is_indexer = isinstance(node.value, ast.Attribute) and node.value.attr in having("indexers")
    return key if not is_indexer and names_columns(program, key) else None


def names_columns(program: Program, key: ast.expr) -> bool:
    """Whether a key surely holds one column name or several."""
    if isinstance(key, ast.Constant):
        return isinstance(key.value, str)
    found = observed(program, key)
    return bool(found) and all(each.kind == "names" for each in found)


def literal_names(program: Program, key: ast.expr | None) -> frozenset[str] | None:
    """Every name that a key may hold, where all are literal."""
    if isinstance(key, ast.Name):
        binding = program.variables.definition(key)
        if program.variables.variable(key.id, key).changes or binding is None:
            return None
        loop = program.parent(binding)
        source = loop.iter if isinstance(loop, ast.For | ast.comprehension) else program.calls.source(binding)
        return literal_names(program, source)
    if isinstance(key, ast.Constant) and isinstance(key.value, str):
        return frozenset([key.value])
    if isinstance(key, ast.List | ast.Tuple):
        parts = key.elts
    elif (
        isinstance(key, ast.BinOp)
        and isinstance(key.op, ast.Add)
        and isinstance(program.variables.resolved(key.right), ast.List)
    ):
        parts = [key.left, key.right]
    else:
        return None
    found = [literal_names(program, part) for part in parts]
    return None if None in found else frozenset(name for names in found for name in names or ())


def listed_names(program: Program, key: ast.expr | None) -> list[str] | None:
    """The names that a key surely holds, in order."""
    if key is None or literal_names(program, key) is None:
        return None
    match program.variables.resolved(key):
        case ast.Constant(value=str(name)):
            return [name]
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            found = [listed_names(program, part) for part in parts]
        case ast.BinOp(left, ast.Add(), right):
            found = [listed_names(program, left), listed_names(program, right)]
        case _:
            return None
    return None if None in found else [name for names in found for name in names or ()]


def written_key(program: Program, change: ast.Name) -> ast.expr | None:
    """The key of the columns that a change writes: `c` in `df[c] = 0` and in `df.loc[mask, c] = 0`."""
    parent = program.parent(change)
    if isinstance(parent, ast.Subscript):
        return parent.slice if names_columns(program, parent.slice) else None
    outer = program.parent(parent) if parent else None
    if not isinstance(parent, ast.Attribute):
        return None
    if parent.attr in ("loc", "at") and isinstance(outer, ast.Subscript):
        return outer.slice.elts[-1] if isinstance(outer.slice, ast.Tuple) else None
    if isinstance(outer, ast.Call) and outer.func is parent:
        values = argument(outer, 0, "value")
        if parent.attr == "fillna" and isinstance(values, ast.Dict) and all(values.keys):
            return ast.List([key for key in values.keys if key])
        is_removal = parent.attr == "pop" or (parent.attr == "drop" and drops_columns(outer))
        return argument(outer, 0, "columns", "labels") if is_removal else None
    return None if parent.attr in having("write-any-column") else ast.Constant(parent.attr)


def read_key(program: Program, read: ast.Name) -> ast.expr | None:
    """The key of the only columns that a read looks at."""
    parent = program.parent(read)
    if isinstance(parent, ast.Attribute) and parent.attr == "loc":
        return column_key(program, program.parent(parent) or parent)
    if isinstance(parent, ast.Attribute):
        outer = program.parent(parent)
        is_called = isinstance(outer, ast.Call) and outer.func is parent
        is_column = not is_called and parent.attr not in having("read-every-column")
        return ast.Constant(parent.attr) if is_column else None
    is_base = isinstance(parent, ast.Subscript) and parent.value is read
    return column_key(program, parent) if parent and is_base else None


def may_touch(program: Program, change: ast.Name, key: ast.expr | None) -> bool:
    """Whether a change may write any of the columns that a key names."""
    written, read = literal_names(program, written_key(program, change)), literal_names(program, key)
    return written is None or read is None or bool(written & read)
