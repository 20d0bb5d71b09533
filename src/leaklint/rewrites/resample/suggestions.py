"""Where resampling cannot be moved for sure: the same on the training rows, to apply by hand."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.early.division import first_cut
from leaklint.rewrites.early.sketch import sketch_training_rows
from leaklint.rewrites.rewrite import Rewrite, Unproven, require
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import arguments, method_name
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.holdout import holdout
from leaklint.rewrites.tables.inputs import tables_of
from leaklint.rewrites.tables.vocabulary import SAMPLING


def suggest_resampling_below(program: Program, leak: Leak) -> Rewrite:
    try:
        return _sampler_below(Editor(program), leak)
    except Unproven:
        editor = Editor(program)
    _, tables = tables_of(program, leak.site.node)
    names = sketch_training_rows(editor, leak, tables)
    for table in tables:
        editor.replace(table, names[program.text(table)])
    return editor.finish(automatic=False)


def _sampler_below(editor: Editor, leak: Leak) -> Rewrite:
    program, call = editor.program, leak.site.node
    split = holdout(program, first_cut(leak).split.site.node)
    if (
        not isinstance(call, ast.Call)
        or method_name(call) not in SAMPLING
        or len(split.parts) != len(arguments(call))
    ):
        raise Unproven("no sampler takes what is split")
    require(program.calls.precedes(call, split.call), "the split does not follow")
    sides = [part.train.id for part in split.parts]
    moved = substituted(program, call, dict(zip(arguments(call), sides, strict=True)))
    editor.replace(call, ", ".join(map(program.text, arguments(call))))
    line = Lines(program, leak.site.statement).dedented(f"{', '.join(sides)} = {moved}")
    editor.insert_after(split.statement, line)
    return editor.finish(automatic=False)
