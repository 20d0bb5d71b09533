"""Hydra and OmegaConf: settings composed from several files, and objects that they describe."""

from __future__ import annotations

import posixpath
import re
from typing import cast

from leaklint.flow.effects.catalogue import call_as, effect
from leaklint.flow.project import configuration
from leaklint.flow.project.configuration import Plain
from leaklint.flow.python import imports
from leaklint.flow.python.signatures import parameter_names
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Run
from leaklint.flow.settings.files import as_value, make_section, read_plain
from leaklint.flow.settings.options import guessed
from leaklint.flow.settings.values import setting_given
from leaklint.flow.tables.conversion import as_record
from leaklint.flow.values import (
    NONE,
    Call,
    Class,
    Closure,
    Const,
    Dict,
    Function,
    Instance,
    Seq,
    Text,
    UnknownSetting,
    Value,
    marks_of,
    symbol_of,
    text_of,
    texts_of,
)
from leaklint.workflow.marks import lasting

MOST_FILES = 200  # of one composition
DEEPEST_OBJECT = 12
_PACKAGE = re.compile(r"^#\s*@package\s+(\S+)", re.MULTILINE)
_DEFAULT = re.compile(r"(?:(override|optional) +)*([^@]*)(?:@(.*))?", re.DOTALL)


class _Composer:
    """Follows defaults lists. `choices` replace the option that a list names for a group."""

    def __init__(self, run: Run, folder: str, choices: dict[str, str]) -> None:
        self._run, self._folder, self.choices = run, folder, choices
        self._files_left = MOST_FILES

    def compose(self, name: str, package: str) -> Plain:
        file = self._file(name)
        own = read_plain(self._run, file, "yaml") if file else self._stored(name)
        if not isinstance(own, dict):
            return _under(package, ...) if package else {}
        text = (file and configuration.read_text(file, self._run.folder.root)) or ""
        if (header := _PACKAGE.search(text)) and header[1] != "_group_":
            package = header[1].removeprefix("_global_").lstrip(".")
        listed = own.get("defaults")
        defaults = listed if isinstance(listed, list) else []
        result: Plain = {}
        for each in defaults if "_self_" in defaults else [*defaults, "_self_"]:
            if each == "_self_":
                part = _under(package, {key: value for key, value in own.items() if key != "defaults"})
            else:
                part = self._default(each, posixpath.dirname(name), package)
            result = configuration.merged(result, part)
        return result

    def _stored(self, name: str) -> Plain:
        node = self._run.files.names.get(f"{__name__}/{name}") if self._files_left > 0 else None
        return node and _fields(node, 0)

    def _file(self, name: str) -> str | None:
        self._files_left -= 1
        stem = posixpath.join(self._folder, name)
        files = (stem + suffix for suffix in ("", ".yaml", ".yml"))
        return next(filter(posixpath.isfile, files), None) if self._files_left > 0 else None

    def _default(self, entry: Plain, group: str, package: str) -> Plain:
        key, option = next(iter(entry.items())) if isinstance(entry, dict) and entry else ("", entry)
        match = _DEFAULT.fullmatch(str(key or option))
        assert match is not None
        keyword, path, place = match.groups()
        own_group = posixpath.join(group, path if key else posixpath.dirname(path)).strip("/")
        if keyword == "override":
            self.choices.setdefault(own_group, str(option))
            return {}
        option = self.choices.get(own_group, option) if key else posixpath.basename(path)
        if option is None or own_group.startswith("hydra"):
            return {}
        inner = (path if key else posixpath.dirname(path)).strip("/").replace("/", ".")
        inner = ".".join(filter(None, (package, place or inner))).rpartition("_global_")[2].strip(".")
        result: Plain = {}
        for each in option if isinstance(option, list) else [option]:
            name = posixpath.join(own_group, str(each))
            if keyword != "optional" or self._file(name):
                result = configuration.merged(result, self.compose(name, inner.removesuffix("._here_")))
        return result


def _fields(node: Value, depth: int) -> Plain:
    """A structured config, as a file would hold it."""
    if depth < DEEPEST_OBJECT and (record := _with_defaults(node)):
        return {key: _fields(each, depth + 1) for key, each in record.entries.items()}
    if depth < DEEPEST_OBJECT and isinstance(node, Seq) and node.exact:
        return [_fields(each, depth + 1) for each in node.items]
    return node.value if isinstance(node, Const) else ...


def _with_defaults(node: Value) -> Dict | None:
    """The fields of a dataclass, those too that only its class sets."""
    record = as_record(node)
    if record is None or not isinstance(node, Instance):
        return record
    members = (node.of.inherited | node.of.members).items()
    return Dict(
        {**{name: each for name, each in members if not isinstance(each, Function)}, **record.entries}
    )


def _under(package: str, content: Plain) -> Plain:
    for key in reversed(package.split(".")) if package else ():
        content = {key: content}
    return content


def _composed(run: Run, folder: str, name: str, lines: list[list[str]]) -> Value:
    """Each line holds the overrides of one command. The first chooses among the groups."""
    given = [dict(word.lstrip("+").split("=", 1) for word in line if "=" in word) for line in lines]
    groups = {key for each in given for key in each if posixpath.isdir(posixpath.join(folder, key))}
    choices = {key: value for key, value in (given[0] if given else {}).items() if key in groups}
    for _ in range(2):  # a later file may override what an earlier list chose
        known = len(choices)
        plain = _Composer(run, folder, choices).compose(name, "")
        if len(choices) == known:
            break
    for key in dict.fromkeys(key for each in given for key in each if key not in groups):
        default = as_value(run, configuration.looked_up(plain, key))
        values = [_overriding(each[key]) if key in each else default for each in given]
        value = setting_given(tuple(key.split(".")), values)
        plain = configuration.merged(plain, _under(key, value))
    return as_value(run, plain or ..., whole=_spelt_out(plain))


def _overriding(word: str) -> Value:
    return Text() if re.search(r"[,\[{]", word) else NONE if word == "null" else guessed(word)


def _spelt_out(plain: Plain) -> Plain:
    if isinstance(plain, dict):
        return {key: _spelt_out(each) for key, each in plain.items()}
    return plain.value if isinstance(plain, Const) else ... if isinstance(plain, Value) else plain


def _folder(run: Run, call: Call) -> str:
    """A relative path starts at the file that holds the call."""
    here = posixpath.dirname(posixpath.abspath(run.cell.path))
    return posixpath.normpath(posixpath.join(here, text_of(call.get("folder")) or "")).replace("\0", "")


@effect("hydra.main", "")
def main(run: Run, call: Call) -> Value:
    """The settings become the default of the first parameter, so any call enters the function with them."""
    function = call.first
    if not isinstance(function, Function) or not parameter_names(function):
        return function
    folder, name = _folder(run, call), text_of(call.get("name"))
    if name is None and folder.endswith((".yaml", ".yml")):
        folder, name = posixpath.split(folder)
    lines = [[word for word in line if word and not word.startswith("-")] for line in run.command_lines()]
    settings = _composed(run, folder, name, lines) if name else UnknownSetting(())
    function.defaults = function.defaults | {parameter_names(function)[0]: settings}
    return function


@effect("hydra.store", "")
def store(run: Run, call: Call) -> Value:
    """A dataclass stands for the file of that name in that group."""
    node = call.get("node") or NONE
    name = posixpath.join(text_of(call.get("group")) or "", text_of(call.get("name")) or "")
    run.store(run.files, f"{__name__}/{name}", run.call(node, Call([])) if isinstance(node, Class) else node)
    return NONE


@effect("hydra.initialize", "")
def initialize(run: Run, call: Call) -> Value:
    run.store(run.files, __name__, Const(_folder(run, call)))
    return NONE


@effect("hydra.compose", "")
def compose(run: Run, call: Call) -> Value:
    folder, name = text_of(run.files.names.get(__name__)), text_of(call.get("name"))
    overrides = texts_of(call.given("overrides") or Seq([])) or []
    return _composed(run, folder, name, [overrides]) if folder and name else UnknownSetting(())


@effect("hydra.merge", "")
def merge(run: Run, call: Call) -> Value:
    """What is not known leaves the defaults as they are."""
    parts = [run.call(each, Call([])) if isinstance(each, Class) else each for each in call.args]
    known = [record for each in parts if (record := _with_defaults(each))]
    return make_section(run, call_as("sections", [*known])) if known else UnknownSetting(())


@effect("hydra.instantiate", "config")
def instantiate(run: Run, call: Call) -> Value:
    config = call.get("config") or NONE
    if isinstance(config, Const):
        return config
    keywords = {name: value for name, value in call.kwargs.items() if value is not config}
    return _build(run, config, Call(call.args[1:], keywords), 0)


def _build(run: Run, config: Value, given: Call, depth: int) -> Value:
    entries = {str(key): each for key, each in config.entries.items()} if isinstance(config, Dict) else {}
    options = entries | given.kwargs
    name = text_of(options.get("_target_"))
    if name is None:
        if depth == 0 and not entries:
            return run.call(run.unknown(lasting(marks_of(config))), given)
        return _inner(run, config, depth + 1)
    is_recursive = symbol_of(options.get("_recursive_")) is not False
    keywords = {
        key: _inner(run, each, depth + 1) if is_recursive and key not in given.kwargs else each
        for key, each in options.items()
        if not (key.startswith("_") and key.endswith("_"))
    }
    listed = _inner(run, options.get("_args_") or NONE, depth + 1)
    args = given.args or (listed.items if isinstance(listed, Seq) else [])
    target = imports.find_name(cast(Walker, run), name)
    if symbol_of(options.get("_partial_")) is True:
        return Closure(lambda then: run.call(target, Call([*args, *then.args], keywords | then.kwargs)))
    return run.call(target, Call(list(args), keywords))


def _inner(run: Run, value: Value, depth: int) -> Value:
    if depth > DEEPEST_OBJECT:
        return value
    if isinstance(value, Seq):
        return Seq([_inner(run, each, depth + 1) for each in value.items], value.exact, run.tick)
    if not isinstance(value, Dict):
        return value
    if text_of(value.entries.get("_target_")):
        return _build(run, value, Call([]), depth)
    return Dict({key: _inner(run, each, depth + 1) for key, each in value.entries.items()}, run.tick)
