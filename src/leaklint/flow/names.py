"""The only place where the user's names are evidence: of a set's role, of time, and of an option's job."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from leaklint.lazy import lazy_pattern
from leaklint.workflow.rows import Alias, Hint, Holding, Rows

_WORD = lazy_pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ROLE_STEMS: dict[Hint, tuple[str, ...]] = {
    "validation": ("val", "vali", "valid", "validation", "validate", "validating", "dev", "eval", "vld"),
    "test": ("test", "testing", "holdout", "tst"),
    "train": ("train", "training", "trn"),
}
_SHORT_ROLES: dict[Hint, tuple[str, ...]] = {
    "validation": ("va", "xva", "yva", "xv", "yv", "cv"),
    "test": ("te", "xte", "yte"),
    "train": ("tr", "xtr", "ytr"),
}
_ROLES = {
    role: frozenset(
        start + stem + end
        for start in ("", "x", "y", "df", "data")
        for stem in stems
        for end in ("", "x", "y", "s", "df", "data", "set", "loader", "idx", "dataset")
    ).union(_SHORT_ROLES[role])
    for role, stems in _ROLE_STEMS.items()
}
_OCCASION_WORDS = frozenset(("at", "upon", "under", "when"))
_TIME_WORD = lazy_pattern(r"(date|time|datetime|timestamp|stamp|day|week|month|year|hour|period|ds|dt)s?")
_SETTINGS_WORD = lazy_pattern(
    r"(conf|config|configuration|cfg|h?param|(hyper)?parameter|setting|option|opt|arg)s?"
)
_FILE_WORD = lazy_pattern(
    r"(file|filename|path|dir|folder|root|data|dataset|set|csv|tsv|json|jsonl|txt|pkl|npy|npz|manifest|corpus|split|list|input)s?"
)
_ACTIVITY = lazy_pattern(
    r"(pre|re)?train(ing)?|eval(uate|uation)?|test(ing)?|predict(ion)?|infer(ence)?|(fine)?tune|search|fit"
)
_NUMBER_STARTS = frozenset(("num", "n", "nb", "len"))
_NUMBER_ENDS = frozenset(
    ("loss", "acc", "accuracy", "size", "len", "length", "num", "ratio", "epoch", "epochs", "interval", "dim")
)
_METRIC_WORD = lazy_pattern(
    r"(acc|accuracy|accuracie|loss|losse|score|metric|result|err|error|perf|performance|auc|auroc|aupr|f|r"
    r"|rmse|mse|mae|mape|smape|wape|mase|nrmse|rmsle|crps|recall|precision|prec|ndcg|hr|mrr|map|dice|iou|miou|psnr|ssim|ppl|hit|bleu|wer|cer|eer|rouge|cider|meteor|mcc|kappa|fscore|auprc|ap|nmi|ari|fid|rank|top|cindex|pcc|srcc)s?"
)
_IDENTIFIER_WORD = lazy_pattern(r"([uisp]|user|item|movie|session|node)?id|idx")
_AUGMENTING_WORD = lazy_pattern(
    r"aug(ment(ed|er|or|ation)?)?|flip(lr|ud)?|[hv]flip|mirror|rot|rotate|rotation|warp|jitter|nois[ey]|stretch|pitch"
)
_AUGMENTED_AT_RANDOM = frozenset(("transform", "crop", "shift", "zoom", "shear", "brightness"))
_UNDOING_WORDS = frozenset(("remove", "reduce", "filter", "estimate", "get", "extract", "compute", "to"))
_BEST_WORDS = frozenset(("best", "max", "min", "top", "highest", "lowest"))
_MODEL_WORDS = frozenset(("model", "net", "network", "optimizer", "optimiser", "criterion", "scheduler"))
_COUNTERS = frozenset(("epoch", "iteration", "itr", "step"))
_ROWS_WORD = lazy_pattern(
    r"(x|y|df|ds|dl|data|dataset|set|split|(data)?loader|queue|iter|iterator|gen|generator|batch|batche|sample|example"
    r"|instance|feature|feat|input|label|target|image|img|text|graph|edge|node|pair|rating|mask|idx|index|indice|id"
    r"|mat|matrix|dict|list|file|path|dir|position)s?"
)
_GETTING_WORDS = frozenset(("get", "load", "loader", "dataloader", "data", "dataset", "set"))
_POSITION_WORDS = frozenset(("idx", "idxs", "index", "indexes", "indices", "ind", "inds", "id", "ids"))
_CHECKPOINT_WORDS = frozenset(("checkpoint", "ckpt", "chkpt", "ckp"))
_SAVED_WORDS = _CHECKPOINT_WORDS | {
    "best",
    "model",
    "models",
    "net",
    "network",
    "networks",
    "params",
    "state",
}
_SWITCH_WORDS = frozenset(
    ("do", "run", "is", "only", "just", "skip", "no", "model", "mode", "flag", "if", "and")
)
_UPDATE = lazy_pattern(r"(train(ing)?|opt|optim(ize[r]?)?|update) (op|step)|optimi[sz]er?|optim")
_MODE = lazy_pattern(
    r"((run|running|exp|work) )?(mode|phase|stage|step|command|cmd|action|job|op|task|status)"
)
_SUBJECT = lazy_pattern(
    r"(\w+ )?(data ?set|data|dset|ds|db|corpus|benchmark|task|model|net|network|arch|architecture|backbone"
    r"|method|algo|algorithm|classifier|clf|estimator|experiment|exp)s?( (name|type|str|id|choice))?|mode"
)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(map(str.lower, _WORD.findall(name)))


@lru_cache(maxsize=4096)
def role_hint(name: str) -> Hint | None:
    """The one role that a name speaks of. `train_val` is training data; `val_test` is neither.

    In `test_acc_at_best_val`, what follows `at` only says when the figure was taken.
    """
    words = [word for word in _words(name) if word != "vals"]
    roles = _roles_among([*takewhile(lambda word: word not in _OCCASION_WORDS, words)]) or _roles_among(words)
    if roles == ["validation", "train"]:
        return "train"
    return roles[0] if len(roles) == 1 else None


def _roles_among(words: list[str]) -> list[Hint]:
    return [role for role, spellings in _ROLES.items() if not spellings.isdisjoint(words)]


@lru_cache(maxsize=4096)
def is_clear_role(name: str) -> bool:
    """`val` is as often short for a value, and `eval` may stand for any scoring unless it names data."""
    return name != "val" and not ("eval" in _words(name) and not speaks_of_getting(name))


@lru_cache(maxsize=4096)
def mask_hint(name: str) -> Hint | None:
    """The side that a graph's `train_mask` or `test_mask` selects."""
    side, _, rest = name.partition("_")
    return role_hint(side) if rest == "mask" else None


def nodes_hint(name: str) -> Hint | None:
    """The same for a value that is known to be one graph, which may also have a `train_idx`."""
    return mask_hint(name) or (role_hint(name) if name.endswith("_idx") else None)


@lru_cache(maxsize=4096)
def speaks_of_number(name: str) -> bool:
    """`test_size` and `best_val_loss` hold no rows, whatever they were read from."""
    words = _words(name)
    return bool(words) and (words[-1] in _NUMBER_ENDS or words[0] in _NUMBER_STARTS) and len(words) > 1


def speaks_of_loss(name: str) -> bool:
    return "loss" in name.lower()


@lru_cache(maxsize=4096)
def speaks_of_rows(name: str) -> bool:
    """`test_loader` and `test` do, and `test_transform` does not."""
    words = [word for word in _words(name) if role_hint(word) is None]
    return not words or bool(_ROWS_WORD.fullmatch(words[-1]))


@lru_cache(maxsize=4096)
def speaks_of_model(name: str) -> bool:
    """Or of what trains one."""
    return not _MODEL_WORDS.isdisjoint(_words(name)[-1:])


def speaks_of_counter(name: str) -> bool:
    return not _COUNTERS.isdisjoint(_words(name)[-1:])


def speaks_of_update(name: str) -> bool:
    return bool(_UPDATE.fullmatch(" ".join(_words(name))))


def speaks_of_learning_rate(name: str) -> bool:
    return _words(name)[-1:] == ("lr",) or _words(name)[-2:] == ("learning", "rate")


def speaks_of_stopping(name: str) -> bool:
    """The name of a class such as `EarlyStopping`."""
    return name[:1].isupper() and "earlystop" in name.lower().replace("_", "")


@lru_cache(maxsize=4096)
def speaks_of_best(name: str) -> bool:
    """`best_acc` and `lowest` do, and `best_threshold` and `max_length` do not."""
    words = [word for word in _words(name) if role_hint(word) is None]
    rest = [word for word in words if word not in _BEST_WORDS]
    is_figure = not rest or ("best" in words and not _speaks_of_threshold(name)) or mentions_metric(name)
    return len(rest) < len(words) and is_figure


@lru_cache(maxsize=4096)
def mentions_metric(name: str) -> bool:
    """`rmse_before` does, and `score_threshold` does not."""
    return any(map(_METRIC_WORD.fullmatch, _words(name))) and not _speaks_of_threshold(name)


def speaks_of_thresholds(name: str) -> bool:
    return not {"thresholds", "threshs", "thrs", "cutoffs"}.isdisjoint(_words(name))


def _speaks_of_threshold(name: str) -> bool:
    return any(word.startswith(("thr", "cut")) or word in ("th", "t", "tau") for word in _words(name))


@lru_cache(maxsize=4096)
def counts_training(name: str) -> bool:
    """`max_epochs` and `global_rounds`, in the heading of a loop."""
    return "epoch" in name.lower() or "rounds" in _words(name)


@lru_cache(maxsize=4096)
def speaks_of_training(name: str) -> bool:
    """`train` and `train_one_epoch` do, and `train_loader` does not."""
    words = _words(name)
    return words[:1] == ("train",) and not {"epoch", "step", "iteration"}.isdisjoint(words[1:] or ("step",))


@lru_cache(maxsize=4096)
def speaks_of_metric(name: str) -> bool:
    """`test_acc` and `f1_val` do, and `test_score_path` and `f_test` do not."""
    if _METRIC_WORD.fullmatch(last := name.rpartition("_")[2].lower()) and len(last) > 2:
        return True  # however its capitals fall, as in `mIoU`
    words = [word for word in _words(name) if role_hint(word) is None]
    return bool(words and _METRIC_WORD.fullmatch(words[-1])) and (len(words[-1]) > 1 or _has_digit(name))


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))


@lru_cache(maxsize=4096)
def speaks_of_positions(name: str) -> bool:
    return not _POSITION_WORDS.isdisjoint(_words(name))


def speaks_of_features(name: str) -> bool:
    return not {"x", "features"}.isdisjoint(_words(name))


def speaks_of_identifier(column: str) -> bool:
    return any(map(_IDENTIFIER_WORD.fullmatch, _words(column)[-1:]))


@lru_cache(maxsize=4096)
def holds_settings(name: str) -> bool:
    """`train_cfg` does, and `config_rows` does not. `params` may be a model's weights."""
    return any(word != "params" and speaks_of_settings(word) for word in _words(name)[-1:])


@lru_cache(maxsize=4096)
def speaks_of_augmenting(name: str) -> bool:
    """`rotate` and `add_noise` do, and `remove_noise` does not."""
    words = _words(name)
    is_random = words[:1] == ("random",) and not _AUGMENTED_AT_RANDOM.isdisjoint(words)
    return (is_random or any(map(_AUGMENTING_WORD.fullmatch, words))) and _UNDOING_WORDS.isdisjoint(words)


def speaks_of_getting(name: str) -> bool:
    """`get_test` and `test_dataloader` give rows, and `test` does not."""
    return (
        not _GETTING_WORDS.isdisjoint(_words(name))
        and not speaks_of_metric(name)
        and not speaks_of_number(name)
    )


def speaks_of_saving(name: str) -> bool:
    """`save_checkpoint` does, and `save_plot` does not."""
    first, *rest = _words(name) or [""]
    return first == "save" and _SAVED_WORDS.issuperset(rest)


@lru_cache(maxsize=4096)
def speaks_of_checkpoint(name: str) -> bool:
    return not _CHECKPOINT_WORDS.isdisjoint(_words(name))


def _overruling(rows: Rows, name: str, hint: Hint) -> tuple[Hint, ...]:
    """The roles that count for more than this name, if the rows are later named for one."""
    if (rows.given_hint, hint) == ("test", "validation") and rows.named_by_index:
        return ("test",)  # a fold that goes by both names does both jobs
    may_be_value = _words(name)[-1] == "val" and rows.given_hint is None and rows.parent is None
    return ("train", "test") if may_be_value else ()


def _only_trims_validation_rows(rows: Rows) -> bool:
    """Their head is taken and their tail is not, as by a helper that cuts windows from any part."""
    cut, parent = rows.last_cut, rows.parent
    if cut is None or parent is None or (cut.split.kind, cut.side, parent.hint) != ("span", 0, "validation"):
        return False
    is_side = parent.last_cut is not None
    return is_side and not any(each.last_cut and each.last_cut.side for each in parent.children.values())


def name_rows(rows: Rows, name: str, *, holds: Holding = "table", is_owner: bool = False) -> None:
    """Gives rows the name of a variable that holds them. `is_owner` is for the object that loaded them."""
    hint, known = role_hint(name), rows.name and role_hint(rows.name)
    by_index = holds == "selector"
    if name != "_":
        rows.add_alias(Alias(name, hint, holds))
    divides = rows.parent is None or (rows.last_cut is not None and rows.last_cut.split.kind != "clean")
    divides = divides and not (hint == "test" and _only_trims_validation_rows(rows))
    is_first = rows.name is None or (not known and (is_owner or bool(rows.requests)))
    # `val` is as often short for a value, and `test_index` is only what the manual calls a fold.
    is_clearer = (rows.hint is None or (rows.named_by_index and hint == "validation")) and name != "val"
    # `val_set = load(split="test")` says what the rows are used for, and not which part they are.
    is_published = rows.parent is None and rows.given_hint == "test"
    is_spelt_out = hint == "validation" and not any(request.by_flag for request in rows.requests)
    is_neutral = is_published and ("eval" in _words(name) or is_spelt_out)
    if hint in rows.yields_to:
        rows.given_hint, rows.yields_to, rows.name, rows.named_by_index = hint, (), name, False
    elif hint is not None and ((divides and is_first) or is_clearer) and not is_neutral:
        rows.given_hint, rows.yields_to = hint, _overruling(rows, name, hint)
    says_more = not known and (is_owner or (hint is not None and hint == rows.hint))
    if name != "_" and (rows.name is None or says_more or (rows.named_by_index and not by_index)):
        rows.name, rows.named_by_index = name, by_index


@lru_cache(maxsize=4096)
def path_hint(path: str) -> Hint | None:
    """By the file's own name, or else by a folder just above it whose whole name is a role."""
    *folders, name = path.replace("\\", "/").rstrip("/").split("/")
    named = (role_hint(folder) for folder in folders[:-3:-1] if len(_words(folder)) == 1)
    return role_hint(name) or next(filter(None, named), None)


def flag_hint(keyword: str, *, is_set: bool) -> Hint | None:
    """`train=False`, `is_test=True`."""
    words = [word for word in _words(keyword) if word not in ("is", "for")]
    role = role_hint(words[0]) if len(words) == 1 else None
    return role if is_set else "test" if role == "train" else None


@lru_cache(maxsize=4096)
def speaks_of_time(name: str) -> bool:
    return any(map(_TIME_WORD.fullmatch, _words(name)))


def starts_code(keys: tuple[str, ...], values: Sequence[object]) -> bool:
    """Whether an option with such values says what to run, as `--do-train` and `--mode train` do."""
    words = _words(keys[-1]) if keys else ()
    texts = [value for value in values if isinstance(value, str)]
    if texts:
        is_mode = _MODE.fullmatch(" ".join(words))
        return bool(is_mode) and any(_ACTIVITY.fullmatch(word) for text in texts for word in _words(text))
    rest = [word for word in words if word not in _SWITCH_WORDS]
    is_switch = len(keys) == 1 or len(rest) < len(words)  # `data.train` is more often a flag for a loader
    return (
        is_switch
        and len(rest) == 1
        and bool(_ACTIVITY.fullmatch(rest[0]))
        and all(each in (0, 1) for each in values)
    )


@lru_cache(maxsize=4096)
def names_subject(keys: tuple[str, ...]) -> bool:
    """Whether an option names the data set, model or task, and not a way to treat them."""
    own = keys[-2:] if keys[-1:] in (("name",), ("type",)) else keys[-1:]
    words = [word for key in own for word in _words(key)]
    is_way = len(words) > 1 and (words[-1].startswith("method") or role_hint(words[0]) is not None)
    return not is_way and (words != ["mode"] or len(keys) == 1) and bool(_SUBJECT.fullmatch(" ".join(words)))


@lru_cache(maxsize=4096)
def speaks_of_settings(name: str) -> bool:
    return any(map(_SETTINGS_WORD.fullmatch, _words(name)))


@lru_cache(maxsize=4096)
def option_hint(keys: tuple[str, ...]) -> Hint | None:
    """The part whose files an option names, as `--test-file` and `data.test` do."""
    words = [word for key in keys[-2:] for word in _words(key)]
    return role_hint("_".join(words)) if words and any(map(_FILE_WORD.fullmatch, words)) else None
