from reports.samples import BROKEN_SCRIPT, report, scaler_leak, script_error

from leaklint.reports import render


def test_one_line_for_each_finding_and_problem():
    text = render("concise", report(scaler_leak(fix=None), script_error(), problems=[BROKEN_SCRIPT]))
    assert text.splitlines() == [
        "churn.ipynb:cell 3:2:5: LL101 [warning] `scaler` learns from all rows of `X`, which is split later",
        "src/train.py:12:1: LL204 [error] `model` is trained on its test rows",
        "old.py:7: problem: invalid syntax",
        "Checked 1 file: 1 error, 1 warning.",
        "1 file could not be checked.",
    ]
