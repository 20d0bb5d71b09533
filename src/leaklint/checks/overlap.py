"""Models, searches and calibrators that are fitted on the rows that then judge them."""

from collections.abc import Iterator
from typing import Literal

from leaklint.checks.leak import Leak, TraceStep
from leaklint.checks.wording import model_name, named, part_name, sentence, trace_of
from leaklint.workflow.evaluations import Evaluation
from leaklint.workflow.events import Fit, Prediction
from leaklint.workflow.marks import Lagged, Subset, Unsure, has
from leaklint.workflow.roles import FINALITY, Roles
from leaklint.workflow.rows import Rows
from leaklint.workflow.splits import Cut, MaskSplit, RandomSplit, Span, Split

FitKind = Literal["search", "calibration", "model"]


def fits_on_held_out_rows(roles: Roles, kind: FitKind) -> Iterator[tuple[Fit, list[Evaluation]]]:
    """Each fit of this kind that saw held-out rows, with the evaluations that this spoils."""
    for fit, evaluations in _spoiled_scores(roles, kind).items():
        if "calibration" not in fit.traits or roles.is_test(evaluations[0], fit.site.tick):
            yield fit, evaluations
    if roles.held_out:
        return
    # The training side of a split is never used: the only model predicts rows that it was fitted on.
    for evaluation in roles.predicted_in_sample:
        model = evaluation.fit
        if model and _kind(model) == kind and _predicts_test_side(evaluation, model):
            yield model, [evaluation]


def overlap_leak(
    code: str, fit: Fit, evaluations: list[Evaluation], verb: str, outcome: str = "is then scored on them"
) -> Leak:
    """The message reads "MODEL `verb` ROWS and `outcome`"."""
    evaluation = evaluations[0]
    model, held = model_name(fit), part_name(evaluation.held, "the held-out rows")
    argument = None if fit.by_trainer else fit.site.argument
    given = f"`{argument}`" if argument else named(fit.rows, "its training set")
    some = held if held.endswith(" rows") else f"rows of {held}"
    rows = held if evaluation.held.contains(fit.rows) else f"{given}, which includes {some},"
    message = sentence(f"{model} {verb} {rows} and {outcome}")
    advice = f"Fit {model} on the training side only, and keep {held} for the score"
    trace = trace_of(fit.site, f"{model} learns from {held} here", evaluation, fit.rows)
    if reload := evaluation.held.reload:
        message = sentence(f"{held} is made from the training rows, and {model} is scored on it")
        trace.append(TraceStep(reload, "load", f"{held} gets the training rows here"))
        return Leak(
            code, "error", reload, message, f"Make {held} from the test rows", trace, None, evaluations
        )
    return Leak(code, "error", fit.site, message, advice, trace, fit, evaluations)


def _kind(fit: Fit) -> FitKind:
    if "search" in fit.traits:
        return "search"
    return "calibration" if "calibration" in fit.traits else "model"


def _spoiled_scores(roles: Roles, kind: FitKind) -> dict[Fit, list[Evaluation]]:
    """A score on training rows is left out where the model has a sound score that is at least as final."""
    sound: dict[Fit, int] = {}
    spoiled: list[tuple[Fit, Evaluation]] = []
    for evaluation in roles.evaluations:
        fit = evaluation.fit
        if fit is None or evaluation.score is None or _kind(fit) != kind:
            continue
        if not evaluation.in_sample and not _cuts_cross(evaluation):
            if not evaluation.score.monitors or evaluation.held.hint == "test":
                sound[fit] = max(sound.get(fit, 0), FINALITY[evaluation.held.hint])
        elif _is_reported_as_held_out(roles, evaluation, fit):
            spoiled.append((fit, evaluation))
    by_fit: dict[Fit, list[Evaluation]] = {}
    for fit, evaluation in spoiled:
        if FINALITY[evaluation.held.hint] > sound.get(fit, -1):
            by_fit.setdefault(fit, []).append(evaluation)
    return by_fit


def _is_reported_as_held_out(roles: Roles, evaluation: Evaluation, fit: Fit) -> bool:
    """Whether a score on rows that the model saw is surely meant as a score on unseen rows."""
    if evaluation.score is None or (evaluation.score.monitors and not _is_only_result(roles, evaluation)):
        return False
    is_surrogate = has(fit.labels.marks, Prediction)  # it explains another model
    if is_surrogate or _describes_each_part(roles, evaluation, fit) or _adapts_to_rows(roles, fit):
        return False
    if "unsupervised" in fit.traits or not _surely_uses_fit(roles, evaluation, fit):
        return False
    return not evaluation.in_sample or _was_set_aside(roles, evaluation)


def _describes_each_part(roles: Roles, evaluation: Evaluation, fit: Fit) -> bool:
    """A helper fits a curve to whichever part it is given, and asks how well it fits."""
    same_code = (each for each in roles.workflow.fits if each.site.node is fit.site.node)
    is_own_call = fit.site.caller is not None and fit.site.caller is evaluation.site.caller is fit.made.caller
    twins = (each for each in same_code if each.made is not fit.made)
    return is_own_call and fit.rows is evaluation.held and any(each.rows.hint == "train" for each in twins)


def _adapts_to_rows(roles: Roles, fit: Fit) -> bool:
    """One gradient step reads these rows beside another data set, as domain adaptation reads its target's."""
    same_step = (each for each in roles.workflow.fits if each.site.node is fit.site.node)
    return {"iterative", "picks-columns"} <= fit.traits and any(
        each.site.loops == fit.site.loops
        and each.site.caller is fit.site.caller
        and not each.site.excludes(fit.site)
        and each.rows.source.kind == "file"
        and each.rows.sources.isdisjoint(fit.rows.sources)
        for each in same_step
    )


def _is_only_result(roles: Roles, evaluation: Evaluation) -> bool:
    """A figure that training watches is the result if it picks the epoch and no other rows are held out."""
    picks = (each for each in roles.workflow.selections if each.applied)
    is_named = evaluation.held.hint in ("validation", "test")
    return is_named and not roles.held_out and any(evaluation.score in each.scores for each in picks)


def _surely_uses_fit(roles: Roles, evaluation: Evaluation, fit: Fit) -> bool:
    """Whether the prediction surely comes from this fit, on training rows that are known."""
    prediction = evaluation.prediction
    if prediction is None or prediction.unsure or has_lost_rows(fit):
        return False
    # Under `if train:` and `if test:`, a model that is trained nowhere else is scored after this fit.
    is_sure = fit.site.always_runs_before(prediction.site) or all(
        each.site.node is fit.site.node for each in roles.fits_by_model.get(fit.made, ())
    )
    return is_sure and not _may_have_been_cut(evaluation, fit)


def has_lost_rows(fit: Fit) -> bool:
    """Gradient steps on untraced rows that are not called training rows: an object may hold several parts."""
    return {"iterative", "picks-columns"} <= fit.traits and fit.rows.is_untraced and fit.rows.hint != "train"


def _may_have_been_cut(evaluation: Evaluation, fit: Fit) -> bool:
    """Code that was not followed may have divided the rows. Cutting batches from them does not."""
    train, held = evaluation.train, evaluation.held
    if (labelled := fit.labels.rows) and labelled.cuts > train.cuts and not labelled.overlaps(held):
        return True  # the features are as many as these labels
    if held.reload:
        return has(evaluation.train_marks | evaluation.held_marks, Subset)
    if any(cut.split.kind != "span" or not cut.split.site.loops for cut in train.cuts):
        return False
    is_asked_for = not train.cuts and any(request.part == "train" for request in train.requests)
    # A network may be given a whole graph and learn from a part, and a bootstrap sample leaves rows out.
    may_learn_from_part = "iterative" in fit.traits or bool(train.resamplings)
    is_named_only = may_learn_from_part and any(type(cut.split) is Split for cut in held.cuts)
    return is_asked_for or is_named_only or has(evaluation.train_marks, (Unsure, Subset))


def _cuts_cross(evaluation: Evaluation) -> bool:
    """Whether the training rows end after the held-out rows begin, and not just as a window's look-back."""
    head, tail = evaluation.train.last_cut, evaluation.held.last_cut
    if head is None or tail is None or head.side != 0:
        return False
    (train_start, train_end), (held_start, held_end) = _borders(head), _borders(tail)
    return (
        _is_later(train_end, held_start)
        and (train_start is None or held_end is None or _is_later(held_end, train_start))
        and _cut_along_same_axis(head.split, tail.split)
        and not has(evaluation.held_marks, (Lagged, Unsure))
    )


def _borders(cut: Cut) -> tuple[float | str | None, float | str | None]:
    """Where the rows start and end, as far as literals show that."""
    split = cut.split
    if isinstance(split, Span) and isinstance(split.low, int) and isinstance(split.high, int):
        return (split.low, split.high) if 0 < split.low < split.high else (None, None)
    if isinstance(split, Span) and isinstance(split.low, str) and isinstance(split.high, str):
        return split.low, split.high
    border = split.border if isinstance(split, Span | MaskSplit) else None
    return (border, None) if cut.side else (None, border)


def _cut_along_same_axis(first: Split, second: Split) -> bool:
    return (
        first.kind == second.kind and first.columns == second.columns and first.parent.same_as(second.parent)
    )


def _is_later(end: float | str | None, start: float | str | None) -> bool:
    """Compares dates of one format, or numbers of one type: a share of the rows is no position."""
    if isinstance(end, str) and isinstance(start, str):
        return len(end) == len(start) and end[:4].isdigit() and end > start
    if isinstance(end, int | float) and isinstance(start, int | float):
        return type(end) is type(start) and end > start
    return False


def _was_set_aside(roles: Roles, evaluation: Evaluation) -> bool:
    """Whether the author split off or named the scored rows as held-out rows."""
    held, train = evaluation.held, evaluation.train
    if held.hint == "train" or held.parts:
        return False
    if held.reload:
        return True
    last = _last_division(held)
    if last is not None and isinstance(last.split, RandomSplit) and last.split.kind != "sample":
        is_imprecise = last.split.kind == "folds" and held.same_as(train) and last.split.splitter is None
        return (last.side > 0 or held.hint is not None) and not is_imprecise
    if held.hint is not None:
        return not held.contains(train) or _has_training_rows_beside(roles, evaluation)
    return last is not None and _is_drawn_separately(last, evaluation)


def _last_division(rows: Rows) -> Cut | None:
    cuts = (each.last_cut for each in rows.lineage())
    return next((cut for cut in cuts if cut and cut.split.kind != "clean"), None)


def _is_drawn_separately(held_cut: Cut, evaluation: Evaluation) -> bool:
    """Whether the training rows are another sample or slice, taken without regard to this one."""
    split, train_cuts = held_cut.split, evaluation.train.cuts
    if split.kind not in ("sample", "span") or (split.first, held_cut.side) in train_cuts:
        return False
    return any(cut.split.kind == split.kind for cut in train_cuts - evaluation.held.cuts)


def _has_training_rows_beside(roles: Roles, evaluation: Evaluation) -> bool:
    """False where a file that is called `test` may be all the data that there is."""
    if any(other.held.contains(evaluation.held) for other in roles.held_sets):
        return True
    same_model = roles.fits_by_model.get(evaluation.fit.made, []) if evaluation.fit else []
    return evaluation.held.hint == "test" and any(fit.rows.hint == "train" for fit in same_model)


def _predicts_test_side(evaluation: Evaluation, fit: Fit) -> bool:
    """Whether a supervised model surely predicts the test side of a hold-out split."""
    cut = evaluation.held.last_cut
    if cut is None or (cut.split.kind, cut.side) != ("holdout", 1) or evaluation.held.hint == "train":
        return False
    is_supervised = fit.labels.rows is not None and not fit.traits & {"unsupervised", "search", "iterative"}
    return is_supervised and not has(evaluation.train_marks, Unsure)
