"""Rewrites of workflow slips that have one plain remedy."""

from leaklint.rewrites.kinds import Strategy
from leaklint.rewrites.mechanical.encodings import align_dummies, reuse_label_codes
from leaklint.rewrites.mechanical.splits import add_seed, add_strata, reorder_sides
from leaklint.rewrites.mechanical.transforms import apply_transform

STRATEGIES: dict[str, tuple[Strategy, ...]] = {
    "LL501": (reorder_sides,),
    "LL502": (apply_transform,),
    "LL503": (align_dummies, reuse_label_codes),
    "LL506": (add_seed,),
    "LL507": (add_strata,),
}
