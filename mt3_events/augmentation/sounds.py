"""Renders a window of a dataset that has no audio, with a new sound for each track."""

import dataclasses
import functools
import logging
import os
from collections.abc import Mapping, Sequence

import numpy as np

from mt3_events.audio.rendering import draws, renderer
from mt3_events.audio.rendering.fluidsynth import Soundfont
from mt3_events.audio.rendering.renderer import Sound
from mt3_events.augmentation.detune import MAX_CENTS
from mt3_events.augmentation.effect import check_range
from mt3_events.augmentation.example import Example, updated
from mt3_events.notes.columns import COLUMNS, NUM_PROGRAMS
from mt3_events.notes.instrument_names import DRUMS
from mt3_events.notes.instruments import class_of
from mt3_events.notes.timing import SAMPLE_RATE

_logger = logging.getLogger(__name__)
_START, _PROGRAM, _IS_DRUM, _TRACK = map(COLUMNS.index, ("start", "program", "is_drum", "track"))
_TUNING_STEPS = 2  # To either side. Tracks in one tuning are resampled together.


@dataclasses.dataclass(frozen=True)
class Sounds:
    """How each track of a rendered window is played. It leaves recorded audio as it is.

    A task with `soundfonts` has this step, with these defaults unless its list holds another.
    Wherever it is listed, it runs after the changes to the notes with which the list begins.

    Attributes:
        max_db: A track's level is uniform between minus and plus this, 0 to 60.
        max_cents: Its tuning is one of five from minus to plus this, 0 to 49.
        other_programs: The share of the tracks that are played by, and labelled as, a random
            program of their General MIDI class.
        with_drums: Whether drums are played and labelled. The encoding `onsets` would write them
            as pitches.
        soundfonts: Those that a track draws from. The task sets them.

    Raises:
        InputError: A value is out of its range.
    """

    max_db: float = 6.0
    max_cents: float = 12.0
    other_programs: float = 0.0
    with_drums: bool = True
    soundfonts: Sequence[Soundfont] = dataclasses.field(default=(), repr=False, kw_only=True)

    def __post_init__(self) -> None:
        check_range(self, "max_db", 0, 60)
        check_range(self, "max_cents", 0, MAX_CENTS)
        check_range(self, "other_programs", 0, 1)

    def __call__(self, example: Example, rng: np.random.Generator) -> Example:
        """Draws the sounds, and renders the window.

        Args:
            example: The window so far.
            rng: Gives the random numbers.

        Returns:
            The example with its audio.
        """
        unplayed = example.state.unplayed
        if unplayed is None:
            return example
        example = _cut_to_window(example)
        if not self.with_drums:
            table = example.state.note_table
            example = updated(example, note_table=table[table[:, _IS_DRUM] == 0])
        # Another program might lie outside what a partly labelled piece asks for.
        if self.other_programs and example.instruments is None:
            example = self._with_other_programs(example, rng)

        sounds = {}
        for track, rows in renderer.by_track(example.state.note_table).items():
            in_turn = [self.soundfonts[number] for number in rng.permutation(len(self.soundfonts))]
            is_drum = all(row[_IS_DRUM] for row in rows)
            has_drums = any(row[_IS_DRUM] for row in rows)
            drum_kit = draws.DRUM_KITS[rng.integers(len(draws.DRUM_KITS))] if has_drums else 0
            gain = 10 ** (rng.uniform(-self.max_db, self.max_db) / 20)
            tuning = int(rng.integers(-_TUNING_STEPS, _TUNING_STEPS + 1)) / _TUNING_STEPS
            cents = max(-MAX_CENTS, min(unplayed.cents + tuning * self.max_cents, MAX_CENTS))
            if is_drum:
                cents += 100 * unplayed.semitones  # Its pitches name its drums, so it is retuned.
            sound = draws.first_that_plays(rows, in_turn, drum_kit)
            sounds[track] = sound._replace(gain=gain, cents=cents)
        return played(example, sounds)

    def _with_other_programs(self, example: Example, rng: np.random.Generator) -> Example:
        table = example.state.note_table.copy()
        events = example.state.events
        changes = list(example.changes)
        for track in np.unique(table[:, _TRACK]):
            if rng.random() >= self.other_programs:
                continue
            member = rng.integers(len(class_of(0)))
            other = np.array([class_of(program)[member] for program in range(NUM_PROGRAMS)])
            is_own = (table[:, _TRACK] == track) & (table[:, _IS_DRUM] == 0)
            table[is_own, _PROGRAM] = other[table[is_own, _PROGRAM].astype(int)]
            if is_own.any():
                changes.append(f"track {track:.0f}: as program {table[is_own, _PROGRAM][0]:.0f}")
            if events and is_own.any():
                is_own = (events.track == track) & (events.program >= 0) & (events.program < DRUMS)
                moved = other[np.where(is_own, events.program, 0)]
                events = events.replace(program=np.where(is_own, moved, events.program))
        return updated(example, note_table=table, events=events, changes=tuple(changes))


def played(example: Example, sounds: Mapping[int, Sound]) -> Example:
    """Renders an unplayed example. A note that has no sound loses its label."""
    example = _cut_to_window(example)
    state = example.state
    is_heard = draws.are_heard(state.note_table, sounds)
    table = state.note_table[is_heard]
    audio = renderer.render(table, sounds, state.first_sample, len(state.audio))

    labels = state.origin.bearing_on(table, state.first_sample + len(audio))
    tracks = sorted(set(labels[:, _TRACK].astype(int).tolist()))
    lines = [f"track {track}: {_described(sounds[track])}" for track in tracks]
    lines = lines or ["rendered with no note"]
    if not is_heard.all():
        lines.append(f"notes left out for want of a sample: {np.count_nonzero(~is_heard)}")
        _warn_of_silent_notes(example.dataset)
    return updated(
        example,
        audio=audio,
        note_table=labels,
        changes=(*state.changes, *lines),
        unplayed=None,
        is_as_stored=False,
    )


def _cut_to_window(example: Example) -> Example:
    """Drops what was read beyond the window, in case its tempo should rise."""
    state = example.state
    assert state.unplayed is not None
    num_samples = state.unplayed.num_samples
    if len(state.audio) <= num_samples:
        return example
    table = state.note_table
    return updated(
        example,
        audio=state.audio[:num_samples],
        note_table=table[table[:, _START] < (state.first_sample + num_samples) / SAMPLE_RATE],
        ends_piece=False,
    )


def _described(sound: Sound) -> str:
    name = os.path.basename(sound.soundfont.path)
    kit = f", kit {sound.drum_kit}" if sound.drum_kit else ""
    return f"{name}{kit}, {20 * np.log10(sound.gain):+.1f} dB, {sound.cents:+.0f} cents"


@functools.cache
def _warn_of_silent_notes(dataset: str) -> None:
    _logger.warning(
        "Some notes of %s have a sample in no soundfont. They are neither played nor labelled, "
        "and `inspect` counts them for an example.",
        dataset,
    )
