"""Moves a split above the sampler whose results it divides. What shows those results stays in place."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist.settings import check_seed, value_at
from leaklint.rewrites.plans.division import crossed_splits, first_cut
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import call_text, method_name, names_in, same
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.holdout import SPLITTER, holdout, strata
from leaklint.rewrites.tables.samplers import (
    doubt_other_learners,
    other_readers,
    prepare_sampler,
    sampler_inputs,
)
from leaklint.rewrites.tables.steps import maker_above
from leaklint.rewrites.tables.strata import strata_before_sampler


def split_above_sampler(program: Program, leak: Leak) -> Rewrite:
    editor, variables = Editor(program), program.variables
    call, statement = leak.site.node, leak.site.statement
    inputs, split = sampler_inputs(program, call), holdout(program, first_cut(leak).split.site.node)
    results = [name for target in getattr(statement, "targets", []) for name in names_in(target)]
    wholes = [
        variables.definition(part.whole) if isinstance(part.whole, ast.Name) else None for part in split.parts
    ]
    if not inputs or wholes != results or program.block(statement) is not program.block(split.statement):
        raise Inapplicable("the split does not take a sampler's results as they are")
    require(len(crossed_splits(leak)) == 1, "the rows are split in several ways")
    require(
        not any(variables.changes_between(name.id, statement, split.call) for name in results),
        "the resampled rows are changed",
    )
    prepare_sampler(editor, call)
    others = other_readers(program, call, [split.call])
    doubt_other_learners(editor, others)
    is_saved = any(
        (method_name(each.site.node) or "").startswith(("to_csv", "to_p", "save", "dump")) for each in others
    )
    require(
        not is_saved and not any(program.may_be_read_unseen(name.id) for name in results),
        "the resampled rows are saved, or read elsewhere",
    )
    anchor = maker_above(program, statement) or statement
    sides = [name for part in split.parts for name in (part.train, part.test)]
    passed = {
        name.id
        for each in (anchor, statement, *program.between(statement, split.statement))
        for name in names_in(each)
    }
    require(passed.isdisjoint(name.id for name in sides), "the names of the sides are in use on the way")
    check_seed(editor, split.call, anchor)
    options = []
    for word in split.call.keywords:
        is_strata = word.value is strata(split.call)
        require(not is_strata or same(word.value, results[1]), "the split's strata are not the labels")
        if is_strata:
            text = strata_before_sampler(editor, call, inputs[1], program.text(inputs[1]))
        else:
            text = value_at(editor, word.value, anchor, "")
        options.append(f"{word.arg}={text}")
    head = f"{', '.join(name.id for name in sides)} = {editor.imported(SPLITTER, anchor)}"
    editor.insert_paragraph(anchor, call_text(head, [*map(editor.copied, inputs), *options]))
    editor.drop_later_import(split.call.func, anchor)
    for table, part in zip(inputs, split.parts, strict=True):
        editor.replace(table, part.train.id)
    trained = ", ".join(part.train.id for part in split.parts)
    editor.replace_statement(split.statement, f"{trained} = {', '.join(name.id for name in results)}")
    return editor.finish()
