"""The keys' own releases, which the sustain pedal hides in the notes' ends."""

import numpy as np

from mt3_events.notes.columns import LATEST_TIME, NUM_PITCHES, Notes
from mt3_events.notes.events import KEY_RELEASE

_ROUNDING_SECONDS = 1e-4


def as_played(notes: Notes) -> Notes:
    """Ends each note when its key is released, though the pedal holds it on.

    Args:
        notes: With the events `key_release`, as from `read_midi(events=True)` or a dataset.

    Returns:
        The shorter notes, with the other events.
    """
    is_release = notes.events.type == KEY_RELEASE
    if not is_release.any():
        return notes
    releases = notes.events[is_release]
    pitch = releases.value + releases.semitones
    # One number that sorts by track, then pitch, then time.
    span = 2.0 * LATEST_TIME
    places = (releases.track * 2 * NUM_PITCHES + pitch) * span + releases.time
    order = np.argsort(places)
    onsets = (notes.track * 2.0 * NUM_PITCHES + notes.pitch) * span + notes.start
    following = places[order].searchsorted(onsets - _ROUNDING_SECONDS)
    is_own = np.append(places[order], np.inf)[following] - onsets < notes.end - notes.start
    released = np.maximum(np.append(releases.time[order], 0)[following], notes.start)
    end = np.where(is_own & ~notes.is_drum, released, notes.end)
    return notes.replace(end=end, events=notes.events[~is_release])
