"""Finds where the training side goes through the step that a leak repeats on held-out rows."""

import ast
from typing import NamedTuple

from leaklint.checks.leak import Leak
from leaklint.rewrites.syntax.nodes import argument, arguments, method_name, root_name
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.tables.carrying import carriers
from leaklint.rewrites.tables.columns import column_key, literal_names
from leaklint.rewrites.tables.learners import Learner, learner
from leaklint.rewrites.tables.lineage import is_holdout_call
from leaklint.workflow.marks import NO_MARKS, Lesson, of_kind

_MOST_STEPS = 40


class Shape(NamedTuple):
    """What tells the tables of one side apart."""

    key: ast.expr | None  # the last choice of columns
    split_from: ast.AST | None  # the table before its first split


def shape(program: Program, table: ast.expr) -> Shape:
    node: ast.expr | None = table
    key, whole, last = None, False, None
    for _ in range(_MOST_STEPS):
        if node is None:
            break
        key, last = key or column_key(program, node), node
        if isinstance(node, ast.Name):
            binding = program.variables.definition(node)
            call, index = program.calls.unpacked(binding) or (None, 0)
            if isinstance(call, ast.Call) and is_holdout_call(program, call):
                node, whole = argument(call, index // 2), True
            else:
                node = program.calls.source(binding)
        else:
            node = next(iter(carriers(program, node)), None)
    origin = program.variables.definition(last) if isinstance(last, ast.Name) else last
    return Shape(key, origin if whole else None)


def are_alike(program: Program, first: ast.expr, second: ast.expr) -> bool:
    """Whether two tables, one of each side, hold the same columns as far as the code shows."""
    one, other = shape(program, first), shape(program, second)
    if one.split_from and other.split_from and one.split_from is not other.split_from:
        return False
    if one.key is None or other.key is None:
        return one.key is other.key
    is_same_text = ast.unparse(one.key) == ast.unparse(other.key)
    return is_same_text and literal_names(program, one.key) == literal_names(program, other.key)


def training_lessons(leak: Leak) -> list[Lesson]:
    """What was learned from the training rows alone and reached the model, oldest first."""
    lessons: dict[Lesson, None] = {}
    for trial in leak.trials:
        marks = trial.train_marks | (trial.fit.labels.marks if trial.fit else NO_MARKS)
        own = getattr(leak.cause, "rows", trial.held)
        for lesson in of_kind(marks, Lesson):
            if lesson.rows.overlaps(trial.train) and not lesson.rows.overlaps(own):
                lessons[lesson] = None
    return list(lessons)


def training_learners(program: Program, leak: Leak) -> list[Learner]:
    nodes = dict.fromkeys(lesson.site.node for lesson in training_lessons(leak))
    function = program.function(leak.site.node)
    near = (node for node in nodes if node in program and node is not leak.site.node)
    return [
        found for node in near if program.function(node) is function and (found := learner(program, node))
    ]


def asks_the_same(first: Learner, second: Learner) -> bool:
    """`quantile(0.25)` and `quantile(0.75)` do not."""
    settings = [
        [ast.unparse(given) for given in arguments(found.call) if given not in found.tables]
        for found in (first, second)
    ]
    return first.name == second.name and settings[0] == settings[1]


def is_fill(program: Program, node: ast.AST) -> bool:
    """Whether a statement only fills gaps with a mean, median or mode, which leaves those alone."""
    statement = program.statement(node)
    call = getattr(statement, "value", None)
    if not isinstance(call, ast.Call) or method_name(call) != "fillna" or len(call.args) != 1:
        return False
    value = program.variables.resolved(call.args[0])
    names = [found.name for inner in ast.walk(value) if (found := learner(program, inner))]
    is_computed = any(isinstance(inner, ast.BinOp) for inner in ast.walk(value))
    targets = getattr(statement, "targets", [])
    is_same_place = all(ast.unparse(target) == ast.unparse(call.func.value) for target in targets)  # type: ignore[attr-defined]
    return bool(names) and set(names) <= known.CENTRES and not is_computed and is_same_place


def table_name(program: Program, table: ast.expr) -> ast.Name | None:
    """The one variable that an expression takes its rows from."""
    node = table
    while not isinstance(node, ast.Name):
        parts = carriers(program, node)
        if len(parts) != 1:
            return root_name(node) if method_name(node) == "dropna" else None
        node = parts[0]
    return node


def training_name(program: Program, leak: Leak, held: ast.Name) -> str | None:
    """The user's name for the training side's counterpart of a held-out table."""
    for binding in reversed(program.variables.variable(held.id, held).bindings):
        call, index = program.calls.unpacked(binding) or (None, 0)
        if is_holdout_call(program, call) and index % 2:
            targets = program.parent(binding)
            assert isinstance(targets, ast.Tuple | ast.List)
            return program.text(targets.elts[index - 1])
    names = [rows.name for trial in leak.trials[:1] for rows in trial.train.lineage() if rows.name]
    own = getattr(leak.cause, "rows", None)
    if own and leak.trials and leak.trials[0].split is None:
        return names[-1] if names else None
    return names[0] if names else None
