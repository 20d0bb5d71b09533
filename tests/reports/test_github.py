from reports.samples import BROKEN_SCRIPT, SKIPPED_CELL, finding, place, report, scaler_leak, script_error

from leaklint.reports import render


def test_a_notebook_is_annotated_on_its_line_on_disk():
    [line] = render("github", report(scaler_leak())).splitlines()
    assert line.startswith(
        "::warning file=churn.ipynb,line=41,title=LL101 fit-before-split::In cell 3, line 2: `scaler` learns"
    )
    assert "%0A3. `X_test` is split off (cell 4, line 1)" in line


def test_a_script_has_columns():
    assert render("github", report(script_error())).startswith(
        "::error file=src/train.py,line=12,endLine=12,col=1,endColumn=16,title=LL204 train-on-test-data::"
    )


def test_escapes():
    note = finding(place("x", path="a,b:c%\n.ipynb"), level="note", message="5%, or: so", help="")
    assert render("github", report(note)) == (
        "::notice file=a%2Cb%3Ac%25%0A.ipynb,line=41,title=LL101 fit-before-split"
        "::In cell 3, line 2: 5%25, or: so.\n"
    )


def test_problems_are_annotated():
    assert render("github", report(problems=[SKIPPED_CELL, BROKEN_SCRIPT])).splitlines() == [
        "::warning file=draft.ipynb,title=Not checked by leaklint::In cell 3: invalid syntax; cell skipped",
        "::error file=old.py,line=7,title=Not checked by leaklint::invalid syntax",
    ]
