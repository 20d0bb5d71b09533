"""Imports and `%run`: libraries become names, the project's own modules are interpreted."""

from __future__ import annotations

import ast
import os
from functools import partial
from itertools import product

from leaklint.flow.effects.catalogue import call_as, effect
from leaklint.flow.joining import MOST_OPTIONS
from leaklint.flow.python.walker import Walker
from leaklint.flow.run import Run
from leaklint.flow.values import (
    NONE,
    Call,
    Class,
    Const,
    Dict,
    External,
    Imported,
    Module,
    Value,
    leaves,
    marks_of,
    text_of,
    texts_of,
)
from leaklint.workflow.marks import lasting, note_steering

DEEPEST_IMPORT = 40
DEEPEST_PACKAGE = 5  # folders within one whose modules are all imported


def import_modules(run: Walker, node: ast.Import) -> None:
    for alias in node.names:
        module = _absolute(run, alias.name)
        package = alias.name.partition(".")[0]
        run.store(run.scope, alias.asname or package, module if alias.asname else _absolute(run, package))


def import_from(run: Walker, node: ast.ImportFrom) -> None:
    module = _relative(run, node.level, node.module) if node.level else _absolute(run, node.module or "")
    for alias in node.names:
        if alias.name == "*":
            _import_all(run, module)
        elif isinstance(module, Module):
            run.store(run.scope, alias.asname or alias.name, _imported(run, module, alias.name))
        else:
            run.store(run.scope, alias.asname or alias.name, run.read_attribute(module, alias.name))


def _imported(run: Walker, module: Module, name: str) -> Value:
    """Looked up on first use, except in an arm of a branch, since other arms may import the same name."""
    return member(run, module, name) if run.condition else Imported(module, name)


def _import_all(run: Walker, module: Value) -> None:
    stars = run.scope.module.stars
    if isinstance(module, External):
        stars.append(module.name)
    elif isinstance(module, Module):
        _interpret(run, module)
        public = [name for name in module.scope.names if not name.startswith("_")]
        listed = texts_of(module.scope.names.get("__all__"))
        for name in public if listed is None else listed:
            value = module.scope.names.get(name)
            if not (isinstance(value, Imported) and value.module.scope is run.scope):  # back in a circle
                run.store(run.scope, name, _imported(run, module, name))
        stars += [star for star in module.scope.stars if star not in stars]


def member(run: Walker, module: Module, name: str) -> Value:
    for _ in range(DEEPEST_IMPORT):  # a name may be handed on from module to module, or in a circle
        if run.libraries.own_entry(f"{module.name}.{name}") is not None:
            break  # the team's own word on it counts over its code
        _interpret(run, module)
        value = module.scope.names.get(name)
        if not isinstance(value, Imported) or (value.module is module and value.name == name):
            found = None if isinstance(value, Imported) else value
            return found or _inner(run, module, name) or External(f"{module.name}.{name}")
        module, name = value.module, value.name
    return External(f"{module.name}.{name}")


def classes_of(run: Walker, module: Module) -> list[Value]:
    """The project's own classes that a module offers, unless they are too many to follow."""
    _interpret(run, module)
    names = list(module.scope.names)
    members = [member(run, module, name) for name in names] if len(names) <= MOST_OPTIONS else []
    return [each for each in members if isinstance(each, Class)]


def own_package(run: Walker, name: str) -> Value:
    """`from . import name`, as the present file would see it."""
    return _relative(run, 1, name)


def submodules(run: Run, package: Value) -> dict[str, Module]:
    assert isinstance(run, Walker)
    if not isinstance(package, Module) or not package.folder:
        return {}
    names = sorted({file.removesuffix(".py") for file in os.listdir(package.folder)})
    found = {name: _inner(run, package, name) for name in names if name.isidentifier() and name[0] != "_"}
    return {name: module for name, module in found.items() if module}


def import_tree(run: Run, module: Module, depth: int = 0) -> None:
    """Interprets a module, and all that lie within it."""
    assert isinstance(run, Walker)
    _interpret(run, module)
    for inner in submodules(run, module).values() if depth < DEEPEST_PACKAGE else ():
        import_tree(run, inner, depth + 1)


def _absolute(run: Walker, dotted: str) -> Value:
    package, *inner = dotted.split(".")
    run.packages.add(package)
    stem = run.project.locate(package, run.cell.path, [*run.search_path, *filter(None, [run.folder.known])])
    stem = stem or run.project.only_module_named(package, in_packages=run.moves_imports)
    module = _find(run, package, stem) if stem else None
    return _descend(run, module, inner) if module else External(dotted)


def _relative(run: Walker, level: int, dotted: str | None) -> Value:
    folder = os.path.abspath(run.cell.path)
    for _ in range(level):
        folder = os.path.dirname(folder)
    name = os.path.basename(folder)
    package = run.modules.setdefault(folder, Module(name, os.path.join(folder, "__init__.py"), folder))
    return _descend(run, package, dotted.split(".") if dotted else [])


def _descend(run: Walker, module: Module, names: list[str]) -> Value:
    for at, name in enumerate(names):
        inner = _inner(run, module, name)
        if inner is None:
            return External(".".join([module.name, *names[at:]]))
        module = inner
    return module


def _inner(run: Walker, package: Module, name: str) -> Module | None:
    return (
        _find(run, f"{package.name}.{name}", os.path.join(package.folder, name)) if package.folder else None
    )


def _find(run: Walker, name: str, stem: str) -> Module | None:
    if stem not in run.modules:
        # A package comes before a module of its name, and that before a bare folder.
        if run.project.has_file(stem + ".py") and not run.project.has_file(os.path.join(stem, "__init__.py")):
            module = run.modules[stem] = Module(name, stem + ".py", None)
            if run.imports_open == run.imports_at_start:
                run.unread_modules.append(partial(_interpret, run, module))
        elif os.path.isdir(stem):
            run.modules[stem] = Module(name, os.path.join(stem, "__init__.py"), stem)
    return run.modules.get(stem)


def _interpret(run: Walker, module: Module) -> None:
    """Once, and only when a name from it is used. A module in a cycle is seen as far as it has got."""
    if module.is_started:
        return
    if run.imports_open >= DEEPEST_IMPORT:
        run.report_limit(f"imports nest more than {DEEPEST_IMPORT} deep; the deeper ones were not followed")
        return
    module.is_started = True
    document = run.project.read(module.file)
    if document is not None and module.file != run.launch.program:
        package = module.name if module.folder else module.name.rpartition(".")[0]
        own = {"__name__": module.name, "__file__": module.file, "__package__": package}
        module.scope.names |= {name: Const(text) for name, text in own.items()}
        run.at_top_level(partial(run.execute_document, document, module.scope))


@effect("builtin_runs", "")
def run_file(run: Run, call: Call) -> Value:
    """`%run other.py` runs it as a script and keeps its names."""
    assert isinstance(run, Walker)
    folders = filter(None, (run.folder.known, os.path.dirname(os.path.abspath(run.cell.path))))
    targets = [os.path.join(folder, text_of(call.first) or "") for folder in folders]
    for target, suffix in product(targets, ("", ".py", ".ipynb")):
        document = run.project.read(target + suffix)
        if document is not None and document is not run.project.main and target not in run.modules:
            run.modules[target] = Module(target, target, None)
            run.search_path.append(os.path.dirname(os.path.abspath(document.path)))
            run.store(run.scope.module, "__file__", Const(os.path.abspath(document.path)))
            run.execute_document(document, run.scope.module)
            del run.modules[target]
            break
    return NONE


@effect("search_path_additions", "")
def add_to_search_path(run: Run, call: Call) -> Value:
    """A script's relative path may start at its own folder or at one above."""
    assert isinstance(run, Walker)
    run.moves_imports = True
    paths = [path for each in leaves(call.args) if (path := text_of(each)) is not None]
    folders = [
        each for path in paths for each in (run.folder.resolve(path), os.path.join(run.folder.own, path))
    ]
    new = [
        folder for folder in dict.fromkeys(map(os.path.normpath, folders)) if folder not in run.search_path
    ]
    run.search_path[:] = [*new, *run.search_path] if len(call.args) > 1 else [*run.search_path, *new]
    return NONE


@effect("module_imports", "name package")
def import_by_name(run: Run, call: Call) -> Value:
    assert isinstance(run, Walker)
    name, package = text_of(call.get("name")), text_of(call.get("package"))
    if not name or not name.lstrip(".").replace(".", "_").replace("-", "_").isidentifier():
        return run.unknown(lasting(marks_of(*call.values)))
    note_steering(marks_of(*call.values))
    dotted = name.lstrip(".")
    level = len(name) - len(dotted)
    is_own_package = package is None or package == text_of(run.scope.module.names.get("__package__"))
    if level and is_own_package:
        return _relative(run, level, dotted)
    return _absolute(run, f"{(package or '').rsplit('.', level - 1)[0]}.{dotted}" if level else dotted)


@effect("package_imports", "name globals locals fromlist")
def import_package(run: Run, call: Call) -> Value:
    """`__import__("a.b")` gives `a`, unless names are asked for."""
    name = text_of(call.get("name"))
    if name and not call.is_set("fromlist"):
        call = call.replacing([Const(name.partition(".")[0])])
    return import_by_name(run, call)


@effect("file_imports", "name location")
def import_file(run: Run, call: Call) -> Value:
    """The module at a path. It stands for its specification too."""
    assert isinstance(run, Walker)
    path = text_of(call.get("location"))
    stem = path and run.folder.resolve(path).removesuffix(".py")
    note_steering(marks_of(*call.values))
    return (stem and _find(run, text_of(call.get("name")) or "", stem)) or run.unknown()


@effect("module_tables", "")
def loaded_modules(run: Run, call: Call) -> Value:
    """`sys.modules`."""
    modules = Dict({}, run.tick)
    modules.missing = lambda name: (
        _running_module(run, name) or import_by_name(run, call_as("module_imports", [name]))
    )
    return modules


def _running_module(run: Run, name: Value) -> Module | None:
    """`sys.modules[__name__]`."""
    scope, text = run.scope.module, text_of(name)
    if text is None or text != text_of(scope.names.get("__name__")):
        return None
    module = Module(text, run.cell.path, None)
    module.scope, module.is_started = scope, True
    return module


@effect("name_imports", "path")
def locate(run: Run, call: Call) -> Value:
    assert isinstance(run, Walker)
    name = text_of(call.get("path"))
    return find_name(run, name) if name else run.unknown()


def find_name(run: Walker, dotted: str) -> Value:
    """The class or function that a text such as `models.nets.Net` names."""
    first, *rest = dotted.split(".")
    if not all(map(str.isidentifier, (first, *rest))):
        return run.unknown()
    found = _absolute(run, first)
    for name in rest:
        found = run.read_attribute(found, name)
    return found
