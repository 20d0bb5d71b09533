"""What a program does with its rows: fits, predictions, scores, selections and saves."""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

from leaklint.finding import Problem
from leaklint.workflow.graph import DependenceGraph
from leaklint.workflow.marks import NO_MARKS, LearnedStatistic, Loop, Mark, Marks, Origin, of_kind
from leaklint.workflow.rows import Hint, Rows
from leaklint.workflow.site import Node, Site
from leaklint.workflow.splits import RandomSplit


class ColumnSlice(NamedTuple):
    """`columns[low:high]`, of columns whose names and number are not known."""

    columns: object
    low: int = 0
    high: int | None = None

    def surely_has(self, position: int) -> bool:
        if position < 0:
            return (self.low >= 0 or self.low <= position) and (self.high is None or position < self.high < 0)
        return 0 <= self.low <= position and (self.high is None or position < self.high)


class Input(NamedTuple):
    """A table at the moment that a model received it."""

    rows: Rows | None = None
    marks: Marks = NO_MARKS
    column: Origin | None = None  # set where it is one column
    named: tuple[str, ...] = ()  # columns that it surely has
    schema: object = None  # set where it surely has every other column of this table...
    dropped: frozenset[str] = frozenset()  # ...but these
    positions: ColumnSlice | None = None


FitTrait = Literal[
    "baseline",
    "distance",  # needs features on one scale
    "scales",  # has a scaler of its own
    "prepares",  # has learned steps of its own
    "unknown-steps",  # has parts that may be such steps
    "picks-columns",
    "balances",  # class weights or a sampler
    "iterative",  # a further fit continues the training
    "unsupervised",
    "search",
    "calibration",
    "out-of-bag",  # scores itself on the rows that each of its members left out
]


class Fit:
    """A model was trained."""

    by_trainer = False  # the object whose `fit` is called is not the model
    spans_folds = False  # the model keeps what it learned in earlier folds
    builds_on: tuple[Fit, ...] = ()  # earlier fits whose training the model still holds
    literals: frozenset[str] = frozenset()  # settings given as constants
    swept: frozenset[str] = frozenset()  # settings that a loop varies

    def __init__(
        self,
        site: Site,
        made: Site,
        api: str,
        traits: frozenset[FitTrait],
        features: Input,
        labels: Input,
        settings: Marks,
        statistic: LearnedStatistic,
    ) -> None:
        self.site = site
        self.made = made  # where the model object was created
        self.api = api
        self.traits = traits
        self.features = features
        self.labels = labels
        self.settings = settings
        self.statistic = statistic
        self.rows = statistic.rows

    @property
    def name(self) -> str | None:
        return self.statistic.fitted.name if self.statistic.fitted else None

    @property
    def label_names(self) -> frozenset[str]:
        return self.statistic.reads


class Prediction(Mark):
    """A model was applied to rows."""

    per_row = True
    model: object = None  # lets a later `backward()` find the network that it trains
    trained: Rows | None = None  # the rows on which a loss from it drove a gradient step
    unsure = False  # one of several models, and it is not known which
    swept: Marks = NO_MARKS  # loops that vary a setting which the model takes only when it predicts
    stages: Varied | None = None  # it holds one for each round of boosting, or each value of a setting

    def __init__(self, site: Site, fit: Fit | None, features: Input) -> None:
        self.site = site
        self.fit = fit
        self.features = features
        self.output = Output(site, self, features.rows)
        self._met: dict[Rows, Output] = {}

    def meeting(self, rows: Rows) -> Output:
        """Its output, once that was combined with the values of these rows."""
        if rows not in self._met:
            self._met[rows] = Output(self.site, self, rows, meets_data=True)
        return self._met[rows]


def only_prediction(marks: Marks) -> Prediction | None:
    """The first among the marks, unless some path has another as well."""
    found = of_kind(marks, Prediction)
    return found[0] if found and all(found[0].site.excludes(each.site) for each in found[1:]) else None


class Output(Mark):
    """Depends on a prediction for these rows, whatever the formula. It outlasts the prediction's own mark."""

    def __init__(
        self,
        site: Site,
        prediction: Prediction,
        rows: Rows | None,
        *,
        meets_data: bool = False,
        thresholds: tuple[Threshold, ...] = (),
    ) -> None:
        self.site = site
        self.prediction = prediction
        self.rows = rows
        self.meets_data = meets_data
        self.thresholds = thresholds


class Threshold(Mark):
    """Predictions were compared with a threshold."""

    per_row = True

    def __init__(self, site: Site, rows: Rows | None, literal: float | None, marks: Marks) -> None:
        self.site = site
        self.rows = rows
        self.literal = literal
        self.marks = marks  # of the threshold


Varied = Literal["threshold", "epoch", "setting", "model", "features"]
Metric = Literal["", "accuracy", "precision", "other"]  # empty where the code names none


class Score(Mark):
    """Predictions met labels."""

    metric: Metric = ""
    series: Varied | None = None  # it holds one figure for each threshold or epoch
    monitors = False  # taken by the library while it trains
    is_implied = False  # no metric was recognised; the program weighs a figure that depends on the model
    trains = False  # a loss that drives the training
    plotted = False
    swept: Marks = NO_MARKS  # loops that vary the model without fitting it
    thresholds: tuple[Threshold, ...] = ()
    settled: Score | None = None  # stands for one figure of the series
    series_of: Score | None = None  # the reverse

    def __init__(self, site: Site, predictions: list[Prediction], rows: Rows | None, labels: Input) -> None:
        self.site = site
        self.predictions = predictions
        self.rows = rows  # of the predictions that were compared
        self.labels = labels

    @cached_property
    def is_blend(self) -> bool:
        """Whether several predictions went into it at once, and not one or another."""
        return any(not a.site.excludes(b.site) for a, b in combinations(self.predictions, 2))

    @property
    def fits(self) -> list[Fit]:
        return [prediction.fit for prediction in self.predictions if prediction.fit is not None]


class Naming(IntEnum):
    """What is named for a part of the data. The later, the surer it is which rows are meant."""

    ACTION = 0  # `test(model)`, `mode="test"`
    FIGURE = 1  # `test_acc`
    ROWS = 2  # `test_loader`, or two names that agree


class Provenance(NamedTuple):
    """What the names along a value's backward slice say of it."""

    part: Hint
    naming: Naming
    name: str
    is_metric: bool  # some name on the way is that of a metric
    has_thresholds: bool = False  # and some that of thresholds


class NamedScore(Score):
    """A figure whose rows were lost. It is taken in each round of a training loop, or for each threshold."""

    def __init__(self, site: Site, provenance: Provenance, loop: Loop | None, varied: Varied) -> None:
        super().__init__(site, [], None, Input())
        self.provenance = provenance
        self.loop = loop
        self.varied = varied


class Wiring(NamedTuple):
    """How a framework comes to choose by some rows. None of it need stand near the training."""

    slot: str  # where the rows are handed in, such as `val_dataloader`
    handed_in: Site
    choosers: tuple[tuple[Site, str], ...]  # callbacks and settings, each with what it does


class Selection(Mark):
    """One of several candidates was singled out by score."""

    applied: Site | None = None  # where it first changed a model, a prediction or a saved file
    shown: Site | None = None
    extreme = ""  # "min" or "max" where only the best figure is taken, not who reached it
    wiring: Wiring | None = None
    is_called_validation = False  # by the variables that its test compares
    is_named_validation = False  # by every name back to the load, though its rows seem to be test rows
    is_by_bar = False  # scores are held against a fixed number
    needs_action = False  # its branch keeps no figure, so it counts only if that stops or saves
    compared: Site | None = None  # where the test was computed, if an earlier statement kept it in a flag

    def __init__(self, site: Site, varied: Varied, scores: list[Score]) -> None:
        self.site = site
        self.varied = varied
        self.scores = scores


class Ranking(Mark):
    """Candidates were sorted or filtered by score. Taking one of them makes it a selection."""

    def __init__(self, site: Site, varied: Varied, scores: list[Score]) -> None:
        self.site = site
        self.varied = varied
        self.scores = scores


class Shortlist(Ranking):
    """Only some of the ranked candidates are left. Their mean is a selection, and a table of them is none."""


class Handoff(NamedTuple):
    """Rows were saved, returned, or given to training code that is not a known model."""

    site: Site
    data: Input


class Save(NamedTuple):
    """Fitted objects were written to a file."""

    site: Site
    fits: list[Fit]
    statistics: Marks  # held by the steps that were saved


class Grouping(NamedTuple):
    """The code shows that rows belong to entities."""

    site: Site
    rows: Rows
    ignored_by: RandomSplit | None  # the split that was given `groups=` and has no use for them
    explodes: bool = False  # each row became several


class Workflow:
    """Every event of one program, in the order that it happened."""

    def __init__(self) -> None:
        self.splits: list[RandomSplit] = []  # those made by a splitting function or object
        self.fits: list[Fit] = []
        self.unread_training: list[Site] = []  # gradient steps and fits whose model or rows are not known
        self.predictions: list[Prediction] = []
        self.thresholds: list[Threshold] = []
        self.scores: list[Score] = []
        self.selections: list[Selection] = []
        self.handoffs: list[Handoff] = []
        self.named_sets: list[Handoff] = []  # those of tables that are named for a role
        self.validation_named: set[Literal["rows", "figures"]] = set()  # what goes by such a name
        self.loads_test_file = False
        self.saves: list[Save] = []
        self.groupings: list[Grouping] = []
        self.uncalled: set[Node] = set()  # the functions that were interpreted on unknown arguments
        self.problems: list[Problem] = []
        self.settings_files: set[str] = set()  # the files of configuration and commands that counted
        self.transcript: object = None  # what R records in place of the graph
        self.graph: DependenceGraph | None = None  # recorded only when it is asked for
