"""Predictions of the test rows, and the cross-validation that stands in for each."""

import ast
from collections.abc import Hashable
from typing import NamedTuple

from leaklint.rewrites.choices.mirrors import Mirrors
from leaklint.rewrites.folds.chain import Step, steps_behind
from leaklint.rewrites.folds.draft import Draft
from leaklint.rewrites.folds.leftovers import Leftovers
from leaklint.rewrites.folds.moving import check_chain, labels_before
from leaklint.rewrites.folds.values import COMPREHENSIONS, bare, behind, converted, holds_at, same_value
from leaklint.rewrites.rewrite import Unproven, require
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import argument, arguments, method_name, reads_in, receiver, root_name
from leaklint.rewrites.tables.forms import Forms
from leaklint.workflow.events import Prediction

_PREDICTING = ("predict", "predict_proba", "predict_log_proba", "decision_function")
_CLONEABLE = (
    "sklearn.",
    "imblearn.",
    "xgboost.XGB",
    "lightgbm.LGBM",
    "catboost.CatBoost",
    "xgboost.sklearn.",
)
_HARMLESS_KEYWORDS = ("X", "y", "verbose")
_KEEP_THEIR_STATE = ("warm_start", "prefit")


class Seed(NamedTuple):
    call: ast.Call  # `model.predict(X_test)` or `model.score(X_test, y_test)`
    fit: ast.Call
    rows: ast.expr  # that the model was fitted on
    labels: ast.expr


def _is_held_out(prediction: Prediction) -> bool:
    fit, rows = prediction.fit, prediction.features.rows
    return bool(fit and rows and prediction.site.node is not fit.site.node and not fit.rows.overlaps(rows))


def _callers(prediction: Prediction) -> tuple[ast.AST, ...]:
    return tuple(site.node for site in (prediction.site, *prediction.site.callers()))


class Seeds:
    def __init__(self, draft: Draft, predictions: list[Prediction]) -> None:
        self._draft, self._program = draft, draft.program
        self.by_call: dict[ast.AST, Seed] = {}
        self._callers = set(map(_callers, predictions))
        self._hoisted: dict[tuple[ast.stmt, str], str] = {}
        self._before_sampling = Leftovers(draft, [], [], [])
        for prediction in filter(_is_held_out, predictions):
            self._add(prediction)
        require(self.by_call, "no prediction of the test rows is known")
        held = {prediction.features.rows for prediction in filter(_is_held_out, predictions)}
        self.known: dict[ast.AST, list[Prediction]] = {}  # every call that predicts the same test rows
        for prediction in filter(_is_held_out, self._program.analysis.workflow.predictions):
            if prediction.features.rows in held:
                self.known.setdefault(prediction.site.node, []).append(prediction)

    def take(self, node: ast.AST) -> bool:
        """Whether a node predicts the test rows. From then on it is one of the seeds."""
        if node not in self.by_call:
            for prediction in self.known.get(node, ()):
                self._callers.add(_callers(prediction))
                self._add(prediction)
        return node in self.by_call

    def _add(self, prediction: Prediction) -> None:
        call, fit = prediction.site.node, prediction.fit
        assert fit is not None
        draft, program, fitting = self._draft, self._program, fit.site.node
        if not (
            isinstance(call, ast.Call)
            and isinstance(fitting, ast.Call)
            and call in program
            and fitting in program
        ):
            raise Unproven("the model is fitted or applied in another file")
        require(
            method_name(call) in (*_PREDICTING, "score") and method_name(fitting) == "fit", "not an estimator"
        )
        rows, labels = argument(fitting, 0, "X"), argument(fitting, 1, "y")
        if rows is None or labels is None:
            raise Unproven("the training rows are not written out")
        made = fit.made.node
        require(
            made not in program or not program.callee(made).startswith(("keras", "tensorflow")), "a network"
        )
        draft.expect(made in program and program.callee(made).startswith(_CLONEABLE), "it may not be cloned")
        words = {getattr(node, "arg", None) or getattr(node, "value", None) for node in self._made(made)}
        draft.expect(words.isdisjoint(_KEEP_THEIR_STATE), "a copy of the model would differ")
        is_plain = len(fitting.args) < 3 and all(
            given.arg in _HARMLESS_KEYWORDS for given in fitting.keywords
        )
        draft.expect(
            is_plain and len(arguments(call)) == 1 + (method_name(call) == "score"), "more arguments"
        )
        draft.expect(not fit.rows.source.timed, "folds would ignore the order in time")
        draft.expect(not any(cut.split.grouped for cut in fit.rows.cuts), "folds would ignore the groups")
        draft.expect(self._is_whole_model(receiver(call), receiver(fitting)), "only a part was fitted there")
        seed = self.by_call.setdefault(call, Seed(call, fitting, rows, labels))
        is_same = seed.fit is fitting or (
            same_value(program, seed.rows, rows) and same_value(program, seed.labels, labels)
        )
        draft.expect(is_same, "the models were fitted on different rows")

    def _is_whole_model(self, applied: ast.expr, fitted: ast.expr) -> bool:
        """False for a step taken out of a pipeline, and for a pipeline put together from fitted steps."""
        program = self._program
        made, fitted = program.calls.resolved(applied), program.calls.resolved(fitted)
        is_pipeline = program.callee(fitted).endswith(("Pipeline", "make_pipeline"))
        if is_pipeline or "best_estimator_" in ast.unparse(made):
            return not isinstance(made, ast.Subscript) and "steps" not in ast.unparse(made).partition("(")[0]
        return not program.callee(made).endswith(("Pipeline", "make_pipeline"))

    def _made(self, made: ast.AST) -> list[ast.AST]:
        inside = behind(self._program, made) if made in self._program else ()
        return [node for node in inside if isinstance(node, ast.keyword | ast.Constant)]

    def tables(self) -> list[ast.expr]:
        """The training tables that the folds are cut from, and the names within them."""
        found: list[ast.expr] = []
        for seed in self.by_call.values():
            steps = self._resampling(seed)
            for table in (labels_before(steps) or seed.labels, steps[0].rows if steps else seed.rows):
                found += [bare(self._program, table), *reads_in(table)]
        return list(dict.fromkeys(found))

    def twin(self, node: ast.AST, tables: list[ast.expr]) -> ast.expr | None:
        """The training table that stands where this one holds test rows."""
        program = self._program
        if not isinstance(node, ast.Name | ast.Subscript | ast.Attribute) or not isinstance(
            node.ctx, ast.Load
        ):
            return None
        is_copy = isinstance(program.variables.resolved(node), ast.Call)
        if converted(program, node) or (
            is_copy and isinstance(node, ast.Name) and self.is_filled_later(node)
        ):
            return None
        mirrors, forms = program.view(Mirrors), program.view(Forms)
        for table in tables:
            if mirrors.of(node, table) != "mirror" or mirrors.row_key(node) == mirrors.row_key(table):
                continue
            is_renamed = isinstance(node, ast.Name) and program.variables.resolved(node) is not node
            if self._is_held(node) and not (is_renamed and forms.of(node) != forms.of(table)):
                return table
        return None

    def _is_held(self, node: ast.expr) -> bool:
        """Tells the test rows from all rows, of which the training rows are a part too."""
        mirrors = self._program.view(Mirrors)
        return self.holds_test_rows(node) or any(
            mirrors.of(table, node) == "mirror" for table in self.tables()
        )

    def holds_test_rows(self, node: ast.expr) -> bool:
        mirrors = self._program.view(Mirrors)
        held = (arguments(seed.call)[0] for seed in self.by_call.values() if arguments(seed.call))
        return mirrors.row_key(node) in map(mirrors.row_key, held)

    def holds_training_rows(self, node: ast.expr) -> bool:
        mirrors = self._program.view(Mirrors)
        fitted = (mirrors.row_key(seed.labels) for seed in self.by_call.values())
        return mirrors.row_key(node) in (*fitted, *map(self.row_key, self.by_call.values()))

    def is_filled_later(self, table: ast.AST) -> bool:
        """Whether a table is changed once the model is fitted, and so may hold its predictions."""
        program, name = self._program, root_name(table)
        start = min(program.position(seed.fit) for seed in self.by_call.values())
        changes = program.variables.variable(name.id, name).changes if name else []
        return any(start <= program.position(change) <= program.position(table) for change in changes)

    def serves_others(self, call: ast.AST) -> bool:
        """Whether a prediction also runs for a caller that takes no part in the choice."""
        runs = (each for each in self._program.analysis.workflow.predictions if each.site.node is call)
        return not self._callers.issuperset(map(_callers, runs))

    def row_key(self, seed: Seed) -> Hashable:
        """Equal for seeds whose folds are cut from the same rows."""
        return self._program.view(Mirrors).row_key(labels_before(self._resampling(seed)) or seed.labels)

    def _resampling(self, seed: Seed) -> list[Step]:
        """The steps from the first sampler on, which have to run inside the folds."""
        steps = steps_behind(self._program, seed.rows)
        first = next((index for index, step in enumerate(steps) if step.resamples), len(steps))
        return steps[first:]

    def spelled(self, table: ast.expr, at: ast.AST) -> str:
        """How to write a training table at `at`."""
        for seed in self.by_call.values():
            if (steps := self._resampling(seed)) and any(
                self._program.within(table, step.applied) for step in steps
            ):
                return self._before_sampling.source(table, at)
        self._draft.expect(self._is_in_reach(table, at), "the training rows are out of reach")
        return self._program.text(table)

    def _is_in_reach(self, table: ast.expr, at: ast.AST) -> bool:
        program = self._program
        finished = [loop for loop in program.loops(table) if not program.within(at, loop)]
        return all(holds_at(program, table, place) for place in (at, *finished))

    def fits_in_passing(self, seed: Seed) -> bool:
        """`model.fit(X, y).score(...)` also leaves `model` fitted."""
        model = receiver(seed.call)
        return model is seed.fit and not isinstance(receiver(model), ast.Call)

    def stand_in(self, seed: Seed, *, keeps_fit: bool) -> str:
        draft, program, call = self._draft, self._program, seed.call
        model = receiver(call)
        text = program.text(receiver(model) if model is seed.fit and not keeps_fit else model)
        rows, labels = seed.rows, seed.labels
        if steps := self._resampling(seed):
            check_chain(draft, steps, labels, model)
            parts = [self._before_sampling.step(step, call) for step in steps]
            head = draft.imported("imblearn.pipeline.make_pipeline", call, "make_imb_pipeline")
            text, rows, labels = (
                f"{head}({', '.join(parts)}, {text})",
                steps[0].rows,
                labels_before(steps) or labels,
            )
        given = f"{text}, {self.spelled(rows, call)}, {self.spelled(labels, call)}, cv=5"
        method = method_name(call)
        if method == "score":
            return f"{draft.imported('sklearn.model_selection.cross_val_score', call)}({given}).mean()"
        option = "" if method == "predict" else f", method={draft.quoted(str(method), call)}"
        return self._hoist(
            seed, f"{draft.imported('sklearn.model_selection.cross_val_predict', call)}({given}{option})"
        )

    def _hoist(self, seed: Seed, text: str) -> str:
        """Folds are too slow to repeat in each round of a loop that leaves the model alone."""
        program, call = self._program, seed.call
        repeaters = [
            outer for outer in program.ancestors(call) if isinstance(outer, (ast.For, *COMPREHENSIONS))
        ]
        for outer in reversed(repeaters):
            statement = program.statement(outer)
            is_ready = program.dominates(seed.fit, statement) and program.function(outer) is program.function(
                call
            )
            if is_ready and holds_at(program, call, outer) and Lines(program, statement).stands_alone:
                if (statement, text) not in self._hoisted:
                    self._hoisted[statement, text] = name = self._draft.fresh("oof_predictions")
                    self._draft.insert_before(statement, f"{name} = {text}", above_comments=False)
                return self._hoisted[statement, text]
        return text

    def drop_needless_fits(self, replaced: set[ast.AST]) -> None:
        """A model that only these calls used need not be fitted: the folds fit their own."""
        program, seeds = self._program, [seed for seed in self.by_call.values() if seed.call in replaced]
        users = {receiver(seed.call) for seed in seeds}
        for fit in dict.fromkeys(seed.fit for seed in seeds):
            statement, model = program.statement(fit), receiver(fit)
            match statement:
                case ast.Expr(value=value) if value is fit and isinstance(model, ast.Name):
                    binding, made = program.variables.definition(model), program.variables.resolved(model)
                case ast.Assign(targets=[ast.Name() as binding], value=value) if value is fit:
                    made = model
                case _:
                    continue
            if (
                not isinstance(binding, ast.Name)
                or not program.callee(made)
                or program.may_be_read_unseen(binding.id)
            ):
                continue
            is_own = made is model or program.variables.assigned(binding) is made
            lines = Lines(program, statement)
            if not is_own or not {*users, model}.issuperset(program.variables.readers(binding)):
                continue
            if made is model:
                self._draft.replace(fit, program.text(model))
            elif lines.stands_alone and not (
                lines.trailer.strip() or lines.comments_above or lines.comments_inside
            ):
                self._draft.remove(statement)
