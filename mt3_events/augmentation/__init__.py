"""Random changes to training examples. Each is called with an example and a random generator."""

from mt3_events.augmentation.changes import Augmentation
from mt3_events.augmentation.example import Example
from mt3_events.augmentation.gain import Gain
from mt3_events.augmentation.mix import Mix
from mt3_events.augmentation.pitch_shift import PitchShift
from mt3_events.augmentation.stem_subset import StemSubset

__all__ = ["Augmentation", "Example", "Gain", "Mix", "PitchShift", "StemSubset"]
