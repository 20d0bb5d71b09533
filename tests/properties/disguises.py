"""Ways to rewrite a program that change nothing about its leaks.

A disguise changes a tree in place, given a source of chance. It keeps the program's own statement nodes, or
copies them, so that findings can be traced back. A layout then spreads the tree over cells or files.
"""

import ast

from properties.branching import add_failing_arm, repeat_in_both_arms, swap_arms
from properties.moving import (
    cut_into_cells,
    move_into_method,
    move_into_module,
    one_script,
    share_through_self,
    wrap_in_function,
)
from properties.renaming import alias_imports, rename_columns, rename_definitions, rename_variables
from properties.trees import assigned

LOOKS = [
    "print({0})",
    "print('so far', {0}.shape, len({0}))",
    "print(f'{{{0}.mean():.2f}} {{{0}.std()}}')",  # no maximum, which of scores is a pick
    "display({0}.describe())",
    "import matplotlib.pyplot as drawing; drawing.hist({0}); drawing.show()",
    "import matplotlib.pyplot as drawing; drawing.plot(({0} - {0}.mean()) / {0}.std())",
    "import seaborn as charts; charts.heatmap({0}.corr())",
]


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


# In the order in which they are combined.
DISGUISES = [
    rename_columns,
    rename_definitions,
    alias_imports,
    rename_variables,
    repeat_in_both_arms,
    add_failing_arm,
    swap_arms,
    insert_looks,
    share_through_self,
    move_into_method,
    wrap_in_function,
]
LAYOUTS = [one_script, cut_into_cells, move_into_module]
