"""Interprets a document from top to bottom, once."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from leaklint.documents.model import Document
from leaklint.flow.knowledge import Knowledge
from leaklint.flow.python import access, calls, uncalled
from leaklint.flow.python.expressions import EXPRESSIONS
from leaklint.flow.python.statements import STATEMENTS
from leaklint.flow.registry import EFFECTS
from leaklint.flow.run import Exit, Frame, Run
from leaklint.flow.values import Call, Const, Data, Scope, Value
from leaklint.workflow.events import Workflow

MOST_STEPS = 400_000  # statements executed, counting each call and each unrolled round


class OutOfSteps(Exception):
    pass


class Interpreter(Run):
    steps = 0

    def evaluate(self, node: ast.expr) -> Value:
        evaluator = EXPRESSIONS.get(type(node))
        return evaluator(self, node) if evaluator else Data()

    def execute(self, block: Sequence[ast.stmt]) -> Exit:
        outer = self.statement
        self.steps += len(block)
        if self.steps > MOST_STEPS:
            raise OutOfSteps
        ended = None
        for statement in block:
            executor = STATEMENTS.get(type(statement))
            if executor is not None:
                self.statement = statement
                if ended := executor(self, statement):
                    break
        self.statement = outer
        return ended

    def execute_document(self, document: Document, scope: Scope) -> None:
        outer = self.scope, self.cell, self.frame, self.displayed, self.imports_open
        self.scope, self.frame = scope, Frame(None)
        self.imports_open += document is not self.project.main
        for cell in document.cells:
            self.cell = cell
            self.displayed = cell.tree.body[-1] if document.is_notebook and cell.tree.body else None
            self.execute(cell.tree.body)
        self.scope, self.cell, self.frame, self.displayed, self.imports_open = outer

    def call(self, callee: Value, call: Call) -> Value:
        return calls.call_value(self, callee, call)

    def call_method(self, receiver: Value, name: str, call: Call) -> Value:
        return calls.call_method(self, receiver, name, call)

    def read_attribute(self, node: ast.AST, owner: Value, name: str) -> Value:
        return access.read_attribute(self, node, owner, name)

    def read_item(self, node: ast.AST, container: Value, key: Value) -> Value:
        return access.read_item(self, node, container, key)

    def apply_effect(self, effect: str, call: Call) -> Value:
        return EFFECTS[effect](self, call)


def interpret(document: Document, libraries: Mapping[str, Any] | None) -> tuple[Workflow, list[Document]]:
    """What the document does, and the project's own modules that it reached."""
    if not document.cells:
        return Workflow(), []
    run = Interpreter(document, Knowledge(libraries))
    run.scope.names["__name__"] = Const("__main__")
    try:
        run.execute_document(document, run.scope)
        uncalled.explore(run, "\n".join(cell.source for cell in document.cells))
    except OutOfSteps:
        run.give_up(f"too much to follow: stopped at the limit of {MOST_STEPS:,} interpreted statements")
    return run.workflow, run.project.imported
