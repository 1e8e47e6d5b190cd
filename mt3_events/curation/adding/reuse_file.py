"""`reuse.json`: what a build has worked out from each piece's files, for the next build.

The fields of these classes, and of the classes that they name, are the stored format.
"""

import base64
import dataclasses
import json
from typing import Any

import cattrs
import numpy as np
from cattrs import gen
from etils import epath

from mt3_events.base.errors import check_version
from mt3_events.base.remarks import Remarks
from mt3_events.curation.compositions.run_samples import RunSample
from mt3_events.curation.copies.chord_tokens import ChordTokens
from mt3_events.curation.loaded_piece import CONTENT, LoadedPiece

FILE = "reuse.json"
FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class LabelEntry:
    """What reading a piece's labels gave."""

    sketch: ChordTokens
    signature: RunSample
    remarks: Remarks


@dataclasses.dataclass(frozen=True)
class PieceEntry:
    """What is known of one piece.

    Attributes:
        key: It holds while the piece has this key.
        split: The split that the piece had, also if it was dropped.
        music: A digest of its pitches and onsets, by which it is known under another name.
        labels: What reading its labels gave.
        loaded: What loading it gave, without its notes and sound, if it was loaded.
    """

    key: str | None
    split: str | None
    music: str
    labels: LabelEntry
    loaded: LoadedPiece | None


@dataclasses.dataclass(frozen=True)
class ReuseFile:
    """The entries by id."""

    pieces: dict[str, PieceEntry]

    def write(self, folder: epath.Path) -> None:
        """Writes the file into a dataset's folder."""
        content = {"format_version": FORMAT_VERSION, **_converter().unstructure(self)}
        (folder / FILE).write_text(json.dumps(content, default=np.generic.item))

    @classmethod
    def read(cls, folder: epath.Path) -> "ReuseFile":
        """Reads a dataset's file. Raises one of `built.READ_ERRORS` if it cannot be used."""
        content = json.loads((folder / FILE).read_text())
        check_version(content["format_version"], FORMAT_VERSION, folder / FILE)
        return _converter().structure(content, cls)


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    converter.register_unstructure_hook(np.ndarray, _array_to_json)
    converter.register_structure_hook(np.ndarray, _array_from_json)
    # A whole number stays one, so that a report does not show which pieces were reused.
    converter.register_structure_hook(float, lambda number, _: number)

    omitted: dict[str, Any] = dict.fromkeys(CONTENT, gen.override(omit=True))
    to_json = gen.make_dict_unstructure_fn(LoadedPiece, converter, **omitted)
    from_json = gen.make_dict_structure_fn(LoadedPiece, converter, **omitted)
    converter.register_unstructure_hook(LoadedPiece, to_json)
    converter.register_structure_hook(LoadedPiece, from_json)
    return converter


def _array_to_json(array: np.ndarray) -> list[Any]:
    return [array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()]


def _array_from_json(stored: list[Any], _: type) -> np.ndarray:
    dtype, shape, text = stored
    return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
