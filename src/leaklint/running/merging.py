"""The results of all files as one report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from leaklint.catalogue import RULES
from leaklint.finding import SEVERITY, Finding, Problem
from leaklint.reports import Report
from leaklint.running.baseline import Occurrence, Tally
from leaklint.running.discovery import Target
from leaklint.running.fingerprints import Fingerprinter
from leaklint.running.paths import project_root, repository_root
from leaklint.running.results import FileResult, Sighting, Spot

Checked = Sequence[tuple[Target, FileResult]]


class Reached(NamedTuple):
    """One finding, and every checked file that gave it. `sighting` is that of the first."""

    sighting: Sighting
    targets: list[Target]


def distinct_findings(checked: Checked) -> list[Reached]:
    """Each finding once, in the order of the report."""
    needed = {spot for _, result in checked for spot in result.needed_comments}
    seen = [(sighting, target) for target, result in checked for sighting in result.sightings]
    # The gravest account of a finding wins, and then that of its own file, which can offer a fix.
    seen.sort(key=lambda pair: (-SEVERITY[pair[0].finding.level], pair[0].finding.place.path != pair[1].path))
    by_spot: dict[Spot, Reached] = {}
    for sighting, target in seen:
        if sighting.spot not in needed:
            by_spot.setdefault(sighting.spot, Reached(sighting, [])).targets.append(target)
    return sorted(by_spot.values(), key=lambda each: (each.sighting.finding.place.path, each.sighting.spot))


def distinct_problems(checked: Checked) -> dict[Problem, list[Target]]:
    by_problem: dict[Problem, list[Target]] = {}
    for target, result in checked:
        for problem in result.problems:
            by_problem.setdefault(problem, []).append(target)
    return by_problem


def merge(checked: Checked, failures: Iterable[Problem] = ()) -> Report:
    """`failures` are those of the run that belong to no checked file."""
    here = Path.cwd()
    root = repository_root(here) or project_root(here) or here
    tally, fingerprinter = Tally(), Fingerprinter(root)

    distinct = distinct_findings(checked)
    new: list[tuple[Finding, Reached]] = []
    for reached in distinct:
        sighting, settings = reached.sighting, reached.targets[0].settings
        finding = replace(sighting.finding, fingerprint=fingerprinter.next(sighting))
        if not tally.accepts(settings.baseline, Occurrence.of_sighting(sighting)):
            new.append((finding, reached))
    shown = _one_per_line_to_change(new)

    problems = distinct_problems(checked)
    new_problems = [
        problem
        for problem, targets in problems.items()
        if not tally.accepts(targets[0].settings.baseline, Occurrence.of_problem(problem))
    ]
    failures = [*failures, *(failure for _, result in checked for failure in result.failures)]

    accounted_for = {reached.sighting.spot for reached in distinct}
    accounted_for.update(spot for _, result in checked for spot in result.needed_comments)
    return Report(
        files_checked=sum(result.was_checked for _, result in checked),
        findings=[finding for finding, _ in shown],
        problems=sorted(
            new_problems + failures, key=lambda each: (each.path, each.cell or 0, each.line or 0)
        ),
        hidden_notes=len({spot for _, result in checked for spot in result.hidden_notes} - accounted_for),
        baselined=len(distinct) - len(new) + len(problems) - len(new_problems),
        silenced=len({spot for _, result in checked for spot in result.silenced} - accounted_for),
        fixed=sum(result.fixed for _, result in checked),
        failed=any(
            target.settings.selection.fails(finding)
            for finding, reached in shown
            for target in reached.targets
        ),
        root=root,
    )


def _one_per_line_to_change(found: list[tuple[Finding, Reached]]) -> list[tuple[Finding, Reached]]:
    """A helper leaks across a split for one caller and across folds for another: the gravest is kept."""

    def cause(finding: Finding, reached: Reached) -> Spot:
        return reached.sighting.spot._replace(code=RULES[finding.code].family)

    deciding: dict[Spot, str] = {}
    for finding, reached in sorted(found, key=lambda pair: -SEVERITY[pair[0].level]):
        deciding.setdefault(cause(finding, reached), reached.targets[0].path)
    return [
        (finding, reached)
        for finding, reached in found
        if any(target.path == deciding[cause(finding, reached)] for target in reached.targets)
    ]
