"""What a kind of rewrite proposes."""

import ast
from typing import NamedTuple

from leaklint.documents.model import Edit


class Rewrite(NamedTuple):
    edits: tuple[Edit, ...]
    automatic: bool  # its preconditions were shown; otherwise it is a suggestion
    group: ast.AST | None = None  # those of one group stay right beside each other, so go in at once


class Unproven(Exception):
    """A precondition could not be shown. The message says which."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unproven(reason)
