"""Rewrites of resampling that reaches held-out rows."""

from leaklint.rewrites.kinds import Strategy
from leaklint.rewrites.moving.below import move_below, repeat_below
from leaklint.rewrites.resample.branches import move_branch
from leaklint.rewrites.resample.by_hand import split_first
from leaklint.rewrites.resample.functions import move_out_of_function
from leaklint.rewrites.resample.held_out import keep_held_out_rows
from leaklint.rewrites.resample.suggestions import suggest_resampling_below
from leaklint.rewrites.resample.validation import validate_on_real_rows

STRATEGIES: dict[str, tuple[Strategy, ...]] = {
    "LL201": (
        move_below,
        repeat_below,
        move_branch,
        move_out_of_function,
        split_first,
        validate_on_real_rows,
        suggest_resampling_below,
    ),
    "LL203": (keep_held_out_rows,),
}
