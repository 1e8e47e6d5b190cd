"""Reads one piece into the form in which it is stored."""

import dataclasses

import numpy as np

from mt3_events.audio.samples import quantise
from mt3_events.base.digests import digest
from mt3_events.base.errors import InputError
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.sources import Source
from mt3_events.curation import identity
from mt3_events.curation.pieces import Piece
from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import SAMPLE_RATE


@dataclasses.dataclass(frozen=True)
class Loaded:
    """A piece, its notes before they were cut to the audio, and a digest of what is stored."""

    piece: Piece
    labels: Notes
    content: str


def load(options: BuildOptions, source: Source) -> Loaded | InputError:
    """Returns the error, so that one bad file does not stop the workers."""
    try:
        labels = source.read_notes(options.sustain)
        samples = source.read_audio()
        stems = source.read_stems() if options.stems and source.split == "train" else []
    except InputError as error:
        return error
    if samples is None:
        audio, scale, size = np.zeros(0, np.int16), 1.0, int(labels.duration * SAMPLE_RATE) + 1
    else:
        size = len(samples)
        fitted = (np.pad(stem[:size], (0, max(size - len(stem), 0))) for stem in stems)
        (audio, *stems), scale = quantise(samples, *fitted)
    heard = labels[labels.start < size / SAMPLE_RATE]
    heard = heard.replace(end=np.minimum(heard.end, size / SAMPLE_RATE))
    content = digest(identity.label_digest(heard).encode(), audio, np.array([scale]))
    piece = Piece(source.id, source.split or "train", heard, size, audio, scale, stems)
    return Loaded(piece, labels, content)
