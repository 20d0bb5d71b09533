"""Numbers that are unknown, but can be recognised when they come again."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal

from leaklint.workflow.rows import Rows

Arithmetic = Literal["+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "^", "<<", ">>"]
Comparison = Literal["<", "<=", ">", ">=", "==", "!=", "in", "not in"]
Bounds = tuple[Hashable, Hashable]  # of a range in steps of one


class Symbol:
    __slots__ = ("formula", "is_fraction", "is_share", "length_of", "lengths", "negates", "negative", "share")

    def __init__(self, lengths: frozenset[Rows] = frozenset(), length_of: Rows | None = None) -> None:
        self.lengths = lengths  # the rows whose count went into it
        self.length_of = length_of  # set where it is exactly that count
        self.is_share = False  # such as 0.8 of a count
        self.is_fraction = False  # most of some number, as a share for training is
        self.share: float | None = None  # which, where that is a literal
        self.negative = False
        self.formula: tuple[Hashable, ...] = ()  # its operator and operands
        self.negates: Hashable = None  # the condition of which it is the opposite

    def either(self, other: Symbol) -> Symbol:
        """Another number, with what is true of both."""
        both = Symbol(self.lengths & other.lengths)
        both.is_share, both.is_fraction = (
            self.is_share and other.is_share,
            self.is_fraction and other.is_fraction,
        )
        return both


class Symbols:
    """Gives equal formulas the same symbol."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Symbol] = {}

    def length(self, rows: Rows) -> Symbol:
        return self._known.setdefault((rows.paths, rows.resamplings), Symbol(frozenset((rows,)), rows))

    def formula(
        self, operator: Arithmetic | Comparison | Literal["negative", "not", "path"], *operands: Hashable
    ) -> Symbol:
        key = (operator, *operands)
        if key not in self._known:
            parts = [operand for operand in operands if isinstance(operand, Symbol)]
            symbol = self._known[key] = Symbol(frozenset().union(*(part.lengths for part in parts)))
            symbol.is_share = operator in ("*", "/", "//") or any(part.is_share for part in parts)
            symbol.is_fraction = operator == "*" and any(
                type(each) is float and 0.5 < each < 1 for each in operands
            )
            symbol.is_fraction |= (
                operator in ("+", "-") and parts[:1] == [operands[0]] and parts[0].is_fraction
            )
            if operator == "*" and len(parts) == 1 and parts[0].length_of is not None:
                symbol.share = next((each for each in operands if isinstance(each, float)), None)
            symbol.formula, symbol.negative = key, operator == "negative"
            symbol.negates = operands[0] if operator == "not" else None
        return self._known[key]
