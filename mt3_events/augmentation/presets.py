"""The named sets of augmentations."""

from typing import NamedTuple

from mt3_events.augmentation.clipping import Clipping
from mt3_events.augmentation.detune import Detune
from mt3_events.augmentation.example import Step
from mt3_events.augmentation.filters import BandLimit, Equaliser
from mt3_events.augmentation.level import Level
from mt3_events.augmentation.noise import Noise
from mt3_events.augmentation.reverb import Reverb
from mt3_events.augmentation.time_stretch import TimeStretch
from mt3_events.base.errors import InputError


class Preset(NamedTuple):
    """The steps that each window of a mix gets on its own, and those that the whole mix gets."""

    playing: tuple[Step, ...] = ()
    recording: tuple[Step, ...] = ()


PRESETS = {
    "recording": Preset(
        playing=(TimeStretch(probability=0.1), Detune(probability=0.15)),
        recording=(
            Reverb(probability=0.6),
            Equaliser(probability=0.9),
            BandLimit(probability=0.15),
            Noise(probability=0.9),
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
