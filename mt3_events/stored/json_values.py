"""Takes dataclasses and arrays through JSON, and back by their annotations.

The data never names a class, so reading it can run no code of its choosing.
"""

import base64
import collections
import dataclasses
import functools
import types
import typing
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """The `default` of `json.dumps` for dataclasses, arrays and NumPy's numbers."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
    return fields_of(value)


def fields_of(value: Any, without: Collection[str] = ()) -> dict[str, Any]:
    """Returns a dataclass's fields by name, without copying them."""
    names = [field.name for field in dataclasses.fields(value)]
    return {name: getattr(value, name) for name in names if name not in without}


def typed_fields(
    dataclass: Any, fields: Mapping[str, Any], without: Collection[str] = ()
) -> dict[str, Any]:
    """Returns a dataclass's fields as they were before JSON. Raises KeyError if one is missing."""
    annotations = _annotations(dataclass).items()
    return {name: typed(kind, fields[name]) for name, kind in annotations if name not in without}


def typed(annotation: Any, value: Any) -> Any:
    """Gives a value from JSON the arrays, tuples and dataclasses that its annotation names."""
    if value is None or isinstance(value, str | int | float):
        return value
    if annotation is np.ndarray:
        dtype, shape, text = value
        return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
    if dataclasses.is_dataclass(annotation) and isinstance(annotation, type):
        return annotation(**typed_fields(annotation, value))

    container = typing.get_origin(annotation)
    inner = typing.get_args(annotation)
    if container in (types.UnionType, typing.Union):
        (kind,) = set(inner) - {types.NoneType}
        return typed(kind, value)
    if container is collections.Counter:
        return collections.Counter(value)
    if container is dict:
        return {key: typed(inner[1], item) for key, item in value.items()}
    if container is list or (container is tuple and inner[-1] is Ellipsis):
        return container(typed(inner[0], item) for item in value)
    if container is tuple:
        return tuple(map(typed, inner, value))
    raise NotImplementedError(f"A value of the type {annotation} cannot be read from JSON")


@functools.cache
def _annotations(dataclass: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(dataclass)
    return {field.name: hints[field.name] for field in dataclasses.fields(dataclass)}
