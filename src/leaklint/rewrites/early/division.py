"""Which division of the rows a leak crosses first."""

from leaklint.checks.leak import Leak
from leaklint.rewrites.rewrite import Unproven
from leaklint.workflow.rows import Cut, Rows
from leaklint.workflow.trials import Trial


def learned_rows(leak: Leak) -> Rows | None:
    rows = getattr(leak.cause, "rows", None)
    return rows if isinstance(rows, Rows) else None


def training_cuts(leak: Leak, trial: Trial) -> list[Cut]:
    """The cuts that lead from the rows that were learned from to the training rows, in order."""
    learned = learned_rows(leak)
    own = trial.train.cuts - (learned.cuts if learned else frozenset())
    cuts = [cut for cut in own if cut.split.kind not in ("clean", "folds")]
    return sorted(cuts, key=lambda cut: cut.split.site.tick)


def first_cut(leak: Leak) -> Cut:
    """The earliest cut on the way to any model's training rows."""
    cuts = [cuts[0] for trial in leak.trials if (cuts := training_cuts(leak, trial))]
    if not cuts:
        raise Unproven("no split is known")
    return min(cuts, key=lambda cut: cut.split.site.tick)
