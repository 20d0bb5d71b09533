"""LL502: a model is trained on scaled features and given unscaled ones, or the reverse."""

from collections.abc import Iterator

from leaklint.checks.leak import Leak, TraceStep
from leaklint.checks.wording import held_name, model_name, sentence, trace_of
from leaklint.workflow.evaluations import Evaluation
from leaklint.workflow.events import Fit, Prediction
from leaklint.workflow.marks import Marks, Rescaled, Scaled, Unsure, has, of_kind
from leaklint.workflow.roles import Roles


def check(roles: Roles) -> Iterator[Leak]:
    for evaluation in roles.evaluations:
        fit, prediction = evaluation.fit, evaluation.prediction
        if fit is None or prediction is None:
            continue
        train, held = evaluation.train_marks, evaluation.held_marks
        scaling = _missing_scaling(train, held) or _missing_scaling(held, train)
        if scaling and _knows_both_inputs(evaluation, fit, prediction):
            yield _describe(evaluation, prediction, scaling)


def _scalings(marks: Marks) -> list[Scaled]:
    return [mark for mark in of_kind(marks, Scaled) if mark.statistic.kind in ("scaling", "statistic")]


def _missing_scaling(scaled: Marks, plain: Marks) -> Scaled | None:
    """The first scaling of one side, if nothing may have scaled the other."""
    scalings = _scalings(scaled)
    if not scalings or _scalings(plain):
        return None
    by_fixed_numbers = has(plain, Rescaled) and not has(scaled, Rescaled)
    by_same_statistic = any(scaling.statistic in plain for scaling in scalings)
    rescaling = {each.site.node for each in of_kind(plain, Rescaled)}
    by_same_code = any(scaling.site.node in rescaling for scaling in scalings)
    return None if by_fixed_numbers or by_same_statistic or by_same_code else scalings[0]


def _knows_both_inputs(evaluation: Evaluation, fit: Fit, prediction: Prediction) -> bool:
    """Whether this fit surely gives the prediction, and every step on the way to both was followed."""
    if prediction.unsure or not fit.site.always_runs_before(prediction.site):
        return False
    is_traced = all(rows.source.kind != "unknown" for rows in (evaluation.train, evaluation.held))
    may_arrive_prepared = evaluation.split is None and (not is_traced or evaluation.held.hint == "train")
    has_own_steps = not fit.traits.isdisjoint(("prepares", "unknown-steps"))
    has_hidden_steps = has_own_steps or has(evaluation.train_marks | evaluation.held_marks, Unsure)
    makers = of_kind(evaluation.held_marks | evaluation.train_marks, Prediction)
    is_output = any(each.fit is fit or (each.fit and "iterative" in each.fit.traits) for each in makers)
    return not (may_arrive_prepared or has_hidden_steps or is_output)


def _describe(evaluation: Evaluation, prediction: Prediction, scaling: Scaled) -> Leak:
    model, given = model_name(evaluation.fit), prediction.site.argument
    held = f"`{given}`" if given and given.isidentifier() else held_name(evaluation)
    arrives = f"{held} {'reach' if held.endswith(' rows') else 'reaches'} it"
    if scaling in evaluation.train_marks:
        message = f"{model} is trained on scaled features, but {arrives} unscaled"
        advice = f"Apply the same fitted step to {held} first"
    else:
        message = f"{model} is trained on unscaled features, but {arrives} scaled"
        advice = f"Train {model} on the scaled features, or give it {held} unscaled"
    trace = trace_of(prediction.site, "the features are on another scale here", evaluation)
    trace.insert(0, TraceStep(scaling.site, "learn", "the features are scaled here"))
    return Leak("LL502", "error", prediction.site, sentence(message), advice, trace, scaling, [evaluation])
