"""The rules by code, and the page that explains each."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the folder inside the package; a checkout keeps it beside src/.
RULES_FOLDER: Path = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parents[1] / "rules"


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    name: str
    family: str


@dataclass(frozen=True, slots=True)
class Page:
    """The parts of a rule's page that reports quote. The prose is Markdown on one line."""

    summary: str
    why: str
    leaky: str
    train_only: str
    markdown: str


RULES: dict[str, Rule] = {
    rule.code: rule
    for rule in (
        Rule("LL001", "unused-ignore", "silencing"),
        Rule("LL101", "fit-before-split", "preprocess"),
        Rule("LL102", "fit-on-full-data", "preprocess"),
        Rule("LL103", "fit-on-test-data", "preprocess"),
        Rule("LL104", "fit-before-cross-validation", "preprocess"),
        Rule("LL201", "resample-before-split", "resample"),
        Rule("LL202", "resample-before-cross-validation", "resample"),
        Rule("LL203", "resample-test-data", "resample"),
        Rule("LL204", "train-on-test-data", "overlap"),
        Rule("LL301", "tune-on-test", "tuning"),
        Rule("LL302", "early-stop-on-test", "tuning"),
        Rule("LL303", "threshold-on-test", "threshold"),
        Rule("LL401", "target-in-features", "target"),
        Rule("LL402", "in-sample-target-encoding", "target"),
        Rule("LL403", "future-in-features", "time"),
        Rule("LL404", "shuffled-time-split", "time"),
        Rule("LL405", "group-in-both-sides", "group"),
        Rule("LL501", "swapped-split-outputs", "workflow"),
        Rule("LL502", "transform-not-applied", "workflow"),
        Rule("LL503", "unaligned-encoding", "workflow"),
        Rule("LL504", "scored-on-training-data", "workflow"),
        Rule("LL505", "no-final-test", "workflow"),
        Rule("LL506", "unseeded-split", "workflow"),
        Rule("LL507", "unstratified-split", "workflow"),
        Rule("LL508", "accuracy-on-imbalanced", "workflow"),
        Rule("LL509", "unscaled-distance-model", "workflow"),
        Rule("LL510", "model-saved-without-preprocessing", "workflow"),
        Rule("LL511", "no-baseline", "workflow"),
        Rule("LL512", "cells-run-out-of-order", "workflow"),
    )
}


@cache
def page(code: str) -> Page:
    """Read the page of the rule with this code."""
    markdown = (RULES_FOLDER / f"{code}-{RULES[code].name}.md").read_text(encoding="utf-8")
    opening, *rest = re.split(r"^## (.+)\n", markdown, flags=re.MULTILINE)
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    return Page(
        summary=_first_paragraph(opening.partition("\n")[2]),
        why=_first_paragraph(sections["Why it matters"]),
        leaky=_program(sections["Example"]),
        train_only=_program(sections["Use instead"]),
        markdown=markdown,
    )


def _first_paragraph(section: str) -> str:
    return " ".join(section.strip().partition("\n\n")[0].split())


def _program(section: str) -> str:
    return section.partition("```python\n")[2].partition("```")[0]
