"""A GitLab Code Quality report."""

import json
from typing import NamedTuple

from leaklint.finding import Finding, Level, Problem
from leaklint.reports.fingerprints import digest, made_unique
from leaklint.reports.model import Report
from leaklint.reports.text import alert, problem_alert

_SEVERITIES: dict[Level, str] = {"error": "critical", "warning": "major", "note": "info"}


class _Entry(NamedTuple):
    description: str
    check_name: str
    fingerprint: str
    severity: str
    path: str
    line: int


def render(report: Report) -> str:
    entries = [_finding(finding, report) for finding in report.findings]
    entries += [_problem(problem, report) for problem in report.problems]
    fingerprints = made_unique(entry.fingerprint for entry in entries)
    document = [
        {
            "description": entry.description,
            "check_name": entry.check_name,
            "fingerprint": fingerprint,
            "severity": entry.severity,
            "location": {"path": entry.path, "lines": {"begin": entry.line}},
        }
        for entry, fingerprint in zip(entries, fingerprints, strict=True)
    ]
    return json.dumps(document, indent=2) + "\n"


def _finding(finding: Finding, report: Report) -> _Entry:
    return _Entry(
        description=f"{finding.code} {alert(finding)}",
        check_name=finding.code,
        fingerprint=finding.fingerprint,
        severity=_SEVERITIES[finding.level],
        path=report.repository_path(finding.place.path),
        line=finding.place.file_line,
    )


def _problem(problem: Problem, report: Report) -> _Entry:
    path = report.repository_path(problem.path)
    return _Entry(
        description=problem_alert(problem),
        check_name="not-checked",
        fingerprint=digest(f"{path}:{problem.message}"),
        severity="major" if problem.fatal else "minor",
        path=path,
        line=problem.line if problem.cell is None and problem.line else 1,
    )
