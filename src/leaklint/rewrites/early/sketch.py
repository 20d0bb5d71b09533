"""For a suggestion: names for the training rows, where they cannot be worked out ahead for sure."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.early.division import training_cuts
from leaklint.rewrites.early.picker import anchors
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.layout import call_lines
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.tables.forms import Forms
from leaklint.rewrites.tables.lineage import is_holdout_call


def sketch_training_rows(editor: Editor, leak: Leak, tables: list[ast.Name]) -> dict[str, str]:
    """Adds lines that name each table's training rows, and gives those names by the table's."""
    program = editor.program
    distinct = list({table.id: table for table in tables}.values())
    names = {table.id: editor.fresh(f"{table.id}_train", f"{table.id}_fit") for table in distinct}
    cuts = training_cuts(leak, leak.trials[0]) if leak.trials else []
    site = cuts[0].split.site if cuts else None
    anchor = _anchor(editor, leak, distinct)
    if (
        site
        and isinstance(site.node, ast.Call)
        and site.node in program
        and is_holdout_call(program, site.node)
    ):
        sides = [
            side
            for table, name in names.items()
            for side in (name, editor.fresh(f"{table}_test", f"{table}_held"))
        ]
        options = [program.text(word) for word in site.node.keywords if word.arg != "stratify"]
        head = f"{', '.join(sides)} = {editor.imported(program.callee(site.node), anchor)}"
        lines = ["# Split here, and keep to these rows in place of the later split"]
        lines.append(call_lines(head, [*names, *options], ""))
    else:
        label = leak.trials[0].train.label if leak.trials else None
        rows = editor.fresh("train_rows")
        lines = [
            f"# {rows}: the positions of the rows that {f'become {label}' if label else 'are trained on'}"
        ]
        for table in distinct:
            indexer = ".iloc" if program.view(Forms).of(table) == "pandas" else ""
            lines.append(f"{names[table.id]} = {table.id}{indexer}[{rows}]")
    editor.insert_before(anchor, "\n".join(lines), above_comments=False)
    return names


def _anchor(editor: Editor, leak: Leak, tables: list[ast.Name]) -> ast.stmt:
    """The outermost statement around the leak before which the tables exist."""
    program, statement = editor.program, leak.site.statement
    outer = [node for node in program.ancestors(statement) if isinstance(node, ast.stmt)]
    for anchor in [*anchors(program, statement, program.top[0]), *outer]:
        is_same = all(
            program.variables.definitions(t) == program.variables.definitions_at(t.id, anchor) for t in tables
        )
        if Lines(program, anchor).stands_alone and (is_same or anchor is statement or anchor in outer[:1]):
            return anchor
    return statement
