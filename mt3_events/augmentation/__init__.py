"""Random changes to training examples. Each is called with an example and a random generator."""

from mt3_events.augmentation.clipping import Clipping
from mt3_events.augmentation.detune import Detune
from mt3_events.augmentation.example import Example
from mt3_events.augmentation.filters import BandLimit, Equaliser
from mt3_events.augmentation.gain import Gain
from mt3_events.augmentation.level import Level
from mt3_events.augmentation.mix import Mix
from mt3_events.augmentation.noise import Noise
from mt3_events.augmentation.pitch_shift import PitchShift
from mt3_events.augmentation.request import Request
from mt3_events.augmentation.reverb import Reverb
from mt3_events.augmentation.snap_labels import SnapLabels
from mt3_events.augmentation.sounds import Sounds
from mt3_events.augmentation.stem_subset import StemSubset
from mt3_events.augmentation.step_lists import Augmentation
from mt3_events.augmentation.time_stretch import TimeStretch

__all__ = [
    "Augmentation",
    "BandLimit",
    "Clipping",
    "Detune",
    "Equaliser",
    "Example",
    "Gain",
    "Level",
    "Mix",
    "Noise",
    "PitchShift",
    "Request",
    "Reverb",
    "SnapLabels",
    "Sounds",
    "StemSubset",
    "TimeStretch",
]
