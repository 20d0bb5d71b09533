"""Hoists a `train_test_split` by position, where the rows keep their places on the way to it."""

import ast

from leaklint.rewrites.hoist.doubts import assume_same_rows
from leaklint.rewrites.hoist.placing import Placement
from leaklint.rewrites.hoist.selector import TrainingRowsWriter, length
from leaklint.rewrites.hoist.settings import check_seed, has_fixed_seed, join_splits, same_rows, settings_at
from leaklint.rewrites.hoist.sides import by_key, can_take_sides, side_targets, take_sides
from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, call_text
from leaklint.rewrites.syntax.passing import calls_of, pass_down, shares_object, way_out
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.holdout import SEED, SPLITTER, counted_table, divided_table, is_shuffled


class NamedPositions(TrainingRowsWriter):
    """The split is one of positions already, from an earlier rewrite or by the author."""

    def __init__(self, editor: Editor, statement: ast.stmt, call: ast.Call, names: list[str]) -> None:
        super().__init__(editor, statement, facts.order(editor.program, divided_table(editor.program, call)))
        self.call, self.names = call, names
        self.rows = names[0]
        self.needs[statement] = names[:1]

    def take(self, table: ast.expr, text: str) -> str:
        match table:  # a position in the head of a table is the same in the whole
            case ast.Subscript(ast.Attribute(whole, "iloc") | whole, ast.Slice(None, _, None)):
                if text == self.program.text(table) and facts.container(self.program, whole):
                    table, text = whole, self.program.text(whole)
        return self.by_position(table, text, self.rows)

    def labels(self, frame: str) -> str:
        return f"{frame}.index[{self.rows}]"

    def other_side(self) -> str:
        require(self.names[1] != "_", "no name holds the other rows")
        self.needs[self.statement] = self.names
        return self.names[1]

    def finish(self) -> None:
        pass_down(self.editor, self.program.statement(self.call), self.needs)


class HoistedPositions(NamedPositions):
    """`later` are further splits of the same rows, each with whether it has the same settings."""

    def __init__(
        self,
        editor: Editor,
        statement: ast.stmt,
        call: ast.Call,
        place: Placement,
        later: dict[ast.Call, bool],
    ) -> None:
        program = editor.program
        self._place, self._later = place, later
        self._is_moved = not place.is_inside_helper and _serves_one_table(program, call, place)
        self._is_named = self._is_moved and _is_of_positions(program, call, place)
        is_inner = any(
            cut.split.kind == "holdout" for cut in facts.cuts(program, divided_table(program, call))
        )
        wishes = ("fit", "val") if is_inner else ("train", "test")
        names = side_targets(program, call)
        if not self._is_named:
            names = [
                editor.fresh(f"{side}_rows", f"{side}_positions") for side in wishes[: 1 + self._is_moved]
            ]
            names = [f"self.{name}" if place.is_on_object and self._is_moved else name for name in names]
            names += ["_"] * (not self._is_moved)
        super().__init__(editor, statement, call, names)
        self.order = facts.order_of(place.table.alignments)

    def finish(self) -> None:
        editor, place = self.editor, self._place
        options = settings_at(editor, self.call, place)
        assume_same_rows(editor, place.doubts)
        if self._is_moved:
            check_seed(editor, self.call, place.anchor)
            self._take_sides(self.call)
        else:
            options += self._repeat()
        join_splits(editor, self.call, [call for call, is_repeat in self._later.items() if not is_repeat])
        for call, is_repeat in self._later.items():
            self._follow(call, is_repeat)
        positions = (
            f"{editor.imported('numpy.arange', place.anchor)}({length(editor, place.table, place.anchor)})"
        )
        head = f"{', '.join(self.names)} = {editor.imported(SPLITTER, place.anchor)}"
        editor.insert_paragraph(place.anchor, call_text(head, [positions, *options]))
        editor.drop_later_import(self.call.func, place.anchor)
        if place.is_on_object and self._is_moved:
            others = (
                node
                for node in self.needs
                if editor.program.function(node) is not editor.program.function(place.anchor)
            )
            require(
                all(shares_object(editor.program, place.anchor, node) for node in others),
                "the rows are out of reach",
            )
        else:
            pass_down(editor, place.anchor, self.needs)

    def _take_sides(self, call: ast.Call) -> None:
        if self._is_named and call is self.call:
            self.editor.discard(self.program.statement(call))
        else:
            take_sides(self.editor, call, by_key(self.editor, (self.names[0], self.names[1])))
            self.needs[call] = self.names

    def _follow(self, call: ast.Call, is_repeat: bool) -> None:
        program = self.program
        require(same_rows(program, call, self.call), "a later split takes these rows in another order")
        if self._is_moved and _serves_one_table(program, call, self._place) and not program.loops(call):
            self._take_sides(call)
        else:
            require(is_repeat, "the rows are split in several ways")

    def _repeat(self) -> list[str]:
        """The split cannot be reached from here, so it stays, and is made a second time."""
        editor, program, call = self.editor, self.program, self.call
        function = program.function(self._place.anchor if self._place.is_inside_helper else call)
        where = f" in `{function.name}`" if function else ""
        editor.caveat(f"The rows are now split twice, once{where}: the two calls must keep the same settings")
        require(not program.variables.variable("_", self._place.anchor).reads, "`_` is in use")
        if not is_shuffled(call) or has_fixed_seed(program, call):
            return []
        is_once = len(program.graph.at(call)) == 1 and not program.calls.repeaters(call)
        require(is_once and not argument(call, None, "random_state"), "the split cannot be repeated")
        editor.add_argument(call, SEED)
        return [SEED]


def _is_of_positions(program: Program, call: ast.Call, place: Placement) -> bool:
    """Whether a split gives positions already, under names that it can take further up."""
    names = side_targets(program, call) if counted_table(program, call.args[0]) else []
    is_own = all(
        name.isidentifier() and len(program.variables.variable(name, call).bindings) == 1 for name in names
    )
    return len(names) == 2 and is_own and program.block(call) is program.block(place.anchor)


def _serves_one_table(program: Program, call: ast.Call, place: Placement) -> bool:
    """Whether a split can be given the positions, each time that it runs."""
    function = program.function(call)
    homes = [place.anchor, *filter(None, [way_out(program, place.anchor)])]
    is_reached = (
        place.is_on_object
        or function in map(program.function, homes)
        or bool(function and calls_of(program, function))
    )
    is_ours = facts.order(program, divided_table(program, call)) == facts.order_of(place.table.alignments)
    return is_reached and is_ours and can_take_sides(program, call)
