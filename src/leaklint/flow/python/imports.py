"""Imports and `%run`: libraries become names, the project's own modules are interpreted."""

from __future__ import annotations

import ast
import os

from leaklint.flow.run import Run
from leaklint.flow.values import NONE, Call, Const, External, Module, Value, text_of, texts_of

DEEPEST_IMPORT = 40


def import_modules(run: Run, node: ast.Import) -> None:
    for alias in node.names:
        module = _absolute(run, alias.name)
        package = alias.name.partition(".")[0]
        run.store(run.scope, alias.asname or package, module if alias.asname else _absolute(run, package))


def import_from(run: Run, node: ast.ImportFrom) -> None:
    module = _relative(run, node.level, node.module) if node.level else _absolute(run, node.module or "")
    for alias in node.names:
        if alias.name != "*":
            run.store(run.scope, alias.asname or alias.name, run.read_attribute(node, module, alias.name))
        elif isinstance(module, Module):
            public = [name for name in module.scope.names if not name.startswith("_")]
            listed = texts_of(module.scope.names.get("__all__"))
            for name in public if listed is None else listed:
                run.store(run.scope, name, member(run, module, name))
            run.scope.module.stars += [
                star for star in module.scope.stars if star not in run.scope.module.stars
            ]
        elif isinstance(module, External):
            run.scope.module.stars.append(module.name)


def member(run: Run, module: Module, name: str) -> Value:
    qualified = f"{module.name}.{name}"
    if run.knowledge.own_effect(qualified) is not None:
        return External(qualified)  # the team's own word on it counts over its code
    if name in module.scope.names:
        return module.scope.names[name]
    inner = _load(run, qualified, os.path.join(module.folder, name)) if module.folder else None
    return inner or External(qualified)


def _absolute(run: Run, dotted: str) -> Value:
    package, *inner = dotted.split(".")
    run.packages.add(package)
    stem = run.project.locate(package, run.cell.path)
    module = _load(run, package, stem) if stem else None
    return _descend(run, module, inner) if module else External(dotted)


def _relative(run: Run, level: int, dotted: str | None) -> Value:
    folder = os.path.abspath(run.cell.path)
    for _ in range(level):
        folder = os.path.dirname(folder)
    package = run.modules.get(folder) or Module(os.path.basename(folder), folder)
    if dotted is None:
        package = _load(run, package.name, folder) or package
    return _descend(run, package, dotted.split(".") if dotted else [])


def _descend(run: Run, module: Module, names: list[str]) -> Value:
    for at, name in enumerate(names):
        inner = (
            _load(run, f"{module.name}.{name}", os.path.join(module.folder, name)) if module.folder else None
        )
        if inner is None:
            return External(".".join([module.name, *names[at:]]))
        module = inner
    return module


def _load(run: Run, name: str, stem: str) -> Module | None:
    """Each module is interpreted once; one that is still being interpreted is seen as far as it got."""
    if stem in run.modules:
        return run.modules[stem]
    is_file = os.path.isfile(stem + ".py")
    if run.imports_open >= DEEPEST_IMPORT or not (is_file or os.path.isdir(stem)):
        return None
    document = run.project.read(stem + ".py" if is_file else os.path.join(stem, "__init__.py"))
    if document is run.project.main or (is_file and document is None):
        return None
    module = run.modules[stem] = Module(name, None if is_file else stem)
    module.scope.names["__name__"] = Const(name)
    if document is not None:
        run.execute_document(document, module.scope)
    return module


def run_file(run: Run, call: Call) -> Value:
    """`%run other.py` runs it as a script and keeps its names."""
    target = os.path.join(os.path.dirname(run.cell.path), text_of(call.first) or "")
    for suffix in ("", ".py", ".ipynb"):
        document = run.project.read(target + suffix)
        if document is not None and document is not run.project.main and target not in run.modules:
            run.modules[target] = Module(target, None)
            run.execute_document(document, run.scope.module)
            del run.modules[target]
            break
    return NONE
