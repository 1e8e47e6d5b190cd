"""The named sets of augmentations."""

from typing import NamedTuple

from mt3_events.augmentation.clipping import Clipping
from mt3_events.augmentation.example import Step
from mt3_events.augmentation.filters import BandLimit, Equaliser
from mt3_events.augmentation.level import Level
from mt3_events.augmentation.noise import Noise
from mt3_events.augmentation.pitch_shift import PitchShift
from mt3_events.augmentation.reverb import Reverb
from mt3_events.augmentation.time_stretch import TimeStretch
from mt3_events.base.errors import InputError


class Preset(NamedTuple):
    """A set of steps, by their place among a user's other settings.

    Attributes:
        pitch_shift: Comes first, unless the user has one.
        playing: For each window of a mix on its own.
        recording: For the whole mix.
    """

    pitch_shift: PitchShift | None = None
    playing: tuple[Step, ...] = ()
    recording: tuple[Step, ...] = ()


# The probabilities keep an example within 2.5 times the cost of a plain one.
PRESETS = {
    "recording": Preset(
        pitch_shift=PitchShift(4, max_cents=25, probability=0.7),
        playing=(TimeStretch(probability=0.05),),
        recording=(
            Reverb(probability=0.3),
            Equaliser(num_bands=3, probability=0.6),
            BandLimit(probability=0.1),
            Noise(probability=0.8),
            Clipping(probability=0.15),
            Level(),
        ),
    ),
}


def find_preset(name: str | None) -> Preset:
    """Returns a preset by its name. None names one without steps."""
    if name is None:
        return Preset()
    if not isinstance(name, str) or name not in PRESETS:
        raise InputError(f"No augmentation preset is named {name!r}; use {', '.join(PRESETS)}")
    return PRESETS[name]
