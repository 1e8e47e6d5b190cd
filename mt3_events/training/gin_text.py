"""Reads the bindings in gin's text as plain data, without importing or calling what they name."""

import dataclasses
import pathlib
from collections.abc import Iterator
from typing import Any

from gin import config_parser

SHIPPED_DIR = pathlib.Path(__file__).parents[1] / "gin"
# The shipped files that each of T5X's functions is configured with.
FILES_BY_SCRIPT = {
    "train": (
        "tasks",
        "model",
        "train",
        "mt3",
        "tiny",
        "drums",
        "ismir2021",
        "finetune",
        "pretrain",
    ),
    "evaluate": ("trained", "eval"),
    "infer": ("trained", "infer"),
}
# The macro in which `mt3-events train` notes which settings came from its flags.
FLAGS_MACRO = "SET_BY_FLAGS"

# Values by the name of a macro, or by `scope/module.function.parameter`.
Bindings = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Reference:
    """A `%MACRO`, a `@function` or a `@function()`, with the function's module in its name."""

    sign: str
    name: str
    is_called: bool = False

    def __repr__(self) -> str:
        scope, slash, function = self.name.rpartition("/")
        name = ".".join(function.split(".")[-2:])
        return f"{self.sign}{scope}{slash}{name}{'()' if self.is_called else ''}"


REQUIRED = Reference("%", "gin.REQUIRED")


class _Names(config_parser.ParserDelegate):
    """Spells out names, so that they compare equal however their modules were imported."""

    def __init__(self) -> None:
        self.modules_by_alias: dict[str, str] = {}

    def in_full(self, scoped_name: str) -> str:
        scope, slash, name = scoped_name.rpartition("/")
        alias, dot, rest = name.partition(".")
        return f"{scope}{slash}{self.modules_by_alias.get(alias, alias)}{dot}{rest}"

    def configurable_reference(self, scoped_name: str, evaluate: bool) -> Reference:
        return Reference("@", self.in_full(scoped_name), evaluate)

    def macro(self, name: str) -> Reference:
        return Reference("%", name)


def read_bindings(text: str) -> Bindings:
    """Returns the bindings in a text. Those of the files that it includes are left out."""
    names = _Names()
    bindings = {}
    for statement in config_parser.ConfigParser(text, names):
        if isinstance(statement, config_parser.ImportStatement):
            if statement.is_from or statement.alias:
                names.modules_by_alias[statement.bound_name()] = statement.module
        elif isinstance(statement, config_parser.BindingStatement):
            name = statement.selector
            if statement.arg_name:
                name = f"{names.in_full(name)}.{statement.arg_name}"
            if statement.scope:
                name = f"{statement.scope}/{name}"
            bindings[name] = statement.value
    return bindings


def shipped_texts(script: str) -> list[str]:
    """Returns the contents of the shipped files for `train`, `evaluate` or `infer`."""
    return [(SHIPPED_DIR / f"{name}.gin").read_text() for name in FILES_BY_SCRIPT[script]]


def script_of(bindings: Bindings) -> str | None:
    """Returns which of T5X's `train`, `evaluate` and `infer` is given a model, if any is."""
    scripts = (script for script in FILES_BY_SCRIPT if f"__main__.{script}.model" in bindings)
    return next(scripts, None)


def short_name(name: str) -> str:
    """Drops the module from a binding's name, as in `train/DatasetConfig.seed`."""
    scope, slash, parameter = name.rpartition("/")
    return scope + slash + ".".join(parameter.split(".")[-2:])


def unread(bindings: Bindings, script: str) -> list[str]:
    """Lists the bindings that nothing reads, other than those that stand so in the shipped files.

    Args:
        bindings: A whole configuration.
        script: The function of T5X that it is for.

    Returns:
        Their short names.
    """
    defaults = [item for text in shipped_texts(script) for item in read_bindings(text).items()]
    read_names = _read_names(bindings, script)
    return [
        short_name(name)
        for name, value in bindings.items()
        if name not in read_names and name != FLAGS_MACRO and (name, value) not in defaults
    ]


def _read_names(bindings: Bindings, script: str) -> set[str]:
    """Follows the references from a script's function, and returns the bindings on the way."""
    # Other libraries' functions may be decorated, and then take bindings whoever calls them.
    shipped_owners = {
        _owner(name)
        for any_script in FILES_BY_SCRIPT
        for text in shipped_texts(any_script)
        for name in read_bindings(text)
    }
    foreign_owners = [
        owner
        for owner in {_owner(name) for name in bindings if "." in name} - shipped_owners
        if not owner.startswith("mt3_events.")
    ]
    pending = [f"__main__.{script}", *foreign_owners]
    read_names = set()
    while pending:
        target = pending.pop()
        for name, value in bindings.items():
            # The methods of a class are reached with it.
            if name not in read_names and f"{_owner(name)}.".startswith(f"{target}."):
                read_names.add(name)
                pending += _targets(value)
    return read_names


def _owner(name: str) -> str:
    """Returns the function whose parameter a binding sets, in any scope, or else the macro."""
    function, _, _ = name.rpartition("/")[2].rpartition(".")
    return function or name


def _targets(value: Any) -> Iterator[str]:
    """Yields the macros and the functions that a value refers to."""
    if isinstance(value, Reference):
        yield value.name if value.sign == "%" else value.name.rpartition("/")[2]
    elif isinstance(value, dict):
        yield from _targets(list(value.items()))
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _targets(item)
