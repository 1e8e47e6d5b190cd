"""Reads an option that gives values to names, such as `KD=35,SD=38`."""

import re
from collections.abc import Mapping

from mt3_events.base.errors import InputError


def read_assignments(option: str, given: object, example: str) -> list[tuple[str, str]]:
    """Returns each name with its value.

    Args:
        option: The option's name, for errors.
        given: Text with commas or semicolons between its pairs, or a mapping. Spaces serve too
            where no name or value holds one.
        example: A right value of the option, for errors.

    Raises:
        InputError: An item is no `name=value`.
    """
    if isinstance(given, Mapping):
        items = [f"{name}={value}" for name, value in given.items()]
    elif isinstance(given, list | tuple):
        items = [str(item) for item in given]
    elif re.search("[,;]", str(given)) or str(given).count("=") < 2:
        items = re.split("[,;]", str(given))
    else:
        items = str(given).split()

    pairs = []
    for item in filter(str.strip, items):
        name, equals, value = (part.strip() for part in item.partition("="))
        if not (name and equals) or re.search("[,;=]", name + value):
            raise InputError(f"{option} holds {item.strip()!r}; expected pairs such as {example}")
        pairs.append((name, value))
    return pairs
