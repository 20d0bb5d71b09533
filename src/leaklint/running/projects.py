"""The programs through which a named file is checked as well, and what they add to its result."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from leaklint.analysis import paths_written
from leaklint.finding import Finding, Problem
from leaklint.running.discovery import Project, Target
from leaklint.running.results import FileResult

MOST_DEPENDENTS = 100
DEPENDENTS_PER_FILE = 10  # that is named, where this allows more

Checked = list[tuple[Target, FileResult]]
CheckAll = Callable[[Sequence[Target]], list[FileResult]]


def check_dependents(targets: Sequence[Target], check_all: CheckAll) -> Checked:
    """What other files add that import or run one of these, read what it saves or take settings from it."""
    by_project: dict[Project, list[Target]] = {}
    for target in targets:
        if target.project is not None:
            by_project.setdefault(target.project, []).append(target)
    seen = {str(target.file) for target in targets}  # a project may lie within another
    checked, refusals = Checked(), Checked()
    for project, own in by_project.items():
        most = max(MOST_DEPENDENTS, DEPENDENTS_PER_FILE * len(own))
        dependents, are_all = _dependents(project, own, seen, check_all, most)
        checked += dependents
        refusals += [] if are_all else [_past_the_limit(project, own, most)]
    return [*_shares(targets, checked), *refusals]


def _past_the_limit(project: Project, own: list[Target], most: int) -> tuple[Target, FileResult]:
    target = max(own, key=lambda each: len(project.index.imports.with_importers([str(each.file)])))
    message = (
        f"more than {most} programs may depend on the named files; only the nearest were checked, "
        "so check the whole project too"
    )
    return target, FileResult(problems=[Problem(target.path, message, fatal=False)])


def _dependents(
    project: Project, own: list[Target], seen: set[str], check_all: CheckAll, most: int
) -> tuple[Checked, bool]:
    """At `most` so many, and whether those are all.

    The index suspects too many, so only a program that proves to reach a named file leads on to others.
    """
    index, named = project.index, {str(target.file) for target in own}
    if seen.issuperset(index.imports.files()):
        return [], True
    settings = {str(target.file) for target in own if target.holds_settings}
    real_paths = set(map(os.path.realpath, named))
    suspects = index.imports.with_importers(named - settings) | _readers(project, named - settings)
    suspects |= index.possibly_configured_by(settings) if settings else set()
    checked = Checked()
    while suspects := suspects - seen:
        seen |= suspects
        nearest_first = _by_nearness(suspects, named)
        others = (project.target(file)._replace(is_dependent=True) for file in nearest_first)
        waiting = (each for each in others if _may_leak(project, each))
        wave = list(islice(waiting, most - len(checked)))
        results = list(zip(wave, check_all(wave), strict=True))
        checked += results
        if any(waiting):
            return checked, False
        suspects = _readers(
            project,
            (
                str(target.file)
                for target, result in results
                # One of several commands may reach a file that their settings together leave open.
                if _reaches(result, real_paths) or len(index.launches(str(target.file))) > 1
            ),
        )
    return checked, True


def _by_nearness(files: set[str], named: set[str]) -> list[str]:
    """Those first that share the most folders with a named file."""
    folders = {folder for file in named for folder in Path(file).parents}
    return sorted(files, key=lambda file: (-len(folders.intersection(Path(file).parents)), file))


def _may_leak(project: Project, target: Target) -> bool:
    is_plain = target.file.suffix == ".py" and not target.settings.libraries
    return not is_plain or project.index.imports.may_model(str(target.file))


def _reaches(result: FileResult, named: set[str]) -> bool:
    return not named.isdisjoint((*result.imported, *result.settings_files))


def _readers(project: Project, programs: Iterable[str]) -> set[str]:
    """The programs that may read what these save."""
    index, paths = project.index, set[str]()
    for program in filter(index.artifacts.may_write, programs):
        libraries = project.target(program).settings.libraries
        with suppress(Exception):  # the check of that program has met the same error, and reports it
            paths.update(*(paths_written(launch, index, libraries) for launch in index.launches(program)))
    return {reader for path in paths for reader in index.artifacts.possible_readers(path)}


def _shares(targets: Sequence[Target], others: Checked) -> Iterator[tuple[Target, FileResult]]:
    """What each of the `others` adds to the `targets`. A file of settings is checked if one used it."""
    named = {os.path.realpath(target.file): target for target in targets} if others else {}
    files = set(named)
    for target, result in sorted(others, key=lambda pair: pair[0].file):
        yield target, _share_of(result, files)
    for file in sorted(files & {file for _, result in others for file in result.settings_files}):
        yield named[file], FileResult(was_checked=True)


def _share_of(result: FileResult, named: set[str]) -> FileResult:
    """The leaks whose path touches a named file. Settings bear on every leak of a program that takes them."""
    is_configured = not named.isdisjoint(result.settings_files)

    def touches(finding: Finding) -> bool:
        paths = {step.place.path for step in (*finding.trace, *finding.calls)} | {finding.place.path}
        return is_configured or any(os.path.realpath(path) in named for path in paths)

    leads = {each.lead for each in result.sightings if touches(each.finding)}
    problems = (*result.problems, *result.failures)
    return FileResult(
        sightings=[each for each in result.sightings if each.lead in leads],
        hidden_notes={spot for spot in result.hidden_notes if spot.real_path in named},
        silenced=[(lead, each) for lead, each in result.silenced if touches(each.finding)],
        needed_comments=result.needed_comments,
        # A fault in another file fails no check of this one, but what it hides is named.
        problems=[
            replace(each, fatal=False)
            for each in problems
            if each.fatal or (is_configured and os.path.realpath(each.path) in named)
        ],
        imported=result.imported,
        coverage=[each._replace(gaps=()) for each in result.coverage if _reaches(result, named)],
    )
