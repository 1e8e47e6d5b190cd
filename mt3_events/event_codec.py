"""Events, and the codec that numbers them.

Each event type owns a block of consecutive ids. Shifts own the first block, so the id of a shift is
its number of steps.
"""

import dataclasses
from collections.abc import Sequence

__all__ = ["Codec", "Event", "EventRange"]


@dataclasses.dataclass
class EventRange:
    """The values that one type of event can take, both ends included."""

    type: str
    min_value: int
    max_value: int


@dataclasses.dataclass
class Event:
    type: str
    value: int


class Codec:
    """Maps events to ids and back. Pad, EOS and unknown belong to the vocabulary, not here.

    Args:
        max_shift_steps: The longest shift that one id can hold.
        steps_per_second: The rate of the time grid.
        event_ranges: Every type but `shift`, in the order of their ids.
    """

    def __init__(
        self, max_shift_steps: int, steps_per_second: float, event_ranges: Sequence[EventRange]
    ) -> None:
        if max_shift_steps < 1 or steps_per_second <= 0:
            raise ValueError(
                "max_shift_steps and steps_per_second must be positive, "
                f"not {max_shift_steps} and {steps_per_second}"
            )
        self.steps_per_second = steps_per_second
        self._blocks: dict[str, tuple[int, EventRange]] = {}
        self._num_classes = 0
        for values in (EventRange("shift", 0, max_shift_steps), *event_ranges):
            if values.type in self._blocks:
                raise ValueError(f"The event type {values.type!r} is declared twice")
            if values.max_value < values.min_value:
                raise ValueError(f"{values} holds no value")
            self._blocks[values.type] = (self._num_classes, values)
            self._num_classes += values.max_value - values.min_value + 1

    @property
    def num_classes(self) -> int:
        return self._num_classes

    @property
    def max_shift_steps(self) -> int:
        return self._blocks["shift"][1].max_value

    @property
    def event_ranges(self) -> tuple[EventRange, ...]:
        """Every range in the order of the ids, starting with `shift`."""
        return tuple(values for _, values in self._blocks.values())

    def is_shift_event_index(self, index: int) -> bool:
        # `&` so that arrays and tensors work too.
        return (index >= 0) & (index <= self.max_shift_steps)

    def event_type_range(self, event_type: str) -> tuple[int, int]:
        """Returns the first and the last id of a type."""
        first, values = self._block(event_type)
        return first, first + values.max_value - values.min_value

    def encode_event(self, event: Event) -> int:
        first, values = self._block(event.type)
        if not values.min_value <= event.value <= values.max_value:
            raise ValueError(
                f"A {event.type} event takes values from {values.min_value} to "
                f"{values.max_value}, not {event.value}"
            )
        return first + int(event.value) - values.min_value

    def decode_event_index(self, index: int) -> Event:
        index = int(index)
        for first, values in self._blocks.values():
            if 0 <= index - first <= values.max_value - values.min_value:
                return Event(values.type, values.min_value + index - first)
        raise ValueError(f"Event ids run from 0 to {self._num_classes - 1}, not {index}")

    def _block(self, event_type: str) -> tuple[int, EventRange]:
        if event_type not in self._blocks:
            raise ValueError(
                f"Unknown event type {event_type!r}; this codec has {', '.join(self._blocks)}"
            )
        return self._blocks[event_type]
