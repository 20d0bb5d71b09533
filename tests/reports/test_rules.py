from io import StringIO

from reports.samples import Terminal
from rich.text import Text

from leaklint.catalogue import RULES, page
from leaklint.reports.rules import print_rule, print_rules


def test_every_rule_is_listed_with_its_summary():
    stream = StringIO()
    print_rules(stream)
    listed = " ".join(stream.getvalue().split())
    for rule in RULES.values():
        assert f"{rule.code} {rule.name} {page(rule.code).summary}" in listed


def test_the_list_fits_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    stream = Terminal()
    print_rules(stream)
    assert max(map(len, stream.getvalue().splitlines())) <= 80


def test_a_pipe_gets_the_page_as_it_is():
    stream = StringIO()
    print_rule("LL101", stream)
    assert stream.getvalue() == page("LL101").markdown


def test_a_terminal_gets_the_page_formatted():
    stream = Terminal()
    print_rule("LL101", stream)
    shown = Text.from_ansi(stream.getvalue()).plain
    assert "X_test = scaler.transform(X_test)" in shown
    assert "```" not in shown
