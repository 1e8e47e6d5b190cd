"""Timed events of any type, encoded and decoded through callbacks."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mt3_events.event_codec import Codec, Event

EncodeEventFn = Callable[[Any, Any, Codec], Sequence[Event]]
StateToEventsFn = Callable[[Any], Sequence[Event]]
DecodeEventFn = Callable[[Any, float, Event, Codec], None]


@dataclasses.dataclass
class EventEncodingSpec:
    """The callbacks that define an encoding.

    Attributes:
        init_encoding_state_fn: Returns the state before a piece's first event.
        encode_event_fn: Returns the events for one value, and updates the state.
        encoding_state_to_events_fn: Returns the events that announce a state; may be None.
        init_decoding_state_fn: Returns the state before a piece's first token.
        begin_decoding_segment_fn: Updates the state at the start of each segment.
        decode_event_fn: Applies an event at a time. Raises ValueError if it is invalid.
        flush_decoding_state_fn: Returns the result, after the last token.
    """

    init_encoding_state_fn: Callable[[], Any]
    encode_event_fn: EncodeEventFn
    encoding_state_to_events_fn: StateToEventsFn | None
    init_decoding_state_fn: Callable[[], Any]
    begin_decoding_segment_fn: Callable[[Any], None]
    decode_event_fn: DecodeEventFn
    flush_decoding_state_fn: Callable[[Any], Any]


def encode_and_index_events(
    state: Any,
    event_times: Sequence[float],
    event_values: Sequence[Any],
    encode_event_fn: EncodeEventFn,
    codec: Codec,
    frame_times: Sequence[float],
    encoding_state_to_events_fn: StateToEventsFn | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Encodes timed values with one shift for each step, and finds each audio frame among them.

    Args:
        state: Passed to both callbacks.
        event_times: Seconds, in any order. Values at equal times keep their order.
        event_values: One for each time.
        encode_event_fn: Returns the events for one value.
        codec: Numbers the events.
        frame_times: The start of each frame in seconds, ascending.
        encoding_state_to_events_fn: Returns the events that announce the state.

    Returns:
        The ids; for each frame, where its ids start and where they end; the ids that announce the
        state before each value; and for each frame, where its state starts among those.
    """
    if len(event_times) != len(event_values):
        raise ValueError(f"Got {len(event_times)} event times for {len(event_values)} values")
    if not len(frame_times):
        raise ValueError("frame_times is empty; at least one frame is needed")
    times = np.asarray(event_times, np.float64)
    if not np.isfinite(times).all():
        raise ValueError("event_times holds NaN or infinity")
    order = np.argsort(times, kind="stable")
    rate = codec.steps_per_second
    steps = np.rint(times[order] * rate).astype(np.int64).clip(min=0)
    # Dividing a step gives the same float as dividing a frame at that time; multiplying does not.
    grid = np.arange(1, frame_times[-1] * rate + 2) / rate
    frame_steps = np.searchsorted(grid, frame_times, "right")
    next_value = np.searchsorted(steps, frame_steps)

    ids: list[int] = []
    state_ids: list[int] = []
    id_starts, state_starts = [0], []

    def announce_state() -> None:
        state_starts.append(len(state_ids))
        if encoding_state_to_events_fn:
            state_ids.extend(map(codec.encode_event, encoding_state_to_events_fn(state)))

    for index in order:
        announce_state()
        ids.extend(map(codec.encode_event, encode_event_fn(state, event_values[index], codec)))
        id_starts.append(len(ids))
    if next_value[-1] == len(order):  # Frames after the last event need the state that it left.
        announce_state()

    num_shifts = max(steps.max(initial=0), frame_steps[-1] + 1)
    events = np.full(num_shifts + len(ids), codec.encode_event(Event("shift", 1)))
    events[np.repeat(steps, np.diff(id_starts)) + np.arange(len(ids))] = ids
    starts = frame_steps + np.array(id_starts)[next_value]
    ends = np.append(starts[1:], len(events))
    return events, starts, ends, np.array(state_ids, int), np.array(state_starts)[next_value]


def decode_events(
    state: Any,
    tokens: np.ndarray,
    start_time: float,
    max_time: float | None,
    codec: Codec,
    decode_event_fn: DecodeEventFn,
) -> tuple[int, int]:
    """Feeds the events of one segment to `decode_event_fn`, each with its time.

    Args:
        state: Passed to the callback, which updates it.
        tokens: Event ids. Adjacent shifts add up to a time since `start_time`.
        start_time: Seconds.
        max_time: A shift past this time drops the rest of the segment. None or 0 sets no limit.
        codec: Numbers the events.
        decode_event_fn: Raises ValueError for an event that is invalid.

    Returns:
        The numbers of invalid and of dropped tokens.
    """
    invalid = steps = 0
    time = start_time
    for position, token in enumerate(np.asarray(tokens).tolist()):
        try:
            event = codec.decode_event_index(token)
            if event.type != "shift":
                steps = 0
                decode_event_fn(state, time, event, codec)
                continue
        except ValueError:
            invalid += 1
            continue
        steps += event.value
        time = start_time + steps / codec.steps_per_second
        if max_time and time > max_time:
            return invalid, len(tokens) - position
    return invalid, 0
