"""Looks names up in rules/libraries, and in a team's own table of the same form."""

import sys
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from leaklint.catalogue import RULES_FOLDER

LIBRARIES = RULES_FOLDER / "libraries"


class Table:
    """Effects by name. A name matches the end of a qualified name, so moved modules need no entry."""

    def __init__(self, listing: Mapping[str, Any]) -> None:
        self.exact: dict[str, str] = {}
        self.patterns: list[tuple[str, str]] = []
        for effect, name in _entries(listing):
            if "*" in name:
                self.patterns.append((name, effect))
            else:
                self.exact[name] = effect
        self.patterns.sort(key=lambda entry: -len(entry[0]))

    def effect(self, qualified: str) -> str | None:
        parts = qualified.split(".")
        endings = [".".join(parts[start:]) for start in range(len(parts))]
        for ending in endings:
            if ending in self.exact:
                return self.exact[ending]
        for pattern, effect in self.patterns:
            if any(_matches(ending, pattern) for ending in (endings if "." in pattern else parts[-1:])):
                return effect
        return None


def _matches(name: str, pattern: str) -> bool:
    """A pattern has one `*`. This is many times quicker to start than `fnmatch`."""
    start, _, end = pattern.partition("*")
    return name.startswith(start) and name.endswith(end) and len(name) >= len(start) + len(end)


def _entries(listing: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in listing.items():
        if isinstance(value, Mapping):
            yield from _entries(value)
        else:
            yield from ((key, name) for name in value)


@cache
def _file(name: str) -> dict[str, Any]:
    return tomllib.loads((LIBRARIES / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def _files_by_package() -> dict[str, str]:
    return {package: name for name, packages in _file("index")["files"].items() for package in packages}


@cache
def _table(name: str) -> Table:
    return Table(_file(name))


def is_known_package(package: str) -> bool:
    return package in _files_by_package()


@cache
def library_effect(qualified: str) -> str | None:
    """What a name such as `sklearn.preprocessing.StandardScaler` does."""
    name = _files_by_package().get(qualified.partition(".")[0])
    return _table(name).effect(qualified) if name else None


def method_effect(name: str) -> str | None:
    """What a method of a frame, array or tensor does."""
    return _table("methods").exact.get(name)


@cache
def object_effect(name: str) -> str | None:
    """What a method of a model, step or splitter does."""
    return _table("objects").effect(name)


def usual_meaning(name: str, stars: list[str]) -> str | None:
    """The qualified name behind one that was never bound: from `import *`, or an import that is missing."""
    index = _file("index")
    if name in index["usual_aliases"]:
        return str(index["usual_aliases"][name])
    # Short lower-case names such as `scale` are more likely to be the user's own.
    distinctive = (name[0].isupper() and not name.isupper() and len(name) > 4) or name.count("_") > 0
    for module in [*stars, *(index["usually_imported"] if distinctive else ())]:
        file = _files_by_package().get(module.partition(".")[0])
        if file and (name in _table(file).exact or (distinctive and _matches_class(file, name))):
            return f"{module}.{name}"
    return None


def _matches_class(file: str, name: str) -> bool:
    return name[0].isupper() and any(
        pattern != "*" and _matches(name, pattern) for pattern, _ in _table(file).patterns
    )


class Knowledge:
    def __init__(self, own: Mapping[str, Any] | None) -> None:
        self._own = Table(own) if own else None

    def own_effect(self, qualified: str) -> str | None:
        return self._own.effect(qualified) if self._own else None

    def is_library(self, qualified: str) -> bool:
        package = qualified.partition(".")[0]
        return is_known_package(package) or package in sys.stdlib_module_names

    def effect(self, qualified: str) -> str | None:
        return self.own_effect(qualified) or library_effect(qualified)
