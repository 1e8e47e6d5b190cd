"""Splits a Standard MIDI File into arrays of messages.

symusic is not used here because it hides channels and drops notes without a word: those that are
never released, and those in running status after a SysEx.
"""

import re
import struct
from collections.abc import Iterator

import numpy as np

from mt3_events.notes.columns import MAX_NOTES
from mt3_events.notes.midi.messages import RHYTHM_PART, Messages
from mt3_events.notes.midi.track_stream import FIRST_SYSTEM_STATUS, TrackStream

_MAX_MESSAGES = 4 * MAX_NOTES
_TRACK_END = re.compile(rb"\xff\x2f\x00(?=MTrk|\Z)")
_MOST_EXCESS = 16
_MAX_TRACKS = 2**16 - 1  # As many as a header can count.
_HEADER = struct.Struct(">HHH")  # The file's type, its number of tracks and its division.
_SEQUENTIAL_TYPE = 2  # The tracks of a type 2 file play one after another.
_MIDI_CHUNK_HEADER = struct.Struct(">4sI")  # A chunk's name and size.
_RIFF_CHUNK_HEADER = struct.Struct("<4sI")
_RIFF_HEADER_SIZE = 12
_TYPE_BITS = 0xF0
_CHANNEL_BITS = 0x0F

_Chunks = Iterator[tuple[bytes, bytes]]


def parse(data: bytes) -> Messages:
    """Parses a MIDI or RMID file. Raises ValueError with the cause where it breaks the format."""
    data = _without_riff_wrapper(data)
    if not data:
        raise ValueError("it is empty")
    if not data.startswith(b"MThd"):
        raise ValueError("it does not start with a MIDI header")

    chunks = _chunks(data)
    _, header = next(chunks, (b"", b""))
    if len(header) < _HEADER.size:
        raise ValueError("its header is cut short")
    file_type, num_declared, division = _HEADER.unpack_from(header)
    if file_type not in (0, 1, 2):
        raise ValueError(f"its type is {file_type}, not 0, 1 or 2")

    stream = _read_tracks(chunks)
    num_tracks = len(stream.track_sizes)
    if num_tracks < num_declared:
        raise ValueError(f"it is cut short: {num_declared} tracks declared, {num_tracks} found")
    warnings = stream.warnings()
    if num_tracks > num_declared:
        warnings.append("it holds more tracks than its header counts; all are read")

    columns = stream.columns()
    track = np.repeat(np.arange(num_tracks), stream.track_sizes)
    tick = np.cumsum(columns.delta)
    if file_type != _SEQUENTIAL_TYPE:
        tick -= _track_start_ticks(tick, track, num_tracks)[track]
    status = columns.status
    return Messages(
        division=division,
        track=track,
        tick=tick,
        type=np.where(status < FIRST_SYSTEM_STATUS, status & _TYPE_BITS, status),
        channel=np.where(status < RHYTHM_PART, status & _CHANNEL_BITS, columns.data1),
        data1=columns.data1,
        data2=columns.data2,
        warnings=warnings,
    )


def _without_riff_wrapper(data: bytes) -> bytes:
    """Returns the MIDI file inside an RMID file, and any other file as it is."""
    if data[:4] != b"RIFF" or data[8:_RIFF_HEADER_SIZE] != b"RMID":
        return data
    for name, body in _chunks(data, riff=True):
        if name == b"data":
            return body
    return b""


def _chunks(data: bytes, riff: bool = False) -> _Chunks:
    """Yields the name and the body of each chunk of a MIDI file, or of a RIFF file."""
    header = _RIFF_CHUNK_HEADER if riff else _MIDI_CHUNK_HEADER
    position = _RIFF_HEADER_SIZE if riff else 0
    while position + header.size <= len(data):
        name, size = header.unpack_from(data, position)
        position += header.size
        if name == b"MTrk":
            size = _true_size(data, position, size)
        bytes_left = len(data) - position
        if size > bytes_left:
            is_padding = not riff and data.find(b"MTrk", position - header.size) < 0
            if is_padding:
                return
            raise ValueError(f"it is cut short: a chunk of {size} bytes has {bytes_left}")
        yield name, data[position : position + size]
        position += size
        if riff:
            position += size % 2  # RIFF pads a chunk to an even size.


def _true_size(data: bytes, start: int, stated: int) -> int:
    """Returns a track's size, which some programs state a few bytes too large."""
    stop = start + stated
    match = _TRACK_END.search(data, max(stop - _MOST_EXCESS, start), stop + _MOST_EXCESS)
    return match.end() - start if match and match.end() < stop else stated


def _read_tracks(chunks: _Chunks) -> TrackStream:
    """Reads all tracks, and passes over chunks of other types."""
    stream = TrackStream()
    for name, body in chunks:
        if name == b"MThd":
            raise ValueError("it has a second header, as if two files were joined")
        if name != b"MTrk":
            continue
        number = len(stream.track_sizes) + 1
        if number > _MAX_TRACKS:
            raise ValueError(f"it is past the limit of {_MAX_TRACKS:,} tracks")
        try:
            stream.add_track(body)
        except IndexError:
            raise ValueError(f"track {number} stops inside a message") from None
        except ValueError as error:
            raise ValueError(f"track {number} {error}") from None
        if stream.num_messages > _MAX_MESSAGES:
            raise ValueError(f"it is past the limit of {_MAX_MESSAGES:,} messages")
    return stream


def _track_start_ticks(tick: np.ndarray, track: np.ndarray, num_tracks: int) -> np.ndarray:
    """Returns [tracks]: how far `tick`, a sum over the whole file, had come before each track."""
    first_messages = np.searchsorted(track, np.arange(num_tracks))
    return np.append(0, tick)[first_messages]
