"""`# leaklint: ignore[...]` comments and the `leaklint-ignore` cell tag."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from leaklint.catalogue import RULES
from leaklint.documents.comments import comments
from leaklint.documents.model import Cell, Document
from leaklint.finding import Finding, Place
from leaklint.running.errors import SettingsError, unknown
from leaklint.running.selection import parse_selector, split_words
from leaklint.running.statements import CellIndex

CELL_TAG = "leaklint-ignore"
UNUSED_IGNORE = "LL001"
VERBS = ("ignore", "ignore-cell", "ignore-file")
DIRECTIVE = re.compile(r"#\s*leaklint\s*:\s*(?P<verb>[\w-]+)(?:\s*\[(?P<rules>[^\]]*)(?P<closed>\])?)?", re.I)


@dataclass(eq=False, slots=True)
class Comment:
    place: Place
    verb: str
    rules: dict[str, frozenset[str]] | None  # the codes that each word stands for; None: every rule
    mistake: str | None
    line: int  # the line of code that it speaks of
    silenced_codes: set[str] = field(default_factory=set)

    def names(self, code: str) -> bool:
        return self.rules is None or any(code in codes for codes in self.rules.values())


class Silencer:
    """The comments and tags of one checked file and of the modules that it imports."""

    def __init__(self, checked: Document, imported: Iterable[Document], cells: CellIndex) -> None:
        self._checked = checked
        self._cells = cells
        self._comments: list[Comment] = []
        self._by_file: dict[str, list[Comment]] = {}
        self._by_cell: dict[Cell, list[Comment]] = {}
        self._by_line: dict[tuple[Cell, int], list[Comment]] = {}
        for document in (checked, *imported):
            for cell in document.cells:
                for comment in _directives(cell):
                    self._add(comment, cell)

    def _add(self, comment: Comment, cell: Cell) -> None:
        self._comments.append(comment)
        match comment.verb:
            case "ignore":
                self._by_line.setdefault((cell, comment.line), []).append(comment)
            case "ignore-cell":
                self._by_cell.setdefault(cell, []).append(comment)
            case "ignore-file":
                self._by_file.setdefault(cell.path, []).append(comment)

    def silences(self, finding: Finding) -> bool:
        """Also records which comments did it."""
        near, tagged = list(self._by_file.get(self._checked.path, [])), False
        for place in (finding.place, *(step.place for step in finding.trace if step.role == "call")):
            near += self._by_file.get(place.path, [])
            if cell := self._cells.at(place):
                tagged |= CELL_TAG in cell.tags
                near += self._by_cell.get(cell, [])
                for line in range(place.statement_line, place.statement_line + len(place.statement)):
                    near += self._by_line.get((cell, line), [])
        matching = [comment for comment in near if comment.names(finding.code)]
        for comment in matching:
            comment.silenced_codes.add(finding.code)
        return tagged or bool(matching)

    def used_in_imports(self) -> list[Place]:
        """Comments in other files that this one needs, though those files alone may not."""
        return [each.place for each in self._comments if each.silenced_codes and not self._is_own(each)]

    def notes(self, *, fully_checked: bool) -> Iterator[Finding]:
        """Call this after `silences` has seen every finding. Unchecked code may be what a comment is for."""
        for comment in filter(self._is_own, self._comments):
            if comment.mistake:
                yield _note(comment, comment.mistake, "Write it as `# leaklint: ignore[LL101] reason`")
            elif fully_checked:
                yield from _unused(comment)

    def _is_own(self, comment: Comment) -> bool:
        return comment.place.path == self._checked.path


def _unused(comment: Comment) -> Iterator[Finding]:
    rules = comment.rules or {}
    if any(UNUSED_IGNORE in codes and len(codes) == 1 for codes in rules.values()):
        return  # the author has said that it may go unused
    idle = ", ".join(f"`{word}`" for word, codes in rules.items() if not codes & comment.silenced_codes)
    if not comment.silenced_codes:
        yield _note(comment, "this comment silences nothing", "Remove it, or move it to the reported line")
    elif idle:
        yield _note(comment, f"this comment silences no finding of {idle}", f"Remove {idle} from it")


def _note(comment: Comment, message: str, advice: str) -> Finding:
    return Finding(comment.place, UNUSED_IGNORE, RULES[UNUSED_IGNORE].name, "note", message, advice)


def _directives(cell: Cell) -> Iterator[Comment]:
    if "leaklint" not in cell.source.lower():  # most cells need no tokenising
        return
    lines = dict(enumerate(cell.source.split("\n"), cell.first_line))
    found = comments(cell)
    alone = {line for line, column, _ in found if not lines[line][: column - 1].strip()}
    for line, column, text in found:
        for match in DIRECTIVE.finditer(text):
            code_line = line
            while code_line in alone:  # a reason may go on over more lines
                code_line += 1
            start, end = column + match.start(), column + match.end()
            file_line = cell.json_line(line) if cell.json_line else line
            place = Place(cell.path, cell.number, line, start, line, end, file_line, line, (lines[line],))
            rules, mistake = _rules(match)
            yield Comment(place, match["verb"].lower(), rules, mistake, code_line)


def _rules(directive: re.Match[str]) -> tuple[dict[str, frozenset[str]] | None, str | None]:
    """The rules that a directive names, and what is wrong with it. A mistake never silences more."""
    if directive["verb"].lower() not in VERBS:
        return {}, unknown("directive", directive["verb"], VERBS)
    if directive["rules"] is None:
        if re.match(r"\W*LL\d", directive.string[directive.end() :], re.I):
            return {}, "the rules of this comment are not in square brackets"
        return None, None
    if not directive["closed"]:
        return {}, "this comment has no closing `]`"
    rules, mistake = {}, None
    for word in split_words(directive["rules"]):
        try:
            rules[word] = parse_selector(word).codes
        except SettingsError as error:
            mistake = str(error)
    return rules, mistake
