"""The lines of a statement to show, with the stretch that a place points at."""

from typing import NamedTuple

from leaklint.finding import Place
from leaklint.reports.text import visible

_MOST_LINES = 7
_MOST_CHARACTERS = 200  # before, in and after the marked stretch of one line
ELLIPSIS = "..."


class Line(NamedTuple):
    """One source line, safe to show. Without a number it stands for lines left out."""

    number: int | None
    before: str
    marked: str = ""
    after: str = ""


def excerpt(place: Place) -> list[Line]:
    """The statement at `place`, without the indentation that all its lines share."""
    first = place.statement_line
    numbers = _numbers_to_show(range(first, first + len(place.statement)), place.line)
    sources = {number: place.statement[number - first] for number in numbers if number is not None}
    margin = min((len(_indentation(source)) for source in sources.values() if source.strip()), default=0)
    return [
        Line(None, ELLIPSIS) if number is None else _line(number, sources[number], margin, place)
        for number in numbers
    ]


def _numbers_to_show(numbers: range, focus: int) -> list[int | None]:
    """All of a short statement; of a long one its two ends and the lines from `focus` on."""
    if len(numbers) <= _MOST_LINES:
        return list(numbers)
    kept = {numbers[0], *range(focus, focus + 4), numbers[-1]}
    shown: list[int | None] = []
    for number in numbers:
        # An ellipsis in place of a single line would save nothing.
        if number in kept or {number - 1, number + 1} <= kept:
            shown.append(number)
        elif shown[-1] is not None:
            shown.append(None)
    return shown


def _indentation(source: str) -> str:
    return source[: len(source) - len(source.lstrip(" \t"))]


def _line(number: int, source: str, margin: int, place: Place) -> Line:
    source = source.rstrip(" \t\r\n")
    start = end = len(source)
    if place.line <= number <= place.end_line:
        start = max(place.column - 1 if number == place.line else 0, len(_indentation(source)))
        if number == place.end_line:
            end = max(start, place.end_column - 1)
    pieces = source[margin:start], source[start:end], source[end:]
    return Line(number, *(visible(_shortened(piece)) for piece in pieces))


def _shortened(text: str) -> str:
    if len(text) <= _MOST_CHARACTERS:
        return text
    end = _MOST_CHARACTERS // 4
    return f"{text[:end]} {ELLIPSIS} {text[-end:]}"
