"""Finds and reads the project's own modules. Nothing is imported."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from leaklint.documents.errors import Unreadable
from leaklint.documents.model import Document
from leaklint.documents.reading import load_document, read_document
from leaklint.finding import Problem
from leaklint.flow.libraries.lookup import is_known_package, is_surely_foreign
from leaklint.flow.project.folders import folders_above
from leaklint.flow.project.index import ProjectIndex
from leaklint.flow.project.outlines import FileFacts, code_in

MOST_IMPORTED_BYTES = 1_000_000  # for one checked file; further modules count as unknown code


def shown_path(file: str) -> str:
    inside = file.startswith(os.path.join(os.getcwd(), ""))
    return Path(os.path.relpath(file) if inside else file).as_posix()


class ReachedFiles:
    """The files that one interpretation reaches. Without an index it sees only what the code names."""

    def __init__(self, document: Document, index: ProjectIndex | None = None) -> None:
        self.main = document
        self.index = index
        self.imported: list[Document] = []
        self._read: dict[str, Document | None] = {os.path.abspath(document.path): document}
        self.problems: list[Problem] = []  # of the files that could not be followed
        self._folder = os.path.dirname(os.path.abspath(document.path))
        # Modules that the notebook itself writes come before those on the disk.
        written = [module for module in document.modules if module.written_to and module is not document]
        self._written = {
            os.path.normpath(os.path.join(self._folder, module.written_to or "")): module
            for module in written
        }
        self._bytes_left = MOST_IMPORTED_BYTES
        self._search_paths: dict[str, list[str]] = {}
        self._located: dict[tuple[str, ...], str | None] = {}

    @property
    def root(self) -> str:
        return self.index.root if self.index else folders_above(self._folder)[-1]

    def locate(self, package: str, importer: str, added: list[str]) -> str | None:
        """The path, less any suffix, of a top-level module or package as `importer` would see it.

        `added` are the program's own folder and those that it put on the search path.
        """
        if is_surely_foreign(package):
            return None
        key = package, importer, *added
        if key not in self._located:
            self._located[key] = self._search(package, os.path.dirname(os.path.abspath(importer)), added)
        return self._located[key]

    def _search(self, package: str, folder: str, added: list[str]) -> str | None:
        if folder not in self._search_paths:
            above = folders_above(folder)
            self._search_paths[folder] = [each for top in above for each in (top, os.path.join(top, "src"))]
        roots = dict.fromkeys((*added, *self._search_paths[folder]))
        stems = [os.path.join(root, package) for root in roots]
        is_package: Callable[[str], bool] = os.path.isdir
        if is_known_package(package):
            stems, is_package = [stem for stem in stems if not _wraps_library(stem)], _holds_modules
        for is_there in (self._is_module, is_package):  # a bare folder may only hold data
            for stem in stems:
                if is_there(stem):
                    return stem
        return None

    def only_module_named(self, package: str, *, in_packages: bool) -> str | None:
        """For a search path that cannot be followed: an installed project, or a path of another machine."""
        is_foreign = package in sys.stdlib_module_names or is_known_package(package)
        found = self.index.imports.modules_named(package) if self.index and not is_foreign else []
        stems = [file.removesuffix(".py").removesuffix(f"{os.sep}__init__") for file in found]
        if len(stems) != 1:
            return None
        return (
            stems[0]
            if in_packages or not self.has_file(os.path.join(os.path.dirname(stems[0]), "__init__.py"))
            else None
        )

    def has_file(self, file: str) -> bool:
        return file in self._written or os.path.isfile(file)

    def _is_module(self, stem: str) -> bool:
        return self.has_file(stem + ".py") or self.has_file(os.path.join(stem, "__init__.py"))

    def read(self, file: str) -> Document | None:
        """None if there is no such file, or with a problem if it cannot be followed."""
        file = os.path.abspath(file)
        if file not in self._read and os.path.isfile(file) and file not in self._written:
            self._read[file] = self._load(file)
        return self._written.get(file) or self._read.get(file)

    def _load(self, file: str) -> Document | None:
        shown = shown_path(file)
        size = os.path.getsize(file) if file.endswith(".py") else 0
        if size > self._bytes_left:
            reason = f"the imported code passes the limit of {MOST_IMPORTED_BYTES // 10**6} MB"
            self.problems.append(Problem(shown, f"imported but not followed: {reason}", fatal=False))
            return None
        try:
            document = parsed(file, self.index)
        except Unreadable as error:
            cause = error.problem
            self.problems.append(
                replace(cause, message=f"imported but not followed: {cause.message}", fatal=False)
            )
            return None
        self._bytes_left -= size
        self.imported.append(document)
        self.problems += document.problems
        return document


def parsed(file: str, index: ProjectIndex | None, shown: str | None = None) -> Document:
    """Raises `Unreadable`. A file is parsed again only if it has changed or has not been wanted lately.

    Give the `shown` path for a file that is checked, and none for one that another file reaches.
    """
    is_reached, shown = shown is None, shown or shown_path(file)
    if index is None:
        return load_document(Path(file), shown)
    if file in index.imports.unsaved:
        return read_document(shown, index.imports.unsaved[file])
    document = index.documents.get(file)
    if document is None or document.path != shown or not _holds(file, document.data):
        document = load_document(Path(file), shown)
        if not index.wants_json_positions:
            document.forget_json_positions()
    if len(document.data) <= MOST_IMPORTED_BYTES:
        index.documents.keep(file, document, is_reached=is_reached)
    return document


def _holds(file: str, data: bytes) -> bool:
    try:
        return os.path.getsize(file) == len(data) and Path(file).read_bytes() == data
    except OSError:
        return False


def _wraps_library(stem: str) -> bool:
    """A module that imports its own name is only named after the library that it uses."""
    imports = FileFacts(code_in(f"{stem}.py"), f"{stem}.py").imports
    return any(not each.level and each.module.partition(".")[0] == os.path.basename(stem) for each in imports)


def _holds_modules(folder: str) -> bool:
    return any(Path(folder).glob("*.py"))
