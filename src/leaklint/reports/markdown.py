"""GitHub-flavoured Markdown, for a job summary or a pull request comment."""

import re
from collections.abc import Iterable

from leaklint.catalogue import page
from leaklint.finding import Place
from leaklint.reports.excerpt import excerpt
from leaklint.reports.model import Report
from leaklint.reports.story import Story, diff_lines, stories
from leaklint.reports.summary import closing_lines
from leaklint.reports.text import problem_alert, prose_and_code, visible

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$@#!]")


def render(report: Report) -> str:
    blocks = ["## leaklint", *map(_prose, closing_lines(report))]
    explained: set[str] = set()
    for story in stories(report.findings):
        blocks += _story(story, report, explain=story.lead.code not in explained)
        explained.add(story.lead.code)
    if report.problems:
        items = (
            f"- {_code(report.repository_path(problem.path))}"
            f"{f', line {problem.line}' if problem.line and problem.cell is None else ''}: "
            f"{_prose(problem_alert(problem))}"
            for problem in report.problems
        )
        blocks += ["### Not checked", "\n".join(items)]
    return "\n\n".join(blocks) + "\n"


def _story(story: Story, report: Report, *, explain: bool) -> list[str]:
    lead, stops = story.lead, story.stops
    code = ("".join(line[1:]) for finding in story.findings for line in excerpt(finding.place))
    blocks = [
        f"### {lead.level.capitalize()}: {lead.code} {lead.name}",
        f"{_where(lead.place, report)}: {_prose(story.headline)}",
        _fenced("python", code),
    ]
    if len(stops) > 1:
        items = (
            f"{number}. {_prose(stop.message)} ({'; '.join(_where(place, report) for place in stop.places)})"
            for number, stop in enumerate(stops, 1)
        )
        blocks.append("\n".join(items))
    if explain:
        blocks.append(f"**Why:** {page(lead.code).why}")
    if lead.help:
        blocks.append(f"**Do this:** {_prose(lead.help)}")
    if story.fix:
        diff = (line for _, line in diff_lines(story.fix))
        blocks += [f"**Rewrite:** {_prose(story.fix_caption)}:", _fenced("diff", diff)]
    return blocks


def _where(place: Place, report: Report) -> str:
    on_disk = _code(f"{report.repository_path(place.path)}:{place.file_line}")
    return on_disk if place.cell is None else f"{on_disk}, cell {place.cell}, line {place.line}"


def _prose(message: str) -> str:
    return "".join(
        _code(piece) if is_code else _MARKUP.sub(r"\\\g<0>", piece)
        for piece, is_code in prose_and_code(message)
    )


def _code(text: str) -> str:
    ticks = _ticks_around(text, at_least=1)
    padding = " " if len(ticks) > 1 else ""
    return f"{ticks}{padding}{visible(text)}{padding}{ticks}"


def _fenced(language: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    fence = _ticks_around(body, at_least=3)
    return f"{fence}{language}\n{body}\n{fence}"


def _ticks_around(text: str, at_least: int) -> str:
    """A run of backticks that nothing in `text` can close."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
