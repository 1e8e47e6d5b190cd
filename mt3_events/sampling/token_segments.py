"""The tokens of a folder's or a built dataset's segments, from which merges are learnt."""

import dataclasses
import functools
import logging
import os
import pathlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mt3_events.base.progress import bar
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.sources import Source
from mt3_events.curation.learnt_music import LearntMusic
from mt3_events.curation.survey import survey_folder
from mt3_events.files.skipped import SkippedFiles
from mt3_events.notes.columns import Notes
from mt3_events.parallel.workers import Workers
from mt3_events.stored.built import BuiltDataset, built_names
from mt3_events.stored.piece_index import StoredPiece, stored_pieces
from mt3_events.tokens.token_format import TokenFormat

_logger = logging.getLogger(__name__)
# A piece, and a function that gives its notes.
_Piece = tuple[Source, Callable[[], Notes]]


@dataclasses.dataclass(frozen=True)
class SplitPieces:
    """The pieces of train, those of validation and test, and the files that were skipped."""

    training: list[_Piece]
    held_out: list[_Piece]
    skipped: SkippedFiles
    dataset: BuiltDataset | None

    def learnt(self, name: str) -> LearntMusic:
        """Returns the record of the notes that merges are learnt from."""
        if self.dataset:
            return LearntMusic.of_dataset(self.dataset, heard=False)
        return LearntMusic(name, {source.id: read() for source, read in self.training})


def find_pieces(name: str, data_dir: str | None, layout: str, pool: Workers) -> SplitPieces:
    """Returns the pieces of a corpus's folder or manifest, or of the built dataset of this name."""
    root = pathlib.Path(name).expanduser()
    pieces: list[_Piece]
    is_path = root.is_dir() or "/" in name or root.suffix.lower() in (".csv", ".tsv")
    dataset = _built_from(root, data_dir) if is_path else BuiltDataset.find(name, data_dir)
    if dataset is None:
        options = BuildOptions(layout=layout)
        survey = survey_folder(root, options, pool, labels_only=True, by_path=True)
        pieces = [
            (piece.source, piece.read_notes) for piece in survey.pieces if piece.source.has_labels
        ]
        skipped = survey.report.skipped
    else:
        stored = stored_pieces(dataset)
        pieces = [(piece, functools.partial(piece.read_notes, sustain=True)) for piece in stored]
        skipped = SkippedFiles()
    return SplitPieces(
        training=[(source, read) for source, read in pieces if source.split == "train"],
        held_out=[(source, read) for source, read in pieces if source.split != "train"],
        skipped=skipped,
        dataset=dataset,
    )


def _built_from(root: pathlib.Path, data_dir: str | None) -> BuiltDataset | None:
    """Returns a dataset that was built from a folder, since that has settled its splits."""
    for name in built_names(data_dir):
        dataset = BuiltDataset.find(name, data_dir)
        if dataset.metadata.get("source") == os.path.abspath(root):
            _logger.info("Learning from the dataset %s, which was built from %s.", name, root)
            return dataset
    return None


def segments_of(
    pieces: Sequence[_Piece], token_format: TokenFormat, segment_frames: int
) -> Iterator[np.ndarray]:
    """Yields the event ids of every segment that a build has not masked."""
    for source, read_notes in bar("Encoding", "piece", pieces):
        segments = token_format.encode(read_notes(), segment_frames)
        if isinstance(source, StoredPiece):
            segments = [segments[n] for n in source.unmasked(len(segments), segment_frames)]
        yield from segments
