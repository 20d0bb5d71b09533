import ast
import contextlib

from documents.samples import CALL, LAYOUTS, assert_call_is_placed, notebook, prose, read_cells
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklint.documents.comments import comments
from leaklint.documents.editing import apply_edits
from leaklint.documents.errors import Unreadable
from leaklint.documents.model import Edit
from leaklint.documents.notebook_json import NotebookJson
from leaklint.documents.reading import read_document

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)

FRAGMENTS = [
    *"x=()[]{}:;,?!%#\\'\"é📈\ud83d",
    *["'''", "10L", "<>", ">>>", "...", "f'", 'f"{', "pass"],
    *["\n", "\n", "\n", " ", "  ", "\t", "\f", "\r", "\\\n", "\u2028", "if x:", "print ", "raise ", "f(x)"],
    *["%time ", "%%time\n", "%run ", "!ls", "x = ", "cd ", "\n# %%\n", "\n# MAGIC %run ", "\n```\n"],
]
WRAPPERS = [
    ("a.py", "@"),
    ("a.py", "# %%\n@"),
    ("a.py", "# Databricks notebook source\n@"),
    ("a.py", "app = marimo.App()\n@app.cell\ndef _():\n  @"),
    ("a.qmd", "```{python}\n@\n```\n"),
    ("a.md", "```{code-cell}\n@\n```\n"),
]
HARMLESS = ["", "# it's (", "!echo don't (", "%pwd", "x?", "x = !ls", "print 'é'", "s = '''\n!ls\n'''"]
noise = st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join)


def assert_places_lie_in_the_source(document):
    for cell in document.cells:
        lines = dict(enumerate(cell.source.split("\n"), cell.first_line))
        for line, column, _ in comments(cell):
            assert lines[line][column - 1] == "#"
        for statement in cell.tree.body:
            for node in ast.walk(statement):
                if isinstance(node, ast.stmt | ast.expr):
                    place = cell.place(node, statement)
                    assert (place.line, place.column) <= (place.end_line, place.end_column)
                    assert place.end_column <= len(lines[place.end_line]) + 1
                    assert place.statement[0] == lines[place.statement_line]


@quick
@given(noise)
def test_any_cell_is_read_or_named_as_a_problem(source):
    document = read_cells(source)
    assert len(document.cells) + len(document.problems) == 1 or "%%" in source
    assert_places_lie_in_the_source(document)


@quick
@given(st.sampled_from(WRAPPERS), noise)
def test_any_text_is_read_or_refused(wrapper, text):
    path, template = wrapper
    data = text.join(template.rsplit("@", 1)).encode(errors="replace")
    with contextlib.suppress(Unreadable):
        document = read_document(path, data)
        assert_places_lie_in_the_source(document)
        assert apply_edits(document, [Edit(cell.index, 0, 0, "") for cell in document.cells]) == data


@quick
@given(
    st.lists(st.sampled_from(HARMLESS), max_size=5),
    st.sampled_from(["", "%time ", "y = %time ", "t = '📈'; ", "print ", "%prun -q y = "]),
    st.sampled_from(["", "  ", "\t", ">>> "]),
)
def test_masks_never_move_a_place(above, before, margin):
    source = "\n".join(margin + line for line in [*above, before + CALL])
    assert_call_is_placed(read_cells(source), source)


@quick
@given(st.sampled_from(sorted(LAYOUTS)), st.text().map(lambda text: text.replace("\r", "")), st.data())
def test_an_edit_changes_only_its_cells_source(layout, text, data):
    source = "# é\n\nx = 1\n"
    start = data.draw(st.integers(0, len(source)))
    end = data.draw(st.integers(start, len(source)))
    before = LAYOUTS[layout](notebook(prose("é"), source, "last"))
    after = apply_edits(read_document("a.ipynb", before), [Edit(0, start, end, text)])
    edited = source[:start] + text + source[end:]
    assert NotebookJson(after).source(2).replace("\r\n", "\n") == edited
    assert NotebookJson(after).with_sources({2: ""}) == NotebookJson(before).with_sources({2: ""})
