"""Pairs the pieces of a reference with those of an estimate."""

import dataclasses
import pathlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.files.name_pairs import pair_names
from mt3_events.metrics.coverage import within_labels
from mt3_events.notes.columns import Notes
from mt3_events.notes.instruments import Instruments


def _no_audio() -> None:
    return None


class Transcribed(NamedTuple):
    """A piece's id, its true notes, their estimate, and a function that reads any recording."""

    id: str
    reference: Notes
    estimate: Notes
    read_audio: Callable[[], np.ndarray | None] = _no_audio


@dataclasses.dataclass(frozen=True)
class NotesFile:
    """A piece's id, its file of notes, what they cover, and what reads them and any audio."""

    id: str
    file: pathlib.Path
    read: Callable[[], Notes]
    labelled: Instruments | None = None
    read_audio: Callable[[], np.ndarray | None] = _no_audio

    def against(self, piece: str, true_notes: Notes, estimate: Notes) -> Transcribed:
        """Pairs its notes with an estimate, both kept to what it labels."""
        both = within_labels(true_notes, estimate, self.labelled, self.labelled)
        return Transcribed(piece, *both, self.read_audio)


@dataclasses.dataclass(frozen=True)
class Pairing:
    """Each reference with its estimate, if it has one, and the estimates that are left over."""

    pairs: list[tuple[NotesFile, NotesFile | None]]
    unused: list[NotesFile]

    @property
    def has_match(self) -> bool:
        """Whether any reference has an estimate."""
        return any(estimate for _, estimate in self.pairs)

    def read(self, warnings: list[str]) -> Iterator[Transcribed]:
        """Yields each reference that can be read, and adds to `warnings` a sentence on each fault.

        An estimate that is missing or cannot be read counts as one with no notes.
        """
        for reference, estimate in bar("Scoring", "piece", self.pairs):
            true_notes = _read(reference, "is not scored", warnings)
            if true_notes is None:
                continue
            if not estimate:
                # One label file may serve several recordings.
                is_shared = sum(other.file == reference.file for other, _ in self.pairs) > 1
                name = f"{reference.id} of {reference.file}" if is_shared else reference.file
                warnings.append(f"{name} has no estimate, and scores 0")
            notes = _read(estimate, "scores 0", warnings) if estimate else None
            yield reference.against(reference.id, true_notes, notes or Notes([], [], []))
        warnings += [f"{extra.file} has no reference, and is not scored" for extra in self.unused]


def _read(piece: NotesFile, consequence: str, warnings: list[str]) -> Notes | None:
    """Returns a piece's notes, or None after adding to `warnings` why they cannot be read."""
    try:
        return piece.read()
    except InputError as error:
        cause = error.message.removeprefix(f"{piece.file}: ")
        warnings.append(f"{piece.file} cannot be read, and {consequence}: {cause}")
        return None


def pair_pieces(references: Sequence[NotesFile], estimates: Sequence[NotesFile]) -> Pairing:
    """Pairs pieces by their ids, or else by the name of the reference's file."""
    estimate_by_id = {estimate.id: estimate for estimate in estimates}
    ids = {reference.id for reference in references}
    partners = pair_names(ids, estimate_by_id, by_split=False)

    # A corpus may name a piece after its audio, and the user an estimate after its labels.
    id_by_path = {
        reference.file.with_suffix("").as_posix(): reference.id
        for reference in references
        if reference.id not in partners and reference.file.stem != reference.id.rpartition("/")[2]
    }
    unused = estimate_by_id.keys() - partners.values()
    for path, partner in pair_names(id_by_path, unused, by_split=False).items():
        partners[id_by_path[path]] = partner
        unused.discard(partner)

    pairs = [(piece, estimate_by_id.get(partners.get(piece.id, ""))) for piece in references]
    return Pairing(pairs, [estimate_by_id[name] for name in sorted(unused)])
