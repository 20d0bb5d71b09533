"""Leaks that span the files of a project, and data that passes through files."""

import json
import sys
from pathlib import Path
from textwrap import dedent, indent

import pytest

from leaklint.api import check_path

HELPER = """\
from sklearn.preprocessing import StandardScaler

def prepare(table):
    return StandardScaler().fit_transform(table)
"""
HARMLESS_HELPER = "import numpy as np\n\ndef prepare(table):\n    return np.log1p(table)\n"
LOAD = """\
import pandas as pd
X = pd.read_csv("customers.csv")
y = X.pop("churned")
"""
JUDGE = """\
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
print(LogisticRegression().fit(X_train, y_train).score(X_test, y_test))
"""
SCALE = "from sklearn.preprocessing import StandardScaler; X = StandardScaler().fit_transform(X)\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def caller(imports="from prep import prepare", function="prepare"):
    return f"{imports}\n{LOAD}X = {function}(X)\n{JUDGE}"


def notebook(*sources):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def found(path):
    report = check_path(path)
    assert not report.problems
    return [(finding.code, finding.place.path, finding.place.line) for finding in report.findings]


LAYOUTS = [
    # the caller, its import, its name for the function, the helper, the project's other files
    ("train.py", "from prep import prepare", "prepare", "prep.py", {}),
    ("train.py", "from prep import prepare as ready", "ready", "prep.py", {}),
    ("train.py", "from prep import *", "prepare", "prep.py", {}),
    ("train.py", "import prep", "prep.prepare", "prep.py", {}),
    ("train.py", "import prep", "prep.prepare", "prep/__init__.py", {}),
    ("train.py", "import a.b", "a.b.prepare", "a/b.py", {"a/__init__.py": ""}),
    ("train.py", "import a.b as c", "c.prepare", "a/b.py", {"a/__init__.py": ""}),
    ("train.py", "import a.b.c as d", "d.prepare", "a/b/c.py", {}),
    ("train.py", "from a import b", "b.prepare", "a/b.py", {"a/__init__.py": ""}),
    ("train.py", "from a import prepare", "prepare", "a/b.py", {"a/__init__.py": "from .b import prepare"}),
    ("train.py", "from a import *", "prepare", "a/b.py", {"a/__init__.py": "from .b import *"}),
    ("train.py", "from a import *", "b.prepare", "a/b.py", {"a/__init__.py": "__all__ = ['b']"}),
    ("train.py", "from src.prep import prepare", "prepare", "src/prep.py", {}),
    ("a/train.py", "from .b import prepare", "prepare", "a/b.py", {"a/__init__.py": ""}),
    ("a/train.py", "from . import b", "b.prepare", "a/b.py", {"a/__init__.py": ""}),
    ("a/jobs/train.py", "from ..b import prepare", "prepare", "a/b.py", {"a/__init__.py": ""}),
    ("a/jobs/train.py", "from a.b import prepare", "prepare", "a/b.py", {"a/__init__.py": ""}),
    ("scripts/train.py", "from a.b import prepare", "prepare", "src/a/b.py", {"src/a/__init__.py": ""}),
    ("src/a/train.py", "from a.b import prepare", "prepare", "src/a/b.py", {"src/a/__init__.py": ""}),
    ("jobs/train.py", "from prep import prepare", "prepare", "jobs/prep.py", {"prep.py": HARMLESS_HELPER}),
    ("train.py", "from prep import prepare", "prepare", "prep/__init__.py", {"prep.py": HARMLESS_HELPER}),
    ("train.py", "from lightning import prepare", "prepare", "lightning.py", {}),
    ("train.py", "from prep import prepare", "prepare", "src/prep.py", {"prep/rows.csv": "a\n1\n"}),
]


@pytest.mark.parametrize(
    ("main", "imports", "function", "helper", "others"), LAYOUTS, ids=[row[1] for row in LAYOUTS]
)
def test_checking_only_the_caller_finds_the_leak_in_the_helper(main, imports, function, helper, others):
    write({main: caller(imports, function), helper: HELPER, **others})
    assert found(main) == [("LL101", helper, 4)]
    write({helper: HARMLESS_HELPER})
    assert found(main) == []


def test_a_module_that_imports_its_own_name_does_not_stand_for_the_library():
    write(
        {"lightning.py": "import lightning\n" + HELPER, "train.py": caller("from lightning import prepare")}
    )
    assert found("train.py") == []


def test_a_helper_that_nothing_calls_is_clean():
    write({"prep.py": HELPER, "train.py": "import prep\n" + LOAD + JUDGE})
    assert found(".") == []


def test_a_star_import_leaves_out_what_all_does_not_list():
    imports = "from harmless import prepare\nfrom prep import *"
    write({"harmless.py": HARMLESS_HELPER, "prep.py": HELPER + "__all__ = []\n", "train.py": caller(imports)})
    assert found("train.py") == []


def test_an_import_inside_a_function_is_followed():
    write({"prep.py": HELPER, "train.py": "def main():\n" + indent(caller(), "    ") + "main()\n"})
    assert found("train.py") == [("LL101", "prep.py", 4)]


def test_data_that_a_module_prepares_when_imported_keeps_its_history():
    write({"data.py": LOAD + SCALE, "train.py": "from data import X, y\n" + JUDGE})
    assert found(".") == [("LL101", "data.py", 4)]


def test_the_main_block_of_an_imported_module_does_not_run():
    module = LOAD + "if __name__ == '__main__':\n    " + SCALE
    write({"data.py": module, "train.py": "from data import X, y\n" + JUDGE})
    assert found("train.py") == []


@pytest.mark.parametrize("magic", ["%run data.py", "%run -i ./data.py --fast", "%run data", "%run 'data.py'"])
def test_run_of_a_script(magic):
    module = LOAD + "if __name__ == '__main__':\n    " + SCALE
    write({"study/data.py": module, "study/train.ipynb": notebook(magic, JUDGE)})
    assert found("study/train.ipynb") == [("LL101", "study/data.py", 5)]


def test_run_of_a_notebook():
    write({"data.ipynb": notebook(LOAD, SCALE), "study/train.ipynb": notebook("%run ../data.ipynb", JUDGE)})
    (finding,) = check_path("study").findings
    assert (finding.code, finding.place.path, finding.place.cell) == ("LL101", "data.ipynb", 2)


def test_the_trace_crosses_files():
    judge = "def judge(X, y):\n" + indent(JUDGE, "    ")
    main = f"from prep import prepare\nfrom judging import judge\n{LOAD}judge(prepare(X), y)\n"
    write({"prep.py": HELPER, "judging.py": judge, "train.py": main})
    (finding,) = check_path("train.py").findings
    steps = {(step.role, step.place.path, step.place.line) for step in finding.trace}
    assert steps >= {
        ("call", "train.py", 6),
        ("learn", "prep.py", 4),
        ("split", "judging.py", 4),
        ("score", "judging.py", 5),
    }


def test_a_leak_in_a_shared_helper_is_reported_once():
    write({"prep.py": HELPER, "one.py": caller(), "two.ipynb": notebook(caller())})
    assert found(".") == [("LL101", "prep.py", 4)]


def test_a_leak_wholly_inside_an_imported_module_is_reported_once():
    write({"study.py": LOAD + SCALE + JUDGE, "report.py": "import study\n"})
    assert found(".") == [("LL101", "study.py", 4)]


@pytest.mark.parametrize(
    "cycle",
    [
        {"prep.py": HELPER + "import prep\n"},
        {"prep.py": HELPER + "import train\n"},
        {"prep.py": HELPER + "from other import *\n", "other.py": "from prep import *\n"},
        {"prep.py": HELPER + "from other import a\nb = 1\n", "other.py": "from prep import b\na = 1\n"},
    ],
    ids=["itself", "caller", "stars", "names"],
)
def test_import_cycles_are_harmless(cycle):
    write({"train.py": caller(), **cycle})
    assert found(".") == [("LL101", "prep.py", 4)]


def test_run_cycles_are_harmless():
    write(
        {
            "train.ipynb": notebook("%run train.ipynb\n%run a/one.ipynb", LOAD + SCALE + JUDGE),
            "a/one.ipynb": notebook("%run ./two.ipynb"),
            "a/two.ipynb": notebook("%run ../a/one.ipynb\n%run ../train.ipynb"),
        }
    )
    assert found("train.ipynb") == [("LL101", "train.ipynb", 4)]


@pytest.mark.parametrize(
    "line",
    [
        "import missing.inner",
        "from missing import *",
        "from . import missing",
        f"from {'.' * 40}missing import thing",
        "from empty import thing",
        "from package.inner import thing",
        "%run missing.py",
        "%run package",
        "%run",
    ],
)
def test_missing_and_unused_modules_are_harmless(line):
    write({"broken.py": "def (", "junk.py": b"\0\xff\xfe", "empty.py": "", "cut.ipynb": '{"cells": ['})
    write({"package/__init__.py": "def (", "train.py": f"{line}\n{LOAD}{SCALE}{JUDGE}"})
    assert found("train.py") == [("LL101", "train.py", 5)]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("from broken import thing; thing()", "broken.py"),
        ("import junk; junk.thing()", "junk.py"),
        ("import huge; huge.thing()", "huge.py"),
        ("%run broken.py", "broken.py"),
        ("%run cut.ipynb", "cut.ipynb"),
    ],
)
def test_a_module_that_cannot_be_followed_is_named(line, named):
    write(
        {"broken.py": "def (", "junk.py": b"\0\xff\xfe", "cut.ipynb": '{"cells": [', "huge.py": "#" * 2**20}
    )
    write({"train.py": f"{line}\n{LOAD}{SCALE}{JUDGE}"})
    report = check_path("train.py")
    assert (named, False) in [(problem.path, problem.fatal) for problem in report.problems]
    assert all("not followed" in problem.message for problem in report.problems)
    assert [finding.code for finding in report.findings] == ["LL101"]


def test_a_notebook_imports_the_module_that_it_writes():
    helper = "%%writefile prep.py\ndef centre(X):\n    return X - X.mean()\n"
    write({"train.ipynb": notebook(helper, f"from prep import centre\n{LOAD}X = centre(X)\n{JUDGE}")})
    assert found("train.ipynb") == [("LL101", "train.ipynb", 3)]


def test_nothing_is_imported_or_run(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    sign = "open('ran', 'w').close()\n"
    main = caller("from own_package.prep import prepare\n%run script.py") + sign
    write({"own_package/__init__.py": sign, "own_package/prep.py": HELPER + sign})
    write({"script.py": sign, "train.py": main})
    before = sorted(Path().rglob("*"))
    assert found(".") == [("LL101", "own_package/prep.py", 4)]
    assert sorted(Path().rglob("*")) == before
    assert "own_package" not in sys.modules


@pytest.mark.parametrize(
    ("imports", "function"),
    [
        ("from prep import prepare", "prepare"),
        ("import prep", "prep.prepare"),
        ("from prep import *", "prepare"),
    ],
)
def test_the_table_of_a_team_wins_over_the_code(imports, function):
    write({"train.py": caller(imports, function), "prep.py": HARMLESS_HELPER})
    write({"leaklint.toml": '[libraries]\nlearning_functions = ["prep.prepare"]\n'})
    assert found("train.py") == [("LL101", "train.py", 5)]
    write({"prep.py": HELPER, "leaklint.toml": '[libraries]\nkeeps = ["prep.prepare"]\n'})
    assert found("train.py") == []


ROUND_TRIPS = {
    "csv": ("pd.DataFrame(X).to_csv({}, index=False)", "X = pd.read_csv({})"),
    "parquet": ("pd.DataFrame(X).to_parquet({})", "X = pd.read_parquet({})"),
    "keywords": ("pd.DataFrame(X).to_csv(path_or_buf={})", "X = pd.read_csv(filepath_or_buffer={})"),
    "pandas pickle": ("pd.DataFrame(X).to_pickle({})", "X = pd.read_pickle({})"),
    "npy": ("np.save({}, X)", "X = np.load({})"),
    "npz": ("np.savez({}, features=X)", "X = np.load({})['features']"),
    "text": ("np.savetxt({}, X)", "X = np.loadtxt({})"),
    "joblib": ("joblib.dump(X, {})", "X = joblib.load({})"),
    "pickle": ("pickle.dump((X, y), open({}, 'wb'))", "X, y = pickle.load(open({}, 'rb'))"),
    "with": ("with open({}, 'wb') as f: pickle.dump(X, f)", "with open({}, 'rb') as f: X = pickle.load(f)"),
    "pathlib": ("joblib.dump(X, Path('out') / {})", "X = joblib.load(Path('out') / {})"),
}


def round_trip(form, saved, read, between=""):
    save, load = ROUND_TRIPS[form]
    imports = "import joblib, pickle, numpy as np; from pathlib import Path\n"
    write(
        {"train.py": f"{LOAD}{SCALE}{imports}{save.format(saved)}\n{between}\n{load.format(read)}\n{JUDGE}"}
    )
    return found("train.py")


@pytest.mark.parametrize("form", ROUND_TRIPS)
def test_data_that_is_read_back_keeps_its_history(form):
    assert round_trip(form, "'ready'", "'ready'") == [("LL101", "train.py", 4)]


@pytest.mark.parametrize("form", ROUND_TRIPS)
def test_data_from_another_path_has_no_history(form):
    assert round_trip(form, "'ready'", "'other'") == []


def test_the_last_save_counts():
    assert round_trip("csv", "'ready'", "'ready'", "pd.read_csv('raw').to_csv('ready')") == []


def test_an_edit_after_saving_is_not_read_back():
    program = """\
        X.to_csv("copy.csv")
        X["age"] = X["age"].fillna(X["age"].mean())
        X = pd.read_csv("copy.csv")
    """
    write({"train.py": LOAD + dedent(program) + JUDGE})
    assert found("train.py") == []


def test_a_file_carries_history_between_modules():
    write({"data.py": LOAD + SCALE + "pd.DataFrame(X).assign(churned=y).to_csv('ready.csv')\n"})
    write({"train.py": "import data\n" + LOAD.replace("customers", "ready") + JUDGE})
    assert found("train.py") == [("LL101", "data.py", 4)]
