"""`LearntMusic`: the notes and fingerprints that a model or its merges have learnt from."""

import dataclasses
import itertools
import pathlib
from collections.abc import Mapping, Sequence

import numpy as np
from etils import epath

from mt3_events.audio import fingerprints
from mt3_events.audio.fingerprints import Fingerprint
from mt3_events.base import spans
from mt3_events.corpora.sources import Source
from mt3_events.curation import across_datasets
from mt3_events.curation.recordings import listening
from mt3_events.files import array_files
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.notes.timing import FRAMES_PER_SECOND
from mt3_events.stored import fingerprint_file
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.piece_index import stored_pieces

FORMAT_VERSION = 1
SUFFIX = ".learnt.npz"
_SCORED = ""  # No dataset has this name.


@dataclasses.dataclass(frozen=True)
class LearntMusic:
    """Enough of some pieces to find their leaks, also once their dataset has changed or gone.

    Attributes:
        name: That of their dataset or folder.
        notes: By id.
        fingerprints: By id, for those that were heard.
        only_copies: Whether the dataset was built to test on compositions that train has.
        clean_build: The fingerprint of a build that has removed these pieces' leaks, or none.
    """

    name: str
    notes: Mapping[str, Notes]
    fingerprints: Mapping[str, Fingerprint] = dataclasses.field(default_factory=dict)
    only_copies: bool = False
    clean_build: str = ""

    @classmethod
    def of_dataset(
        cls, dataset: BuiltDataset, is_used: np.ndarray | None = None, heard: bool = True
    ) -> "LearntMusic":
        """Takes what train stores, or only those of its records that `is_used` marks."""
        pieces = [piece for piece in stored_pieces(dataset) if piece.split == "train"]
        all_prints = listening.stored_fingerprints(dataset, pieces) if heard else {}
        marks = itertools.repeat(True) if is_used is None else iter(is_used)
        notes = {}
        prints = {}
        for piece in pieces:
            used = [record for record in piece.records if next(marks)]
            if not used:
                continue
            firsts, lengths = np.array([record[:2] for record in used]).T
            seconds = spans.union(firsts, firsts + lengths) / FRAMES_PER_SECOND
            labels = piece.read_labels(sustain=True)
            notes[piece.id] = labels[spans.contain(seconds, labels.start)]
            if whole := all_prints.get(piece.id):
                times = whole.frames / fingerprints.FRAMES_PER_SECOND
                prints[piece.id] = whole.only(spans.contain(seconds, times))

        dedup = dataset.metadata["options"]["dedup"]
        is_clean = dedup != "off" and fingerprint_file.FILE in dataset.metadata["files"]
        clean_build = dataset.metadata["fingerprint"] if is_clean else ""
        return cls(dataset.folder.parent.name, notes, prints, dedup == "leaks", clean_build)

    def write(self, path: epath.Path) -> None:
        """Writes one file."""
        tables = [notes.to_array() for notes in self.notes.values()]
        arrays = {
            "name": self.name,
            "only_copies": self.only_copies,
            "clean_build": self.clean_build,
            "note_ids": np.array(list(self.notes), str),
            "note_edges": np.cumsum([0, *map(len, tables)]),
            # By column, which compresses well.
            "notes": np.concatenate([np.zeros((0, len(COLUMNS))), *tables]).T.copy(),
        }
        array_files.write(
            path, FORMAT_VERSION, arrays | fingerprint_file.to_arrays(self.fingerprints)
        )

    @classmethod
    def read(cls, path: epath.Path) -> "LearntMusic":
        """Reads a file. Raises InputError if it is damaged, or of a newer format."""
        arrays = array_files.read(path, FORMAT_VERSION)
        tables = np.split(arrays["notes"].T, arrays["note_edges"][1:-1])
        return cls(
            str(arrays["name"]),
            dict(zip(arrays["note_ids"].tolist(), map(Notes.from_array, tables), strict=False)),
            fingerprint_file.from_arrays(arrays),
            bool(arrays["only_copies"]),
            str(arrays["clean_build"]),
        )


@dataclasses.dataclass(frozen=True, kw_only=True)
class _PieceInMemory(Source):
    notes: Notes

    def read_labels(self, sustain: bool) -> Notes:
        return self.notes


def known_pieces(
    learnt: Sequence[LearntMusic], pieces: Mapping[str, Notes], prints: Mapping[str, Fingerprint]
) -> dict[str, str]:
    """Finds the pieces that share notes, a composition or sound with what was learnt.

    Returns:
        By id, the name of one learnt piece that shares it.
    """
    if not learnt:
        return {}
    # The search asks what train loses to the held-out splits, so the two change places.
    corpora = {_SCORED: across_datasets.Corpus(_sources(pieces, "train"), prints)}
    for music in learnt:
        name = music.name
        while name in corpora:
            name += "'"  # Another build of it.
        sources = _sources(music.notes, "test")
        corpora[name] = across_datasets.Corpus(sources, music.fingerprints, music.only_copies)
    verdicts = across_datasets.leaks(corpora)
    return {piece: verdict.others[0] for (_, piece), verdict in verdicts.items()}


def known_in_dataset(
    learnt: Sequence[LearntMusic], dataset: BuiltDataset, split: str
) -> dict[str, str]:
    """Does `known_pieces` for a held-out split of a built dataset."""
    learnt = [music for music in learnt if music.clean_build != dataset.metadata["fingerprint"]]
    if not learnt:
        return {}
    pieces = [piece for piece in stored_pieces(dataset) if piece.split == split]
    notes = {piece.id: piece.read_labels(sustain=True) for piece in pieces}
    return known_pieces(learnt, notes, listening.stored_fingerprints(dataset, pieces))


def _sources(pieces: Mapping[str, Notes], split: str) -> list[Source]:
    return [
        _PieceInMemory(name, None, pathlib.Path(), split, notes=notes)
        for name, notes in pieces.items()
    ]
