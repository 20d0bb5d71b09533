"""Each program in fixtures/cases gets the findings that it marks, under a name that gives nothing away."""

import pytest
from cases import CASES, faults, without_markers

from leaklint.api import check_source


def test_there_are_cases():
    assert len(CASES) > 100


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_findings_are_those_marked(case, tmp_path):
    source = case.read_text("utf-8")
    report = check_source(without_markers(source), tmp_path / "train.py", level="note")
    assert not report.problems
    assert faults(source, report.findings) == []
