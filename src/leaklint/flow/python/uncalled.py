"""Interprets what a framework was left to run, then what a file defines and never uses."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from functools import lru_cache, partial

from leaklint.documents.model import Document
from leaklint.documents.trees import nodes_in
from leaklint.flow.control.branching import try_arm
from leaklint.flow.effects.unknown import hand_off
from leaklint.flow.project.outlines import shows
from leaklint.flow.python.access import bound
from leaklint.flow.python.definitions import name_of
from leaklint.flow.python.functions import instantiate
from leaklint.flow.python.relevance import Relevance, telling_packages
from leaklint.flow.python.walker import Walker
from leaklint.flow.tables import scores
from leaklint.flow.values import Call, Class, Data, Function, Instance, leaves, marks_of


def explore(run: Walker, source: str) -> None:
    _run_scheduled(run)
    if run.packages.isdisjoint(telling_packages()) and not shows(source, "training", "splitting"):
        return
    classes: list[Class] = []
    relevance = Relevance(run.scope.module)
    # Callers tend to stand below what they call, and reach it with better arguments.
    while run.defined:
        definition = run.defined.pop()
        classes += [definition] if isinstance(definition, Class) else []
        if definition.node not in run.entered and (run.scope.module.stars or relevance.may_model(definition)):
            if isinstance(definition, Class):
                _explore_class(run, definition)
            else:
                _enter(run, definition)
            _run_scheduled(run)
    for of in reversed(classes):
        if of in run.instances:
            _explore_callbacks(run, run.instances[of])


def _holds_unit_tests(document: Document) -> bool:
    """Research code has files such as `test_model.py` too, but these run as programs or assert nothing."""
    name = os.path.basename(document.path)
    is_named = name.startswith("test_") or name.endswith("_test.py")
    return is_named and not document.is_notebook and _has_unit_test(document.cells[0].source)


@lru_cache(maxsize=1)
def _has_unit_test(source: str) -> bool:
    return "def test_" in source and "assert" in source and ("__main__" not in source or "unittest" in source)


def _run_scheduled(run: Walker) -> None:
    while run.scheduled:
        run.patience.end_entry()
        run.scheduled.pop(0)()


def _explore_class(run: Walker, of: Class) -> None:
    if not _methods_of(of):
        return
    run.cell, run.statement, run.node = of.cell, of.node, of.node
    run.patience.begin_entry(is_test=_holds_unit_tests(run.project.main))
    instance = instantiate(run, of, Call([]))
    for method in _outermost_methods(run, instance):
        _enter(run, method)
    hand_off(run, [leaf for leaf in leaves(instance.scope.names.values()) if isinstance(leaf, Data)])


def _explore_callbacks(run: Walker, instance: Instance) -> None:
    """Methods that nothing called. Their order is not known, so none sees another's work."""
    if instance.estimator is not None:
        return  # a network's methods are called as it trains
    branch = run.new_branch()
    for arm, method in enumerate(_outermost_methods(run, instance)):
        try_arm(run, ((branch, arm),), partial(_enter, run, method))


def _outermost_methods(run: Walker, instance: Instance) -> Iterator[Function]:
    """Those that were not entered and that no other method calls."""
    methods = _methods_of(instance.of)
    if all(method.node in run.entered for method in methods):
        return
    called = {method: _methods_called_in(method.node) for method in methods}
    if instance.estimator is not None and not any("backward" in names for names in called.values()):
        return  # a network that does not train itself
    for method in methods:
        name = getattr(method.node, "name", "")
        is_inner = any(f"self.{name}" in names for other, names in called.items() if other is not method)
        function = bound(method, instance.of, instance)
        if isinstance(function, Function) and not is_inner and method.node not in run.entered:
            yield function


def _methods_called_in(definition: ast.AST) -> set[str]:
    """Its own object's go by `self.name`."""
    callees = (node.func for node in nodes_in(definition) if isinstance(node, ast.Call))
    return {name_of(callee) or callee.attr for callee in callees if isinstance(callee, ast.Attribute)}


def _methods_of(of: Class) -> list[Function]:
    return [member for member in (of.inherited | of.members).values() if isinstance(member, Function)]


def _enter(run: Walker, function: Function) -> None:
    run.cell, run.statement, run.node = function.cell, function.statement, function.node
    run.patience.begin_entry(is_test=_holds_unit_tests(run.project.main))
    run.workflow.uncalled.add(function.node)
    result = run.call(function, Call([]))
    returned = leaves(result.scope.names.values() if isinstance(result, Instance) else [result])
    hand_off(run, [leaf for leaf in returned if isinstance(leaf, Data)])
    scores.note_use(run, marks_of(result), "shown")
