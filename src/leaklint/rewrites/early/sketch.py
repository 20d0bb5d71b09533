"""For a suggestion: names for the training rows, where they cannot be worked out ahead for sure."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.early.division import training_cuts
from leaklint.rewrites.rewrite import Unproven
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.layout import call_lines
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import argument, is_constant, method_name, receiver, root_name
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.carrying import grouped_table
from leaklint.rewrites.tables.columns import column_key, names_columns
from leaklint.rewrites.tables.forms import Forms
from leaklint.rewrites.tables.learners import is_figure, learner
from leaklint.rewrites.tables.lineage import is_holdout_call
from leaklint.workflow.rows import Cut

_GIVEN_TABLES = frozenset(
    {"adapt", "append", "build_vocab", "fit_resample", "fit_sample", "partial_fit", "train"}
)
_TABLE_KEYWORDS = frozenset({"X", "a", "data", "df", "sentences", "x", "y"})
_MOST_STEPS = 3


def tables_of(program: Program, node: ast.AST) -> tuple[ast.AST, list[ast.Name]]:
    """The reads of the whole tables that a node learns from, and the node, or else the nearest with any."""
    for candidate in (node, *program.ancestors(node)):
        if isinstance(candidate, ast.AugAssign):
            reads = _tables(program, candidate.value, _MOST_STEPS)
        elif isinstance(candidate, ast.stmt):
            break
        else:
            found = learner(program, candidate)
            parts = found.tables if found else [candidate]
            reads = [read for part in parts for read in _tables(program, part, _MOST_STEPS)]
        if reads:
            return candidate, list(dict.fromkeys(reads))
    raise Unproven("no table is named")


def _tables(program: Program, node: ast.AST, steps: int) -> list[ast.Name]:
    parts: list[ast.AST] = []
    match node:
        case ast.Name():
            return _behind(program, node, steps)
        case ast.Attribute(attr="columns" | "shape"):
            pass
        case ast.Subscript():
            parts = [node.value] if column_key(program, node) else [node.value, *_masks(node.slice)]
        case ast.Call() if program.callee(node) not in ("len", "range"):
            is_method = method_name(node) is not None and not program.callee(node)
            named = [word.value for word in node.keywords if word.arg in _TABLE_KEYWORDS]
            parts = [*node.args, *named]
            if is_method and not (method_name(node) in _GIVEN_TABLES or learner(program, node)):
                is_step = method_name(node) == "transform" and not grouped_table(receiver(node))
                parts = parts if is_step else [receiver(node)]
            elif found := learner(program, node):
                parts = [*found.tables]
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
            parts = [generator.iter for generator in node.generators]
        case (
            ast.Attribute()
            | ast.BinOp()
            | ast.Compare()
            | ast.UnaryOp()
            | ast.List()
            | ast.Tuple()
            | ast.Starred()
        ):
            parts = list(ast.iter_child_nodes(node))
    return [read for part in parts for read in _tables(program, part, steps)]


def _masks(key: ast.expr) -> list[ast.expr]:
    rows = key.elts[0] if isinstance(key, ast.Tuple) and key.elts else key
    return [] if isinstance(rows, ast.Name | ast.Slice) else [rows]


def _behind(program: Program, read: ast.Name, steps: int) -> list[ast.Name]:
    """A subset or one round of a loop stands for the table that it is taken from."""
    if program.qualified(read) or is_figure(program, read) or names_columns(program, read):
        return []
    binding = program.variables.definition(read)
    parent, value = program.parent(binding) if binding else None, program.variables.assigned(binding)
    parent = program.parent(parent) if isinstance(parent, ast.Tuple) else parent
    if isinstance(parent, ast.For | ast.comprehension):
        is_sides = isinstance(program.variables.resolved(parent.iter), ast.List | ast.Tuple)
        inner = _tables(program, parent.iter, steps - 1) if steps else []
        return [read] if is_sides and inner else inner
    is_subset = value and any(
        isinstance(getattr(inner, "slice", None), ast.Compare) for inner in ast.walk(value)
    )
    if value and is_subset and steps and program.cell(value) is program.cell(read):
        is_near = program.position(read) - program.position(value) < 10
        return (_tables(program, value, steps - 1) if is_near else []) or [read]
    return [read]


def sketch_training_rows(editor: Editor, leak: Leak, tables: list[ast.Name]) -> dict[str, str]:
    """Adds lines that name each table's training rows, and gives those names by the table's."""
    program = editor.program
    distinct = {table.id: table for table in tables}
    stems = {name: name.removesuffix("_train") for name in distinct}
    names = {name: editor.fresh(f"{stem}_train", f"{stem}_fit") for name, stem in stems.items()}
    cuts = training_cuts(leak, leak.trials[0]) if leak.trials else []
    anchor = _anchor(program, tables)
    lines = _early_split(editor, cuts[0], names, anchor) if cuts else []
    if not lines:
        label, rows = leak.trials[0].train.label if leak.trials else None, editor.fresh("train_rows")
        lines = [
            f"# {rows}: the positions of the rows that {f'become {label}' if label else 'are trained on'}"
        ]
        for name, table in distinct.items():
            lines.append(
                f"{names[name]} = {name}{'.iloc' * (program.view(Forms).of(table) == 'pandas')}[{rows}]"
            )
    editor.insert_before(anchor, "\n".join(lines), above_comments=False)
    return names


def _early_split(editor: Editor, cut: Cut, names: dict[str, str], anchor: ast.stmt) -> list[str]:
    """The user's own split, applied to these tables."""
    program, node = editor.program, cut.split.site.node
    note = "# Split here, and keep to these rows in place of the later split"
    if node not in program or cut.side:
        return []
    if isinstance(node, ast.Call) and is_holdout_call(program, node):
        held = [
            editor.fresh(f"{name.rpartition('_')[0]}_test", f"{name.rpartition('_')[0]}_held")
            for name in names.values()
        ]
        sides = [side for pair in zip(names.values(), held, strict=True) for side in pair]
        options = [program.text(word) for word in node.keywords if word.arg != "stratify"]
        head = f"{', '.join(sides)} = {editor.imported(program.callee(node), anchor)}"
        return [note, call_lines(head, [*names, *options], "")]
    rows = _row_choice(program, node)
    return [note, *(f"{new} = {name}{rows.format(name)}" for name, new in names.items())] if rows else []


def _row_choice(program: Program, node: ast.AST) -> str | None:
    """What to write after a table to get its training side. `{0}` stands for the table."""

    def literal(part: ast.AST) -> str:
        return " ".join(program.text(part).split()).replace("{", "{{").replace("}", "}}")

    if isinstance(node, ast.Call) and (share := argument(node, None, "validation_split")):
        return f"[: int(len({{0}}) * (1 - {literal(share)}))]"
    if (
        isinstance(node, ast.Call)
        and method_name(node) in ("sample", "randomSplit")
        and not program.callee(node)
    ):
        given = ", ".join(map(literal, [*node.args, *node.keywords]))
        return f".{method_name(node)}({given})" + "[0]" * (method_name(node) == "randomSplit")
    span = getattr(node, "slice", None)
    span = span.elts[0] if isinstance(span, ast.Tuple) else span
    if isinstance(span, ast.Slice):
        border = span.upper if span.lower is None or is_constant(span.lower, 0) else span.lower
        return f"[:{literal(border)}]" if border else None
    if isinstance(node, ast.Compare) and isinstance(node.left, ast.Subscript | ast.Attribute):
        table = root_name(node.left)
        return f"[{literal(node).replace(table.id, '{0}', 1)}]" if table else None
    return None


def _anchor(program: Program, tables: list[ast.Name]) -> ast.stmt:
    """The outermost loop around the first read before which the tables are the same, or else that read."""
    first, variables = min(tables, key=program.position), program.variables
    around = [node for node in program.ancestors(first) if isinstance(node, ast.stmt)]
    for loop in reversed(program.loops(first)):
        if all(variables.definitions(table) == variables.definitions_at(table.id, loop) for table in tables):
            return loop
    return next((statement for statement in around if Lines(program, statement).stands_alone), around[0])
