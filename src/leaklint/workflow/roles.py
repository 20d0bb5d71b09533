"""Works out which held-out rows are test rows and which only steer choices."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property

from leaklint.workflow.events import Fit, Pick, Score, Workflow
from leaklint.workflow.rows import Hint, Rows
from leaklint.workflow.trials import Trial, find_trials

FINALITY: dict[Hint | None, int] = {"train": 0, "validation": 0, None: 1, "test": 2}


def apart(a: Rows, b: Rows) -> bool:
    return not a.overlaps(b) and not b.overlaps(a)


class Roles:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        found = find_trials(workflow)
        self.trials = [trial for trial in found if trial.score or not trial.in_sample]
        self.predicted_in_sample = [t for t in found if t.in_sample and t.prediction and not t.score]
        self.held_out = [trial for trial in self.trials if not trial.in_sample]
        self._by_score: dict[Score, list[Trial]] = {}
        # The last score on each pair of row sets.
        self._reported: dict[Hashable, Trial] = {}
        self._kin: dict[Hashable, list[Trial]] = {}
        for trial in self.trials:
            if trial.score is not None:
                self._by_score.setdefault(trial.score, []).append(trial)
                if not trial.in_sample and not trial.score.monitors:
                    self._reported[trial.sides] = trial

    @cached_property
    def reported(self) -> list[Trial]:
        """One trial for each set of held-out rows that the program itself scores."""
        return list(self._reported.values())

    @cached_property
    def _scored_rows(self) -> list[Rows]:
        return list({trial.held.paths: trial.held for trial in self.trials if trial.score}.values())

    def is_unlabelled(self, trial: Trial) -> bool:
        """Rows of a file of their own that are predicted and never scored."""
        if trial.score is not None or trial.prediction is None or not trial.apart_from_start:
            return False
        return all(apart(trial.held, rows) for rows in self._scored_rows)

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

    def trials_of(self, score: Score) -> list[Trial]:
        return self._by_score.get(score.series_of or score, [])

    @cached_property
    def _steering_rows(self) -> set[Hashable]:
        used = (pick for pick in self.workflow.picks if pick.applied)
        return {trial.held.paths for pick in used for score in pick.scores for trial in self.trials_of(score)}

    def _others(self, trial: Trial) -> list[Trial]:
        """Scores of the same model's kin on other held-out rows."""
        if trial.sides not in self._kin:
            others = (
                other
                for other in self.reported
                if other.held.hint != "train" and apart(other.held, trial.held)
            )
            self._kin[trial.sides] = [other for other in others if other.train.overlaps(trial.train)]
        return self._kin[trial.sides]

    def is_inner(self, trial: Trial, seen: Rows) -> bool:
        """Whether rows that `seen` leaves untouched give a score that counts more than this trial's."""
        # A figure that training only logs is not the result where test rows are set aside for later.
        if trial.score and trial.score.monitors and trial.split:
            outer = [cut for cut in trial.split.parent.cuts if cut.split.kind == "holdout" and cut.side == 0]
            if any(cut in seen.cuts for cut in outer):
                return True
        for other in self._others(trial):
            if seen.overlaps(other.held):
                continue
            if trial.split is not None and not trial.split.parent.overlaps(other.held):
                return True
            if other.over_folds:
                continue
            if FINALITY[trial.held.hint] < FINALITY[other.held.hint]:
                return True
            if trial.held.paths in self._steering_rows and other.held.paths not in self._steering_rows:
                return True
        return False

    def is_test(self, trial: Trial, tick: int) -> bool:
        """Whether a choice that is made at `tick` on this trial's rows spoils the final score."""
        held = trial.held
        if (
            trial.over_folds
            or any(cut.split.kind == "folds" for cut in held.cuts)
            or held.hint in ("validation", "train")
        ):
            return False
        own = [other.site.tick for other in self.reported if not apart(other.held, held)]
        if self.has_unlabelled_rows or not (own or held.hint == "test" or trial.in_sample):
            return False
        for other in self._others(trial):
            if other.over_folds:
                continue
            if FINALITY[other.held.hint] > FINALITY[held.hint]:
                return False
            has_last_word = FINALITY[other.held.hint] == FINALITY[held.hint] or other.site.tick > max(
                own, default=0
            )
            if other.site.tick > tick and has_last_word and other.held.paths not in self._steering_rows:
                return False
        return True

    def judging(self, pick: Pick) -> list[Trial]:
        """The held-out trials whose scores decided a pick."""
        return [trial for score in pick.scores for trial in self.trials_of(score) if not trial.in_sample]

    def is_on_test(self, pick: Pick) -> bool:
        trials = {trial.sides: trial for trial in self.judging(pick)}
        if trials:
            return all(self.is_test(trial, pick.site.tick) for trial in trials.values())
        # Without a known model, only a name can say what the rows are.
        unfitted = [score for score in pick.scores if not score.fits]
        named_test = [(rows := score.labels.rows or score.rows) and rows.hint == "test" for score in unfitted]
        return bool(unfitted) and all(named_test) and not self.has_unlabelled_rows
