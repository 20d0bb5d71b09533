"""A named file is checked through the programs that depend on it."""

from pathlib import Path
from textwrap import indent

import pytest
from projects.stages import BALANCE, IMPORTS, JUDGE, LOAD

from leaklint.api import check_source
from leaklint.running import projects
from leaklint.running.arguments import dispatch

HELPER = f"{IMPORTS}def balance(df):\n{indent(BALANCE, '    ')}    return df\n"


def caller(head="from helper import balance", call="balance(df)"):
    return f"{IMPORTS}{head}\n{LOAD}df = {call}\n{JUDGE}"


WAYS = {
    "beside": {"helper.py": HELPER, "a.py": caller()},
    "as a module": {"helper.py": HELPER, "a.py": caller("import helper as h", "h.balance(df)")},
    "by a star": {"helper.py": HELPER, "a.py": caller("from helper import *")},
    "src layout": {
        "src/shop/helper.py": HELPER,
        "src/shop/__init__.py": "",
        "scripts/a.py": caller("from shop.helper import (\n    balance,  # evens out\n)"),
    },
    "handed on by a package": {
        "shop/helper.py": HELPER,
        "shop/__init__.py": "from .helper import balance\n",
        "a.py": caller("import shop", "shop.balance(df)"),
    },
    "in a package's own file": {"shop/__init__.py": HELPER, "shop/a.py": caller("from . import balance")},
    "relative": {"shop/helper.py": HELPER, "shop/b/a.py": caller("from ..helper import balance")},
    "added path": {
        "lib/helper.py": HELPER,
        "old/helper.py": "def balance(df):\n    return df\n",
        "nb/a.ipynb": [caller('sys.path.append("../lib")\nfrom helper import balance')],
    },
    "inserted path": {
        "x/lib/helper.py": HELPER,
        "y/a.py": caller(
            'sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "x" / "lib"))\n'
            "from helper import balance"
        ),
    },
    "path of another machine": {
        "lib/helper.py": HELPER,
        "nb/a.ipynb": [caller('sys.path.append("/home/me/work/lib")\nfrom helper import balance')],
    },
    "run": {"helper.py": HELPER, "a.ipynb": ["%run helper.py", caller("")]},
    "by name": {
        "helper.py": HELPER,
        "a.py": caller("import importlib", 'importlib.import_module("helper").balance(df)'),
    },
    "named in the settings": {
        "steps/helper.py": HELPER,
        "step.yaml": "_target_: steps.helper.balance\n",
        "a.py": caller(
            "import hydra\nfrom omegaconf import OmegaConf",
            'hydra.utils.call(OmegaConf.load("step.yaml"), df)',
        ),
    },
    "through a module without data": {
        "helper.py": HELPER,
        "steps.py": "import helper\ndef prepare(rows):\n    return helper.balance(rows)\n",
        "a.py": caller("from steps import prepare", "prepare(df)"),
    },
}


@pytest.mark.parametrize("way", WAYS)
def test_the_hook_gives_what_the_scan_gives(project, report, way):
    project(WAYS[way])
    helper = next(iter(WAYS[way]))
    scanned, hooked = report(), report(helper)
    assert [(each.place.path, each.code) for each in scanned.findings] == [(helper, "LL201")]
    assert (hooked.findings, hooked.problems, hooked.files_checked) == (scanned.findings, [], 1)


def test_other_leaks_of_a_dependent_are_left_out(project, leaks):
    own = f"{IMPORTS}import helper\nhelper.greet()\n{LOAD}{BALANCE}{JUDGE}"
    project({"helper.py": "def greet():\n    print('hello')\n", "a.py": own})
    assert (leaks(), leaks("helper.py")) == ([("a.py", "LL201")], [])


def test_a_file_that_only_may_import_the_helper_brings_in_no_readers(project, report):
    plugins = f'{IMPORTS}import importlib\nprint("helper")\nimportlib.import_module(input())\n'
    files = {
        "plugins.py": f'{plugins}{LOAD}df.to_csv("rows.csv")\n',
        "broken.py": 'pd.read_csv("rows.csv")\ndef (',
    }
    project(WAYS["beside"] | files)
    assert report("helper.py").problems == []
    assert [each.path for each in report("plugins.py").problems] == ["broken.py"]


def test_a_clean_helper_counts_the_evaluations_that_it_serves(project, report):
    project({"helper.py": "def balance(df):\n    return df.dropna()\n", "a.py": caller()})
    assert [each.place.path for each in report("helper.py").evaluations] == ["a.py"]


def test_a_comment_in_the_dependent_silences_its_call_alone(project, leaks):
    project(
        {"helper.py": HELPER, "a.py": caller(call="balance(df)  # leaklint: ignore[LL201] a demonstration")}
    )
    assert leaks("helper.py") == []
    project({"b.py": caller()})
    assert leaks("helper.py") == [("helper.py", "LL201")]


def test_a_comment_that_only_a_dependent_needs_is_not_called_unused(project):
    helper = HELPER.replace('df["y"])', 'df["y"])  # leaklint: ignore[LL201] a demonstration')
    project({"helper.py": helper, "a.py": caller()})
    assert dispatch(["--select", "LL001,LL201", "--fail-on", "note", "helper.py"]) == 0


@pytest.mark.parametrize("ignored", [{".gitignore": "a.py\n"}, {"leaklint.toml": 'exclude = ["a.py"]\n'}])
def test_a_file_that_the_scan_leaves_out_is_no_dependent(project, leaks, ignored):
    project(WAYS["beside"] | ignored)
    assert leaks() == leaks("helper.py") == []


def test_a_broken_dependent_is_named_and_fails_no_check(project, report):
    project({"helper.py": HELPER, "a.py": caller() + "def (\n"})
    assert [(each.path, each.fatal) for each in report("helper.py").problems] == [("a.py", False)]


def test_a_baseline_serves_hook_and_scan_alike(project):
    own_leak = f"{LOAD}{BALANCE}{JUDGE}"
    project({"helper.py": HELPER, "a.py": caller() + own_leak, "leaklint.toml": 'baseline = "known.json"\n'})
    assert dispatch(["--write-baseline", "known.json"]) == dispatch(["helper.py"]) == 0
    whole = Path("known.json").read_text()
    assert dispatch(["--write-baseline", "known.json", "helper.py"]) == 0
    assert Path("known.json").read_text() == whole
    project({"b.py": caller()})
    assert dispatch(["helper.py"]) == 1


def test_a_fix_edits_no_dependent(project):
    files = {"helper.py": HELPER, "a.py": caller() + f"{LOAD}{BALANCE}{JUDGE}"}
    project(files)
    assert dispatch(["--fix", "--unsafe-fixes", "helper.py"]) == 1
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.parametrize("use", ["from prep import Z\nprint(Z)", "import prep\nprint(prep.Z)"])
def test_a_fix_keeps_a_name_that_another_file_takes(project, use):
    scaled = f"""{IMPORTS}from sklearn.preprocessing import StandardScaler
{LOAD}Z = StandardScaler().fit_transform(df.drop(columns="y"))
{JUDGE.replace('df.drop(columns="y")', "Z")}"""
    project({"prep.py": scaled, "plot.py": use})
    dispatch(["--fix", "prep.py"])
    assert "\nZ = " in Path("prep.py").read_text()


def test_unsaved_text_counts_in_place_of_the_helper(project):
    project({"helper.py": "def balance(df):\n    return df\n", "a.py": caller()})
    assert [each.code for each in check_source(HELPER, "helper.py").findings] == ["LL201"]


def test_without_a_project_only_the_named_files_count(project, leaks):
    project(WAYS["beside"])
    Path(".git").rmdir()
    assert (leaks("helper.py"), leaks("helper.py", "a.py")) == ([], [("helper.py", "LL201")])


@pytest.mark.parametrize(("most", "is_cut_short"), [(2, True), (3, False)])
def test_past_the_limit_the_nearest_dependents_are_checked_and_a_problem_says_so(
    project, report, monkeypatch, most, is_cut_short
):
    monkeypatch.setattr(projects, "MOST_DEPENDENTS", most)
    monkeypatch.setattr(projects, "DEPENDENTS_PER_FILE", 1)
    far = f"{IMPORTS}import shop.helper\n{LOAD}{JUDGE}"
    project({"shop/helper.py": HELPER, "a.py": far, "b.py": far, "shop/z.py": caller()})
    found = report("shop/helper.py")
    assert [(each.place.path, each.code) for each in found.findings] == [("shop/helper.py", "LL201")]
    problems = [(each.path, each.fatal, "more than 2 programs" in each.message) for each in found.problems]
    assert problems == [("shop/helper.py", False, True)] * is_cut_short


def test_an_internal_error_in_a_program_that_saves_is_a_problem_and_no_crash(project, report, monkeypatch):
    def fail(*given):
        raise KeyError("boom")

    project({"prepare.py": f"{IMPORTS}{LOAD}df.to_csv('even.csv')\n", "other.py": caller()})
    monkeypatch.setattr("leaklint.flow.interpreter.Interpreter.execute_statement", fail)
    assert [problem.message for problem in report("prepare.py").problems] == [
        "internal error: KeyError: 'boom'"
    ]
