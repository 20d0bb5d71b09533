"""Writes the inputs whose size the benchmark varies. Each function gives the path to check."""

import json
from pathlib import Path

LOAD = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

X = pd.read_csv("customers.csv")
y = X.pop("churned")
"""
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)\n"
JUDGE = "print(LogisticRegression().fit(X_train, y_train).score(X_test, y_test))\n"
SCALE = "X = pd.DataFrame(StandardScaler().fit_transform(X), columns=X.columns)\n"


def small_clean_file(folder: Path) -> Path:
    return _write(folder / "clean" / "train.py", LOAD + SPLIT + JUDGE)


def many_cells(folder: Path, count: int) -> Path:
    """A notebook that keeps adding a feature, looking at it, splitting and judging a model."""
    turns = ["X['c{0}'] = X['age'] * {0}\n", "print(X['age'].mean(), {0})\n", SPLIT, JUDGE]
    sources = [LOAD, SCALE, *(turns[n % len(turns)].format(n) for n in range(count - 2))]
    cells: list[dict[str, object]] = [
        {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": source}
        for source in sources
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return _write(folder / f"cells-{count}" / "study.ipynb", json.dumps(notebook, indent=1))


def many_columns(folder: Path, count: int) -> Path:
    """A script with one leak for each column."""
    fills = "".join(f"X['c{n}'] = X['c{n}'].fillna(X['c{n}'].median())\n" for n in range(count))
    return _write(folder / f"columns-{count}" / "train.py", LOAD + fills + SPLIT + JUDGE)


def many_files(folder: Path, count: int) -> Path:
    """Scripts that all differ. One in ten leaks."""
    folder /= f"files-{count}"
    for n in range(count):
        features = "".join(f"X['c{column}'] = X['age'] * {n}\n" for column in range(30))
        _write(folder / f"train_{n}.py", LOAD + features + ("" if n % 10 else SCALE) + SPLIT + JUDGE)
    return folder


def _write(file: Path, text: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file
