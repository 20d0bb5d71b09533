"""Which learned statistics reach an evaluation, and whether they read its labels."""

from leaklint.workflow.evaluations import Evaluation
from leaklint.workflow.marks import (
    MINOR_STATISTICS,
    LearnedStatistic,
    Marks,
    Picked,
    Scaled,
    Turned,
    of_kind,
)
from leaklint.workflow.roles import Roles
from leaklint.workflow.rows import Rows, Source
from leaklint.workflow.splits import Cut, GraphSplit, RandomSplit


def statistics_reaching(roles: Roles, evaluation: Evaluation) -> list[LearnedStatistic]:
    """Those in the features, in how a regression label is prepared, in a filter of the rows or in weights."""
    features, labels = evaluation.train_marks | evaluation.held_marks, evaluation.label_marks
    found = [each for each in of_kind(features, LearnedStatistic) if not _is_class_border(each, labels)]
    found += [
        each
        for each in of_kind(labels - features, LearnedStatistic)
        if each.prepares and each.kind != "model"
    ]
    for cut in sorted(evaluation.train.cuts | evaluation.held.cuts, key=lambda cut: cut.split.site.tick):
        if cut.split.marks and not _places_split(cut, evaluation) and not _is_segment(roles, evaluation, cut):
            found += of_kind(cut.split.marks, LearnedStatistic)
    if evaluation.fit is not None:
        found += [
            each for each in of_kind(evaluation.fit.settings, LearnedStatistic) if each.kind == "weights"
        ]
    return list(dict.fromkeys(found))


def _is_class_border(statistic: LearnedStatistic, labels: Marks) -> bool:
    """Whether the label is made by comparing with it, and it neither fills nor scales anything."""
    return statistic in labels and "compare" in statistic.purposes and not statistic.prepares


def _places_split(cut: Cut, evaluation: Evaluation) -> bool:
    split, other = evaluation.split, cut.split.parent.children.get(cut.opposite)
    if other is not None and other.given_hint == "test":
        return True
    return split is not None and (cut.split is split.first or bool(cut.split.columns & split.columns))


def _is_segment(roles: Roles, evaluation: Evaluation, cut: Cut) -> bool:
    """Whether the cut takes part of some held-out rows that the model also predicts whole."""
    held = evaluation.held
    return cut not in evaluation.train.cuts and any(
        cut not in rows.cuts and rows.cuts < held.cuts and rows.sources == held.sources
        for rows in roles.predicted_by(evaluation.fit)
        if not rows.overlaps(evaluation.train)
    )


def saw_held_out_rows(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """Whether it surely learned from held-out rows, on a path that also reaches the fit and the score."""
    has_rows = _has_rows_of(statistic.rows, evaluation.held) or scaled_both_sides(statistic, evaluation)
    if not has_rows or statistic.site.excludes(evaluation.site):
        return False
    if _were_cut_in_other_arms(statistic.rows, evaluation.held):
        return False
    if _ran_along_each_row(statistic, evaluation) or _may_be_of_other_pick(statistic, evaluation):
        return False
    is_graph = isinstance(evaluation.split, GraphSplit) or statistic.rows.source.is_graph
    if is_graph and statistic.kind == "model" and not carries_labels_into_features(statistic, evaluation):
        return False
    uses = (evaluation.fit, evaluation.prediction)
    return not any(use and statistic.site.excludes(use.site) for use in uses) and not _stays_on_one_side(
        statistic, evaluation
    )


def scaled_both_sides(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """It scaled the table that it learned from, and both sides were taken out of that by unknown means."""
    seen, sides = statistic.rows, (evaluation.train_marks, evaluation.held_marks)
    is_whole = seen.parent is None and seen.hint is None and seen.source.kind == "file"
    # A frame may have been joined with a table that describes its keys.
    if not is_whole or seen.source.site.loops or evaluation.fit is None or evaluation.fit.features.positions:
        return False
    scalings = [each for each in evaluation.marks_of_kind(Scaled) if each.statistic.rows is seen]
    is_lost = seen.source not in evaluation.train.sources | evaluation.held.sources
    return (
        is_lost
        and statistic.prepares
        and bool(scalings)
        and all(each.rows is seen and each in marks for each in scalings for marks in sides)
    )


def _were_cut_in_other_arms(seen: Rows, held: Rows) -> bool:
    """No run has the training side of one arm's split and the test side of another's."""
    return any(one.split.site.excludes(other.split.site) for one in seen.cuts for other in held.cuts)


def _ran_along_each_row(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """Whether a frame lay one way when it was learned, and lies the other way for the model."""
    turns = evaluation.marks_of_kind(Turned)
    is_turned = any(each.rows.source is statistic.rows.source for each in turns)
    return statistic.turned != is_turned and not (
        statistic.relates or statistic.supervised or statistic.reads
    )


def _may_be_of_other_pick(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """One loop picked its rows, and ran again to pick the held-out ones."""
    marks = evaluation.held_marks or evaluation.train_marks  # the held-out side may never be used
    held = [each.site for each in of_kind(marks, Picked)] if statistic.picks else []
    return any(own not in held and any(own.node is each.node for each in held) for own in statistic.picks)


def _has_rows_of(seen: Rows, held: Rows) -> bool:
    return seen.overlaps(held) or includes_source(seen, held.source)


def includes_source(seen: Rows, source: Source) -> bool:
    """Whether these rows hold those of a source that only looks like another."""
    return source.taken_from is not None and seen.contains(source.taken_from)


def _stays_on_one_side(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """Whether it is taken within groups that the split keeps whole: by date, before a cut by date."""
    deciding = evaluation.split.columns if evaluation.split else frozenset()
    within = statistic.within | statistic.rows.group_columns
    return bool(deciding) and deciding <= within and statistic.rows.overlaps(evaluation.train)


def carries_labels_into_features(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """Whether it shapes the features, and was handed the label, related it to columns or grouped by it."""
    in_features = statistic in evaluation.train_marks or statistic in evaluation.held_marks
    if not in_features or statistic.kind in MINOR_STATISTICS:
        return False
    filters = statistic.rows.cuts - evaluation.train.cuts - evaluation.held.cuts
    grouped_by = statistic.within.union(*(cut.split.columns for cut in filters if cut.split.is_by_value))
    read = grouped_by | statistic.reads if statistic.relates else grouped_by
    return statistic.supervised or bool(evaluation.label_names & read)


def only_defines_classes(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """Whether it only leaves out rare classes, or numbers the classes from zero."""
    if statistic in evaluation.train_marks or statistic in evaluation.held_marks or statistic.fitted:
        return False
    if not statistic.reads <= evaluation.label_names:
        is_label_known = any(not name.startswith("#") for name in evaluation.label_names)
        is_stratified = isinstance(evaluation.split, RandomSplit) and evaluation.split.stratified
        return statistic.measure == "frequencies" and is_stratified and not is_label_known
    others = [
        each
        for each in of_kind(evaluation.label_marks, LearnedStatistic)
        if each is not statistic and "scale" in each.purposes
    ]
    return statistic.measure == "frequencies" or (statistic.measure == "minimum" and not others)
