"""How much code is read. Past a limit comes a refusal that names it."""

import ast
from collections.abc import Sequence
from itertools import chain, islice

from leaklint.documents.errors import Unreadable
from leaklint.documents.text import line_starts
from leaklint.documents.tokens import TOKEN
from leaklint.finding import Problem

MAX_BYTES = 200_000_000
MAX_CELLS = 5_000
MAX_BLOCKS = 100_000  # cells and fenced blocks of any kind
MAX_LINES = 50_000
MAX_TOKENS = 1_000_000  # a few very long lines can exhaust memory in the parser
MAX_DEPTH = 2_500

# Each level of a tree takes a character or more, but for a few at its root and leaves.
ALWAYS_SHALLOW = MAX_DEPTH - 10


def require_size(path: str, size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable(Problem(path, f"the file is larger than the limit of {MAX_BYTES // 10**6} MB"))


def require_cell_count(path: str, count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(Problem(path, f"{count:,} code cells are more than the limit of {MAX_CELLS:,}"))


def require_block_count(path: str, count: int) -> None:
    if count > MAX_BLOCKS:
        raise Unreadable(Problem(path, f"the file has more than the limit of {MAX_BLOCKS:,} cells or blocks"))


def require_code_size(path: str, sources: Sequence[str]) -> None:
    lines = sum(source.count("\n") + (not source.endswith("\n")) for source in sources if source)
    if lines > MAX_LINES:
        raise Unreadable(Problem(path, f"{lines:,} lines of code are more than the limit of {MAX_LINES:,}"))
    if sum(map(len, sources)) > MAX_TOKENS:
        tokens = chain.from_iterable(map(TOKEN.finditer, sources))
        if any(islice(tokens, MAX_TOKENS, None)):
            raise Unreadable(Problem(path, f"the code is longer than the limit of {MAX_TOKENS:,} tokens"))


def too_deep_at(tree: ast.Module, text: str) -> int | None:
    """A line at which the tree of `text` is deeper than the limit. Short nodes are not entered."""
    starts = line_starts(text)
    pending: list[tuple[ast.AST, int, int]] = [(statement, 1, 1) for statement in tree.body]
    while pending:
        node, depth, line = pending.pop()
        if isinstance(node, ast.stmt | ast.expr):
            decorators = getattr(node, "decorator_list", None)
            line = decorators[0].lineno if decorators else node.lineno
            last = min(node.end_lineno or line, len(starts) - 1)
            if depth + starts[last] - starts[min(line, last) - 1] <= ALWAYS_SHALLOW:
                continue
        if depth > MAX_DEPTH:
            return line
        pending += [(child, depth + 1, line) for child in ast.iter_child_nodes(node)]
    return None
