"""A place where prepared rows are cut into folds."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable

from leaklint.rewrites.pipeline.chain import AliasChain, PipelineStep, route, steps_in_slice
from leaklint.rewrites.pipeline.leftovers import Leftovers, is_spent
from leaklint.rewrites.pipeline.moving import class_of, labels_before, step_name
from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.concrete import LONGEST_LINE
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import call_text, operand, reads_in
from leaklint.rewrites.syntax.values import (
    backward_slice,
    bare,
    classes_in_slice,
    holds_at,
    parameter_of,
    runs_in_place,
    same_value,
)
from leaklint.rewrites.tables.facts import container, words
from leaklint.rewrites.tables.picking import rows_at
from leaklint.rewrites.tables.vocabulary import COLUMN_WISE_STEPS
from leaklint.rewrites.traits import having

MODEL_STEP = "model"


class Use(ABC):
    """`plan` notes what the rewrite will drop; `write` then makes the edits."""

    def __init__(self, editor: Editor, rows: ast.expr, labels: ast.expr | None, model: ast.expr) -> None:
        self.editor, self.program = editor, editor.program
        self.rows, self.labels, self.model = rows, labels, model
        self.holders = [*self.program.variables.definitions(model)] if isinstance(model, ast.Name) else []
        self.source = rows  # the table that goes into the steps which stand directly above the folds
        self.steps: list[PipelineStep] = []  # those that move inside
        self.parts: list[PipelineStep] = []  # of a column transformer among them
        self.positions: ast.Name | None = None  # by which the rows were taken from the steps' result
        self.more_steps: list[PipelineStep] = []  # their repeats on other rows, which go too
        self.unprepared: dict[ast.expr, ast.expr] = {}  # rows that are predicted, and their raw form
        self.dropped: list[ast.AST] = []
        self.routes: list[AliasChain] = []
        self.repeats: list[tuple[ast.expr, ast.expr | None]] = []  # rows and labels of further callers
        self.shares_anchor = False  # with another use
        self.code: list[str] = []  # goes above the anchor

    @property
    def resamples(self) -> bool:
        return any(step.resamples for step in self.steps)

    @property
    def transforms(self) -> list[PipelineStep]:
        return [step for step in self.steps if not step.resamples]

    @property
    def keeps_columns(self) -> bool:
        kinds = (
            class_of(self.program, step).rpartition(".")[2]
            for step in self.transforms
            if not step.is_by_column
        )
        return COLUMN_WISE_STEPS.issuperset(kinds)

    @property
    def anchor(self) -> ast.stmt:
        """The statement that the comments of the steps move to."""
        return self.program.statement(self.model)

    def plan(self, steps: list[PipelineStep]) -> None:
        self.steps = steps
        for rows, labels in [(self.rows, self.labels), *self.repeats]:
            self.dropped.append(rows)
            if self.resamples and labels:
                self.dropped.append(labels)
                self.routes.append(route(self.program, labels))

    def take_unprepared(self, predicted: list[ast.expr]) -> bool:
        """Where all these rows passed the same steps, notes that their raw form is needed instead."""
        own = [step.fit or step.applied for step in self.transforms]
        found = {rows: steps_in_slice(self.program, rows)[-len(own) :] for rows in predicted}
        if any([step.fit or step.applied for step in steps] != own for steps in found.values()):
            return False
        for rows, steps in found.items():
            self.unprepared[rows] = steps[0].rows
            self.more_steps += steps
            self.dropped.append(rows)
        return True

    def check_names(self) -> None:
        loses_names = any(step.route.is_framed or not step.fit for step in self.transforms)
        is_named = not self.program.view(words).isdisjoint(having("give-fitted-names"))
        require(not (loses_names and is_named), "column names would be lost")

    def check_model_stays(self, is_own: Callable[[ast.AST | None], bool]) -> None:
        """A model that is now fitted on a fold's columns must serve no other code."""
        program, variables = self.program, self.program.variables
        self.check_names()
        holders = [] if self.keeps_columns else [*self.holders]
        own = {self.model}
        for binding in holders:
            is_shared = any(
                not is_own(program.parent(read)) for read in set(variables.readers(binding)) - own
            )
            require(not is_shared, "the model is used later, and a fold may give it other columns")
            listing = getattr(program.statement(binding), "iter", None)
            for read in {read for read in reads_in(listing or binding) if not program.qualified(read)} - own:
                own.add(read)
                holders += variables.definitions(read)

    def name_above(self, *wishes: str) -> str:
        """For what is made just above the anchor and read only there, so that every use can have the same."""
        program = self.program
        spent = (wish for wish in wishes if program.is_taken(wish) and is_spent(program, wish, [self.anchor]))
        return (
            self.editor.fresh(*wishes)
            if self.shares_anchor
            else next(spent, None) or self.editor.fresh_once(*wishes)
        )

    @abstractmethod
    def write(self, leftovers: Leftovers) -> None: ...

    def picked(self, leftovers: Leftovers, table: ast.expr, positions: str, at: ast.AST) -> str:
        """Some rows of a table from before the steps."""
        text, form = leftovers.source(table, at), container(self.program, table)
        is_stacked = any(
            self.program.callee(node).startswith("scipy.sparse")
            for node in backward_slice(self.program, table)
        )
        require(form == "stack" or not is_stacked, "the sparse matrix may not be one that is indexed by rows")
        if leftovers.is_provided(table):
            is_frame = self.steps[0].is_by_column or text != self.program.text(self.rows)
            form = "pandas" if is_frame else container(self.program, self.rows)
        return rows_at(self.editor, form, text, positions, at)

    def restore_labels(self, leftovers: Leftovers, labels: ast.expr) -> None:
        """Puts the labels from before the sampler in place of its result."""
        if original := labels_before(self.steps):
            is_plain = isinstance(original, ast.Name | ast.Subscript | ast.Attribute | ast.Call)
            old = bare(self.program, labels) if is_plain else labels
            self.editor.replace(old, leftovers.source(original, labels))


class PipelineUse(Use):
    """A use that takes one estimator, so the steps join it in a pipeline."""

    fits_directly = False  # it fits the pipeline itself, and not only copies
    as_array = False  # it indexes the rows as an array

    def lift_to_callers(self) -> None:
        """Where the rows are a helper's parameter, takes what its callers pass instead."""
        program = self.program
        rows, labels = (parameter_of(program, given) for given in (self.rows, self.labels))
        function = program.function(rows) if rows else None
        calls = program.calls.every_call(function) if function else None
        if not rows or not calls or (self.labels and not labels):
            return
        passed = [
            (program.calls.passed(call, rows), program.calls.passed(call, labels) if labels else None)
            for call in calls
        ]
        given = [(first, second) for first, second in passed if first]
        require(len(given) == len(calls), "a call is not written out")
        is_resampled = any(step.resamples for step in steps_in_slice(program, given[0][0]))
        for parameter in filter(None, (rows, labels if is_resampled else None)):
            require(len(program.variables.readers(parameter)) == 1, "the helper has other uses for it")
        (self.rows, self.labels), *self.repeats = given
        for pair in self.repeats:
            is_same = all(a and b and same_value(program, a, b) for a, b in zip(given[0], pair, strict=True))
            require(is_same, "the helper is also given other rows")

    def restore_rows(self, leftovers: Leftovers) -> None:
        for rows, labels in [(self.rows, self.labels), *self.repeats]:
            text = leftovers.source(self.steps[0].rows, rows)
            if self.positions:
                require(holds_at(self.program, self.positions, rows), "the positions have changed since")
                is_indexed = container(self.program, self.steps[0].rows) not in (None, "list")
                is_split = self.program.calls.unpacked(self.program.variables.definition(self.positions))
                require(is_indexed or is_split, "the rows may be picked in a way that only arrays take")
                text = self.picked(leftovers, self.steps[0].rows, self.positions.id, rows)
            self.editor.replace(rows, f"{operand(text)}.to_numpy()" if self.as_array else text)
            if labels:
                self.restore_labels(leftovers, labels)
        for prepared, raw in self.unprepared.items():
            self.editor.replace(prepared, leftovers.source(raw, prepared))

    def wrap_model(self, leftovers: Leftovers, *, named: bool) -> None:
        editor, model = self.editor, self.model
        package = "imblearn" if self.resamples else "sklearn"
        maker = "Pipeline" if named else "make_pipeline"
        head = editor.imported(f"{package}.pipeline.{maker}", model, _alias(package, maker))
        parts = self._parts(leftovers)
        opening, closing = "", ""
        if named:
            entries = [f"({editor.quoted(name, model)}, {text})" for name, text in parts]
            opening, closing = f"({editor.quoted(MODEL_STEP, model)}, ", ")"
        else:
            entries = [text for _, text in parts]
        left, right = ("[", "]") if named else ("", "")
        prefix, suffix = f"{head}({left}{', '.join(entries)}, {opening}", f"{closing}{right})"
        if not self._deserves_a_name(len(prefix + suffix)):
            editor.wrap(model, prefix, suffix)
            return
        name = self.name_above("pipeline", f"{getattr(model, 'id', 'cv')}_pipeline")
        text = editor.copied(model)
        if "\n" in text:
            holder = editor.fresh("estimator", "base_model", "fold_model")
            self.code.append(f"{holder} = {_flush_left(text)}")
            text = holder
        entries.append(f"{opening}{text}{closing}")
        self.code.append(call_text(f"{name} = {head}", [f"{left}{', '.join(entries)}{right}"]))
        editor.replace(model, name)

    def _deserves_a_name(self, added: int) -> bool:
        program, model = self.program, self.model
        lines = Lines(program, self.anchor)
        reads_a_search = any(getattr(node, "attr", "").startswith("best_") for node in ast.walk(model))
        if reads_a_search or not lines.stands_alone:
            return False
        start = lines.cell.span(model)[0]
        source = lines.cell.source
        line = source[source.rfind("\n", 0, start) + 1 :].partition("\n")[0]
        return runs_in_place(program, model) and (
            len(line) + added > LONGEST_LINE or "\n" in program.text(model)
        )

    def _parts(self, leftovers: Leftovers) -> list[tuple[str, str]]:
        """The name and the code of each step."""
        parts: dict[str, str] = {}
        for step in self.steps:
            name = step_name(self.program, step).replace("__", "_").strip("_")
            name = name if name not in (*parts, MODEL_STEP, "steps", "memory", "verbose") else f"{name}_step"
            parts[name] = leftovers.step(step, self.model)
            if (
                self.fits_directly
                and parts[name].isidentifier()
                and not (step.resamples or leftovers.is_released(step))
            ):
                parts[name] = f"{self.editor.imported('sklearn.base.clone', self.model)}({parts[name]})"
            if step.route.is_densified and not (step is self.steps[-1] and self._takes_sparse_rows):
                wrapper = self.editor.imported("sklearn.preprocessing.FunctionTransformer", self.model)
                caller = self.editor.imported("operator.methodcaller", self.model)
                parts[f"{name}_to_array"] = (
                    f"{wrapper}({caller}({self.editor.quoted('toarray', self.model)}))"
                )
        require(len(set(parts.values())) >= len(self.steps), "one object serves as two steps")
        return list(parts.items())

    @property
    def _takes_sparse_rows(self) -> bool:
        classes = classes_in_slice(self.program, self.model)
        return bool(classes) and classes <= having("take-sparse-rows")


def _flush_left(call: str) -> str:
    """A call whose closing bracket stands on its own line loses the indent of the call that it stood in."""
    first, *rest = call.split("\n")
    indent = rest[-1].removesuffix(")") if rest[-1].strip() == ")" and '"""' not in call else ""
    return "\n".join([first, *(line.removeprefix(indent) for line in rest)])


def _alias(package: str, maker: str) -> str:
    short = "imb" if package == "imblearn" else "sk"
    return f"{short.title()}Pipeline" if maker == "Pipeline" else f"make_{short}_pipeline"
