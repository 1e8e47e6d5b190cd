"""Reads the bytes of MIDI tracks without a Python step for each note.

A message in a track is a delta time, a status byte and data. The status byte may be left out where
it repeats ("running status"), and the data has no fixed size. `TrackStream` copies tracks into a
form in which every message has exactly two data bytes, which NumPy can split in one go. Nearly all
of a file has that form already, and is copied in long runs that a regular expression finds.
"""

import dataclasses
import re

import numpy as np

from mt3_events.notes.midi import messages as midi
from mt3_events.notes.midi import sysex

# The high bit is set in a status byte, and in all but the last byte of a variable-length number.
_HIGH_BIT = 0x80
_LOW_BITS = 0x7F
_BITS_PER_BYTE = 7  # Of a variable-length number.
_HIGH_BYTES = bytes(range(_HIGH_BIT, 0x100))
_LOW_BYTES_PER_MESSAGE = 3  # The last byte of its delta time, and two data bytes.

FIRST_SYSTEM_STATUS = 0xF0  # The statuses below it are those of channel messages.
_ONE_DATA_BYTE = range(0xC0, 0xE0)  # The statuses of program changes and channel pressure.
_SYSEX = 0xF0
_SYSEX_CONTINUATION = 0xF7
_META = 0xFF
# The data bytes of the messages that belong on a cable, such as the clock, but get into recordings.
_LIVE_MESSAGE_SIZES = {
    0xF1: 1,
    0xF2: 2,
    0xF3: 1,
    0xF6: 0,
    0xF8: 0,
    0xFA: 0,
    0xFB: 0,
    0xFC: 0,
    0xFE: 0,
}

_META_TEXT = 0x01
_META_DEVICE = 0x09
_META_PORT = 0x21
_META_END_OF_TRACK = 0x2F
_META_TEMPO = 0x51
_END_OF_TRACK = bytes([_META, _META_END_OF_TRACK, 0])
_PORT_SIZE = 1
_NUM_PORTS = 256
_TEMPO_SIZE = 3
_TYPE_BITS = 0xF0

# The format stops at four bytes; five are read so that such a file meets the length limit by name.
_NUMBER = re.compile(rb"[\x80-\xff]{0,4}+[\x00-\x7f]")
# One or more messages with two data bytes, each with or without a status byte.
_REGULAR_RUN = re.compile(rb"(?:%s[\x80-\xbf\xe0-\xef]?+[\x00-\x7f]{2})++" % _NUMBER.pattern)


@dataclasses.dataclass(frozen=True)
class StreamColumns:
    """The fields of a stream's messages, each int64 [messages]. `delta` is in ticks."""

    delta: np.ndarray
    status: np.ndarray
    data1: np.ndarray
    data2: np.ndarray


class TrackStream:
    """The tracks of a file, one after another, with two data bytes in every message.

    Attributes:
        num_messages: How many messages have been added.
        track_sizes: How many of them each track holds.
    """

    def __init__(self) -> None:
        self.num_messages = 0
        self.track_sizes: list[int] = []
        self._bytes = bytearray()
        # Tempos and ports by the index of their message, since they may not fit a data byte.
        self._meta_values: dict[int, int] = {}
        self._devices: dict[bytes, int] = {}
        self._has_port = False
        self._running_status: int | None = None
        self._warnings: set[str] = set()
        self._num_lost_notes = 0
        # A fault that was passed over may have been a missing byte, which puts the rest out of
        # step. It stays in doubt until the track ends as it should.
        self._doubt: str | None = None

    def add_track(self, body: bytes) -> None:
        """Adds the messages in the body of a track's chunk.

        Raises:
            IndexError: The track stops inside a message.
            ValueError: It breaks the format in another way. The text follows the words "track 1".
        """
        messages_before = self.num_messages
        self._has_port = False
        self._running_status = None
        position = 0
        while position < len(body):
            position = self._add_next(body, position)
        if self._doubt:
            raise ValueError(self._doubt)
        self.track_sizes.append(self.num_messages - messages_before)

    def warnings(self) -> list[str]:
        """Returns a text for each kind of fault that was passed over."""
        warnings = sorted(self._warnings)
        if self._num_lost_notes:
            warnings.append(f"notes left out for a pitch above 127: {self._num_lost_notes}")
        return warnings

    def columns(self) -> StreamColumns:
        """Splits the stream into the fields of its messages.

        Each message has exactly three bytes below 128: the last of its delta time, and its data. A
        byte between the first two is its status, and the bytes before them are the rest of its
        delta time.
        """
        stream = np.frombuffer(self._bytes, np.uint8)
        low_bytes = np.flatnonzero(stream < _HIGH_BIT).reshape(-1, _LOW_BYTES_PER_MESSAGE)
        delta_ends, data1_positions, data2_positions = low_bytes.T
        message_starts = np.append(0, data2_positions + 1)[:-1]

        # A message without a status byte takes the latest one before it.
        has_status = data1_positions - delta_ends > 1
        status_positions = np.maximum.accumulate(np.where(has_status, data1_positions - 1, 0))

        data1 = stream[data1_positions].astype(np.int64)
        data1[list(self._meta_values)] = list(self._meta_values.values())
        return StreamColumns(
            delta=_numbers_between(stream, message_starts, delta_ends),
            status=stream[status_positions].astype(np.int64),
            data1=data1,
            data2=stream[data2_positions].astype(np.int64),
        )

    def _add_next(self, body: bytes, start: int) -> int:
        """Adds the message at `start` and any regular run after it. Returns where they end."""
        position = _end_of_number(body, start)
        self._bytes += body[start:position]

        status = body[position]
        if status >= _HIGH_BIT:
            position += 1
        elif self._running_status is not None:
            # Running status outlives SysEx and meta events here, as it does in players.
            status = self._running_status
        else:
            raise ValueError(f"has data without a status at byte {position}")

        if status < FIRST_SYSTEM_STATUS:
            return self._add_channel_message(body, start, position, status)
        if status == _META:
            return self._add_meta_event(body, start, position)
        if status in (_SYSEX, _SYSEX_CONTINUATION):
            data, end = _read_sized_data(body, position)
            self._append(sysex.translate(data) if status == _SYSEX else sysex.IGNORED)
            return end

        fault = f"has the status {status:#x}, which files may not hold, at byte {position}"
        if status not in _LIVE_MESSAGE_SIZES:
            raise ValueError(fault)
        self._doubt = fault
        self._warnings.add(
            "it holds system messages that do not belong in a file; they are ignored"
        )
        self._append(sysex.IGNORED)
        return position + _LIVE_MESSAGE_SIZES[status]

    def _add_channel_message(self, body: bytes, start: int, position: int, status: int) -> int:
        """Adds the message with its data at `position`, and any run after it. Returns their end."""
        self._running_status = status
        has_one_byte = status in _ONE_DATA_BYTE
        last = position if has_one_byte else position + 1
        if body[position] >= _HIGH_BIT or body[last] >= _HIGH_BIT:
            self._doubt = f"has a data byte above 127 in the message at byte {start}"
            self._append_mended(status, body[position], body[last])
            return last + 1
        self._append((status, body[position], body[last]))
        if has_one_byte:
            # No run may start here: under this running status it would be misread.
            return last + 1
        return self._add_regular_run(body, last + 1)

    def _append_mended(self, status: int, data1: int, data2: int) -> None:
        """Completes a message with a data byte above 127.

        An amount, such as a velocity, becomes 127. A pitch, controller or program that does not
        exist has no nearest one, so its message is ignored.
        """
        message_type = status & _TYPE_BITS
        if data1 < _HIGH_BIT or message_type == midi.PITCH_BEND:
            self._warnings.add("it has values above 127, which are read as 127")
            self._append((status, min(data1, _LOW_BITS), min(data2, _LOW_BITS)))
            return
        self._warnings.add("it has messages with a number above 127, which are ignored")
        self._append(sysex.IGNORED)
        if message_type == midi.NOTE_ON and data2 > 0:
            self._num_lost_notes += 1

    def _add_regular_run(self, body: bytes, position: int) -> int:
        """Copies any messages at `position` that have two data bytes. Returns where they end."""
        match = _REGULAR_RUN.match(body, position)
        if match is None:
            return position
        run = match[0]
        self._bytes += run
        low_bytes = run.translate(None, delete=_HIGH_BYTES)
        self.num_messages += len(low_bytes) // _LOW_BYTES_PER_MESSAGE
        last_status = _last_status(run)
        if last_status is not None:
            self._running_status = last_status
        return match.end()

    def _add_meta_event(self, body: bytes, start: int, position: int) -> int:
        """Adds the meta event with its type at `position`. Returns where reading goes on."""
        meta_type = body[position]
        data, end = _read_sized_data(body, position + 1)
        if meta_type == _META_TEMPO:
            if len(data) != _TEMPO_SIZE:
                raise ValueError(f"has a tempo of {len(data)} bytes, not 3, at byte {start}")
            self._append_meta_value(midi.TEMPO, data)
        elif meta_type == _META_PORT and len(data) == _PORT_SIZE:
            self._append_meta_value(midi.PORT, data)
            self._has_port = True
        elif meta_type == _META_DEVICE and not self._has_port:
            # A device is a port by name. The first is that of the tracks which name none.
            number = self._devices.setdefault(data, len(self._devices))
            port = _NUM_PORTS + number if number else 0
            self._append_meta_value(midi.PORT, port.to_bytes(4, "big"))
        elif meta_type == _META_TEXT and data == midi.WHOLE_TRACKS_TEXT:
            self._append((midi.WHOLE_TRACKS, 0, 0))
        else:
            self._append((midi.OTHER, 0, 0))
        if meta_type != _META_END_OF_TRACK:
            return end

        self._doubt = None
        if body[end:].replace(_END_OF_TRACK, b"").strip(b"\0"):
            self._warnings.add("a track goes on after its end mark; the rest is ignored")
        return len(body)

    def _append_meta_value(self, message_type: int, data: bytes) -> None:
        self._meta_values[self.num_messages] = int.from_bytes(data, "big")
        self._append((message_type, 0, 0))

    def _append(self, status_and_data: tuple[int, int, int]) -> None:
        """Completes the message whose delta time was copied last."""
        self._bytes.extend(status_and_data)
        self.num_messages += 1


def _end_of_number(body: bytes, position: int) -> int:
    """Returns the position after the variable-length number at `position`."""
    match = _NUMBER.match(body, position)
    if match is None:
        raise ValueError(f"has an unfinished number at byte {position}")
    return match.end()


def _read_sized_data(body: bytes, position: int) -> tuple[bytes, int]:
    """Reads a variable-length size and that many bytes. Returns the bytes, and where they end."""
    data_start = _end_of_number(body, position)
    size = 0
    for byte in body[position:data_start]:
        size = (size << _BITS_PER_BYTE) | (byte & _LOW_BITS)
    end = data_start + size
    if end > len(body):
        raise IndexError
    return body[data_start:end], end


def _last_status(run: bytes) -> int | None:
    """Returns the last status byte in a regular run, walking back one message at a time."""
    end = len(run)
    while end > 0:
        # Before the two data bytes stands the status, or else the last byte of the delta time.
        position = end - 3
        if run[position] >= _HIGH_BIT:
            return run[position]
        while position > 0 and run[position - 1] >= _HIGH_BIT:  # The rest of the delta time.
            position -= 1
        end = position
    return None


def _numbers_between(stream: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Decodes the variable-length numbers whose first and last bytes are at these positions."""
    numbers = stream[last].astype(np.int64)
    extra_bytes = last - first
    for place in range(1, extra_bytes.max(initial=0) + 1):
        long_enough = np.flatnonzero(extra_bytes >= place)
        digits = (stream[last[long_enough] - place] & _LOW_BITS).astype(np.int64)
        numbers[long_enough] += digits << (_BITS_PER_BYTE * place)
    return numbers
