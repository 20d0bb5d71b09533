"""What it takes to run a chain of steps somewhere else, on fewer rows."""

import ast

from leaklint.rewrites.pipeline.chain import MODE, PipelineStep, StandIn, is_part_of, picked_rows, route
from leaklint.rewrites.rewrite import Unproven, require
from leaklint.rewrites.syntax.editor import Editor, substituted
from leaklint.rewrites.syntax.nodes import argument, arguments, is_constant, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice, classes_in_slice, holds_at, same_value
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.samplers import has_fixed_counts
from leaklint.rewrites.tables.scarcity import has_many_components
from leaklint.rewrites.tables.sizes import largest_count
from leaklint.rewrites.tables.steps import (
    additions,
    constructor,
    needs_positive_numbers,
    spellings,
    step_class,
    usual_names,
)
from leaklint.rewrites.tables.vocabulary import COLUMN_WISE_STEPS, COMPOSITE_STEPS, UNSEEN_CATEGORIES
from leaklint.rewrites.traits import having

_WHOLE_PIPELINES = frozenset({"Pipeline", "make_pipeline"})
_MEET_NEW_VALUES = COMPOSITE_STEPS.union(UNSEEN_CATEGORIES, ["MinMaxScaler"])


def class_of(program: Program, step: PipelineStep) -> str:
    if isinstance(step.maker, StandIn):
        return step.maker.qualified
    return program.callee(constructor(program, step.maker))


def is_cloneable(program: Program, made: ast.AST) -> bool:
    return program.callee(made).startswith(tuple(having("cloneable")))


def step_name(program: Program, step: PipelineStep) -> str:
    """The user's name for a step, or else the usual one for its class."""
    if isinstance(step.maker, ast.Name):
        return step.maker.id
    if isinstance(step.maker, StandIn) and step.maker.name:
        return step.maker.name
    return usual_names(class_of(program, step).rpartition(".")[2])[0]


def can_refit(program: Program, step: PipelineStep) -> bool:
    """Whether a step can be fitted on a fold's training rows and applied to its other rows."""
    if isinstance(step.maker, StandIn):
        return True
    made, name = constructor(program, step.maker), class_of(program, step)
    assert step.fit is not None
    if made is None or len(arguments(step.fit)) > 1 + (step.labels is not None):
        return False
    if is_constant(argument(made, None, "copy"), False) or argument(made, None, "prefit"):
        return False
    if step.resamples:
        return name.startswith("imblearn.") and not has_fixed_counts(program, made)
    if name.startswith("category_encoders.") or name == "sklearn.preprocessing.TargetEncoder":
        return True
    try:
        additions(program, step.maker)
    except Unproven:
        return False
    return True


def check_chain(editor: Editor, steps: list[PipelineStep], labels: ast.expr | None, model: ast.expr) -> None:
    """Doubts a chain that would not do the same inside a pipeline that ends in `model`."""
    program = editor.program
    require(not program.view(has_many_components), "a fold may not give that many components")
    require(
        all(map(_says_it_is_fitted, backward_slice(program, model))),
        "a pipeline cannot tell that the model is fitted",
    )
    has_sampler = any(step.resamples for step in steps)
    later: list[ast.expr] = [model]
    for step in reversed(steps):
        require(can_refit(program, step), "a step may not work on a fold")
        kind = class_of(program, step).rpartition(".")[2]
        require(not has_sampler or kind not in _WHOLE_PIPELINES, "samplers do not mix with sub-pipelines")
        if step.resamples:
            way = route(program, labels) if labels else None
            require(way and way.source is step.applied and way.part == 1, "the labels are not resampled")
            labels = step.labels
        elif step.labels is not None:
            require(labels and _same_labels(program, step.labels, labels), "a step saw other labels")
        if not step.resamples and (step.route.is_framed or not step.fit):
            require(not any(reads_names(program, user) for user in later), "column names would be lost")
        if not step.fit and not step.is_by_column:
            require(not _may_mix_labels(program, step.rows), "scikit-learn refuses labels of mixed types")
        if kind not in COLUMN_WISE_STEPS and not step.resamples and not _has_typed_width(program, step):
            require(not _reads_width(program, step, later), "the model is as wide as the step's result")
        if kind == "MinMaxScaler" and not step.fit:
            require(not needs_positive_numbers(program, step.applied), "a value may fall below the range")
        if kind == "SimpleImputer" and not step.fit and not step.is_by_column:
            is_text = step.strategy == MODE and any(
                isinstance(each.maker, ast.expr)
                and step_class(program, each.maker) not in COLUMN_WISE_STEPS
                and not each.resamples
                for each in steps
            )
            require(not is_text, "the table may hold text")
            composite = _WHOLE_PIPELINES & classes_in_slice(program, later[0])
            require(not composite, "the table may hold text")
        if isinstance(step.maker, ast.expr):
            later.insert(0, step.maker)


def _says_it_is_fitted(node: ast.AST) -> bool:
    """A class with a `fit` of its own has to set a field such as `self.coef_`."""
    inside = [*ast.walk(node)] if isinstance(node, ast.ClassDef) else []
    fields = (
        each.attr for each in inside if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store)
    )
    return not any(getattr(each, "name", "") == "fit" for each in inside) or any(
        name.endswith("_") for name in fields
    )


def _same_labels(program: Program, seen: ast.expr, labels: ast.expr) -> bool:
    whole = picked_rows(program, program.variables.resolved(labels))
    wholes = [labels, *(whole or ())[:1]]
    return any(same_value(program, seen, each) or is_part_of(program, seen, each) for each in wholes)


def _may_mix_labels(program: Program, table: ast.expr) -> bool:
    """Whether a frame with numbered columns may have been joined to one with names."""
    calls = [node for node in backward_slice(program, table) if isinstance(node, ast.Call)]
    is_numbered = any(
        program.callee(call) == "pandas.DataFrame"
        and len(arguments(call)) == 1
        and not isinstance(arguments(call)[0], ast.Dict)
        for call in calls
    )
    return is_numbered and any(facts.called(program, call) in having("join-columns") for call in calls)


def _has_typed_width(program: Program, step: PipelineStep) -> bool:
    made = constructor(program, step.maker) if isinstance(step.maker, ast.expr) else None
    return not made or bool(
        largest_count(program, argument(made, 0, "n_components", "k")) or argument(made, None, "k")
    )


def _reads_width(program: Program, step: PipelineStep, users: list[ast.expr]) -> bool:
    """Whether `X.shape[1]` of all the prepared rows shapes a model, which may get other columns in a fold."""
    nodes = (node for user in users for node in backward_slice(program, user))
    sizes = (node for node in nodes if isinstance(node, ast.Attribute) and node.attr in ("shape", "columns"))
    widths = (size for size in sizes if not ast.unparse(program.parent(size) or size).endswith("[0]"))
    return any(route(program, size.value).source is step.applied for size in widths)


def reads_names(program: Program, user: ast.expr) -> bool:
    """A setting may also come from a grid or a dict, and the user's own class may do anything."""
    words = program.view(spellings) - program.view(facts.words)  # the file's strings
    made = list(backward_slice(program, user))
    words |= {node.arg for node in made if isinstance(node, ast.keyword)}
    is_own = any(isinstance(node, ast.ClassDef) for node in made)
    return bool(
        is_own
        or words & having("name-columns-by-setting")
        or classes_in_slice(program, user) & having("read-column-names")
    )


def labels_before(steps: list[PipelineStep]) -> ast.expr | None:
    """The labels that went into the first sampler."""
    return next((step.labels for step in steps if step.resamples), None)


def spelled_out(editor: Editor, step: PipelineStep, at: ast.AST) -> str:
    """How to write a step at `at`: by its name if that holds there, or else as a new object."""
    program, maker = editor.program, step.maker
    if isinstance(maker, StandIn):
        if maker.name:
            return maker.name
        strategy = f"strategy={editor.quoted(maker.strategy, at)}" if maker.strategy else ""
        given = program.text(maker.function) if maker.function else strategy
        return f"{editor.imported(maker.qualified, at)}({given})"
    if not holds_at(program, maker, at) and isinstance(maker, ast.Name):
        binding = program.variables.definition(maker)
        made = program.variables.assigned(binding)
        require(made and not program.variables.variable(maker.id, maker).changes, "the step is changed")
        maker = made or maker
        if method_name(maker) == "fit":
            maker = receiver(maker)
    require(holds_at(program, maker, at), "the step cannot be made there")
    return made_anew(editor, maker)


def made_anew(editor: Editor, maker: ast.expr) -> str:
    """A copy of the code that makes a step, with the arguments that new rows need."""
    program, edits = editor.program, dict[ast.AST, str]()
    for call, added in sorted(_missing(program, maker).items(), key=lambda each: len(program.text(each[0]))):
        head = substituted(program, call, edits)[:-1].rstrip().removesuffix(",")
        require("#" not in head, "a comment is in the way")
        edits[call] = f"{head}{', ' * bool(arguments(call))}{added})"
    return editor.copied(maker, edits)


def prepare_named_steps(editor: Editor, steps: list[PipelineStep]) -> None:
    """Gives those arguments to the steps and their parts where they are made under a name."""
    program, makers = editor.program, [step.maker for step in steps if isinstance(step.maker, ast.expr)]
    needed = {call: added for maker in makers for call, added in _missing(program, maker).items()}
    for call, added in needed.items():
        if not any(program.within(call, maker) for maker in makers):
            editor.add_argument(call, added)


def _missing(program: Program, maker: ast.expr) -> dict[ast.Call, str]:
    found: dict[ast.Call, list[str]] = {}
    is_open = step_class(program, maker) in _MEET_NEW_VALUES
    for call, text in dict.fromkeys(additions(program, maker) if is_open else ()):
        found.setdefault(call, []).append(text.replace('"', program.quote))
    return {call: ", ".join(texts) for call, texts in found.items()}
