"""Calls into code that cannot be read. Rows and lessons pass through; nothing is learned."""

from __future__ import annotations

from leaklint.flow.columns import CERTAIN_FACTS, Columns
from leaklint.flow.effects.scoring import score_in_unknown_code
from leaklint.flow.run import Run
from leaklint.flow.tables.conversion import leading, tables_among, weight
from leaklint.flow.tables.learning import learn
from leaklint.flow.tables.selection import select
from leaklint.flow.values import PLOT, Call, Data, Value, marks_of
from leaklint.workflow.events import Handoff, Prediction
from leaklint.workflow.marks import NO_MARKS, Unsure, has, lasting, without


def call_unknown(run: Run, call: Call) -> Value:
    tables = tables_among(run, call)
    scores = score_in_unknown_code(run, call, tables)
    if "plot" in call.name.lower():
        return PLOT
    if scores:
        return Data(None, scores)
    found = [table for table in tables if weight(table) > 2 or (table.rows and table.rows.hint)]
    if not found:
        return run.unknown(call.node, lasting(marks_of(*call.values)))
    hand_off(run, call, found)
    lead = leading(found)
    assert lead.rows is not None
    rows = lead.rows
    for table in found:
        if table is not lead and (table.form == "index" or table.cuts):
            rows = select(run, call.node, rows, table)
    # What a table of other rows has learned need not reach this result.
    others = [
        table for table in tables if table is not lead and (table.rows is None or table.rows is lead.rows)
    ]
    marks = lead.every_mark | lasting(marks_of(*others))
    marks = marks if lead.name is not None or has(lead.marks, Prediction) else without(marks, CERTAIN_FACTS)
    result = Data(rows, marks | run.fact(Unsure), None if lead.name else Columns(complete=False), lead.name)
    result.grain, result.inputs = lead.grain, tuple(found)
    result.copy_of = lead if "augment" in call.name.lower() else None
    return result


def hand_off(run: Run, call: Call, tables: list[Data]) -> None:
    for table in tables:
        if table.rows is not None and table.rows.parent is not None and not has(table.marks, Prediction):
            run.workflow.handoffs.append(Handoff(run.site(call.node), table.snapshot()))


def multiply(run: Run, call: Call) -> Value:
    """A product of matrices is how models are written from scratch."""
    tables = tables_among(run, call)
    hand_off(run, call, tables)
    if not tables:
        return Data()
    if len(tables) > 1 and tables[0].form == "flipped" and tables[1].is_table and tables[0].grain == "table":
        return Data(
            None, frozenset([learn(run, call.node, "statistic", tables[1])])
        )  # `X.T @ X` sums over rows
    lead = leading(tables)
    result = Data(
        lead.rows, NO_MARKS.union(*(without(table.every_mark, CERTAIN_FACTS[:2]) for table in tables))
    )
    result.grain = lead.grain
    return result
