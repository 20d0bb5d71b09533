"""The parts of an expression whose rows it keeps, in their order."""

import ast

from leaklint.rewrites.syntax.nodes import argument, arguments, is_constant, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.tables.columns import column_key, drops_columns, is_along_columns
from leaklint.rewrites.tables.learners import is_figure

_ACCESSORS = ("str", "dt", "cat")


def carriers(program: Program, node: ast.expr) -> list[ast.expr]:
    """Empty where the expression may add, drop or reorder rows. Several must hold the same rows."""
    match node:
        case ast.Attribute(value=value, attr=name):
            return [] if name in known.FRAME_ATTRIBUTES or name.endswith("_") else [value]
        case ast.Subscript(value=ast.Attribute(value=value, attr="str")):
            return [value]
        case ast.Subscript(value=value) if column_key(program, node):
            is_indexer = isinstance(value, ast.Attribute) and value.attr in ("loc", "iloc")
            return [value.value if is_indexer and isinstance(value, ast.Attribute) else value]
        case ast.Subscript(value=ast.Attribute(attr="c_"), slice=ast.Tuple(elts=parts)):
            return parts
        case ast.BinOp(op=ast.MatMult()):
            return []
        case ast.BinOp(op=ast.Add() | ast.Mult()) if _is_list(program, node.left):
            return []
        case ast.BinOp():
            return _tables(program, [node.left, node.right])
        case ast.Compare():
            return _tables(program, [node.left, *node.comparators])
        case ast.UnaryOp():
            return [node.operand]
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.ListComp(generators=[ast.comprehension(iter=column, ifs=[])]) if _is_series(column):
            return [column]
        case ast.Call():
            name = program.callee(node)
            return _of_function(program, node, name) if name else _of_method(program, node)
    return []


def _is_list(program: Program, node: ast.expr) -> bool:
    """Adding lists, or multiplying one, makes more rows."""
    made = program.variables.resolved(node)
    is_converted = program.callee(made) == "list" or method_name(made) in ("tolist", "to_list")
    return is_converted or isinstance(made, ast.List | ast.ListComp)


def _is_series(node: ast.expr) -> bool:
    """Walking over a frame gives its column names, not its rows."""
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant)


def is_one_column(program: Program, table: ast.expr) -> bool:
    """Flattening a wider table would turn its cells into rows."""
    seen = set()
    while table not in seen:
        seen.add(table)
        table = program.calls.resolved(table)
        if key := column_key(program, table):
            return _is_one_key(program, key)
        if isinstance(table, ast.Attribute) and table.attr not in ("values", "A"):
            is_own = isinstance(table.value, ast.Name) and table.value.id == "self"
            return not is_own and table.attr not in {*known.FRAME_ATTRIBUTES, "data", "images"}
        if isinstance(table, ast.Call) and (listed := argument(table, None, "usecols")):
            return _is_one_key(program, listed)
        if method_name(table) in ("dropna", "sort_index", "sort_values"):
            table = receiver(table)
        elif len(parts := carriers(program, table)) == 1 and not _may_widen(program, table):
            table = parts[0]
    return False


def _may_widen(program: Program, node: ast.expr) -> bool:
    name = method_name(node) or program.callee(node).rpartition(".")[2]
    return name in (
        "add_constant",
        "assign",
        "get_dummies",
        "pad_sequences",
        "predict_proba",
        "to_categorical",
    )


def _is_one_key(program: Program, key: ast.expr) -> bool:
    if isinstance(key, ast.Name) and isinstance(
        program.parent(program.variables.definition(key) or key), ast.For
    ):
        return True
    match program.calls.resolved(key):
        case ast.Constant() | ast.UnaryOp() | ast.JoinedStr() | ast.List(elts=[ast.Constant() | ast.Name()]):
            return True
        case ast.Slice(lower=ast.Constant(value=int(low)), upper=ast.Constant(value=int(high)), step=None):
            return high == low + 1
    return False


def _tables(program: Program, operands: list[ast.expr]) -> list[ast.expr]:
    return [operand for operand in operands if not is_figure(program, operand)]


def _of_function(program: Program, call: ast.Call, name: str) -> list[ast.expr]:
    last, first = name.rpartition(".")[2], argument(call, 0, "data", "X", "x", "objs", "sequences")
    if first is None:
        return []
    if name in ("numpy.where", "numpy.clip", "numpy.minimum", "numpy.maximum"):
        return _tables(program, arguments(call)) if len(arguments(call)) > 1 else []
    if name in known.ROW_WISE_FUNCTIONS or last in known.ROW_KEEPING_FUNCTIONS:
        return [first]
    if name == "numpy.reshape":
        return [first] if _keeps_first_axis(program, call.args[1:], first) else []
    is_joined = last in ("concat", "concatenate") and is_along_columns(call, 1)
    parts = program.variables.resolved(first)
    if (is_joined or last in ("hstack", "column_stack")) and isinstance(parts, ast.List | ast.Tuple):
        return parts.elts if parts is first else []
    return []


def _of_method(program: Program, call: ast.Call) -> list[ast.expr]:
    name = method_name(call)
    if name is None:
        return []
    owner = receiver(call)
    if isinstance(owner, ast.Attribute) and owner.attr in _ACCESSORS:
        return [] if name in ("cat", "extractall") else [owner.value]
    if grouped := grouped_table(owner):
        return [grouped] if name in ("transform", "shift", "diff", "cumsum", "rank", "ffill", "bfill") else []
    if name in known.APPLYING_METHODS:
        data = argument(call, 0, "X", "raw_documents", "texts", "y")
        return [data] if data else []
    keeps = name in known.ROW_WISE_METHODS or name in known.ROW_KEEPING_METHODS
    keeps |= name == "drop" and drops_columns(call)
    keeps |= name == "dropna" and is_along_columns(call, 0)
    keeps |= (name in known.STATISTICS or name == "sum") and is_along_columns(call, 0)
    keeps |= name == "apply" and _maps_rows(program, call)
    keeps |= name == "reshape" and _keeps_first_axis(program, call.args, owner)
    keeps |= name in ("ravel", "flatten", "squeeze") and is_one_column(program, owner)
    if name == "join" and len(arguments(call)) == 1:
        return [owner, *call.args]
    return [owner] if keeps else []


def grouped_table(node: ast.expr) -> ast.expr | None:
    """`df` in `df.groupby(key)[column]`."""
    node = node.value if isinstance(node, ast.Subscript | ast.Attribute) else node
    return receiver(node) if method_name(node) == "groupby" else None


def _maps_rows(program: Program, call: ast.Call) -> bool:
    """`apply` keeps rows on a column or along rows. On a frame's columns, only if the function does."""
    function = argument(call, 0, "func")
    if is_along_columns(call, 1) or _is_series(receiver(call)) or function is None:
        return True
    if not isinstance(function, ast.Lambda):
        name = program.qualified(function) or ""
        return name in known.ROW_WISE_FUNCTIONS or name.endswith(".zscore")
    return bool(carriers(program, function.body))


def _keeps_first_axis(program: Program, sizes: list[ast.expr], table: ast.expr) -> bool:
    if len(sizes) == 1 and isinstance(sizes[0], ast.Tuple):
        sizes = sizes[0].elts
    if not sizes:
        return False
    first, own = ast.unparse(sizes[0]), ast.unparse(table)
    is_column = first == "-1" and all(is_constant(size, 1) for size in sizes[1:])
    return (is_column and is_one_column(program, table)) or first in (f"len({own})", f"{own}.shape[0]")
