"""Puts steps and samplers inside the folds that they stood outside of."""

from leaklint.rewrites.folds.framed import move_written_steps
from leaklint.rewrites.folds.inside import move_from_reported_step, move_whole_chain
from leaklint.rewrites.folds.sketches import sketch

_IN_ORDER = (move_whole_chain, move_from_reported_step, sketch)
STRATEGIES = {"LL104": (move_written_steps, *_IN_ORDER), "LL202": _IN_ORDER}
