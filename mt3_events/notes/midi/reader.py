"""Reads the notes of a MIDI file.

In this file, `note_ons` and `note_offs` are arrays [notes] that hold the index of the message that
starts each note, and of the message that ends it.
"""

import os

import numpy as np

from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import (
    LENGTH_LIMIT,
    MAX_NOTES,
    MAX_SECONDS,
    NOTE_LIMIT,
    NUM_PITCHES,
    Notes,
)
from mt3_events.notes.events import NO_EVENTS
from mt3_events.notes.midi import (
    bends,
    channels,
    controls,
    midi_parser,
    note_ends,
    note_pairs,
    tempo_map,
    volumes,
)
from mt3_events.notes.midi import messages as midi
from mt3_events.notes.midi.track_parts import Parts
from mt3_events.notes.overlaps import merge_doubles

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi")
_MEBIBYTE = 2**20
MAX_BYTES = 32 * _MEBIBYTE


def read_midi(path: str | os.PathLike[str], sustain: bool = True, events: bool = False) -> Notes:
    """Reads the notes of a MIDI, karaoke or RMID file.

    A note that is written twice, under 1 ms apart, is read once. Other notes of one pitch may
    overlap; `trim_overlaps` shortens those. Pitch bends leave a note's pitch as it is. A fault
    that can be passed over, such as a value above 127, is logged as a warning.

    Args:
        path: The file. It may hold up to 32 MiB, 1,000,000 notes and six hours.
        sustain: Whether the sustain pedal lengthens notes, as in MT3's training data.
        events: Whether the notes get the file's pedals, bends and key releases as their `events`.

    Returns:
        The notes, sorted by onset, with times in seconds. Each channel of each of the file's
        tracks becomes a track of its own, and these are numbered from 0.

    Raises:
        InputError: The file is missing, breaks the format or exceeds a limit.

    Example:
        >>> import mt3_events as me
        >>> notes = me.read_midi("music/train/piece_00.mid")
        >>> notes.start.dtype, notes.pitch.dtype
        (dtype('float64'), dtype('int32'))
        >>> first_seconds = notes[(notes.start < 2.0) & ~notes.is_drum]
        >>> 0 < len(first_seconds) < len(notes)
        True
    """
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise ValueError(f"it is over the size limit of {MAX_BYTES // _MEBIBYTE} MiB")
            messages = midi_parser.parse(file.read())
        return _notes_in(messages, sustain, events, path)
    except (OSError, ValueError) as error:
        # An OSError's `strerror` is its text without the path.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{os.fspath(path)}: cannot be read as MIDI: {cause}") from None


def _notes_in(
    messages: midi.Messages, sustain: bool, events: bool, path: str | os.PathLike[str]
) -> Notes:
    """Returns the notes that a file's messages play, sorted by onset, and remarks on the file."""
    if np.count_nonzero(messages.starts_note) > MAX_NOTES:
        raise ValueError(f"it is past {NOTE_LIMIT}")
    seconds = tempo_map.message_seconds(messages)
    note_ons, note_offs = note_pairs.pair_notes(messages)
    is_drum, pitch = channels.drums_and_pitches(messages, note_ons)
    note_pairs.end_unreleased(messages, note_ons, note_offs, is_drum)

    has_pitch = (pitch >= 0) & (pitch < NUM_PITCHES)
    note_ons = note_ons[has_pitch]
    parts = Parts(messages, note_ons)
    start = seconds[note_ons]
    end = note_ends.released(messages, parts, seconds, start, seconds[note_offs[has_pitch]])
    _check_length(end)
    notes = Notes(
        start=start,
        end=end,
        pitch=pitch[has_pitch],
        velocity=messages.data2[note_ons],
        program=parts.programs(),
        is_drum=is_drum[has_pitch],
        track=parts.of_note,
    )
    if sustain:
        notes = note_ends.with_pedal(notes, messages, parts, seconds)
    notes = note_ends.silenced(notes, messages, parts, seconds)
    _check_length(notes.end)
    found = controls.events_of(notes, end, messages, parts, seconds) if events else NO_EVENTS
    is_silent = volumes.never_heard(notes, messages, parts, seconds)
    notes = merge_doubles(notes[~is_silent] if is_silent.any() else notes)

    for text in messages.warnings:
        remarks.warn(path, text)
    num_lost = len(pitch) - len(note_ons)
    if num_lost:
        remarks.warn(path, f"notes left out for being transposed beyond 0 to 127: {num_lost}")
    if is_silent.any():
        remarks.warn(path, "notes are left out where their volume or expression is 0")
        remarks.count("silent_notes", int(is_silent.sum()))
    num_bent = bends.count_bent(notes, messages, parts, seconds)
    if num_bent:
        remarks.count("bent_notes", num_bent)

    if midi.WHOLE_TRACKS in messages.type:
        _, track_of_part = np.unique(parts.tracks, return_inverse=True)
        notes = notes.replace(track=track_of_part[notes.track])
        found = found.replace(track=track_of_part[found.track])
    notes = notes.sorted()
    notes.events = found
    return notes


def _check_length(ends: np.ndarray) -> None:
    """Raises ValueError if a note ends after the length limit."""
    last_end = ends.max(initial=0)
    if last_end > MAX_SECONDS:
        hours = last_end / 3600
        raise ValueError(f"a note lasts until {hours:.1f} h or later, past {LENGTH_LIMIT}")
