import shutil
import subprocess

import pytest
from documents.samples import prose, read_cells, read_text

from leaklint.documents.diffs import diff_cells, diff_documents
from leaklint.documents.reading import read_document


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("path", "old"),
    [
        ("a.py", b"a\nold\nb\n"),
        ("a.py", b"a\r\nold\r\nb\r\n"),
        ("a.py", b"a\rold\rb\r"),
        ("a.py", b"\xef\xbb\xbfold\n"),
        ("a.py", b"a\nold"),
        ("a.py", b"old\nb"),
        ("a.py", b"# coding: latin-1\nold = '\xe9'\n"),
        ("a.py", "\f\nold = '\u2028'\n".encode()),
        ("my model [é].py", b"old\n"),
        ('a "b"\t.py', b"old\n"),
        ("a.qmd", b"Text\n```{python}\nold\n```\n"),
    ],
)
def test_git_applies_the_patch(tmp_path, path, old):
    new = old.replace(b"old", b"new")
    (tmp_path / path).write_bytes(old)
    patch = diff_documents(read_document(path, old), read_document(path, new))
    command = ["git", "-c", "core.autocrlf=false", "apply"]
    subprocess.run(command, cwd=tmp_path, input=patch.encode(errors="surrogateescape"), check=True)
    assert (tmp_path / path).read_bytes() == new


def test_a_notebook_is_compared_cell_by_cell():
    before = read_cells(prose("x"), "a\nb\nc", "same", "d")
    after = read_cells(prose("x"), "a\nb\nc\ne", "same", "")
    hunks = "@@ cell 2, line 3 @@\n c\n+e\n@@ cell 4, line 1 @@\n-d\n"
    assert diff_cells(before, after, 1) == hunks
    assert diff_documents(before, after).startswith(
        "--- a/a.ipynb\n+++ b/a.ipynb\n@@ cell 2, line 1 @@\n a\n"
    )


def test_the_small_diff_of_a_text_file_counts_its_lines():
    before, after = (read_text("a.py", f"a\r\n# %%\r\n{name}\r\nb\r\n") for name in ("old", "new"))
    assert diff_cells(before, after, 0) == "@@ line 3 @@\n-old\n+new\n"


@pytest.mark.parametrize("document", [read_cells("a"), read_text("a.py", "a")])
def test_no_change_gives_no_diff(document):
    assert diff_documents(document, document) == diff_cells(document, document, 3) == ""
