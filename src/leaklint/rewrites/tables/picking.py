"""Writes some rows of a table, in the way that its container takes."""

import ast

from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import operand
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.traits import having


def rows_at(editor: Editor, kind: facts.ContainerKind, text: str, key: str, at: ast.AST) -> str:
    """`key` is a slice, or gives positions."""
    program = editor.program
    if kind == "pandas":
        return f"{operand(text)}.iloc[{key}]"
    if kind == "stack":
        return f"{operand(text)}.tocsr()[{key}]"
    if kind in ("array", "matrix") or ":" in key:
        return f"{operand(text)}[{key}]"
    if kind == "list":
        row = next((name for name in ("row", "i") if not program.is_taken(name)), "position")
        return f"[{operand(text)}[{row}] for {row} in {key}]"
    # `take` gives a frame for a frame, and otherwise an array.
    require(program.view(has_plain_rows), f"`{text}` may be a sparse matrix or a list of sequences")
    return f"{editor.imported('numpy.take', at)}({text}, {key}, axis=0)"


def rows_where(editor: Editor, kind: facts.ContainerKind, text: str, mask: str, at: ast.AST) -> str:
    if kind in ("pandas", "array", "matrix"):
        return f"{operand(text)}[{mask}]"
    return rows_at(editor, kind, text, f"{editor.imported('numpy.flatnonzero', at)}({mask})", at)


def has_plain_rows(program: Program) -> bool:
    """Whether any table of unknown kind is likely a frame, an array or a list of rows of one length."""
    is_unpickled = any(program.callee(node) in having("load-anything") for node in program.nodes)
    return not is_unpickled and program.view(facts.words).isdisjoint(having("hold-other-rows"))
