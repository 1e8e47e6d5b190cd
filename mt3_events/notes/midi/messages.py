"""`Messages`: the messages of a MIDI file as columns of arrays."""

import dataclasses
import functools

import numpy as np

NUM_CHANNELS = 16
DRUM_CHANNEL = 9  # Musicians count from 1, and call it channel 10.

# The types of MIDI's channel messages: the status byte without its channel.
NOTE_OFF = 0x80  # data1 is the pitch.
NOTE_ON = 0x90  # data1 is the pitch, and data2 the velocity. Velocity 0 is a note-off.
CONTROL_CHANGE = 0xB0  # data1 is the controller, and data2 its value.
PROGRAM_CHANGE = 0xC0  # data1 is the program.

# This package's own types for meta and SysEx events. No file may hold these as status bytes.
TEMPO = 0xF1  # data1 is the microseconds in a beat.
PORT = 0xF2  # data1 is the port that the track plays on.
OTHER = 0xF3  # Any event that has no effect on notes.
RESET = 0xF4  # data1 is 1 for a reset to XG, and 0 for one to General MIDI or GS.
RHYTHM_PART = 0xF5  # data1 is a channel, and data2 is 1 if it becomes drums and 0 if pitched.
MASTER_TUNING = 0xF6  # data1 is 64 plus the semitones by which all channels are transposed.


@dataclasses.dataclass(frozen=True)
class Messages:
    """All messages of a file, track after track. Each array is int64 [messages].

    Attributes:
        division: The header's field that says how long a tick is.
        track: The track that holds each message, from 0.
        tick: Its time, in ticks since the start of the piece.
        type: Its type, such as `NOTE_ON` or `TEMPO`.
        channel: Its channel, 0 to 15. It means nothing for meta and SysEx events.
        data1: Its first data byte, or the value of a meta event.
        data2: Its second data byte. A message with only one repeats it here.
    """

    division: int
    track: np.ndarray
    tick: np.ndarray
    type: np.ndarray
    channel: np.ndarray
    data1: np.ndarray
    data2: np.ndarray

    @functools.cached_property
    def part(self) -> np.ndarray:
        """Each message's track and channel as one number, `track * NUM_CHANNELS + channel`."""
        return self.track * NUM_CHANNELS + self.channel

    @functools.cached_property
    def starts_note(self) -> np.ndarray:
        """Whether each message is a note-on with a velocity above 0."""
        return (self.type == NOTE_ON) & (self.data2 > 0)

    @functools.cached_property
    def track_ports(self) -> np.ndarray:
        """[tracks]. The port of each track. Each port has 16 channels of its own."""
        is_port = self.type == PORT
        ports = np.zeros(self.track.max(initial=0) + 1, np.int64)
        ports[self.track[is_port]] = self.data1[is_port]
        return ports

    def in_time_order(self, is_wanted: np.ndarray) -> np.ndarray:
        """Returns the indices of the wanted messages by tick, and on one tick in file order."""
        indices = np.flatnonzero(is_wanted)
        return indices[np.argsort(self.tick[indices], kind="stable")]
