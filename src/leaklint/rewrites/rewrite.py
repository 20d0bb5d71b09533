"""What a transformation proposes, or why it does not."""

from collections.abc import Callable, Hashable
from itertools import chain, count
from typing import Any, NamedTuple, Protocol

from leaklint.analysis import Analysis
from leaklint.documents.model import Document, Edit

Offset = tuple[int, int]  # the index of a cell, and a character in it


class Rewritable(Protocol):
    """An analysed file in either language, as planning and verifying see it."""

    analysis: Analysis
    document: Document

    def __contains__(self, node: Any) -> bool: ...

    def successor(self, analysis: Analysis) -> "Rewritable": ...

    def undefined_names(self) -> set[str]: ...


class Rewrite(NamedTuple):
    edits: tuple[Edit, ...]
    extent: tuple[Offset, Offset]  # from its first edit to its last, imports aside
    caveats: tuple[str, ...] = ()  # what else it changes or assumes; a safe rewrite has none
    group: Hashable = None  # those of one group stay right beside each other, so go in at once
    names: frozenset[str] = frozenset()  # the variables that it brings in
    prepares: bool = False  # it only makes room for another rewrite, and counts together with that


class Unproven(Exception):
    """A precondition could not be shown. Users read the message as the reason why there is no rewrite."""


class Inapplicable(Unproven):
    """The transformation is for other code, so any other reason says more. It may give none itself."""


class Unsafe(Unproven):
    """The transformation has a caveat, and only safe ones are wanted."""


class Draft:
    """What the editors of both languages keep beside their edits: caveats and new names."""

    def __init__(self, is_taken: Callable[[str], bool], *, allows_unsafe: bool) -> None:
        self._is_taken, self._allows_unsafe = is_taken, allows_unsafe
        self._caveats: list[str] = []
        self._names: set[str] = set()

    def caveat(self, text: str) -> None:
        """Makes the rewrite unsafe. `text` says what else it changes or assumes."""
        if not self._allows_unsafe:
            raise Unsafe(text)
        self._caveats.append(text)

    def expect(self, condition: object, caveat: str) -> None:
        if not condition:
            self.caveat(caveat)

    def fresh(self, *wishes: str) -> str:
        """The first wish that shadows nothing, or else the first with a number."""
        numbered = (f"{wishes[0]}_{number}" for number in count(2))
        name = next(filter(self._is_free, chain(wishes, numbered)))
        self._names.add(name)
        return name

    def _is_free(self, name: str) -> bool:
        return name not in self._names and not self._is_taken(name)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unproven(reason)
