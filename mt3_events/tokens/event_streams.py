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
        encode_event_fn: Takes the state, a value and the codec. Returns the value's events, and
            updates the state.
        encoding_state_to_events_fn: Takes a state, and returns the events that announce it at the
            start of a segment, such as a tie section. May be None.
        init_decoding_state_fn: Returns the state before a piece's first token.
        begin_decoding_segment_fn: Takes the state, and updates it at the start of each segment.
        decode_event_fn: Takes the state, a time in seconds, an event and the codec, and updates the
            state. Raises ValueError if the event is invalid.
        flush_decoding_state_fn: Takes the state after the last token, and returns the result.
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
        event_values: One for each time, of any type that `encode_event_fn` takes.
        encode_event_fn: Takes the state, a value and the codec. Returns the value's events.
        codec: Numbers the events.
        frame_times: The start of each frame in seconds, ascending.
        encoding_state_to_events_fn: Takes the state, and returns the events that announce it.

    Returns:
        Five integer vectors.

        - `events`: the ids, with a shift of one step for each step that passes.
        - `event_start_indices`: for each frame, where its ids start in `events`.
        - `event_end_indices`: for each frame, where they end, which is where the next frame's
          start.
        - `state_events`: the ids that announce the state before each value, one after another.
        - `state_event_indices`: for each frame, where its state starts in `state_events`.

    Raises:
        ValueError: Times and values differ in number, a time is not finite, there is no frame, or
            an event is not in the codec.
    """
    times = _checked_times(event_times, event_values, frame_times)
    order = np.argsort(times, kind="stable")
    steps = np.rint(times[order] * codec.steps_per_second).astype(np.int64).clip(min=0)
    frame_steps = _frame_steps(frame_times, codec.steps_per_second)
    values_before_frame = np.searchsorted(steps, frame_steps)

    ids: list[int] = []
    ids_before_value = [0]
    state_ids: list[int] = []
    state_starts: list[int] = []

    def announce_state() -> None:
        state_starts.append(len(state_ids))
        if encoding_state_to_events_fn:
            state_ids.extend(map(codec.encode_event, encoding_state_to_events_fn(state)))

    for index in order:
        announce_state()
        ids.extend(map(codec.encode_event, encode_event_fn(state, event_values[index], codec)))
        ids_before_value.append(len(ids))
    if values_before_frame[-1] == len(order):
        # Frames after the last value need the state that it left.
        announce_state()

    # An id stands behind one shift for each of its steps, and behind the ids before it.
    num_shifts = max(steps.max(initial=0), frame_steps[-1] + 1)
    events = np.full(num_shifts + len(ids), codec.encode_event(Event("shift", 1)))
    id_steps = np.repeat(steps, np.diff(ids_before_value))
    events[id_steps + np.arange(len(ids))] = ids

    start_indices = frame_steps + np.array(ids_before_value)[values_before_frame]
    end_indices = np.append(start_indices[1:], len(events))
    state_indices = np.array(state_starts)[values_before_frame]
    return events, start_indices, end_indices, np.array(state_ids, int), state_indices


def _checked_times(
    event_times: Sequence[float], event_values: Sequence[Any], frame_times: Sequence[float]
) -> np.ndarray:
    """Returns the event times as float64, or raises ValueError if the arguments do not fit."""
    if len(event_times) != len(event_values):
        raise ValueError(f"Got {len(event_times)} event times for {len(event_values)} values")
    if len(frame_times) == 0:
        raise ValueError("frame_times is empty; at least one frame is needed")
    times = np.asarray(event_times, np.float64)
    if not np.isfinite(times).all():
        raise ValueError("event_times holds NaN or infinity")
    return times


def _frame_steps(frame_times: Sequence[float], steps_per_second: float) -> np.ndarray:
    """Returns the step in which each frame starts.

    Multiplying a time by the rate can fall just short of its step. Dividing a step by the rate
    gives the very float that a frame at that time has, so the times are compared instead.
    """
    step_ends = np.arange(1, frame_times[-1] * steps_per_second + 2) / steps_per_second
    return np.searchsorted(step_ends, frame_times, "right")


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
        tokens: A vector of event ids. Adjacent shifts add up to a time since `start_time`.
        start_time: The start of the segment, in seconds.
        max_time: A shift past this time, in seconds, drops the rest of the segment. None or 0 sets
            no limit.
        codec: Numbers the events.
        decode_event_fn: Takes the state, a time in seconds, an event and the codec. Raises
            ValueError for an event that is invalid.

    Returns:
        The number of tokens that the codec or the callback refused, and the number dropped.
    """
    num_invalid = 0
    shifted_steps = 0  # The sum of the shifts since the last other event.
    time = start_time
    for position, token in enumerate(np.asarray(tokens).tolist()):
        try:
            event = codec.decode_event_index(token)
        except ValueError:
            num_invalid += 1
            continue

        if event.type == "shift":
            shifted_steps += event.value
            time = start_time + shifted_steps / codec.steps_per_second
            if max_time and time > max_time:
                return num_invalid, len(tokens) - position
        else:
            shifted_steps = 0
            try:
                decode_event_fn(state, time, event, codec)
            except ValueError:
                num_invalid += 1
    return num_invalid, 0
