import errno
import os

import pytest
from documents.samples import code, jupyter, notebook

from leaklint.documents.errors import Unwritable
from leaklint.documents.writing import confirm_valid, write_atomically


@pytest.fixture
def file(tmp_path):
    file = tmp_path / "a.py"
    file.write_bytes(b"old")
    return file


def assert_intact(file):
    assert file.read_bytes() == b"old"
    assert list(file.parent.iterdir()) == [file]


def test_the_mode_is_kept(file):
    file.chmod(0o751)
    write_atomically(file, b"new")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o751)
    assert list(file.parent.iterdir()) == [file]


def test_a_link_stays_a_link(file):
    link = file.with_name("link.py")
    link.symlink_to(file.name)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert file.read_bytes() == b"new"


def test_a_read_only_file_is_refused(file):
    file.chmod(0o444)
    with pytest.raises(Unwritable, match="read-only"):
        write_atomically(file, b"new")
    assert_intact(file)


@pytest.mark.parametrize("step", ["open", "fsync", "replace"])
def test_a_full_disk_leaves_the_original(file, monkeypatch, step):
    def no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(Unwritable, match="no space left"):
        patch.setattr(os, step, no_space)
        write_atomically(file, b"new")
    assert_intact(file)


def test_a_write_that_stops_halfway_leaves_the_original(file):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(Unwritable, match="too large"):
            write_atomically(file, b"x" * 2000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_intact(file)


@pytest.mark.parametrize(
    "content",
    [
        notebook("old"),
        notebook("old", nbformat_minor=5),
        notebook(code("old", id="early", trusted=True), metadata=None),
        notebook("old", nbformat=99),
        notebook("old", nbformat="4", nbformat_minor=None),
        {"cells": [{"cell_type": "code", "source": "old"}, None]},
    ],
)
def test_a_notebook_may_stay_as_invalid_as_it_was_but_no_worse(content):
    before = jupyter(content)
    confirm_valid(before, before.replace(b"old", b"new"))
    with pytest.raises(Unwritable, match="valid"):
        confirm_valid(before, before[:-5])


def test_a_new_schema_error_is_refused():
    with pytest.raises(Unwritable, match="valid"):
        confirm_valid(jupyter(notebook("x")), jupyter(notebook(code("") | {"source": 1})))
