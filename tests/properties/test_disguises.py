"""Findings depend on what a program does, not on how it is spelt or laid out."""

from functools import cache
from random import Random

import pytest
from cases import CASES
from hypothesis import given, note, settings
from hypothesis import strategies as st
from properties.branching import make_optional, swap_arms
from properties.disguises import DISGUISES, LAYOUTS
from properties.programs import Disguised
from properties.renaming import rename_definitions, rename_variables

from leaklint.api import check_source

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
# These find something to change in few programs, so they are tried on all.
NARROW = [rename_definitions, swap_arms]


@cache
def plain_findings(case):
    return Disguised(case).findings()


@cache
def rests_on_names(case):
    """A score's rows were lost, and the trace says that names stand in for them."""
    findings = check_source(case.read_text("utf-8"), "train.py").findings
    return any("is taken for" in step.message for finding in findings for step in finding.trace)


@each_case
def test_a_disguise_and_a_layout_change_no_finding(case):
    chance = Random(case.stem)
    chosen = {*NARROW, chance.choice([each for each in DISGUISES if each not in NARROW])}
    program = Disguised(case, sorted(chosen, key=DISGUISES.index), chance.choice(LAYOUTS), case.stem)
    assert program.findings() == plain_findings(case), str(program)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from(CASES),
    st.sets(st.sampled_from(DISGUISES), min_size=2),
    st.sampled_from(LAYOUTS),
    st.integers(0, 999),
)
def test_several_disguises_change_no_finding(case, disguises, layout, seed):
    disguises -= {rename_variables} if rests_on_names(case) else set()
    program = Disguised(case, sorted(disguises, key=DISGUISES.index), layout, seed)
    note(str(program))
    assert program.findings() == plain_findings(case)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(CASES), st.integers(0, 999))
def test_swapping_unequal_arms_changes_no_finding(case, seed):
    swapped = Disguised(case, [make_optional, swap_arms], seed=seed)
    note(str(swapped))
    assert swapped.findings() == Disguised(case, [make_optional], seed=seed).findings()


@pytest.mark.parametrize("disguise", DISGUISES, ids=lambda disguise: disguise.__name__)
def test_a_disguise_changes_programs(disguise):
    sample = CASES[::10]
    changed = [case for case in sample if str(Disguised(case, [disguise])) != str(Disguised(case))]
    assert len(changed) > (0.03 if disguise in NARROW else 0.4) * len(sample)


@pytest.mark.parametrize("layout", LAYOUTS[1:], ids=lambda layout: layout.__name__)
def test_a_layout_divides_most_programs(layout):
    programs = [Disguised(case, layout=layout, seed=case.stem) for case in CASES[::10]]
    filled = [sum(bool(cell.body) for cells in each.files.values() for cell in cells) for each in programs]
    assert sum(count > 1 for count in filled) > 0.8 * len(programs)
