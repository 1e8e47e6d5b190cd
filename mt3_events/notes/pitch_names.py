"""Turns note names and frequencies into MIDI pitches."""

import math
import re

from mt3_events.files.table_lines import number_in

_NOTE_NAME = re.compile(r"([A-Ga-g])([#♯]{0,2}|[b♭]{1,2})(-1|\d)")
_SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_A4_PITCH = 69
_A4_HERTZ = 440


def pitch_in(cell: str) -> float | None:
    """Returns the pitch that a number or a name such as F#3 gives, or else None. C4 is 60."""
    name = _NOTE_NAME.fullmatch(cell)
    if not name:
        return number_in(cell)
    letter, accidentals, octave = name.groups()
    direction = 1 if accidentals.startswith(("#", "♯")) else -1
    return 12.0 * (int(octave) + 1) + _SEMITONES[letter.upper()] + direction * len(accidentals)


def pitch_at(hertz: float) -> float:
    """Returns the unrounded pitch of a frequency above 0."""
    return _A4_PITCH + 12 * math.log2(hertz) - 12 * math.log2(_A4_HERTZ)
