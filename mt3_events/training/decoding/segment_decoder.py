"""Decodes a stream of segments greedily. A row that finishes takes the next segment at once.

Under the grammar, a segment may hold only notes that the one before left sounding. Waiting for that
one would leave a single row at work. So a segment is decoded with what is known so far. It is
checked when more is known, and decoded again if it fails. The result is that of decoding one after
another: the best of many tokens, if it is among a few of them, is the best of those few too.
"""

import collections
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mt3_events.audio.log_mel import log_mel
from mt3_events.base.errors import InputError, check_count
from mt3_events.tokens.grammar import Grammar, Progress, Voices
from mt3_events.tokens.note_codec import EOS
from mt3_events.training.decoding.batch_state import BatchState, CompiledNetwork
from mt3_events.training.decoding.cached_network import Params
from mt3_events.training.settings import DECODINGS, ModelSettings

# How many segments, beyond the rows, may wait for an earlier one to finish.
_MOST_WAITING = 256


class Segment(NamedTuple):
    """A segment to decode.

    Attributes:
        piece: The same for the consecutive segments of one piece, and another for the next.
        frames: [frames, depth], without padding: samples or log-mel bins.
        is_audio: Whether the frames hold samples.
        num_steps: Its events lie less than this many steps after its start.
        request: The ids that its tokens are made to begin with.
    """

    piece: int
    frames: np.ndarray
    is_audio: bool
    num_steps: int
    request: tuple[int, ...] = ()


class Decoded(NamedTuple):
    """A segment's `piece`, its ids with any EOS, and the probability that the model gave each."""

    piece: int
    ids: list[int]
    probabilities: list[float]


@dataclasses.dataclass
class _Job:
    """A segment on its way.

    Attributes:
        segment: The input.
        result: What has been decoded, or None while it waits for a row.
        is_finished: Whether `result` is whole.
        progress: Where `result` stands in the grammar, if that is used.
        assumed: The earlier notes that it was decoded with. None allows any.
    """

    segment: Segment
    result: Decoded | None = None
    is_finished: bool = False
    progress: Progress | None = None
    assumed: Voices | None = None


class SegmentDecoder:
    """Decodes segments with a model of these settings.

    Args:
        settings: Those of the model.
        batch_size: How many segments are decoded at once.
        decoding: `greedy` takes the likeliest token, and `grammar` the likeliest that is valid.

    Attributes:
        num_decoded_again: How many times a segment has had to be decoded once more.
    """

    def __init__(self, settings: ModelSettings, batch_size: int, decoding: str) -> None:
        check_count("batch_size", batch_size)
        if decoding not in DECODINGS:
            raise InputError(f"decoding is {decoding!r}; choose {' or '.join(DECODINGS)}")
        if decoding == "grammar" and settings.tokens.event_encoding:
            raise InputError(f"The grammar knows only notes; decode {settings.encoding} greedily")
        self._settings = settings
        self._batch_size = batch_size
        self._network = CompiledNetwork(settings)
        self._grammar = Grammar(settings.tokens) if decoding == "grammar" else None
        self.num_decoded_again = 0

    def decode(self, params: Params, segments: Iterable[Segment]) -> Iterator[Decoded]:
        """Yields the result of each segment, in order. It reads only a little ahead."""
        incoming = map(_Job, segments)
        rows = BatchState(self._network, params, self._batch_size)
        running: dict[int, _Job] = {}
        queue: collections.deque[_Job] = collections.deque()
        last_given: _Job | None = None
        while True:
            self._check(queue, last_given)
            while queue and queue[0].is_finished:
                last_given = queue.popleft()
                assert last_given.result is not None
                yield last_given.result

            free_rows = [row for row in range(self._batch_size) if row not in running]
            num_unstarted = sum(job.result is None for job in queue)
            room = self._batch_size + _MOST_WAITING - len(queue)
            queue += itertools.islice(incoming, max(min(len(free_rows) - num_unstarted, room), 0))
            if not queue:
                return
            pairs = itertools.pairwise([last_given, *queue])
            unstarted = [(before, job) for before, job in pairs if job and job.result is None]
            for row, (before, job) in zip(free_rows, unstarted, strict=False):
                self._begin(job, _inherited(job, before))
                rows.start(row, self._log_mel(job.segment))
                running[row] = job
            self._run_until_one_finishes(rows, running)

    def _begin(self, job: _Job, inherited: Voices | None) -> None:
        job.result = Decoded(job.segment.piece, [], [])
        job.assumed = inherited
        if self._grammar is not None:
            job.progress = self._grammar.start(job.segment.num_steps, inherited)

    def _log_mel(self, segment: Segment) -> np.ndarray:
        """Returns a segment's inputs, padded with zeros as in training."""
        frames = segment.frames
        if segment.is_audio:
            frames = log_mel(frames.ravel(), self._settings.spectrogram_config)
        return np.pad(frames, [(0, self._settings.lengths["inputs"] - len(frames)), (0, 0)])

    def _run_until_one_finishes(self, rows: BatchState, running: dict[int, _Job]) -> None:
        """Takes steps in all the running rows, and removes those that finish."""
        num_running = len(running)
        while len(running) == num_running:
            tokens = np.zeros(self._batch_size, np.int32)
            positions = np.zeros(self._batch_size, np.int32)
            for row, job in running.items():
                assert job.result is not None
                positions[row] = len(job.result.ids)
                tokens[row] = job.result.ids[-1] if job.result.ids else 0
            log_probabilities = rows.advance(tokens, positions)
            for row, job in list(running.items()):
                self._extend(job, log_probabilities[row])
                if job.is_finished:
                    del running[row]

    def _extend(self, job: _Job, log_probabilities: np.ndarray) -> None:
        """Adds the next token to a segment."""
        assert job.result is not None
        if len(job.result.ids) < len(job.segment.request):
            token = job.segment.request[len(job.result.ids)]
        elif self._grammar is None or job.progress is None:
            token = int(log_probabilities.argmax())
        else:
            token, job.progress = self._grammar.best(job.progress, log_probabilities)
        job.result.ids.append(token)
        job.result.probabilities.append(float(np.exp(log_probabilities[token])))
        job.is_finished = token == EOS or len(job.result.ids) == self._settings.lengths["targets"]

    def _check(self, queue: Iterable[_Job], before: _Job | None) -> None:
        """Sends back the finished segments that do not fit what now precedes them."""
        if self._grammar is None:
            return
        for job in queue:
            inherited = _inherited(job, before)
            before = job
            if not (job.is_finished and job.result and job.progress):
                continue
            if inherited is None or inherited == job.progress.inherited:
                continue
            was_free_enough = job.assumed is None or inherited <= job.assumed
            start = self._grammar.start(job.segment.num_steps, inherited)
            ids = job.result.ids[len(job.segment.request) :]
            job.progress = self._grammar.after(start, ids) if was_free_enough else None
            if job.progress is None:
                job.result = None
                job.is_finished = False
                self.num_decoded_again += 1


def _inherited(job: _Job, before: _Job | None) -> Voices | None:
    """Returns the notes that sound as a segment starts, as far as known. None is not yet known."""
    if before is None or before.segment.piece != job.segment.piece:
        return frozenset()
    if not before.is_finished or before.progress is None:
        return None
    return before.progress.left_sounding
