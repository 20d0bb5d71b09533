"""Lightning: the trainer calls the hooks of modules, data modules and callbacks."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal

from leaklint.flow.control import looping, naming
from leaklint.flow.effects import estimators, fitting
from leaklint.flow.effects.catalogue import effect
from leaklint.flow.frameworks.driving import (
    as_monitors,
    call_hook,
    defines,
    field,
    keywords_in,
    listed,
    score_on,
    set_field,
    state_of,
    steer_by,
)
from leaklint.flow.libraries.entries import Entry
from leaklint.flow.names import role_hint
from leaklint.flow.python.library_objects import blank_instance
from leaklint.flow.run import Run
from leaklint.flow.tables import scores
from leaklint.flow.tables.conversion import as_table
from leaklint.flow.tables.narrowing import part_called
from leaklint.flow.values import (
    NONE,
    Call,
    Class,
    Const,
    Data,
    Dict,
    Estimator,
    Function,
    Instance,
    Position,
    Scalar,
    Seq,
    Table,
    Value,
    estimator_in,
    labels_of,
    leaves,
    marks_of,
    text_of,
)
from leaklint.workflow.events import Score, Wiring
from leaklint.workflow.marks import lasting, of_kind
from leaklint.workflow.rows import Hint
from leaklint.workflow.site import Site

Stage = Literal["train", "val", "test", "predict"]
ROLES: dict[Stage, Hint] = {"train": "train", "val": "validation", "test": "test", "predict": "test"}
HOOK_WORDS: dict[Stage, str] = {"val": "validation", "test": "test"}
CALLBACK_KEYWORDS = ("callbacks", "checkpoint_callback", "early_stop_callback")
LOADER_SUFFIX = "/dataloader_idx_"


class Log:
    """What `self.log` has received."""

    def __init__(self) -> None:
        self.figures: dict[str, list[Score]] = {}  # by name; empty for a figure of the training rows
        self.written: list[tuple[str, Value]] = []  # by the hook that is running
        self.trained: dict[Class, Value] = {}

    def file(self, rest: list[Score], suffix: str = "") -> None:
        """A figure that could not be followed, such as a metric object, stands for the scores `rest`."""
        for name, value in self.written:
            figures = (of_kind(marks_of(value), Score) or rest) if rest else []
            self.figures[name + suffix] = figures
        self.written = []

    def as_metrics(self, rest: list[Score]) -> Dict:
        metrics = Dict({name: Scalar(frozenset(figures)) for name, figures in self.figures.items()})
        metrics.missing = lambda key: Scalar(frozenset(self.behind(key, rest)))
        return metrics

    def behind(self, monitor: Value, rest: list[Score]) -> list[Score]:
        """The scores that a name stands for. `rest` are all those of the stage."""
        name = text_of(monitor) or ""
        return self.figures.get(name, [] if role_hint(name) == "train" else rest)


@effect("lightning.log", "self name value")
def log(run: Run, call: Call) -> Value:
    given = call.get("name") or NONE
    name = text_of(given)
    named = keywords_in(given) if name is None else {name: call.get("value") or NONE}
    state_of(run, Log).written += named.items()
    scores.note_use(run, marks_of(*call.values[1:]), "shown")
    return NONE


@effect("lightning.save_hyperparameters", "self")
def save_hyperparameters(run: Run, call: Call) -> Value:
    """The arguments of the `__init__` that calls it."""
    settings = {name: value for name, value in run.scope.names.items() if value is not call.first}
    for rest in list(settings.values()):
        settings = keywords_in(rest) | settings
    set_field(run, call.first, "hparams", blank_instance(run, "hparams", settings))
    return NONE


@effect("lightning.load", "self")
def load_checkpoint(run: Run, call: Call) -> Value:
    """The module of that class that was trained last."""
    of = call.first
    scores.note_use(run, marks_of(*call.values[1:]), "applied")
    if not isinstance(of, Class):
        return of
    return state_of(run, Log).trained.get(of) or run.call(of, Call([], call.kwargs))


@effect("lightning.trainer", "self")
def make_trainer(run: Run, call: Call) -> Value:
    """Before Lightning 1.5, two callbacks had keywords of their own."""
    given = (each for keyword in CALLBACK_KEYWORDS for each in listed(call.get(keyword)))
    callbacks = [each for each in given if not isinstance(each, Const)]
    set_field(run, call.first, "callbacks", Seq(callbacks, born=run.tick))
    set_field(run, call.first, "limit_val_batches", call.get("limit_val_batches") or NONE)
    checkpoints = (each for each in callbacks if isinstance(each, Estimator) and each.kind == "checkpoints")
    set_field(run, call.first, "checkpoint_callback", next(checkpoints, Scalar()))
    return NONE


def _begin(run: Run, call: Call, stage: str, loaders: Value | None) -> tuple[Value, Value | None]:
    """Attaches and sets up the module and the data module. Gives the module and the loaders that remain."""
    trainer, data = call.first, call.given("datamodule")
    if isinstance(loaders, Instance) and any(_provides(loaders, each) for each in ROLES):
        data, loaders = loaders, None
    model = call.given("model") or field(trainer, "lightning_module") or run.unknown()
    set_field(run, trainer, "lightning_module", model)
    set_field(run, trainer, "model", model)
    set_field(run, model, "trainer", trainer)
    if data is not None:
        set_field(run, trainer, "datamodule", data)
    for owner in (field(trainer, "datamodule"), model):
        if isinstance(owner, Instance):
            _set_up(run, owner, stage)
    return model, loaders


def _set_up(run: Run, owner: Instance, stage: str) -> None:
    """Where a later stage only repeats the code that made a table, it stays the same table."""
    before = dict(owner.scope.names)
    call_hook(run, owner, "prepare_data")
    call_hook(run, owner, "setup", Const(stage))
    for name, earlier in before.items():
        if _making(earlier) is not None and _making(earlier) == _making(owner.scope.names[name]):
            run.store(owner.scope, name, earlier)


def _making(value: Value) -> Hashable:
    """Equal for tables that the same lines loaded and cut in the same way."""
    held = leaves(value.scope.names.values() if isinstance(value, Instance) else [value])
    rows = [each.rows for each in held if isinstance(each, Data) and each.rows]
    made = [
        (each.source.site.node, each.hint, frozenset((cut.split.site.node, cut.side) for cut in each.cuts))
        for each in rows
    ]
    return tuple(dict.fromkeys(made)) or None


def _provides(owner: Value | None, stage: Stage) -> bool:
    return defines(owner, f"{stage}_dataloader") or field(owner, f"{stage}_dataset") is not None


def _loaders(run: Run, trainer: Value, stage: Stage, given: Value | None) -> list[Value]:
    if given is not None:
        return listed(given)
    data, hook = field(trainer, "datamodule"), f"{stage}_dataloader"
    if isinstance(data, Data) and data.rows is not None:  # a data module that could not be read
        return [Table(part_called(run, data.rows, ROLES[stage]), lasting(data.marks))]
    owner = data if _provides(data, stage) else field(trainer, "lightning_module")
    found = listed(call_hook(run, owner, hook) if defines(owner, hook) else field(data, f"{stage}_dataset"))
    if stage == "val" and _provides(owner, "test"):
        return found  # they may be the test rows, which have no name of their own yet
    return [each if _holds_validation_rows(each) else naming.record_name(run, hook, each) for each in found]


def _holds_validation_rows(loader: Value) -> bool:
    """They stay that in `test_dataloader`, whose name the framework chose and not the author."""
    return isinstance(loader, Data) and loader.rows is not None and loader.rows.hint == "validation"


def _for_each_batch(run: Run, model: Value, hook: str, loader: Value, position: int) -> Value:
    """What a step returns."""
    batch: list[Value] = []
    results: list[Value] = []

    def step() -> None:
        results.append(call_hook(run, model, hook, batch[-1], Position(None), Const(position)))

    if defines(model, hook):
        looping.for_loop(run, as_table(run, loader), batch.append, step)
    return Seq(results, exact=False)


def _train(run: Run, model: Value, loaders: list[Value]) -> None:
    """The rows that the loss reads, or if the step cannot be followed, all rows of the loaders."""
    estimator, start = estimators.estimator_for(run, model), len(run.workflow.fits)
    scores.note_use(run, lasting(model.marks), "applied")
    batches = as_table(run, loaders[0] if len(loaders) == 1 else Seq(loaders))
    run.apply(Entry("gradients"), Call([_for_each_batch(run, model, "training_step", batches, 0)]))
    run.apply(Entry("schedules"), Call([]))
    fits = run.workflow.fits[start:]
    fit = fits[-1] if fits else fitting.fit_model(run, Call([]), estimator, batches, labels_of(batches))
    fitting.adopt(run, estimator, fit)
    for each in run.workflow.fits[start:]:
        each.by_trainer = True
    state_of(run, Log).file([])


def _evaluate(run: Run, model: Value, stage: Stage, loaders: list[Value]) -> list[Score]:
    log, word = state_of(run, Log), HOOK_WORDS[stage]
    found: list[Score] = []
    outputs: Value = NONE
    call_hook(run, model, f"on_{word}_epoch_start")
    for position, loader in enumerate(loaders):
        start = len(run.workflow.scores)
        outputs = _for_each_batch(run, model, f"{word}_step", loader, position)
        figures = [score for score in run.workflow.scores[start:] if score.fits]
        figures = figures or score_on(run, estimators.estimator_for(run, model), loader)
        if len(loaders) > 1:
            written = log.written
            log.file(figures, f"{LOADER_SUFFIX}{position}")
            log.written = written
        log.file(figures)
        found += figures
    start = len(run.workflow.scores)
    if loaders:
        call_hook(run, model, f"{word}_epoch_end", outputs)  # before Lightning 2
        call_hook(run, model, f"on_{word}_epoch_end")
    log.file(found)
    return found + run.workflow.scores[start:]


def _monitors(run: Run, model: Value, callbacks: list[Value]) -> list[tuple[Estimator, Value]]:
    """What stops the training, picks a checkpoint or sets the learning rate, with the name of its figure."""
    known = filter(None, map(estimator_in, callbacks))
    found = [(each, each.call.given("monitor")) for each in known if _steers(each)]
    for settings in leaves([call_hook(run, model, "configure_optimizers")]):
        if isinstance(settings, Dict):
            found += [(each, settings.entries.get("monitor")) for each in _on_plateau(settings)]
    return [(chooser, monitor) for chooser, monitor in found if monitor is not None]


def _steers(callback: Estimator) -> bool:
    return callback.kind == "stoppers" or "keeps-best" in callback.traits


def _on_plateau(settings: Dict) -> list[Estimator]:
    """Any other scheduler ignores its monitor."""
    return [each for each in leaves([settings]) if isinstance(each, Estimator) and each.kind == "stoppers"]


def _validation_slot(run: Run, call: Call) -> tuple[str, Site]:
    """Where the validation rows are handed in: to `fit`, or by a hook."""
    site = run.site()
    owners = (field(call.first, "datamodule"), field(call.first, "lightning_module"))
    hooks = (each.of.find("val_dataloader") for each in owners if isinstance(each, Instance))
    hook = next((each for each in hooks if isinstance(each, Function)), None)
    if hook is None or call.given("validation") is not None:
        return "val_dataloaders", site
    site.cell, site.node = hook.cell, hook.node.body[-1]
    site.statement = site.node
    return "val_dataloader", site


def _watching(chooser: Estimator, monitor: Value) -> tuple[Site, str]:
    figure = f"`{name}`" if (name := text_of(monitor)) else "a score on them"
    return chooser.site, f"`{chooser.call.name}` watches {figure}"


@effect("lightning.fit", "self model training validation datamodule")
def fit(run: Run, call: Call) -> Value:
    trainer, log = call.first, state_of(run, Log)
    model, given = _begin(run, call, "fit", call.given("training"))
    training = _loaders(run, trainer, "train", given)
    validation = _loaders(run, trainer, "val", call.given("validation"))
    if _is_zero(field(trainer, "limit_val_batches")):
        validation = []
    callbacks = leaves(
        filter(None, [field(trainer, "callbacks"), call_hook(run, model, "configure_callbacks")])
    )
    monitors = _monitors(run, model, callbacks)
    slot = _validation_slot(run, call)
    with run.looping():
        _train(run, model, training)
        figures = as_monitors(_evaluate(run, model, "val", validation))
        for name in ("callback_metrics", "logged_metrics"):
            set_field(run, trainer, name, log.as_metrics(figures))
        for hook in ("on_validation_epoch_end", "on_validation_end", "on_train_epoch_end"):
            for callback in callbacks:
                call_hook(run, callback, hook, trainer, model)
        call_hook(run, model, "on_train_epoch_end")
    for callback in callbacks:
        call_hook(run, callback, "on_train_end", trainer, model)
    for chooser, monitor in monitors:
        steer_by(run, log.behind(monitor, figures), Wiring(*slot, (_watching(chooser, monitor),)))
    _rank_checkpoints(run, callbacks, figures)
    if isinstance(model, Instance):
        log.trained[model.of] = model
    return NONE


def _rank_checkpoints(run: Run, callbacks: list[Value], figures: list[Score]) -> None:
    """A callback that keeps every checkpoint chooses nothing until its best one is asked for."""
    for each in callbacks:
        if isinstance(each, Estimator) and each.kind == "checkpoints" and not _steers(each):
            monitor = each.call.given("monitor")
            if monitor and (deciding := state_of(run, Log).behind(monitor, figures)):
                run.edit(each)
                each.marks |= {scores.record_selection(run, "epoch", deciding)}


def _is_zero(setting: Value | None) -> bool:
    return isinstance(setting, Const) and setting.value == 0


def _report(run: Run, call: Call, stage: Stage, command: str) -> Value:
    path = call.given("ckpt_path") or NONE
    takes_best = text_of(path) == "best" or (path is NONE and call.given("model") is None)
    kept = field(call.first, "checkpoint_callback") if takes_best else path
    scores.note_use(run, marks_of(kept or NONE), "applied")
    model, given = _begin(run, call, command, call.given("loaders"))
    figures = _evaluate(run, model, stage, _loaders(run, call.first, stage, given))
    metrics = state_of(run, Log).as_metrics(figures)
    set_field(run, call.first, "callback_metrics", metrics)
    return Seq([metrics], exact=False)


@effect("lightning.validate", "self model loaders")
def validate(run: Run, call: Call) -> Value:
    return _report(run, call, "val", "validate")


@effect("lightning.test", "self model loaders")
def test(run: Run, call: Call) -> Value:
    return _report(run, call, "test", "test")


@effect("lightning.predict", "self model loaders datamodule")
def predict(run: Run, call: Call) -> Value:
    model, given = _begin(run, call, "predict", call.given("loaders"))
    estimator = estimators.estimator_for(run, model)
    loaders = _loaders(run, call.first, "predict", given)
    return Seq([fitting.predict(run, estimator, as_table(run, each)) for each in loaders], exact=False)
