"""Finds and reads the project's own modules. Nothing is imported."""

import os
import sys
from pathlib import Path

from leaklint.documents.errors import Unreadable
from leaklint.documents.model import Document
from leaklint.documents.reading import load_document
from leaklint.flow.knowledge import is_known_package

ROOT_SIGNS = (".git", "pyproject.toml", "setup.py", "setup.cfg")
MOST_PARENTS = 4
MOST_IMPORTED_BYTES = 1_000_000  # for one checked file; further modules count as unknown code


class Project:
    def __init__(self, document: Document) -> None:
        self.main = document
        self.imported: list[Document] = []
        self._read: dict[str, Document | None] = {os.path.abspath(document.path): document}
        self._bytes_left = MOST_IMPORTED_BYTES
        self._search_paths: dict[str, list[str]] = {}

    def locate(self, package: str, importer: str) -> str | None:
        """The path, less any suffix, of a top-level module or package as `importer` would see it."""
        if package in sys.stdlib_module_names or is_known_package(package):
            return None
        folder = os.path.dirname(os.path.abspath(importer))
        if folder not in self._search_paths:
            self._search_paths[folder] = _search_path(folder)
        stems = [os.path.join(root, package) for root in self._search_paths[folder]]
        for is_there in (_is_module, os.path.isdir):  # a bare folder may only hold data
            for stem in stems:
                if is_there(stem):
                    return stem
        return None

    def read(self, file: str) -> Document | None:
        """None if it cannot be read; checking that file itself says why."""
        file = os.path.abspath(file)
        if file not in self._read and os.path.isfile(file):
            size = 0 if file.endswith(".ipynb") else os.path.getsize(file)
            document = self._read[file] = _load(file) if size <= self._bytes_left else None
            if document is not None:
                self._bytes_left -= size
                self.imported.append(document)
        return self._read.get(file)


def _load(file: str) -> Document | None:
    inside = file.startswith(os.path.join(os.getcwd(), ""))
    try:
        return load_document(Path(file), Path(os.path.relpath(file) if inside else file).as_posix())
    except Unreadable:
        return None


def _is_module(stem: str) -> bool:
    return os.path.isfile(stem + ".py") or os.path.isfile(os.path.join(stem, "__init__.py"))


def _search_path(folder: str) -> list[str]:
    """The file's folder and those above it up to the project's root, each with its `src`."""
    roots = []
    for _ in range(MOST_PARENTS + 1):
        roots += [folder, os.path.join(folder, "src")]
        parent = os.path.dirname(folder)
        if parent == folder or any(os.path.exists(os.path.join(folder, sign)) for sign in ROOT_SIGNS):
            break
        folder = parent
    return roots
