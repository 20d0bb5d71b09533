"""The page around the findings: summary, filters and problems."""

from base64 import b64encode
from collections import Counter
from hashlib import sha256
from html import escape
from pathlib import Path

from leaklint.catalogue import RULES
from leaklint.finding import SEVERITY
from leaklint.reports.html.card import card, prose
from leaklint.reports.model import Report
from leaklint.reports.story import stories
from leaklint.reports.summary import closing_lines
from leaklint.reports.text import counted, problem_address
from leaklint.version import __version__


def render(report: Report) -> str:
    style, script = (Path(__file__).with_name(name).read_text("utf-8") for name in ("page.css", "filters.js"))
    verdict, *advice = closing_lines(report)
    cards = "\n".join(
        card(story, f"finding-{number}") for number, story in enumerate(stories(report.findings), 1)
    )
    document = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}">
<title>leaklint report</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>leaklint report</h1>
<p class="verdict">{prose(verdict)}</p>
{"".join(f'<p class="advice">{prose(line)}</p>' for line in advice)}
</header>
<main>
{_problems(report)}
{_filters(report)}
{cards}
</main>
<footer>leaklint {__version__}</footer>
<script>{script}</script>
</body>
</html>
"""
    # Pure ASCII reads the same whatever encoding the shell redirects it in.
    return document.encode("ascii", "xmlcharrefreplace").decode()


def _allowed(inline: str) -> str:
    """The policy source that lets the browser use this style or script and no other."""
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"


def _filters(report: Report) -> str:
    if not report.findings:
        return ""
    levels = Counter(finding.level for finding in report.findings)
    codes = Counter(finding.code for finding in report.findings)
    boxes = "".join(
        f'<label class="{level}"><input type="checkbox" name="level" value="{level}" checked> '
        f"{counted(levels[level], level)}</label>"
        for level in reversed(SEVERITY)
        if levels[level]
    )
    options = "".join(
        f'<option value="{code}">{code} {RULES[code].name} ({count})</option>'
        for code, count in sorted(codes.items())
    )
    # Hidden until the script runs: without it the controls would do nothing.
    return f"""<form id="filters" aria-label="Filters" autocomplete="off" hidden>
<fieldset><legend>Level</legend>{boxes}</fieldset>
<label class="rule">Rule <select name="rule"><option value="">All rules</option>{options}</select></label>
<output name="shown"></output>
</form>"""


def _problems(report: Report) -> str:
    if not report.problems:
        return ""
    items = "".join(
        f"<li><code>{escape(problem_address(problem))}</code> {prose(problem.message)}</li>"
        for problem in report.problems
    )
    return f'<section class="problems"><h2>Not checked</h2><ul>{items}</ul></section>'
