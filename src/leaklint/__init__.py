"""Finds data leakage and unsound evaluation in Python notebooks and scripts."""

from importlib import import_module
from typing import TYPE_CHECKING

from leaklint.version import __version__

if TYPE_CHECKING:
    from leaklint.api import (
        Finding,
        Fix,
        Place,
        Problem,
        Report,
        SettingsError,
        Step,
        check_path,
        check_source,
    )

__all__ = [
    "Finding",
    "Fix",
    "Place",
    "Problem",
    "Report",
    "SettingsError",
    "Step",
    "__version__",
    "check_path",
    "check_source",
]


def __getattr__(name: str) -> object:
    """The API is imported on first use, so that importing the package costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("leaklint.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
