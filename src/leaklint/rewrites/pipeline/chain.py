"""Follows the rows that are cross-validated back through the steps that prepared them."""

import ast
from typing import NamedTuple

from leaklint.rewrites.syntax.history import assignments, edits, is_edit
from leaklint.rewrites.syntax.nodes import argument, arguments, is_constant, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import bare, converted, same_value
from leaklint.rewrites.tables.facts import aligned, alignments, container
from leaklint.rewrites.tables.vocabulary import SAMPLING, STEP_FUNCTIONS
from leaklint.rewrites.traits import having
from leaklint.workflow.graph import Index

MODE = "most_frequent"
_IMPUTER = "sklearn.impute.SimpleImputer"


class StandIn(NamedTuple):
    """The class that does what a function or a formula did."""

    qualified: str
    strategy: str | None = None
    name: str | None = None  # that the rewrite gives it
    function: ast.expr | None = None  # that it applies


class PipelineStep(NamedTuple):
    maker: ast.expr | StandIn  # `scaler`, or `StandardScaler()`
    applied: ast.expr  # gives the result
    rows: ast.expr  # what went in
    fit: ast.Call | None  # where it learned; None for a stand-in
    route: "AliasChain"  # from its result to the next step

    @property
    def resamples(self) -> bool:
        return method_name(self.fit) in SAMPLING

    @property
    def strategy(self) -> str | None:
        """Of a fill that was written by hand."""
        return self.maker.strategy if isinstance(self.maker, StandIn) else None

    @property
    def is_function(self) -> bool:
        return isinstance(self.maker, StandIn) and self.maker.function is not None

    @property
    def is_by_column(self) -> bool:
        return isinstance(self.maker, StandIn) and self.maker.name is not None

    def is_fitted_on_part(self, program: Program) -> bool:
        """`scaler.fit(X.iloc[train_rows])`, before `scaler.transform(X)`."""
        seen = given_rows(self.fit)
        return seen is not None and is_part_of(program, seen, self.rows)

    @property
    def labels(self) -> ast.expr | None:
        return argument(self.fit, 1, "y") if self.fit else None


class AliasChain(NamedTuple):
    """The way from an expression back to the one that computed its numbers."""

    source: ast.expr
    part: int | None  # which of the source's results, if they are unpacked
    bindings: list[ast.AST]
    is_framed: bool  # through `pd.DataFrame(...)`
    is_densified: bool  # through `.toarray()`


def given_rows(call: ast.Call | None) -> ast.expr | None:
    """What a step is fitted on, or applied to."""
    return argument(call, 0, "X", "raw_documents") if call else None


def route(program: Program, node: ast.expr) -> AliasChain:
    variables = program.variables
    bindings: list[ast.AST] = []
    is_framed = is_densified = False
    while True:
        if isinstance(node, ast.Name):
            binding = variables.definition(node)
            if binding is None or binding in bindings or _is_changed(program, binding, node):
                break
            if value := variables.assigned(binding):
                bindings.append(binding)
                node = value
                continue
            if parts := program.calls.unpacked(binding):
                return AliasChain(*parts, [*bindings, binding], is_framed, is_densified)
            break
        if inner := converted(program, node):
            node = inner
        elif method_name(node) in ("toarray", "todense"):
            node, is_densified = receiver(node), True
        elif inner := _framed(program, node):
            node, is_framed = inner, True
        else:
            break
    return AliasChain(node, None, bindings, is_framed, is_densified)


def _is_changed(program: Program, binding: ast.AST, read: ast.Name) -> bool:
    """Whether an object was changed in place once it had this name."""
    since = min((each.site.tick for each in assignments(program, read)), default=0)
    sites = (edit.site for edit in edits(program, read) if edit.site.tick > since)
    return any(site.statement is not program.statement(binding) for site in sites)


def picked_rows(program: Program, node: ast.AST | None) -> tuple[ast.expr, ast.Name] | None:
    """The table and the positions in `X[rows]`, `X.iloc[rows]` and `X[rows, :]`."""
    match node:
        case ast.Subscript(
            (ast.Attribute(table, "iloc" | "loc") | table) as indexed,
            (ast.Name() as rows) | ast.Tuple([ast.Name() as rows, ast.Slice(None, None, None)]),
            ast.Load(),
        ) if not aligned(program, table, node):
            is_by_label = getattr(indexed, "attr", "") == "loc"
            return None if is_by_label and not _is_fold_side(program, table, rows) else (table, rows)
    return None


def _is_fold_side(program: Program, table: ast.expr, rows: ast.Name) -> bool:
    """Whether a loop gives positions, and the labels of a frame are its positions."""
    binding, found = program.variables.definition(rows), alignments(program, table)
    is_looped = binding is not None and isinstance(program.statement(binding), ast.For)
    return is_looped and bool(found) and all(each.labels == Index(each.order, "counted") for each in found)


def is_part_of(program: Program, part: ast.expr, whole: ast.expr) -> bool:
    """Whether one expression picks rows, and no columns, from the other."""
    match part := bare(program, part):
        case ast.Subscript(ast.Attribute(table, "loc" | "iloc") | table, key) if not isinstance(
            key, ast.Tuple
        ):
            return not aligned(program, part, whole) and same_value(program, table, whole)
    return False


def _framed(program: Program, node: ast.expr) -> ast.expr | None:
    if not isinstance(node, ast.Call) or program.callee(node) not in ("pandas.DataFrame", "pandas.Series"):
        return None
    is_plain = all(keyword.arg in ("data", "index", "columns", "name") for keyword in node.keywords)
    return argument(node, 0, "data") if is_plain else None


def steps_in_slice(program: Program, rows: ast.expr) -> list[PipelineStep]:
    """The steps that directly led to some rows, in the order that they ran."""
    steps: list[PipelineStep] = []
    while step := last_step(program, route(program, rows)):
        if any(step.applied is later.applied for later in steps):
            break
        steps.insert(0, step)
        rows = step.rows
    return steps


def last_step(program: Program, way: AliasChain) -> PipelineStep | None:
    node = way.source
    if stand_in := _formula(program, node):
        return PipelineStep(stand_in[0], node, stand_in[1], None, way) if way.part is None else None
    if not isinstance(node, ast.Call) or (rows := given_rows(node)) is None:
        return None
    name = method_name(node)
    if (name in SAMPLING and way.part == 0) or (name == "fit_transform" and way.part is None):
        return PipelineStep(receiver(node), node, rows, node, way)
    if name == "transform" and way.part is None and (fit := fit_of(program, receiver(node))):
        maker = receiver(node) if isinstance(receiver(node), ast.Name) else receiver(fit)
        return None if _changes_after_fit(program, fit, rows) else PipelineStep(maker, node, rows, fit, way)
    return None


def _changes_after_fit(program: Program, fit: ast.Call, rows: ast.expr) -> bool:
    """A pipeline learns from just the numbers that it transforms."""
    seen = given_rows(fit)
    if seen is None or not aligned(program, seen, rows) or same_value(program, seen, rows):
        return False
    return not same_value(program, route(program, seen).source, route(program, rows).source)


def fit_of(program: Program, fitted: ast.expr) -> ast.Call | None:
    """The call that surely last fitted an object."""
    last = [version.made_by.site.node for version in program.graph.reads.get(fitted, ()) if is_edit(version)]
    calls = set(last) or {program.variables.resolved(fitted)}
    call = calls.pop()
    is_fit = (
        not calls and isinstance(call, ast.Call) and call in program and "fit" in (method_name(call) or "")
    )
    is_sure = is_fit and (
        call is fitted
        or program.dominates(call, fitted)
        or program.function(call) is not program.function(fitted)
    )
    return call if is_sure and isinstance(call, ast.Call) else None


def _formula(program: Program, node: ast.expr) -> tuple[StandIn, ast.expr] | None:
    """A step that is written as a function or by hand, and its input."""
    package, _, name = program.callee(node).rpartition(".")
    match node:
        case ast.Call(args=[rows], keywords=[]) if (
            package == "sklearn.preprocessing" and name in STEP_FUNCTIONS
        ):
            return StandIn(f"{package}.{STEP_FUNCTIONS[name]}"), rows
        case ast.Call(
            func=ast.Attribute(value=rows, attr="fillna"),
            args=[filler],
            keywords=[] | [ast.keyword(arg="inplace")],
        ):
            for strategy in ("mean", "median"):
                if _is_statistic(program, filler, strategy, rows):
                    return StandIn(_IMPUTER, strategy), rows
            match program.variables.resolved(filler):
                case ast.Subscript(ast.Attribute(modes, "iloc" | "values") | modes, ast.Constant(0)):
                    if _is_statistic(program, modes, "mode", rows):
                        return StandIn(_IMPUTER, MODE), rows
        case ast.Call(args=[rows], keywords=[]) if program.callee(node) in having("element-wise"):
            return StandIn("sklearn.preprocessing.FunctionTransformer", function=node.func), rows
        case ast.BinOp(ast.BinOp(rows, ast.Sub(), centre), ast.Div(), spread):
            if _is_statistic(program, centre, "mean", rows) and _is_statistic(program, spread, "std", rows):
                return StandIn("sklearn.preprocessing.StandardScaler"), rows
            if _is_statistic(program, centre, "min", rows) and _is_range(program, spread, rows):
                return StandIn("sklearn.preprocessing.MinMaxScaler"), rows
    return None


def _is_range(program: Program, node: ast.expr, rows: ast.expr) -> bool:
    match program.variables.resolved(node):
        case ast.BinOp(high, ast.Sub(), low):
            return _is_statistic(program, high, "max", rows) and _is_statistic(program, low, "min", rows)
    return False


def _is_statistic(program: Program, node: ast.expr, name: str, rows: ast.expr) -> bool:
    """Whether a node is that statistic of each column of the rows."""
    call = program.variables.resolved(node)
    if not isinstance(call, ast.Call) or method_name(call) != name:
        return False
    is_function = program.callee(call) == f"numpy.{name}"
    of = argument(call, 0) if is_function else receiver(call)
    axis = argument(call, int(is_function), "axis")
    if len(arguments(call)) != is_function + (axis is not None):
        return False
    by_column = is_constant(axis, 0) if axis else not is_function and container(program, rows) == "pandas"
    return by_column and of is not None and (same_value(program, of, rows) or is_part_of(program, of, rows))
