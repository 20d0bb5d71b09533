"""Finds out whether a workflow leaks by running it twice, the second time with other held-out rows."""

import warnings
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

ROWS = 160


def table_for(workflow):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"row": np.arange(ROWS), "site": random.integers(0, 4, ROWS)})
    table["label"] = (random.random(ROWS) < 0.3).astype(int)
    for step in workflow.steps:
        values = random.integers(0, 3, ROWS) if step.holds == "codes" else random.normal(size=ROWS)
        table[step.column] = np.where((step.holds == "gaps") & (random.random(ROWS) < 0.4), np.nan, values)
    return table


def run(workflow, table):
    """What the first model is fitted on, and what it is then asked about."""
    model = DecisionTreeClassifier
    with (
        mock.patch("pandas.read_csv", return_value=table.copy()),
        mock.patch.object(model, "fit", autospec=True, side_effect=lambda self, *rows: self) as fit,
        mock.patch.object(model, "predict", side_effect=lambda rows: [0] * len(rows)) as predict,
        warnings.catch_warnings(action="ignore"),
    ):
        exec(workflow.source(), {"print": lambda *values: None})
    _, features, labels = fit.call_args_list[0].args
    return features.assign(label=labels), predict.call_args_list[0].args[0]


def differing(one, other):
    return {
        name
        for name in one
        if len(one) != len(other) or not np.allclose(one[name], other[name], equal_nan=True)
    }


def leaking_columns(workflow):
    """The columns in which changing some held-out rows changes training rows or other held-out rows."""
    table = table_for(workflow)
    fitted, asked = run(workflow, table)
    changed = asked["row"].unique()[::2]
    rows = table["row"].isin(changed)
    table.loc[rows, "label"] = 1 - table.loc[rows, "label"]
    for step in workflow.steps:
        table.loc[rows, step.column] = 0 if step.holds == "codes" else np.linspace(20, 30, rows.sum())
    fitted_again, asked_again = run(workflow, table)
    untouched = [held[~held["row"].isin(changed)] for held in (asked, asked_again)]
    return differing(fitted, fitted_again) | differing(*untouched)
