"""Follows the messages that turn a channel into drums, transpose it or set its bend range."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from mt3_events.notes.midi import messages as midi

# Controllers. A registered parameter (RPN) is chosen by two of them, and then set by data entry.
_BANK_SELECT = 0
_DATA_ENTRY = 6
_DATA_ENTRY_LOW = 38
_RPN_LOW = 100
_RPN_HIGH = 101
_NON_REGISTERED = (98, 99)
_CONTROLLERS = (
    *(_BANK_SELECT, midi.RESET_ALL_CONTROLLERS),
    *(_DATA_ENTRY, _DATA_ENTRY_LOW, _RPN_LOW, _RPN_HIGH, *_NON_REGISTERED),
)

# Registered parameters, as their high and low byte.
_BEND_RANGE = (0, 0)
_COARSE_TUNING = (0, 2)
_NO_PARAMETER = (127, 127)

USUAL_BEND_RANGE = 2  # In semitones.
_CENTS_PER_SEMITONE = 100

_GM2_DRUM_BANK = 120
_GM2_MELODY_BANK = 121
_XG_DRUM_BANKS = (126, 127)


@dataclasses.dataclass
class _Channel:
    """The state of one channel of a synthesiser."""

    is_drum: bool
    # Files often send bank 0 to every channel, which must not take the drums from channel 10.
    ignores_melody_bank: bool
    bank: int | None = None
    parameter: tuple[int, int] = _NO_PARAMETER
    coarse_tuning: int = 0
    key_shift: int = 0
    bend_range: float = USUAL_BEND_RANGE

    def change_control(self, controller: int, value: int) -> None:
        """Follows one of `_CONTROLLERS`."""
        high, low = self.parameter
        if controller == _BANK_SELECT:
            self.bank = value
        elif controller == _RPN_HIGH:
            self.parameter = (value, low)
        elif controller == _RPN_LOW:
            self.parameter = (high, value)
        elif controller in _NON_REGISTERED or controller == midi.RESET_ALL_CONTROLLERS:
            self.parameter = _NO_PARAMETER
        elif controller == _DATA_ENTRY and self.parameter == _COARSE_TUNING:
            self.coarse_tuning = value - midi.IN_TUNE
        elif controller == _DATA_ENTRY and self.parameter == _BEND_RANGE:
            self.bend_range = value
        elif controller == _DATA_ENTRY_LOW and self.parameter == _BEND_RANGE:
            cents = min(value, _CENTS_PER_SEMITONE - 1)
            self.bend_range = int(self.bend_range) + cents / _CENTS_PER_SEMITONE

    def change_program(self, is_xg: bool) -> None:
        """Puts the selected bank into effect, which only a program change does."""
        if self.bank in (_GM2_DRUM_BANK, _GM2_MELODY_BANK):
            self.is_drum = self.bank == _GM2_DRUM_BANK
        elif is_xg and self.bank is not None:
            self.is_drum = self.bank in _XG_DRUM_BANKS or self.ignores_melody_bank

    def change_mode(self, is_drum: bool) -> None:
        """Makes the channel drums or pitched, whatever bank was selected before."""
        self.is_drum = is_drum
        self.bank = None
        if not is_drum:
            self.ignores_melody_bank = False


class _Synthesiser:
    """The state of all channels while a file plays."""

    def __init__(self) -> None:
        self.master_semitones = 0
        self._is_xg = False
        self._channels: dict[tuple[int, int], _Channel] = {}

    def channel(self, port: int, number: int) -> _Channel:
        """Returns a channel, which starts in General MIDI's state."""
        channel = self._channels.get((port, number))
        if channel is None:
            is_drum = number == midi.DRUM_CHANNEL
            channel = _Channel(is_drum, ignores_melody_bank=is_drum)
            self._channels[port, number] = channel
        return channel

    def follow(self, message_type: int, port: int, channel: int, data1: int, data2: int) -> None:
        """Changes the state as one message asks."""
        if message_type == midi.CONTROL_CHANGE:
            self.channel(port, channel).change_control(controller=data1, value=data2)
        elif message_type == midi.PROGRAM_CHANGE:
            self.channel(port, channel).change_program(self._is_xg)
        elif message_type == midi.RHYTHM_PART:
            self.channel(port, channel).change_mode(is_drum=data2 > 0)
        elif message_type == midi.KEY_SHIFT:
            self.channel(port, channel).key_shift = data2 - midi.IN_TUNE
        elif message_type == midi.BEND_RANGE:
            self.channel(port, channel).bend_range = abs(data2 - midi.IN_TUNE)
        elif message_type == midi.MASTER_TUNING:
            self.master_semitones = data2 - midi.IN_TUNE
        elif message_type == midi.RESET:
            for number in range(midi.NUM_CHANNELS):
                self._channels.pop((port, number), None)
            self._is_xg = bool(data1)
            self.master_semitones = 0


def drums_and_pitches(
    messages: midi.Messages, note_ons: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns two arrays [notes]: whether each note is a drum hit, and the pitch it sounds at.

    `note_ons` holds the index of the message that starts each note. A transposed pitch may lie
    outside MIDI's range.
    """
    is_drum = messages.channel[note_ons] == midi.DRUM_CHANNEL
    pitch = messages.data1[note_ons]
    if not _may_change_channels(messages):
        return is_drum, pitch

    # Play the notes and the settings together, in time order.
    settings = np.flatnonzero(_is_setting(messages))
    played = np.append(settings, note_ons)
    order = np.lexsort((played, messages.tick[played]))
    played = played[order]
    note_numbers = order - len(settings)  # Negative for a setting.

    synthesiser = _Synthesiser()
    for note, fields in zip(note_numbers.tolist(), _fields(messages, played), strict=True):
        message_type, port, channel_number, key, _ = fields
        if message_type == midi.NOTE_ON:
            channel = synthesiser.channel(port, channel_number)
            is_drum[note] = channel.is_drum
            if not channel.is_drum:
                semitones = channel.coarse_tuning + channel.key_shift + synthesiser.master_semitones
                pitch[note] = key + semitones
        else:
            synthesiser.follow(*fields)
    return is_drum, pitch


def bend_ranges(messages: midi.Messages) -> np.ndarray:
    """Returns float64 [messages]: the bend range in semitones after each setting, and else NaN."""
    settings = messages.in_time_order(_is_setting(messages))
    synthesiser = _Synthesiser()
    after_settings = []
    for message_type, port, channel, data1, data2 in _fields(messages, settings):
        synthesiser.follow(message_type, port, channel, data1, data2)
        after_settings.append(synthesiser.channel(port, channel).bend_range)
    ranges = np.full(len(messages.type), np.nan)
    ranges[settings] = after_settings
    return ranges


def _fields(messages: midi.Messages, indices: np.ndarray) -> Iterator[tuple[int, ...]]:
    """Yields the type, port, channel, data1 and data2 of each of these messages."""
    return zip(
        messages.type[indices].tolist(),
        messages.track_ports[messages.track[indices]].tolist(),
        messages.channel[indices].tolist(),
        messages.data1[indices].tolist(),
        messages.data2[indices].tolist(),
        strict=True,
    )


def _may_change_channels(messages: midi.Messages) -> bool:
    """Returns whether any message could make drums or transpose. In most files none could."""
    _, coarse_tuning_low = _COARSE_TUNING
    banks = messages.data2[messages.controller == _BANK_SELECT]
    parameters = messages.data2[messages.controller == _RPN_LOW]
    return bool(
        banks.max(initial=0) >= _GM2_DRUM_BANK  # The lowest of the banks that matter.
        or coarse_tuning_low in parameters
        or messages.type.max(initial=0) >= midi.MASTER_TUNING
    )


def _is_setting(messages: midi.Messages) -> np.ndarray:
    """Marks the messages that `_Synthesiser` follows."""
    is_setting = (messages.type == midi.PROGRAM_CHANGE) | (messages.type >= midi.RESET)
    for controller in _CONTROLLERS:
        is_setting |= messages.controller == controller
    return is_setting
