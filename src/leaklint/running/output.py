"""What goes to standard output, to standard error and to the --output file."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from leaklint.reports import Report, render, statistics
from leaklint.reports.summary import closing_lines
from leaklint.reports.terminal import print_report
from leaklint.reports.text import counted, problem_line, visible
from leaklint.running.errors import SettingsError
from leaklint.running.options import Options
from leaklint.running.paths import project_root, relative_name

FOR_PEOPLE = ("full", "concise")


def show_report(report: Report, options: Options, stream: TextIO) -> None:
    if options.output:
        _write_file(options.output, render(options.format_name, report))
    elif options.format_name not in FOR_PEOPLE:
        _write_bytes(stream, _utf8(render(options.format_name, report)))
        if options.statistics:
            sys.stderr.write(statistics.render(report))
        elif options.format_name != "json" or report.fixed or not (report.files_checked or report.problems):
            _tell([*map(problem_line, report.problems), *closing_lines(report)])
        return
    if options.statistics:
        stream.write(statistics.render(report))
    elif options.format_name == "concise":
        stream.write(render("concise", report))
    else:
        print_report(report, stream)


def show_diffs(diffs: Sequence[str], report: Report) -> None:
    """A terminal gets text that cannot drive it; a pipe gets the exact patch."""
    patch = "".join(diffs)
    if sys.stdout.isatty():
        sys.stdout.write("\n".join(visible(line.removesuffix("\r")) for line in patch.split("\n")))
    else:
        _write_bytes(sys.stdout, patch.encode("utf-8", "surrogateescape"))
    _tell(map(problem_line, report.problems))
    if diffs:
        _tell([f"`--fix` would rewrite {counted(len(diffs), 'file')}. Scores will change."])
    elif report.findings:
        left = counted(len(report.findings), "finding")
        _tell([f"No automatic rewrites. Run without `--diff` to see {left}."])
    else:
        _tell(closing_lines(report))


def pass_on(data: bytes) -> None:
    """The code that came on standard input, fixed or not: an editor puts it in place of its own."""
    _write_bytes(sys.stdout, data)


def show_baseline(file: Path, *, in_use: bool) -> None:
    here = Path.cwd()
    message = f"Wrote {relative_name(file, here)}."
    if not in_use:
        setting = f'baseline = "{relative_name(file, project_root(here) or here)}"'
        message += (
            f" To use it, put `{setting}` in leaklint.toml or under [tool.leaklint], or pass `--baseline`."
        )
    _tell([visible(message)])


def _tell(lines: Iterable[str]) -> None:
    sys.stderr.writelines(f"{line}\n" for line in lines)


def _utf8(text: str) -> bytes:
    """Programs expect UTF-8, whatever the terminal's encoding is."""
    return text.encode("utf-8", "backslashreplace")


def _write_bytes(stream: TextIO, data: bytes) -> None:
    stream.buffer.write(data)
    stream.flush()


def _write_file(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(_utf8(text))
    except OSError as error:
        raise SettingsError(
            f"{relative_name(file, Path.cwd())}: cannot be written: {error.strerror}"
        ) from None
