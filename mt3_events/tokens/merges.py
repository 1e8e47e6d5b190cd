"""Byte-pair merges of events: single tokens that stand for runs of events.

A merged token takes the id of a shift that is too long to occur in a segment, so the vocabulary
keeps its size.
"""

import dataclasses
import functools
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError, check_count, check_version
from mt3_events.files import atomic, text_files
from mt3_events.notes import timing
from mt3_events.tokens.note_codec import VocabularyConfig, build_codec

FORMAT_VERSION = 1

# A run is looked up by its key: a 64-bit number whose digits, from the lowest, are the run's ids
# plus 1. No digit is 0, so runs of different lengths have different keys.
MAX_RUN = 5
_KEY_BASE = 2**12
PLACE_VALUES = _KEY_BASE ** np.arange(MAX_RUN, dtype=np.int64)
_UNUSED_DIGIT = _KEY_BASE - 1
_KEY_ABOVE_ALL = 2**62

# A segment's first step is rounded down and its last note-off can be rounded up, so a shift can be
# longer than the segment by this much.
_ROUNDING_STEPS = 2


def free_ids(vocab_config: VocabularyConfig, segment_frames: int) -> range:
    """Returns the ids that merges may reuse: the shifts that no segment of this length holds."""
    check_count("segment_frames", segment_frames)
    codec = build_codec(vocab_config)
    if codec.num_classes >= _KEY_BASE:
        raise InputError(f"Merges need fewer than {_KEY_BASE} events, not {codec.num_classes}")
    longest_shift = timing.frame_to_step(segment_frames, codec) + _ROUNDING_STEPS
    return range(longest_shift + 1, codec.max_shift_steps + 1)


@dataclasses.dataclass(frozen=True)
class EventMerges:
    """Learnt merges, each of which lets one token stand for a run of up to five events.

    Attributes:
        vocab_config: The vocabulary whose events they merge.
        segment_frames: The longest segment, in frames of 8 ms, in which no reused shift occurs.
        merges: In the order of learning. Each is three event ids: the reused id, and the left and
            right ids that it joins, which may be those of earlier merges.

    Raises:
        ValueError: A merge reuses an id that is not free or joins an unknown one, two merges give
            the same run, or a run is too long.
    """

    vocab_config: VocabularyConfig
    segment_frames: int
    merges: tuple[tuple[int, int, int], ...] = dataclasses.field(repr=False)

    def __post_init__(self) -> None:
        merges = tuple((int(new), int(left), int(right)) for new, left, right in self.merges)
        object.__setattr__(self, "merges", merges)
        self.runs  # noqa: B018 (working out the runs checks the merges)

    @functools.cached_property
    def runs(self) -> dict[int, tuple[int, ...]]:
        """The events that each id stands for. An id that no merge reuses stands for itself."""
        reusable_ids = free_ids(self.vocab_config, self.segment_frames)
        all_ids = set(range(build_codec(self.vocab_config).num_classes))
        plain_ids = all_ids.difference([new for new, _, _ in self.merges])

        runs: dict[int, tuple[int, ...]] = {event: (event,) for event in plain_ids}
        for new, left, right in self.merges:
            is_free = new in reusable_ids and new not in runs
            if not (is_free and left in runs and right in runs):
                raise ValueError(f"the merge {[new, left, right]} has an id that it cannot have")
            runs[new] = runs[left] + runs[right]

        has_duplicates = len(set(runs.values())) < len(runs)
        if has_duplicates or max(map(len, runs.values())) > MAX_RUN:
            raise ValueError(f"its runs must differ, and hold at most {MAX_RUN} events")
        return runs

    @functools.cached_property
    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """The runs as a lookup table: their int64 keys, ascending, and the int32 id of each.

        The last key is above all others and matches nothing, so a search always lands on a key.
        """
        entries = sorted((_run_key(run), token) for token, run in self.runs.items())
        keys, ids = np.array([*entries, (_KEY_ABOVE_ALL, 0)]).T
        return np.ascontiguousarray(keys), ids.astype(np.int32)

    def encode(self, events: ArrayLike) -> np.ndarray:
        """Replaces runs of events by their tokens, taking the longest run from left to right.

        Args:
            events: A vector of plain event ids.

        Returns:
            An int32 vector of ids, no longer than `events`.

        Raises:
            ValueError: An id is no event, or is a shift whose id a merge has reused.
        """
        events = np.asarray(events, np.int64)
        for event in set(events.tolist()):
            if self.runs.get(event) != (event,):
                raise ValueError(f"{event} is no event, or a shift whose id has been reused")
        keys, ids = self.table

        # Row i holds the keys of the 1 to MAX_RUN events from position i on.
        digits = np.append(events + 1, [_UNUSED_DIGIT] * MAX_RUN)
        windows = np.lib.stride_tricks.sliding_window_view(digits, MAX_RUN)[: len(events)]
        candidate_keys = np.cumsum(windows * PLACE_VALUES, axis=1)
        table_rows = np.searchsorted(keys, candidate_keys)
        is_run = keys[table_rows] == candidate_keys
        longest_run = np.where(is_run, np.arange(1, MAX_RUN + 1), 0).max(axis=1)

        starts = _run_starts(longest_run.tolist())
        return ids[table_rows[starts, longest_run[starts] - 1]]

    def decode(self, ids: ArrayLike) -> np.ndarray:
        """Replaces each merged token by the events that it stands for.

        Args:
            ids: A vector of ids. Those that are no events stay as they are.

        Returns:
            An int32 vector of plain event ids.
        """
        runs = (self.runs.get(token, (token,)) for token in np.asarray(ids).tolist())
        return np.array([event for run in runs for event in run], np.int32)

    def check(self, vocab_config: VocabularyConfig, segment_frames: int = 1) -> None:
        """Checks that these merges suit a vocabulary and a length of segment.

        Args:
            vocab_config: The vocabulary that they are to be used with.
            segment_frames: The length of the segments, in frames of 8 ms.

        Raises:
            InputError: They were learnt for another vocabulary, or for shorter segments.
        """
        if vocab_config != self.vocab_config:
            raise InputError(f"The merges are for {self.vocab_config}, not {vocab_config}")
        if segment_frames > self.segment_frames:
            raise InputError(
                f"The merges reuse shifts that segments of over {self.segment_frames} frames can "
                f"hold. Learn them for {segment_frames} frames"
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the merges as JSON.

        Args:
            path: The file. One that exists is replaced.
        """
        fields = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
        atomic.write_text(path, json.dumps(fields) + "\n")

    @classmethod
    def load(cls, source: "MergesLike") -> "EventMerges":
        """Reads merges that `save` wrote.

        Args:
            source: The file. Merges that are loaded already are returned as they are.

        Returns:
            The merges.

        Raises:
            InputError: The file cannot be read, holds no valid merges, or has another version.
        """
        if isinstance(source, EventMerges):
            return source
        text = text_files.read(source)
        try:
            fields = json.loads(text)
            check_version(fields["format_version"], FORMAT_VERSION)
            return cls.from_fields(fields)
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{source}: cannot be read as event merges: {error}") from None

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "EventMerges":
        """Makes merges from the plain values that `dataclasses.asdict` or JSON gives.

        Args:
            fields: `vocab_config` (a mapping of its settings), `segment_frames` and `merges`.

        Returns:
            The merges.

        Raises:
            KeyError: A field is missing.
            ValueError: The merges are not valid.
        """
        vocab_config = VocabularyConfig(**fields["vocab_config"])
        return cls(vocab_config, fields["segment_frames"], fields["merges"])


MergesLike = EventMerges | str | os.PathLike[str]


def _run_key(run: tuple[int, ...]) -> int:
    digits = np.array(run) + 1
    return int(digits @ PLACE_VALUES[: len(run)])


def _run_starts(run_lengths: list[int]) -> list[int]:
    """Returns the positions that are reached from 0 by always stepping over the run there."""
    starts = []
    position = 0
    while position < len(run_lengths):
        starts.append(position)
        position += run_lengths[position]
    return starts
