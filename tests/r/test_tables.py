"""The tables in rules/libraries/r are well formed, and agree with the packages that are installed."""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import get_args

import pytest
from r.real import installed, rscript, run

from leaklint.flow.effects.catalogue import load_every_effect
from leaklint.flow.libraries.entries import Trait
from leaklint.flow.r import interpreter, library
from leaklint.flow.registry import EFFECTS

load_every_effect()

PACKAGES = {
    package: list(library.entries_of(package, listing))
    for file in library.index()["files"]
    for package, listing in library.read_table(file).items()
}
ENTRIES = [entry for entries in PACKAGES.values() for _, entry in entries]
ENTRIES += [entry for _, entry in library.entries_of("", library.read_table("members")["methods"])]
# Names that only older or newer releases than the installed ones have. Old code still calls them.
OTHER_RELEASES = {
    ".leaklint_child",
    ".leaklint_chunk",
    "reframe",
    "case_match",
    "where",
    "join_by",
    "initial_validation_split",
    "validation_set",
    "initial_validation_time_split",
    "validation",
}
# Prints each export of a package, with its own parameters and those of each of its methods.
SIGNATURES = r"""
for (package in commandArgs(TRUE)[-1]) {
  space <- suppressMessages(suppressWarnings(loadNamespace(package)))
  own <- ls(space)
  for (name in getNamespaceExports(space)) {
    cat(package, name, "\n", sep = "\t")
    methods <- mget(own[startsWith(own, paste0(name, "."))], space)
    for (each in c(list(getExportedValue(package, name)), methods))
      if (is.function(each) && is.function(args(each))) cat(package, name, names(formals(args(each))), "\n", sep = "\t")
  }
}
"""


def test_the_index_lists_every_file():
    tables = {file.stem for file in library.FOLDER.iterdir() if file.suffix == ".toml"}
    assert tables == {*library.index()["files"], "index", "members"}


def test_every_effect_and_trait_is_known():
    named = {
        effect for each in ENTRIES for effect in (each.effect, *(clause.effect for clause in each.clauses))
    }
    assert named - {None} - EFFECTS.keys() - interpreter.R_EFFECTS.keys() == set()
    assert interpreter.R_EFFECTS.keys() - named == set()
    assert {trait for each in ENTRIES for trait in each.traits} <= set(get_args(Trait))


def test_no_package_lists_a_name_twice():
    counts = Counter((package, name) for package, entries in PACKAGES.items() for name, _ in entries)
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_manual_names_every_package():
    manual = (Path(__file__).parents[2] / "docs" / "r.md").read_text("utf-8")
    assert [package for package in PACKAGES if package != "any" and package not in manual] == []


@cache
def signatures(program):
    found = defaultdict(lambda: defaultdict(list))
    for line in run(program, SIGNATURES, "-", *sorted(installed(program) & PACKAGES.keys())).splitlines():
        package, name, *parameters = line.split("\t")[:-1]
        found[package][name] += [parameters] if parameters else []
    return found


def disagreements(package, real):
    """Names that the package lacks, and positions at which it has another parameter."""
    for name, entry in PACKAGES[package]:
        if ("*" in name and name[0] != "%") or name in OTHER_RELEASES:
            continue
        name = name.removesuffix("$new")
        if name not in real:
            yield f"no {name}"
        elif real[name] and "params" in entry.options and entry.options["params"] is not usual(entry):
            for each in entry.parameters.values():
                if not each.default and not any(has_parameter(each, formals) for formals in real[name]):
                    yield f"{name}({each.keywords[0]})"


def usual(entry):
    return library.index()["usual"].get(entry.effect, {}).get("params")


def has_parameter(parameter, formals):
    at = parameter.position
    if at is None:
        return "..." in formals or not set(parameter.keywords).isdisjoint(formals)
    return "..." in formals[: at + 1] or (at < len(formals) and formals[at] in parameter.keywords)


@pytest.mark.parametrize("package", [each for each in PACKAGES if each != "any"])
def test_names_and_parameters_are_those_of_the_package(package):
    wrong = list(disagreements(package, signatures(rscript(package, needed=False))[package]))
    assert not wrong, wrong
