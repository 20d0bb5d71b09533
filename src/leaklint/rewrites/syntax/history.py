"""What the graph shows about the value of a variable: what made it, and what has changed it in place."""

import ast

from leaklint.rewrites.syntax.nodes import reads_in
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.variables import Binding, bound_name
from leaklint.workflow.graph import Observation, Operation, Version


def makers(program: Program, node: ast.AST) -> list[Operation]:
    """The operations that gave an expression its value."""
    if isinstance(node, ast.Name):
        return [version.made_by for version in program.graph.reads.get(node, ())]
    return program.graph.at(node)


def assignments(program: Program, read: ast.AST) -> list[Operation]:
    return [version.made_by for version in program.graph.reads.get(read, ()) if not is_edit(version)]


def edits(program: Program, read: ast.AST) -> list[Operation]:
    """The changes in place that a read sees, oldest first, through any name or function. A fit is one."""
    found: set[Operation] = set()
    waiting = list(program.graph.reads.get(read, ()))
    while waiting:
        version = waiting.pop()
        if is_edit(version) and version.made_by not in found:
            found.add(version.made_by)
            waiting += version.made_by.mutates
    return sorted(found, key=lambda operation: operation.site.tick)


def is_edited_between(program: Program, expression: ast.AST, at: ast.AST) -> bool:
    """Whether a table that an expression reads is changed on the way to `at`, under any name."""
    runs = [
        [each.site.tick for each in program.graph.at(program.statement(node))] for node in (expression, at)
    ]
    start, end = sorted(min(ticks, default=0) for ticks in runs)
    versions = (version for read in reads_in(expression) for version in program.graph.reads.get(read, ()))
    ticks = (tick for version in versions for tick in program.view(_later_edits).get(version, ()))
    return all(runs) and any(start < tick < end for tick in ticks)


def _later_edits(program: Program) -> dict[Version, set[int]]:
    found: dict[Version, set[int]] = {}
    for edit in (each for each in program.graph.operations if each.mutates and each.outputs[-1].value.rows):
        waiting = [*edit.mutates]
        for version in waiting:
            if edit.site.tick not in found.setdefault(version, set()):
                found[version].add(edit.site.tick)
                code = version.made_by.site.node
                given = (
                    code.iter
                    if isinstance(code, ast.For)
                    else code.value
                    if isinstance(code, ast.Assign)
                    else code
                )
                is_alias = isinstance(given, ast.Name | ast.List | ast.Tuple)
                waiting += [] if is_edit(version) or not is_alias else version.made_by.inputs
    return found


def is_edit(version: Version) -> bool:
    return version is not version.made_by.outputs[0]


def stored(program: Program, binding: Binding) -> list[Observation]:
    """What a binding was given, each time. Of a parameter, what its reads saw or its caller gave."""
    if isinstance(binding, ast.arg):
        read = next(iter(program.variables.readers(binding)), None) or program.calls.source(binding)
        return program.graph.values.get(read, [])
    return program.graph.stores.get((program.statement(binding), bound_name(binding) or ""), [])
