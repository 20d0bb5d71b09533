"""Shows that two expressions hold the same rows in the same order."""

import ast
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from leaklint.rewrites.syntax.nodes import argument, is_in_place, method_name, root_name
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.variables import Binding
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.tables.carrying import carriers
from leaklint.rewrites.tables.columns import drops_columns, is_along_columns

_PENDING = object()  # stands for a value that a loop is still computing from itself


class Side(NamedTuple):
    """The rows of one side of a `train_test_split`."""

    call: ast.Call
    held_out: bool


def is_holdout_call(program: Program, node: ast.AST | None) -> bool:
    name = program.callee(node)
    return name.startswith("sklearn.") and name.endswith(".train_test_split")


class Lineage:
    """Gives each expression a token for its rows. Unequal tokens prove nothing."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[ast.AST, Hashable] = {}
        self._open: set[Binding] = set()

    def aligned(self, first: ast.expr, second: ast.expr) -> bool:
        return self.rows(first) == self.rows(second)

    def rows(self, node: ast.expr) -> Hashable:
        """Where rows enter or change, the token is the expression at which they do."""
        if node in self._known:
            return self._known[node]
        if isinstance(node, ast.Name):
            token = self.rows_at(node.id, node)
        elif isinstance(node, ast.Call) and (result := self._program.calls.result(node)):
            token = self._returned(node, result)
        else:
            token = _agreed([self.rows(part) for part in carriers(self._program, node)], node)
        if not self._open:
            self._known[node] = token
        return token

    def rows_at(self, name: str, at: ast.AST) -> Hashable:
        """The rows that a name holds when the statement of `at` starts."""
        program = self._program
        variable = program.variables.variable(name, at)
        bindings = program.variables.definitions_at(name, at)
        token = _agreed([self._bound(binding) for binding in bindings], (variable, *bindings))
        start = min((program.position(binding) for binding in bindings), default=0)
        changes = [
            change
            for change in self._row_changes.get(variable, [])
            if start <= program.position(change) < program.position(at)
            or set(program.loops(change)) & set(program.loops(at))
        ]
        earlier = [change for change in changes if program.position(change) < program.position(at)]
        return (token, *changes, len(earlier)) if changes else token

    def _bound(self, binding: Binding) -> Hashable:
        if binding in self._known:
            return self._known[binding]
        if binding in self._open:
            return _PENDING
        is_cyclic = bool(self._program.loops(binding)) or self._program.function(binding) is not None
        self._known[binding] = token = self._guarded(binding) if is_cyclic else self._stored(binding)
        if token is _PENDING:
            del self._known[binding]
        return token

    def _guarded(self, binding: Binding) -> Hashable:
        self._open.add(binding)
        try:
            return self._stored(binding)
        finally:
            self._open.discard(binding)

    def _stored(self, binding: Binding) -> Hashable:
        program = self._program
        parent = program.parent(binding)
        if source := program.calls.source(binding) or applied_to(program, binding):
            return self.rows(source)
        if isinstance(parent, ast.AugAssign) and isinstance(binding, ast.Name):
            is_growth = isinstance(parent.op, ast.Add | ast.Mult) and isinstance(
                parent.value, ast.List | ast.Name
            )
            return binding if is_growth else self.rows_at(binding.id, binding)
        call, index = program.calls.unpacked(binding) or (None, 0)
        if not isinstance(call, ast.Call):
            return binding
        if is_holdout_call(program, call):
            return Side(call, index % 2 == 1)
        if result := program.calls.result(call, index):
            return self._returned(call, result)
        name = program.callee(call)
        is_pair = name.startswith("sklearn.") or method_name(call) in known.SAMPLING
        return call if is_pair else binding

    def _returned(self, call: ast.Call, result: ast.expr) -> Hashable:
        """A function with several callers passes rows on only where it returns those of a parameter."""
        calls = self._program.calls
        token = self.rows(result)
        if calls.sole_call(calls.function(call)):
            return token
        is_own = isinstance(token, ast.arg) and self._program.function(token) is calls.function(call)
        given = calls.passed(call, token) if is_own and isinstance(token, ast.arg) else None
        return self.rows(given) if given else (call, token)

    @cached_property
    def row_changes(self) -> list[ast.Name]:
        """Each name through which rows are added, dropped or reordered in place."""
        program = self._program
        found = [name for node in program.nodes if (name := _changed_in_place(program, node))]
        for change in found:  # grows with the arguments that reach a changed parameter
            for parameter in program.variables.variable(change.id, change).bindings:
                function = program.function(parameter) if isinstance(parameter, ast.arg) else None
                for call in (program.calls.every_call(function) or []) if function else []:
                    assert isinstance(parameter, ast.arg)
                    given = program.calls.passed(call, parameter)
                    if isinstance(given, ast.Name) and given not in found:
                        found.append(given)
            found += [name for name in program.variables.members(change) if name not in found]
        return found

    @cached_property
    def _row_changes(self) -> dict[object, list[ast.Name]]:
        by_variable: dict[object, list[ast.Name]] = {}
        for change in self.row_changes:
            by_variable.setdefault(self._program.variables.variable(change.id, change), []).append(change)
        return by_variable

    def stay(self, first: ast.AST, last: ast.AST) -> bool:
        """Whether no alias can change rows in place from one statement to the other."""
        program, calls = self._program, self._program.calls
        start, end = sorted((calls.moment(first), calls.moment(last)))
        for change in self.row_changes:
            bindings = program.variables.definitions(change)
            is_alias = any(isinstance(program.variables.assigned(b), ast.Name) for b in bindings)
            is_alias |= bool(program.variables.members(change))
            is_global = program.variables.runs_later(change, program.variables.variable(change.id, change))
            is_copied = any(
                isinstance(program.parent(read), ast.Assign)
                for b in bindings
                for read in program.variables.readers(b)
            )
            is_between = calls.home(change) is not calls.home(first) or start <= calls.moment(change) <= end
            if is_between and (is_alias or is_global or is_copied):
                return False
        return True


def applied_to(program: Program, binding: Binding) -> ast.expr | None:
    """`df` for the parameter in `df.apply(lambda column: ...)` and in `df.assign(a=lambda d: ...)`."""
    ancestors = list(program.ancestors(binding))[1:4] if isinstance(binding, ast.arg) else []
    if not ancestors or not isinstance(ancestors[0], ast.Lambda):
        return None
    call = next((outer for outer in ancestors[1:] if isinstance(outer, ast.Call)), None)
    if call is None or not isinstance(call.func, ast.Attribute) or is_along_columns(call, 1):
        return None
    is_raw = argument(call, None, "raw") is not None
    return call.func.value if call.func.attr in ("apply", "assign", "pipe") and not is_raw else None


def _agreed(tokens: list[Hashable], otherwise: Hashable) -> Hashable:
    distinct = set(tokens) - {_PENDING} or set(tokens)
    return distinct.pop() if len(distinct) == 1 else otherwise


def _changed_in_place(program: Program, node: ast.AST) -> ast.Name | None:
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        is_new_row = isinstance(node.value, ast.Attribute) and isinstance(node.slice, ast.Call | ast.Constant)
        return root_name(node) if is_new_row else None
    if not isinstance(node, ast.Call) or (name := method_name(node)) is None:
        return None
    is_statement = isinstance(program.parent(node), ast.Expr)
    if name == "shuffle" and is_statement:
        return root_name(argument(node, 0) or node)
    if name in ("drop", "dropna") and (drops_columns(node) or is_along_columns(node, None)):
        return None
    is_list_edit = is_statement and name in ("append", "extend", "remove", "reverse", "sort")
    if (name in known.ROW_CHANGING_METHODS and is_in_place(node)) or is_list_edit:
        return root_name(node)
    return None
