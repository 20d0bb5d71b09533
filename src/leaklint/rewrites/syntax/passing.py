"""Hands new variables to the functions that need them: down as parameters, and up as results."""

import ast

from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import has_unpacking, receiver
from leaklint.rewrites.syntax.outline import FunctionNode
from leaklint.rewrites.syntax.program import Program


def calls_of(program: Program, function: FunctionNode) -> list[ast.Call] | None:
    """Every call of a function or method. None if it is also passed around, or a call was not followed."""
    followed = program.view(_entries).get(function, {})
    is_method = isinstance(program.parent(function), ast.ClassDef)
    mentions = (
        program.view(_attributes).get(function.name, []) if is_method else program.variables.readers(function)
    )
    calls = [call for call in followed if isinstance(call, ast.Call) and call.func in mentions]
    is_plain = not function.decorator_list and not function.name.startswith("__")
    return calls if is_plain and calls and len(calls) == len(followed) == len(mentions) else None


def passed_to_method(program: Program, parameter: ast.AST | None) -> ast.expr | None:
    """What the one call of a method gives for a parameter, or else its default."""
    method = program.function(parameter) if isinstance(parameter, ast.arg) else None
    calls = calls_of(program, method) if method and isinstance(program.parent(method), ast.ClassDef) else None
    if not isinstance(parameter, ast.arg) or not calls or len(calls) > 1:
        return None
    unbound = ast.Call(calls[0].func, [receiver(calls[0]), *calls[0].args], calls[0].keywords)
    return program.calls.passed(unbound, parameter)


def _entries(program: Program) -> dict[FunctionNode | None, dict[ast.AST, None]]:
    found: dict[FunctionNode | None, dict[ast.AST, None]] = {}
    for site in (each.site for each in program.graph.operations if each.kind in ("bind", "branch")):
        if site.caller and site.node in program:
            found.setdefault(program.function(site.node), {})[site.caller.node] = None
    return found


def _attributes(program: Program) -> dict[str, list[ast.AST]]:
    found: dict[str, list[ast.AST]] = {}
    for node in program.nodes:
        if isinstance(node, ast.Attribute) and not program.qualified(node):
            found.setdefault(node.attr, []).append(node)
    return found


def pass_down(editor: Editor, origin: ast.stmt, needs: dict[ast.AST, list[str]]) -> None:
    """Makes names that are defined at `origin` visible at each node that needs them."""
    program, home = editor.program, editor.program.function(origin)
    if (caller := way_out(program, origin)) and (outer := _outside(program, caller, needs)):
        _give_back(editor, caller, _in_order({name for names in outer.values() for name in names}))
        pass_down(editor, caller, outer)
        needs = {node: names for node, names in needs.items() if node not in outer}
    wanted: dict[FunctionNode, dict[str, None]] = {}
    waiting = list(needs.items())
    while waiting:
        node, names = waiting.pop()
        function = program.function(node)
        if function is home:
            is_below = program.within(node, origin) or program.dominates(origin, node)
            require(is_below, "the same code also runs before the rows can be divided")
        elif function is None:
            require(False, "the same code also serves other rows")
        elif not wanted.setdefault(function, {}).keys() >= set(names):
            wanted[function] |= dict.fromkeys(names)
            calls = calls_of(program, function)
            require(calls, f"`{function.name}` is handed on, or has calls that were not followed")
            waiting += [(call, names) for call in calls or ()]
    for function, all_names in wanted.items():
        has = {given.arg for given in (*function.args.args, *function.args.kwonlyargs)}
        _add(editor, function, _in_order(all_names.keys() - has))


def _in_order(names: set[str]) -> list[str]:
    """The training side first, and features before labels."""
    return sorted(names, key=lambda name: (name.startswith(("test", "val")), name.lower()))


def shares_object(program: Program, origin: ast.stmt, user: ast.AST) -> bool:
    """Whether a method can leave a field on `self` at `origin`, for another that surely runs later."""
    methods = [program.function(node) for node in (origin, user)]
    owner = program.parent(methods[0]) if methods[0] else None
    if not isinstance(owner, ast.ClassDef) or program.may_be_read_unseen(owner.name):
        return False
    is_own = all(
        each and each in owner.body and [given.arg for given in each.args.args[:1]] == ["self"]
        for each in methods
    )
    first, later = (program.graph.at(program.statement(node)) for node in (origin, user))
    is_sure = (
        len(first) == 1
        and bool(later)
        and all(
            first[0].site.tick < each.site.tick and first[0].site.always_runs_before(each.site)
            for each in later
        )
    )
    is_made_once = len(program.variables.readers(owner)) == 1 and "__slots__" not in program.text(owner)
    sites = (site.node for each in first for site in each.site.callers() if site.node in program)
    is_tried = any(isinstance(outer, ast.Try) for node in sites for outer in program.ancestors(node))
    exits = (node for node in ast.walk(methods[0] or owner) if isinstance(node, ast.Return))
    is_sure = is_sure and not is_tried and all(program.dominates(origin, node) for node in exits)
    return is_own and is_sure and is_made_once and program.parent(origin) is methods[0]


def way_out(program: Program, origin: ast.stmt) -> ast.Assign | None:
    """The one statement that takes the results of the function around `origin`, if it can take more."""
    function = program.function(origin)
    call = program.calls.sole_call(function)
    result, caller = program.calls.result(call), program.parent(call) if call else None
    if function is None or result is None or not isinstance(caller, ast.Assign) or len(caller.targets) > 1:
        return None
    is_unpacked = len(getattr(result, "elts", [])) == len(getattr(caller.targets[0], "elts", []))
    is_plain = is_unpacked and not isinstance(result, ast.List) and "*" not in program.text(caller.targets[0])
    is_free = not function.returns and not program.may_be_read_unseen(function.name)
    return caller if is_plain and is_free and program.dominates(origin, result) else None


def _outside(
    program: Program, caller: ast.Assign, needs: dict[ast.AST, list[str]]
) -> dict[ast.AST, list[str]]:
    """Those that run once the call is over."""

    def is_inside(node: ast.AST) -> bool:
        runs = program.graph.at(node) or program.graph.at(program.statement(node))
        return not runs or any(site.node is caller.value for each in runs for site in each.site.callers())

    return {node: names for node, names in needs.items() if not is_inside(node)}


def _give_back(editor: Editor, caller: ast.Assign, names: list[str]) -> None:
    result = editor.program.calls.result(caller.value)
    assert result is not None
    given = {getattr(each, "id", "") for each in getattr(result, "elts", [])}
    for node in (result, caller.targets[0]):
        editor.wrap(
            getattr(node, "elts", [node])[-1], "", "".join(f", {name}" for name in names if name not in given)
        )


def _add(editor: Editor, function: FunctionNode, names: list[str]) -> None:
    program = editor.program
    if not names:
        return
    require(not program.is_read_elsewhere(function.name), f"other code calls `{function.name}`")
    is_named = editor.add_parameters(function, names)
    for call in calls_of(program, function) or ():
        require(not has_unpacking(call), f"a call of `{function.name}` is not written out")
        by_name = is_named or bool(call.keywords)
        editor.add_argument(call, ", ".join(f"{name}={name}" if by_name else name for name in names))
