"""The frames of one dataset at which a training window can start."""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes import timing
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.sampling.stream.window_start import WindowStart
from mt3_events.stored.split_reader import SplitReader


class StartFrames:
    """Numbers a split's start frames, so that one can be picked with each as likely.

    A *stretch* is a run of adjacent records. Masks, leaks and what a recipe leaves out lie between
    stretches. A window stays within one, and is full unless the piece ends or the stretch is
    shorter than a window.

    Args:
        reader: The split.
        is_kept: [records], whether each may be used.
        window_frames: The length of a window.
        options: Give the rates of the frames and of the steps.

    Attributes:
        reader: The split.
        count: How many start frames there are.
    """

    def __init__(
        self, reader: SplitReader, is_kept: np.ndarray, window_frames: int, options: TaskOptions
    ) -> None:
        self.reader = reader
        self._window_frames = window_frames
        self._grid = options.spectrogram_config
        self._steps_per_second = options.token_format.vocab_config.steps_per_second
        encoding = options.token_format.event_encoding
        self._event_types = encoding.reads if encoding else ()

        pieces = reader.record_pieces[is_kept]
        firsts = reader.record_firsts[is_kept]
        stops = reader.record_stops[is_kept]
        opens_stretch = np.ones(len(pieces), bool)
        opens_stretch[1:] = (pieces[1:] != pieces[:-1]) | (firsts[1:] != stops[:-1])
        closes_stretch = np.roll(opens_stretch, -1)
        self._stretch_of_record = np.full(len(is_kept), -1)
        self._stretch_of_record[is_kept] = np.cumsum(opens_stretch) - 1

        self._pieces = pieces[opens_stretch]
        self._first_samples = firsts[opens_stretch] * timing.FRAME_SAMPLES
        self._stop_samples = stops[closes_stretch] * timing.FRAME_SAMPLES
        self._first_frames = self._frames_before(firsts[opens_stretch])
        num_frames = self._frames_before(stops[closes_stretch]) - self._first_frames
        self._ends_piece = stops[closes_stretch] == reader.piece_frames[self._pieces]
        num_full = np.maximum(num_frames - window_frames + 1, np.minimum(num_frames, 1))
        num_starts = np.where(self._ends_piece, num_frames, num_full)
        self._edges = np.append(0, np.cumsum(num_starts))
        self.count = int(self._edges[-1])

    def at(self, fraction: float) -> WindowStart:
        """Returns the start that lies this far, from 0 to 1, through all of them."""
        number = min(int(fraction * self.count), self.count - 1)
        stretch = int(self._edges.searchsorted(number, "right")) - 1
        return self.in_stretch(
            stretch, int(self._first_frames[stretch] + number - self._edges[stretch])
        )

    def in_record(self, record: int, fraction: float) -> WindowStart:
        """Returns the start that lies this far, from 0 to 1, through those of one kept record."""
        stretch = int(self._stretch_of_record[record])
        num_starts = self._edges[stretch + 1] - self._edges[stretch]
        stop = min(
            self._frames_before(self.reader.record_stops[record]),
            self._first_frames[stretch] + num_starts,
        )
        first = min(self._frames_before(self.reader.record_firsts[record]), stop - 1)
        return self.in_stretch(stretch, int(first + fraction * (stop - first)))

    def segments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the piece, the stretch and the first frame of each segment that is stored whole.

        Segments follow each other from a piece's start, and its last may be short.
        """
        length = self._window_frames
        first_numbers = -(-self._first_frames // length)
        stop_frames = timing.frames_in(self._stop_samples, self._grid)
        stop_numbers = np.where(self._ends_piece, -(-stop_frames // length), stop_frames // length)
        stop_numbers = np.maximum(stop_numbers, first_numbers)
        stretches, numbers = array_runs.ranges(first_numbers, stop_numbers)
        return self._pieces[stretches], stretches, numbers * length

    def in_stretch(self, stretch: int, frame: int) -> WindowStart:
        """Returns the start at a frame of a stretch's piece."""
        return WindowStart(
            self.reader,
            int(self._pieces[stretch]),
            frame,
            timing.first_sample(frame, self._grid),
            int(self._first_samples[stretch]),
            int(self._stop_samples[stretch]),
            self._steps_per_second,
            self._event_types,
        )

    def _frames_before(self, stored_frame: np.ndarray) -> np.ndarray:
        """Returns how many of the model's frames start before a stored frame."""
        return timing.frames_in(stored_frame * timing.FRAME_SAMPLES, self._grid)
