"""Finds the calls of a statement that learn from rows."""

import ast
from typing import Literal, NamedTuple

from leaklint.rewrites.syntax.nodes import argument, arguments, is_constant, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.tables.columns import is_across_rows
from leaklint.rewrites.tables.facts import alignments
from leaklint.rewrites.traits import having

_AXIS_POSITIONS = {"quantile": 1, "corrwith": 1, "corr": None, "cov": None, "describe": None}


class Learner(NamedTuple):
    call: ast.Call
    kind: Literal["step", "statistic", "function"]
    name: str  # of the method or function
    data: ast.expr
    labels: ast.expr | None = None

    @property
    def tables(self) -> list[ast.expr]:
        return [self.data, self.labels] if self.labels else [self.data]

    @property
    def applies(self) -> str | None:
        """The method that applies what this call both fits and applies."""
        return {"fit_transform": "transform", "fit_predict": "predict"}.get(self.name)


def learner(program: Program, call: ast.AST) -> Learner | None:
    if not isinstance(call, ast.Call):
        return None
    if qualified := program.callee(call):
        return _function(program, call, qualified)
    name = method_name(call)
    if name in having("fit") and (data := argument(call, 0, "X", "raw_documents", "texts", "y")):
        labels = argument(call, 1, "y")
        is_given = labels is not None and labels is not data and not is_constant(labels, None)
        return Learner(call, "step", name, data, labels if is_given else None)
    if name == "apply" and len(call.args) == 1 and not call.keywords:
        is_zscore = (program.qualified(call.args[0]) or "").endswith(".zscore")
        return Learner(call, "function", "zscore", receiver(call)) if is_zscore else None
    if (
        name == "agg"
        and len(arguments(call)) == 1
        and (asked := getattr(call.args[0] if call.args else None, "value", None)) in known.STATISTICS
    ):
        return Learner(call, "statistic", str(asked), receiver(call))
    if name in known.STATISTICS and is_across_rows(call, _AXIS_POSITIONS.get(name, 0)):
        other = argument(call, 0, "other") if name in having("relate-columns") else None
        return Learner(
            call, "statistic", name, receiver(call), None if isinstance(other, ast.Constant) else other
        )
    return None


def _function(program: Program, call: ast.Call, qualified: str) -> Learner | None:
    package, name = qualified.partition(".")[0], qualified.rpartition(".")[2]
    data = argument(call, 0, "a", "X", "x", "data")
    if data is None:
        return None
    if qualified in ("pandas.qcut", "pandas.cut"):
        bins = argument(call, 1, "q", "bins")
        is_counted = name == "qcut" or (
            bins is not None and isinstance(program.calls.resolved(bins), ast.Constant)
        )
        return Learner(call, "function", name, data) if is_counted else None
    if name == "zscore" or (package == "sklearn" and name in known.STEP_FUNCTIONS):
        return Learner(call, "function", name, data) if is_across_rows(call, 1) else None
    if qualified in ("scipy.stats.boxcox", "scipy.stats.yeojohnson") and len(arguments(call)) == 1:
        return Learner(call, "function", "boxcox", data)
    if package != "numpy" and name in having("relate-columns"):
        other = argument(call, 1, "y")
        return Learner(call, "statistic", name, data, other if other and alignments(program, other) else None)
    if qualified in ("min", "max"):
        return Learner(call, "statistic", name, data) if len(call.args) == 1 else None
    if package in having("packages-of-statistics") and name in known.STATISTICS and name != "cov":
        axis = 2 if name == "boxcox_normmax" or name.endswith(("percentile", "quantile")) else 1
        return Learner(call, "statistic", name, data) if is_across_rows(call, axis) else None
    return None


def learners_in(program: Program, statement: ast.stmt) -> list[Learner]:
    """Inner calls first. Of a compound statement, only those in its header."""
    own = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    found = (learner(program, call) for call in own if program.statement(call) is statement)
    return sorted(filter(None, found), key=lambda one: (one.call.end_lineno, one.call.end_col_offset))
