"""The one sound of each validation and test piece of a dataset that has no audio."""

import functools
from collections.abc import Sequence

import numpy as np

from mt3_events.audio.rendering import draws, renderer
from mt3_events.audio.rendering.fluidsynth import Soundfont
from mt3_events.audio.rendering.renderer import Sound
from mt3_events.augmentation import sounds
from mt3_events.augmentation.example import Example
from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import FRAME_SAMPLES
from mt3_events.sampling.stream.window_start import WindowStart
from mt3_events.stored.split_reader import SplitReader


def with_fixed_sound(example: Example, soundfonts: tuple[Soundfont, ...]) -> Example:
    """Renders an example as `build --soundfont` would. One that has audio stays as it is."""
    if example.state.unplayed is None:
        return example
    start = example.state.origin
    assert isinstance(start, WindowStart)
    return sounds.played(example, _sounds_of(start.reader, start.piece_number, soundfonts))


def heard_notes(reader: SplitReader, piece: int, soundfonts: Sequence[Soundfont]) -> Notes:
    """Returns the notes and the events of a whole piece that its audio has."""
    table = reader.read_all_notes(piece)
    events = reader.read_all_events(piece)
    if not reader.has_audio:
        table = table[draws.are_heard(table, _sounds_of(reader, piece, tuple(soundfonts)))]
        events = events[~np.isin(events.type, draws.UNHEARD_EVENTS)]
    return Notes.from_array(table).replace(events=events)


def whole_audio(reader: SplitReader, piece: int, soundfonts: Sequence[Soundfont]) -> np.ndarray:
    """Returns the samples of a piece that has no masks, read or rendered."""
    num_samples = int(reader.piece_frames[piece]) * FRAME_SAMPLES
    if reader.has_audio:
        return reader.read(piece, 0, num_samples).audio
    fixed = _sounds_of(reader, piece, tuple(soundfonts))
    return renderer.render(reader.read_all_notes(piece), fixed, 0, num_samples)


@functools.lru_cache(1024)
def _sounds_of(
    reader: SplitReader, piece: int, soundfonts: tuple[Soundfont, ...]
) -> dict[int, Sound]:
    return draws.fixed_sounds(reader.read_all_notes(piece), soundfonts)
