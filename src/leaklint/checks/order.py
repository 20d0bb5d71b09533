"""LL403-LL405: rows that are ordered in time or belong to entities."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks.leak import Leak, Stop
from leaklint.checks.wording import path_of
from leaklint.workflow.events import Grouping
from leaklint.workflow.marks import Future, Lagged, Shuffled, of_kind
from leaklint.workflow.roles import Roles
from leaklint.workflow.trials import Trial


def check(roles: Roles) -> Iterator[Leak]:
    seen = set()
    for trial in [*roles.held_out, *roles.trials]:
        if trial.fit is not None and (trial.train_marks, trial.split) not in seen:
            seen.add((trial.train_marks, trial.split))
            yield from _reads_future(trial)
            if not trial.in_sample:
                yield from _shuffles_time(trial)
                yield from _ignores_entities(roles, trial)


def _reads_future(trial: Trial) -> Iterator[Leak]:
    if not any(source.timed for source in trial.train.sources):
        return
    for future in of_kind(trial.train_marks, Future):
        builds_label = future in trial.label_marks and "shift" in future.site.text
        if not builds_label:
            message = f"`{future.site.text}` reads later rows, and its result is a feature"
            advice = (
                "Build features from earlier rows only: a positive shift, a trailing window, a forward fill"
            )
            stops = path_of(future.site, "later rows are read here", trial)
            yield Leak("LL403", "error", future.site, message, advice, stops, future, [trial])


def _shuffles_time(trial: Trial) -> Iterator[Leak]:
    split, lags = trial.split, of_kind(trial.train_marks, Lagged)
    if split is None or split.grouped or not lags or lags[0].site.tick > split.site.tick:
        return
    shuffles = of_kind(trial.train_marks & trial.held_marks, Shuffled)
    by_position = split.kind in ("span", "holdout", "folds")
    if split.shuffled or (by_position and any(lags[0].site.tick < each.site.tick for each in shuffles)):
        message = "Rows with features from neighbouring rows in time are split at random"
        advice = "Split by time: pass `shuffle=False`, cut at a date, or use `TimeSeriesSplit`"
        stops = path_of(lags[0].site, "each row reads earlier rows here", trial)
        yield Leak("LL404", "warning", split.site, message, advice, stops, split, [trial])


def _ignores_entities(roles: Roles, trial: Trial) -> Iterator[Leak]:
    split = trial.split
    if split is None or split.grouped or split.kind not in ("holdout", "folds", "sample"):
        return
    for grouping in roles.workflow.groupings:
        if grouping.ignored_by is split:
            site = split.splitter or split.site
            message = "`groups=` is given to a splitter that ignores it, so an entity can be on both sides"
        elif grouping.ignored_by is None and split.shuffled and _same_rows(grouping, trial):
            site, message = split.site, "The rows belong to entities, and this split ignores them"
        else:
            continue
        advice = "Split by entity with `GroupKFold` or `GroupShuffleSplit`, and pass `groups=`"
        stops = [
            Stop(grouping.site, "use", "the code shows the entities here"),
            *path_of(site, "entities are ignored here", trial),
        ]
        yield Leak("LL405", "warning", site, message, advice, stops, split, [trial])
        return


def _same_rows(grouping: Grouping, trial: Trial) -> bool:
    assert trial.split is not None
    parent = trial.split.parent
    if any(cut.split.kind == "clean" and cut.split.columns for cut in parent.cuts - grouping.rows.cuts):
        return False  # one row was kept of each entity
    if grouping.explodes:
        return grouping.rows in parent.lineage()
    # Folds within a split by entity may be loose; the final score is still by entity.
    return grouping.rows.overlaps(parent) and not any(cut.split.grouped for cut in parent.cuts)
