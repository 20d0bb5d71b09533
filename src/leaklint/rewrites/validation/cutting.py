"""Cuts validation rows from the training rows as the test rows were cut: by date, by group or stratified."""

import ast
import re
from typing import NamedTuple

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist.selector import tables_near
from leaklint.rewrites.pipeline.chain import PipelineStep, route, steps_in_slice
from leaklint.rewrites.pipeline.leftovers import Leftovers, is_spent
from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.history import edits
from leaklint.rewrites.syntax.nodes import (
    argument,
    call_text,
    has_unpacking,
    is_constant,
    method_name,
    names_in,
    operand,
    receiver,
    same,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice, holds_at, same_value
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.holdout import SPLITTER, is_holdout_call, is_shuffled, strata
from leaklint.rewrites.tables.options import has_fixed_folds, has_per_row_option
from leaklint.rewrites.tables.picking import rows_where
from leaklint.rewrites.tables.samplers import prepare_sampler
from leaklint.rewrites.tables.scarcity import has_many_components, require_common_classes
from leaklint.rewrites.tables.steps import spellings
from leaklint.rewrites.tables.strata import guarded_strata, has_two_classes
from leaklint.rewrites.tables.vocabulary import PER_ROW_RESULTS
from leaklint.rewrites.traits import having
from leaklint.rewrites.validation.cloning import is_network, plain_settings, refuses_new_categories
from leaklint.rewrites.validation.counterparts import Table, prepare_for_splitter, recipe, rows_of, tables_at
from leaklint.rewrites.validation.renaming import mentions_test
from leaklint.workflow.events import Fit
from leaklint.workflow.rows import Rows
from leaklint.workflow.splits import Split, mask_test

VALIDATION_SHARE = 0.2
FEWER_ROWS = "A model that is scored, saved or given new rows is now trained on a fifth fewer rows"


class Sides(NamedTuple):
    """The names of each table's two parts, and the lines that give them."""

    fit: list[str]
    validation: list[str]
    lines: list[str]

    def insert_before(self, editor: Editor, statement: ast.stmt) -> None:
        if self.lines:
            editor.insert_before(statement, "\n".join(self.lines))


def existing_table(program: Program, test: ast.AST, at: ast.AST, trained: list[Rows]) -> Table | None:
    """The validation table that was prepared like a test table, and that the models have not seen."""
    if not isinstance(test, ast.Name):
        return None
    changes = len({edit.site.statement for edit in edits(program, test)})
    for table in tables_at(program, at):
        is_apart = not any(
            other.overlaps(rows) for rows in table.rows for other in (*trained, *rows_of(program, test))
        )
        is_alike = (table.recipe, table.changes) == (recipe(program, test), changes)
        is_alike = is_alike and table.container == facts.container(program, test)
        if is_apart and is_alike and all(rows.hint == "validation" for rows in table.rows):
            return table
    return None


def fitted_tables(program: Program, fit: Fit) -> list[ast.expr]:
    """The features, labels and weights of a call of `fit`, if it can do with fewer rows of them."""
    call = fit.site.node
    require(
        call in program and method_name(call) == "fit" and not has_unpacking(call),
        "the fit is not written out",
    )
    given = [argument(call, 0, "X", "x"), argument(call, 1, "y"), weights_of(program, call)]
    require(all(given[:2]), "the training rows and labels are not written out")
    tables = [table for table in given if table]
    check_options(program, call, [*tables])
    require(fit.made.node in program, "the model is made in another file")
    if isinstance(made := fit.made.node, ast.Call) and not is_network(program, made):
        check_options(program, made, plain_settings(program, made))
        parts = [node for node in backward_slice(program, made) if isinstance(node, ast.Call)]
        require(
            not refuses_new_categories(program, parts), "the model may refuse a category that it has not seen"
        )
        require(
            not any(has_fixed_folds(program, part) for part in parts),
            "a setting of the model goes with its rows",
        )
    require(
        program.view(facts.words).isdisjoint(PER_ROW_RESULTS), "later code reads a result for each fitted row"
    )
    require(not program.view(has_many_components), "fewer rows may not give that many components")
    require("precomputed" not in program.view(spellings), "a setting of the model goes with its rows")
    return tables


def weights_of(program: Program, fit: ast.Call) -> ast.expr | None:
    """A variable with a weight for each row, which can be cut with them."""
    given = argument(fit, None, "sample_weight")
    made = program.calls.resolved(given) if isinstance(given, ast.Name) else None
    return given if given and (program.callee(made) or (made and rows_of(program, given))) else None


def check_options(program: Program, call: ast.Call, tables: list[ast.AST | None]) -> None:
    """Weights and offsets would keep their length."""
    require(not has_per_row_option(program, call, tables), "another argument goes with the rows")


def cut_tables(editor: Editor, leak: Leak, at: ast.stmt, tables: list[ast.expr], inputs: int = 1) -> Sides:
    """The tables are the inputs, the labels and any weights. One that is listed twice is cut once."""
    program = editor.program
    is_fixed = not program.view(facts.words).isdisjoint(having("fix-batches"))
    require(not is_fixed, "the network takes only full batches")
    for table in tables:
        _check_table(program, table, at)
        prepare_for_splitter(editor, table)
    for labels in tables[inputs : inputs + 1]:
        require_common_classes(program, labels)
    if steps := _from_sampler(program, tables):
        return _cut_before_sampler(editor, leak, at, tables, steps)
    texts = [*map(program.text, tables)]
    letter = "x" if texts[0].startswith("x") else "X"
    stems = [*(f"{letter}{number + 1 if inputs > 1 else ''}" for number in range(inputs)), "y", "weights"]
    firsts = sorted({*map(texts.index, texts)})
    distinct = [tables[first] for first in firsts]
    written, stems = ([each[first] for first in firsts] for each in (texts, stems))
    sides = _earlier_cut(program, at, distinct) or _cut(editor, leak, at, distinct, written, stems)
    fit, validation = ([side[written.index(text)] for text in texts] for side in sides[:2])
    return Sides(fit, validation, sides.lines)


def _check_table(program: Program, table: ast.expr, at: ast.stmt) -> None:
    made = program.calls.resolved(table)
    made = program.variables.resolved(program.calls.result(made) or made)
    is_listed = isinstance(made, ast.List | ast.Tuple | ast.Dict | ast.DictComp)
    is_several = is_listed or facts.called(program, made) in having("give-several-tables")
    require(not is_several, "the model's inputs are not written out")
    callees = (program.callee(node) for node in backward_slice(program, table))
    is_tensor = any(name.startswith(tuple(having("make-tensors"))) for name in callees)
    require(not is_tensor, "tensors cannot be split so")
    require(holds_at(program, table, at), "the training rows are out of reach")


def _from_sampler(program: Program, tables: list[ast.expr]) -> list[PipelineStep]:
    """The sampler that gave the labels, and the steps after it."""
    steps, sampled = steps_in_slice(program, tables[0]), route(program, tables[-1]).source
    steps = steps[next((at for at, step in enumerate(steps) if step.applied is sampled), len(steps)) :]
    is_plain = all(isinstance(step.maker, ast.Name) and not step.route.is_densified for step in steps[1:])
    return steps if is_plain and not any(step.route.is_framed for step in steps) and len(tables) == 2 else []


def _cut_before_sampler(
    editor: Editor, leak: Leak, at: ast.stmt, tables: list[ast.expr], steps: list[PipelineStep]
) -> Sides:
    """Copies of a row must not end up on both sides, so the sampler runs again after the cut."""
    program, sampler = editor.program, steps[0]
    before = Leftovers(editor, [sampler], [route(program, tables[1])], tables)
    tables = [sampler.rows, sampler.labels or tables[1]]
    prepare_sampler(editor, sampler.applied)
    sides = _cut(editor, leak, at, tables, [before.source(table, at) for table in tables], ["X", "y"])
    pair = ", ".join(sides.fit)
    sides.lines.append(f"{pair} = {before.step(sampler, at)}.{method_name(sampler.fit)}({pair})")
    for maker in (step.maker for step in steps[1:] if isinstance(step.maker, ast.Name)):
        fits = (
            read
            for read in program.variables.variable(maker.id, maker).reads
            if getattr(program.parent(read), "attr", "").startswith("fit")
        )
        require(holds_at(program, maker, at) and len([*fits]) == 1, "a step is fitted again")
        sides.lines.extend(
            f"{name} = {maker.id}.transform({name})" for name in (sides.fit[0], sides.validation[0])
        )
    sides.lines[:0] = before.clear(at)
    return sides


def _earlier_cut(program: Program, at: ast.stmt, tables: list[ast.expr]) -> Sides | None:
    """The results of a cut of the same training rows that is already there."""
    variables = program.variables
    for split in program.analysis.workflow.splits:
        call, statement = split.site.node, split.site.statement
        if call not in program or not is_holdout_call(program, call) or not program.dominates(call, at):
            continue
        targets = [name for name in names_in(statement) if isinstance(name.ctx, ast.Store)]
        is_same = len(targets) == 2 * len(call.args) == 2 * len(tables) and all(
            same(*pair) and same_value(program, *pair) for pair in zip(call.args, tables, strict=True)
        )
        if is_same and all(
            variables.definition_at(name.id, at) is name
            and not mentions_test(name.id)
            and not variables.changes_between(name.id, statement, at)
            for name in targets
        ):
            return Sides([name.id for name in targets[::2]], [name.id for name in targets[1::2]], [])
    return None


def _cut(
    editor: Editor, leak: Leak, at: ast.stmt, tables: list[ast.expr], texts: list[str], stems: list[str]
) -> Sides:
    require(
        not any(rows.resamplings for rows in rows_of(editor.program, tables[0])),
        "the training rows are resampled by hand",
    )
    split = next((evaluation.split for evaluation in leak.evaluations if evaluation.split), None)
    names = _names(editor, leak, at, texts, stems)
    if split and split.kind == "mask":
        return Sides(names[::2], names[1::2], _by_value(editor, split, at, tables, texts, names))
    is_grouped = any(cut.split.grouped for each in leak.evaluations for cut in each.held.cuts)
    require(not is_grouped, "validation rows would have to keep each group whole")
    options = [
        f"test_size={VALIDATION_SHARE}",
        *_options(editor, leak, split, at, dict(zip(tables, texts, strict=True))),
    ]
    line = call_text(f"{', '.join(names)} = {editor.imported(SPLITTER, at)}", [*texts, *options])
    return Sides(names[::2], names[1::2], [line])


def _names(editor: Editor, leak: Leak, at: ast.stmt, texts: list[str], usual: list[str]) -> list[str]:
    """`X_fit` and `X_val`, or else names after the tables or the model. An old cut's may serve again."""
    program = editor.program
    own = [
        re.sub(r"_?train", "", text) if text.isidentifier() else stem
        for text, stem in zip(texts, usual, strict=True)
    ]
    model = next((each.fit.name for each in leak.evaluations if each.fit and each.fit.name), "model")
    sides = [("fit", "val"), ("fit", "stop"), ("learn", "stop"), (f"fit_{model}", f"val_{model}")]
    wishes = [
        [f"{stem}_{side}" for stem in stems for side in pair] for pair in sides for stems in (usual, own)
    ]
    for wish in (each for each in wishes if all(name.isidentifier() for name in each)):
        if all(program.is_taken(name) and is_spent(program, name, [at]) for name in wish):
            return wish
        if not any(map(program.is_taken, wish)):
            return [*map(editor.fresh, wish)]
    return [*map(editor.fresh, wishes[0])]


def _options(
    editor: Editor, leak: Leak, split: Split | None, at: ast.stmt, tables: dict[ast.expr, str]
) -> list[str]:
    program = editor.program
    sources = [evaluation.train.source for evaluation in leak.evaluations]
    node = split.site.node if split else None
    call = node if isinstance(node, ast.Call) and node in program and is_holdout_call(program, node) else None
    is_opaque = split and split.kind == "holdout" and not call and sources[0].kind == "unknown"
    require(not is_opaque, "the training rows may be resampled or ordered")
    if (call and not is_shuffled(call)) or (split and split.kind == "span"):
        return ["shuffle=False"]
    require(
        split or not any(source.timed for source in sources),
        "the training rows may not stand in the order of time",
    )
    seed = argument(call, None, "random_state") if call else None
    is_usable = seed and not is_constant(seed, None) and holds_at(program, seed, at)
    classes = strata(call) if call else None
    labels = [each for each in tables if classes and recipe(program, each) == recipe(program, classes)][:1]
    texts = (
        tables[each] if has_two_classes(program) else guarded_strata(editor, each, tables[each])
        for each in labels
    )
    return [
        *(f"stratify={text}" for text in texts),
        f"random_state={program.text(seed) if seed and is_usable else 0}",
    ]


def _by_value(
    editor: Editor, split: Split, at: ast.stmt, tables: list[ast.expr], texts: list[str], names: list[str]
) -> list[str]:
    """A panel's last rows are its last entity, so the cut goes by the column that cut off the test rows."""
    program, order = editor.program, facts.order(editor.program, tables[0])
    condition, column = split.site.node, None
    if mask_test(split) == "range" and order and _compares_column(condition):
        if getattr(condition.left, "attr", "") == "index":
            labels = [facts.indexes(program, node) for node in (condition.left.value, tables[0])]
            is_kept = labels[0] == labels[1] != {None} and facts.container(program, tables[0]) == "pandas"
            column = f"{operand(texts[0])}.index.to_series()" if is_kept else None
        elif len(split.columns) == 1:
            frames = (
                each for each in tables_near(program, at, at) if facts.order_of(each.alignments) == order
            )
            frame = next((each.name for each in frames if _is_side_itself(program, each.name, at)), None)
            column = frame and f"{frame}[{program.quoted(next(iter(split.columns)))}]"
    require(column, "validation rows would have to be picked as the test rows were")
    mask = editor.fresh("is_val", "is_validation")
    rank = f"{column}.rank(method={program.quoted('dense')}, pct=True)"
    lines = [f"{mask} = ({rank} > {1 - VALIDATION_SHARE}).to_numpy()"]
    for position, (table, text) in enumerate(zip(tables, texts, strict=True)):
        kind = facts.container(program, table)
        picks = (rows_where(editor, kind, text, key, at) for key in (f"~{mask}", mask))
        lines.append(f"{', '.join(names[2 * position : 2 * position + 2])} = {', '.join(picks)}")
    return lines


def _compares_column(condition: ast.AST) -> bool:
    """Whether a column, and not something computed from it, is compared."""
    return (
        isinstance(condition, ast.Compare)
        and isinstance(condition.left, ast.Subscript | ast.Attribute)
        and isinstance(condition.left.value, ast.Name)
    )


def _is_side_itself(program: Program, name: str, at: ast.stmt) -> bool:
    """Whether a name holds `df[mask]` with all its columns."""
    binding = program.variables.definition_at(name, at)
    value = program.variables.assigned(binding)
    if value and method_name(value) in ("copy", "reset_index"):
        value = receiver(value)
    is_cut = (
        isinstance(value, ast.Subscript)
        and not isinstance(value.slice, ast.Tuple)
        and bool(facts.alignments(program, value.slice))
    )
    changes = program.variables.changes_between(name, binding, at) if binding else []
    return is_cut and not any(
        getattr(program.parent(change), "attr", "") in ("drop", "pop", "set_index") for change in changes
    )
