"""Describes a recording and a score in the same terms, so that their frames can be compared."""

import dataclasses
import functools

import numpy as np

from mt3_events.base import array_runs
from mt3_events.curation.labels import onset_evidence
from mt3_events.curation.labels.onset_evidence import Evidence, peak_filter
from mt3_events.curation.labels.semitone_spectrogram import (
    FRAME_RATE,
    NUM_BANDS,
    Semitones,
    semitones,
)
from mt3_events.notes.columns import NUM_PITCHES, Notes

_DECAY_SECONDS = 1.0
_SUSTAINED_SHARE = 0.4  # What is left of a note's weight once it has decayed.
_RING_SECONDS = 0.1
_CHROMA_WEIGHT = 0.35
_BAND_WEIGHT = 0.35
_RISE_WEIGHT = 0.3
_QUIET = 0.3  # Of the usual length of a frame's vector. Quieter frames count for less.


@dataclasses.dataclass(frozen=True)
class Heard:
    """A recording in the forms that labels are compared with. Each has a row for a frame."""

    spectrogram: Semitones
    levels: np.ndarray
    evidence: Evidence

    @classmethod
    def of(cls, samples: np.ndarray) -> "Heard":
        """Analyses float32 samples at 16 kHz."""
        spectrogram = semitones(samples)
        levels = onset_evidence.compressed(spectrogram.magnitudes)
        return cls(spectrogram, levels, Evidence.of(levels))

    @functools.cached_property
    def peaks(self) -> np.ndarray:
        """How far each band stands above those beside it."""
        return np.maximum(self.levels @ peak_filter(), 0)

    @functools.cached_property
    def sounds(self) -> np.ndarray:
        """What sounds in each frame, to be multiplied with `sounds_of`."""
        return _sound_vectors(self.peaks)


def frames_of_audio(heard: Heard, hop: int) -> np.ndarray:
    """Returns a vector for every `hop` frames. Its product with a score's is at most about 1."""
    rises = np.maximum(onset_evidence.rises(heard.levels) @ peak_filter(), 0)
    return _vectors(_pooled(heard.peaks, hop), _pooled(rises, hop))


def frames_of_score(notes: Notes, seconds_a_frame: float) -> np.ndarray:
    """Returns the vectors that pitched notes should give, from the time 0 to their end."""
    num_frames = int(notes.duration / seconds_a_frame) + 1
    sounding = sounding_at(notes, (np.arange(num_frames) + 1) * seconds_a_frame, seconds_a_frame)
    struck = np.zeros((num_frames, NUM_PITCHES), np.float32)
    struck[(notes.start / seconds_a_frame).astype(int), notes.pitch] = 1
    return _vectors(_spectra(sounding), _spectra(struck))


def sounding_at(notes: Notes, times: np.ndarray, ring: float = 0.0) -> np.ndarray:
    """Returns [times, pitches]: the weight of each pitch at some ascending times."""
    stops = np.maximum(notes.end, notes.start + _RING_SECONDS) + ring
    note, place = array_runs.ranges(times.searchsorted(notes.start), times.searchsorted(stops))
    decay = np.exp((notes.start[note] - times[place]) / _DECAY_SECONDS)
    weights = _SUSTAINED_SHARE + (1 - _SUSTAINED_SHARE) * decay
    roll = np.zeros((len(times), NUM_PITCHES), np.float32)
    np.maximum.at(roll, (place, notes.pitch[note]), weights.astype(np.float32))
    return roll


def sounds_of(roll: np.ndarray) -> np.ndarray:
    """Returns what `Heard.sounds` should be where these pitches sound."""
    return _sound_vectors(_spectra(roll))


def _spectra(roll: np.ndarray) -> np.ndarray:
    # The root, since partials that coincide add little on a logarithmic scale.
    partials = np.sqrt(np.square(roll) @ np.square(onset_evidence.harmonic_sums().T))
    return np.maximum(partials @ peak_filter(), 0)


def _vectors(peaks: np.ndarray, rises: np.ndarray) -> np.ndarray:
    # An onset may fall in either of two frames.
    rises[1:] += 0.5 * rises[:-1]
    return np.hstack([_sound_vectors(peaks), _unit(rises, _RISE_WEIGHT, quiet=1)])


def _sound_vectors(peaks: np.ndarray) -> np.ndarray:
    """The chroma holds for any timbre, and the bands tell a chord from its inversions."""
    chroma = peaks.reshape(len(peaks), NUM_BANDS // 12, 12).sum(axis=1)
    return np.hstack([_unit(chroma, _CHROMA_WEIGHT, _QUIET), _unit(peaks, _BAND_WEIGHT, _QUIET)])


def _unit(vectors: np.ndarray, weight: float, quiet: float) -> np.ndarray:
    """Centres each vector, and scales it so that its square is `weight` unless it is quiet."""
    centred = vectors - vectors.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred * (weight**0.5 / np.maximum(lengths, quiet * lengths.mean() + 1e-9))


def _pooled(values: np.ndarray, hop: int) -> np.ndarray:
    return np.add.reduceat(values, np.arange(0, len(values), hop)) / hop


def frame_at(seconds: np.ndarray) -> np.ndarray:
    """Returns the nearest frames of the spectrogram."""
    return np.rint(seconds * FRAME_RATE).astype(int)
