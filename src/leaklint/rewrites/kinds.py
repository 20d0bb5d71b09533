"""Which transformations may repair which rule."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from leaklint.checks.leak import Leak
from leaklint.documents.model import Language
from leaklint.rewrites.rewrite import Rewrite

# Takes its language's program. Returns a rewrite, or raises `Unproven`.
Transformation = Callable[[Any, Leak], Rewrite]

_ON_TRAINING_SIDE = "validation.training.fit_on_training_side"
_STOP = "validation.stopping.stop_on_validation_rows"
_SELECT = (
    "validation.selections.select_on_existing_rows",
    "validation.selections.select_out_of_fold",
    "validation.selections.select_on_new_rows",
    "validation.selections.pass_training_rows",
)
_IN_PLACE = ("restrict.groups.learn_groups_from_training_rows", "restrict.in_place.fit_in_place")
_ON_KEPT_ROWS = "restrict.in_place.fit_on_kept_rows"
_INTO_FOLDS = ("pipeline.wrapping.move_whole_chain", "pipeline.wrapping.move_from_reported_step")

# The one that reads best comes first. A module is imported only for a file that needs it.
_BY_CODE = {
    "LL101": (
        "pipeline.wrapping.move_into_helper",
        "sink.below.move_neatly",
        *_IN_PLACE,
        "sink.below.move_below",
        "restrict.edges.open_outer_bin",
        "hoist.settling.settle_rows_first",
        _ON_KEPT_ROWS,
        "sink.repeats.move_into_rounds",
    ),
    "LL102": ("restrict.full_data.learn_from_training_side", *_IN_PLACE, _ON_KEPT_ROWS),
    "LL103": (
        "restrict.groups.take_groups_from_counterpart",
        "restrict.refits.reuse_fitted_step",
        "restrict.refits.share_one_scaler",
        "restrict.refits.give_own_step",
        "restrict.statistics.learn_from_counterpart",
        "restrict.shared_code.fill_from_training_side",
        "restrict.helper_steps.fit_on_first_call",
        "restrict.shared_code.pass_training_side",
    ),
    "LL104": ("pipeline.wrapping.move_written_steps", *_INTO_FOLDS, "restrict.folds.fold_training_side"),
    "LL201": (
        "pipeline.wrapping.move_into_helper",
        "sink.below.move_below",
        "sink.below.repeat_below",
        "sink.branches.move_branch",
        "hoist.samplers.split_above_sampler",
        "sink.samplers.resample_after_split",
        "hoist.balancing.split_first",
        "hoist.balancing.balance_training_rows",
        "validation.resampled.validate_on_real_rows",
    ),
    "LL202": _INTO_FOLDS,
    "LL203": ("restrict.held_out.keep_held_out_rows",),
    "LL204": (_ON_TRAINING_SIDE,),
    "LL301": (_ON_TRAINING_SIDE, "validation.ranking.rank_by_validation_field", *_SELECT, _STOP),
    "LL302": (
        _STOP,
        _SELECT[0],
        "validation.loops.watch_validation_rows",
        "validation.loops.watch_both",
        "validation.loops.pass_loaders",
    ),
    "LL303": (_ON_TRAINING_SIDE, *_SELECT),
    "LL501": ("mechanical.splits.reorder_sides",),
    "LL502": ("mechanical.transforms.apply_transform",),
    "LL503": ("mechanical.encodings.align_dummies", "mechanical.encodings.reuse_label_codes"),
    "LL506": ("mechanical.splits.add_seed",),
    "LL507": ("mechanical.splits.add_strata",),
}

_RESTRICT_IN_R = ("r.restrict.learn_from_training_side", "r.restrict.learn_from_training_rows")
_IN_R = {
    "LL101": _RESTRICT_IN_R[1:],
    "LL102": _RESTRICT_IN_R,
    "LL103": ("r.restrict.learn_from_counterpart",),
    "LL201": ("r.samplers.resample_after_split",),
    "LL202": ("r.samplers.resample_within_folds",),
    "LL203": ("r.samplers.keep_held_out_rows",),
    "LL204": ("r.fits.negate_mask", "r.fits.fit_on_training_side"),
    "LL301": ("r.fits.fit_on_training_side",),
}


def has_rewrites(code: str) -> bool:
    return code in _BY_CODE


def transformations(code: str, language: Language) -> Iterator[Transformation]:
    names = _BY_CODE[code] if language == "python" else _IN_R.get(code, ("r.fits.refuse",))
    paths = (path.rpartition(".") for path in names)
    return (getattr(import_module(f"{__package__}.{module}"), name) for module, _, name in paths)
