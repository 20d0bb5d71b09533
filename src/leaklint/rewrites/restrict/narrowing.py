"""Makes the learners of a statement learn from other rows than they are applied to."""

import ast
from collections.abc import Callable

from leaklint.checks.leak import Leak
from leaklint.rewrites.rewrite import Inapplicable, require
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import (
    COMPREHENSIONS,
    argument,
    call_text,
    is_constant,
    method_name,
    operand,
    receiver,
    same,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import bare
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.tables.columns import column_key
from leaklint.rewrites.tables.facts import container, has_columns, observed, words
from leaklint.rewrites.tables.learners import Learner, learner, learners_in
from leaklint.rewrites.tables.steps import name_for, needs_positive_numbers
from leaklint.rewrites.traits import having

# Gives the training rows of a table that is written as the text, or None to leave its learner alone.
Narrower = Callable[[ast.expr, str], str | None]
CONDITIONAL = (ast.Lambda, ast.IfExp, ast.BoolOp, *COMPREHENSIONS)


def site_learner(program: Program, leak: Leak) -> Learner:
    found = learner(program, leak.site.node)
    if found is None:
        raise Inapplicable(f"no train-only form of `{leak.site.callee}` is known")
    return found


def narrow(editor: Editor, statement: ast.stmt, narrower: Narrower, above: list[str]) -> list[Learner]:
    """Makes the learners of a statement learn from fewer rows. `above` gathers lines to put before it."""
    program = editor.program
    lines = Lines(program, statement)
    replacements: dict[ast.AST, str] = {}
    narrowed = []
    everything = learners_in(program, statement)
    for found in everything:
        texts = [substituted(program, table, replacements) for table in found.tables]
        parts = [narrower(table, text) for table, text in zip(found.tables, texts, strict=True)]
        fewer = [part for part in parts if part is not None]
        if len(fewer) < len(parts):
            continue
        narrowed.append(found)
        if found.kind == "function":
            replacements[found.call] = _in_two_parts(editor, found, texts[0], fewer[0], above)
        elif found.applies is None:
            replacements |= dict(zip(found.tables, fewer, strict=True))
        else:
            step = _fitted(
                editor,
                found,
                call_text("fit", fewer),
                above if _can_fit_above(program, found, everything) else None,
            )
            replacements[found.call] = f"{step}.{found.applies}({texts[0]})"
    for node, text in replacements.items():
        if not any(outer in replacements for outer in program.ancestors(node)):
            require(all(note in text for note in lines.comments_within(node)), "a comment would be lost")
            editor.replace(node, text)
    if above:
        editor.insert_before(statement, lines.dedented("\n".join(above)), above_comments=False)
    return narrowed


def _fitted(editor: Editor, found: Learner, fit: str, above: list[str] | None) -> str:
    """How to write a step once it is fitted: on a line of its own, if there is room for one."""
    step = editor.program.text(receiver(found.call))
    if above is None:
        return f"{step}.{fit}"
    if isinstance(receiver(found.call), ast.Call):
        name = name_for(editor, receiver(found.call))
        above.append(f"{name} = {step}.{fit}")
        return name
    above.append(f"{step}.{fit}")
    return step


def has_room_above(program: Program, node: ast.AST) -> bool:
    """Whether a part of a statement can be computed on a line before it."""
    statement = program.statement(node)
    is_plain = Lines(program, statement).stands_alone and not isinstance(statement, ast.While)
    return is_plain and not any(isinstance(outer, CONDITIONAL) for outer in program.ancestors(node))


def _can_fit_above(program: Program, found: Learner, everything: list[Learner]) -> bool:
    fits = (
        other
        for other in everything
        if other.kind == "step" and same(receiver(other.call), receiver(found.call))
    )
    return has_room_above(program, found.call) and len(list(fits)) == 1


def _in_two_parts(editor: Editor, found: Learner, whole: str, fewer: str, above: list[str]) -> str:
    """`scale(X)`, `zscore(X)` and `qcut(x, 4)` cannot learn from other rows than they are applied to."""
    program, call = editor.program, found.call
    options = [
        program.text(each)
        for each in (*call.args, *call.keywords)
        if found.data not in (each, getattr(each, "value", None))
    ]
    if found.name in ("cut", "qcut"):
        return _binned(
            editor,
            found,
            whole,
            call_text(program.text(call.func), [fewer, *_edge_options(program, call)]),
            above,
        )
    if method_name(call) == "apply":
        text = f"({operand(whole)} - {operand(fewer)}.mean()) / {operand(fewer)}.std(ddof=0)"
        return text if isinstance(program.parent(call), ast.Assign) else f"({text})"
    if found.name == "zscore":  # SciPy would align two frames by their labels
        is_array = container(program, found.data) == "array"
        reference = fewer if is_array else f"{editor.imported('numpy.asarray', call)}({fewer})"
        return call_text(editor.imported("scipy.stats.zmap", call), [whole, reference, *options])
    if found.name == "boxcox":
        return _with_power(editor, found, whole, fewer, above)
    made = editor.imported(f"sklearn.preprocessing.{known.STEP_FUNCTIONS[found.name]}", call)
    clipping = ["clip=True"] * (found.name == "minmax_scale" and needs_positive_numbers(program, call))
    made = call_text(made, [*(each for each in options if not each.startswith("axis")), *clipping])
    if has_columns(program, found.data):
        return f"{made}.fit({fewer}).transform({whole})"
    column, kind = bare(program, found.data), container(program, found.data)
    is_column = isinstance(column_key(program, column), ast.Constant) or any(
        each.column for each in observed(program, column)
    )
    require(is_column and kind in ("pandas", "array"), "the table may be one column")
    upright = "to_frame()" if kind == "pandas" else "reshape(-1, 1)"
    step = f"{made}.fit({operand(fewer)}.{upright})"
    if has_room_above(program, call):
        key = column_key(program, column)
        subject = str(getattr(key, "value", None) or getattr(column, "attr", "")).lower()
        name = editor.fresh(*[f"{subject}_scaler"] * subject.isidentifier(), "scaler")
        above.append(f"{name} = {step}")
        step = name
    return f"{step}.transform({operand(whole)}.{upright}).ravel()"


def _with_power(editor: Editor, found: Learner, whole: str, fewer: str, above: list[str]) -> str:
    """Given its power, `boxcox` no longer returns that beside the values."""
    program, call = editor.program, found.call
    require(has_room_above(program, call), "there is no room for a line that names the power")
    power, function = editor.fresh("boxcox_lambda", "train_lambda"), program.text(call.func)
    above.append(f"{power} = {function}({fewer})[1]")
    text = f"{function}({whole}, {power}), {power}"
    return text if isinstance(program.parent(call), ast.Assign) else f"({text})"


def _edge_options(program: Program, call: ast.Call) -> list[str]:
    kept = (word for word in call.keywords if word.arg in having("options-of-edges"))
    labels = argument(call, None, "labels")
    is_free = program.callee(call) == "pandas.qcut" and (labels is None or is_constant(labels, False))
    merging = [f"duplicates={program.quoted('drop')}"] * (is_free and not argument(call, None, "duplicates"))
    return [*map(program.text, [*call.args[1:2], *kept]), *merging, "retbins=True"]


def _binned(editor: Editor, found: Learner, whole: str, learning: str, above: list[str]) -> str:
    """The outer bins are open, so that they take held-out values beyond the training range."""
    program, call = editor.program, found.call
    labels = argument(call, 2 if found.name == "qcut" else 3, "labels")
    is_plain = len(call.args) < 3 and not argument(call, None, "retbins") and has_room_above(program, call)
    require(is_plain, f"`{found.name}` is called in an unusual way")
    is_named = labels is not None and not is_constant(labels, None)
    is_measured = not is_named and not program.view(words).isdisjoint(having("read-intervals"))
    require(not is_measured, "the outer bins would be open, and their edges are read")
    editor.expect(is_named, "The bins are now named after the training rows' edges")
    editor.expect(
        found.name == "cut"
        or argument(call, None, "duplicates") is None
        or not is_named
        or is_constant(labels, False),
        "It assumes that the training rows give as many distinct bin edges",
    )
    edges, infinity = editor.fresh("edges", "bin_edges"), editor.imported("numpy.inf", call)
    above.append(f"{edges} = {learning}[1]")
    kept = (program.text(word) for word in call.keywords if word.arg in having("options-of-bins"))
    return call_text(
        editor.imported("pandas.cut", call), [whole, f"[-{infinity}, *{edges}[1:-1], {infinity}]", *kept]
    )
