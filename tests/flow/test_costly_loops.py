"""Costly rounds over names are left out only where the names choose no code."""

import pytest

from leaklint.api import check_source

PROGRAM = """\
import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC

for name in ["north", "south", "east", "west"]:
    X = np.load(name + ".npy")
{padding}
    {choice}
    X_train, X_test, y_train, y_test = train_test_split(X, np.load(name + "_y.npy"), random_state=0)
    print(SVC().fit(X_train, y_train).score(X_test, y_test))
"""
PADDING = "\n".join(f"    print(np.load('{n}.npy'))" for n in range(600))


def checked(choice):
    return check_source(PROGRAM.format(padding=PADDING, choice=choice))


@pytest.mark.parametrize(
    "choice",
    [
        "X = scale(X)",
        "if name == 'west': X = scale(X)",
        "if name.startswith('w'): X = scale(X)",
        "if name.upper() in ('WEST',): X = scale(X)",
        "if f'{name}_side' == 'west_side': X = scale(X)",
        "if name in {'west': 1}: X = scale(X)",
        "X = {'north': abs, 'south': abs, 'east': abs, 'west': scale}[name](X)",
        "X = {'west': scale}.get(name, abs)(X)",
    ],
)
def test_a_leak_of_the_last_round_is_found(choice):
    assert [finding.code for finding in checked(choice).findings] == ["LL101"]


def test_two_rounds_stand_for_the_rest():
    assert len(checked("pass").evaluations) <= 2
