"""Python files: plain scripts, and notebooks whose cells are marked by comments."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterable

from leaklint.documents.chunks import CONFLICT, Chunk, conflict_line, notebook_of, tags_in
from leaklint.documents.errors import Unparsable, Unreadable
from leaklint.documents.limits import require_cell_count, require_code_size
from leaklint.documents.masks import Mask
from leaklint.documents.model import Cell, Document
from leaklint.documents.parsing import parse_python, parse_script, top_line
from leaklint.documents.text import split_lines
from leaklint.finding import Problem

_DATABRICKS_HEADER = "# Databricks notebook source"
_DATABRICKS_MARKER = "# COMMAND ----------"
_PERCENT_MARKERS = ("# %%", "#%%")


def read_script(path: str, data: bytes, text: str) -> Document:
    require_code_size(path, [text])
    if text.startswith(_DATABRICKS_HEADER):
        document = _read_databricks(path, data, text)
    elif "marimo.App(" in text and re.search(r"^\w+ = marimo\.App\(", text, re.MULTILINE):
        from leaklint.documents.marimo import marimo_notebook

        document = marimo_notebook(_read_plain(path, data, text))
    elif "%%" in text and re.search(r"^# ?%%(?!%)", text, re.MULTILINE):
        document = _read_percent(path, data, text)
    else:
        document = _read_plain(path, data, text)
    if document.problems:
        _refuse_conflict(path, text)
    return document


def _refuse_conflict(path: str, text: str) -> None:
    if line := conflict_line(text):
        raise Unreadable(Problem(path, CONFLICT, line=line))


def _read_plain(path: str, data: bytes, text: str) -> Document:
    try:
        tree, masked = parse_script(text)
    except Unparsable as error:
        _refuse_conflict(path, text)
        raise Unreadable(Problem(path, error.message, line=error.line)) from None
    return Document(path, data, [Cell(path, 0, None, text, 1, tree, masked=masked)], is_notebook=False)


def _read_databricks(path: str, data: bytes, text: str) -> Document:
    lines = split_lines(text)
    chunks = _cut(lines, _marker_lines(lines, _DATABRICKS_MARKER))
    return notebook_of(path, data, [chunk._replace(masks=_uncomment_run(chunk.source)) for chunk in chunks])


def _uncomment_run(source: str) -> list[Mask]:
    """Databricks saves a cell that opens with a magic as comments."""
    run = re.search(r"^# MAGIC +%run\b.*(?:\n# MAGIC.*)*", source, re.MULTILINE)
    if not run:
        return []
    prefixes = re.compile(r"^# MAGIC *(?=%run\b|[\"'./]|$)", re.MULTILINE).finditer(source, *run.span())
    return [Mask(*prefix.span()) for prefix in prefixes]


def _read_percent(path: str, data: bytes, text: str) -> Document:
    """A file that runs as a script is cut only between statements: a marker in a block or string is none."""
    lines = split_lines(text)
    markers = _marker_lines(lines, _PERCENT_MARKERS)
    try:
        body = parse_python(text).body
    except Unparsable:
        return notebook_of(path, data, _cut(lines, markers))

    ends = [statement.end_lineno or 0 for statement in body]
    following = ((marker, bisect_left(ends, marker)) for marker in markers)
    cuts = {marker: at for marker, at in following if at == len(body) or top_line(body[at]) > marker}
    require_cell_count(path, len(cuts))
    bounds = [0, *cuts.values(), len(body)]
    cells = []
    for index, chunk in enumerate(_cut(lines, cuts)):
        tree = ast.Module(body[bounds[index] : bounds[index + 1]], [])
        cells.append(Cell(path, index, None, chunk.source, chunk.first_line, tree, chunk.tags))
    return Document(path, data, cells, is_notebook=bool(cuts))


def _marker_lines(lines: list[str], markers: str | tuple[str, ...]) -> list[int]:
    return [number for number, line in enumerate(lines, 1) if line.startswith(markers)]


def _cut(lines: list[str], markers: Iterable[int]) -> list[Chunk]:
    """The text before, between and after the marker lines."""
    above = [0, *markers]
    return [
        Chunk("".join(lines[start : end - 1]), start + 1, tags=tags_in(lines[start - 1]) if start else ())
        for start, end in zip(above, [*above[1:], len(lines) + 1], strict=True)
    ]
