"""`Example`: a window of audio with its notes, as an augmentation gets it."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import NO_EVENTS, Events
from mt3_events.notes.instruments import Instruments
from mt3_events.notes.timing import SAMPLE_RATE


class Origin(Protocol):
    """The place in a dataset that an example was read from."""

    @property
    def dataset(self) -> str:
        """The dataset's name."""

    @property
    def piece(self) -> str:
        """The piece's name."""

    @property
    def piece_number(self) -> int:
        """The piece's number in its split."""

    @property
    def first_frame(self) -> int:
        """The window's first frame in the piece."""

    @property
    def num_stems(self) -> int:
        """How many stems the piece has stored."""

    @property
    def stems(self) -> Sequence[int] | None:
        """The stems that were read, or None for the full mix."""

    def read(self, num_samples: int, stems: Sequence[int] | None) -> "Example":
        """Reads from the same start again, as far as the stored audio goes on."""

    def bearing_on(self, note_table: np.ndarray, stop_sample: int) -> np.ndarray:
        """Returns those of some notes, by onset, that the targets up to a sample depend on."""


class Unplayed(NamedTuple):
    """What is known of a window whose audio is still to be rendered.

    Until then its audio is zeros. Those and its notes reach past its end, in case the tempo rises.

    Attributes:
        num_samples: The length of a full window.
        semitones: By how many it has been transposed, which its drums are to follow.
        cents: By how many it is out of tune.
    """

    num_samples: int
    semitones: int = 0
    cents: float = 0.0


@dataclasses.dataclass(frozen=True)
class State:
    """What the package's own augmentations and the stream know of an example.

    Attributes:
        audio: float32 [samples] at 16 kHz.
        note_table: [notes, 7], as from `Notes.to_array`.
        first_sample: Where the audio starts on the notes' clock.
        ends_piece: Whether the piece ends with it, so that it takes all later events too.
        origin: Where it, or the first window of a mix, was read.
        is_as_stored: Whether nothing has been changed since, so that it can be read again.
        changes: What has been done to it, as lines of text.
        parts: The examples that it is a mix of.
        events: Those that the encoding reads, on the same clock.
        instruments: Those that the targets ask for, or None for all.
        note_windows: In a mix, the part that each note is from, unless the notes were replaced.
        draw: Takes a generator and whether any dataset will do, and returns another example.
        unplayed: Set until a window of a dataset without audio has been rendered.
    """

    audio: np.ndarray
    note_table: np.ndarray
    first_sample: int
    ends_piece: bool
    origin: Origin
    is_as_stored: bool = True
    changes: tuple[str, ...] = ()
    parts: tuple["Example", ...] = ()
    events: Events = dataclasses.field(default_factory=lambda: NO_EVENTS)
    instruments: Instruments | None = None
    note_windows: np.ndarray | None = None
    draw: Callable[[np.random.Generator, bool], "Example"] | None = None
    unplayed: Unplayed | None = None


class Example:
    """A training window: its audio, its notes, and where it comes from. The stream makes these.

    An augmentation is any object that can be called as `augmentation(example, rng)` and returns an
    example. It takes all its random numbers from `rng`, a `numpy.random.Generator`.

    Args:
        state: The stream's own description of the example.

    Example:
        >>> from mt3_events import sampling
        >>> def add_noise(example, rng):
        ...     noise = rng.normal(0, 0.001, len(example.audio))
        ...     return example.replace(audio=example.audio + noise, change="noise at -60 dB")
        >>> examples = sampling.Examples("mine_notes_ties_vb1_train", augmentation=[add_noise])
        >>> examples.example(0).changes
        ('noise at -60 dB',)
    """

    def __init__(self, state: State) -> None:
        self.state = state

    def __repr__(self) -> str:
        origin = self.state.origin
        return f"<Example: {origin.dataset}/{origin.piece} from frame {origin.first_frame}>"

    @property
    def audio(self) -> np.ndarray:
        """The samples: float32 [samples], mono at 16 kHz."""
        return self.state.audio

    @property
    def start(self) -> float:
        """The time of the first sample on the notes' clock, in seconds."""
        return self.state.first_sample / SAMPLE_RATE

    @property
    def notes(self) -> Notes:
        """The notes that bear on the window. Some start before it, and some end outside it."""
        notes = Notes.from_array(self.state.note_table)
        notes.events = self.state.events
        return notes

    @property
    def instruments(self) -> Instruments | None:
        """The programs that the targets ask for, with 128 for drums; None if they hold all."""
        return self.state.instruments

    @property
    def dataset(self) -> str:
        """The name of its dataset. For a mix, that of the first window."""
        return self.state.origin.dataset

    @property
    def piece(self) -> str:
        """The name of its piece. For a mix, that of the first window."""
        return self.state.origin.piece

    @property
    def first_frame(self) -> int:
        """The frame of the piece at which it starts. For a mix, that of the first window."""
        return self.state.origin.first_frame

    @property
    def changes(self) -> tuple[str, ...]:
        """What has been done to it, in order. For a mix, since the mixing."""
        return self.state.changes

    @property
    def parts(self) -> tuple["Example", ...]:
        """The examples that it is a mix of, or none."""
        return self.state.parts

    def replace(
        self, *, audio: ArrayLike | None = None, notes: Notes | None = None, change: str = ""
    ) -> "Example":
        """Copies the example, with other audio or notes.

        Args:
            audio: Mono samples at 16 kHz, from the same start. What outlasts the window is cut.
            notes: Notes on the same clock as `notes` and `start`.
            change: What was done, for `mt3-events inspect`. By default it lists the augmentation.

        Returns:
            The copy.

        Raises:
            InputError: The audio is empty, is no vector or is not finite, or the notes have lost
                their `events`.
        """
        fields: dict[str, Any] = {"is_as_stored": False}
        if audio is not None:
            samples = np.asarray(audio, np.float32)
            if samples.ndim != 1 or not samples.size:
                raise InputError(f"The audio has the shape {samples.shape}; expected [samples]")
            if not np.isfinite(samples).all():
                raise InputError("An augmentation's audio holds NaN or infinity")
            fields["audio"] = samples
        if notes is not None:
            fields["note_table"] = notes.to_array()
            fields["note_windows"] = None
            fields["events"] = notes.events
            if self.state.events and notes.events is NO_EVENTS:
                raise InputError(
                    "An augmentation's notes lack the example's events; move those too"
                )
        return updated(self, change, **fields)

    def draw_another(self, rng: np.random.Generator, across_datasets: bool = False) -> "Example":
        """Draws a second window, with the augmentations that come before the caller in the list.

        Args:
            rng: The generator that the augmentation was called with.
            across_datasets: Whether it may come from any dataset of a mixture, or only this one's.

        Returns:
            An example from a random place.

        Raises:
            InputError: The caller is no augmentation in a stream's list.
        """
        if self.state.draw is None:
            raise InputError("Only the example that an augmentation is given can draw another")
        return self.state.draw(rng, across_datasets)


Step = Callable[[Example, np.random.Generator], Example]


def updated(example: Example, change: str = "", **fields: Any) -> Example:
    """Returns an example with other fields in its state, and with one more line in its changes."""
    if change:
        fields["changes"] = (*fields.get("changes", example.changes), change)
    return Example(State(**(vars(example.state) | fields)))
