"""Asks gin what its configuration holds."""

import copy
import re
from typing import Any

import gin

_T5X_SCRIPTS = ("train", "evaluate", "infer")


def bound_value(name: str) -> Any:
    """Returns the value of a parameter or of a `%MACRO`, or None if gin has none."""
    try:
        value = gin.query_parameter(name)
    except ValueError:
        return None
    return copy.deepcopy(value)  # Copying is how gin evaluates the references in a value.


def script_argument(parameter: str) -> Any:
    """Returns what gin gives to a parameter of T5X's train, eval or infer, or else None."""
    values = (bound_value(f"__main__.{script}.{parameter}") for script in _T5X_SCRIPTS)
    return next((value for value in values if value is not None), None)


def defined_macros() -> set[str]:
    """Returns the names of the macros that have a value."""
    return set(re.findall(r"^(\w+) = ", gin.config_str(), re.MULTILINE))


def used_macros() -> set[str]:
    """Returns the names of the macros that some binding refers to."""
    return set(re.findall(r"%(\w+)", gin.config_str()))
