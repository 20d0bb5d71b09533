"""Writes the findings of a run to a baseline, and keeps what the run did not look at."""

import os
from pathlib import Path

from leaklint.catalogue import RULES
from leaklint.documents.errors import Unwritable
from leaklint.documents.writing import write_atomically
from leaklint.running.baseline import (
    Baseline,
    Entry,
    Key,
    Occurrence,
    Tally,
    joined,
    read_baseline,
    root_for,
    serialise,
)
from leaklint.running.errors import SettingsError
from leaklint.running.merging import Checked, distinct_findings, distinct_problems
from leaklint.running.paths import relative_name


def existing_baseline(file: Path) -> Baseline:
    """Raises for a file that holds anything else, so that it is never overwritten."""
    if not os.path.exists(file):
        return Baseline(root_for(file), {})
    if not os.path.isfile(file):
        raise SettingsError(f"{relative_name(file, Path.cwd())}: a baseline must be a regular file")
    return read_baseline(file)


def write_baseline(file: Path, old: Baseline, checked: Checked) -> Baseline:
    entries = _found(old, checked)
    rechecked = {old.name(target.path): target for target, result in checked if not result.failures}

    def is_settled(caller: str, code: str) -> bool:
        """Whether this run shows all that `caller` still gives for the code."""
        if caller not in rechecked:
            return not os.path.exists(old.root / caller)
        return code not in RULES or rechecked[caller].settings.selection.is_on(code)

    for key, entry in old.entries.items():
        if callers := frozenset(caller for caller in entry.reached_from if not is_settled(caller, key.code)):
            entries[key] = joined(entries.get(key), Entry(entry.accepted, callers))
    name = relative_name(file, Path.cwd())
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        write_atomically(file, serialise(entries))
    except OSError as error:
        raise SettingsError(f"{name}: cannot be written: {error.strerror}") from None
    except Unwritable as error:
        raise SettingsError(f"{name}: {error}") from None
    return Baseline(old.root, entries)


def _found(baseline: Baseline, checked: Checked) -> dict[Key, Entry]:
    found = [(Occurrence.of_sighting(each.sighting), each.targets) for each in distinct_findings(checked)]
    found += [(Occurrence.of_problem(each), targets) for each, targets in distinct_problems(checked).items()]
    tally = Tally()
    entries: dict[Key, Entry] = {}
    for occurrence, targets in found:
        key, rank = tally.rank(baseline, occurrence)
        callers = frozenset(baseline.name(target.path) for target in targets)
        entries[key] = joined(entries.get(key), Entry(rank, callers))
    return entries
