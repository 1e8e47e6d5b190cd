"""`TokenFormat`: everything that decides which tokens a piece's notes become."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError
from mt3_events.event_codec import Codec
from mt3_events.notes import groupings
from mt3_events.notes.columns import Notes
from mt3_events.tokens import decoder, encoder, encodings
from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig, build_codec


@dataclasses.dataclass(frozen=True, init=False)
class TokenFormat:
    """The tokens of a task, of `Segments` or of a model. The defaults are MT3's.

    Args:
        vocab_config: The time grid and the number of velocity bins.
        encoding: `onsets` (a bare pitch for each note), `notes` (note-ons and note-offs) or
            `notes_ties` (each segment also opens with the notes that still sound).
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a mapping from programs to those that replace them, or a table's file.
        merges: Learnt merges of events, or their file.

    Raises:
        InputError: A value is unknown, a file cannot be read, or the merges are for another
            vocabulary.

    Example:
        >>> import mt3_events as me
        >>> onsets = me.TokenFormat(encoding="onsets")
        >>> (segment,) = onsets.encode(me.Notes(start=[0.5], end=[1.0], pitch=[60]))
        >>> [onsets.codec.decode_event_index(event) for event in segment]
        [Event(type='shift', value=50), Event(type='pitch', value=60)]
    """

    vocab_config: VocabularyConfig = ONE_BIN
    encoding: str = "notes_ties"
    grouping: str | tuple[int, ...] = "full"
    merges: EventMerges | None = None

    def __init__(
        self,
        vocab_config: VocabularyConfig = vocab_config,
        encoding: str = encoding,
        grouping: groupings.GroupingLike = grouping,
        merges: MergesLike | None = merges,
    ) -> None:
        encodings.get_encoding(encoding)
        loaded_merges = EventMerges.load(merges) if merges else None
        if loaded_merges is not None:
            loaded_merges.check(vocab_config)
        # Files are read here, so that the value can be compared, stored and sent to a worker.
        object.__setattr__(self, "vocab_config", vocab_config)
        object.__setattr__(self, "encoding", encoding)
        object.__setattr__(self, "grouping", groupings.frozen(grouping))
        object.__setattr__(self, "merges", loaded_merges)

    @property
    def codec(self) -> Codec:
        """The codec that numbers the events."""
        return build_codec(self.vocab_config)

    @property
    def ties(self) -> bool:
        """Whether a segment opens with the notes that still sound."""
        return encodings.get_encoding(self.encoding).ties

    @property
    def onsets_only(self) -> bool:
        """Whether every note is a bare pitch."""
        return not encodings.get_encoding(self.encoding).offsets

    def encode(
        self, notes: Notes, segment_frames: int = 256, num_frames: int | None = None
    ) -> list[np.ndarray]:
        """Turns a piece's notes into the events of its consecutive segments.

        Args:
            notes: The piece.
            segment_frames: The length of a segment, in frames of 8 ms.
            num_frames: The length of the audio. By default the segments run to the last event.

        Returns:
            An int32 vector of event ids for each segment, with any merges applied.

        Raises:
            InputError: The segments are longer than those that the merges were learnt for.
        """
        self.check_segment_frames(segment_frames)
        segments = encoder.encode(
            notes,
            self.codec,
            segment_frames,
            self.ties,
            onsets_only=self.onsets_only,
            grouping=self.grouping,
            num_frames=num_frames,
        )
        if self.merges is None:
            return segments
        return [self.merges.encode(segment) for segment in segments]

    def decode(
        self, segments: Iterable[ArrayLike], segment_frames: int = 256
    ) -> decoder.DecodedNotes:
        """Turns the events of a piece's consecutive segments into notes.

        Args:
            segments: A vector of event ids for each segment, merged or not.
            segment_frames: The length of a segment, in frames of 8 ms.

        Returns:
            The notes, with the counts of the events that gave none.
        """
        if self.merges is not None:
            segments = map(self.merges.decode, segments)
        return decoder.decode(
            segments, self.codec, segment_frames, self.ties, onsets_only=self.onsets_only
        )

    def check_segment_frames(self, segment_frames: int) -> None:
        """Checks that segments of a length can be written in this format.

        Args:
            segment_frames: The length, in frames of 8 ms.

        Raises:
            InputError: The merges reuse the ids of shifts that such a segment can hold.
        """
        if self.merges is not None:
            self.merges.check(self.vocab_config, segment_frames)


def settle_format(token_format: TokenFormat | None, **fields: Any) -> TokenFormat:
    """Returns the format of a function that takes it either whole or field by field.

    Raises:
        InputError: It is given whole, and a field has been set to something else too.
    """
    if token_format is None:
        return TokenFormat(**fields)
    for name, value in fields.items():
        is_set = value is not None and value != getattr(TokenFormat, name)
        if is_set and dataclasses.replace(token_format, **{name: value}) != token_format:
            raise InputError(f"{name} differs from that of token_format; give only one of them")
    return token_format
