"""Which part of the data a figure comes from, by the names along its backward slice.

This reads syntax alone, so it holds where the interpreter lost sight of the rows.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable

from leaklint.flow.names import (
    flag_hint,
    holds_settings,
    is_clear_role,
    mentions_metric,
    option_hint,
    path_hint,
    role_hint,
    speaks_of_best,
    speaks_of_counter,
    speaks_of_getting,
    speaks_of_metric,
    speaks_of_model,
    speaks_of_number,
    speaks_of_rows,
    speaks_of_thresholds,
)
from leaklint.flow.python.code import PythonCode
from leaklint.flow.python.contexts import Context, definitions_of, reaching_definitions
from leaklint.flow.python.definitions import Definition, definitions_in, name_of
from leaklint.flow.values import Function
from leaklint.workflow.events import Naming, Provenance
from leaklint.workflow.rows import Hint
from leaklint.workflow.site import Node

MOST_STEPS = 600  # of one slice
SIZES = ("len", "shape", "size")  # say nothing of the values

Parts = dict[Hint, tuple[Naming, str]]  # for each part that is named, the most telling name


def _own_name(node: ast.expr) -> str:
    if isinstance(node, ast.Subscript):
        return f"{_own_name(node.value)} {getattr(node.slice, 'value', '')}"
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _without_not(node: ast.AST) -> ast.AST:
    while isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        node = node.operand
    return node


def _operands_of(node: ast.AST, statement: ast.AST) -> list[ast.expr]:
    """What an operation compares, is given or stores."""
    node = _without_not(node)
    if isinstance(node, ast.expr) and name_of(node):
        return [node]
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    if isinstance(node, ast.BoolOp):
        return [operand for each in node.values for operand in _operands_of(each, each)]
    if isinstance(node, ast.Call):
        return [*node.args, *(keyword.value for keyword in node.keywords)]
    value = getattr(statement, "value", None)
    return [value] if isinstance(value, ast.expr) else []


def _receiver_of(node: ast.AST) -> list[ast.expr]:
    """Of `f1_scores.argmax()`."""
    receiver = getattr(getattr(node, "func", None), "value", None)
    return [receiver] if receiver and mentions_metric(_own_name(receiver)) else []


def weighs_against_best(node: ast.AST, statement: ast.AST) -> bool:
    """Or, in the test of a branch, against an earlier figure: `last_rmse < rmse`."""
    node = _without_not(node)
    names = [_own_name(each) for each in _operands_of(node, statement)]
    if isinstance(node, ast.Compare) and isinstance(statement, ast.If) and all(map(mentions_metric, names)):
        return True
    return isinstance(node, ast.Compare | ast.Call) and any(map(speaks_of_best, names))


def _merged(each: Iterable[Parts]) -> Parts:
    merged: Parts = {}
    for parts in each:
        for part, naming in parts.items():
            merged[part] = max(merged.get(part, naming), naming, key=lambda pair: pair[0])
    return merged


def _held_out(parts: Parts) -> set[Hint]:
    """Beside the name of rows, that of an action says nothing."""
    namings = {part: naming for part, (naming, _) in parts.items() if part != "train"}
    least = Naming.FIGURE if Naming.ROWS in namings.values() else Naming.ACTION
    return {part for part, naming in namings.items() if naming >= least}


def _of_figure(own: Parts, deeper: Parts) -> Parts:
    """Two names that agree count as that of rows, which overrules a figure's own."""
    ((part, (naming, name)),) = own.items()
    if part in deeper:
        is_second_kind = max(naming, deeper[part][0]) > Naming.ACTION
        return {part: (Naming.ROWS, name)} if is_second_kind else own
    is_overruled = any(deeper[each][0] == Naming.ROWS or each == "validation" for each in _held_out(deeper))
    return deeper if is_overruled else own


def _flagged(call: ast.Call) -> Parts:
    """`train=False`."""
    flags = ((each.arg or "", getattr(each.value, "value", None)) for each in call.keywords)
    parts = ((flag_hint(name, is_set=value), name) for name, value in flags if isinstance(value, bool))
    return {part: (Naming.ACTION, name) for part, name in parts if part}


def _is_split(sources: list[Definition]) -> bool:
    """Several results of one call, whose names there count."""
    return any(each.item is not None and isinstance(each.value, ast.Call) for each in sources)


def _holds_no_data(name: str) -> bool:
    is_count = speaks_of_counter(name) or (speaks_of_number(name) and not speaks_of_metric(name))
    return is_count or speaks_of_model(name) or holds_settings(name)


def _is_field_of_part(owner: str, field: str) -> bool:
    """`test_series.labels` names rows, though neither word does alone."""
    is_plain = role_hint(field) is None and not speaks_of_rows(owner) and not speaks_of_metric(owner)
    return is_plain and _part_in(owner) is not None and speaks_of_rows(field)


def _part_in(name: str) -> Hint | None:
    is_count = speaks_of_number(name) and not speaks_of_metric(name)
    return role_hint(name) if is_clear_role(name) and not is_count else None


class Slicer:
    """`callees` are the functions that calls have entered, and `cells` those of the checked file."""

    def __init__(self, callees: dict[Node, Function], cells: list[PythonCode]) -> None:
        self._callees = callees
        self._cells = cells
        self._known: dict[tuple[ast.expr, int | None, ast.Call | None], Parts] = {}
        self._has_metric = self._has_thresholds = False

    def provenance(self, node: ast.AST, statement: ast.stmt, context: Context) -> Provenance | None:
        """None unless all operands that come from any part come from the same held-out one."""
        operands = _operands_of(node, statement) or _receiver_of(node)
        rivals = [each for each in operands if not speaks_of_best(_own_name(each))]
        sliced = self._each(rivals, context) or self._each(operands, context)
        parts = _merged(sliced)
        is_metric = self._has_metric or any(speaks_of_metric(_own_name(each)) for each in operands)
        if len(_held_out(parts)) != 1 or not all(map(_held_out, sliced)):
            return None
        (part,) = _held_out(parts)
        return Provenance(part, *parts[part], is_metric, self._has_thresholds)

    def _each(self, operands: list[ast.expr], context: Context) -> list[Parts]:
        return [parts for each in operands if (parts := self._parts(each, context))]

    def _parts(self, node: ast.expr, context: Context, item: int | None = None) -> Parts:
        """`item` is the place of the one item that is wanted, should the value be a tuple."""
        key = node, item, context.call
        if key not in self._known and len(self._known) < MOST_STEPS:
            self._known[key] = {}
            self._known[key] = self._sliced(node, context, item)
        return self._known.get(key, {})

    def _sliced(self, node: ast.expr, context: Context, item: int | None) -> Parts:
        if name := name_of(node):
            return self._of_variable(node, name, context, item)
        match node:
            case ast.Constant(str(text)):
                self._has_metric |= " " not in text and speaks_of_metric(text)
                part = path_hint(text) if " " not in text and is_clear_role(f"_{text}") else None
                return (
                    {part: (Naming.FIGURE if speaks_of_metric(text) else Naming.ACTION, text)} if part else {}
                )
            case ast.Attribute(owner, field) if holds_settings(_own_name(owner)):
                return self._of_option(field)
            case ast.Attribute(ast.Name(owner), field) if _is_field_of_part(owner, field):
                return self._called(f"{owner}.{field}")
            case ast.Attribute(owner, field):
                return {} if field in SIZES else self._called(field) or self._parts(owner, context)
            case ast.Subscript(container, ast.Constant(int(index))):
                return self._parts(container, context, index)
            case ast.Subscript(container, key):
                return self._parts(key, context) or self._parts(container, context)
            case ast.Tuple(items) | ast.List(items) if item is not None and -len(items) <= item < len(items):
                return self._parts(items[item], context)
            case ast.Call():
                return self._of_call(node, context, item)
        children = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        iterables = (each.iter for each in getattr(node, "generators", ()))
        return _merged(self._parts(each, context) for each in (*children, *iterables))

    def _called(self, name: str) -> Parts:
        """What a name says by itself."""
        is_metric, part = speaks_of_metric(name), _part_in(name)
        self._has_metric |= is_metric
        naming = Naming.FIGURE if is_metric else Naming.ROWS if speaks_of_rows(name) else Naming.ACTION
        return {part: (naming, name)} if part and (naming or part != "train") else {}

    def _of_variable(self, node: ast.expr, name: str, context: Context, item: int | None) -> Parts:
        """The name that rows got first counts for more than an alias or a parameter's."""
        word = name.removeprefix("self.")
        if name in definitions_of(Context(None, context.code)).modules:
            return {}
        own = self._called(word)
        self._has_thresholds |= speaks_of_thresholds(word)
        if _holds_no_data(word):
            return {}
        sources = self._definitions(node, name, context)
        deeper = _merged(
            self._parts(each.value, where, item if each.item is None else each.item)
            for each, where in sources
        )
        is_passed_on = all(where is context.caller or name_of(each.value) for each, where in sources)
        if not own or (deeper and is_passed_on):
            return deeper
        return self._weighed(word, own, deeper, [each for each, _ in sources])

    def _definitions(self, node: ast.expr, name: str, context: Context) -> list[tuple[Definition, Context]]:
        if isinstance(getattr(node, "ctx", None), ast.Store):
            own = definitions_of(context).by_name.get(name, ())
            return [(each, context) for each in own if each.target is node]
        return reaching_definitions(name, node.lineno, context, self._cells)

    def _weighed(self, word: str, own: Parts, deeper: Parts, sources: list[Definition]) -> Parts:
        """Between a variable's own name and those behind it."""
        if not speaks_of_rows(word):
            return _of_figure(own, deeper)
        if "test" in own and _held_out(deeper) == {"validation"} and not _is_split(sources):
            return deeper
        is_batch = any(each.is_in_loop for each in sources) and not speaks_of_getting(word)
        return dict.fromkeys(own, (Naming.FIGURE, word)) if is_batch else own  # any may be `test_x`

    def _of_option(self, field: str) -> Parts:
        return self._called(field) if option_hint((field,)) else {}

    def _given_to(self, call: ast.Call, context: Context) -> Parts:
        return _merged(self._parts(each, context) for each in _operands_of(call, call))

    def _of_call(self, call: ast.Call, context: Context, item: int | None) -> Parts:
        name = _own_name(call.func)
        self._has_metric |= speaks_of_metric(name)
        if name in SIZES:
            return {}
        given, returned = self._given_to(call, context), self._returned_by(call, context, item)
        if len(given) == 1 and _held_out(given) and max(given.values())[0] == Naming.ROWS:
            return given  # whatever the function calls them
        if _held_out(returned):
            return returned
        if name[:1].isupper():
            return given if len(given) == 1 else {}  # an object that holds several parts may serve any
        part = role_hint(name) if is_clear_role(name) else None
        if part == "train" or (part and not given):
            return {part: (Naming.ACTION, name)}
        if part in given:
            return given
        receiver = getattr(call.func, "value", None)
        if returned and max(returned.values())[0] > Naming.ACTION:
            return returned
        if _held_out(given) or receiver is None:
            return given
        is_own_class = call in self._callees and not speaks_of_rows(_own_name(receiver))
        return given if is_own_class else _merged([given, self._parts(receiver, context)])

    def _returned_by(self, call: ast.Call, context: Context, item: int | None) -> Parts:
        function = self._callees.get(call)
        if function is None:
            return {}
        inner = Context(function, function.cell, call, context)
        return _merged(self._parts(each, inner, item) for each in definitions_in(function.node).returned)


class FirstNames(Slicer):
    """Asks for which part the rows were named first, nearest to where they were loaded."""

    def __init__(self, callees: dict[Node, Function], cells: list[PythonCode]) -> None:
        super().__init__(callees, cells)
        self._parts_of_rows: set[Hint] = set()
        self._reads_option = False  # one for validation rows, which may name any file

    def part(self, node: ast.AST, statement: ast.stmt, context: Context) -> Hint | None:
        """None unless rows bear that name, and not only figures."""
        found = self.provenance(node, statement, context)
        return found.part if found and found.part in self._parts_of_rows and not self._reads_option else None

    def _called(self, name: str) -> Parts:
        parts = super()._called(name)
        self._parts_of_rows.update(part for part, (naming, _) in parts.items() if naming == Naming.ROWS)
        return parts

    def _weighed(self, word: str, own: Parts, deeper: Parts, sources: list[Definition]) -> Parts:
        is_earlier = len(_held_out(deeper)) == 1 and not (speaks_of_rows(word) and _is_split(sources))
        return deeper if is_earlier else super()._weighed(word, own, deeper, sources)

    def _of_option(self, field: str) -> Parts:
        self._reads_option |= option_hint((field,)) == "validation"
        return super()._of_option(field)

    def _given_to(self, call: ast.Call, context: Context) -> Parts:
        given = super()._given_to(call, context)
        return given if _held_out(given) else _merged([given, _flagged(call)])
