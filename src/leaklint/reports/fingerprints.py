"""Identities for systems that merge the alerts whose fingerprints are equal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256


def made_unique(fingerprints: Iterable[str]) -> Iterator[str]:
    """Keep each first occurrence, and derive a stable new value for each repeat."""
    seen: Counter[str] = Counter()
    for fingerprint in fingerprints:
        repeats = seen[fingerprint]
        seen[fingerprint] += 1
        yield digest(f"{fingerprint}:{repeats}") if repeats else fingerprint


def digest(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
