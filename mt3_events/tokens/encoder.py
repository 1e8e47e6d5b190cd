"""Turns notes into tokens: those of a piece's consecutive segments, or those of single windows."""

from collections.abc import Sequence

import numpy as np

from mt3_events.base import array_runs
from mt3_events.base.errors import check_count
from mt3_events.event_codec import Codec
from mt3_events.notes import groupings, timing
from mt3_events.notes.columns import Notes
from mt3_events.tokens import encodings
from mt3_events.tokens.timeline import Timeline


def encode(
    notes: Notes,
    codec: Codec,
    segment_frames: int = 256,
    ties: bool | None = None,
    *,
    onsets_only: bool = False,
    grouping: groupings.GroupingLike = "full",
    num_frames: int | None = None,
) -> list[np.ndarray]:
    """Turns a piece's notes into the event ids of its consecutive segments.

    Args:
        notes: The piece. Unless `onsets_only`, overlaps of one pitch and program are trimmed first.
        codec: Numbers the events. From `build_codec`.
        segment_frames: The length of a segment, in frames of 8 ms.
        ties: Whether a segment opens with the notes that still sound. On unless `onsets_only`.
        onsets_only: Whether every note is a bare pitch, with no velocity, program or note-off.
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a mapping from programs to those that replace them, or a table's file.
        num_frames: The length of the audio. The segments then cover it exactly, and the last also
            takes any later events. By default they run to the last event; there is at least one.

    Returns:
        An int32 vector of event ids for each segment. These are the codec's ids: a vocabulary
        turns them into a model's, and EOS is not among them.

    Raises:
        InputError: A length is not a positive integer, or the grouping is unknown or unreadable.
        ValueError: Both `ties` and `onsets_only` are true.

    Example:
        >>> import mt3_events as me
        >>> codec = me.build_codec(me.VocabularyConfig(num_velocity_bins=1))
        >>> notes = me.Notes(start=[0.5], end=[2.5], pitch=[60])
        >>> for segment in me.encode(notes, codec):
        ...     events = [codec.decode_event_index(index) for index in segment]
        ...     print(*(f"{event.type}:{event.value}" for event in events))
        tie:0 shift:50 program:0 velocity:1 pitch:60
        program:0 pitch:60 tie:0 shift:46 velocity:0 pitch:60
    """
    check_count("segment_frames", segment_frames)
    encoding = encodings.get_encoding(encodings.encoding_name(ties, onsets_only))
    timeline = Timeline(notes, np.zeros(len(notes), np.int32), codec, encoding, grouping)
    last_step = int(timeline.steps.max(initial=0))
    first_steps = _segment_starts(last_step, codec, segment_frames, num_frames)

    def segment_of(steps: np.ndarray) -> np.ndarray:
        return np.searchsorted(first_steps, steps, "right") - 1

    # A note is held from the segment after its note-on up to the segment of its note-off.
    held, held_in = array_runs.ranges(
        segment_of(timeline.on_steps) + 1, segment_of(timeline.off_steps) + 1
    )
    return timeline.write(first_steps, slice(None), segment_of(timeline.steps), held, held_in)


def encode_windows(
    note_tables: Sequence[np.ndarray],
    first_steps: np.ndarray,
    stop_steps: np.ndarray,
    codec: Codec,
    encoding: str,
    grouping: groupings.GroupingLike,
) -> list[np.ndarray]:
    """Returns the event ids of unrelated windows. Many at once cost little more than one.

    Args:
        note_tables: For each window, at least the notes that bear on it, as from `Notes.to_array`.
        first_steps: [windows], the step at which each starts, on the clock of its notes.
        stop_steps: [windows], the first step that each does not hold.
        codec: Numbers the events.
        encoding: `onsets`, `notes` or `notes_ties`.
        grouping: Which programs count as one.
    """
    notes = Notes.from_array(np.concatenate(note_tables))
    numbers = np.arange(len(note_tables), dtype=np.int32)
    window_of_note = np.repeat(numbers, [len(table) for table in note_tables])
    timeline = Timeline(notes, window_of_note, codec, encodings.get_encoding(encoding), grouping)

    steps = timeline.steps
    window = timeline.pieces
    chosen = np.flatnonzero((first_steps[window] <= steps) & (steps < stop_steps[window]))
    opening = first_steps[timeline.held_pieces]
    held = np.flatnonzero((timeline.on_steps < opening) & (opening <= timeline.off_steps))
    return timeline.write(first_steps, chosen, window[chosen], held, timeline.held_pieces[held])


def _segment_starts(
    last_step: int, codec: Codec, segment_frames: int, num_frames: int | None
) -> np.ndarray:
    """Returns the first step of each segment that the audio, or else the events, need."""
    if num_frames is not None:
        check_count("num_frames", num_frames)
        return timing.frame_to_step(np.arange(0, num_frames, segment_frames), codec)
    # Two steps to spare make up for all rounding; the segments that are too many are then cut.
    late_frame = int((last_step + 2) * timing.FRAMES_PER_SECOND / codec.steps_per_second)
    starts = timing.frame_to_step(np.arange(0, late_frame + 1, segment_frames), codec)
    return starts[starts <= last_step]
