"""Threads and pools. The work is done where it is handed over, and a future stands for its result."""

from __future__ import annotations

from typing import cast

from leaklint.flow.containers import items_of
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Run
from leaklint.flow.values import NONE, Call, Closure, Const, Dict, Instance, Scalar, Value

FUTURE_METHODS = frozenset({"result", "get"})


@effect("builtin_threads", "self")
def start_thread(run: Run, call: Call) -> Value:
    """It does its work in its own `run`, or in the function that it was given."""
    thread = call.first
    if not isinstance(thread, Instance):
        return NONE
    fields = thread.scope.names
    if thread.of.find("run") is not None:
        run.call_method(thread, "run", Call([]))
    elif target := fields.get("target"):
        run.call(target, _unpacked(run, fields.get("args"), fields.get("kwargs")))
    return NONE


@effect("process_spawners", "fn args")
def spawn(run: Run, call: Call) -> Value:
    """One process stands for all. It is given its rank first."""
    given = _unpacked(run, call.get("args"), None)
    given.args.insert(0, Scalar())
    run.call(call.get("fn") or NONE, given)
    return NONE


@effect("builtin_submissions", "self")
def submit(run: Run, call: Call) -> Value:
    """`executor.submit(function, *args)`."""
    cast(Walker, run).future_methods |= FUTURE_METHODS
    return run.call(call.at(1) or NONE, Call(call.args[2:], call.kwargs))


@effect("builtin_applications", "self func args kwds")
def apply_in_pool(run: Run, call: Call) -> Value:
    cast(Walker, run).future_methods |= FUTURE_METHODS
    return run.call(call.get("func") or NONE, _unpacked(run, call.get("args"), call.get("kwds")))


@effect("builtin_pool_maps", "self func iterable")
def map_in_pool(run: Run, call: Call) -> Value:
    """A pool takes one list and then the size of a chunk; an executor takes several lists."""
    cast(Walker, run).future_methods |= FUTURE_METHODS
    lists = [each for each in call.args[3:] if not isinstance(each, Const | Scalar)]
    return run.apply(
        Entry("builtin_maps"), Call([call.get("func") or NONE, call.get("iterable") or NONE, *lists])
    )


@effect("builtin_pool_starmaps", "self func iterable")
def starmap_in_pool(run: Run, call: Call) -> Value:
    function = call.get("func") or NONE
    unpacking = Closure(lambda each: run.call(function, _unpacked(run, each.first, None)))
    return map_in_pool(run, call.replacing([call.first, unpacking, call.get("iterable") or NONE], {}))


def _unpacked(run: Run, args: Value | None, kwargs: Value | None) -> Call:
    listed = items_of(run, args) if args else None
    named = kwargs.entries.items() if isinstance(kwargs, Dict) else ()
    call = Call([], {key: each for key, each in named if isinstance(key, str)})
    if listed is not None:
        (call.args if listed.exact else call.spread).extend(listed.items)
    return call
