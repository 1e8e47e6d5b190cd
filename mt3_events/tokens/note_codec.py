"""The codec for notes, with MT3's ids."""

import dataclasses
from typing import Any

from mt3_events.base.errors import check_count
from mt3_events.event_codec import Codec, EventRange

MAX_VELOCITY = 127
# A model's ids, after 0 for padding.
EOS, UNKNOWN, FIRST_EVENT = 1, 2, 3


class IntegerConfig:
    """Base of the dataclasses whose fields are positive integers that appear in task names."""

    def _fields(self) -> tuple[dataclasses.Field[Any], ...]:
        return dataclasses.fields(self)  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        for field in self._fields():
            check_count(field.name, getattr(self, field.name))

    @property
    def abbrev_str(self) -> str:
        """The settings that differ from the defaults, as task names spell them."""
        return "".join(
            f"{field.metadata['abbrev']}{getattr(self, field.name)}"
            for field in self._fields()
            if getattr(self, field.name) != field.default
        )


@dataclasses.dataclass(frozen=True)
class VocabularyConfig(IntegerConfig):
    """The time grid, the longest shift and the number of velocity bins."""

    steps_per_second: int = dataclasses.field(default=100, metadata={"abbrev": "ss"})
    max_shift_seconds: int = dataclasses.field(default=10, metadata={"abbrev": "ms"})
    num_velocity_bins: int = dataclasses.field(default=127, metadata={"abbrev": "vb"})


ONE_BIN = VocabularyConfig(num_velocity_bins=1)  # MT3's own.


def build_codec(vocab_config: VocabularyConfig) -> Codec:
    """Returns the codec of shifts, pitches, velocities, the tie, programs and drums."""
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


def first_id(codec: Codec, event_type: str) -> int:
    return codec.event_type_range(event_type)[0]


def _num_velocity_bins(codec: Codec) -> int:
    first, last = codec.event_type_range("velocity")
    return last - first


def velocity_to_bin(velocity: Any, codec: Codec) -> Any:
    """Rounds up, so that only 0 (note-off) has bin 0. Takes an integer, array or tensor."""
    return (velocity * _num_velocity_bins(codec) + (MAX_VELOCITY - 1)) // MAX_VELOCITY


def bin_to_velocity(velocity_bin: int, codec: Codec) -> int:
    return MAX_VELOCITY * velocity_bin // _num_velocity_bins(codec)
