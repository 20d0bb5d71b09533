"""Whether the code that reads the candidates' records can take one more field in each."""

import ast
from typing import Literal

from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.concrete import LONGEST_LINE
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, is_text
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.traits import having
from leaklint.rewrites.validation.helpers import gives_position

# One record, a list or dict of them, or a frame with a column or a row for each field.
Form = Literal["record", "records", "frame"]
_LISTED = "later code lists the fields of the records"


def call_name(program: Program, node: ast.AST) -> str:
    return facts.called(program, node) or getattr(getattr(node, "func", None), "id", "")


def add_entries(editor: Editor, record: ast.Dict, entries: list[str]) -> None:
    last = record.keys[-1] or record.values[-1]
    first = last if record.lineno < last.lineno else record.keys[0] or last
    is_short = (record.end_col_offset or 0) + len(", ".join(entries)) <= LONGEST_LINE
    gap = " " if is_short and record.lineno == last.lineno else f"\n{' ' * first.col_offset}"
    editor.wrap(record.values[-1], "", "".join(f",{gap}{entry}" for entry in entries))


def check_readers(editor: Editor, record: ast.AST, header: ast.List | None) -> set[ast.AST]:
    """Gives the code that gets a record while it is whole. `header` names the fields of a row."""
    program = editor.program
    is_cell = isinstance(record, ast.Assign) and isinstance(
        getattr(record.targets[0], "slice", None), ast.Tuple
    )
    start: Form = "frame" if is_cell else "record"
    waiting = [(operation, start) for operation in program.graph.at(record)]
    seen, readers = set(waiting), set[ast.AST]()
    while waiting:
        operation, form = waiting.pop()
        for user in (
            user for version in operation.outputs for user in version.used_by if version in user.inputs
        ):
            require(user.site.node in program, "code in another file gets the records")
            if _is_loop_variable(program, operation.site.node, user.site.node):
                continue
            readers.add(user.site.node)
            result = _passed_on(editor, user.site.node, form, header)
            if result and (user, result) not in seen:
                seen.add((user, result))
                waiting.append((user, result))
    return readers


def _is_loop_variable(program: Program, maker: ast.AST, user: ast.AST) -> bool:
    """The graph lets a comprehension that makes the records flow to its own element."""
    element = getattr(maker, "elt", None) or (maker.value if isinstance(maker, ast.DictComp) else None)
    helper = program.calls.function(element) if isinstance(element, ast.Call) else None
    sources = (each.iter for each in getattr(maker, "generators", ()))
    parts = (*sources, *((element, helper) if element and helper else ()))
    return any(program.within(user, part) for part in parts)


def _passed_on(editor: Editor, node: ast.AST, form: Form, header: ast.List | None) -> Form | None:
    """The form in which some code hands the records on, if it does."""
    if isinstance(node, ast.Call):
        return form if editor.program.calls.function(node) else _by_call(editor, node, form, header)
    if isinstance(node, ast.Subscript):
        keys = getattr(node.slice, "elts", [node.slice])
        is_named = any(is_text(each) for key in keys for each in getattr(key, "elts", [key]))
        if is_named and isinstance(editor.program.parent(node), ast.Lambda):
            return None  # a sort key
        if form == "records" or not (is_named or isinstance(node.slice, ast.Name | ast.List)):
            is_by_place = form == "record" and isinstance(node.slice, ast.UnaryOp | ast.Slice)
            is_pair = form == "record" and header is None and isinstance(node.slice, ast.Constant)
            require(not is_by_place and (len(keys) == 1 or isinstance(keys[1], ast.Constant)), _LISTED)
            is_several = isinstance(node.slice, ast.Slice | ast.Compare)
            return (
                None
                if len(keys) > 1 or (form == "record" and not is_pair)
                else form
                if is_several
                else "record"
            )
        return "record" if getattr(node.value, "attr", "") in ("loc", "iloc") and len(keys) == 1 else None
    if isinstance(node, ast.Attribute):
        require(node.attr not in ("columns", "values", "shape", "style"), _LISTED)
        return form if node.attr in ("T", "loc", "iloc") else None
    targets = [*getattr(node, "targets", ()), *(each.target for each in getattr(node, "generators", ()))]
    targets += [node.target] if isinstance(node, ast.For) else []
    require(not any(getattr(target, "attr", "") in ("columns", "index") for target in targets), _LISTED)
    rows = (target for target in targets if isinstance(target, ast.Subscript) and form == "frame")
    require(all(any(map(is_text, ast.walk(target.slice))) for target in rows), _LISTED)
    if isinstance(node, ast.BinOp) and form != "records":
        require(any(isinstance(side, ast.Constant) for side in (node.left, node.right)), _LISTED)
    width = len(header.elts) if header else None
    for names in (each for target in targets for each in ast.walk(target) if isinstance(each, ast.Tuple)):
        is_pair = names in targets and len(names.elts) == 2 != width and _gives_pairs(editor.program, node)
        require(is_pair or isinstance(names.ctx, ast.Load) or _is_result(editor.program, node), _LISTED)
    if isinstance(node, ast.For) or hasattr(node, "generators"):
        return _by_loop(node, form)
    if isinstance(node, ast.List | ast.Dict) or any(isinstance(target, ast.Subscript) for target in targets):
        return "records" if form == "record" else form
    return None if isinstance(node, ast.JoinedStr | ast.Compare | ast.If) else form


def _by_loop(loop: ast.AST, form: Form) -> Form:
    """A comprehension is also reached by the record that it collects."""
    if not isinstance(loop, ast.For):
        return "records" if form == "record" else "record"
    require(form == "records", _LISTED)
    return "record"


def _gives_pairs(program: Program, code: ast.AST) -> bool:
    """Whether what is unpacked is a key with its record."""
    return any(call_name(program, node) in ("items", "iterrows", "enumerate") for node in ast.walk(code))


def _is_result(program: Program, statement: ast.AST) -> bool:
    value = getattr(statement, "value", None)
    return isinstance(value, ast.Tuple) or isinstance(program.calls.result(value), ast.Tuple)


def _only_prints(program: Program, fields: ast.Call) -> bool:
    """Whether the statement that goes through a record's fields does nothing but print them."""
    inside = (node for node in ast.walk(program.statement(fields)) if isinstance(node, ast.stmt))
    return all(
        isinstance(node, ast.For | ast.If | ast.Continue)
        or program.callee(getattr(node, "value", None)) == "print"
        for node in inside
    )


def _by_call(editor: Editor, call: ast.Call, form: Form, header: ast.List | None) -> Form | None:
    program, name = editor.program, call_name(editor.program, call)
    require(all(word.arg not in (None, "header", "headers", "formatters") for word in call.keywords), _LISTED)
    if name in having("rank"):
        return None if gives_position(program, call) else "record" if name in ("max", "min") else form
    if name in ("DataFrame", "from_dict", "from_records"):
        names = argument(call, None, "columns", "index")
        require(
            names is header
            or (names and not isinstance(names, ast.List) and not argument(call, None, "columns")),
            _LISTED,
        )
        return "frame"
    if name in ("append", "iterrows"):
        return "frame" if name == "append" and form == "frame" else "records"
    if name == "items" and form == "record" and _only_prints(program, call):
        return None
    if name in having("list-records"):
        require(form == "records" or (name == "len" and form == "frame"), _LISTED)
        return None if name in ("len", "keys") else form
    if name == "melt" and argument(call, None, "value_vars"):
        return None
    if name == "get":
        return "record" if form == "records" else None
    if name in having("save-records"):
        editor.caveat("The candidates' records are saved with one more field")
    elif not (name in having("show-records") or (argument(call, None, "x") and argument(call, None, "y"))):
        require(name in having("carry-records"), _LISTED)
        return form
    return None
