"""Python files: plain scripts, and notebooks whose cells are marked by comments."""

import ast
import re
from bisect import bisect_left
from itertools import pairwise

from leaklint.documents.chunks import Chunk, notebook_of, tags_in
from leaklint.documents.errors import Unparsable, Unreadable
from leaklint.documents.limits import require_cell_count, require_code_size
from leaklint.documents.masks import Mask
from leaklint.documents.model import Cell, Document
from leaklint.documents.parsing import parse_script, top_line
from leaklint.documents.text import split_lines
from leaklint.finding import Problem

_DATABRICKS_HEADER = "# Databricks notebook source"
_DATABRICKS_MARKER = "# COMMAND ----------"
_PERCENT_MARKERS = ("# %%", "#%%")


def read_script(path: str, data: bytes, text: str) -> Document:
    require_code_size(path, [text])
    if text.startswith(_DATABRICKS_HEADER):
        return _read_databricks(path, data, text)
    if "marimo.App(" in text and re.search(r"^\w+ = marimo\.App\(", text, re.MULTILINE):
        from leaklint.documents.marimo import marimo_notebook

        return marimo_notebook(_read_plain(path, data, text))
    if "%%" in text and re.search(r"^# ?%%", text, re.MULTILINE):
        return _read_percent(path, data, text)
    return _read_plain(path, data, text)


def _read_plain(path: str, data: bytes, text: str) -> Document:
    try:
        tree, masked = parse_script(text)
    except Unparsable as error:
        raise Unreadable(Problem(path, error.message, line=error.line)) from None
    return Document(path, data, [Cell(path, 0, None, text, 1, tree, masked=masked)], is_notebook=False)


def _read_databricks(path: str, data: bytes, text: str) -> Document:
    lines = split_lines(text)
    chunks = _cut(lines, _marker_lines(lines, _DATABRICKS_MARKER))
    return notebook_of(path, data, [chunk._replace(masks=_uncomment_run(chunk.source)) for chunk in chunks])


def _uncomment_run(source: str) -> list[Mask]:
    """Databricks saves a cell that opens with a magic as comments."""
    magic = re.search(r"^# MAGIC +(\S+).*(?:\n# MAGIC.*)*", source, re.MULTILINE)
    if not magic or magic[1] != "%run":
        return []
    prefixes = re.compile(r"^# MAGIC *(?=%run\b|[\"'./]|$)", re.MULTILINE).finditer(source, *magic.span())
    return [Mask(*prefix.span()) for prefix in prefixes]


def _read_percent(path: str, data: bytes, text: str) -> Document:
    """A file that parses as a whole is cut only between statements, not in a block or a string."""
    lines = split_lines(text)
    markers = _marker_lines(lines, _PERCENT_MARKERS)
    try:
        whole, parsed = parse_script(text)
    except Unparsable:
        return notebook_of(path, data, _cut(lines, markers))

    body = whole.body
    ends = [statement.end_lineno or 0 for statement in body]
    following = ((marker, bisect_left(ends, marker)) for marker in markers)
    cuts = [marker for marker, at in following if at == len(body) or top_line(body[at]) > marker]
    chunks = _cut(lines, cuts)
    if parsed.text != text:  # cell magics mean something only in their own cell
        return notebook_of(path, data, chunks)

    require_cell_count(path, len(chunks))
    bounds = [*(bisect_left(ends, chunk.first_line) for chunk in chunks), len(body)]
    cells = []
    for index, chunk in enumerate(chunks):
        tree = ast.Module(body[bounds[index] : bounds[index + 1]], [])
        cells.append(Cell(path, index, None, chunk.source, chunk.first_line, tree, chunk.tags))
    return Document(path, data, cells, is_notebook=bool(cuts))


def _marker_lines(lines: list[str], markers: str | tuple[str, ...]) -> list[int]:
    return [number for number, line in enumerate(lines, 1) if line.startswith(markers)]


def _cut(lines: list[str], markers: list[int]) -> list[Chunk]:
    """The text before, between and after the marker lines."""
    return [
        Chunk("".join(lines[above : below - 1]), above + 1, tags=tags_in(lines[above - 1]) if above else ())
        for above, below in pairwise([0, *markers, len(lines) + 1])
        if below > above + 1
    ]
