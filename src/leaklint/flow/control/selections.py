"""What a test passes on to the code that it guards, and when it selects among candidates."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from leaklint.flow.names import is_clear_role, role_hint, speaks_of_metric
from leaklint.flow.run import Run
from leaklint.flow.tables import outputs, scores
from leaklint.flow.values import Alternatives, Data, Scalar, Value, marks_of
from leaklint.workflow.events import Output, Prediction, Score, Selection, Threshold
from leaklint.workflow.marks import NO_MARKS, Compared, LearnedStatistic, Loop, Marks, Origin, has, of_kind
from leaklint.workflow.site import Site


class Accesses(NamedTuple):
    """What a walker reads off the syntax of a branch."""

    tested: frozenset[str] = frozenset()  # the variables and fields that the test reads
    written: frozenset[str] = frozenset()  # those that an arm writes
    skips_round: bool = False  # an arm goes on to the next round of the loop

    @property
    def keeps_nothing(self) -> bool:
        return bool(self.tested) and not self.written and not self.skips_round


class Dependence(NamedTuple):
    control: Marks = NO_MARKS  # for all that the guarded code assigns
    filtering: Marks = NO_MARKS  # only for the candidates that the test lets through


def control_dependence(run: Run, test: Value, accesses: Callable[[], Accesses] = Accesses) -> Dependence:
    """With `run.node` on the test. Records a selection where the test makes one."""
    if isinstance(test, Alternatives):
        return _together([control_dependence(run, each.value, accesses) for each in test.options])
    if isinstance(test, Data) and has(test.marks, Compared) and not _is_of_row(run, test):
        implied = scores.as_score(run, test.marks, run.loops)
        test = test if implied is test.marks else Scalar(implied)
    marks = marks_of(test)
    if not marks or not isinstance(test, Data):
        return Dependence()
    if _is_of_row(run, test):
        run.frame.tested |= frozenset(of_kind(marks, Origin))
        of_row = (LearnedStatistic, Score, Output, Prediction, Threshold)
        return Dependence(frozenset(mark for mark in marks if isinstance(mark, of_row)))
    control = frozenset(mark for mark in of_kind(marks, Selection) if mark.varied == "epoch")
    if not has(marks, Score):
        learned = (each for each in of_kind(marks, LearnedStatistic) if not _is_running_total(run, each))
        return Dependence(control, frozenset(learned))
    tests = {comparison.test for comparison in of_kind(marks, Compared)}
    if "order" not in tests:
        # `score == best` finds the winner of an earlier selection; any other test of a score is a guard.
        return Dependence(control, frozenset(of_kind(marks, Selection) if "equal" in tests else ()))
    weighings = _weighings(marks)
    if len({scores.parts_scored(each.weighed) for each in weighings}) < 2:
        return _comparing_scores(run, marks, control, accesses)
    # `val > best_val or test > best_test`: each set has its own say.
    return _together([_comparing_scores(run, each.weighed | {each}, control, accesses) for each in weighings])


def _weighings(marks: Marks) -> list[Compared]:
    """The comparisons that hold a score against another figure, and not against a literal."""
    return [each for each in of_kind(marks, Compared) if each.test == "order" and not each.with_literal]


def _together(made: list[Dependence]) -> Dependence:
    return Dependence(*(NO_MARKS.union(*kinds) for kinds in zip(*made, strict=True)))


def _is_running_total(run: Run, statistic: LearnedStatistic) -> bool:
    """Until its loop ends, a sum has read only earlier rows."""
    return statistic.measure == "total" and statistic.site.loops[-1] in run.loops


def _is_of_row(run: Run, test: Data) -> bool:
    return test.grain != "table" and not outputs.is_figure(run, test)


def _comparing_scores(run: Run, marks: Marks, control: Marks, accesses: Callable[[], Accesses]) -> Dependence:
    varied = scores.what_varies(marks, scores.loops_of_best(run, marks))
    if varied is None:
        return Dependence(control | _before_first_step(run, marks, accesses))
    accessed = accesses()
    decides = _keeps_winner(marks, accessed) or (varied == "epoch" and _beats_earlier_figure(run, marks))
    if varied == "model" and _is_of_batch(run) and run.loops[-1].over_rows:
        return Dependence(control)  # one row's output against a bar that other outputs set
    if not decides and varied != "threshold" and (varied != "epoch" or _is_of_batch(run)):
        return Dependence(control)
    made = scores.record_selection(run, varied, of_kind(marks, Score))
    parts = {role_hint(name) for name in accessed.tested if speaks_of_metric(name) and is_clear_role(name)}
    made.is_called_validation = parts - {None} == {"validation"}
    if made.is_called_validation and any(each.rows and each.rows.hint == "test" for each in made.scores):
        made.is_named_validation = run.first_part() == "validation"
    made.compared = _earlier_comparison(run, marks)
    made.is_by_bar = varied == "epoch" and not decides and _has_literal(marks)
    made.needs_action = made.is_by_bar or (varied == "epoch" and accessed.keeps_nothing)
    selection = frozenset([made])
    return Dependence(control | selection) if decides else Dependence(control, selection)


def _earlier_comparison(run: Run, marks: Marks) -> Site | None:
    """The statement that set the flag which is now tested. A function that only compares is looked past."""
    compared = [each.site for each in of_kind(marks, Compared) if each.test == "order"][-1]
    active = [None, *run.site().callers()]
    site = next(each for each in (compared, *compared.callers()) if each.caller in active)
    return None if site.statement is run.statement else site


def _before_first_step(run: Run, marks: Marks, accesses: Callable[[], Accesses]) -> Marks:
    """A round may score the network first and train it afterwards. The selection counts once it does."""
    figures = of_kind(marks, Score)
    is_untrained = not any(score.fits for score in figures)
    if not run.loops or not is_untrained or not _keeps_winner(marks, accesses()):
        return NO_MARKS
    selection = Selection(run.site(), "epoch", figures)
    run.awaiting_training.append(selection)
    return frozenset([selection])


def settle_picks(run: Run, loop: Loop) -> None:
    """A loop that trained nothing in sight has ended. Keeping the best score on fixed rows was a pick."""
    for selection in run.awaiting_training:
        if selection.site.loops[-1] is loop and all(
            _is_on_fixed_rows(each, loop) for each in selection.scores
        ):
            selection.varied = "setting"
            run.workflow.selections.append(selection)


def _is_on_fixed_rows(score: Score, loop: Loop) -> bool:
    """Each round has other predictions for the same labels, and no one model is given other inputs."""
    rows = score.labels.rows
    if rows is None or not score.metric or score.predictions or loop in score.labels.marks:
        return False
    sites = (rows.source.site, *(cut.split.site for cut in rows.cuts))
    return not (loop.over_rows or loop.over_folds or any(loop in site.loops for site in sites))


def _is_of_batch(run: Run) -> bool:
    """Whether the code runs for each row or batch that is being scored."""
    return any(loop.over_rows and not loop.trains for loop in run.loops)


def _has_literal(marks: Marks) -> bool:
    return any(each.with_literal for each in of_kind(marks, Compared))


def _beats_earlier_figure(run: Run, marks: Marks) -> bool:
    """One set's score is held against a variable, and neither against a literal nor another set's score."""
    return (
        not _has_literal(marks)
        and (run.loops[-1].trains or run.loops[-1].unrolled)
        and not _is_of_batch(run)
        and len({score.rows for score in of_kind(marks, Score)}) == 1
    )


def _keeps_winner(marks: Marks, accesses: Accesses) -> bool:
    """`if score > best: best = score`, or one model's score against another's."""
    weighings = _weighings(marks)
    if (
        any(each.of_two_scores for each in weighings)
        and scores.what_varies(marks) == "model"
        and not has(marks, Selection)
    ):
        return True
    return bool(weighings) and (accesses.skips_round or not accesses.tested.isdisjoint(accesses.written))
