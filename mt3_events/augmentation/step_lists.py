"""`Augmentation`: the usual random changes as settings, and the list of steps that they mean."""

import dataclasses
import itertools
from collections.abc import Sequence

from mt3_events.audio.levels import PEAK, InputLevel
from mt3_events.audio.rendering.fluidsynth import Soundfont
from mt3_events.augmentation.detune import Detune
from mt3_events.augmentation.example import Step
from mt3_events.augmentation.gain import Gain
from mt3_events.augmentation.level import Level
from mt3_events.augmentation.mix import Mix
from mt3_events.augmentation.pitch_shift import PitchShift
from mt3_events.augmentation.presets import find_preset
from mt3_events.augmentation.request import Request
from mt3_events.augmentation.sounds import Sounds
from mt3_events.augmentation.stem_subset import StemSubset
from mt3_events.augmentation.time_stretch import TimeStretch
from mt3_events.base.errors import InputError

_ALL_STEMS = 2**30  # More stems than any piece has.
_ON_NOTES = (StemSubset, PitchShift, Detune, TimeStretch)  # These need no audio.


@dataclasses.dataclass(frozen=True)
class Augmentation:
    """The usual random changes to each training window. Validation gets none.

    Attributes:
        min_stems: If this or `max_stems` is set, a window plays a random subset of its piece's
            stems, of at least this many. Pieces that were built without stems stay whole.
        max_stems: The most stems in a subset. By default it may have all.
        gain_db: The gain is uniform between minus and plus this many decibels, 0 to 60.
        pitch_shift: The most semitones up or down, 0 to 12. As on tape, the speed changes too.
        across_datasets: Whether the windows of a mix come from any of a mixture's datasets, and
            not all from one.
        preset: `recording` adds pitch shifts, rooms, noise, filters and more, so that a model that
            learns from rendered audio hears real recordings. `pitch_shift` replaces its semitones.
        requests: The share of fully labelled examples that ask for only some instruments.
        other_programs: The share of rendered tracks that get another program of their class.

    Raises:
        InputError: A value is out of its range.
    """

    min_stems: int | None = None
    max_stems: int | None = None
    gain_db: float = 0.0
    pitch_shift: int = 0
    across_datasets: bool = False
    preset: str | None = None
    requests: float = 0.0
    other_programs: float = 0.0

    def __post_init__(self) -> None:
        """Refuses values that are out of range, as making each step does."""
        StemSubset(self.stems[0], self.max_stems)
        PitchShift(self.pitch_shift)
        Gain(self.gain_db)
        Request(self.requests)
        Sounds(other_programs=self.other_programs)
        find_preset(self.preset)

    @property
    def uses_stems(self) -> bool:
        """Whether windows play subsets of stems."""
        return self.min_stems is not None or self.max_stems is not None

    @property
    def stems(self) -> tuple[int, int]:
        """The fewest and the most stems in a subset. Unset, they are 1 and a very large number."""
        fewest = 1 if self.min_stems is None else self.min_stems
        most = _ALL_STEMS if self.max_stems is None else self.max_stems
        return fewest, most


AugmentationLike = Augmentation | str | Sequence[Step | str]


def steps_of(
    augmentation: AugmentationLike | None, max_examples_per_mix: int | None
) -> tuple[Step, ...]:
    """Returns the list of steps that the two options of `register` stand for.

    Raises:
        InputError: They do not go together, or a step cannot be called.
    """
    if augmentation is None or isinstance(augmentation, str):
        augmentation = Augmentation(preset=augmentation)
    if isinstance(augmentation, Augmentation):
        return _usual_steps(augmentation, max_examples_per_mix)
    if not isinstance(augmentation, Sequence) or not all(map(_is_step, augmentation)):
        raise InputError(
            f"augmentation is {augmentation!r}; expected an Augmentation, a preset's name, or a "
            "list of objects that take an example and a random generator"
        )
    steps = _with_presets(augmentation)
    _check_order(steps)
    if max_examples_per_mix is None:
        return tuple(steps)
    if any(isinstance(step, Mix) for step in steps):
        raise InputError("The augmentations hold a Mix already; leave out max_examples_per_mix")
    return (*steps, Mix(max_examples_per_mix))


def joined(chosen: AugmentationLike | None, settings: Augmentation) -> AugmentationLike:
    """Joins gin's macro `AUGMENTATION` with the settings of its other macros.

    Raises:
        InputError: It is more than a preset's name, so the settings would have no effect.
    """
    if chosen is None or chosen == settings:
        return settings
    if isinstance(chosen, str):
        return dataclasses.replace(settings, preset=chosen)
    if settings != Augmentation():
        raise InputError(f"AUGMENTATION is a list, so put these into it as steps: {settings}")
    return chosen


def level_of(steps: Sequence[Step]) -> InputLevel:
    """Returns the usual level of the examples that these steps make, if they set one."""
    for step in reversed(steps):
        if isinstance(step, Mix):
            return PEAK
        if isinstance(step, Level) and step.probability > 0.5:
            return (step.min_db + step.max_db) / 2
    return None


def with_rendering(steps: Sequence[Step], soundfonts: Sequence[Soundfont]) -> tuple[Step, ...]:
    """Puts the list's `Sounds`, or the usual one, before the first step that needs audio."""
    sounds = next((step for step in steps if isinstance(step, Sounds)), Sounds())
    others = [step for step in steps if not isinstance(step, Sounds)]
    on_notes = list(itertools.takewhile(lambda step: isinstance(step, _ON_NOTES), others))
    return (*on_notes, dataclasses.replace(sounds, soundfonts=soundfonts), *others[len(on_notes) :])


def _with_presets(entries: Sequence[Step | str]) -> list[Step]:
    """Puts a preset's steps in the place of its name, and its pitch shift where that must be."""
    steps: list[Step] = []
    for entry in entries:
        if not isinstance(entry, str):
            steps.append(entry)
            continue
        preset = find_preset(entry)
        if preset.pitch_shift and not any(isinstance(step, PitchShift) for step in steps):
            num_before = sum(isinstance(step, StemSubset) for step in steps)
            steps.insert(num_before, preset.pitch_shift)
        steps += preset.playing + preset.recording
    return steps


def _is_step(step: object) -> bool:
    if isinstance(step, str):
        return True
    return callable(step) and not isinstance(step, type)  # `Gain`, for `Gain(6)`, can be called.


def _check_order(steps: Sequence[Step]) -> None:
    """Raises InputError unless the steps that read from the dataset come before all others."""
    steps = [step for step in steps if not isinstance(step, Sounds)]
    for kind in (StemSubset, PitchShift):
        if steps and isinstance(steps[0], kind):
            steps = steps[1:]
    for step in steps:
        if isinstance(step, (StemSubset, PitchShift)):
            raise InputError(
                f"{step} reads from the dataset, so put it first: StemSubset, then PitchShift, "
                "then the rest"
            )


def _usual_steps(settings: Augmentation, max_examples_per_mix: int | None) -> tuple[Step, ...]:
    if settings.across_datasets and max_examples_per_mix is None:
        raise InputError("across_datasets needs max_examples_per_mix")
    preset = find_preset(settings.preset)
    steps: list[Step] = []
    if settings.uses_stems:
        steps.append(StemSubset(settings.stems[0], settings.max_stems))
    if settings.pitch_shift:
        max_cents = preset.pitch_shift.max_cents if preset.pitch_shift else 0.0
        steps.append(PitchShift(settings.pitch_shift, max_cents))
    elif preset.pitch_shift:
        steps.append(preset.pitch_shift)
    steps += preset.playing
    if settings.other_programs:
        steps.append(Sounds(other_programs=settings.other_programs))
    if settings.gain_db:
        steps.append(Gain(settings.gain_db))
    if max_examples_per_mix is not None:
        steps.append(Mix(max_examples_per_mix, settings.across_datasets))
        if settings.gain_db:
            # The first gain set the mix's balance. Its level is then its peak, so it gets another.
            steps.append(Gain(settings.gain_db))
    if settings.requests:
        steps.append(Request(settings.requests))
    return (*steps, *preset.recording)
