"""Where no rewrite can be shown to be safe: the same step on the training rows, to apply by hand."""

import ast
from collections.abc import Callable

from leaklint.checks.leak import Leak
from leaklint.rewrites.early.sketch import sketch_training_rows, tables_of
from leaklint.rewrites.preprocess.narrowing import narrow
from leaklint.rewrites.preprocess.twins import training_name
from leaklint.rewrites.rewrite import Rewrite
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.nodes import argument, arguments, method_name, reads_in, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.carrying import grouped_table
from leaklint.rewrites.tables.learners import learner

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
    program = editor.program
    node, tables = tables_of(program, leak.site.node)
    names = rename(tables)
    renamed: dict[ast.AST, str] = {read: names[read.id] for read in tables}

    def on_training_rows(part: ast.AST) -> str:
        return substituted(program, part, renamed)

    def narrower(table: ast.expr, text: str) -> str | None:
        return substituted(
            program, table, {read: names[read.id] for read in reads_in(table) if read.id in names}
        )

    found = learner(program, node)
    if not all(program.within(read, node) for read in tables):
        for read, name in renamed.items():
            editor.replace(read, name)
    elif found and found.kind != "function":
        narrow(editor, leak.site.statement, narrower, [])
    else:
        editor.replace(node, _in_two_steps(editor, node, on_training_rows) or on_training_rows(node))
    return editor.finish(automatic=False)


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
