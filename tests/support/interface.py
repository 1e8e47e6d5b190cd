"""The public names: those in an `__all__`."""

import ast
import functools
import importlib
import inspect
import re

from tests.support.manual import ROOT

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


def parameter_names(value):
    if inspect.isclass(value) and issubclass(value, Exception):
        return set()
    parameters = inspect.signature(value).parameters.values()
    return {p.name for p in parameters if p.kind != p.VAR_KEYWORD} - {"self"}
