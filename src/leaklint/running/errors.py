"""Mistakes in how a run was set up."""

from collections.abc import Iterable


class SettingsError(ValueError):
    """A setting, option or baseline file is wrong. The message says where, and what would be right."""


def unknown(kind: str, given: str, valid: Iterable[str]) -> str:
    """Names a word that is not valid, with the nearest one that is."""
    from difflib import get_close_matches

    by_folded = {word.casefold(): word for word in valid}
    [nearest] = get_close_matches(given.casefold(), by_folded, n=1, cutoff=0)
    return f"unknown {kind} `{given}`; the nearest valid one is `{by_folded[nearest]}`"
