"""Events, and the codec that numbers them.

Each event type owns a block of consecutive ids. Shifts own the first block, so the id of a shift is
its number of steps.
"""

import dataclasses
from collections.abc import Sequence

__all__ = ["Codec", "Event", "EventRange"]


@dataclasses.dataclass
class EventRange:
    """The values that one type of event can take.

    Attributes:
        type: The type's name, such as `pitch`.
        min_value: Its lowest value.
        max_value: Its highest value, which is included.
    """

    type: str
    min_value: int
    max_value: int


@dataclasses.dataclass
class Event:
    """What one token says.

    Attributes:
        type: The name of its type, such as `shift` or `pitch`.
        value: Its value, such as a number of steps or a MIDI note number.
    """

    type: str
    value: int


@dataclasses.dataclass(frozen=True)
class _Block:
    """The ids of one event type, both ends included."""

    event_range: EventRange
    first_id: int
    last_id: int


class Codec:
    """Maps events to ids and back. Pad, EOS and unknown belong to the vocabulary, not here.

    Args:
        max_shift_steps: The longest shift that one id can hold, in steps.
        steps_per_second: The rate of the time grid. Kept as an attribute.
        event_ranges: Every type but `shift`, in the order of their ids.

    Raises:
        ValueError: A number is not positive, a type is declared twice, or a range is empty.

    Example:
        >>> from mt3_events import Codec, Event, EventRange
        >>> codec = Codec(100, steps_per_second=100, event_ranges=[EventRange("pitch", 21, 108)])
        >>> codec.encode_event(Event("pitch", 21))
        101
        >>> codec.decode_event_index(5)
        Event(type='shift', value=5)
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
        self._blocks: dict[str, _Block] = {}
        next_id = 0
        for event_range in (EventRange("shift", 0, max_shift_steps), *event_ranges):
            if event_range.type in self._blocks:
                raise ValueError(f"The event type {event_range.type!r} is declared twice")
            if event_range.max_value < event_range.min_value:
                raise ValueError(f"{event_range} holds no value")
            last_id = next_id + event_range.max_value - event_range.min_value
            self._blocks[event_range.type] = _Block(event_range, next_id, last_id)
            next_id = last_id + 1
        self._num_classes = next_id

    @property
    def num_classes(self) -> int:
        """The number of ids, which run from 0."""
        return self._num_classes

    @property
    def max_shift_steps(self) -> int:
        """The longest shift that one id can hold, in steps."""
        return self._blocks["shift"].event_range.max_value

    @property
    def event_ranges(self) -> tuple[EventRange, ...]:
        """Every range in the order of the ids, starting with `shift`."""
        return tuple(block.event_range for block in self._blocks.values())

    def is_shift_event_index(self, index: int) -> bool:
        """Tells whether an id is that of a shift.

        Args:
            index: An id, or an array or tensor of ids.

        Returns:
            A bool, or bools in the shape of `index`.
        """
        return (index >= 0) & (index <= self.max_shift_steps)

    def event_type_range(self, event_type: str) -> tuple[int, int]:
        """Tells which ids a type of event owns.

        Args:
            event_type: The type's name.

        Returns:
            Its first id and its last, which is included.

        Raises:
            ValueError: The codec has no such type.
        """
        block = self._block(event_type)
        return block.first_id, block.last_id

    def encode_event(self, event: Event) -> int:
        """Turns an event into its id.

        Args:
            event: A type and a value.

        Returns:
            The id, from 0 to `num_classes - 1`.

        Raises:
            ValueError: The codec has no such type, or the value is outside the type's range.
        """
        block = self._block(event.type)
        allowed = block.event_range
        if not allowed.min_value <= event.value <= allowed.max_value:
            raise ValueError(
                f"A {event.type} event takes values from {allowed.min_value} to "
                f"{allowed.max_value}, not {event.value}"
            )
        return block.first_id + int(event.value) - allowed.min_value

    def decode_event_index(self, index: int) -> Event:
        """Turns an id into its event.

        Args:
            index: An id, from 0 to `num_classes - 1`.

        Returns:
            The event.

        Raises:
            ValueError: The id is outside the codec.
        """
        index = int(index)
        for block in self._blocks.values():
            if block.first_id <= index <= block.last_id:
                event_range = block.event_range
                return Event(event_range.type, event_range.min_value + index - block.first_id)
        raise ValueError(f"Event ids run from 0 to {self._num_classes - 1}, not {index}")

    def _block(self, event_type: str) -> _Block:
        if event_type not in self._blocks:
            raise ValueError(
                f"Unknown event type {event_type!r}; this codec has {', '.join(self._blocks)}"
            )
        return self._blocks[event_type]
