"""Finds the messages, such as program changes and pedal moves, that act on each part of a file.

A part is one channel of one track. It hears all that any track sends to its channel on its port.
"""

from collections.abc import Iterator

import numpy as np

from mt3_events.notes.midi import messages as midi


class Parts:
    """The parts of a file that hold notes, numbered from 0 by track and then channel.

    Args:
        messages: The file's messages.
        note_ons: [notes]. The index of the message that starts each note.

    Attributes:
        of_note: [notes]. The number of each note's part.
        tracks: [parts]. The file's track that holds each part.
        destinations: [parts]. Each part's port and channel, as in `Messages.destinations`.
    """

    def __init__(self, messages: midi.Messages, note_ons: np.ndarray) -> None:
        self._messages = messages
        self._note_ons = note_ons
        ids = messages.part[note_ons]
        is_used = np.bincount(ids) > 0
        self.of_note = (np.cumsum(is_used) - 1)[ids]
        self.tracks, channels = np.divmod(np.flatnonzero(is_used), midi.NUM_CHANNELS)
        self.destinations = messages.track_ports[self.tracks] * midi.NUM_CHANNELS + channels

    def heard(
        self, is_wanted: np.ndarray, is_added: np.ndarray | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yields each part that hears any of the wanted messages, and their indices by time.

        Args:
            is_wanted: [messages]. Marks the messages to look for.
            is_added: [messages]. Marks more messages to give to the parts that hear a wanted one.
                A reset among them reaches every channel of its port.

        Yields:
            The number of a part, and the messages that it hears.
        """
        messages = self._messages
        wanted = np.flatnonzero(is_wanted)
        if not len(wanted):
            return
        reached = set(messages.destinations(wanted).tolist())
        indices = messages.in_time_order(is_wanted if is_added is None else is_wanted | is_added)
        destinations = messages.destinations(indices)
        ports = destinations // midi.NUM_CHANNELS
        is_reset = messages.type[indices] == midi.RESET
        has_resets = is_reset.any()
        for part, destination in enumerate(self.destinations.tolist()):
            if destination in reached:
                is_heard = destinations == destination
                if has_resets:
                    is_heard |= is_reset & (ports == destination // midi.NUM_CHANNELS)
                yield part, indices[is_heard]

    def programs(self) -> np.ndarray:
        """Returns [notes]: the program at each note's onset, which is 0 before any change.

        A part's own last change counts before those of other tracks, since files of more than 16
        instruments put several on one channel.
        """
        messages = self._messages
        program = np.zeros(len(self._note_ons), np.int64)
        for part, changes in self.heard(messages.type == midi.PROGRAM_CHANGE):
            in_part = np.flatnonzero(self.of_note == part)
            onsets = self._note_ons[in_part]
            is_own = messages.track[changes] == self.tracks[part]
            own = changes[is_own]
            others = changes[~is_own]
            if len(others):
                so_far = messages.tick[others].searchsorted(messages.tick[onsets], "right")
                program[in_part[so_far > 0]] = messages.data1[others[so_far[so_far > 0] - 1]]
            # Within a track, the order in the file settles which of two on one tick is first.
            so_far = own.searchsorted(onsets)
            follows_own = so_far > 0
            program[in_part[follows_own]] = messages.data1[own[so_far[follows_own] - 1]]
        return program
