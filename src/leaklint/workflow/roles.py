"""Works out which held-out rows are test rows and which only steer choices."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property

from leaklint.workflow.evaluations import Evaluation, find_evaluations
from leaklint.workflow.events import Fit, NamedScore, Naming, Score, Selection, Workflow
from leaklint.workflow.grouping import grouped
from leaklint.workflow.marks import LearnedStatistic, Loop
from leaklint.workflow.rows import Hint, Rows, Source
from leaklint.workflow.site import Site

FINALITY: dict[Hint | None, int] = {"train": 0, "validation": 0, None: 1, "test": 2}


def apart(a: Rows, b: Rows) -> bool:
    return not a.overlaps(b) and not b.overlaps(a)


def _is_held_out_for_sure(evaluation: Evaluation) -> bool:
    """Rows that unknown code made, or a parameter of an uncalled function, may be anything."""
    held = evaluation.held
    return evaluation.split is not None or held.hint is not None or held.source.kind == "file"


def _has_known_role(evaluation: Evaluation) -> bool:
    """Whether a name or a deliberate split of real rows says what the held-out rows are."""
    is_split_off = evaluation.split is not None and evaluation.split.kind != "unknown"
    return evaluation.held.hint is not None or (is_split_off and evaluation.held.source.kind != "made")


def _mixes_unnamed_sets(evaluations: list[Evaluation]) -> bool:
    """Where one model is scored on several sets whose parts are not known, any may be validation rows."""
    sets = {(each.fit, each.held.paths) for each in evaluations if each.held.hint is None and each.split}
    return len(sets) > len({fit for fit, _ in sets})


def _named_part(score: Score) -> Hint | None:
    if isinstance(score, NamedScore):
        return score.provenance.part if score.provenance.naming > Naming.ACTION else None
    named = (rows.hint for rows in (score.labels.rows, score.rows) if rows and rows.hint)
    # Outputs that were gathered in a new array still belong to the rows that were predicted.
    predicted = {each.features.rows.hint for each in score.predictions if each.features.rows} - {
        "train",
        None,
    }
    return next(named, predicted.pop() if len(predicted) == 1 else None)


def _is_named_test(score: Score, least: Naming = Naming.ROWS) -> bool:
    named = score.provenance if isinstance(score, NamedScore) else None
    return named is not None and named.part == "test" and named.naming >= least


def _telling(evaluations: list[Evaluation]) -> list[Evaluation]:
    """Where one score may be taken on several data sets, those whose part is known speak for the rest."""
    sure = list(filter(_is_held_out_for_sure, evaluations))
    known = {(each.site.node, each.site.caller) for each in sure if each.held.hint}
    return [each for each in sure if each.held.hint or (each.site.node, each.site.caller) not in known]


def _lost_training_rows(score: Score) -> bool:
    """A network seems to train on the scored rows, as when both were taken from an object that holds them."""
    return not score.trains and all("iterative" in fit.traits for fit in score.fits)


def _is_cut_from_given_training_rows(held: Rows) -> bool:
    return held.hint is None and held.source.kind == "unknown" and [*held.lineage()][-1].given_hint == "train"


def _whole(batch: Rows) -> Rows:
    """The test rows from which a loop slices its batches."""
    while (
        batch.parent
        and batch.parent.hint == "test"
        and batch.last_cut
        and batch.last_cut.split.kind == "span"
        and batch.last_cut.split.site.loops
    ):
        batch = batch.parent
    return batch


def _is_fold(evaluation: Evaluation) -> bool:
    return evaluation.over_folds or any(cut.split.kind == "folds" for cut in evaluation.held.cuts)


class Roles:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        found = find_evaluations(workflow)
        self.evaluations = [
            each for each in found if (each.score and not each.score.is_implied) or not each.in_sample
        ]
        self.predicted_in_sample = [t for t in found if t.in_sample and t.prediction and not t.score]
        self.held_out = [evaluation for evaluation in self.evaluations if not evaluation.in_sample]
        self._by_score: dict[Score, list[Evaluation]] = {}
        # The last score on each pair of row sets.
        self._reported: dict[Hashable, Evaluation] = {}
        self._comparable: dict[Hashable, list[Evaluation]] = {}
        self._meeting_all: dict[Rows, bool] = {}
        for evaluation in self.evaluations:
            if evaluation.score is not None:
                self._by_score.setdefault(evaluation.score, []).append(evaluation)
                if not evaluation.in_sample and not evaluation.score.monitors:
                    self._reported[evaluation.sides] = evaluation

    @cached_property
    def reported(self) -> list[Evaluation]:
        """One evaluation for each set of held-out rows that the program itself scores."""
        return list(self._reported.values())

    @cached_property
    def _scored_rows(self) -> list[Rows]:
        scored = [each for each in self.evaluations if each.score]
        # A ranker is given a table of candidates, and judged on the pairs of another.
        given = (
            each.prediction.features.rows for each in scored if each.prediction and each.held.hint == "test"
        )
        return list({rows.paths: rows for rows in (*(each.held for each in scored), *given) if rows}.values())

    @cached_property
    def _has_test_labels(self) -> bool:
        """Predictions that went through a file, or were lost, are scored against labels called test."""
        apart_scores = (score for score in self.workflow.scores if not score.predictions)
        return any(score.labels.rows and score.labels.rows.hint == "test" for score in apart_scores)

    def is_unlabelled(self, evaluation: Evaluation) -> bool:
        """Rows of a file of their own, or tagged as test rows, that are predicted and never scored."""
        split = evaluation.split
        is_tagged = split is not None and split.is_by_value and evaluation.held.hint == "test"
        if (
            evaluation.score
            or evaluation.prediction is None
            or evaluation.prediction.trained
            or evaluation.held.hint == "train"
            or not (evaluation.apart_from_start or is_tagged)
        ):
            return False
        return not self._has_test_labels and all(apart(evaluation.held, rows) for rows in self._scored_rows)

    @cached_property
    def has_unlabelled_rows(self) -> bool:
        return any(map(self.is_unlabelled, self.held_out))

    @cached_property
    def _predicted(self) -> dict[Fit | None, dict[Hashable, Rows]]:
        found: dict[Fit | None, dict[Hashable, Rows]] = {}
        for prediction in self.workflow.predictions:
            if rows := prediction.features.rows:
                found.setdefault(prediction.fit, {})[rows.paths] = rows
        return found

    def predicted_by(self, fit: Fit | None) -> Iterable[Rows]:
        return self._predicted.get(fit, {}).values()

    @cached_property
    def fits_by_model(self) -> dict[Site, list[Fit]]:
        """By where the model was made."""
        return grouped((fit.made, fit) for fit in self.workflow.fits)

    @cached_property
    def fits_by_statistic(self) -> dict[LearnedStatistic, list[Fit]]:
        return grouped((fit.statistic, fit) for fit in self.workflow.fits)

    @cached_property
    def predicting_loops(self) -> set[Loop]:
        return {loop for prediction in self.workflow.predictions for loop in prediction.site.loops}

    def evaluations_of(self, score: Score) -> list[Evaluation]:
        return self._by_score.get(score.series_of or score, [])

    @cached_property
    def _selecting_rows(self) -> set[Hashable]:
        used = (selection for selection in self.workflow.selections if selection.applied)
        return {
            evaluation.held.paths
            for selection in used
            for score in selection.scores
            for evaluation in self.evaluations_of(score)
        }

    @cached_property
    def _reported_by_source(self) -> dict[Source, list[Evaluation]]:
        """Of their training rows."""
        return grouped((source, each) for each in self.reported for source in each.train.sources)

    def _meets_every_result(self, seen: Rows) -> bool:
        if seen not in self._meeting_all:
            self._meeting_all[seen] = all(seen.overlaps(each.held) for each in self.reported)
        return self._meeting_all[seen]

    def _other_results(self, evaluation: Evaluation) -> list[Evaluation]:
        """The reported scores on other held-out rows, of models that share training rows with this one."""
        if evaluation.sides not in self._comparable:
            others = (
                other
                for source in evaluation.train.sources
                for other in self._reported_by_source.get(source, ())
                if other.held.hint != "train" and apart(other.held, evaluation.held)
            )
            self._comparable[evaluation.sides] = [
                other for other in others if other.train.overlaps(evaluation.train)
            ]
        return self._comparable[evaluation.sides]

    def is_inner(self, evaluation: Evaluation, seen: Rows) -> bool:
        """Whether rows that `seen` leaves untouched give a score that counts more than this evaluation's."""
        # A figure that training only logs is not the result where test rows are set aside for later.
        if evaluation.score and evaluation.score.monitors and evaluation.split:
            outer = [
                cut for cut in evaluation.split.parent.cuts if cut.split.kind == "holdout" and cut.side == 0
            ]
            if any(cut in seen.cuts for cut in outer) or self._leaves_test_file_for_later(seen):
                return True
        for other in () if self._meets_every_result(seen) else self._other_results(evaluation):
            if seen.overlaps(other.held) or (evaluation.held.hint, other.held.hint) == ("test", "validation"):
                continue
            if not _is_held_out_for_sure(other) and evaluation.held.hint == "test":
                continue
            if evaluation.split is not None and not evaluation.split.parent.overlaps(other.held):
                return True
            if other.over_folds:
                continue
            if FINALITY[evaluation.held.hint] < FINALITY[other.held.hint]:
                return True
            if evaluation.held.paths in self._selecting_rows and other.held.paths not in self._selecting_rows:
                return True
        return False

    def _leaves_test_file_for_later(self, seen: Rows) -> bool:
        """The program loads it beside these training rows, and another program scores it."""
        is_unused = all(each.score and each.score.monitors and each.split for each in self.held_out)
        return self.workflow.loads_test_file and is_unused and seen.hint == "train" and seen.parent is None

    def is_test(self, evaluation: Evaluation, tick: int) -> bool:
        """Whether a choice that is made at `tick` on this evaluation's rows spoils the final score."""
        held = evaluation.held
        if not _is_fold(evaluation) and any(each.held.hint == "test" for each in self._loaded_again(held)):
            return True
        if held.source.is_for_fitting or _is_cut_from_given_training_rows(held):
            return False  # its caller has kept the test rows
        if _is_fold(evaluation) or held.hint in ("validation", "train"):
            return held.hint == "validation" and (
                self._is_drawn_from_test_rows(evaluation, tick) or self._is_scored_as_test(evaluation, tick)
            )
        if evaluation.score and evaluation.score.is_implied and held.hint != "test":
            return False  # the final score may be as hard to recognise as this one
        own = [other.site.tick for other in self.reported if not apart(other.held, held)]
        if self.has_unlabelled_rows or not (own or held.hint == "test" or evaluation.in_sample):
            return False
        for other in self._other_results(evaluation):
            if other.over_folds:
                continue
            if FINALITY[other.held.hint] > FINALITY[held.hint]:
                return False
            has_last_word = FINALITY[other.held.hint] == FINALITY[held.hint] or other.site.tick > max(
                own, default=0
            )
            if other.site.tick > tick and has_last_word and other.held.paths not in self._selecting_rows:
                return False
        return True

    def _is_drawn_from_test_rows(self, evaluation: Evaluation, tick: int) -> bool:
        """Whether the same model is scored, later or as it trains, on test rows that include these."""
        other_sides = {cut.opposite for cut in evaluation.held.cuts}
        tested = (
            each
            for each in self.reported
            if each.held.hint == "test" and other_sides.isdisjoint(each.held.cuts)
        )
        finals = (
            each for each in tested if each.site.tick > tick or any(loop.trains for loop in each.site.loops)
        )
        return evaluation.fit is not None and any(
            each.fit and each.fit.made is evaluation.fit.made and _whole(each.held).contains(evaluation.held)
            for each in finals
        )

    def _is_scored_as_test(self, evaluation: Evaluation, tick: int) -> bool:
        """The rows go by a test name too, no other rows do, and they give a score once training has ended."""
        if _is_fold(evaluation) or not evaluation.held.is_called_test_too or evaluation.prediction is None:
            return False
        rounds = {loop for loop in evaluation.site.loops if loop.trains}
        later = [each for each in self.held_out if each.site.tick > tick and each.prediction]
        finals = [
            each.prediction.site
            for each in later
            if each.score
            and each.prediction
            and each.held.same_as(evaluation.held)
            and not rounds <= set(each.prediction.site.loops)
        ]
        others = [
            each.prediction.site for each in later if each.prediction and apart(each.held, evaluation.held)
        ]
        return any(all(map(final.excludes, others)) for final in finals) and not self.has_unlabelled_rows

    def _loaded_again(self, rows: Rows) -> list[Evaluation]:
        """The evaluations on the same part of a data set, which an equal call loaded once more."""
        return [each for each in self.held_sets if each.held.is_same_part(rows) and apart(each.held, rows)]

    @cached_property
    def held_sets(self) -> list[Evaluation]:
        """One evaluation for each set of held-out rows."""
        return list({evaluation.held: evaluation for evaluation in self.held_out}.values())

    def _is_test_fold(self, evaluation: Evaluation) -> bool:
        """A fold that the author calls test, where nothing else is held out."""
        if not _is_fold(evaluation) or evaluation.held.hint != "test":
            return False
        others = (each for each in self.held_sets if not _is_fold(each) and (each.prediction or each.split))
        return not any(apart(each.held, evaluation.held) for each in others)

    def judging(self, selection: Selection) -> list[Evaluation]:
        """The held-out evaluations whose scores decided a selection."""
        return [
            evaluation
            for score in selection.scores
            for evaluation in self.evaluations_of(score)
            if not evaluation.in_sample
        ]

    def name_for_test(self, selection: Selection) -> NamedScore | None:
        """The name that calls a selection's figures test scores, unless it may stand for validation."""
        named = [score for score in selection.scores if isinstance(score, NamedScore)]
        if not named or "validation" in map(_named_part, selection.scores):
            return None
        later = (each for each in self.held_out if each.site.tick > selection.site.tick)
        if any(
            self.is_unlabelled(each) for each in later if not any(loop.trains for loop in each.site.loops)
        ):
            return None
        # Beside validation rows, `test(...)` may score those. So may `test_acc`, if they have no figure.
        validation = self.workflow.validation_named
        needed = Naming.FIGURE if "figures" in validation else Naming.ROWS if validation else Naming.ACTION
        return next((each for each in named if _is_named_test(each, needed)), None)

    def _is_spent_validation(self, score: Score) -> bool:
        """Validation rows that the model also trained on may still be what a table of scores is read for."""
        return any(each.in_sample and each.held.hint == "validation" for each in self.evaluations_of(score))

    def is_on_test(self, selection: Selection) -> bool:
        judging = self.judging(selection)
        if any(map(_is_named_test, selection.scores)):
            # A figure may also bear the scores that chose its threshold or its epoch.
            judging = [each for each in judging if each.held.hint != "validation"]
        if selection.is_named_validation or any(map(self._is_spent_validation, selection.scores)):
            return False
        is_validation = "validation" in map(_named_part, selection.scores)
        if is_validation and judging and all(each.held.hint is None for each in judging):
            return False
        evaluations = {each.sides: each for each in _telling(judging)}
        if not any(map(_has_known_role, evaluations.values())) and self.name_for_test(selection):
            return True
        if (judging and not evaluations) or _mixes_unnamed_sets(judging):
            return False
        if evaluations:
            within_fold = selection.varied in ("epoch", "threshold")
            return all(
                self.is_test(each, selection.site.tick) or (within_fold and self._is_test_fold(each))
                for each in evaluations.values()
            )
        # Without a known model, only a name can say what the rows are.
        followed = (score for score in selection.scores if not isinstance(score, NamedScore))
        unfitted = [score for score in followed if not score.fits or _lost_training_rows(score)]
        named_test = [_named_part(score) == "test" for score in unfitted]
        is_doubted = self.has_unlabelled_rows or (
            selection.is_called_validation and any(each.fits for each in unfitted)
        )
        return bool(unfitted) and all(named_test) and not is_doubted
