"""Whether folds can stand for the test rows, with copies of a model that get only rows and labels."""

import ast

from leaklint.rewrites.pipeline.moving import is_cloneable
from leaklint.rewrites.rewrite import Inapplicable, require
from leaklint.rewrites.syntax.nodes import argument, arguments, is_constant, method_name, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.syntax.values import backward_slice
from leaklint.rewrites.tables import facts
from leaklint.rewrites.tables.options import has_fixed_folds, has_per_row_option
from leaklint.rewrites.tables.scarcity import has_many_components, has_many_neighbours
from leaklint.rewrites.tables.sizes import has_typed_length
from leaklint.rewrites.tables.steps import spellings
from leaklint.rewrites.tables.vocabulary import PREDICTING_STEPS, UNSEEN_CATEGORIES
from leaklint.rewrites.traits import having
from leaklint.workflow.events import Prediction
from leaklint.workflow.rows import Rows


def check_foldable(program: Program, prediction: Prediction) -> None:
    assert prediction.fit is not None and prediction.features.rows is not None
    call, fit = prediction.site.node, prediction.fit.site.node
    _check_rows(prediction.fit.rows, prediction.features.rows)
    require(call in program and fit in program, "the model is fitted or applied in another file")
    require(method_name(call) in having("predict") and method_name(fit) == "fit", "it is not an estimator")
    require(prediction.fit.made.node in program, "the model is made in another file")
    program.view(_check_settings, prediction.fit.made.node)
    words = " ".join(map(str, program.view(spellings) | program.view(facts.words)))
    is_stopped = any(part in words for part in having("need-watched-rows"))
    idle = ("X", "y", "verbose", *["eval_set"] * (not is_stopped))
    is_plain = all(given.arg in idle for given in fit.keywords) and len(fit.args) < 3
    require(is_plain, "the fit has further arguments")
    require(
        len(arguments(call)) == 1 + (method_name(call) == "score"), "the prediction has further arguments"
    )
    require(_is_whole_model(program, receiver(call), receiver(fit)), "only a part was fitted there")


def _check_rows(trained: Rows, held: Rows) -> None:
    cuts = [cut for cut in trained.cuts_beyond(held) if cut.opposite in held.cuts]
    is_shuffled = any(cut.split.shuffled for cut in cuts)
    require(is_shuffled or not trained.source.timed, "folds would ignore the order in time")
    is_picked = any(cut.split.kind == "mask" and not cut.split.marks for cut in cuts)
    require(not is_picked, "folds would ignore how the test rows were picked")
    require(not any(cut.split.grouped for cut in trained.cuts), "folds would ignore the groups")


def is_network(program: Program, made: ast.AST) -> bool:
    """Its arguments are layers, which the analysis takes for tables."""
    return program.callee(made).startswith(("keras", "tensorflow")) and program.callee(made).endswith(
        ("Model", "Sequential")
    )


def _check_settings(program: Program, made: ast.Call) -> None:
    if not is_cloneable(program, made):  # validation rows are tried next, and their reason says more
        raise Inapplicable("the model may not be one that can be copied")
    nodes = list(backward_slice(program, made, lambda node: method_name(node) == "fit"))
    named = (node for node in nodes if not _is_switched_off(program, node))
    words = {node.arg if isinstance(node, ast.keyword) else getattr(node, "value", None) for node in named}
    require(words.isdisjoint(having("keep-a-fit")), "a copy of the model would differ")
    inside = [node for node in nodes if isinstance(node, ast.Call)]
    classes = {program.callee(call).rpartition(".")[2] for call in inside}
    is_supervised = classes.isdisjoint(PREDICTING_STEPS | having("score-without-labels"))
    require(is_supervised, "folds cannot give the scores of a model without labels")
    changes = program.view(_later_settings)
    is_tied = "precomputed" in program.view(spellings) or any(
        has_fixed_folds(program, each) for each in inside
    )
    is_tied = is_tied or any(
        has_per_row_option(program, each, plain_settings(program, each)) for each in (made, *changes)
    )
    require(not is_tied, "a setting of the model goes with its rows")
    require(not program.view(has_many_components), "a fold may not give that many components")
    require(not has_many_neighbours(program, made), "a fold may have fewer rows than there are neighbours")
    require(not refuses_new_categories(program, inside), "a fold may meet a category that the model refuses")
    if boosters := [call for call in inside if program.callee(call).startswith("catboost.CatB")]:
        settings = (word for call in (*boosters, *changes) for word in call.keywords)
        is_plain = all(_is_plain_setting(program, word) for word in settings)
        require(is_plain and "CatBoost" not in classes, "scikit-learn cannot copy this CatBoost model")


def _is_switched_off(program: Program, setting: ast.AST) -> bool:
    """`warm_start=False`, or its key in a dict."""
    holder = program.parent(setting)
    if isinstance(holder, ast.Dict) and setting in holder.keys:
        pairs = zip(holder.keys, holder.values, strict=True)
        return any(key is setting and is_constant(value, False) for key, value in pairs)
    return isinstance(setting, ast.keyword) and is_constant(setting.value, False)


def plain_settings(program: Program, made: ast.Call) -> list[ast.AST | None]:
    """Variables that hold one number or word, though scores may have chosen it."""
    given = [
        *made.args,
        *(word.value for word in made.keywords if word.arg and word.arg not in having("per-row-options")),
    ]
    names = (each for each in given if isinstance(each, ast.Name) and not has_typed_length(program, each))
    return [name for name in names if facts.is_figure(program, name)]


def refuses_new_categories(program: Program, parts: list[ast.Call]) -> bool:
    encoders = (
        call for call in parts if program.callee(call).endswith((*UNSEEN_CATEGORIES, "CategoricalNB"))
    )
    return not all(
        argument(call, None, "handle_unknown", "categories", "min_categories") for call in encoders
    )


def _later_settings(program: Program) -> list[ast.Call]:
    return [
        node for node in program.nodes if isinstance(node, ast.Call) and method_name(node) == "set_params"
    ]


def _is_plain_setting(program: Program, word: ast.keyword) -> bool:
    is_listed = isinstance(program.calls.resolved(word.value), ast.List | ast.Dict | ast.ListComp)
    is_named = word.arg is not None and "features" not in word.arg and "weights" not in word.arg
    return is_named and facts.is_figure(program, word.value) and not is_listed


def _is_whole_model(program: Program, applied: ast.expr, fitted: ast.expr) -> bool:
    """False for a step taken out of a pipeline, and for a pipeline put together from fitted steps."""
    made, fitted = program.calls.resolved(applied), program.calls.resolved(fitted)
    is_pipeline = program.callee(fitted).endswith(("Pipeline", "make_pipeline"))
    if is_pipeline or "best_estimator_" in ast.unparse(made):
        return not isinstance(made, ast.Subscript) and "steps" not in ast.unparse(made).partition("(")[0]
    return not program.callee(made).endswith(("Pipeline", "make_pipeline"))
