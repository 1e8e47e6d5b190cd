"""The two time grids: frames of audio (8 ms) and steps of tokens (10 ms by default)."""

import fractions
import functools
from typing import Any, Protocol

from mt3_events.event_codec import Codec

SAMPLE_RATE = 16000
FRAME_SAMPLES = 128
FRAMES_PER_SECOND = SAMPLE_RATE // FRAME_SAMPLES
STEP_AFTER_ALL = 2**30  # Where a window stops that takes all later events too.
_MAX_DENOMINATOR = 1000  # Enough to recover a rate such as 62.5 or 100 / 3 from its float.


class FrameGrid(Protocol):
    """The frames of a model that has another rate than the stored ones: a `SpectrogramConfig`."""

    @property
    def sample_rate(self) -> int:
        """The rate of the model's audio, in Hz."""

    @property
    def hop_width(self) -> int:
        """The number of its samples from one frame to the next."""


def frame_to_step(frame: Any, codec: Codec) -> Any:
    """Returns the step in which a frame starts. `frame` is an integer, an array or a tensor.

    The arithmetic is on integers, since floating point would put some frames one step early.
    """
    steps_per_frame = _as_fraction(codec.steps_per_second) / FRAMES_PER_SECOND
    return frame * steps_per_frame.numerator // steps_per_frame.denominator


def sample_to_step(sample: Any, codec: Codec) -> Any:
    """Returns the step in which a 16 kHz sample lies. `sample` is an integer or an array."""
    step_rate = _as_fraction(codec.steps_per_second)
    return sample * step_rate.numerator // (step_rate.denominator * SAMPLE_RATE)


def first_sample(frame: Any, grid: FrameGrid | None) -> Any:
    """Returns the 16 kHz sample in which a frame starts. Without a grid, frames last 8 ms."""
    if grid is None:
        return frame * FRAME_SAMPLES
    return frame * grid.hop_width * SAMPLE_RATE // grid.sample_rate


def frames_in(num_samples: Any, grid: FrameGrid) -> Any:
    """Returns how many frames start within so many 16 kHz samples, an integer or an array."""
    return -(-num_samples * grid.sample_rate // (grid.hop_width * SAMPLE_RATE))


def steps_of_segment(
    first_frame: int, num_frames: int, is_last: bool, codec: Codec, grid: FrameGrid
) -> int:
    """Returns how many steps a segment's events can fall on."""
    first_step = sample_to_step(first_sample(first_frame, grid), codec)
    stop_step = sample_to_step(first_sample(first_frame + num_frames, grid), codec)
    # No later segment takes the step in which a piece ends, or the one that its end rounds up to.
    return stop_step - first_step + (2 if is_last else 0)


@functools.cache
def _as_fraction(steps_per_second: float) -> fractions.Fraction:
    return fractions.Fraction(steps_per_second).limit_denominator(_MAX_DENOMINATOR)
