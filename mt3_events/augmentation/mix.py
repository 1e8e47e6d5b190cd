"""Plays several examples at once."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from mt3_events.audio.samples import summed
from mt3_events.augmentation.example import Example, State, updated
from mt3_events.base.errors import check_count
from mt3_events.notes.columns import COLUMNS, LATEST_TIME
from mt3_events.notes.events import Events
from mt3_events.notes.instruments import Instruments, in_common
from mt3_events.notes.timing import SAMPLE_RATE

_TRACK = COLUMNS.index("track")


@dataclasses.dataclass(frozen=True)
class Mix:
    """Adds other windows to the example, and divides the sum by its peak, as MT3 does.

    Each window gets the augmentations that stand before this one in the list. The targets ask for
    the instruments that all have labelled, and a window that would leave none is not added.

    Attributes:
        max_examples: A mix has from 1 to this many windows, with equal chance.
        across_datasets: Whether they come from any of a mixture's datasets, or all from one.

    Raises:
        InputError: `max_examples` is not a positive integer.
    """

    max_examples: int
    across_datasets: bool = False

    def __post_init__(self) -> None:
        """Refuses a size that no mix has."""
        check_count("max_examples_per_mix", self.max_examples)

    def __call__(self, example: Example, rng: np.random.Generator) -> Example:
        """Draws other windows, and adds them.

        Args:
            example: The window so far.
            rng: Gives the random numbers.

        Returns:
            A mix whose first window is the example.
        """
        num_others = rng.integers(self.max_examples)
        others = [example.draw_another(rng, self.across_datasets) for _ in range(num_others)]
        parts, instruments = _with_labels_in_common(example, others)
        audio = summed([part.audio for part in parts])
        peak = max(audio.max(), -audio.min())
        if peak > 0:
            audio /= peak
        # No time may become negative, so the mix takes the clock of the latest window.
        first_sample = max(part.state.first_sample for part in parts)
        tables = _moved_notes([part.state for part in parts], first_sample, len(audio))
        events = _moved_events([part.state for part in parts], tables, first_sample)
        return updated(
            example,
            f"mix of {len(parts)}, divided by its peak of {peak:.3g}",
            audio=audio,
            note_table=np.concatenate(tables),
            note_windows=np.arange(len(parts), dtype=np.int32).repeat(list(map(len, tables))),
            events=events,
            instruments=instruments,
            first_sample=first_sample,
            ends_piece=all(part.state.ends_piece for part in parts),
            is_as_stored=False,
            changes=(),
            parts=parts,
        )


def _with_labels_in_common(
    example: Example, others: Sequence[Example]
) -> tuple[tuple[Example, ...], Instruments | None]:
    """Returns the windows that can be mixed, and the instruments that all of them have labelled."""
    parts = [example]
    instruments = example.instruments
    for other in others:
        shared = in_common(instruments, other.instruments)
        if shared is None or shared:
            parts.append(other)
            instruments = shared
    return tuple(parts), instruments


def _moved_events(parts: Sequence[State], tables: list[np.ndarray], first_sample: int) -> Events:
    """Returns the events of all parts. Each part's tracks get new numbers, in `tables` too."""
    if len(parts) == 1 or not any(part.events for part in parts):
        return parts[0].events
    moved = []
    first_track = 0
    for part, table in zip(parts, tables, strict=True):
        events = part.events
        time = events.time + (first_sample - part.first_sample) / SAMPLE_RATE
        track = np.maximum(events.track, 0) + first_track
        is_heard = time < (first_sample + len(part.audio)) / SAMPLE_RATE
        moved.append(events.replace(time=time, track=track)[is_heard])
        table[:, _TRACK] += first_track
        first_track = int(max(table[:, _TRACK].max(initial=first_track), track.max(initial=0))) + 1
    return Events.joined(moved)


def _moved_notes(parts: Sequence[State], first_sample: int, num_samples: int) -> list[np.ndarray]:
    """Returns the notes of each part, moved so that it starts at `first_sample`."""
    if len(parts) == 1:
        return [parts[0].note_table]
    start = first_sample / SAMPLE_RATE
    tables = []
    for part in parts:
        table = part.note_table.copy()
        table[:, :2] += (first_sample - part.first_sample) / SAMPLE_RATE
        # A shorter part falls silent. The others' notes may end after the mix.
        is_shorter = len(part.audio) < num_samples
        stop = start + len(part.audio) / SAMPLE_RATE if is_shorter else LATEST_TIME
        np.minimum(table[:, 1], stop, out=table[:, 1])
        # A note that is over would still cut short another part's note of its pitch.
        tables.append(table[(table[:, 0] < stop) & (table[:, 1] >= start)])
    return tables
