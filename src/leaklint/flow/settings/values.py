"""Makes values of settings, and reads them out of their sections."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.flow import containers
from leaklint.flow.names import names_subject, starts_code
from leaklint.flow.run import Run
from leaklint.flow.values import (
    Const,
    Dict,
    OpenSetting,
    Seq,
    Setting,
    UnknownSetting,
    Value,
    symbol_of,
    texts_of,
)

Keys = tuple[str, ...]


def setting(keys: Keys, default: Value | None, choices: Value | None = None) -> Value:
    """The value of an option that the project leaves at its default."""
    if default is None or (isinstance(default, Const) and default.value in (None, "")):
        return UnknownSetting(keys)
    if isinstance(default, Seq) and not default.items:
        return UnknownSetting(keys)
    if not isinstance(default, Const):
        return default
    if starts_code(keys, [default.value, *(texts_of(choices) or ())]):
        return UnknownSetting(keys)
    if isinstance(default.value, str) and names_subject(keys):
        return OpenSetting(default.value, ("setting", *keys))
    return Setting(default.value)


def setting_given(keys: Keys, given: Sequence[Value], choices: Value | None = None) -> Value:
    """The value of an option that commands set, with one of `given` for each command."""
    known = [each for each in given if isinstance(each, Const | Seq)]
    if not known or starts_code(keys, [*map(symbol_of, known), *(texts_of(choices) or ())]):
        return UnknownSetting(keys)
    first = known[0]
    agree = len(known) == len(given) and all(symbol_of(each) == symbol_of(first) for each in known)
    if not isinstance(first, Const):
        return first if agree else UnknownSetting(keys)
    if agree:
        return Setting(first.value)
    return (
        OpenSetting(first.value, ("setting", *keys)) if isinstance(first.value, str) else UnknownSetting(keys)
    )


def read_setting(run: Run, section: Dict | UnknownSetting, name: str) -> Value:
    """`args.name`. A name that is not there may have come from a file or command that is not known."""
    if isinstance(section, UnknownSetting):
        return UnknownSetting((*section.keys, name)).marked(section.marks)
    if name in section.entries or section.loose or section.missing:
        return containers.read_entry(run, section, Const(name))
    return UnknownSetting((name,))
