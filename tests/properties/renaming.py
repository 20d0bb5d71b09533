"""Disguises that change names. Those that speak of a role, time or thresholds are evidence, and stay."""

import ast
import builtins
from itertools import count

from properties.trees import (
    DEFINITIONS,
    IMPORTS,
    assigned,
    defined,
    identifiers,
    imported,
    nodes,
    parameters,
    texts,
)

from leaklint.flow.names import (
    mentions_metric,
    role_hint,
    speaks_of_augmenting,
    speaks_of_thresholds,
    speaks_of_time,
    starts_code,
)

MISLEADING = [
    "add_plot_area",
    "augment",
    "loss",
    "min",
    "normalize",
    "predict_score",
    "save_model",
    "shift_output",
    "shuffle_split",
    "token",
    "value_counts",
]
# A framework passes these by keyword, as it may the keys of a dict.
GIVEN_BY_FRAMEWORKS = {"context", "task_instance", "ti"}


def is_evidence(name):
    tests = (role_hint, speaks_of_time, speaks_of_augmenting, speaks_of_thresholds)
    return any(test(name) for test in tests) or starts_code((name,), [0])


def misleading_names(tree, chance):
    """Endless names that suggest something to a careless reader, and that the program does not use."""
    taken = identifiers(tree) | texts(tree)
    order = chance.sample(MISLEADING, len(MISLEADING))
    names = (f"{name}_{turn}" if turn else name for turn in count() for name in order)
    return (name for name in names if name not in taken)


def alias_imports(tree, chance):
    """`from a import B` becomes `from a import B as name0`, or `import a as name0` with `name0.B`."""
    rebound = assigned(tree) | parameters(tree) | defined(tree)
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
    tree.body = body


def rename_variables(tree, chance):
    """Parameters that are passed by keyword keep their names, as do names that a string may refer to."""
    keywords = {node.arg for node in nodes(tree, ast.keyword)}
    if None in keywords:  # `**options`
        keywords |= {node.value for node in nodes(tree, ast.Constant)}
    keywords |= GIVEN_BY_FRAMEWORKS.union(
        *(texts(key) for node in nodes(tree, ast.Dict) for key in node.keys if key)
    )
    kept = keywords & parameters(tree) | set(dir(builtins))
    kept |= imported(tree) | defined(tree)
    kept |= {name for node in nodes(tree, ast.Global, ast.Nonlocal) for name in node.names}
    for node in nodes(tree, ast.ClassDef):
        kept = kept.union(*(assigned(line) for line in node.body if not isinstance(line, DEFINITIONS)))
    if any(map(speaks_of_thresholds, identifiers(tree))):  # the scores of a sweep may be known only by name
        kept |= set(filter(mentions_metric, identifiers(tree)))
    quoted = " ".join(texts(tree))
    names = sorted(
        name
        for name in (assigned(tree) | parameters(tree)) - kept
        if not (is_evidence(name) or f"@{name}" in quoted)
    )
    chance.shuffle(names)
    renamed = {name: f"thing{number}" for number, name in enumerate(names)}
    for node in nodes(tree, ast.Name):
        node.id = renamed.get(node.id, node.id)
    for node in nodes(tree, ast.arg):
        node.arg = renamed.get(node.arg, node.arg)


def rename_definitions(tree, chance):
    """Functions and classes, unless a text names them. Methods stay, since libraries call them by name."""
    members = {line for node in nodes(tree, ast.ClassDef) for line in node.body}
    kept = (
        parameters(tree) | imported(tree) | {line.name for line in members if isinstance(line, DEFINITIONS)}
    )
    names = sorted(name for name in defined(tree) - kept - texts(tree) if not is_evidence(name))
    renamed = dict(zip(names, misleading_names(tree, chance), strict=False))
    for node in nodes(tree, ast.Name):
        node.id = renamed.get(node.id, node.id)
    for node in nodes(tree, *DEFINITIONS):
        node.name = renamed.get(node.name, node.name)


def rename_columns(tree, chance):
    """A column stays if an attribute, a keyword, a pattern or a longer text such as a query may name it."""
    is_matched = any(node.arg == "regex" for node in nodes(tree, ast.keyword))
    columns = set() if is_matched else _columns(tree)
    kept = {node.attr for node in nodes(tree, ast.Attribute)} | {
        node.arg for node in nodes(tree, ast.keyword)
    }
    others = {text for text in texts(tree) - columns if len(text) > 1}
    names = sorted(
        name
        for name in columns - kept
        if not is_evidence(name) and not any(name in text or text in name for text in others)
    )
    renamed = dict(zip(names, misleading_names(tree, chance), strict=False))
    for node in nodes(tree, ast.Constant):
        node.value = renamed.get(node.value, node.value)


def _columns(tree):
    """The texts by which the program indexes, or that it drops from, a table that it read from a file."""
    tables = {
        name
        for node in nodes(tree, ast.Assign)
        if isinstance(node.value, ast.Call) and "read_" in ast.unparse(node.value.func)
        for name in assigned(node)
    }
    keys = [node.slice for node in nodes(tree, ast.Subscript) if ast.unparse(node.value) in tables]
    for call in nodes(tree, ast.Call):
        if any(ast.unparse(call.func) in (f"{table}.drop", f"{table}.pop") for table in tables):
            keys += [*call.args[:1], *(each.value for each in call.keywords if each.arg == "columns")]
    return set().union(*(texts(key) for key in keys if isinstance(key, ast.Constant | ast.List)))
