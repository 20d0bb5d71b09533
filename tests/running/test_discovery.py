import os
from pathlib import Path

import pytest
from running.support import write

from leaklint.running.discovery import discover
from leaklint.running.settings_finder import Overrides, SettingsFinder

MYST = "---\njupytext:\n  text_representation:\n    format_name: myst\n---\n"


def found(*paths, exclude=(), force=False):
    targets, problems = discover(
        paths or ["."], SettingsFinder(Overrides(exclude=exclude)), force_exclude=force
    )
    assert not problems
    return [target.path for target in targets]


def touch(*paths):
    for path in paths:
        write(path)


def test_a_scan_takes_scripts_and_notebooks_in_order():
    touch("b.py", "A.IPYNB", "sub/c.qmd", "README.md", "data.csv", "._b.py", "folder.py/d.py")
    write("book.md", MYST)
    assert found() == ["A.IPYNB", "b.py", "book.md", "folder.py/d.py", "sub/c.qmd"]


def test_a_scan_skips_checkpoints_and_environments():
    touch(".ipynb_checkpoints/a.ipynb", "py311/pyvenv.cfg", "py311/bin/a.py", "node_modules/a.py")
    touch("conda/conda-meta/history", "conda/lib/a.py", "lib/site-packages/a.py", "env/cartpole.py")
    assert found() == ["env/cartpole.py"]


def test_git_ignores_apply_as_in_git():
    write(".gitignore", "out/\n*_tmp.py\n/top.py\ndata\\\n[z-a]\n")
    write("sub/.gitignore", "\ufeff!keep_tmp.py\r\nlocal.py\r\n")
    write(".git/info/exclude", "mine.py\n")
    touch("out/a.py", "a_tmp.py", "top.py", "local.py", "sub/top.py", "sub/keep_tmp.py", "sub/b_tmp.py")
    touch("sub/local.py", "sub/mine.py", "sub/out/a.py")
    assert found() == ["local.py", "sub/keep_tmp.py", "sub/top.py"]
    assert found("sub") == ["sub/keep_tmp.py", "sub/top.py"]


def test_a_git_ignore_that_lists_what_to_keep():
    write(".gitignore", "*\n!*/\n!*.ipynb\n")
    touch("a.py", "sub/deep/b.ipynb", "sub/c.py")
    assert found() == found("sub") == ["sub/deep/b.ipynb"]


def test_a_folder_is_entered_when_only_its_content_is_ignored():
    write(".gitignore", "data/**\n!data/load.py\n")
    touch("data/load.py", "data/dump.py")
    assert found() == ["data/load.py"]


def test_a_git_ignore_above_the_repository_does_not_apply():
    write("../.gitignore", "*.py\n")
    touch("a.py")
    assert found() == ["a.py"]


def test_what_is_named_is_checked_though_ignored_or_excluded():
    write(".gitignore", "out/\n")
    write("leaklint.toml", 'exclude = ["old"]')
    touch("out/a.py", "old/a.py", "old/b.py", ".hidden/a.py")
    assert found() == []
    assert found("out", "old/a.py", ".hidden") == [".hidden/a.py", "old/a.py", "out/a.py"]
    assert found("old") == ["old/a.py", "old/b.py"]


def test_a_named_folder_overrules_only_the_pattern_that_names_it():
    write(".gitignore", "out/\n*_tmp.py\n")
    write("leaklint.toml", 'exclude = ["out/", "draft*"]')
    touch("out/a.py", "out/a_tmp.py", "out/draft.py")
    assert found("out") == ["out/a.py"]


def test_force_exclude_drops_named_files():
    write("leaklint.toml", 'exclude = ["old"]')
    names = ["old/deep/a.py", "old", "x/.ipynb_checkpoints/a.ipynb", ".hidden", "b.py", "c.py"]
    touch("old/deep/a.py", "x/.ipynb_checkpoints/a.ipynb", ".hidden/a.py", "b.py", "c.py")
    assert found(*names, exclude=("c.py",), force=True) == ["b.py"]


def test_force_exclude_spares_a_project_that_is_kept_in_a_hidden_folder(tmp_path, monkeypatch):
    touch(tmp_path / ".cache/repo/pyproject.toml", tmp_path / ".cache/repo/a.py")
    assert len(found(tmp_path / ".cache/repo/a.py", force=True)) == 1
    monkeypatch.chdir(tmp_path / ".cache/repo")
    assert found("a.py", force=True) == ["a.py"]


@pytest.mark.parametrize("pattern", ["old", "old/", "./old", "old/*", "old/**/*.py", "{here}/old", "a.py"])
def test_ways_to_write_an_exclude(pattern):
    touch("old/deep/a.py", "b.py")
    assert found(exclude=(pattern.format(here=Path.cwd().as_posix()),)) == ["b.py"]


def test_each_file_once_under_its_real_name():
    touch("sub/z.py")
    Path("sub/up").symlink_to("..")
    Path("alias.py").symlink_to("sub/z.py")
    Path("dangling.py").symlink_to("nowhere.py")
    assert found(".", "sub", "./sub/z.py", Path("sub/z.py").absolute(), "sub/up/sub/z.py") == ["sub/z.py"]


def test_a_folder_that_cannot_be_listed_is_a_problem(monkeypatch):
    touch("locked/a.py", "b.py")
    scandir = os.scandir

    def refusing(folder):
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        targets, [problem] = discover(["."], SettingsFinder(Overrides()))
    assert [target.path for target in targets] == ["b.py"]
    assert (problem.path, problem.message) == ("locked", "cannot be read: Permission denied")
