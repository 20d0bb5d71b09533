"""The state that only Python's walker needs."""

from __future__ import annotations

import ast
import os
from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence

from leaklint.documents.model import Cell, Document
from leaklint.flow.libraries.lookup import Libraries
from leaklint.flow.programs import ProgramRun
from leaklint.flow.project.index import Launch, ProjectIndex
from leaklint.flow.project.modules import ReachedFiles
from leaklint.flow.python.code import PythonCode
from leaklint.flow.python.patience import Patience
from leaklint.flow.run import Exit
from leaklint.flow.values import Class, Const, Function, Instance, Module, Scope, Value
from leaklint.workflow.events import Provenance
from leaklint.workflow.rows import Hint

START = ast.Pass(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)


class Walker(ProgramRun):
    def __init__(self, document: Document, libraries: Libraries, index: ProjectIndex | None = None) -> None:
        self._codes: dict[Cell, PythonCode] = {}
        super().__init__(self.code_of(document.cells[0]), START, libraries, ReachedFiles(document, index))
        self.displayed: ast.stmt | None = None  # the last statement of a notebook's cell
        self.modules: dict[str, Module] = {}
        self.imports_open = 0
        self.defined: list[Function | Class] = []  # in the checked file
        self.instances: dict[Class, Instance] = {}  # the last of each class
        self.scheduled: list[Callable[[], None]] = []  # what a framework runs once it is all declared
        self.driver_states: dict[Callable[[], object], object] = {}
        self.future_methods: frozenset[str] = frozenset()  # a future stands for its result: these give it
        self.entered: set[ast.AST] = set()
        self.callees: dict[ast.AST, Function] = {}  # that each call entered last
        self._provenances: dict[Hashable, Provenance | None] = {}
        self.patience = Patience(self)

        # The run of one program. Another one that saved a file for it has its own.
        self.search_path: list[str] = []  # where it looks for modules first
        self.moves_imports = False
        self.imports_at_start = 0

    def start(self, document: Document, launch: Launch, scope: Scope) -> None:
        """Prepares to run a document as a program, with `scope` as its module."""
        self.enter_folder(document, launch)
        self.search_path, self.moves_imports = [os.path.dirname(launch.program)], False
        scope.names |= {"__name__": Const("__main__"), "__file__": Const(launch.program)}

    def code_of(self, cell: Cell) -> PythonCode:
        return self._codes.get(cell) or self._codes.setdefault(cell, PythonCode(cell))

    def weighs_against_best(self) -> bool:
        from leaklint.flow.python.provenance import weighs_against_best

        return weighs_against_best(self.node, self.statement)

    def overwrites_operand(self) -> bool:
        match self.node:
            case ast.Call(callee, arguments):
                given = [getattr(callee, "value", callee), *arguments]
            case ast.Subscript(_, key):  # `np.r_[table, row]`
                given = [key]
            case _:
                return False
        operands = {self.cell.quotes(each) for part in given for each in getattr(part, "elts", [part])}
        return not operands.isdisjoint(map(self.cell.quotes, getattr(self.statement, "targets", ())))

    def first_part(self) -> Hint | None:
        from leaklint.flow.python.contexts import context_of
        from leaklint.flow.python.provenance import FirstNames

        names = FirstNames(self.callees, [*map(self.code_of, self.project.main.cells)])
        return names.part(self.node, self.statement, context_of(self.frame, self.cell))

    def provenance(self) -> Provenance | None:
        from leaklint.flow.python.contexts import context_of
        from leaklint.flow.python.provenance import Slicer

        context = context_of(self.frame, self.cell)
        key = self.node, self.statement, context.chain
        if key not in self._provenances:
            cells = [self.code_of(cell) for cell in self.project.main.cells]
            self._provenances[key] = Slicer(self.callees, cells).provenance(
                self.node, self.statement, context
            )
        return self._provenances[key]

    def note_callee(self, function: Function) -> None:
        """The present call enters it. A slice may then lead further than it did."""
        last = self.callees.get(self.node)
        if last is None or last.node is not function.node:
            self._provenances.clear()
        self.callees[self.node] = function

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, block: Sequence[ast.stmt]) -> Exit: ...

    @abstractmethod
    def execute_document(self, document: Document, scope: Scope) -> None: ...
