"""The public interface as data: names with their parameters, flags, gin macros and task names.

`python -m tests.support.interface` records additions in tests/interface.json. It refuses breaks.
"""

import argparse
import ast
import functools
import importlib
import inspect
import json
import re
import sys
from unittest import mock

from tests.support.manual import ROOT

RECORD = ROOT / "tests/interface.json"
# These import T5X, which CI does not have, so their source is read instead.
NEED_T5X = ("mt3_events.training.models",)


def public_modules():
    """Returns the file of each module that has an `__all__`."""
    files = [*(ROOT / "mt3_events").rglob("*.py"), ROOT / "mt3_events/tasks/__init__.py"]
    modules = {}
    for file in sorted(files):
        if "\n__all__" in file.read_text():
            name = ".".join(file.relative_to(ROOT).with_suffix("").parts)
            modules[name.removesuffix(".__init__")] = file
    return modules


def listed_names(file):
    listed = re.search(r"^__all__ = (\[.*?\])", file.read_text(), re.M | re.S)
    return ast.literal_eval(listed[1])


@functools.cache
def public_objects():
    """Returns every public name's value, and the public members of classes, by dotted name."""
    objects = {}
    for module, file in public_modules().items():
        namespace = _outline(file) if module in NEED_T5X else vars(importlib.import_module(module))
        for name in listed_names(file):
            value = objects[f"{module}.{name}"] = namespace[name]
            if inspect.isclass(value):
                members = _members(value).items()
                objects |= {f"{module}.{name}.{key}": member for key, member in members}
    return objects


def _outline(file):
    """Runs a module's classes without their bases, bodies or annotations."""
    tree = ast.parse(file.read_text())
    tree.body = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    for node in tree.body:
        node.bases = []
        node.body = [part for part in node.body if isinstance(part, ast.FunctionDef | ast.Expr)]
    namespace = {"__name__": "mt3_events.outline"}
    exec("from __future__ import annotations\n" + ast.unparse(tree), namespace)
    return namespace


def _members(kind):
    members = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("mt3_events"):
            for name, member in vars(base).items():
                is_public = not name.startswith("_") or name == "__call__"
                if is_public and isinstance(member, property | functools.cached_property):
                    members[name] = member
                elif is_public and inspect.isroutine(member):
                    members[name] = getattr(kind, name)
    return members


def parameters(value):
    """Spells each parameter with any default. One that must be named begins with a dot."""
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return []
    spelt = []
    for parameter in inspect.signature(value).parameters.values():
        marks = {parameter.KEYWORD_ONLY: ".", parameter.VAR_POSITIONAL: "*"}
        if parameter.kind == parameter.VAR_KEYWORD:
            spelt.append("**")
        elif parameter.name != "self":
            default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
            spelt.append(marks.get(parameter.kind, "") + parameter.name + default)
    return spelt


def commands():
    from mt3_events.cli.main import main

    class Parsed(Exception):
        pass

    def stop(parser, _):
        raise Parsed(parser)

    with mock.patch.object(argparse.ArgumentParser, "parse_args", stop):
        try:
            main([])
        except Parsed as parsed:
            return _flags(parsed.args[0])


def _flags(parser):
    """Spells flags as parameters that must be named, and lists each choice as one too."""
    entries = {parser.prog: []}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                entries |= _flags(command)
        elif not action.option_strings:
            entries[parser.prog].append(f"{action.dest}{action.nargs or ''}")
        elif action.dest != "help":
            flag = action.option_strings[0] + {0: "", None: " X"}.get(action.nargs, " X...")
            entries[parser.prog].append(f".{flag}" + f"={action.default}" * (not action.required))
            entries[parser.prog] += [f".{flag}:{choice}=" for choice in action.choices or ()]
    return entries


def current():
    import seqio

    from mt3_events import tasks

    entries = {name: parameters(value) for name, value in public_objects().items()} | commands()
    for file in sorted(ROOT.glob("gin/*.gin")):
        macros = re.findall(r"^([A-Z_]+) = ", file.read_text(), re.M)
        entries[f"gin/{file.name}"] = [f".{macro}=" for macro in macros]
    tasks.register("recorded")
    names = sorted([*seqio.TaskRegistry.names(), *seqio.MixtureRegistry.names()])
    entries["task names"] = [f".{name}=" for name in names if name.startswith("recorded_")]
    # The order of what must be named does not matter.
    return {name: sorted(items, key=_named_last) for name, items in entries.items()}


def _named_last(item):
    return item if item.startswith(".") else "~" * item.startswith("**")


def breaks(recorded, present):
    """Returns what a program that was written against `recorded` could trip over."""
    problems = []
    for name, before in recorded.items():
        if name not in present:
            problems.append(f"{name} is gone")
            continue
        positional = [item for item in before if not item.startswith((".", "**"))]
        if present[name][: len(positional)] != positional:
            problems.append(f"{name} no longer begins with {positional}")
        problems += [f"{name} lost {item}" for item in before if item not in present[name]]
        added = [item for item in present[name] if item not in before]
        problems += [f"{name} needs {item}" for item in added if not re.search(r"=|^\*", item)]
    return problems


if __name__ == "__main__":
    entries = current()
    if problems := breaks(json.loads(RECORD.read_text()), entries):
        sys.exit("\n".join(problems))
    lines = [f" {json.dumps(name)}: {json.dumps(entries[name])}" for name in sorted(entries)]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
