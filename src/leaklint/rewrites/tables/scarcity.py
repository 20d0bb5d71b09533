"""What the numbers in a file show its training rows to be short of."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.nodes import argument, is_text, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice, classes_in_slice, step_class
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.sizes import SMALL, largest_count
from leaklint.rewrites.tables.vocabulary import TEXT_STEPS
from leaklint.rewrites.traits import having
from leaklint.workflow.events import Fit
from leaklint.workflow.rows import Rows, Source
from leaklint.workflow.splits import Cut

_DECOMPOSITIONS = ("sklearn.decomposition.", "sklearn.cross_decomposition.")
_MOST_NEIGHBOURS = 60  # that a fold of a small data set, such as the irises, still has
_RARE = 12  # rows of a class, of which the training side may keep too few for five neighbours
_ONE_IN_EACH_FOLD = 7  # rows of a class, of which the training side keeps about five


def typed_rows(program: Program, rows: Rows | None) -> int | None:
    """How many rows there were at first, where they are generated or read up to a limit."""
    is_one = rows is not None and len(rows.sources) == 1 and rows.source.site.node in program
    return program.view(_typed_rows, rows.source) if rows and is_one else None


def _typed_fitted_rows(program: Program) -> int:
    counts = (typed_rows(program, fit.rows) for fit in program.analysis.workflow.fits)
    return next(filter(None, counts), 0)


def _typed_rows(program: Program, source: Source) -> int | None:
    node = source.site.node
    reads = [each for each in program.view(_calls) if facts.called(program, each).startswith("read_")]
    if len(reads) == 1 and (limit := largest_count(program, argument(reads[0], None, "nrows"))):
        return limit
    if source.kind != "made" and not facts.called(program, node).startswith("make_"):
        return None
    made = list(backward_slice(program, node))
    calls = (each for each in made if isinstance(each, ast.Call))
    lengths = [largest_count(program, _length(facts.called(program, each), each)) for each in calls]
    columns = [value for each in made if isinstance(each, ast.Dict) for value in each.values]
    if columns and all(isinstance(each, ast.List) for each in columns):
        lengths += [_picked(program, each) for each in columns]
    return max(lengths, default=0) or None


def _calls(program: Program) -> list[ast.Call]:
    return [node for node in program.nodes if isinstance(node, ast.Call)]


def rows_of(program: Program, node: ast.AST) -> Rows | None:
    return next((each.rows for each in facts.observed(program, node)), None)


def _length(name: str, call: ast.Call) -> ast.expr | None:
    is_first = name in having("take-a-length") or name.startswith("make_")
    is_sized = call.args and (is_first or name in having("take-a-shape") or name == "range")
    size = argument(call, (0 if is_first else len(call.args) - 1) if is_sized else None, "size", "n_samples")
    return size.elts[0] if isinstance(size, ast.Tuple) and size.elts else size


def training_counts(program: Program) -> list[float]:
    """The numbers of training rows that can be worked out."""
    sides = {fit.rows for fit in program.analysis.workflow.fits}
    counts = (_after(program, typed_rows(program, rows), rows.cuts) for rows in sides)
    return [count for count in counts if count]


def _after(program: Program, rows: float | None, cuts: frozenset[Cut]) -> float | None:
    for cut in sorted(cuts, key=lambda cut: cut.split.site.tick):
        node, kind = cut.split.site.node, cut.split.kind
        if kind == "holdout" and not cut.side and isinstance(node, ast.Call) and node in program:
            kept, held = (
                largest_count(program, argument(node, None, w)) for w in ("train_size", "test_size")
            )
            rows = kept or (rows and rows - (held or rows * (getattr(cut.split, "size", None) or 0.25)))
        elif kind == "sample" and not cut.side and isinstance(node, ast.Call) and node in program:
            rows = largest_count(program, argument(node, 0, "n")) or rows
        elif kind == "span" and isinstance(border := getattr(cut.split, "border", None), int | float):
            head = border if border >= 1 else rows and (rows + border if border < 0 else rows * border)
            rows = rows and head and rows - head if cut.side else head
    return rows


def has_many_components(program: Program) -> bool:
    """Whether a decomposition may ask for more components than a fold of the training side has rows."""
    wanted = list(_components(program))
    texts = (ast.unparse(program.variables.resolved(each)) for each in wanted)
    if any(re.search(r"\.shape(?!\[1\])|^len\((?!.*col)", text) for text in texts):
        return True
    most = max((largest_count(program, each) for each in wanted), default=0)
    return most > 1 and any(
        most > 0.65 * size for size in (*program.view(training_counts), *_typed_words(program))
    )


def _typed_words(program: Program) -> Iterator[int]:
    """The size of each vocabulary whose texts are typed in."""
    for call in program.view(_calls):
        if (
            method_name(call) in having("fit")
            and call.args
            and step_class(program, receiver(call)) in TEXT_STEPS
        ):
            made = list(backward_slice(program, call.args[0]))
            texts = (
                node.value for node in made if is_text(node) and isinstance(program.parent(node), ast.List)
            )
            is_open = any(
                isinstance(node, ast.JoinedStr) or facts.called(program, node).startswith("read")
                for node in made
            )
            if not is_open and (words := {word for text in texts for word in str(text).lower().split()}):
                yield len(words)


def has_many_neighbours(program: Program, model: ast.AST) -> bool:
    """Whether a model may ask for more neighbours than a fold has rows."""
    most = min([_MOST_NEIGHBOURS, *(0.8 * rows for rows in program.view(training_counts))])
    for count in (each for node in backward_slice(program, model) for each in _neighbours(program, node)):
        made = backward_slice(program, count)
        is_counted = any(
            program.callee(each) == "len" or getattr(each, "attr", "") == "shape" for each in made
        )
        if is_counted or largest_count(program, count) > most:
            return True
    return False


def _neighbours(program: Program, node: ast.AST) -> list[ast.expr]:
    """The numbers that a model is made with, or that a grid or a curve tries."""
    settings: list[tuple[ast.expr | None, ast.expr | None]] = []
    if isinstance(node, ast.Dict):
        settings = [*zip(node.keys, node.values, strict=True)]
    elif isinstance(node, ast.Call) and program.callee(node).startswith("sklearn.neighbors.K"):
        return [*filter(None, [argument(node, 0, "n_neighbors")])]
    elif isinstance(node, ast.Call):
        settings = [(argument(node, None, "param_name"), argument(node, None, "param_range"))]
    return [
        value
        for name, value in settings
        if value and is_text(name) and str(name.value).endswith("n_neighbors")
    ]


def _components(program: Program) -> Iterator[ast.expr]:
    calls = program.view(_calls)
    for call in (call for call in calls if program.callee(call).startswith(_DECOMPOSITIONS)):
        if given := argument(call, 0, "n_components"):
            yield given
        else:  # as many as there are columns, or fewer where there are fewer rows
            shapes = (argument(each, None, "size") for each in calls)
            yield from (shape.elts[-1] for shape in shapes if isinstance(shape, ast.Tuple) and shape.elts)


def has_few_training_rows(program: Program) -> bool:
    return any(rows < SMALL / 2 for rows in program.view(training_counts))


def has_rare_class(program: Program, labels: ast.expr, enough: int = _RARE) -> bool:
    """Whether the code that makes the labels shows a class with fewer rows than `enough`."""
    # Labels that are drawn have rows of their own, as many as those that a model gets.
    rows = typed_rows(program, rows_of(program, labels)) or program.view(_typed_fitted_rows)
    is_beside = partial(
        _fills_other_column, program, {each.column for each in facts.observed(program, labels)}
    )
    counts = (_class_size(program, node, rows) for node in backward_slice(program, labels, is_beside))
    return any(0 < count < enough for count in counts)


def require_common_classes(program: Program, labels: ast.expr) -> None:
    """Five folds, or a fifth that is cut from the training side, need a row of each class in each part."""
    is_rare = has_rare_class(program, labels, _ONE_IN_EACH_FOLD)
    is_classified = is_rare and any(is_classifier(program, fit) for fit in program.analysis.workflow.fits)
    require(not is_classified, "a class has too few rows for every part")


def is_classifier(program: Program, fit: Fit) -> bool:
    made = classes_in_slice(program, fit.made.node) if fit.made.node in program else ()
    return any(name.endswith(tuple(having("classifiers"))) for name in made)


def _fills_other_column(program: Program, columns: set[str | None], node: ast.AST) -> bool:
    match node, program.parent(node):
        case ast.Assign([ast.Subscript(slice=ast.Tuple([_, key]) | key)]), _:
            return is_text(key) and None not in columns and key.value not in columns
        case _, ast.Dict(keys, values) if node in values:
            name = keys[values.index(node)]
            return is_text(name) and None not in columns and name.value not in columns
    return False


def _class_size(program: Program, node: ast.AST, rows: int) -> float:
    """How many rows a piece of code gives one value, where it says so. Else 0."""
    match node:
        case ast.Assign([ast.Subscript(slice=ast.Tuple([key, ast.Constant(str())]))], ast.Constant()):
            return _picked(program, key)
        case ast.Assign([ast.Subscript(ast.Name() as table, key)], ast.Constant()):
            return 0 if facts.has_columns(program, table) else _picked(program, key)
        case ast.BinOp(ast.List([ast.Constant()]), ast.Mult(), times):
            return largest_count(program, times)
        case ast.BinOp(_, ast.Mod(), period) if largest_count(program, period):
            return rows / largest_count(program, period)
        case ast.Compare(left, _, [limit]) if not _is_filter(program, node):
            return _passing(program, left, program.variables.resolved(limit), rows)
        case ast.keyword("p" | "weights", ast.List(parts)) if parts:
            shares = [each for part in parts if isinstance(each := getattr(part, "value", 0), float)]
            return min((n for share in (*shares, 1 - sum(shares)) if (n := round(rows * share))), default=0)
        case ast.Call():
            return _made(program, node, rows)
    return 0


def _is_filter(program: Program, test: ast.AST) -> bool:
    names = (name for name in getattr(program.statement(test), "targets", ()) if isinstance(name, ast.Name))
    uses = [test, *(read for name in names for read in program.variables.readers(name))]
    picks = (
        (use, outer) for use in uses for outer in program.ancestors(use) if isinstance(outer, ast.Subscript)
    )
    return any(isinstance(pick.ctx, ast.Load) and program.within(use, pick.slice) for use, pick in picks)


def _passing(program: Program, values: ast.expr, limit: ast.expr, rows: int) -> float:
    """`draws < 0.03`, `ranks <= 6` and `x > x.quantile(0.97)`."""
    if facts.called(program, values) in having("number-rows"):
        return largest_count(program, limit)
    if isinstance(limit, ast.Call) and facts.called(program, limit) in ("quantile", "percentile"):
        level = next(iter(limit.args[-1:]), None)
        return _share(level, rows, whole=1 if facts.called(program, limit) == "quantile" else 100)
    return _share(limit, rows) if facts.called(program, values) in ("rand", "random") else 0


def _share(level: ast.expr | None, rows: int, whole: int = 1) -> float:
    share = getattr(level, "value", None)
    return rows * min(share, whole - share) / whole if isinstance(share, int | float) else 0


def _made(program: Program, call: ast.Call, rows: int) -> float:
    name = facts.called(program, call)
    if program.callee(call) in having("make-constant-arrays") and isinstance(
        program.parent(call), ast.List | ast.Tuple
    ):
        return largest_count(program, argument(call, 0))
    if name in ("head", "sample") and any(cut.split.is_by_value for cut in facts.cuts(program, call)):
        return largest_count(program, argument(call, 0, "n"))
    if name == "binomial":
        return _share(argument(call, 1, "p"), rows)
    if program.callee(call) == "numpy.repeat":
        return largest_count(program, argument(call, 1, "repeats"))
    is_numbered = any(facts.called(program, each) in having("number-rows") for each in facts.operands(call))
    return _picked(program, call.args[-1]) if name == "isin" and is_numbered and call.args else 0


def _picked(program: Program, key: ast.expr) -> int:
    """How many rows a typed-in key names."""
    match program.variables.resolved(key):
        case ast.Slice(lower, upper):
            return largest_count(program, upper) - largest_count(program, lower)
        case ast.List(parts):
            return len(parts)
        case other:
            return isinstance(other, ast.Constant) and type(other.value) is int
