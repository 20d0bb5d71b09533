"""The state of one interpretation, and what shared code may ask of a language's walker."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from leaklint.finding import Problem
from leaklint.flow.columns import Columns
from leaklint.flow.heap import Heap
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.libraries.lookup import Libraries, usual_dialect
from leaklint.flow.project.folders import WorkingFolder
from leaklint.flow.values import (
    Call,
    Data,
    Dict,
    Draws,
    Estimator,
    Function,
    Instance,
    Mutable,
    Option,
    Scalar,
    Scope,
    Symbols,
    Unknown,
    Value,
)
from leaklint.workflow.events import Fit, Provenance, Selection, Workflow
from leaklint.workflow.graph import OperationKind
from leaklint.workflow.marks import NO_MARKS, Fact, Loop, Marks
from leaklint.workflow.rows import Hint, Rows, Source, SourceKind
from leaklint.workflow.site import Code, Node, PathCondition, Site, conjoin
from leaklint.workflow.splits import Split

if TYPE_CHECKING:
    from leaklint.flow.recording import Recorder

Exit = Literal["return", "raise", "break", "continue"] | None


class Frame:
    """One call of a user's function."""

    __slots__ = ("call", "condition", "function", "outer", "returned", "tested", "yielded")

    def __init__(self, function: Function | None, condition: PathCondition = ()) -> None:
        self.function = function
        self.condition = condition  # at the call
        self.call: Site | None = None  # that entered it, unless nothing calls the function
        self.outer: Frame | None = None
        self.returned: list[Option] = []
        self.tested: Marks = NO_MARKS  # the columns of a row that its conditions have read
        self.yielded: list[Value] = []


class Run(ABC):
    def __init__(self, cell: Code, start: Node, libraries: Libraries) -> None:
        self.workflow = Workflow()
        self.libraries = libraries
        self.heap = Heap()
        self.symbols = Symbols()
        self.recorder: Recorder | None = None

        # Where the interpreter is. The walker keeps `node` on the operation that it hands to shared code.
        self.scope = Scope()
        self.cell = cell
        self.statement: Node = start
        self.node: Node = start
        self.frame = Frame(None)
        self.caller: Site | None = None
        self.condition: PathCondition = ()
        self.loops: tuple[Loop, ...] = ()
        self.tick = 1

        # Control dependence: what the tests around the code pass on.
        self.control: Marks = NO_MARKS  # to all that is assigned
        self.filtering: Marks = NO_MARKS  # only to the candidates that they let through

        self.rounds = 1  # how often unrolled loops and alternatives repeat the present code
        self.active: list[Node] = []  # the functions being interpreted
        self.visits: dict[Hashable, int] = {}  # how often each call was followed
        self.summaries: dict[Hashable, Marks] = {}  # what a function learned, by the rows that it was given
        self.branches: dict[Hashable, int] = {}  # by their test, so that one test twice is one branch
        self.defers = False  # some value is one of several, or a column expression

        self.packages: set[str] = set()  # that the program imports
        self.draws: dict[str, Draws] = {}  # of the global random generators that have a seed
        own_folder = os.path.dirname(os.path.abspath(cell.path))
        self.folder = WorkingFolder(own_folder, None, None)
        self.files = Scope()  # what the program saved, by path
        self.saved_at: dict[str, tuple[Site, WorkingFolder]] = {}  # the folder tells the programs apart
        self.loaded: dict[str, Rows] = {}  # by path
        self.training_parts: dict[Hashable, Rows] = {}  # of libraries' data sets, by what was asked for
        self.reloads: dict[
            Rows, tuple[Site, Rows]
        ] = {}  # where they were last loaded again, and as what first
        self.shuffles: dict[Hashable, tuple[object, int]] = {}  # generators and tick, when each first ran
        self.unread_modules: list[Callable[[], None]] = []  # each interprets one that is imported
        self.flags = Dict({})  # the options that are global to the program
        self.session = Dict({})  # what an app keeps between its reruns
        self.stand_ins: dict[str, Data] = {}  # for names that the program never defines
        self.first_splits: dict[Hashable, list[Split]] = {}  # one for each order of the rows
        self.graph_model: Estimator | None = None  # the one that a session trained last
        self.awaiting_training: list[Selection] = []  # of an epoch, if a loop around them turns out to train
        self.awaiting_step: list[Callable[[], None]] = []
        self._facts: dict[type[Fact], Marks] = {}

    @abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def call_method(self, receiver: Value, name: str, call: Call) -> Value: ...

    @abstractmethod
    def read_attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def item_of(self, dataset: Instance, index: Value) -> Value:
        """What the user's own data set class gives for an index; None if it defines nothing."""

    @abstractmethod
    def apply(self, entry: Entry, call: Call) -> Value:
        """Carries out the entry's effect."""

    def command_lines(self) -> list[Sequence[str | None]]:
        """The arguments of each command by which the project starts this program."""
        return []

    def environment_values(self, name: str) -> list[str | None] | None:
        """What each of those commands sets a variable to, if any does. None is a value that is not known."""
        return None

    def run_writer(self, path: str) -> bool:
        """Whether the project has exactly one other program that saves the file. If so, it has now run."""
        return False

    def weighs_against_best(self) -> bool:
        """Whether, by its name, an operand of the present operation is the best figure so far."""
        return False

    def overwrites_operand(self) -> bool:
        """Whether the present statement assigns to a variable that the present call is given."""
        return False

    def provenance(self) -> Provenance | None:
        """The held-out part from which, by their names, the operands of the present operation come."""
        return None

    def first_part(self) -> Hint | None:
        """The same, by the earliest of those names."""
        return None

    def import_everything(self) -> None:
        """Interprets the modules that were imported and not yet used, for what importing them does."""
        while self.unread_modules:
            self.unread_modules.pop(0)()

    def site(self) -> Site:
        self.tick += 1
        return Site(self.cell, self.node, self.statement, self.caller, self.condition, self.loops, self.tick)

    def new_rows(self, kind: SourceKind) -> Rows:
        return Rows.of(Source(self.site(), kind))

    def unknown(self, marks: Marks = NO_MARKS) -> Unknown:
        return Unknown(self.new_rows("unknown"), marks, Columns())

    def length(self, rows: Rows) -> Scalar:
        return Scalar(NO_MARKS, self.symbols.length(rows))

    def fact(self, kind: type[Fact]) -> Marks:
        """A fact whose place does not matter."""
        if kind not in self._facts:
            self._facts[kind] = frozenset((kind(self.site()),))
        return self._facts[kind]

    def note(self, kind: OperationKind) -> None:
        """Tells the dependence graph what the present operation does, where its values do not show that."""
        if self.recorder is not None:
            self.recorder.note(kind)

    def store(self, scope: Scope, name: str, value: Value) -> None:
        self.heap.store(scope, name, value)
        if self.recorder is not None:
            self.recorder.stored(scope, name)

    def edit(self, edited: Mutable) -> None:
        """Call this before an edit in place."""
        self.heap.touch(edited)
        if self.recorder is not None:
            self.recorder.edited(edited)

    def replace_in_place(self, table: Data, result: Data) -> None:
        """Every alias of `table` now sees the rows and columns of `result`."""
        self.edit(table)
        if table.rows is None and result.rows is not None:
            table.restore(result)  # it turns out to be a table
        table.rows, table.marks, table.layout = result.rows, result.marks, result.layout
        table.columns, table.origin = result.columns, result.origin

    def dialect_of(self, data: Data) -> str:
        """The library whose methods a table has; empty where that is not known."""
        return data.layout.dialect or usual_dialect(self.packages)

    def training_loop(self) -> Loop | None:
        """The innermost open loop that takes gradient steps."""
        return next((each for each in reversed(self.loops) if each.trains), None)

    def fit_in_training(self) -> Fit | None:
        """A network that is used inside a training loop is taken for a part of what that loop trains."""
        fit = next((each for each in reversed(self.workflow.fits) if "iterative" in each.traits), None)
        return fit if fit and self.training_loop() in fit.site.loops else None

    def new_branch(self) -> int:
        self.tick += 1
        return self.tick

    @contextmanager
    def assuming(self, condition: PathCondition) -> Iterator[None]:
        outer, self.condition = self.condition, conjoin(self.condition, condition)
        yield
        self.condition = outer

    @contextmanager
    def at(self, node: Node) -> Iterator[None]:
        outer, self.node = self.node, node
        yield
        self.node = outer

    @contextmanager
    def back_at(self, site: Site) -> Iterator[None]:
        """For code that was written there and takes effect now."""
        outer = self.cell, self.node, self.statement, self.caller
        self.cell, self.node, self.statement, self.caller = site.cell, site.node, site.statement, site.caller
        yield
        self.cell, self.node, self.statement, self.caller = outer

    @contextmanager
    def looping(self) -> Iterator[Loop]:
        loop, outer = Loop(self.site()), self.loops
        self.loops = (*outer, loop)
        yield loop
        self.loops = outer

    def at_top_level(self, code: Callable[[], None]) -> None:
        """For code that really ran earlier, outside the calls, branches and loops that need it now."""
        outer = self.caller, self.condition, self.loops, self.control, self.filtering, self.rounds
        self.caller, self.condition, self.loops = None, (), ()
        self.control, self.filtering, self.rounds = NO_MARKS, NO_MARKS, 1
        self.heap.outside_branches(code)
        self.caller, self.condition, self.loops, self.control, self.filtering, self.rounds = outer

    def report_limit(self, message: str, *, fatal: bool = False) -> None:
        """Names a bound that leaves code unfollowed, at the first place that reaches it."""
        if all(problem.message != message for problem in self.workflow.problems):
            line = self.cell.place(self.statement, self.statement).line
            self.workflow.problems.append(Problem(self.cell.path, message, self.cell.number, line, fatal))
