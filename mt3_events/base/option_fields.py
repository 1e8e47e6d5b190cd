"""Options that stand once, as the fields of a dataclass, and serve as config keys and as flags."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

_Options = TypeVar("_Options")


def option(default: Any, help: str, flag: str | None = None, **argparse_options: Any) -> Any:
    """Declares a field, with what `cli.arguments.add_options` needs to make its flag.

    Args:
        default: The field's default. A bool makes a flag that takes no value and flips it.
        help: The flag's help.
        flag: By default the field's name, with hyphens.
        **argparse_options: More arguments of `add_argument`, such as `choices` or `metavar`.

    Returns:
        The dataclass field.
    """
    metadata = {"flag": flag, "argparse": {"help": help, **argparse_options}}
    return dataclasses.field(default=default, metadata=metadata)


def collect(kind: type[_Options], holder: object) -> _Options:
    """Makes the dataclass `kind` from the attributes of `holder` that are named as its fields."""
    fields = dataclasses.fields(kind)  # type: ignore[arg-type]
    return kind(**{field.name: getattr(holder, field.name) for field in fields})


def flag_of(field: dataclasses.Field[Any]) -> str:
    """Returns the flag of a field that `option` declared."""
    return field.metadata["flag"] or "--" + field.name.replace("_", "-")


def as_flags(kind: Any, values: Mapping[str, Any]) -> list[str]:
    """Returns the words of a command line that give these values to the dataclass `kind`."""
    words = []
    for field in dataclasses.fields(kind):
        value = values.get(field.name, field.default)
        if isinstance(value, list) and field.metadata["argparse"].get("action") == "append":
            words += [word for item in value for word in (flag_of(field), item)]
        elif isinstance(value, list):
            words += [flag_of(field), *value] if value else []
        elif value != field.default:
            words += [flag_of(field)] if isinstance(value, bool) else [flag_of(field), str(value)]
    return words
