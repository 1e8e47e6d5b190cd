"""Learns event merges."""

import json
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError
from mt3_events.bpe.growth import Growth
from mt3_events.tokens.merges import MAX_RUN, EventMerges, free_ids
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig, build_codec

_LETTERS = 0x4E00  # `tokenizers` works on text, so each event becomes one character.


def learn_merges(
    segments: Iterable[ArrayLike],
    vocab_config: VocabularyConfig = ONE_BIN,
    segment_frames: int = 256,
    num_merges: int | None = None,
) -> EventMerges:
    """Learns from the event ids that `encode` gives.

    Args:
        segments: Those of training pieces.
        vocab_config: Their vocabulary.
        segment_frames: The longest segments that the merges will be used with.
        num_merges: By default as many as there are free ids and repeated pairs.
    """
    import tokenizers

    free = free_ids(vocab_config, segment_frames)
    if not free or not 0 <= (num_merges or 0) <= len(free):
        raise InputError(f"Segments of {segment_frames} frames leave ids for {len(free)} merges")
    letters = [chr(_LETTERS + event) for event in range(build_codec(vocab_config).num_classes)]
    wanted = len(free) if num_merges is None else num_merges

    def text(segment: ArrayLike) -> str:
        ids = np.asarray(segment, np.int64)
        if ((ids < 0) | (ids >= len(letters)) | ((ids >= free.start) & (ids < free.stop))).any():
            raise InputError(f"A segment holds an id that none of {segment_frames} frames can")
        return (ids + _LETTERS).astype("<u4").tobytes().decode("utf-32-le")

    # Its limit on a token's length is exclusive.
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=len(letters) + wanted,
        min_frequency=2,
        initial_alphabet=letters,
        max_token_length=MAX_RUN + 1,
        show_progress=False,
    )
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.train_from_iterator(list(map(text, segments)), trainer)
    growth = Growth({letter: event for event, letter in enumerate(letters)}, [])
    for left, right in json.loads(tokenizer.to_str())["model"]["merges"]:
        if left + right not in growth.new:
            growth.add_merge((left, right))
    if len(growth.new) < (num_merges or 1):
        raise InputError(f"The pieces have repeated pairs for only {len(growth.new)} merges")
    # From the longest shift down, so that few merges would leave room for longer segments.
    growth.number([letters[event] for event in reversed(free)])
    ids = growth.vocab
    merges = tuple((ids[left + right], ids[left], ids[right]) for left, right in growth.merges)
    return EventMerges(vocab_config, segment_frames, merges)
