"""Writes an expression so that it gives the same value at another place."""

import ast

from leaklint.rewrites.plans.slices import upstream
from leaklint.rewrites.rewrite import Unproven, require
from leaklint.rewrites.syntax.editor import substituted
from leaklint.rewrites.syntax.nodes import (
    argument,
    arguments,
    method_name,
    operand,
    receiver,
    root_name,
    same,
)
from leaklint.rewrites.syntax.passing import passed_to_method
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import converted, is_parameter
from leaklint.rewrites.syntax.variables import Binding
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.tables.columns import column_key, literal_names, may_touch, read_key, written_key
from leaklint.rewrites.tables.steps import constructor, step_class
from leaklint.rewrites.traits import having

_PURE_FUNCTIONS = known.ROW_WISE_FUNCTIONS | having("pure-functions")
_PURE_METHODS = known.ROW_WISE_METHODS | having("pure-methods")
_ROUNDINGS = ("ceil", "floor", "date", "datetime")


class Speller:
    """`table` names the rows at that place. Its length also stands for that of the tables in `counting`.

    With `strata`, a value may differ as long as its classes and their order are the same.
    With `across_filters`, a column may have more rows there. With `drawing`, random numbers may be others.
    """

    def __init__(
        self,
        program: Program,
        at: ast.stmt,
        table: str,
        *,
        strata: bool = False,
        across_filters: bool = False,
        drawing: bool = False,
        counting: facts.Order = frozenset(),
    ) -> None:
        self._program, self._at, self._table, self._strata = program, at, table, strata
        self._across_filters, self._drawing, self._counting = across_filters, drawing, counting
        self._fills: list[ast.AST] = []  # of whole frames, that the labels pass on their way to the split

    def text(self, node: ast.expr) -> str:
        """Raises `Unproven` if the value cannot be had there."""
        program = self._program
        if counted := counted_rows(program, node):
            return self._length(node, counted)
        if isinstance(node, ast.Name):
            return self._name(node)
        if self._across_filters and isinstance(node, ast.Attribute) and node.attr == "index":
            found = (
                facts.alignments(program, node.value),
                facts.alignments_at(program, self._table, self._at),
            )
            ours, theirs = map(facts.indexes_of, found)
            require(ours == theirs != {None}, "the rows get other labels on the way")
            return f"{self._table}.index"
        if self._strata and self._across_filters and (inner := _unconverted(program, node)):
            return self.text(inner)
        if column := self._column_read(node):
            return self._filled(self._column(*column))
        if isinstance(node, ast.Call):
            if self._strata and (labels := self._encoded(node)):
                return self.text(labels)
            name = program.callee(node)
            is_pure = name in _PURE_FUNCTIONS or name.endswith(_ROUNDINGS)
            is_pure |= self._drawing and name in having("draw-shares")
            is_pure |= self._strata and facts.called(program, node) in having("count-classes")
            require(
                is_pure or (not name and method_name(node) in _PURE_METHODS),
                f"`{program.text(node.func)}` may give something else that early",
            )
        require(
            not isinstance(node, ast.Lambda | ast.NamedExpr | ast.ListComp),
            "a setting of the split is too involved to repeat",
        )
        parts = [
            child.value if isinstance(child, ast.keyword) else child for child in ast.iter_child_nodes(node)
        ]
        replacements: dict[ast.AST, str] = {}
        for part in parts:
            if isinstance(node, ast.Call) and part is node.func and isinstance(part, ast.Attribute):
                part = part.value
            if isinstance(part, ast.expr) and (text := self.text(part)) != program.text(part):
                is_enclosed = isinstance(node, ast.Call) and part in arguments(node)
                replacements[part] = text if is_enclosed or isinstance(part, ast.Slice) else operand(text)
        return substituted(program, node, replacements)

    def _filled(self, labels: str) -> str:
        """Strata refuse gaps. A mean is no class, so labels that passed only such fills had none."""
        fills, self._fills = self._fills, []
        calls = (node for fill in fills for node in ast.walk(fill) if isinstance(node, ast.Call))
        values = [value for call in calls if (value := _fill_value(self._program, call))]
        if not values:
            return labels
        is_fixed = len(set(map(ast.unparse, values))) == 1 and isinstance(values[0], ast.Constant)
        return f"{labels}.fillna({self._program.text(values[0]) if is_fixed else f'{labels}.mode()[0]'})"

    def _length(self, node: ast.expr, counted: ast.expr) -> str:
        program, order = self._program, facts.order(self._program, counted)
        for name in (program.text(counted), self._table):
            is_same = order and facts.order_of(facts.alignments_at(program, name, self._at)) == order
            if is_same or (name == self._table and order and order <= self._counting):
                return substituted(program, node, {counted: name})
        return substituted(program, node, {counted: operand(self.text(counted))})

    @property
    def _function(self) -> ast.AST | None:
        return self._program.function(self._at)

    def _name(self, read: ast.Name) -> str:
        if name := self._same_name(read, None):
            return name
        binding = self._program.variables.definition(read)
        match self._program.calls.unpacked(binding):
            case ast.Attribute(value=table, attr="shape") as shape, 0:
                return f"{self._length(shape, table)}[0]"
        require(
            binding and not self._changes(read, binding, None),
            f"`{read.id}`, which the split needs, is changed on the way",
        )
        return self.text(self._source(binding))

    def _source(self, binding: Binding | None) -> ast.expr:
        calls = self._program.calls
        source = calls.source(binding) or passed_to_method(self._program, binding) or self._always(binding)
        if source is None:
            raise Unproven("a setting of the split does not exist that early")
        return (calls.result(source) if calls.sole_call(calls.function(source)) else None) or source

    def _always(self, parameter: Binding | None) -> ast.expr | None:
        """The constant that every call gives for a parameter."""
        calls, function = self._program.calls, self._program.function(parameter) if parameter else None
        if (
            not isinstance(parameter, ast.arg)
            or function is None
            or not is_parameter(self._program, parameter)
        ):
            return None
        given = [calls.passed(call, parameter) for call in calls.every_call(function) or ()]
        is_one = given and all(isinstance(each, ast.Constant) and same(each, given[0]) for each in given)
        return given[0] if is_one else None

    def _column_read(self, node: ast.expr) -> tuple[ast.Name, ast.expr] | None:
        """`df` and the key in `df["a"]`, `df.a` and `df.pop("a")`."""
        program = self._program
        if isinstance(node, ast.Call) and method_name(node) == "pop":
            frame, key = receiver(node), argument(node, 0)
        elif isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Tuple):
            frame, key = node.value, column_key(program, node)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            frame, key = node.value, read_key(program, node.value)
            if self._same_name(frame, key):
                return None
        else:
            return None
        return (frame, key) if isinstance(frame, ast.Name) and key and literal_names(program, key) else None

    def _column(self, frame: ast.Name, key: ast.expr) -> str:
        program = self._program
        if name := self._same_name(frame, key) or self._unfiltered(frame, key):
            spelled = self.text(key) if key in program else program.quoted(str(ast.literal_eval(key)))
            return f"{name}[{spelled}]"
        binding = program.variables.definition(frame)
        require(binding, "the table depends on a branch")
        if changes := self._changes(frame, binding, key):
            store = program.statement(changes[-1])
            written = literal_names(program, written_key(program, changes[-1]))
            target = program.parent(changes[-1])
            if not isinstance(store, ast.Assign) or store.targets != [target]:
                raise Unproven("the column is changed on the way")
            is_whole = written == literal_names(program, key) and program.dominates(store, frame)
            require(is_whole, "the column is changed on the way")
            return self.text(store.value)
        return self._kept_from(self._source(binding), key)

    def _unfiltered(self, frame: ast.Name, key: ast.expr) -> str | None:
        """The table there, if a frame comes from it and nothing on the way mentions the column."""
        program = self._program
        starts, names = program.graph.at(self._at), literal_names(program, key)
        if not self._across_filters or not starts or not names:
            return None
        between = (
            op
            for op in upstream(program.graph, program.statement(frame))
            if op.site.tick > starts[0].site.tick
        )
        nodes = [
            op.site.node
            for op in between
            if op.site.node in program and op.site.statement is not program.statement(frame)
        ]
        stores = (target for node in nodes if isinstance(node, ast.Assign) for target in node.targets)
        changes = [
            name for target in stores if not isinstance(target, ast.Name) and (name := root_name(target))
        ]
        is_relabelled = any(method_name(node) in having("replace-columns") for node in nodes)
        resets = (node for node in nodes if isinstance(node, ast.Call) and method_name(node) == "reset_index")
        is_relabelled |= not all(argument(node, None, "drop") for node in resets)
        is_rebuilt = any(program.callee(node) in ("pandas.get_dummies", "pandas.DataFrame") for node in nodes)
        return None if is_relabelled or is_rebuilt or self._harmful(changes, key) else self._table

    def _kept_from(self, node: ast.expr, key: ast.expr) -> str:
        """A column of an expression, taken from the frame that it comes from."""
        program = self._program
        while not isinstance(node, ast.Name):
            name = method_name(node)
            if isinstance(node, ast.Subscript) and column_key(program, node):
                node = node.value
            elif isinstance(node, ast.Subscript) and facts.aligned(program, node.slice, node.value):
                require(not self._across_filters, "rows are dropped")
                return f"{self._kept_from(node.value, key)}[{self.text(node.slice)}]"
            elif name in having("keep-columns") or (self._strata and name == "fillna"):
                require(name == "fillna" or facts.aligned(program, node, receiver(node)), "rows are dropped")
                self._fills += [node] * (name == "fillna")
                node = receiver(node)
            elif self._strata and isinstance(node, ast.Call) and (encoded_frame := self._encoded(node)):
                node = encoded_frame
            elif program.callee(node) == "pandas.get_dummies" and isinstance(node, ast.Call) and node.args:
                encoded = literal_names(program, argument(node, None, "columns"))
                prefixes = tuple(f"{column}_" for column in encoded or ())
                names = literal_names(program, key) or ()
                is_new = any(name.startswith(prefixes) if encoded else "_" in name for name in names)
                require(not is_new, "the column may be a dummy")
                node = node.args[0]
            else:
                raise Unproven("the column may be changed on the way")
        return self._column(node, key)

    def _encoded(self, call: ast.Call) -> ast.expr | None:
        """A label encoder numbers the classes in their sorted order, in each column of a frame too."""
        is_applied = method_name(call) == "apply" and call.args
        match call.args[0] if is_applied else call.func:
            case ast.Attribute(step, "fit_transform") if step_class(self._program, step) == "LabelEncoder":
                return receiver(call) if is_applied else argument(call, 0, "y")
        return None

    def _same_name(self, read: ast.Name, key: ast.expr | None) -> str | None:
        """A name that holds there what this read sees."""
        program, variables = self._program, self._program.variables
        variable, seen = variables.variable(read.id, read), variables.definitions(read)
        if program.function(read) is self._function:
            is_same = set(seen) == set(variables.definitions_at(read.id, self._at))
            is_same &= bool(seen) or program.qualified(read) is not None
            stored = (each for each in self._changes(read, self._at, key) if _is_stored_into(program, each))
            is_import = program.qualified(read) is not None and not any(stored)
            return read.id if is_same and (is_import or not self._changes(read, self._at, key)) else None
        if variables.variable(read.id, self._at) is variable and len(variable.bindings) <= 1:
            is_early = all(program.calls.precedes(binding, self._at) for binding in variable.bindings)
            is_early |= variable.scope is None and program.calls.home(self._at) is not None
            if is_early and not variable.remote and not self._harmful(variable.changes, key):
                return read.id
        return self._as_parameter(read, key)

    def _as_parameter(self, read: ast.Name, key: ast.expr | None) -> str | None:
        """The parameter under which the function around the place received the value."""
        program, variables = self._program, self._program.variables
        function = program.function(self._at)
        call = program.calls.sole_call(function)
        if function is None or call is None or program.function(call) is not program.function(read):
            return None
        for parameter in [*function.args.args, *function.args.kwonlyargs]:
            given = program.calls.passed(call, parameter)
            if (
                isinstance(given, ast.Name)
                and variables.definitions(given) == variables.definitions(read)
                and variables.definition_at(parameter.arg, self._at) is parameter
                and not self._changes(read, call, key)
                and not self._harmful(variables.variable(parameter.arg, self._at).changes, key)
            ):
                return parameter.arg
        return None

    def _changes(self, read: ast.Name, other: ast.AST | None, key: ast.expr | None) -> list[ast.Name]:
        found = self._program.variables.changes_between(read.id, read, other or read)
        return self._harmful([change for change in found if change is not read], key)

    def _harmful(self, changes: list[ast.Name], key: ast.expr | None) -> list[ast.Name]:
        touching = [change for change in changes if key is None or may_touch(self._program, change, key)]
        kept = [change for change in touching if self._strata and key and self._keeps_classes(change)]
        self._fills += map(self._program.statement, kept)
        return [change for change in touching if change not in kept]

    def _keeps_classes(self, change: ast.Name) -> bool:
        """Filling and scaling columns that are not named one by one leaves the labels' classes alone."""
        program = self._program
        statement = program.statement(change)
        words = {method_name(node) for node in ast.walk(statement)}
        is_named = literal_names(program, written_key(program, change)) is not None
        is_preparation = words & having("keep-classes")
        return not is_named and bool(is_preparation) and not words & having("relabel")


def _unconverted(program: Program, labels: ast.expr) -> ast.expr | None:
    """Strata across filters are counted, which a column does best."""
    return receiver(labels) if method_name(labels) == "astype" else converted(program, labels)


def _is_stored_into(program: Program, name: ast.Name) -> bool:
    """`os.environ[key] = value` changes a module, and `np.append(a, b)` does not."""
    return any(root_name(target) is name for target in getattr(program.statement(name), "targets", ()))


def _fill_value(program: Program, call: ast.Call) -> ast.expr | None:
    """What a call fills gaps with, if that may be a class."""
    made = constructor(program, receiver(call)) if method_name(call) in known.APPLYING_METHODS else None
    if made is not None:
        return made if argument(made, None, "strategy") and "mean" not in ast.unparse(made) else None
    value = argument(call, 0, "value") if method_name(call) == "fillna" else None
    is_mean = value and facts.called(program, program.variables.resolved(value)) == "mean"
    return None if is_mean else value


def counted_rows(program: Program, node: ast.expr) -> ast.expr | None:
    """`X` in `len(X)` and `X.shape[0]`."""
    match node:
        case ast.Subscript(value=ast.Attribute(value=table, attr="shape"), slice=ast.Constant(value=0)):
            return table
        case ast.Call(args=[ast.Attribute(value=table, attr="index")] | [table]) if (
            program.callee(node) == "len"
        ):
            return table
    return None
