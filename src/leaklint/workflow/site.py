"""Where and when something happened."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from leaklint.finding import Place

if TYPE_CHECKING:
    from leaklint.workflow.marks import Loop

# A piece of syntax. Only the front end that made it, and that language's rewrites, look inside.
Node = Any
# (branch, arm taken) for each undecided branch on the way to the code.
PathCondition = tuple[tuple[int, int], ...]
LONGEST_QUOTE = 48


def contradicts(a: PathCondition, b: PathCondition) -> bool:
    """Whether the two take different arms of one branch."""
    if not a or not b:
        return False
    taken = dict(a)
    for branch, arm in b:  # noqa: SIM110 - a generator costs twice as much on this hot path
        if branch in taken and taken[branch] != arm:
            return True
    return False


def conjoin(a: PathCondition, b: PathCondition) -> PathCondition:
    return tuple(dict.fromkeys(a + b)) if a and b else a or b


class Quotes(NamedTuple):
    """The parts of `scaler.fit(X)`, or of `scale(X)`, as the user wrote them."""

    text: str
    receiver: str  # `scaler`, or `scale`
    callee: str  # `scaler.fit`, or `scale`
    argument: str | None  # `X`


class Code(Protocol):
    """A cell, chunk or script, as its front end describes it."""

    language: Literal["python", "r"]
    path: str
    index: int  # among the cells of its file, in the order that they run
    number: int | None  # as users count it in a notebook
    execution_count: int | None

    def place(self, node: Node, statement: Node) -> Place: ...

    def line(self, node: Node, statement: Node) -> int: ...

    def quotes(self, node: Node) -> Quotes: ...


class Site:
    """One execution of a piece of code."""

    __slots__ = ("_place", "caller", "cell", "condition", "loops", "node", "statement", "tick")

    def __init__(
        self,
        cell: Code,
        node: Node,
        statement: Node,
        caller: Site | None,
        condition: PathCondition,
        loops: tuple[Loop, ...],
        tick: int,
    ) -> None:
        self.cell = cell
        self.node = node
        self.statement = statement
        self.caller = caller  # the call that entered the function around this code
        self.condition = condition
        self.loops = loops
        self.tick = tick  # grows as the program runs
        self._place: Place | None = None

    @property
    def place(self) -> Place:
        self._place = self._place or self.cell.place(self.node, self.statement)
        return self._place

    @property
    def line_key(self) -> tuple[str, int, int]:
        """Equal for all that happens on one line."""
        return self.cell.path, self.cell.index, self.cell.line(self.node, self.statement)

    def callers(self) -> list[Site]:
        """The calls that led here, innermost first."""
        chain, caller = [], self.caller
        while caller is not None:
            chain.append(caller)
            caller = caller.caller
        return chain

    def excludes(self, other: Site) -> bool:
        """Whether no path reaches both, within one round of the loops around them."""
        return contradicts(self.condition, other.condition)

    def may_run_with(self, other: Site) -> bool:
        """Whether one run of the program may reach both. Each round of a loop may take another arm."""
        return not self.excludes(other) or not set(self.loops).isdisjoint(other.loops)

    def always_runs_before(self, other: Site) -> bool:
        """Whether every run that reaches the later site `other` has passed this one."""
        return all(arm in other.condition for arm in self.condition)

    @property
    def text(self) -> str:
        return _shortened(self.cell.quotes(self.node).text)

    @property
    def receiver(self) -> str:
        return _shortened(self.cell.quotes(self.node).receiver)

    @property
    def callee(self) -> str:
        return _shortened(self.cell.quotes(self.node).callee)

    @property
    def argument(self) -> str | None:
        argument = self.cell.quotes(self.node).argument
        return argument and _shortened(argument)


@lru_cache(maxsize=64)
def _shortened(code: str) -> str:
    """On one line, and fit to stand between backticks."""
    text = " ".join(code.split()).replace("`", "'")
    if "\n" in code:
        text = text.replace("( ", "(").replace(" )", ")")
    return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "..."
