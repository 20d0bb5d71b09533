"""Workflow commands that GitHub Actions turns into annotations."""

from leaklint.finding import Finding, Level, Problem
from leaklint.reports.model import Report
from leaklint.reports.text import alert, problem_alert, visible, whereabouts

_COMMANDS: dict[Level, str] = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    commands = [_finding(finding, report) for finding in report.findings]
    commands += [_problem(problem, report) for problem in report.problems]
    return "".join(commands)


def _finding(finding: Finding, report: Report) -> str:
    place = finding.place
    properties: dict[str, object] = {"file": report.repository_path(place.path), "line": place.file_line}
    # A cell's columns mean nothing in its JSON, and GitHub takes columns only on a single line.
    if place.cell is None:
        properties["endLine"] = place.end_line
        if place.end_line == place.line:
            properties |= {"col": place.column, "endColumn": place.end_column}
    properties["title"] = f"{finding.code} {finding.name}"
    steps = [
        f"{number}. {visible(step.message)} ({whereabouts(step.place, place.path)})"
        for number, step in enumerate(finding.trace, 1)
    ]
    return _command(_COMMANDS[finding.level], properties, "\n".join([alert(finding), *steps]))


def _problem(problem: Problem, report: Report) -> str:
    properties: dict[str, object] = {"file": report.repository_path(problem.path)}
    if problem.cell is None and problem.line is not None:
        properties["line"] = problem.line
    properties["title"] = "Not checked by leaklint"
    return _command("error" if problem.fatal else "warning", properties, problem_alert(problem))


def _command(name: str, properties: dict[str, object], message: str) -> str:
    listed = ",".join(
        f"{key}={visible(str(value).translate(_PROPERTY_ESCAPES))}" for key, value in properties.items()
    )
    return f"::{name} {listed}::{message.translate(_MESSAGE_ESCAPES)}\n"
