"""Gives held-out rows the training side's statistic in place of their own."""

import ast
import re

from leaklint.checks.leak import Leak
from leaklint.rewrites.restrict.counterparts import (
    are_alike,
    asks_the_same,
    is_fill,
    named_for_training,
    require_same_names,
    shape,
    table_name,
    training_learners,
    training_names,
)
from leaklint.rewrites.restrict.narrowing import CONDITIONAL, narrow, site_learner
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, require
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import argument, method_name, reads_in, receiver, same
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.tables.columns import drops_columns, literal_names, may_touch, read_key
from leaklint.rewrites.tables.facts import aligned, alignments
from leaklint.rewrites.tables.learners import Learner, learners_in
from leaklint.rewrites.tables.safety import require_safe


def learn_from_counterpart(program: Program, leak: Leak) -> Rewrite:
    editor, own = Editor(program), site_learner(program, leak)
    statement = leak.site.statement
    held = table_name(program, own.data)
    if held is None:
        return _of_same_part(editor, leak, own)
    if any(_is_shared(program, b) for b in program.variables.definitions(held)):
        raise Inapplicable("the code serves both sides")
    learners = [
        found
        for found in learners_in(program, statement)
        if (name := table_name(program, found.data)) and aligned(program, name, held)
    ]
    require_safe(editor, learners)
    tables: dict[ast.AST, str] = {}
    named: dict[str, str] = {}
    for found in learners:
        counterpart = _counterpart_learner(program, found, training_learners(program, leak, found))
        require(
            counterpart is None or has_same_columns(program, found, counterpart.data),
            "the training side has more columns",
        )
        if counterpart and found.kind == "step":
            require_same_names(program, counterpart.data, found.data)
        if (
            counterpart
            and found.kind == "statistic"
            and (held_in := _statistic_name(editor, counterpart, found, named))
        ):
            _use_figure(editor, found, held_in)
        elif counterpart:
            pairs = zip(found.tables, counterpart.tables, strict=True)
            tables |= {table: _still_there(program, found, table, other) for table, other in pairs}
        else:
            tables |= {table: _counterpart_table(program, leak, found, table) for table in found.tables}
    above = program.block(statement)[: program.index(statement)][-1:]
    if tables and [program.text(each) for each in above] == [substituted(program, statement, tables)]:
        editor.discard(statement)  # it would only repeat the line above
    else:
        narrow(editor, statement, lambda table, _: tables.get(table), [])
    return editor.finish()


def _use_figure(editor: Editor, own: Learner, figure: str) -> None:
    statement = editor.program.statement(own.call)
    if ast.unparse(statement) == f"{figure} = {ast.unparse(own.call)}":
        editor.discard(statement)
    else:
        editor.replace(own.call, figure)


def _of_same_part(editor: Editor, leak: Leak, own: Learner) -> Rewrite:
    """`test[test["class"] == 3]["fare"].median()`, where the training side takes the same of itself."""
    program = editor.program

    def form(found: Learner) -> str | None:
        reads = list(reads_in(found.call))
        frames = {read.id for read in reads if alignments(program, read)}
        is_fixed = all(read.id in frames or program.qualified(read) for read in reads)
        text = re.sub(rf"\b{min(frames, default='')}\b", "", ast.unparse(found.call))
        return text if is_fixed and len(frames) == 1 and found.kind == "statistic" else None

    earlier = (each for each in training_learners(program, leak) if program.dominates(each.call, own.call))
    alike = [each for each in earlier if form(own) and form(each) == form(own)]
    require(len(alike) == 1, "it is taken of a part of the held-out rows, or of several tables")
    require_safe(editor, [own])
    figure = _statistic_name(editor, alike[0], own, {})
    require(
        figure or program.variables.same_at(alike[0].call, own.call), "the training side is changed by then"
    )
    _use_figure(editor, own, figure or program.text(alike[0].call))
    return editor.finish()


def _is_shared(program: Program, binding: ast.AST) -> bool:
    is_parameter = isinstance(binding, ast.arg) and not program.calls.source(binding)
    function = program.function(binding) if is_parameter else None
    is_helper = function is not None and len(program.calls.every_call(function) or []) > 1
    return is_helper or isinstance(program.parent(binding), ast.For)


def _counterpart_learner(program: Program, own: Learner, candidates: list[Learner]) -> Learner | None:
    alike = [
        found
        for found in candidates
        if asks_the_same(found, own) and are_alike(program, found.data, own.data)
    ]
    if len({(program.statement(found.call), ast.unparse(found.call)) for found in alike}) > 1:
        alike = [found for found in alike if _pattern(program, found) == _pattern(program, own)]
        places = {(program.statement(found.call), ast.unparse(found.call)) for found in alike}
        require(len(places) == 1, "the training side takes this statistic more than once")
    return alike[0] if alike else None


def _pattern(program: Program, found: Learner) -> str:
    """A learner's statement without the name of its side."""
    table = table_name(program, found.data)
    value = getattr(program.statement(found.call), "value", found.call)
    return re.sub(rf"\b{table.id}\b", "", ast.unparse(value)) if table else ""


def has_same_columns(program: Program, own: Learner, training: ast.expr) -> bool:
    """A training file often has a label that the other lacks, which arithmetic would bring along."""
    form = shape(program, training)
    if (
        form.key
        or form.split_from
        or not program.callee(program.calls.resolved(training)).startswith("pandas.")
    ):
        return True
    statement = program.parent(own.call)
    uses = (
        program.variables.readers(statement.targets[0]) if isinstance(statement, ast.Assign) else [own.call]
    )
    return all(
        isinstance(outer := program.parent(use), ast.Subscript) or method_name(outer) == "fillna"
        for use in uses
    )


def _statistic_name(editor: Editor, counterpart: Learner, own: Learner, named: dict[str, str]) -> str | None:
    """A name for the training side's figure, unless that side is still there to be asked."""
    program, statement = editor.program, editor.program.statement(counterpart.call)
    if not program.dominates(counterpart.call, own.call):
        return None
    parent = program.parent(counterpart.call)
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    for name in (node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)):
        is_live = program.variables.definition_at(name.id, own.call) is name
        if program.variables.assigned(name) is counterpart.call and is_live:
            return None if program.variables.changes_between(name.id, name, own.call) else name.id
    is_conditional = any(isinstance(outer, CONDITIONAL) for outer in program.ancestors(counterpart.call))
    if program.variables.same_at(counterpart.call, own.call) or is_conditional or parent is None:
        return None
    text = program.text(counterpart.call)
    if text not in named:
        key = shape(program, counterpart.data).key
        column = key.value if isinstance(key, ast.Constant) and isinstance(key.value, str) else ""
        subject = column.lower() if re.fullmatch(r"[A-Za-z]\w*", column, re.ASCII) else "train"
        named[text] = editor.fresh(f"{subject}_{counterpart.name}")
        line = Lines(program, statement).dedented(f"{named[text]} = {text}")
        editor.insert_before(statement, line, above_comments=False)
        for repeat in learners_in(program, statement):
            if same(repeat.call, counterpart.call):
                editor.replace(repeat.call, named[text])
    return named[text]


def _still_there(program: Program, own: Learner, table: ast.expr, counterpart: ast.expr) -> str:
    """The training side's table, which must give the same figure here as it did for that side."""
    if program.variables.same_at(counterpart, table):
        return program.text(counterpart)
    mine, theirs = table_name(program, table), table_name(program, counterpart)
    if mine is None or theirs is None:
        raise Unproven("the training side's table is gone")
    text = substituted(program, table, {mine: theirs.id})
    require(same(ast.parse(f"({text})", mode="eval").body, counterpart), "the sides are written differently")
    variables = program.variables
    require(variables.definitions(theirs) == variables.definitions_at(theirs.id, table), "the table is gone")
    _require_unchanged(
        program, own, variables.changes_between(theirs.id, counterpart, table), read_key(program, mine)
    )
    return text


def _require_unchanged(program: Program, own: Learner, changes: list[ast.Name], key: ast.expr | None) -> None:
    touching = [change for change in changes if may_touch(program, change, key)]
    is_kept = own.name in known.CENTRES and all(is_fill(program, change) for change in touching)
    require(not touching or is_kept, "the training side is changed by then")


def _counterpart_table(program: Program, leak: Leak, own: Learner, table: ast.expr) -> str:
    """Only the held-out side takes this statistic, so both sides must have the same past."""
    held, refusal = table_name(program, table), Unproven("no name holds the training side")
    for name in training_names(program, leak, held) if held else ():
        assert held is not None
        try:
            _require_same_past(program, own, held, name)
        except Unproven as other:
            refusal = other
        else:
            return substituted(program, table, {held: name})
    raise refusal


def _require_same_past(program: Program, own: Learner, held: ast.Name, name: str) -> None:
    variables, key = program.variables, read_key(program, held)
    is_filled = any(method_name(outer) == "fillna" for outer in program.ancestors(own.call))
    require(
        key or is_filled or shape(program, own.data).split_from, "the training side may have more columns"
    )
    pasts = []
    for side in (name, held.id):
        variable = variables.variable(side, held)
        earlier = [b for b in variable.bindings if program.position(b) < program.position(held)]
        require(earlier and not variable.remote, "the training side does not exist yet")
        values = [variables.assigned(binding) for binding in earlier]
        own_steps = [value for value in values if value and any(read.id == side for read in reads_in(value))]
        require(len(own_steps) == len(earlier) - 1, "a side's name is reused")
        changes = [change for change in variable.changes if program.position(change) < program.position(held)]
        if name == named_for_training(held):  # another name may hold the rows from before their cleaning
            own_steps = [value for value in own_steps if not _drops_other_columns(program, value, key)]
        steps = [*own_steps, *(program.statement(c) for c in changes if may_touch(program, c, key))]
        pasts.append([re.sub(rf"\b{side}\b", "", ast.unparse(step)) for step in steps])
        users = (program.parent(r) for r in variable.reads if program.position(r) < program.position(held))
        pasts[-1] += filter(None, (may_change(program, user) for user in users))
        first = values[0] and shape(program, values[0]).key
        pasts[-1].append(ast.unparse(first) if first else "")
    require(pasts[0] == pasts[1], "the two sides were prepared differently")


def may_change(program: Program, user: ast.AST | None) -> str | None:
    """What stands for a helper that changes some table, or a list of tables that a loop may change."""
    function = program.calls.function(user)
    if function and any(map(program.variables.is_changed, reads_in(function))):
        return function.name
    return "listed" if isinstance(user, ast.List) else None


def _drops_other_columns(program: Program, step: ast.expr, key: ast.expr | None) -> bool:
    if not isinstance(step, ast.Call) or method_name(step) != "drop" or not drops_columns(step):
        return False
    dropped, read = (literal_names(program, part) for part in (argument(step, 0, "columns", "labels"), key))
    return isinstance(receiver(step), ast.Name) and bool(dropped and read and dropped.isdisjoint(read))
