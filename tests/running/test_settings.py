import pickle
import re
from pathlib import Path

import pytest
from running.support import codes, paths, write

from leaklint import SettingsError, check_path
from leaklint.running.settings_file import KEYS
from leaklint.running.settings_finder import Overrides, SettingsFinder

TWO = "LL101()\nLL201()\n"
DOCS = Path(__file__).parents[2] / "docs" / "settings.md"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.leaklint]\nignore = ["LL101"]'),
        ("leaklint.toml", 'ignore = ["LL101"]'),
        ("leaklint.toml", '[tool.leaklint]\nignore = ["LL101"]'),
        ("leaklint.toml", '\ufeff# saved on Windows\r\nignore = ["LL101"]\r\n'),
    ],
)
def test_settings_are_found_upwards(name, text, monkeypatch):
    write(name, text)
    write("deep/er/a.py", TWO)
    monkeypatch.chdir("deep")
    assert codes(check_path("er/a.py")) == ["LL201"]


def test_each_file_takes_the_nearest_settings():
    write("leaklint.toml", 'ignore = ["LL101"]')
    write("pyproject.toml", '[tool.leaklint]\nignore = ["LL"]')
    write("own/pyproject.toml", '[tool.leaklint]\nignore = ["LL201"]')
    write("plain/pyproject.toml", '[project]\ndescription = "checked by leaklint"')
    write("template/pyproject.toml", "{% if not_yet_toml %}")
    for folder in ("own", "plain", "template"):
        write(f"{folder}/a.py", TWO)
    assert codes(check_path(".")) == ["LL101", "LL201", "LL201"]


def test_a_file_elsewhere_takes_the_settings_of_the_working_directory(tmp_path):
    write("leaklint.toml", 'ignore = ["LL101"]')
    report = check_path(write(tmp_path / "elsewhere.py", TWO))
    assert (codes(report), paths(report)) == (["LL201"], [(tmp_path / "elsewhere.py").as_posix()])


def test_a_named_settings_file_replaces_the_others():
    write("leaklint.toml", "broken")
    write("ci/strict.toml", 'select = ["LL101"]')
    write("a.py", TWO)
    assert codes(check_path(".", config="ci/strict.toml")) == ["LL101"]


def test_options_win_over_settings(command):
    write("leaklint.toml", 'ignore = ["LL101"]\nfail-on = "never"')
    write("a.py", TWO)
    assert command().status == 0
    assert command("--fail-on", "warning").status == 1
    assert codes(check_path(".", select="LL1")) == ["LL101"]
    assert codes(check_path(".", ignore="LL2")) == []


def test_levels_change_what_is_shown_and_the_most_precise_wins():
    write("leaklint.toml", '[levels]\nLL102 = "error"\npreprocess = "note"\nunseeded-split = "warning"')
    report = check_path(write("a.py", "LL101()\nLL102()\nLL506_note()\n"))
    assert [(each.code, each.level) for each in report.findings] == [("LL102", "error"), ("LL506", "warning")]
    assert report.hidden_notes == 1


def test_per_file_ignores_start_at_the_settings_file(monkeypatch):
    write("leaklint.toml", '[per-file-ignores]\n"src/teaching/" = ["preprocess"]\n"old_*.py" = ["LL"]')
    for name in ("src/teaching/week1/a.py", "src/old_a.py", "src/z.py"):
        write(name, TWO)
    monkeypatch.chdir("src")
    assert paths(check_path(".")) == ["teaching/week1/a.py", "z.py", "z.py"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('fail_on = "error"', "unknown key `fail_on`; the nearest valid one is `fail-on`"),
        ("selct = []\nexcludes = []", "`select`\npyproject.toml: unknown key `excludes`"),
        ('level = "warn"', "`level`: unknown value `warn`; the nearest valid one is `warning`"),
        ('select = "LL1"', "`select`: must be a list"),
        (
            'ignore = ["preproces"]',
            "`ignore`: unknown rule `preproces`; the nearest valid one is `preprocess`",
        ),
        ('levels = { LL101 = "eror" }', "`levels`: `LL101`: unknown value `eror`"),
        ('levels = ["LL101"]', "`levels`: must be a table"),
        ('per-file-ignores = { "a.py" = ["LL999"] }', "`per-file-ignores`: `a.py`: unknown rule `LL999`"),
        ("exclude = ['old\\']", "`exclude`: `old\\` is not a valid pattern"),
        ("baseline = true", "`baseline`: must be text"),
        ("libraries = { lerners = [] }", "`libraries`: unknown effect `lerners`"),
        ("libraries = 3", "`libraries`: must be a table"),
        ("level = warning", "is not valid TOML: Invalid value (at line 2"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(text, message):
    write("pyproject.toml", f"[tool.leaklint]\n{text}")
    with pytest.raises(SettingsError, match=rf"^pyproject\.toml: .*{re.escape(message)}"):
        check_path(".")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("absent.toml", None, "cannot be read"),
        ("wide.toml", "select = []".encode("utf-16"), "save it as UTF-8"),
        ("pyproject.toml", b"[project]", "no [tool.leaklint] table"),
    ],
)
def test_a_named_settings_file_must_be_usable(command, name, data, message):
    if data:
        Path(name).write_bytes(data)
    done = command("--config", name)
    assert done.status == 2
    assert done.err.startswith(f"leaklint: {name}: ") and message in done.err


def test_the_documented_settings_are_valid_and_can_go_to_a_spawned_worker(project):
    docs = DOCS.read_text(encoding="utf-8")
    write("pyproject.toml", "\n".join(re.findall(r"```toml\n(.*?)```", docs, re.S)))
    write("leaklint-baseline.json", re.search(r"```json\n(.*?)```", docs, re.S)[1])
    settings = pickle.loads(pickle.dumps(SettingsFinder(Overrides()).for_folder(project)))
    assert settings.is_excluded(project / "archive" / "a.py")
    assert len(settings.baseline.entries) == 3
    assert all(f"| `{key}` |" in docs for key in KEYS)
