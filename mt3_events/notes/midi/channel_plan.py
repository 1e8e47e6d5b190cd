"""Chooses the channel of each note that is written.

A channel has one program at a time, and 15 channels play pitches. More tracks than that take turns:
a note goes to a channel that has its program, or else to the one that has been silent longest.
"""

import dataclasses

import numpy as np

from mt3_events.notes.columns import NUM_PITCHES, Notes
from mt3_events.notes.midi import messages as midi

_PITCHED_CHANNELS = [number for number in range(midi.NUM_CHANNELS) if number != midi.DRUM_CHANNEL]
_NEVER = -1


@dataclasses.dataclass
class _Channel:
    """What has been played on a channel so far. Times are in ticks.

    Attributes:
        number: The channel, 0 to 15.
        program: The program of its last note.
        track: The track of its last note.
        silent_from: When all its notes have ended.
        releases: The time and the track of the last note-off of each pitch.
    """

    number: int
    program: int = _NEVER
    track: int = _NEVER
    silent_from: int = _NEVER
    releases: dict[int, tuple[int, int]] = dataclasses.field(default_factory=dict)

    def faults(self, start: int, pitch: int, program: int, track: int) -> tuple[bool, bool]:
        """Returns whether a note would meet another note of its pitch, or other programs.

        On one tick a player takes the tracks in order, so a later track's note-off is yet to come.
        """
        release, holder = self.releases.get(pitch, (_NEVER, _NEVER))
        meets_pitch = (release, holder) > (start, track)
        meets_program = self.program != program and self.silent_from > start
        return meets_pitch, meets_program

    def cost(self, start: int, pitch: int, program: int, track: int) -> tuple[int, ...]:
        """Ranks the channel for a note. The lowest is the best."""
        faults = self.faults(start, pitch, program, track)
        return *faults, self.program != program, self.track != track, self.silent_from

    def play(self, end: int, pitch: int, program: int, track: int) -> None:
        """Takes a note."""
        self.program = program
        self.track = track
        self.silent_from = max(self.silent_from, end)
        self.releases[pitch] = max(self.releases.get(pitch, (_NEVER, _NEVER)), (end, track))


def choose_channels(notes: Notes, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, int]:
    """Returns [notes]: the channel of each note, and how many notes found none that was free.

    Args:
        notes: The notes in playing order. Their `track` is the file's, which has one program.
        start: [notes]. The onsets in ticks.
        end: [notes]. The offsets in ticks.
    """
    numbers = np.full(len(notes), midi.DRUM_CHANNEL)
    pitched = np.flatnonzero(~notes.is_drum)
    tracks, track_rank = np.unique(notes.track[pitched], return_inverse=True)
    keys = track_rank * NUM_PITCHES + notes.pitch[pitched]
    if len(tracks) <= len(_PITCHED_CHANNELS) and not _overlap(keys, start[pitched], end[pitched]):
        numbers[pitched] = np.array(_PITCHED_CHANNELS)[track_rank]
        return numbers, 0

    channels = [_Channel(number) for number in _PITCHED_CHANNELS]
    last_channels: dict[int, _Channel] = {}
    num_crowded = 0
    rows = np.stack([start, end, notes.pitch, notes.program, notes.track], axis=1)[pitched]
    for note, (onset, offset, pitch, program, track) in zip(pitched, rows.tolist(), strict=True):
        wish = (onset, pitch, program, track)
        channel = last_channels.get(track)
        if channel is None or channel.program != program or any(channel.faults(*wish)):
            costs = [candidate.cost(*wish) for candidate in channels]
            channel = channels[costs.index(min(costs))]
            num_crowded += any(channel.faults(*wish))
        channel.play(offset, pitch, program, track)
        last_channels[track] = channel
        numbers[note] = channel.number
    return numbers, num_crowded


def _overlap(keys: np.ndarray, start: np.ndarray, end: np.ndarray) -> bool:
    """Returns whether a note, of some in playing order, starts before the last of its key ends."""
    order = np.argsort(keys, kind="stable")
    earlier, later = order[:-1], order[1:]
    return bool(((keys[earlier] == keys[later]) & (end[earlier] > start[later])).any())
