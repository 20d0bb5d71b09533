"""Keras calls the user's own callbacks after each epoch."""

from __future__ import annotations

from leaklint.flow.effects.catalogue import effect
from leaklint.flow.effects.watching import VALIDATION_PREFIX
from leaklint.flow.frameworks.driving import call_hook, field, set_field
from leaklint.flow.run import Run
from leaklint.flow.values import NONE, Call, Dict, Estimator, Position, Scalar, Value, text_of


def _notify(run: Run, callback: Value, hook: str, *args: Value) -> None:
    """A method, or the function that a `LambdaCallback` was given for it."""
    if (function := field(callback, hook)) is not None:
        run.call(function, Call(list(args)))
    else:
        call_hook(run, callback, hook, *args)


@effect("keras.watch", "self model figures validation")
def watch(run: Run, call: Call) -> Value:
    callback, model, figures = call.first, call.get("model"), call.get("figures") or NONE
    if not isinstance(model, Estimator) or (fit := model.state.fit) is None:
        return NONE
    logs = Dict({})
    logs.missing = lambda key: figures if (text_of(key) or "").startswith(VALIDATION_PREFIX) else Scalar()
    set_field(run, callback, "model", model)
    if (validation := call.get("validation")) and field(callback, "validation_data") is None:
        set_field(run, callback, "validation_data", validation)  # as early releases did
    _notify(run, callback, "on_train_begin", logs)
    outer, traits = fit.site.loops, fit.traits
    with run.looping() as epochs:
        # Seen from a callback, the one fit goes on in each round.
        fit.site.loops, fit.traits = run.loops, traits | {"iterative"}
        _notify(run, callback, "on_epoch_end", Position(None, frozenset([epochs])), logs)
    _notify(run, callback, "on_train_end", logs)
    fit.site.loops, fit.traits = outer, traits
    return NONE
