"""Disguises that move code into functions and methods, and layouts that spread it over cells or files.

A layout gives the cells of each file by its name. The file `train` is the one that is checked.
"""

import ast
from itertools import takewhile

from properties.renaming import misleading_names
from properties.trees import (
    DEFINITIONS,
    IMPORTS,
    assigned,
    defined,
    imported,
    module,
    nodes,
    parameters,
    texts,
    variables_read,
)


def wrap_in_function(tree, chance):
    """All but the imports move into a function, which is called plainly, under a guard, or never."""
    if nodes(tree, ast.Global):  # such names must stay in the module
        return
    call = chance.choice(["whole()", "if __name__ == '__main__': whole()", "pass"])
    function, ending = ast.parse(f"def whole(): pass\n{call}").body
    function.body = [statement for statement in tree.body if not isinstance(statement, IMPORTS)]
    tree.body = [*_imports(tree), function, ending]


def move_into_method(tree, chance):
    """The statements move into one method, and their variables become its locals."""
    if not nodes(tree, ast.Global):
        _move_into_class(tree, [_statements(tree)], misleading_names(tree, chance))


def share_through_self(tree, chance):
    """The statements move into two methods, and their variables become attributes."""
    moved, names = module(_statements(tree)), misleading_names(tree, chance)
    if len(moved.body) > 1 and _has_one_scope(moved) and not nodes(tree, ast.Global):
        _OntoSelf(assigned(moved)).visit(moved)
        border = chance.randrange(1, len(moved.body))
        _move_into_class(tree, [moved.body[:border], moved.body[border:]], names)


def _move_into_class(tree, parts, names):
    """Each part becomes a method, and the methods are called in turn."""
    kind = "Chore" if "Errand" in defined(tree) else "Errand"  # another disguise may have made one
    owner, *calls = ast.parse(f"class {kind}: pass\nthe_errand = {kind}()").body
    owner.body = []
    for part, name in zip(parts, names, strict=False):
        method, call = ast.parse(f"def {name}(self): pass\nthe_errand.{name}()").body
        method.body = part or method.body
        owner.body.append(method)
        calls.append(call)
    tree.body = [*(each for each in tree.body if not any(each in part for part in parts)), owner, *calls]


class _OntoSelf(ast.NodeTransformer):
    def __init__(self, variables):
        self.variables = variables

    def visit_Name(self, node):
        return (
            ast.Attribute(ast.Name("self", ast.Load()), node.id, node.ctx)
            if node.id in self.variables
            else node
        )


def _has_one_scope(tree):
    """Whether every assigned name is a variable of the module that an attribute can stand for."""
    inner = (*DEFINITIONS, *IMPORTS, ast.comprehension, ast.NamedExpr, ast.Match)
    is_quoted = any("@" in text for text in texts(tree))
    return not (nodes(tree, *inner) or parameters(tree) & assigned(tree) or is_quoted)


def _imports(tree):
    return [statement for statement in tree.body if isinstance(statement, IMPORTS)]


def _statements(tree):
    """All at the top level but imports and free definitions."""
    apart = [*_imports(tree), *_free_definitions(tree)]
    return [statement for statement in tree.body if statement not in apart]


def _free_definitions(tree):
    """Top-level functions and classes that need only imports and each other, so that they can stand apart."""
    free = [statement for statement in tree.body if isinstance(statement, DEFINITIONS)]
    names = [statement.name for statement in free]
    free = [each for each in free if names.count(each.name) == 1 and not _needs_own_module(each)]
    while True:
        rest = module(each for each in tree.body if each not in free and not isinstance(each, IMPORTS))
        bound = assigned(rest) | defined(rest) | imported(rest)
        tied = [each for each in free if each.name in bound or _outer_reads(each) & bound]
        if not tied:
            return free
        free = [each for each in free if each not in tied]


def _needs_own_module(definition):
    """An inner function or a callback may never be called, and is then checked only with its own file."""
    functions = nodes(definition, ast.FunctionDef)
    has_inner = any(len(nodes(function, *DEFINITIONS)) > 1 for function in functions)
    handed_on = {
        each.value.attr for each in nodes(definition, ast.keyword) if isinstance(each.value, ast.Attribute)
    }
    has_callback = any(function.name in handed_on for function in functions)
    return (
        has_inner
        or has_callback
        or bool(nodes(definition, ast.Global))
        or "__name__" in variables_read(definition)
    )


def _outer_reads(definition):
    return variables_read(definition) - assigned(definition) - parameters(definition)


def one_script(tree, chance):
    return {"train": [tree.body]}


def cut_into_cells(tree, chance):
    cells = [[]]
    for statement in tree.body:
        cells[-1].append(statement)
        if chance.random() < 0.5:
            cells.append([])
    return {"train": [*cells, []]}


def move_into_module(tree, chance):
    """The definitions in use move to another module. So do the first statements, as a function."""
    free, rest = _free_definitions(tree), _statements(tree)
    used = variables_read(module(rest))
    while more := variables_read(module(each for each in free if each.name in used)) - used:
        used |= more
    moved = [each for each in free if each.name in used]
    opening = list(takewhile(_can_leave_module, rest))
    if opening and not nodes(tree, ast.Global):
        border = chance.randint(1, len(opening))
        results = ", ".join(sorted(_globals(module(rest[:border])) & variables_read(module(rest[border:]))))
        name = next(misleading_names(tree, chance))
        function, call = ast.parse(f"def {name}(): return {results}\n{results or '_'} = {name}()").body
        function.body[:0] = rest[:border]
        moved.append(function)
        rest[:border] = [call]
    link = ast.parse("\n".join(f"from study_parts import {each.name}" for each in moved)).body
    unused = [each for each in free if each not in moved]
    return {"train": [[*_imports(tree), *link, *unused, *rest]], "study_parts": [[*_imports(tree), *moved]]}


def _can_leave_module(statement):
    return not nodes(statement, *DEFINITIONS, *IMPORTS) and "__name__" not in variables_read(statement)


def _globals(tree):
    """The names that are assigned outside comprehensions."""
    inner = {name for node in nodes(tree, ast.comprehension) for name in nodes(node.target, ast.Name)}
    return {
        node.id for node in nodes(tree, ast.Name) if isinstance(node.ctx, ast.Store) and node not in inner
    }
