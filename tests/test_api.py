import pickle
import subprocess
import sys

import pytest
from running.support import LEAKY, codes, notebook, write

import leaklint


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_check_source_finds_a_leak(capsys):
    report = leaklint.check_source(LEAKY)
    [finding] = report.findings
    assert (finding.code, finding.place.path, finding.place.line) == ("LL101", "source.py", 10)
    assert (finding.fix, report.failed, report.files_checked) == (None, True, 1)
    assert capsys.readouterr() == ("", "")


def test_the_name_picks_the_reader():
    [finding] = leaklint.check_source(notebook("%matplotlib inline", LEAKY).encode(), "a.ipynb").findings
    assert finding.place.cell == 2


def test_check_path_takes_a_file_or_a_folder_and_its_result_pickles(tmp_path):
    write("src/train.py", LEAKY)
    report = leaklint.check_path(tmp_path)
    assert codes(report) == ["LL101"]
    assert pickle.loads(pickle.dumps(report)) == leaklint.check_path("src/train.py")


def test_fixes_are_given_on_request_and_change_no_file():
    file = write("train.py", LEAKY)
    [finding] = leaklint.check_path(file, fixes=True).findings
    assert finding.fix.automatic and "X_train" in finding.fix.diff
    assert file.read_text() == LEAKY


def test_what_cannot_be_checked_is_a_problem():
    for report in (
        leaklint.check_path("absent.py"),
        leaklint.check_source("def ("),
        leaklint.check_source("\ud83d"),
    ):
        [problem] = report.problems
        assert problem.fatal and "internal" not in problem.message


def test_a_wrong_level_raises():
    with pytest.raises(leaklint.SettingsError, match="`note`"):
        leaklint.check_source("", level="notes")


def test_every_public_name_exists_and_no_other():
    assert all(getattr(leaklint, name) and name in dir(leaklint) for name in leaklint.__all__)
    assert not hasattr(leaklint, "check")


def test_importing_the_package_loads_nothing_else():
    program = "import leaklint, sys; print(*sorted(m for m in sys.modules if m.startswith('leaklint')))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["leaklint", "leaklint.version"]
