import pytest
from documents.samples import CALL, LAYOUTS, code, find_call, notebook, prose, read_text

from leaklint.documents.editing import apply_edits
from leaklint.documents.errors import Unwritable
from leaklint.documents.model import Edit
from leaklint.documents.reading import read_document
from leaklint.documents.writing import confirm_valid


def replace_call(path, data, text):
    document = read_document(path, data)
    cell, call, _ = find_call(document)
    return apply_edits(document, [Edit(cell.index, *cell.span(call), text)])


@pytest.mark.parametrize("source", [CALL, f"%%time\nt = 'é\u2028'\n%time x = {CALL}\n\ny = 1\n"], ids=ascii)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_notebook_comes_out_as_its_own_editor_would_write_it(layout, source):
    def written(source):
        output = {"name": "stdout", "output_type": "stream", "text": [CALL]}
        return LAYOUTS[layout](notebook(prose("Größe"), code("a\nb", outputs=[output]), source, "z"))

    new = 'fit(\n    "größe\\t")'
    fixed = replace_call("a.ipynb", written(source), new)
    assert fixed == written(source.replace(CALL, new))
    confirm_valid(written(source), fixed)


def test_odd_json_outside_the_edited_lines_keeps_its_bytes():
    template = (
        '{"metadata":{"n": 1.50, "e":1E3, "s": "\\ud83d\\/"},\n"cells" : [ {"source":"old", "source" : '
        '[ "a \\u003c 1\\n" , "@" ] ,"cell_type":"code","trusted":true} ] }  '
    )
    fixed = replace_call("a.ipynb", template.replace("@", CALL).encode(), "b\nc")
    assert fixed == template.replace("@", 'b\\n" , "c').encode()


def test_a_lone_surrogate_in_an_edited_line_stays_an_escape():
    data = LAYOUTS["jupyter"](notebook(f"t = 'é\ud83d'; {CALL}"))
    assert replace_call("a.ipynb", data, "x") == data.replace(CALL.encode(), b"x")


def test_several_cells_are_edited_at_once():
    write = LAYOUTS["jupyter"]
    document = read_document("a.ipynb", write(notebook("a", "(", "b", "c")))
    edits = [Edit(2, 0, 1, ""), Edit(0, 1, 1, "\nx"), Edit(0, 1, 1, "\ny"), Edit(0, 0, 1, "w")]
    assert apply_edits(document, edits) == write(notebook("w\nx\ny", "(", "b", ""))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=ascii)
@pytest.mark.parametrize(
    ("path", "text", "encoding"),
    [
        ("a.py", f"\f\nt = 'é'\nx = {CALL}", "utf-8"),
        ("a.py", f"x = {CALL}\n", "utf-8-sig"),
        ("a.py", f"# coding: latin-1\nt = 'é'; x = {CALL}\n", "latin-1"),
        ("a.py", f"# %%\na\n# %%\nx = {CALL}\n# %%\nb\n", "utf-8"),
        ("a.py", f"app = marimo.App()\n@app.cell\ndef _():\n    x = {CALL}\n    return\n", "utf-8"),
        ("a.qmd", f"# Coding: é\n```{{python}}\n%time x = {CALL}\n```\nEnd", "utf-8-sig"),
        ("a.md", f"# coding: style\n```{{code-cell}}\n:tags: [a]\nx = {CALL}\n```\n", "utf-8"),
    ],
)
def test_text_keeps_its_encoding_and_line_ends(path, text, encoding, line_end):
    def written(text):
        return text.replace("\n", line_end).encode(encoding)

    new = "f(\n'ß')"
    assert replace_call(path, written(text), new) == written(text.replace(CALL, new))


def test_mixed_line_ends_are_kept_and_new_lines_follow_their_neighbour():
    fixed = replace_call("a.py", f"a\n{CALL}\r\nb\n".encode(), "x\ny")
    assert fixed == b"a\nx\r\ny\r\nb\n"


def test_the_fence_after_a_cell_stays_on_its_own_line():
    document = read_text("a.qmd", "```{python}\na\n```\n")
    assert apply_edits(document, [Edit(0, 2, 2, "b")]) == b"```{python}\na\nb\n```\n"


def test_text_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(Unwritable, match="iso-8859-1, cannot hold"):
        replace_call("a.py", f"# coding: latin-1\n{CALL}".encode(), "身長")


@pytest.mark.parametrize("edits", [[Edit(0, 0, 3, ""), Edit(0, 2, 4, "")], [Edit(0, 0, 9, "")]])
def test_edits_that_overlap_or_leave_their_cell_are_a_mistake(edits):
    with pytest.raises(ValueError, match="edit"):
        apply_edits(read_text("a.py", "x = 1"), edits)
