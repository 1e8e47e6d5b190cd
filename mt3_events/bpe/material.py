"""The pieces that merges are learnt from and measured on, and their segments."""

import functools
import pathlib
from collections.abc import Iterator, Sequence

import numpy as np

from mt3_events.base.progress import bar
from mt3_events.base.workers import Workers
from mt3_events.corpora import Source
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.layouts import plain_folder
from mt3_events.curation import comparison, splitting
from mt3_events.curation.copies import Matches
from mt3_events.curation.report import Report
from mt3_events.notes import groupings
from mt3_events.stored import piece_index
from mt3_events.stored.built import BuiltDataset
from mt3_events.tokens.encoder import encode
from mt3_events.tokens.encodings import get_encoding
from mt3_events.tokens.note_codec import VocabularyConfig, build_codec


def split_pieces(
    given: str, data_dir: str | None, report: Report
) -> tuple[list[Source], list[Source]]:
    """Returns the training and the held-out pieces of a MIDI folder, or of a built dataset."""
    root, sources = pathlib.Path(given).expanduser(), list[Source]()
    if root.is_dir() or "/" in given:
        with Workers() as pool:
            found = plain_folder.find_labels(root, report)
            read = comparison.read_sketches(found, pool, lambda s, e: report.skip_piece(root, s, e))
            read.sort(key=lambda row: splitting.digest(*row))
            matches = functools.partial(Matches, [sketch for _, sketch in read], pool)
            sources += splitting.settled(read, matches, BuildOptions())
    else:
        sources += piece_index.stored_pieces(BuiltDataset.find(given, data_dir))
    return [s for s in sources if s.split == "train"], [s for s in sources if s.split != "train"]


def segments_of(
    pieces: Sequence[Source],
    vocab_config: VocabularyConfig,
    frames: int,
    encoding: str,
    grouping: groupings.GroupingLike,
) -> Iterator[np.ndarray]:
    codec, kind = build_codec(vocab_config), get_encoding(encoding)
    table = groupings.frozen(grouping)
    for piece in bar("Encoding", "piece", pieces):
        notes = piece.read_notes(sustain=True)
        segments = encode(
            notes, codec, frames, kind.ties, onsets_only=not kind.offsets, grouping=table
        )
        if isinstance(piece, piece_index.StoredPiece):
            segments = [segments[at] for at in piece.unmasked(len(segments), frames)]
        yield from segments
