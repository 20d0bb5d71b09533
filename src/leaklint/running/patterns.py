"""Path patterns in the syntax of .gitignore."""

import re
from collections.abc import Iterable
from pathlib import Path

from leaklint.running.errors import SettingsError
from leaklint.running.paths import relative_name


class Patterns:
    """Patterns that are relative to one folder."""

    def __init__(self, base: Path, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._base = base
        self._spec = GitIgnoreSpec.from_lines(lines)

    def verdict(self, path: Path, *, is_folder: bool = False) -> bool | None:
        """True if the path is matched, False if a `!` pattern takes it back, None if no line speaks of it."""
        if path == self._base:
            return None
        return self._spec.check_file(relative_name(path, self._base) + ("/" if is_folder else "")).include


def typed_patterns(base: Path, lines: Iterable[str]) -> Patterns:
    """Patterns from a setting or an option, where people also write `./old` and whole paths."""
    anchored = []
    for line in lines:
        if not _is_valid(line):
            raise SettingsError(f"`{line}` is not a valid pattern; write it as in .gitignore, with `/`")
        anchored.append(re.sub(rf"^(\.|{re.escape(base.as_posix())})/", "/", line))
    return Patterns(base, anchored)


def git_patterns(base: Path, file: Path) -> Patterns:
    lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    return Patterns(base, filter(_is_valid, lines))  # to Git, an invalid line matches nothing


def _is_valid(line: str) -> bool:
    try:
        Patterns(Path(), [line])
    except (ValueError, re.error):
        return False
    return True
