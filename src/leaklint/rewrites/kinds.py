"""Which module rewrites which rule."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module

from leaklint.checks.leak import Leak
from leaklint.rewrites.rewrite import Rewrite, Unproven
from leaklint.rewrites.syntax.program import Program

# Returns a rewrite, or raises `Unproven`.
Strategy = Callable[[Program, Leak], Rewrite]

# Each module has `STRATEGIES`, which gives those of each of its codes, the one that reads best first.
# A module is imported only for a file that needs it.
_MODULES = {
    "preprocess": ("LL101", "LL102", "LL103"),
    "resample": ("LL201", "LL203"),
    "folds": ("LL104", "LL202"),
    "choices": ("LL204", "LL301", "LL302", "LL303"),
    "mechanical": ("LL501", "LL502", "LL503", "LL506", "LL507"),
}
_MODULE_OF = {code: module for module, codes in _MODULES.items() for code in codes}


def has_rewrites(code: str) -> bool:
    return code in _MODULE_OF


def proposals(program: Program, leak: Leak) -> Iterator[Rewrite]:
    """What each strategy that applies would do about a leak of the checked file."""
    module = import_module(f"{__package__}.{_MODULE_OF[leak.code]}")
    strategies: Sequence[Strategy] = module.STRATEGIES[leak.code]
    for strategy in strategies:
        try:
            yield strategy(program, leak)
        except (Unproven, RecursionError):
            continue
