"""A rewrite that is written out even where a precondition fails, and is then only a suggestion."""

import ast

from leaklint.rewrites.rewrite import Rewrite
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.program import Program


class Draft(Editor):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.doubts: list[str] = []

    def expect(self, condition: object, doubt: str) -> None:
        if not condition:
            self.doubts.append(doubt)

    def quoted(self, text: str, at: ast.AST | None = None) -> str:
        """A string literal in the author's style that can stand at `at`, inside an f-string too."""
        quote = self.program.quote
        for outer in self.program.ancestors(at) if at else ():
            if isinstance(outer, ast.JoinedStr):
                quote = "'" if self.program.text(outer).endswith('"') else '"'
        return f"{quote}{text}{quote}"

    def copied(self, node: ast.AST, replacements: dict[ast.AST, str] | None = None) -> str:
        """The text of a node, in the form that a new statement takes."""
        lines = Lines(self.program, self.program.statement(node))
        return lines.dedented(substituted(self.program, node, replacements or {}))

    def comment_on(self, statement: ast.stmt, advice: str) -> None:
        """Above the statement, or above the first one around it that has a line of its own."""
        for outer in (statement, *self.program.ancestors(statement)):
            if isinstance(outer, ast.stmt) and Lines(self.program, outer).stands_alone:
                self.insert_before(outer, f"# {advice}", above_comments=False)
                return

    def done(self) -> Rewrite:
        return self.finish(automatic=not self.doubts)
