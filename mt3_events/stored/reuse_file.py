"""`reuse.json`: what a build has worked out from each piece's files, for the next build.

Every field of a `Piece` is kept, other than its `CONTENT`. A new field needs no change here if it
is made of numbers, strings, lists, tuples and dataclasses, and its annotation says so.
"""

import dataclasses
import functools
import json
import os
import typing
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from etils import epath

from mt3_events.base.errors import check_version
from mt3_events.curation.label_reading import Labelled
from mt3_events.curation.pieces import CONTENT, Piece, no_content
from mt3_events.curation.reuse import Reuse

FILE = "reuse.json"
FORMAT_VERSION = 1


def write(
    folder: epath.Path, pieces: Sequence[Labelled], keys: Mapping[str, str], reuse: Reuse
) -> None:
    """Writes the file.

    Args:
        folder: The dataset's draft.
        pieces: All whose labels could be read, with their splits.
        keys: By id, a digest of all that loading a piece depends on, if there is one.
        reuse: What the build knows of them.
    """
    comparisons = reuse.comparisons
    entries = {}
    for piece in pieces:
        loaded = reuse.loaded.get(piece.id)
        entries[piece.id] = {
            "key": keys.get(piece.id),
            "split": piece.split,
            "music": piece.sketch.digest,
            "loaded": _fields_of(loaded) if loaded else None,
            "opening": comparisons.openings.get(piece.id),
            "whole": comparisons.wholes.get(piece.id),
        }
    waves = [[*pair, agree] for pair, agree in sorted(comparisons.waves.items())]
    content = {"format_version": FORMAT_VERSION, "pieces": entries, "waves": waves}
    (folder / FILE).write_text(json.dumps(content, default=_plain))


def read(folder: epath.Path) -> dict[str, Any]:
    """Returns the file's content. Raises OSError or ValueError if it cannot be used."""
    content: dict[str, Any] = json.loads((folder / FILE).read_text())
    check_version(content["format_version"], FORMAT_VERSION, folder / FILE)
    return content


def of_unchanged(content: dict[str, Any], keys: Mapping[str, str]) -> Reuse:
    """Returns what the file's content says of the pieces that still have their keys."""
    unchanged = {
        piece_id: entry
        for piece_id, entry in content["pieces"].items()
        if piece_id in keys and entry["key"] == keys[piece_id]
    }
    reuse = Reuse()
    empty = no_content()
    for piece_id, entry in unchanged.items():
        if entry["loaded"] is not None:
            fields = {
                name: _typed(annotation, entry["loaded"][name])
                for name, annotation in _annotations(Piece).items()
                if name not in CONTENT
            }
            reuse.loaded[piece_id] = Piece(**fields, **empty)
        if entry["opening"] is not None:
            reuse.comparisons.openings[piece_id] = np.array(entry["opening"])
        if entry["whole"] is not None:
            reuse.comparisons.wholes[piece_id] = np.array(entry["whole"])
    for one, other, agree in content["waves"]:
        if one in unchanged and other in unchanged:
            reuse.comparisons.waves[one, other] = agree
    return reuse


def _fields_of(piece: Piece) -> dict[str, Any]:
    fields = {name: getattr(piece, name) for name in _annotations(Piece) if name not in CONTENT}
    # The next build may have another working directory.
    fields["warnings"] = [(os.path.abspath(file), text) for file, text in piece.warnings]
    return fields


def _plain(value: Any) -> Any:
    """Returns a dataclass, an array or a number of NumPy's as JSON can hold it."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return dataclasses.asdict(value)


def _typed(annotation: Any, value: Any) -> Any:
    """Gives a value from JSON the tuples and dataclasses that its annotation names."""
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        fields = _annotations(annotation).items()
        return annotation(**{name: _typed(inner, value[name]) for name, inner in fields})
    container = typing.get_origin(annotation)
    if container not in (list, tuple):
        return value
    inner = typing.get_args(annotation)
    if container is list or inner[-1] is Ellipsis:
        inner = (inner[0],) * len(value)
    return container(map(_typed, inner, value))


@functools.cache
def _annotations(dataclass: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(dataclass)
    return {field.name: hints[field.name] for field in dataclasses.fields(dataclass)}
