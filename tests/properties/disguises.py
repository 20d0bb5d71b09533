"""Ways to rewrite a program that change nothing about its leaks.

Each takes a tree whose statements are tagged, and a source of chance, and gives the statements of each cell.
"""

import ast
import builtins

from leaklint.flow.hints import role_hint, speaks_of_time

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
LOOKS = [
    "print({0})",
    "print('so far', {0}.shape, len({0}))",
    "print(f'{{{0}.mean():.2f}} {{{0}.max()}}')",
    "display({0}.describe())",
    "import matplotlib.pyplot as drawing; drawing.hist({0}); drawing.show()",
    "import matplotlib.pyplot as drawing; drawing.plot(({0} - {0}.mean()) / {0}.std())",
    "import seaborn as charts; charts.heatmap({0}.corr())",
]


def nodes(tree, *types):
    return [node for node in ast.walk(tree) if isinstance(node, types)]


def assigned(tree):
    return {node.id for node in nodes(tree, ast.Name) if isinstance(node.ctx, ast.Store)}


def parameters(tree):
    return {node.arg for node in nodes(tree, ast.arg)}


def unchanged(tree, chance):
    return [tree.body]


def alias_imports(tree, chance):
    """`from a import B` becomes `from a import B as name0`, or `import a as name0` with `name0.B`."""
    rebound = assigned(tree) | parameters(tree) | {node.name for node in nodes(tree, *DEFINITIONS)}
    spellings, body = {}, []
    for statement in tree.body:
        body.append(statement)
        for alias in statement.names if isinstance(statement, IMPORTS) else ():
            old, new = alias.asname or alias.name, f"name{len(spellings)}"
            if old in rebound or old in spellings or not old.isidentifier():
                continue
            if isinstance(statement, ast.ImportFrom) and not statement.level and chance.random() < 0.5:
                body.append(ast.Import([ast.alias(statement.module, new)]))
                alias.asname, spellings[old] = f"unused_{new}", f"{new}.{alias.name}"
            else:
                alias.asname = spellings[old] = new
    for node in nodes(tree, ast.Name):
        node.id = spellings.get(node.id, node.id)
    return [body]


def rename_variables(tree, chance):
    """Parameters that are passed by keyword keep their names, as do names that a string may refer to."""
    keywords = {node.arg for node in nodes(tree, ast.keyword)}
    if None in keywords:  # `**options`
        keywords |= {node.value for node in nodes(tree, ast.Constant)}
    kept = keywords & parameters(tree) | set(dir(builtins))
    kept |= {alias.asname or alias.name.partition(".")[0] for alias in nodes(tree, ast.alias)}
    kept |= {node.name for node in nodes(tree, *DEFINITIONS)}
    kept |= {name for node in nodes(tree, ast.Global, ast.Nonlocal) for name in node.names}
    for node in nodes(tree, ast.ClassDef):
        kept = kept.union(*(assigned(line) for line in node.body if not isinstance(line, DEFINITIONS)))
    texts = " ".join(str(node.value) for node in nodes(tree, ast.Constant))
    names = sorted(
        name
        for name in (assigned(tree) | parameters(tree)) - kept
        if not (role_hint(name) or speaks_of_time(name) or f"@{name}" in texts)
    )
    chance.shuffle(names)
    renamed = {name: f"thing{number}" for number, name in enumerate(names)}
    for node in nodes(tree, ast.Name):
        node.id = renamed.get(node.id, node.id)
    for node in nodes(tree, ast.arg):
        node.arg = renamed.get(node.arg, node.arg)
    return [tree.body]


def wrap_in_function(tree, chance):
    """All but the imports move into a function, which is called plainly, under a guard, or never."""
    if nodes(tree, ast.Global):  # such names must stay in the module
        return [tree.body]
    call = chance.choice(["whole()", "if __name__ == '__main__': whole()", "pass"])
    function, ending = ast.parse(f"def whole(): pass\n{call}").body
    function.body = [statement for statement in tree.body if not isinstance(statement, IMPORTS)]
    return [[*(statement for statement in tree.body if isinstance(statement, IMPORTS)), function, ending]]


def cut_into_cells(tree, chance):
    cells = [[]]
    for statement in tree.body:
        cells[-1].append(statement)
        if chance.random() < 0.5:
            cells.append([])
    return [*cells, []]


def insert_looks(tree, chance):
    """Prints and plots of what was just assigned."""
    for block in [node for node in ast.walk(tree) if isinstance(getattr(node, "body", None), list)]:
        body = []
        for statement in block.body:
            body.append(statement)
            names = sorted(assigned(statement)) if isinstance(statement, ast.Assign) else []
            if names and chance.random() < 0.6:
                body += ast.parse(chance.choice(LOOKS).format(chance.choice(names))).body
        block.body = body
    return [tree.body]


DISGUISES = [alias_imports, rename_variables, insert_looks, wrap_in_function, cut_into_cells]
