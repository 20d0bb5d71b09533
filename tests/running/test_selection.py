import pytest
from running.support import codes, write

from leaklint import SettingsError, check_source

FOUR = "LL101()\nLL102()\nLL201()\nLL301()\n"


@pytest.mark.parametrize(
    ("select", "ignore", "expected"),
    [
        (None, "", "LL101 LL102 LL201 LL301"),
        ("LL1", "", "LL101 LL102"),
        ("ll201, tuning", "", "LL201 LL301"),
        ("fit-on-full-data", "", "LL102"),
        (None, "preprocess,LL3", "LL201"),
        ("LL1", "LL101", "LL102"),
        ("LL101", "LL1", "LL101"),
        ("LL,LL101", "LL1", "LL101 LL201 LL301"),
        ("LL101", "fit-before-split", ""),
    ],
)
def test_the_more_precise_selector_decides(select, ignore, expected):
    assert codes(check_source(FOUR, select=select, ignore=ignore)) == expected.split()


def test_an_unknown_rule_names_the_nearest():
    with pytest.raises(SettingsError, match=r"`fit-befor-split`.*`fit-before-split`"):
        check_source("", select="fit-befor-split")


def test_notes_are_counted_until_asked_for():
    hidden = check_source("LL506_note()\n")
    assert (codes(hidden), hidden.hidden_notes) == ([], 1)
    shown = check_source("LL506_note()\n", level="note")
    assert (codes(shown), shown.hidden_notes, shown.failed) == (["LL506"], 0, False)


@pytest.mark.parametrize(("select", "shown"), [("LL506", True), ("unseeded-split", True), ("LL5", False)])
def test_an_exact_selection_is_shown_at_any_level(select, shown):
    assert bool(check_source("LL506_note()\n", select=select).findings) is shown


@pytest.mark.parametrize(
    ("arguments", "status", "shown"),
    [
        ([], 1, ["LL101"]),
        (["--level", "error"], 1, ["LL101"]),
        (["--level", "error", "--fail-on", "error"], 0, []),
        (["--fail-on", "never"], 0, ["LL101"]),
        (["--fail-on", "note"], 1, ["LL101", "LL506"]),
    ],
)
def test_whatever_fails_the_run_is_shown(command, arguments, status, shown):
    write("a.py", "LL101()\nLL506_note()\n")
    done = command(*arguments)
    assert done.status == status
    assert [code for code in ("LL101", "LL506") if f": {code} " in done.out] == shown
