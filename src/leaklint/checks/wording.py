"""Traces and phrases in the user's own names."""

from __future__ import annotations

from leaklint.checks.leak import Stop
from leaklint.finding import Level
from leaklint.workflow.events import Fit
from leaklint.workflow.marks import Lesson
from leaklint.workflow.rows import Rows
from leaklint.workflow.site import Site
from leaklint.workflow.trials import Trial

ONE_LOWER: dict[Level, Level] = {"error": "warning", "warning": "note", "note": "note"}


def named(rows: Rows, otherwise: str) -> str:
    return f"`{rows.label}`" if rows.label else otherwise


def held_name(trial: Trial) -> str:
    return "each held-out fold" if trial.over_folds else named(trial.held, "the held-out rows")


def train_name(trial: Trial) -> str:
    """The training side as it was first named, before any resampling or cleaning."""
    sides = [
        r
        for r in trial.train.lineage()
        if r.last_cut and trial.split and r.last_cut.split.first is trial.split.first
    ]
    return named(sides[0] if sides else trial.train, "the training rows")


def model_name(fit: Fit | None) -> str:
    if fit is None:
        return "the model"
    at_fit = fit.site.receiver if fit.site.text.startswith(f"{fit.site.receiver}.fit") else ""
    name = at_fit if at_fit.isidentifier() and at_fit != "self" else fit.name or fit.api
    return f"`{name}`" if name else "the model"


def learner_name(lesson: Lesson) -> str:
    """`scaler` for a fitted step, and the code itself for a statistic."""
    if lesson.fitted is None:
        return f"`{lesson.site.text}`"
    receiver = lesson.site.receiver
    return f"`{lesson.fitted.name if '(' in receiver and lesson.fitted.name else receiver}`"


def path_of(site: Site, message: str, trial: Trial | None, rows: Rows | None = None) -> list[Stop]:
    """Where the rows are loaded, the leaking line and its callers, the split and the score."""
    stops = [Stop(site, "learn", message), *(_trial_stops(trial, site) if trial else ())]
    # A call that everything happens in, such as `main()`, explains nothing.
    shared = trial.site.callers() if trial else []
    for call in site.callers():
        if call not in shared or call.cell.path != site.cell.path:
            stops.append(Stop(call, "call", f"`{call.callee}` is called here"))
    rows = rows or (trial.held if trial else None)
    if rows is not None and rows.source.kind == "file":
        stops.append(Stop(rows.source.site, "load", "the rows are loaded here"))
    return stops


def _trial_stops(trial: Trial, leak: Site) -> list[Stop]:
    held, model = held_name(trial), model_name(trial.fit)
    stops = []
    if trial.split is not None:
        divides = "the rows are divided into folds here" if trial.over_folds else f"{held} is split off here"
        stops.append(
            Stop(
                trial.split.site,
                "split",
                divides if trial.held.label or trial.over_folds else "the rows are split here",
            )
        )
    if trial.fit is not None and trial.fit.site.node not in (leak.node, trial.site.node):
        stops.append(Stop(trial.fit.site, "fit", f"{model} is trained here"))
    if trial.score is not None:
        stops.append(Stop(trial.site, "score", f"{model} is scored on {held} here"))
    elif trial.prediction is not None:
        stops.append(Stop(trial.site, "use", f"{model} predicts {held} here"))
    elif trial.fit is not None:
        stops.append(Stop(trial.site, "fit", f"{model} is trained here"))
    else:
        stops.append(Stop(trial.site, "use", "a side of the split is used here"))
    return stops
