"""Picks a setting, a model or a threshold by cross-validation on the training rows."""

import ast
from collections.abc import Sequence

from leaklint.checks.leak import Leak
from leaklint.rewrites.choices.criteria import Criteria, container_of
from leaklint.rewrites.choices.figures import is_called_a_test_figure, outlets
from leaklint.rewrites.choices.replay import Replay, mentions_test
from leaklint.rewrites.choices.seeds import Seeds
from leaklint.rewrites.choices.tracing import Trace
from leaklint.rewrites.folds.draft import Draft
from leaklint.rewrites.folds.values import behind, is_only_shown
from leaklint.rewrites.rewrite import Rewrite, Unproven, require
from leaklint.rewrites.syntax.nodes import arguments, method_name, root_name
from leaklint.rewrites.syntax.program import Program
from leaklint.workflow.events import Pick, Score


def pick_together(program: Program, leak: Leak) -> Rewrite:
    """Picks that read the same scores share one cross-validation."""
    own = _picks(program, leak)
    nodes = {score.site.node for pick in own for score in pick.scores}
    others = [
        pick
        for other in program.analysis.leaks
        if other.code == leak.code and isinstance(other.cause, Pick) and other.site.node in program
        for pick in _picks(program, other)
        if pick not in own and nodes & {score.site.node for score in pick.scores}
    ]
    require(others, "no other pick reads these scores")
    return _OutOfFold(program, leak, sorted([*own, *others], key=lambda pick: pick.site.tick)).at_picks()


def pick_alone(program: Program, leak: Leak) -> Rewrite:
    if isinstance(leak.cause, Score):
        return _OutOfFold(program, leak, []).at_sweep(leak.cause)
    return _OutOfFold(program, leak, _picks(program, leak)).at_picks()


def pick_at_caller(program: Program, leak: Leak) -> Rewrite:
    """A helper that picks is given out-of-fold results."""
    return _OutOfFold(program, leak, _picks(program, leak)).at_callers()


def _picks(program: Program, leak: Leak) -> list[Pick]:
    """Each time that the reported code picks on those test rows."""
    if not isinstance(cause := leak.cause, Pick):
        raise Unproven("nothing is picked")
    held = [trial.held for trial in leak.trials]
    return [
        pick
        for pick in program.analysis.workflow.picks
        if pick is cause or (pick.site.node is cause.site.node and any(s.rows in held for s in pick.scores))
    ]


class _OutOfFold:
    def __init__(self, program: Program, leak: Leak, picks: list[Pick]) -> None:
        self._program, self._leak, self._picks = program, leak, picks
        self._draft = Draft(program)
        self._scores = [leak.cause] if isinstance(leak.cause, Score) else [s for p in picks for s in p.scores]
        self._seeds = Seeds(self._draft, (each for score in self._scores for each in score.predictions))
        self._trace = Trace(program, self._seeds)
        self._criteria = Criteria(program, self._trace)

    def at_picks(self) -> Rewrite:
        for site in {pick.site.node: pick.site for pick in self._picks}.values():
            self._criteria.add_pick(site)
        return self._write()

    def at_callers(self) -> Rewrite:
        program = self._program
        for call in dict.fromkeys(
            pick.site.caller.node if pick.site.caller else None for pick in self._picks
        ):
            function = program.calls.function(call) if call and call in program else None
            if function is None or not isinstance(call, ast.Call):
                raise Unproven("the pick is not in a plain function")
            self._criteria.add_expression(call)
            self._check_helper(function, is_copied=False)
        return self._write()

    def at_sweep(self, score: Score) -> Rewrite:
        require(score.site.node in self._program, "the sweep is in another file")
        self._draft.expect(False, "the value that is typed in has to be chosen again")
        self._criteria.parts.append(score.site.node)
        return self._write()

    def _write(self) -> Rewrite:
        draft, criteria = self._draft, self._criteria
        require(any(map(self._trace.made_of, criteria.parts)), "the scores cannot be followed to the pick")
        series = list(criteria.best_scores.values())
        replay = Replay(draft, self._seeds, self._trace, criteria.parts, series)
        self._check_inputs(replay)
        self._check_figures(replay)
        prefix = "oof" if self._leak.code == "LL303" else "cv"
        for extreme, scores in criteria.best_scores.items():
            draft.replace(extreme, self._score_of_winner(extreme, scores, replay.rendered(scores, prefix)))
        replay.apply(prefix, skipped=[*series], copies_first=not self._is_tested_later)
        return draft.done()

    def _score_of_winner(self, extreme: ast.Call, scores: ast.Name, folded: str) -> str:
        name = method_name(extreme) or self._program.callee(extreme)
        if container_of(self._program, scores) == "dict":
            return f"{scores.id}[{name}({folded}, key={folded}.get)]"
        return f"{scores.id}[{self._draft.imported(f'numpy.arg{name}', extreme)}({folded})]"

    @property
    def _is_tested_later(self) -> bool:
        """Whether the test rows still give a score once the choice is made."""
        last = min((pick.site.tick for pick in self._picks), default=0)
        held, own = [trial.held for trial in self._leak.trials], {s.site.node for s in self._scores}
        ends = max(score.site.tick for score in self._scores)
        return any(
            score.site.tick > max(last, ends) and (score.site.node not in own or score.site.caller)
            for score in self._program.analysis.workflow.scores
            if score.rows and any(rows.contains(score.rows) for rows in held)
        )

    def _check_inputs(self, replay: Replay) -> None:
        """Rows that the replayed code reads in any other way would not line up with the training rows."""
        draft, program, trace = self._draft, self._program, self._trace
        parts = [*self._criteria.parts, *(part for write in replay.writes for part in write.parts)]
        seeds = self._seeds.by_call.values()
        for read in (read for part in parts for read in trace.contents(part).reads):
            if not trace.is_fed(read):
                draft.expect(not self._reaches_test_rows(read), "other values of the test rows are read")
            draft.expect(
                not trace.is_fed(read) or not program.variables.variable(read.id, read).remote, "global"
            )
        tables = {table for part in parts for table in trace.contents(part).twins.values()}
        keys = {self._seeds.row_key(seed) for seed in seeds}
        draft.expect(not tables or len(keys) == 1, "the models were fitted on different rows")
        for write in replay.writes:
            if isinstance(write.statement, ast.FunctionDef):
                self._check_helper(write.statement, is_copied=replay.is_copied(write))
            for read in (read for target in write.targets for read in program.variables.readers(target)):
                draft.expect(not self._may_be_filled(read), "a helper may add to the scores")

    def _reaches_test_rows(self, read: ast.Name) -> bool:
        program, variables = self._program, self._program.variables
        training = [table for seed in self._seeds.by_call.values() for table in (seed.rows, seed.labels)]
        names = [name for table in [*training, *self._seeds.tables()] for name in [root_name(table)] if name]
        safe = {variables.definition(name) for name in names if not self._seeds.holds_test_rows(name)}
        loads = {source.site.node for trial in self._leak.trials for source in trial.held.sources}

        def is_harmless(node: ast.AST) -> bool:
            match node:
                case ast.Attribute(attr="columns" | "feature_names" | "target_names" | "classes_"):
                    return True
                case ast.Subscript(value=ast.Attribute(attr="shape"), slice=ast.Constant(value=1)):
                    return True
                case ast.Name():
                    return variables.definition(node) in safe - {None}
            return method_name(node) == "fit"

        parent = program.parent(read)
        if any(is_harmless(outer) for outer in (parent, parent and program.parent(parent)) if outer):
            return False
        return any(
            node in loads or (isinstance(node, ast.Name) and self._seeds.holds_test_rows(node))
            for node in behind(program, read, is_harmless)
        )

    def _may_be_filled(self, read: ast.Name) -> bool:
        program = self._program
        call = program.parent(read)
        if isinstance(call, ast.Attribute) and call.attr == "append":
            return not isinstance(program.parent(call), ast.Call)
        function = program.calls.function(call)
        if function is None or not isinstance(call, ast.Call) or read not in arguments(call):
            return False
        parameters = [given for given in function.args.args if program.calls.passed(call, given) is read]
        return any(program.variables.variable(given.arg, given).changes for given in parameters)

    def _check_helper(self, function: ast.FunctionDef, *, is_copied: bool) -> None:
        """A helper that now gets out-of-fold results must do nothing with them but return."""
        program = self._program
        for node in ast.walk(function):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                root = root_name(node.value)
                is_local = root is not None and program.variables.variable(root.id, root).scope is function
                is_plot = (method_name(node.value) or "").startswith(("plot", "scatter", "bar"))
                is_message = program.callee(node.value) == "print" and not is_copied
                is_honest = is_message and not mentions_test(ast.unparse(node))
                self._draft.expect((is_local and not is_plot) or is_honest, "the helper reports what it gets")
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                variable = program.variables.variable(node.id, node)
                is_shared = variable.scope is not function and not program.qualified(node)
                self._draft.expect(not is_shared or node not in variable.changes, "the helper records it")

    def _check_figures(self, replay: Replay) -> None:
        draft, program, criteria = self._draft, self._program, self._criteria
        branches = [
            program.statement(part) for part in criteria.parts if isinstance(program.parent(part), ast.If)
        ]
        changed = replay.changed_reads
        chosen = [read for read in changed if any(program.within(read, branch) for branch in branches)]
        figures = [*criteria.figures, *(read for read in changed if read not in chosen)]
        for outlet in self._outlets(figures):
            draft.expect(is_only_shown(program, outlet), "a test score is used further on")
        for outlet in self._outlets([*figures, *criteria.winners, *chosen]):
            draft.expect(not is_called_a_test_figure(program, outlet), "it is reported as a test score")
            draft.expect(self._is_tested_later or not is_only_shown(program, outlet), "no test score is left")
        for write in (write for write in replay.writes if isinstance(write.statement, ast.If)):
            own = {each.statement for each in replay.writes}.union(branches)
            inside = [*getattr(write.statement, "body", ()), *getattr(write.statement, "orelse", ())]
            is_replayed = all(s in own or isinstance(s, ast.Break | ast.Continue | ast.Pass) for s in inside)
            draft.expect(is_replayed, "a branch on the scores does more")

    def _outlets(self, values: Sequence[ast.AST]) -> list[ast.AST]:
        program = self._program
        found = (outlet for value in values for outlet in outlets(program, value))
        return [
            outlet
            for outlet in found
            if not any(program.within(outlet, p) and outlet is not p for p in self._criteria.parts)
        ]
