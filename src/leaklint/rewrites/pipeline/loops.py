"""A fold loop that is written by hand, which gets the steps at its top."""

import ast
from collections.abc import Iterator

from leaklint.rewrites.pipeline.chain import PipelineStep, picked_rows, steps_in_slice
from leaklint.rewrites.pipeline.columns import column_history
from leaklint.rewrites.pipeline.leftovers import Leftovers
from leaklint.rewrites.pipeline.moving import labels_before, step_name
from leaklint.rewrites.pipeline.uses import Use
from leaklint.rewrites.plans.slices import downstream
from leaklint.rewrites.rewrite import Unproven, require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import argument, arguments, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import bare, same_value
from leaklint.rewrites.tables.facts import called, operands, order, words
from leaklint.rewrites.traits import having
from leaklint.workflow.site import Site

Sides = tuple[list[ast.expr], list[ast.expr]]  # where a table's training rows are picked, and its other rows


def _loop_over(program: Program, split: ast.AST) -> tuple[ast.For, list[ast.Name]]:
    """The loop over `splitter.split(...)`, and its two index names."""
    loop = program.statement(split)
    if isinstance(loop, ast.For) and method_name(split) == "split" and program.within(split, loop.iter):
        pairs = (each.elts for each in ast.walk(loop.target) if isinstance(each, ast.Tuple))
        match [*pairs][-1:], program.callee(loop.iter) == "zip":
            case [[ast.Name() as train, ast.Name() as held]], False:
                return loop, [train, held]
    raise Unproven("the model is not fitted in a loop over a splitter")


class FoldLoop(Use):
    OTHER_COLUMNS = "later code reads a result for each column, and a fold may have others"

    def __init__(self, editor: Editor, fit: ast.Call, split: ast.Call) -> None:
        self.program = program = editor.program
        self._split, (self.loop, self._indices) = split, _loop_over(program, split)
        tables = [table for table, _ in self._picks(self._indices[0])]
        prepared = (
            each for each in tables if steps_in_slice(program, each) or column_history(program, each).writes
        )
        require(tables, "the loop does not pick its rows by the splitter's positions")
        if (rows := next(prepared, None)) is None:
            raise Unproven("work that a fold cannot repeat lies between the step and the loop")
        labels = next((each for each in tables if not same_value(program, each, rows)), None)
        super().__init__(editor, rows, labels, receiver(fit) if method_name(fit) == "fit" else fit)
        self.holders += [
            name for name in getattr(program.parent(fit), "targets", ()) if isinstance(name, ast.Name)
        ]
        self._row_sides = self._sides(self.rows)
        self._label_sides: Sides = ([], [])
        self._names: set[str] = set()
        self._applications: list[str] = []  # of each step to other rows
        require(all(self._row_sides), "the loop does not pick both sides")

    @property
    def anchor(self) -> ast.stmt:
        return self.loop

    @property
    def reads_columns(self) -> bool:
        return not self.program.view(words).isdisjoint(having("per-column-results"))

    def _picks(self, index: ast.Name) -> Iterator[tuple[ast.expr, ast.expr]]:
        """Each table that is indexed by one side's positions, and the code that does so."""
        program = self.program
        for read in program.variables.readers(index):
            node = next(each for each in program.ancestors(read) if not isinstance(each, ast.Tuple))
            if isinstance(node, ast.Subscript) and (found := picked_rows(program, node)) and found[1] is read:
                is_ours = program.variables.definition(read) is index and program.within(read, self.loop)
                require(is_ours, "the positions may be others")
                yield found[0], node

    def _sides(self, table: ast.expr) -> Sides:
        train, held = (
            [node for whole, node in self._picks(index) if same_value(self.program, table, whole)]
            for index in self._indices
        )
        return train, held

    def plan(self, steps: list[PipelineStep]) -> None:
        super().plan(steps)
        program = self.program
        self.dropped += [_table(node) for side in self._row_sides for node in side]
        self.dropped += [given for given in arguments(self._split) if self._is_result(given)]
        require(not any(program.within(step.applied, self.loop) for step in steps), "a step is inside")
        if self.resamples and self.labels:
            self._label_sides = self._sides(self.labels)
            self.dropped += [_table(node) for side in self._label_sides for node in side]
            subscripts = sum(map(len, self._row_sides + self._label_sides))
            reads = sum(len(program.variables.readers(index)) for index in self._indices)
            require(subscripts == reads, "the positions serve for more than the resampled rows")
            is_restored = all(map(self._is_result, arguments(self._split)))
            require(is_restored and all(self._label_sides), "the folds are cut from other rows")
            self._check_nothing_else_is_resampled()
        require(self.keeps_columns or not self.reads_columns, self.OTHER_COLUMNS)
        if self.transforms:
            self._plan_other_predictions()
            self.check_model_stays(
                lambda user: isinstance(user, ast.Attribute) and program.within(user, self.loop)
            )
        is_named_again = any(step.resamples and len(step.route.bindings) > 1 for step in steps)
        is_converted = is_named_again or (not self.transforms and bare(program, self.rows) is not self.rows)
        if is_converted or any(step.route.is_framed or not step.fit for step in steps):
            self._check_only_models_get_the_sides()

    def _is_result(self, given: ast.expr) -> bool:
        is_labels = self.resamples and self.labels and same_value(self.program, given, self.labels)
        return bool(is_labels or same_value(self.program, given, self.rows))

    def _check_nothing_else_is_resampled(self) -> None:
        """What the loop gathers would no longer line up with the resampled tables."""
        program, resampled = self.program, order(self.program, self.rows)
        for node in {each.site.node for each in downstream(program.graph, self._split)} - {self._split}:
            given = (
                (each for each in operands(node) if isinstance(each, ast.expr))
                if node in program and isinstance(node, ast.expr)
                else ()
            )
            met = (
                each
                for each in given
                if order(program, each) == resampled
                and not any(program.within(each, gone) for gone in self.dropped)
            )
            is_model = method_name(node) in {"fit", *having("predict")}
            require(is_model or not any(met), "the resampled rows are read later")

    def _plan_other_predictions(self) -> None:
        """A fold's model no longer takes rows that the steps outside the loop prepared. Its own steps do."""
        program, workflow = self.program, self.program.analysis.workflow

        def is_inside(site: Site) -> bool:
            return any(
                each.node in program and program.within(each.node, self.loop)
                for each in (site, *site.callers())
            )

        for each in workflow.predictions:
            cuts, call = each.features.rows.cuts if each.features.rows else (), each.site.node
            is_side = is_inside(each.site) and any(cut.split.site.node is self._split for cut in cuts)
            if each.fit and is_inside(each.fit.site) and not is_side:
                is_near = isinstance(call, ast.Call) and call in program and program.within(call, self.loop)
                rows = argument(call, 0, "X") if is_near else None
                require(rows and self.take_unprepared([rows]), "a fold's model predicts other rows")
        require(
            not any(is_inside(fit.site) for save in workflow.saves for fit in save.fits),
            "a fold's model is saved",
        )

    def _check_only_models_get_the_sides(self) -> None:
        """The sides may now be arrays where they were frames, or the reverse."""
        program = self.program
        for part in (node for side in self._row_sides for node in side):
            name = self._holder(part)
            for read in program.variables.readers(name) if name else [part]:
                takers = {"evaluate", "fit", *having("predict"), *having("data-sets")} - {"Pool"}
                require(called(program, program.parent(read)) in takers, "the rows are used in another way")

    def _holder(self, part: ast.expr) -> ast.Name | None:
        """The name that a statement of the loop's own block gives to a part."""
        statement = self.program.statement(part)
        if statement not in self.loop.body or not isinstance(statement, ast.Assign):
            return None
        names = (node for target in statement.targets for node in ast.walk(target))
        return next(
            (n for n in names if isinstance(n, ast.Name) and self.program.variables.assigned(n) is part), None
        )

    def write(self, leftovers: Leftovers) -> None:
        editor = self.editor
        for given in filter(self._is_result, arguments(self._split)):
            if same_value(self.program, given, self.rows):
                editor.replace(given, leftovers.source(self.steps[0].rows, self.loop.iter))
            else:
                self.restore_labels(leftovers, given)
        train, held = (self._subscript(leftovers, self.steps[0].rows, side) for side in (0, 1))
        original = labels_before(self.steps)
        labels = self._subscript(leftovers, original, 0) if original else self._training_labels()
        for node in self._label_sides[1] if original else ():
            assert original is not None
            editor.replace(node, self._subscript(leftovers, original, 1))
        changed = [(self._row_sides[0], train, "X_fold_train")]
        changed += [(self._row_sides[1], held, "X_fold_test")] if self.transforms else []
        changed += [(self._label_sides[0], labels, "y_fold_train")] if original else []
        for node in () if self.transforms else self._row_sides[1]:
            editor.replace(node, held)
        self._insert(leftovers, changed, [train, held, labels])
        for prepared, raw in self.unprepared.items():
            text = leftovers.source(raw, prepared)
            for pattern in self._applications:
                text = pattern.format(text)
            editor.replace(prepared, text)

    def _insert(
        self, leftovers: Leftovers, changed: list[tuple[list[ast.expr], str, str]], raw: list[str]
    ) -> None:
        """Keeps the user's names for the sides where the loop starts by giving them names."""
        editor, program = self.editor, self.program
        holders = [self._holder(nodes[0]) if len(nodes) == 1 else None for nodes, _, _ in changed]
        named = [holder for holder in holders if holder]
        last = max(map(program.statement, named), key=program.position, default=None)
        reads = (read for holder in named for read in program.variables.readers(holder))
        is_named = len(named) == len(holders) and last is not None
        is_named = is_named and all(program.position(read) > program.position(last or read) for read in reads)
        names = {}
        for (nodes, text, wish), holder in zip(changed, holders, strict=True):
            names[text] = holder.id if is_named and holder else self._fold_name(wish)
            for node in nodes:
                editor.replace(node, text if is_named else names[text])
        results = [names.get(text, text) for text in raw]
        code = "\n".join(self._step_lines(leftovers, results if is_named else raw, results))
        if is_named and last:
            editor.insert_after(last, code)
        else:
            editor.insert_before(self.loop.body[0], code)

    def _step_lines(self, leftovers: Leftovers, inputs: list[str], results: list[str]) -> list[str]:
        """Both lists hold the training rows, the other rows and the training labels."""
        (train, held, labels), lines = inputs, []
        for step in self.steps:
            name = leftovers.step(step, self.loop.body[0])
            if not step.resamples and not (name.isidentifier() and leftovers.is_released(step)):
                clone = self.editor.imported("sklearn.base.clone", self.loop) if name.isidentifier() else ""
                made = f"{clone}({name})" if clone else name
                name = self._fold_name(f"fold_{step_name(self.program, step)}")
                lines.append(f"{name} = {made}")
            if step.resamples:
                lines.append(
                    f"{results[0]}, {results[2]} = {name}.{method_name(step.fit)}({train}, {labels})"
                )
                labels = results[2]
            else:
                given = f"{train}, {labels}" if step.labels else train
                dense = ".toarray()" if step.route.is_densified else ""
                lines.append(f"{results[0]} = {name}.fit_transform({given}){dense}")
                lines.append(f"{results[1]} = {name}.transform({held}){dense}")
                self._applications.append(f"{name}.transform({{}}){dense}")
                held = results[1]
            train = results[0]
        return lines

    def _fold_name(self, wish: str) -> str:
        """Each round sets it before it reads it, so other fold loops can have the same."""
        inner = (node for statement in self.loop.body for node in ast.walk(statement))
        is_nested = any(method_name(node) == "split" for node in inner)
        name = self.editor.fresh(wish) if wish in self._names or is_nested else self.name_above(wish)
        self._names.add(wish)
        return name

    def _training_labels(self) -> str:
        if self.labels is None or not any(step.labels for step in self.steps):
            return ""
        subscripts = self._sides(self.labels)[0]
        require(subscripts, "the fold's labels are not picked by position")
        return self.program.text(subscripts[0])

    def _subscript(self, leftovers: Leftovers, table: ast.expr, side: int) -> str:
        return self.picked(leftovers, table, self._indices[side].id, self.loop.iter)


def _table(subscript: ast.expr) -> ast.expr:
    assert isinstance(subscript, ast.Subscript)
    return subscript.value
