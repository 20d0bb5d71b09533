"""Prefect, ZenML and Airflow's TaskFlow: a task is a function, and a future stands for its result."""

from __future__ import annotations

from typing import cast

from leaklint.flow import containers
from leaklint.flow.control import looping
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.frameworks.driving import call_hook
from leaklint.flow.names import speaks_of_settings
from leaklint.flow.python.signatures import parameter_names
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Run
from leaklint.flow.values import Call, Closure, Function, Seq, Value

FUTURE_METHODS = frozenset({"result", "wait", "load"})


class Unmapped(Value):
    """An argument that each run of a mapped task gets whole."""

    def __init__(self, value: Value) -> None:
        self.value = value


@effect("tasks.unmapped", "")
def unmapped(run: Run, call: Call) -> Value:
    return Unmapped(call.first)


@effect("tasks.submit", "")
def submit(run: Run, call: Call) -> Value:
    cast(Walker, run).future_methods |= FUTURE_METHODS
    return run.call(call.first, Call(call.args[1:], call.kwargs))


@effect("tasks.map", "")
def map_task(run: Run, call: Call) -> Value:
    """One run for each item of the lists among the arguments."""
    cast(Walker, run).future_methods |= FUTURE_METHODS
    given = dict[int | str, Value]([*enumerate(call.args[1:]), *call.kwargs.items()])
    lists = {key: each for key, each in given.items() if isinstance(each, Seq)}
    fixed = {key: each.value if isinstance(each, Unmapped) else each for key, each in given.items()}
    results = Seq([], born=run.tick)

    def bind(item: Value) -> None:
        items = item.items if isinstance(item, Seq) and len(lists) > 1 else [item]
        fixed.update(zip(lists, items, strict=False))

    def run_once() -> None:
        args = [each for key, each in fixed.items() if isinstance(key, int)]
        kwargs = {key: each for key, each in fixed.items() if isinstance(key, str)}
        containers.add_item(run, results, run.call(call.first, Call(args, kwargs)))

    looping.for_loop(run, _zipped(run, list(lists.values())), bind, run_once)
    return results


def _zipped(run: Run, lists: list[Seq]) -> Value:
    entry = run.libraries.entry("builtins.zip")
    assert entry is not None
    return lists[0] if len(lists) == 1 else run.apply(entry, Call([*lists]))


@effect("tasks.run", "self")
def run_task(run: Run, call: Call) -> Value:
    """A subclass of Prefect 1's `Task`."""
    return call_hook(run, call.first, "run", *call.args[1:], **call.kwargs)


@effect("tasks.step_class", "function")
def define_step_class(run: Run, call: Call) -> Value:
    """Before ZenML 0.40 a step is called twice: with its settings, then in a pipeline with its inputs."""
    function = call.first
    if not isinstance(function, Function):
        return function

    def make(settings: Call) -> Value:
        if run.frame.function is not None and run.frame.function.decorator is not None:
            return run.call(function, settings)
        names = parameter_names(function)
        own = [name for name in names if speaks_of_settings(name)]
        given = dict(zip(own, settings.args, strict=False)) | settings.kwargs
        inputs = [name for name in names if name not in (*own, *given, "context")]
        return Closure(
            lambda then: run.call(
                function, Call([], given | dict(zip(inputs, then.args, strict=False)) | then.kwargs)
            )
        )

    return Closure(make)
