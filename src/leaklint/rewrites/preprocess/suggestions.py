"""Where no rewrite can be shown to be safe: the same step on the training rows, to apply by hand."""

import ast
from collections.abc import Callable

from leaklint.checks.leak import Leak
from leaklint.rewrites.early.sketch import sketch_training_rows
from leaklint.rewrites.preprocess.narrowing import narrow
from leaklint.rewrites.preprocess.twins import training_name
from leaklint.rewrites.rewrite import Rewrite, Unproven
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.nodes import argument, arguments, method_name, reads_in, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.carrying import grouped_table
from leaklint.rewrites.tables.columns import names_columns
from leaklint.rewrites.tables.learners import is_figure, learner

# Gives the training side's counterparts of the tables that some names hold.
Renamer = Callable[[list[ast.Name]], dict[str, str]]


def suggest_early_split(program: Program, leak: Leak) -> Rewrite:
    editor = Editor(program)
    return _suggest(editor, leak, lambda tables: sketch_training_rows(editor, leak, tables))


def suggest_training_side(program: Program, leak: Leak) -> Rewrite:
    editor = Editor(program)

    def counterparts(tables: list[ast.Name]) -> dict[str, str]:
        names = {table.id: training_name(program, leak, table) for table in tables}
        known = {table: name for table, name in names.items() if name and name != table}
        is_clear = len(set(known.values())) == len(names)
        return known if is_clear else sketch_training_rows(editor, leak, tables)

    return _suggest(editor, leak, counterparts)


def _suggest(editor: Editor, leak: Leak, rename: Renamer) -> Rewrite:
    program, node = editor.program, leak.site.node
    found = learner(program, node)
    tables = [
        read
        for part in (found.tables if found else _inputs(program, node))
        for read in _tables(program, part)
    ]
    if not tables:
        raise Unproven("no table is named")
    names = rename(tables)

    def on_training_rows(part: ast.AST) -> str:
        return substituted(
            program, part, {read: names[read.id] for read in reads_in(part) if read.id in names}
        )

    def narrower(table: ast.expr, text: str) -> str | None:
        return on_training_rows(table) if on_training_rows(table) != program.text(table) else None

    if found and found.kind != "function":
        narrow(editor, leak.site.statement, narrower, [])
    else:
        editor.replace(node, _in_two_steps(editor, node, on_training_rows) or on_training_rows(node))
    return editor.finish(automatic=False)


def _inputs(program: Program, node: ast.AST) -> list[ast.AST]:
    if not isinstance(node, ast.Call):
        return [node]
    is_method = method_name(node) is not None and not program.callee(node)
    is_applied = method_name(node) in ("fit", "fit_transform", "transform", "train") and not grouped_table(
        receiver(node)
    )
    return [receiver(node)] if is_method and not (is_applied and arguments(node)) else [*arguments(node)]


def _tables(program: Program, part: ast.AST) -> list[ast.Name]:
    """The names in an expression that may hold rows."""
    reads = [
        read for read in reads_in(part) if not program.qualified(read) and not _is_key(program, read, part)
    ]
    likely = [read for read in reads if not is_figure(program, read) and not names_columns(program, read)]
    return sorted(likely or reads, key=lambda read: (read.lineno, read.col_offset))


def _is_key(program: Program, read: ast.Name, part: ast.AST) -> bool:
    """`column` in `df[column]`, or a setting of a call inside the expression."""
    parent = program.parent(read)
    if read is part:
        return isinstance(parent, ast.keyword) and parent.arg not in ("X", "y", "data", "a", "x")
    is_setting = isinstance(parent, ast.Call) and (parent.func is read or not program.callee(parent))
    is_index = isinstance(parent, ast.Subscript) and parent.slice is read
    return (
        is_setting
        or is_index
        or (
            isinstance(parent, ast.keyword | ast.Tuple | ast.List | ast.Slice | ast.BinOp)
            and not isinstance(part, ast.BinOp | ast.List)
        )
    )


def _in_two_steps(editor: Editor, call: ast.AST, on_training_rows: Callable[[ast.AST], str]) -> str | None:
    """A call that both learns and applies, written so that it learns from other rows."""
    if not isinstance(call, ast.Call):
        return None
    program, learned = editor.program, on_training_rows(call)
    qualified, first = program.callee(call), argument(call, 0)
    name = qualified.rpartition(".")[2] or method_name(call)
    if name == "transform" and (frame := grouped_table(receiver(call))) and isinstance(first, ast.Constant):
        grouping = next(node for node in ast.walk(call) if method_name(node) == "groupby")
        assert isinstance(grouping, ast.Call)
        keys = f"{program.text(frame)}[{program.text(arguments(grouping)[0])}]"
        return f"{keys}.map({on_training_rows(receiver(call))}.{first.value!s}())"
    if first is None or not qualified:
        return None
    whole, fewer, callee = program.text(first), on_training_rows(first), program.text(call.func)
    if name == "get_dummies":
        return f"{program.text(call)}.reindex(columns={learned}.columns, fill_value=0)"
    if name in ("qcut", "cut"):
        return f"{callee.removesuffix(name)}cut({whole}, {learned[:-1]}, retbins=True)[1])"
    if name in ("boxcox", "yeojohnson"):
        return f"{callee}({whole}, {learned}[1]), {learned}[1]"
    if name == "winsorize":
        return f"{whole}.clip({learned}.min(), {learned}.max())"
    if name in ("zscore", "scale"):
        return f"(({whole} - {fewer}.mean(axis=0)) / {fewer}.std(axis=0))"
    if step := {"minmax_scale": "MinMax", "robust_scale": "Robust", "maxabs_scale": "MaxAbs"}.get(name or ""):
        made = editor.imported(f"sklearn.preprocessing.{step}Scaler", call)
        return f"{made}().fit({fewer}).transform({whole})"
    return None
