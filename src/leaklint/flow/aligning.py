"""What is sure about the places and labels of a table's rows.

The analysis guesses that unlisted code passes rows through. A rewrite must not, so only the effects that are
listed here keep an arrangement or an index, and every other operation gives a new one.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from leaklint.flow.tables.conversion import is_surely_table
from leaklint.flow.values import (
    Alternatives,
    Call,
    ColumnSelector,
    Const,
    Data,
    Grouped,
    Seq,
    Slice,
    Text,
    Transposed,
    Unknown,
    Value,
    cuts_of,
    leaves,
    symbol_of,
)
from leaklint.flow.values.symbols import Symbol
from leaklint.workflow.graph import Alignment, Arrangement, Index, Observation, ValueKind
from leaklint.workflow.site import Site


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Their result has no index.
_TO_ARRAY = _words(
    "arrays lists builtin_lists builtin_maps stacks position_finders standardisers power_transforms"
)
_BY_GROUP = _words("group_transforms shifts differences forward_fills backward_fills learning_functions")
KEEP_ORDER = (
    _TO_ARRAY
    | _BY_GROUP
    | _words(
        """accessors affixes applies assigns axis_applies binners builtin_copies builtin_numbers casts
        category_codes category_lists coders column_adders concatenates contents date_parsers dummies
        extreme_finders extremes fills frames gap_finders groups identities index_resets index_setters indexes
        inserts keeps member_finders mixes name_filters name_tests normalisers pipes pops quantifiers renames
        statistic_fills statistics type_pickers window_statistics windows"""
    )
)
# They drop, repeat or reorder rows, and each row keeps its label.
KEEP_LABELS = _words("aligners cleaners draws drops filters heads lookups samples shuffles sorts tails")
_ALSO_ON_COLUMNS = _words("aligners cleaners drops")


@dataclass(eq=False, repr=False, slots=True)
class Evidence:
    """What was seen of one operation."""

    site: Site
    is_call: bool = False
    operands: list[Value] = field(default_factory=list)  # the receiver or the callee first
    call: Call | None = None  # the first library call that it made
    noted: set[str] = field(default_factory=set)  # kinds of operation
    ran_code: bool = False  # of the program's own

    @property
    def effect(self) -> str:
        """Empty where it says nothing of the rows' places."""
        if self.call is None or "apply" in self.noted or "reorders" in self.call.traits:
            return ""
        return self.call.entry.effect


class Aligner:
    def __init__(self) -> None:
        self._lists: dict[int, tuple[Seq, int, Alignment]] = {}  # by address, with its number of items
        self._unflattened: dict[
            Arrangement, Arrangement
        ] = {}  # what a table had before its rows were reshaped
        self._cuts: dict[Hashable, Arrangement] = {}
        self._parts: dict[Hashable, Arrangement] = {}  # of joined tables, for a cut that gives one back
        self._vectors: dict[int, Data] = {}  # arrays that were made of one column, by address

    def of(self, value: Value, site: Site) -> Alignment | None:
        """A value that was made or joined behind the walker's back gets a new one."""
        if isinstance(value, Data) and value.rows is not None:
            known = value.alignment
            if known is None or known.stamp != _stamp(value):
                value.alignment = _renewed(known, value, Arrangement(site))
            return value.alignment
        if isinstance(value, Alternatives):
            return self._of_either(value, site)
        if isinstance(value, Seq) and _is_list_of_rows(value):
            if self._lists.get(value.address, (value, -1))[1] != len(value.items):
                self._keep_list(value, Alignment(Arrangement(site), None, frozenset()))
            return self._lists[value.address][2]
        return None

    def _of_either(self, tables: Alternatives, site: Site) -> Alignment | None:
        """Two values are aligned if they are on each path."""
        found = [(option.condition, self.of(option.value, site)) for option in tables.options]
        known = [(condition, each) for condition, each in found if each]
        if len(known) < len(found):
            return None
        order = self._cuts.setdefault(
            frozenset((path, each.order) for path, each in known), Arrangement(site)
        )
        kinds = {each.labels and each.labels.kind for _, each in known}
        labels = frozenset((path, each.labels) for path, each in known)
        index = Index(labels, "counted") if kinds == {"counted"} else None
        holders = frozenset(holder for _, each in known for holder in each.holders)
        return Alignment(order, index, holders, frozenset(site for _, each in known for site in each.doubts))

    def _keep_list(self, rows: Seq, alignment: Alignment) -> None:
        self._lists[rows.address] = (
            rows,
            len(rows.items),
            alignment._replace(labels=None, holders=frozenset()),
        )

    def edited(self, target: object, seen: Evidence) -> None:
        if isinstance(target, Seq):
            self._lists.pop(target.address, None)
        elif isinstance(target, Data) and target.rows is not None and target.alignment is not None:
            if seen.is_call:
                self._settle(target, seen, Arrangement(seen.site))
            elif "relabel" in seen.noted:
                target.alignment = target.alignment._replace(labels=Index(seen.site, "unknown"))
            elif self._meets_other_order(target, seen):
                target.alignment = target.alignment._replace(order=Arrangement(seen.site), labels=None)

    def _meets_other_order(self, table: Data, seen: Evidence) -> bool:
        """Whether reordered values of its rows are put in by place, with no index to put them back."""
        own = table.alignment
        return own is not None and any(
            isinstance(each, Data)
            and _is_alike(each, table)
            and each.layout.order != table.layout.order
            and (found := self.of(each, seen.site)) is not None
            and found.order is not own.order
            and (found.labels is None or own.labels is None)
            for each in leaves(seen.operands)
        )

    def made(self, result: Value, seen: Evidence, *, is_mapped_list: bool = False) -> None:
        """Gives each table of a result its alignment. `is_mapped_list` is for one item from each row."""
        if is_mapped_list and isinstance(result, Seq) and _is_list_of_rows(result):
            if source := self.of(seen.operands[0], seen.site):
                self._keep_list(result, source)
            return
        if seen.ran_code and seen.call is None and not seen.noted:
            return
        given = {id(leaf) for leaf in leaves(seen.operands)}
        shared: dict[Hashable, Arrangement] = {}  # by features and labels that come out together
        for leaf in leaves([result]):
            if isinstance(leaf, Data) and leaf.rows is not None and id(leaf) not in given:
                self._settle(leaf, seen, shared.setdefault(_stamp(leaf), Arrangement(seen.site)))
        if "opaque" in seen.noted:
            self._doubt(seen)

    def _doubt(self, seen: Evidence) -> None:
        """Code that was not read may sort or filter its arguments in place."""
        for leaf in leaves(seen.operands):
            if isinstance(leaf, Data) and leaf.alignment is not None and is_surely_table(leaf):
                leaf.alignment = leaf.alignment._replace(order=Arrangement(seen.site))

    def _settle(self, table: Data, seen: Evidence, fresh: Arrangement) -> None:
        is_from_list = any(isinstance(each, Seq) and _is_list_of_rows(each) for each in seen.operands)
        is_from_list &= seen.effect not in KEEP_LABELS  # there the list only names rows
        inherited = table.alignment if not (is_from_list and seen.is_call) else None
        inherited = inherited or self._adopted(table, seen)
        settled = _renewed(inherited, table, fresh)
        is_same = inherited is not None and inherited.stamp == settled.stamp
        if is_same and self._meets_other_order(table, seen):
            table.alignment = settled._replace(labels=None)
            return
        if inherited is not None and is_same and self._keeps_order(table, seen):
            is_shaped = seen.call is not None and "reshapes" in seen.call.traits
            order = self._unflattened.get(inherited.order) if is_shaped else None
            settled = settled._replace(order=order or inherited.order, doubts=inherited.doubts)
        elif inherited is not None and self._likely_keeps_order(seen, inherited):
            settled = settled._replace(order=inherited.order, doubts=inherited.doubts | {seen.site})
        elif inherited is not None and seen.call is not None and "reshapes" in seen.call.traits:
            self._unflattened[fresh] = self._unflattened.get(inherited.order, inherited.order)
        elif inherited is not None and not seen.is_call and inherited.stamp != settled.stamp:
            # One cut of two aligned tables leaves them aligned.
            cut = inherited.order, settled.stamp
            part = self._parts.get(cut) if _is_counted_cut(seen, table) else None
            settled = settled._replace(order=part or self._cuts.setdefault(cut, fresh))
        self._note_parts(table, seen, settled)
        holders = settled.holders if _keeps_container(seen) else frozenset([seen.site])
        table.alignment = settled._replace(labels=self._index(table, seen, settled), holders=holders)

    def _likely_keeps_order(self, seen: Evidence, own: Alignment) -> bool:
        """Whether the rows stay in their places, provided that there are as many as before."""
        call = seen.call
        if call is None or not seen.effect:
            return False
        if "reshapes" in call.traits:
            sizes = _sizes(call)
            return sizes[:1] == [-1] and len(sizes) > 2 and own.order not in self._unflattened
        if seen.effect == "concatenates":
            parts = [found for part in leaves([call.first]) if (found := self.of(part, seen.site))]
            is_beside = len(parts) > 1 and not self._is_below(call) and call.get("join") is None
            # Counted labels that have passed a filter have gaps, and surely differ from new ones.
            counted = (part.labels.key for part in parts if part.labels and part.labels.kind == "counted")
            return is_beside and {*counted, *(part.order for part in parts)} == {own.order}
        first = self.of(call.first, seen.site) if seen.effect == "merges" else None
        return first is not None and first.order is own.order and _adds_columns(call)

    def _note_parts(self, table: Data, seen: Evidence, settled: Alignment) -> None:
        """What a later cut or reshaping of the table will give."""
        given = seen.call.first if seen.call else None
        if seen.effect == "arrays" and isinstance(given, Data) and self._is_vector(given):
            self._vectors[table.address] = table
        if seen.effect == "concatenates" and given is not None:
            for part in leaves([given]):
                if (
                    isinstance(part, Data)
                    and (own := self.of(part, seen.site))
                    and own.stamp != settled.stamp
                ):
                    self._parts[settled.order, _stamp(part)] = own.order

    def _is_vector(self, table: Data) -> bool:
        is_listed = table.columns and table.columns.exhaustive and len(table.columns.last) == 1
        return table.origin is not None or bool(is_listed) or table.address in self._vectors

    def _adopted(self, table: Data, seen: Evidence) -> Alignment | None:
        """For a table that was built anew: that of the first operand with its rows."""
        for operand in leaves(seen.operands):
            found = self.of(operand, seen.site)
            if found and isinstance(operand, Seq):
                return found._replace(stamp=_stamp(table))
            if found and isinstance(operand, Data) and _is_alike(operand, table):
                return found._replace(stamp=_stamp(table))
        return None

    def _keeps_order(self, table: Data, seen: Evidence) -> bool:
        effect, call = seen.effect, seen.call
        if "filter" in seen.noted and not (call and _is_on_columns(call)):
            return False
        if call is None or not effect:
            return not seen.is_call or ("apply" in seen.noted and "opaque" not in seen.noted)
        if isinstance(call.first, Grouped) and effect not in _BY_GROUP:
            return False
        if effect in ("concatenates", "frames") and self._picks_labels(call, seen.site):
            return False
        if effect in ("concatenates", "stacks"):
            parts = [found for part in leaves([call.first]) if (found := self.of(part, seen.site))]
            indexes = {part.labels for part in parts} if effect == "concatenates" else set()
            return len({part.order for part in parts}) == 1 and len(indexes) < 2 and not self._is_below(call)
        if effect == "merges":
            return _is_side_by_side(call)
        if "reshapes" in call.traits:
            return isinstance(call.first, Data) and _keeps_first_axis(call, self._is_vector(call.first))
        return effect in KEEP_ORDER or _is_on_columns(call)

    def _picks_labels(self, call: Call, site: Site) -> bool:
        """`DataFrame(frame, index=labels)` and an inner join look rows up by label."""
        given = call.get("index")
        own = self.of(call.first, site) if given is not None else None
        labels = self.of(given, site) if given is not None else None
        is_other = own and own.labels and (labels is None or labels.order is not own.order)
        return bool(is_other) or call.literal("join") == "inner"

    def _is_below(self, call: Call) -> bool:
        """Whether versions of the same rows are put one below the other."""
        parts = [each for each in leaves(call.args) if isinstance(each, Data) and each.grain == "table"]
        if call.entry.effect == "stacks":
            return len(parts) > 1 and "flat" in call.traits and all(map(self._is_vector, parts))
        return sum(each.rows is not None for each in parts) > 1 and call.literal("axis") not in (
            1,
            -1,
            "columns",
        )

    def _index(self, table: Data, seen: Evidence, settled: Alignment) -> Index | None:
        effect, call, counted = seen.effect, seen.call, Index(settled.order, "counted")
        if call is None or not effect:
            is_kept = not seen.is_call or "split" in seen.noted
            return settled.labels if is_kept else None
        is_renumbered = "renumbers" in call.traits or call.literal("renumbers") is True
        if effect == "index_resets" or is_renumbered or _is_merge_on_columns(call):
            return counted
        if effect in ("frames", "arrays") and call.entry.dialect == "pandas":
            given = call.get("index")
            labels = self.of(given if given is not None else call.first, seen.site)
            return (labels and labels.labels) or (None if given is not None else counted)
        if effect == "concatenates":
            return self._joined_index(call, seen, settled)
        if effect == "merges" and settled.order.site is not seen.site:
            return settled.labels
        if effect in _TO_ARRAY or effect == "builtin_sorts" or call.traits & {"reshapes", "unlabelled"}:
            return None
        if effect in KEEP_LABELS or (effect in KEEP_ORDER and effect != "index_setters"):
            return settled.labels
        return counted if effect == "readers" and table.layout.numbering else Index(seen.site, "unknown")

    def _joined_index(self, call: Call, seen: Evidence, settled: Alignment) -> Index | None:
        parts = [found for part in leaves(call.args) if (found := self.of(part, seen.site))]
        keys = {part.labels and part.labels.key for part in parts}
        if settled.order.site is not seen.site:  # side by side
            return Index(seen.site, "unknown") if seen.site in settled.doubts else settled.labels
        key = keys.pop() if len(keys) == 1 else seen.site
        return Index(key, "repeated") if key else None

    def observe(self, value: Value, site: Site) -> Observation:
        alignment = self.of(value, site)
        if not isinstance(value, Data):
            whole = value.value if isinstance(value, Const) and type(value.value) is int else None
            return Observation(_kind_of_other(value, alignment), None, alignment, integer=whole)
        if value.rows is None:
            return Observation("names" if isinstance(value, ColumnSelector) else "figure", None, None)
        kind: ValueKind = (
            "row" if value.grain != "table" else "unknown" if isinstance(value, Unknown) else "table"
        )
        column = value.origin.name if value.origin and value.origin.is_literal else None
        has_columns = value.columns is not None and value.origin is None
        return Observation(kind, value.rows, alignment, column, has_columns, cuts_of(value))


def _stamp(table: Data) -> Hashable:
    assert table.rows is not None
    return (
        table.rows.paths,
        table.rows.resamplings,
        table.layout.order,
        table.grain,
        isinstance(table, Transposed),
    )


def _is_counted_cut(seen: Evidence, part: Data) -> bool:
    """A typed-in position or a condition is only guessed to meet the seam of joined tables."""
    ends = (each.high for each in leaves(seen.operands) if isinstance(each, Slice) and each.high)
    return _counts([symbol_of(end) for end in ends], part)


def _is_alike(operand: Data, built: Data) -> bool:
    """A table that is built anew may have forgotten what it was sorted by."""
    mine, theirs = operand.rows, built.rows
    is_same = mine and theirs and (mine.paths, mine.resamplings) == (theirs.paths, theirs.resamplings)
    return bool(is_same) and operand.grain == built.grain and not isinstance(operand, Transposed)


def _renewed(old: Alignment | None, table: Data, order: Arrangement) -> Alignment:
    index, holders = (old.labels, old.holders) if old else (Index(order, "unknown"), frozenset([order.site]))
    return Alignment(order, index, holders, frozenset(), _stamp(table))


def _is_list_of_rows(items: Seq) -> bool:
    return not items.exact and any(isinstance(item, Data) and item.rows is not None for item in items.items)


def _kind_of_other(value: Value, alignment: Alignment | None) -> ValueKind:
    if alignment is not None:
        return "table"
    items = value.items if isinstance(value, Seq) else [value]
    if all(
        isinstance(each, ColumnSelector | Text) or isinstance(getattr(each, "value", 0), str)
        for each in items
    ):
        return "names"
    is_plain = all(
        isinstance(each, Const) or (isinstance(each, Data) and each.rows is None) for each in items
    )
    return "figure" if is_plain else "other"


def _is_on_columns(call: Call) -> bool:
    is_named = call.get("columns") is not None and call.get("index") is None
    return call.entry.effect in _ALSO_ON_COLUMNS and (is_named or call.literal("axis") in (1, "columns"))


def _sizes(reshaping: Call) -> list[Hashable]:
    return [symbol_of(size) for size in leaves(reshaping.args[1:]) if not isinstance(size, Seq)]


def _keeps_first_axis(call: Call, is_one: bool) -> bool:
    table, sizes = call.first, _sizes(call)
    if not isinstance(table, Data) or table.rows is None:
        return False
    return (is_one and sizes[:1] in ([], [-1]) and set(sizes[1:]) <= {1}) or _counts(sizes[:1], table)


def _counts(sizes: list[Hashable], table: Data) -> bool:
    counted = [size.length_of for size in sizes if isinstance(size, Symbol) and size.length_of]
    return any(table.rows and rows.paths == table.rows.paths for rows in counted)


def _is_merge_on_columns(call: Call) -> bool:
    by_index = any(call.get(role) is not None for role in ("left_index", "right_index"))
    return call.entry.effect == "merges" and "joins-text" not in call.traits and not by_index


def _is_side_by_side(call: Call) -> bool:
    """Whether a join by index label meets the same rows under the same labels."""
    by_index = (
        "joins-text" in call.traits or call.literal("left_index") is call.literal("right_index") is True
    )
    first, second = (getattr(table, "alignment", None) for table in (call.first, call.get("other")))
    if not by_index or call.get("on") is not None or call.literal("how") == "outer" or not (first and second):
        return False
    is_unique = first.labels is not None and first.labels.kind == "counted"
    return is_unique and (first.order, first.labels) == (second.order, second.labels)


def _adds_columns(merge: Call) -> bool:
    """A left join, or one with a row for each group, keeps the order of the rows that find one partner."""
    how, other = merge.literal("how"), merge.get("other")
    is_left = how == "left" or (merge.get("how") is None and "joins-text" in merge.traits)
    is_by_group = isinstance(other, Data) and other.rows is not None and other.rows.source.kind == "aggregate"
    return merge.get("sort") is None and (is_left or (is_by_group and how in (None, "inner")))


def _keeps_container(seen: Evidence) -> bool:
    """Subscripts, the methods of a table, splits and samplers give the kind of container that they got."""
    receiver = seen.operands[0] if seen.operands else None
    if seen.call is None:
        return not seen.is_call or "split" in seen.noted or "resample" in seen.noted
    if seen.effect in _TO_ARRAY or "reshapes" in seen.call.traits or "apply" in seen.noted:
        return False
    is_method = isinstance(receiver, Data) and seen.effect in KEEP_ORDER | KEEP_LABELS | {"merges"}
    return (
        is_method
        or "split" in seen.noted
        or seen.effect in ("draws", "samples", "shuffles", "builtin_copies")
    )
