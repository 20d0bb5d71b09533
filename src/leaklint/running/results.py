"""What the check of one file hands back. It crosses between processes, so it holds no syntax trees."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from leaklint.finding import Finding, Place, Problem


class Spot(NamedTuple):
    """Equal for one finding, whichever checked file reached it."""

    real_path: str
    cell: int
    line: int
    column: int
    code: str


def spot_of(place: Place, code: str) -> Spot:
    return Spot(os.path.realpath(place.path), place.cell or 0, place.line, place.column, code)


class Sighting(NamedTuple):
    """A finding that is shown unless a baseline accepts it."""

    finding: Finding
    spot: Spot
    statement: str  # normalised


@dataclass(slots=True)
class FileResult:
    was_checked: bool = False
    sightings: list[Sighting] = field(default_factory=list)
    hidden_notes: set[Spot] = field(default_factory=set)
    silenced: set[Spot] = field(default_factory=set)
    needed_comments: set[Spot] = field(default_factory=set)  # in imported files
    problems: list[Problem] = field(default_factory=list)  # with the file's content; a baseline accepts them
    failures: list[Problem] = field(default_factory=list)  # with the run itself; nothing hides them
    imported: list[str] = field(default_factory=list)  # real paths
    fixed: int = 0
    diff: str = ""
    fixed_data: bytes | None = None  # for content that has no file to be written to
