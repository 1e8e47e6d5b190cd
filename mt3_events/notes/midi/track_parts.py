"""Finds the messages, such as program changes and pedal moves, that act on each part of a file.

A part is one channel of one track. It follows its own messages of a type. If it has none, it
follows those that other tracks send to its channel on its port.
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
    """

    def __init__(self, messages: midi.Messages, note_ons: np.ndarray) -> None:
        self._messages = messages
        self._ids, self.of_note = np.unique(messages.part[note_ons], return_inverse=True)

    def notes_in(self, part: int) -> np.ndarray:
        """Returns the indices of a part's notes."""
        return np.flatnonzero(self.of_note == part)

    def holds(self, part: int, message: int) -> bool:
        """Returns whether a message is in a part's own track and channel."""
        return bool(self._messages.part[message] == self._ids[part])

    def followed(self, is_wanted: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yields each part that follows any of the wanted messages, and their indices by time."""
        messages = self._messages
        wanted = messages.in_time_order(is_wanted)
        if not len(wanted):
            return
        ports = messages.track_ports
        tracks = messages.track[wanted]
        destinations = ports[tracks] * midi.NUM_CHANNELS + messages.channel[wanted]
        for part, part_id in enumerate(self._ids):
            track, channel = divmod(part_id, midi.NUM_CHANNELS)
            is_heard = destinations == ports[track] * midi.NUM_CHANNELS + channel
            is_own = is_heard & (tracks == track)
            if is_own.any():
                yield part, wanted[is_own]
            elif is_heard.any():
                yield part, wanted[is_heard]
