"""Writes notes as a MIDI file."""

import operator
import os
import struct
from collections.abc import Iterator

import numpy as np

from mt3_events.base import remarks
from mt3_events.files import atomic
from mt3_events.notes.columns import NUM_PROGRAMS, Notes, instrument_numbers
from mt3_events.notes.instrument_names import name_of
from mt3_events.notes.instruments import instruments_of
from mt3_events.notes.key_releases import as_played
from mt3_events.notes.midi import channel_plan, control_messages
from mt3_events.notes.midi import messages as midi
from mt3_events.notes.overlaps import trim_overlaps

_BEATS_PER_MINUTE = 120
# The first of these at which a piece has at most `_MOST_TICKS`. Steps of 10 ms are exact in all.
_TICKS_PER_SECOND = (2000, 1000, 400)
_MOST_TICKS = 10**7 - 10  # pretty_midi calls a longer file corrupt.
_NUM_INSTRUMENTS = 2 * NUM_PROGRAMS  # The programs, and as many drum kits.
_TICK_BITS = 32

_FILE_TYPE = 1  # Its tracks play together.
_TEMPO_EVENT = b"\xff\x51\x03" + (60_000_000 // _BEATS_PER_MINUTE).to_bytes(3, "big")
_WHOLE_TRACKS_EVENT = b"\xff\x01" + bytes([len(midi.WHOLE_TRACKS_TEXT)]) + midi.WHOLE_TRACKS_TEXT
_TRACK_NAME = b"\xff\x03"
_END_OF_TRACK = b"\xff\x2f\x00"

_Event = tuple[int, bytes]  # A tick and a message.


def write_midi(notes: Notes, path: str | os.PathLike[str], seconds: float | None = None) -> None:
    """Writes notes as a type 1 MIDI file, at 120 beats a minute.

    Times are rounded to 0.5 ms, or in a piece of over 83 minutes to at most 2.5 ms. Each program of
    each track gets a MIDI track of its own, named after its instrument. A note that overlaps
    another of its pitch goes to a further channel or track, so that both keep their offsets.

    MIDI has 15 channels for pitched notes. More tracks than that take turns on them, and every note
    starts with its own program. A warning is logged if a note finds no channel that is free.

    Args:
        notes: The notes, in any order. Of their `events`, the pedals and bends are written, and a
            note ends at its `key_release`.
        path: The file to write, which may be on a bucket. A file that is there is replaced once
            the new one is whole.
        seconds: The length of the file, such as that of its audio. Notes are cut to it. By default
            it ends with its last note.

    Raises:
        OSError: The file cannot be written.

    Example:
        >>> import mt3_events as me
        >>> notes = me.Notes(start=[0.0, 0.5], end=[0.5, 2.0], pitch=[60, 64], program=40)
        >>> me.write_midi(notes, "violin.mid")
        >>> me.read_midi("violin.mid") == notes
        True
    """
    data, num_crowded = _file_bytes(notes, seconds)
    try:
        with atomic.drafting(path) as draft:
            draft.write_bytes(data)
            atomic.put_in_place(draft, path)
    except OSError as error:
        # The error would name the draft.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    if num_crowded:
        remarks.warn(
            path,
            "more instruments sound at once than MIDI's 15 pitched channels hold, so a player may "
            "cut notes short or change their sound",
        )


def write_transcription(notes: Notes, path: str | os.PathLike[str], seconds: float | None) -> None:
    """Writes a model's notes with one track for each instrument. A note said twice sounds once."""
    write_midi(trim_overlaps(notes), path, seconds)


def _file_bytes(notes: Notes, seconds: float | None) -> tuple[bytes, int]:
    """Returns a MIDI file, and how many of its notes found no free channel."""
    if seconds is not None:
        notes = _cut_to(notes, seconds)
    last_second = max(notes.duration, notes.events.time.max(initial=0), seconds or 0)
    rate = next(rate for rate in _TICKS_PER_SECOND if last_second * rate < _MOST_TICKS)
    given = as_played(notes)
    notes, given_tracks = _in_playing_order(given, rate)
    start, end = _to_ticks(notes, rate)
    channels, num_crowded = channel_plan.choose_channels(notes, start, end)
    tracks = _track_events(notes, start, end, channels)
    if given.events:
        _add_controls(tracks, notes, given_tracks, channels, rate)

    first_track = [(0, _TEMPO_EVENT)]
    num_parts = len(np.unique(notes.track * midi.NUM_CHANNELS + channels))
    if num_parts > len(tracks):
        first_track.append((0, _WHOLE_TRACKS_EVENT))
    header = struct.pack(">HHH", _FILE_TYPE, 1 + len(tracks), rate * 60 // _BEATS_PER_MINUTE)
    last_tick = round((seconds or 0) * rate)
    named = [[(0, name), *events] for name, events in zip(_names(notes), tracks, strict=True)]
    chunks = [_chunk(b"MTrk", _track_bytes(events, last_tick)) for events in [first_track, *named]]
    return _chunk(b"MThd", header) + b"".join(chunks), num_crowded


def _cut_to(notes: Notes, seconds: float) -> Notes:
    notes = notes[notes.start < seconds]
    events = notes.events.replace(time=np.minimum(notes.events.time, seconds))
    return notes.replace(end=np.minimum(notes.end, seconds), events=events)


def _names(notes: Notes) -> list[bytes]:
    """Returns the event that names each of the file's tracks."""
    _, firsts = np.unique(notes.track, return_index=True)
    instruments = instruments_of(notes.program, notes.is_drum)[firsts]
    names = [name_of(instrument).encode() for instrument in instruments]
    return [_TRACK_NAME + bytes([len(name)]) + name for name in names]


def _in_playing_order(notes: Notes, rate: int) -> tuple[Notes, np.ndarray]:
    """Returns the notes by tick and then by their MIDI track, and the track that each had."""
    start, end = _to_ticks(notes, rate)
    track = np.zeros(len(notes), np.int64)
    for number, in_track in enumerate(_midi_tracks(notes, start, end)):
        track[in_track] = number
    order = np.lexsort((end, notes.pitch, track, start))
    return notes.replace(track=track)[order], notes.track[order]


def _add_controls(
    tracks: list[list[_Event]],
    notes: Notes,
    given_tracks: np.ndarray,
    channels: np.ndarray,
    rate: int,
) -> None:
    """Adds each instrument's pedals and bends to the channels that it plays on."""
    parts = np.stack([notes.track, given_tracks, notes.program, channels], axis=1)[~notes.is_drum]
    for track, given_track, program, channel in np.unique(parts, axis=0).tolist():
        controls = control_messages.of_channel(notes.events, given_track, program, channel, rate)
        tracks[track] = sorted([*controls, *tracks[track]], key=operator.itemgetter(0))


def _track_events(
    notes: Notes, start: np.ndarray, end: np.ndarray, channels: np.ndarray
) -> list[list[_Event]]:
    """Returns the events of each track by time. The notes must be in playing order.

    A track sends its program whenever it takes over a channel, or at the very start if it is the
    first on that channel.
    """
    tracks: list[list[_Event]] = [[] for _ in range(notes.track.max(initial=-1) + 1)]
    last_tracks: dict[int, int] = {}
    columns = [start, end, notes.pitch, notes.velocity, notes.program, notes.track, channels]
    for onset, offset, pitch, velocity, program, track, channel in np.stack(columns, 1).tolist():
        events = tracks[track]
        if last_tracks.get(channel) != track:
            tick = onset if channel in last_tracks else 0
            events.append((tick, bytes([midi.PROGRAM_CHANGE | channel, program])))
            last_tracks[channel] = track
        events.append((onset, bytes([midi.NOTE_ON | channel, pitch, velocity])))
        events.append((offset, bytes([midi.NOTE_OFF | channel, pitch, velocity])))
    # The sort is stable, so on one tick the earlier notes end before the next starts.
    return [sorted(events, key=operator.itemgetter(0)) for events in tracks]


def _track_bytes(events: list[_Event], last_tick: int) -> bytes:
    """Returns the body of a track's chunk: each message after the ticks since the last one."""
    body = bytearray()
    now = 0
    for tick, message in [*events, (max(events[-1][0], last_tick), _END_OF_TRACK)]:
        body += _variable_length(tick - now)
        body += message
        now = tick
    return bytes(body)


def _variable_length(number: int) -> bytes:
    """Writes a number in digits of seven bits, with the high bit set in all but the last."""
    digits = [number & 0x7F]
    while number > 0x7F:
        number >>= 7
        digits.append(number & 0x7F | 0x80)
    return bytes(reversed(digits))


def _chunk(name: bytes, body: bytes) -> bytes:
    return name + len(body).to_bytes(4, "big") + body


def _to_ticks(notes: Notes, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the onsets and offsets. A note lasts at least a tick, or some readers drop it."""
    start, end = np.rint(np.stack([notes.start, notes.end]) * rate).astype(np.int32)
    return start, np.maximum(end, start + 1)


def _midi_tracks(notes: Notes, start: np.ndarray, end: np.ndarray) -> Iterator[np.ndarray]:
    """Yields the indices of each MIDI track's notes. `start` and `end` are in ticks."""
    parts = notes.track.astype(np.int64) * _NUM_INSTRUMENTS + instrument_numbers(notes)
    by_pitch = np.lexsort((end, start, notes.pitch))
    for part in np.unique(parts):
        in_part = by_pitch[parts[by_pitch] == part]
        yield from _layers(in_part, notes.pitch, end)


def _layers(indices: np.ndarray, pitch: np.ndarray, end: np.ndarray) -> Iterator[np.ndarray]:
    """Splits notes into layers in which no note lies inside another of its pitch.

    In one track two such notes would swap their note-offs. `indices` must be sorted by pitch and
    then onset, so a note lies inside another if an earlier note of its pitch ends later.
    """
    remaining = indices
    while len(remaining):
        # With the pitch in the high bits, one running maximum serves all pitches.
        pitch_and_end = (pitch[remaining].astype(np.int64) << _TICK_BITS) | end[remaining]
        is_inside = pitch_and_end < np.maximum.accumulate(pitch_and_end)
        yield remaining[~is_inside]
        remaining = remaining[is_inside]
