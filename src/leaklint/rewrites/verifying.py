"""Applies rewrites in memory, and checks the result again."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from leaklint.analysis import Analysis, analyse
from leaklint.documents.editing import apply_edits
from leaklint.documents.errors import Unreadable, Unwritable
from leaklint.documents.model import Document, Edit
from leaklint.documents.reading import read_document
from leaklint.finding import SEVERITY, Finding
from leaklint.rewrites.marimo import keeps_cell_interfaces
from leaklint.rewrites.syntax.program import Program


class Outcome(NamedTuple):
    program: Program
    gone: set[int]  # positions among the findings from before
    new: list[int]  # positions among the findings now, of errors and warnings that were not there


def _edited(document: Document, edits: Sequence[Edit]) -> Document | None:
    """None if the result does not parse or cannot be encoded."""
    try:
        after = read_document(document.path, apply_edits(document, edits))
    except (Unreadable, Unwritable):
        return None
    return after if len(after.problems) <= len(document.problems) else None


def try_out(program: Program, edits: Sequence[Edit]) -> Outcome | None:
    """None if the result does not parse or reads a name that nothing defines."""
    before = program.analysis
    document = _edited(before.document, edits)
    if document is None:
        return None
    after = Program(analyse(document, before.libraries))
    undefined = set(after.variables.undefined())
    if len(after.analysis.problems) > len(before.problems) or (
        undefined and undefined - set(program.variables.undefined())
    ):
        return None
    if document.is_reactive and not keeps_cell_interfaces(before.document, document):
        return None
    return Outcome(after, *_compare(before, after.analysis, edits))


def _compare(before: Analysis, after: Analysis, edits: Sequence[Edit]) -> tuple[set[int], list[int]]:
    moves = _LineMoves(before.document, edits)
    known: dict[tuple[object, ...], list[int]] = {}
    for position, finding in enumerate(before.findings):
        place = finding.place
        is_edited = place.path == before.document.path
        for line in moves.lines(place.cell, place.line) if is_edited else [place.line]:
            known.setdefault((_kind(finding), place.path, place.cell, line), []).append(position)
    gone, new = set(range(len(before.findings))), []
    unmatched = []
    for position, finding in enumerate(after.findings):
        place = finding.place
        same = known.get((_kind(finding), place.path, place.cell, place.line), [])
        same = [old for old in same if _persists(before.findings[old], finding)]
        gone.difference_update(same)
        if not same:
            unmatched.append(position)
    moved = {_wording(before.findings[old]): old for old in gone}
    for position in unmatched:
        finding = after.findings[position]
        if _wording(finding) in moved:
            gone.discard(moved.pop(_wording(finding)))
        elif finding.level != "note":
            new.append(position)
    return gone, new


def _kind(finding: Finding) -> str:
    """A step above the split counts as one below it once the training rows are named further up."""
    return "LL101" if finding.code == "LL102" else finding.code


def _persists(old: Finding, new: Finding) -> bool:
    """A note that is left of an error or warning is about an inner split, and so another finding."""
    return old.level == "note" if new.level == "note" else SEVERITY[old.level] >= SEVERITY[new.level]


def _wording(finding: Finding) -> tuple[str, str, str]:
    return finding.code, finding.level, finding.message


class _LineMoves:
    """Where the lines of a document stand after some edits."""

    def __init__(self, document: Document, edits: Sequence[Edit]) -> None:
        self._shifts: dict[int | None, Counter[int]] = {}  # by the first old line that moves
        self._spread: Counter[tuple[int | None, int]] = Counter()  # lines that an old line may now take
        for edit in edits:
            cell = document.cells[edit.cell]
            starts = cell.parsed.source.line_starts
            first, last = (bisect_right(starts, at) - 1 + cell.first_line for at in (edit.start, edit.end))
            added = edit.text.count("\n")
            is_whole_lines = edit.end == starts[last - cell.first_line] and edit.text[-1:] in ("\n", "")
            shifts = self._shifts.setdefault(cell.number, Counter())
            shifts[last if is_whole_lines else last + 1] += added - (last - first)
            if not is_whole_lines:
                self._spread.update({(cell.number, line): added for line in range(first, last + 1)})

    @cached_property
    def _totals(self) -> dict[int | None, tuple[list[int], list[int]]]:
        return {
            number: (sorted(shifts), [0, *accumulate(shifts[line] for line in sorted(shifts))])
            for number, shifts in self._shifts.items()
        }

    def lines(self, cell: int | None, line: int) -> range:
        starts, totals = self._totals.get(cell, ([], [0]))
        moved = line + totals[bisect_right(starts, line)]
        return range(moved, moved + self._spread[cell, line] + 1)
