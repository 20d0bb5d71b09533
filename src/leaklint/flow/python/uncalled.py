"""Interprets the functions and classes that a file defines and never uses, on unknown arguments."""

from __future__ import annotations

import re

from leaklint.flow.effects.unknown import hand_off
from leaklint.flow.python.access import bound
from leaklint.flow.python.functions import instantiate
from leaklint.flow.run import Run
from leaklint.flow.tables import choices
from leaklint.flow.values import Call, Class, Data, Function, Instance, Value, leaves, marks_of

# Without one of these, code can neither split rows nor train or judge a model by itself.
SIGNS_OF_MODELLING = re.compile(r"\.fit|_split|Split|Fold|[tT]rain|cross_val|\.backward|_curve")


def explore(run: Run, source: str) -> None:
    if not run.defined or not SIGNS_OF_MODELLING.search(source):
        return
    # Callers tend to stand below what they call, and reach it with better arguments.
    while run.defined:
        definition = run.defined.pop()
        if definition.node not in run.entered:
            if isinstance(definition, Class):
                _explore_class(run, definition)
            else:
                _enter(run, definition)


def _explore_class(run: Run, of: Class) -> None:
    methods = [member for member in (of.inherited | of.members).values() if isinstance(member, Function)]
    if not methods:
        return
    run.cell, run.statement = of.cell, of.node
    instance = instantiate(run, of, Call(of.node, []))
    if instance.machine is not None:
        return
    sources = {method: method.cell.text(method.node) for method in methods}
    for method in methods:
        name = getattr(method.node, "name", "")
        called_by_others = any(f".{name}(" in text for other, text in sources.items() if other is not method)
        function = bound(method, of, instance)
        if isinstance(function, Function) and not called_by_others and method.node not in run.entered:
            _enter(run, function)


def _enter(run: Run, function: Function) -> None:
    run.cell, run.statement = function.cell, function.statement
    call = Call(function.node, [])
    result: Value = run.call(function, call)
    returned = leaves(result.scope.names.values() if isinstance(result, Instance) else [result])
    hand_off(run, call, [leaf for leaf in returned if isinstance(leaf, Data)])
    choices.note_use(run, function.node, marks_of(result), "shown")
