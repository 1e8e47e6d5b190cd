"""The two time grids: frames of audio and steps of tokens."""

import fractions
from typing import Any

from mt3_events.event_codec import Codec

SAMPLE_RATE = 16000
FRAME_SAMPLES = 128
FRAMES_PER_SECOND = SAMPLE_RATE // FRAME_SAMPLES


def frame_to_step(frame: Any, codec: Codec) -> Any:
    """Returns the step in which a frame starts, exactly. Takes an integer, array or tensor."""
    ratio = fractions.Fraction(codec.steps_per_second).limit_denominator(1000) / FRAMES_PER_SECOND
    return frame * ratio.numerator // ratio.denominator
