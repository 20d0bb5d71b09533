import ast
import sys

import pytest
from documents.samples import code_of, read_cells, read_text

from leaklint.documents.errors import Unreadable
from leaklint.documents.limits import MAX_BLOCKS, MAX_BYTES, MAX_CELLS, MAX_LINES, MAX_TOKENS
from leaklint.documents.reading import load_document

DEEP = {
    "sum": lambda size: "x = " + " + ".join(["X['a']"] * size),
    "sum on many lines": lambda size: "x = (" + "+\n".join("a" * size) + ")",
    "chain": lambda size: "x = X" + ".f(0)" * size,
    "elif": lambda size: "\nel".join(["if a == 1:\n    x = 1"] * size),
    "signs": lambda size: "-" * size + "x",
    "decorator": lambda size: "class A:\n  @f(" + "+".join("a" * size) + ")\n  def g(): pass",
    "default": lambda size: "def f(a=" + "+".join("a" * size) + "): pass",
}


@pytest.fixture
def raised_recursion_limit():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1_000_000)
    yield 1_000_000
    sys.setrecursionlimit(limit)


@pytest.mark.parametrize("shape", DEEP)
def test_a_thousand_terms_calls_or_branches_are_read(shape):
    [cell] = read_text("a.py", DEEP[shape](1000)).cells
    assert sum(1 for _ in ast.walk(cell.tree)) > 1000


@pytest.mark.parametrize("size", [2600, 20_000])
@pytest.mark.parametrize("shape", DEEP)
def test_deeper_trees_are_refused(shape, size):
    with pytest.raises(Unreadable, match="limit of 2,500"):
        read_text("a.py", DEEP[shape](size))


def test_a_raised_recursion_limit_does_not_crash_the_parser(raised_recursion_limit):
    with pytest.raises(Unreadable, match="limit of 2,500"):
        read_text("a.py", "+".join("a" * 200_000))
    assert sys.getrecursionlimit() == raised_recursion_limit


def test_deep_code_is_read_from_deep_in_the_stack(raised_recursion_limit):
    def descend(levels):
        return descend(levels - 1) if levels else read_text("a.py", DEEP["chain"](1000))

    assert len(descend(5000).cells) == 1


def test_a_cell_that_is_too_deep_costs_only_itself():
    document = read_cells(DEEP["sum"](2600), "x")
    assert code_of(document) == ["x"]
    assert "limit of 2,500" in document.problems[0].message


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("x = " + "(" * 1000 + "1" + ")" * 1000, "limit of 200"),
        ("".join(" " * level + "if x:\n" for level in range(120)), "limit of 99"),
        ("x\n" * (MAX_LINES + 1), "limit of 50,000"),
        ("# %%\nx\n" * (MAX_CELLS + 1), "limit of 5,000"),
        ("1," * MAX_TOKENS, "tokens"),
    ],
    ids=["brackets", "indents", "lines", "cells", "tokens"],
)
def test_a_refusal_names_its_limit(text, says):
    with pytest.raises(Unreadable, match=says):
        read_text("a.py", text)


@pytest.mark.parametrize("marker", ["# %%\nx\n", "# %%\n!ls\n"])
def test_a_text_notebook_may_reach_the_limit_on_cells(marker, monkeypatch):
    monkeypatch.setattr("leaklint.documents.limits.MAX_CELLS", 3)
    assert len(read_text("a.py", marker * 3).cells) == 3


def test_the_limits_count_over_all_cells_of_a_notebook():
    assert len(read_cells(*["#\n" * (MAX_LINES // MAX_CELLS)] * MAX_CELLS).cells) == MAX_CELLS
    with pytest.raises(Unreadable, match="limit of 5,000"):
        read_cells(*["x"] * (MAX_CELLS + 1))
    with pytest.raises(Unreadable, match="limit of 50,000"):
        read_cells("x\n" * MAX_LINES, "x")


def test_blocks_without_code_have_a_limit_too():
    with pytest.raises(Unreadable, match="limit of 100,000"):
        read_text("a.qmd", "```\n```\n" * (MAX_BLOCKS + 1))
    with pytest.raises(Unreadable, match="limit of 100,000"):
        read_cells(*[None] * (MAX_BLOCKS + 1))


def test_a_long_string_is_one_token():
    assert len(read_text("a.py", f"data = '{'a,' * MAX_TOKENS}'").cells) == 1


def test_a_huge_file_is_refused(tmp_path):
    file = tmp_path / "a.ipynb"
    with file.open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    with pytest.raises(Unreadable, match="200 MB"):
        load_document(file, "a.ipynb")
