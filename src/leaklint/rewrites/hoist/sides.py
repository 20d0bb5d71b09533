"""Makes a split that was hoisted take its sides from the rows that are named above."""

import ast
import re
from collections.abc import Callable

from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import reads_in
from leaklint.rewrites.syntax.passing import calls_of
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import parameter_of, runs_in_place
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.holdout import strata
from leaklint.rewrites.tables.picking import has_plain_rows, rows_at, rows_where

# Writes one side of a table that is written as the text: the training side for 0.
Side = Callable[[ast.expr, str, int], str]


def can_take_sides(program: Program, call: ast.Call) -> bool:
    """False where a helper takes the split's settings from its caller, or a table may not be indexed."""
    settings = (word.value for word in call.keywords if word.value is not strata(call))
    is_general = any(parameter_of(program, read) for value in settings for read in reads_in(value))
    unknown = [facts.alignments(program, table) for table in call.args if not facts.container(program, table)]
    if unknown and not program.view(has_plain_rows):
        return False
    is_plain = Lines(program, program.statement(call)).stands_alone and runs_in_place(program, call)
    return is_plain and not is_general and not any(facts.may_be_sparse(program, each) for each in unknown)


def by_key(editor: Editor, keys: tuple[str, str], *, are_masks: bool = False) -> Side:
    def side(table: ast.expr, text: str, which: int) -> str:
        pick = rows_where if are_masks else rows_at
        return pick(editor, facts.container(editor.program, table), text, keys[which], table)

    return side


def take_sides(editor: Editor, call: ast.Call, side: Side, above: str = "", below: str = "") -> None:
    """`above` and `below` are further lines."""
    program, statement = editor.program, editor.program.statement(call)
    targets = side_targets(program, call)
    lines, pairs = [above], []
    for position, table in enumerate(call.args):
        text = editor.copied(table)
        if any(isinstance(node, ast.Call | ast.ListComp) for node in ast.walk(table)):  # computed once
            stem = (
                re.sub(r"_?train\w*$|^train_", "", targets[2 * position].rpartition(".")[2])
                if targets
                else ""
            )
            name = editor.fresh(
                *([stem, f"{stem}_all"] if stem.isidentifier() else ["labels" if position else "features"])
            )
            lines.append(f"{name} = {text}")
            text = name
        pairs.append(f"{side(table, text, 0)}, {side(table, text, 1)}")
    later = {read.id for table in call.args[1:] for read in reads_in(table)}
    if targets and later.isdisjoint(targets[:-2]):
        lines += [f"{', '.join(targets[2 * at : 2 * at + 2])} = {pair}" for at, pair in enumerate(pairs)]
    else:
        is_whole = getattr(statement, "value", None) is call
        require(is_whole or not below, "the split is not unpacked")
        text = ", ".join(pairs)
        lines.append(editor.copied(statement, {call: text if _is_unpacked(program, call) else f"[{text}]"}))
    editor.replace_statement(statement, "\n".join(filter(None, [*lines, below])))


def _is_unpacked(program: Program, call: ast.Call) -> bool:
    """Otherwise the result must stay a list."""
    user, function = program.parent(call), program.function(call)
    if isinstance(user, ast.Return) and function:
        calls = calls_of(program, function) or []
        return bool(calls) and all(
            program.function(c) is not function and _is_unpacked(program, c) for c in calls
        )
    return isinstance(user, ast.Assign) and all(isinstance(each, ast.Tuple) for each in user.targets)


def side_targets(program: Program, call: ast.Call) -> list[str]:
    """What the results of a split are stored in, if they are unpacked."""
    match program.parent(call):
        case ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)]):
            is_plain = all(isinstance(target, ast.Name | ast.Attribute | ast.Subscript) for target in targets)
            return list(map(program.text, targets)) if is_plain and len(targets) == 2 * len(call.args) else []
    return []
