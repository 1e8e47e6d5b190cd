"""Reads the notes of a MIDI file.

In this file, `note_ons` and `note_offs` are arrays [notes] that hold the index of the message that
starts each note, and of the message that ends it.
"""

import os

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.notes.columns import (
    LATEST_TIME,
    LENGTH_LIMIT,
    MAX_NOTES,
    MAX_SECONDS,
    NOTE_LIMIT,
    Notes,
)
from mt3_events.notes.midi import channels, midi_parser, note_pairs, tempo_map
from mt3_events.notes.midi import messages as midi
from mt3_events.notes.midi.track_parts import Parts
from mt3_events.notes.overlaps import merge_doubles
from mt3_events.notes.sustain import PEDAL_CONTROL, PEDAL_DOWN, apply_sustain

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi")
_MEBIBYTE = 2**20
MAX_BYTES = 32 * _MEBIBYTE
_ALL_SOUND_OFF = 120
_ALL_NOTES_OFF = 123


def read_midi(path: str | os.PathLike[str], sustain: bool = True) -> Notes:
    """Reads the notes of a MIDI, karaoke or RMID file.

    A note that is written twice, under 1 ms apart, is read once. Other notes of one pitch may
    overlap; `trim_overlaps` shortens those.

    Args:
        path: The file. It may hold up to 32 MiB, 1,000,000 notes and six hours.
        sustain: Whether the sustain pedal lengthens notes, as in MT3's training data.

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
        return _notes_in(messages, sustain)
    except (OSError, ValueError) as error:
        # An OSError's `strerror` is its text without the path.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{os.fspath(path)}: cannot be read as MIDI: {cause}") from None


def _notes_in(messages: midi.Messages, sustain: bool) -> Notes:
    """Returns the notes that a file's messages play, sorted by onset."""
    if np.count_nonzero(messages.starts_note) > MAX_NOTES:
        raise ValueError(f"it is past {NOTE_LIMIT}")
    seconds = tempo_map.message_seconds(messages)
    note_ons, note_offs = note_pairs.pair_notes(messages)
    parts = Parts(messages, note_ons)
    _cut_at_all_notes_off(messages, parts, note_ons, note_offs)
    end = seconds[note_offs]
    _check_length(end)

    is_drum, pitch = channels.drums_and_pitches(messages, note_ons)
    notes = Notes(
        start=seconds[note_ons],
        end=end,
        pitch=pitch,
        velocity=messages.data2[note_ons],
        program=_programs(messages, parts, note_ons),
        is_drum=is_drum,
        track=parts.of_note,
    )
    if sustain:
        notes = _with_pedal(notes, messages, parts, seconds)
    return merge_doubles(notes).sorted()


def _programs(messages: midi.Messages, parts: Parts, note_ons: np.ndarray) -> np.ndarray:
    """Returns each note's program: the last that its part followed before the onset, or 0."""
    program = np.zeros(len(note_ons), np.int64)
    for part, changes in parts.followed(messages.type == midi.PROGRAM_CHANGE):
        in_part = parts.notes_in(part)
        onsets = note_ons[in_part]
        if parts.holds(part, changes[0]):
            # Within a track, the order in the file settles which of two on one tick is first.
            changes_so_far = np.searchsorted(changes, onsets, "right")
        else:
            changes_so_far = np.searchsorted(messages.tick[changes], messages.tick[onsets], "right")
        program[in_part] = np.append(0, messages.data1[changes])[changes_so_far]
    return program


def _cut_at_all_notes_off(
    messages: midi.Messages, parts: Parts, note_ons: np.ndarray, note_offs: np.ndarray
) -> None:
    """Changes `note_offs` in place, so that a message that silences a channel ends its notes."""
    tick = messages.tick
    is_all_off = (messages.data1 == _ALL_SOUND_OFF) | (messages.data1 == _ALL_NOTES_OFF)
    for part, stops in parts.followed((messages.type == midi.CONTROL_CHANGE) & is_all_off):
        in_part = parts.notes_in(part)
        stops_so_far = np.searchsorted(tick[stops], tick[note_ons[in_part]], "right")
        has_later_stop = stops_so_far < len(stops)
        before_a_stop = in_part[has_later_stop]
        next_stop = stops[stops_so_far[has_later_stop]]
        is_cut = tick[next_stop] < tick[note_offs[before_a_stop]]
        note_offs[before_a_stop[is_cut]] = next_stop[is_cut]


def _with_pedal(notes: Notes, messages: midi.Messages, parts: Parts, seconds: np.ndarray) -> Notes:
    """Lengthens each part's notes by the sustain pedal that it follows."""
    is_pedal = (messages.type == midi.CONTROL_CHANGE) & (messages.data1 == PEDAL_CONTROL)
    moves_by_part = dict(parts.followed(is_pedal))
    if not moves_by_part:
        return notes
    moves = np.concatenate(list(moves_by_part.values()))
    move_counts = [len(part_moves) for part_moves in moves_by_part.values()]
    notes = apply_sustain(
        notes,
        # Capped at what `Notes` can hold, so that it is `_check_length` that refuses a late move.
        times=np.minimum(seconds[moves], LATEST_TIME),
        down=messages.data2[moves] >= PEDAL_DOWN,
        track=np.repeat(list(moves_by_part), move_counts),
    )
    _check_length(notes.end)
    return notes


def _check_length(ends: np.ndarray) -> None:
    """Raises ValueError if a note ends after the length limit."""
    last_end = ends.max(initial=0)
    if last_end > MAX_SECONDS:
        hours = last_end / 3600
        raise ValueError(f"a note lasts until {hours:.1f} h or later, past {LENGTH_LIMIT}")
