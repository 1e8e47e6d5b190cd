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
PITCH_BEND = 0xE0  # data1 and data2 are the low and the high seven bits of the wheel's position.

# This package's own types for meta and SysEx events, which take the place of system statuses.
TEMPO = 0xF1  # data1 is the microseconds in a beat.
PORT = 0xF2  # data1 is the port that the track plays on.
OTHER = 0xF3  # Any event that has no effect on notes.
WHOLE_TRACKS = 0xF4  # The text `WHOLE_TRACKS_TEXT`.
RESET = 0xF5  # data1 is 1 for a reset to XG, and 0 for one to General MIDI or GS.
MASTER_TUNING = 0xF6  # data2 is `IN_TUNE` plus the semitones by which all channels are transposed.
# From here on, a type is a setting of one channel, and data1 is that channel.
RHYTHM_PART = 0xF7  # data2 is 0 if the channel becomes pitched, and else it becomes drums.
KEY_SHIFT = 0xF8  # data2 is `IN_TUNE` plus the semitones by which the channel is transposed.
BEND_RANGE = 0xF9  # data2 is `IN_TUNE` plus the semitones of a full bend.

IN_TUNE = 64  # The data byte that stands for no semitones.
RESET_ALL_CONTROLLERS = 121
_NO_CONTROLLER = -1

# `write_midi` says this where its tracks move between channels, so that they are read as they were.
WHOLE_TRACKS_TEXT = b"Each track is one part, on whichever channel is free"


@dataclasses.dataclass(frozen=True)
class Messages:
    """All messages of a file, track after track. Each array is int64 [messages].

    Attributes:
        division: The header's field that says how long a tick is.
        track: The track that holds each message, from 0.
        tick: Its time, in ticks since the start of the piece.
        type: Its type, such as `NOTE_ON` or `TEMPO`.
        channel: Its channel, 0 to 15. It means nothing for events that concern no one channel.
        data1: Its first data byte, or the value of a meta event.
        data2: Its second data byte. A message with only one repeats it here.
        warnings: What was wrong with the file, though it could be read.
    """

    division: int
    track: np.ndarray
    tick: np.ndarray
    type: np.ndarray
    channel: np.ndarray
    data1: np.ndarray
    data2: np.ndarray
    warnings: list[str]

    @functools.cached_property
    def part(self) -> np.ndarray:
        """Each message's track and channel as one number, `track * NUM_CHANNELS + channel`."""
        return self.track * NUM_CHANNELS + self.channel

    @functools.cached_property
    def starts_note(self) -> np.ndarray:
        """Whether each message is a note-on with a velocity above 0."""
        return (self.type == NOTE_ON) & (self.data2 > 0)

    @functools.cached_property
    def controller(self) -> np.ndarray:
        """The controller of each control change, and -1 for any other message."""
        return np.where(self.type == CONTROL_CHANGE, self.data1, _NO_CONTROLLER).astype(np.int8)

    @functools.cached_property
    def resets_controllers(self) -> np.ndarray:
        """Whether each message lifts the pedal and centres the pitch wheel."""
        return (self.controller == RESET_ALL_CONTROLLERS) | (self.type == RESET)

    @functools.cached_property
    def track_ports(self) -> np.ndarray:
        """[tracks]. The port of each track. Each port has 16 channels of its own."""
        is_port = self.type == PORT
        ports = np.zeros(self.track.max(initial=0) + 1, np.int64)
        ports[self.track[is_port]] = self.data1[is_port]
        return ports

    def destinations(self, indices: np.ndarray) -> np.ndarray:
        """Returns where these messages go, as `port * NUM_CHANNELS + channel`."""
        return self.track_ports[self.track[indices]] * NUM_CHANNELS + self.channel[indices]

    def in_time_order(self, is_wanted: np.ndarray) -> np.ndarray:
        """Returns the indices of the wanted messages by tick, and on one tick in file order."""
        indices = np.flatnonzero(is_wanted)
        return indices[np.argsort(self.tick[indices], kind="stable")]
