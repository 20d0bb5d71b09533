"""How often each rule was reported, most frequent first."""

from collections import defaultdict

from leaklint.finding import Finding
from leaklint.reports.model import Report
from leaklint.reports.summary import closing_lines
from leaklint.reports.text import problem_line


def render(report: Report) -> str:
    by_code: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        by_code[finding.code].append(finding)
    lines = []
    if by_code:
        ranked = sorted(by_code.values(), key=lambda findings: (-len(findings), findings[0].code))
        lines = ["findings  files  fixable  rule", *map(_row, ranked), ""]
    lines += map(problem_line, report.problems)
    lines += closing_lines(report)
    return "\n".join(lines) + "\n"


def _row(findings: list[Finding]) -> str:
    files = len({finding.place.path for finding in findings})
    fixable = sum(1 for finding in findings if finding.fix and finding.fix.automatic)
    return f"{len(findings):>8}  {files:>5}  {fixable:>7}  {findings[0].code} {findings[0].name}"
