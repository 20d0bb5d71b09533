"""Findings depend on what a program does, not on how it is spelt or laid out."""

import ast
import json
from functools import cache
from random import Random

import pytest
from cases import CASES
from hypothesis import given, note, settings
from hypothesis import strategies as st
from properties.disguises import DISGUISES, nodes, unchanged

from leaklint.analysis import analyse
from leaklint.documents.reading import read_document


def disguised(case, disguises, seed):
    """The program's cells. Each of its own statements remembers the line that it had."""
    tree, chance = ast.parse(case.read_text("utf-8")), Random(seed)
    for statement in nodes(tree, ast.stmt):
        statement.origin = statement.lineno
    for disguise in disguises:
        cells = [ast.Module(body, []) for body in disguise(tree, chance)]
        tree = cells[0]
    return cells


def text_of(cells):
    return "\n# %%\n".join(map(ast.unparse, cells))


def origins(cell):
    """For each line on which a statement of the cell starts, the line that it came from."""
    twins = zip(nodes(cell, ast.stmt), nodes(ast.parse(ast.unparse(cell)), ast.stmt), strict=True)
    return {written.lineno: getattr(statement, "origin", 0) for statement, written in twins}


def findings(cells):
    if len(cells) == 1:
        name, content = "train.py", ast.unparse(cells[0])
    else:
        listed = [{"cell_type": "code", "source": ast.unparse(cell)} for cell in cells]
        name, content = "train.ipynb", json.dumps({"cells": listed, "nbformat": 4})
    analysis = analyse(read_document(name, content.encode()))
    assert not analysis.problems
    return sorted(
        (origins(cells[(found.place.cell or 1) - 1])[found.place.line], found.code, found.level)
        for found in analysis.findings
    )


@cache
def plain_findings(case):
    return findings(disguised(case, [unchanged], 0))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_one_disguise_changes_no_finding(case):
    disguise = Random(case.stem).choice(DISGUISES)
    cells = disguised(case, [disguise], case.stem)
    assert findings(cells) == plain_findings(case), text_of(cells)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(CASES), st.sets(st.sampled_from(DISGUISES), min_size=2), st.integers(0, 999))
def test_several_disguises_change_no_finding(case, disguises, seed):
    cells = disguised(case, sorted(disguises, key=DISGUISES.index), seed)
    note(text_of(cells))
    assert findings(cells) == plain_findings(case)


@pytest.mark.parametrize("disguise", DISGUISES, ids=lambda disguise: disguise.__name__)
def test_a_disguise_changes_most_programs(disguise):
    sample = CASES[::10]
    changed = [
        text_of(disguised(c, [disguise], c.stem)) != text_of(disguised(c, [unchanged], 0)) for c in sample
    ]
    assert sum(changed) > 0.8 * len(sample)
