"""`align`: the stages of an alignment in turn, from the key to each note's onset."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base import spans
from mt3_events.base.errors import InputError
from mt3_events.curation.aligning import chords, features, key_and_tempo, onsets, passages, path
from mt3_events.curation.aligning.features import Heard
from mt3_events.curation.aligning.passages import LEAST_CONFIDENCE, Passage
from mt3_events.curation.labels.octaves import octave_shifts
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import LABELLED, Events, uncovered
from mt3_events.notes.overlaps import trim_overlaps
from mt3_events.notes.timing import SAMPLE_RATE

MAX_SECONDS = 2 * 3600

_HOP = 5
_MOST_CELLS = (
    5e8  # Of the path's table, which takes a byte for each. A long piece gets longer hops.
)
_REACHES = (1.0, 0.4)  # In seconds, for each round of placing the chords.
_EDGE_SECONDS = (
    1.5  # A run that comes this near to an end of the score takes that, if there is time.
)
_RING_SECONDS = 1.0
_LEAST_GAP_SECONDS = 0.5
_SHORTEST_NOTE = 0.02
_LEAST_CHORDS = 8
_LEAST_SHARE = 0.25  # Of the shorter of the recording and the score.


@dataclasses.dataclass(frozen=True)
class AlignedScore:
    """A score as a recording plays it.

    Attributes:
        notes: In seconds of the audio, with their programs, tracks and events.
        passages: All that the recording was followed through, in order. Each has `start`, `end`,
            `score_start`, `score_end` and a `confidence`. Those below 0.5 have no notes.
        unaligned: [spans, 2], the seconds of the audio that have no labels.
        unplayed: [spans, 2], the seconds of the score whose notes were placed nowhere.
        semitones: By how many the notes have been transposed.
        cents: How far the recording is tuned above those pitches.
    """

    notes: Notes
    passages: tuple[Passage, ...]
    unaligned: np.ndarray
    unplayed: np.ndarray
    semitones: int
    cents: float

    def as_labels(self) -> Notes:
        """Gives the notes in the form in which they are stored and scored.

        Returns:
            The notes, with events that say which spans of the audio they cover.
        """
        covered = _in_audio(self.passages)
        edges = Events(covered.ravel(), LABELLED, np.resize([1, 0], covered.size))
        return self.notes.replace(events=Events.joined([self.notes.events, edges]))

    def to_json(self) -> dict[str, Any]:
        """Describes the alignment.

        Returns:
            The attributes as plain values, with the number of the notes in their place.
        """
        return {
            "notes": len(self.notes),
            "semitones": self.semitones,
            "cents": round(self.cents, 1),
            "passages": [passage._asdict() for passage in self.passages],
            "unaligned": self.unaligned.round(3).tolist(),
            "unplayed": self.unplayed.round(3).tolist(),
        }


class _Stretch(NamedTuple):
    """Notes of the score that are played without a jump, and when their chords are."""

    notes: Notes
    chord_times: np.ndarray
    speed: float
    latest: float  # Where the recording goes on with something else.

    def in_audio(self, seconds: np.ndarray) -> np.ndarray:
        written, _ = chords.group(self.notes.start)
        return _warped(seconds, written, self.chord_times, self.speed)


def align(samples: ArrayLike, notes: Notes) -> AlignedScore:
    """Moves the notes of a score to where a recording plays them.

    It follows rubato, another key or tuning, repeats, cuts and a recording of part of the score.
    A note ends where the music has reached its written end.

    Args:
        samples: The recording, mono at 16 kHz, as from `read_audio`.
        notes: The score, in any steady or changing tempo.

    Returns:
        The moved `notes`, the `passages` with their confidence, and the spans that are left out.

    Raises:
        InputError: The score is of other music or has too few pitched notes, or either lasts over
            two hours.

    Example:
        >>> import mt3_events as me
        >>> played = me.read_midi("music/test/piece_10.mid")
        >>> score = played.replace(start=played.start * 1.3, end=played.end * 1.3)
        >>> aligned = me.align(me.read_audio("music/test/piece_10.wav"), score)
        >>> len(aligned.notes) == len(score), aligned.semitones
        (True, 0)
    """
    samples = np.asarray(samples, np.float32)
    if samples.ndim != 1 or not np.isfinite(samples).all():
        raise InputError("The samples must be finite, and of the shape [samples]")
    seconds = len(samples) / SAMPLE_RATE
    if max(seconds, notes.duration) > MAX_SECONDS:
        raise InputError("A recording and its score may last two hours; cut them into movements")
    score = notes.sorted()
    if len(chords.group(score.start[~score.is_drum])[0]) < _LEAST_CHORDS or seconds < 1:
        raise InputError(f"Aligning needs {_LEAST_CHORDS} pitched onsets, and a second of audio")

    heard = Heard.of(samples)
    semitones, speed = key_and_tempo.find(heard, score[~score.is_drum])
    aligned = _aligned(heard, score, semitones, speed, seconds)
    pitched = aligned.notes[~aligned.notes.is_drum]
    # The path can mistake the octave of a sound with a weak fundamental. Placed notes show it.
    if len(pitched) and (octaves := octave_shifts(heard.levels, [pitched])[0]):
        moved = _aligned(heard, score, semitones + octaves, speed, seconds)
        aligned = max(aligned, moved, key=_support)

    seconds_aligned = seconds - np.diff(aligned.unaligned).sum()
    if seconds_aligned < _LEAST_SHARE * min(seconds, np.ptp(score.start) / speed):
        raise InputError(
            f"The score seems to be of other music, or of other parts: it fits "
            f"{seconds_aligned:.0f} s of the recording's {seconds:.0f}"
        )
    return aligned


def align_files(samples: np.ndarray, notes: Notes, score_file: object) -> AlignedScore:
    """Does `align`, with the score's name in any error."""
    try:
        return align(samples, notes)
    except InputError as error:
        raise InputError(f"{score_file}: {error}") from None


def _aligned(
    heard: Heard, score: Notes, semitones: int, speed: float, seconds: float
) -> AlignedScore:
    score = key_and_tempo.transposed(score, semitones)
    found: list[Passage] = []
    parts = []
    for stretch in _stretches(heard, score, speed, seconds):
        played = _played(heard, stretch)
        own_passages, is_kept = _judged(heard, stretch, played)
        found += own_passages
        parts.append(played[is_kept])

    table = np.concatenate([np.zeros((0, 7)), *(part.to_array() for part in parts)])
    notes = trim_overlaps(Notes.from_array(table)).sorted()
    _, _, score_start, score_end, _ = passages.kept(found).T
    is_played = spans.contain(spans.union(score_start, score_end), score.start)
    return AlignedScore(
        notes.replace(events=Events.joined([part.events for part in parts])),
        tuple(found),
        unaligned=uncovered(_in_audio(found), seconds),
        unplayed=_spans_of(score.start, ~is_played),
        semitones=semitones,
        cents=100 * heard.spectrogram.tuning,
    )


def _stretches(heard: Heard, score: Notes, speed: float, seconds: float) -> Iterator[_Stretch]:
    """Follows the recording through the score, and places the chords of each run."""
    num_cells = len(heard.levels) * score.duration / speed * FRAME_RATE
    hop = max(_HOP, math.ceil(math.sqrt(num_cells / _MOST_CELLS)))
    hop_seconds = hop / FRAME_RATE
    runs, _ = path.best_path(
        features.frames_of_audio(heard, hop),
        features.frames_of_score(score[~score.is_drum], hop_seconds * speed),
        1 / hop_seconds,
    )
    starts = [run.first_frame * hop_seconds for run in runs] + [seconds + _EDGE_SECONDS]
    left_at = -_EDGE_SECONDS
    for run, (start, next_start) in zip(runs, itertools.pairwise(starts), strict=True):
        free_before = min(start - left_at, _EDGE_SECONDS)
        left_at = start + len(run.score_frames) * hop_seconds
        free_after = min(next_start - left_at, _EDGE_SECONDS)
        score_frames, arrivals = np.unique(run.score_frames, return_index=True)
        written = score_frames * hop_seconds * speed
        first, stop = written[0], written[-1] + hop_seconds * speed
        if first < score.start[0] + free_before * speed:
            first = 0
        if stop > score.start[-1] - free_after * speed:
            stop = np.inf
        notes = score[(score.start >= first) & (score.start < stop)]
        notes.events = score.events[(score.events.time >= first) & (score.events.time < stop)]
        if not len(notes):
            continue
        played = (run.first_frame + arrivals) * hop_seconds
        times = _warped(chords.group(notes.start)[0], written, played, speed).clip(0, seconds)
        for reach in _REACHES:
            times = chords.place(heard, notes, times, reach)
        yield _Stretch(notes, times, speed, min(next_start, left_at + _RING_SECONDS, seconds))


def _played(heard: Heard, stretch: _Stretch) -> Notes:
    """Returns a stretch's notes and events at their times in the audio, in the same order."""
    notes = stretch.notes
    _, chord_of_note = chords.group(notes.start)
    start = onsets.place(heard, notes, stretch.chord_times[chord_of_note]).clip(0)
    end = np.minimum(stretch.in_audio(notes.end), stretch.latest)
    events = notes.events[notes.events.type != LABELLED]
    events = events.replace(time=stretch.in_audio(events.time).clip(0, stretch.latest))
    return notes.replace(start=start, end=np.maximum(end, start + _SHORTEST_NOTE), events=events)


def _judged(heard: Heard, stretch: _Stretch, played: Notes) -> tuple[list[Passage], np.ndarray]:
    """Returns a stretch's passages, and marks the notes of those that are kept."""
    written, chord_of_note = chords.group(stretch.notes.start)
    edges = passages.edges_of(stretch.chord_times)
    note_edges = chord_of_note.searchsorted(edges)
    confidences = passages.confidences(
        heard, played, stretch.chord_times[chord_of_note], note_edges
    )

    starts = np.minimum.reduceat(played.start, note_edges[:-1])
    times = [*starts, max(min(played.duration + _RING_SECONDS, stretch.latest), starts[-1])]
    places = [*written[edges[:-1]], stretch.notes.start[-1] + _SHORTEST_NOTE]
    found = [
        Passage(*map(float, (*in_audio, *in_score, confidence)))
        for in_audio, in_score, confidence in zip(
            itertools.pairwise(times), itertools.pairwise(places), confidences, strict=True
        )
    ]
    return found, np.repeat(np.array(confidences) >= LEAST_CONFIDENCE, np.diff(note_edges))


def _warped(
    seconds: np.ndarray, written: np.ndarray, played: np.ndarray, speed: float
) -> np.ndarray:
    """Interpolates between pairs of times, and goes on past them at the usual speed."""
    within = seconds.clip(written[0], written[-1])
    return np.interp(within, written, played) + (seconds - within) / speed


def _support(aligned: AlignedScore) -> float:
    """Returns the seconds that are followed, each weighed by its confidence."""
    return sum((each.end - each.start) * each.confidence for each in aligned.passages)


def _in_audio(found: Sequence[Passage]) -> np.ndarray:
    """Returns the spans of the audio that have labels."""
    start, end, *_ = passages.kept(found).T
    return spans.union(start, end, gap=_LEAST_GAP_SECONDS)


def _spans_of(onsets: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """Returns the first and the last onset of each run of marked notes."""
    return onsets[spans.of_mask(is_marked) - [0, 1]]
