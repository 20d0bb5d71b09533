import json
from pathlib import Path

from reports.samples import BROKEN_SCRIPT, SKIPPED_CELL, report, scaler_leak

from leaklint.reports import render


def entries(*findings, **others):
    return json.loads(render("gitlab", report(*findings, **others)))


def test_an_entry_points_from_the_root_at_the_line_on_disk():
    leak = scaler_leak()
    assert entries(leak, root=Path.cwd().parent) == [
        {
            "description": f"LL101 In cell 3, line 2: {leak.message}. {leak.help}.",
            "check_name": "LL101",
            "fingerprint": "f00d",
            "severity": "major",
            "location": {"path": f"{Path.cwd().name}/churn.ipynb", "lines": {"begin": 41}},
        }
    ]


def test_fingerprints_are_unique():
    listed = entries(*[scaler_leak()] * 3, problems=[SKIPPED_CELL] * 2)
    assert len({entry["fingerprint"] for entry in listed}) == 5


def test_a_file_that_was_not_checked_is_an_entry():
    [entry] = entries(problems=[BROKEN_SCRIPT])
    assert (entry["check_name"], entry["location"]) == (
        "not-checked",
        {"path": "old.py", "lines": {"begin": 7}},
    )
