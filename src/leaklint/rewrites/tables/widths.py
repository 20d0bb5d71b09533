"""Finds later code that suits only the columns which a step gives when it learns from all rows."""

import ast
from collections.abc import Container

from leaklint.rewrites.plans.slices import downstream, reached
from leaklint.rewrites.syntax.nodes import argument, arguments, is_constant, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice, bare, classes_in_slice
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import column_key, drops_columns, literal_names
from leaklint.rewrites.tables.holdout import is_holdout_call
from leaklint.rewrites.tables.scarcity import rows_of, typed_rows
from leaklint.rewrites.tables.sizes import largest_count, later_code, new_shape
from leaklint.rewrites.traits import having
from leaklint.workflow.graph import Operation
from leaklint.workflow.marks import Origin, of_kind

_NAMING = having("name-columns") | having("vocabularies")
_MANY_WORDS = 1000
_FEW = 3  # leading columns that are plotted, and that any result has


def counts_columns(program: Program, step: ast.AST) -> bool:
    """Whether later code expects the columns that `step` gives now."""
    later, own = later_code(program, step), _with_its_columns(program, step)
    weights = [each for each in later if getattr(each, "attr", "") in having("per-column-results")]
    totals = [
        each for each in own if isinstance(each, ast.Call) and is_constant(argument(each, None, "axis"), 0)
    ]
    paired = [node for each in (*weights, *totals) for node in later_code(program, each)]
    return (
        (bool(weights) and program.view(facts.words).isdisjoint(_NAMING))
        or any(_pairs_with_other_names(program, each) for each in paired)
        or any(lists_columns(program, each) for each in (*own, *paired))
        or any(_looks_up_name(program, each) for each in later)
        or any(_meets_made_row(program, each) for each in own)
        or _is_stored_by_name(program, step)
        or fixes_width(program, step)
        or _picks_columns(program, step)
        or _has_options_for_columns(program, step)
    )


def fixes_width(program: Program, step: ast.AST) -> bool:
    """Whether a model's width is typed in, or that of an input which it gets."""
    return _meets_other_input(program, step) or program.view(_has_typed_width)


def _has_options_for_columns(program: Program, step: ast.AST) -> bool:
    """`feature_names=names`, `PCA(22)` or `[22]`. A vocabulary has that many words, unless texts are few."""
    later = later_code(program, step)
    calls = [node for node in later if isinstance(node, ast.Call) and node is not step]
    fitted = (receiver(call) for call in calls if method_name(call) in having("fit") | having("resample"))
    calls += [made for each in fitted for made in backward_slice(program, each) if isinstance(made, ast.Call)]
    counts: list[ast.AST | None] = []
    before = set(backward_slice(program, step))
    for call in (call for call in calls if call not in before):
        name, listed = program.callee(call), argument(call, None, *having("list-columns"))
        if listed and not _is_named_by_step(program, listed):
            return True
        counts.append(argument(call, 0 if ".decomposition." in name else None, *having("count-columns")))
        if name.startswith(("sklearn.compose.", "imblearn.")):
            counts += call.args
    figures = (
        node for node in later if isinstance(node, ast.Subscript) and not facts.alignments(program, node)
    )
    counts += (
        node.slice
        for node in figures
        if _is_named_by_step(program, node.value)
        or getattr(node.value, "attr", "") in having("per-column-results")
    )
    is_text = not classes_in_slice(program, step).isdisjoint(having("take-any-iterable"))
    enough = (typed_rows(program, rows_of(program, step)) or _MANY_WORDS) // 2 if is_text else _FEW
    return any(largest_count(program, count) > enough for count in counts)


def _meets_made_row(program: Program, node: ast.AST) -> bool:
    """`X * np.linspace(1, 2, width)` and `np.vstack([X, np.zeros(23)])`."""
    if not isinstance(node, ast.BinOp) and program.callee(node) not in having("stack-rows"):
        return False
    made = (program.variables.resolved(each) for each in facts.operands(node))
    sized = (
        each
        for each in made
        if facts.called(program, each) in having("take-a-length") | having("take-a-shape")
    )
    return any(program.callee(each) and ".shape" not in ast.unparse(each) for each in sized)


def _looks_up_name(program: Program, node: ast.AST) -> bool:
    """`names.index("good")`, or a key of a dict that has the step's names for keys."""
    if isinstance(node, ast.Subscript) and program.callee(program.variables.resolved(node.value)) == "dict":
        return not _is_named_by_step(program, node.slice) and _is_named_by_step(program, node.value)
    is_searched = isinstance(node, ast.Call) and method_name(node) in ("index", "get_loc")
    return is_searched and any(isinstance(given, ast.Constant) for given in getattr(node, "args", ()))


def _with_its_columns(program: Program, step: ast.AST) -> list[ast.AST]:
    """The code that a step's columns reach: up to a model, or to a choice of other columns."""

    def is_end(operation: Operation) -> bool:
        node = operation.site.node
        return operation.kind == "fit" or (node in program and bool(_chosen_names(program, node)))

    return [each.site.node for each in reached(program.graph, step, is_end) if each.site.node in program]


def _chosen_names(program: Program, node: ast.AST) -> frozenset[str] | None:
    return literal_names(program, column_key(program, node))


def _pairs_with_other_names(program: Program, node: ast.AST) -> bool:
    is_paired = isinstance(node, ast.Call) and len(arguments(node)) > 1
    if not is_paired or facts.called(program, node) not in having("pair-with-names"):
        return False
    return not _is_named_by_step(program, node)


def _is_stored_by_name(program: Program, step: ast.AST) -> bool:
    """`df[names] = encoder.fit_transform(towns)`, with names that do not come from the step."""
    targets = getattr(program.statement(step), "targets", ())
    keys = (target.slice for target in targets if isinstance(target, ast.Subscript))
    return any(not isinstance(key, ast.Constant) and not _is_named_by_step(program, key) for key in keys)


def _is_named_by_step(program: Program, node: ast.AST) -> bool:
    return any(
        getattr(each, "attr", "") in {*_NAMING, "categories_"} for each in backward_slice(program, node)
    )


def lists_columns(program: Program, node: ast.AST) -> bool:
    names = None
    if isinstance(node, ast.Call) and program.callee(node) == "pandas.DataFrame":
        names = argument(node, None, "columns")
    if isinstance(node, ast.Assign) and getattr(node.targets[0], "attr", "") == "columns":
        names = node.value
    if names is not None and len(literal_names(program, names) or ()) != 1:  # one name is that of the labels
        return not _is_named_by_step(program, names)
    return any(largest_count(program, size) > 1 for size in new_shape(program, node)[1:])


def _meets_other_input(program: Program, step: ast.AST) -> bool:
    """`model.predict([[30, 50, 3]])` and `X @ np.ones(3)`: an input that has not been through the step."""
    later = set(downstream(program.graph, step))
    for operation in later:
        node = operation.site.node
        is_product = isinstance(getattr(node, "op", None), ast.MatMult)
        is_product |= node in program and ".pairwise." in program.callee(node) and len(node.args) > 1
        if is_product or method_name(node) in having("take-model-input"):
            own = [version for version in operation.inputs if version.made_by in later]
            is_given = any(each.value.rows or each.made_by.kind == "apply" for each in own) or any(
                method_name(each) in having("apply") and later.intersection(program.graph.at(each))
                for given in getattr(node, "args", ())
                if node in program
                for each in backward_slice(program, given)
            )
            if not is_given or (is_product and len(own) < 2):
                return True
    return False


def _picks_columns(program: Program, step: ast.AST) -> bool:
    own = reached(program.graph, step, lambda each: each.kind == "fit" or _joins(program, each.site.node))
    keys = (_picked(program, each.site.node) for each in own if each.site.node in program)
    later = set(later_code(program, step))
    for key in filter(None, keys):
        is_foreign = isinstance(key, ast.Name) and later.isdisjoint(backward_slice(program, key))
        if is_foreign or literal_names(program, key) or largest_count(program, key) > _FEW:
            return True
    texts = {node.value for node in program.nodes if isinstance(node, ast.Constant)} - {""}
    return "OneHotEncoder" in classes_in_slice(program, step) and names_dummies(program, step, texts)


def names_picked_column(program: Program, step: ast.AST) -> bool:
    """Whether a feature is read by name from the columns that a step's scores pick."""
    labels = program.view(label_names)
    later = set(later_code(program, step))
    keys = ((node, _picked(program, node) or _given_names(program, node)) for node in later)
    picks = (node for node, key in keys if key and not later.isdisjoint(backward_slice(program, key)))
    below = {each for pick in picks if facts.alignments(program, pick) for each in later_code(program, pick)}
    written = {
        name
        for node in below
        for target in getattr(node, "targets", ())
        for name in named_columns(program, target)
    }
    return any(named_columns(program, node) - labels - written for node in below)


def label_names(program: Program) -> set[str]:
    """The columns that models are given as labels."""
    fits = program.analysis.workflow.fits
    given = (
        each
        for node in program.nodes
        if is_holdout_call(program, node)
        for each in getattr(node, "args", [])[1:]
    )
    labels = {mark.name for fit in fits for mark in of_kind(fit.labels.marks, Origin)}
    labels.update(
        *(named_columns(program, bare(program, program.variables.resolved(each))) for each in given)
    )
    return labels


def _given_names(program: Program, node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.Subscript) and facts.aligned(program, node, node.value):
        return node.slice
    is_frame = program.callee(node) == "pandas.DataFrame"
    return argument(node, None, "columns") if is_frame and isinstance(node, ast.Call) else None


def named_columns(program: Program, node: ast.AST) -> set[str]:
    """The columns that a node names: in a table, or among figures for each column."""
    if names := literal_names(program, _picked(program, node)):
        return set(names)
    name = getattr(node, "attr", None) or getattr(getattr(node, "slice", None), "value", None)
    return {name} & program.view(_known_columns) if isinstance(name, str) else set()


def _known_columns(program: Program) -> set[str]:
    keys = (node for node in program.nodes if isinstance(node, ast.Subscript))
    tables = (node for node in keys if facts.alignments(program, node.value))
    written = {name for node in tables for name in _chosen_names(program, node) or ()}
    return written | {each.column for seen in program.graph.values.values() for each in seen if each.column}


def names_dummies(program: Program, step: ast.AST, columns: Container[object]) -> bool:
    """Beside other columns, a dummy is known by the name of its column in front."""
    stores = (node for node in program.nodes if isinstance(getattr(node, "ctx", None), ast.Store))
    written = {name for node in stores for name in _chosen_names(program, node) or ()}
    picked = (literal_names(program, _picked(program, node)) for node in later_code(program, step))
    read = {name for names in picked for name in names or ()} - written
    return any(name.rpartition("__")[2].rpartition("_")[0] in columns for name in read)


def _picked(program: Program, node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.Call) and method_name(node) == "drop" and drops_columns(node):
        return argument(node, 0, "columns")
    if isinstance(node, ast.Call) and program.callee(node) in ("numpy.delete", "numpy.take"):
        return argument(node, 1)
    return column_key(program, node) if facts.alignments(program, node) else None


def _joins(program: Program, node: ast.AST) -> bool:
    is_stored = isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name | ast.Tuple)
    return is_stored or (node in program and facts.called(program, node) in having("join-columns"))


def _has_typed_width(program: Program) -> bool:
    """`input_dim=8672`, a first layer `Linear(8672, 64)`, or a word that is looked up."""
    options = (node for node in program.nodes if isinstance(node, ast.keyword))
    sizes = [option.value for option in options if option.arg in having("widths")]
    layers = (
        node for node in program.nodes if program.callee(node).endswith((".Linear", ".Input", ".Embedding"))
    )
    sizes += [layer.args[0] for layer in [*layers][:1] if isinstance(layer, ast.Call) and layer.args]
    tables = (
        program.variables.resolved(node.value) for node in program.nodes if isinstance(node, ast.Subscript)
    )
    is_looked_up = any(getattr(table, "attr", "") in having("vocabularies") for table in tables)
    return is_looked_up or any(largest_count(program, size) > 1 for size in sizes)
