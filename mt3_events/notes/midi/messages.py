"""Splits a Standard MIDI File into arrays of messages.

symusic is not used here because it hides channels and drops notes without a word: those that are
never released, and those in running status after a SysEx.
"""

import dataclasses
import re
import struct
from collections.abc import Iterator

import numpy as np

from mt3_events.notes.columns import MAX_NOTES

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM = 0x80, 0x90, 0xB0, 0xC0
# Not MIDI statuses: the meta and SysEx events that matter here, and all other messages.
TEMPO, PORT, OTHER, RESET, RHYTHM, TUNING = range(0xF1, 0xF7)
PEDAL = 64
_MAX_MESSAGES = 4 * MAX_NOTES

# The format stops at four bytes; five are read so that such a file meets the length limit by name.
_NUMBER = rb"[\x80-\xff]{0,4}+[\x00-\x7f]"
_NUMBER_AT = re.compile(_NUMBER)
# Nearly all of a file is runs of messages with two data bytes, with or without a status byte.
_RUN_AT = re.compile(rb"(?:%s[\x80-\xbf\xe0-\xef]?+[\x00-\x7f]{2})++" % _NUMBER)
_META = {0x51: (TEMPO, 3), 0x21: (PORT, 1)}
_END_OF_TRACK = 0x2F
_RESET = re.compile(rb"\x7e.\x09[\x01\x03]|\x41.\x42\x12\x40\x00\x7f|(\x43.\x4c\x00\x00\x7e)", re.S)
_GS_RHYTHM = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.S)
_MASTER_TUNING = re.compile(rb"\x7f.\x04\x04.([\x00-\x7f])", re.S)


@dataclasses.dataclass(frozen=True)
class Messages:
    """All messages of a file, track after track.

    `kind` is the status without its channel. `first` and `second` are the data bytes, and a tempo
    or a port is in `first`. `division` is the header's field.
    """

    division: int
    track: np.ndarray
    tick: np.ndarray
    kind: np.ndarray
    channel: np.ndarray
    first: np.ndarray
    second: np.ndarray


def parse(data: bytes) -> Messages:
    """Parses a MIDI or RMID file. Raises ValueError with the cause where it breaks the format."""
    if data[:4] == b"RIFF" and data[8:12] == b"RMID":
        data = next((body for name, body in _chunks(data, 12, riff=True) if name == b"data"), b"")
    if data[:4] != b"MThd":
        raise ValueError("it does not start with a MIDI header" if data else "it is empty")
    chunks = _chunks(data, 0)
    _, header = next(chunks, (b"", b""))
    if len(header) < 6:
        raise ValueError("its header is cut short")
    file_type, num_tracks, division = struct.unpack_from(">HHH", header)
    if file_type > 2:
        raise ValueError(f"its type is {file_type}, not 0, 1 or 2")

    bodies = (body for name, body in chunks if name == b"MTrk")
    stream = bytearray()
    wide: dict[int, int] = {}
    sizes: list[int] = []
    total = 0
    for number in range(1, num_tracks + 1):
        if (body := next(bodies, None)) is None:
            raise ValueError(f"it is cut short: {num_tracks} tracks declared, {number - 1} found")
        try:
            sizes.append(_regularise(body, stream, wide, total))
        except IndexError:
            raise ValueError(f"track {number} stops inside a message") from None
        except ValueError as error:
            raise ValueError(f"track {number} {error}") from None
        if (total := total + sizes[-1]) > _MAX_MESSAGES:
            raise ValueError(f"it is past the limit of {_MAX_MESSAGES:,} messages")

    delta, status, first, second = _columns(np.frombuffer(stream, np.uint8))
    first[list(wide)] = list(wide.values())
    track = np.repeat(np.arange(num_tracks), sizes)
    tick = np.cumsum(delta)
    if file_type != 2:  # The tracks of type 2 play one after another.
        tick -= np.append(0, tick)[np.searchsorted(track, np.arange(num_tracks))][track]
    kind = np.where(status < 0xF0, status & 0xF0, status)
    return Messages(division, track, tick, kind, status & 0x0F, first, second)


def _chunks(data: bytes, at: int, riff: bool = False) -> Iterator[tuple[bytes, bytes]]:
    while at + 8 <= len(data):
        name, size = struct.unpack_from("<4sI" if riff else ">4sI", data, at)
        at += 8
        if at + size > len(data):
            raise ValueError(f"it is cut short: a chunk of {size} bytes has {len(data) - at}")
        yield name, data[at : at + size]
        at += size + (size & 1 if riff else 0)


def _number(body: bytes, at: int) -> tuple[int, int]:
    """Returns a variable-length number, and the position after it."""
    if not (match := _NUMBER_AT.match(body, at)):
        raise ValueError(f"has an unfinished number at byte {at}")
    value = 0
    for byte in match[0]:
        value = value << 7 | byte & 0x7F
    return value, match.end()


_HIGH_BYTES = bytes(range(0x80, 0x100))


def _regularise(body: bytes, stream: bytearray, wide: dict[int, int], base: int) -> int:
    """Appends a track to `stream` with two data bytes in every message, and counts the messages.

    Values that do not fit a data byte go into `wide`, by the number of the message from `base`.
    Running status outlives SysEx and meta events, as it does in players.
    """
    at = count = running = 0
    while at < len(body):
        begin = at
        _, at = _number(body, at)
        stream += body[begin:at]
        status = body[at]
        if status >= 0x80:
            at += 1
        elif not (status := running):
            raise ValueError(f"has data without a status at byte {at}")

        if status < 0xF0:
            running = status
            size = 1 if PROGRAM <= status < 0xE0 else 2
            if body[at] >= 0x80 or body[at + size - 1] >= 0x80:
                raise ValueError(f"has a data byte above 127 in the message at byte {begin}")
            stream += bytes((status, body[at], body[at + size - 1]))
            at += size
            if size == 2 and (run := _RUN_AT.match(body, at)):
                stream += run[0]
                count += len(run[0].translate(None, _HIGH_BYTES)) // 3
                running = _last_status(run[0], running)
                at = run.end()
        elif status in (0xF0, 0xF7, 0xFF):
            meta = body[at] if status == 0xFF else -1
            size, at = _number(body, at + (status == 0xFF))
            if at + size > len(body):
                raise IndexError
            kind, expected = _META.get(meta, (OTHER, -1))
            if size == expected:
                wide[base + count] = int.from_bytes(body[at : at + size], "big")
            elif kind == TEMPO:
                raise ValueError(f"has a tempo of {size} bytes, not 3, at byte {begin}")
            if status == 0xF0:
                stream += bytes((*_system(body[at : at + size]), 0))
            else:
                stream += bytes((kind if size == expected else OTHER, 0, 0))
            at = len(body) if meta == _END_OF_TRACK else at + size
        else:
            raise ValueError(f"has the status {status:#x}, which files may not hold, at byte {at}")
        count += 1
    return count


def _system(data: bytes) -> tuple[int, int]:
    """Returns a SysEx's kind, with whether it is XG, a channel and drum bit, or a tuning."""
    if found := _RESET.match(data):
        return RESET, bool(found[1])
    if found := _GS_RHYTHM.match(data):
        part = found[1][0] & 0x0F  # GS counts the drum channel first.
        return RHYTHM, (9 if part == 0 else part - (part < 10)) << 1 | (found[2] != b"\0")
    if found := _MASTER_TUNING.match(data):
        return TUNING, found[1][0]
    return OTHER, 0


def _last_status(run: bytes, running: int) -> int:
    """Walks back over the messages of a run to the last that has a status byte."""
    at = len(run)
    while at > 0:
        if run[at - 3] >= 0x80:
            return run[at - 3]
        at -= 3
        while at > 0 and run[at - 1] >= 0x80:
            at -= 1
    return running


def _columns(stream: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Returns the delta, status and data bytes of each message of a regular stream.

    Each message has exactly three bytes below 128: the last of its delta, and its data. A byte
    between the first two is the status, and the bytes before them are the rest of the delta.
    """
    delta_at, first_at, second_at = np.flatnonzero(stream < 0x80).reshape(-1, 3).T
    delta = stream[delta_at].astype(np.int64)
    more = delta_at - np.append(-1, second_at)[:-1] - 1
    for place in range(1, more.max(initial=0) + 1):
        rows = np.flatnonzero(more >= place)
        delta[rows] += (stream[delta_at[rows] - place] & 0x7F).astype(np.int64) << 7 * place
    status_at = np.maximum.accumulate(np.where(first_at - delta_at > 1, first_at - 1, 0))
    status, first, second = (stream[at].astype(np.int64) for at in (status_at, first_at, second_at))
    return delta, status, first, second
