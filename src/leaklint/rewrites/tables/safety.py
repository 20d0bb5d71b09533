"""Whether what is learned from the training rows alone still serves all rows."""

import ast

from leaklint.rewrites.plans.slices import upstream
from leaklint.rewrites.rewrite import require
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.nodes import (
    argument,
    arguments,
    has_unpacking,
    is_constant,
    method_name,
    receiver,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables import vocabulary as known
from leaklint.rewrites.tables.assertions import is_asserted
from leaklint.rewrites.tables.columns import column_key, grouped_table, literal_names
from leaklint.rewrites.tables.learners import Learner
from leaklint.rewrites.tables.scarcity import (
    has_few_training_rows,
    has_many_components,
    has_rare_class,
    is_classifier,
)
from leaklint.rewrites.tables.sizes import later_code
from leaklint.rewrites.tables.steps import (
    constructor,
    let_pass_new_rows,
    meets_bounded_domain,
    needs_positive_numbers,
    step_classes,
)
from leaklint.rewrites.tables.widths import counts_columns, fixes_width, label_names, names_picked_column
from leaklint.rewrites.traits import having
from leaklint.workflow.marks import LearnedStatistic, of_kind

_EXTREMES = having("extremes")
_SPREADS = _EXTREMES | having("spreads")
_DESCRIBED = having("summary-figures")
_MOST_STEPS = 4
_OTHER_COLUMNS = "later code expects as many columns as before"
_CONSTANT = "a rare dummy may be constant in the training rows"


def require_safe(editor: Editor, learners: list[Learner]) -> None:
    """Gives the steps what they need to transform new rows, or raises `Unproven`."""
    program, divisors = editor.program, dict[ast.expr, None]()
    for found in learners:
        require(not is_asserted(program, found.call), "the code asserts figures that would change")
        require(not has_few_training_rows(program), "only a handful of rows are trained on")
        require(not _scales_classes(program, found), "the labels are scaled too, and then serve as classes")
        require(
            not _may_drop_named_column(program, found), "later code names a column that may not be picked"
        )
        if found.kind == "statistic":
            is_limit = found.name in having("relate-columns") and _is_compared(program, found)
            require(not (is_limit and fixes_width(program, found.call)), _OTHER_COLUMNS)
            require(grouped_table(found.data) is None, "a group may have no training rows")
            require(
                _tolerates_outliers(program, found), "a held-out value may fall outside the training range"
            )
        elif found.kind == "step":
            _check_step(program, found)
        else:
            is_named = len(found.call.args) < 2 and not argument(found.call, None, "copy")
            is_plain = is_named and not has_unpacking(found.call)
            require(found.name not in known.STEP_FUNCTIONS or is_plain, f"`{found.name}` is given settings")
        is_divisor = found.name in _SPREADS or (found.kind == "statistic" and _divided_by(program, found))
        if is_divisor and _may_hold_indicators(program, found):
            divisors |= dict.fromkeys(_divisors(program, found))
        if found.applies or found.kind == "function":
            is_repeatable = all(_is_repeatable(program, table) for table in found.tables)
            require(is_repeatable, "its input would be computed twice")
    for divisor in divisors:
        editor.call_method(divisor, "replace(0, 1)")
    let_pass_new_rows(editor, [receiver(found.call) for found in learners if found.kind == "step"])


def _kinds(program: Program, found: Learner) -> set[str]:
    return step_classes(program, receiver(found.call)) if found.kind == "step" else {found.name}


def _scales_classes(program: Program, found: Learner) -> bool:
    """Scaled classes may be whole numbers only by the figures of all rows."""
    if any(_may_leave_out_labels(program, node) for node in backward_slice(program, found.data)):
        return False  # the labels are only guessed to be among these columns
    fits = (
        fit
        for fit in program.analysis.workflow.fits
        for mark in of_kind(fit.labels.marks, LearnedStatistic)
        if mark.site.node is found.call and (mark.kind == "scaling" or "scale" in mark.purposes)
    )
    return any(is_classifier(program, fit) for fit in fits) and not _kinds(program, found) & having(
        "keep-flags"
    )


def _may_leave_out_labels(program: Program, node: ast.AST) -> bool:
    labels = program.view(label_names)
    if isinstance(node, ast.Call) and method_name(node) in ("drop", "select_dtypes"):
        dropped = (
            literal_names(program, argument(node, 0, "columns")) if method_name(node) == "drop" else None
        )
        return dropped is None or not labels or not labels.isdisjoint(dropped)
    key = column_key(program, node) if isinstance(getattr(node, "ctx", None), ast.Load) else None
    names = literal_names(program, key) or frozenset()
    return key is not None and len(names) != 1 and labels.isdisjoint(names)


def _may_drop_named_column(program: Program, found: Learner) -> bool:
    is_choice = _kinds(program, found) & (having("relate-columns") | having("pick-columns"))
    return bool(is_choice) and names_picked_column(program, found.call)


def _is_compared(program: Program, found: Learner) -> bool:
    """A limit may let other columns through, where the best few stay as many."""
    tests = (node for node in later_code(program, found.call) if isinstance(node, ast.Compare))
    return any(isinstance(test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE) for test in tests)


def _check_step(program: Program, found: Learner) -> None:
    others = (given for given in arguments(found.call) if given not in found.tables)
    require(
        all(facts.is_figure(program, given) for given in others),
        "another argument of the fit may hold all rows",
    )
    require(not program.view(has_many_components), "fewer rows may not give that many components")
    _require_indexable(program, found.data, [receiver(found.call)])
    if found.labels and step_classes(program, receiver(found.call)) & having("give-a-column-for-each-class"):
        cuts = (cut for fit in program.analysis.workflow.fits for cut in fit.rows.cuts)
        is_mixed = any(cut.split.shuffled for cut in cuts) and not has_rare_class(program, found.labels)
        require(is_mixed, "the training rows may lack a class, and the result a column")
    if _varies_in_width(program, receiver(found.call)):
        require(not counts_columns(program, found.call), _OTHER_COLUMNS)


def _varies_in_width(program: Program, step: ast.expr) -> bool:
    made = constructor(program, step)
    if made is None or argument(made, None, "vocabulary", "categories", "num_words"):
        return False
    is_share = isinstance(getattr(argument(made, 0, "n_components"), "value", None), float)
    return is_share or not step_classes(program, step).isdisjoint(known.VARYING_WIDTH)


def _divided_by(program: Program, found: Learner) -> list[ast.expr]:
    return [
        outer.right
        for use in _uses(program, found.call, _MOST_STEPS)
        for outer in program.ancestors(use)
        if isinstance(outer, ast.BinOp) and isinstance(outer.op, ast.Div) and program.within(use, outer.right)
    ]


def _divisors(program: Program, found: Learner) -> list[ast.expr]:
    """The spreads of a frame's columns where they divide. A constant column is to be divided by one."""
    is_method = found.kind == "statistic" and not program.callee(found.call) and found.name != "describe"
    is_frame = facts.container(program, found.data) == "pandas" and facts.has_columns(program, found.data)
    uses = _uses(program, found.call, _MOST_STEPS)
    divisors = _divided_by(program, found)
    is_frame &= not any(isinstance(outer, ast.Lambda) for outer in program.ancestors(found.call))
    is_plain = all(
        isinstance(each, ast.Name | ast.Call | ast.BinOp) and "values" not in ast.unparse(each)
        for each in divisors
    )
    is_shift = found.name == "min" and not any(
        method_name(each) in ("div", "divide") for each in _around(program, uses)
    )
    require(is_method and is_frame and is_plain and (divisors or is_shift), _CONSTANT)
    return divisors


def _may_hold_indicators(program: Program, found: Learner) -> bool:
    """A column of zeros and ones has no spread in the rows that lack its one."""
    seen = facts.observed(program, found.data)
    is_picked = isinstance(program.variables.resolved(found.data), ast.Subscript | ast.Attribute)
    if is_picked and seen and all(each.column and "_" not in each.column for each in seen):
        return False
    is_divisor = found.name == "zscore" or _is_divided(program, _uses(program, found.call, _MOST_STEPS))
    made = (each.site.node for each in upstream(program.graph, program.statement(found.call)) if is_divisor)
    return any(_makes_indicators(program, node) for node in made if node in program)


def _makes_indicators(program: Program, node: ast.AST) -> bool:
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
        tests = (each for each in ast.walk(node.value) if not _picks_rows(program, each))
        is_tested = any(isinstance(e, ast.Compare) or method_name(e) in having("make-flags") for e in tests)
        return is_tested or isinstance(node.value, ast.Constant)
    if method_name(node) in known.APPLYING_METHODS:
        return not step_classes(program, receiver(node)).isdisjoint(
            known.SPARSE_STEPS | having("make-indicators")
        )
    return facts.called(program, node) in having("make-indicators")


def _picks_rows(program: Program, test: ast.AST) -> bool:
    """Whether a condition chooses between values of the data, and is no value itself."""
    user = program.parent(test)
    if isinstance(user, ast.Call) and method_name(user) == "where":
        return not all(isinstance(choice, ast.Constant) for choice in user.args[1:])
    return isinstance(user, ast.Subscript)


def _is_repeatable(program: Program, table: ast.expr) -> bool:
    return not any(
        method_name(node) in ("pop", "sample") or program.calls.function(node) for node in ast.walk(table)
    )


def _around(program: Program, uses: list[ast.expr]) -> list[ast.expr]:
    return [outer for use in uses for outer in program.ancestors(use) if isinstance(outer, ast.expr)]


def _is_divided(program: Program, uses: list[ast.expr]) -> bool:
    holders = [*_around(program, uses), *map(program.statement, uses)]
    return any(
        isinstance(getattr(outer, "op", None), ast.Div | ast.Pow) or method_name(outer) in ("div", "divide")
        for outer in holders
    )


def _tolerates_outliers(program: Program, found: Learner) -> bool:
    """An extreme may scale, fill or clip. As a bin edge or a shift it must bound all rows."""
    uses = _uses(program, found.call, _MOST_STEPS)
    around = _around(program, uses)
    is_edge = any(program.callee(outer).rpartition(".")[2] in having("take-edges") for outer in around)
    if is_edge and found.name not in having("relate-columns"):
        return False
    names = _taken_from_summary(around) if found.name == "describe" else {found.name}
    if found.name.endswith(("percentile", "quantile")) and any(is_constant(a, 0) for a in found.call.args):
        names = {"min"}
    if names.isdisjoint(_EXTREMES) or any(method_name(outer) in ("fillna", "clip") for outer in around):
        return True
    is_shift = any("min" in name for name in names)
    is_refused = needs_positive_numbers if is_shift else meets_bounded_domain
    return (_is_divided(program, uses) or _is_offset(program, found)) and not is_refused(program, found.call)


def _is_offset(program: Program, found: Learner) -> bool:
    """`X - X.min()`, unless the result may be codes: labels, or positions in a table."""
    user = program.parent(found.call)
    if "min" not in found.name or not isinstance(getattr(user, "op", None), ast.Sub):
        return False
    later = set(later_code(program, found.call))
    is_label = any(
        mark.site.node is found.call for fit in program.analysis.workflow.fits for mark in fit.labels.marks
    )
    keys = (node.slice for node in later if isinstance(node, ast.Subscript))
    is_cast = any(method_name(node) == "astype" for node in later)
    return not is_label and not is_cast and not any(facts.aligned(program, key, found.data) for key in keys)


def _taken_from_summary(around: list[ast.expr]) -> set[str]:
    """The figures that are read off `describe()`. Its counts would shrink with the rows."""
    keys = (key for outer in around if isinstance(outer, ast.Subscript) for key in ast.walk(outer.slice))
    words = {str(key.value) for key in keys if isinstance(key, ast.Constant)}
    words.update(outer.attr for outer in around if isinstance(outer, ast.Attribute))
    require(
        words & _DESCRIBED and not words & having("summary-counts"), "a count may be read off the summary"
    )
    return words & _DESCRIBED


def _uses(program: Program, node: ast.expr, steps: int) -> list[ast.expr]:
    """A value, and the reads of the names that it goes into."""
    statement = program.statement(node)
    uses = [node]
    if isinstance(statement, ast.Assign) and steps:
        for target in ast.walk(statement.targets[0]):
            if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store):
                value = program.variables.assigned(target) or statement.value
                is_table = not facts.is_figure(program, value) and not isinstance(value, ast.List)
                readers = [] if is_table else program.variables.readers(target)
                uses += [use for read in readers for use in _uses(program, read, steps - 1)]
    return uses


def _require_indexable(program: Program, table: ast.expr, steps: list[ast.expr]) -> bool:
    """A vectorizer takes any iterable of texts. Gives whether one of the steps is a vectorizer."""
    if all(step_classes(program, step).isdisjoint(known.TEXT_STEPS) for step in steps):
        return False
    source = program.calls.resolved(table)
    is_lazy = (
        isinstance(source, ast.GeneratorExp | ast.Dict | ast.DictComp | ast.SetComp)
        or program.callee(source) in having("give-iterables")
        or method_name(source) in ("values", "keys")
    )
    is_known = isinstance(source, ast.Subscript | ast.List | ast.ListComp) or facts.container(program, table)
    require(is_known and not is_lazy, f"a splitter may not be able to index `{program.text(table)}`")
    return True


def make_divisible(editor: Editor, table: ast.expr, steps: list[ast.expr]) -> None:
    """A splitter now gets the table that went into these steps."""
    if _require_indexable(editor.program, table, steps):
        avoid_arrow(editor, table)


def avoid_arrow(editor: Editor, column: ast.expr) -> None:
    """In pandas 3 the `values` of a text column are an Arrow array, which a splitter cannot index."""
    program = editor.program
    require(getattr(program.calls.resolved(column), "attr", "") != "array", "a splitter may not index it")
    for maker in {site.node for each in facts.alignments(program, column) for site in each.holders}:
        if getattr(maker, "attr", "") == "values" and not facts.has_columns(program, maker.value):
            require(maker in program, "its `values` are taken in another file")
            editor.respell(maker, "to_numpy()")
