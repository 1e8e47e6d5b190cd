"""Pairs the pieces of a reference with those of an estimate, and scores them."""

import dataclasses
import pathlib
from collections.abc import Callable, Sequence

from mt3_events.base.name_pairs import pair_names
from mt3_events.base.progress import bar
from mt3_events.metrics.scores import Scores, score_notes
from mt3_events.notes.columns import Notes


@dataclasses.dataclass(frozen=True)
class NotesFile:
    """A piece's id in its corpus, the file of its notes, and a function that reads them."""

    id: str
    file: pathlib.Path
    read: Callable[[], Notes]


@dataclasses.dataclass(frozen=True)
class Pairing:
    """Each reference with its estimate, if it has one, and the estimates that are left over."""

    pairs: list[tuple[NotesFile, NotesFile | None]]
    unused: list[NotesFile]

    @property
    def has_match(self) -> bool:
        """Whether any reference has an estimate."""
        return any(estimate for _, estimate in self.pairs)

    def warnings(self) -> list[str]:
        """Returns a sentence for each file that has no partner."""
        missing = [reference for reference, estimate in self.pairs if not estimate]
        return [
            *(f"{reference.file} has no estimate, and scores 0" for reference in missing),
            *(f"{estimate.file} has no reference, and is not scored" for estimate in self.unused),
        ]

    def scores(self) -> list[Scores]:
        """Returns the scores of each reference. A missing estimate counts as one with no notes."""
        return [
            score_notes(reference.read(), estimate.read() if estimate else Notes([], [], []))
            for reference, estimate in bar("Scoring", "piece", self.pairs)
        ]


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
