"""LL101-LL104 and LL503: a learned step saw the rows that judge the model."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from leaklint.checks.exposure import (
    carries_labels_into_features,
    includes_source,
    only_defines_classes,
    saw_held_out_rows,
    scaled_both_sides,
    statistics_reaching,
)
from leaklint.checks.leak import Leak
from leaklint.checks.overlap import has_lost_rows
from leaklint.checks.wording import ONE_LOWER, Phrase, held_name, learner_name, named_at, trace_of, train_name
from leaklint.finding import SEVERITY, Level
from leaklint.workflow.evaluations import Evaluation
from leaklint.workflow.marks import (
    MINOR_STATISTICS,
    Aligned,
    LearnedStatistic,
    has,
    of_kind,
)
from leaklint.workflow.roles import Roles
from leaklint.workflow.rows import Rows
from leaklint.workflow.splits import Cut, Split

PRECEDENCE = ("LL503", "LL102", "LL101", "LL103", "LL104")
ALIGN = Phrase(
    "Reindex the dummies of {held} to the columns of {train}, or use one `OneHotEncoder`",
    "Give the factors of {held} the levels of {train}, or apply one `dummyVars()` or recipe to both",
)
INTO_FOLDS = Phrase(
    "Put {step} in a pipeline with the model, so that each fold learns it from its own training rows",
    "Let each fold learn {step} from its own training rows: in an unprepped recipe, "
    "by `preProcess =` in `train()`, or inside the loop",
)


class _Verdict(NamedTuple):
    statistic: LearnedStatistic
    code: str
    level: Level
    saw_labels: bool


def check(roles: Roles) -> Iterator[Leak]:
    by_inputs: dict[Hashable, list[_Verdict]] = {}
    by_statistic: dict[LearnedStatistic, list[tuple[_Verdict, Evaluation]]] = {}
    for evaluation in roles.held_out:
        inputs = _inputs(evaluation)
        if inputs not in by_inputs:
            statistics = statistics_reaching(roles, evaluation)
            by_inputs[inputs] = [
                verdict for each in statistics if (verdict := _judge(roles, each, evaluation))
            ]
        for verdict in by_inputs[inputs]:
            if evaluation.fit is None or verdict.statistic.site.node is not evaluation.fit.site.node:
                by_statistic.setdefault(verdict.statistic, []).append((verdict, evaluation))
    for found in by_statistic.values():
        found.sort(key=lambda each: _report_order(*each))
        yield _describe(roles, found[0][0], [evaluation for _, evaluation in found])


def _inputs(evaluation: Evaluation) -> Hashable:
    """Evaluations with equal inputs share their verdicts."""
    marks = evaluation.train_marks, evaluation.held_marks, evaluation.label_marks
    return evaluation.train, evaluation.held, marks, evaluation.score is None


def _report_order(verdict: _Verdict, evaluation: Evaluation) -> tuple[int, ...]:
    """Of a statistic's verdicts, the least by this key is reported."""
    logged_only = evaluation.score is None or evaluation.score.monitors
    is_unusual = verdict.code != "LL102", evaluation.train.hint == "test", logged_only
    return -SEVERITY[verdict.level], evaluation.over_folds, *is_unusual, evaluation.site.tick


def _judge(roles: Roles, statistic: LearnedStatistic, evaluation: Evaluation) -> _Verdict | None:
    if statistic.kind == "search" or not saw_held_out_rows(statistic, evaluation):
        return None
    if statistic.measure == "last-id" and not statistic.purposes:
        return None  # `ids.max() + 1` is the size of a vocabulary
    code, saw_labels = _code(statistic, evaluation), carries_labels_into_features(statistic, evaluation)
    if _is_still_training_data(evaluation) or _counts_results(roles, statistic):
        return None
    if (
        code == "LL103"
        and statistic.kind == "model"
        and any(map(has_lost_rows, roles.fits_by_statistic.get(statistic, ())))
    ):
        return None
    if code == "LL103" and (
        _is_learned_only_once(statistic, evaluation)
        or statistic.by_period
        or (statistic.by_entity and not saw_labels)
    ):
        return None
    if code == "LL103" and _encodes_held_out_features(statistic, evaluation):
        return (
            _Verdict(statistic, "LL503", "warning", saw_labels) if _clashes(statistic, evaluation) else None
        )
    return _Verdict(statistic, code, _level(roles, statistic, evaluation, saw_labels), saw_labels)


def _is_learned_only_once(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """`if not fitted: fit()`. Unless that runs again, the held-out rows get what it learned from training."""
    if statistic.site.always_runs_before(evaluation.site):
        return False
    earlier = (each for each in of_kind(evaluation.held_marks, LearnedStatistic) if each is not statistic)
    return any(
        each.site.node is statistic.site.node
        and each in evaluation.train_marks
        and not each.rows.overlaps(evaluation.held)
        for each in earlier
    )


def _is_still_training_data(evaluation: Evaluation) -> bool:
    """Training rows are not held out just because a model was fitted on other rows."""
    split = evaluation.split
    is_plainly_split = split is not None and split.kind != "unknown" and evaluation.train.hint != "test"
    return evaluation.held.hint == "train" and not is_plainly_split


def _counts_results(roles: Roles, statistic: LearnedStatistic) -> bool:
    """A running total in a loop that applies a model sums up its results."""
    loops = statistic.site.loops
    return statistic.measure == "total" and bool(loops) and loops[-1] in roles.predicting_loops


def _code(statistic: LearnedStatistic, evaluation: Evaluation) -> str:
    if scaled_both_sides(statistic, evaluation):
        return "LL101"
    if _joins_train_and_test(statistic.rows):
        return "LL102"
    if not (
        statistic.rows.overlaps(evaluation.train) or includes_source(statistic.rows, evaluation.train.source)
    ):
        return "LL103"
    if evaluation.over_folds:
        return "LL104"
    is_early = evaluation.split is not None and _precedes(statistic, evaluation.split)
    return "LL101" if is_early and not evaluation.apart_from_start else "LL102"


def _precedes(statistic: LearnedStatistic, split: Split) -> bool:
    """Positions that are drawn early, for other steps to learn from, split a table only where it is cut."""
    others = of_kind(split.divided, LearnedStatistic) if statistic in split.divided else ()
    return statistic.site.tick < split.site.tick or any(
        Cut(split.first, 0) in each.rows.cuts for each in others
    )


def _joins_train_and_test(rows: Rows) -> bool:
    return len(rows.sources) > 1 and {"train", "test"} <= {
        part.hint or "train" for part in (rows.joined or rows).parts
    }


def _level(roles: Roles, statistic: LearnedStatistic, evaluation: Evaluation, saw_labels: bool) -> Level:
    if statistic.kind in MINOR_STATISTICS or only_defines_classes(statistic, evaluation):
        return "note"
    level: Level = "error" if saw_labels else "warning"
    if not roles.is_inner(evaluation, statistic.rows) or _is_learned_anew(roles, statistic, evaluation):
        return level
    return "note" if _is_base_model(statistic) else ONE_LOWER[level]


def _is_learned_anew(roles: Roles, statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    """A step is fitted again on rows that are only predicted. A sound score elsewhere does not help them."""
    is_own = statistic.fitted is not None and evaluation.held.contains(statistic.rows)
    return is_own and roles.is_unlabelled(evaluation)


def _is_base_model(statistic: LearnedStatistic) -> bool:
    """In-sample predictions of a base model only make a stacker's own validation too kind."""
    return statistic.kind == "model" and not statistic.supervised and "select" not in statistic.purposes


def _encodes_held_out_features(statistic: LearnedStatistic, evaluation: Evaluation) -> bool:
    return statistic.kind in ("categories", "dummies") and statistic in evaluation.held_marks


def _clashes(encoding: LearnedStatistic, evaluation: Evaluation) -> bool:
    """Whether the training side has an encoding of its own, and nothing lines the two up."""
    alike = [each for each in of_kind(evaluation.train_marks, LearnedStatistic) if each.kind == encoding.kind]
    trained = [each for each in alike if each.rows.overlaps(evaluation.train)]
    if not trained or encoding.kind != "dummies":
        return bool(trained)
    is_reindexed = has(evaluation.train_marks | evaluation.held_marks, Aligned)
    return not is_reindexed and evaluation.held_marks.isdisjoint(trained)


def _describe(roles: Roles, verdict: _Verdict, evaluations: list[Evaluation]) -> Leak:
    statistic, code, level, _ = verdict
    evaluation = evaluations[0]
    message = _message(verdict, evaluation)
    if code in ("LL102", "LL103") and roles.is_unlabelled(evaluation):
        message += ": training and prediction no longer match"
    seen = held_name(evaluation) if code in ("LL103", "LL503") else _all_rows(verdict)
    trace = trace_of(statistic.site, f"{_learns_from(statistic)} {seen} here", evaluation, statistic.rows)
    advice, group = _advice(verdict, evaluation), _group(verdict, evaluation)
    return Leak(code, level, statistic.site, message, advice, trace, statistic, evaluations, group)


def _learns_from(statistic: LearnedStatistic) -> str:
    return f"{learner_name(statistic)} {'learns from' if statistic.fitted else 'is computed from'}"


def _all_rows(verdict: _Verdict) -> str:
    return "the labels of all rows" if verdict.saw_labels else "all rows"


def _message(verdict: _Verdict, evaluation: Evaluation) -> str:
    statistic, held, train = verdict.statistic, held_name(evaluation), train_name(evaluation)
    if verdict.code == "LL503":
        subject = learner_name(statistic)
        return f"{subject} encodes {held} apart from {train}, so their codes or columns may not match"
    given = statistic.site.argument if statistic.fitted else None
    if verdict.code == "LL103":
        is_part = any(each.text == given and each.part for each in statistic.rows.aliases)
        own = f"`{given}`" if is_part else held
        seen = f"the labels of {own}" if verdict.saw_labels else own
        return f"{_learns_from(statistic)} {seen} instead of {train}"
    data = f"`{given}`" if given else named_at(statistic.rows, statistic.site, "the data", statistic.variable)
    endings = {
        "LL101": "which is split later",
        "LL102": f"including {held}",
        "LL104": "outside the cross-validation folds",
    }
    return f"{_learns_from(statistic)} {_all_rows(verdict)} of {data}, {endings[verdict.code]}"


def _advice(verdict: _Verdict, evaluation: Evaluation) -> str:
    statistic, held, train = verdict.statistic, held_name(evaluation), train_name(evaluation)
    if verdict.code == "LL503" and statistic.kind == "dummies":
        return ALIGN.at(statistic.site).format(held=held, train=train)
    step = learner_name(statistic) if statistic.fitted else "this step"
    if verdict.code == "LL104":
        return INTO_FOLDS.at(statistic.site).format(step=step)
    if statistic.fitted:
        return f"Fit {step} on {train}, then apply it to {held} without fitting it again"
    return f"Compute it from {train} alone, then use that same result for {held}"


def _group(verdict: _Verdict, evaluation: Evaluation) -> str:
    """Equal for the same work on one column after another."""
    statistic = verdict.statistic
    if not statistic.reads or statistic.kind == "model":
        return ""
    where = evaluation.split.site if evaluation.split else evaluation.held.source.site
    return f"{verdict.code} {statistic.kind} {sorted(statistic.purposes)} {where.line_key[1:]}"
