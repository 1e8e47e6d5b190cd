"""`Excerpt`: a piece that is a part of a longer recording."""

import dataclasses
import pathlib

import numpy as np

from mt3_events.audio.audio_files import audio_length, read_audio_span
from mt3_events.audio.samples import summed
from mt3_events.base.errors import InputError
from mt3_events.corpora.sources import Ensemble, Source, with_table_options
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import within
from mt3_events.notes.timing import SAMPLE_RATE

_SLACK_SECONDS = 1.0  # By which a stated end may miss that of the audio.
_ROUNDING_SECONDS = 0.001  # A hit that is this little before the start is at the start.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Excerpt(Source):
    """The time from `start` to `end` of another piece's audio, stems and notes.

    Attributes:
        whole: The piece that is cut.
        start: In seconds of its audio.
        end: Likewise, or None for the audio's end.
        labels_start: The time that the labels give to `start`. None if nothing says so: they are
            then taken to count from the start of the audio file, unless they seem not to.
    """

    whole: Source
    start: float
    end: float | None
    labels_start: float | None

    @property
    def has_audio(self) -> bool:
        """Whether the whole has."""
        return self.whole.has_audio

    def files(self) -> list[pathlib.Path]:
        """Lists those of the whole."""
        return self.whole.files()

    def read_labels(self, sustain: bool) -> Notes:
        """Reads the notes that sound in the excerpt, cut to it and counted from its start."""
        notes = with_table_options(self.whole, self.columns, self.drum_names).read_notes(sustain)
        origin = self.labels_start
        if origin is None and self.align:
            return notes  # Aligning finds the part of the score.
        if origin is None:
            self._check_clock(notes)
            origin = self.start
        length = np.inf if self.end is None else self.end - self.start
        starts = notes.start - origin
        ends = notes.end - origin
        is_held = ~notes.is_drum & (ends > _ROUNDING_SECONDS)
        is_heard = ((starts > -_ROUNDING_SECONDS) | is_held) & (starts < length)
        cut = notes.replace(start=np.clip(starts, 0, length), end=np.clip(ends, 0, length))
        events = notes.events.replace(time=notes.events.time - origin)
        return cut[is_heard].sorted().replace(events=within(events, length))

    def read_audio(self) -> np.ndarray | None:
        """Reads the excerpt of the mix, or else sums those of the stems."""
        if not self.has_audio:
            return None
        if self.audio:
            samples = read_audio_span(self.audio, self.start, self.end)
        else:
            samples = summed(self.read_stems())
        stop = self.start + len(samples) / SAMPLE_RATE
        if not len(samples) or stop < (self.end or 0) - _SLACK_SECONDS:
            time = self.end if len(samples) else self.start
            raise InputError(
                f"{self._sounds()[0]}: it ends before {time} s. audio_start and audio_end are "
                "seconds of this file; leave them out if it has been cut already"
            )
        return samples

    def read_stems(self) -> list[np.ndarray]:
        """Reads the excerpt of each stem, if all have audio."""
        return [read_audio_span(file, self.start, self.end) for file in self._stem_files()]

    def _stem_files(self) -> list[pathlib.Path]:
        parts = self.whole.parts if isinstance(self.whole, Ensemble) else ()
        files = [part.audio for part in parts if part.audio]
        return files if len(files) == len(parts) else []

    def _sounds(self) -> list[pathlib.Path]:
        return [self.audio] if self.audio else self._stem_files()

    def _check_clock(self, notes: Notes) -> None:
        """Raises InputError if the notes look like those of the excerpt alone."""
        if not (notes.start < self.start - _ROUNDING_SECONDS).any():
            return
        end = self.end
        if end is None and self.has_audio:
            end = max(map(audio_length, self._sounds())) / SAMPLE_RATE
        if end is not None and notes.start.max() < end - self.start:
            raise InputError(
                f"{self.labels}: its notes begin before audio_start, and would all fit into the "
                "excerpt. Give labels_start: 0 if they count from the excerpt's start, or "
                f"{self.start} if from the audio file's"
            )


def excerpt_of(
    whole: Source, start: float, end: float | None, labels_start: float | None
) -> Excerpt:
    """Returns a part of a piece, under the piece's id and in its split and family."""
    return Excerpt(
        whole.id,
        whole.audio,
        whole.labels,
        whole.split,
        whole.family,
        labelled=whole.labelled,
        align=whole.align,
        whole=whole,
        start=start,
        end=end,
        labels_start=labels_start,
    )
