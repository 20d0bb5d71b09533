"""One document through the flow analysis and the checks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leaklint.documents.model import Document
from leaklint.finding import Finding, Problem


@dataclass(slots=True)
class Analysis:
    document: Document
    findings: list[Finding]  # every level; some may stand in an imported file
    problems: list[Problem]
    imported: list[Document]  # the project's own modules that were followed


def analyse(document: Document, libraries: Mapping[str, Any] | None = None) -> Analysis:
    """`libraries` is a team's own table, in the form of the files in rules/libraries."""
    raise NotImplementedError
