"""Writes the training rows of whatever a step learns from: the divided table, or a part of it."""

import ast

from leaklint.rewrites.hoist.selector import TrainingRowsWriter, table_at
from leaklint.rewrites.restrict.counterparts import table_name
from leaklint.rewrites.restrict.members import loop_members, training_member
from leaklint.rewrites.restrict.narrowing import has_room_above
from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import substituted
from leaklint.rewrites.syntax.nodes import method_name, reads_in, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.holdout import side_names
from leaklint.rewrites.traits import having


def training_rows(
    selector: TrainingRowsWriter, table: ast.expr, text: str, *, takes_subsets: bool = True
) -> str | None:
    """None where they cannot be picked."""
    program = selector.program
    if member := _labelled_member(selector, table):
        return member
    is_covered = selector.covers(table)
    if _is_part(program, table):
        require(not _is_one_group(program, table), "a group may have no training rows")
        if not takes_subsets:
            return None
    if is_covered:
        return selector.take(table, text)
    return (_within(selector, table) or _by_labels(selector, table, text)) if takes_subsets else None


def _is_part(program: Program, table: ast.expr) -> bool:
    """Whether rows were picked for this step alone, and not on their way to the split."""
    cuts = facts.cuts(program, table)
    trained = (fit.rows.cuts for fit in program.analysis.workflow.fits)
    masks = {cut for cut in cuts if cut.split.is_by_value}
    return bool(masks) and not any(masks <= each for each in trained)


def _is_one_group(program: Program, table: ast.expr) -> bool:
    """Whether rows are picked by a value that comes from the data, which may be a rare one."""
    cuts = facts.cuts(program, table)
    tests = [cut.split.site.node for cut in cuts if cut.split.is_by_value and cut.split.site.node in program]
    compared = (
        node.comparators[0] for test in tests for node in ast.walk(test) if isinstance(node, ast.Compare)
    )
    made = (node for value in compared for node in backward_slice(program, value))
    return any(isinstance(node, ast.expr) and facts.alignments(program, node) for node in made)


def _within(selector: TrainingRowsWriter, table: ast.expr) -> str | None:
    """`df[df["age"] > 0]["income"]` and `df["income"].dropna()`, taken from the training rows."""
    program, node = selector.program, table
    while not selector.covers(node):
        if method_name(node) in having("keep-values") or _is_flattened(node):
            node = receiver(node)
        elif isinstance(node, ast.Subscript) and selector.covers(_row_key(node)):
            is_located = isinstance(node.value, ast.Attribute) and node.value.attr == "loc"
            node = node.value.value if is_located and isinstance(node.value, ast.Attribute) else node.value
        elif len(parts := facts.carriers(program, node)) == 1:
            node = parts[0]
        else:
            return None
    reads = [read for read in reads_in(table) if selector.covers(read)]
    if len(reads) == 1:
        return substituted(program, table, {node: selector.take(node, program.text(node))})
    require(has_room_above(program, table), "there is no room for a line that names the training rows")
    names = {}
    for read in {read.id: read for read in reads}.values():
        names[read.id] = selector.editor.fresh_once(*side_names(read.id, "train"))
        if (line := f"{names[read.id]} = {selector.take(read, read.id)}") not in selector.lines:
            selector.lines.append(line)
    return substituted(program, table, {read: names[read.id] for read in reads})


def _by_labels(selector: TrainingRowsWriter, table: ast.expr, text: str) -> str | None:
    """A part that has a name of its own still has the labels of the divided frame."""
    program, name = selector.program, table_name(selector.program, table)
    whole = table_at(program, selector.statement, selector.statement, selector.order)
    if name is None or whole is None or not facts.aligned(program, name, table):
        return None
    indexes = facts.indexes_of((*whole.alignments, *facts.alignments(program, name)))
    is_frame = facts.container(program, name) == facts.container_of(program, whole.alignments) == "pandas"
    if not is_frame or len(indexes) > 1 or not all(index and index.kind == "counted" for index in indexes):
        return None
    return substituted(
        program, table, {name: f"{name.id}[{name.id}.index.isin({selector.labels(whole.name)})]"}
    )


def _labelled_member(selector: TrainingRowsWriter, table: ast.expr) -> str | None:
    """In `for part in [train, test]`, each round learns from the training rows of `train`."""
    program, part = selector.program, table_name(selector.program, table)
    train = next(filter(selector.covers, loop_members(program, part)), None)
    if part is None or train is None or selector.covers(table):
        return None
    return substituted(
        program, table, {part: selector.take(train, training_member(selector.editor, part, train))}
    )


def _is_flattened(node: ast.expr) -> bool:
    sizes = getattr(node, "args", [])[:1]
    return method_name(node) == "reshape" and any(ast.unparse(size) == "-1" for size in sizes)


def _row_key(node: ast.Subscript) -> ast.expr:
    return node.slice.elts[0] if isinstance(node.slice, ast.Tuple) else node.slice
