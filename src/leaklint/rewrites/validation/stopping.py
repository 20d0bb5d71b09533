"""Lets early stopping watch validation rows that are cut from the training rows."""

import ast

from leaklint.checks.leak import Leak
from leaklint.rewrites.plans.models import is_delivered
from leaklint.rewrites.plans.slices import downstream
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, require
from leaklint.rewrites.syntax.concrete import call_without
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import (
    argument,
    arguments,
    call_text,
    has_unpacking,
    is_text,
    method_name,
    reads_in,
    receiver,
    same,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice, holds_at, runs_in_place, same_value
from leaklint.rewrites.tables import facts
from leaklint.rewrites.traits import having
from leaklint.rewrites.validation.cloning import is_network
from leaklint.rewrites.validation.counterparts import recipe, rows_of
from leaklint.rewrites.validation.cutting import Sides, check_options, cut_tables, existing_table, weights_of
from leaklint.rewrites.validation.feeds import Feed, data_set, trained_feed, watched_feeds
from leaklint.rewrites.validation.forward_slice import forward_slice_ends, is_called_a_test_figure
from leaklint.rewrites.validation.renaming import mentions_test, reworded
from leaklint.workflow.events import Selection
from leaklint.workflow.rows import Rows

_FEWER_ROWS = "The model that is saved, or that predicts new rows, is now trained on a fifth fewer rows"
_SET_NAMES = {False: ("fit_set", "fit_data"), True: ("validation_set", "validation_data")}
_PLOT_LINES = 6  # between a curve and its legend
_STEPS, _WATCHED_STEPS = "steps_per_epoch", "validation_steps"


def stop_on_validation_rows(program: Program, leak: Leak) -> Rewrite:
    call, cause = leak.site.node, leak.cause
    if not isinstance(call, ast.Call) or not isinstance(cause, Selection):
        raise Inapplicable("training is not stopped by a library")
    is_function = method_name(call) == "train" or program.callee(call).endswith(".train")
    listing = argument(call, 3 if is_function else None, *having("watch-rows"))
    pair = [given for keyword in ("X_val", "y_val") if (given := argument(call, None, keyword))]
    if not listing and len(pair) < 2:
        raise Inapplicable("the watched rows are not given to the call that trains")
    require(not has_unpacking(call) and runs_in_place(program, call), "the call is not written out")
    trained = trained_feed(program, call, int(is_function))
    watched = watched_feeds(program, listing) if listing else [Feed(pair, call, call)]
    stopping = _Stopping(Editor(program), leak, call, trained, watched)
    stopping.check_reports(cause)
    return stopping.write(listing)


def _relabel_curves(editor: Editor, fit: ast.Call) -> None:
    """The scores by round will be those of the validation rows, whatever the code calls them."""
    program, words = editor.program, editor.program.view(facts.words)
    if words.isdisjoint(having("watched-curves")):
        return
    later = {each.site.statement for each in downstream(program.graph, fit)}
    for text in (node for node in program.nodes if is_text(node) and mentions_test(program.text(node))):
        user, statement = program.parent(text) or text, program.statement(text)
        is_key = isinstance(user, ast.Subscript) and not words.isdisjoint(
            ("evals_result", "record_evaluation")
        )
        require(not is_key, "the watched curve is kept as that of the test rows")
        is_legend = method_name(program.parent(user)) == "legend"
        above = program.block(statement)[: program.index(statement)][-_PLOT_LINES:]
        plots = above if is_legend else [statement] if getattr(user, "arg", "") == "label" else []
        if any(
            each in later or not program.graph.at(getattr(each, "value", each))
            for each in plots
            if _draws_curve(program, each)
        ):
            editor.caveat("The curves of the test rows become curves of validation rows, and are labelled so")
            editor.replace(text, reworded(program.text(text)))


def _draws_curve(program: Program, plot: ast.stmt) -> bool:
    nodes = backward_slice(program, plot, lambda node: method_name(node) == "fit")
    return any(getattr(node, "attr", "") in having("watched-curves") for node in nodes)


class _Stopping:
    def __init__(
        self, editor: Editor, leak: Leak, call: ast.Call, trained: Feed, watched: list[Feed]
    ) -> None:
        self._editor, self._program = editor, editor.program
        self._leak, self._call, self._trained, self._watched = leak, call, trained, watched
        self._statement = self._program.statement(call)
        self._tests = [
            feed for feed in watched if not same_value(self._program, feed.tables[0], trained.tables[0])
        ]
        self._fits = [evaluation.fit for evaluation in leak.evaluations if evaluation.fit]
        stopped = {each.site.node for each in self._program.analysis.leaks if each.code == "LL302"}
        going_on = [fit for fit in self._fits if "iterative" in fit.traits and fit.site.node is call]
        fits = self._program.analysis.workflow.fits
        earlier = (
            each
            for fit in going_on
            for each in fits
            if each.made is fit.made and each.site.tick < fit.site.tick and each.rows.same_as(fit.rows)
        )
        require(
            stopped.issuperset(each.site.node for each in earlier),
            "the model has already seen every training row",
        )
        self._sets: dict[bool, str] = {}  # the new data sets, by whether they are watched
        self._sides = Sides([], [], [])
        self._is_weighed = weights_of(self._program, call) in trained.tables
        is_alike = all(0 <= len(trained.tables) - len(feed.tables) <= self._is_weighed for feed in watched)
        require(self._tests and is_alike, "the watched rows are not written out like the training rows")

    def check_reports(self, cause: Selection) -> None:
        program, held = self._program, [evaluation.held for evaluation in self._leak.evaluations]
        later = (score for score in program.analysis.workflow.scores if score.site.tick > cause.site.tick)
        if not any(score.rows in held and not score.monitors for score in later):
            self._score_once()
        for node in (
            node for node in program.nodes if getattr(node, "attr", "") in ("best_score", "best_score_")
        ):
            is_misnamed = any(
                is_called_a_test_figure(program, end) for end in forward_slice_ends(program, node)
            )
            require(not is_misnamed, "the watched score is reported as a test score")
        _relabel_curves(self._editor, self._call)

    def _score_once(self) -> None:
        """The watched rows gave the only test figure, so the model is now scored on them when it is done."""
        program, call, test = self._program, self._call, self._tests[-1]
        evaluates = argument(call, None, "validation_data")
        given = [test.given] if test.maker else getattr(test.made, "elts", [])[:2]
        is_plain = (
            method_name(call) == "fit"
            and isinstance(receiver(call), ast.Name)
            and (evaluates or not test.maker)
        )
        is_near = given and all(holds_at(program, each, call) for each in given)
        require(
            is_plain and is_near and program.parent(call) is self._statement,
            "the watched rows give the only score",
        )
        self._editor.caveat(
            "The figures of each round are now of validation rows, and a new line scores the test rows"
        )
        score = call_text(
            f"{program.text(receiver(call))}.{'evaluate' if evaluates else 'score'}",
            map(program.text, given),
        )
        self._editor.insert_after(self._statement, f"print({program.quoted('Test score:')}, {score})")

    def write(self, listing: ast.expr | None) -> Rewrite:
        editor, program, call = self._editor, self._program, self._call
        own: list[ast.AST | None] = [
            listing,
            *(argument(call, None, word) for word in (_STEPS, _WATCHED_STEPS)),
        ]
        for feed in (self._trained, *self._watched):
            own += [feed.given, *(each for table in feed.tables for each in (table, program.parent(table)))]
        makers = [
            *(fit.made.node for fit in self._fits),
            *(feed.maker for feed in (self._trained, *self._tests)),
        ]
        for each in {call, *makers}:
            if isinstance(each, ast.Call) and each in program and not is_network(program, each):
                sets = (given for given in arguments(each) if data_set(program, given))
                check_options(program, each, [*own, *sets])
        self._sides = self._existing() or self._cut()
        edits = self._edits_of(self._trained) | self._steps()
        for feed in self._watched:
            edits |= self._edits_of(feed)
        if listing and not any(program.within(node, listing) for node in edits):
            edits[listing] = self._written_out(listing, edits)
        for name in edits.keys() & {listing, self._trained.given, argument(call, None, _STEPS)}:
            if isinstance(name, ast.Name):
                self._drop_if_unread(name)
        text = substituted(program, call, edits)
        editor.replace(
            call, call_without(text, _WATCHED_STEPS) if argument(call, None, _WATCHED_STEPS) else text
        )
        self._sides.insert_before(editor, self._statement)
        return editor.finish()

    def _existing(self) -> Sides | None:
        """The validation rows that the program has, so that the model keeps all its own."""
        program, trained = self._program, [each.train for each in self._leak.evaluations]
        texts, orders = [], set()
        for table, own in zip(self._tests[-1].tables, self._trained.tables, strict=False):
            reads = [read for read in reads_in(table) if any(map(self._is_held, rows_of(program, read)))]
            found = {
                read: other for read in reads if (other := existing_table(program, read, self._call, trained))
            }
            if not reads or len(found) < len(reads) or recipe(program, table) != recipe(program, own):
                return None
            texts.append(substituted(program, table, {read: other.name for read, other in found.items()}))
            orders |= {other.order for other in found.values()}
        return Sides([*map(program.text, self._trained.tables)], texts, []) if len(orders) == 1 else None

    def _is_held(self, rows: Rows) -> bool:
        return any(each.held.contains(rows) for each in self._leak.evaluations)

    def _cut(self) -> Sides:
        editor, program, given = self._editor, self._program, self._trained.given
        editor.expect(not is_delivered(program.analysis.workflow, self._fits), _FEWER_ROWS)
        if isinstance(given, ast.Name) and (binding := program.variables.definition(given)):
            uses = (getattr(program.parent(read), "attr", "") for read in program.variables.readers(binding))
            require(not any(use.startswith("set_") for use in uses), "the data set is changed later")
        inputs = len(self._trained.tables) - self._is_weighed - 1
        return cut_tables(editor, self._leak, self._statement, self._trained.tables, inputs)

    def _steps(self) -> dict[ast.AST, str]:
        """The steps of an epoch, where they are counted from the training rows."""
        program, steps = self._program, argument(self._call, None, _STEPS)
        if steps is None or self._sides.fit[0] == program.text(self._trained.tables[0]):
            return {}
        made = program.variables.resolved(steps)
        sizes = (
            node
            for node in ast.walk(made)
            if program.callee(node) == "len" or ast.unparse(node).endswith(".shape[0]")
        )
        edits: dict[ast.AST, str] = {}
        for size in sizes:
            table = next(read for read in reads_in(size) if read.id != "len")
            if same(table, self._trained.given):
                edits[table] = self._set_name(self._trained)
            elif facts.aligned(program, table, self._trained.tables[0]):
                edits[table] = self._sides.fit[0]
        require(
            edits and holds_at(program, made, steps), "the steps of an epoch are not counted from the rows"
        )
        return {steps: substituted(program, made, edits)}

    def _edits_of(self, feed: Feed) -> dict[ast.AST, str]:
        program = self._program
        edits = self._tables_of(feed)
        if feed.given is feed.made or all(text == program.text(old) for old, text in edits.items()):
            return edits
        return {feed.given: self._set_name(feed) if feed.maker else substituted(program, feed.made, edits)}

    def _tables_of(self, feed: Feed) -> dict[ast.AST, str]:
        names = self._sides.validation if feed in self._tests else self._sides.fit
        edits: dict[ast.AST, str] = dict(zip(feed.tables, names, strict=False))
        for option in arguments(feed.maker) if feed.maker else ():
            if data_set(self._program, option):
                edits[option] = self._edits_of(self._trained).get(
                    self._trained.given, self._program.text(option)
                )
        return edits

    def _set_name(self, feed: Feed) -> str:
        editor, program, is_watched = self._editor, self._program, feed in self._tests
        if is_watched not in self._sets:
            edits = self._tables_of(feed)
            others = (
                read for read in reads_in(feed.made) if not any(program.within(read, old) for old in edits)
            )
            require(
                all(holds_at(program, read, self._statement) for read in others),
                "an option has changed since",
            )
            self._sets[is_watched] = name = editor.fresh(*_SET_NAMES[is_watched])
            self._sides.lines.append(f"{name} = {editor.copied(feed.made, edits)}")
        return self._sets[is_watched]

    def _written_out(self, name: ast.expr, edits: dict[ast.AST, str]) -> str:
        """The list was made before the validation rows exist, so it is written out in the call."""
        program, listing = self._program, self._program.variables.resolved(name)
        require(holds_at(program, listing, name), "the watched rows have changed since")
        return substituted(program, listing, edits)

    def _drop_if_unread(self, name: ast.expr) -> None:
        program = self._program
        match statement := program.statement(program.variables.resolved(name)):
            case ast.Assign(targets=[ast.Name() as target]) if program.variables.readers(target) == [name]:
                if Lines(program, statement).stands_alone and not program.may_be_read_unseen(target.id):
                    self._editor.discard(statement)
