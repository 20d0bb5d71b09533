"""Saving a fixed file without ever losing the original."""

import contextlib
import json
import os
import stat
import tempfile
import warnings
from pathlib import Path

from leaklint.documents.errors import Unwritable


def write_atomically(file: Path, data: bytes) -> None:
    """Replaces a file's content, or raises `Unwritable` and leaves it as it was."""
    try:
        target = Path(os.path.realpath(file))
        status = target.stat()
        # A rename would succeed on a read-only file, and root may write to any.
        if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
            raise Unwritable("the file is read-only")
        _replace(target, data, status)
    except OSError as error:
        raise Unwritable(f"cannot be written: {str(error.strerror).lower()}") from None


def _replace(target: Path, data: bytes, status: os.stat_result) -> None:
    descriptor, name = tempfile.mkstemp(prefix=".leaklint-", suffix=".tmp", dir=target.parent)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):  # only root may give a file away
                os.chown(name, status.st_uid, status.st_gid)
        os.chmod(name, stat.S_IMODE(status.st_mode))
        os.replace(name, target)
    except BaseException:
        os.unlink(name)
        raise


def confirm_valid(before: bytes, after: bytes) -> None:
    """Raises `Unwritable` if a fixed .ipynb file follows the notebook schema less well than it did."""
    errors = _schema_errors(after)
    if errors and errors - _schema_errors(before):
        raise Unwritable("the fixed notebook would no longer be valid")


def _schema_errors(data: bytes) -> set[str]:
    """Each as the place and the rule that it breaks. Messages would quote the changed source."""
    from nbformat.validator import iter_validate

    try:
        notebook = json.loads(data)
    except ValueError:
        return {"not JSON"}
    try:
        with warnings.catch_warnings(action="ignore"):
            errors = iter_validate(notebook)  # type: ignore[no-untyped-call]
            return {f"{list(error.absolute_path)} {error.validator}" for error in errors}
    except (AttributeError, ImportError, KeyError, TypeError, ValueError):
        # nbformat takes the outline of a notebook and its version for granted.
        return {"not a notebook"}
