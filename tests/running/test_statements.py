import ast

import pytest
from running.support import notebook, spelt_out

from leaklint.documents.reading import read_document
from leaklint.running.statements import CellIndex, Statements, normalise


def statements(source, name="a.py"):
    document = read_document(name, source.encode())
    index = Statements(CellIndex([document]))
    return [index.normalised(finding.place) for finding in spelt_out(document).findings]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('x=LL101( "a" ,u"b",1E3, .5 )  # why', "x = LL101('a', 'b', 1000.0, 0.5)"),
        ("x = (\n    LL101(a,)\n    .b()\n)", "x = LL101(a).b()"),
        ("(a, b) = LL101('one ' 'text')", "a, b = LL101('one text')"),
        ("x = LL101(f\"{d['a']}\")", "x = LL101(f'{d['a']}')"),
        ("for i in LL101():\n    pass\nelse:\n    pass", "for i in LL101():"),
        ("if a:\n    pass\nelif LL101():\n    pass", "if LL101():"),
        ("if a: b = 1; c = LL101(); d = 2", "c = LL101()"),
        ("try:\n    pass\nexcept E:\n    größe = LL101()", "größe = LL101()"),
        ("match LL101():\n    case _:\n        pass", "match LL101():"),
    ],
)
def test_normal_form(source, expected):
    assert statements(source) == [expected]


def test_magics_and_prompts_are_left_out():
    assert statements(notebook("%time x = LL101()", ">>> x = LL101()"), "a.ipynb") == ["x = LL101()"] * 2


def test_the_tree_keeps_its_blocks():
    [loop] = ast.parse("for i in x:\n    pass").body
    normalise(loop)
    assert len(loop.body) == 1


def test_a_very_long_sum_has_a_form_too():
    terms = [f"c{number}" for number in range(900)]
    plain = statements(f"x = LL101({' + '.join(terms)})")
    assert plain == statements("x = LL101((\n" + "\n+ ".join(terms) + "\n))")
    assert plain != statements(f"x = LL101({' + '.join(terms[1:])})")


def test_an_f_string_that_is_hard_to_write_back_has_a_form_too():
    [form] = statements("x = LL101(f\"{name.strip('\xa0')}\")")
    assert "LL101" in form and "strip" in form
