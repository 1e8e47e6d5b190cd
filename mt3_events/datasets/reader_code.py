"""A digest of a user's own layout, so that a dataset is built again when that code is edited."""

import inspect
import pathlib
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator
from typing import Any

from mt3_events.base.digests import digest

_LIBRARIES = [pathlib.Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def code_digest(definitions: Iterable[Any]) -> str:
    """Returns a digest of the functions and classes that are not this package's.

    It covers their code as it is loaded, which is all there is in a notebook, their modules' files,
    and those of the user's other modules that these import.
    """
    parts: set[bytes] = set()
    modules: dict[str, types.ModuleType] = {}
    for definition in definitions:
        definition = getattr(definition, "func", definition)  # A partial.
        if not _is_ours(definition):
            parts.update(_loaded_code(definition))
            _add_with_imports(inspect.getmodule(definition), modules)
    parts.update(pathlib.Path(file).read_bytes() for file in modules)
    return digest(*sorted(parts))


def _is_ours(definition: Any) -> bool:
    return (getattr(definition, "__module__", None) or "").startswith("mt3_events.")


def _loaded_code(definition: Any) -> Iterator[bytes]:
    """Yields the instructions, names and constants of a function, or of a class's methods."""
    if inspect.isclass(definition):
        for member in vars(definition).values():
            if inspect.isfunction(member):
                yield from _loaded_code(member)
    elif inspect.isfunction(definition):
        yield from _loaded_code(definition.__code__)
    elif inspect.iscode(definition):
        plain = [value for value in definition.co_consts if isinstance(value, str | int | float)]
        yield definition.co_code + repr([definition.co_names, plain]).encode()
        for constant in definition.co_consts:
            yield from _loaded_code(constant)


def _add_with_imports(module: Any, modules: dict[str, types.ModuleType]) -> None:
    """Adds a module by its file, and then what it imports from outside the installed libraries."""
    file = getattr(module, "__file__", None)
    if not file or file in modules or not pathlib.Path(file).is_file():
        return
    modules[file] = module
    for value in list(vars(module).values()):
        if inspect.isfunction(value) or inspect.isclass(value):
            value = sys.modules.get(value.__module__)
        if type(value) is types.ModuleType and _is_the_users(value):
            _add_with_imports(value, modules)


def _is_the_users(module: types.ModuleType) -> bool:
    file = pathlib.Path(vars(module).get("__file__") or "")
    is_installed = any(map(file.is_relative_to, _LIBRARIES))
    return not is_installed and module.__name__.partition(".")[0] != "mt3_events"
