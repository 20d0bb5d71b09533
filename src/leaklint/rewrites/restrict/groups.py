"""Statistics by group and counts of values. A group that the training rows lack gets the overall figure."""

import ast
import re

from leaklint.checks.leak import Leak
from leaklint.rewrites.hoist.choosing import selector_for
from leaklint.rewrites.hoist.positions import NamedPositions
from leaklint.rewrites.hoist.selector import TrainingRowsWriter
from leaklint.rewrites.plans.slices import chop
from leaklint.rewrites.restrict.aggregates import (
    Aggregate,
    GroupStatistic,
    aggregate_uses,
    group_statistic,
    left_table,
)
from leaklint.rewrites.restrict.counterparts import shape, training_names
from leaklint.rewrites.restrict.in_place import finished
from leaklint.rewrites.restrict.narrowing import has_room_above
from leaklint.rewrites.restrict.statistics import may_change
from leaklint.rewrites.restrict.subsets import training_rows
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, require
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.nodes import (
    argument,
    arguments,
    is_constant,
    is_text,
    method_name,
    operand,
    receiver,
    same,
)
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.columns import column_key, listed_names, literal_names, may_touch
from leaklint.rewrites.tables.sizes import later_code
from leaklint.rewrites.tables.widths import named_columns, names_dummies
from leaklint.rewrites.traits import having

_COUNTS = "The counts are now those of the training rows, and so smaller"
_ENCODED = (
    "The means of the label now come from scikit-learn's `TargetEncoder`, smoothed and out of random folds"
)


def learn_groups_from_training_rows(program: Program, leak: Leak) -> Rewrite:
    editor, found = Editor(program), group_statistic(program, leak.site.node)
    if found is None:
        raise Inapplicable
    uses = aggregate_uses(program, found)
    selector = selector_for(editor, leak, found.table, frozenset(uses.merges if uses else ()))
    rows = training_rows(selector, found.table, program.text(found.table), takes_subsets=False)
    if rows is None or facts.container(program, found.table) != "pandas":
        raise Unproven("the training rows cannot be picked from the table that it learns from")
    is_label = leak.level == "error" or _is_label(program, found, leak)
    if uses is None:
        require(not is_label, "a statistic of the label has to be taken out of fold")
        (_for_every_value if found.name == "value_counts" else _for_every_group)(editor, found, rows)
        return finished(selector, leak)
    if found.is_count:
        _check_counts(editor, found, uses)
    if is_label:
        _encode_target(selector, found, uses, rows)
    else:
        _with_fallback(editor, found, uses, rows)
    return finished(selector, leak)


def take_groups_from_counterpart(program: Program, leak: Leak) -> Rewrite:
    """`test.groupby(key)[column].transform("mean")` looks up the training side's figures instead."""
    editor, found = Editor(program), group_statistic(program, leak.site.node)
    if found is None or not found.is_per_row or found.is_count or not isinstance(found.table, ast.Name):
        raise Inapplicable
    require(facts.container(program, found.table) == "pandas", "the table may not be a frame")
    read = ast.List([*filter(None, (found.keys, found.column))])
    train = next(iter(training_names(program, leak, found.table)), None)
    if train is None or found.column is None or not _is_alike(program, found, train, read):
        raise Unproven("the two sides were prepared differently")
    _with_fallback(editor, found, Aggregate([], [], []), train)
    return editor.finish(group=leak.evaluations[0].train.source)


def _is_alike(program: Program, found: GroupStatistic, train: str, read: ast.List) -> bool:
    """Whether the training side took the same figures, and both went through the same changes otherwise."""
    assert isinstance(found.table, ast.Name)
    statement, held = program.statement(found.call), found.table.id

    def form(node: ast.AST, side: str) -> str:
        return re.sub(rf"\b{side}\b", "", ast.unparse(program.statement(node)))

    def past(side: str) -> list[str]:
        variable = program.variables.variable(side, statement)
        touching = (each for each in variable.changes if may_touch(program, each, read))
        handed = (each for each in variable.reads if may_change(program, program.parent(each)))
        steps = (*variable.bindings[1:], *touching, *handed)
        return [form(each, side) for each in steps if program.position(each) < program.position(statement)]

    own, reads = form(statement, held), program.variables.variable(train, statement).reads
    is_mirrored = any(program.dominates(each, statement) and form(each, train) == own for each in reads)
    # A fill with a group's centre leaves that centre as it was.
    is_fill = (found.fills or "fillna" in own) and found.name in having("centres")
    return is_mirrored and [each for each in past(train) if not (is_fill and each == own)] == past(held)


def _check_counts(editor: Editor, found: GroupStatistic, uses: Aggregate) -> None:
    """Smaller counts serve as well as a feature, or to rank values. Held against a limit they do not."""
    program = editor.program
    counted = literal_names(program, found.keys or column_key(program, found.table)) or ()
    require(
        not (uses.others and names_dummies(program, found.call, counted)),
        "later code reads a dummy by its name",
    )
    stores = (program.statement(place) for place in (found.call, *uses.maps))
    targets = (target for store in stores for target in getattr(store, "targets", ()))
    holders = {ast.unparse(getattr(target, "slice", target)).strip("'") for target in targets}
    tests = (node for node in later_code(program, found.call) if isinstance(node, ast.Compare))
    is_limited = any(
        program.within(found.call, test) or any(each in ast.unparse(test) for each in holders)
        for test in tests
        if not isinstance(test.ops[0], ast.In | ast.NotIn)
    )
    editor.expect(found.is_share or not (is_limited or uses.merges), _COUNTS)


def _is_label(program: Program, found: GroupStatistic, leak: Leak) -> bool:
    """By the column that the models are given as labels, whatever the analysis made of the grouping."""
    fits = (evaluation.fit.site.node for evaluation in leak.evaluations if evaluation.fit)
    given = (argument(fit, 1, "y") for fit in fits if isinstance(fit, ast.Call))
    return any(same(shape(program, labels).key, found.column) for labels in given if labels and found.column)


def _with_fallback(editor: Editor, found: GroupStatistic, uses: Aggregate, rows: str) -> None:
    program, statement = editor.program, editor.program.statement(found.call)
    require(has_room_above(program, found.call), "there is no room for a line that names the figures")
    overall = f"{rows}{found.column_text(program)}.{found.name}()"
    if found.is_count:  # a new value occurs once, and zero would break a logarithm or a ratio
        overall = f"1 / {editor.builtin('len', statement)}({rows})" if found.is_share else "1"
    if found.is_per_row:
        name = editor.fresh(*_names(program, found))
        grouped = substituted(program, receiver(found.call), {found.table: rows})
        editor.insert_before(statement, f"{name} = {grouped}.{found.name}()", above_comments=False)
        figures = f"{found.key_text(program)}.map({name}){_as_numbers(program)}.fillna({overall})"
        own = f"{operand(program.text(found.table))}{found.column_text(program)}"
        editor.replace(found.call, f"{own}.fillna({figures})" if found.fills else figures)
        return
    editor.replace(found.table, rows)
    if not found.is_count and (uses.maps or uses.merges):
        name = editor.fresh(
            f"overall_{found.name}", f"train_{found.name}", f"overall_{_names(program, found)[0]}"
        )
        editor.insert_before(statement, f"{name} = {overall}", above_comments=False)
        overall = name
    for call in uses.maps:
        editor.wrap(call, "", f"{_as_numbers(program)}.fillna({overall})")
    for call in uses.merges:
        _keep_every_row(editor, call)
        editor.wrap(call, "", f".fillna({{{program.quoted(_merged_column(program, found))}: {overall}}})")


def _for_every_value(editor: Editor, found: GroupStatistic, rows: str) -> None:
    """The counts keep a place for each value. One that the training rows lack counts once."""
    program, column = editor.program, receiver(found.call)
    counted = {each.column for each in facts.observed(program, column)}
    require(
        None not in counted and not arguments(found.call),
        "a value may have no training rows, and its count is looked up",
    )
    is_named = names_dummies(program, found.call, counted) or _names_a_value(program, found.call)
    require(not is_named, "later code reads a dummy by its name")
    require(has_room_above(program, found.call), "the values are counted anew for each row")
    editor.caveat(_COUNTS)
    editor.replace(found.table, rows)
    values = f"{operand(program.text(column))}.dropna().unique()"
    editor.wrap(found.call, "", f".reindex({values}, fill_value=1).sort_values(ascending=False)")


def _names_a_value(program: Program, counts: ast.Call) -> bool:
    """The dummies of one column go by its values. The word that stands for rare ones is sure to stay."""
    for node in later_code(program, counts):
        given = facts.operands(node)[:2] if program.callee(node) == "pandas.get_dummies" else []
        if any(seen.column for each in given for seen in facts.observed(program, each)):
            texts = filter(is_text, backward_slice(program, node))
            merged = {
                each.value
                for each in texts
                if isinstance(program.parent(each), ast.IfExp | ast.Call | ast.Assign)
            }
            users = (
                user
                for user in later_code(program, node)
                if any(program.variables.resolved(each) is node for each in facts.operands(user))
            )
            if any(named_columns(program, user) - merged for user in users):
                return True
    return False


def _for_every_group(editor: Editor, found: GroupStatistic, rows: str) -> None:
    """The figures keep their shape, for whatever code looks them up."""
    program = editor.program
    call = next((node for node in ast.walk(found.call) if method_name(node) == "groupby"), None)
    is_plain = (
        isinstance(call, ast.Call) and len(arguments(call)) == 1 and method_name(found.call) == found.name
    )
    require(is_plain and not found.is_count, "a group may have no training rows, and its figure is looked up")
    assert call is not None
    require(has_room_above(program, found.call), "there is no room for a line that names the figures")
    groups, overall = editor.fresh("groups", "all_groups"), editor.fresh(f"overall_{found.name}")
    picked = substituted(program, receiver(found.call), {call: rows})
    lines = (
        f"{groups} = {editor.copied(call)}.size().index",
        f"{overall} = {picked}.{found.name}({'' if found.column else 'numeric_only=True'})",
    )
    editor.insert_before(program.statement(call), "\n".join(lines), above_comments=False)
    editor.replace(found.table, rows)
    editor.wrap(found.call, "", f".reindex({groups}).fillna({overall})")


def _as_numbers(program: Program) -> str:
    """Mapping a categorical column gives a categorical one, which takes no new value."""
    texts = {node.value for node in program.nodes if isinstance(node, ast.Constant)}
    is_possible = "category" in texts or not program.view(facts.words).isdisjoint(having("make-categoricals"))
    return ".astype(float)" if is_possible else ""


def _names(program: Program, found: GroupStatistic) -> list[str]:
    words = [
        re.sub(r"\W+", "_", program.text(part)).strip("_").lower()
        for part in (found.column, found.keys)
        if part
    ]
    wishes = [f"{'_by_'.join(words)}", f"{found.name}_{'_by_'.join(words)}"]
    wishes = wishes if found.name in having("centres") else wishes[1:]
    return [wish for wish in wishes if wish.isidentifier() and "_by_" in wish] or [f"group_{found.name}s"]


def _keep_every_row(editor: Editor, merge: ast.Call) -> None:
    how = argument(merge, None, "how")
    if how is None and method_name(merge) == "join":
        return
    require(
        how is None or is_constant(how, "left") or is_constant(how, "inner"),
        "the figures are joined in an unusual way",
    )
    if how is None:
        editor.add_argument(merge, f"how={editor.program.quoted('left')}")
    elif not is_constant(how, "left"):
        editor.replace(how, editor.program.quoted("left"))
    editor.expect(is_constant(how, "left"), "Rows whose group is missing now stay in the table")


def _merged_column(program: Program, found: GroupStatistic) -> str:
    """The name that the figures are given last on their way to a merge."""
    label = found.label
    for node in later_code(program, found.call):
        if isinstance(node, ast.Call) and method_name(node) in ("merge", "join"):
            match argument(node, None, "suffixes"), found.column:
                case ast.Tuple(elts=[ast.Constant(value=""), ast.Constant(value=str(end))]), ast.Constant(
                    value=str(own)
                ):
                    label = label or own + end
            break
        match node:
            case ast.Assign(
                targets=[ast.Attribute(attr="columns")],
                value=ast.List(elts=[_, ast.Constant(value=str(last))]),
            ):
                label = last
        if isinstance(node, ast.Call) and method_name(node) in having("name-figures"):
            name = argument(node, 0, "name", "columns")
            name = name.values[0] if isinstance(name, ast.Dict) and len(name.values) == 1 else name
            label = str(name.value) if isinstance(name, ast.Constant) else label
    if label is None:
        raise Unproven("the name of the merged column is not written out")
    return label


def _encode_target(selector: TrainingRowsWriter, found: GroupStatistic, uses: Aggregate, rows: str) -> None:
    """Means of the training rows' own labels would still leak into them, so they are taken out of fold."""
    editor, program = selector.editor, selector.program
    places = [found.call] if found.is_per_row else [*uses.maps, *uses.merges]
    is_mean = found.name == "mean" and not found.fills
    own = [place for place in places if place is found.call or selector.covers(left_table(place))]
    if not isinstance(selector, NamedPositions) or not is_mean or len(own) != 1:
        raise Unproven("a statistic of the label has to be taken out of fold")
    place, table = own[0], program.text(found.table)
    is_near = program.function(place) is program.function(found.call) and has_room_above(program, place)
    require(
        is_near and program.variables.same_at(found.call, place),
        "the table changes before the means are used",
    )
    editor.caveat(_ENCODED)
    column = _merged_column(program, found) if place in uses.merges else ""
    values = editor.fresh(column if column.isidentifier() else "encoded", "encoded", "rates")
    lines = _encoding_lines(selector, found, values, rows)
    editor.insert_before(program.statement(place), "\n".join(lines), above_comments=False)
    if column:
        require(column.isidentifier(), "the name of the merged column is not a plain word")
        editor.replace(place, f"{operand(program.text(left_table(place)))}.assign({column}={values})")
    else:
        editor.replace(place, f"{editor.imported('pandas.Series', place)}({values}, index={table}.index)")
    maps, merges = ([each for each in used if each is not place] for used in (uses.maps, uses.merges))
    others = Aggregate(maps, merges, uses.others)
    if any(others):  # tables of new rows, and what is shown, get the plain means of the training rows
        _with_fallback(editor, found, others, rows)
    elif program.statement(found.call) is not program.statement(place):
        for statement in _only_behind(program, found.call, place):
            editor.discard(statement)


def _only_behind(program: Program, means: ast.Call, place: ast.Call) -> list[ast.stmt]:
    """The statements that take the means and bring them into shape."""
    nodes = [means, *(each.site.node for each in chop(program.graph, means, place))]
    return [
        each for each in dict.fromkeys(map(program.statement, nodes)) if each is not program.statement(place)
    ]


def _encoding_lines(selector: NamedPositions, found: GroupStatistic, values: str, rows: str) -> list[str]:
    editor, program, at = selector.editor, selector.program, found.call
    assert found.keys is not None
    table, encoder = program.text(found.table), editor.fresh("encoder", "target_encoder")
    names = listed_names(program, found.keys) or []
    lines, keys = [], program.text(found.keys)
    if len(names) > 1:
        keys = editor.fresh("groups", "group_numbers")
        lines.append(f"{keys} = {table}.groupby({program.text(found.keys)}).ngroup().to_frame()")
    else:
        keys = f"{table}[[{program.quoted(names[0]) if names else keys}]]"
    train, test = selector.rows, selector.other_side()
    made, labels = (
        editor.imported("sklearn.preprocessing.TargetEncoder", at),
        f"{rows}{found.column_text(program)}",
    )
    return [
        *lines,
        f"{encoder} = {made}(target_type={program.quoted('continuous')})",
        f"{values} = {editor.imported('numpy.empty', at)}({editor.builtin('len', at)}({table}))",
        f"{values}[{train}] = {encoder}.fit_transform({keys}.iloc[{train}], {labels})[:, 0]",
        f"{values}[{test}] = {encoder}.transform({keys}.iloc[{test}])[:, 0]",
    ]
