"""Cross-validation on the training rows, which stands in for a prediction of the test rows."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from leaklint.checks.leak import Leak
from leaklint.rewrites.pipeline.chain import PipelineStep, steps_in_slice
from leaklint.rewrites.pipeline.leftovers import Leftovers
from leaklint.rewrites.pipeline.moving import check_chain, labels_before
from leaklint.rewrites.rewrite import Unproven, require
from leaklint.rewrites.syntax.concrete import LONGEST_LINE
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.history import edits, is_edited_between
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import (
    COMPREHENSIONS,
    argument,
    arguments,
    call_text,
    method_name,
    names_in,
    reads_in,
    receiver,
)
from leaklint.rewrites.syntax.values import bare, holds_at, runs_in_place, same_value
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.scarcity import require_common_classes
from leaklint.rewrites.validation.cloning import check_foldable
from leaklint.rewrites.validation.counterparts import prepare_for_splitter, recipe, rows_of, tables_at
from leaklint.rewrites.validation.held_out import HeldOut
from leaklint.rewrites.validation.helpers import Calls, outside
from leaklint.rewrites.validation.stand_ins import StandIn, Text
from leaklint.workflow.events import Prediction

FOLDS = 5
_PLAIN_LIBRARIES = ("numpy.", "pandas.", "scipy.", "sklearn.metrics.", "math.")


class Training(NamedTuple):
    """A fit, and the tables that folds are cut from: those before any sampler."""

    fit: ast.Call
    rows: ast.expr
    labels: ast.expr
    steps: list[PipelineStep]  # from the first sampler on, which have to run inside the folds
    resampled: ast.expr  # the labels that the model got


class Folds(StandIn):
    other_prefixes = ("cv", "oof")
    adjective = "out-of-fold"

    def __init__(self, editor: Editor, leak: Leak, held: HeldOut, predictions: list[Prediction]) -> None:
        super().__init__(editor, leak, held, predictions)
        self.prefix = "oof" if leak.code == "LL303" else "cv"
        self._before_sampling = Leftovers(editor)
        self._named: dict[tuple[ast.stmt, str], str] = {}
        self._used: dict[ast.Call, Training] = {}
        for each in predictions:
            self._program.view(check_foldable, each)
        self._trainings = [self._training(each, ()) for each in predictions]
        self._reads_labels = False

    def _training(self, prediction: Prediction, calls: Calls) -> Training:
        program, fit = self._program, prediction.fit.site.node if prediction.fit else None
        given = [argument(fit, 0, "X"), argument(fit, 1, "y")] if isinstance(fit, ast.Call) else []
        if not isinstance(fit, ast.Call) or not given[0] or not given[1]:
            raise Unproven("the training rows are not written out")
        depth = next(
            (
                at + 1
                for at, call in enumerate(calls)
                if program.calls.function(call) is program.function(fit)
            ),
            0,
        )
        rows, labels = (outside(program, table, calls[:depth]) for table in (given[0], given[1]))
        steps = program.view(steps_in_slice, rows)
        steps = steps[next((at for at, step in enumerate(steps) if step.resamples), len(steps)) :]
        is_copied = any(each.resamplings for each in rows_of(program, steps[0].rows if steps else rows))
        require(not is_copied, "the training rows are resampled by hand")
        return Training(fit, steps[0].rows if steps else rows, labels_before(steps) or labels, steps, labels)

    def replaces(self, node: ast.AST) -> bool:
        return node in self.held.predictions

    def counterpart(self, table: ast.AST, at: ast.AST) -> Text | None:
        """The training table that was made in the same way, and is aligned with the folds."""
        program, made = self._program, recipe(self._program, table)
        kind = facts.container(program, table) if isinstance(table, ast.expr) else None
        changes = (edit.site.node for read in reads_in(table) for edit in edits(program, read))
        if any(node in program and self.held.is_predicted(node) for node in changes):
            return None
        fitted = (table for each in self._trainings for table in (each.labels, each.rows))
        for own in dict.fromkeys(
            part for table in fitted for part in (bare(program, table), *reads_in(table))
        ):
            is_alike = self._takes_alike(table, own)
            if (
                recipe(program, own) == made
                and is_alike
                and facts.alignments(program, own)
                and self._is_trained(own)
            ):
                self._reads_labels = True
                return lambda _: self._table(own, at)
        orders = frozenset().union(*(facts.order(program, each.labels) for each in self._trainings))
        for other in tables_at(program, at):
            if other.recipe == made and other.order <= orders and other.container == kind:
                self._reads_labels = True
                return lambda _: other.name
        return None

    def _is_trained(self, table: ast.expr) -> bool:
        return any(
            table is bare(self._program, own) or facts.aligned(self._program, table, own)
            for each in self._trainings
            for own in (each.labels, each.rows)
        )

    def _table(self, table: ast.expr, at: ast.AST) -> str:
        """How to write a training table at `at`."""
        program = self._program
        trainings = (*self._trainings, *self._used.values())
        if any(program.within(table, step.applied) for each in trainings for step in each.steps):
            return self._before_sampling.source(table, at)
        require(not is_edited_between(program, table, at), "the training rows have changed since")
        finished = [loop for loop in program.loops(table) if not program.within(at, loop)]
        if all(holds_at(program, table, place) for place in (at, *finished)):
            return program.text(table)
        made, order = recipe(program, table), facts.order(program, table)
        varies = not all(holds_at(program, table, loop) for loop in finished)
        names = [
            other.name
            for other in tables_at(program, at)
            if other.recipe == made and other.order <= order and not other.changes and not varies
            if other.container == facts.container(program, table)
        ]
        require(names, "the training rows are out of reach")
        return names[0]

    def check_call(self, call: ast.Call) -> None:
        super().check_call(call)
        name = self._program.callee(call)
        is_plain = (
            name.startswith(_PLAIN_LIBRARIES) or name.isidentifier() or (not name and method_name(call))
        )
        is_plain = is_plain and all(
            each.kind not in ("apply", "opaque") for each in self._program.graph.at(call)
        )
        takes_rows = any(
            self.held.holds(each) and not self.held.is_predicted(each) for each in arguments(call)
        )
        is_features = any(facts.has_columns(self._program, each) for each in arguments(call))
        is_local = isinstance(call.func, ast.Name) and not name  # a metric that a variable holds
        require(
            is_plain or not takes_rows or (is_local and not is_features),
            "a model may be scored on its training rows",
        )

    def prediction(
        self, call: ast.Call, calls: Calls, at: ast.AST, model: Callable[[ast.expr], Text]
    ) -> Text:
        program, path = self._program, list(reversed(calls))
        runs = [
            each
            for each in self.held.predictions[call]
            if [site.node for site in each.site.callers()][: len(path)] == path
        ]
        require(runs, "the model is not known")
        for each in runs:
            program.view(check_foldable, each)
        training, *others = (self._training(each, calls) for each in runs)
        for other in (other for other in others if other.fit is not training.fit):
            is_same = all(same_value(program, a, b) for a, b in zip(training[1:3], other[1:3], strict=True))
            require(is_same, "the models were fitted on different rows")
        is_fitted_here = receiver(call) is training.fit and not isinstance(receiver(training.fit), ast.Call)
        unfitted = model(receiver(call))

        def text(is_copy: bool) -> str:
            self._used[call] = training
            keeps_fit = is_fitted_here and not is_copy and not calls
            estimator = program.text(training.fit) if keeps_fit else unfitted(is_copy)
            return self._cross_validation(call, training, estimator, at)

        return text

    def _cross_validation(self, call: ast.Call, training: Training, estimator: str, at: ast.AST) -> str:
        editor, program, method = self.editor, self._program, str(method_name(call))
        statement, model = program.statement(at), receiver(call)
        require_common_classes(program, training.labels)
        changes = program.variables.variable(model.id, model).changes if isinstance(model, ast.Name) else []
        is_reset = any(
            program.position(training.fit) < program.position(each) < program.position(at) for each in changes
        )
        require(not is_reset, "the model's settings are changed after its fit")
        is_free = runs_in_place(program, at) and Lines(program, statement).starts_line
        room = statement if is_free and estimator.isidentifier() else None
        above = self._above_repeats(training.fit, call) if at is call and method != "score" else None
        if training.steps:
            check_chain(editor, training.steps, training.resampled, receiver(training.fit))
            head = editor.imported("imblearn.pipeline.make_pipeline", at, "make_imb_pipeline")
            parts = [*(self._before_sampling.step(step, at) for step in training.steps), estimator]
            estimator = self._name(call_text(head, parts), above or room, f"{estimator}_pipeline")
        for table in (training.rows, training.labels):
            prepare_for_splitter(editor, table)
        given = [estimator, self._table(training.rows, at), self._table(training.labels, at), f"cv={FOLDS}"]
        given += [] if method in ("predict", "score") else [f"method={editor.quoted(method, at)}"]
        function = "cross_val_score" if method == "score" else "cross_val_predict"
        text = call_text(editor.imported(f"sklearn.model_selection.{function}", at), given)
        branch = next(
            (each for each in (statement, program.parent(statement)) if isinstance(each, ast.If)), None
        )
        text += ".mean()" if method == "score" else ""
        if branch and (branch, text) in self._named:
            return self._named[branch, text]  # `best = score`, below `if score > best`
        lines, is_nested = (
            Lines(program, statement),
            any(isinstance(each, ast.Call) for each in program.ancestors(at)),
        )
        is_long = lines.end - lines.start - len(program.text(at)) + len(text) > LONGEST_LINE
        is_crowded = branch is statement or (method != "score" and is_long and (is_nested or at is not call))
        wishes = ("cv_score", "mean_cv_score") if method == "score" else ("oof_predictions", "cv_predictions")
        return self._name(text, above or (room if is_crowded else None), *wishes)

    def _name(self, text: str, place: ast.stmt | None, *wishes: str) -> str:
        """The expression itself, or a name that gets its value above `place`."""
        if place is not None and (place, text) not in self._named:
            name = self._named[place, text] = self.name(
                *wishes if wishes[0].isidentifier() else ["cv_pipeline"]
            )
            self.editor.insert_before(place, f"{name} = {text}", above_comments=False)
        return text if place is None else self._named[place, text]

    def _above_repeats(self, fit: ast.Call, call: ast.Call) -> ast.stmt | None:
        """Folds are too slow to repeat in each round of a loop that leaves the model alone."""
        program = self._program
        holders = (
            name for target in getattr(program.statement(call), "targets", ()) for name in names_in(target)
        )
        if any(program.variables.variable(name.id, name).changes for name in holders):
            return None  # each round would get what the last one left
        for outer in reversed(list(program.ancestors(call))):
            is_near = isinstance(outer, (ast.For, *COMPREHENSIONS)) and program.function(
                outer
            ) is program.function(call)
            if is_near and program.dominates(fit, outer) and holds_at(program, call, outer):
                return (
                    program.statement(outer) if Lines(program, program.statement(outer)).starts_line else None
                )
        return None

    def finish(self, replaced: list[ast.AST]) -> None:
        program, used = self._program, list(self._used.values())
        require(used, "the scores cannot be followed to the selection")
        is_compared = self._reads_labels or all(method_name(call) == "score" for call in self._used)
        require(is_compared, "the labels of the test rows are not known")
        for other in (*used, *self._trainings) if self._reads_labels else ():
            first = used[0].labels
            shared = facts.order(program, first) & facts.order(program, other.labels)
            require(
                shared or same_value(program, first, other.labels), "the models were fitted on different rows"
            )
        gone = {receiver(call) for call in self._used if any(program.within(call, code) for code in replaced)}
        for fit in dict.fromkeys(each.fit for each in used):
            self._drop_needless_fit(fit, gone)

    def _drop_needless_fit(self, fit: ast.Call, gone: set[ast.expr]) -> None:
        """A model that only the selection used need not be fitted: the folds fit their own."""
        program, statement, model = self._program, self._program.statement(fit), receiver(fit)
        match program.parent(fit):
            case ast.Expr() if isinstance(model, ast.Name):
                holder = program.variables.definition(model)
                made = program.variables.assigned(holder)
            case ast.Assign(targets=[holder]):
                made = model
            case _:
                return
        if (
            not isinstance(holder, ast.Name)
            or not program.callee(made)
            or program.may_be_read_unseen(holder.id)
        ):
            return
        lines = Lines(program, statement)
        if not {*gone, model}.issuperset(program.variables.readers(holder)):
            return
        if isinstance(statement, ast.Assign):
            self.editor.replace(fit, program.text(model))
        elif lines.stands_alone and not (
            lines.trailer.strip() or lines.comments_above or lines.comments_inside
        ):
            self.editor.remove(statement)
