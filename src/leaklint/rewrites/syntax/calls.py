"""Follows values into and out of the user's own functions."""

import ast
from functools import cached_property

from leaklint.rewrites.syntax.nodes import COMPREHENSIONS, argument, has_unpacking, is_constant
from leaklint.rewrites.syntax.outline import FunctionNode, Outline
from leaklint.rewrites.syntax.variables import Binding, Variables

# The positions of the calls that lead to a statement, then its own. Orders statements as they run.
Moment = tuple[int, ...]
_DEEPEST_CALLS = 20


class Calls:
    def __init__(self, outline: Outline, variables: Variables) -> None:
        self._outline, self._variables = outline, variables

    def function(self, call: ast.AST | None) -> ast.FunctionDef | None:
        """The plain function of this file that a call surely runs."""
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            return None
        found = self._variables.definition(call.func)
        return found if isinstance(found, ast.FunctionDef) and not found.decorator_list else None

    def every_call(self, function: FunctionNode) -> list[ast.Call] | None:
        """None for a method, and for a function that is also passed around."""
        if isinstance(self._outline.parent(function), ast.ClassDef):
            return None
        calls = []
        for read in self._variables.readers(function):
            call = self._outline.parent(read)
            if not isinstance(call, ast.Call) or call.func is not read or self.function(call) is not function:
                return None
            calls.append(call)
        return calls

    def sole_call(self, function: FunctionNode | None) -> ast.Call | None:
        calls = self.every_call(function) if function else None
        if function and calls and len(calls) == 1 and not self._outline.within(calls[0], function):
            return calls[0]
        return None

    def path(self, node: ast.AST) -> list[ast.AST]:
        """The calls that lead to a node, outermost first, as far as each is the only one; then the node."""
        path = [node]
        while (call := self.sole_call(self._outline.function(path[0]))) and len(path) < _DEEPEST_CALLS:
            path.insert(0, call)
        return path

    def moment(self, node: ast.AST) -> Moment:
        return tuple(self._outline.position(stop) for stop in self.path(node))

    def precedes(self, first: ast.AST, second: ast.AST) -> bool:
        """Whether the statement of `first` is over when that of `second` starts."""
        earlier, later = self.moment(first), self.moment(second)
        return earlier < later[: len(earlier)]

    def home(self, node: ast.AST) -> FunctionNode | None:
        """The function in which a node's path starts. Moments compare only within one home."""
        return self._outline.function(self.path(node)[0])

    def repeaters(self, node: ast.AST) -> set[ast.AST]:
        """The loops and comprehensions on a node's path."""
        kinds = (ast.For, ast.While, ast.Lambda, *COMPREHENSIONS)
        stops = self.path(node)
        return {
            outer for stop in stops for outer in self._outline.ancestors(stop) if isinstance(outer, kinds)
        }

    def runs_once(self, node: ast.AST) -> bool:
        return self.home(node) is None and not self.repeaters(node)

    def passed(self, call: ast.Call, parameter: ast.arg) -> ast.expr | None:
        """What a call of a plain function gives for a parameter, or else its default."""
        signature = self._outline.parent(parameter)
        assert isinstance(signature, ast.arguments)
        ordered = [*signature.posonlyargs, *signature.args]
        if has_unpacking(call) or parameter in (signature.vararg, signature.kwarg):
            return None
        defaults = dict(zip(reversed(ordered), reversed(signature.defaults), strict=False))
        named = dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))
        position = ordered.index(parameter) if parameter in ordered else None
        return argument(call, position, parameter.arg) or defaults.get(parameter) or named.get(parameter)

    def result(self, call: ast.AST | None, index: int | None = None) -> ast.expr | None:
        """What the function's one `return` gives, or the part of it at `index`."""
        function = self.function(call)
        exits = self._exits.get(function, []) if function else []
        if len(exits) != 1 or not isinstance(exits[0], ast.Return):
            return None
        value = exits[0].value
        if index is None:
            return value
        return value.elts[index] if isinstance(value, ast.Tuple) and index < len(value.elts) else None

    @cached_property
    def _exits(self) -> dict[FunctionNode | None, list[ast.AST]]:
        exits: dict[FunctionNode | None, list[ast.AST]] = {}
        for node in self._outline.nodes:
            if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom):
                exits.setdefault(self._outline.function(node), []).append(node)
        return exits

    def unpacked(self, binding: Binding | None) -> tuple[ast.expr, int] | None:
        """The value and the index of `b` in `a, b = value`."""
        targets = self._outline.parent(binding) if binding else None
        statement = self._outline.parent(targets) if targets else None
        if not isinstance(targets, ast.Tuple | ast.List) or not isinstance(statement, ast.Assign):
            return None
        if any(isinstance(target, ast.Starred) for target in targets.elts):
            return None
        return statement.value, next(index for index, name in enumerate(targets.elts) if name is binding)

    def source(self, binding: Binding | None) -> ast.expr | None:
        """The expression that gave a binding its value, in whichever function it stands."""
        if isinstance(binding, ast.arg):
            is_lambda = isinstance(self._outline.parent(self._outline.parent(binding) or binding), ast.Lambda)
            call = None if is_lambda else self.sole_call(self._outline.function(binding))
            return self.passed(call, binding) if call else None
        if value := self._variables.assigned(binding):
            return value
        parts = self.unpacked(binding)
        return self.result(*parts) if parts and self.sole_call(self.function(parts[0])) else None

    def resolved(self, node: ast.expr) -> ast.expr:
        """The expression behind a name, or behind `self.name` or `table[key]` where that is assigned once."""
        seen = set()
        while node not in seen:
            seen.add(node)
            if isinstance(node, ast.Name):
                node = self.source(self._variables.definition(node)) or node
            elif (
                isinstance(node, ast.Attribute | ast.Subscript)
                and len(stores := self._stores.get(ast.unparse(node), [])) == 1
            ):
                node = self._variables.assigned(stores[0]) or node
        return node

    @cached_property
    def _stores(self) -> dict[str, list[ast.AST]]:
        stores: dict[str, list[ast.AST]] = {}
        for node in self._outline.nodes:
            match node:
                case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                    if not is_constant(self._variables.assigned(node), None):  # that only declares the field
                        stores.setdefault(ast.unparse(node), []).append(node)
                case ast.Subscript(value=ast.Name() as table, ctx=ast.Store()):
                    if isinstance(self._variables.assigned(self._variables.definition(table)), ast.Dict):
                        stores.setdefault(ast.unparse(node), []).append(node)
        return stores
