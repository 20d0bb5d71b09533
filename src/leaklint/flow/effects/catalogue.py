"""The effects that library tables may name. Each registers itself where it is defined."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Generic, NamedTuple, TypeVar

from leaklint.flow.libraries.entries import Entry
from leaklint.flow.run import Run
from leaklint.flow.values import Call, Data, Estimator, Scalar, Seq, Value
from leaklint.workflow.marks import lasting

FunctionEffect = Callable[[Run, Call], Value]
MethodEffect = Callable[[Run, Call, Estimator], Value]
T = TypeVar("T")
F = TypeVar("F", bound=FunctionEffect)
M = TypeVar("M", bound=MethodEffect)
TUPLE_TRAITS = ("rows-first", "rows-second", "several-results")
# Like the drivers of frameworks, these are imported when an effect is missing. The commoner come first.
ON_DEMAND = (
    *(
        "effects.projecting",
        "effects.querying",
        "python.builtins",
        "effects.filtering",
        "python.iterating",
        "python.workers",
        "effects.grouping",
    ),
    *("effects.windows", "settings.parsers", "python.reflection", "settings.ini", "effects.sql_expressions"),
)


class Effect(NamedTuple, Generic[T]):
    carry_out: T
    positions: dict[str, int]  # of the roles, for an entry that does not list its parameters


class _Effects(dict[str, Effect[FunctionEffect]]):
    def __missing__(self, name: str) -> Effect[FunctionEffect]:
        """The effect `kedro.node` is defined in `frameworks/kedro.py`."""
        for module in [f"frameworks.{name.partition('.')[0]}"] if "." in name else ON_DEMAND:
            import_module(f"leaklint.flow.{module}")
            if name in self:
                return self[name]
        raise KeyError(name)


def load_every_effect() -> None:
    """Call this before `EFFECTS` is listed."""
    from pkgutil import iter_modules

    drivers = iter_modules(import_module("leaklint.flow.frameworks").__path__)
    for module in (*ON_DEMAND, *(f"frameworks.{driver.name}" for driver in drivers)):
        import_module(f"leaklint.flow.{module}")


EFFECTS = _Effects()  # of functions, and of the methods of tables
OBJECT_METHODS: dict[str, Effect[MethodEffect]] = {}  # of models, steps and other library objects


def _positions(roles: str) -> dict[str, int]:
    return {role: at for at, role in enumerate(roles.split())}


def effect(name: str, roles: str = "data") -> Callable[[F], F]:
    """`roles` are those of the positional arguments, in their usual order."""

    def register(function: F) -> F:
        EFFECTS[name] = Effect(function, _positions(roles))
        return function

    return register


def object_method(name: str, roles: str = "") -> Callable[[M], M]:
    def register(function: M) -> M:
        OBJECT_METHODS[name] = Effect(function, _positions(roles))
        return function

    return register


def bind(entry: Entry, call: Call) -> Call:
    return call.bound(entry, EFFECTS[entry.effect].positions)


def call_as(effect_name: str, args: list[Value], name: str = "") -> Call:
    """A call that no table lists, as if one did."""
    return bind(Entry(effect_name), Call(args, None, name))


def apply_method(run: Run, entry: Entry, call: Call, estimator: Estimator) -> Value:
    if entry.effect not in OBJECT_METHODS:
        return run.apply(entry, call.replacing([estimator, *call.args]))
    call = call.bound(entry, OBJECT_METHODS[entry.effect].positions)
    return among_results(call, OBJECT_METHODS[call.entry.effect].carry_out(run, call, estimator))


def among_results(call: Call, result: Value) -> Value:
    """Where the call returns a tuple, the result in its place. The other items hold what was learned."""
    if not isinstance(result, Data) or call.traits.isdisjoint(TUPLE_TRAITS):
        return result
    if "several-results" in call.traits:
        return Seq([result], exact=False)
    learned = Scalar(lasting(result.marks))
    return Seq([result, learned, learned] if "rows-first" in call.traits else [learned, result, learned])
