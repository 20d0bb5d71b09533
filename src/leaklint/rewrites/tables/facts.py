"""What the dependence graph shows about an expression. Nothing is known of code that was not interpreted."""

import ast
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from leaklint.rewrites.syntax.nodes import argument, is_constant, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import classes_in_slice, constructor, step_class
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.traits import having
from leaklint.workflow.graph import Alignment, Arrangement, Index, Observation
from leaklint.workflow.splits import Cut

# An "array" has a length. A "matrix" is an array or else sparse by rows: both take `[positions]`.
# A "stack" is sparse, in a format that may take none.
ContainerKind = Literal["pandas", "array", "matrix", "stack", "list"] | None
Order = frozenset[Arrangement]  # one for each time that the code runs on other rows


class NamedTable(NamedTuple):
    name: str
    alignments: list[Alignment]


def observed(program: Program, node: ast.AST) -> list[Observation]:
    return program.graph.values.get(node, [])


def alignments(program: Program, node: ast.AST) -> list[Alignment]:
    """Empty unless the node gave a table each time."""
    found = [each.alignment for each in observed(program, node)]
    return [] if None in found else [each for each in found if each]


def alignments_at(program: Program, name: str, statement: ast.stmt) -> list[Alignment]:
    """Those of what a local name or `self.name` holds when a statement starts."""
    found = [tables.get(name) for tables in program.graph.tables.get(statement, [])]
    return [] if None in found else [each for each in found if each]


def tables_at(program: Program, statement: ast.stmt) -> Iterator[tuple[str, list[Alignment]]]:
    """Each name that holds a table there, the latest first."""
    for tables in program.graph.tables.get(statement, [])[:1]:
        for name in reversed(tables):
            if (found := alignments_at(program, name, statement)) and not program.variables.is_deleted(
                name, statement
            ):
                yield name, found


def order_of(found: Iterable[Alignment]) -> Order:
    return frozenset(each.order for each in found)


def order(program: Program, node: ast.AST) -> Order:
    return order_of(alignments(program, node))


def indexes_of(found: Iterable[Alignment]) -> set[Index | None]:
    return {each.labels for each in found}


def indexes(program: Program, node: ast.AST) -> set[Index | None]:
    """One for each time that the code runs on other labels, and None where they are not known."""
    return indexes_of(alignments(program, node))


def cuts(program: Program, node: ast.AST) -> set[Cut]:
    """Those that the rows of an expression passed."""
    return {cut for each in observed(program, node) if each.rows for cut in each.rows.cuts}


def aligned(program: Program, first: ast.AST, second: ast.AST) -> bool:
    """Whether two expressions surely hold the same rows in the same places."""
    found = order(program, first)
    return bool(found) and found == order(program, second)


def comes_from(program: Program, node: ast.expr, whole: list[Alignment]) -> bool:
    """Whether an expression holds these rows, or a part of them that it picks itself or has the labels of."""
    rows, labels = order_of(whole), indexes_of(whole)
    is_labelled = None not in labels and indexes(program, node) == labels
    return bool(rows) and (is_labelled or any(order(program, part) >= rows for part in ast.walk(node)))


def origin(program: Program, node: ast.AST) -> ast.AST | None:
    """The code at which an expression's rows entered, or last changed."""
    nodes = {each.site.node for each in order(program, node)}
    return nodes.pop() if len(nodes) == 1 and nodes.issubset(program.graph.values) else None


def operands(node: ast.AST) -> list[ast.expr]:
    """The parts that are evaluated to give a node, seen through brackets, `.loc` and method names."""
    found: list[ast.expr] = []
    for child in ast.iter_child_nodes(node):
        is_method = isinstance(node, ast.Call) and child is node.func and isinstance(child, ast.Attribute)
        is_indexer = isinstance(child, ast.Attribute) and child.attr in having("accessors")
        if (
            is_method
            or is_indexer
            or isinstance(child, ast.keyword | ast.List | ast.Tuple | ast.comprehension)
        ):
            found += operands(child)
        elif isinstance(child, ast.expr):
            found.append(child)
    return found


def carriers(program: Program, node: ast.expr) -> list[ast.expr]:
    """The parts whose rows an expression keeps, in their order."""
    if program.calls.function(node):
        return []
    labels = (
        argument(node, 1, "y")
        if isinstance(node, ast.Call) and method_name(node) == "fit_transform"
        else None
    )
    return [
        part
        for part in operands(node)
        if aligned(program, part, node) and part is not labels and getattr(part, "attr", "") != "index"
    ] or typed_texts(program, node)


def typed_texts(program: Program, node: ast.AST | None) -> list[ast.expr]:
    """The argument of a vectorizer, if it is a list that is typed in. The graph knows no rows of that."""
    if not isinstance(node, ast.Call) or method_name(node) != "fit_transform" or len(node.args) != 1:
        return []
    texts = node.args[0]
    is_changed = isinstance(texts, ast.Name) and program.variables.variable(texts.id, texts).changes
    is_typed = isinstance(program.variables.resolved(texts), ast.List) and not is_changed
    made = constructor(program, receiver(node))
    is_open = made and not argument(made, None, "min_df", "max_df")  # few texts may leave no word
    return [texts] if is_typed and is_open and step_class(program, receiver(node)) in known.TEXT_STEPS else []


def is_figure(program: Program, node: ast.expr) -> bool:
    """Whether a value surely has no rows: a constant, a statistic, a name, or what is made of those."""
    if isinstance(node, ast.Constant) or program.qualified(node) in having("constants"):
        return True
    found = observed(program, node)
    return bool(found) and all(each.kind in ("figure", "names") for each in found)


def has_columns(program: Program, node: ast.expr) -> bool:
    """Whether a table surely has two dimensions."""
    found = observed(program, node)
    return bool(found) and all(each.kind == "table" and each.has_columns for each in found)


def container(program: Program, node: ast.expr) -> ContainerKind:
    if node in program and getattr(program.calls.resolved(node), "attr", "") in ("array", "index"):
        return "array"  # of pandas, but without `iloc`
    if node in program and program.callee(program.calls.resolved(node)) == "range":
        return "list"
    found = alignments(program, node)
    is_table = any(each.rows for each in observed(program, node))  # and so no list that was built row by row
    return None if is_table and not any(each.holders for each in found) else container_of(program, found)


def container_of(program: Program, found: list[Alignment]) -> ContainerKind:
    """The graph names the operations that made a container, and their spelling tells which."""
    if found and not any(each.holders for each in found):
        return "list"
    kinds = {program.view(_made_by, site.node) for each in found for site in each.holders}
    return kinds.pop() if len(kinds) == 1 else "matrix" if kinds == {"array", "matrix"} else None


def may_be_sparse(program: Program, found: list[Alignment]) -> bool:
    makers = [site.node for each in found for site in each.holders if site.node in program]
    if any(program.callee(node).startswith("scipy.sparse") for node in makers):
        return True
    made = (classes_in_slice(program, node) for node in makers)
    is_encoded = any(not classes.isdisjoint(known.SPARSE_STEPS) for classes in made)
    return is_encoded and "toarray" not in program.view(words)


def _made_by(program: Program, node: ast.AST) -> ContainerKind:
    if node in program.view(_used_as_pandas):
        return "pandas"
    if node not in program:
        return None
    if isinstance(node, ast.Attribute) and node.attr == "values":
        return "array"
    if isinstance(node, ast.Call) and (name := program.callee(node)):
        return _of_function(program, node, name)
    if method_name(node) in ("transform", "fit_transform") and isinstance(node, ast.Call):
        return _transformed(program, node)
    if method_name(node) == "apply" and isinstance(node, ast.Call) and not program.callee(node):
        return "pandas"
    if method_name(node) in ("tolist", "to_list"):
        return "list"
    return "array" if method_name(node) in known.TO_ARRAY else None


def _of_function(program: Program, call: ast.Call, name: str) -> ContainerKind:
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    if package == "pandas" and (last in known.PANDAS_MAKERS or last.startswith("read_")):
        is_several = last in ("read_html", "read_pickle") or argument(call, None, "chunksize", "sheet_name")
        return None if is_several else "pandas"
    if name.startswith(tuple(having("give-data-sets"))):
        is_framed = argument(call, None, "as_frame")
        return "pandas" if is_constant(is_framed, True) else None if is_framed or "file" in last else "array"
    if (package == "numpy" and last in known.ARRAY_MAKERS) or last in known.GIVE_ARRAYS:
        return "array"
    if name in having("stack-sparse"):
        return "stack"
    if name in ("list", "seaborn.load_dataset"):
        return "list" if name == "list" else "pandas"
    if (name in known.ROW_WISE_FUNCTIONS or last == "add_constant") and call.args:
        kind = None if program.view(_reaches, call) else container(program, call.args[0])
        return "array" if kind == "list" else kind
    return None


def _reaches(program: Program, call: ast.Call) -> bool:
    """Whether a call is given its own result, in a loop."""
    given = alignments(program, call.args[0])
    return any(site.node is call for each in given for site in each.holders)


def _transformed(program: Program, call: ast.Call) -> ContainerKind:
    step = step_class(program, receiver(call))
    made = program.calls.resolved(receiver(call))
    if isinstance(made, ast.Call) and is_constant(argument(made, None, "transform"), "pandas"):
        return "pandas"
    if step is None or not program.view(words).isdisjoint(("set_output", "transform_output")):
        return None
    if step in known.SPARSE_STEPS or step in ("ColumnTransformer", "make_column_transformer"):
        return "matrix"
    is_known = step in known.SAFE_STEPS or step in ("LabelEncoder", "OrdinalEncoder")
    is_dense = bool(call.args) and not program.view(_reaches, call)
    is_dense = is_dense and container(program, call.args[0]) in ("pandas", "array", "list")
    return ("array" if is_dense else "matrix") if is_known else None


def called(program: Program, node: ast.AST | None) -> str:
    """The last name of the function or method that a node calls."""
    return program.callee(node).rpartition(".")[2] or method_name(node) or ""


def words(program: Program) -> set[str]:
    """Every name, attribute and keyword of the file."""
    spellings = (getattr(node, field, None) for node in program.nodes for field in ("id", "attr", "arg"))
    return set(filter(None, spellings))


def _used_as_pandas(program: Program) -> set[ast.AST]:
    """Only pandas has `iloc` or `fillna`, unless the file uses a library that copies its names."""
    packages = {(program.origin(alias) or "").partition(".")[0] for alias in program.aliases}
    if packages & having("mimic-pandas"):
        return set()
    used = (
        node.value
        for node in program.nodes
        if isinstance(node, ast.Attribute) and node.attr in known.PANDAS_ONLY
    )
    return {
        site.node
        for table in used
        for each in alignments(program, table)
        if len(each.holders) == 1
        for site in each.holders
    }
