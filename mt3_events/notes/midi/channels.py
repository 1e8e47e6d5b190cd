"""Follows the messages that turn a channel into drums or transpose it."""

import dataclasses

import numpy as np

from mt3_events.notes.midi import messages as midi

# Controllers. A registered parameter (RPN) is chosen by two of them, and then set by data entry.
_BANK_SELECT = 0
_DATA_ENTRY = 6
_RPN_LOW = 100
_RPN_HIGH = 101
_NON_REGISTERED = (98, 99)
_CONTROLLERS = (_BANK_SELECT, _DATA_ENTRY, _RPN_LOW, _RPN_HIGH, *_NON_REGISTERED)

# Registered parameters, as their high and low byte.
_COARSE_TUNING = (0, 2)
_NO_PARAMETER = (127, 127)
_IN_TUNE = 64  # The value of a coarse tuning that transposes by nothing.

_GM2_DRUM_BANK = 120
_GM2_MELODY_BANK = 121
_XG_DRUM_BANKS = (126, 127)


@dataclasses.dataclass
class _Channel:
    """The state of one channel of a synthesiser."""

    number: int
    is_drum: bool
    bank: int | None = None
    parameter: tuple[int, int] = _NO_PARAMETER
    semitones: int = 0

    def change_control(self, controller: int, value: int) -> None:
        """Follows one of `_CONTROLLERS`."""
        high, low = self.parameter
        if controller == _BANK_SELECT:
            self.bank = value
        elif controller == _RPN_HIGH:
            self.parameter = (value, low)
        elif controller == _RPN_LOW:
            self.parameter = (high, value)
        elif controller in _NON_REGISTERED:
            self.parameter = _NO_PARAMETER
        elif controller == _DATA_ENTRY and self.parameter == _COARSE_TUNING:
            self.semitones = value - _IN_TUNE

    def change_program(self, is_xg: bool) -> None:
        """Puts the selected bank into effect, which only a program change does."""
        if self.bank in (_GM2_DRUM_BANK, _GM2_MELODY_BANK):
            self.is_drum = self.bank == _GM2_DRUM_BANK
        elif is_xg and self.bank is not None:
            self.is_drum = self.bank in _XG_DRUM_BANKS or self.number == midi.DRUM_CHANNEL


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
            channel = _Channel(number, is_drum=number == midi.DRUM_CHANNEL)
            self._channels[port, number] = channel
        return channel

    def follow(self, message_type: int, port: int, channel: int, data1: int, data2: int) -> None:
        """Changes the state as one message asks."""
        if message_type == midi.CONTROL_CHANGE:
            self.channel(port, channel).change_control(controller=data1, value=data2)
        elif message_type == midi.PROGRAM_CHANGE:
            self.channel(port, channel).change_program(self._is_xg)
        elif message_type == midi.RHYTHM_PART:
            self.channel(port, number=data1).is_drum = bool(data2)
        elif message_type == midi.MASTER_TUNING:
            self.master_semitones = data1 - _IN_TUNE
        elif message_type == midi.RESET:
            for number in range(midi.NUM_CHANNELS):
                self._channels.pop((port, number), None)
            self._is_xg = bool(data1)
            self.master_semitones = 0


def drums_and_pitches(
    messages: midi.Messages, note_ons: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns two arrays [notes]: whether each note is a drum hit, and the pitch it sounds at.

    `note_ons` holds the index of the message that starts each note.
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
    for note, message_type, port, channel_number, data1, data2 in zip(
        note_numbers.tolist(),
        messages.type[played].tolist(),
        messages.track_ports[messages.track[played]].tolist(),
        messages.channel[played].tolist(),
        messages.data1[played].tolist(),
        messages.data2[played].tolist(),
        strict=True,
    ):
        if message_type == midi.NOTE_ON:
            channel = synthesiser.channel(port, channel_number)
            is_drum[note] = channel.is_drum
            if not channel.is_drum:
                pitch[note] = data1 + channel.semitones + synthesiser.master_semitones
        else:
            synthesiser.follow(message_type, port, channel_number, data1, data2)
    return is_drum, pitch


def _may_change_channels(messages: midi.Messages) -> bool:
    """Returns whether any message could make drums or transpose. In most files none could."""
    is_control = messages.type == midi.CONTROL_CHANGE
    controller = messages.data1[is_control]
    value = messages.data2[is_control]
    _, coarse_tuning_low = _COARSE_TUNING
    # The GM2 drum bank is the lowest of the banks that matter.
    selects_special_bank = (controller == _BANK_SELECT) & (value >= _GM2_DRUM_BANK)
    selects_tuning = (controller == _RPN_LOW) & (value == coarse_tuning_low)
    is_sysex = (messages.type == midi.RHYTHM_PART) | (messages.type == midi.MASTER_TUNING)
    return bool(selects_special_bank.any() or selects_tuning.any() or is_sysex.any())


def _is_setting(messages: midi.Messages) -> np.ndarray:
    """Marks the messages that `_Synthesiser` follows."""
    types = (midi.PROGRAM_CHANGE, midi.RESET, midi.RHYTHM_PART, midi.MASTER_TUNING)
    is_control = messages.type == midi.CONTROL_CHANGE
    return np.isin(messages.type, types) | (is_control & np.isin(messages.data1, _CONTROLLERS))
