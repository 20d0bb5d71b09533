"""Spells steps that wrote into a frame as steps of a pipeline, and gives the folds the old columns."""

import ast
from itertools import groupby

from leaklint.rewrites.pipeline.chain import MODE, PipelineStep, StandIn
from leaklint.rewrites.pipeline.columns import ColumnHistory, ColumnUse, ColumnWrite
from leaklint.rewrites.pipeline.loops import FoldLoop
from leaklint.rewrites.pipeline.moving import can_refit, reads_names, spelled_out
from leaklint.rewrites.pipeline.uses import Use
from leaklint.rewrites.rewrite import Unproven, require
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import as_operand, call_text, method_name, reads_in, receiver, same
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice, holds_at, is_parameter
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import listed_names, literal_names
from leaklint.rewrites.tables.steps import spellings
from leaklint.rewrites.tables.vocabulary import ORDER_FREE, UNSEEN_CATEGORIES
from leaklint.rewrites.traits import having

# Features by name, an expression that lists some of them, or None for all.
Columns = list[str] | ast.expr | None
_NAME = "\0"  # in code that has not got its name yet
_MAKER = "sklearn.compose.make_column_transformer"
_COLLECTING = frozenset({"append", "dict", "enumerate", "items", "list", "range", "values", "zip"})


class ByColumn:
    """One for all the folds of a frame, which share what it makes."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._program = editor, editor.program
        self._made: dict[str, tuple[str, ast.stmt]] = {}  # the name and the place of each piece of code
        self._last_uses: dict[str, ast.stmt] = {}
        self.recoded: set[str] = set()  # filled columns that are numbered later, and so in the folds too
        self.refusals: dict[ColumnWrite, Unproven] = {}
        self._doubted: set[ColumnWrite] = set()  # their columns may not all be features

    def covered(self, history: ColumnHistory) -> dict[ColumnWrite, Columns]:
        """The writes that reach the features, in the order that they ran, and the features of each."""
        found: dict[ColumnWrite, Columns] = {}
        later: list[ColumnUse] = []
        for event in history.events:
            if isinstance(event, ColumnUse):
                later.append(event)
                continue
            try:
                if (columns := self._columns(event, later, self._features(history))) != []:
                    found[event] = columns
            except Unproven as refusal:  # it stays where it is, like any other write
                self.refusals[event] = refusal
                later.append(ColumnUse("write", event.key))
        return dict(reversed(found.items()))

    def _features(self, history: ColumnHistory) -> list[str] | None:
        """Where they are listed, and no column is added afterwards."""
        dropped: list[str] = []
        for use in (event for event in history.events if isinstance(event, ColumnUse)):
            names = listed_names(self._program, use.key)
            if names is None or use.kind in ("write", "encode"):
                return None
            if use.kind == "recode":
                continue
            if use.kind == "take":
                require(len(set(names)) == len(names), "a column is taken twice")
                return [name for name in names if name not in dropped]
            dropped += names
        return None

    def _columns(self, write: ColumnWrite, later: list[ColumnUse], features: list[str] | None) -> Columns:
        program, key = self._program, write.key
        names = listed_names(program, key)
        for use in reversed(later):
            others = literal_names(program, use.key)
            if use.kind == "take" and key and same(use.key, key) and holds_at(program, key, use.key or key):
                key, names = None, None
            elif use.kind == "recode" and write.step.strategy == MODE and names and others:
                self.recoded |= others.intersection(names)
            elif use.kind in ("write", "encode", "recode"):
                is_numeric = use.kind == "encode" and not use.key and write.step.strategy != MODE
                is_apart = names is not None and others is not None and others.isdisjoint(names)
                require(
                    is_apart or (is_numeric and key), "the step's columns are changed again before the folds"
                )
            elif names is not None and (listed := listed_names(program, use.key)) is not None:
                names = [name for name in names if (name in listed) == (use.kind == "take")]
            elif key is not None:
                self._doubted.add(write)
        if names and features:
            return None if set(features) <= set(names) else [name for name in features if name in names]
        return key if names is None else names

    def as_steps(
        self, use: Use, history: ColumnHistory, writes: dict[ColumnWrite, Columns], later: list[PipelineStep]
    ) -> list[PipelineStep]:
        """The steps themselves if they may cover all features, or else one column transformer."""
        program, steps = self._program, [write.step for write in writes]
        users = [use.model, *(step.maker for step in later if isinstance(step.maker, ast.expr))]
        classes = {name for user in users for name in _classes(program, user)}
        require(not any(reads_names(program, user) for user in users), "the model may need the frame")
        is_labelled = self._features(history) or _has_text_labels(program, next(iter(writes)).table)
        require(
            is_labelled or history.frame is use.source,
            "scikit-learn refuses a frame with labels of mixed types",
        )
        keeps_types = not classes.isdisjoint(having("read-column-types"))
        require(classes <= ORDER_FREE | having("read-column-types"), "the model may need the frame")
        modes = [write for write in writes if write.step.strategy == MODE]
        require(not any(_holds_flags(program, write) for write in modes), "an imputer refuses flags")
        is_nullable = modes and program.view(spellings) & having("make-nullable")
        require(not is_nullable, "an imputer refuses the gaps of pandas's nullable types")
        is_typed = keeps_types and modes
        require(not is_typed, "the model may need the column's categories")
        is_whole = all(columns is None for columns in writes.values())
        require(not self.recoded or None not in writes.values(), "every feature is numbered after its fill")
        if is_whole:
            return steps
        is_one_fill = len({step.maker for step in steps}) == 1 and steps[0].strategy and not self.recoded
        if is_one_fill and not keeps_types and classes.isdisjoint(having("take-gaps")) and not later:
            return steps[:1]  # the model refuses gaps and text, so the other columns have none
        require(self._doubted.isdisjoint(writes), "the step's columns may not all be features")
        require(all(can_refit(program, step) for step in steps), "a step may not work on a fold")
        use.parts += steps
        entries = self._entries(use, history, writes)
        if entries[-1].startswith("remainder"):
            _check_new_order(use, users, classes)
        unit = "\t" if "\t" in Lines(program, use.anchor).indent else "    "
        lines = [
            f"{unit}{entry}," for entry in [*entries, *["verbose_feature_names_out=False"] * keeps_types]
        ]
        ending = f").set_output(transform={program.quoted('pandas')})" if keeps_types else ")"
        code = "\n".join([f"{_NAME} = {self._editor.imported(_MAKER, use.anchor)}(", *lines, ending])
        name = self._named(code, self._top(use.anchor, [*writes][-1]), use.anchor, "by_column")
        fills = all(step.strategy for step in steps) and not self.recoded
        return [steps[0]._replace(maker=StandIn(_MAKER, "by column" if fills else None, name), fit=None)]

    def _entries(self, use: Use, history: ColumnHistory, writes: dict[ColumnWrite, Columns]) -> list[str]:
        editor, program, at = self._editor, self._program, use.anchor

        def chain(name: str | None, own: bool = False) -> str:
            steps = (
                w.step
                for w, cols in writes.items()
                if own or cols is None or (isinstance(cols, list) and name in cols)
            )
            parts = [spelled_out(editor, step, at) for step in steps]
            if name in self.recoded:
                options = ", ".join(UNSEEN_CATEGORIES["OrdinalEncoder"]).replace('"', program.quote)
                code = f"{_NAME} = {editor.imported('sklearn.preprocessing.OrdinalEncoder', at)}({options})"
                parts.append(self._named(code, self._top(at, [*writes][-1]), at, "ordinal_encoder"))
            if len(parts) < 2:
                return parts[0] if parts else program.quoted("passthrough")
            return call_text(editor.imported("sklearn.pipeline.make_pipeline", at, "make_sk_pipeline"), parts)

        rest, features = f"remainder={chain(None)}", self._features(history)
        if keys := [columns for columns in writes.values() if isinstance(columns, ast.expr)]:
            is_same = all(
                isinstance(each, ast.expr) and same(each, keys[0]) for each in filter(None, writes.values())
            )
            require(is_same and holds_at(program, keys[0], at), "the steps' columns may overlap")
            require(
                _has_text_labels(program, next(iter(writes)).table), "numbers would be taken as positions"
            )
            is_several = any(
                isinstance(w.statement, ast.For)
                or (w.step.fit and same(w.step.rows, ast.Subscript(w.table, keys[0])))
                for w in writes
            )
            require(is_several and _is_listed(program, keys[0]), "the key may be one name, not a list")
            return [f"({chain(None, own=True)}, {program.text(keys[0])})", rest]
        written = [name for columns in writes.values() if isinstance(columns, list) for name in columns]
        runs = groupby(features or dict.fromkeys(written), chain)  # in runs, to keep the order
        entries = [f"({text}, [{', '.join(map(program.quoted, names))}])" for text, names in runs]
        return entries if features else [*entries, rest]

    def _top(self, anchor: ast.stmt, last: ColumnWrite) -> ast.stmt:
        """The outermost loop around a statement that still follows a write."""
        return [
            anchor,
            *(loop for loop in self._program.loops(anchor) if self._program.dominates(last.statement, loop)),
        ][-1]

    def _named(self, code: str, at: ast.stmt, user: ast.stmt, wish: str) -> str:
        """Puts code above `at`, unless it already stands further up. The name of older code serves again."""
        program = self._program
        name, place = self._made.get(code, ("", None))
        if place is None or not (place is at or program.dominates(place, at)):
            last = self._last_uses.get(wish)
            is_over = last and program.position(last) < program.position(at) and not program.loops(last)
            name = wish if is_over else self._editor.fresh(wish, f"fold_{wish}", f"cv_{wish}")
            self._editor.insert_before(at, code.replace(_NAME, name))
            self._made = {old: made for old, made in self._made.items() if made[0] != name} | {
                code: (name, at)
            }
        self._last_uses[name] = user
        return name

    def raw_features(
        self, use: Use, history: ColumnHistory, writes: dict[ColumnWrite, Columns], before: str
    ) -> str:
        """The features, with the written columns as they are in the frame `before`."""
        program, frame, first = self._program, history.frame, next(iter(writes))
        assert frame is not None
        if chosen := self._chosen_again(history, first, before, use.rows):
            return chosen
        require(self._doubted.isdisjoint(writes), "the step's columns may not all be features")
        ours, theirs = (facts.alignments(program, table) for table in (frame, first.table))
        labels = facts.indexes_of((*ours, *theirs))
        is_unique = facts.aligned(program, frame, first.table) or all(
            each and each.kind == "counted" for each in labels
        )
        require(
            ours and len(labels) == 1 and None not in labels and is_unique,
            "the rows cannot be matched with those before the step",
        )
        at = self._top(program.statement(frame), [*writes][-1])
        at = at if holds_at(program, frame, at) else program.statement(frame)
        keys = [each for each in writes.values() if isinstance(each, ast.expr)]
        require(all(holds_at(program, each, at) for each in (frame, *keys)), "the features are out of reach")
        names = dict.fromkeys(name for each in writes.values() if isinstance(each, list) for name in each)
        table = as_operand(frame, self._editor.copied(frame))
        key = program.text(keys[0]) if keys else f"[{', '.join(map(program.quoted, names))}]"
        key = f"{table}.columns" if None in writes.values() else key
        code = f"{_NAME} = {table}.copy()\n{_NAME}[{key}] = {before}[{key}]"
        if code in self._made and not holds_at(program, frame, self._made[code][1]):
            del self._made[code]
        return self._named(code, at, use.anchor, f"{frame.id if isinstance(frame, ast.Name) else 'X'}_raw")

    def _chosen_again(
        self, history: ColumnHistory, first: ColumnWrite, text: str, at: ast.expr
    ) -> str | None:
        """Where columns were only taken or dropped since the first write, the same is done to the copy."""
        program = self._program
        if any(program.position(pick) > program.position(first.statement) for pick in history.picks):
            return None
        for use in reversed(history.events[: history.events.index(first)]):
            if use in self.refusals:
                return None
            if isinstance(use, ColumnUse):
                if not use.node or not use.table:
                    return None
                others = (read for read in reads_in(use.node) if not program.within(read, use.table))
                if not all(holds_at(program, read, at) for read in others):
                    return None
                text = substituted(program, use.node, {use.table: text})
        return text


def _check_new_order(use: Use, users: list[ast.expr], classes: set[str]) -> None:
    """A column transformer puts its own columns before the rest."""
    require(not (isinstance(use, FoldLoop) and use.reads_columns), FoldLoop.OTHER_COLUMNS)
    words = {getattr(node, "arg", "") for user in users for node in backward_slice(use.program, user)}
    if words & {"random_state", "seed"} and classes & having("draw-columns"):
        use.editor.caveat(
            "The step's columns come first in the model's input, so a seeded model draws others"
        )


def _holds_flags(program: Program, write: ColumnWrite) -> bool:
    for node in backward_slice(program, write.table):
        match node:
            case ast.Assign([ast.Subscript(_, key)], value) if write.key is None or same(key, write.key):
                tests = (
                    each for each in ast.walk(value) if not isinstance(program.parent(each), ast.Subscript)
                )
                is_tested = any(
                    isinstance(e, ast.Compare) or method_name(e) in having("make-flags") for e in tests
                )
                is_masked = method_name(value) in ("mask", "where") and same(receiver(value), node.targets[0])
                if (is_tested and not is_masked) or ast.unparse(value).endswith("astype(bool)"):
                    return True
    return False


def _is_listed(program: Program, key: ast.expr) -> bool:
    """A column transformer takes a list or an index, and no tuple, set or table."""
    made = program.variables.resolved(key)
    return not isinstance(made, ast.Tuple | ast.Set | ast.Dict) and not facts.alignments(program, key)


def _has_text_labels(program: Program, table: ast.expr) -> bool:
    """Whether a frame's column labels come from the first line of a file, or are typed in as words."""
    nodes = list(backward_slice(program, table))
    makers = [node for node in nodes if program.callee(node) in ("pandas.DataFrame", "pandas.Series")]
    typed = (getattr(next(iter(getattr(maker, "args", ())), None), "keys", [None]) for maker in makers)
    is_typed = all(isinstance(getattr(key, "value", None), str) for keys in typed for key in keys)
    is_relabelled = any(
        isinstance(node, ast.Attribute) and node.attr == "columns" and isinstance(node.ctx, ast.Store)
        for node in nodes
    )
    is_read = any(program.callee(node) in having("read-headers") for node in nodes)
    is_headless = any(getattr(node, "arg", None) in ("header", "names") for node in nodes)
    return bool(is_read or makers) and is_typed and not is_relabelled and not is_headless


def _classes(program: Program, user: ast.expr) -> set[str]:
    """What a model or step is made of. The empty name stands for a part that is not known."""
    found = set()
    for node in backward_slice(program, user):
        package, _, name = program.callee(node).rpartition(".")
        if isinstance(node, ast.Call) and (name or method_name(node)) not in _COLLECTING:
            found.add(name if package.startswith(tuple(having("fold-packages"))) else "")
        is_positional = isinstance(node, ast.keyword) and node.arg in (None, "metric_params")
        if is_positional or (isinstance(node, ast.Name) and _is_from_outside(program, node)):
            found.add("")
    return found or {""}


def _is_from_outside(program: Program, name: ast.Name) -> bool:
    for binding in program.variables.definitions(name):
        function = program.function(binding) if is_parameter(program, binding) else None
        origin = program.origin(binding)
        if (function and not program.calls.every_call(function)) or (
            origin and not origin.startswith((*having("fold-packages"), "numpy"))
        ):
            return True
    return False
