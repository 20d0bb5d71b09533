"""A file of findings that a team has accepted for now."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from leaklint.finding import Problem
from leaklint.running.errors import SettingsError
from leaklint.running.paths import absolute, project_root, relative_name
from leaklint.running.results import Sighting

VERSION = 1
UNCHECKED = "unchecked"  # these stand in for a code in the entries of problems
PARTLY_CHECKED = "partly-checked"


class Key(NamedTuple):
    path: str  # from the project root
    code: str
    statement: str


class Entry(NamedTuple):
    accepted: int  # how many such statements
    reached_from: frozenset[str]  # the files whose check gives them


@dataclass(frozen=True, eq=False, slots=True)
class Baseline:
    root: Path
    entries: Mapping[Key, Entry]

    def name(self, path: str) -> str:
        return relative_name(absolute(path), self.root)


class Occurrence(NamedTuple):
    """A finding or a problem, as a baseline counts it."""

    path: str
    code: str
    statement: str
    site: tuple[int | None, int | None]  # cell and line: those that share them count once

    @classmethod
    def of_sighting(cls, sighting: Sighting) -> Self:
        """Statements are counted, since wrapping one over more lines can make two findings of one."""
        place = sighting.finding.place
        return cls(place.path, sighting.finding.code, sighting.statement, (place.cell, place.statement_line))

    @classmethod
    def of_problem(cls, problem: Problem) -> Self:
        """Messages differ between Python versions, so an entry only says how much was left out."""
        return cls(
            problem.path, UNCHECKED if problem.fatal else PARTLY_CHECKED, "", (problem.cell, problem.line)
        )


class Tally:
    """Uses up the counts of baselines, so that one more copy of an accepted statement is new."""

    def __init__(self) -> None:
        self._ranks: dict[tuple[Baseline, Key], dict[object, int]] = {}

    def rank(self, baseline: Baseline, occurrence: Occurrence) -> tuple[Key, int]:
        """The key of an occurrence, and which copy of that key it is, from 1."""
        key = Key(baseline.name(occurrence.path), occurrence.code, occurrence.statement)
        ranks = self._ranks.setdefault((baseline, key), {})
        return key, ranks.setdefault(occurrence.site, len(ranks) + 1)

    def accepts(self, baseline: Baseline | None, occurrence: Occurrence) -> bool:
        if baseline is None:
            return False
        key, rank = self.rank(baseline, occurrence)
        return key in baseline.entries and rank <= baseline.entries[key].accepted


def root_for(file: Path) -> Path:
    """The folder from which the paths in a baseline file start."""
    here = Path.cwd()
    beside = file.parent if here.is_relative_to(file.parent) else None
    return project_root(file.parent) or project_root(here) or beside or here


def read_baseline(file: Path) -> Baseline:
    name = relative_name(file, Path.cwd())
    try:
        return Baseline(root_for(file), _parse(file.read_bytes()))
    except FileNotFoundError:
        raise SettingsError(f"{name}: baseline not found; create it with --write-baseline {name}") from None
    except OSError as error:
        raise SettingsError(f"{name}: the baseline cannot be read: {error.strerror}") from None
    except SettingsError as error:
        raise SettingsError(f"{name}: {error}") from None


def _parse(data: bytes) -> dict[Key, Entry]:
    if not data.strip():
        return {}
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        cause = "has merge conflict markers" if b"\n<<<<<<< " in data else f"is not valid JSON ({error})"
        raise SettingsError(f"the baseline {cause}; repair it, or delete it and write it again") from None
    match document:
        case {"version": int(version)} if version > VERSION:
            raise SettingsError(
                f"the baseline has version {version}, and this leaklint reads version {VERSION}; "
                "upgrade leaklint"
            )
        case {"version": 1, "entries": list(items)}:
            entries: dict[Key, Entry] = {}
            for number, item in enumerate(items, 1):
                key, entry = _entry(item, number)
                entries[key] = joined(entries.get(key), entry)
            return entries
    raise SettingsError(f'this is not a leaklint baseline: it needs "version": {VERSION} and "entries"')


def _entry(item: object, number: int) -> tuple[Key, Entry]:
    match item:
        case {"path": str(path), "code": str(code), "statement": str(statement), "count": int(count), **rest}:
            callers = rest.get("reached_from", [path])
            if isinstance(callers, list) and all(isinstance(caller, str) for caller in callers):
                return Key(path, code, statement), Entry(count, frozenset(callers))
    raise SettingsError(
        f'entry {number} needs "path", "code" and "statement" as text, "count" as a whole number, '
        'and any "reached_from" as a list of paths'
    )


def joined(first: Entry | None, second: Entry) -> Entry:
    """Two records of the same findings, such as a merge of two branches leaves."""
    if first is None:
        return second
    return Entry(max(first.accepted, second.accepted), first.reached_from | second.reached_from)


def serialise(entries: Mapping[Key, Entry]) -> bytes:
    """One sorted line for each entry, so that a diff shows what was accepted and what was repaired."""
    lines = []
    for key, entry in sorted(entries.items()):
        item: dict[str, object] = {**key._asdict(), "count": entry.accepted}
        if entry.reached_from != {key.path}:
            item["reached_from"] = sorted(entry.reached_from)
        lines.append(f"\n    {json.dumps(item, ensure_ascii=False)}")
    text = f'{{\n  "version": {VERSION},\n  "entries": [{",".join(lines)}\n  ]\n}}\n'
    return text.encode("utf-8", "backslashreplace")  # a lone surrogate becomes its JSON escape
