"""Lengthens notes by the sustain pedal."""

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.notes.columns import Notes

PEDAL_CONTROL = 64  # The number of the pedal's MIDI control change.
PEDAL_DOWN = 64  # From this value up, the pedal is down.
_NO_PITCH = -1


def apply_sustain(
    notes: Notes, times: ArrayLike, down: ArrayLike, track: ArrayLike | None = None
) -> Notes:
    """Holds notes while the sustain pedal is down, as MT3 does.

    A note released under the pedal lasts until the pedal is lifted. A note ends early if its pitch
    is struck again under the pedal. A pedal that is never lifted holds until the last note or pedal
    event. Drums are left alone.

    Args:
        notes: The notes as they were played, in any order.
        times: [moves]. When the pedal moved, in seconds. A move acts before notes at its time.
        down: [moves]. Whether the pedal was down after each move. Of moves at one time, the last
            in the list holds.
        track: [moves]. The track that each move acts on. By default all act on all tracks.

    Returns:
        The same notes in the same order, with new offsets.

    Raises:
        ValueError: `times`, `down` and `track` are not vectors of one length.

    Example:
        >>> import mt3_events as me
        >>> notes = me.Notes(start=[0.0, 1.0, 1.0], end=[0.5, 1.5, 1.5], pitch=[60, 60, 64])
        >>> me.apply_sustain(notes, times=[0.0, 3.0], down=[True, False]).end.tolist()
        [1.0, 3.0, 3.0]
    """
    times = np.asarray(times, np.float64)
    down = np.asarray(down, bool)
    move_tracks = None if track is None else np.asarray(track)
    tracks_fit = move_tracks is None or move_tracks.shape == times.shape
    if times.ndim != 1 or down.shape != times.shape or not tracks_fit:
        raise ValueError("times, down and track must be vectors of one length")

    is_pitched = ~notes.is_drum
    last_event = max(notes.end[is_pitched].max(initial=0), times.max(initial=0))
    pedalled_tracks = np.unique(notes.track if move_tracks is None else move_tracks[down])
    end = notes.end.copy()
    for track_number in pedalled_tracks:
        if move_tracks is None:
            moves = np.arange(len(times))
        else:
            moves = np.flatnonzero(move_tracks == track_number)
        moves = moves[np.argsort(times[moves], kind="stable")]
        in_track = np.flatnonzero(is_pitched & (notes.track == track_number))
        in_track = in_track[np.lexsort((notes.start[in_track], notes.pitch[in_track]))]
        end[in_track] = _sustained_ends(notes[in_track], times[moves], down[moves], last_event)
    return notes.replace(end=end)


def _sustained_ends(
    notes: Notes, times: np.ndarray, down: np.ndarray, last_event: float
) -> np.ndarray:
    """Returns the new offsets of one track's notes.

    The notes must be sorted by pitch and then onset, and the pedal's moves by time.
    """
    # Entry i of `is_down` and `next_lift` describes the pedal after i moves. The next lift is the
    # earliest of the lifts that remain, which a running minimum from the end gives.
    is_down = np.append(False, down)
    lift_times = np.append(np.where(down, last_event, times), last_event)
    next_lift = np.minimum.accumulate(lift_times[::-1])[::-1]

    moves_by_release = np.searchsorted(times, notes.end, "right")
    held_end = np.where(is_down[moves_by_release], next_lift[moves_by_release], notes.end)
    moves_by_onset = np.searchsorted(times, notes.start, "right")
    return _cut_at_restrikes(notes, held_end, is_struck_under_pedal=is_down[moves_by_onset])


def _cut_at_restrikes(
    notes: Notes, end: np.ndarray, is_struck_under_pedal: np.ndarray
) -> np.ndarray:
    """Returns `end`, with each note cut where its pitch is next struck under the pedal.

    As the notes are sorted by pitch and then onset, only the first later note that is struck under
    the pedal can cut a note, and it does so if it has the same pitch.
    """
    strikes = np.flatnonzero(is_struck_under_pedal)
    strikes_so_far = np.searchsorted(strikes, np.arange(len(notes)), "right")
    # Where no strike follows, this points at an added note of no pitch.
    next_strike = np.append(strikes, len(notes))[strikes_so_far]
    next_pitch = np.append(notes.pitch, _NO_PITCH)[next_strike]
    next_start = np.append(notes.start, 0)[next_strike]
    return np.where(next_pitch == notes.pitch, np.minimum(end, next_start), end)
