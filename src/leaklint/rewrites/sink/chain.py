"""The statements from a step to the split that its result reaches."""

import ast
from itertools import takewhile
from typing import Literal, NamedTuple

from leaklint.rewrites.rewrite import Inapplicable, Unproven, require
from leaklint.rewrites.sink.row_wise import RowWise
from leaklint.rewrites.syntax.nodes import method_name, names_in, reads_in, receiver, root_name
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.variables import Binding
from leaklint.rewrites.tables.facts import aligned, is_figure, typed_texts
from leaklint.rewrites.tables.holdout import Holdout, Part
from leaklint.rewrites.tables.learners import Learner, learner
from leaklint.rewrites.tables.samplers import sampler_inputs
from leaklint.rewrites.traits import having


class Lane:
    """One table on its way into the split."""

    def __init__(self, raw: ast.expr) -> None:
        self.raw = raw  # as it is before the first step
        self.latest: Binding | None = None
        self.part: Part | None = None


class Link(NamedTuple):
    """A link of kind "both" is replayed on each side; the others run on the training side."""

    kind: Literal["both", "train", "sample", "show"]
    statement: ast.stmt
    value: ast.expr
    reads: dict[ast.expr, Lane]
    writes: list[Lane]
    learners: list[Learner]


class Chain:
    def __init__(self, program: Program, first: ast.stmt, split: Holdout, peers: list[ast.stmt]) -> None:
        """`peers` also leak across this split, and go along where the split needs them."""
        self.program, self.split = program, split
        self.links: list[Link] = []
        self.lanes: list[Lane] = []
        self.tables: dict[Binding, Lane] = {}  # what the links assign, that will be gone
        self.figures: set[Binding] = set()  # statistics and fitted steps, that will come later
        self.steps: set[str] = set()
        # The split, or a loop around it.
        self._holder = program.holder(split.statement, program.block(first)) or first
        around = takewhile(
            lambda outer: outer is not program.parent(first), program.ancestors(split.statement)
        )
        is_in_loop = all(isinstance(outer, ast.For) for outer in around)
        if not (is_in_loop or self._holder is split.statement) or not program.dominates(first, split.call):
            raise Inapplicable("the split is in another block")
        self.links.append(self._link(first))
        require(self.links[0].learners or self.links[0].kind == "sample", "the step cannot be fitted")
        between = program.between(first, self._holder)
        needed = feeding(program, between, split.statement)
        for statement in between:
            if statement in needed and (statement in peers or self._depends(statement)):
                self.links.append(self._link(statement))
            elif self._depends(statement) and (shown := self._shown(statement)):
                self.links.append(shown)
        self._join_split()

    def on_the_way(self, statement: ast.stmt) -> list[ast.stmt]:
        """What may run after a statement and before the split, in a later round too."""
        loops = (
            loop for loop in self.program.loops(self.split.call) if self.program.within(loop, self._holder)
        )
        inside = (each for loop in loops for each in getattr(loop, "body", []))
        rounds = [each for each in inside if not self.program.within(self.split.call, each)]
        return [*self.program.between(statement, self._holder), *rounds]

    def _depends(self, node: ast.AST) -> bool:
        definitions = self.program.variables.definitions
        reads = (name for name in names_in(node) if not isinstance(name.ctx, ast.Store))
        return any(
            read.id in self.steps or any(b in self.tables or b in self.figures for b in definitions(read))
            for read in reads
        )

    def _shown(self, statement: ast.stmt) -> Link | None:
        if not isinstance(statement, ast.Expr) or not is_display(self.program, statement):
            return None
        reads: dict[ast.expr, Lane] = {}
        for read in reads_in(statement):
            if lane := self.lane_of(read):
                reads[read] = lane
        return Link("show", statement, statement.value, reads, [], [])

    def lane_of(self, node: ast.expr) -> Lane | None:
        """The lane whose latest value a name reads."""
        bindings = self.program.variables.definitions(node) if isinstance(node, ast.Name) else []
        lanes = [self.tables[binding] for binding in bindings if binding in self.tables]
        require(not lanes or bindings == [lanes[0].latest], "an earlier form of the table is read")
        return lanes[0] if lanes else None

    def _table(self, node: ast.expr) -> Lane | None:
        """The lane of an expression that is a whole table, or None if a link is still inside it."""
        if lane := self.lane_of(node):
            return lane
        if self._depends(node) or any(learner(self.program, inner) for inner in ast.walk(node)):
            return None
        is_changing = any(map(self.program.variables.is_changed, reads_in(node)))
        require(not is_changing or self.program.within(node, self.split.call), "reading it changes a table")
        lane = next((lane for lane in self.lanes if self._is_raw(lane, node)), None)
        if lane is None:
            self.lanes.append(lane := Lane(node))
        require(lane.latest is None, "an earlier form of the table is read")
        return lane

    def _is_raw(self, lane: Lane, node: ast.expr) -> bool:
        variables = self.program.variables
        spellings = [{ast.unparse(table)} for table in (lane.raw, node)]
        for table, known in zip((lane.raw, node), spellings, strict=True):
            value = variables.resolved(table)
            if variables.same_at(value, table) and not any(
                variables.changes_between(name.id, value, table) for name in names_in(table)
            ):
                known.add(ast.unparse(value))
        return bool(spellings[0] & spellings[1])

    def _link(self, statement: ast.stmt) -> Link:
        if not isinstance(statement, ast.Assign | ast.Expr) or len(getattr(statement, "targets", [])) > 1:
            raise Unproven("the statement is not a plain assignment")
        value = statement.value
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        names = [] if target is None else target.elts if isinstance(target, ast.Tuple) else [target]
        require(all(isinstance(name, ast.Name) for name in names), "the result goes into a table")
        walk = RowWise(self.program, self._table, self.lane_of)
        if sampled := sampler_inputs(self.program, value):
            link = Link(
                "sample", statement, value, walk.reads, self._sampled(sampled, names, walk), walk.learners
            )
        elif method_name(value) == "fit" or is_figure(self.program, value):
            walk.learned(value)
            link = Link("train", statement, value, walk.reads, [], walk.learners)
            self.figures.update(names)
        else:
            require(len(names) == 1, "the result is not one table")
            link = Link("both", statement, value, walk.reads, [walk.lane(value)], walk.learners)
        for name, lane in zip(names, link.writes, strict=False):
            self.tables[name], lane.latest = lane, name
        fitted = [receiver(found.call) for found in link.learners if found.kind == "step"]
        self.steps.update(
            root.id for step in fitted if not isinstance(step, ast.Call) and (root := root_name(step))
        )
        return link

    def _sampled(self, inputs: list[ast.expr], names: list[ast.expr], walk: RowWise[Lane]) -> list[Lane]:
        require(len(names) == len(inputs), "the sampler's results are not unpacked")
        return [walk.lane(table) for table in inputs]

    def _join_split(self) -> None:
        for part in self.split.parts:
            walk = RowWise(self.program, self._table, self.lane_of)
            lane = walk.lane(part.whole)
            require(lane.part is None, "one table is split twice")
            lane.part = part
            is_sampled = any(link.kind == "sample" for link in self.links)
            step = self.program.parent(lane.raw)
            rows = step if step and typed_texts(self.program, step) else lane.raw
            require(
                is_sampled or lane.raw is part.whole or aligned(self.program, rows, part.whole),
                "the step reshapes the rows",
            )
            if part.whole not in walk.reads:
                self.links.append(
                    Link("both", self.split.statement, part.whole, walk.reads, [lane], walk.learners)
                )
        used = {lane for link in self.links for lane in link.reads.values()}
        require(all(lane.part for lane in used), "a table of the step does not reach the split")

    def strangers(self) -> list[ast.Name]:
        """The reads outside the chain of something that moving it takes away."""
        program, variables = self.program, self.program.variables
        own = {link.statement for link in self.links} | {self.split.statement}
        reads = [read for binding in self.tables for read in variables.readers(binding)]
        for statement in self.on_the_way(self.links[0].statement):
            late = [read for read in reads_in(statement) if read.id in self.steps]
            late += [read for read in reads_in(statement) if self.figures & set(variables.definitions(read))]
            reads += late
        if self._holder is not self.split.statement:  # after the loop, a step would be that of its last round
            steps = (read for name in self.steps for read in variables.variable(name, self.split.call).reads)
            reads += [read for read in steps if program.position(read) > program.position(self.split.call)]
        return [read for read in (*reads, *self._steps_handed_on()) if program.statement(read) not in own]

    def _steps_handed_on(self) -> list[ast.Name]:
        """A step that went into a pipeline or got a second name may be used through those on the way."""
        program, variables = self.program, self.program.variables
        fitted = (found.call for link in self.links for found in link.learners if found.kind == "step")
        steps = (step for step in map(receiver, fitted) if isinstance(step, ast.Name))
        reads = (read for step in steps for b in variables.definitions(step) for read in variables.readers(b))
        early = (read for read in reads if program.position(read) < program.position(self.split.call))
        return [read for read in early if not isinstance(program.parent(read), ast.Attribute)]

    def side_reads(self) -> list[ast.Name]:
        sides = (side for part in self.split.parts for side in (part.train, part.test))
        return [read for side in sides for read in self.program.variables.readers(side)]


def feeding(program: Program, statements: list[ast.stmt], last: ast.stmt) -> set[ast.stmt]:
    """Those of the statements that assign, change or fit what `last` needs."""
    needed, wanted = set(), {read.id for read in reads_in(last)}
    for statement in reversed(statements):
        names = list(names_in(statement))
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        steps = (root_name(node) for node in ast.walk(statement) if method_name(node) == "fit")
        fitted = {step.id for step in steps if step}
        changed = {name.id for name in names if program.variables.is_changed(name)}
        if wanted & (stored | fitted | changed):
            needed.add(statement)
            wanted -= stored if isinstance(statement, ast.Assign) else set()
            wanted |= {read.id for read in reads_in(statement) if not program.qualified(read)}
    return needed


def is_display(program: Program, statement: ast.Expr) -> bool:
    """Whether a statement only prints, or shows a value in a notebook."""
    for node in ast.walk(statement):
        name = program.callee(node) or (method_name(node) or "")
        is_plot = name.startswith(("matplotlib", "seaborn", "plotly")) or name in ("plot", "hist")
        if is_plot or program.calls.function(node) or name in having("run-models"):
            return False
    value = statement.value
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Name):
        return value.func.id in having("show") or value.func.id in ("Counter", "len")
    looks = having("look-at-tables")
    return not isinstance(value, ast.Call) or method_name(value) in looks
