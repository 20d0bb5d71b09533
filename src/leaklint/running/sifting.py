"""Sorts the findings of one analysis into shown, hidden, silenced and ignored."""

from leaklint.analysis import Analysis
from leaklint.finding import Finding
from leaklint.running.baseline import Occurrence, Tally
from leaklint.running.discovery import Target
from leaklint.running.paths import absolute
from leaklint.running.results import FileResult, Sighting, spot_of
from leaklint.running.silencing import UNUSED_IGNORE, Silencer
from leaklint.running.statements import CellIndex, Statements


def sift(analysis: Analysis, target: Target) -> FileResult:
    selection = target.settings.selection
    cells = CellIndex([analysis.document, *analysis.imported])
    silencer, statements = Silencer(analysis.document, analysis.imported, cells), Statements(cells)
    problems = list(dict.fromkeys([*analysis.document.problems, *analysis.problems]))
    result = FileResult(was_checked=not any(problem.fatal for problem in problems), problems=problems)

    # Comments see every finding, so that turning a rule off does not make its comments unused.
    judged = [(finding, silencer.silences(finding)) for finding in analysis.findings]
    judged += [(note, False) for note in silencer.notes(fully_checked=not result.problems)]
    for found, is_silenced in judged:
        if not _is_on(found, target):
            continue
        finding, spot = selection.with_level(found), spot_of(found.place, found.code)
        if not selection.shows(finding):
            if finding.level == "note" and not is_silenced:
                result.hidden_notes.add(spot)
        elif is_silenced:
            result.silenced.add(spot)
        else:
            result.sightings.append(Sighting(finding, spot, statements.normalised(finding.place)))
    result.sightings.sort(key=lambda sighting: sighting.spot)
    result.needed_comments = {spot_of(place, UNUSED_IGNORE) for place in silencer.used_in_imports()}
    return result


def unaccepted(result: FileResult, target: Target) -> list[int]:
    """The positions in `result.sightings` of those that the baseline does not cover."""
    tally, baseline = Tally(), target.settings.baseline
    return [
        position
        for position, sighting in enumerate(result.sightings)
        if not tally.accepts(baseline, Occurrence.of_sighting(sighting))
    ]


def _is_on(finding: Finding, target: Target) -> bool:
    settings = target.settings
    if not settings.selection.is_on(finding.code) or settings.ignores_in(target.file, finding.code):
        return False
    if finding.place.path == target.path:
        return True
    imported = absolute(finding.place.path)
    left_out = settings.is_excluded(imported) and not settings.is_excluded(target.file)
    return not left_out and not settings.ignores_in(imported, finding.code)
