"""The two time grids: frames of audio (8 ms) and steps of tokens (10 ms by default)."""

import fractions
from typing import Any

from mt3_events.event_codec import Codec

SAMPLE_RATE = 16000
FRAME_SAMPLES = 128
FRAMES_PER_SECOND = SAMPLE_RATE // FRAME_SAMPLES
_MAX_DENOMINATOR = 1000  # Enough to recover a rate such as 62.5 or 100 / 3 from its float.


def frame_to_step(frame: Any, codec: Codec) -> Any:
    """Returns the step in which a frame starts. `frame` is an integer, an array or a tensor.

    The arithmetic is on integers, since floating point would put some frames one step early.
    """
    step_rate = fractions.Fraction(codec.steps_per_second).limit_denominator(_MAX_DENOMINATOR)
    steps_per_frame = step_rate / FRAMES_PER_SECOND
    return frame * steps_per_frame.numerator // steps_per_frame.denominator
