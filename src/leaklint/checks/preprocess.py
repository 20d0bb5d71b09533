"""LL101-LL104 and LL503: a learned step saw the rows that judge the model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leaklint.checks.leak import Leak
from leaklint.checks.wording import ONE_LOWER, held_name, learner_name, named, path_of, train_name
from leaklint.finding import SEVERITY, Level
from leaklint.workflow.marks import MINOR_LESSONS, Aligned, Lesson, Marks, has, of_kind
from leaklint.workflow.roles import Roles
from leaklint.workflow.rows import Cut
from leaklint.workflow.trials import Trial

ENCODINGS = ("categories", "dummies")


class Verdict(NamedTuple):
    code: str
    level: Level
    trial: Trial
    saw_labels: bool


def check(roles: Roles) -> Iterator[Leak]:
    verdicts: dict[Lesson, list[Verdict]] = {}
    judged: dict[object, list[tuple[Lesson, str, Level, bool]]] = {}
    for trial in roles.held_out:
        key = (
            trial.train,
            trial.held,
            trial.train_marks,
            trial.held_marks,
            trial.label_marks,
            trial.score is None,
        )
        if key not in judged:
            judged[key] = list(_judge(roles, trial))
        for lesson, code, level, saw_labels in judged[key]:
            if trial.fit is None or (lesson.site.node is not trial.fit.site.node):
                verdicts.setdefault(lesson, []).append(Verdict(code, level, trial, saw_labels))
    for lesson, found in verdicts.items():
        found.sort(key=_precedence)
        yield _describe(roles, lesson, found)


def _precedence(verdict: Verdict) -> tuple[object, ...]:
    trial = verdict.trial
    logged_only = trial.score is None or trial.score.monitors
    is_unusual = verdict.code != "LL102", trial.train.hint == "test", logged_only
    return -SEVERITY[verdict.level], trial.over_folds, *is_unusual, trial.site.tick


def _judge(roles: Roles, trial: Trial) -> Iterator[tuple[Lesson, str, Level, bool]]:
    in_features = trial.train_marks | trial.held_marks
    for lesson in _reaching(roles, trial, in_features):
        if lesson.kind == "search" or not lesson.rows.overlaps(trial.held):
            continue
        if lesson.site.excludes(trial.site) or (trial.fit and lesson.site.excludes(trial.fit.site)):
            continue
        saw_labels = lesson in in_features and _reads_labels(lesson, trial)
        level: Level = "error" if saw_labels else "note" if lesson.kind in MINOR_LESSONS else "warning"
        code = _code(lesson, trial)
        if code == "LL103" and (trial.train.hint, trial.held.hint) == ("test", "train"):
            continue  # training rows are not held out just because a model was fitted on the test side
        if _only_defines_classes(lesson, trial):
            level = "note"
        if code == "LL103" and lesson.kind in ENCODINGS and lesson in trial.held_marks:
            if _is_aligned(lesson, trial):
                continue
            code, level = "LL503", "warning"
        elif roles.is_inner(trial, lesson.rows):
            # In-sample predictions of a base model only make a stacker's own validation too kind.
            level = (
                "note"
                if lesson.kind == "model" and not lesson.supervised and "select" not in lesson.purposes
                else ONE_LOWER[level]
            )
        yield lesson, code, level, saw_labels


def _reaching(roles: Roles, trial: Trial, in_features: Marks) -> list[Lesson]:
    """Lessons in the features, in a filter of the rows, or in how a regression label is scaled."""
    labels = trial.label_marks
    # A lesson that the label and the features share, and that only ever compares, defines the classes.
    lessons = [
        each
        for each in of_kind(in_features, Lesson)
        if each not in labels or "compare" not in each.purposes or _prepares(each)
    ]
    lessons += [
        each for each in of_kind(labels - in_features, Lesson) if _prepares(each) and each.kind != "model"
    ]
    for cut in sorted(trial.train.cuts | trial.held.cuts, key=lambda cut: cut.split.site.tick):
        places_the_split = trial.split is not None and (
            cut.split is trial.split.first or bool(cut.split.columns & trial.split.columns)
        )
        if cut.split.marks and not places_the_split and not _only_breaks_down(roles, trial, cut):
            lessons += of_kind(cut.split.marks, Lesson)
    if trial.fit is not None:
        lessons += [each for each in of_kind(trial.fit.settings, Lesson) if each.kind == "weights"]
    return list(dict.fromkeys(lessons))


def _only_breaks_down(roles: Roles, trial: Trial, cut: Cut) -> bool:
    """Picks a segment of rows that the model is also given whole, for figures per group."""
    return cut not in trial.train.cuts and any(
        cut not in rows.cuts and rows.cuts < trial.held.cuts and rows.sources == trial.held.sources
        for rows in roles.predicted_by(trial.fit)
        if not rows.overlaps(trial.train)
    )


def _only_defines_classes(lesson: Lesson, trial: Trial) -> bool:
    """Rare classes are left out, or the classes are numbered from zero."""
    if lesson in trial.train_marks or lesson.fitted or not lesson.reads <= trial.label_names:
        return False
    others = [
        each for each in of_kind(trial.label_marks, Lesson) if each is not lesson and "scale" in each.purposes
    ]
    return lesson.site.callee.endswith("value_counts") or (lesson.site.callee.endswith("min") and not others)


def _prepares(lesson: Lesson) -> bool:
    return lesson.kind in ("scaling", "imputing") or bool(lesson.purposes & {"fill", "scale"})


def _reads_labels(lesson: Lesson, trial: Trial) -> bool:
    if lesson.kind in MINOR_LESSONS:
        return False
    filters = lesson.rows.cuts - trial.train.cuts - trial.held.cuts
    kept_apart = lesson.within.union(*(cut.split.columns for cut in filters if cut.split.test == "equal"))
    read = kept_apart | lesson.reads if lesson.relates else kept_apart
    return lesson.supervised or bool(trial.label_names & read)


def _code(lesson: Lesson, trial: Trial) -> str:
    if len(lesson.rows.sources) > 1 and {"train", "test"} <= {
        part.hint or "train" for part in (lesson.rows.joined or lesson.rows).parts
    }:
        return "LL102"
    if not lesson.rows.overlaps(trial.train):
        return "LL103"
    if trial.over_folds:
        return "LL104"
    is_early = trial.split is not None and lesson.site.tick < trial.split.site.tick
    return "LL101" if is_early and not trial.apart_from_start else "LL102"


def _is_aligned(lesson: Lesson, trial: Trial) -> bool:
    """Separate encodings clash only if the training side has its own, and nothing lines them up."""
    alike = [each for each in of_kind(trial.train_marks, Lesson) if each.kind == lesson.kind]
    trained = [each for each in alike if each.rows.overlaps(trial.train)]
    if not trained or lesson.kind != "dummies":
        return not trained
    is_reindexed = has(trial.train_marks | trial.held_marks, Aligned)
    return is_reindexed or any(each in trial.held_marks for each in trained)


def _describe(roles: Roles, lesson: Lesson, verdicts: list[Verdict]) -> Leak:
    code, level, trial, saw_labels = verdicts[0]
    site, held, train = lesson.site, held_name(trial), train_name(trial)
    is_step = lesson.fitted is not None
    subject = learner_name(lesson)
    data = f"`{site.argument}`" if is_step and site.argument else named(lesson.rows, "the data")
    learns = "learns from" if is_step else "is computed from"
    what = "the labels of all rows" if saw_labels else "all rows"
    if code == "LL101":
        message = f"{subject} {learns} {what} of {data}, which is split later"
    elif code == "LL102":
        message = f"{subject} {learns} {what} of {data}, including {held}"
    elif code == "LL104":
        message = f"{subject} {learns} {what} of {data}, outside the cross-validation folds"
    elif code == "LL503":
        message = f"{subject} encodes {held} apart from {train}, so their codes or columns may not match"
    else:
        message = f"{subject} {learns} {'the labels of ' if saw_labels else ''}{held} instead of {train}"
    if code in ("LL102", "LL103") and roles.is_unlabelled(trial):
        message += ": training and prediction no longer match"
    stops = path_of(
        site, f"{subject} {learns} {held if code in ('LL103', 'LL503') else what} here", trial, lesson.rows
    )
    trials = [verdict.trial for verdict in verdicts]
    return Leak(
        code,
        level,
        site,
        message,
        _help(code, lesson, subject, train, held),
        stops,
        lesson,
        trials,
        _group(code, lesson, trial),
    )


def _help(code: str, lesson: Lesson, subject: str, train: str, held: str) -> str:
    if code == "LL503" and lesson.kind == "dummies":
        return f"Reindex the dummies of {held} to the columns of {train}, or use one `OneHotEncoder`"
    if code == "LL104":
        step = subject if lesson.fitted is not None else "this step"
        return (
            f"Put {step} in a pipeline with the model, so that each fold learns it from its own training rows"
        )
    if lesson.fitted is not None:
        return f"Fit {subject} on {train}, then apply it to {held} without fitting it again"
    return f"Compute it from {train} alone, then use that same result for {held}"


def _group(code: str, lesson: Lesson, trial: Trial) -> str:
    """The same work on one column after another."""
    if not lesson.reads or lesson.kind == "model":
        return ""
    where = trial.split.site if trial.split else trial.held.source.site
    return f"{code} {lesson.kind} {sorted(lesson.purposes)} {where.line_key[1:]}"
