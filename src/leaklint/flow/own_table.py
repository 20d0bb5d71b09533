"""Validates a team's own table of learners, splitters and the like."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from leaklint.flow.registry import EFFECTS


def table_errors(table: Mapping[str, Any]) -> list[str]:
    errors = []
    for key, value in table.items():
        if isinstance(value, Mapping):
            errors += table_errors(value)
        elif key not in EFFECTS:
            nearest = get_close_matches(key, EFFECTS, n=1, cutoff=0)[0]
            errors.append(f"unknown effect `{key}`; did you mean `{nearest}`?")
        elif not isinstance(value, list) or not all(isinstance(name, str) and name for name in value):
            errors.append(f'`{key}` must be a list of names, such as ["package.module.Name"]')
        elif any(name.count("*") > 1 for name in value):
            errors.append(f"a name in `{key}` has more than one `*`")
    return errors
