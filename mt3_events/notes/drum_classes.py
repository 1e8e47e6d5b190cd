"""The five classes of drums in which drum transcription is usually scored."""

import numpy as np

from mt3_events.notes.columns import NUM_PITCHES, Notes

# General MIDI's pitches. The first stands for its class.
_CLASSES = {
    "kick": (36, 35),
    "snare": (38, 37, 40),
    "hi-hat": (42, 44, 46),
    "tom": (47, 41, 43, 45, 48, 50),
    "cymbal": (49, 51, 52, 53, 55, 57, 59),
}


def pitches_of_classes() -> np.ndarray:
    """Returns the pitch that stands for each one's class. Other percussion keeps its own."""
    pitch_of_class = np.arange(NUM_PITCHES)
    for pitches in _CLASSES.values():
        pitch_of_class[list(pitches)] = pitches[0]
    return pitch_of_class


def by_drum_class(drums: Notes) -> Notes:
    """Gives all the drums of a class one pitch."""
    return drums.replace(pitch=pitches_of_classes()[drums.pitch])


def names_of(pitches: np.ndarray) -> np.ndarray:
    """Returns the class of each drum, or `other`."""
    names = np.full(NUM_PITCHES, "other", object)
    for name, own in _CLASSES.items():
        names[list(own)] = name
    return names[pitches]


def kicks_in(notes: Notes) -> set[int]:
    """Returns which of the two pitches of a kick drum some notes use."""
    return set(notes.pitch[notes.is_drum].tolist()) & set(_CLASSES["kick"])
