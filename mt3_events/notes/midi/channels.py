"""Follows the messages that turn a channel into drums or transpose it."""

import dataclasses

import numpy as np

from mt3_events.notes.midi import messages as midi

DRUM_CHANNEL = 9
_BANK, _DATA, _RPN_LOW, _RPN_HIGH, _NRPN = 0, 6, 100, 101, (98, 99)
_COARSE_TUNING = (0, 2)
_GM2_BANKS = {120: True, 121: False}
_XG_DRUM_BANKS = (126, 127)


@dataclasses.dataclass
class _Channel:
    is_drum: bool
    bank: int | None = None
    parameter: tuple[int, int] = (127, 127)
    semitones: int = 0

    def control(self, number: int, value: int) -> None:
        if number == _BANK:
            self.bank = value
        elif number == _RPN_HIGH:
            self.parameter = (value, self.parameter[1])
        elif number == _RPN_LOW:
            self.parameter = (self.parameter[0], value)
        elif number in _NRPN:
            self.parameter = (127, 127)
        elif self.parameter == _COARSE_TUNING:
            self.semitones = value - 64

    def select(self, is_xg: bool, number: int) -> None:
        """A bank takes effect at the next program change."""
        if self.bank in _GM2_BANKS:
            self.is_drum = _GM2_BANKS[self.bank]
        elif is_xg and self.bank is not None:
            self.is_drum = self.bank in _XG_DRUM_BANKS or number == DRUM_CHANNEL


def ports(messages: midi.Messages) -> np.ndarray:
    """Returns each track's port."""
    is_port = messages.kind == midi.PORT
    port = np.zeros(messages.track.max(initial=0) + 1, np.int64)
    port[messages.track[is_port]] = messages.first[is_port]
    return port


def drums_and_pitches(messages: midi.Messages, on: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns whether each note-on is a drum hit, and the pitch that it sounds at."""
    kind, first = messages.kind, messages.first
    is_drum, pitch = messages.channel[on] == DRUM_CHANNEL, first[on]
    is_control = kind == midi.CONTROL
    system = (kind >= midi.RESET) & (kind <= midi.TUNING)
    odd_bank = is_control & (first == _BANK) & (messages.second >= min(_GM2_BANKS))
    tuned = is_control & (first == _RPN_LOW) & (messages.second == _COARSE_TUNING[1])
    if not ((system & (kind != midi.RESET)) | odd_bank | tuned).any():
        return is_drum, pitch

    controls = is_control & np.isin(first, (_BANK, _DATA, _RPN_LOW, _RPN_HIGH, *_NRPN))
    rows = np.append(np.flatnonzero(system | controls | (kind == midi.PROGRAM)), on)
    order = np.lexsort((rows, messages.tick[rows]))
    note, rows = order - (len(rows) - len(on)), rows[order]
    port = ports(messages)[messages.track[rows]]
    columns = (port, messages.channel[rows], kind[rows], first[rows], messages.second[rows], note)
    channels: dict[tuple[int, int], _Channel] = {}
    is_xg, master = False, 0
    for bus, number, what, value, second, at in zip(*(c.tolist() for c in columns), strict=True):
        number = value >> 1 if what == midi.RHYTHM else number
        if (channel := channels.get((bus, number))) is None:
            channel = channels[bus, number] = _Channel(number == DRUM_CHANNEL)
        if what == midi.NOTE_ON:
            is_drum[at] = channel.is_drum
            pitch[at] += 0 if channel.is_drum else channel.semitones + master
        elif what == midi.CONTROL:
            channel.control(value, second)
        elif what == midi.PROGRAM:
            channel.select(is_xg, number)
        elif what == midi.RHYTHM:
            channel.is_drum = bool(value & 1)
        elif what == midi.TUNING:
            master = value - 64
        else:
            channels = {key: state for key, state in channels.items() if key[0] != bus}
            is_xg, master = bool(value), 0
    return is_drum, pitch
