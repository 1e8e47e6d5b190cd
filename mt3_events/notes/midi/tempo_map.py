"""Turns the ticks of a MIDI file into seconds."""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.midi import messages as midi

_DEFAULT_TEMPO = 500_000  # Microseconds in a beat, which is 120 beats a minute.
_MICROSECONDS_PER_MINUTE = 6e7
# With this bit set, the division counts ticks in a frame of SMPTE time code, and not in a beat.
_SMPTE_BIT = 0x8000
_SMPTE_FRAMES_PER_SECOND = {24: 24, 25: 25, 29: 30000 / 1001, 30: 30}


def message_seconds(messages: midi.Messages) -> np.ndarray:
    """Returns float64 [messages]: the time of each message, in seconds.

    Raises:
        ValueError: The file's division or one of its tempos is not valid.
    """
    if messages.division & _SMPTE_BIT:
        return messages.tick / _smpte_ticks_per_second(messages.division)
    ticks_per_beat = messages.division
    if ticks_per_beat == 0:
        raise ValueError("its division is 0 ticks to the beat")

    change_ticks, tempos = _tempo_changes(messages)
    # Sequenced music often lies exactly between two steps. Rounding in the order of MT3's reader
    # puts such notes on the step that MT3 gives them.
    beats_per_minute = _MICROSECONDS_PER_MINUTE / tempos
    seconds_per_tick = 60.0 / (beats_per_minute * ticks_per_beat)
    change_seconds = np.append(0, np.cumsum(seconds_per_tick[:-1] * np.diff(change_ticks)))

    last_change = np.searchsorted(change_ticks, messages.tick, "right") - 1
    ticks_since_change = messages.tick - change_ticks[last_change]
    return change_seconds[last_change] + seconds_per_tick[last_change] * ticks_since_change


def _smpte_ticks_per_second(division: int) -> float:
    """Reads a division that holds a negated frame rate, and then the ticks in a frame."""
    high_byte, ticks_per_frame = divmod(division, 256)
    rate = 256 - high_byte
    if rate not in _SMPTE_FRAMES_PER_SECOND or ticks_per_frame == 0:
        raise ValueError(f"its SMPTE division is {rate} frames of {ticks_per_frame} ticks a second")
    return _SMPTE_FRAMES_PER_SECOND[rate] * ticks_per_frame


def _tempo_changes(messages: midi.Messages) -> tuple[np.ndarray, np.ndarray]:
    """Returns the ticks at which the tempo changes, from tick 0, and the tempo after each.

    A tempo counts in any track. Of several on one tick, the last holds.
    """
    events = messages.in_time_order(messages.type == midi.TEMPO)
    ticks = np.append(0, messages.tick[events])
    tempos = np.append(_DEFAULT_TEMPO, messages.data1[events])

    is_last_on_tick = array_runs.closes_run(ticks)
    ticks = ticks[is_last_on_tick]
    tempos = tempos[is_last_on_tick]

    is_new_tempo = array_runs.opens_run(tempos)
    ticks = ticks[is_new_tempo]
    tempos = tempos[is_new_tempo]

    if not tempos.all():
        raise ValueError(f"its tempo at tick {ticks[tempos.argmin()]} is 0")
    return ticks, tempos
