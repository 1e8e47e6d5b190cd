"""Reads the notes of a MIDI file.

A part is one channel of one track. It follows its own program changes and pedal; if it has none, it
follows those that other tracks send to its channel.
"""

import os
from collections.abc import Iterator

import numpy as np

from mt3_events.base import array_runs
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import LENGTH_LIMIT, MAX_NOTES, MAX_SECONDS, NOTE_LIMIT, Notes
from mt3_events.notes.midi import channels
from mt3_events.notes.midi import messages as midi
from mt3_events.notes.overlaps import merge_doubles
from mt3_events.notes.sustain import apply_sustain

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi")
MAX_BYTES = 32 * 2**20
_ALL_OFF = (120, 123)
_DEFAULT_TEMPO = 500_000


def read_midi(path: str | os.PathLike[str], sustain: bool = True) -> Notes:
    """Returns the notes of a MIDI, karaoke or RMID file, by onset.

    A note that is written twice, under 1 ms apart, is read once. Other overlaps are not trimmed.

    Args:
        path: The file.
        sustain: Whether the sustain pedal lengthens notes.

    Raises:
        InputError: The file is missing, breaks the format or exceeds a limit.
    """
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise ValueError(f"it is over the size limit of {MAX_BYTES >> 20} MiB")
            return _notes(midi.parse(file.read()), sustain)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{os.fspath(path)}: cannot be read as MIDI: {cause}") from None


def _notes(messages: midi.Messages, sustain: bool) -> Notes:
    if ((messages.kind == midi.NOTE_ON) & (messages.second > 0)).sum() > MAX_NOTES:
        raise ValueError(f"it is past {NOTE_LIMIT}")
    part = messages.track * 16 + messages.channel
    seconds = _seconds(messages)
    on, off = _pair_notes(messages, part)
    parts, track = np.unique(part[on], return_inverse=True)

    program = np.zeros(len(on), np.int64)
    for index, changes in _followed(messages, messages.kind == midi.PROGRAM, parts):
        rows = np.flatnonzero(track == index)
        # Within a track, the order in the file settles equal ticks.
        own = part[changes[0]] == parts[index]
        places, onsets = changes, on[rows]
        if not own:
            places, onsets = messages.tick[places], messages.tick[onsets]
        programs = np.append(0, messages.first[changes])
        program[rows] = programs[np.searchsorted(places, onsets, "right")]

    is_all_off = (messages.kind == midi.CONTROL) & np.isin(messages.first, _ALL_OFF)
    for index, stops in _followed(messages, is_all_off, parts):
        rows = np.flatnonzero(track == index)
        after = np.searchsorted(messages.tick[stops], messages.tick[on[rows]], "right")
        rows, stops = rows[after < len(stops)], stops[after[after < len(stops)]]
        off[rows] = np.where(messages.tick[stops] < messages.tick[off[rows]], stops, off[rows])

    _check_length(seconds[off])
    is_drum, pitch = channels.drums_and_pitches(messages, on)
    notes = Notes(seconds[on], seconds[off], pitch, messages.second[on], program, is_drum, track)

    is_pedal = (messages.kind == midi.CONTROL) & (messages.first == midi.PEDAL)
    if sustain and (pedals := dict(_followed(messages, is_pedal, parts))):
        moves = np.concatenate(list(pedals.values()))
        moved = np.repeat(list(pedals), [len(rows) for rows in pedals.values()])
        times = np.minimum(seconds[moves], MAX_SECONDS + 1)
        notes = apply_sustain(notes, times, messages.second[moves] >= 64, moved)
        _check_length(notes.end)
    return merge_doubles(notes).sorted()


def _check_length(ends: np.ndarray) -> None:
    if (last := ends.max(initial=0)) > MAX_SECONDS:
        raise ValueError(f"a note lasts until {last / 3600:.1f} h or later, past {LENGTH_LIMIT}")


def _seconds(messages: midi.Messages) -> np.ndarray:
    """Returns the time of each message. Tempos count in any track; on one tick, the last holds."""
    division = messages.division
    if division & 0x8000:
        rate, per_frame = 256 - (division >> 8), division & 0xFF
        if rate not in (24, 25, 29, 30) or not per_frame:
            raise ValueError(f"its SMPTE division is {rate} frames of {per_frame} ticks a second")
        return messages.tick / ((30000 / 1001 if rate == 29 else rate) * per_frame)
    if not division:
        raise ValueError("its division is 0 ticks to the beat")

    changes = np.flatnonzero(messages.kind == midi.TEMPO)
    changes = changes[np.argsort(messages.tick[changes], kind="stable")]
    ticks = np.append(0, messages.tick[changes])
    tempos = np.append(_DEFAULT_TEMPO, messages.first[changes])
    ticks, tempos = (column[array_runs.closes_run(ticks)] for column in (ticks, tempos))
    ticks, tempos = (column[array_runs.opens_run(tempos)] for column in (ticks, tempos))
    if not tempos.all():
        raise ValueError(f"its tempo at tick {ticks[tempos.argmin()]} is 0")
    # Sequenced music often lies exactly between two steps. Rounding in the order of MT3's reader
    # puts such notes on the step that MT3 gives them.
    tick_seconds = 60.0 / (6e7 / tempos * division)
    starts = np.append(0, np.cumsum(tick_seconds[:-1] * np.diff(ticks)))
    span = np.searchsorted(ticks, messages.tick, "right") - 1
    return starts[span] + tick_seconds[span] * (messages.tick - ticks[span])


def _pair_notes(messages: midi.Messages, part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the row of each note-on and of the message that ends it.

    A note-off ends the oldest open note of its key. Where a key has too few note-offs for that,
    each ends all open notes. A note that none follows lasts to the end of its track, and such a
    drum hit has no length.
    """
    rows = np.flatnonzero((messages.kind == midi.NOTE_ON) | (messages.kind == midi.NOTE_OFF))
    keys = part[rows] * 128 + messages.first[rows]
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    rows, keys = rows[order], keys[order]
    is_on = (messages.kind[rows] == midi.NOTE_ON) & (messages.second[rows] > 0)
    opens = array_runs.opens_run(keys)
    key = np.cumsum(opens) - 1

    # Ons less offs, starting far lower for each key so that one running minimum serves them all.
    # An off that sets a new minimum has no note to end.
    change = np.where(is_on, 1, -1)
    after = np.cumsum(change - opens * (len(rows) + 1))
    floor = np.minimum.accumulate(after - change)
    ends_note = ~is_on & (after >= floor)
    balanced = (after <= floor)[array_runs.closes_run(keys)][key]
    off = np.empty(len(rows), np.int64)
    off[is_on & balanced] = rows[ends_note & balanced]

    if len(loose := np.flatnonzero(is_on & ~balanced)):
        _, tick_rank = np.unique(messages.tick[rows], return_inverse=True)
        place = key * len(rows) + tick_rank
        offs = np.flatnonzero(~is_on)
        later = np.append(offs, -1)[np.searchsorted(place[offs], place[loose], "right")]
        track_end = np.searchsorted(messages.track, messages.track[rows[loose]], "right") - 1
        unended = np.where(
            messages.channel[rows[loose]] == channels.DRUM_CHANNEL, rows[loose], track_end
        )
        off[loose] = np.where((later >= 0) & (key[later] == key[loose]), rows[later], unended)
    return rows[is_on], off[is_on]


def _followed(
    messages: midi.Messages, wanted: np.ndarray, parts: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Yields each part's index with the wanted messages that it follows, if any, in time order."""
    rows = np.flatnonzero(wanted)
    if not len(rows):
        return
    rows = rows[np.argsort(messages.tick[rows], kind="stable")]
    port = channels.ports(messages)
    tracks = messages.track[rows]
    bus = port[tracks] * 16 + messages.channel[rows]
    for index, part in enumerate(parts):
        track, channel = divmod(part, 16)
        heard = bus == port[track] * 16 + channel
        own = heard & (tracks == track)
        if heard.any():
            yield index, rows[own if own.any() else heard]
