"""What holds for every format."""

import subprocess
import sys

import pytest
from reports.samples import finding, place, report

from leaklint.finding import Fix, Problem, Step
from leaklint.reports import FORMATS, render


@pytest.mark.parametrize("format_name", FORMATS)
def test_control_characters_never_reach_the_output(format_name):
    unsafe = "\x1b[2J\x07\r\x9b\u202e\u2066\u2028\ud83d"
    at = place(f"fit(X)  # {unsafe}", "fit(X)", path="a\x1b\u202e\udcff.py", cell=None)
    steps = (Step(at, "learn", unsafe), Step(place(unsafe), "score", unsafe))
    leak = finding(at, message=f"`{unsafe}`", help=unsafe, trace=steps, fix=Fix(True, f"+{unsafe}x\n"))
    text = render(format_name, report(leak, problems=[Problem("b\x1b.py", unsafe)]))
    assert not set(text) & set("\x1b\x07\r\x9b\u202e\u2066\u2028\ud83d\udcff")
    assert "&#8238;" not in text
    assert "u202e" in text


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_clean_report_does_not_import_rich(format_name):
    program = (
        "import sys; from leaklint.reports import Report, render;"
        f"render({format_name!r}, Report(1, [], [], hidden_notes=2));"
        "print('rich' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
