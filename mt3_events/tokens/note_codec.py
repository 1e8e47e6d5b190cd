"""The codec for notes, with MT3's ids."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mt3_events.base.integer_config import IntegerConfig
from mt3_events.event_codec import Codec, EventRange

MAX_VELOCITY = 127

# A model's ids. Padding is 0, and the codec's ids follow from FIRST_EVENT on.
EOS = 1
UNKNOWN = 2
FIRST_EVENT = 3
EXTRA_IDS = 100  # After the events come as many sentinels as t5's vocabularies have.
# Accelerators work best on tables whose size is a multiple of this.
_EMBEDDING_MULTIPLE = 128


@dataclasses.dataclass(frozen=True)
class VocabularyConfig(IntegerConfig):
    """The settings that decide which events there are.

    Attributes:
        steps_per_second: The rate of the time grid. The default gives steps of 10 ms.
        max_shift_seconds: The longest time that one shift token can hold.
        num_velocity_bins: How many levels of loudness a note-on can have. With 1, a velocity token
            only tells a note-on from a note-off.

    Raises:
        InputError: A setting is not a positive integer.
    """

    steps_per_second: int = dataclasses.field(default=100, metadata={"abbrev": "ss"})
    max_shift_seconds: int = dataclasses.field(default=10, metadata={"abbrev": "ms"})
    num_velocity_bins: int = dataclasses.field(default=127, metadata={"abbrev": "vb"})


# The vocabulary of MT3's multi-instrument model.
ONE_BIN = VocabularyConfig(num_velocity_bins=1)


def build_codec(vocab_config: VocabularyConfig) -> Codec:
    """Builds the codec for notes, whose ids equal MT3's.

    Args:
        vocab_config: The time grid, the longest shift and the number of velocity bins.

    Returns:
        A codec of the types `shift`, `pitch`, `velocity` (0 is a note-off), `tie`, `program` and
        `drum`, in the order of their ids.

    Example:
        >>> import mt3_events as me
        >>> codec = me.build_codec(me.VocabularyConfig(num_velocity_bins=1))
        >>> codec.num_classes
        1388
        >>> codec.event_type_range("pitch")
        (1001, 1128)
    """
    return Codec(
        max_shift_steps=vocab_config.steps_per_second * vocab_config.max_shift_seconds,
        steps_per_second=vocab_config.steps_per_second,
        event_ranges=[
            EventRange("pitch", 0, 127),
            EventRange("velocity", 0, vocab_config.num_velocity_bins),
            EventRange("tie", 0, 0),
            EventRange("program", 0, 127),
            EventRange("drum", 0, 127),
        ],
    )


def with_ranges(codec: Codec, more: Sequence[EventRange]) -> Codec:
    """Returns a codec with further types, whose ids follow its own."""
    _, *ranges = codec.event_ranges  # A codec adds the shifts by itself.
    return Codec(codec.max_shift_steps, codec.steps_per_second, [*ranges, *more])


def embedding_rows(vocab_size: int) -> int:
    """Returns the size of the embedding table for a vocabulary of this size."""
    return math.ceil(vocab_size / _EMBEDDING_MULTIPLE) * _EMBEDDING_MULTIPLE


def as_targets(events: np.ndarray) -> np.ndarray:
    """Turns a segment's event ids into a model's int32 ids, and ends them with EOS."""
    targets = np.empty(len(events) + 1, np.int32)
    np.add(events, FIRST_EVENT, out=targets[:-1])
    targets[-1] = EOS
    return targets


def first_id(codec: Codec, event_type: str) -> int:
    """Returns the id of a type's lowest value."""
    return codec.event_type_range(event_type)[0]


def velocity_to_bin(velocity: Any, codec: Codec) -> Any:
    """Returns the codec's bin of a MIDI velocity, which may be an integer, an array or a tensor."""
    return bin_of(velocity, num_velocity_bins(codec))


def bin_to_velocity(velocity_bin: int, codec: Codec) -> int:
    """Returns the highest MIDI velocity of one of the codec's bins."""
    return velocity_of(velocity_bin, num_velocity_bins(codec))


def bin_of(velocity: Any, num_bins: int) -> Any:
    """Returns a velocity's bin. It rounds up, so that only velocity 0 (a note-off) has bin 0."""
    return (velocity * num_bins + (MAX_VELOCITY - 1)) // MAX_VELOCITY


def velocity_of(velocity_bin: int, num_bins: int) -> int:
    """Returns the highest MIDI velocity of a bin."""
    return MAX_VELOCITY * velocity_bin // num_bins


def num_velocity_bins(codec: Codec) -> int:
    """Returns how many velocities a codec has for a note-on."""
    note_off, loudest = codec.event_type_range("velocity")
    return loudest - note_off
