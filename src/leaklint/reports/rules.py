"""The output of `leaklint rules` and `leaklint explain`."""

import sys
from itertools import groupby
from shutil import get_terminal_size
from textwrap import wrap
from typing import TextIO

from leaklint.catalogue import RULES, page

_NARROWEST = 20
_WIDEST = 100


def print_rules(stream: TextIO) -> None:
    """List every rule with its summary, by family."""
    name_width = max(len(rule.name) for rule in RULES.values())
    width = get_terminal_size().columns if stream.isatty() else sys.maxsize
    for family, rules in groupby(RULES.values(), key=lambda rule: rule.family):
        stream.write(f"{family}\n")
        for rule in rules:
            label = f"  {rule.code}  {rule.name:<{name_width}}  "
            summary = wrap(page(rule.code).summary, max(width - len(label), _NARROWEST))
            stream.write(label + f"\n{' ' * len(label)}".join(summary) + "\n")
    stream.write("\n`leaklint explain CODE` shows a leaky example and its train-only form.\n")


def print_rule(code: str, stream: TextIO) -> None:
    """Show a rule's page: formatted on a terminal, otherwise as the Markdown that it is."""
    markdown = page(code).markdown
    if not stream.isatty():
        stream.write(markdown)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(file=stream)
    console.print(Markdown(markdown, code_theme="ansi_dark"), width=min(console.width, _WIDEST))
