"""Scores many alignments of a piece's notes on its audio at once."""

import dataclasses

import numpy as np

from mt3_events.curation.labels.onset_evidence import Evidence, drum_registers
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE
from mt3_events.notes.columns import NUM_PITCHES, Notes

_VALUES_AT_ONCE = 2**21
_ATTACK_SECONDS = 0.007  # How long after a true onset its evidence peaks, over all instruments.


@dataclasses.dataclass(frozen=True)
class Alignment:
    """Where labels are heard: at `time * scale + lag` seconds, and `shift` semitones higher."""

    lag: float = 0.0
    scale: float = 1.0
    shift: int = 0

    def times(self, seconds: np.ndarray) -> np.ndarray:
        """Returns the times in the audio of these times in the labels."""
        return seconds * self.scale + self.lag


class AlignmentScorer:
    """Looks up the evidence for some notes. Outside the audio there is none.

    Args:
        evidence: That of the audio.
        notes: The notes by onset, of which only onsets and pitches count.
    """

    def __init__(self, evidence: Evidence, notes: Notes) -> None:
        self.notes = notes
        self._evidence = evidence

    def of_notes(self, alignment: Alignment) -> np.ndarray:
        """Returns each note's evidence, read between the two frames around its onset."""
        frames = (alignment.times(self.notes.start) + _ATTACK_SECONDS) * FRAME_RATE
        before = np.floor(frames)
        past = frames - before
        earlier = self._at(before, alignment.shift)
        later = self._at(before + 1, alignment.shift)
        return (1 - past) * earlier + past * later

    def mean(self, alignment: Alignment) -> float:
        """Returns the notes' mean evidence."""
        return float(self.of_notes(alignment).mean())

    def thinned(self, most_notes: int) -> "AlignmentScorer":
        """Returns a scorer of at most so many of the notes, spread evenly over them."""
        if len(self.notes) <= most_notes:
            return self
        chosen = np.linspace(0, len(self.notes) - 1, most_notes).astype(int)
        return AlignmentScorer(self._evidence, self.notes[chosen])

    def means(self, lags: np.ndarray, scales: np.ndarray, shifts: range) -> np.ndarray:
        """Returns the notes' mean evidence as [timings, shifts], given a lag and scale for each."""
        lags, scales = np.broadcast_arrays(lags, scales)
        notes = self.notes
        pitches = notes.pitch[~notes.is_drum] + shifts[0]
        # The shifts of one note lie side by side, so they are read as one row.
        rows = np.lib.stride_tricks.sliding_window_view(self._evidence.pitched, len(shifts), axis=1)
        pitches = np.clip(pitches, 0, NUM_PITCHES - len(shifts))
        registers = drum_registers(notes.pitch[notes.is_drum])

        sums = []
        step = max(_VALUES_AT_ONCE // (len(notes) * len(shifts)), 1)
        for first in range(0, len(lags), step):
            some = slice(first, first + step)
            seconds = notes.start * scales[some, None] + lags[some, None] + _ATTACK_SECONDS
            frames = self._frames(seconds * FRAME_RATE)
            pitched = rows[frames[:, ~notes.is_drum].T, pitches[:, None]].sum(axis=0)
            drums = self._evidence.drums[frames[:, notes.is_drum], registers].sum(axis=1)
            sums.append(pitched + drums[:, None])
        return np.concatenate(sums) / len(notes)

    def _at(self, frames: np.ndarray, shift: int) -> np.ndarray:
        frames = self._frames(frames)
        pitches = np.clip(self.notes.pitch + shift, 0, NUM_PITCHES - 1)
        as_drums = self._evidence.drums[frames, drum_registers(self.notes.pitch)]
        return np.where(self.notes.is_drum, as_drums, self._evidence.pitched[frames, pitches])

    def _frames(self, frames: np.ndarray) -> np.ndarray:
        """Rounds frames. Those outside the audio become its first or last, which have no rise."""
        return np.clip(np.rint(frames), 0, len(self._evidence.drums) - 1).astype(np.intp)
