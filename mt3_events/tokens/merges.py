"""Runs of events that take the ids of shifts too long to occur."""

import dataclasses
import functools
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base import atomic, text_files
from mt3_events.base.errors import InputError, check_count, check_version
from mt3_events.notes import timing
from mt3_events.tokens.note_codec import VocabularyConfig, build_codec

FORMAT_VERSION = 1
MAX_RUN = 5  # So that a run's ids fit one 64-bit key.
_ID_BITS = 12
PLACE_VALUES = 1 << _ID_BITS * np.arange(MAX_RUN, dtype=np.int64)


def free_ids(vocab_config: VocabularyConfig, segment_frames: int) -> range:
    """A segment's first step is rounded down and its last note-off can be rounded up."""
    check_count("segment_frames", segment_frames)
    codec = build_codec(vocab_config)
    if codec.num_classes >= 1 << _ID_BITS:
        raise InputError(f"Merges need fewer than {1 << _ID_BITS} events, not {codec.num_classes}")
    return range(timing.frame_to_step(segment_frames, codec) + 3, codec.max_shift_steps + 1)


@dataclasses.dataclass(frozen=True)
class EventMerges:
    """Learnt merges. Encoding takes the longest run that matches, from left to right.

    Attributes:
        vocab_config: The events that they are for.
        segment_frames: The longest segment in which no reused shift occurs.
        merges: Each is a reused id, and the two ids that it joins. All are event ids.
    """

    vocab_config: VocabularyConfig
    segment_frames: int
    merges: tuple[tuple[int, int, int], ...] = dataclasses.field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "merges", tuple((int(i), int(a), int(b)) for i, a, b in self.merges)
        )
        self.runs  # noqa: B018

    @functools.cached_property
    def runs(self) -> dict[int, tuple[int, ...]]:
        """The events that each id stands for."""
        free, reused = free_ids(self.vocab_config, self.segment_frames), [m[0] for m in self.merges]
        plain = set(range(build_codec(self.vocab_config).num_classes)).difference(reused)
        runs: dict[int, tuple[int, ...]] = {event: (event,) for event in plain}
        for new, left, right in self.merges:
            if new not in free or new in runs or not {left, right} <= runs.keys():
                raise ValueError(f"the merge {[new, left, right]} has an id that it cannot have")
            runs[new] = runs[left] + runs[right]
        if len(set(runs.values())) < len(runs) or max(map(len, runs.values())) > MAX_RUN:
            raise ValueError(f"its runs must differ, and hold at most {MAX_RUN} events")
        return runs

    @functools.cached_property
    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """The runs' keys in order, and their ids. The last key matches nothing."""
        rows = sorted(
            (int((np.array(r) + 1) @ PLACE_VALUES[: len(r)]), i) for i, r in self.runs.items()
        )
        keys, ids = np.array([*rows, (2**62, 0)]).T
        return np.ascontiguousarray(keys), ids.astype(np.int32)

    def encode(self, events: ArrayLike) -> np.ndarray:
        events, (keys, ids) = np.asarray(events, np.int64), self.table
        for event in set(events.tolist()):
            if self.runs.get(event) != (event,):
                raise ValueError(f"{event} is no event, or a shift whose id has been reused")
        padded = np.append(events + 1, [(1 << _ID_BITS) - 1] * MAX_RUN)
        windows = np.lib.stride_tricks.sliding_window_view(padded, MAX_RUN)[: len(events)]
        wanted = np.cumsum(windows * PLACE_VALUES, axis=1)
        found = np.searchsorted(keys, wanted)
        sizes = ((keys[found] == wanted) * np.arange(1, MAX_RUN + 1)).max(axis=1)
        starts, at, steps = [], 0, sizes.tolist()
        while at < len(steps):
            starts.append(at)
            at += steps[at]
        return ids[found[starts, sizes[starts] - 1]]

    def decode(self, ids: ArrayLike) -> np.ndarray:
        """Ids that are no events stay as they are."""
        runs = (self.runs.get(i, (i,)) for i in np.asarray(ids).tolist())
        return np.array([event for run in runs for event in run], np.int32)

    def check(self, vocab_config: VocabularyConfig, segment_frames: int = 1) -> None:
        """Refuses a use that these merges do not fit."""
        if vocab_config != self.vocab_config:
            raise InputError(f"The merges are for {self.vocab_config}, not {vocab_config}")
        if segment_frames > self.segment_frames:
            raise InputError(
                f"The merges reuse shifts that segments of over {self.segment_frames} frames can "
                f"hold. Learn them for {segment_frames} frames"
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        fields = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
        atomic.write_text(path, json.dumps(fields) + "\n")

    @classmethod
    def load(cls, source: "MergesLike") -> "EventMerges":
        """Reads a file. Merges that are loaded already pass through."""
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
        config = VocabularyConfig(**fields["vocab_config"])
        return cls(config, fields["segment_frames"], fields["merges"])


MergesLike = EventMerges | str | os.PathLike[str]
