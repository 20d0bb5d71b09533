"""One line per finding, for editors and grep."""

from leaklint.reports.model import Report
from leaklint.reports.summary import closing_lines
from leaklint.reports.text import address, problem_line, visible


def render(report: Report) -> str:
    lines = [
        f"{address(finding.place)}: {finding.code} [{finding.level}] {visible(finding.message)}"
        for finding in report.findings
    ]
    lines += map(problem_line, report.problems)
    lines += closing_lines(report)
    return "\n".join(lines) + "\n"
