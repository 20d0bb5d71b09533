"""Names for findings that stay the same when code moves or is reformatted."""

from collections import Counter
from pathlib import Path

from leaklint.running.paths import absolute, relative_name
from leaklint.running.results import Sighting


class Fingerprinter:
    """Equal statements in one file are told apart by their order."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._seen: Counter[tuple[str, str, str]] = Counter()

    def next(self, sighting: Sighting) -> str:
        from hashlib import sha256

        finding = sighting.finding
        identity = (relative_name(absolute(finding.place.path), self._root), finding.code, sighting.statement)
        self._seen[identity] += 1
        text = "\0".join([*identity, str(self._seen[identity])])
        return sha256(text.encode("utf-8", "backslashreplace")).hexdigest()[:32]
