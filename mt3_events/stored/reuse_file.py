"""`reuse.json`: what a build has worked out from each piece's files, for the next build.

Every field of a `Labelled` and of a `Piece` is kept, but for those that the corpus or the dataset
gives. A new field needs no change here if `json_values` can read it back by its annotation.
"""

import dataclasses
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from etils import epath

from mt3_events.base.errors import check_version
from mt3_events.curation.label_reading import FROM_SOURCE, Labelled
from mt3_events.curation.pieces import CONTENT, Piece, no_content
from mt3_events.curation.reuse import Reuse
from mt3_events.stored import json_values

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
            "labels": _label_fields(piece),
            "loaded": _piece_fields(loaded) if loaded else None,
            "opening": comparisons.openings.get(piece.id),
            "whole": comparisons.wholes.get(piece.id),
        }
    waves = [[*pair, agree] for pair, agree in sorted(comparisons.waves.items())]
    content = {"format_version": FORMAT_VERSION, "pieces": entries, "waves": waves}
    (folder / FILE).write_text(json.dumps(content, default=json_values.plain))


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
        reuse.labels[piece_id] = json_values.typed_fields(Labelled, entry["labels"], FROM_SOURCE)
        if entry["loaded"] is not None:
            fields = json_values.typed_fields(Piece, entry["loaded"], CONTENT)
            reuse.loaded[piece_id] = Piece(**fields, **empty)
        if entry["opening"] is not None:
            reuse.comparisons.openings[piece_id] = json_values.typed(np.ndarray, entry["opening"])
        if entry["whole"] is not None:
            reuse.comparisons.wholes[piece_id] = json_values.typed(np.ndarray, entry["whole"])
    for one, other, agree in content["waves"]:
        if one in unchanged and other in unchanged:
            reuse.comparisons.waves[one, other] = agree
    return reuse


def _label_fields(piece: Labelled) -> dict[str, Any]:
    remarks = dataclasses.replace(piece.remarks, warnings=_absolute(piece.remarks.warnings))
    return json_values.fields_of(piece, FROM_SOURCE) | {"remarks": remarks}


def _piece_fields(piece: Piece) -> dict[str, Any]:
    return json_values.fields_of(piece, CONTENT) | {"warnings": _absolute(piece.warnings)}


def _absolute(warnings: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Gives warnings their files' whole paths, as the next build may run in another directory."""
    return [(os.path.abspath(file), text) for file, text in warnings]
