"""Repairs a file in rounds. The report and `--fix` both run this, so they cannot disagree."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from leaklint.analysis import Analysis
from leaklint.checks.leak import Leak
from leaklint.documents.model import Edit
from leaklint.rewrites.kinds import has_rewrites, transformations
from leaklint.rewrites.preview import edits_between
from leaklint.rewrites.rewrite import Inapplicable, Rewritable, Rewrite, Unproven, Unsafe, require
from leaklint.rewrites.syntax.editor import overlap
from leaklint.rewrites.verifying import Verified, try_out

# Leaks are named by their position in an analysis.
Wanted = Callable[[Analysis], Iterable[int]]
Batch = dict[int, Rewrite]

# Moving a step below a split can leave it above an inner split or folds, which is then rewritten too.
_FOLLOW_UPS = frozenset({"LL101", "LL102", "LL104", "LL201", "LL202", "LL301", "LL302", "LL303"})
_ROUNDS_PER_FINDING = 2  # bounds rewrites that would undo each other
_PASSES_LEAK = "the split would move above a leak that has no rewrite"
IN_ANOTHER_FILE = "it stands in another file, which others may use too"


@dataclass
class Repairs:
    """What became of the leaks of the first program."""

    program: Rewritable  # as it stands in the end
    origins: dict[int, list[int]]  # for each leak that is left there, its positions in the first program
    gone: set[int] = field(default_factory=set)
    first_round: Batch = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    reasons: dict[int, str] = field(default_factory=dict)  # why each of the others is left
    met_unsafe: bool = False  # some rewrite was passed over for its caveat


def repair(program: Rewritable, wanted: Wanted) -> Repairs:
    """Goes on until no rewrite holds, so a second run changes nothing."""
    repairs = _completed(Repairs(program, {at: [at] for at in range(len(program.analysis.findings))}), wanted)
    repairs.gone &= set(wanted(program.analysis))
    return repairs


def _completed(start: Repairs, wanted: Wanted) -> Repairs:
    """A leak that a split moves above is one of another rule. If it is left, the split must stay below it."""
    pinned: set[int] = set()
    codes = {
        old: start.program.analysis.findings[at].code for at, each in start.origins.items() for old in each
    }
    while True:
        repairs = _in_rounds(replace(start, gone={*start.gone}, caveats=[]), wanted, pinned)
        findings = repairs.program.analysis.findings
        left = ((old, findings[at]) for at, each in repairs.origins.items() for old in each)
        changed = {old for old, now in left if now.level != "note" and codes[old] != now.code}
        if changed <= pinned:
            return repairs
        pinned |= changed


def repair_more(program: Rewritable, wanted: Wanted, safe: Repairs) -> Repairs:
    """With unsafe rewrites too. Starting afresh reads better, unless it leaves a leak that `safe` mends."""
    afresh = repair(program, wanted)
    if afresh.gone >= safe.gone:
        return afresh
    fixed = program.successor(safe.program.analysis)
    return _completed(replace(safe, program=fixed, reasons={}), wanted)


def _in_rounds(repairs: Repairs, wanted: Wanted, pinned: set[int]) -> Repairs:
    for _ in range(_ROUNDS_PER_FINDING * len(repairs.origins) + 1):
        origins = repairs.origins
        positions = list(wanted(repairs.program.analysis))
        done = _Round(repairs.program, positions, {at for at in origins if pinned.intersection(origins[at])})
        repairs.met_unsafe |= done.met_unsafe
        reasons = {old: why for at, why in done.reasons.items() for old in origins.get(at, ())}
        repairs.reasons = reasons | repairs.reasons  # the first is about the code as the user has it
        if done.outcome is None:
            break
        repairs.first_round = repairs.first_round or done.accepted
        repairs.caveats += [caveat for rewrite in done.accepted.values() for caveat in rewrite.caveats]
        repairs.gone.update(old for at in done.outcome.gone for old in origins.get(at, ()))
        repairs.program = done.outcome.program
        repairs.origins = {
            now: [old for at in before for old in origins.get(at, ())]
            for now, before in done.outcome.origins.items()
        }
    return repairs


class _Round:
    """The rewrites that hold together on one program. They are verified at once, so that many stay cheap."""

    def __init__(
        self, program: Rewritable, positions: list[int], pinned: set[int], follow_ups: int = 2
    ) -> None:
        """The leaks in `pinned` must keep their rule. A rewrite may call for `follow_ups` others in a row."""
        self._pinned = pinned
        self._program, self._leaks, self._follow_ups = program, program.analysis.leaks, follow_ups
        self.accepted: Batch = {}
        self.outcome: Verified | None = None
        self.reasons: dict[int, str] = {}
        self.met_unsafe = False
        self._is_closed = False
        self._waiting: Batch = {}
        # A split that moves up past copied rows would keep the copies apart from their originals.
        in_order = sorted(
            positions, key=lambda at: (not _is_by_hand(self._leaks[at]), self._leaks[at].site.tick)
        )
        self._pending = {at: self._proposals(at) for at in in_order if has_rewrites(self._leaks[at].code)}
        while not self._is_closed and (batch := self._next_batch()):
            self._verify(batch)

    def _proposals(self, position: int) -> Iterator[Rewrite]:
        """The safe ones first."""
        leak, unsafe, has_reason = self._leaks[position], [], False
        for transformation in transformations(leak.code, self._program.document.language):
            if index := self._program.analysis.index:
                index.watch_time()
            try:
                require(leak.site.node in self._program, IN_ANOTHER_FILE)
                rewrite = transformation(self._program, leak)
                require(
                    self._program.document.allows(rewrite.edits), "the code is stored in a comment or string"
                )
            except RecursionError:
                self.reasons[position] = "the code is nested too deeply"
            except Unproven as refusal:
                self.met_unsafe |= isinstance(refusal, Unsafe)
                is_first = not self.reasons.get(position)
                if not has_reason and (is_first or not isinstance(refusal, Inapplicable)):
                    self.reasons[position] = str(refusal)
                    has_reason = not isinstance(refusal, Inapplicable | Unsafe)
            else:
                if not has_reason:
                    self.reasons.pop(position, None)
                has_reason = True
                if rewrite.caveats:
                    unsafe.append(rewrite)
                else:
                    yield rewrite
        yield from unsafe

    def _next_batch(self) -> Batch:
        """A rewrite that depends on another waits until that one fails, or else for the next round."""
        batch: Batch = {}
        taken = {rewrite: self._leaks[position] for position, rewrite in self.accepted.items()}
        for position, proposals in list(self._pending.items()):
            leak, is_gone = self._leaks[position], self.outcome and position in self.outcome.gone
            rewrite = None if is_gone else self._waiting.pop(position, None) or next(proposals, None)
            if rewrite is None:
                del self._pending[position]
            elif rewrite in taken or all(_independent(rewrite, leak, *it) for it in taken.items()):
                batch[position], taken[rewrite] = rewrite, leak
            else:
                self._waiting[position] = rewrite
        return batch

    def _verify(self, batch: Batch) -> None:
        whole, distinct = self.accepted | batch, list(dict.fromkeys(batch.values()))
        try:
            outcome = try_out(self._program, _merged(whole.values()))
            require(self._keeps_rules(outcome), _PASSES_LEAK)
            if len(distinct) == 1 and (distinct[0].prepares or distinct[0].group):
                left = [now for now, before in outcome.origins.items() if not batch.keys().isdisjoint(before)]
                outcome = outcome._replace(new=[*outcome.new, *left])
                require(outcome.new or not distinct[0].prepares, "the leak would only be hidden")
            if len(distinct) == 1 and outcome.new:
                return self._follow_up(batch, outcome)
            require(not outcome.new and not any(each.prepares for each in distinct), "another finding")
            repaired = {at: rewrite for at, rewrite in batch.items() if at in outcome.gone}
            require(repaired and outcome.gone.issuperset(self.accepted), "the leak would remain")
        except Unproven as refusal:
            return self._bisect(batch, distinct, str(refusal))
        self.reasons |= dict.fromkeys(batch.keys() - repaired.keys(), "the leak would remain")
        if set(repaired.values()) != set(distinct):
            return self._verify(repaired)
        self.accepted, self.outcome = self.accepted | repaired, outcome
        return None

    def _keeps_rules(self, outcome: Verified) -> bool:
        findings = outcome.program.analysis.findings
        left = (
            (at, now) for now, before in outcome.origins.items() for at in self._pinned.intersection(before)
        )
        return all(findings[now].code == self._leaks[at].code for at, now in left)

    def _bisect(self, batch: Batch, distinct: list[Rewrite], reason: str) -> None:
        if len(distinct) == 1:
            # Why no rewrite could be made says more than why one that only makes room was of no use.
            unexplained = (at for at in batch if not (distinct[0].prepares and self.reasons.get(at)))
            self.reasons |= dict.fromkeys(unexplained, reason)
            return
        half = set(islice(distinct, len(distinct) // 2))
        for is_first in (True, False):
            if not self._is_closed:
                self._verify({at: rewrite for at, rewrite in batch.items() if (rewrite in half) is is_first})

    def _follow_up(self, batch: Batch, outcome: Verified) -> None:
        """A rewrite and those that it calls for count as one, which has a round to itself."""
        findings = outcome.program.analysis.findings
        codes = {findings[position].code for position in outcome.new}
        require(self._follow_ups and codes <= _FOLLOW_UPS, _left_over(codes, []))
        if self.accepted:
            for position in batch:
                del self._pending[position]
            return
        later = _Round(outcome.program, outcome.new, set(), self._follow_ups - 1)
        self.met_unsafe |= later.met_unsafe
        if later.outcome is None or not later.outcome.gone.issuperset(outcome.new):
            raise Unproven(_left_over(codes, [self._leaks[position].code for position in batch]))
        require(outcome.then(later.outcome).gone.issuperset(batch), "the leak would remain")
        require(self._keeps_rules(outcome.then(later.outcome)), _PASSES_LEAK)
        parts = [*batch.values(), *later.accepted.values()]
        whole = parts[0]._replace(
            edits=tuple(edits_between(self._program.document, later.outcome.program.document)),
            caveats=tuple(dict.fromkeys(caveat for part in parts for caveat in part.caveats)),
        )
        self.accepted, self.outcome = dict.fromkeys(batch, whole), outcome.then(later.outcome)
        self._is_closed = True


def _is_by_hand(leak: Leak) -> bool:
    return leak.code == "LL201" and not leak.site.callee.endswith(("fit_resample", "fit_sample"))


def _left_over(codes: set[str], repaired: list[str]) -> str:
    if codes & {"LL104", "LL202"}:
        return "its result is also cross-validated, and the step cannot be moved into those folds"
    return "the leak would remain" if codes.issubset(repaired) else f"{min(codes)} would appear in its place"


def _independent(rewrite: Rewrite, leak: Leak, other: Rewrite, other_leak: Leak) -> bool:
    """Whether two rewrites that were each made for the same program also hold together."""
    if rewrite.group is not None and rewrite.group == other.group:
        return not overlap(_merged([rewrite, other]))
    if rewrite.extent[0] <= other.extent[1] and other.extent[0] <= rewrite.extent[1]:
        return False
    if overlap(_merged([rewrite, other])):  # one may remove the import that the other adds to
        return False
    # The later one may be able to use what the earlier brings in for the same rows.
    return rewrite.names.isdisjoint(other.names) or _sources(leak).isdisjoint(_sources(other_leak))


def _sources(leak: Leak) -> set[object]:
    return {source for evaluation in leak.evaluations[:1] for source in evaluation.train.sources}


def _merged(rewrites: Iterable[Rewrite]) -> list[Edit]:
    """An edit that several rewrites share, such as an import, is made once."""
    edits: dict[Edit, int] = {}
    for rewrite in rewrites:
        for edit, times in Counter(rewrite.edits).items():
            edits[edit] = max(edits.get(edit, 0), times)
    return sorted(Counter(edits).elements(), key=lambda edit: (edit.cell, edit.start, edit.end))
