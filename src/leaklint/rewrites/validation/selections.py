"""Selects a setting, a model or a threshold on validation rows, or out of fold."""

import ast
from collections.abc import Callable, Iterator
from functools import partial

from leaklint.checks.leak import Leak
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, Unsafe, require
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.nodes import argument, method_name, names_in, operand, reads_in
from leaklint.rewrites.syntax.passing import pass_down
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import holds_at, parameter_of
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.holdout import is_holdout_call
from leaklint.rewrites.validation.criteria import Criteria
from leaklint.rewrites.validation.figures import check_figures, check_helper
from leaklint.rewrites.validation.folds import Folds
from leaklint.rewrites.validation.held_out import HeldOut, held_out_in, predictions_behind
from leaklint.rewrites.validation.helpers import container_of
from leaklint.rewrites.validation.limits import check_limits
from leaklint.rewrites.validation.ranking import needed_fields
from leaklint.rewrites.validation.records import Records
from leaklint.rewrites.validation.renaming import call_it_validation, mentions_test
from leaklint.rewrites.validation.replay import Replay
from leaklint.rewrites.validation.slicing import Slice
from leaklint.rewrites.validation.stand_ins import ExistingRows, NewRows, StandIn
from leaklint.workflow.events import Prediction, Score, Selection

StandInMaker = Callable[[Editor, Leak, HeldOut, list[Prediction]], StandIn]


def select_on_existing_rows(program: Program, leak: Leak) -> Rewrite:
    try:
        return select(program, leak, ExistingRows)
    except Unsafe:
        raise
    except Unproven as refusal:  # those rows may belong to another part of the program
        raise Inapplicable(str(refusal)) from None


def select_out_of_fold(program: Program, leak: Leak) -> Rewrite:
    return select(program, leak, Folds)


def select_on_new_rows(program: Program, leak: Leak) -> Rewrite:
    return select(program, leak, NewRows)


def pass_training_rows(program: Program, leak: Leak) -> Rewrite:
    """A function that only scores fitted models is given their rows. This only prepares for the folds."""
    editor, variables = Editor(program), program.variables
    predictions = predictions_behind(_scores_of(_selections(program, leak)))
    fit, *others = {each.fit.site.node for each in predictions if each.fit} or [leak.site.node]
    calls = [each.site.node for each in predictions]
    if (
        others
        or method_name(fit) != "fit"
        or len(fit.args) != 2
        or not all(node in program for node in (fit, *calls))
    ):
        raise Inapplicable
    given = [_outermost_name(program, table) for table in fit.args]
    if any(variables.variable(name.id, call).bindings for name in given for call in calls):
        raise Inapplicable
    origins = (program.statement(variables.definition(name) or name) for name in given)
    try:
        pass_down(
            editor, max(origins, key=program.position), {call: [name.id for name in given] for call in calls}
        )
        return editor.finish(prepares=True)
    except Unproven:  # the reason why the folds cannot be written says more
        raise Inapplicable from None


def _outermost_name(program: Program, table: ast.expr) -> ast.Name:
    """The variable that callers hand down as a table, if it is assigned once and never changed."""
    while (parameter := parameter_of(program, table)) and (passed := program.calls.source(parameter)):
        table = passed
    if not isinstance(table, ast.Name):
        raise Inapplicable
    variable = program.variables.variable(table.id, table)
    if len(variable.bindings) != 1 or variable.changes:
        raise Inapplicable
    return table


def select(program: Program, leak: Leak, maker: StandInMaker) -> Rewrite:
    """The first safe way, or else the first unsafe one."""
    unsafe: list[Rewrite] = []
    refusals: list[Unproven] = []
    for attempt in _attempts(program, leak, maker):
        try:
            if not (rewrite := attempt()).caveats:
                return rewrite
            unsafe.append(rewrite)
        except Unproven as refusal:
            refusals.append(refusal)
    if unsafe:
        return unsafe[0]
    raise min(refusals, key=lambda each: (not isinstance(each, Unsafe), isinstance(each, Inapplicable)))


def _attempts(program: Program, leak: Leak, maker: StandInMaker) -> Iterator[Callable[[], Rewrite]]:
    """Selections that rest on the same predictions are first tried together, to share their folds."""
    own = [] if isinstance(leak.cause, Score) else _selections(program, leak)
    by_call = program.view(_reported_selections, leak.code)
    sharing = [
        *dict.fromkeys([*own, *(each for call in _predicting_calls(own) for each in by_call.get(call, []))])
    ]
    ways = (
        [
            _Selecting.by_new_field,
            _Selecting.by_copy_of_field,
            _Selecting.at_selections,
            _Selecting.at_callers,
        ]
        if own
        else [_Selecting.at_sweep]
    )
    has_helpers = any(isinstance(node, ast.FunctionDef) for node in program.nodes)
    for selections in [sharing, own] if sharing != own else [own]:
        for way in ways:
            for inlines in (True, False) if has_helpers else (False,):
                yield partial(_attempt, way, program, leak, selections, maker, inlines)


def _attempt(
    way: Callable[["_Selecting"], Rewrite],
    program: Program,
    leak: Leak,
    selections: list[Selection],
    maker: StandInMaker,
    inlines: bool,
) -> Rewrite:
    return way(_Selecting(program, leak, selections, maker, inlines=inlines))


def _selections(program: Program, leak: Leak) -> list[Selection]:
    """Each time that the reported code selects."""
    if not isinstance(cause := leak.cause, Selection):
        raise Inapplicable("nothing is selected")
    return program.view(_selections_by_node).get(cause.site.node, [cause])


def _selections_by_node(program: Program) -> dict[ast.AST, list[Selection]]:
    found: dict[ast.AST, list[Selection]] = {}
    for selection in program.analysis.workflow.selections:
        found.setdefault(selection.site.node, []).append(selection)
    return found


def _reported_selections(program: Program, code: str) -> dict[ast.AST, list[Selection]]:
    """By each predicting call that they rest on."""
    found: dict[ast.AST, list[Selection]] = {}
    for leak in program.analysis.leaks:
        if leak.code == code and isinstance(leak.cause, Selection) and leak.site.node in program:
            selections = _selections(program, leak)
            for call in _predicting_calls(selections):
                found.setdefault(call, []).extend(selections)
    return found


def _scores_of(selections: list[Selection]) -> list[Score]:
    return list(dict.fromkeys(score for selection in selections for score in selection.scores))


def _predicting_calls(selections: list[Selection]) -> set[ast.AST]:
    return {each.site.node for score in _scores_of(selections) for each in score.predictions}


def _echoes(program: Program, selections: list[Selection]) -> list[Selection]:
    """`print(max(scores))` beside a selection is not reported on its own, but must name the same winner."""
    scores = {score.site.node for score in _scores_of(selections)}
    own = set(selections)
    found = [
        selection
        for selection in program.analysis.workflow.selections
        if selection.extreme and selection.shown and selection not in own and selection.site.node in program
        if scores & {score.site.node for score in selection.scores}
    ]
    is_range = len({selection.extreme for selection in found}) > 1
    return [] if is_range else found


def _applied(program: Program, function: ast.expr | None, given: str) -> str:
    if isinstance(function, ast.Lambda) and len(function.args.args) == 1:
        reads = (read for read in reads_in(function.body) if read.id == function.args.args[0].arg)
        return substituted(program, function.body, dict.fromkeys(reads, given))
    return f"{operand(program.text(function))}({given})" if function else given


class _Selecting:
    def __init__(
        self, program: Program, leak: Leak, selections: list[Selection], maker: StandInMaker, *, inlines: bool
    ) -> None:
        require(all(each.site.node in program for each in selections), "the choice is made in another file")
        self._program, self._leak, self._editor = program, leak, Editor(program)
        self._echoes = _echoes(program, selections)
        self._selections = sorted(selections, key=lambda selection: selection.site.tick)
        selected = _scores_of(self._selections)
        self._scores = [leak.cause] if isinstance(leak.cause, Score) else selected
        predictions = predictions_behind(self._scores)
        require(predictions, "no prediction of the test rows is known")
        require(not self._varies_the_split, "each candidate has other test rows")
        self._held = held_out_in(program, self._scores, predictions)
        self._slice = Slice(maker(self._editor, leak, self._held, predictions), inlines=inlines)
        self._criteria = Criteria(program, self._slice)

    def by_new_field(self) -> Rewrite:
        records = Records(
            self._slice, [*dict.fromkeys(selection.site.node for selection in self._selections)]
        )
        self._editor.expect(not self._echoes, "The best test figure that is shown may be another candidate's")
        self._criteria.parts = records.figures
        records.add_fields(self._replay(records.figures))
        return self._finish()

    def by_copy_of_field(self) -> Rewrite:
        """Where records must stay as they are, a copy of them holds just what they are ranked by."""
        for selection in {each.site.node for each in (*self._selections, *self._echoes)}:
            self._slice.fields |= {
                name: self._slice.stand_in.field_name(name) if mentions_test(name) else name
                for name in needed_fields(self._program, self._held, selection)
            }
        return self.at_selections()

    def at_selections(self) -> Rewrite:
        for selection in {selection.site.node: selection for selection in self._selections}.values():
            self._criteria.add_selection(selection)
        for selection in {selection.site.node: selection for selection in self._echoes}.values():
            # The top of a curve is a metric of its own, such as KS.
            if not self._criteria.add_best_score(selection.site.node) and selection.varied != "threshold":
                self._criteria.add_selection(selection)
        return self._write()

    def at_callers(self) -> Rewrite:
        program, callers = self._program, [selection.site.caller for selection in self._selections]
        for call in dict.fromkeys(caller.node if caller else None for caller in callers):
            function = program.calls.function(call) if call and call in program else None
            if function is None or not isinstance(call, ast.Call):
                raise Inapplicable("the selection is not in a plain function")
            results = (
                name for each in getattr(program.statement(call), "targets", ()) for name in names_in(each)
            )
            require(not any(mentions_test(name.id) for name in results), "it is kept as a test score")
            self._criteria.add_expression(call)
            check_helper(self._editor, function, is_copied=False)
        return self._write()

    def at_sweep(self) -> Rewrite:
        score = self._scores[0]
        require(score.site.node in self._program, "the sweep is in another file")
        function = self._program.function(score.site.node)
        require(
            not function or self._program.calls.sole_call(function),
            "the helper also scores for other callers",
        )
        self._editor.caveat(
            f"The sweep shows {self._slice.stand_in.adjective} figures; choose the typed-in value again"
        )
        self._criteria.parts.append(score.site.node)
        statement, loops = self._program.statement(score.site.node), self._program.loops(score.site.node)
        names = (name for name in names_in(statement) if not self._program.within(name, score.site.node))
        is_called_so = any(mentions_test(name.id) for name in names)
        require(loops or not is_called_so, "it is reported as a test score")
        if is_called_so:
            call_it_validation(self._editor, loops[0], set())
        return self._write()

    def _finish(self) -> Rewrite:
        """The replayed code keeps its variables to itself, so another rewrite may bring in the same."""
        rewrite = self._editor.finish()
        return rewrite._replace(names=rewrite.names - self._slice.stand_in.names)

    def _replay(self, kept: list[ast.AST]) -> Replay:
        parts = self._criteria.parts
        require(any(map(self._held.is_score, parts)), "the scores cannot be followed to the selection")
        replay = Replay(self._slice, parts, kept)
        check_limits(self._program, self._held, replay.parts)
        check_figures(self._editor, replay, self._criteria, is_tested_later=self._is_tested_later)
        return replay

    def _write(self) -> Rewrite:
        best_scores, fields = self._criteria.best_scores, self._slice.fields
        require(
            not best_scores or all(old == new for old, new in fields.items()), "it is kept as a test score"
        )
        replay = self._replay([*best_scores.values()])
        for extreme, scores in best_scores.items():
            self._editor.replace(extreme, self._score_of_winner(extreme, scores, replay.rendered(scores)))
        replay.apply(copies_first=not self._is_tested_later)
        return self._finish()

    def _score_of_winner(self, extreme: ast.Call, scores: ast.Name, folded: str) -> str:
        name = method_name(extreme) or self._program.callee(extreme)
        given = extreme.args[0] if extreme.args else scores
        if method_name(given) == "items":
            return f"{name}({scores.id}.items(), key=lambda item: {folded}[item[0]])"
        if given is scores and extreme.args and self._criteria.holds_candidates(scores):
            at = self._editor.fresh("at", "position")
            key = _applied(self._program, argument(extreme, None, "key"), f"{folded}[{at}]")
            return f"{scores.id}[{name}(range(len({scores.id})), key=lambda {at}: {key})]"
        if container_of(self._program, scores) == "series":
            return f"{scores.id}[{folded}.idx{name}()]"
        if container_of(self._program, scores) == "dict":
            return f"{scores.id}[{self._editor.builtin(name, extreme)}({folded}, key={folded}.get)]"
        return f"{scores.id}[{self._editor.imported(f'numpy.arg{name}', extreme)}({folded})]"

    @property
    def _varies_the_split(self) -> bool:
        rounds = {score.site.loops[-1] for score in self._scores if score.site.loops}
        splits = (evaluation.split for evaluation in self._leak.evaluations if evaluation.split)
        repeated = (split.site.node for split in splits if rounds.intersection(split.site.loops))
        return self._leak.code == "LL301" and not all(map(self._is_same_each_round, repeated))

    def _is_same_each_round(self, split: ast.AST) -> bool:
        """Whether a split has a seed, settings and rows that its loops leave alone."""
        program = self._program
        if split not in program or not isinstance(split, ast.Call) or not is_holdout_call(program, split):
            return False
        loops, seed = program.loops(split), argument(split, None, "random_state")
        is_seeded = seed and type(getattr(program.variables.resolved(seed), "value", None)) is int
        settings = (word.value for word in split.keywords if not isinstance(word.value, ast.Constant))
        is_fixed = all(loops and holds_at(program, each, loops[-1]) for each in settings)
        origin = facts.origin(program, split.args[0]) if split.args else None
        is_outside = origin is not None and not (origin in program and program.loops(origin))
        return bool(is_seeded and is_fixed and is_outside)

    @property
    def _is_tested_later(self) -> bool:
        """Whether the test rows still give a score once the choice is made."""
        held, own = (
            [evaluation.held for evaluation in self._leak.evaluations],
            {s.site.node for s in self._scores},
        )
        end = max(event.site.tick for event in (*self._scores, *self._selections[:1]))
        return any(
            score.site.tick > end and (score.site.node not in own or score.site.caller)
            for score in self._program.analysis.workflow.scores
            if score.rows and any(rows.contains(score.rows) for rows in held)
        )
