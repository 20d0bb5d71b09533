"""What takes the place of the test rows in a selection: here, validation rows. See also `folds`."""

import ast
from collections.abc import Callable

from leaklint.checks.leak import Leak
from leaklint.rewrites.pipeline.leftovers import is_spent
from leaklint.rewrites.rewrite import Inapplicable, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import arguments, method_name
from leaklint.rewrites.syntax.values import holds_at, same_value
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.scarcity import has_many_neighbours
from leaklint.rewrites.validation.counterparts import recipe, rows_of
from leaklint.rewrites.validation.cutting import FEWER_ROWS, cut_tables, existing_table, fitted_tables
from leaklint.rewrites.validation.held_out import HeldOut
from leaklint.rewrites.validation.helpers import Calls
from leaklint.rewrites.validation.renaming import TEST_WORD, mentions_test
from leaklint.workflow.events import Prediction

# Gives new code, and asks for its imports and names only then. It is told whether the old code stays too.
Text = Callable[[bool], str]


class StandIn:
    """By itself, it stands for validation rows that the caller has cut, and lists under `renamed`."""

    prefix = "val"  # of the names of its figures
    other_prefixes = ("valid", "validation")
    adjective = "validation"

    def __init__(self, editor: Editor, leak: Leak, held: HeldOut, predictions: list[Prediction]) -> None:
        self.editor, self.held, self._program = editor, held, editor.program
        self._leak, self._predictions = leak, predictions
        self.extent: list[ast.AST] = []  # the code that is replayed
        self.names: set[str] = set()
        self.renamed: dict[ast.AST, str] = {}  # reads of tables that a cut has replaced

    def name(self, *wishes: str) -> str:
        """A variable for the replayed code. One that an earlier selection is done with serves again."""
        is_shared = (
            wishes[0] not in self.names and self._program.is_taken(wishes[0]) and self.prefix in wishes[0]
        )
        is_free = is_shared and is_spent(self._program, wishes[0], self.extent)
        name = wishes[0] if is_free else self.editor.fresh(*wishes)
        self.names.add(name)
        return name

    def field_name(self, field: str) -> str:
        prefix = self.prefix
        capital = "Validation" if prefix == "val" else prefix.upper()
        if mentions_test(field):
            return TEST_WORD.sub(lambda word: prefix if word[0].islower() else capital, field)
        return f"{prefix}_{field}" if field.islower() else f"{capital} {field}"

    def counterpart(self, table: ast.AST, at: ast.AST) -> Text | None:
        """What is written at `at` for a table of the test rows."""
        return None

    def replaces(self, node: ast.AST) -> bool:
        """Whether a node is a prediction that is made in another way."""
        return False

    def prediction(
        self, call: ast.Call, calls: Calls, at: ast.AST, model: Callable[[ast.expr], Text]
    ) -> Text:
        raise NotImplementedError

    def _takes_alike(self, test: ast.AST, own: ast.expr) -> bool:
        """Whether the code around a test table can take another container, or gets the same."""
        program, user = self._program, self._program.parent(test)
        is_plain = isinstance(user, ast.Compare | ast.BinOp | ast.keyword) or program.callee(user)
        is_same = isinstance(test, ast.expr) and facts.container(program, test) == facts.container(
            program, own
        )
        return is_same or bool(is_plain and not self.held.feeds(test))

    def check_call(self, call: ast.Call) -> None:
        """Raises `Unproven` if a library's function must not get the new rows."""
        is_fit = method_name(call) in ("fit", "partial_fit") and any(map(self.held.reaches, arguments(call)))
        require(not is_fit, "a model is fitted on the way to the scores")

    def check_plain(self, read: ast.Name) -> None:
        """A variable that stays as it is must hold no other rows of the same data."""
        program, sources = self._program, {source for rows in self.held.rows for source in rows.sources}
        is_listed = any(seen.kind == "table" and not seen.rows for seen in facts.observed(program, read))
        is_ours = is_listed or any(rows.sources & sources for rows in rows_of(program, read))
        # `df.loc[X_test.index]` follows the rows that it is asked for.
        lookup = program.parent(program.parent(read) or read)
        is_asked = isinstance(lookup, ast.Subscript) and getattr(lookup.value, "attr", "") == "loc"
        is_asked = is_asked and self.held.reaches(getattr(lookup, "slice", read))
        require(not is_ours or is_asked or self.held.holds_training_rows(read), "other test values are read")

    def finish(self, replaced: list[ast.AST]) -> None:
        """`replaced` is the code that no longer runs on the test rows."""


class ExistingRows(StandIn):
    """The validation rows that the program has."""

    def __init__(self, editor: Editor, leak: Leak, held: HeldOut, predictions: list[Prediction]) -> None:
        super().__init__(editor, leak, held, predictions)
        self._orders: set[facts.Order] = set()
        if "rows" not in self._program.analysis.workflow.validation_named:
            raise Inapplicable("the program has no validation rows")

    def counterpart(self, table: ast.AST, at: ast.AST) -> Text | None:
        trained = [each.fit.rows for each in self._predictions if each.fit]
        found = existing_table(self._program, table, at, trained)
        if found is None:
            return None
        self._orders.add(found.order)
        return lambda _: found.name

    def finish(self, replaced: list[ast.AST]) -> None:
        require(len(self._orders) == 1, "the validation tables may not hold the same rows")


class NewRows(StandIn):
    """A fifth of the training rows, which the candidates are no longer fitted on."""

    def __init__(self, editor: Editor, leak: Leak, held: HeldOut, predictions: list[Prediction]) -> None:
        super().__init__(editor, leak, held, predictions)
        program = self._program
        self._fits = [each.fit for each in predictions if each.fit]
        calls = {fit.site.node: fitted_tables(program, fit) for fit in self._fits}
        first = min(calls, key=program.position)
        self._tables, self._start = calls[first], program.statement(first)
        for loop in program.loops(first):
            self._start = (
                loop if all(holds_at(program, table, loop) for table in self._tables) else self._start
            )
        for tables in calls.values():
            pairs = list(zip(self._tables, tables, strict=False))
            is_same = len(tables) == len(self._tables) and all(same_value(program, *pair) for pair in pairs)
            require(is_same and self._is_below(tables[0]), "the models were fitted on different rows")
        is_small = any(has_many_neighbours(program, fit.made.node) for fit in self._fits)
        require(not is_small, "there may be fewer rows than neighbours")
        self._sides = cut_tables(editor, leak, self._start, self._tables)
        for tables in calls.values():
            self.renamed |= zip(tables, self._sides.fit, strict=True)

    def _is_below(self, node: ast.AST) -> bool:
        return self._program.within(node, self._start) or self._program.dominates(self._start, node)

    def counterpart(self, table: ast.AST, at: ast.AST) -> Text | None:
        program = self._program
        for own, name in zip(self._tables, self._sides.validation, strict=True):
            if recipe(program, table) == recipe(program, own) and self._takes_alike(table, own):
                require(self._is_below(at), "the validation rows would be out of reach")
                return lambda _: name
        return None

    def finish(self, replaced: list[ast.AST]) -> None:
        program, workflow = self._program, self._program.analysis.workflow
        uses = [each.site.node for each in workflow.predictions if each.fit in self._fits]
        is_private = all(
            use in program and any(program.within(use, code) for code in replaced) for use in uses
        )
        is_saved = any(fit in self._fits for save in workflow.saves for fit in save.fits)
        self.editor.expect(is_private and not is_saved, FEWER_ROWS)
        for table, name in self.renamed.items():
            if not any(program.within(table, code) for code in replaced):
                self.editor.replace(table, name)
        self._sides.insert_before(self.editor, self._start)
